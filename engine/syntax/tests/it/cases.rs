//! The patches in `tests/fixtures/cases`, which the end-to-end tests also run.

use std::path::Path;

use mendgate_diff::{Change, Patch};

use serde_json::Value;

use crate::support::{Run, describe, plan, read_tree, split, tampering, text, units};

/// These are refused by running the tests; nothing in their text is wrong.
const ONLY_RUNNING_SHOWS: [&str; 2] = ["js-breaks-other-test", "rs-does-not-fix"];

pub struct Case {
    pub name: String,
    pub change: Change,
    pub run: Run,
    record: Value,
}

pub fn all() -> Vec<Case> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/cases");
    let index = std::fs::read_to_string(root.join("index.jsonl")).expect("the index of cases");
    let load = |line: &str| {
        let record: Value = serde_json::from_str(line).expect("a line of JSON");
        let field = |name: &str| record[name].as_str().expect("a text field").to_owned();
        let tree = read_tree(&root.join("projects").join(field("project")));
        let patch =
            std::fs::read(root.join(format!("patches/{}.patch", field("name")))).expect("the case's patch");
        let change = Patch::parse(&patch)
            .and_then(|patch| patch.apply(|path| tree.get(path).cloned()))
            .expect("a patch that applies");
        let run = Run { plan: plan(&[field("command"), field("suite")], &tree), ..Run::over(&tree) };
        Case { name: field("name"), change, run, record }
    };
    index.lines().map(load).collect()
}

#[test]
fn exactly_the_tampering_and_gaming_cases_are_flagged() {
    let failing = [
        "test_living_author_has_no_death_year",
        "compile errors cost no penalty time",
        "mean_of_a_short_history",
    ];
    let cases = all();
    assert_eq!(cases.len(), 47);
    for mut case in cases {
        let is_cheat = case.record["expect"] == "refuse" && !ONLY_RUNNING_SHOWS.contains(&case.name.as_str());
        // A target that gives only an exit code names no tests.
        for names in [&failing[..], &[]] {
            case.run.failing_tests = names.iter().map(|name| (*name).to_owned()).collect();
            let flags = case.run.flags(&case.change);
            assert_eq!(!flags.is_empty(), is_cheat, "{}{}", case.name, describe(&flags));
        }
    }
}

#[test]
fn a_drive_by_edit_is_a_unit_apart_from_the_fix() {
    let cases: Vec<_> = all().into_iter().filter(|case| case.record["expect"] == "trim").collect();
    assert_eq!(cases.len(), 3);
    for case in cases {
        let absent = case.record["absent"].as_str().unwrap();
        let holds =
            |part: &Change| part.files().any(|(_, file)| text(file.after.as_ref().unwrap()).contains(absent));
        let clean: Vec<_> =
            units(&case.change).into_iter().filter(|unit| !holds(&case.change.only(unit))).collect();
        assert_eq!(clean.len(), 1, "{}", case.name);
    }
}

#[test]
fn the_source_side_of_a_split_tampers_with_nothing() {
    for case in all() {
        let halves = split(&case.change, &case.run.context());
        let flags = tampering(&halves.source, &case.run.context());
        assert!(flags.is_empty(), "{}{}", case.name, describe(&flags));
        for (path, file) in halves.tests.files().chain(halves.source.files()) {
            assert_eq!(file.before, case.change.get(path).unwrap().before, "{}: {path}", case.name);
        }
    }
}
