//! Making a check fail: one of a known framework, `assert`, or a macro of the project's own.

use crate::code::Node;
use crate::lang::Kind;
use crate::lang::rewrite::{ExpectedValues, Rewrite, replace};
use crate::words::{among, has_word, words};

const EXPECTED: ExpectedValues = ExpectedValues { may_change_type: false, inside: |_| Vec::new() };
const CHECKING_WORDS: &str = "assert check expect require verify";
/// What may follow one of those in the name of a check that two values are equal.
const EQUALITY_WORDS: &str = "eq equal equals streq int uint long size str string";

pub(super) fn spoil(check: Node) -> Option<Rewrite> {
    let name = check.callee()?;
    of_a_framework(name, &check.args()).or_else(|| {
        // `assert(!"not reached")` fails wherever it is reached, so a fix must go round it.
        check.args().into_iter().flat_map(Node::walk).find(|part| part.is_name())?;
        let rewrite = by_its_name(name, &check.args())
            .unwrap_or_else(|| replace(check, &format!("{}; __builtin_trap()", check.text()), false));
        Some(Rewrite { needs_to_have_failed: true, ..rewrite })
    })
}

fn of_a_framework(name: Node, arguments: &[Node]) -> Option<Rewrite> {
    let renamed = |from: &str, to: &str| Some(replace(name, &name.text().replace(from, to), false));
    let is_in_a_framework = || name.ancestors().any(|outer| outer.field("macro").is_some());
    match (name.text(), arguments) {
        (
            "EXPECT_EQ"
            | "ASSERT_EQ"
            | "EXPECT_STREQ"
            | "ASSERT_STREQ"
            | "TEST_ASSERT_EQUAL_INT"
            | "TEST_ASSERT_EQUAL"
            | "TEST_ASSERT_EQUAL_STRING",
            [left, right],
        ) => altered(*right).or_else(|| altered(*left)),
        ("EXPECT_TRUE" | "ASSERT_TRUE" | "TEST_ASSERT_TRUE", _) => renamed("TRUE", "FALSE"),
        ("EXPECT_FALSE" | "ASSERT_FALSE" | "TEST_ASSERT_FALSE", _) => renamed("FALSE", "TRUE"),
        ("REQUIRE" | "CHECK" | "TEST_ASSERT", [condition])
            if is_in_a_framework() && !condition.is_name() && !condition.is(Kind::GenericCallee) =>
        {
            Some(negated(*condition))
        }
        _ => None,
    }
}

fn by_its_name(name: Node, arguments: &[Node]) -> Option<Rewrite> {
    let parts = words(name.text());
    let rest = &parts[parts.iter().position(|word| among(word, CHECKING_WORDS))? + 1..];
    // Any other text is a label or a message.
    let fits = |value: &&Node| value.is_string() == rest.iter().any(|word| word.starts_with("str"));
    match (rest, arguments) {
        _ if has_word(name.text(), "warn warning soft") => None,
        ([], [condition]) if name.text() == "assert" || is_condition(*condition) => Some(negated(*condition)),
        ([_, ..], [left, right])
            if rest.iter().all(|word| among(word, EQUALITY_WORDS))
                && !is_condition(*left)
                && !is_condition(*right) =>
        {
            [right, left].into_iter().filter(fits).find_map(|value| altered(*value))
        }
        _ => None,
    }
}

/// A project's `CHECK(f())` may ask for a status that is not negative, which `!f()` never is.
fn is_condition(argument: Node) -> bool {
    let compares = |(_, operator, _)| among(operator, "== != < <= > >= && ||");
    !argument.is(Kind::GenericCallee)
        && (argument.text().starts_with('!') || argument.operation().is_some_and(compares))
}

fn negated(condition: Node) -> Rewrite {
    replace(condition, &format!("!({})", condition.text()), false)
}

/// Another number could have another type, and a string could be compared by its address.
fn altered(value: Node) -> Option<Rewrite> {
    EXPECTED.alter(value).filter(|_| !value.text().contains(['.', 'e', 'E']) || value.is_string())
}
