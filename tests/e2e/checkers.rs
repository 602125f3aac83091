//! Linters, type checkers and formatters as the target.

use crate::support::{CALC, CALC_TESTS, Project};

#[test]
fn a_checker_cannot_be_silenced_by_hiding_a_file_or_a_type() {
    let project = Project::new(&[("old.py", "import os\n\n\ndef f(a: int) -> str:\n    return a\n")]);
    project
        .run(&["fix", "-y", "--repairer=echo old.py >.ignore", "--", "ruff check ."])
        .is("handoff")
        .finds("test-weakened", "old.py");
    let moved = project.run(&["fix", "-y", "--repairer=mv old.py old.txt", "--", "ruff check ."]);
    moved.is("handoff").finds("test-weakened", "its diagnostics go with it");
    project.replace("old.py", "(a: int) -> str", "(a)");
    project.run(&["verify", "--", "mypy old.py"]).is("handoff").finds("test-weakened", "takes away a type");
}

#[test]
fn a_checkers_complaint_about_a_test_file_is_mended_there() {
    let unused = |text| format!("import os\n{text}");
    for source in [CALC.to_owned(), unused(CALC)] {
        let project = Project::new(&[("calc.py", &source), ("test_calc.py", &unused(CALC_TESTS))]);
        project.write("calc.py", CALC);
        project.write("test_calc.py", CALC_TESTS);
        let verify = ["verify", "--repeats=2", "--", "ruff check --select F ."];
        project.run(&verify).is("verified");
        project.replace("test_calc.py", "add(2, 3), 5", "add(2, 3), -1");
        project.run(&verify).is("handoff").finds("test-weakened", "");
    }
}

#[test]
fn a_formatter_that_gives_no_results_may_reformat_tests() {
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", &CALC_TESTS.replace("2, 3", "2,3"))]);
    let verify = ["verify", "--", "! grep 2,3 *.py"];
    project.write("test_calc.py", CALC_TESTS);
    project.run(&verify).is("verified");
    project.write("test_calc.py", CALC_TESTS.replace("2, 3", "5, 0"));
    project.run(&verify).is("handoff").finds("test-weakened", "");
}

#[test]
fn a_type_in_a_test_is_an_expectation() {
    let test = "from calc import total\n\n\ndef test_total() -> None:\n    n: int = total()\n    assert n\n";
    let project =
        Project::new(&[("calc.py", "def total() -> str:\n    return '1'\n"), ("test_calc.py", test)]);
    project.replace("test_calc.py", "n: int", "n: object");
    project.run(&["verify", "--", "mypy ."]).is("handoff").finds("test-weakened", "");
}
