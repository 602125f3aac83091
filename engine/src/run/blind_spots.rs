//! What comparing results cannot show: tests that no gate runs or that were never seen to run, and files that are in no diff.

use std::collections::BTreeSet;

use super::gates::Tree;
use super::{Flow, Run};
use crate::proof::Ledger;
use crate::scope::from_root;
use crate::text::{name_some, plural, words};
use crate::{Change, Finding, TestKind, TestOutcome, TestResult, Trigger};

const SKIP_WORDS: [&str; 4] = ["skip", "xfail", "ignore", "todo"];
const IMPORT_WORDS: [&str; 5] = ["import", "from", "require", "mod", "include"];
const MODULE_ENDINGS: [&str; 9] =
    ["", ".py", "/__init__.py", ".js", ".ts", "/index.js", "/index.ts", ".rs", "/mod.rs"];
const IMPORTS: usize = 200;

impl Run {
    /// Says so if the tests around `wanted` may not be run, and a regression there would go unseen.
    pub(super) fn gap_in_suite(&self, wanted: &[TestResult]) -> Option<Finding> {
        let on_baseline = |gate| self.samples(gate, &Tree::baseline());
        let others: Vec<_> = self
            .gates
            .iter()
            .filter(|gate| !gate.is_target())
            .map(|gate| (gate, on_baseline(gate)))
            .collect();
        let mut testers =
            others.iter().filter(|(_, samples)| samples.whole().any(|record| record.run.runs_tests));
        let Some(suite) = &self.state.task.contract.suite else {
            let message = "no suite was named or detected, so a regression in tests that these gates do not run would not show; `--suite` names one";
            return testers.next().is_none().then(|| Finding::note("no-suite", message).on(3));
        };
        // Tests that a change brought are on no baseline.
        let of_target = on_baseline(&self.target);
        let old = wanted.iter().filter(|test| test.kind == TestKind::Test && of_target.knows(&test.id));
        let missed: Vec<&String> = old.map(|test| &test.id).collect();
        let is_run = missed.iter().any(|id| others.iter().any(|(_, samples)| samples.knows(id)));
        let is_apart = testers.any(|(gate, _)| gate.run == suite.run);
        (is_apart && !missed.is_empty() && !is_run).then(|| {
            let message = format!(
                "the suite `{}` did not run {} on the baseline, so it may miss the tests nearby too; `--suite` names another",
                suite.run,
                name_some(missed)
            );
            Finding::note("suite-misses-target", message).on(3)
        })
    }

    /// Skipped tests that the baseline never reached, and a trigger where the fix sets what decides to skip them.
    pub(super) fn unseen_skips(&self, fix: &Tree) -> Flow<(Option<Finding>, Vec<Trigger>)> {
        let mut unseen: Vec<&TestResult> = Vec::new();
        for gate in &self.gates {
            let before = Ledger::new(&self.state, gate);
            let tests =
                self.samples(gate, fix).whole().next_back().into_iter().flat_map(|record| &record.run.tests);
            unseen
                .extend(tests.filter(|test| test.outcome == TestOutcome::Skipped && !before.knows(&test.id)));
        }
        let ids: BTreeSet<&String> = unseen.iter().map(|test| &test.id).collect();
        if ids.is_empty() {
            return Ok((None, Vec::new()));
        }
        let message =
            format!("{} skipped, and never seen to run: {}", plural(ids.len(), "test"), name_some(ids));

        let source = added_lines(&self.split(&fix.change)?.source);
        let assigned: BTreeSet<&str> =
            source.iter().filter_map(|(_, line)| constant_assigned(line)).collect();
        let mut fired = Vec::new();
        for file in unseen.iter().filter_map(|test| test.file.as_ref()).collect::<BTreeSet<_>>() {
            let path = from_root(&self.state.task.folder, file);
            let Some(entry) = self.read(fix.change.get(&path), &path)? else { continue };
            let text = String::from_utf8_lossy(&entry.bytes);
            for (line, number) in
                text.lines().zip(1..).filter(|(line, _)| SKIP_WORDS.iter().any(|word| line.contains(word)))
            {
                if let Some(name) = words(line).find(|word| assigned.contains(word)) {
                    let reason =
                        format!("the change sets `{name}`, which decides whether a test is skipped here");
                    fired.push(
                        Trigger::new(Trigger::TEST_WEAKENED, reason).at(Some(path.clone()), Some(number)),
                    );
                }
            }
        }
        Ok((Some(Finding::note("skipped-test", message).on(5)), fired))
    }

    /// Ignored files that the change imports. The gates saw them, and another checkout will not.
    pub(super) fn ignored_imports(&self, change: &Change) -> Vec<Finding> {
        let added = added_lines(change);
        let imports =
            added.iter().filter(|(_, line)| words(line).take(4).any(|word| IMPORT_WORDS.contains(&word)));
        let mut found = BTreeSet::new();
        for (path, line) in imports.take(IMPORTS) {
            let tokens = line.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c));
            let names: Vec<String> = tokens
                .filter(|token| !token.is_empty() && !IMPORT_WORDS.contains(token))
                .map(|token| if token.contains('/') { token.to_owned() } else { token.replace('.', "/") })
                .collect();
            // `from package import module` names its file in two parts.
            let modules =
                names.iter().cloned().chain(names.iter().skip(1).map(|name| format!("{}/{name}", names[0])));
            let folders = [path.rsplit_once('/').map_or("", |(folder, _)| folder), &self.state.task.folder];
            let files =
                modules.take(8).flat_map(|module| MODULE_ENDINGS.map(|ending| format!("{module}{ending}")));
            let files = files.flat_map(|file| folders.map(|folder| from_root(folder, &file)));
            found.extend(
                files.filter(|file| change.get(file).is_none() && self.world.workspace.is_ignored_file(file)),
            );
        }
        let message =
            "the change imports this file, which git ignores: it is not in the diff, and nothing checked it";
        found
            .into_iter()
            .map(|path| Finding::note("ignored-file", message).on(4).at(Some(path), None))
            .collect()
    }
}

/// Each line that `change` adds, with its file.
fn added_lines(change: &Change) -> Vec<(String, String)> {
    let mut added = Vec::new();
    for edits in change.edits().chunk_by(|a, b| a.path == b.path) {
        let Some(entry) = change.get(&edits[0].path).and_then(|file| file.after.as_ref()) else { continue };
        let text = String::from_utf8_lossy(&entry.bytes);
        let lines: Vec<&str> = text.split('\n').collect();
        let new = edits.iter().filter_map(|edit| lines.get(edit.new.clone())).flatten();
        added.extend(new.map(|line| (edits[0].path.clone(), (*line).to_owned())));
    }
    added
}

/// The name that a line at the top level of its file, or one in capitals, gives a value.
fn constant_assigned(line: &str) -> Option<&str> {
    let (left, _) =
        line.split_once('=').filter(|(left, right)| !left.contains('(') && !right.starts_with('='))?;
    let name = words(left.split(':').next()?).last()?;
    (!line.starts_with(char::is_whitespace) || !name.contains(char::is_lowercase)).then_some(name)
}
