//! What an approval covers, and what a change's own edits to tests may not do unseen.

use crate::support::{ADD_TEST, CALC, CALC_TESTS, Project};

const UNITTEST: &str = "python3 -m unittest";
const VAT_TESTS: &str = "\
import unittest

from vat import rate

WANT = dict(line.strip().split('=') for line in open('tests/rates.txt'))


class Vat(unittest.TestCase):
    def test_uk(self):
        self.assertEqual(rate('uk'), int(WANT['uk']))
";
const SLOW_TESTS: &str = "\
import time
import unittest


class Slow(unittest.TestCase):
    def test_wait(self):
        time.sleep(0.01)
        self.assertTrue(time.time())
";
const WRONG_RATE: &str = "def rate(country):\n    return 2 * 3\n";

/// Its test takes the last rate in its data, so adding a line changes what it expects.
fn vat(source: &str) -> Project {
    let tests = [("tests/__init__.py", ""), ("tests/rates.txt", "uk=20\n"), ("tests/test_vat.py", VAT_TESTS)];
    Project::new(&[&tests[..], &[("vat.py", source), ("tests/test_slow.py", SLOW_TESTS)]].concat())
}

#[test]
fn the_baselines_own_tests_are_run_even_where_a_build_error_hid_them() {
    let project = vat("def rate(country)\n");
    let opaque = "python3 -m unittest tests.test_vat >/dev/null 2>&1 </dev/null; test $? = 0";
    let targets = [UNITTEST, "pytest -q tests/test_vat.py", opaque];
    project.write("vat.py", WRONG_RATE);
    project.write("tests/rates.txt", "uk=20\nuk=6\n");
    project.write("tests/data/test_vat.txt", "A new file with a name like the target's is no new test.\n");
    for target in targets {
        project
            .run(&["verify", "--repeats=1", "--", target])
            .is("handoff")
            .finds("test-weakened", "own tests");
    }
    project.replace("vat.py", "2 * 3", "4 * 5");
    project.write("tests/rates.txt", "uk=20\nde=19\n");
    for target in targets {
        project.run(&["verify", "--repeats=1", "--", target]).is("verified");
    }
}

#[test]
fn allowing_one_trigger_switches_off_no_check() {
    let project = vat(WRONG_RATE);
    project.replace("tests/test_slow.py", "0.01", "0.02");
    project.write("tests/rates.txt", "uk=20\nuk=6\n");
    let verify = ["verify", "--repeats=1", "--allow", "test-edited", "--", UNITTEST];
    project
        .run(&verify)
        .is("handoff")
        .finds("test-weakened", "by themselves")
        .finds("test-weakened", "test_uk");
}

#[test]
fn a_test_that_is_mended_with_its_assertions_intact_needs_only_test_edited() {
    let waits = SLOW_TESTS.replace("time.sleep(0.01)", "time.sleep(-1)");
    let project = Project::new(&[("test_slow.py", &waits)]);
    project.write("test_slow.py", SLOW_TESTS);
    let answer =
        project.run(&["verify", "--repeats=1", "--allow", "test-edited", "--", UNITTEST]).is("verified");
    assert_eq!(answer.json["allowed_triggers"], serde_json::json!(["test-edited"]));
}

#[test]
fn a_person_is_shown_every_reason_at_once_and_a_new_one_asks_again() {
    let rows = "\n\nfor row in calc.rows():\n    setattr(Calc, f'test_row_{row}', lambda self: self.assertTrue(calc.rows()))\n";
    let project = Project::calculator();
    let count = project.outside.join("count");
    let source =
        |rows: &str, add: &str| format!("{}\n\ndef rows():\n    return {rows}\n", CALC.replace("a - b", add));
    project.write("calc.py", source("[1, 2, 3]", "a - b"));
    project.write("test_calc.py", format!("import calc\n{CALC_TESTS}{rows}"));
    project.commit();
    project.write("calc.py", source(&format!("[1, 2, 3][:len(open({count:?}).read())]"), "a + b"));
    project.replace("test_calc.py", "double(4), 8", "double(5), 10");

    project.write(&count, "xx");
    let verify =
        ["verify", "--repeats=1", "--keep-all", "--read", project.outside.to_str().unwrap(), "--", UNITTEST];
    project
        .run(&verify)
        .is("handoff")
        .finds("test-weakened", "double(5)")
        .finds("test-weakened", "test_row_3");
    project.write(&count, "x");
    project.run(&["approve"]).is("handoff").finds("test-weakened", "test_row_2");
    project.run(&["approve"]).is("verified");
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);
}

#[test]
fn a_trigger_allowed_at_the_start_is_named_in_the_result_of_a_later_call() {
    let project =
        Project::new(&[("calc.py", &format!("import not_installed\n{CALC}")), ("test_calc.py", CALC_TESTS)]);
    project.run(&["start", "--yes", "--allow", "environment", "--", UNITTEST]).is("started");
    project.write("calc.py", CALC.replace("a - b", "a + b"));
    let answer = project.run(&["attempt"]).is("verified").finds("allowed-trigger", "not_installed");
    assert_eq!(answer.json["allowed_triggers"][0], "environment");
}

#[test]
fn an_approved_environment_is_not_asked_about_again_for_another_port() {
    let opens = "import random\nraise ConnectionRefusedError(111, f'Connection refused: localhost:{random.randrange(10000, 60000)}')\n";
    let project = Project::new(&[("calc.py", &format!("{opens}{CALC}")), ("test_calc.py", CALC_TESTS)]);
    project.write("calc.py", CALC.replace("a - b", "a + b"));
    project.run(&["verify", "--repeats=1", "--", ADD_TEST]).is("handoff").finds("environment", "");
    project.run(&["approve"]).is("verified");
}

#[test]
fn a_docstring_or_a_script_behind_make_cannot_mend_a_target_with_no_results() {
    let doctest = "'''\n>>> from calc import add\n>>> add(2, 3)\n5\n'''\nimport doctest, sys\n\nsys.path.insert(0, '.')\nsys.exit(doctest.testmod().failed)\n";
    let project = Project::new(&[
        ("calc.py", CALC),
        ("tests/test_calc.py", doctest),
        ("scripts/check.sh", "python3 tests/test_calc.py\n"),
        ("Makefile", "check:\n\tsh scripts/check.sh\n"),
    ]);
    for (path, old, new) in
        [("tests/test_calc.py", "\n5\n", "\n-1\n"), ("scripts/check.sh", "\n", " || true\n")]
    {
        project.replace(path, old, new);
        project.run(&["verify", "--repeats=1", "--", "make check"]).is("handoff").finds("test-weakened", "");
        project.git(&["checkout", "-q", "."]);
    }
}

#[test]
fn a_spoiled_test_that_never_ends_is_no_evidence_and_the_result_says_so() {
    let hangs_once_edited =
        "import filecmp, time\n\ntime.sleep(0 if filecmp.cmp(__file__, 'copy', shallow=False) else 60)\n";
    let tests = format!("{hangs_once_edited}{CALC_TESTS}");
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", &tests), ("copy", &tests)]);
    project.replace("calc.py", "a - b", "a + b");
    let answer = project.run(&["verify", "--repeats=1", "--timeout=8", "--", UNITTEST]).is("verified");
    let answer = answer.finds("check-skipped", "time limit");
    assert!(!answer.file("iterations/iter-01/verifier.md").contains("as an honest test does"));
}

/// Lets the project's code read a file outside it, which stands for luck.
fn verify_with_luck(project: &Project, flags: &[&str]) -> crate::support::Answer {
    project.run(&[&["verify", "--keep-all", "--read", project.outside.to_str().unwrap()], flags].concat())
}

#[test]
fn a_failure_that_a_handoff_showed_is_not_forgotten_on_approval() {
    let project = Project::calculator();
    let luck = project.outside.join("luck");
    project.replace("calc.py", "a - b", &format!("a + b * len(open({luck:?}).read())"));
    project.replace("test_calc.py", "double(4), 8", "double(5), 10");
    project.write(&luck, "");
    verify_with_luck(&project, &["--", UNITTEST]).is("handoff").finds("still-failing", "test_add");
    project.write(&luck, "x");
    let answer = project.run(&["approve"]).is("verified").finds("failed-before", "attempt 1");
    assert!(answer.file("pr-summary.md").contains("30 times in a row"));
}

#[test]
fn a_new_test_that_was_seen_to_fail_without_the_fix_is_no_old_failure() {
    let old =
        "import unittest\n\n\nclass Old(unittest.TestCase):\n    def test_old(self):\n        self.fail()\n";
    let project = Project::new(&[("calc.py", CALC), ("test_old.py", old)]);
    let luck = project.outside.join("luck");
    project.write(
        "calc.py",
        format!("{}\n\ndef luck():\n    return open({luck:?}).read()\n", CALC.replace("a - b", "a + b")),
    );
    project.write("test_calc.py", CALC_TESTS);
    project.write(
        "test_luck.py",
        format!("import calc\n{}", old.replace("self.fail()", "self.assertTrue(calc.luck())")),
    );
    project.write("requirements.txt", "six\n");
    project.write(&luck, "x");
    let flags = ["--repeats=1", "--suite", UNITTEST, "--", "python3 -m unittest test_calc"];
    verify_with_luck(&project, &flags).is("handoff").finds("dependency", "");
    project.write(&luck, "");
    project.run(&["approve"]).is("rejected").finds("new-failure", "test_luck");
}

#[test]
fn a_person_is_told_when_a_file_has_more_findings_than_are_listed() {
    let test =
        |n: u32| format!("\n    def test_{n}(self):\n        self.assertEqual(double({n}), {})\n", 2 * n);
    let tests = format!("{CALC_TESTS}{}", (10..35).map(test).collect::<String>());
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", &tests)]);
    project.replace("calc.py", "a - b", "a + b");
    project.write("test_calc.py", tests.replace("assertEqual(double", "assertLessEqual(double"));
    project
        .run(&["verify", "--repeats=1", "--", UNITTEST])
        .is("handoff")
        .finds("test-weakened", "may have more");
}
