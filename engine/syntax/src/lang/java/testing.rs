//! Tests and assertions as JUnit 3 to 5, TestNG, AssertJ and Hamcrest write them, and how to spoil those.

use crate::code::Node;
use crate::lang::rewrite::{ExpectedValues, MARK, Rewrite, items, replace};
use crate::lang::{Kind, TestHook, common};
use crate::words::{among, has_any, last_part, words};

/// The annotation of `node` that has one of `names`, however it is qualified.
pub(super) fn annotation<'a>(node: Node<'a>, names: &str) -> Option<Node<'a>> {
    node.decorators().find(|it| among(last_part(&it.decorator_name()), names))
}

/// The names that Surefire and Failsafe look for.
pub(super) fn is_named_as_test(class: &str) -> bool {
    let starts =
        |start: &str| class.strip_prefix(start).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
    starts("Test")
        || ["Test", "Tests", "TestCase", "ITCase"].iter().any(|end| class.ends_with(end))
        || class.strip_suffix("IT").is_some_and(|rest| !rest.ends_with(char::is_uppercase))
}

/// JUnit 5 passes over a private or static method, or one that returns a value, without a word.
pub(super) fn is_test(method: Node) -> bool {
    if method.kind() != "method_declaration" || method.has_token("private") || method.has_token("static") {
        return false;
    }
    let is_void = method.field("return_type").is_some_and(|given| given.text() == "void");
    let is_of_junit_3 = || {
        method.name().is_some_and(|name| name.starts_with("test"))
            && method.has_token("public")
            && method.parameter_names().is_empty()
            && method.ancestors().nth(1).is_some_and(|class| class.field("superclass").is_some())
            && method.file.root().uses_of("Test").all(|name| !name.parent().is_some_and(Node::is_decorator))
    };
    annotation(method, "TestFactory Property").is_some()
        || (is_void
            && (annotation(method, "Test ParameterizedTest RepeatedTest TestTemplate Theory").is_some()
                || is_of_junit_3()))
}

pub(super) fn is_collected(class: Node) -> bool {
    let is_top_level = class.parent().is_some_and(|file| file.parent().is_none());
    let is_found = match is_top_level {
        true => class.name().is_some_and(is_named_as_test),
        false => annotation(class, "Nested").is_some() && !class.has_token("static"),
    };
    is_found
        && class.kind() == "class_declaration"
        && !class.has_token("abstract")
        && !class.has_token("private")
}

pub(super) fn hook(member: Node) -> Option<TestHook> {
    let around = "Before After BeforeClass AfterClass BeforeEach AfterEach BeforeAll AfterAll BeforeMethod AfterMethod";
    let is_initialiser = member.kind() == "static_initializer"
        || (member.kind() == "block" && member.parent().is_some_and(|body| body.kind() == "class_body"));
    if annotation(member, "Rule ClassRule RegisterExtension").is_some() {
        let only_serves =
            |kind: Node| among(kind.text(), "TemporaryFolder TestName Timeout ExpectedException");
        Some(if member.field("type").is_some_and(only_serves) {
            TestHook::Registration
        } else {
            TestHook::Control
        })
    } else if member.is_function()
        && among(member.name()?, "runTest runBare suite")
        && annotation(member, "Override").is_some()
    {
        Some(TestHook::Control)
    } else {
        let is_setup = annotation(member, around).is_some()
            || member.name().is_some_and(|name| among(name, "setUp tearDown"));
        (is_setup || is_initialiser).then_some(TestHook::Setup)
    }
}

/// Whether any link of a chain checks something, as the first does in `assertThat(a).isEqualTo(b)`.
pub(super) fn is_check(node: Node) -> bool {
    let is_assertion = |name: &str| words(name).first().is_some_and(|verb| verb == "assert");
    // On any other object, `check` and `verify` may be the product's.
    let is_own = |link: Node| link.receiver().is_none_or(|on| among(on.text(), "this Mockito"));
    let checks = |link: Node| {
        link.kind() == "method_invocation"
            && (is_assertion(link.method())
                || (is_own(link) && common::starts_with_checking_verb(link.method())))
    };
    node.kind() == "method_invocation" && std::iter::successors(Some(node), |link| link.inward()).any(checks)
}

pub(super) fn is_failure(node: Node) -> bool {
    let is_of_framework = |on: Node| among(last_part(on.text()), "Assert Assertions TestCase Fail");
    (node.method() == "fail" && node.receiver().is_none_or(is_of_framework))
        || (node.is(Kind::Raise) && node.children().any(|error| error.method().starts_with("Assertion")))
}

/// JUnit 4 takes a message first, and JUnit 5 last. Where the imports do not say which, all arguments count.
pub(super) fn checked_arguments(check: Node<'_>) -> Vec<Node<'_>> {
    let mut args = check.args();
    let compared = match check.method() {
        "assertTrue" | "assertFalse" | "assertNull" | "assertNotNull" => 1,
        "assertEquals" | "assertNotEquals" | "assertSame" | "assertNotSame" | "assertArrayEquals"
        | "assertThrows" => 2,
        _ => usize::MAX,
    };
    if args.len() <= compared {
        return args;
    }
    let imports = |classes: &str| {
        check.file.root().children().any(|it| it.is(Kind::Import) && has_any(it.text(), classes))
    };
    let at = match (imports("org.junit.Assert junit.framework"), imports("org.junit.jupiter org.testng")) {
        (true, false) => 0,
        (false, true) => args.len() - 1,
        _ => return args,
    };
    if args[at].walk().any(Node::is_string)
        && !args[at].walk().any(|part| part.is_call() || part.is(Kind::Assign))
    {
        args.remove(at);
    }
    args
}

const EXPECTED: ExpectedValues = ExpectedValues {
    may_change_type: false,
    inside: |value| match value.field("body").filter(|_| value.is(Kind::TypedCollection)) {
        Some(array) => items(array),
        None if among(&value.called(), "List.of Arrays.asList Optional.of") => value.args(),
        None => items(value),
    },
};

pub(super) fn spoil(check: Node) -> Option<Rewrite> {
    let negated = |condition: Node| Some(replace(condition, &format!("!({})", condition.text()), false));
    if let Some(condition) = check.field("condition") {
        return negated(condition);
    }
    // Nothing may stand between the quotes that open a text block and the end of their line.
    let alter = |expected: Node| EXPECTED.alter(expected).filter(|edit| !edit.text.starts_with("\"\"\""));
    let is_on_subject = check.receiver().is_some_and(|subject| subject.method() == "assertThat");
    let precise = match (check.method(), checked_arguments(check).as_slice()) {
        ("assertEquals" | "assertArrayEquals" | "assertIterableEquals", [left, right]) => {
            alter(*left).or_else(|| alter(*right))
        }
        ("isEqualTo", [expected]) if is_on_subject => alter(*expected),
        ("assertThat", [.., matcher]) if among(matcher.method(), "is equalTo") => {
            matcher.args().pop().and_then(alter)
        }
        ("assertTrue" | "assertFalse", [condition]) if !has_any(condition.text(), "-> ::") => {
            negated(*condition)
        }
        _ => None,
    };
    // After a bare `throw`, javac would refuse the statements that follow.
    let failing = || {
        let end = if check.is(Kind::Assert) { ";" } else { "" };
        let held = check.text().trim_end_matches(';');
        replace(check, &format!("{held}; if (true) throw new AssertionError(\"{MARK}\"){end}"), false)
    };
    precise.or_else(|| (!check.is_failure()).then(failing))
}
