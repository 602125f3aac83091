//! What the [readings](crate::Reading) of one gate say before any fix, and of an attempt beside its checkpoint.

use std::collections::BTreeSet;

use super::{Ledger, Samples};
use crate::{GateRecord, GateRun, Reading, TestKind};

/// One gate's readings before any fix.
pub(super) struct Readings<'a> {
    /// On the project as the run found it, and on that with the tests that were added to see the target fail.
    trees: [Vec<&'a Reading>; 2],
    /// The tests that failed in each red run of the target.
    pub wanted: BTreeSet<&'a str>,
}

impl<'a> Readings<'a> {
    pub fn new(before: &Ledger<'a>) -> Self {
        let trees = before
            .both()
            .map(|samples| samples.whole().filter_map(|record| record.run.reading.as_deref()).collect());
        let red = before.failing_tree().whole().filter(|record| before.is_target && !record.run.is_green());
        let failed = red.filter_map(|record| record.run.reading.as_deref()).map(|reading| {
            reading
                .failures()
                .filter(|test| test.kind == TestKind::Test)
                .map(|test| test.id.as_str())
                .collect()
        });
        Self { trees, wanted: in_each(failed) }
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Reading> {
        self.trees.iter().flatten().copied()
    }

    /// The tests that passed in each run on one of the trees.
    pub fn passing(&self) -> BTreeSet<&'a str> {
        self.trees.iter().flat_map(|runs| in_each(runs.iter().map(|reading| reading.passing()))).collect()
    }

    pub fn failing(&self) -> BTreeSet<&'a str> {
        self.all().flat_map(Reading::failing).collect()
    }

    /// The tests that both passed and failed on one tree.
    fn flipping(&self) -> BTreeSet<&'a str> {
        let of_tree = |runs: &Vec<&'a Reading>| {
            let passed: BTreeSet<&str> = runs.iter().flat_map(|reading| reading.passing()).collect();
            let failed = runs.iter().flat_map(|reading| reading.failing());
            Vec::from_iter(failed.filter(|id| passed.contains(id)))
        };
        self.trees.iter().flat_map(of_tree).collect()
    }

    /// Whether `run` clears a failure of `earlier`, which only a reader could name.
    pub fn show_progress(&self, earlier: &GateRun, run: &GateRun) -> bool {
        let Some((was, now)) = earlier.read_failures().zip(run.reading.as_deref()) else { return false };
        let (failed, fail, pass, flipping) = (was.failing(), now.failing(), now.passing(), self.flipping());
        // A new error can stop a tool before it reaches the old ones, so their absence then proves nothing.
        let has_new_error =
            now.failures().any(|test| test.kind != TestKind::Test && !failed.contains(test.id.as_str()));
        let absence_counts = !has_new_error && (now.complete || now.failures().next().is_some());
        let mut steady = was.failures().filter(|test| !flipping.contains(test.id.as_str()));
        was.has_reader_of(now)
            && run.limit.is_none()
            && steady.any(|test| match test.kind {
                TestKind::Test => pass.contains(test.id.as_str()),
                _ => absence_counts && !fail.contains(test.id.as_str()),
            })
    }

    /// The tests that passed in `earlier`, and do not in `run`. Those that are gone or skipped count unless `may_lose`.
    pub fn set_back<'r>(&self, earlier: &'r Reading, run: &GateRun, may_lose: bool) -> Vec<&'r str> {
        let now = run.reading.as_deref().filter(|now| now.has_reader_of(earlier));
        let (pass, flipping) = (now.map(Reading::passing).unwrap_or_default(), self.flipping());
        let fail = now.map(Reading::failing).unwrap_or_default();
        let is_worse = |id: &&str| if may_lose { fail.contains(id) } else { !pass.contains(id) };
        earlier.passing().into_iter().filter(|id| is_worse(id) && !flipping.contains(id)).collect()
    }
}

fn in_each<'a>(sets: impl Iterator<Item = BTreeSet<&'a str>>) -> BTreeSet<&'a str> {
    sets.reduce(|all, one| &all & &one).unwrap_or_default()
}

/// The runs whose readings count. The other checks excuse any red run among green ones, as that of a flaky gate.
pub(super) fn runs_that_count<'a>(samples: &Samples<'a>) -> Vec<&'a GateRecord> {
    let has_green = samples.whole().any(|record| record.run.is_green());
    samples.whole().filter(|record| record.run.is_green() || !has_green).collect()
}

/// Whether the readings of a gate on a `part` of the candidate are as good as those on the `whole`. If so, nothing
/// speaks against the part that did not speak against the whole.
pub(super) fn reads_as_well(part: &Samples<'_>, whole: &Samples<'_>) -> bool {
    let of_whole =
        Vec::from_iter(runs_that_count(whole).iter().filter_map(|record| record.run.reading.as_deref()));
    let passed = in_each(of_whole.iter().map(|reading| reading.passing()));
    let failed = BTreeSet::from_iter(of_whole.iter().flat_map(|reading| reading.failing()));
    runs_that_count(part).iter().all(|record| match record.run.reading.as_deref() {
        None => of_whole.is_empty(),
        Some(now) => {
            of_whole.iter().all(|was| was.has_reader_of(now) && (now.complete || !was.complete))
                && now.passing().is_superset(&passed)
                && now.failing().is_subset(&failed)
        }
    })
}
