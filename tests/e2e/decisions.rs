//! What a result says it is about, and a person's approval or rejection of it.

use serde_json::{Value, json};

use crate::support::{ADD_TEST, Answer, CALC, MEND, Project};

/// The calculator, in which any edit of `calc.py` needs a person for `billing` and for `audit`.
pub fn guarded_calculator() -> Project {
    let project = Project::calculator();
    project
        .write("loop.yaml", "triggers: {paths: {billing: calc.py, audit: calc.py}}\nproof: {repeats: 1}\n");
    project.commit();
    project
}

pub fn fix(project: &Project, repairer: &str, flags: &[&str]) -> Answer {
    project.run(&[&["fix", "--yes", "--repairer", repairer], flags, &["--", ADD_TEST]].concat())
}

pub fn rev(project: &Project, name: &str) -> String {
    project.git(&["rev-parse", name]).trim().to_owned()
}

pub fn of_kind(answer: &Answer, kind: &str) -> Vec<Value> {
    answer.events().into_iter().filter(|event| event["event"] == kind).collect()
}

#[test]
fn a_result_names_its_run_its_base_and_its_diff() {
    let project = guarded_calculator();
    let waiting = fix(&project, MEND, &[]).is("handoff");
    let (id, events) = (waiting.json["run_id"].as_str().unwrap(), waiting.events());
    assert_eq!(events[0]["run_id"], id);
    assert!(events.iter().all(|event| event["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok()));
    assert_eq!(
        waiting.json["base"],
        json!({"commit": rev(&project, "HEAD"), "tree": rev(&project, "HEAD^{tree}")})
    );
    assert_eq!(waiting.json["diff"], waiting.file("iterations/iter-01/diff.patch"));
    assert_eq!(waiting.json["patch"], Value::Null);

    let verified = project.run(&["approve", id]).is("verified");
    assert_eq!(
        (&verified.json["run_id"], &verified.json["diff_digest"]),
        (&json!(id), &waiting.json["diff_digest"])
    );
    assert!(verified.json["decisions"][0]["by"].as_str().is_some_and(|name| !name.is_empty()));
}

#[test]
fn the_tree_of_a_baseline_with_uncommitted_work_is_the_one_that_git_would_commit() {
    for format in ["sha1", "sha256"] {
        let project = Project::plain(&[
            ("a.b", "1"),
            ("a/b", "2"),
            ("a0", "3"),
            ("gone/file", "4"),
            (".gitattributes", "*.txt text\n"),
        ]);
        project.git(&["init", "-q", "-b", "main", "--object-format", format]);
        project.commit();
        std::fs::remove_dir_all(project.dir.join("gone")).unwrap();
        std::os::unix::fs::symlink("a0", project.dir.join("link")).unwrap();
        [("a/c/é d", "5"), ("a-", "6"), ("dos.txt", "7\r\n"), ("dos.bin", "8\r\n")]
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        let answer = project.run(&["fix", "--yes", "--", "true"]).is("not_reproduced");
        let commit = rev(&project, "HEAD");
        project.commit();
        assert_eq!(answer.json["base"], json!({"commit": commit, "tree": rev(&project, "HEAD^{tree}")}));
    }
    let outside_git = Project::plain(&[("a", "1")]).run(&["fix", "--yes", "--", "true"]);
    assert_eq!(outside_git.is("not_reproduced").json["base"], Value::Null);
}

#[test]
fn two_people_each_approve_their_own_trigger_of_the_diff_that_they_read() {
    let project = guarded_calculator();
    let waiting = fix(&project, MEND, &[]).is("handoff");
    let (digest, events) = (waiting.json["diff_digest"].as_str().unwrap(), waiting.events().len());
    project.run(&["approve", "--digest", &"0".repeat(64)]).is("invalid").finds("other-diff", "");
    project.run(&["approve", "--trigger", "auth"]).is("invalid").finds("bad-decision", "`audit`, `billing`");
    project.run(&["approve", "--by", "two\nlines"]).is("invalid").finds("bad-decision", "one line");
    assert_eq!(waiting.events().len(), events);

    let half = project.run(&[
        "approve",
        "--by",
        "ada",
        "--reason",
        "sums <b>add</b>",
        "--trigger",
        "billing",
        "--digest",
        digest,
    ]);
    assert_eq!(half.is("handoff").json["triggers"], json!(["audit"]));
    let verified = project.run(&["approve", "--by", "bo"]).is("verified");
    let said =
        |made: &Value| json!([made["by"], made["reason"], made["triggers"][0]["name"], made["diff_digest"]]);
    let decisions: Vec<_> = verified.json["decisions"].as_array().unwrap().iter().map(said).collect();
    assert_eq!(
        decisions,
        [json!(["ada", "sums <b>add</b>", "billing", digest]), json!(["bo", null, "audit", digest])]
    );
    for page in ["pr-summary.md", "report.html"] {
        assert!(verified.file(page).contains("ada allowed billing: sums &lt;b&gt;add"), "{page}");
    }
}

#[test]
fn a_rejection_reaches_the_next_attempt_and_the_same_diff_is_not_offered_again() {
    let project = guarded_calculator();
    let repairer = "if [ $MENDGATE_ITERATION = 3 ] && grep -q 'ada rejected it: put b first'; \
                    then sed -i 's/a - b/b + a/' calc.py; else sed -i 's/a - b/a + b/' calc.py; fi";
    let first = fix(&project, repairer, &[]).is("handoff");
    assert_eq!(
        project.run(&["reject", "--reason", " "]).is("invalid").json["findings"][0]["code"],
        "bad-decision"
    );
    let mut last = project.run(&["reject", "--by", "ada", "--reason", "put b first"]);
    if last.json["status"] == "stalled" {
        last = project.run(&["resume"]);
    }
    let last = last.is("handoff");
    assert_eq!(last.verdicts(), ["refused", "refused"]);
    assert!(last.json["diff"].as_str().unwrap().contains("b + a"));
    project.run(&["approve", "--digest", first.json["diff_digest"].as_str().unwrap()]).is("invalid");
    assert!(project.run(&["approve"]).is("verified").file("fix.patch").contains("b + a"));
}

#[test]
fn a_rejected_plan_or_change_ends_its_run_for_good() {
    let project = guarded_calculator();
    let plan = project.run(&["fix", "--repairer", MEND, "--", ADD_TEST]).is("awaiting_approval");
    project
        .run(&["reject", "--reason", "not tonight"])
        .is("rejected")
        .finds("rejected-by-person", "not tonight");
    project.run(&["resume"]).is("rejected");
    project.run(&["approve"]).is("invalid");
    assert!(of_kind(&plan, "gate_started").is_empty());

    project.replace("calc.py", "a - b", "a + b");
    project.run(&["verify", "--", ADD_TEST]).is("handoff");
    project.write("calc.py", CALC);
    project.run(&["reject", "--reason", "no"]).is("rejected").finds("rejected-by-person", "no");
}

#[test]
fn a_fix_that_waited_while_the_project_moved_is_proven_again_on_the_new_base() {
    let project = guarded_calculator();
    let waiting = fix(&project, MEND, &[]).is("handoff");
    project.write("calc.py", format!("import math\n\n\n{CALC}"));
    project.commit();
    let digest = waiting.json["diff_digest"].as_str().unwrap();
    let verified = project.run(&["approve", "--digest", digest]).is("verified").finds("new-base", "");
    assert_eq!(
        (&verified.json["base"]["commit"], &verified.json["run_id"]),
        (&json!(rev(&project, "HEAD")), &waiting.json["run_id"])
    );
    assert_eq!((of_kind(&verified, "reproduced").len(), of_kind(&verified, "proposed").len()), (2, 1));
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);
    project.run(&["apply"]).is("verified");
    assert_eq!(project.read("calc.py"), format!("import math\n\n\n{}", CALC.replace("a - b", "a + b")));
}

#[test]
fn a_rejected_fix_stays_rejected_on_a_new_base() {
    let project = guarded_calculator();
    fix(&project, MEND, &["--max-iterations", "2"]).is("handoff");
    project.replace("calc.py", "def add", "# Sums.\ndef add");
    project.commit();
    let ended = project.run(&["reject", "--reason", "never this"]).finds("rejected-by-person", "never this");
    assert_eq!((ended.verdicts(), &ended.json["iterations"]), (vec!["refused".to_owned(); 2], &json!(2)));
}

#[test]
fn a_new_base_on_which_the_fix_does_not_hold_is_not_verified() {
    let after = |path: &str, text: &str| {
        let project = guarded_calculator();
        fix(&project, MEND, &["--max-iterations", "1", "--suite", "python3 -m unittest"]).is("handoff");
        project.write(path, text);
        project.commit();
        project.run(&["approve"])
    };
    let relies_on_it = "import unittest\nfrom calc import add\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(add(1, 1), 0)\n";
    after("test_other.py", relies_on_it).is("exhausted").finds("regression", "test_it");
    after("calc.py", &CALC.replace("a - b", "a * b")).is("error").finds("project-moved", "no longer applies");
    after("loop.yaml", "triggers: {paths: {new: calc.py}}\n").is("error").finds("project-moved", "loop.yaml");
}

#[test]
fn a_decision_on_the_plan_decides_no_handoff_that_comes_later() {
    let project = Project::calculator();
    project.write("loop.yaml", "grants: {ports: [5432]}\n");
    project.commit();
    project.replace("calc.py", "a - b", "a + b");
    project.write("migrations/0002.sql", "DROP TABLE orders;\n");
    project.run(&["verify", "--keep-all", "--", ADD_TEST]).is("awaiting_approval");
    project.run(&["approve", "--plan"]).is("handoff");
    for again in [&["approve", "--plan"][..], &["reject", "--plan", "--reason", "no"]] {
        project.run(again).is("invalid").finds("other-diff", "no longer waits for its plan");
    }
    project.run(&["approve"]).is("verified");
}
