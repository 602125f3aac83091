//! What a reviewer reads, and what can be had of a run that is not proven.

use crate::support::{Answer, CALC, CALC_TESTS, Project, text};

/// A suite with results by test, which starts much faster than Python.
const TAP: &str = "echo TAP version 13; echo 1..2; red=0\n\
                   for n in 1 2; do grep -q good $n.txt || { red=1; printf 'not '; }; echo ok $n - part$n; done\n\
                   exit $red\n";
const SUITE: [&str; 3] = ["--repeats=1", "--", "sh suite.sh"];

fn parts(first: &str, second: &str) -> Project {
    Project::new(&[("suite.sh", TAP), ("1.txt", first), ("2.txt", second), (".gitignore", "out/\n")])
}

fn run(project: &Project, args: &[&str]) -> Answer {
    project.run(&[args, &SUITE].concat())
}

fn commit(project: &Project, subject: &str) {
    project.git(&["add", "-A"]);
    project.git(&["commit", "-q", "--allow-empty", "-m", subject]);
}

/// What shows before a fold is opened.
fn unfolded(page: &str) -> String {
    page.split("<details>")
        .map(|part| part.split_once("</details>").map_or(part, |(_, after)| after))
        .collect()
}

#[track_caller]
fn assert_says(page: &str, said: &[&str], unsaid: &[&str]) {
    said.iter().for_each(|text| assert!(page.contains(text), "no `{text}` in:\n{page}"));
    unsaid.iter().for_each(|text| assert!(!page.contains(text), "`{text}` in:\n{page}"));
}

#[test]
fn a_branch_is_told_by_its_own_subjects_and_all_its_files() {
    let project = parts("bad\n", "good\n");
    project.git(&["checkout", "-qb", "topic"]);
    project.write("1.txt", "good\n");
    commit(&project, "Mend <b>part</b> 1 for @all");
    project.write("unrelated.txt", "notes\n");
    (2..=12).for_each(|number| commit(&project, &format!("Step {number}")));
    let page = run(&project, &["verify", "--base", "main"]).is("verified").file("pr-summary.md");
    let lines: Vec<&str> = page.lines().collect();
    assert_eq!(lines[0], "## Verified: Mend &lt;b&gt;part&lt;/b&gt; 1 for @&#8203;all (and 11 more commits)");
    assert_says(lines[2], &["1 test fails without this change", "nothing here stands in the way"], &[]);
    let said =
        ["- Step 10\n- and 2 more commits", "unrelated.txt (+1 -0)", "| 1 failed, 1 passed | 2 passed |"];
    assert_says(&unfolded(&page), &said, &["Step 11", "hypothesis", "Root cause", "unneeded-hunk"]);
}

#[test]
fn a_change_that_passed_has_no_failure_and_is_nowhere_called_proven() {
    let project = parts("good\n", "good\n");
    project.write("README.md", "words\n");
    let reports = ["--junit=../outside/junit", "--sarif=../outside/sarif", "--summary=../outside/summary"];
    let output = project.output(&[&["check"], &reports[..], &SUITE].concat());
    assert!(output.status.success(), "{output:?}");
    let shown = project.run(&["show"]);
    assert_eq!((&shown.json["status"], &shown.json["root_cause"]), (&"passed".into(), &"".into()));
    assert!(shown.file("pr-summary.md").starts_with("## Passed: A change to README.md\n\nNo test shows"));
    let pages = ["report.html", "state.md", "iterations/iter-01/verifier.md"].map(|name| shown.file(name));
    let files = ["junit", "sarif", "summary"].map(|name| project.read(project.outside.join(name)));
    for page in pages.iter().chain(&files).chain(&[text(&output.stdout), text(&output.stderr)]) {
        let unsaid = [
            "proven",
            "is verified",
            "seven",
            "Root cause",
            "Failing output",
            "not reached",
            "target failed",
            "0 of 0",
        ];
        assert_says(page, &[], &unsaid);
    }

    project.write("2.txt", "bad\n");
    project.write(".github/workflows/ci.yml", "on: push\n");
    let page = unfolded(&run(&project, &["check"]).is("rejected").file("pr-summary.md"));
    let (failure, reasons) = page.split_once("To decide once that is mended").unwrap();
    assert_says(failure, &["breaks something", "Do not merge", "part2"], &["ci-config"]);
    assert_says(reasons, &["`ci-config`", "+on: push", "| 2 passed | 1 failed, 1 passed |"], &[]);
}

#[test]
fn a_handoff_tells_how_the_change_did_and_quotes_what_it_asks_about() {
    let project = Project::new(&[("calc.py", &CALC.replace("a - b", "a + b")), ("test_calc.py", CALC_TESTS)]);
    project.replace("test_calc.py", "(4), 8", "(4), 12");
    project.replace("calc.py", "a * 2", "a * 4");
    let verify = ["verify", "--repeats=1", "--", "python3 -B -m unittest"];
    assert_says(
        &text(&project.output(&verify).stdout),
        &["The tests fail with the change", "16 != 12", "  +        self.assertEqual(double(4), 12)"],
        &["8 != 12"],
    );
    let page = unfolded(&project.run(&["show"]).file("handoff.md"));
    assert_says(&page, &["Do not merge", "16 != 12"], &["mendgate approve"]);

    project.replace("calc.py", "a * 4", "a * 3");
    let answer = project.run(&verify).is("handoff");
    assert!(answer.json["output"].is_null(), "{answer:?}");
    let page = answer.file("handoff.md");
    assert_says(page.lines().nth(2).unwrap(), &["The tests pass with the change", "mendgate approve"], &[]);
    let edit = "-        self.assertEqual(double(4), 8)\n+        self.assertEqual(double(4), 12)\n";
    assert_says(&unfolded(&page), &["test_calc.py:11", edit, "| 2 passed | 1 failed"], &["Failing output"]);
    assert_says(&page, &["| Every test that passed still passes | holds |"], &["not reached"]);
}

#[test]
fn a_change_that_was_unsafe_to_run_says_so_and_the_hosts_notes_do_not_stop_its_approval() {
    let project = parts("bad\n", "good\n");
    project.write("out/log", "");
    project.write("1.txt", "good\n");
    project.write("migrations/1.sql", "drop table users;\n");
    let answer = run(&project, &["verify", "--keep-all", "--sandbox=reduced", "--write=out"])
        .is("handoff")
        .finds("linked-in-copy", "`out`");
    let said = ["has not been run: a gate is granted", "+drop table users;", "| not run |", "linked-in-copy"];
    assert_says(&answer.file("handoff.md"), &said, &[]);
    assert_eq!(project.run(&["show"]).json, answer.json);
    project.run(&["approve", "--sandbox=reduced"]).is("verified");
}

#[test]
fn the_cause_of_each_attempt_that_was_kept_is_told() {
    let project = parts("bad\n", "bad\n");
    run(&project, &["start", "--yes"]).is("started");
    let attempt = |file: &str, content: &str, cause: &str| {
        project.write(file, content);
        project.run(&["attempt", "--root-cause", cause])
    };
    attempt("1.txt", "good\n", "the first was bad").is("rejected");
    attempt("1.txt", "worse\n", "a wrong guess").is("rejected");
    assert_eq!(project.run(&["apply", "--checkpoint"]).code, 0);
    let answer = attempt("2.txt", "good\n", "so was the second").is("verified");
    assert_eq!(answer.json["root_cause"], "the first was bad; so was the second");
    assert_says(
        &unfolded(&answer.file("pr-summary.md")),
        &["- the first was bad\n- so was the second\n"],
        &["guess"],
    );
}

#[test]
fn partial_progress_is_offered_and_applied_as_unproven() {
    let project = parts("bad\n", "bad\n");
    let repairer = "echo good > 1.txt; [ $MENDGATE_ITERATION = 1 ] || echo $MENDGATE_ITERATION > 1.txt";
    let answer =
        run(&project, &["fix", "--yes", "--max-iterations=2", "--repairer", repairer]).is("exhausted");
    assert!(answer.json["next"].as_str().unwrap().contains("apply --checkpoint"), "{answer:?}");
    project.run(&["apply"]).is("invalid").finds("not-verified", "");

    project.write("1.txt", "mine\n");
    project.run(&["apply", "--checkpoint"]).is("error").finds("project-moved", "1.txt");
    project.write("1.txt", "bad\n");
    let applied = project.output(&["apply", "--checkpoint"]);
    assert_says(&text(&applied.stdout), &["1.txt (+1 -1)", "not proven", "part2"], &[]);
    assert_eq!((applied.status.code(), project.read("1.txt")), (Some(0), "good\n".to_owned()));
    let again = project.run(&["apply", "--checkpoint"]).json;
    assert_eq!((&again["applied"], &again["checks_passed"]), (&true.into(), &false.into()));
}

#[test]
fn progress_that_would_have_needed_a_person_is_not_applied() {
    let project = parts("bad\n", "bad\n");
    let before = project.snapshot();
    let fix = |more: &str, flags: &[&str]| {
        let repairer = format!("echo good > 1.txt; {more}");
        run(&project, &[&["fix", "--yes", "--max-iterations=1", "--repairer", &repairer], flags].concat())
            .is("exhausted")
    };
    let migrates = "mkdir migrations; echo 'drop table users;' > migrations/1.sql";
    for (more, reason) in [(migrates, "`migration`"), ("mkdir tests; echo 1 > tests/data.txt", "edits tests")]
    {
        let answer = fix(more, &[]).finds("progress-withheld", reason);
        assert!(!answer.json["next"].as_str().unwrap().contains("--checkpoint"), "{answer:?}");
        project.run(&["apply", "--checkpoint"]).is("invalid").finds("progress-withheld", reason);
    }
    fix("echo other > 1.txt", &[]);
    project.run(&["apply", "--checkpoint"]).is("invalid").finds("no-way-back", "no partial progress");
    assert_eq!(project.snapshot(), before);

    fix(migrates, &["--allow=migration", "--allow=destructive-command"])
        .finds("partial-progress", "attempt 1");
    assert_eq!(project.run(&["apply", "--checkpoint"]).code, 0);
    assert_eq!(project.read("migrations/1.sql"), "drop table users;\n");
}
