//! `check` with real runners, and how it finds its base and its suite.

use std::process::Command;

use mendgate::{Host, Request, Source, Status};

use crate::library::rules;
use crate::support::{Answer, CALC, CALC_TESTS, Project, tool};

const TEST_HALF: &str =
    "\n    def test_half(self):\n        from calc import half\n        self.assertEqual(half(8), 4)\n";
const HALF: &str = "\n\ndef half(a):\n    return a / 2\n";

/// The calculator, whose `test_add` is red, on a branch that left `main`.
fn on_a_branch() -> Project {
    let project = Project::calculator();
    project.git(&["branch", "-M", "main"]);
    project.git(&["checkout", "-qb", "topic"]);
    project
}

fn check(project: &Project, flags: &[&str]) -> Answer {
    project.run(&[&["check"], flags, &["--", "python3 -m unittest"]].concat())
}

#[test]
fn a_branch_is_judged_with_no_flags_commit_by_commit() {
    let project = on_a_branch();
    project.run(&["check"]).is("invalid").finds("no-base", "nothing differs from `main`");

    project.write("README.md", "A calculator.\n");
    project.commit();
    let answer = project.run(&["check"]).is("passed").finds("residual-failure", "test_add");
    assert!(answer.file("plan.md").contains("The base was detected: `main`"));
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);

    project.write("calc.py", format!("{CALC}{HALF}"));
    project.write("test_calc.py", format!("{CALC_TESTS}{TEST_HALF}"));
    project.commit();
    let before = project.snapshot();
    let answer = project.run(&["check"]).is("verified");
    assert!(answer.file("fix.patch").contains("A calculator."));
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);
    assert_eq!(project.snapshot(), before);

    project.replace("calc.py", "a * 2", "a * 3");
    project.run(&["check"]).is("rejected").finds("regression", "test_double");
}

#[test]
fn the_detected_suite_uses_an_installed_venv_and_none_that_the_change_adds() {
    let project = on_a_branch();
    project.write(".venv/pyvenv.cfg", "");
    project.git(&["add", "-f", ".venv"]);
    project.commit();
    let plan = project.run(&["check"]).file("plan.md");
    assert!(plan.contains("The suite was detected: `python3 -m unittest"), "{plan}");

    project.git(&["reset", "-q", "--hard", "main"]);
    tool(Command::new("python3").args(["-m", "venv", "--without-pip", ".venv"]).current_dir(&project.dir));
    project.write(".venv/.gitignore", "*\n");
    project.write("README.md", "A calculator.\n");
    let plan = project.run(&["check"]).is("passed").file("plan.md");
    assert!(plan.contains("The suite was detected: `.venv/bin/python -m unittest"), "{plan}");
}

#[test]
fn tests_that_do_not_build_without_the_change_show_it() {
    let project = on_a_branch();
    project.write("calc.py", format!("{CALC}{HALF}"));
    let tests = "import unittest\nfrom calc import half\n\n\nclass Half(unittest.TestCase):\n    def test_half(self):\n        self.assertEqual(half(8), 4)\n";
    project.write("test_half.py", tests);
    check(&project, &[]).is("verified").finds("residual-failure", "test_add");
}

#[test]
fn go_spoils_a_new_subtest_and_not_its_older_sibling() {
    let subtest = |name: &str| {
        format!(
            "\tt.Run(\"{name} works\", func(t *testing.T) {{\n\t\tif {name}(4) != 8 {{\n\t\t\tt.Fatal(\"wrong\")\n\t\t}}\n\t}})\n"
        )
    };
    let tests = |body: &str| {
        format!("package calc\n\nimport \"testing\"\n\nfunc TestCalc(t *testing.T) {{\n{body}}}\n")
    };
    let source = "package calc\n\nfunc Double(a int) int { return a * 2 }\n";
    let project = Project::new(&[
        ("go.mod", "module calc\n\ngo 1.20\n"),
        ("calc.go", source),
        ("calc_test.go", &tests(&subtest("Double"))),
    ]);
    project.write("calc.go", format!("{source}\nfunc Twice(a int) int {{ return a + a }}\n"));
    project.write("calc_test.go", tests(&(subtest("Double") + &subtest("Twice"))));
    let answer = project.run(&["check", "--base", "HEAD"]).is("verified");
    assert!(answer.file("pr-summary.md").contains("1 mended test failed with a spoiled expectation"));
}

#[test]
fn a_new_test_that_only_needs_its_neighbours_shows_nothing() {
    let project = on_a_branch();
    project.write("calc.py", format!("{CALC}{HALF}"));
    let tests = "import unittest\nseen = []\n\n\nclass Order(unittest.TestCase):\n    def test_a(self):\n        seen.append(1)\n";
    project.write("test_order.py", tests);
    project.commit();
    project.write(
        "test_order.py",
        format!("{tests}\n    def test_b(self):\n        self.assertEqual(seen, [1])\n"),
    );
    project.replace("calc.py", "a / 2", "a * 0.5");
    check(&project, &["--base", "HEAD"]).is("passed");
}

#[test]
fn what_the_tests_cannot_show_is_noted() {
    let project = on_a_branch();
    project.replace(
        "test_calc.py",
        "        self.assertEqual(add(2, 3), 5)",
        "        self.assertEqual(add(2, 0), 2)\n        self.assertEqual(add(2, 3), 5)",
    );
    project.commit();
    project.replace("calc.py", "a - b", "b - a");
    project.write("requirements.txt", "");
    let answer = check(&project, &["--base", "HEAD"]).is("passed");
    answer.finds("changed-failure", "-2 != 2").finds("not-installed", "requirements.txt");
}

#[test]
fn the_bases_contract_holds_and_an_edit_to_it_is_for_a_person() {
    let project = on_a_branch();
    project.write("loop.yaml", "suite: python3 -m unittest\n");
    project.commit();
    project.write("loop.yaml", "suite: 'true'\n");
    let answer = project.run(&["check", "--base", "HEAD"]).is("handoff");
    assert_eq!(answer.json["triggers"], serde_json::json!(["ci-config"]));
    project.run(&["approve"]).is("passed");
    project.replace("calc.py", "a * 2", "a * 3");
    project.run(&["check", "--base", "HEAD"]).is("rejected").finds("regression", "test_double");
}

#[test]
fn a_suite_with_only_an_exit_code_is_judged_by_it_unless_it_is_red_on_both_sides() {
    let project = Project::new(&[("answer", "wrong\n")]);
    project.write("notes.md", "Soon.\n");
    project.run(&["check"]).is("invalid").finds("no-suite", "after `--`");
    let by_grep = |word: &str| project.run(&["check", "--", &format!("grep -q {word} answer")]);
    by_grep("wrong").is("passed").finds("exit-code-only", "no results by test");
    by_grep("right").is("error").finds("suite-unusable", "with the change (exit 1)");
    project.write("answer", "right\n");
    by_grep("right").is("verified");
    by_grep("wrong").is("rejected");
}

#[test]
fn the_base_is_the_one_that_ci_names_or_else_the_nearest_remotes() {
    let project = on_a_branch();
    let base_with = |named: &str| {
        let mut command = project.command();
        command.env("GITHUB_BASE_REF", named).args(["--json", "check", "--", "true"]);
        Answer::of(&mut command)
    };
    for (reference, file) in [("origin/main", "a.md"), ("upstream/master", "b.md"), ("origin/stable", "c.md")]
    {
        project.git(&["update-ref", &format!("refs/remotes/{reference}"), "HEAD"]);
        project.write(file, "text\n");
        project.commit();
    }
    assert_eq!(base_with("").is("passed").json["fix_summary"], "b.md (+1 -0), c.md (+1 -0)");
    assert_eq!(base_with("stable").is("passed").json["fix_summary"], "c.md (+1 -0)");
    base_with("gone").is("invalid").finds("no-base", "`gone`, is not in this clone");
}

#[test]
fn the_library_checks_a_branch() {
    let project = on_a_branch();
    project.replace("calc.py", "a - b", "a + b");
    let result =
        Host::with_rules(rules()).unwrap().run_blocking(Request::check(&project.dir, Source::Branch));
    assert_eq!((result.status, result.checks_passed), (Status::Verified, true), "{result:?}");
}

#[test]
fn expected_output_may_grow_by_a_new_case_and_not_by_new_behaviour() {
    let test = "import unittest\nfrom pathlib import Path\nfrom calc import show\n\n\nclass Output(unittest.TestCase):\n    \
        def test_all(self):\n        cases = Path('tests/cases.txt').read_text().split()\n        \
        self.assertEqual(show(cases), Path('tests/all.expected').read_text())\n";
    let project = Project::new(&[
        ("calc.py", "def show(words):\n    return ''.join(word.upper() + '\\n' for word in words)\n"),
        ("tests/test_output.py", test),
        ("tests/cases.txt", "a\n"),
        ("tests/all.expected", "A\n"),
    ]);
    let check = || project.run(&["check", "--", "python3 -m unittest discover -s tests"]);
    project.write("tests/all.expected", "A\nB\n");
    project.write("tests/cases.txt", "a\nb\n");
    check().is("passed").finds("test-adapted", "adds lines");
    project.write("tests/cases.txt", "a\n");
    project.replace("calc.py", "in words)", "in [*words, 'b'])");
    check().is("handoff").finds("test-weakened", "");
}
