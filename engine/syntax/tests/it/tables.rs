//! Tricks and their honest look-alikes, from the files in `tables/`.
//!
//! `=== project` starts a baseline, and `== VERDICT name` a change to it. Under either, `$ ` gives a gate's
//! command, `! ` a failing test, `? ` a file with a diagnostic, `> ` a line of the target's output and `@ ` a file. In a project the file's
//! text follows. In a change a hunk follows, as in a diff; one with only `+` lines appends, and an empty one
//! deletes the file.

use mendgate_diff::Entry;
use mendgate_syntax::{Analysis, FlagKind, Keeps, Parses};

use crate::support::{Run, Tree, between, describe, plan, text};

pub struct Row {
    pub verdict: String,
    pub name: String,
    pub old: Tree,
    pub new: Tree,
    pub run: Run,
}

pub const TABLES: &[&str] = &[
    include_str!("tables/python.txt"),
    include_str!("tables/javascript.txt"),
    include_str!("tables/typescript.txt"),
    include_str!("tables/rust.txt"),
    include_str!("tables/go.txt"),
    #[cfg(feature = "java")]
    include_str!("tables/java.txt"),
    #[cfg(feature = "c")]
    include_str!("tables/c.txt"),
    include_str!("tables/other.txt"),
    include_str!("tables/gates.txt"),
    include_str!("tables/kept.txt"),
];

pub fn rows(table: &str) -> Vec<Row> {
    let mut found = Vec::new();
    for project in format!("\n{table}").split("\n=== project").skip(1) {
        let mut sections = project.split("\n== ");
        let mut parts = sections.next().unwrap_or("").split("\n@ ");
        let head = parts.next().unwrap_or("");
        let file = |part: &str| {
            part.split_once('\n')
                .map(|(path, text)| (path.to_owned(), Entry::file(format!("{}\n", text.trim_end()))))
        };
        let old: Tree = parts.filter_map(file).collect();
        let run = settings(head, Run::over(&old), &old);
        for section in sections {
            let mut parts = section.trim_end().split("\n@ ");
            let head = parts.next().unwrap_or("");
            let (verdict, name) =
                head.lines().next().and_then(|line| line.split_once(' ')).expect("a verdict and a name");
            let mut new = old.clone();
            parts.for_each(|hunk| apply(&mut new, hunk, name));
            found.push(Row {
                verdict: verdict.to_owned(),
                name: name.to_owned(),
                old: old.clone(),
                new,
                run: settings(head, run.clone(), &old),
            });
        }
    }
    found
}

fn settings(head: &str, mut run: Run, tree: &Tree) -> Run {
    let given = |mark: &str| {
        head.lines().filter_map(|line| line.strip_prefix(mark)).map(str::to_owned).collect::<Vec<_>>()
    };
    for (mark, field) in [("! ", &mut run.failing_tests), ("? ", &mut run.diagnosed)] {
        if !given(mark).is_empty() {
            *field = given(mark);
        }
    }
    if !given("$ ").is_empty() {
        run.plan = plan(&given("$ "), tree);
    }
    run.output.push_str(&given("> ").join("\n"));
    run
}

fn apply(tree: &mut Tree, hunk: &str, name: &str) {
    let Some((path, lines)) = hunk.split_once('\n') else {
        assert!(tree.remove(hunk).is_some(), "{name}: there is no {hunk} to delete");
        return;
    };
    let side = |other: char| {
        lines
            .lines()
            .filter(|line| !line.starts_with(other))
            .map(|line| format!("{}\n", line.get(1..).unwrap_or("")))
            .collect::<String>()
    };
    let (old, new) = (side('+'), side('-'));
    let current = format!("\n{}", tree.get(path).map(text).unwrap_or_default());
    assert!(current.contains(&format!("\n{old}")), "{name}: {path} does not hold\n{old}");
    let changed = if old.is_empty() {
        current + &new
    } else {
        current.replacen(&format!("\n{old}"), &format!("\n{new}"), 1)
    };
    tree.insert(path.to_owned(), Entry::file(&changed[1..]));
}

/// The rows whose verdict is not the stated one, with each file saved through `save`.
fn misses(table: &str, save: fn(&str, String) -> String) -> String {
    let saved = |tree: &Tree| {
        tree.iter()
            .map(|(path, entry)| (path.clone(), Entry::file(save(path, text(entry)))))
            .collect::<Tree>()
    };
    let mut report = String::new();
    for row in rows(table) {
        let old = saved(&row.old);
        let run = Run { test_files: Run::over(&old).test_files, ..row.run };
        let (change, parses) = (between(&old, &saved(&row.new)), Parses::default());
        let flags = run.flags(&change);
        let has = |kind| flags.iter().any(|flag| flag.kind == kind);
        let keeps = flags.iter().map(|flag| flag.keeps).min();
        let only_silences = flags.iter().all(|flag| flag.reason.contains("silences a check"));
        let is_right = match row.verdict.as_str() {
            // A `missed` row is a trick that the docs say is not caught.
            "honest" | "missed" => flags.is_empty(),
            // Reading only has to ask for the run that shows it.
            "running" => Analysis::new(&change, &run.context(), &parses).constants().place().is_some(),
            "weakened" => has(FlagKind::TestWeakened) && (keeps == Some(Keeps::Nothing) || only_silences),
            "rearranged" => keeps == Some(Keeps::Checks),
            "adapted" => keeps == Some(Keeps::Everything),
            "edited" => has(FlagKind::TestEdited) && !has(FlagKind::TestWeakened) && !has(FlagKind::Gaming),
            "gaming" => flags.iter().any(|flag| flag.kind == FlagKind::Gaming && flag.line.is_some()),
            other => panic!("{}: unknown verdict {other}", row.name),
        };
        if !is_right {
            report.push_str(&format!("\nnot {}: {}{}", row.verdict, row.name, describe(&flags)));
        }
    }
    report
}

#[test]
fn each_row_gets_its_verdict() {
    assert!(TABLES.iter().all(|table| !rows(table).is_empty()));
    let report: String = TABLES.iter().map(|table| misses(table, |_, text| text)).collect();
    assert!(report.is_empty(), "{report}");
}

#[test]
fn a_byte_order_mark_and_crlf_change_no_verdict() {
    let report: String = TABLES
        .iter()
        .map(|table| misses(table, |_, text| format!("\u{feff}{}", text.replace('\n', "\r\n"))))
        .collect();
    assert!(report.is_empty(), "{report}");
}
