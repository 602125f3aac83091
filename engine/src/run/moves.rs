//! Tests and diagnostics whose ids change because a change moves them: to another file or module, or down a table.
//!
//! They keep the baseline's ids. That says nothing about whether a test is still the same one: reading the diff
//! and running the baseline's own tests see to that.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Run;
use super::gates::Tree;
use crate::scope::from_root;
use crate::{Change, FileChange, Gate, GateRun, Purpose, TestKind, TestResult};

impl Run {
    /// Gives each result that is new in `run` the id of one like it that is gone. `asked` is what it was narrowed to.
    pub(super) fn restore_ids(&self, gate: &Gate, tree: &Tree, asked: &[TestResult], run: &mut GateRun) {
        if !run.tests.iter().any(|test| self.edits(tree, test)) {
            return;
        }
        let baseline = self.samples(gate, &Tree::baseline());
        let before =
            baseline.whole().flat_map(|record| &record.run.tests).filter(|test| self.edits(tree, test));
        let before: BTreeMap<&str, &TestResult> = before.map(|test| (test.id.as_str(), test)).collect();
        let mut new: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, test) in run.tests.iter().enumerate() {
            if self.edits(tree, test) && !before.contains_key(test.id.as_str()) {
                likeness(test).into_iter().for_each(|likeness| new.entry(likeness).or_default().push(at));
            }
        }
        let present: HashSet<&str> = run.tests.iter().map(|test| test.id.as_str()).collect();
        let was_due = |id: &str| !run.narrowed || asked.iter().any(|test| test.id == id);
        // Nothing reads or reruns a diagnostic, so only its whole file's going shows that it moved.
        let may_move = |test: &TestResult| {
            test.kind == TestKind::Test
                || self.edit_of(&tree.change, test).is_some_and(|file| file.after.is_none())
        };
        let gone =
            before.iter().rev().filter(|(id, test)| !present.contains(*id) && was_due(id) && may_move(test));
        let pairs: Vec<(usize, &str)> =
            gone.filter_map(|(id, test)| Some((new.get_mut(&likeness(test)?)?.pop()?, *id))).collect();
        for (at, id) in pairs {
            let test = &mut run.tests[at];
            test.present_id = Some(std::mem::replace(&mut test.id, id.to_owned()));
        }
    }

    /// `tests`, each with the file and present id that it has on `tree`, as far as the last check showed.
    pub(super) fn where_now(&self, gate: &Gate, tree: &Tree, tests: &[TestResult]) -> Vec<TestResult> {
        let baseline = Tree::baseline().digest;
        let last_check = self.state.runs.iter().rfind(|record| {
            matches!(record.purpose, Purpose::Check | Purpose::Reproduce)
                && record.gate == gate.name()
                && !record.run.narrowed
                && record.tree != baseline
        });
        let moved = last_check.iter().flat_map(|record| &record.run.tests);
        let moved = moved.filter(|test| test.present_id.is_some() && self.edits(tree, test));
        let moved: HashMap<&String, &TestResult> = moved.map(|test| (&test.id, test)).collect();
        let place = |test: &TestResult| match moved.get(&test.id) {
            Some(now) => TestResult {
                present_id: now.present_id.clone(),
                file: now.file.clone(),
                line: None,
                ..test.clone()
            },
            None => test.clone(),
        };
        tests.iter().map(place).collect()
    }

    fn edits(&self, tree: &Tree, test: &TestResult) -> bool {
        self.edit_of(&tree.change, test).is_some()
    }

    /// What `change` does to the file of `test`.
    pub(super) fn edit_of<'a>(&self, change: &'a Change, test: &TestResult) -> Option<&'a FileChange> {
        change.get(&from_root(&self.state.task.folder, test.file.as_ref()?))
    }
}

/// What stays the same of a result that moves.
fn likeness(test: &TestResult) -> Option<String> {
    match test.kind {
        TestKind::Test => {
            let parameters = test.id.split_once('[').map_or("", |(_, parameters)| parameters);
            Some(format!("test {} {}", test.name, without_row_numbers(parameters)))
        }
        TestKind::Diagnostic => {
            Some(format!("diagnostic {}", test.id.replacen(test.file.as_deref()?, "", 1)))
        }
        TestKind::Build => None,
    }
}

/// pytest names a parameter that is no plain value by its row: `items3`.
fn without_row_numbers(parameters: &str) -> String {
    let parts =
        parameters.trim_end_matches(']').split('-').map(|part| match part.starts_with(char::is_alphabetic) {
            true => part.trim_end_matches(|c: char| c.is_ascii_digit()),
            false => part,
        });
    parts.collect::<Vec<_>>().join("-")
}
