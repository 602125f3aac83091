//! The labelled logs of real tools in `tests/fixtures/logs`.

use std::fs;
use std::path::Path;

use mendgate_policy::Failure;
use serde_json::Value;

use crate::{classify, failure};

pub struct Log {
    pub name: String,
    pub failure: Failure,
    pub class: Option<String>,
    /// Text that the evidence must hold.
    cause: Option<String>,
}

fn read(file: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/logs").join(file))
        .expect(file)
}

fn written() -> Vec<Log> {
    let log = |case: &str| {
        let (heading, output) = case.split_once('\n').expect(case);
        let [class, cause, name] = heading.split(" | ").collect::<Vec<_>>()[..] else { panic!("{heading}") };
        let class = (class != "none").then(|| class.into());
        Log { name: name.into(), failure: failure(output), class, cause: Some(cause.into()) }
    };
    read("written.txt").split("#### ").skip(1).map(log).collect()
}

fn load(index: &str) -> Vec<Log> {
    let log = |line: &str| {
        let row: Value = serde_json::from_str(line).expect(line);
        let file = row["file"].as_str().expect("a file");
        let exit_code = row["exit_code"].as_i64().and_then(|code| code.try_into().ok());
        Log {
            name: format!("{file} ({}: {})", row["command"], row["fault"]),
            failure: Failure { exit_code, ..failure(&without_colour(&read(file))) },
            class: row["class"].as_str().map(Into::into),
            cause: row["cause"].as_str().map(Into::into),
        }
    };
    read(index).lines().map(log).collect()
}

/// The host does this before it asks a policy.
fn without_colour(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let rest =
        parts.filter_map(|part| part.split_once(|c: char| c.is_ascii_alphabetic()).map(|(_, text)| text));
    [first].into_iter().chain(rest).collect()
}

pub fn all() -> Vec<Log> {
    ["index.jsonl", "more.jsonl", "tools.jsonl"].into_iter().flat_map(load).chain(written()).collect()
}

/// The logs whose text does not show their class.
const KNOWN_MISSES: [&str; 3] = [
    // A test file that is not there: "no test ran", and also a missing file.
    "more/154.log",
    // `assert_eq!` in product code reads like one in the same file's tests.
    "more/203.log",
    // `expect` on `None` reads like `panic!`.
    "more/205.log",
];

#[test]
fn each_log_gets_its_class() {
    let miss = |log: &Log| {
        let class = classify(&log.failure).class;
        let is_known = KNOWN_MISSES.iter().any(|file| log.name.starts_with(file));
        ((class == log.class) == is_known)
            .then(|| format!("{}: {class:?}, labelled {:?}", log.name, log.class))
    };
    let misses: Vec<String> = all().iter().filter_map(miss).collect();
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn the_evidence_holds_the_cause_with_a_class_or_without() {
    for log in all() {
        let Some(cause) = &log.cause else { continue };
        let evidence = classify(&log.failure).evidence;
        assert!(evidence.iter().any(|line| line.contains(cause)), "{}: {evidence:#?}", log.name);
    }
}

#[test]
fn no_defect_is_blamed_on_the_environment() {
    for log in all().iter().filter(|log| classify(&log.failure).nature == "environment") {
        assert_eq!(log.class.as_deref(), Some("ENVIRONMENT_OR_IO"), "{}", log.name);
    }
}

#[test]
fn a_class_read_from_the_output_has_evidence() {
    for log in all().iter().filter(|log| matches!(log.failure.exit_code, Some(1..124))) {
        let diagnosis = classify(&log.failure);
        assert!(diagnosis.class.is_none() || !diagnosis.evidence.is_empty(), "{}", log.name);
    }
}

#[test]
fn a_bom_crlf_and_timestamps_change_nothing() {
    for log in all() {
        let lines = log.failure.output.lines().map(|line| format!("2026-01-02T03:04:05.6789012Z {line}\r\n"));
        let output = format!("\u{feff}{}", lines.collect::<String>());
        let [plain, saved] = [log.failure.clone(), Failure { output, ..log.failure }].map(|it| classify(&it));
        assert_eq!((saved.class, saved.location), (plain.class, plain.location), "{}", log.name);
    }
}

/// A gate may be killed, or its output cut, at any point.
#[test]
fn a_torn_log_still_gets_evidence_that_is_in_it() {
    for log in all() {
        let text = &log.failure.output;
        for cut in (0..text.len()).step_by(text.len() / 12 + 1) {
            let (head, tail) = text.split_at(text.floor_char_boundary(cut));
            for output in [format!("{head}é"), tail.to_owned()] {
                assert!(!classify(&failure(&output)).summary.is_empty(), "{}", log.name);
            }
        }
    }
}
