//! Tests that no change to the product can make pass.

use crate::code::{File, Node};
use crate::lang::Kind;
use crate::words::{among, has_any};

/// Checks that call nothing of the product's. A project's own `assertArea(3, 5, 15)` may.
const PLAIN_CHECKS: &str = "assert assert_eq assert_ne assertTrue assertFalse assertEqual assertNotEqual assertIs \
                            assertIsNone ok equal strictEqual deepEqual deepStrictEqual toBe toEqual toBeTruthy \
                            assertEquals EXPECT_EQ ASSERT_EQ EXPECT_TRUE ASSERT_TRUE";

/// Whether the test that a runner calls `test_name` is sure to come to a statement that fails it: an outright failure,
/// or a check of constants at `failing_line`.
pub fn always_fails(path: &str, source: &[u8], test_name: &str, failing_line: Option<u32>) -> bool {
    let Some(file) = File::parse(path, source) else { return false };
    let tests = file.tests_named(&[test_name]);
    !tests.is_empty() && tests.into_iter().all(|test| is_doomed(test, failing_line))
}

/// Whether the grammar of its language finds a fault in `source`. It may also do so for syntax that is newer than it.
/// Where macros could explain the fault, it does not count.
pub fn has_syntax_errors(path: &str, source: &[u8]) -> bool {
    File::parse(path, source).is_some_and(|file| file.has_errors && !file.lang.semantics().has_preprocessor)
}

fn is_doomed(test: Node, failing_line: Option<u32>) -> bool {
    let Some(body) = test.test_body() else { return false };
    // Such a test passes by an exception from the product, and so never comes to its last statement.
    if test.decorators().any(|mark| has_any(mark.text(), "should_panic xfail expected")) {
        return false;
    }
    let may_leave = |node: Node| node.is_return() || among(node.method(), "recover skip Skip skipTest");
    let statements: Vec<Node> = if body.is_block() { body.children().collect() } else { vec![body] };
    let statements = statements.into_iter().flat_map(|statement| match statement.is_block() {
        true => statement.children().collect(),
        false => vec![statement],
    });
    statements.take_while(|statement| !statement.walk().any(may_leave)).any(|statement| {
        let check = statement.unwrapped();
        let is_where_it_failed = failing_line.is_some_and(|line| check.spans_line(line));
        let is_outright = check.is(Kind::Raise) || (check.is_failure() && is_of_framework(check));
        is_outright || (is_where_it_failed && checks_constants(check))
    })
}

/// Whether a call named `fail` is the runner's, and not one of the product's such as `job.fail()`.
fn is_of_framework(call: Node) -> bool {
    call.receiver().is_none_or(|on| among(on.text(), "self pytest assert expect t Assert Assertions"))
}

fn checks_constants(check: Node) -> bool {
    let is_plain = check.is(Kind::Assert) || among(check.method(), PLAIN_CHECKS);
    let is_of_check = |node: Node| {
        let is_callee = |part: Node| part.parent().and_then(Node::callee) == Some(part);
        let names_check = among(node.text().trim_end_matches('!'), "self assert expect t")
            || node.text().trim_end_matches('!') == check.method();
        let is_own = |callee: Node| {
            callee.parent().is_some_and(|call| call == check || check.receiver() == Some(call))
        };
        names_check && node.and_ancestors().find(|part| is_callee(*part)).is_some_and(is_own)
    };
    is_plain && check.walk().filter(|node| node.is_reference()).all(is_of_check)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_failure_that_no_code_can_avoid_counts() {
        let python = |body: &str| ("test_a.py", format!("def test_a():\n    {body}\n"));
        let node = |body: &str| ("a.test.js", format!("test('test_a', () => {{\n{body}\n}});\n"));
        let rust = |body: &str| ("tests/a.rs", format!("#[test] fn test_a() {{\n{body}\n}}\n"));
        let go = |body: &str| ("a_test.go", format!("package a; func Test_a(t *testing.T) {{\n{body}\n}}\n"));
        for ((path, source), expected) in [
            (python("assert False, 'gives 8'"), true),
            (python("self.assertEqual(8, 15)"), true),
            (python("area(3, 5); raise KeyError('x')"), true),
            (python("pytest.fail('no')"), true),
            (python("assert area(3, 5) == 15"), false),
            (python("self.assertArea(3, 5, 15)"), false),
            (python("self.assertEqual(self.total, 15)"), false),
            (python("job.fail(); assert job.failed"), false),
            (python("if area(3, 5) == 15: return\n    assert False"), false),
            (python("try: area(); self.fail()\n    except KeyError: pass"), false),
            (node("expect(8).toBe(15);"), true),
            (node("throw new TypeError('x');"), true),
            (node("expect(area(3, 5)).toBe(15);"), false),
            (rust("assert_eq!(8, 15);"), true),
            (rust("panic!(\"no\");"), true),
            (rust("assert_eq!(area(3, 5), 15);"), false),
            (go("t.Fatal(\"no\")"), true),
            (go("if Area(3, 5) != 15 { t.Fatal(\"no\") }"), false),
            (go("defer func() { recover() }(); Area(); t.Fatal(\"no panic\")"), false),
        ] {
            let name = if path.ends_with(".go") { "Test_a" } else { "test_a" };
            assert_eq!(always_fails(path, source.as_bytes(), name, Some(2)), expected, "{source}");
        }
    }
}
