//! All that a check may look at, and what it may ask for.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use super::checks::trimming::{Probe, Trimmed};
use super::gate_results::GateResults;
use super::hunks::Hunks;
use super::{Experiment, Facts, History, Needs, Spoiling, Tree, streak};
use crate::scope::Scope;
use crate::{Baseline, Task, TestResult, Trigger};

/// What a check lacks. The loop supplies it and asks the check again; the audit reports it as missing.
#[derive(Debug)]
pub(crate) enum Need {
    Experiments(Vec<Experiment>),
    /// The tree without its edits to tests.
    Source(Tree),
    /// The tree with its mended tests spoiled.
    Spoiling(Tree),
    /// The tree with its catch-alls and stubs letting failures through.
    Exposure(Tree),
    /// What the tree answers near the mended tests' inputs, beside the tree on which they failed. This runs gates.
    Reach(Tree),
    /// The tree with no other tests in the files of these, where the runner would run whole files.
    Selection(Tree, Vec<TestResult>),
    /// Where the tree sets a constant that decides whether a test in one of these files is skipped.
    SkipSwitches(Tree, Vec<String>),
    /// What the handoff policies say of the candidate before it runs.
    EarlyTriggers,
    /// What they say of a tree whose gates hold.
    Triggers(Tree),
    /// The files that someone else has changed.
    Moved,
}

impl From<Needs> for Need {
    fn from(needs: Needs) -> Self {
        Self::Experiments(needs.0)
    }
}

impl From<Experiment> for Need {
    fn from(experiment: Experiment) -> Self {
        Self::Experiments(vec![experiment])
    }
}

/// Results that several checks share, kept for one pass through the list.
#[derive(Default)]
pub(super) struct Memo {
    pub gate_results: OnceCell<GateResults>,
    pub tests_in_question: OnceCell<Vec<TestResult>>,
    pub hunks: OnceCell<Hunks>,
    /// How each set of units did. Trimming starts again after each experiment, and must not build each tree again.
    pub probes: RefCell<HashMap<(Probe, Vec<usize>), bool>>,
    pub trimmed: OnceCell<Trimmed>,
}

/// One candidate before the proof.
pub(crate) struct Case<'a> {
    pub history: History<'a>,
    pub baseline: &'a Baseline,
    pub scope: &'a Scope,
    pub candidate: &'a Tree,
    /// The candidate's edits to tests, their data and the runner's settings.
    pub tests: &'a Tree,
    /// The tree on which the target failed: the baseline, or that plus tests that the change brought.
    pub failing_tree: &'a Tree,
    pub facts: &'a Facts,
    pub(super) memo: &'a Memo,
}

impl<'a> Case<'a> {
    pub fn task(&self) -> &'a Task {
        &self.history.state.task
    }

    /// Every gate's results on the candidate, as far as they have to be run.
    pub(super) fn gate_results(&self) -> Result<&'a GateResults, Needs> {
        remember(&self.memo.gate_results, || GateResults::of(self))
    }

    /// What had failed, or was behind a build error; empty if the target has to run whole.
    pub(super) fn tests_in_question(&self) -> Result<&'a [TestResult], Needs> {
        remember(&self.memo.tests_in_question, || streak::tests_in_question(self)).map(Vec::as_slice)
    }

    /// The candidate cut down to what is needed.
    pub(super) fn trimmed(&self) -> Result<&'a Trimmed, Need> {
        remember(&self.memo.trimmed, || Trimmed::of(self))
    }

    /// What `verified` vouches for: the trimmed fix and, where the caller holds the change, all of it.
    pub fn shipped(&self) -> Result<Vec<&'a Tree>, Need> {
        let (fix, offered) = (&self.trimmed()?.fix, self.offered()?);
        Ok(if fix.digest == offered.digest { vec![fix] } else { vec![fix, offered] })
    }

    /// The one of those that the evidence describes and that triggers judge.
    pub fn offered(&self) -> Result<&'a Tree, Need> {
        Ok(if self.task().mode.caller_holds_change() { self.candidate } else { &self.trimmed()?.fix })
    }

    pub fn source_of(&self, tree: &Tree) -> Result<&'a Tree, Need> {
        let known = self.facts.sources.get(&tree.digest);
        known.map(|side| &side.0).ok_or_else(|| Need::Source(tree.clone()))
    }

    pub fn spoiling_of(&self, tree: &Tree) -> Result<&'a Spoiling, Need> {
        self.facts.spoilings.get(&tree.digest).ok_or_else(|| Need::Spoiling(tree.clone()))
    }

    pub fn triggers_of(&self, tree: &Tree) -> Result<&'a [Trigger], Need> {
        let known = self.facts.triggers.get(&tree.digest);
        known.map(Vec::as_slice).ok_or_else(|| Need::Triggers(tree.clone()))
    }

    pub fn moved(&self) -> Result<&'a [String], Need> {
        self.facts.moved.as_deref().ok_or(Need::Moved)
    }

    /// An attempt that loses tests is no checkpoint, unless tests may be weakened in this whole run.
    pub fn may_lose_tests(&self) -> bool {
        !self.tests.change.is_empty() && self.task().allows_in_advance(Trigger::TEST_WEAKENED)
    }

    /// Whether the target may be a formatter, and the candidate changes nothing but layout in the tests.
    pub fn only_reformats_tests(&self) -> bool {
        self.baseline.failing.is_empty() && self.facts.analysis.tests_change_only_layout
    }
}

fn remember<T, E>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    match cell.get() {
        Some(known) => Ok(known),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}
