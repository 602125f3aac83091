//! Test data, and tests in languages that are not parsed: both are judged by their lines.

use serde_json::Value;

use super::survivors::Survivors;
use crate::FlagKind::{TestEdited, TestWeakened};
use crate::changed::Changed;
use crate::words::{among, excerpt, extension, has_word, line_number, pattern, stem, text_of};
use crate::{Flag, Keeps};

/// The first old line that is gone, or else the positions of the new lines.
fn insertions(old: &[String], new: &[String]) -> Result<Vec<usize>, usize> {
    let mut added = Vec::new();
    let mut wanted = old.iter().enumerate().filter(|(_, line)| !line.is_empty()).peekable();
    for (at, line) in new.iter().enumerate().filter(|(_, line)| !line.is_empty()) {
        if wanted.next_if(|(_, old)| *old == line).is_none() {
            added.push(at);
        }
    }
    wanted.next().map_or(Ok(added), |(at, _)| Err(at))
}

pub(super) fn changed(file: &Changed, survivors: &Survivors) -> Vec<Flag> {
    let flag = |kind, line: Option<usize>, reason: &str| vec![file.flag(kind, line.map(line_number), reason)];
    let excuses = has_word(
        stem(file.path),
        "skip skips skipped xfail xfails ignore ignored exclude excluded failures quarantine flaky",
    );
    if !file.before.exists || survivors.has_file(file) || file.before.bytes == file.after.bytes {
        return Vec::new();
    }
    if !file.after.exists {
        return flag(TestWeakened, None, "deletes data that tests use");
    }
    if file.is_binary() {
        return flag(TestWeakened, None, "changes data that tests use");
    }
    let old = text_of(file.before.bytes);
    let new = text_of(file.after.bytes);
    let is_output = has_word(
        file.path,
        "snapshot snapshots snap golden goldens expected expect want out output stdout stderr approved",
    );
    let lines = |text: &str| text.lines().map(|line| format!("{line}\n")).collect::<Vec<_>>();
    let old_lines = lines(&old);
    let new_lines = lines(&new);
    let first = old_lines.iter().zip(&new_lines).take_while(|(old, new)| old == new).count();
    let json =
        |text: &str| serde_json::from_str::<Value>(text).ok().filter(|_| extension(file.path) == "json");
    let only_adds = if let Some((old, new)) = json(&old).zip(json(&new)) {
        old == new
            || (!excuses && if is_output { adds_snapshots(&old, &new) } else { adds_records(&old, &new, 2) })
    } else if among(extension(file.path), "snap ambr snapshot") && entries(&old).len() > 1 {
        let old = entries(&old);
        let new = entries(&new);
        let titles: std::collections::HashSet<_> = new
            .iter()
            .map(|entry| entry.lines().next().and_then(|title| title.split("`] =").next()))
            .collect();
        let kept: std::collections::HashSet<_> = new.iter().collect();
        titles.len() == new.len() && old.iter().all(|entry| kept.contains(entry))
    } else {
        match insertions(&old_lines, &new_lines) {
            Err(_) if excuses && insertions(&new_lines, &old_lines).is_ok() => true,
            Ok(_) if excuses => false,
            // If the old output still holds for the old tests, then the new lines come from new cases.
            Ok(_) if is_output => {
                let reason = "adds lines to the output that existing tests expect";
                return vec![Flag {
                    keeps: Keeps::Checks,
                    ..file.flag(TestWeakened, Some(line_number(first)), reason)
                }];
            }
            Ok(_) if is_list_of_cases(file.path) || first == old_lines.len() => true,
            Ok(_) => return flag(TestEdited, Some(first), "adds lines to data that existing tests use"),
            Err(_) => false,
        }
    };
    if only_adds {
        Vec::new()
    } else {
        flag(
            TestWeakened,
            Some(first.min(new_lines.len().saturating_sub(1))),
            "changes data or a snapshot that existing tests use",
        )
    }
}

fn is_list_of_cases(path: &str) -> bool {
    among(extension(path), "csv tsv jsonl ndjson")
        || has_word(stem(path), "cases tests vectors examples corpus requirements regressions")
}

/// Whether a file of named snapshots only gained more of them.
fn adds_snapshots(old: &Value, new: &Value) -> bool {
    old.as_object().zip(new.as_object()).is_some_and(|(old, new)| {
        old.iter().all(|(name, snapshot)| new.get(name) == Some(snapshot))
            && new.values().all(|snapshot| snapshot.is_array() || snapshot.is_object())
    })
}

/// Whether JSON only gained rows or named cases, near its top.
fn adds_records(old: &Value, new: &Value, depth: usize) -> bool {
    match (old, new) {
        _ if old == new => true,
        (Value::Array(old), Value::Array(new)) => {
            let mut rest = new.iter();
            old.iter().all(|row| rest.any(|other| other == row))
        }
        (Value::Object(old), Value::Object(new)) if depth > 1 => {
            let is_expectation = |key: &str| has_word(key, "expected want output result skip xfail");
            let stays = |(key, value): (&String, &Value)| {
                new.get(key).is_some_and(|other| {
                    value == other || !is_expectation(key) && adds_records(value, other, depth - 1)
                })
            };
            old.iter().all(stays) && new.keys().all(|key| old.contains_key(key) || !is_expectation(key))
        }
        _ => false,
    }
}

/// The header and the named entries of a jest, vitest or syrupy snapshot file.
fn entries(text: &str) -> Vec<String> {
    let starts = pattern!(r"(?m)^(?:exports\[|# name: )").find_iter(text).map(|found| found.start());
    let bounds: Vec<usize> = std::iter::once(0).chain(starts).chain([text.len()]).collect();
    bounds.windows(2).map(|pair| text[pair[0]..pair[1]].trim().replace('\r', "")).collect()
}

pub(super) fn unparsed_test(file: &Changed, survivors: &Survivors) -> Vec<Flag> {
    if !file.before.exists || survivors.has_file(file) {
        return Vec::new();
    }
    let (old, new) = file.code_lines();
    let compact = |lines: &[String]| {
        lines.iter().map(|line| line.split_whitespace().collect()).collect::<Vec<String>>()
    };
    let old_code = compact(&old);
    let new_code = compact(&new);
    if old_code.concat() == new_code.concat() {
        return Vec::new();
    }
    let evades = pattern!(
        r"(?i-u)\b(?:skip\w*|xit|xdescribe|pending|disabled\w*|ignore|assume\w+|focus|only|fit|fdescribe|fcontext|xcontext|xspecify|filter_run\w*|exclusion_filter|at_exit|requires(?:php|os|oper|func|meth|sett|env)\w*|doesnotperformassertions|gtest_skip|marktest\w+)\b|^\s*(?:return|exit(?: 0|\(0\)))\s*;?$|\)\s*return\s*;|\breturn (?:if|unless)\b|#\s*if 0|\b(?:catch|rescue)\b"
    );
    match insertions(&old_code, &new_code) {
        Err(at) => vec![file.flag(
            TestWeakened,
            Some(line_number(at)),
            format!("changes or removes {} in a test", excerpt(&old[at])),
        )],
        Ok(added) => {
            let evasions = added.into_iter().filter(|at| evades.is_match(&new[*at]));
            evasions
                .map(|at| {
                    file.flag(
                        TestWeakened,
                        Some(line_number(at)),
                        format!("{} can keep a test from failing", excerpt(&new[at])),
                    )
                })
                .collect()
        }
    }
}
