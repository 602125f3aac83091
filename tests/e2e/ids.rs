//! Tests whose ids move, change or stand for several checks.

use crate::proof::mended;
use crate::support::{CALC, CALC_TESTS, Project};

#[test]
fn tests_and_diagnostics_follow_a_file_that_is_only_renamed() {
    let project = mended();
    project.write("old.py", "import os\n");
    project.git(&["add", "old.py"]);
    project.git(&["commit", "-qm", "old"]);
    project.git(&["mv", "test_calc.py", "test_sums.py"]);
    project.git(&["mv", "old.py", "older.py"]);
    let verify = ["verify", "--gate", "ruff check --select F .", "--", "pytest -q"];
    let answer = project.run(&verify).is("verified").finds("residual-failure", "F401");
    assert!(answer.file("iterations/iter-01/verifier.md").contains("failed with a spoiled expectation"));
    project.git(&["mv", "test_sums.py", "sums.py"]);
    assert_ne!(project.run(&verify).json["status"], "verified");
}

#[test]
fn a_row_may_be_added_above_the_one_that_fails() {
    for (names, check) in [("pair, sum", "add(*pair) == sum"), ("row", "add(*row[0]) == row[1]")] {
        let table = format!(
            "import pytest\nfrom calc import add\n\n\n@pytest.mark.parametrize('{names}', [\n    ([0, 0], 0),\n    ([2, 3], 5),\n])\ndef test_add({names}):\n    assert {check}\n"
        );
        let project = Project::new(&[("calc.py", CALC), ("test_calc.py", &table)]);
        project.replace("test_calc.py", "    ([0, 0], 0),", "    ([1, 1], 2),\n    ([0, 0], 0),");
        let verify = ["verify", "--", "pytest -q"];
        project.run(&verify).is("rejected");
        project.replace("calc.py", "a - b", "a + b");
        project.run(&verify).is("verified");
        project.replace("test_calc.py", "[2, 3], 5", "[5, 0], 5");
        project.run(&verify).is("handoff").finds("test-weakened", "");
    }
}

#[test]
fn code_may_move_to_another_module_with_its_test() {
    let code = "pub fn add(a: u8, b: u8) -> u8 {\n    a * b\n}\n\n#[test]\nfn adds() {\n    assert_eq!(add(2, 3), 5);\n}\n";
    let manifest = "[package]\nname = 'sums'\nedition = '2021'\n";
    let project =
        Project::new(&[("Cargo.toml", manifest), (".gitignore", "Cargo.lock"), ("src/lib.rs", code)]);
    project.write("src/lib.rs", "mod math;\n\npub use math::add;\n");
    project.write("src/math.rs", code.replace('*', "+"));
    project.run(&["verify", "--repeats=2", "--", "cargo test --lib"]).is("verified");
}

#[test]
fn a_subtest_that_breaks_beside_a_failing_one_is_a_regression() {
    let table = "import unittest\nfrom calc import add\n\n\nclass Table(unittest.TestCase):\n    def test_rows(self):\n        for a, sum in [(-1, -1), (1, 7)]:\n            with self.subTest(a=a, other=object()):\n                self.assertEqual(add(a, 0), sum)\n";
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS), ("test_table.py", table)]);
    for target in ["python3 -m unittest test_calc", "pytest test_calc.py"] {
        let verify = ["verify", "--repeats=2", "--", target];
        project.write("calc.py", CALC.replace("a - b", "abs(a + b)"));
        project.run(&verify).is("rejected").finds("regression", "test_rows");
        project.write("calc.py", CALC.replace("a - b", "a + b"));
        project.run(&verify).is("verified").finds("residual-failure", "test_rows");
    }
}

#[test]
fn a_target_whose_ids_change_in_every_run_is_judged_by_its_exit_code() {
    let test = "import uuid, pytest\nfrom calc import add\n\n\n@pytest.mark.parametrize('key', [uuid.uuid4().hex])\ndef test_add(key):\n    assert add(len(key), 1) == 33\n";
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", test)]);
    project.replace("calc.py", "a - b", "a + b");
    project.run(&["verify", "--", "pytest"]).is("verified").finds("exit-code-only", "other ids in each run");
}

#[test]
fn failing_subtests_whose_names_change_in_every_run_are_counted() {
    let table = "import os, unittest\n\n\nclass Table(unittest.TestCase):\n    def test_rows(self):\n        with self.subTest(key=os.urandom(8)):\n            self.fail()\n";
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS), ("test_table.py", table)]);
    project.replace("calc.py", "a - b", "a + b");
    let verify = ["verify", "--repeats=2", "--", "python3 -m unittest test_calc"];
    project.run(&verify).is("verified").finds("residual-failure", "test_rows");
}

#[test]
fn a_failing_test_with_no_steady_id_must_still_run() {
    let test = "import pytest\nfrom calc import keys\n\n\n@pytest.mark.parametrize('key', keys())\ndef test_key(key):\n    assert len(key) == 1\n";
    let source = format!("import uuid\n{CALC}\n\ndef keys():\n    return [uuid.uuid4().hex]\n");
    let project = Project::new(&[("calc.py", &source), ("test_calc.py", CALC_TESTS), ("test_key.py", test)]);
    project.write("calc.py", source.replace("a - b", "a + b").replace("uuid.uuid4().hex", ""));
    project.run(&["verify", "--", "pytest"]).is("rejected").finds("not-run", "test_key");
}

#[test]
fn a_new_diagnostic_is_not_excused_by_a_mended_one_like_it() {
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS), ("old.py", "import os\n")]);
    project.write("old.py", "pass\n");
    project.write("calc.py", format!("import os\n{}", CALC.replace("a - b", "a + b")));
    let verify = ["verify", "--gate", "ruff check --select F .", "--", "pytest"];
    project.run(&verify).is("rejected").finds("new-failure", "F401");
}

#[test]
fn ids_that_differ_only_in_a_secret_stay_apart() {
    let test = "import pytest\nfrom calc import accepts\n\nWANT = {'eyJ' + 'a1' * 24 + end: end == '1' for end in '123'}\n\n\n\
                @pytest.mark.parametrize('token', WANT)\ndef test_token(token):\n    assert accepts(token) == WANT[token]\n";
    let source = format!("{CALC}\n\ndef accepts(token):\n    return not token.endswith('3')\n");
    let project =
        Project::new(&[("calc.py", &source), ("test_calc.py", CALC_TESTS), ("test_token.py", test)]);
    let verify = ["verify", "--repeats=1", "--keep-all", "--", "pytest -q test_calc.py"];
    project.replace("calc.py", "a - b", "a + b");
    let answer = project.run(&verify).is("verified").finds("residual-failure", "test_token[[redacted]]");
    assert!(!answer.file("events.jsonl").contains("a1a1a1"));
    project.replace("calc.py", "not token.endswith('3')", "True");
    project.run(&verify).is("rejected").finds("regression", "test_token");
}
