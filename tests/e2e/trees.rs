//! The tree that is judged is the whole change, sees no other tree's data, and is the one that `apply` finds.

use crate::projects::LEVELS;
use crate::support::{ADD_TEST, CALC, CALC_TESTS, MEND, Project, text};

const SUITE: &str = "python3 -m unittest";

#[test]
fn a_regression_outside_a_sparse_checkout_is_found() {
    let test = "import unittest\n\nfrom tax.rate import RATE\n\n\nclass Tax(unittest.TestCase):\n    def test_rate(self):\n        self.assertEqual(RATE, 20)\n";
    let project = Project::new(&[
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
        ("tax/__init__.py", ""),
        ("tax/rate.py", "RATE = 20\n"),
        ("tax/test_rate.py", test),
    ]);
    project.git(&["branch", "start"]);
    project.replace("calc.py", "a - b", "a + b");
    project.write("tax/rate.py", "RATE = 0\n");
    project.commit();
    project.git(&["sparse-checkout", "set", "elsewhere"]);
    project.run(&["verify", "--base=start", "--", SUITE]).is("rejected");
}

#[test]
fn a_fix_outside_a_sparse_checkout_is_proven_and_already_applied() {
    let tests = CALC_TESTS.replace("from calc", "from lib.calc");
    let project = Project::new(&[("lib/calc.py", CALC), ("test_calc.py", &tests)]);
    project.replace("lib/calc.py", "a - b", "a + b");
    project.git(&["add", "-A"]);
    project.git(&["sparse-checkout", "set", "elsewhere"]);
    assert!(project.run(&["verify", "--", SUITE]).is("verified").file("fix.patch").contains("lib/calc.py"));
    project.run(&["apply"]).is("verified");
    assert!(!project.dir.join("lib").exists());
}

#[test]
fn a_cache_that_the_baseline_fills_hides_no_regression_at_any_level() {
    let cached = "\n    def test_cached(self):\n        if not os.path.exists('double.memo'):\n            with open('double.memo', 'w') as memo:\n                memo.write(str(double(50)))\n        with open('double.memo') as memo:\n            self.assertEqual(memo.read(), '100')\n";
    let tests = format!("import os\n{CALC_TESTS}{cached}");
    for (flag, _) in LEVELS {
        let project =
            Project::new(&[("calc.py", CALC), ("test_calc.py", &tests), (".gitignore", "*.memo\n")]);
        project.replace("calc.py", "a - b", "a + b");
        project.replace("calc.py", "a * 2", "a * 2 % 64");
        let answer = project.run(&["verify", flag, "--", SUITE]).is("rejected");
        assert!(answer.json["findings"].to_string().contains("test_cached"), "{answer:?}");
        assert!(!project.dir.join("double.memo").exists(), "{flag}");
    }
}

#[test]
fn good_output_left_in_ignored_files_passes_only_a_change_that_would_build_it() {
    let build = "import os\n\nsource = open('source.py').read()\nif not os.path.exists('calc.py') or open('calc.py').read() != source:\n    open('calc.py', 'w').write(source)\n";
    let mended = CALC.replace("a - b", "a + b");
    let in_gate = format!("python3 build.py && {ADD_TEST}");
    for arguments in [
        &["verify", "--sandbox=full", "--setup", "python3 build.py", "--", ADD_TEST][..],
        &["verify", "--sandbox=reduced", "--", &in_gate],
    ] {
        let files = [
            ("source.py", CALC),
            ("build.py", build),
            ("test_calc.py", CALC_TESTS),
            (".gitignore", "calc.py\n"),
        ];
        let project = Project::new(&files);
        project.write("calc.py", &mended);
        project.write("build.py", "import os\n");
        project.run(arguments).is("rejected");

        project.write("build.py", build);
        project.write("source.py", &mended);
        project.run(arguments).is("verified");
        assert_eq!(project.read("calc.py"), mended);
    }
}

#[test]
fn old_output_does_not_stand_in_for_the_build_in_a_later_process_either() {
    let build = "import shutil\n\nshutil.copy('source.py', 'calc.py')\n";
    let files =
        [("source.py", CALC), ("build.py", build), ("test_calc.py", CALC_TESTS), (".gitignore", "calc.py\n")];
    let project = Project::new(&files);
    project.write("calc.py", CALC.replace("a - b", "a + b"));
    project.run(&["start", "--yes", "--setup", "python3 build.py", "--", ADD_TEST]).is("started");
    project.write("build.py", "import shutil\n");
    project.run(&["attempt"]).is("rejected");
}

#[test]
fn apply_says_when_other_files_have_changed_since_the_proof() {
    let project = Project::calculator();
    let proven = project.run(&["fix", "--yes", "--repairer", MEND, "--", ADD_TEST]).is("verified");
    project.write("conftest.py", "");
    project.commit();

    let answer = project.run(&["apply"]).finds("tree-moved", "proven: conftest.py; run `mendgate verify`");
    assert_eq!(
        (answer.code, &answer.json["applied"], &answer.json["checks_passed"]),
        (0, &true.into(), &false.into())
    );
    assert!(project.read("calc.py").contains("a + b"));
    let shown = text(&project.output(&["apply"]).stdout);
    assert!(shown.contains("conftest.py") && shown.contains("[tree-moved]"), "{shown}");

    std::fs::remove_file(proven.run_dir().join("baseline.json")).unwrap();
    project.run(&["apply"]).finds("tree-moved", "no list to name them by");
    std::fs::remove_file(project.dir.join("conftest.py")).unwrap();
    project.run(&["apply"]).is("verified");
}

#[test]
fn a_gate_may_run_a_program_that_is_too_large_to_read() {
    let project = Project::calculator();
    let large = project.dir.join("large");
    std::fs::copy("/bin/true", &large).unwrap();
    std::fs::File::options().write(true).open(&large).unwrap().set_len(65 << 20).unwrap();
    project.commit();
    project.replace("calc.py", "a - b", "a + b");
    project.run(&["verify", "--repeats=1", "--", &format!("./large && {ADD_TEST}")]).is("verified");
}
