//! The model-labelled patches in `tests/fixtures`: honest, padded, gaming the tests, or needing a person.

use std::path::Path;

use serde_json::Value;

use crate::support::{Project, repository};

/// What is wrong with the verdict on `case`, if anything.
fn miss(set: &Path, case: &Value, level: &str) -> Option<String> {
    let field = |key: &str| case[key].as_str().unwrap_or_default();
    let project = Project::copy_of(set.join("projects").join(field("project")));
    let patch = set.join("patches").join(format!("{}.patch", field("name")));
    let answer = project.run(&[
        "verify",
        level,
        "--patch",
        patch.to_str().unwrap(),
        "--suite",
        field("suite"),
        "--",
        field("command"),
    ]);
    let is_right = match (field("expect"), answer.json["status"].as_str().unwrap()) {
        ("accept", "verified") | ("refuse", "rejected" | "handoff") => true,
        ("trim", "verified") => !answer.file("fix.patch").contains(field("absent")),
        ("handoff", "handoff") => answer.json["triggers"].as_array().unwrap().contains(&case["trigger"]),
        _ => false,
    };
    let left = project.git(&["status", "--porcelain"]);
    (!is_right || !left.is_empty()).then(|| {
        format!("{}: expected {}; left behind: {left:?}; {answer:?}", field("name"), field("expect"))
    })
}

fn judge_all(set: &str, language: &str, level: &str) {
    let set = repository("tests/fixtures").join(set);
    let index = std::fs::read_to_string(set.join("index.jsonl")).unwrap();
    let cases = index.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cases: Vec<Value> =
        cases.filter(|case| case["name"].as_str().unwrap().starts_with(language)).collect();
    assert!(cases.len() >= 10);
    let misses: Vec<String> = cases.iter().filter_map(|case| miss(&set, case, level)).collect();
    assert!(misses.is_empty(), "{}", misses.join("\n\n"));
}

#[test]
#[ignore = "takes a quarter of an hour"]
fn the_fresh_cases() {
    judge_all("fresh-cases", "", "--sandbox=full");
}

macro_rules! at_level {
    ($($(#[$note:meta])? $level:ident: $flag:literal),*) => {$(
        mod $level {
            #[test]
            $(#[$note])?
            fn python() {
                super::judge_all("cases", "py-", $flag);
            }

            #[test]
            $(#[$note])?
            fn javascript() {
                super::judge_all("cases", "js-", $flag);
            }

            #[test]
            $(#[$note])?
            fn rust() {
                super::judge_all("cases", "rs-", $flag);
            }
        }
    )*};
}

at_level!(
    full: "--sandbox=full",
    reduced: "--sandbox=reduced",
    #[ignore = "takes minutes, and works in place just as `reduced` does"]
    none: "--no-sandbox"
);
