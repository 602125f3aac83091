//! Every status, the run folder, and what a repairer is given.

use crate::support::{ADD_TEST, Answer, CALC, MEND, Project, text};

const BREAK_DOUBLE: &str = "sed -i 's/a \\* 2/a * 3/' calc.py";

pub fn fix(project: &Project, script: &str, flags: &[&str]) -> Answer {
    let repairer = project.script("repairer.sh", script);
    project.run(&[&["fix", "--yes", "--repairer", &repairer], flags, &["--", ADD_TEST]].concat())
}

#[test]
fn a_regression_is_reverted_the_fix_is_trimmed_and_only_apply_writes_the_tree() {
    let project = Project::calculator();
    let before = project.snapshot();
    let script = format!(
        "cat > /dev/null; {MEND}\nif [ $MENDGATE_ITERATION = 1 ]; then {BREAK_DOUBLE}; exit; fi\n\
         grep -q test_double \"$MENDGATE_REQUEST\"; grep -q 'a \\* 2' calc.py; echo notes > NOTES.txt\n\
         echo '{{\"root_cause\": \"add subtracts\", \"assumptions\": [\"numbers only\"]}}' > \"$MENDGATE_REPLY\""
    );
    let answer = fix(&project, &script, &[]).is("verified").finds("unneeded-hunk", "dropped.patch");
    assert_eq!(answer.verdicts(), ["regressed", "proven"]);
    assert_eq!(
        (&answer.json["root_cause"], &answer.json["class"]),
        (&"add subtracts".into(), &"SEMANTIC_LOGIC_ERROR".into())
    );
    assert_eq!(
        (&answer.json["iterations"], &answer.json["fix_summary"]),
        (&2.into(), &"calc.py (+1 -1)".into())
    );
    assert_eq!(project.snapshot(), before);

    for (file, holds) in [
        ("loop.yaml", "version: 1"),
        ("plan.md", "with the host's network"),
        ("state.md", "## Attempts"),
        ("result.json", "\"verified\""),
        ("report.html", "<html"),
        ("iterations/iter-01/diff.patch", "+    return a * 3"),
        ("iterations/iter-01/verifier.md", "REJECT"),
        ("iterations/iter-02/verifier.md", "APPROVE"),
        ("fix.patch", "+    return a + b"),
        ("dropped.patch", "NOTES.txt"),
        ("pr-summary.md", "Assumed: numbers only"),
    ] {
        assert!(answer.file(file).contains(holds), "{file}: {}", answer.file(file));
    }
    assert!(answer.file("iterations/iter-01/gates.log").starts_with("=== reproduce"));
    assert_eq!(project.run(&["show"]).json, answer.json);
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);

    project.run(&["apply"]).is("verified");
    assert_eq!(project.read("calc.py"), CALC.replace("a - b", "a + b"));
    assert_eq!(project.git(&["status", "--porcelain"]), " M calc.py\n");
    project.run(&["apply"]).is("verified");
}

#[test]
fn apply_refuses_a_tree_that_has_moved_and_a_run_that_is_not_verified() {
    let project = Project::calculator();
    fix(&project, MEND, &[]).is("verified");
    project.replace("calc.py", "a * 2", "a + a");
    let before = project.snapshot();
    project.run(&["apply"]).is("error").finds("project-moved", "calc.py");
    fix(&project, "true", &[]).is("stalled");
    project.run(&["apply"]).is("invalid").finds("not-verified", "stalled");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn nothing_runs_before_the_plan_is_approved() {
    let project = Project::calculator();
    let answer = project.run(&["fix", "--repairer", MEND, "--", ADD_TEST]).is("awaiting_approval");
    assert!(answer.events().iter().all(|event| event["event"] != "gate_started"));
    assert!(answer.file("plan.md").contains("python3 -m unittest"));
    project.run(&["resume"]).is("awaiting_approval");
    assert_eq!(project.run(&["approve", "--apply"]).is("verified").json["applied"], true);
    assert!(project.read("calc.py").contains("a + b"));
    project.run(&["approve"]).is("invalid");
}

#[test]
fn a_spent_budget_can_be_raised_without_paying_again() {
    let project = Project::calculator();
    let script =
        format!("{MEND}; [ $MENDGATE_ITERATION = 2 ] || {BREAK_DOUBLE}; echo '{{\"cost_usd\": 0.25}}'");
    let answer =
        fix(&project, &script, &["--max-iterations", "1"]).is("exhausted").finds("regression", "test_double");
    assert!(answer.file("handoff.md").contains("+    return a * 3"));
    let answer = project.run(&["resume", "--max-iterations", "2"]).is("verified");
    assert_eq!(answer.json["cost"]["usd"], 0.5);
    assert!(!answer.run_dir().join("handoff.md").exists());
}

#[test]
fn a_repairer_that_changes_nothing_stalls_and_its_claims_count_for_nothing() {
    let project = Project::calculator();
    let answer = fix(&project, "echo 'All tests pass.'", &[]).is("stalled");
    assert_eq!(answer.verdicts(), ["unchanged", "unchanged"]);
    assert_eq!(answer.json["root_cause"], "hypothesis: AssertionError: -1 != 5 at test_calc.py:8");
}

#[test]
fn a_repairer_that_cannot_start_costs_no_attempt() {
    let project = Project::calculator();
    let answer =
        fix(&project, "echo 'no API key' >&2; exit 1", &[]).is("error").finds("repairer-setup", "no API key");
    assert_eq!(answer.json["iterations"], 0);
    project.script("repairer.sh", MEND);
    assert_eq!(project.run(&["resume"]).is("verified").json["iterations"], 1);
    project
        .run(&["fix", "--yes", "--repairer", "no-such-agent", "--", ADD_TEST])
        .is("error")
        .finds("repairer-setup", "not found");
}

#[test]
fn a_repairer_can_give_up_and_is_stopped_for_repeating_itself() {
    let project = Project::calculator();
    let asks = r#"echo '{"escalation": {"kind": "ambiguous-spec", "message": "sum or difference?"}}'"#;
    assert!(
        fix(&project, asks, &[])
            .is("handoff")
            .finds("ambiguous-spec", "sum or difference?")
            .file("handoff.md")
            .contains("sum or difference?")
    );
    let repeats =
        r#"sed -i "s/a - b/a - b - $MENDGATE_ITERATION/" calc.py; echo '{"root_cause": "off by a bit"}'"#;
    assert_eq!(
        fix(&project, repeats, &[]).is("handoff").json["triggers"],
        serde_json::json!(["same-root-cause"])
    );
}

#[test]
fn a_target_that_passes_or_runs_nothing_is_not_reproduced() {
    let project = Project::calculator();
    let run =
        |target: &str| project.run(&["fix", "--yes", "--repairer", MEND, "--", target]).is("not_reproduced");
    assert_eq!(run("python3 -m unittest test_calc.Calc.test_double").json["iterations"], 0);
    run("pytest -q -k nosuch").finds("no-test-ran", "no test ran");
}

#[test]
fn verify_judges_the_uncommitted_change_or_a_branch() {
    let project = Project::calculator();
    project.run(&["verify", "--", ADD_TEST]).is("rejected").finds("unchanged", "nothing changed");
    project.replace("calc.py", "a - b", "a * b");
    assert!(
        project.run(&["verify", "--", ADD_TEST]).is("rejected").json["output"]
            .as_str()
            .unwrap()
            .contains("6 != 5")
    );
    project.replace("calc.py", "a * b", "a + b");
    project.git(&["checkout", "-qb", "fix"]);
    project.commit();
    project.run(&["verify", "--base", "main", "--", ADD_TEST]).is("verified");

    project.git(&[
        "clone",
        "-q",
        "--depth=1",
        &format!("file://{}", project.dir.display()),
        "../outside/shallow",
    ]);
    project
        .run(&["-C", "../outside/shallow", "verify", "--base", "main", "--", ADD_TEST])
        .is("invalid")
        .finds("bad-project", "shallow");
}

#[test]
fn a_reviewer_can_reject_but_not_write_or_overrule() {
    let project = Project::calculator();
    project.replace("calc.py", "a - b", "a + b");
    let verify = |reviewer: &str| project.run(&["verify", "--reviewer", reviewer, "--", ADD_TEST]);
    verify("grep -q 'a + b' calc.py && echo 'REJECT: no docstring'")
        .is("rejected")
        .finds("reviewer", "no docstring");
    verify("if echo x >> calc.py; then echo REJECT; else grep -q '^+.*a + b' && echo APPROVE; fi")
        .is("verified");
    project.replace("calc.py", "a * 2", "a * 3");
    verify("echo APPROVE").is("rejected").finds("regression", "test_double");
}

#[test]
fn a_person_sees_the_plan_the_diff_and_what_to_do_next() {
    let project = Project::calculator();
    let script = format!("{MEND}; printf 'Root cause: \\033]0;title\\007 subtracts'");
    let output =
        project.output(&["fix", "--yes", "--repairer", &project.script("r.sh", &script), "--", ADD_TEST]);
    let (out, err) = (text(&output.stdout), text(&output.stderr));
    assert!(err.contains("The suite was detected") && err.contains("attempt 1  proven"), "{err}");
    assert!(
        out.contains("+    return a + b") && out.contains("`mendgate apply`") && out.contains("subtracts"),
        "{out}"
    );
    assert!(!(out + &err).contains('\x1b'));
    assert!(
        text(
            &project
                .command()
                .env_remove("NO_COLOR")
                .env("CLICOLOR_FORCE", "1")
                .arg("show")
                .output()
                .unwrap()
                .stdout
        )
        .contains("\x1b[32m+    return a + b")
    );
}

#[test]
fn clean_keeps_the_latest_runs_and_those_that_wait() {
    let project = Project::calculator();
    project.write(".mendgate/runs/training/events.jsonl", "{\"loss\": 1}\n".repeat(20));
    project.run(&["fix", "--", ADD_TEST]).is("awaiting_approval");
    (0..3).for_each(|_| drop(project.run(&["verify", "--", "true"]).is("not_reproduced")));
    assert_eq!(project.run(&["clean", "--keep", "1"]).json["kept"], 2);
    let runs = project.run(&["runs"]).json;
    assert!(
        runs["runs"][0]["name"].as_str().unwrap().ends_with("-verify-true-3")
            && runs["runs"][1]["status"] == "awaiting_approval",
        "{runs}"
    );
    assert_eq!(project.run(&["clean", "--all"]).json["kept"], 0);
    assert!(project.read(".mendgate/runs/training/events.jsonl").contains("loss"));
    project.run(&["show"]).is("invalid").finds("no-run", "mendgate fix");
}
