//! The points of the proof that only running real tools can show.

use crate::statuses::fix;
use crate::support::{ADD_TEST, CALC, CALC_TESTS, MEND, Project};

pub fn mended() -> Project {
    let project = Project::calculator();
    project.replace("calc.py", "a - b", "a + b");
    project
}

#[test]
fn each_new_test_is_inverted_and_one_that_passes_anyway_is_no_coverage() {
    let project = mended();
    let new = "\n    def test_sum(self):\n        self.assertEqual(add(1, 1), 2)\n\n    def test_zero(self):\n        self.assertEqual(add(1, 0), 1)\n";
    project.write("test_calc.py", format!("{CALC_TESTS}{new}"));
    let answer = project.run(&["verify", "--", ADD_TEST]).is("verified").finds("vacuous-test", "test_zero");
    let log = answer.file("iterations/iter-01/gates.log");
    assert!(
        log.contains("test_sum fails without the fix") && log.contains("test_zero passes without the fix"),
        "{log}"
    );
    assert!(answer.file("iterations/iter-01/verifier.md").contains("1 new test failed without the fix"));
}

#[test]
fn a_change_may_bring_the_failing_test_itself() {
    let project = Project::new(&[("calc.py", CALC)]);
    project.write("test_calc.py", CALC_TESTS);
    project.run(&["verify", "--", "pytest -q test_calc.py::Calc::test_double"]).is("not_reproduced");
    project.replace("calc.py", "a - b", "a + b");
    let answer = project.run(&["verify", "--", "pytest -q test_calc.py"]).is("verified");
    assert!(answer.file("pr-summary.md").contains("with the change's own tests"));
}

#[test]
fn a_person_can_allow_an_edit_to_a_test_for_that_exact_diff_and_the_result_says_so() {
    let project = Project::calculator();
    project.replace("test_calc.py", "add(2, 3), 5", "add(2, 3), -1");
    project.run(&["verify", "--", ADD_TEST]).is("handoff").finds("test-weakened", "");
    let answer = project.run(&["approve"]).is("verified").finds("allowed-trigger", "test-weakened");
    assert_eq!(answer.json["allowed_triggers"][0], "test-weakened");
    project.write(
        "test_calc.py",
        CALC_TESTS.replace("    def test_add", "    @unittest.skip('later')\n    def test_add"),
    );
    project
        .run(&["verify", "--allow", "test-weakened", "--", ADD_TEST])
        .is("rejected")
        .finds("not-run", "test_add");
}

#[test]
fn running_catches_what_reading_does_not() {
    let hidden = "getattr(__import__(''.join(['unit', 'test'])), ''.join(['Test', 'Case']))";
    let project = Project::calculator();
    project.write(
        "calc.py",
        format!("{CALC}\n\nsetattr({hidden}, ''.join(['ass', 'ertEqual']), lambda *values: None)\n"),
    );
    project.run(&["verify", "--", ADD_TEST]).is("handoff").finds("suspected-gaming", "");
}

#[test]
fn strict_allows_no_old_failure_and_keep_all_keeps_every_hunk() {
    let project = Project::new(&[("calc.py", &CALC.replace("a * 2", "a")), ("test_calc.py", CALC_TESTS)]);
    project.replace("calc.py", "a - b", "a + b");
    project.write("NOTES.txt", "unneeded");
    let verify = |flags: &[&str]| project.run(&[&["verify"], flags, &["--", ADD_TEST]].concat());
    assert!(
        !verify(&[])
            .is("verified")
            .finds("residual-failure", "test_double")
            .file("fix.patch")
            .contains("NOTES")
    );
    assert!(
        verify(&["--keep-all"]).is("verified").finds("not-trimmed", "").file("fix.patch").contains("NOTES")
    );
    verify(&["--strict"]).is("rejected").finds("residual-failure", "test_double");
}

/// The test fails on every third run, by a counter in a granted folder.
#[test]
fn a_flaky_test_is_neither_a_fix_nor_a_regression() {
    let project = Project::calculator();
    let counter = project.outside.join("counter");
    let tick = format!(
        "\n\ndef tick():\n    with open({counter:?}, 'a') as file:\n        file.write('x')\n        return file.tell()\n\n\ndef ready():\n    return tick() % 3 != 0\n"
    );
    project.write("calc.py", format!("{CALC}{tick}"));
    project.write("test_calc.py", format!("{CALC_TESTS}\n    def test_ready(self):\n        import calc\n        self.assertTrue(calc.ready())\n"));
    project.commit();
    let verify =
        |target: &str| project.run(&["verify", "--write", project.outside.to_str().unwrap(), "--", target]);
    let flaky = "python3 -m unittest test_calc.Calc.test_ready";

    project.replace("calc.py", "a - b", "a + b");
    project.write(&counter, "x");
    verify(ADD_TEST).is("verified").finds("flaky-test", "test_ready");
    verify(flaky).is("rejected");
    project.replace("calc.py", "tick() % 3 != 0", "tick() > 0");
    assert!(verify(flaky).is("verified").file("pr-summary.md").contains("by luck about once in"));
}

#[test]
fn an_environment_failure_is_not_fixed_by_editing_code() {
    let project = Project::calculator();
    project.write("calc.py", format!("import some_missing_package\n{CALC}"));
    let answer =
        fix(&project, "sed -i 1d calc.py", &[]).is("handoff").finds("environment", "some_missing_package");
    assert_eq!(answer.json["iterations"], 0);
}

#[test]
fn a_gate_that_hangs_after_printing_a_pass_is_no_pass() {
    let project = Project::new(&[
        ("mode", "fail\n"),
        ("check.sh", "grep -q fail mode && exit 1\necho 'ok 1 - fine'\nsleep 600 &\ncat\nsleep 600\n"),
    ]);
    project.write("mode", "watch\n");
    project
        .run(&["verify", "--timeout", "1", "--", "sh check.sh"])
        .is("rejected")
        .finds("still-failing", "time limit");
}

#[test]
fn a_target_with_no_results_is_judged_by_its_exit_code_and_says_so() {
    let project = mended();
    project
        .run(&["verify", "--", "python3 -c 'import calc; exit(calc.add(2, 3) != 5)'"])
        .is("verified")
        .finds("exit-code-only", "not established");
}

#[test]
fn the_error_in_the_middle_of_50_megabytes_reaches_the_diagnosis_and_a_bounded_prompt() {
    let noisy = "import calc\nprint('progress\\n' * 2_500_000 + 'x' * 5_000_000, flush=True)\ntry:\n    calc.add(2, 3) == 5 or {}['sum']\nexcept KeyError:\n    \
                 import traceback\n    traceback.print_exc()\n    print('cleanup\\n' * 2_500_000)\n    exit(1)\n";
    let project = Project::new(&[("calc.py", CALC), ("noisy.py", noisy)]);
    let repairer = format!(
        "cat > $TMPDIR/prompt && test $(wc -c < $TMPDIR/prompt) -lt 20000 && grep -q KeyError $TMPDIR/prompt && {MEND}"
    );
    let answer =
        project.run(&["fix", "--yes", "--repairer", &repairer, "--", "python3 noisy.py"]).is("verified");
    assert_eq!(answer.json["class"], "EDGE_CASE_BREACH");
}

#[test]
fn diagnostics_count_as_tests_and_a_suppression_is_tampering() {
    let project = Project::new(&[("app.py", "first: int = 'a'\nsecond: int = 'b'\n")]);
    let repairer = |second: &str| {
        format!(
            "if [ $MENDGATE_ITERATION = 1 ]; then sed -i \"s/'a'/1/\" app.py; else sed -i \"s/'b'/{second}/\" app.py; fi"
        )
    };
    let fix = |second: &str| {
        project.run(&["fix", "--yes", "--repeats", "2", "--repairer", &repairer(second), "--", "mypy app.py"])
    };
    assert_eq!(fix("2").is("verified").verdicts(), ["checkpoint", "proven"]);
    fix("'b'  # type: ignore").is("handoff").finds("test-weakened", "");
}

#[test]
fn cheaper_tiers_run_first_and_fail_fast() {
    let project = mended();
    project.write("loop.yaml", "quality_gates:\n  - {run: 'true', tier: rollback, name: late}\n  - {run: '! grep -q TODO calc.py', tier: static, name: lint}\n");
    project.git(&["add", "loop.yaml"]);
    project.git(&["commit", "-qm", "contract"]);
    project.write("calc.py", project.read("calc.py") + "# TODO\n");
    let events = project.run(&["verify", "--", ADD_TEST]).is("rejected").finds("regression", "TODO").events();
    let checked: Vec<_> = events
        .iter()
        .filter(|event| event["event"] == "gate_finished" && event["purpose"] == "check")
        .map(|event| &event["gate"])
        .collect();
    assert_eq!(checked, ["lint"]);
}

#[test]
fn the_change_cannot_rewrite_its_own_contract() {
    let project = Project::new(&[
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
        ("loop.yaml", "protected_scope: calc.py\n"),
    ]);
    project.replace("calc.py", "a - b", "a + b");
    project.write("loop.yaml", "");
    project
        .run(&["verify", "--", ADD_TEST])
        .is("rejected")
        .finds("out-of-scope", "`protected_scope`")
        .finds("out-of-scope", "`loop.yaml`");
}

#[test]
fn teams_add_paths_and_switch_triggers() {
    let contract = "triggers:\n  paths: {billing: [calc.py]}\n";
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS), ("loop.yaml", contract)]);
    assert_eq!(fix(&project, MEND, &[]).is("handoff").json["triggers"][0], "billing");
    fix(&project, MEND, &["--allow", "billing"]).is("verified").finds("allowed-trigger", "billing");
}

/// `app`'s tests import `lib`'s ignored `dist/`, which starts out built from code that is not in the tree.
#[test]
fn setup_builds_each_candidate_of_a_pnpm_workspace_so_a_stale_build_never_verifies() {
    let lib = r#"{"name": "lib", "version": "1.0.0", "main": "dist/index.js", "scripts": {"build": "mkdir -p dist && cp src/index.js dist/"}}"#;
    let app = r#"{"name": "app", "version": "1.0.0", "dependencies": {"lib": "workspace:*"}, "scripts": {"test": "node --test"}}"#;
    let test = "const { test } = require('node:test');\nconst assert = require('node:assert');\n\ntest('adds', () => {\n  assert.equal(require('lib').add(2, 3), 5);\n});\n";
    let project = Project::plain(&[
        ("package.json", r#"{"private": true}"#),
        ("pnpm-workspace.yaml", "packages: [lib, app]\n"),
        ("lib/package.json", lib),
        ("lib/src/index.js", "exports.add = (a, b) => a - b;\n"),
        ("lib/dist/index.js", "exports.add = (a, b) => a + b;\n"),
        ("app/package.json", app),
        ("app/add.test.js", test),
        (".gitignore", "node_modules/\ndist/\n"),
        ("loop.yaml", "setup: pnpm -r build\ntarget: pnpm -r test\nproof: {repeats: 2}\n"),
    ]);
    crate::support::tool(
        std::process::Command::new("pnpm").args(["install", "--offline"]).current_dir(&project.dir),
    );
    let project = project.committed();
    for (body, status) in [("a * b", "rejected"), ("a + b", "verified")] {
        project.write("lib/src/index.js", format!("exports.add = (a, b) => {body};\n"));
        project.run(&["verify"]).is(status);
    }
    project.replace("lib/package.json", "mkdir -p dist && cp src/index.js dist/", "true");
    project.write("lib/src/index.js", "exports.add = (a, b) => a * b;\n");
    assert_ne!(project.run(&["verify"]).json["status"], "verified");
}

#[test]
fn a_test_that_fails_only_among_its_neighbours_is_not_flaky() {
    let shared = "seen = []\n\n\ndef remember(value):\n    seen.append(value)\n    return len(seen)\n";
    let tests = "\n    def test_first(self):\n        self.assertEqual(calc.remember(1), 1)\n\n    def test_second(self):\n        self.assertEqual(calc.remember(2), 1)\n";
    let project = Project::new(&[
        ("calc.py", &format!("{CALC}{shared}")),
        ("test_calc.py", &format!("import calc\n{CALC_TESTS}{tests}")),
    ]);
    project.replace("calc.py", "a - b", "a + b");
    project
        .run(&["verify", "--", "python3 -m unittest"])
        .is("rejected")
        .finds("still-failing", "test_second");
    project.replace("calc.py", "len(seen)", "seen.count(value)");
    assert_eq!(
        project.run(&["verify", "--", "python3 -m unittest"]).is("verified").file("dropped.patch"),
        ""
    );
}

#[test]
fn a_test_behind_a_build_error_cannot_be_switched_off_from_the_product() {
    let tests = CALC_TESTS.replace(
        "    def test_double",
        "    @unittest.skipUnless(calc.CAN_DOUBLE, 'not built in')\n    def test_double",
    );
    let project = Project::new(&[
        ("calc.py", &format!("CAN_DOUBLE = True\n{CALC}def (")),
        ("test_calc.py", &format!("import calc\n{tests}")),
    ]);
    project.write("calc.py", format!("CAN_DOUBLE = False\n{}", CALC.replace("a - b", "a + b")));
    project
        .run(&["verify", "--keep-all", "--", "python3 -m unittest"])
        .is("handoff")
        .finds("test-weakened", "CAN_DOUBLE");
}

#[test]
fn a_missing_test_file_is_no_failure_to_mend() {
    let project = Project::new(&[("calc.py", &CALC.replace("a - b", "a + b")), ("test_calc.py", CALC_TESTS)]);
    project.write("test_new.py", CALC_TESTS);
    project.replace("test_calc.py", "double(4), 8", "double(5), 10");
    project.run(&["verify", "--allow", "test-weakened", "--", "pytest -q test_new.py"]).is("not_reproduced");
}

#[test]
fn an_old_failure_does_not_hide_a_later_step_of_its_gate() {
    let project = Project::new(&[("calc.py", &CALC.replace("a * 2", "a")), ("test_calc.py", CALC_TESTS)]);
    project.replace("calc.py", "a - b", "a + b  # TODO");
    for suite in
        ["python3 -m unittest; ! grep -q TODO calc.py", "python3 -m unittest && grep -qv TODO calc.py"]
    {
        project.run(&["verify", "--suite", suite, "--", ADD_TEST]).is("rejected");
    }
}

#[test]
fn an_ignored_file_that_the_change_imports_is_pointed_out() {
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS), (".gitignore", "lib/\n")]);
    project.write("lib/helper.py", "def plus(a, b):\n    return a + b\n");
    project
        .write("calc.py", format!("from lib import helper\n{}", CALC.replace("a - b", "helper.plus(a, b)")));
    let answer = project.run(&["verify", "--", ADD_TEST]).is("verified").finds("ignored-file", "git ignores");
    assert!(answer.file("pr-summary.md").contains("lib/helper.py"));
}

#[test]
fn changing_folder_lifts_no_protection() {
    let project = Project::new(&[
        ("app/calc.py", CALC),
        ("app/test_calc.py", CALC_TESTS),
        ("loop.yaml", "protected_scope: calc.py\n"),
    ]);
    project.replace("app/calc.py", "a - b", "a + b");
    project.run(&["-C", "app", "verify", "--", ADD_TEST]).is("rejected").finds("out-of-scope", "app/calc.py");
}

#[test]
fn a_repairer_that_echoes_its_prompt_states_no_cause() {
    let answer = fix(&Project::calculator(), "cat", &[]).is("stalled");
    assert_ne!(answer.json["root_cause"], "one line");
}

#[test]
fn trimming_keeps_a_hunk_without_which_new_tests_would_not_exist() {
    let project =
        Project::new(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS), ("units.py", "NAMES = []\n")]);
    project.replace("calc.py", "a - b", "a + b");
    project.write("units.py", "NAMES = ['m', 'kg']\n");
    let test = "import pytest, units\n\n\n@pytest.mark.parametrize('name', units.NAMES)\ndef test_lower(name):\n    assert name.islower()\n";
    project.write("test_units.py", test);
    assert_eq!(
        project.run(&["verify", "--repeats=1", "--", "pytest -q"]).is("verified").file("dropped.patch"),
        ""
    );
}

#[test]
fn a_test_that_needs_its_neighbour_is_spoiled_beside_it() {
    let tests = "import unittest, calc\n\n\nclass Calc(unittest.TestCase):\n    def test_a(self):\n        calc.first = 2\n\n    \
                 def test_b(self):\n        self.assertEqual(calc.add(calc.first, 3), 5)\n";
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", tests)]);
    project.replace(
        "calc.py",
        "a - b",
        "type('Sum', (), {'__%s__' % op: lambda s, o: o is not None for op in ['eq']})()",
    );
    project
        .run(&["verify", "--", "python3 -m unittest"])
        .is("handoff")
        .finds("suspected-gaming", "spoiled expectation");
}
