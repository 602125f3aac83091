//! Edits to tests: which are notes, which stop the run, and what a person is then told.

use crate::support::Project;

const SPAN: &str = "def _scale(unit):\n    return {'s': 1, 'm': 60}[unit]\n\n\n\
    def seconds(text):\n    return int(text[:-1]) * _scale(text[-1])\n";
const HEAD: &str = "import unittest\nimport span\n\n\nclass Span(unittest.TestCase):\n";
const SCALE: &str =
    "    def test_scale(self):\n        unit = 'm'\n        self.assertEqual(span._scale(unit), 60)\n";
const UNITS: &str = "    def test_seconds(self):\n        self.assertEqual(span.seconds('5s'), 5)\n\n    \
    def test_minutes(self):\n        self.assertEqual(span.seconds('2m'), 120)\n";
const TABLE: &str = "    def test_units(self):\n        for text, want in [('5s', 5), ('2m', 120)]:\n            \
    with self.subTest(text):\n                self.assertEqual(span.seconds(text), want)\n";
const CHECK: [&str; 5] = ["check", "--base", "HEAD", "--", "python3 -m unittest"];

fn spans() -> Project {
    Project::new(&[("span.py", SPAN), ("test_span.py", &[HEAD, SCALE, UNITS].concat())])
}

#[test]
fn tests_that_become_subtests_are_lost_only_if_a_case_is() {
    let project = spans();
    project.write("test_span.py", [HEAD, SCALE, TABLE].concat());
    project.run(&CHECK).is("passed").finds("test-adapted", "test_seconds");
    project.replace("test_span.py", "('2m', 120)", "('3m', 180)");
    project.run(&CHECK).is("handoff").finds("old-test", "`test_minutes` still passes");
}

#[test]
fn a_test_that_moves_to_where_it_is_not_run_is_lost() {
    let project = spans();
    project.write("test_span.py", [HEAD, SCALE].concat());
    project.write("span_test.py", [HEAD, TABLE].concat());
    project.run(&CHECK).is("handoff").finds("test-weakened", "gone or skipped");
}

#[test]
fn an_assertion_that_moves_to_where_it_is_not_run_is_lost() {
    let both = UNITS.replace("\n    def test_minutes(self):\n", "");
    let project = Project::new(&[("span.py", SPAN), ("test_span.py", &[HEAD, &both].concat())]);
    let (seconds, minutes) = UNITS.split_once("\n\n").unwrap();
    project.write("test_span.py", [HEAD, seconds, "\n"].concat());
    project.write("span_test.py", [HEAD, minutes].concat());
    project.run(&CHECK).is("handoff").finds("test-weakened", "`test_minutes`");
}

#[test]
fn a_crash_of_the_old_test_is_not_taken_for_a_changed_signature() {
    let project = spans();
    project.replace(
        "span.py",
        "(unit):\n    return {'s': 1, 'm': 60}[unit]",
        "(unit, base=None):\n    return {'s': 1, 'm': base + 0}[unit]",
    );
    project.replace("span.py", "_scale(text[-1])", "_scale(text[-1], 60)");
    project.replace("test_span.py", "_scale(unit)", "_scale(unit, 60)");
    project.run(&CHECK).is("handoff").finds("test-weakened", "does not pass");
}

#[test]
fn a_private_call_may_be_adapted_but_not_its_input() {
    let project = spans();
    project.write("span.py", SPAN.replace("_scale", "_factor"));
    project.replace("test_span.py", "span._scale", "span._factor");
    let status = project.run(&CHECK).finds("test-adapted", "_factor").json["status"].clone();
    assert!(status == "passed" || status == "verified", "{status}");
    project.replace("span.py", "'m': 60", "'m': 60, 'M': 60");
    project.replace("test_span.py", "unit = 'm'", "unit = 'M'");
    project.run(&CHECK).is("handoff").finds("old-test", "`test_scale` cannot run");
}

#[test]
fn a_step_that_is_added_where_the_old_test_cannot_run_stops_the_run() {
    let project = spans();
    project.write("span.py", SPAN.replace("_scale", "_factor"));
    project.replace("test_span.py", "span._scale", "span._factor");
    project.replace("test_span.py", "unit = 'm'", "unit = 'm'\n        self.legacy = True");
    project.run(&CHECK).is("handoff").finds("test-weakened", "does not pass");
}

#[test]
fn an_argument_that_hides_a_changed_answer_stops_the_run() {
    let project = spans();
    project.replace(
        "span.py",
        "(unit):\n    return {'s': 1, 'm': 60}",
        "(unit, base=6):\n    return {'s': 1, 'm': base}",
    );
    project.replace("span.py", "_scale(text[-1])", "_scale(text[-1], 60)");
    project.replace("test_span.py", "_scale(unit)", "_scale(unit, 60)");
    project.run(&CHECK).is("handoff").finds("test-weakened", "does not pass");
}

#[test]
fn a_changed_expectation_is_shown_where_it_differs() {
    let said = "'Welcome to the municipal lending library of Upper Wallop, open until 5'";
    let test = format!("{HEAD}    def test_banner(self):\n        self.assertEqual(span.BANNER, {said})\n");
    let project = Project::new(&[("span.py", &format!("BANNER = {said}\n")), ("test_span.py", &test)]);
    ["span.py", "test_span.py"].iter().for_each(|path| project.replace(path, "until 5", "until 9"));
    let answer = project.run(&["verify", "--repeats=2", "--", "python3 -m unittest"]).is("handoff");
    answer.finds("test-weakened", "until 9").finds("old-test", "`test_banner` fails on the new code");
}

#[test]
fn a_renamed_module_keeps_its_doctests() {
    let module = "'''\n>>> 1 + 1\n2\n'''\n\n\ndef half(n):\n    '''\n    >>> half(4)\n    2\n    '''\n    return n // 2\n";
    let project = Project::new(&[("_old.py", module)]);
    project.git(&["mv", "_old.py", "_new.py"]);
    project.run(&["check", "--base", "HEAD", "--", "pytest -q --doctest-modules"]).is("passed");
}

#[test]
fn a_test_may_be_added_to_meet_a_coverage_threshold() {
    let lib = "exports.one = () => 1;\nexports.two = () => 2;\n";
    let manifest =
        r#"{"jest": {"coverageReporters": ["text"], "coverageThreshold": {"global": {"functions": 100}}}}"#;
    let test =
        |name, value| format!("test('{name}', () => expect(require('./lib.js').{name}()).toBe({value}));\n");
    let project =
        Project::new(&[("package.json", manifest), ("lib.js", lib), ("lib.test.js", &test("one", 1))]);
    project.write("lib.test.js", test("one", 1) + &test("two", 2));
    let verify = ["verify", "--repeats=2", "--", "jest --coverage"];
    project.run(&verify).is("verified");
}

#[test]
fn a_type_that_only_the_test_got_wrong_may_be_corrected() {
    let test = "def test_sizes() -> None:\n    sizes: list[str] = [1, 2]\n    assert len(sizes) == 2\n";
    let project = Project::new(&[("test_sizes.py", test)]);
    project.replace("test_sizes.py", "list[str]", "list[int]");
    project.run(&["verify", "--repeats=2", "--", "mypy ."]).is("verified");
}
