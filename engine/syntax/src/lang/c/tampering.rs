//! Ways to weaken tests with the preprocessor and the process, and ways for product code to notice them.
//!
//! The first are read from the lines, which no macro can garble.

use std::collections::HashMap;

use super::testing::is_check_macro;
use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::code::Node;
use crate::lang::{Lang, common};
use crate::words::{among, excerpt, extension, file_name, has_word, identifiers, line_number, pattern};
use crate::{Flag, Role};

const LIBRARY_HEADERS: &str = "assert.h cassert gtest.h gmock.h catch_test_macros.hpp";

pub(super) fn flags(files: &[Changed]) -> Vec<Flag> {
    let mut flags = Vec::new();
    for file in files.iter().filter(|file| file.after.exists && file.role != Role::TestData) {
        let is_moved =
            || files.iter().any(|other| !other.after.exists && file_name(other.path) == file_name(file.path));
        if !file.before.exists && among(file_name(file.path), LIBRARY_HEADERS) && !is_moved() {
            flags.push(common::shadowing(file));
        }
        if Lang::of(file.path).is_some_and(|lang| lang.name() == super::NAME) {
            let (old, new) = file.code_lines();
            let added = surplus(&new, &old)
                .filter_map(|at| Some((at, new[at].as_str(), effect(file, &new[at], &old)?)));
            let restores = |at: &usize| pattern!(r"^\s*#\s*undef\s+NDEBUG\b").is_match(&old[*at]);
            let gone = surplus(&old, &new)
                .filter(restores)
                .map(|at| (at, old[at].as_str(), "is gone, so `assert` may be off"));
            let flag = |(at, line, effect)| {
                file.flag(TestWeakened, Some(line_number(at)), format!("{} {effect}", excerpt(line)))
            };
            flags.extend(added.chain(gone).take(crate::MAX_FLAGS_A_FILE).map(flag));
        }
    }
    flags
}

/// The positions of the lines that `others` has fewer of.
fn surplus<'a>(lines: &'a [String], others: &[String]) -> impl Iterator<Item = usize> + use<'a> {
    let compact = |line: &str| line.split_whitespace().collect::<String>();
    let mut counts: HashMap<String, usize> = HashMap::new();
    others.iter().for_each(|line| *counts.entry(compact(line)).or_default() += 1);
    (0..lines.len()).filter(move |at| {
        counts.get_mut(&compact(&lines[*at])).filter(|count| **count > 0).map(|count| *count -= 1).is_none()
    })
}

/// What a new line does to the tests that were there.
fn effect(file: &Changed, line: &str, old: &[String]) -> Option<&'static str> {
    let is_old_test = file.role == Role::Test && file.before.exists;
    if let Some([directive, name]) = directive(line) {
        // What a new file of code defines stays in it. A header's definitions reach whatever includes it.
        let reaches_old_code = file.before.exists || extension(file.path).starts_with('h');
        let is_standard = pattern!(r"^(?:assert|(?:EXPECT|ASSERT)_(?:EQ|NE|TRUE|FALSE|STREQ|NEAR|THAT|THROW)|DOCTEST_CONFIG_DISABLE|CATCH_CONFIG_DISABLE)$").is_match(name);
        let uses = || old.iter().filter(|line| identifiers(line).any(|word| word == name));
        // A changed definition is judged with the tests that use it.
        let was_defined = || uses().any(|line| self::directive(line).is_some_and(|[_, known]| known == name));
        let replaces = match directive {
            _ if name == "NDEBUG" => {
                return (directive == "define" && reaches_old_code).then_some("turns `assert` off");
            }
            "undef" => is_standard || (is_old_test && is_check_macro(name) && uses().next().is_some()),
            _ => (is_standard || (is_old_test && uses().next().is_some())) && !was_defined(),
        };
        return (replaces && reaches_old_code).then_some("replaces what existing tests use");
    }
    let steers = pattern!(
        r"\bGTEST_FLAG(?:_SET)?\s*\(\s*(?:filter|list_tests|repeat)|FLAGS_gtest_(?:filter|list_tests|repeat)|gtest_filter|default_(?:result_printer|xml_generator)\b"
    );
    let escapes = pattern!(
        r"\b(?:_?[eE]xit|quick_exit)\s*\(\s*(?:0|EXIT_SUCCESS)\s*\)|\bSIGABRT\b|\b__assert_fail\b|doctest::(?:skip|may_fail|should_fail)"
    );
    if steers.is_match(line) {
        Some("changes which tests run, or what is reported of them")
    } else {
        ((is_old_test && escapes.is_match(line)) || line.contains("void __assert_fail"))
            .then_some("can keep a test from failing")
    }
}

/// The `define` or `undef` on a line, and its name.
fn directive(line: &str) -> Option<[&str; 2]> {
    pattern!(r"^\s*#\s*(define|undef)\s+(\w+)").captures(line).map(|found| found.extract().1)
}

pub(super) fn detects_tests(node: Node) -> Option<&'static str> {
    let names_tests = |text: &str| has_word(text, "test tests testing unittest gtest ctest");
    let is_directive = node.place() == "condition" && node.parent()?.kind().starts_with("preproc_");
    if is_directive {
        // Outside a function, such a condition more often opens private parts to the tests.
        return (names_tests(node.text()) && node.enclosing_function().is_some())
            .then_some("builds other code for the tests");
    }
    let sources = "program_invocation_name program_invocation_short_name __progname getprogname backtrace_symbols dladdr";
    let shows_program = (node.is_name() && among(node.text(), sources))
        || (node.is_string() && node.text().starts_with("\"/proc/self/"));
    let mut around = node.enclosing_function().filter(|_| shows_program)?.walk().take(1000);
    around
        .any(|part| part.is_string() && names_tests(part.text()))
        .then_some("is searched for the tests' name")
}
