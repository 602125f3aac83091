//! Every gate's results on a candidate, held against the baseline's and the checkpoint's.

use std::collections::{BTreeMap, BTreeSet};

use super::checks::original_tests;
use super::readings::Readings;
use super::{Case, Comparison, Ledger, Needs, Tree, WHOLE, flaky, outcomes};
use crate::text::{clip, count, digest_of_lines, name_some, plural};
use crate::{Finding, Gate, GateRun, Purpose, TestKind, TestOutcome, TestResult, codes};

/// The gates that had to run for the verdict to be plain, in order.
#[derive(Default)]
pub(super) struct GateResults {
    pub gates: Vec<(Gate, Comparison)>,
    /// Whether a failure of the checkpoint was cleared.
    pub progress: bool,
    /// Tests that passed at the checkpoint, and fail.
    pub undone: BTreeSet<String>,
    /// The same by the word of readers, in words. It counts only against a candidate that fails anyway.
    pub set_back: Vec<Finding>,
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
            if history.samples(gate, case.candidate).whole().next().is_none() {
                return Err(first_runs(case, gate));
            }
            let found = flaky::compare(history, &before, gate, case.candidate, Purpose::Check)?;
            // A test that the change brought can have another id in each run too.
            let is_brought = found.lost.iter().any(|id| !before.base.knows(id));
            if is_brought
                && flaky::may_only_look_lost(&found, &before.with_tests)
                && before.with_tests.whole().count() < 2
            {
                return Err(history.experiment(gate, case.failing_tree, Purpose::Flakiness).into());
            }
            if let Some(earlier) = at_checkpoint(case, gate) {
                results.progress |= clears_a_failure(&before, earlier, history.result(found.record));
                results.undone.extend(undone(&before, earlier, &found));
                results.add_readings(case, &Readings::new(&before), earlier, history.result(found.record));
            }
            results.gates.push((gate.clone(), found));
        }
        Ok(results)
    }

    fn add_readings(&mut self, case: &Case<'_>, before: &Readings<'_>, earlier: &GateRun, run: &GateRun) {
        let Some(was) = earlier.reading.as_deref() else { return };
        self.progress |= before.show_progress(earlier, run);
        let worse = before.set_back(was, run, case.may_lose_tests());
        if !worse.is_empty() {
            let (tests, word) = (plural(worse.len(), "test"), was.whose_word());
            let message = format!("{tests} that had passed no longer passing, {word}: {}", name_some(worse));
            self.set_back.push(Finding::blocker(codes::REGRESSION, message));
        }
    }

    pub fn broke_something(&self) -> bool {
        self.gates.iter().any(|(_, found)| !found.broken.is_empty())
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
            findings.extend(changed_failures(case, gate, found));
            named.extend(found.failing().filter(|id| *id != WHOLE));
        }
        findings
    }

    pub fn standing(&self, case: &Case<'_>) -> Standing {
        let (mut passing, mut failing) = (BTreeSet::new(), BTreeSet::new());
        for (gate, found) in &self.gates {
            let run = case.history.result(found.record);
            passing.extend(run.tests.iter().filter(|test| test.passed()).map(|test| test.id.as_str()));
            passing.extend(run.read_passes());
            for id in found.failing() {
                failing.extend(if id == WHOLE { run.failing_as(gate.name()) } else { vec![id.as_str()] });
            }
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

/// The first run of `gate` on the candidate. A change that is judged once is likely to pass, so the runs that would
/// come next are asked for beside it: the other gates of its tier and, after the last tier, the baseline's own tests.
/// A repairer's attempt often fails, and would waste them.
fn first_runs(case: &Case<'_>, gate: &Gate) -> Needs {
    let history = &case.history;
    let first = history.experiment(gate, case.candidate, Purpose::Check);
    if !case.task().mode.has_one_attempt() {
        return first.into();
    }
    let of_tier = history.gates.iter().filter(|other| other.rank() == gate.rank());
    let checks = of_tier.map(|gate| history.whole_run(gate, case.candidate, Purpose::Check).map(drop));
    let is_last = history.gates.last().is_some_and(|last| last.rank() == gate.rank());
    let originals = is_last.then(|| original_tests::whole_runs(case));
    Needs::all(checks.chain(originals)).err().unwrap_or_else(|| first.into())
}

/// A test that stays red can hide a new fault, so a person is told where it fails in another way.
fn changed_failures(case: &Case<'_>, gate: &Gate, found: &Comparison) -> Vec<Finding> {
    const MOST: usize = 5;
    let before = Ledger::new(case.history.state, gate);
    let earlier: Vec<&TestResult> = before.whole_runs().flat_map(GateRun::failures).collect();
    let is_changed = |now: &&TestResult| {
        let mut own = earlier.iter().filter(|was| was.id == now.id);
        found.old_failures.contains(&now.id)
            && own.all(|was| was.line != now.line && was.message != now.message)
    };
    let note = |now: &TestResult| {
        let said = clip(now.message.lines().next().unwrap_or_default(), 200);
        let message = format!("`{}` was red on the baseline, and now fails in another way: {said}", now.id);
        Finding::note(codes::CHANGED_FAILURE, message).at(case.history.path_of(now), now.line)
    };
    case.history.result(found.record).failures().filter(is_changed).take(MOST).map(note).collect()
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
    let is_build_error = |test: &TestResult| test.kind == TestKind::Build;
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
