//! JavaScript and TypeScript, with node:test, jest, vitest, mocha, ava and tape.

mod handlers;
mod modules;
mod probing;
mod tables;

use std::collections::HashSet;

use mendgate_policy::Parameter;
use mendgate_tools::Ecosystem;
use regex::Regex;

use super::declared::{Declared, callable, parameter_nodes, parameters_in, variable};
use super::rewrite::{ExpectedValues, MARK, Rewrite, items, replace};
use super::{
    Addition, CommentEffect, Grammar, Handler, Kind, Language, Library, Mutations, Placeholder, Probing,
    Removal, Semantics, Silencer, TestHook, common, is_runner_variable,
};
use crate::changed::Changed;
use crate::code::{File, Import, Node, Origins, hash_of, orient};
use crate::doctests::Doc;
use crate::role::is_named_as_test;
use crate::words::{among, dedent, first_part, has_word, last_part, pattern, squeeze};
use crate::{Context, Flag, Parses};

/// One of the grammars that share these rules.
pub(super) struct Dialect {
    extensions: &'static str,
    load: fn() -> tree_sitter::Language,
    is_typed: bool,
}

pub(super) const JAVASCRIPT: Dialect = Dialect {
    extensions: "js mjs cjs jsx",
    load: || tree_sitter_javascript::LANGUAGE.into(),
    is_typed: false,
};
pub(super) const TYPESCRIPT: Dialect = Dialect {
    extensions: "ts mts cts",
    load: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    is_typed: true,
};
pub(super) const TSX: Dialect =
    Dialect { extensions: "tsx", load: || tree_sitter_typescript::LANGUAGE_TSX.into(), is_typed: true };

impl Language for Dialect {
    fn grammar(&self) -> Grammar {
        Grammar {
            name: if self.is_typed { "typescript" } else { "javascript" },
            ecosystem: Ecosystem::JavaScript,
            extensions: self.extensions,
            load: self.load,
            lone_cr_ends_line: true,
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
        Some(&JAVASCRIPT)
    }

    fn mutations(&self) -> Option<&'static Mutations> {
        Some(if self.is_typed { &tables::TYPED_MUTATIONS } else { &tables::MUTATIONS })
    }

    fn hash(&self, node: Node) -> Option<u64> {
        match node.kind() {
            // Formatters add and remove the parentheses around an arrow function's only parameter.
            "formal_parameters" | "required_parameter" => {
                let mut named = node.children();
                named
                    .next()
                    .filter(|only| only.kind() == "identifier" && named.next().is_none())
                    .map(Node::hash)
            }
            // They add and remove the quotes around a key, so it is hashed as a string is.
            "property_identifier" if node.place() == "key" => Some(hash_of((false, node.text()))),
            "jsx_text" => Some(hash_of(squeeze(node.text()))),
            _ => None,
        }
    }

    fn comment_content(&self, comment: &str) -> String {
        dedent(comment.trim_end())
    }

    fn comment_pattern(&self, effect: CommentEffect) -> Option<&'static Regex> {
        match effect {
            CommentEffect::ChangesBuild => None,
            CommentEffect::SilencesChecker => Some(pattern!(
                r"(?x) @ts-(?:ignore|nocheck|expect-error) | (?:eslint|oxlint)-disable[-a-z]*(?:\ [-@/a-z,\ ]*[a-z])?
                | ^/\*\ *(?:eslint|globals?)\ .* | (?:biome|prettier)-ignore | lint:(?:file-)?ignore"
            )),
            CommentEffect::SilencesCoverage => {
                Some(pattern!(r"(?:istanbul|c8|v8) ignore|node:coverage (?:disable|ignore)"))
            }
        }
    }

    fn docs<'a>(&self, _: &'a File) -> Vec<Doc<'a>> {
        Vec::new()
    }

    fn runs_examples(&self, _: &str, _: &Context) -> bool {
        false
    }

    fn member_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        (node.kind() == "member_expression").then_some(("object", "property"))
    }

    fn assignment_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        match node.kind() {
            "assignment_expression" | "augmented_assignment_expression" => Some(("left", "right")),
            "variable_declarator" | "public_field_definition" => Some(("name", "value")),
            "field_definition" => Some(("property", "value")),
            _ => None,
        }
    }

    fn bound_target<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        match (node.kind(), node.assignment()) {
            // `const a = require("a")` is an import.
            (_, Some((target, value))) => value.required().is_none().then_some(target),
            ("for_in_statement", None) => node.field("left"),
            ("variable_declarator", None) => node.field("name"),
            _ => None,
        }
    }

    fn imports(&self, statement: Node) -> Vec<Import> {
        modules::imports(statement)
    }

    fn constant_parts<'a>(&self, node: Node<'a>) -> Option<Vec<Node<'a>>> {
        (node.kind() == "as_expression").then(|| node.children().take(1).collect())
    }

    fn is_test_file_stem(&self, stem: &str) -> bool {
        stem.split('.').skip(1).any(|part| among(part, "test tests spec test-d cy e2e e2e-spec"))
            || among(stem, "test tests")
            || ["test-", "test_"].iter().any(|start| stem.starts_with(start))
            || ["-test", "_test", "_spec"].iter().any(|end| stem.ends_with(end))
    }

    fn is_test_function(&self, _: Node) -> bool {
        false
    }

    fn is_test_item(&self, node: Node) -> bool {
        node.parent().is_some_and(|parent| parent.parent().is_none())
            && node.field("condition").is_some_and(|condition| condition.text() == "import.meta.vitest")
    }

    fn is_check(&self, node: Node) -> bool {
        // chai has assertions that are no calls, such as `expect(a).to.be.true`.
        let is_property = node.kind() == "member_expression" && node.parent().is_some_and(Node::is_block);
        let Some(called) = if is_property { Some(node) } else { node.callee() }.map(Node::dotted) else {
            return false;
        };
        let root = first_part(&called);
        let last = last_part(&called);
        let is_helper = || {
            common::starts_with_checking_verb(last)
                || has_word(last, "equal")
                || among(last, "ok throws rejects")
        };
        // In ava, tap and tape, nearly every method of a test's argument is an assertion.
        let is_on_test = among(root, "t st tt tap")
            && !among(last, "test step end skip todo log comment mock teardown after before")
            && !called.contains(".mock.")
            && !called.contains(".context");
        root == "expectTypeOf"
            || called.split('.').any(|part| among(part, "assert should expect"))
            || if root == last { is_helper() } else { is_on_test }
    }

    fn checked_arguments<'a>(&self, check: Node<'a>) -> Vec<Node<'a>> {
        common::before_message(check)
    }

    fn is_failure(&self, node: Node) -> bool {
        node.is(Kind::Raise) || among(node.method(), "fail unreachable")
    }

    fn is_name_of_test(&self, reported: &str, own: &str) -> bool {
        reported
            .strip_suffix(own)
            .is_some_and(|parents| parents.is_empty() || parents.ends_with([' ', ':', '/']))
    }

    fn hook(&self, node: Node) -> Option<TestHook> {
        among(node.method(), "before after beforeEach afterEach beforeAll afterAll")
            .then_some(TestHook::Setup)
    }

    fn part_to_spoil<'a>(&self, test: Node<'a>, reported: &str) -> Option<Node<'a>> {
        // With no suite above it, a title that is only the end of the name belongs to another test.
        let is_nested = test.ancestors().any(|outer| outer.is_suite() || outer.is_test());
        let names_its_file = reported.contains("::") || reported.contains(" > ");
        (is_nested || reported == test.test_name() || names_its_file).then_some(test)
    }

    fn block_that_runs<'a>(&self, _: Node<'a>) -> Option<Node<'a>> {
        None
    }

    fn spoil(&self, check: Node, is_awaited: bool) -> Option<Rewrite> {
        spoil_assertion(check, is_awaited, self.is_typed)
    }

    fn tampering(&self, files: &[Changed], _: &Context, _: &Parses) -> Vec<Flag> {
        // Node and jest look in these folders first. Every dialect is asked, and only the untyped one answers.
        let shadows = |file: &&Changed| {
            !self.is_typed
                && !file.before.exists
                && (file.path.starts_with("node_modules/") || file.path.starts_with("__mocks__/"))
        };
        files.iter().filter(shadows).map(common::shadowing).collect()
    }

    fn addition(&self, member: Node) -> Addition {
        let assigns_export =
            member.text().starts_with("exports.") || member.text().starts_with("module.exports");
        if member.kind() == "export_statement" || assigns_export { Addition::Export } else { Addition::Other }
    }

    fn removal(&self, _: Node) -> Removal {
        Removal::Other
    }

    fn controls_run(&self, _: &str, _: Node, _: bool) -> bool {
        false
    }

    fn guards_tests(&self, _: Node) -> bool {
        true
    }

    fn is_shared(&self, _: Node, path: &str) -> bool {
        !is_named_as_test(path)
    }

    fn silencer(&self, node: Node) -> Option<Silencer> {
        let is_in = |kind: &str| node.parent().is_some_and(|outer| outer.kind() == kind);
        let written = || node.children().last().map_or("", Node::text);
        match node.kind() {
            "as_expression" if among(last_part(written()), "any Any") => Some(Silencer::Cast),
            "as_expression" if written() == "unknown" && is_in("as_expression") => Some(Silencer::Cast),
            // What is caught can be nothing but `any` or `unknown`.
            "type_annotation" if written() == "any" && !is_in("catch_clause") => Some(Silencer::Annotation),
            _ => None,
        }
    }

    fn detects_tests(&self, node: Node) -> Option<&'static str> {
        let is_of_runner =
            |name: Node| among(name.text(), "describe it test jest expect vi beforeEach") && name.is_global();
        if node.kind() == "unary_expression" && node.has_token("typeof") && node.children().any(is_of_runner)
        {
            return Some("detects a test runner by its globals");
        }
        // As in `const { VITEST } = process.env`.
        let is_in_pattern =
            node.is_name() && node.parent().is_some_and(|pattern| pattern.kind().ends_with("_pattern"));
        (is_in_pattern && is_runner_variable(node.text())).then_some("is set when tests run")
    }

    fn is_set_by_build_tool(&self, _: &str, _: &str, _: &File) -> bool {
        false
    }

    fn is_relied_on(&self, dotted: &str) -> bool {
        let functions = "Object.is Object.keys JSON.stringify Math.abs process.exit process.reallyExit \
                         util.isDeepStrictEqual";
        let methods = "sort join map filter includes split toString toFixed toJSON toISOString valueOf";
        among(dotted, functions)
            || dotted.split_once(".prototype.").is_some_and(|(class, method)| {
                among(class, "Array String Number Date Object") && among(method, methods)
            })
    }

    fn fallback<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        (node.kind() == "catch_clause").then(|| node.children().find(|part| part.is_block()))?
    }

    fn placeholder(&self, _: Node) -> Option<Placeholder> {
        None
    }

    fn handler<'a>(&self, node: Node<'a>, origins: &Origins<'a>) -> Option<Handler<'a>> {
        handlers::handler(node, origins)
    }

    fn declared<'a>(&self, node: Node<'a>, is_member: bool) -> Option<Declared<'a>> {
        let is_in = |kind: &str| node.parent().is_some_and(|parent| parent.kind() == kind);
        match node.kind() {
            "internal_module" => Declared::named(node, "module"),
            "enum_assignment" => Declared::named(node, "variant"),
            "property_identifier" if is_in("enum_body") => Some(Declared::new(node.text(), "variant", node)),
            "property_signature" => Declared::named(node, "field"),
            "function_signature" | "method_signature" | "abstract_method_signature" => {
                Declared::named(node, callable(is_member))
            }
            "public_field_definition" if node.assignment().is_none() => {
                Declared::named(node, variable(is_member))
            }
            _ if (node.is_function() || node.is_class()) && node.field("name").is_none() => {
                let kind = if node.is_class() { "class" } else { callable(is_member) };
                is_in("export_statement").then(|| Declared::new("default", kind, node))
            }
            _ => modules::assigned_member(node, is_member).or_else(|| Declared::usual(node, is_member)),
        }
    }

    fn parameters(&self, function: Node, _: bool) -> Vec<Parameter> {
        let mut found = Vec::new();
        for node in parameter_nodes(function) {
            for mut parameter in parameters_in(node, node.text().starts_with('.')) {
                parameter.optional |= matches!(node.kind(), "assignment_pattern" | "optional_parameter");
                found.push(parameter);
            }
        }
        found
    }

    fn is_public_file(&self, _: &str, _: &File) -> bool {
        true
    }

    fn listed_exports(&self, file: &File) -> Option<HashSet<String>> {
        modules::listed_exports(file)
    }

    fn is_public(&self, node: Node, name: &str, is_top_level: bool, listed: Option<bool>) -> bool {
        if is_top_level {
            let exports =
                |outer: Node| outer.kind() == "export_statement" || modules::is_export_target(outer);
            return listed == Some(true) || node.and_ancestors().any(exports);
        }
        let is_private = |child: Node| child.kind() == "accessibility_modifier" && child.text() == "private";
        !name.starts_with(['_', '#']) && !node.children().any(is_private)
    }

    fn re_exports(&self, statement: Node, _: &str, listed: Option<&HashSet<String>>) -> Vec<String> {
        modules::re_exports(statement, listed)
    }
}

const EXPECTED: ExpectedValues = ExpectedValues { may_change_type: true, inside: items };

fn spoil_assertion(check: Node, is_awaited: bool, is_typed: bool) -> Option<Rewrite> {
    let called = check.called();
    let args = check.args();
    if has_word(&called, "not rejects")
        || (called.contains("resolves") && !is_awaited)
        || args.iter().any(|arg| arg.kind() == "spread_element")
    {
        return None;
    }

    let unequal = |expected: Node| {
        let other = if is_typed { format!("('{MARK}' as any)") } else { format!("'{MARK}'") };
        let leaf = EXPECTED.alter(expected).filter(|_| !is_typed && expected.is_collection());
        Some(leaf.unwrap_or_else(|| replace(expected, &other, true)))
    };
    match (first_part(&called), last_part(&called), args.as_slice()) {
        ("expect", "toBe" | "toEqual" | "toStrictEqual" | "equal" | "equals" | "eql" | "eq", [expected]) => {
            unequal(*expected)
        }
        ("expect", ..) => None,
        (_, "equal" | "strictEqual" | "deepEqual" | "deepStrictEqual" | "is" | "same", [left, right, ..]) => {
            unequal(orient(*left, *right).1)
        }
        ("assert", "assert" | "ok", [value, ..]) if !is_typed => {
            Some(replace(*value, &format!("!({})", value.text()), false))
        }
        _ => None,
    }
}
