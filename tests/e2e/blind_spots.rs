//! What the gates cannot see or do, and the result must say.

use crate::proof::mended;
use crate::statuses::fix;
use crate::support::{ADD_TEST, CALC, CALC_TESTS, MEND, Project};

#[test]
fn last_failed_in_pytests_settings_hides_no_regression() {
    let project = Project::calculator();
    project.write("pytest.ini", "[pytest]\naddopts = --lf\n");
    project.commit();
    std::process::Command::new("pytest").current_dir(&project.dir).output().unwrap();
    project.write("calc.py", "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return 0\n");
    project.run(&["verify", "--repeats=2", "--", "pytest"]).is("rejected").finds("regression", "test_double");
}

#[test]
fn the_result_says_when_no_suite_guards_the_targets_neighbours() {
    let project = Project::new(&[("value", "1\n")]);
    project
        .run(&["fix", "-y", "--repairer=echo 2 >value", "--", "grep 2 value"])
        .is("verified")
        .finds("no-suite", "--suite");
    let project = mended();
    let verify =
        |suite| project.run(&["verify", "--suite", suite, "--", "pytest -k test_add"]).is("verified");
    verify("pytest -k double").finds("suite-misses-target", "test_add");
    assert_eq!(verify("pytest").json["findings"], serde_json::json!([]));
}

#[test]
fn doctests_that_nextest_leaves_out_are_named_and_the_remedy_works() {
    let source = "/// ```\n/// assert_eq!(demo::two(), 2);\n/// ```\npub fn two() -> u8 { 1 + 1 }\n\
        pub fn add(a: u8, b: u8) -> u8 { a - b }\n#[test]\nfn adds() { assert_eq!(add(3, 1), 4); }\n";
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = \"demo\"\nedition = \"2021\"\n[workspace]\n"),
        (".gitignore", "target\nCargo.lock\n"),
        ("src/lib.rs", source),
    ]);
    project.replace("src/lib.rs", "a - b", "a + b");
    project.replace("src/lib.rs", "1 + 1", "1 + 2");
    let target = "cargo nextest run adds";
    project.run(&["verify", "--repeats=1", "--", target]).finds("partial-suite", "doctests");
    project
        .run(&["verify", "--repeats=1", "--gate=cargo test --doc", "--", target])
        .is("rejected")
        .finds("regression", "two");
}

#[test]
fn a_run_inside_one_package_says_that_the_others_were_not_tested() {
    let test = "const assert = require('node:assert');\nconst { test } = require('node:test');\n\ntest('adds', () => {\n  assert.equal(require('./add')(3, 1), 4);\n});\n";
    let project = Project::new(&[
        ("package.json", r#"{"workspaces": ["calc"]}"#),
        ("calc/package.json", r#"{"name": "calc", "scripts": {"test": "node --test"}}"#),
        ("calc/add.js", "module.exports = (a, b) => a - b;\n"),
        ("calc/add.test.js", test),
    ]);
    project.replace("calc/add.js", "a - b", "a + b");
    project
        .run(&["-C", "calc", "verify", "--", "node --test"])
        .is("verified")
        .finds("partial-suite", "workspace in `..`");
    let whole = project.run(&["verify", "--", "cd calc && node --test"]).is("verified");
    assert_eq!(whole.json["findings"], serde_json::json!([]));
}

#[test]
fn a_command_that_cannot_work_is_named_before_any_attempt() {
    let project = Project::calculator();
    let answer = fix(&project, MEND, &["--gate", "pytset"]).is("handoff").finds("environment", "pytset");
    assert_eq!(answer.json["iterations"], 0);
    project
        .run(&["start", "-y", "--", "pytest -q | tail -5"])
        .is("not_reproduced")
        .finds("not-reproduced", "a pipe");
    mended()
        .run(&["verify", "--gate", "pytset", "--", ADD_TEST])
        .is("handoff")
        .finds("environment", "pytset");
}

#[test]
fn a_tracked_file_that_setup_makes_must_agree_with_its_source() {
    let files = [
        ("calc.in", CALC),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
        ("loop.yaml", "setup: cp calc.in calc.py"),
    ];
    let project = Project::new(&files);
    let mend =
        |files: &str| fix(&project, &format!("sed -i 's/a - b/a + b/' {files}"), &["--max-iterations=1"]);
    mend("calc.py").is("exhausted").finds("out-of-date", "");
    mend("calc.in").is("exhausted").finds("out-of-date", "");
    assert_eq!(mend("calc.in calc.py").is("verified").file("fix.patch").matches("a + b").count(), 2);
}

#[test]
fn work_that_is_not_in_the_branch_is_named() {
    let project = Project::calculator();
    project.git(&["branch", "start"]);
    project.write("calc.py", format!("from sums import plus\n{}", CALC.replace("a - b", "plus(a, b)")));
    project.commit();
    project.write("sums.py", "def plus(a, b):\n    return a + b\n");
    let verify = ["verify", "--base=start", "--", ADD_TEST];
    let answer = project.run(&verify).is("verified");
    assert_eq!(
        (&answer.json["findings"][0]["code"], &answer.json["findings"][0]["path"]),
        (&"uncommitted".into(), &"sums.py".into())
    );
    project.commit();
    assert_eq!(project.run(&verify).is("verified").json["findings"], serde_json::json!([]));
}

#[test]
fn a_target_that_names_a_missing_test_is_no_failure_to_mend() {
    let project = Project::calculator();
    project.write("test_case.py", "import unittest\n\n\nclass Case(unittest.TestCase):\n    pass\n");
    project.commit();
    for target in
        ["pytest test_case.py::test_no", "pytest test_no.py", "python3 -m unittest test_case.Case.test_no"]
    {
        project.run(&["fix", "-y", "--", target]).is("not_reproduced").finds("no-test-ran", "path or filter");
    }
}

#[test]
fn a_skipped_subtest_skips_no_test_and_mends_none() {
    let tests = "import unittest\nimport calc\n\n\nclass Case(unittest.TestCase):\n    def test_add(self):\n        \
        for a in (None, 0, 2):\n            with self.subTest(a=a):\n                if a is None:\n                    \
        self.skipTest('not here')\n                self.assertEqual(calc.add(1, a), a + 1)\n";
    let source = "from refusals import Unsupported\n\n\ndef add(a, b):\n    return a - b\n";
    let refusals = ("refusals.py", "from unittest import SkipTest as Unsupported\n");
    for target in ["pytest", "python3 -m unittest"] {
        let project = Project::new(&[("calc.py", source), ("test_calc.py", tests), refusals]);
        let verify = || project.run(&["verify", "--repeats=1", "--", target]);
        project.replace("calc.py", "a - b", "a + b");
        verify().is("verified");
        project.replace("calc.py", "return a + b", "if b:\n        raise Unsupported()\n    return a - b");
        verify().is("rejected").finds("not-run", "test_add");
    }
}

#[test]
fn results_that_no_recorder_heard_are_used_and_noted() {
    let project = mended();
    let verify = project.run(&["verify", "--repeats=1", "--", "env -u PYTHONPATH pytest -v"]);
    verify.is("verified").finds("printed-results", "pytest");
}
