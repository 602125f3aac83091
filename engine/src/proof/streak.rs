//! Point 2: whether the failing tests have passed often enough in a row on one tree.

use std::collections::HashSet;

use super::{History, Ledger, Needs, Samples, Tree};
use crate::{Baseline, GateRecord, GateRun, Purpose, TestKind, TestResult};

/// So many failures of the tests alone, with no pass, mean that they need their neighbours.
const ALONE_TRIES: u32 = 3;

/// Where the repeats stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Streak {
    /// They have passed often enough.
    Enough,
    /// The run with this id failed.
    Broken(usize),
    /// Another run is needed.
    More { narrowed: bool },
}

/// Whether everything in `wanted` is mended in `run`. With nothing but the exit code to go by, whether it is green.
pub(crate) fn all_pass(wanted: &[TestResult], run: &GateRun) -> bool {
    if wanted.is_empty() || Ledger::narrowable(wanted).is_empty() && !run.runs_tests {
        return run.is_green() && run.failures().next().is_none();
    }
    let passed: HashSet<&str> =
        run.tests.iter().filter(|test| test.passed()).map(|test| test.id.as_str()).collect();
    let mended = |test: &TestResult| match test.kind {
        TestKind::Test => passed.contains(test.id.as_str()),
        // The tests behind a build error have no ids on the baseline, so all that ran must pass.
        _ => run.is_green() && run.failures().next().is_none() && !passed.is_empty(),
    };
    run.limit.is_none() && wanted.iter().all(mended)
}

/// Whether the failing tests pass on `tree`: once, or for a flaky target as often as a proof needs. `only` is
/// what the target may be narrowed to.
pub(crate) fn mends_target(
    history: &History<'_>,
    baseline: &Baseline,
    tree: &Tree,
    only: &[TestResult],
    purpose: Purpose,
) -> Result<bool, Needs> {
    let experiment = history.probe(history.target, tree, purpose).only(only);
    let (samples, selection) = (history.samples(history.target, tree), experiment.selection());
    let counts = |record: &&&GateRecord| !record.run.narrowed || record.selection == selection;
    let required = if baseline.is_flaky() { baseline.required_passes as usize } else { 1 };
    let runs: Vec<_> = samples.runs.iter().filter(counts).take(required).collect();
    let hung = samples.timed_out.iter().any(|record| record.purpose == purpose);
    if hung || runs.iter().any(|record| !all_pass(&baseline.failing, &record.run)) {
        Ok(false)
    } else if runs.len() < required {
        Err(experiment.into())
    } else {
        Ok(true)
    }
}

impl Streak {
    pub fn new(wanted: &[TestResult], now: &Samples<'_>, required: u32) -> Self {
        let (mut whole_passes, mut narrow_passes, mut narrow_failures) = (0, 0, Vec::new());
        for record in &now.runs {
            // Other narrowed runs were of other tests.
            let counts = !record.run.narrowed || matches!(record.purpose, Purpose::Repeat | Purpose::Trim);
            match (counts, record.run.narrowed, all_pass(wanted, &record.run)) {
                (false, ..) => {}
                (true, false, true) => whole_passes += 1,
                (true, false, false) => return Self::Broken(record.id),
                (true, true, true) => narrow_passes += 1,
                (true, true, false) => narrow_failures.push(record.id),
            }
        }
        match narrow_failures.first() {
            None if whole_passes + narrow_passes >= required => Self::Enough,
            None => Self::More { narrowed: true },
            Some(&id) if narrow_passes > 0 => Self::Broken(id),
            Some(_) if narrow_failures.len() < ALONE_TRIES as usize => Self::More { narrowed: true },
            // Bad luck could look the same, so the whole target has to pass twice as often.
            Some(_) if whole_passes >= 2 * required => Self::Enough,
            Some(_) => Self::More { narrowed: false },
        }
    }
}
