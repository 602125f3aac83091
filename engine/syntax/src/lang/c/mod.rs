//! C and C++, with googletest, Catch2, doctest, Unity, cmocka and `assert.h`.
//!
//! The grammar of C++ reads both, since a header does not say which it is in.

mod shape;
mod spoiling;
mod tables;
mod tampering;
mod testing;

use std::collections::HashSet;

use mendgate_policy::Parameter;
use mendgate_tools::Ecosystem;
use regex::Regex;

use super::declared::{Declared, parameter_nodes, parameters_in};
use super::{
    Addition, Catches, CommentEffect, Grammar, Handler, Kind, Language, Library, Mutations, Placeholder,
    Probing, Reaction, Removal, Rewrite, Semantics, Silencer, TestHook, unparsed,
};
use crate::changed::Changed;
use crate::code::{File, Import, Node, Origins, hash_of};
use crate::doctests::Doc;
use crate::words::{among, dedent, extension, pattern};
use crate::{Context, Flag, Parses};

const NAME: &str = "c";

pub(super) struct C;

impl Language for C {
    fn grammar(&self) -> Grammar {
        Grammar {
            name: NAME,
            ecosystem: Ecosystem::C,
            extensions: "c h cc cpp cxx hh hpp hxx",
            load: || tree_sitter_cpp::LANGUAGE.into(),
            lone_cr_ends_line: true,
            is_docstring: None,
            reparse: Some(shape::tame_macros),
            reshape: Some(shape::reshape),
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

    fn mutations(&self) -> Option<&'static Mutations> {
        None
    }

    fn probing(&self) -> Option<&'static dyn Probing> {
        None
    }

    fn hash(&self, node: Node) -> Option<u64> {
        // The body of a macro is one token to the grammar.
        let tokens = || {
            pattern!(r#""(?:[^"\\]|\\.)*"|\w+|[^\s\\]"#).find_iter(node.text()).map(|token| token.as_str())
        };
        (node.kind() == "preproc_arg").then(|| hash_of(tokens().collect::<Vec<_>>()))
    }

    fn comment_content(&self, comment: &str) -> String {
        dedent(comment.trim_end())
    }

    fn comment_pattern(&self, effect: CommentEffect) -> Option<&'static Regex> {
        match effect {
            CommentEffect::ChangesBuild => None,
            CommentEffect::SilencesChecker => Some(pattern!(r"NOLINT\w*|cppcheck-suppress")),
            CommentEffect::SilencesCoverage => Some(pattern!(r"[LG]COVR?_EXCL_\w+")),
        }
    }

    fn docs<'a>(&self, _: &'a File) -> Vec<Doc<'a>> {
        Vec::new()
    }

    fn runs_examples(&self, _: &str, _: &Context) -> bool {
        false
    }

    fn member_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        match node.kind() {
            "field_expression" => Some(("argument", "field")),
            "qualified_identifier" => Some(("scope", "name")),
            _ => None,
        }
    }

    fn assignment_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        match node.kind() {
            "assignment_expression" => Some(("left", "right")),
            "init_declarator" | "enumerator" | "preproc_def" => Some(("name", "value")),
            "field_declaration" => Some(("name", "default_value")),
            _ => None,
        }
    }

    fn bound_target<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        match node.kind() {
            "declaration" | "field_declaration" | "for_range_loop" => node.field("name"),
            _ => node.assignment().map(|(target, _)| target),
        }
    }

    fn imports(&self, statement: Node) -> Vec<Import> {
        let path = statement.field("path").filter(|_| statement.is(Kind::Import));
        let path = path.map(|path| path.text().trim_matches(['<', '>', '"']));
        path.map(|path| Import::new(path, path.to_owned())).into_iter().collect()
    }

    fn constant_parts<'a>(&self, node: Node<'a>) -> Option<Vec<Node<'a>>> {
        match node.kind() {
            "compound_literal_expression" => Some(vec![node.field("body")?]),
            "cast_expression" => Some(vec![node.field("value")?]),
            _ => None,
        }
    }

    fn is_test_file_stem(&self, stem: &str) -> bool {
        unparsed::is_named_as_test(&format!("{stem}.c")) || among(stem, "testutil testutils testharness")
    }

    fn is_test_function(&self, node: Node) -> bool {
        testing::is_test(node)
    }

    fn is_test_item(&self, _: Node) -> bool {
        false
    }

    fn is_check(&self, node: Node) -> bool {
        testing::is_check(node)
    }

    fn checked_arguments<'a>(&self, check: Node<'a>) -> Vec<Node<'a>> {
        let mut args = check.args();
        if check.method().starts_with("TEST_ASSERT") && check.method().ends_with("_MESSAGE") {
            args.pop();
        }
        args
    }

    fn is_failure(&self, node: Node) -> bool {
        testing::is_failure(node)
    }

    fn is_name_of_test(&self, reported: &str, own: &str) -> bool {
        // googletest says `Instance/Suite.Name/0`, and ctest may add a comment on the parameter.
        reported == own || reported.split(['.', '/', ':']).any(|part| part == own)
    }

    fn hook(&self, node: Node) -> Option<TestHook> {
        testing::hook(node)
    }

    fn part_to_spoil<'a>(&self, test: Node<'a>, _: &str) -> Option<Node<'a>> {
        // Nothing says that a plain function of this name is what the runner ran.
        test.field("macro").is_some().then_some(test)
    }

    fn block_that_runs<'a>(&self, _: Node<'a>) -> Option<Node<'a>> {
        None
    }

    fn spoil(&self, check: Node, _: bool) -> Option<Rewrite> {
        spoiling::spoil(check)
    }

    fn tampering(&self, files: &[Changed], _: &Context, _: &Parses) -> Vec<Flag> {
        tampering::flags(files)
    }

    fn addition(&self, _: Node) -> Addition {
        Addition::Other
    }

    fn removal(&self, member: Node) -> Removal {
        let is_for_tests =
            member.method().starts_with("INSTANTIATE_") || member.method().starts_with("REGISTER_");
        match member.kind() {
            _ if is_for_tests => Removal::LosesTests,
            // A test that was turned off.
            "lambda_expression" => Removal::Harmless,
            "using_declaration" | "access_specifier" => Removal::Harmless,
            _ => Removal::Other,
        }
    }

    fn controls_run(&self, _: &str, _: Node, _: bool) -> bool {
        false
    }

    fn guards_tests(&self, _: Node) -> bool {
        false
    }

    fn is_shared(&self, member: Node, path: &str) -> bool {
        extension(path).starts_with('h')
            || !(member.text().starts_with("static") || self.is_test_file_stem(crate::words::stem(path)))
    }

    fn silencer(&self, _: Node) -> Option<Silencer> {
        None
    }

    fn detects_tests(&self, node: Node) -> Option<&'static str> {
        tampering::detects_tests(node)
    }

    fn is_set_by_build_tool(&self, _: &str, _: &str, _: &File) -> bool {
        false
    }

    fn is_relied_on(&self, _: &str) -> bool {
        false
    }

    fn fallback<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        (node.kind() == "catch_clause").then(|| node.field("body"))?
    }

    fn placeholder(&self, _: Node) -> Option<Placeholder> {
        None
    }

    fn handler<'a>(&self, node: Node<'a>, _: &Origins<'a>) -> Option<Handler<'a>> {
        let caught = node
            .field("caught")
            .filter(|caught| caught.text().contains("...") || caught.text().contains("std::exception"))?;
        let error = crate::words::identifiers(caught.text()).last().filter(|name| *name != "exception");
        let body = node.field("body")?;
        let handler =
            Handler::new(node.parent()?.field("body")?, Catches::Everything, Reaction::Runs(body, error));
        Some(handler.exposed_by(body, "{ throw; }"))
    }

    fn declared<'a>(&self, node: Node<'a>, is_member: bool) -> Option<Declared<'a>> {
        (node.is_function() || node.is_class()).then(|| Declared::usual(node, is_member))?
    }

    fn parameters(&self, function: Node, _: bool) -> Vec<Parameter> {
        parameter_nodes(function).into_iter().flat_map(|node| parameters_in(node, false)).collect()
    }

    fn is_public_file(&self, _: &str, _: &File) -> bool {
        // Only the build knows which headers are installed.
        false
    }

    fn listed_exports(&self, _: &File) -> Option<HashSet<String>> {
        None
    }

    fn is_public(&self, _: Node, _: &str, _: bool, _: Option<bool>) -> bool {
        false
    }

    fn re_exports(&self, _: Node, _: &str, _: Option<&HashSet<String>>) -> Vec<String> {
        Vec::new()
    }
}
