//! Probes in the tests of node:test, jest, vitest, mocha, ava and tape.

use std::collections::HashSet;

use super::Dialect;
use crate::code::{File, Node};
use crate::lang::probing::{joined, lines_to_indent, quoted, unused_name};
use crate::lang::{Insertion, Kind, Probing};
use crate::nearby::{Question, Value, Watched, indent_of};
use crate::words::{among, first_part, has_word, last_part, pattern};

const SILENCE: &str = "// @ts-nocheck\n/* eslint-disable */\n";
/// A module has no `require`, and Node has had `getBuiltinModule` since 20.16.
const LOADER: &str = r#"
function __mendgate() {
  const { env, getBuiltinModule } = globalThis.process;
  return (getBuiltinModule ? getBuiltinModule("module").createRequire("/") : require)(env.MENDGATE_NEARBY + "/ask.cjs");
}
"#;

impl Probing for Dialect {
    fn watched<'a>(&self, check: Node<'a>) -> (Node<'a>, Vec<Watched<'a>>) {
        let whole = check.and_ancestors().take_while(|node| *node == check || node.is(Kind::Awaited)).last();
        (whole.unwrap_or(check), watched(check).unwrap_or_default())
    }

    fn declares(&self, statement: Node) -> bool {
        statement.is(Kind::Variables) || statement.text().starts_with("this.")
    }

    fn expects_error(&self, _: Node) -> bool {
        false
    }

    fn spell(&self, value: &Value) -> String {
        let all = |items: &[Value]| joined(items, |item| self.spell(item));
        let entry = |(key, value): &(Value, Value)| match key {
            // Written bare, this key would set the object's prototype.
            Value::Text(key) if key == "__proto__" => format!("[\"{key}\"]: {}", self.spell(value)),
            Value::Text(key) if pattern!(r"^[A-Za-z_][A-Za-z_0-9]*$").is_match(key) => {
                format!("{key}: {}", self.spell(value))
            }
            _ => format!("{}: {}", self.spell(key), self.spell(value)),
        };
        match value {
            Value::Null => "null".to_owned(),
            Value::Bool(truth) => truth.to_string(),
            Value::Int(number) => number.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Text(text) | Value::Bytes(text) => quoted(text),
            Value::List(items) | Value::Tuple(items) => format!("[{}]", all(items)),
            Value::Set(items) => format!("new Set([{}])", all(items)),
            Value::Map(entries) if entries.is_empty() => "{}".to_owned(),
            Value::Map(entries) => format!("{{ {} }}", joined(entries, entry)),
            Value::Constant(text) => text.clone(),
            Value::Object(kind, parts) => format!("{kind}({})", all(parts)),
            Value::Opaque => "...".to_owned(),
        }
    }

    fn truth(&self, condition: &str) -> String {
        format!("Boolean({condition})")
    }

    fn loader(&self, file: &File) -> Vec<Insertion> {
        let text = file.text.trim_start_matches(['\u{feff}', ' ']);
        let shebang = text.find('\n').filter(|_| text.starts_with("#!")).map_or(0, |end| end + 1);
        vec![
            Insertion { at: file.text.len() - text.len() + shebang, text: SILENCE.to_owned() },
            Insertion { at: file.text.len(), text: LOADER.to_owned() },
        ]
    }

    fn record(&self, site: usize, holes: &[&str]) -> String {
        format!("__mendgate().record({site}, [{}])", joined(holes, |hole| format!("() => ({hole})")))
    }

    fn ask(&self, questions: &[(usize, &Question)]) -> String {
        let rows = joined(questions, |(number, question)| {
            let steps: String = question.steps.iter().map(|step| format!("{step}; ")).collect();
            let keyword = if question.is_async { "async " } else { "" };
            format!("[{number}, {keyword}() => {{ {steps}return ({}); }}]", question.observed)
        });
        match questions.iter().any(|(_, question)| question.is_async) {
            true => format!("await __mendgate().askAwaiting([{rows}])"),
            false => format!("__mendgate().ask([{rows}])"),
        }
    }

    fn before(&self, node: Node, probe: &str) -> Vec<Insertion> {
        let insert = |at, text| Insertion { at, text };
        match node.parent() {
            // The tree leaves out the parentheses around a statement, so the block's brace is the sure place.
            Some(block)
                if block.is_block() && block.children().next() == Some(node) && block.has_token("{") =>
            {
                vec![insert(block.range().start + 1, format!(" {probe};"))]
            }
            Some(block) if block.is_block() => vec![insert(node.range().start, format!("{probe}, "))],
            _ => vec![
                insert(node.range().start, format!("({probe}, ")),
                insert(node.range().end, ")".to_owned()),
            ],
        }
    }

    fn test(
        &self,
        model: Node,
        check: Node,
        locals: &HashSet<String>,
        question: &Question,
        answer: Result<&Value, &str>,
    ) -> Option<Vec<String>> {
        let called = check.unwrapped().dotted();
        let (root, declarer) = (first_part(&called), model.chain_root().text());
        let is_on_test = among(root, "t st tt");
        if locals.iter().any(|name| !is_on_test || name != root) || (answer.is_err() && question.is_async) {
            return None;
        }
        let is_tap =
            model.file.root().all_imports().iter().any(|import| has_word(&import.origin, "tap tape"));
        let is_chai = called.contains(".to.");
        let (steps, observed) =
            (question.steps.iter().flat_map(|step| lines_to_indent(&format!("{step};"))), &question.observed);
        let library = called.find("assert").map_or(root, |at| &called[..at + "assert".len()]);
        let mut body: Vec<String> = match answer.map(|value| self.spell(value)) {
            Ok(value) => {
                let claim = match root {
                    "expect" if is_chai => format!("expect({observed}).to.deep.equal({value})"),
                    "expect" => format!("expect({observed}).toEqual({value})"),
                    _ if library.ends_with("assert") => {
                        format!("{library}.deepStrictEqual({observed}, {value})")
                    }
                    _ if is_on_test && is_tap => format!("{root}.same({observed}, {value})"),
                    _ if is_on_test => format!("{root}.deepEqual({observed}, {value})"),
                    _ if root == called && has_word(root, "equal") => format!("{root}({observed}, {value})"),
                    _ => return None,
                };
                steps.chain([format!("{claim};")]).collect()
            }
            Err(_) => {
                let tried = format!(
                    "() => {{ {} }}",
                    steps.chain([format!("{observed};")]).collect::<Vec<_>>().join(" ")
                );
                vec![match root {
                    "expect" if is_chai => format!("expect({tried}).to.throw();"),
                    "expect" => format!("expect({tried}).toThrow();"),
                    _ if library.ends_with("assert") || is_on_test => format!("{library}.throws({tried});"),
                    _ => return None,
                }]
            }
        };
        body.extend((is_on_test && is_tap).then(|| format!("{root}.end();")));
        let step = model.test_body().and_then(|body| body.children().next()).map(indent_of);
        let step = step
            .and_then(|step| step.strip_prefix(indent_of(model)))
            .filter(|step| !step.is_empty())
            .unwrap_or("  ");
        // A subtest's declarer is not in scope beside the test that holds it.
        let outermost = model
            .and_ancestors()
            .filter(|node| node.is_test())
            .last()
            .map_or(declarer, |test| test.chain_root().text());
        let title = quoted(&unused_name("gives the chosen answer", ' ', model.file));
        let (keyword, parameter) =
            (if question.is_async { "async " } else { "" }, if is_on_test { root } else { "" });
        let method = if model.method() == "test" && outermost == "tap" { ".test" } else { "" };
        let mut lines =
            vec![String::new(), format!("{outermost}{method}({title}, {keyword}({parameter}) => {{")];
        lines.extend(body.iter().map(|line| format!("{step}{line}")));
        lines.push("});".to_owned());
        Some(lines)
    }
}

fn watched(check: Node<'_>) -> Option<Vec<Watched<'_>>> {
    let called = check.dotted();
    let links = || std::iter::successors(Some(check), |link| link.inward());
    let of_expect = links()
        .find(|link| link.is_call() && link.method() == "expect")
        .and_then(|call| call.args().first().copied());
    let of_should = links()
        .find_map(|link| link.member().filter(|(_, name)| name.text() == "should"))
        .map(|(subject, _)| subject);
    let (matcher, args) = (last_part(&called), check.args());
    let is_equality =
        has_word(matcher, "equal equals eql eq same") || among(matcher, "toBe is toBeCloseTo closeTo");
    let is_negated = has_word(&called, "not");
    let subject = of_expect.or(of_should);
    if has_word(matcher, "throw throws") && !is_negated {
        let function = subject.or(args.first().copied()).filter(|function| function.is_function())?;
        let body = function.field("body")?;
        let mut calls = if body.is_block() { body.children().collect() } else { vec![body] };
        let call = calls.pop().filter(|call| calls.is_empty() && call.is_call())?;
        return Some(vec![Watched::Value(vec![call])]);
    }
    if has_word(&called, "resolves rejects eventually") {
        return None;
    }
    Some(match (subject, args.as_slice()) {
        (Some(subject), _) if among(matcher, "toBeTruthy toBeFalsy ok") => Watched::in_condition(subject),
        (Some(subject), _)
            if is_equality || among(matcher, "toBeNull toBeUndefined true false null undefined") =>
        {
            vec![Watched::Value(vec![subject])]
        }
        (None, [left, right, ..]) if is_equality => vec![Watched::either(*left, *right)],
        (None, [condition, ..])
            if among(matcher, "assert ok notOk true false truthy falsy isTrue isFalse") =>
        {
            Watched::in_condition(*condition)
        }
        _ => return None,
    })
}
