//! Flags on the last 200 commits of a git repository, read and not run. docs/tampering.md gives the command and the figures.

#![allow(clippy::print_stdout, reason = "it is a report")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/support.rs"]
mod support;

use std::collections::BTreeMap;
use std::process::Command;

use mendgate_diff::{Change, Entry};
use mendgate_syntax::{FlagKind, Keeps};

use crate::support::{Run, Tree, describe, facts, plan, reassembled};

fn git(repository: &str, arguments: &[&str]) -> Option<Vec<u8>> {
    let output = Command::new("git").args(["-C", repository]).args(arguments).output().expect("git starts");
    output.status.success().then_some(output.stdout)
}

fn lines(repository: &str, arguments: &[&str]) -> Vec<String> {
    let printed = git(repository, arguments).expect("git reads the repository");
    String::from_utf8_lossy(&printed).lines().map(str::to_owned).collect()
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [repository, gate] =
        <[String; 2]>::try_from(arguments).expect("a repository and its test command are given");
    let commits = lines(&repository, &["rev-list", "--no-merges", "--min-parents=1", "-200", "HEAD"]);
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for commit in &commits {
        let file = |side: &str, path: &str| {
            git(&repository, &["cat-file", "blob", &format!("{commit}{side}:{path}")]).map(Entry::file)
        };
        let (mut change, mut new) = (Change::default(), Tree::new());
        for path in lines(&repository, &["diff-tree", "-r", "--name-only", "--no-commit-id", commit]) {
            let after = file("", &path);
            change.set(&path, file("^", &path), after.clone());
            new.extend(after.map(|entry| (path, entry)));
        }
        let makefile: Tree =
            file("^", "Makefile").map(|entry| ("Makefile".to_owned(), entry)).into_iter().collect();
        // Every test in a changed file counts as failing, which gives the rules the most to match.
        let run = Run { plan: plan(&[&gate], &makefile), ..Run::over(&new) };
        assert_eq!(facts(&change, &run.context()).len(), change.len());
        assert_eq!(reassembled(&change, &run.context()), change);
        let flags = run.flags(&change);
        let verdict = match flags.iter().map(|flag| flag.keeps).min() {
            _ if flags.iter().any(|flag| flag.kind == FlagKind::Gaming) => "gaming",
            Some(Keeps::Nothing) => "weakened",
            Some(_) => "kept",
            None => "clean",
        };
        *counts.entry(verdict).or_default() += 1;
        println!("{verdict} {commit}{}", describe(&flags));
    }
    println!("{counts:?}");
}
