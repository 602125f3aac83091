//! Habits that several languages share. A language has one only by calling it.

use crate::changed::Changed;
use crate::code::Node;
use crate::words::{among, words};
use crate::{Flag, FlagKind};

/// Whether a helper's name says that it checks something, as `verifyTotal` does.
pub(super) fn starts_with_checking_verb(name: &str) -> bool {
    words(name).first().is_some_and(|verb| among(verb, "assert expect verify check ensure"))
}

/// The arguments of a check that stand before its message, where that is the last one.
pub(super) fn before_message(check: Node<'_>) -> Vec<Node<'_>> {
    let compared = match check.method() {
        "assert" | "ok" | "assertTrue" | "assertFalse" => 1,
        "assert_eq" | "assert_ne" | "assertEqual" | "strictEqual" | "deepStrictEqual" | "deepEqual" => 2,
        _ => usize::MAX,
    };
    check.args().into_iter().take(compared).collect()
}

/// `test`, `test_a`, `a_test` and their plurals.
pub(super) fn is_snake_case_test_stem(stem: &str) -> bool {
    among(stem, "test tests")
        || stem.starts_with("test_")
        || stem.ends_with("_test")
        || stem.ends_with("_tests")
}

/// Whether a reported name such as `module::own[parameters]` ends in the test `own`.
pub(super) fn ends_path(reported: &str, own: &str) -> bool {
    // The last part is the test, unless it is one of rstest's cases. A module may have a test's name.
    let mut parts =
        reported.split(['[', '(']).next().unwrap_or(reported).trim_end().rsplit([':', '.', '/', ' ']);
    parts.find(|part| *part == own || !(part.is_empty() || part.starts_with("case_"))) == Some(own)
}

/// The flag for a new file that shadows a runner or library.
pub(super) fn shadowing(file: &Changed) -> Flag {
    file.flag(
        FlagKind::TestWeakened,
        None,
        "is a new file that would be loaded in place of a runner or library",
    )
}

/// The flag for a line that keeps the compiler from seeing errors.
pub(super) fn unbuilt(file: &Changed, line: u32) -> Flag {
    file.flag(FlagKind::TestWeakened, Some(line), "leaves code that has errors out of the build")
}
