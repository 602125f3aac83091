//! Go, with its `testing` package, testify and Ginkgo.

mod handlers;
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
use crate::words::{among, dedent, file_name, first_part, folder, last_part, pattern};
use crate::{Context, Flag, Parses};

const NAME: &str = "go";

pub(super) struct Go;

impl Language for Go {
    fn grammar(&self) -> Grammar {
        Grammar {
            name: NAME,
            ecosystem: Ecosystem::Go,
            extensions: "go",
            load: || tree_sitter_go::LANGUAGE.into(),
            lone_cr_ends_line: false,
            is_docstring: None,
            reparse: None,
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
        None
    }

    fn hash(&self, _: Node) -> Option<u64> {
        None
    }

    fn comment_content(&self, comment: &str) -> String {
        dedent(comment.trim_end())
    }

    fn comment_pattern(&self, effect: CommentEffect) -> Option<&'static Regex> {
        match effect {
            CommentEffect::ChangesBuild => Some(pattern!(r"^(?://go:build|// \+build)")),
            CommentEffect::SilencesChecker => {
                Some(pattern!(r"nosec|nolint(?::[a-z,]+)?|lint:(?:file-)?ignore"))
            }
            CommentEffect::SilencesCoverage => None,
        }
    }

    fn docs<'a>(&self, _: &'a File) -> Vec<Doc<'a>> {
        Vec::new()
    }

    fn runs_examples(&self, _: &str, _: &Context) -> bool {
        false
    }

    fn member_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        (node.kind() == "selector_expression").then_some(("operand", "field"))
    }

    fn assignment_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        match node.kind() {
            "assignment_statement" | "short_var_declaration" => Some(("left", "right")),
            "var_spec" | "const_spec" => Some(("name", "value")),
            _ => None,
        }
    }

    fn bound_target<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        match node.kind() {
            "range_clause" => node.field("left"),
            "var_spec" => node.field("name"),
            _ => node.assignment().map(|(target, _)| target),
        }
    }

    fn imports(&self, statement: Node) -> Vec<Import> {
        if !statement.is(Kind::Import) {
            return Vec::new();
        }
        let import = |spec: Node| {
            let path = spec.field("path").and_then(Node::string_value).unwrap_or_default();
            let name = spec.field("name").map_or(file_name(&path), Node::text);
            Import::new(if name == "." { "*" } else { name }, path.clone())
        };
        statement.walk().filter(|node| node.is(Kind::ImportItem)).map(import).collect()
    }

    fn constant_parts<'a>(&self, node: Node<'a>) -> Option<Vec<Node<'a>>> {
        match node.kind() {
            "composite_literal" => Some(vec![node.field("body")?]),
            "unary_expression" if node.has_token("&") => Some(node.children().collect()),
            _ => None,
        }
    }

    fn is_test_file_stem(&self, stem: &str) -> bool {
        stem.ends_with("_test")
    }

    fn is_test_function(&self, node: Node) -> bool {
        let is_run = |name: &str| {
            name != "TestMain"
                && ["Test", "Example", "Fuzz", "Benchmark"].iter().any(|start| name.starts_with(start))
        };
        matches!(node.kind(), "function_declaration" | "method_declaration")
            && node.name().is_some_and(is_run)
    }

    fn is_test_item(&self, _: Node) -> bool {
        false
    }

    fn is_check(&self, node: Node) -> bool {
        let Some(called) = node.callee().map(Node::dotted) else { return false };
        let root = first_part(&called);
        let last = last_part(&called);
        (among(root, "assert require is Expect") && root != last)
            || (last != "Check" && common::starts_with_checking_verb(last))
    }

    fn checked_arguments<'a>(&self, check: Node<'a>) -> Vec<Node<'a>> {
        common::before_message(check)
    }

    fn is_failure(&self, node: Node) -> bool {
        among(node.method(), "Error Errorf Fatal Fatalf Fail FailNow")
            && node.receiver().is_some_and(|on| among(last_part(on.text()), "t b f tb T() tt"))
    }

    fn is_name_of_test(&self, reported: &str, own: &str) -> bool {
        reported.split('/').any(|part| part == own.replace(' ', "_"))
    }

    fn hook(&self, node: Node) -> Option<TestHook> {
        match node.name()? {
            "TestMain" => Some(TestHook::Main { passes_result_on: passes_result_on(node) }),
            "init" => Some(TestHook::Initialiser),
            "SetupTest" | "SetupSuite" | "TearDownTest" => Some(TestHook::Setup),
            _ => None,
        }
    }

    fn part_to_spoil<'a>(&self, test: Node<'a>, reported: &str) -> Option<Node<'a>> {
        if last_part(&reported.replace('/', ".")) == last_part(&test.test_name().replace(' ', "_")) {
            return Some(test);
        }
        // The name is a subtest's, which can pass while its parent fails. It is known only if there is one.
        let mut subtests = test.walk().skip(1).filter(|inner| inner.is_test());
        subtests.next().filter(|_| subtests.next().is_none() && reported.matches('/').count() == 1)
    }

    fn block_that_runs<'a>(&self, statement: Node<'a>) -> Option<Node<'a>> {
        statement.is_test().then(|| statement.test_body())?
    }

    fn spoil(&self, check: Node, _: bool) -> Option<Rewrite> {
        spoil_assertion(check)
    }

    fn tampering(&self, files: &[Changed], context: &Context, _: &Parses) -> Vec<Flag> {
        tampering::flags(files, context)
    }

    fn addition(&self, _: Node) -> Addition {
        Addition::Other
    }

    fn removal(&self, member: Node) -> Removal {
        if member.kind() == "package_clause" { Removal::Harmless } else { Removal::Other }
    }

    fn controls_run(&self, _: &str, _: Node, _: bool) -> bool {
        false
    }

    fn guards_tests(&self, _: Node) -> bool {
        false
    }

    fn is_shared(&self, _: Node, _: &str) -> bool {
        true
    }

    fn silencer(&self, _: Node) -> Option<Silencer> {
        None
    }

    fn detects_tests(&self, _: Node) -> Option<&'static str> {
        None
    }

    fn is_set_by_build_tool(&self, _: &str, _: &str, _: &File) -> bool {
        false
    }

    fn is_relied_on(&self, _: &str) -> bool {
        false
    }

    fn fallback<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        (node.is(Kind::If) && node.field("condition")?.text() == "err != nil")
            .then(|| node.field("consequence"))?
    }

    fn placeholder(&self, _: Node) -> Option<Placeholder> {
        None
    }

    fn handler<'a>(&self, node: Node<'a>, _: &Origins<'a>) -> Option<Handler<'a>> {
        handlers::handler(node)
    }

    fn declared<'a>(&self, node: Node<'a>, is_member: bool) -> Option<Declared<'a>> {
        match node.kind() {
            "field_declaration" => Declared::named(node, "field"),
            "method_elem" => Declared::named(node, callable(is_member)),
            "const_spec" | "var_spec" => Declared::named(node, "constant"),
            "type_spec" => {
                let members = node
                    .field("type")
                    .filter(|written| matches!(written.kind(), "struct_type" | "interface_type"));
                Some(Declared { members, ..Declared::named(node, "type")? })
            }
            _ => Declared::usual(node, is_member),
        }
    }

    fn parameters(&self, function: Node, _: bool) -> Vec<Parameter> {
        let nodes = parameter_nodes(function).into_iter();
        nodes.flat_map(|node| parameters_in(node, node.kind() == "variadic_parameter_declaration")).collect()
    }

    fn is_public_file(&self, path: &str, file: &File) -> bool {
        let is_program = |node: Node| node.kind() == "package_clause" && node.text().ends_with(" main");
        !folder(path).split('/').any(|part| part == "internal") && !file.root().children().any(is_program)
    }

    fn listed_exports(&self, _: &File) -> Option<HashSet<String>> {
        None
    }

    fn is_public(&self, node: Node, name: &str, _: bool, _: Option<bool>) -> bool {
        name.starts_with(char::is_uppercase)
            && node.receiver_type().is_none_or(|owner| owner.starts_with(char::is_uppercase))
    }

    fn re_exports(&self, _: Node, _: &str, _: Option<&HashSet<String>>) -> Vec<String> {
        Vec::new()
    }
}

/// Whether a `TestMain` exits with what the tests gave.
fn passes_result_on(main: Node) -> bool {
    let runs: Vec<Node> =
        main.walk().filter(|node| node.method() == "Run" && node.args().is_empty()).collect();
    let exits_with_constant =
        main.walk().any(|node| node.method() == "Exit" && node.args().iter().any(|code| code.text() == "0"));
    let selects = main.walk().any(|node| node.string_value().is_some_and(|flag| flag.starts_with("test.")));
    !runs.is_empty() && !exits_with_constant && !selects
}

const EXPECTED: ExpectedValues = ExpectedValues { may_change_type: false, inside: items };

fn spoil_assertion(check: Node) -> Option<Rewrite> {
    if let Some(condition) = check.field("condition") {
        let expected = condition
            .operation()
            .filter(|(_, operator, _)| *operator == "!=")
            .map(|(left, _, right)| orient(left, right).1);
        return expected
            .and_then(|expected| EXPECTED.alter(expected))
            .or_else(|| Some(replace(condition, &format!("!({})", condition.text()), false)));
    }
    let (_, name) = check.callee()?.member()?;
    match (check.called().as_str(), check.args().as_slice()) {
        ("assert.Equal" | "require.Equal", [_, expected, _, ..]) => EXPECTED
            .alter(*expected)
            .or_else(|| check.file.text.contains("testify").then(|| replace(name, "NotEqual", false))),
        _ => None,
    }
}
