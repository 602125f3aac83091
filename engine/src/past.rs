//! A project's earlier runs, as policies are told of them.

use std::collections::{BTreeMap, BTreeSet};

pub use mendgate_policy::PastRun;

use crate::text::clip;
use crate::{Redactor, RunState, TestOutcome};

/// How many runs a policy is told of.
pub const PAST_RUNS: usize = 50;
/// Of each list of tests in one run.
const TESTS: usize = 200;
const TEXT_BYTES: usize = 1000;

/// Knows a project's earlier runs. It is asked only if a policy asks.
pub trait Past: Send + Sync {
    /// Up to `most` of the latest runs that have ended, newest first. [`RunState::as_past_run`] makes each.
    fn runs(&self, most: usize) -> Vec<PastRun>;
}

impl RunState {
    /// What later runs' policies are told of this one; `None` unless it has ended. `redactor` has its secrets.
    pub fn as_past_run(&self, id: &str, redactor: &Redactor) -> Option<PastRun> {
        let (outcome, diagnosis) = (self.outcome.as_ref()?, self.diagnosis());
        let target = self.gates().into_iter().find(|gate| gate.is_target());
        let failing = self.baseline.iter().flat_map(|baseline| &baseline.failing);
        let run = PastRun {
            id: id.to_owned(),
            mode: self.task.mode.as_str().to_owned(),
            command: target.map(|gate| gate.run.to_string()).unwrap_or_default(),
            status: outcome.status.as_str().to_owned(),
            class: diagnosis.and_then(|diagnosis| diagnosis.class.clone()),
            nature: diagnosis.map(|diagnosis| diagnosis.nature.clone()),
            fingerprint: diagnosis.map(|diagnosis| diagnosis.fingerprint.clone()),
            failing_tests: failing.take(TESTS).map(|test| test.id.clone()).collect(),
            flipped_tests: self.flipped_tests().into_iter().take(TESTS).map(str::to_owned).collect(),
            triggers: outcome.trigger_names(),
            extra: Vec::new(),
        };
        Some(masked(run, redactor))
    }

    /// The tests that ended both ways on the baseline. Only runs of the same tests are compared: one that passes
    /// alone and fails after another depends on their order, which is no chance.
    fn flipped_tests(&self) -> BTreeSet<&str> {
        let shown = self.baseline.as_ref().and_then(|baseline| self.runs.get(baseline.failing_run));
        let on_baseline =
            self.runs.iter().filter(|record| shown.is_some_and(|shown| shown.tree == record.tree));
        let mut first_outcomes = BTreeMap::new();
        let mut flipped = BTreeSet::new();
        for record in on_baseline {
            for test in record.run.tests.iter().filter(|test| test.outcome != TestOutcome::Skipped) {
                let trial = (&record.gate, &record.selection, &test.id);
                if *first_outcomes.entry(trial).or_insert(test.outcome) != test.outcome {
                    flipped.insert(test.id.as_str());
                }
            }
        }
        flipped
    }
}

pub(crate) fn masked(mut run: PastRun, redactor: &Redactor) -> PastRun {
    let tests = run.failing_tests.iter_mut().chain(&mut run.flipped_tests);
    for text in tests.chain([&mut run.id, &mut run.command]) {
        *text = clip(&redactor.redact(text), TEXT_BYTES);
    }
    run
}
