//! What the recorded runs say of each test, tree by tree.

use std::collections::{BTreeMap, HashSet};

use super::stand_in;
use crate::{Change, Gate, GateRecord, GateRun, Mode, Purpose, RunState, TestKind, TestOutcome, TestResult};

/// The id that stands for a command itself, where its results do not account for its exit code.
pub(crate) const WHOLE: &str = "";

/// Each result of `run`, and the command's own where it adds something.
pub(crate) fn outcomes(run: &GateRun) -> impl Iterator<Item = (&str, TestOutcome)> {
    let own = if run.limit.is_some() {
        Some(TestOutcome::Failed)
    } else if run.narrowed {
        // Part of a suite may miss, say, a coverage threshold that the whole would meet.
        None
    } else if run.is_green() {
        Some(TestOutcome::Passed)
    } else {
        run.failures().next().is_none().then_some(TestOutcome::Failed)
    };
    run.tests.iter().map(|test| (test.id.as_str(), test.outcome)).chain(own.map(|outcome| (WHOLE, outcome)))
}

/// How one test ended over several runs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub passed: u32,
    pub failed: u32,
    /// How many of those passes and failures were in runs that were not narrowed.
    pub passed_whole: u32,
    pub failed_whole: u32,
    /// In how many runs that left nothing out it passed or failed.
    ran_in_complete: usize,
}

impl Tally {
    /// Passing alone and failing among its neighbours, or the reverse, is no flip: that test is steady.
    pub fn flips(self) -> bool {
        let narrowed = (self.passed - self.passed_whole, self.failed - self.failed_whole);
        [(self.passed_whole, self.failed_whole), narrowed]
            .iter()
            .any(|(passed, failed)| *passed > 0 && *failed > 0)
    }
}

/// The runs of one gate on one tree.
#[derive(Debug, Default)]
pub(crate) struct Samples<'a> {
    pub runs: Vec<&'a GateRecord>,
    /// Probes that ran out of the short time that they were given. They say nothing of any test.
    pub timed_out: Vec<&'a GateRecord>,
    /// Runs of unusual selections. A test that ends otherwise in one has not flipped, so they are in no tally.
    pub reordered: Vec<&'a GateRecord>,
    tallies: BTreeMap<&'a str, Tally>,
    complete_runs: usize,
}

impl<'a> Samples<'a> {
    /// Leaves out runs before `from`.
    pub fn of(state: &'a RunState, tree: &str, gate: &str, from: usize) -> Self {
        let ids = state.runs_by_tree.get(tree).into_iter().flatten().filter(|&&id| id >= from);
        let mut samples = Self::default();
        let mut stand_in = stand_in::on_tree(state, gate, tree);
        for record in ids.map(|&id| &state.runs[id]) {
            if record.gate != gate && stand_in.as_ref() != Some(&record.gate) {
                continue;
            }
            if record.purpose == Purpose::Reorder {
                samples.reordered.push(record);
                continue;
            }
            // From its own first whole run on, the target speaks for itself.
            stand_in.take_if(|_| record.gate == gate && !record.run.narrowed);
            if matches!(record.purpose, Purpose::Trial | Purpose::Trim) && record.run.timed_out() {
                samples.timed_out.push(record);
                continue;
            }
            let complete = usize::from(record.run.complete && !record.run.narrowed);
            samples.complete_runs += complete;
            for (id, outcome) in outcomes(&record.run) {
                let tally = samples.tallies.entry(id).or_default();
                let (all, whole) = match outcome {
                    TestOutcome::Passed => (&mut tally.passed, &mut tally.passed_whole),
                    TestOutcome::Failed => (&mut tally.failed, &mut tally.failed_whole),
                    TestOutcome::Skipped => continue,
                };
                *all += 1;
                *whole += u32::from(!record.run.narrowed);
                tally.ran_in_complete += complete;
            }
            samples.runs.push(record);
        }
        samples
    }

    pub fn tally(&self, id: &str) -> Tally {
        self.tallies.get(id).copied().unwrap_or_default()
    }

    pub fn knows(&self, id: &str) -> bool {
        self.tallies.contains_key(id)
    }

    /// Whether just one of several runs that left nothing out had this id, as when it holds the time.
    pub fn is_seen_once(&self, id: &str) -> bool {
        self.complete_runs > 1 && self.tally(id).ran_in_complete == 1
    }

    pub fn tallies(&self) -> impl Iterator<Item = (&'a str, Tally)> {
        self.tallies.iter().map(|(id, tally)| (*id, *tally))
    }

    /// The runs that were not narrowed to some tests.
    pub fn whole(&self) -> impl DoubleEndedIterator<Item = &'a GateRecord> {
        self.runs.iter().copied().filter(|record| !record.run.narrowed)
    }

    /// Tests that passed, except those that come and go, as one with a random number in its name does.
    pub fn passing(&self) -> impl Iterator<Item = &'a str> {
        let steady = |tally: &Tally| tally.passed > 0 && tally.ran_in_complete == self.complete_runs;
        self.tallies().filter(move |(id, tally)| *id != WHOLE && steady(tally)).map(|(id, _)| id)
    }
}

/// What one gate showed before any fix.
pub(crate) struct Ledger<'a> {
    /// Whether the gate has to end green. Under `check` none has, since old failures may stay.
    pub is_target: bool,
    /// On the project as the run found it.
    pub base: Samples<'a>,
    /// For the target, on that plus the tests that were added to see it fail.
    pub with_tests: Samples<'a>,
    /// What must be mended.
    pub wanted: &'a [TestResult],
}

impl<'a> Ledger<'a> {
    pub fn new(state: &'a RunState, gate: &Gate) -> Self {
        let mut ledger = Self::of_original_tests(state, gate);
        if let Some(baseline) = state.baseline.as_ref().filter(|baseline| !baseline.added_tests.is_empty()) {
            // Other gates run on that tree only to see new tests fail, which must not excuse their failing later.
            if gate.is_target() {
                ledger.with_tests =
                    Samples::of(state, baseline.added_tests.digest(), gate.name(), state.baseline_from);
            }
            ledger.is_target = gate.is_target() && state.task.mode != Mode::Check;
            ledger.wanted = &baseline.failing;
        }
        ledger
    }

    /// Knows nothing of tests that the change brought, even if the target's failure is among them.
    pub fn of_original_tests(state: &'a RunState, gate: &Gate) -> Self {
        let baseline = state.baseline.as_ref().filter(|baseline| baseline.added_tests.is_empty());
        Self {
            is_target: gate.is_target() && baseline.is_some() && state.task.mode != Mode::Check,
            base: Samples::of(state, &Change::default().digest(), gate.name(), state.baseline_from),
            with_tests: Samples::default(),
            wanted: baseline.map_or(&[], |baseline| &baseline.failing),
        }
    }

    /// The runs on the tree on which the target failed.
    pub fn failing_tree(&self) -> &Samples<'a> {
        if self.with_tests.runs.is_empty() { &self.base } else { &self.with_tests }
    }

    pub fn both(&self) -> [&Samples<'a>; 2] {
        [&self.base, &self.with_tests]
    }

    pub fn flips(&self, id: &str) -> bool {
        self.both().iter().any(|samples| samples.tally(id).flips())
    }

    pub fn passed(&self, id: &str) -> bool {
        self.both().iter().any(|samples| samples.tally(id).passed > 0)
    }

    pub fn knows(&self, id: &str) -> bool {
        self.both().iter().any(|samples| samples.knows(id))
    }

    pub fn whole_runs(&self) -> impl Iterator<Item = &'a GateRun> {
        self.base.whole().chain(self.with_tests.whole()).map(|record| &record.run)
    }

    /// Also the narrowed ones, which may be all that the change's own tests have had.
    pub fn runs(&self) -> impl Iterator<Item = &'a GateRun> {
        self.base.runs.iter().chain(&self.with_tests.runs).map(|record| &record.run)
    }

    pub fn wanted_ids(&self) -> HashSet<&'a str> {
        self.wanted.iter().map(|test| test.id.as_str()).collect()
    }

    /// The tests to which a run of the target can be narrowed; empty if it has to run whole.
    pub fn narrowable(wanted: &[TestResult]) -> &[TestResult] {
        if wanted.iter().all(|test| test.kind == TestKind::Test) { wanted } else { &[] }
    }
}
