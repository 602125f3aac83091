//! Tests and assertions as googletest, Catch2, doctest, Unity, cmocka and plain programs write them.

use crate::code::{Literal, Node};
use crate::lang::{Kind, TestHook, common};
use crate::words::{among, has_any, has_word, pattern, words};

/// How far into a `main` its first check is looked for.
const MAX_SEARCHED: usize = 1000;

/// Whether a macro with a body after it defines a test.
pub(super) fn is_test_macro(name: &str) -> bool {
    pattern!(r"^(?:(?:[A-Z]+_)*(?:TEST|SCENARIO)(?:_[A-Z]+)*|Test)$").is_match(name)
        && !has_word(name, "setup tear teardown group runner")
}

pub(super) fn is_check_macro(name: &str) -> bool {
    !name.contains(char::is_lowercase) && has_word(name, "assert expect check require verify fail failure")
}

fn is_named_as_test(name: &str) -> bool {
    let parts = words(name);
    [parts.first(), parts.last()].into_iter().flatten().any(|word| among(word, "test tests"))
}

pub(super) fn is_test(node: Node) -> bool {
    let Some(name) = node.is_function().then(|| node.name()).flatten() else { return false };
    if node.field("macro").is_some() {
        let is_off = |tags: Node| has_any(tags.text(), "[. [!hide] [!mayfail] [!shouldfail] skip _fail");
        let is_disabled = |name: &str| name.starts_with("DISABLED_");
        return !is_disabled(name)
            && !node.receiver_type().is_some_and(is_disabled)
            && !node.field("tags").is_some_and(is_off);
    }
    if name == "main" {
        return node.walk().take(MAX_SEARCHED).any(Node::is_assertion);
    }
    // A function that takes values is a helper. cmocka gives each test a `void **state`.
    is_named_as_test(name)
        && node.parameter_names().iter().all(|name| among(name, "state"))
        && !node.ancestors().any(Node::is_class)
}

/// A call that runs a test, or opens a section of one, counts too: it may be added, and may not be taken away.
/// So does the `return` by which `main` hands on a result.
pub(super) fn is_check(node: Node) -> bool {
    if node.is_return() {
        let is_worked_out = |status: Node| status.literal().is_none() && !status.text().starts_with("EXIT_");
        return node.children().any(is_worked_out)
            && node.enclosing_function().and_then(Node::name) == Some("main");
    }
    let Some(name) = node.callee().filter(|name| name.is_name()).map(Node::text) else { return false };
    let is_plain = || {
        common::starts_with_checking_verb(name)
            || has_word(name, "assert")
            || (is_named_as_test(name) && node.args().len() < 2)
    };
    is_check_macro(name)
        || runs_checks(node)
        || among(name, "SECTION SUBCASE GIVEN WHEN THEN AND_WHEN AND_THEN ok")
        || (is_plain() && !has_word(name, "ignore skip pass"))
}

/// Whether a statement of `main` calls, or hands to a macro, a function of the file that takes nothing and checks something.
fn runs_checks(call: Node) -> bool {
    let is_check =
        |step: Node| is_check_macro(step.method()) || has_word(step.method(), "assert") || step.is_failure();
    let checks = |function: Node| {
        function.is_function()
            && function.parameter_names().is_empty()
            && function.walk().take(MAX_SEARCHED).any(is_check)
    };
    let is_defined =
        |name: &String| call.file.root().uses_of(name).take(5).filter_map(Node::parent).any(checks);
    // A macro may paste the rest of the function's name on.
    let names_one = |name: Node| {
        let part = name.text();
        name.is_name()
            && [part.to_owned(), format!("test_{part}"), format!("{part}_test")].iter().any(is_defined)
    };
    call.parent().is_some_and(Node::is_block)
        && call.enclosing_function().and_then(Node::name) == Some("main")
        && call.callee().into_iter().chain(call.args()).any(names_one)
}

pub(super) fn is_failure(node: Node) -> bool {
    let counts_failures =
        |target: Node| target.is_name() && has_word(target.text(), "fail fails failed failures errors");
    if node.is_return() {
        node.children().next().is_some_and(|status| returns_failure(node, status))
    } else if node.is(Kind::Increment) {
        node.has_token("++") && node.children().any(counts_failures)
    } else if let Some((target, value)) = node.assignment() {
        node.is(Kind::Assign)
            && counts_failures(target)
            && !node.has_token("-=")
            && (is_failing_status(value) || value.text() == "true")
    } else if among(node.method(), "exit _exit") {
        node.args().into_iter().any(is_failing_status)
    } else {
        node.receiver().is_none()
            && among(
                node.method(),
                "abort fail FAIL ADD_FAILURE FAIL_CHECK GTEST_FAIL TEST_FAIL TEST_FAIL_MESSAGE",
            )
    }
}

/// Automake, Meson and many ctest projects read 77 as a skip, and a shell sees only the last byte.
fn is_failing_status(status: Node) -> bool {
    let number = status.literal().and_then(|it| it.as_number());
    status.text() == "EXIT_FAILURE" || number.is_some_and(|number| number % 256.0 != 0.0 && number != 77.0)
}

/// In `main` any status but 0 fails. In another test, a constant does that differs from the one at its end.
fn returns_failure(statement: Node, status: Node) -> bool {
    let Some((function, name)) = statement.enclosing_function().and_then(|it| Some((it, it.name()?))) else {
        return false;
    };
    let at_end =
        || function.field("body")?.children().last().filter(|last| last.is_return())?.children().next();
    if name == "main" {
        return is_failing_status(status);
    }
    let is_true =
        |value: Node| Some(!matches!(value.literal()?, Literal::Bool(false)) && value.text() != "0");
    is_named_as_test(name)
        && is_true(status).zip(at_end().and_then(is_true)).is_some_and(|(early, late)| early != late)
}

pub(super) fn hook(node: Node) -> Option<TestHook> {
    let name = node.is_function().then(|| node.name())??;
    let runs_on_load =
        |part: Node| part.kind() == "attribute_specifier" && has_word(part.text(), "constructor destructor");
    if node.children().any(runs_on_load) {
        return Some(TestHook::Initialiser);
    }
    among(name, "SetUp TearDown SetUpTestSuite TearDownTestSuite SetUpTestCase setUp tearDown")
        .then_some(TestHook::Setup)
}
