//! Saved logs, as tools print them and as people keep them.

use std::fs;

use mendgate_results::{Report, read_log};
use serde_json::Value;

use crate::formats::JUNIT;
use crate::project::repository;

/// Each log of real tools, with its entry in the index.
fn corpus() -> Vec<(Value, String)> {
    let folder = repository().join("tests/fixtures/logs");
    let index = fs::read_to_string(folder.join("index.jsonl")).unwrap();
    let entries = index.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    entries
        .map(|entry| {
            (entry.clone(), fs::read_to_string(folder.join(entry["file"].as_str().unwrap())).unwrap())
        })
        .collect()
}

fn report(bytes: &[u8]) -> Report {
    read_log(bytes).unwrap().0
}

#[test]
fn counts_equal_the_runners_own() {
    let mut compared = 0;
    for (entry, log) in corpus() {
        let report = report(log.as_bytes());
        for (key, read) in [
            ("passed", report.counts.map(|counts| counts.passed)),
            ("failed", report.counts.map(|counts| counts.failed)),
        ] {
            if let Some(expected) = entry[key].as_u64() {
                assert_eq!(read, Some(expected), "{key} in {entry}");
                compared += 1;
            }
        }
        if entry["failed"].as_u64() > Some(0) {
            assert!(
                report.tests.iter().any(|test| !test.message.is_empty()),
                "no failure is explained in {entry}"
            );
        }
        assert!(report.runners.len() <= 1, "{:?} in {entry}", report.runners);
    }
    assert!(compared > 100);
}

fn encodings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        ("UTF-16LE", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&windows, u16::to_be_bytes)),
        ("UTF-16LE, no mark", utf16(text, u16::to_le_bytes)),
        ("CR alone", text.replace('\n', "\r").into_bytes()),
        ("BOM and CRLF", windows.into_bytes()),
    ]
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let stamps = [
        "2026-03-01T10:20:30.1234567Z ",
        "[2026-03-01T10:20:30.123Z] ",
        "10:20:30 ",
        "test\tRun tests\t2026-03-01T10:20:30.1Z ",
        "2026-03-01T10:20:30.123456Z 01O ",
    ];
    for (index, (entry, log)) in corpus().into_iter().enumerate() {
        let (clean, text) = read_log(log.as_bytes()).map(|(report, output)| (report, output.text)).unwrap();
        let stamp = stamps[index % stamps.len()];
        let mut forms = encodings(&log);
        forms
            .push((stamp, log.lines().flat_map(|line| [stamp, line, "\n"]).collect::<String>().into_bytes()));
        forms.push(("colour spelt out", log.replace('\x1b', "^[").into_bytes()));
        assert_eq!(report(log.replace(' ', "\u{a0}").as_bytes()), clean, "no-break spaces: {entry}");
        for (form, bytes) in forms {
            let (report, output) = read_log(bytes.as_slice()).unwrap();
            assert_eq!((&report, &output.text), (&clean, &text), "{form}: {entry}");
        }
    }
    for (form, bytes) in encodings(JUNIT) {
        assert_eq!(report(&bytes), report(JUNIT.as_bytes()), "{form}");
    }
}

#[test]
fn a_programs_own_timestamps_stay() {
    let log = "starting\n10:20:30 listening\nError: boom\n";
    assert_eq!(read_log(log.as_bytes()).unwrap().1.text, log);
}

#[test]
fn a_quoted_run_is_not_counted() {
    let pytest = "=== test session starts ===\n=== FAILURES ===\n--- Captured stdout call ---\n=== test session starts ===\n=== 7 passed in 0.1s ===\n\
                  5 passed in 0.2s\n  9 passing (1ms)\n=== short test summary info ===\nFAILED a.py::test_a - no\n=== 1 failed, 2 passed in 0.3s ===\n";
    let cargo = "running 3 tests\ntest a ... FAILED\ntest b ... ok\ntest c ... ok\n\nfailures:\n\n---- a stdout ----\nrunning 7 tests\n\
                 test result: ok. 7 passed; 0 failed\n\nfailures:\n    a\n\ntest result: FAILED. 2 passed; 1 failed; 0 ignored\n";
    for log in [pytest, cargo] {
        assert_eq!(
            report(log.as_bytes()).counts.map(|counts| (counts.passed, counts.failed)),
            Some((2, 1)),
            "{log}"
        );
    }
}

/// Damages a text with pieces of others, so that the readers meet their own words out of place.
pub fn mutate(random: &mut fastrand::Rng, seeds: &[Vec<u8>]) -> Vec<u8> {
    let oddities: [&[u8]; 10] = [
        b"\n",
        b"\r",
        b" ",
        b"\x1b[",
        b"\x1b]",
        b"\xff",
        "é".as_bytes(),
        b"99999999999999999999",
        b"18446744073709551615",
        b"::",
    ];
    let mut bytes = seeds[random.usize(..seeds.len())].clone();
    for _ in 0..random.usize(1..12) {
        let at = random.usize(..=bytes.len());
        let other = &seeds[random.usize(..seeds.len())];
        let from = random.usize(..=other.len());
        let (removed, added) = match random.u8(..4) {
            0 => (random.usize(..40), &[][..]),
            1 => (0, &other[from..(from + random.usize(..400)).min(other.len())]),
            _ => (random.usize(..2), oddities[random.usize(..oddities.len())]),
        };
        bytes.splice(at..(at + removed).min(bytes.len()), added.iter().copied());
    }
    bytes
}

/// `FUZZ_ROUNDS` makes a longer search.
pub fn rounds(usual: u64) -> u64 {
    std::env::var("FUZZ_ROUNDS").map_or(usual, |rounds| rounds.parse().expect("FUZZ_ROUNDS is a number"))
}

#[test]
fn damaged_logs_give_well_formed_reports() {
    let mut seeds: Vec<Vec<u8>> =
        corpus().into_iter().map(|(_, log)| log.into_bytes()).filter(|log| log.len() < 4000).collect();
    seeds.extend(std::iter::repeat_n(JUNIT.as_bytes().to_vec(), 15));
    for seed in 0..rounds(1500) {
        let mut random = fastrand::Rng::with_seed(seed);
        let Ok((report, output)) = read_log(mutate(&mut random, &seeds).as_slice()) else { continue };
        assert!(report.tests.is_sorted_by(|a, b| a.id < b.id), "seed {seed}");
        assert!(report.tests.iter().all(|test| test.message.len() <= 500), "seed {seed}");
        assert!(!output.text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')), "seed {seed}");
    }
}

#[test]
fn a_signature_in_a_compilers_message_is_no_unittest() {
    let go = "# example.com/a [example.com/a.test]\n./a_test.go:34:9: too many arguments in call to now\n\
              \thave (*time.Time)\n\twant ()\nFAIL\texample.com/a [build failed]\nFAIL\n";
    assert_eq!(report(go.as_bytes()).runners, ["go test"]);
    assert!(report(b"connect (db.local)\nok\n").runners.is_empty());
    assert_eq!(report(b"test_a (m.Case.test_a)\nIts docstring. ... a print\nok\n").runners, ["unittest"]);
}
