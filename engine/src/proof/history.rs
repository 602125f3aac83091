//! The recorded runs, as the proof reads them.

use std::time::Duration;

use mendgate_diff::from_root;

use super::{Experiment, Needs, Samples, Tree, stand_in};
use crate::{Change, FileChange, Gate, GateRecord, GateRun, Purpose, RunState, TestResult};

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

/// A run's gates and what they have shown so far.
#[derive(Clone, Copy)]
pub(crate) struct History<'a> {
    pub state: &'a RunState,
    /// In the order of running.
    pub gates: &'a [Gate],
    pub target: &'a Gate,
    /// A candidate's runs count from this id on. Earlier ones were made by another process, and the machine may
    /// have changed since.
    pub runs_from: usize,
}

impl<'a> History<'a> {
    /// The runs of `gate` on `tree` that still count.
    pub fn samples(&self, gate: &Gate, tree: &Tree) -> Samples<'a> {
        Samples::of(self.state, &tree.digest, gate.name(), self.first_that_counts(tree))
    }

    /// The id from which the runs on `tree` count.
    pub(super) fn first_that_counts(&self, tree: &Tree) -> usize {
        let tree = tree.digest.as_str();
        let failing_tree = self.state.baseline.as_ref().map(|baseline| baseline.added_tests.digest());
        let is_baseline = tree == Tree::baseline().digest || failing_tree.is_none_or(|digest| digest == tree);
        if is_baseline { self.state.baseline_from } else { self.runs_from }
    }

    /// A whole run of `gate` on `tree`, with the gate's own time. It may be that of the target's [`stand_in`].
    pub fn experiment(&self, gate: &Gate, tree: &Tree, purpose: Purpose) -> Experiment {
        let gate = stand_in::for_run(self, gate, tree, purpose).unwrap_or(gate);
        let seconds = gate.timeout.or(self.state.task.contract.timeout).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let timeout = Duration::from_secs(seconds);
        Experiment { gate: gate.clone(), tree: tree.clone(), only: Vec::new(), purpose, timeout }
    }

    /// The same for a tree that is made to fail, and so may hang. It gets ten times as long as the gate has
    /// needed so far, and half a minute more.
    pub fn probe(&self, gate: &Gate, tree: &Tree, purpose: Purpose) -> Experiment {
        let ended =
            self.state.runs.iter().filter(|record| record.gate == gate.name() && record.run.limit.is_none());
        let patience = ended.map(|record| record.run.duration_ms).max().map(|longest| {
            Duration::from_millis(longest.saturating_mul(10)).saturating_add(Duration::from_secs(30))
        });
        self.experiment(gate, tree, purpose).within(patience)
    }

    /// The latest whole run of `gate` on `tree`, whatever it was made for.
    pub fn whole_run(&self, gate: &Gate, tree: &Tree, purpose: Purpose) -> Result<&'a GateRecord, Needs> {
        let latest = self.samples(gate, tree).whole().next_back();
        latest.ok_or_else(|| self.experiment(gate, tree, purpose).into())
    }

    /// The run of just this experiment.
    pub fn run_of(&self, experiment: Experiment) -> Result<&'a GateRecord, Needs> {
        let made = experiment.find_in(&self.samples(&experiment.gate, &experiment.tree).runs);
        made.ok_or_else(|| experiment.into())
    }

    pub fn result(&self, id: usize) -> &'a GateRun {
        &self.state.runs[id].run
    }

    /// The gate of the run with this id.
    pub fn gate_of(&self, id: usize) -> &'a Gate {
        self.gates.iter().find(|gate| gate.name() == self.state.runs[id].gate).unwrap_or(self.target)
    }

    /// The file of `test`, from the project's root.
    pub fn path_of(&self, test: &TestResult) -> Option<String> {
        Some(from_root(&self.state.task.folder, test.file.as_ref()?))
    }

    /// What `change` does to the file of `test`.
    pub fn edit_of<'c>(&self, change: &'c Change, test: &TestResult) -> Option<&'c FileChange> {
        change.get(&self.path_of(test)?)
    }
}
