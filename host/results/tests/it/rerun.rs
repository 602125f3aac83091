//! From a saved log to the commands that run its failures again.

use mendgate_results::{
    Outcome, Report, Rerun, TestResult, distinct_failures, read_log, rerun_together, without_workspace,
};

use crate::project::Project;

fn failed(report: &Report) -> Vec<TestResult> {
    report.tests.iter().filter(|test| test.outcome == Outcome::Failed).cloned().collect()
}

/// The command of each distinct failure in `log`, and the one for all of them.
fn reruns(project: &Project, log: &[u8]) -> (Vec<Option<Rerun>>, Option<Rerun>) {
    let (results, read) = (failed(&read_log(log).unwrap().0), |path: &str| project.read(path));
    assert!(!results.is_empty(), "no failure in:\n{}", String::from_utf8_lossy(log));
    let failures = distinct_failures(&results, &read);
    let together = rerun_together(&Vec::from_iter(&failures), &read);
    (failures.into_iter().map(|failure| failure.rerun).collect(), together)
}

/// Checks that the log of `suite` gives `expected`, and that this fails the same tests and runs none that passes.
#[track_caller]
fn runs_again(project: &Project, suite: &str, expected: &str) {
    let log = project.log(suite);
    let rerun = reruns(project, &log).1.unwrap();
    assert_eq!(rerun, Rerun { command: expected.to_owned(), names_tests: true, absent: None });
    let again = project.run(&format!("{expected};"));
    for logged in failed(&read_log(log.as_slice()).unwrap().0) {
        assert!(
            failed(&again.report).iter().any(|test| test.id.contains(&logged.name)),
            "{logged:?}: {again:?}"
        );
    }
    assert!(again.report.tests.iter().all(|test| test.outcome != Outcome::Passed), "{again:?}");
}

#[test]
fn python_runners_run_the_failures_and_no_other_test() {
    let project = Project::new(
        "--- tests/test_cart.py
import unittest
class Cart(unittest.TestCase):
    def test_adds(self): self.assertEqual(1, 2)
    def test_empty(self): pass
--- tests/rows_test.py
import pytest
@pytest.mark.parametrize('text', ['$(touch x); \\'a b', '/home/runner/work/x/x'])
def test_rows(text): assert not text",
    );
    let expected = "python3 -m pytest tests/rows_test.py::test_rows tests/test_cart.py::Cart::test_adds";
    runs_again(&project, "pytest", expected);
    let expected = "python3 -m unittest discover -s tests -k test_cart.Cart.test_adds";
    runs_again(&project, "python3 -m unittest discover -s tests", expected);
    project.write("--- tests/__init__.py");
    runs_again(&project, "python3 -m unittest", "python3 -m unittest tests.test_cart.Cart.test_adds");
}

#[test]
fn javascript_runners_run_the_failures_and_no_other_test() {
    let tests = "describe('cart', () => {
  it('adds $1 (\"a\" > b) 🛒', () => { throw new Error('no') })
  it('is empty', () => {})
})";
    let project =
        Project::new(&format!("--- package.json\n{{}}\n--- test/cart.test.js\n{tests}")).with_node_modules();
    let title = "adds .1 ..a. . b. ..";
    let file = "test/cart.test.js";
    runs_again(
        &project,
        "jest",
        &format!("npx --no-install jest --runTestsByPath {file} '--testNamePattern={title}$'"),
    );
    runs_again(&project, "mocha", &format!("npx --no-install mocha '--grep={title}'"));
    project.write("--- package.json\n{\"scripts\": {\"test\": \"vitest run --globals\"}}");
    runs_again(&project, "npm test", &format!("npm test -- {file} '--testNamePattern=b. ..$'"));

    let project = Project::new(
        "--- cart.test.js
const test = require('node:test')
test('cart (2)', t => t.test('adds', () => { throw new Error('no') }))",
    );
    let expected = "node --test '--test-name-pattern=^cart .2.'";
    runs_again(&project, "node --test --test-reporter=spec", expected);
}

#[test]
fn rust_runners_run_the_failures_and_no_other_test() {
    let project = Project::new(
        "--- Cargo.toml
[package]
name = \"cart\"
edition = \"2021\"
--- src/lib.rs
/// ```
/// panic!()
/// ```
pub fn total() {}
mod tests {
    #[test] fn adds() { panic!() }
    #[test] fn adds_nothing() {}
}",
    );
    runs_again(&project, "cargo test", "cargo test -- --exact tests::adds");
    runs_again(&project, "cargo test --doc", "cargo test --doc -- total");
    runs_again(&project, "cargo nextest run", "cargo nextest run -E 'test(=tests::adds)'");
}

#[test]
fn go_runs_the_failures_and_no_other_test() {
    let project = Project::new(
        "--- go.mod
module example.com/shop
--- cart/cart_test.go
package cart
import \"testing\"
func TestAdd(t *testing.T) { t.Run(\"a; b\", func(t *testing.T) { t.Error(\"no\") }) }
func TestAddNothing(t *testing.T) {}",
    );
    runs_again(&project, "go test ./...", "go test -run '^(TestAdd)$' ./cart");
}

/// Each failure's command, then `?` if it names no tests, and what is absent.
fn commands(project: &Project, log: &str) -> String {
    let show = |rerun: Option<Rerun>| match rerun {
        Some(Rerun { command, names_tests, absent }) => {
            let absent = absent.map(|absent| format!(" without {absent}")).unwrap_or_default();
            format!("{command}{}{absent}", if names_tests { "" } else { " ?" })
        }
        None => "none".to_owned(),
    };
    reruns(project, log.as_bytes()).0.into_iter().map(show).collect::<Vec<_>>().join("\n")
}

#[test]
fn an_id_is_never_an_option_a_file_of_arguments_shell_or_a_path_outside() {
    let project = Project::new(
        "--- tests/test_a.py\nclass A: test_b, os.abort\n--- deploy.py\n--- package.json\n--- Cargo.toml\n--- go.mod\nmodule a.io/m",
    );
    let pytest =
        |id: &str| format!("=== short test summary info ===\nFAILED {id} - no\n=== 1 failed in 0.1s ===\n");
    let unittest =
        |title: &str| format!("{}\nFAIL: {title}\nRan 1 test in 0.1s\nFAILED (failures=1)\n", "=".repeat(70));
    let go = |test: &str, package: &str| format!("--- FAIL: {test} (0.00s)\nFAIL\nFAIL\t{package}\t0.1s\n");
    let cargo = |test: &str| {
        format!("running 1 test\ntest {test} ... FAILED\ntest result: FAILED. 0 passed; 1 failed\n")
    };
    let jest = |file: &str| format!("FAIL {file}\n  ● a'; b\nTest Suites: 1 failed\nTests: 1 failed\n");
    let table = [
        (pytest("-ptest_plugin.py::test_b"), "none"),
        (pytest("@tests/test_a.py::test_b"), "none"),
        (pytest("../tests/test_a.py::test_b"), "none"),
        (pytest("tests/../../test_a.py::test_b"), "none"),
        (pytest("/etc/test_a.py::test_b"), "none"),
        (pytest("~/test_a.py::test_b"), "none"),
        (pytest("tests/$(id)test_a.py::test_b"), "none"),
        (pytest("tests/test_*.py::test_b"), "none"),
        (pytest("deploy.py::test_b"), "none"),
        (pytest("scripts/testnet_deploy.py::test_b"), "none"),
        (pytest("tests/tools/reset_db.py::test_b"), "none"),
        (unittest("test_b (tests.test_a.os.test_b)"), "python3 -m unittest tests.test_a"),
        (pytest("tests/test_a.py::A::test_new"), "python3 -m pytest tests/test_a.py"),
        (unittest("test_new (tests.test_a.A.test_new)"), "python3 -m unittest tests.test_a"),
        (unittest("test_b (tests.test_a.A.test_b)"), "python3 -m unittest tests.test_a.A.test_b"),
        (pytest("tests/test_a.py::test_b;id"), "python3 -m pytest tests/test_a.py"),
        (pytest("tests\\test_a.py::test_b[`id`]"), "python3 -m pytest tests/test_a.py::test_b"),
        (pytest("/srv/ci/7/tests/test_a.py::test_b"), "python3 -m pytest tests/test_a.py::test_b"),
        (
            pytest("/home/runner/work/x/x/test_c.py::test_b"),
            "python3 -m pytest test_c.py::test_b without test_c.py",
        ),
        (pytest("D:\\a\\x\\x\\tests\\test_a.py::test_b"), "python3 -m pytest tests/test_a.py::test_b"),
        (unittest("test_b (deploy.A.test_b)"), "none"),
        (unittest("abort (tests.test_a.os.abort)"), "python3 -m unittest tests.test_a"),
        (unittest("setUpClass (tests.test_a.A)"), "python3 -m unittest tests.test_a"),
        (unittest("test_b (-c.A.test_b)"), "none"),
        (
            unittest("test_b (test.test_os.A.test_b)"),
            "python3 -m unittest test.test_os.A.test_b without test/test_os.py",
        ),
        (go("TestA", "a.io/m"), "go test -run '^(TestA)$' ."),
        (go("TestA|.*", "a.io/m"), "none"),
        (go("TestA", "a.io/m/../x"), "go test -run '^(TestA)$' ./... without a.io/m/../x"),
        (go("TestA", "-exec=id"), "go test -run '^(TestA)$' ./... without -exec=id"),
        (cargo("--logfile=x"), "none"),
        (cargo("a::b"), "cargo test -- --exact a::b"),
        (jest("--config=a.test.js"), "none"),
        (
            jest("a.test.js"),
            "npx --no-install jest --runTestsByPath a.test.js '--testNamePattern=a.. b$' without a.test.js",
        ),
        ("deploy.py:1: error: a [misc]\ndeploy.py:2: error: b [misc]\n".to_owned(), "mypy deploy.py ?"),
        (
            "error[E0308]: a\n --> src/lib.rs:1:1\nerror: could not compile `a` (lib test)\n".to_owned(),
            "cargo test ?",
        ),
    ];
    for (log, expected) in table {
        assert_eq!(commands(&project, &log), expected, "{log}");
    }
}

#[test]
fn a_step_loses_the_workspace_and_keeps_other_paths() {
    let table = [
        ("cd /home/runner/work/x/x && make -C /home/runner/work/x/x/src", "cd . && make -C ./src"),
        ("cc -I/__w/x/x/include --sysroot=\"/builds/a/b\"", "cc -I./include --sysroot=\".\""),
        (
            "ls out/builds/a/b $X/builds/a/b /home/runner/work/_temp/a",
            "ls out/builds/a/b $X/builds/a/b /home/runner/work/_temp/a",
        ),
    ];
    for (step, expected) in table {
        assert_eq!(without_workspace(step), expected);
    }
}
