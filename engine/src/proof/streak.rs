//! Point 2: whether the failing tests have passed often enough in a row on one tree.

use std::collections::HashSet;

use super::{Case, History, Ledger, Needs, Samples, Tree};
use crate::text::digest_of_lines;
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
    /// So many more runs are needed, if all pass.
    More { narrowed: bool, runs: u32 },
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

/// What a run of the target on a mended tree may be narrowed to; empty if it has to run whole. A build error stands
/// for the tests that were behind it, which the candidate's whole run names.
pub(super) fn tests_in_question(case: &Case<'_>) -> Result<Vec<TestResult>, Needs> {
    let history = &case.history;
    let (mut tests, errors): (Vec<TestResult>, Vec<TestResult>) =
        case.baseline.only().iter().cloned().partition(|test| test.kind == TestKind::Test);
    if errors.is_empty() {
        return Ok(tests);
    }
    let Some(mended) = history.samples(history.target, case.candidate).whole().next() else {
        return Err(history.experiment(history.target, case.candidate, Purpose::Check).into());
    };
    let before = Ledger::new(history.state, history.target);
    let (wanted, files) =
        (before.wanted_ids(), errors.iter().map(|error| &error.file).collect::<HashSet<_>>());
    let was_behind = |test: &&TestResult| {
        // Where only the change's tests fail to build, an old test that they leave alone has not failed.
        let is_concerned = before.base.tally(&test.id).passed == 0
            || files.contains(&test.file)
            || history.edit_of(&case.tests.change, test).is_some();
        let is_new_here =
            before.failing_tree().tally(&test.id).passed == 0 && !wanted.contains(test.id.as_str());
        test.passed() && test.kind == TestKind::Test && is_new_here && is_concerned
    };
    let named = tests.len();
    tests.extend(mended.run.tests.iter().filter(was_behind).cloned());
    Ok(if tests.len() > named { tests } else { Vec::new() })
}

/// Those tests, if they pass on the candidate when run alone; some need their neighbours. It counts as a repeat.
pub(super) fn narrowing<'a>(case: &Case<'a>) -> Result<&'a [TestResult], Needs> {
    let (history, only) = (&case.history, case.tests_in_question()?);
    if only.is_empty() {
        return Ok(&[]);
    }
    let repeat = history.experiment(history.target, case.candidate, Purpose::Repeat).only(only);
    let (runs, selection) = (history.samples(history.target, case.candidate).runs, repeat.selection());
    let first = runs.iter().find(|record| record.selection == selection);
    Ok(if passes_alone(&case.baseline.failing, only, &first.ok_or(repeat)?.run) { only } else { &[] })
}

/// Whether `run`, which was narrowed to `only`, mends `wanted` and leaves none of those tests out.
pub(super) fn passes_alone(wanted: &[TestResult], only: &[TestResult], run: &GateRun) -> bool {
    all_pass(wanted, run) && (only.is_empty() || all_pass(only, run))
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
    /// `only` is what repeats are narrowed to; `None` if that is not known, as for another release's record.
    pub fn new(wanted: &[TestResult], only: Option<&[TestResult]>, now: &Samples<'_>, required: u32) -> Self {
        let (mut whole_passes, mut narrow_passes, mut narrow_failures) = (0, 0, Vec::new());
        let selection = only.map(|only| digest_of_lines(only.iter().map(|test| &test.id)));
        let only = only.unwrap_or_default();
        for record in &now.runs {
            let run = &record.run;
            // Other narrowed runs were of other tests.
            let is_of_these = match selection {
                Some(_) => record.selection == selection,
                None => record.purpose == Purpose::Repeat || all_pass(wanted, run),
            };
            match run.narrowed {
                false if all_pass(wanted, run) => whole_passes += 1,
                false => return Self::Broken(record.id),
                true if !is_of_these => {}
                true if passes_alone(wanted, only, run) => narrow_passes += 1,
                true => narrow_failures.push(record),
            }
        }
        let whole = |required: u32| match required.saturating_sub(whole_passes) {
            0 => Self::Enough,
            runs => Self::More { narrowed: false, runs },
        };
        let only_lacks_tests =
            |record: &&&GateRecord| record.run.complete && record.run.failures().next().is_none();
        match narrow_failures.first() {
            None => match required.saturating_sub(whole_passes + narrow_passes) {
                0 => Self::Enough,
                // The first shows whether they pass alone at all.
                _ if narrow_passes == 0 && !only.is_empty() => Self::More { narrowed: true, runs: 1 },
                runs => Self::More { narrowed: true, runs },
            },
            Some(record) if narrow_passes > 0 => Self::Broken(record.id),
            // The runner cannot select them, as when an id holds the time.
            Some(_) if narrow_failures.iter().all(only_lacks_tests) => whole(required),
            Some(_) if narrow_failures.len() < ALONE_TRIES as usize => Self::More { narrowed: true, runs: 1 },
            // Bad luck could look the same, so the whole target has to pass twice as often.
            Some(_) => whole(2 * required),
        }
    }
}
