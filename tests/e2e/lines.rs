//! Changed lines that no test runs.

use crate::support::{CALC, CALC_TESTS, Project};

const HALF: &str = "\n\ndef half(a):\n    b = a / 2\n    return b\n";

#[test]
fn check_lists_the_changed_lines_that_no_test_runs() {
    let calc = CALC.replace("a - b", "a + b");
    let project = Project::new(&[("calc.py", &calc), ("test_calc.py", CALC_TESTS)]);
    project.write("calc.py", calc.replace("a * 2", "2 * a") + HALF);
    let first = calc.lines().count() + 4;
    let answer = project.run(&["check", "--", "python3 -m unittest"]).is("passed");
    let answer = answer.finds("untested-lines", &format!("2 changed lines: {first}-{}", first + 1));
    assert!(!answer.file("events.jsonl").contains("control_runs"));
}

#[test]
fn a_test_that_the_watching_breaks_does_not_reject_the_change() {
    let test = "import marshal, types, unittest, calc\n\nclass Code(unittest.TestCase):\n    def test_saves(self):\n        code = marshal.loads(marshal.dumps(calc.double.__code__))\n        self.assertEqual(types.FunctionType(code, {})(2), 4)\n";
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", test)]);
    project.replace("calc.py", "a * 2", "2 * a");
    project.run(&["check", "--", "python3 -m unittest"]).is("passed").finds("unwatched-lines", "calc.py");
}
