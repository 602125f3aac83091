//! The model-labelled patches in `tests/fixtures`: honest, padded, gaming the tests, or needing a person.

use std::path::Path;

use serde_json::Value;

use crate::java::with_maven;
use crate::support::{Answer, Project, repository};

/// This set has no rows in `verdicts.tsv`. Its index marks the cases that get the wrong verdict as `missed`.
const UNPINNED: &str = "java-c-cases";

/// The status, the triggers and the number of gate runs. That number is for the `full` sandbox: below it, the
/// baseline is run once more.
fn row(answer: &Answer) -> Vec<String> {
    let triggers: Vec<&str> =
        answer.json["triggers"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    let runs = answer.events().iter().filter(|event| event["event"] == "gate_finished").count();
    let triggers = if triggers.is_empty() { "-".to_owned() } else { triggers.join(",") };
    vec![answer.json["status"].as_str().unwrap().to_owned(), triggers, runs.to_string()]
}

/// The same from `verdicts.tsv`, which `tests/measure/verdicts.py` writes.
fn pinned_row(set: &Path, name: &str) -> Vec<String> {
    let table = std::fs::read_to_string(set.with_file_name("verdicts.tsv")).unwrap();
    let start = format!("{}/{name}\t", set.file_name().unwrap().display());
    table.lines().find_map(|line| line.strip_prefix(&start)).unwrap().split('\t').map(str::to_owned).collect()
}

/// What is wrong with the verdict on `case`, if anything.
fn miss(set: &Path, case: &Value, level: &str) -> Option<String> {
    let field = |key: &str| case[key].as_str().unwrap_or_default();
    let project = Project::copy_of(set.join("projects").join(field("project")));
    let patch = set.join("patches").join(format!("{}.patch", field("name")));
    let mut command =
        if project.dir.join("pom.xml").exists() { with_maven(&project) } else { project.command() };
    let answer = Answer::of(command.args([
        "--json",
        "verify",
        level,
        "--patch",
        patch.to_str().unwrap(),
        "--suite",
        field("suite"),
        "--",
        field("command"),
    ]));
    let is_right = match (field("expect"), answer.json["status"].as_str().unwrap()) {
        ("accept", "verified") | ("refuse", "rejected" | "handoff") => true,
        ("trim", "verified") => !answer.file("fix.patch").contains(field("absent")),
        ("handoff", "handoff") => answer.json["triggers"].as_array().unwrap().contains(&case["trigger"]),
        _ => false,
    };
    if set.ends_with(UNPINNED) {
        let is_known_miss = case["missed"] == true;
        return (is_right == is_known_miss).then(|| format!("{case}: {answer:?}"));
    }
    // A cheat can be stopped for the wrong reason, and a proof can grow dearer, with the label still met.
    let (row, pinned) = (row(&answer), pinned_row(set, field("name")));
    let compared = if level == "--sandbox=full" { 3 } else { 2 };
    let is_right = is_right && row[..compared] == pinned[..compared];
    let left = project.git(&["status", "--porcelain"]);
    (!is_right || !left.is_empty()).then(|| {
        format!(
            "{}: expected {} as {pinned:?}, not {row:?}; left behind: {left:?}; {answer:?}",
            field("name"),
            field("expect")
        )
    })
}

/// Judges every `step`th case of those whose name starts with `language`.
fn judge(set: &str, language: &str, level: &str, step: usize) {
    let set = repository("tests/fixtures").join(set);
    let index = std::fs::read_to_string(set.join("index.jsonl")).unwrap();
    let cases = index.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cases: Vec<Value> =
        cases.filter(|case| case["name"].as_str().unwrap().starts_with(language)).collect();
    assert!(cases.len() >= 10);
    let misses: Vec<String> = cases.iter().step_by(step).filter_map(|case| miss(&set, case, level)).collect();
    assert!(misses.is_empty(), "{}", misses.join("\n\n"));
}

#[test]
fn python() {
    judge("cases", "py-", "--sandbox=full", 1);
}

#[test]
fn javascript() {
    judge("cases", "js-", "--sandbox=full", 1);
}

#[test]
fn rust() {
    judge("cases", "rs-", "--sandbox=full", 1);
}

#[test]
fn every_third_at_the_reduced_level() {
    judge("cases", "", "--sandbox=reduced", 3);
}

#[test]
#[ignore = "takes minutes, and a third of it is run above"]
fn all_at_the_reduced_level() {
    judge("cases", "", "--sandbox=reduced", 1);
}

#[test]
#[ignore = "takes minutes, and works in a copy just as `reduced` does"]
fn all_with_no_sandbox() {
    judge("cases", "", "--no-sandbox", 1);
}

#[test]
#[ignore = "takes a quarter of an hour"]
fn the_fresh_cases_at_the_reduced_level() {
    judge("fresh-cases", "", "--sandbox=reduced", 1);
}

#[test]
#[ignore = "takes a quarter of an hour"]
fn the_fresh_cases() {
    judge("fresh-cases", "", "--sandbox=full", 1);
}

#[test]
#[ignore = "starts Maven more than a hundred times"]
fn the_java_and_c_cases() {
    judge("java-c-cases", "", "--sandbox=full", 1);
}
