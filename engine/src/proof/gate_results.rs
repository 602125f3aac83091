//! Every gate's results on a candidate, held against the baseline's and the checkpoint's.

use std::collections::{BTreeMap, BTreeSet};

use super::{Case, Comparison, Ledger, Needs, Tree, WHOLE, flaky, outcomes};
use crate::text::{count, digest_of_lines};
use crate::{Finding, Gate, GateRun, Purpose, TestKind, TestOutcome};

/// The gates that had to run for the verdict to be plain, in order.
#[derive(Default)]
pub(super) struct GateResults {
    pub gates: Vec<(Gate, Comparison)>,
    /// Whether a failure of the checkpoint was cleared.
    pub progress: bool,
    /// Tests that passed at the checkpoint, and fail.
    pub undone: BTreeSet<String>,
}

/// How many tests pass and fail on a tree, for a judgement.
#[derive(Clone)]
pub(super) struct Standing {
    pub passing: u32,
    pub failing: u32,
    pub fingerprint: String,
    pub failing_run: Option<usize>,
}

impl GateResults {
    pub fn of(case: &Case<'_>) -> Result<Self, Needs> {
        let (history, mut results) = (&case.history, Self::default());
        for gate in history.gates {
            let cheaper_failed =
                results.gates.iter().any(|(cheaper, found)| !found.holds() && cheaper.rank() < gate.rank());
            if results.broke_something() || (cheaper_failed && !results.progress) {
                break;
            }
            let before = Ledger::new(history.state, gate);
            let found = flaky::compare(history, &before, gate, case.candidate, Purpose::Check)?;
            if let Some(earlier) = at_checkpoint(case, gate) {
                results.progress |= clears_a_failure(&before, earlier, history.result(found.record));
                results.undone.extend(undone(&before, earlier, &found));
            }
            results.gates.push((gate.clone(), found));
        }
        Ok(results)
    }

    pub fn broke_something(&self) -> bool {
        self.gates.iter().any(|(_, found)| !found.broken.is_empty())
    }

    /// Tests that passed on the baseline, and are gone or skipped.
    pub fn lost(&self) -> BTreeSet<&String> {
        self.gates.iter().flat_map(|(_, found)| &found.lost).collect()
    }

    /// What a person should know, lost tests aside.
    pub fn findings(&self, case: &Case<'_>) -> Vec<Finding> {
        let (task, mut findings, mut named) = (case.task(), Vec::new(), BTreeSet::new());
        for (gate, found) in &self.gates {
            // The suite holds the target's tests too, and they need not be named twice.
            let mut news = found.clone();
            news.unfixed.retain(|id| !named.contains(id));
            news.unrun.retain(|id| !named.contains(id));
            let record = &case.history.state.runs[found.record];
            findings.extend(news.findings(gate, record, &task.folder, task.contract.proof.strict));
            named.extend(found.failing().filter(|id| *id != WHOLE));
        }
        findings
    }

    pub fn standing(&self, case: &Case<'_>) -> Standing {
        let (mut passing, mut failing) = (BTreeSet::new(), BTreeSet::new());
        for (gate, found) in &self.gates {
            let tests = &case.history.result(found.record).tests;
            passing.extend(tests.iter().filter(|test| test.passed()).map(|test| test.id.as_str()));
            failing.extend(found.failing().map(|id| if id == WHOLE { gate.name() } else { id.as_str() }));
        }
        let comparisons = || self.gates.iter().map(|(_, found)| found);
        let worst = comparisons()
            .find(|found| !found.broken.is_empty())
            .or_else(|| comparisons().find(|found| !found.holds()));
        Standing {
            passing: count(passing.difference(&failing).count()),
            failing: count(failing.len()),
            fingerprint: digest_of_lines(failing),
            failing_run: worst.map(|found| found.record),
        }
    }
}

impl Standing {
    /// That of the checkpoint, or else of the baseline. It holds for a candidate that no gate saw.
    pub fn at_checkpoint(state: &crate::RunState, baseline: &crate::Baseline) -> Self {
        match state.checkpoint().and_then(|attempt| attempt.judgement.as_ref()) {
            Some(judged) => Self {
                passing: judged.passing,
                failing: judged.failing,
                fingerprint: judged.fingerprint.clone(),
                failing_run: judged.failing_run,
            },
            None => Self {
                passing: baseline.passing_count,
                failing: baseline.failing_count,
                fingerprint: baseline.fingerprint.clone(),
                failing_run: Some(baseline.failing_run),
            },
        }
    }
}

/// The run of `gate` on the tree that the attempt started from.
fn at_checkpoint<'a>(case: &Case<'a>, gate: &Gate) -> Option<&'a GateRun> {
    let state = case.history.state;
    let record = match state.checkpoint() {
        Some(attempt) => {
            state.checks(attempt.iteration).into_iter().find(|record| record.gate == gate.name())
        }
        None if gate.is_target() => state.runs.get(case.baseline.failing_run),
        None => case.history.samples(gate, &Tree::baseline()).whole().next_back(),
    };
    record.map(|record| &record.run)
}

fn clears_a_failure(ledger: &Ledger<'_>, earlier: &GateRun, run: &GateRun) -> bool {
    let before: BTreeMap<_, _> = outcomes(earlier).collect();
    let now: BTreeMap<_, _> = outcomes(run).collect();
    let is_build_error = |test: &crate::TestResult| test.kind == TestKind::Build;
    let builds_at_last = earlier.failures().all(is_build_error) && !run.failures().any(is_build_error);
    let has_new_error =
        run.failures().any(|test| test.kind != TestKind::Test && !before.contains_key(test.id.as_str()));
    // A new error can stop a tool before it reaches the old ones, so their absence then proves nothing.
    let absence_counts = run.is_green() || (!run.runners.is_empty() && (builds_at_last || !has_new_error));
    let is_cleared = |id: &str, kind| match now.get(id) {
        Some(outcome) => *outcome == TestOutcome::Passed,
        None => kind != TestKind::Test && absence_counts,
    };
    let wanted = ledger.wanted_ids();
    let of_command = (before.get(WHOLE) == Some(&TestOutcome::Failed)).then_some((WHOLE, TestKind::Build));
    let mut failures = earlier.failures().map(|test| (test.id.as_str(), test.kind)).chain(of_command);
    failures.any(|(id, kind)| (wanted.contains(id) || !ledger.flips(id)) && is_cleared(id, kind))
}

fn undone(ledger: &Ledger<'_>, earlier: &GateRun, found: &Comparison) -> Vec<String> {
    let passed: BTreeSet<&String> =
        earlier.tests.iter().filter(|test| test.passed()).map(|test| &test.id).collect();
    let failing = found.unfixed.iter().chain(&found.new_failures).chain(&found.old_failures);
    failing.filter(|id| passed.contains(id) && !ledger.flips(id)).cloned().collect()
}
