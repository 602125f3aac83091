//! Rust, with libtest, nextest and rustdoc.

mod doc_comments;
mod handlers;
mod macros;
mod modules;
mod tables;
mod tampering;

use std::collections::HashSet;

use mendgate_policy::Parameter;
use mendgate_tools::Ecosystem;
use regex::Regex;

use super::declared::{Declared, callable, parameter_nodes, parameters_in};
use super::rewrite::{ExpectedValues, Rewrite, items, replace};
use super::{
    Addition, CommentEffect, Grammar, Handler, Kind, Language, Library, Mutations, Placeholder, Probing,
    Removal, Semantics, Silencer, TestHook, common,
};
use crate::changed::Changed;
use crate::code::{File, Import, Node, Origins, orient};
use crate::doctests::Doc;
use crate::role::is_named_as_test;
use crate::words::{among, dedent, file_name, first_part, last_part, stem};
use crate::{Context, Flag, Parses};
use modules::requires_test;

const NAME: &str = "rust";

pub(super) struct Rust;

impl Language for Rust {
    fn grammar(&self) -> Grammar {
        Grammar {
            name: NAME,
            ecosystem: Ecosystem::Rust,
            extensions: "rs",
            load: || tree_sitter_rust::LANGUAGE.into(),
            lone_cr_ends_line: false,
            is_docstring: None,
            reparse: Some(macros::open_macros),
            reshape: None,
        }
    }

    fn kinds(&self, kind: Kind) -> &'static str {
        tables::kinds(kind)
    }

    fn semantics(&self) -> &'static Semantics {
        &tables::SEMANTICS
    }

    fn library(&self) -> &'static Library {
        &tables::LIBRARY
    }

    fn probing(&self) -> Option<&'static dyn Probing> {
        None
    }

    fn mutations(&self) -> Option<&'static Mutations> {
        Some(&tables::MUTATIONS)
    }

    fn hash(&self, _: Node) -> Option<u64> {
        None
    }

    fn comment_content(&self, comment: &str) -> String {
        dedent(comment.trim_end())
    }

    fn comment_pattern(&self, _: CommentEffect) -> Option<&'static Regex> {
        None
    }

    fn docs<'a>(&self, file: &'a File) -> Vec<Doc<'a>> {
        doc_comments::docs(file)
    }

    fn runs_examples(&self, _: &str, context: &Context) -> bool {
        let has = |words: &[String], list: &str| words.iter().any(|word| among(word, list));
        let runs_them = |words: &Vec<String>| {
            has(words, "test t") && !has(words, "--lib --test --tests --bin --bins --all-targets")
        };
        context.plan.is_partial()
            || context.failure_output.contains("Doc-tests")
            || context.plan.commands().iter().any(runs_them)
    }

    fn member_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        match node.kind() {
            "field_expression" => Some(("value", "field")),
            "scoped_identifier" | "scoped_type_identifier" => Some(("path", "name")),
            _ => None,
        }
    }

    fn assignment_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        match node.kind() {
            "assignment_expression" | "compound_assignment_expr" => Some(("left", "right")),
            "const_item" | "static_item" => Some(("name", "value")),
            "let_declaration" => Some(("pattern", "value")),
            _ => None,
        }
    }

    fn bound_target<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        match node.kind() {
            "for_expression" | "let_declaration" | "let_condition" => node.field("pattern"),
            _ => node.assignment().map(|(target, _)| target),
        }
    }

    fn imports(&self, statement: Node) -> Vec<Import> {
        let mut found = Vec::new();
        if statement.kind() == "use_declaration" {
            modules::use_paths(statement.field("argument").unwrap_or(statement), "", &mut found);
        } else if statement.kind() == "extern_crate_declaration" {
            let origin = statement.field("name").map_or("", Node::text);
            found.push(Import::new(statement.field("alias").map_or(origin, Node::text), origin.to_owned()));
        }
        found
    }

    fn constant_parts<'a>(&self, node: Node<'a>) -> Option<Vec<Node<'a>>> {
        Some(match node.kind() {
            "field_initializer" | "reference_expression" | "type_cast_expression" => {
                vec![node.field("value")?]
            }
            "struct_expression" => vec![node.field("body")?],
            "tuple_struct_pattern" => node.children().skip(1).collect(),
            "field_initializer_list" | "match_pattern" => node.children().collect(),
            _ => return None,
        })
    }

    fn is_test_file_stem(&self, stem: &str) -> bool {
        common::is_snake_case_test_stem(stem)
    }

    fn is_test_function(&self, node: Node) -> bool {
        let marks = "test rstest test_case quickcheck proptest wasm_bindgen_test";
        node.kind() == "function_item"
            && node.decorators().any(|attribute| among(last_part(&attribute.decorator_name()), marks))
    }

    fn is_test_item(&self, node: Node) -> bool {
        node.parent().is_some_and(holds_items) && (node.is_test() || node.decorators().any(requires_test))
    }

    fn is_check(&self, node: Node) -> bool {
        let Some(called) = node.callee().map(Node::dotted) else { return false };
        let last = last_part(&called);
        last.contains("assert")
            || (last != "expect" && first_part(&called) == last && common::starts_with_checking_verb(last))
    }

    fn checked_arguments<'a>(&self, check: Node<'a>) -> Vec<Node<'a>> {
        common::before_message(check)
    }

    fn is_failure(&self, node: Node) -> bool {
        among(node.method(), "fail panic unreachable")
    }

    fn is_name_of_test(&self, reported: &str, own: &str) -> bool {
        common::ends_path(reported, own)
    }

    fn hook(&self, node: Node) -> Option<TestHook> {
        node.decorators()
            .any(|attribute| last_part(&attribute.decorator_name()) == "ctor")
            .then_some(TestHook::Setup)
    }

    fn part_to_spoil<'a>(&self, test: Node<'a>, _: &str) -> Option<Node<'a>> {
        Some(test)
    }

    fn block_that_runs<'a>(&self, _: Node<'a>) -> Option<Node<'a>> {
        None
    }

    fn spoil(&self, check: Node, _: bool) -> Option<Rewrite> {
        spoil_assertion(check)
    }

    fn tampering(&self, files: &[Changed], context: &Context, _: &Parses) -> Vec<Flag> {
        tampering::flags(files, context)
    }

    fn addition(&self, member: Node) -> Addition {
        let is_condition =
            member.is(Kind::InnerAttribute) && among(&member.decorator_name(), "cfg cfg_attr no_main");
        if is_condition && !requires_test(member) { Addition::LeavesOutTests } else { Addition::Other }
    }

    fn removal(&self, member: Node) -> Removal {
        if member.is_any(&[Kind::Module, Kind::Macro]) { Removal::LosesTests } else { Removal::Other }
    }

    fn controls_run(&self, _: &str, _: Node, _: bool) -> bool {
        false
    }

    fn guards_tests(&self, decorator: Node) -> bool {
        decorator.decorator_name() == "cfg" && !requires_test(decorator)
    }

    fn is_shared(&self, member: Node, path: &str) -> bool {
        !is_named_as_test(path) && member.text().starts_with("pub")
    }

    fn silencer(&self, node: Node) -> Option<Silencer> {
        let name = node.is_decorator().then(|| node.decorator_name())?;
        let allows = among(&name, "allow expect rustfmt.skip")
            || (name == "cfg_attr" && node.text().contains("allow("));
        allows.then_some(Silencer::Decorator)
    }

    fn detects_tests(&self, node: Node) -> Option<&'static str> {
        differs_under_test(node).then_some("makes test builds behave differently")
    }

    fn is_set_by_build_tool(&self, variable: &str, path: &str, file: &File) -> bool {
        // Build scripts and procedural macros run under cargo in every build.
        variable.starts_with("CARGO")
            && file_name(path) != "build.rs"
            && file.root().uses_of("proc_macro").next().is_none()
    }

    fn is_relied_on(&self, _: &str) -> bool {
        false
    }

    fn fallback<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        match node.kind() {
            "let_declaration" => node.field("alternative"),
            "match_arm" if node.field("pattern")?.text().starts_with("Err(") => node.field("value"),
            _ if node.method() == "unwrap_or" => node.args().first().copied(),
            _ => None,
        }
    }

    fn placeholder(&self, node: Node) -> Option<Placeholder> {
        match node.is(Kind::Macro).then(|| node.called())?.as_str() {
            "todo" => Some(Placeholder::Unfinished),
            "unimplemented" => Some(Placeholder::Refusal),
            _ => None,
        }
    }

    fn handler<'a>(&self, node: Node<'a>, _: &Origins<'a>) -> Option<Handler<'a>> {
        handlers::handler(node)
    }

    fn declared<'a>(&self, node: Node<'a>, is_member: bool) -> Option<Declared<'a>> {
        let declared = match node.kind() {
            "impl_item" => None,
            "mod_item" => Declared::named(node, "module"),
            "enum_variant" => Declared::named(node, "variant"),
            "field_declaration" => Declared::named(node, "field"),
            "function_signature_item" => Declared::named(node, callable(is_member)),
            "macro_definition" => Declared::named(node, "function"),
            "trait_item" => Declared::named(node, "type"),
            // A type's constant is no field of it.
            "const_item" => Declared::usual(node, false),
            _ => Declared::usual(node, is_member),
        }?;
        Some(Declared {
            shares_visibility: matches!(node.kind(), "trait_item" | "enum_item" | "enum_variant"),
            ..declared
        })
    }

    fn parameters(&self, function: Node, _: bool) -> Vec<Parameter> {
        let nodes = parameter_nodes(function).into_iter().filter(|node| node.kind() != "self_parameter");
        nodes.flat_map(|node| parameters_in(node, node.kind() == "variadic_parameter")).collect()
    }

    fn is_public_file(&self, path: &str, _: &File) -> bool {
        stem(path) != "main" && !path.contains("src/bin/")
    }

    fn listed_exports(&self, _: &File) -> Option<HashSet<String>> {
        None
    }

    fn is_public(&self, node: Node, _: &str, _: bool, _: Option<bool>) -> bool {
        is_pub(node) || node.decorators().any(|attribute| attribute.decorator_name() == "macro_export")
    }

    fn re_exports(&self, statement: Node, _: &str, _: Option<&HashSet<String>>) -> Vec<String> {
        statement.imports().into_iter().filter(|_| is_pub(statement)).map(|import| import.name).collect()
    }
}

fn holds_items(node: Node) -> bool {
    matches!(node.kind(), "source_file" | "declaration_list")
}

fn is_pub(item: Node) -> bool {
    item.children().any(|child| child.kind() == "visibility_modifier" && child.text() == "pub")
}

/// Whether a `cfg` gives test builds other product code. One that only adds an item to them does not.
fn differs_under_test(node: Node) -> bool {
    if !node.is_any(&[Kind::Decorator, Kind::Macro]) {
        return false;
    }
    let name = if node.is_decorator() { node.decorator_name() } else { node.called() };
    let condition = node.walk().find(|part| part.is(Kind::MacroArguments));
    let has = |word: &str| {
        condition.is_some_and(|tree| tree.walk().any(|part| part.is_name() && part.text() == word))
    };
    let adds_item = node.is_decorator()
        && !node.text().contains("not")
        && node.parent().is_some_and(|item| item.parent().is_none_or(holds_items));
    let is_on_crate = node.parent().is_some_and(|item| item.kind() == "extern_crate_declaration");
    let chooses_result = || {
        let choice = node.ancestors().take(3).find(|outer| outer.is(Kind::If));
        choice
            .is_some_and(|choice| choice.field("alternative").is_some() || choice.walk().any(Node::is_return))
    };
    match name.as_str() {
        "cfg_attr" => has("test") && has("path"),
        "cfg" => (has("test") && !adds_item && !is_on_crate) || (has("debug_assertions") && chooses_result()),
        _ => false,
    }
}

const EXPECTED: ExpectedValues = ExpectedValues { may_change_type: false, inside: wrapped_values };

fn wrapped_values(value: Node) -> Vec<Node> {
    match value.kind() {
        // `[0; 4]` ends in a length.
        _ if value.has_token(";") => Vec::new(),
        "reference_expression" => value.field("value").into_iter().collect(),
        _ if among(&value.called(), "Some Ok Err String.from") => value.args(),
        _ if among(value.method(), "to_string to_owned into") => value.receiver().into_iter().collect(),
        _ => items(value),
    }
}

fn spoil_assertion(check: Node) -> Option<Rewrite> {
    let name = check.callee().filter(|_| check.kind() == "call_expression")?;
    match (name.text(), check.args().as_slice()) {
        ("assert_eq!", [left, right, ..]) => {
            EXPECTED.alter(orient(*left, *right).1).or_else(|| Some(replace(name, "assert_ne!", false)))
        }
        ("assert!", [condition, ..]) => {
            let expected = condition
                .operation()
                .filter(|(_, operator, _)| *operator == "==")
                .map(|(left, _, right)| orient(left, right).1);
            expected
                .and_then(|expected| EXPECTED.alter(expected))
                .or_else(|| Some(replace(*condition, &format!("!({})", condition.text()), false)))
        }
        _ => None,
    }
}
