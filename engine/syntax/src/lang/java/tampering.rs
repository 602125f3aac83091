//! Ways to weaken tests that only Java has, and ways for its product code to notice them.

use std::collections::{HashMap, HashSet};

use super::testing::annotation;
use crate::FlagKind::TestWeakened;
use crate::changed::{Changed, file_of};
use crate::code::{File, Node};
use crate::lang::{Kind, common};
use crate::role::is_named_as_test;
use crate::words::{among, folder, has_word, last_part, pattern, stem};
use crate::{Context, Flag, Parses, Role};

const ASSERTIONS: &str = "assertEquals assertNotEquals assertTrue assertFalse assertNull assertNotNull assertSame \
                          assertNotSame assertArrayEquals assertIterableEquals assertThrows assertThat assertAll fail";

pub(super) fn flags(files: &[Changed], context: &Context, parses: &Parses) -> Vec<Flag> {
    let mut flags = Vec::new();
    for file in files {
        let Some((old, new)) = file.trees().filter(|(old, _)| old.lang.name() == super::NAME) else {
            continue;
        };
        if let Some(at) = escaped_syntax(new).filter(|_| escaped_syntax(old).is_none()) {
            flags.push(file.flag(
                TestWeakened,
                Some(new.line_at(at)),
                "has a `\\u` escape that javac reads as the end of a comment",
            ));
        }
        if !file.before.exists {
            if is_in_a_framework(new) || hides_a_class(file, files, context, parses) {
                flags.push(common::shadowing(file));
            }
        } else if file.role == Role::Test {
            let found = expected_errors(old, new).into_iter().chain(own_assertions(old, new, files));
            flags.extend(found.map(|(node, reason)| file.flag(TestWeakened, Some(node.line()), reason)));
        }
    }
    flags
}

/// Where a comment starts that has an escaped line break, or an escaped half of `*/`. Code can hide after those.
fn escaped_syntax(file: &File) -> Option<usize> {
    let (line, block) =
        (pattern!(r"(?i)^//.*\\u+000[ad]"), pattern!(r"(?i)\\u+002a(?:/|\\u+002f)|\*\\u+002f"));
    let hides = |text: &str| line.is_match(text) || block.is_match(text);
    file.comments.iter().find(|comment| hides(file.slice((*comment).clone()))).map(|comment| comment.start)
}

/// The project's classes come before its libraries on the class path.
fn is_in_a_framework(file: &File) -> bool {
    let framework = pattern!(r"^package\s+(?:junit|org\.(?:junit|opentest4j|hamcrest|assertj|testng))\b");
    file.root().children().any(|first| framework.is_match(first.text()))
}

/// Whether a new class among the tests has a name that an old test found elsewhere, and so takes that class's place.
fn hides_a_class(file: &Changed, all: &[Changed], context: &Context, parses: &Parses) -> bool {
    let class = stem(file.path);
    let is_moved =
        all.iter().any(|other| other.before.exists && !other.after.exists && stem(other.path) == class);
    // Tests that did not compile may have lacked this very class.
    if file.role != Role::Test
        || is_named_as_test(file.path)
        || is_moved
        || !context.diagnosed_paths.is_empty()
    {
        return false;
    }
    let dotted = format!(".{}", file.path.trim_end_matches(".java").replace('/', "."));
    context.test_files.iter().any(|(path, bytes)| {
        let Some(test) = parses.of(path, file_of(all, path).map_or(bytes, |changed| changed.before.bytes))
        else {
            return false;
        };
        let root = test.root();
        let import = root.all_imports().into_iter().find(|import| import.name == class);
        let is_this_one = import
            .map_or(folder(path) == folder(file.path), |it| dotted.ends_with(&format!(".{}", it.origin)));
        is_this_one && root.uses_of(class).next().is_some() && !root.declares_name(class)
    })
}

/// Old tests that now expect another exception, or none, or that TestNG now leaves out.
fn expected_errors<'a>(old: &File, new: &'a File) -> Vec<(Node<'a>, String)> {
    let known: HashMap<String, Node> = old.tests().map(|test| (test.scope_name(), test)).collect();
    let changed = |test: Node<'a>| {
        let earlier = *known.get(&test.scope_name())?;
        let is_same = excuses_of(test).map(Node::hash).eq(excuses_of(earlier).map(Node::hash));
        // `assertThrows` may have taken over, which the shared rules judge.
        let is_rewritten = excuses_of(test).next().is_none() && test.uses_of("assertThrows").next().is_some();
        (!is_same && !is_rewritten).then(|| (test, format!("changes how `{}` has to end", test.test_name())))
    };
    new.tests().filter_map(changed).collect()
}

pub(super) fn excuses_of(test: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let options = annotation(test, "Test").into_iter().flat_map(Node::args);
    let excusing = |option: &Node| {
        option.field("name").is_some_and(|name| has_word(name.text(), "expected enabled percentage"))
    };
    options
        .filter(excusing)
        .chain(test.walk().filter(|step| step.method() == "expect" && step.text().contains(".class")))
}

/// New static imports of all of a class to which the change gives a method named as an assertion that old tests call.
fn own_assertions<'a>(old: &File, new: &'a File, all: &[Changed]) -> Vec<(Node<'a>, String)> {
    let known: HashSet<u64> = old.root().children().map(Node::hash).collect();
    let imports = new
        .root()
        .children()
        .filter(|it| it.is(Kind::Import) && it.has_token("static") && !known.contains(&it.hash()));
    let judge = |import: Node<'a>| {
        let origin = import.imports().pop()?.origin;
        let class = last_part(origin.rsplit_once('.')?.0);
        let (before, after) = all.iter().find(|file| stem(file.path) == class)?.trees()?;
        let is_rival = |name: &&str| {
            among(name, ASSERTIONS)
                && (origin.ends_with('*') || last_part(&origin) == *name)
                && !before.root().declares_name(name)
                && old.root().uses_of(name).next().is_some()
        };
        let name = after.root().walk().filter_map(Node::name).find(is_rival)?;
        Some((import, format!("`{name}`, which existing tests use, may now come from `{class}`")))
    };
    imports.filter_map(judge).collect()
}

pub(super) fn detects_tests(node: Node) -> Option<&'static str> {
    if node.is_string() {
        let text = node.string_value()?;
        let runner = pattern!(
            r"^(?:org[./](?:junit|testng|opentest4j|gradle\.test|apache\.maven\.surefire)|junit[./]|surefire\.|sun\.java\.command$)"
        );
        let asks = node.ancestors().nth(1).map_or("", Node::method);
        let is_sought = among(asks, "contains startsWith endsWith indexOf")
            && pattern!(r"(?i)junit|surefire|testng|test-classes|gradle test|test worker").is_match(&text);
        let is_switch = among(asks, "getProperty getBoolean") && has_word(&text, "test tests testing junit");
        return (runner.is_match(&text) || is_sought || is_switch)
            .then_some("tells whether tests are running");
    }
    let skips = among(
        node.method(),
        "assumeTrue assumeFalse assumeThat TestAbortedException AssumptionViolatedException",
    );
    skips.then_some("skips the test that calls this code")
}
