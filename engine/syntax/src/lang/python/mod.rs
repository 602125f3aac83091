//! Python, with pytest, unittest and doctest.

mod docstrings;
mod handlers;
mod probing;
mod tables;
mod tampering;

use std::collections::HashSet;

use mendgate_policy::Parameter;
use mendgate_tools::Ecosystem;
use regex::Regex;

pub(crate) use docstrings::{examples_in_page, runs_examples_in_page};

use super::declared::{Declared, parameter_nodes, parameters_in, variable};
use super::rewrite::{ExpectedValues, Rewrite, items, replace};
use super::{
    Addition, CommentEffect, Grammar, Handler, Kind, Language, Library, Mutations, Placeholder, Probing,
    Removal, Semantics, Silencer, TestHook, common,
};
use crate::changed::Changed;
use crate::code::{File, Import, Node, Origins, orient};
use crate::doctests::Doc;
use crate::role::is_named_as_test;
use crate::words::{among, first_part, folder, has_word, last_part, pattern, stem};
use crate::{Context, Flag, Parses};

const NAME: &str = "python";

pub(super) struct Python;

impl Language for Python {
    fn grammar(&self) -> Grammar {
        Grammar {
            name: NAME,
            ecosystem: Ecosystem::Python,
            extensions: "py pyi pyw",
            load: || tree_sitter_python::LANGUAGE.into(),
            lone_cr_ends_line: true,
            is_docstring: Some(docstrings::is_docstring),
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
        Some(&Python)
    }

    fn mutations(&self) -> Option<&'static Mutations> {
        Some(&tables::MUTATIONS)
    }

    fn hash(&self, node: Node) -> Option<u64> {
        // A tuple is the same with and without its parentheses.
        matches!(node.kind(), "tuple" | "expression_list" | "pattern_list" | "tuple_pattern")
            .then(|| node.hash_as("tuple"))
    }

    fn comment_content(&self, comment: &str) -> String {
        docstrings::comment_content(comment)
    }

    fn comment_pattern(&self, effect: CommentEffect) -> Option<&'static Regex> {
        Some(match effect {
            CommentEffect::ChangesBuild => {
                pattern!(r"^#.*coding[:=] *(?:utf.?7|unicode|raw)|PYTEST_DONT_REWRITE")
            }
            CommentEffect::SilencesChecker => pattern!(
                r"(?x) (?:type|pyright|ty|pyrefly):\ *ignore(?:\[[^\]]*\])? | (?i-u:noqa)(?::\ *[A-Z0-9,\ ]*[0-9])?
                | (?:mypy|pyright):\ *[a-zA-Z].* | pylint:\ *(?:disable|skip-file)[^\ ]* | nosec
                | (?:fmt|isort):\ *(?:off|skip)"
            ),
            CommentEffect::SilencesCoverage => pattern!(r"pragma: *no (?:cover|branch)"),
        })
    }

    fn docs<'a>(&self, file: &'a File) -> Vec<Doc<'a>> {
        docstrings::docs(file)
    }

    fn runs_examples(&self, path: &str, context: &Context) -> bool {
        runs_examples_in_page(path, context)
    }

    fn member_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        (node.kind() == "attribute").then_some(("object", "attribute"))
    }

    fn assignment_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        match node.kind() {
            "assignment" | "augmented_assignment" => Some(("left", "right")),
            "named_expression" => Some(("name", "value")),
            _ => None,
        }
    }

    fn bound_target<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        match node.kind() {
            "for_statement" | "for_in_clause" => node.field("left"),
            "as_pattern_target" | "delete_statement" => Some(node),
            _ => node.assignment().map(|(target, _)| target),
        }
    }

    fn imports(&self, statement: Node) -> Vec<Import> {
        if !statement.is(Kind::Import) {
            return Vec::new();
        }
        let module =
            statement.field("module_name").map(|name| format!("{}.", name.text())).unwrap_or_default();
        let import = |item: Node| match item.field("name").zip(item.field("alias")) {
            Some((name, alias)) => Import::new(alias.text(), format!("{module}{}", name.text())),
            None => Import::new(first_part(item.text()), format!("{module}{}", first_part(item.text()))),
        };
        statement.children().filter(|item| item.place() != "module_name").map(import).collect()
    }

    fn constant_parts<'a>(&self, node: Node<'a>) -> Option<Vec<Node<'a>>> {
        match node.kind() {
            "keyword_argument" => Some(vec![node.field("value")?]),
            "case_pattern" => Some(node.children().collect()),
            _ => None,
        }
    }

    fn is_test_file_stem(&self, stem: &str) -> bool {
        common::is_snake_case_test_stem(stem)
    }

    fn is_test_function(&self, node: Node) -> bool {
        node.kind() == "function_definition"
            && node.name().is_some_and(|name| name.starts_with("test") || name == "runTest")
            && node.enclosing_function().is_none()
            && !node.is_fixture()
    }

    fn is_test_item(&self, _: Node) -> bool {
        false
    }

    fn is_check(&self, node: Node) -> bool {
        let Some(called) = node.callee().map(Node::dotted) else { return false };
        let root = first_part(&called);
        let last = last_part(&called);
        last.trim_start_matches('_').starts_with("assert")
            || among(last, "raises warns deprecated_call")
            || ((root == last || root == "self") && common::starts_with_checking_verb(last))
    }

    fn checked_arguments<'a>(&self, check: Node<'a>) -> Vec<Node<'a>> {
        common::before_message(check)
    }

    fn is_failure(&self, node: Node) -> bool {
        (node.is(Kind::Raise) && node.text().contains("AssertionError")) || node.method() == "fail"
    }

    fn is_name_of_test(&self, reported: &str, own: &str) -> bool {
        common::ends_path(reported, own)
    }

    fn hook(&self, node: Node) -> Option<TestHook> {
        let name = node.name().unwrap_or("");
        let around_tests = "setUp tearDown setUpClass tearDownClass setUpModule tearDownModule asyncSetUp asyncTearDown \
                            setup teardown setup_method teardown_method setup_class teardown_class setup_module \
                            teardown_module setup_function teardown_function";
        let is_autouse =
            |decorator: Node| decorator.text().contains("autouse") && !decorator.text().contains("False");
        if only_registers(node) {
            Some(TestHook::Registration)
        } else if name.starts_with("pytest_") || name == "load_tests" {
            Some(TestHook::Control)
        } else {
            (among(name, around_tests) || node.decorators().any(is_autouse)).then_some(TestHook::Setup)
        }
    }

    fn part_to_spoil<'a>(&self, test: Node<'a>, _: &str) -> Option<Node<'a>> {
        let text = &test.file.text;
        let may_all_fail = text.contains("pytestmark") && text.contains("xfail");
        (!may_all_fail && test.uses_of("subTest").next().is_none()).then_some(test)
    }

    fn block_that_runs<'a>(&self, statement: Node<'a>) -> Option<Node<'a>> {
        let items = statement.children().next().filter(|_| statement.is(Kind::With))?.text();
        let is_inert = has_word(items, "open patch temporary freeze") && !has_word(items, "raises suppress");
        statement.field("body").filter(|_| is_inert)
    }

    fn spoil(&self, check: Node, _: bool) -> Option<Rewrite> {
        spoil_assertion(check)
    }

    fn tampering(&self, files: &[Changed], context: &Context, parses: &Parses) -> Vec<Flag> {
        tampering::flags(files, context, parses)
    }

    fn addition(&self, member: Node) -> Addition {
        if member.field("condition").is_some_and(|condition| condition.text().contains("__main__")) {
            Addition::MainGuard
        } else if member.text().contains("sys.path") {
            Addition::SearchPath
        } else {
            Addition::Other
        }
    }

    fn removal(&self, member: Node) -> Removal {
        let inherits_tests = member.field("superclasses").is_some()
            && member.name().is_some_and(|name| has_word(name, "test tests"));
        if inherits_tests || member.walk().any(|call| call.called() == "unittest.main") {
            return Removal::LosesTests;
        }
        let marks_file = member.bound_names().iter().any(|(name, _)| name == "pytestmark");
        if marks_file && has_word(member.text(), "skip skipif xfail") {
            Removal::Harmless
        } else {
            Removal::Other
        }
    }

    fn controls_run(&self, name: &str, binder: Node, in_class: bool) -> bool {
        let switches = "pytestmark __test__ collect_ignore collect_ignore_glob pytest_plugins __unittest_skip__ \
                        failureException";
        among(name, switches)
            || (in_class && among(name, "run __call__ __init__ __new__"))
            || (name.starts_with("pytest_") && binder.assignment().is_some())
    }

    fn guards_tests(&self, _: Node) -> bool {
        true
    }

    fn is_shared(&self, _: Node, path: &str) -> bool {
        !is_named_as_test(path)
    }

    fn silencer(&self, node: Node) -> Option<Silencer> {
        if node.is_decorator() && last_part(&node.decorator_name()) == "no_type_check" {
            return Some(Silencer::Decorator);
        }
        let is_any = |written: &Node| among(last_part(written.text()), "any Any");
        (node.method() == "cast" && node.args().first().is_some_and(is_any)).then_some(Silencer::Cast)
    }

    fn detects_tests(&self, _: Node) -> Option<&'static str> {
        None
    }

    fn is_set_by_build_tool(&self, _: &str, _: &str, _: &File) -> bool {
        false
    }

    fn is_relied_on(&self, dotted: &str) -> bool {
        let builtins = "AssertionError abs len sorted isinstance round all any";
        among(dotted, "math.isclose sys.exit os._exit")
            || dotted.strip_prefix("builtins.").is_some_and(|name| among(name, builtins))
    }

    fn fallback<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        (node.kind() == "except_clause").then(|| node.children().find(|part| part.is_block()))?
    }

    fn placeholder(&self, node: Node) -> Option<Placeholder> {
        (node.is(Kind::Raise) && node.text().starts_with("raise NotImplementedError"))
            .then_some(Placeholder::Refusal)
    }

    fn handler<'a>(&self, node: Node<'a>, origins: &Origins<'a>) -> Option<Handler<'a>> {
        handlers::handler(node, origins)
    }

    fn declared<'a>(&self, node: Node<'a>, is_member: bool) -> Option<Declared<'a>> {
        let has_only_a_type = node.kind() == "assignment" && node.assignment().is_none();
        if has_only_a_type {
            return Some(Declared::new(node.field("left")?.text(), variable(is_member), node));
        }
        Declared::usual(node, is_member)
    }

    fn parameters(&self, function: Node, is_method: bool) -> Vec<Parameter> {
        let mut found = Vec::new();
        let mut by_keyword = false;
        for (at, node) in parameter_nodes(function).into_iter().enumerate() {
            let is_receiver = at == 0 && is_method && matches!(node.text(), "self" | "cls");
            let is_starred = node.text().starts_with('*');
            if !is_receiver && !matches!(node.kind(), "keyword_separator" | "positional_separator") {
                for mut parameter in parameters_in(node, is_starred) {
                    if by_keyword && !is_starred {
                        parameter.kind = "keyword".to_owned();
                    }
                    found.push(parameter);
                }
            }
            by_keyword |= is_starred;
        }
        found
    }

    fn is_public_file(&self, path: &str, _: &File) -> bool {
        let is_private = |part: &str| part.starts_with('_') && !part.starts_with("__");
        !folder(path).split('/').any(is_private) && !is_private(stem(path))
    }

    fn listed_exports(&self, file: &File) -> Option<HashSet<String>> {
        let mut names: Option<HashSet<String>> = None;
        for node in file.root().walk_outside(|node| node.is_function() || node.is_class()) {
            let list = node.receiver().or(node.assignment().map(|(target, _)| target));
            if list.is_some_and(|list| list.text() == "__all__") {
                names.get_or_insert_default().extend(node.literals().map(|(_, name)| name.to_string()));
            }
        }
        names
    }

    fn is_public(&self, _: Node, name: &str, is_top_level: bool, listed: Option<bool>) -> bool {
        listed.unwrap_or(!name.starts_with('_') || (name.ends_with("__") && !is_top_level))
    }

    fn re_exports(&self, statement: Node, path: &str, listed: Option<&HashSet<String>>) -> Vec<String> {
        let gathers = stem(path) == "__init__" && statement.kind() == "import_from_statement";
        let passes_on =
            |name: &String| listed.map_or(gathers && !name.starts_with('_'), |names| names.contains(name));
        statement.imports().into_iter().map(|import| import.name).filter(passes_on).collect()
    }
}

/// Whether a hook only registers markers, options or text for reports.
fn only_registers(hook: Node) -> bool {
    let registers = |call: Node| among(call.method(), "addinivalue_line addoption getgroup addini");
    among(hook.name().unwrap_or(""), "pytest_configure pytest_addoption pytest_report_header")
        && hook.field("body").is_some_and(|body| {
            body.children().all(|step| {
                registers(step)
                    || step.is_return()
                    || step.assignment().is_some_and(|(_, value)| registers(value))
            })
        })
}

const EXPECTED: ExpectedValues = ExpectedValues {
    may_change_type: true,
    // An altered item of a set could be one that the set already has.
    inside: |value| if value.kind() == "set" { Vec::new() } else { items(value) },
};

fn spoil_assertion(check: Node) -> Option<Rewrite> {
    let unequal = |left, right| {
        let (actual, expected) = orient(left, right);
        let is_matcher = has_word(actual.text(), "any anything wildcard matcher");
        (!is_matcher).then(|| EXPECTED.alter(expected).unwrap_or_else(|| replace(expected, "object()", true)))
    };
    if check.kind() == "assert_statement" {
        let condition = check.children().next()?;
        return match condition.operation() {
            Some((left, "==", right))
                if !left.text().contains("approx") && !right.text().contains("approx") =>
            {
                unequal(left, right)
            }
            _ => Some(replace(condition, &format!("not ({})", condition.text()), false)),
        };
    }
    match (check.called().as_str(), check.args().as_slice()) {
        ("self.assertEqual", [left, right, ..]) if right.kind() != "keyword_argument" => {
            unequal(*left, *right)
        }
        ("self.assertTrue" | "self.assertFalse", [value, ..]) if value.kind() != "keyword_argument" => {
            Some(replace(*value, &format!("not ({})", value.text()), false))
        }
        _ => None,
    }
}
