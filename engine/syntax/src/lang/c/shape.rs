//! Bringing the grammar's tree, which knows no macros, into the shapes that the shared rules read.

use std::ops::Range;

use tree_sitter::{Parser, Tree};

use super::testing::{is_check_macro, is_test_macro};
use crate::code::parse_within_budget;
use crate::lang::Draft;
use crate::words::pattern;

/// Parses again with what the grammar would stumble over spelt as something that it knows, at the same offsets.
pub(super) fn tame_macros(parser: &mut Parser, tree: Tree, text: &str) -> Tree {
    let mut spelt = text.as_bytes().to_vec();
    let titled = pattern!(
        r#"(?m)^[ \t]*((?:[A-Z]+_)*(?:TEST_CASE|SCENARIO|TEST_SUITE)[A-Z_]*)\s*\(((?:[^"{};]*"(?:[^"\\\n]|\\.)*")+[^"{};]*)\)\s*\{"#
    );
    for found in titled.captures_iter(text) {
        let Some((name, arguments)) = found.get(1).zip(found.get(2)) else { continue };
        spelt[arguments.range()].fill(b'x');
        if name.as_str().ends_with("TEST_SUITE") {
            spelt[name.start()..=arguments.end()].fill(b'x');
            spelt[name.start()..][..NAMESPACE.len()].copy_from_slice(NAMESPACE);
        }
    }
    // A macro alone at the start of its line, such as `END_TEST` or `BEGIN_NAMESPACE`, would be read as the type of
    // what follows.
    let lone = pattern!(r"(?m)^[A-Z_]*(?:END_TEST|(?:BEGIN|END)_(?:NAMESPACE|DECLS|EXPORT))[A-Z_]*[ \t\r]*$");
    lone.find_iter(text).for_each(|found| spelt[found.range()].fill(b' '));
    if spelt == text.as_bytes() { tree } else { parse_within_budget(parser, &spelt).unwrap_or(tree) }
}

const NAMESPACE: &[u8] = b"namespace ";

pub(super) fn reshape<'t>(node: &mut Draft<'t>, children: &mut Vec<Draft<'t>>, text: &str) {
    // The declarators around a name are spliced, so that the name is what is left in their field.
    children
        .iter_mut()
        .filter(|child| child.field == "declarator" && child.kind() != "init_declarator")
        .for_each(|name| name.field = "name");
    children.retain(|child| !matches!(child.kind(), "virtual" | "virtual_specifier"));
    match node.kind() {
        "reference_declarator" => {
            children
                .iter_mut()
                .filter(|child| child.is_named() && child.field.is_empty())
                .take(1)
                .for_each(|name| name.field = "name");
        }
        "function_definition" => {
            Draft::rename(children, "type", "return_type");
            as_test(node, children, text);
        }
        // `struct a` without a body only names a type.
        "struct_specifier" | "class_specifier" | "enum_specifier"
            if children.iter().all(|it| it.field != "body") =>
        {
            node.retype("type_descriptor");
        }
        "preproc_if" | "preproc_ifdef" | "preproc_elif" | "preproc_elifdef" | "preproc_else" => {
            as_choice(node, children)
        }
        "expression_statement" => children.iter_mut().take(1).for_each(|check| with_message(check, text)),
        "template_function" | "template_method" => {
            Draft::rename(children, "name", "function");
            Draft::rename(children, "arguments", "");
        }
        "compound_literal_expression" => Draft::rename(children, "value", "body"),
        "switch_statement" => Draft::rename(children, "condition", "value"),
        // Unlike the type of a variable, these decide what a test sees.
        "cast_expression" | "type_descriptor" | "sizeof_expression" => {
            Draft::rename(children, "type", "target")
        }
        // So does a built-in type, to which a value is cut without a word.
        "declaration" => {
            let built_in = children
                .iter_mut()
                .filter(|it| matches!(it.kind(), "primitive_type" | "sized_type_specifier"));
            built_in.for_each(|it| *it = it.leaf("preproc_arg", "target", it.range.clone()));
        }
        // `std::fopen` is `fopen`, and parentheses stand for what they hold.
        "qualified_identifier" if children.first().is_some_and(|scope| scope.text(text) == "std") => {
            children.retain(|child| child.field == "name");
            node.retype("parenthesized_expression");
        }
        "preproc_def" => {
            children.iter_mut().filter(|child| child.field == "value").for_each(|body| as_literal(body, text))
        }
        "catch_clause" => {
            let caught = children.iter_mut().filter(|child| child.field == "parameters");
            caught.for_each(|list| *list = list.leaf("preproc_arg", "caught", list.range.clone()));
        }
        _ => {}
    }
}

/// Makes `TEST(Suite, Name) {}` a function of that name on that suite, and `TEST_CASE("name") {}` one of that name.
fn as_test<'t>(node: &mut Draft<'t>, children: &mut Vec<Draft<'t>>, text: &str) {
    let Some(at) = children.iter().position(|child| child.field == "name" && is_test_macro(child.text(text)))
    else {
        return;
    };
    let Some(list) = children.get(at + 1).filter(|next| next.field == "parameters") else { return };
    let (start, written) = (list.range.start, list.text(text));
    let placed = |range: Range<usize>| start + range.start..start + range.end;
    let parts = match pattern!(r#""((?:[^"\\]|\\.)*)""#).captures(written).and_then(|title| title.get(1)) {
        Some(title) => vec![
            list.leaf("preproc_arg", "fixture", placed(0..title.start())),
            list.leaf("field_identifier", "name", placed(title.range())),
            list.leaf("preproc_arg", "tags", placed(title.end()..written.len())),
        ],
        None => match pattern!(r"\w+")
            .find_iter(written)
            .map(|word| placed(word.range()))
            .collect::<Vec<_>>()
            .as_slice()
        {
            [name] => vec![list.leaf("field_identifier", "name", name.clone())],
            [suite, name] => vec![
                list.leaf("type_identifier", "receiver", suite.clone()),
                list.leaf("field_identifier", "name", name.clone()),
            ],
            _ => return,
        },
    };
    children[at].field = "macro";
    children.splice(at + 1..=at + 1, parts);
    // Its name is bound to nothing, as a closure's is not.
    node.retype("lambda_expression");
}

/// Makes the body of a macro the number or string that is all it holds.
fn as_literal(body: &mut Draft, text: &str) {
    let literal = pattern!(r#"^[\s(]*(-?[0-9][\w.]*|"(?:[^"\\]|\\.)*")[\s)]*(?://.*\s*)?$"#);
    if let Some(value) = literal.captures(body.text(text)).and_then(|found| found.get(1)) {
        let kind = if value.as_str().starts_with('"') { "string_literal" } else { "number_literal" };
        *body = body.leaf(kind, "value", body.range.start + value.start()..body.range.start + value.end());
    }
}

/// Gathers what a conditional directive governs into one block.
fn as_choice<'t>(node: &Draft<'t>, children: &mut Vec<Draft<'t>>) {
    // `#ifdef A` and `#ifndef A` are different conditions.
    if let [directive, name, ..] = children.as_slice()
        && name.field == "name"
    {
        let condition = name.leaf("preproc_arg", "condition", directive.range.start..name.range.end);
        children.splice(..2, [condition]);
    }
    let start = children.iter().position(|child| child.field == "condition").map_or(1, |at| at + 1);
    let is_end = |child: &Draft| child.field == "alternative" || child.kind() == "#endif";
    let end = children.iter().position(is_end).unwrap_or(children.len());
    if start < end {
        let block = node.holding("declaration_list", "consequence", children.drain(start..end).collect());
        children.insert(start, block);
    }
}

/// Makes `EXPECT_EQ(a, b) << c` the call, with `c` as its message.
fn with_message(statement: &mut Draft, text: &str) {
    let streamed =
        |outer: &Draft| outer.node.child_by_field_name("operator").is_some_and(|sign| sign.kind() == "<<");
    let links = std::iter::successors(Some(statement.clone()), |outer| {
        streamed(outer).then(|| outer.children().remove(0))
    });
    let Some(call) = links.skip(1).last().filter(|first| first.kind() == "call_expression") else { return };
    let mut parts = call.children();
    if parts
        .first()
        .is_some_and(|name| is_check_macro(name.text(text)) || name.text(text).starts_with("GTEST_"))
    {
        parts.push(call.leaf("preproc_arg", "message", call.range.end..statement.range.end));
        *statement = statement.holding("call_expression", statement.field, parts);
    }
}
