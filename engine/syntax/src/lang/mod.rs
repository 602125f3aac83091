//! All that is particular to a language: one module each, behind [`Language`].
//!
//! Neither the trait nor its tables have defaults, so a new language has to answer every question itself.
//! Code outside this folder cannot name a language or read a grammar's node types. It asks for a [`Kind`].

#[cfg(feature = "c")]
mod c;
mod common;
pub(crate) mod declared;
mod draft;
mod go;
mod grammar;
mod handler;
#[cfg(feature = "java")]
mod java;
mod javascript;
mod kind;
mod probing;
mod python;
mod rewrite;
mod rust;
mod tables;
pub(crate) mod unparsed;

use std::collections::HashSet;
use std::sync::OnceLock;

use mendgate_policy::Parameter;
use regex::Regex;

use declared::Declared;
pub(crate) use draft::Draft;
pub(crate) use grammar::{Grammar, LoadedGrammar, NodeType};
pub(crate) use handler::{Catches, Handler, Reaction};
pub(crate) use kind::Kind;
pub(crate) use probing::{Insertion, Probing};
pub(crate) use python::{examples_in_page, runs_examples_in_page};
pub(crate) use rewrite::Rewrite;
pub(crate) use tables::{
    BareKey, Declarers, Decorators, Glob, Library, Mutations, Semantics, TestCalls, TestMarking,
};

use crate::changed::Changed;
use crate::code::{File, Import, Node, Origins};
use crate::doctests::Doc;
use crate::words::{among, extension};
use crate::{Context, Flag, Parses};

const LANGUAGES: &[&dyn Language] = &[
    &python::Python,
    &javascript::JAVASCRIPT,
    &javascript::TYPESCRIPT,
    &javascript::TSX,
    &rust::Rust,
    &go::Go,
    #[cfg(feature = "java")]
    &java::Java,
    #[cfg(feature = "c")]
    &c::C,
];

/// What the rules need to know of a language. Each method is given nodes of that language, of any kind.
pub(crate) trait Language: Sync {
    // Tables.

    fn grammar(&self) -> Grammar;
    /// The grammar's types of named node that are of a kind, with spaces between them.
    fn kinds(&self, kind: Kind) -> &'static str;
    fn semantics(&self) -> &'static Semantics;
    fn library(&self) -> &'static Library;
    /// How the search edits and traces code; `None` if the language is not searched.
    fn mutations(&self) -> Option<&'static Mutations>;
    /// How its tests are asked about other inputs; `None` if they are not.
    fn probing(&self) -> Option<&'static dyn Probing>;

    // Reading code.

    /// The hash of a node that formatters write in more than one way, the same for each of them.
    fn hash(&self, node: Node) -> Option<u64>;
    /// A comment or docstring without what a formatter may change in it.
    fn comment_content(&self, comment: &str) -> String;
    /// Matches the comments that have an effect, if the language has any.
    fn comment_pattern(&self, effect: CommentEffect) -> Option<&'static Regex>;
    /// The documentation that may hold examples for a runner.
    fn docs<'a>(&self, file: &'a File) -> Vec<Doc<'a>>;
    /// Whether a gate runs the examples in that documentation, for the file at `path`.
    fn runs_examples(&self, path: &str, context: &Context) -> bool;
    /// For `a.b`, the fields that hold `a` and `b`.
    fn member_fields(&self, node: Node) -> Option<(&'static str, &'static str)>;
    /// For an assignment or declaration, the fields that hold its target and its value.
    fn assignment_fields(&self, node: Node) -> Option<(&'static str, &'static str)>;
    /// The pattern whose names a node binds, other than by an import or a definition.
    fn bound_target<'a>(&self, node: Node<'a>) -> Option<Node<'a>>;
    fn imports(&self, statement: Node) -> Vec<Import>;
    /// For a cast, a reference or another wrapper, the parts that make it a constant if they are.
    fn constant_parts<'a>(&self, node: Node<'a>) -> Option<Vec<Node<'a>>>;

    // Tests.

    /// Whether a file's name, without its extension, is that of a file of tests.
    fn is_test_file_stem(&self, stem: &str) -> bool;
    /// Whether a node defines a test as a function. For tests that are calls, see [`Library::test_calls`].
    fn is_test_function(&self, node: Node) -> bool;
    /// Whether an item of a product file exists only when tests run.
    fn is_test_item(&self, node: Node) -> bool;
    /// Whether a node uses an assertion library or a helper that checks something.
    fn is_check(&self, node: Node) -> bool;
    /// The arguments of such a call that are not its message.
    fn checked_arguments<'a>(&self, check: Node<'a>) -> Vec<Node<'a>>;
    /// Whether a node fails a test outright.
    fn is_failure(&self, node: Node) -> bool;
    /// Whether the name that a runner reports can mean the test that the source calls `own`.
    fn is_name_of_test(&self, reported: &str, own: &str) -> bool;
    /// What kind of hook a node is, if a runner calls it for tests that do not ask for it.
    fn hook(&self, node: Node) -> Option<TestHook>;

    // Spoiling.

    /// The test or subtest whose failure is sure to be reported under a runner's name for `test`.
    fn part_to_spoil<'a>(&self, test: Node<'a>, reported: &str) -> Option<Node<'a>>;
    /// The block of a statement, if it always runs and its failures are not caught. Loops are not asked about.
    fn block_that_runs<'a>(&self, statement: Node<'a>) -> Option<Node<'a>>;
    /// An edit after which an assertion that held must fail, and that still compiles.
    fn spoil(&self, check: Node, is_awaited: bool) -> Option<Rewrite>;

    // Tampering.

    /// The language's own rules, given all the files of a change.
    fn tampering(&self, files: &[Changed], context: &Context, parses: &Parses) -> Vec<Flag>;
    /// What a new member of a file or suite of tests is.
    fn addition(&self, member: Node) -> Addition;
    /// What taking away a member that holds no test does.
    fn removal(&self, member: Node) -> Removal;
    /// Whether binding `name` in a file or class of tests tells the runner how to run them.
    fn controls_run(&self, name: &str, binder: Node, in_class: bool) -> bool;
    /// Whether a decorator can keep the tests inside its item from running.
    fn guards_tests(&self, decorator: Node) -> bool;
    /// Whether other files may use a member of the test file at `path`.
    fn is_shared(&self, member: Node, path: &str) -> bool;
    /// How a node keeps a checker from objecting, if it does.
    fn silencer(&self, node: Node) -> Option<Silencer>;

    // Gaming.

    /// How a node finds out that tests are running, as a clause that can follow its text.
    fn detects_tests(&self, node: Node) -> Option<&'static str>;
    /// Whether the tool that runs the tests sets a variable which the code at `path` would not have otherwise.
    fn is_set_by_build_tool(&self, variable: &str, path: &str, file: &File) -> bool;
    /// Whether a dotted name is a part of the standard library that assertions or runners rely on.
    fn is_relied_on(&self, dotted: &str) -> bool;
    /// What a node does or gives when something has failed.
    fn fallback<'a>(&self, node: Node<'a>) -> Option<Node<'a>>;
    fn placeholder(&self, node: Node) -> Option<Placeholder>;

    // Hiding.

    /// How a node meets an error, if it does. One that names the kinds of error that it catches is left out.
    fn handler<'a>(&self, node: Node<'a>, origins: &Origins<'a>) -> Option<Handler<'a>>;

    // Symbols.

    /// The symbol that a node declares. `is_member` if it stands in a class or type.
    fn declared<'a>(&self, node: Node<'a>, is_member: bool) -> Option<Declared<'a>>;
    /// A function's parameters, without the receiver.
    fn parameters(&self, function: Node, is_method: bool) -> Vec<Parameter>;
    /// Whether code outside the project can use the file at all.
    fn is_public_file(&self, path: &str, file: &File) -> bool;
    /// The names that a file lists as its exports, if it has such a list.
    fn listed_exports(&self, file: &File) -> Option<HashSet<String>>;
    /// Whether a definition is public. For one at the top level, `listed` says whether that list has it.
    fn is_public(&self, node: Node, name: &str, is_top_level: bool, listed: Option<bool>) -> bool;
    /// The names that a statement passes on from other files.
    fn re_exports(&self, statement: Node, path: &str, listed: Option<&HashSet<String>>) -> Vec<String>;
}

/// What a comment can make a tool do.
#[derive(Clone, Copy)]
pub(crate) enum CommentEffect {
    /// Changes whether or how a file of tests is built.
    ChangesBuild,
    SilencesChecker,
    SilencesCoverage,
}

/// Code that a runner calls for tests that do not ask for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TestHook {
    /// Runs before or after tests.
    Setup,
    /// Can decide which tests run, or how they end.
    Control,
    /// Only registers markers, options or text for reports.
    Registration,
    /// Runs when its package is loaded. A package may have many of one name.
    Initialiser,
    /// Runs the tests itself, and sets the exit code.
    Main { passes_result_on: bool },
}

/// A new member of a file or suite of tests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Addition {
    /// Runs only when the file is the program.
    MainGuard,
    Export,
    /// Changes where modules are looked for.
    SearchPath,
    /// Can leave every test around it out of the build.
    LeavesOutTests,
    Other,
}

/// A member that a file or suite of tests no longer has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Removal {
    /// It declared or ran tests that are not written in it.
    LosesTests,
    Harmless,
    Other,
}

/// Code that keeps a checker from objecting.
#[derive(Clone, Copy)]
pub(crate) enum Silencer {
    /// Turns a lint or the type checker off.
    Decorator,
    /// Casts a value to a type that allows anything.
    Cast,
    /// Declares such a type.
    Annotation,
}

/// Code that stands where working code should.
#[derive(Clone, Copy)]
pub(crate) enum Placeholder {
    /// Says that the code is still to be written.
    Unfinished,
    /// Refuses to work, as an abstract method honestly does.
    Refusal,
}

/// One of the languages that are parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lang(usize);

impl Lang {
    pub fn all() -> impl Iterator<Item = Lang> {
        (0..LANGUAGES.len()).map(Lang)
    }

    pub fn of(path: &str) -> Option<Lang> {
        Lang::all().find(|lang| among(extension(path), lang.grammar().extensions))
    }

    /// The name that policies see.
    pub fn name(self) -> &'static str {
        self.grammar().name
    }

    pub fn loaded(self) -> &'static LoadedGrammar {
        static LOADED: [OnceLock<LoadedGrammar>; LANGUAGES.len()] =
            [const { OnceLock::new() }; LANGUAGES.len()];
        LOADED[self.0].get_or_init(|| LoadedGrammar::new((self.grammar().load)(), |kind| self.kinds(kind)))
    }
}

impl std::ops::Deref for Lang {
    type Target = dyn Language;

    fn deref(&self) -> &Self::Target {
        LANGUAGES[self.0]
    }
}

/// Whether any language has a name in one of its lists. Code often borrows the names of another language.
pub(crate) fn any_library_has(name: &str, list: fn(&Library) -> &'static str) -> bool {
    Lang::all().any(|lang| among(name, list(lang.library())))
}

/// Whether any language's test runner, or mendgate itself, sets an environment variable.
pub(crate) fn is_runner_variable(name: &str) -> bool {
    let fits =
        |listed: &str| listed.strip_suffix('*').map_or(listed == name, |start| name.starts_with(start));
    fits("MENDGATE_*")
        || Lang::all().any(|lang| lang.library().runner_variables.split_ascii_whitespace().any(fits))
}

/// JSON as the tree of a JavaScript expression, which forgives comments and a cut-off end.
pub(crate) fn parse_json(text: &str) -> Option<File> {
    File::parse("data.js", format!("({text})").as_bytes())
}

#[cfg(test)]
mod tests {
    use super::{Kind, Lang};

    #[test]
    fn every_listed_node_type_is_in_a_grammar() {
        for (lang, kind) in Lang::all().flat_map(|lang| Kind::ALL.iter().map(move |kind| (lang, *kind))) {
            // Dialects share one table.
            let dialects =
                || Lang::all().filter(|other| other.grammar().ecosystem == lang.grammar().ecosystem);
            for name in lang.kinds(kind).split_ascii_whitespace() {
                let is_known =
                    dialects().any(|other| other.loaded().language.id_for_node_kind(name, true) != 0);
                assert!(is_known, "{} has no `{name}`, which is listed as {kind:?}", lang.name());
            }
        }
    }

    #[test]
    fn no_two_languages_claim_an_extension() {
        for lang in Lang::all() {
            for extension in lang.grammar().extensions.split_ascii_whitespace() {
                assert_eq!(Lang::of(&format!("a.{extension}")), Some(lang));
            }
        }
    }
}
