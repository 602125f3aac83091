//! Telling a regression from a test that flips by itself.
//!
//! A failure is excused only if the test is seen both to flip on the baseline and to pass in a whole run of the candidate.
//! Passing on a second try is not enough: a real fault can show only on a fresh tree.

use super::reproduction::RUNS;
use super::{Comparison, History, Ledger, Needs, Samples, Tree, WHOLE};
use crate::{Gate, GateRecord, Purpose, TestKind, TestResult};

/// More runs of a suspect on the candidate: at first, and once it is known to flip on the baseline.
const CANDIDATE_RUNS: (usize, usize) = (4, 12);
/// More runs of it on the baseline: at first, and once it has passed on the candidate.
const BASELINE_RUNS: (usize, usize) = (3, 30);
/// Whole runs made to see a flaky test pass among its neighbours, and cut no run short.
const WHOLE_RUNS: usize = 10;

/// Holds the results of `gate` on `tree` against `before`, once enough has run to excuse what is only flaky.
pub(crate) fn compare(
    history: &History<'_>,
    before: &Ledger<'_>,
    gate: &Gate,
    tree: &Tree,
    purpose: Purpose,
) -> Result<Comparison, Needs> {
    let now = history.samples(gate, tree);
    let (Some(found), Some(first)) = (Comparison::new(before, &now), now.whole().next()) else {
        return Err(history.experiment(gate, tree, purpose).into());
    };
    let reruns = |runs: &[&GateRecord]| {
        runs.iter().filter(|record| record.purpose == Purpose::Flakiness && record.id > first.id).count()
    };
    let rerun = |tree: &Tree, only: &[TestResult]| {
        Err(history.experiment(gate, tree, Purpose::Flakiness).only(only).into())
    };

    let failures = now.whole().flat_map(|record| record.run.failures());
    let suspects: Vec<TestResult> =
        failures.filter(|test| found.broken.contains(&test.id)).cloned().collect();
    let only = if found.broken.contains(WHOLE) { &[] } else { suspects.as_slice() };
    // One that hangs every time is not worth waiting for again and again.
    let keeps_hanging = now.runs.iter().filter(|record| record.run.limit.is_some()).count() >= 2;
    let may_be_flaky = !found.broken.is_empty()
        && !keeps_hanging
        && suspects.iter().all(|test| test.kind == TestKind::Test)
        && found.broken.iter().all(|id| before.passed(id));
    let never_passed: Vec<&String> = found.broken.iter().filter(|id| now.tally(id).passed == 0).collect();
    let all_flip_on_baseline = found.broken.iter().all(|id| before.flips(id));

    let candidate_runs =
        if never_passed.iter().all(|id| before.flips(id)) { CANDIDATE_RUNS.1 } else { CANDIDATE_RUNS.0 };
    if may_be_flaky && !never_passed.is_empty() && reruns(&now.runs) < candidate_runs {
        return rerun(tree, only);
    }
    let baseline_runs = if never_passed.is_empty() { BASELINE_RUNS.1 } else { BASELINE_RUNS.0 };
    if may_be_flaky && !all_flip_on_baseline && reruns(&before.base.runs) < baseline_runs {
        return rerun(&Tree::baseline(), only);
    }
    // It passes alone on both sides, so it may flip only among its neighbours.
    if may_be_flaky && never_passed.is_empty() && !all_flip_on_baseline && before.base.whole().count() < RUNS
    {
        return rerun(&Tree::baseline(), &[]);
    }
    let lacks_only_a_whole_pass = may_be_flaky && never_passed.is_empty() && all_flip_on_baseline;
    let flaky_test_stopped_the_run = found.broken.is_empty()
        && !found.flaky.is_empty()
        && (found.unsound.is_some() || !found.unreached.is_empty());
    if (lacks_only_a_whole_pass || flaky_test_stopped_the_run) && now.whole().count() < WHOLE_RUNS {
        return rerun(tree, &[]);
    }
    // A test or subtest with the time or an address in its name looks lost or new. If so, it also does in a second
    // run of the baseline.
    let has_new_failing_parts =
        suspects.iter().any(|test| !test.failed_parts.is_empty() && !before.passed(&test.id));
    let ids_may_vary = may_only_look_lost(&found, &before.base) || has_new_failing_parts;
    if ids_may_vary && before.base.whole().count() < 2 {
        return rerun(&Tree::baseline(), &[]);
    }
    Ok(found)
}

/// Whether a test that passed in `before` is missed, and no regression settles the verdict anyway.
pub(super) fn may_only_look_lost(found: &Comparison, before: &Samples<'_>) -> bool {
    found.broken.is_empty() && before.passing().any(|id| found.lost.contains(id))
}
