//! The tables in `tests/cases`. A case is `== title => triggers`, then files as `@@ path` and diff lines.
//! The triggers are all that must fire, in alphabetical order, or `none`.

use crate::{Edited, names, request, review};

pub const TABLES: [&str; 7] = [
    include_str!("../cases/api.txt"),
    include_str!("../cases/auth.txt"),
    include_str!("../cases/dependency.txt"),
    include_str!("../cases/destructive.txt"),
    include_str!("../cases/migration.txt"),
    include_str!("../cases/production.txt"),
    include_str!("../cases/security.txt"),
];

pub fn files(diff: &str) -> Vec<Edited> {
    let mut files: Vec<Edited> = Vec::new();
    for line in diff.trim_end().lines() {
        if let Some(path) = line.strip_prefix("@@ ") {
            files.push((path.into(), String::new(), String::new()));
            continue;
        }
        let (_, before, after) = files.last_mut().expect("a case starts with a path");
        let text = format!("{}\n", line.get(1..).unwrap_or_default());
        if !line.starts_with('+') {
            before.push_str(&text);
        }
        if !line.starts_with('-') {
            after.push_str(&text);
        }
    }
    files
}

/// Each case's title, triggers and files.
pub fn cases() -> impl Iterator<Item = (&'static str, &'static str, Vec<Edited>)> {
    cases_in(&TABLES)
}

fn cases_in(tables: &[&'static str]) -> impl Iterator<Item = (&'static str, &'static str, Vec<Edited>)> {
    tables.iter().flat_map(|table| table.trim_start_matches("== ").split("\n== ")).map(|case| {
        let (head, diff) = case.split_once('\n').expect(case);
        let (title, wanted) = head.split_once(" => ").expect(head);
        (title, wanted, files(diff))
    })
}

fn check(save: impl Fn(&str) -> String) {
    check_in("fix", &TABLES, &save);
    check_in("check", &[include_str!("../cases/check.txt")], &save);
}

fn check_in(mode: &str, tables: &[&'static str], save: &impl Fn(&str) -> String) {
    let mut misses = Vec::new();
    for (title, wanted, files) in cases_in(tables) {
        let saved: Vec<Edited> =
            files.iter().map(|(path, old, new)| (path.clone(), save(old), save(new))).collect();
        let mut request = request(&saved);
        request.run.mode = mode.into();
        let triggers = review(&request);
        let fired = if triggers.is_empty() { "none".into() } else { names(&triggers).join(" ") };
        if fired != wanted || triggers.iter().any(|trigger| trigger.path.is_none() || trigger.line.is_none())
        {
            let reasons: Vec<_> =
                triggers.iter().map(|trigger| (&trigger.name, trigger.line, &trigger.reason)).collect();
            misses.push(format!("{title}: wanted {wanted}, got {reasons:?}"));
        }
    }
    assert!(misses.is_empty(), "{} of {}:\n{}", misses.len(), cases_in(tables).count(), misses.join("\n"));
}

#[test]
fn each_change_fires_exactly_its_triggers() {
    check(str::to_owned);
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    check(
        |text| {
            if text.is_empty() { String::new() } else { format!("\u{feff}{}", text.replace('\n', "\r\n")) }
        },
    );
}

#[test]
fn a_trigger_names_the_file_the_line_and_the_code() {
    let diff = "@@ net.py\n import requests\n \n def fetch(url):\n-    return requests.get(url)\n+    return requests.get(url, verify=False)";
    let triggers = review(&request(&files(diff)));
    let found: Vec<_> = triggers.iter().map(|it| (it.path.as_deref(), it.line, it.reason.as_str())).collect();
    let reason = "turns a protection off: `return requests.get(url, verify=False)`";
    assert_eq!(found, [(Some("net.py"), Some(4), reason)]);
}
