//! Probes in pytest's and unittest's tests.

use std::collections::HashSet;

use super::Python;
use crate::code::{File, Node};
use crate::lang::probing::{joined, lines_to_indent, quoted, unused_name};
use crate::lang::{Insertion, Kind, Probing};
use crate::nearby::{Question, Value, Watched, indent_of};
use crate::words::mentions;

const LOADER: &str = r#"_mendgate = {}; exec(open(__import__("os").environ["MENDGATE_NEARBY"] + "/ask.py").read(), _mendgate)"#;

impl Probing for Python {
    fn watched<'a>(&self, check: Node<'a>) -> (Node<'a>, Vec<Watched<'a>>) {
        let statement = check.statement();
        if self.expects_error(statement) {
            let last = statement.field("body").and_then(|body| body.children().last());
            let call = last.filter(|last| last.unwrapped().is_call());
            return call.map_or((check, Vec::new()), |call| (call, vec![Watched::Value(vec![call])]));
        }
        let watched = match (check.method(), check.args().as_slice()) {
            _ if statement != check => Vec::new(),
            _ if check.is(Kind::Assert) => check.children().take(1).flat_map(Watched::in_condition).collect(),
            ("assertTrue" | "assertFalse", [condition, ..]) => Watched::in_condition(*condition),
            ("assertIsNone", [value, ..]) => vec![Watched::Value(vec![*value])],
            (method, [left, right, ..]) if is_equality(method) && !right.is(Kind::KeywordArgument) => {
                vec![Watched::either(*left, *right)]
            }
            _ => Vec::new(),
        };
        (check, watched)
    }

    fn declares(&self, statement: Node) -> bool {
        !statement.is(Kind::CompoundAssign)
    }

    fn expects_error(&self, statement: Node) -> bool {
        let items = statement.children().next().filter(|_| statement.is(Kind::With));
        items.is_some_and(|items| items.walk().any(|call| call.method().to_lowercase().contains("raises")))
    }

    fn spell(&self, value: &Value) -> String {
        let all = |items: &[Value]| joined(items, |item| self.spell(item));
        match value {
            Value::Null => "None".to_owned(),
            Value::Bool(truth) => if *truth { "True" } else { "False" }.to_owned(),
            Value::Int(number) => number.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Text(text) => quoted(text),
            Value::Bytes(text) => {
                format!("b\"{}\"", text.chars().map(|c| c as u8).collect::<Vec<u8>>().escape_ascii())
            }
            Value::List(items) => format!("[{}]", all(items)),
            Value::Tuple(items) => format!("({}{})", all(items), if items.len() == 1 { "," } else { "" }),
            Value::Set(items) if items.is_empty() => "set()".to_owned(),
            Value::Set(items) => format!("{{{}}}", all(items)),
            Value::Map(entries) => {
                format!(
                    "{{{}}}",
                    joined(entries, |(key, value)| format!("{}: {}", self.spell(key), self.spell(value)))
                )
            }
            Value::Constant(text) => text.clone(),
            Value::Object(kind, parts) if parts.is_empty() => kind.clone(),
            Value::Object(kind, parts) => format!("{kind}({})", all(parts)),
            Value::Opaque => "...".to_owned(),
        }
    }

    fn truth(&self, condition: &str) -> String {
        format!("bool({condition})")
    }

    fn loader(&self, file: &File) -> Vec<Insertion> {
        let first = file.root().children().find(|statement| statement.kind() != "future_import_statement");
        let silence =
            Insertion { at: file.text.len(), text: "\n# ruff: noqa\n# mypy: ignore-errors\n".to_owned() };
        first.into_iter().flat_map(|first| self.before(first, LOADER)).chain([silence]).collect()
    }

    fn record(&self, site: usize, holes: &[&str]) -> String {
        format!("_mendgate[\"record\"]({site}, [{}])", joined(holes, |hole| quoted(hole)))
    }

    fn ask(&self, questions: &[(usize, &Question)]) -> String {
        let rows = joined(questions, |(number, question)| {
            format!("({number}, {}, {})", quoted(&question.steps.join("\n")), quoted(&question.observed))
        });
        match questions.iter().any(|(_, question)| question.is_async) {
            true => format!("await _mendgate[\"ask_awaiting\"]([{rows}])"),
            false => format!("_mendgate[\"ask\"]([{rows}])"),
        }
    }

    fn before(&self, node: Node, probe: &str) -> Vec<Insertion> {
        let statement = node.statement();
        let (mut at, indent) = (statement.range().start, indent_of(statement));
        let before = |at: usize| statement.file.slice(0..at).trim_end_matches([' ', '\t']);
        // The tree leaves out the parentheses around a statement.
        while before(at).ends_with('(') {
            at = before(at).len() - 1;
        }
        let follows_code = before(at).ends_with([':', ';']);
        vec![Insertion {
            at,
            text: if follows_code { format!("{probe}; ") } else { format!("{probe}\n{indent}") },
        }]
    }

    fn test(
        &self,
        model: Node,
        _: Node,
        locals: &HashSet<String>,
        question: &Question,
        answer: Result<&Value, &str>,
    ) -> Option<Vec<String>> {
        // What a decorator passes in is not there for another test. Fixtures are.
        let is_fixture = |name: &&str| !model.decorators().any(|decorator| mentions(decorator.text(), name));
        let is_method = model.ancestors().any(Node::is_class);
        let parameters = model.parameter_names().into_iter().enumerate();
        let parameters: Vec<&str> = parameters
            .filter(|(at, name)| (*at == 0 && is_method) || (locals.contains(*name) && is_fixture(name)))
            .map(|(_, name)| name)
            .collect();
        if !locals.iter().all(|name| parameters.contains(&name.as_str())) {
            return None;
        }
        let observed = &question.observed;
        let observed = if observed.contains('\n') || !observed.ends_with([')', ']']) && observed.contains(' ')
        {
            format!("({observed})")
        } else {
            observed.clone()
        };
        let step = &indent_of(model.field("body")?)
            .strip_prefix(indent_of(model))
            .filter(|step| !step.is_empty())
            .unwrap_or("    ");
        let checks = match answer {
            Ok(value @ (Value::Null | Value::Bool(_))) => {
                vec![format!("assert {observed} is {}", self.spell(value))]
            }
            Ok(value) => vec![format!("assert {observed} == {}", self.spell(value))],
            Err(_) => Vec::new(),
        };
        let mut body: Vec<String> =
            question.steps.iter().flat_map(|step| lines_to_indent(step)).chain(checks).collect();
        if let Err(error) = answer {
            let tried = body.iter().chain([&observed]).map(|line| format!("{step}{line}"));
            body = std::iter::once("try:".to_owned()).chain(tried).collect();
            body.extend([
                "except Exception as error:".to_owned(),
                format!("{step}assert type(error).__name__ == {}", quoted(error)),
                "else:".to_owned(),
                format!("{step}raise AssertionError({})", quoted(&format!("no {error}"))),
            ]);
        }
        let marks = model.decorators().filter(|mark| question.is_async && mark.text().ends_with("io"));
        let mut lines = vec![String::new(); if is_method { 1 } else { 2 }];
        lines.extend(marks.map(|mark| mark.text().to_owned()));
        let name = unused_name(&format!("{}_chosen_answer", model.name()?), '_', model.file);
        lines.push(format!(
            "{}def {name}({}):",
            if question.is_async { "async " } else { "" },
            parameters.join(", ")
        ));
        lines.extend(body.iter().map(|line| format!("{step}{line}")));
        Some(lines)
    }
}

/// Whether a method asserts that its first two arguments are equal, in order too.
fn is_equality(method: &str) -> bool {
    let method = method.to_lowercase();
    method == "assertis" || (method.contains("equal") && !method.contains("count") && !method.contains("not"))
}
