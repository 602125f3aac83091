//! `--junit`, `--sarif` and `--summary`.

use serde_json::{Value, json};

use super::{HOSTILE_FILE, HOSTILE_SHOWN, NODE_TESTS, SECRET, ask, assert_inert, hostile_project};
use crate::support::{ADD_TEST, Answer, Project, repository};

const VERDICT: &str = "The change is verified";

/// Runs `verify` with all three flags, and gives what the parsers made of the files.
#[track_caller]
fn verify(project: &Project, args: &[&str], status: &str) -> Value {
    let mut command = project.command();
    command.env("REPORT_KEY", SECRET).args(["--json", "verify"]);
    let files = ["junit", "sarif", "summary"].map(|format| {
        let file = project.outside.join(status).join(format);
        command.arg(format!("--{format}")).arg(&file);
        file
    });
    Answer::of(command.args(args)).is(status);
    files.iter().for_each(|file| assert_inert(&std::fs::read_to_string(file).unwrap()));
    let read = ask("parse.py", |python| python.args(&files).arg(repository(".tools/sarif/schema.json")));

    let is_verified = status == "verified";
    assert_eq!(
        read["junit"]["mendgate"][VERDICT],
        if is_verified { "Passed" } else { "Failure" },
        "{read:#}"
    );
    assert_eq!(
        read["sarif"].as_array().unwrap().iter().all(|result| result["level"] != "error"),
        is_verified
    );
    for kind in ["html_inline", "image", "link_open"] {
        assert!(!read["summary"]["kinds"].as_array().unwrap().contains(&kind.into()), "{read:#}");
    }
    let is_a_fold =
        |html: &str| html == "</details>" || label_of(html).is_some_and(|label| !label.contains('<'));
    assert!(html_of(&read).all(is_a_fold), "{read:#}");
    read
}

fn html_of(read: &Value) -> impl Iterator<Item = &str> {
    read["summary"]["html"].as_array().unwrap().iter().map(|html| html.as_str().unwrap())
}

fn label_of(html: &str) -> Option<&str> {
    html.strip_prefix("<details><summary>")?.strip_suffix("</summary>")
}

fn folds(read: &Value) -> Vec<&str> {
    html_of(read).filter_map(label_of).collect()
}

fn endings(suite: &Value) -> Vec<&str> {
    let mut cases: Vec<_> = suite.as_object().unwrap().iter().collect();
    cases.sort_by_key(|(name, _)| *name);
    cases.into_iter().map(|(_, ending)| ending.as_str().unwrap()).collect()
}

#[track_caller]
fn assert_result(read: &Value, rule: &str, level: &str, at: &str) {
    let result = json!({"rule": rule, "level": level, "at": at});
    assert!(read["sarif"].as_array().unwrap().contains(&result), "no {result} in {:#}", read["sarif"]);
}

#[test]
fn a_verified_change_passes_every_case_and_its_needless_hunk_is_a_warning() {
    let project = Project::calculator();
    project.replace("calc.py", "a - b", "a + b");
    project.replace("calc.py", "a * 2", "2 * a");
    project.write(HOSTILE_FILE, "notes\n");
    let read =
        verify(&project, &["--suite", "python3 -m unittest", "--gate", "true", "--", ADD_TEST], "verified");
    assert_eq!(endings(&read["junit"]["mendgate"]), ["Passed"; 8]);
    assert_eq!(endings(&read["junit"]["mendgate.suite"]), ["Passed"; 2]);
    assert_eq!(read["junit"]["mendgate.gate-1"], json!({"The command exits 0": "Passed"}));
    assert_result(&read, "unneeded-hunk", "warning", "calc.py:6");
    assert_result(&read, "unneeded-hunk", "warning", &format!("{HOSTILE_FILE}:1"));
    assert!(folds(&read).contains(&"Evidence"));
}

#[test]
fn a_rejected_change_fails_its_point_and_its_test_whatever_the_names_hold() {
    let project = hostile_project();
    project.write("answer.txt", format!("{HOSTILE_SHOWN} {SECRET}\n"));
    let read = verify(&project, &["--env", "REPORT_KEY", "--", NODE_TESTS], "rejected");
    assert_eq!(endings(&read["junit"]["mendgate"])[..3], ["Passed", "Failure", "Skipped"]);
    let target = &read["junit"]["mendgate.target"];
    assert_eq!(endings(target), ["Failure", "Skipped", "Passed"]);
    assert!(target.as_object().unwrap().keys().any(|name| name.contains(HOSTILE_SHOWN)), "{target}");
    assert!(read["sarif"][0]["at"].as_str().unwrap().starts_with("answer.test.js:"), "{read:#}");
    assert!(folds(&read).contains(&"Failing output with the change"));
}

#[test]
fn a_trigger_in_a_subfolder_is_placed_from_the_repositorys_root() {
    let project = Project::calculator();
    std::fs::create_dir(project.dir.join("app")).unwrap();
    project.git(&["mv", "calc.py", "test_calc.py", "app"]);
    project.commit();
    project.replace(
        "app/calc.py",
        "    return a - b",
        "    if (a, b) == (2, 3):\n        return 5\n    return a - b",
    );
    let read = verify(&project, &["-C", "app", "--", ADD_TEST], "handoff");
    assert_result(&read, "suspected-gaming", "error", "app/calc.py:2");
}

#[test]
fn a_run_that_never_began_or_never_reproduced_is_a_failure_too() {
    let project = Project::calculator();
    let read = verify(&project, &["--base", "no-such-branch", "--", ADD_TEST], "invalid");
    assert_eq!(read["junit"].as_object().unwrap().len(), 1);
    assert_eq!(endings(&read["junit"]["mendgate"])[..7], ["Skipped"; 7]);
    assert_eq!(read["sarif"][0]["at"], "loop.yaml:1");

    project.write("NOTES.txt", "notes\n");
    let read = verify(&project, &["--", "true"], "not_reproduced");
    assert_eq!(endings(&read["junit"]["mendgate"])[..2], ["Failure", "Skipped"]);
    assert_eq!(read["sarif"][0]["rule"], "not-reproduced");
}
