//! Telling a regression from a test that flips by itself.
//!
//! A failure is excused only if the test is seen both to flip on the baseline and to pass in a whole run of the candidate.
//! Passing on a second try is not enough: a real fault can show only on a fresh tree.

use super::gates::Tree;
use super::{Flow, Run};
use crate::proof::{Comparison, Ledger, WHOLE};
use crate::{Fault, Gate, Purpose, TestKind, TestResult};

/// More runs of a suspect on the candidate: at first, and once it is known to flip on the baseline.
const CANDIDATE_RUNS: (usize, usize) = (4, 12);
/// More runs of it on the baseline: at first, and once it has passed on the candidate.
const BASELINE_RUNS: (usize, usize) = (3, 30);
/// Whole runs made to see a flaky test pass among its neighbours, and cut no run short.
const WHOLE_RUNS: usize = 10;

/// Which baseline a tree is held against.
pub(super) type LedgerOf = for<'a> fn(&'a crate::RunState, &Gate) -> Ledger<'a>;

impl Run {
    /// Runs `gate` on `tree` unless that was done, and holds the results against the baseline's.
    pub(super) fn compare(&mut self, gate: &Gate, tree: &Tree, purpose: Purpose) -> Flow<Comparison> {
        self.compare_with(|state, gate| Ledger::new(state, gate), gate, tree, purpose)
    }

    pub(super) fn compare_with(
        &mut self,
        ledger: LedgerOf,
        gate: &Gate,
        tree: &Tree,
        purpose: Purpose,
    ) -> Flow<Comparison> {
        self.whole_run(gate, tree, purpose)?;
        let (mut on_candidate, mut on_baseline, mut whole, mut ids_checked) = (0, 0, 1, false);
        loop {
            let found = self.comparison(ledger, gate, tree)?;
            let (before, now) = (ledger(&self.state, gate), self.samples(gate, tree));
            let failures = now.whole().flat_map(|record| record.run.failures());
            let suspects: Vec<TestResult> =
                failures.filter(|test| found.broken.contains(&test.id)).cloned().collect();
            let can_flip = suspects.iter().all(|test| test.kind == TestKind::Test)
                && found.broken.iter().all(|id| before.passed(id));
            let has_failed_parts =
                suspects.iter().any(|test| !test.failed_parts.is_empty() && !before.passed(&test.id));
            let only = if found.broken.contains(WHOLE) { &[] } else { suspects.as_slice() };
            let never_passed: Vec<&String> =
                found.broken.iter().filter(|id| now.tally(id).passed == 0).collect();
            let candidate_runs = if never_passed.iter().all(|id| before.flips(id)) {
                CANDIDATE_RUNS.1
            } else {
                CANDIDATE_RUNS.0
            };
            let baseline_runs = if never_passed.is_empty() { BASELINE_RUNS.1 } else { BASELINE_RUNS.0 };
            // One that hangs every time is not worth waiting for again and again.
            let can_flip =
                can_flip && now.runs.iter().filter(|record| record.run.limit.is_some()).count() < 2;
            let may_be_excused = can_flip
                && !found.broken.is_empty()
                && never_passed.is_empty()
                && found.broken.iter().all(|id| before.flips(id));
            let cut_short = found.broken.is_empty()
                && !found.flaky.is_empty()
                && (found.unsound.is_some() || !found.unreached.is_empty());

            if can_flip && !never_passed.is_empty() && on_candidate < candidate_runs {
                on_candidate += 1;
                self.run_gate(gate, tree, Purpose::Flakiness, only)?;
            } else if can_flip
                && found.broken.iter().any(|id| !before.flips(id))
                && on_baseline < baseline_runs
            {
                on_baseline += 1;
                self.run_gate(gate, &Tree::baseline(), Purpose::Flakiness, only)?;
            } else if (may_be_excused || cut_short) && whole < WHOLE_RUNS {
                whole += 1;
                self.run_gate(gate, tree, Purpose::Flakiness, &[])?;
            } else if (found.holds() && !found.lost.is_empty() || has_failed_parts)
                && !ids_checked
                && before.base.whole().count() < 2
            {
                // A test or subtest with the time or an address in its name is gone on the baseline's next run too.
                ids_checked = true;
                self.run_gate(gate, &Tree::baseline(), Purpose::Flakiness, &[])?;
            } else {
                return Ok(found);
            }
        }
    }

    pub(super) fn comparison(&self, ledger: LedgerOf, gate: &Gate, tree: &Tree) -> Result<Comparison, Fault> {
        Comparison::new(&ledger(&self.state, gate), &self.samples(gate, tree)).ok_or_else(|| {
            Fault::new("gate-runner", format!("`{}` gave no whole run when asked for one", gate.run))
        })
    }
}
