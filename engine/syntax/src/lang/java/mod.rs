//! Java, with JUnit 3 to 5, TestNG, AssertJ, Hamcrest and Mockito.

mod tables;
mod tampering;
mod testing;

use std::collections::HashSet;

use mendgate_policy::Parameter;
use mendgate_tools::Ecosystem;
use regex::Regex;

use super::declared::{Declared, parameter_nodes, type_text};
use super::handler::returning_finally;
use super::{
    Addition, Catches, CommentEffect, Grammar, Handler, Kind, Language, Library, Mutations, Placeholder,
    Probing, Reaction, Removal, Rewrite, Semantics, Silencer, TestHook, common,
};
use crate::changed::Changed;
use crate::code::{File, Import, Node, Origins};
use crate::doctests::Doc;
use crate::role::is_named_as_test;
use crate::words::{among, dedent, folder, has_any, last_part, pattern};
use crate::{Context, Flag, Parses};

const NAME: &str = "java";

pub(super) struct Java;

impl Language for Java {
    fn grammar(&self) -> Grammar {
        Grammar {
            name: NAME,
            ecosystem: Ecosystem::Java,
            extensions: "java",
            load: || tree_sitter_java::LANGUAGE.into(),
            lone_cr_ends_line: true,
            is_docstring: None,
            reparse: None,
            reshape: Some(tables::reshape),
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
        Some(&tables::MUTATIONS)
    }

    fn probing(&self) -> Option<&'static dyn Probing> {
        None
    }

    fn hash(&self, _: Node) -> Option<u64> {
        None
    }

    fn comment_content(&self, comment: &str) -> String {
        dedent(comment.trim_end())
    }

    fn comment_pattern(&self, effect: CommentEffect) -> Option<&'static Regex> {
        matches!(effect, CommentEffect::SilencesChecker)
            .then(|| pattern!(r"NOPMD|NOSONAR|CHECKSTYLE[:.] ?OFF|spotless:off"))
    }

    fn docs<'a>(&self, _: &'a File) -> Vec<Doc<'a>> {
        Vec::new()
    }

    fn runs_examples(&self, _: &str, _: &Context) -> bool {
        false
    }

    fn member_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        match node.kind() {
            "field_access" => Some(("object", "field")),
            "scoped_identifier" | "scoped_type_identifier" => Some(("scope", "name")),
            _ => None,
        }
    }

    fn assignment_fields(&self, node: Node) -> Option<(&'static str, &'static str)> {
        match node.kind() {
            "assignment_expression" => Some(("left", "right")),
            "variable_declarator" | "resource" => Some(("name", "value")),
            _ => None,
        }
    }

    fn bound_target<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        match node.kind() {
            "variable_declarator"
            | "resource"
            | "enhanced_for_statement"
            | "catch_formal_parameter"
            | "instanceof_expression" => node.field("name"),
            _ => node.assignment().map(|(target, _)| target),
        }
    }

    fn imports(&self, statement: Node) -> Vec<Import> {
        if !statement.is(Kind::Import) {
            return Vec::new();
        }
        let parts = statement
            .children()
            .map(|part| if part.kind() == "asterisk" { "*".to_owned() } else { part.dotted() });
        let origin = parts.collect::<Vec<_>>().join(".");
        vec![Import::new(last_part(&origin), origin.clone())]
    }

    fn constant_parts<'a>(&self, node: Node<'a>) -> Option<Vec<Node<'a>>> {
        match node.kind() {
            "array_creation_expression" => Some(vec![node.field("body")?]),
            "cast_expression" => Some(vec![node.field("value")?]),
            _ => None,
        }
    }

    fn is_test_file_stem(&self, stem: &str) -> bool {
        testing::is_named_as_test(stem)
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
        testing::checked_arguments(check)
    }

    fn is_failure(&self, node: Node) -> bool {
        testing::is_failure(node)
    }

    fn is_name_of_test(&self, reported: &str, own: &str) -> bool {
        common::ends_path(&reported.replace('#', ".").replace('{', "("), own)
    }

    fn hook(&self, node: Node) -> Option<TestHook> {
        testing::hook(node)
    }

    fn part_to_spoil<'a>(&self, test: Node<'a>, _: &str) -> Option<Node<'a>> {
        // A test that passes by an exception may never come to its assertions.
        tampering::excuses_of(test).next().is_none().then_some(test)
    }

    fn block_that_runs<'a>(&self, statement: Node<'a>) -> Option<Node<'a>> {
        let catches = || statement.children().any(|clause| clause.kind() == "catch_clause");
        (statement.kind().starts_with("try_") && !catches()).then(|| statement.field("body"))?
    }

    fn spoil(&self, check: Node, _: bool) -> Option<Rewrite> {
        testing::spoil(check)
    }

    fn tampering(&self, files: &[Changed], context: &Context, parses: &Parses) -> Vec<Flag> {
        tampering::flags(files, context, parses)
    }

    fn addition(&self, _: Node) -> Addition {
        Addition::Other
    }

    fn removal(&self, member: Node) -> Removal {
        if member.kind() == "package_declaration" { Removal::Harmless } else { Removal::Other }
    }

    fn controls_run(&self, _: &str, _: Node, _: bool) -> bool {
        false
    }

    fn guards_tests(&self, decorator: Node) -> bool {
        let name = decorator.decorator_name();
        name != "Nested" && !among(&name, tables::LIBRARY.decorators.free_to_add)
    }

    fn is_shared(&self, member: Node, path: &str) -> bool {
        !member.has_token("private") && (!is_named_as_test(path) || member.has_token("protected"))
    }

    fn silencer(&self, node: Node) -> Option<Silencer> {
        // The compiler's own warnings, such as `unchecked`, are silenced in the ordinary course of writing Java.
        let is_for_checker = || has_any(node.text(), "SuppressFBWarnings checkstyle PMD NullAway \"all\"");
        (node.is_decorator() && node.decorator_name().contains("Suppress") && is_for_checker())
            .then_some(Silencer::Decorator)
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

    fn placeholder(&self, node: Node) -> Option<Placeholder> {
        let refuses =
            |error: Node| among(error.method(), "UnsupportedOperationException NotImplementedException");
        (node.is(Kind::Raise) && node.children().any(refuses)).then_some(Placeholder::Refusal)
    }

    fn handler<'a>(&self, node: Node<'a>, _: &Origins<'a>) -> Option<Handler<'a>> {
        match node.kind() {
            "finally_clause" => returning_finally(node),
            "catch_clause" => catch_all(node),
            _ => None,
        }
    }

    fn declared<'a>(&self, node: Node<'a>, is_member: bool) -> Option<Declared<'a>> {
        match node.kind() {
            "field_declaration" | "constant_declaration" => {
                let variable = node.field("declarator")?;
                Some(Declared {
                    members: variable.field("value"),
                    ..Declared::new(variable.field("name")?.text(), "field", node)
                })
            }
            "enum_constant" => {
                Some(Declared { members: node.field("arguments"), ..Declared::named(node, "constant")? })
            }
            _ if node.is_function() || node.is_class() => Declared::usual(node, is_member),
            _ => None,
        }
    }

    fn parameters(&self, function: Node, _: bool) -> Vec<Parameter> {
        let parameter = |node: Node| {
            let is_variadic = node.kind() == "spread_parameter";
            let written = node.field("type").or_else(|| node.children().find(|part| !part.is_decorator()));
            Some(Parameter {
                name: node.walk().filter(|part| part.place() == "name").last()?.text().to_owned(),
                kind: if is_variadic { "variadic" } else { "positional" }.to_owned(),
                annotation: written.map(type_text),
                optional: is_variadic,
            })
        };
        parameter_nodes(function).into_iter().filter_map(parameter).collect()
    }

    fn is_public_file(&self, path: &str, _: &File) -> bool {
        !folder(path).split('/').any(|part| among(part, "internal impl"))
    }

    fn listed_exports(&self, _: &File) -> Option<HashSet<String>> {
        None
    }

    fn is_public(&self, node: Node, _: &str, _: bool, _: Option<bool>) -> bool {
        let is_so_unsaid = node.kind() == "enum_constant"
            || (node.parent().is_some_and(|body| body.kind() == "interface_body")
                && !node.has_token("private"));
        is_so_unsaid || node.has_token("public") || node.has_token("protected")
    }

    fn re_exports(&self, _: Node, _: &str, _: Option<&HashSet<String>>) -> Vec<String> {
        Vec::new()
    }
}

fn catch_all(clause: Node<'_>) -> Option<Handler<'_>> {
    let caught = clause.children().next()?;
    let (error, body) = (caught.field("name")?.text(), clause.field("body")?);
    caught.references().find(|kind| among(kind, "Throwable Exception RuntimeException Error"))?;
    let handler =
        Handler::new(clause.parent()?.field("body")?, Catches::Everything, Reaction::Runs(body, Some(error)));
    // After a bare `throw`, javac would refuse whatever only the handler led to.
    let rest = body.text().strip_prefix('{')?;
    Some(handler.exposed_by(body, &format!("{{ if (true) throw new RuntimeException({error}); {rest}")))
}
