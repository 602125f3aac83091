//! What has to be mended, and how often it fails.

use std::collections::{BTreeMap, HashSet};

use super::RUNS;
use crate::proof::{Experiment, History, Ledger, Needs, Samples, Tree, WHOLE};
use crate::text::count;
use crate::{Baseline, GateRecord, GateRun, Judgement, Purpose, TestKind, TestResult, Verdict};

/// Failures in a row after which a test is no longer suspected of being flaky.
const STEADY_FAILURES: u32 = 7;
/// Runs that measure how often a flaky target fails, and the most that are made to see it fail a second time.
const SAMPLES: (usize, usize) = (20, 60);

/// What has to be mended, and how it behaved.
pub(crate) struct Failure {
    pub wanted: Vec<TestResult>,
    pub runs: u32,
    pub failed_runs: u32,
    /// Whether it failed too seldom for passes to prove a fix.
    pub is_too_rare: bool,
    /// Whether `wanted` also fail with no others run.
    pub fails_alone: bool,
}

impl Failure {
    /// What `check` starts from.
    pub const NONE: Self =
        Self { wanted: Vec::new(), runs: 0, failed_runs: 0, is_too_rare: false, fails_alone: false };

    /// Failures that are steady are what must be mended. Failing that, those that come and go are.
    pub fn measure(history: &History<'_>, tree: &Tree) -> Result<Self, Needs> {
        let samples = history.samples(history.target, tree);
        let runs = count(samples.whole().count());
        if (runs as usize) < RUNS {
            let whole = history.experiment(history.target, tree, Purpose::Reproduce);
            return Self::steady_alone(history, tree)?
                .ok_or_else(|| Needs::times(RUNS - runs as usize, whole));
        }
        let failure =
            |wanted, failed_runs| Self { wanted, runs, failed_runs, is_too_rare: false, fails_alone: false };
        let failed = failed_tests(samples.whole());
        let passed = passed_whole(history, tree);
        let never_passes =
            |test: &TestResult| !passed.contains(test.id.as_str()) && !samples.tally(&test.id).flips();
        let always_red = samples.whole().all(|record| !record.run.is_green());
        let fails_with_no_test = failed.is_empty() && samples.tally(WHOLE).failed > 0;
        if always_red && (failed.iter().any(never_passes) || fails_with_no_test) {
            let is_steady =
                |test: &TestResult| !samples.tally(&test.id).flips() && !samples.is_seen_once(&test.id);
            return Ok(failure(failed.into_iter().filter(is_steady).collect(), runs));
        }

        let flaky = Ledger::narrowable(&failed);
        let failures_of = |test: &TestResult| samples.tally(&test.id).failed_whole;
        let twice: Vec<TestResult> = flaky.iter().filter(|test| failures_of(test) >= 2).cloned().collect();
        let red_runs = count(samples.whole().filter(|record| !record.run.is_green()).count());
        let rarest = if flaky.is_empty() {
            Some(red_runs).filter(|red| *red >= 2)
        } else {
            twice.iter().map(failures_of).min()
        };
        match rarest {
            Some(rarest) if runs as usize >= SAMPLES.0 => Ok(failure(twice, rarest)),
            _ if runs as usize >= SAMPLES.1 => Ok(Self { is_too_rare: true, ..failure(flaky.to_vec(), 1) }),
            // Whole, since its neighbours may be what makes a test flip.
            _ => Err(Needs::times(
                SAMPLES.0.saturating_sub(runs as usize),
                history.experiment(history.target, tree, Purpose::Flakiness),
            )),
        }
    }

    /// The failure, if all that failed once fails every time that it is run alone. Anything else needs whole runs to
    /// explain it: a test that passes may be flaky or need its neighbours, and one that is absent may have another id.
    pub(super) fn steady_alone(history: &History<'_>, tree: &Tree) -> Result<Option<Self>, Needs> {
        let samples = history.samples(history.target, tree);
        let Some(first) = samples.whole().next().or(samples.runs.first().copied()) else { return Ok(None) };
        let (wanted, passed) = (failed_tests([first].into_iter()), passed_whole(history, tree));
        if !is_worth_narrowing(&wanted, &first.run)
            || wanted.iter().any(|test| passed.contains(test.id.as_str()))
        {
            return Ok(None);
        }
        let experiment = history.experiment(history.target, tree, Purpose::Reproduce).only(&wanted);
        let mut runs = runs_alone(&samples, &experiment);
        runs.extend(samples.whole().chain([first]));
        runs.sort_by_key(|record| record.id);
        runs.dedup_by_key(|record| record.id);
        if !runs.iter().all(|record| all_fail(&wanted, &record.run)) {
            return Ok(None);
        }
        if runs.len() < RUNS {
            return Err(Needs::times(RUNS - runs.len(), experiment));
        }
        let runs = count(runs.len());
        Ok(Some(Self { wanted, runs, failed_runs: runs, is_too_rare: false, fails_alone: true }))
    }
}

fn failed_tests<'a>(runs: impl DoubleEndedIterator<Item = &'a GateRecord>) -> Vec<TestResult> {
    let failures = runs.rev().flat_map(|record| record.run.failures());
    failures.map(|test| (&test.id, test)).collect::<BTreeMap<_, _>>().into_values().cloned().collect()
}

/// The tests that passed on `tree` in a whole run of any gate.
fn passed_whole<'a>(history: &History<'a>, tree: &Tree) -> HashSet<&'a str> {
    let runs = history.gates.iter().flat_map(|gate| history.samples(gate, tree).runs);
    let tests = runs.filter(|record| !record.run.narrowed).flat_map(|record| &record.run.tests);
    tests.filter(|test| test.passed()).map(|test| test.id.as_str()).collect()
}

/// Whether `wanted` can be run alone, and there is more than `run` failed in. Behind a build error there may always be.
fn is_worth_narrowing(wanted: &[TestResult], run: &GateRun) -> bool {
    let has = |kind| wanted.iter().any(|test| test.kind == kind);
    let has_others = run.narrowed || run.tests.len() > wanted.len() || has(TestKind::Build);
    !wanted.is_empty() && !has(TestKind::Diagnostic) && has_others && !run.is_green()
}

/// The runs of `experiment` that the runner did narrow.
fn runs_alone<'a>(samples: &Samples<'a>, experiment: &Experiment) -> Vec<&'a GateRecord> {
    let selection = experiment.selection();
    samples
        .runs
        .iter()
        .copied()
        .filter(|record| record.run.narrowed && record.selection == selection)
        .collect()
}

fn all_fail(tests: &[TestResult], run: &GateRun) -> bool {
    let failed: HashSet<&String> = run.failures().map(|test| &test.id).collect();
    tests.iter().all(|test| failed.contains(&test.id))
}

/// Whether all of a steady `failure` fails with no other test run. If not, passing alone would prove nothing.
pub(crate) fn fail_alone(history: &History<'_>, tree: &Tree, failure: &Failure) -> Result<bool, Needs> {
    let (samples, wanted) = (history.samples(history.target, tree), &failure.wanted);
    let is_worth_it = samples.whole().any(|record| is_worth_narrowing(wanted, &record.run));
    if failure.fails_alone || failure.failed_runs < failure.runs || !is_worth_it {
        return Ok(failure.fails_alone);
    }
    let experiment = history.experiment(history.target, tree, Purpose::Reproduce).only(wanted);
    let alone = runs_alone(&samples, &experiment);
    history.run_of(experiment)?;
    Ok(!alone.is_empty() && alone.iter().all(|record| all_fail(wanted, &record.run)))
}

/// Whether something that `baseline` takes to fail steadily did not, in a whole run without the fix.
pub(crate) fn is_outdated(history: &History<'_>, baseline: &Baseline, tree: &Tree) -> bool {
    let samples = history.samples(history.target, tree);
    let has_passed = |test: &TestResult| match test.kind {
        TestKind::Test => samples.tally(&test.id).passed_whole > 0,
        _ => samples
            .whole()
            .any(|record| record.run.complete && !all_fail(std::slice::from_ref(test), &record.run)),
    };
    baseline.fails_alone && baseline.failing.iter().any(has_passed)
}

/// A test that looked steady may only have been unlucky. These are the ones that `judgement` casts doubt on: the
/// candidate mends the others but not them, or mends them only at times.
pub(crate) fn suspects(history: &History<'_>, baseline: &Baseline, judgement: &Judgement) -> Vec<TestResult> {
    let Some(id) = judgement.failing_run.filter(|_| !baseline.is_flaky()) else { return Vec::new() };
    let (runs, wanted) = (&history.state.runs, Ledger::narrowable(&baseline.failing));
    let failing: HashSet<&String> = history.result(id).failures().map(|test| &test.id).collect();
    let suspects: Vec<TestResult> =
        wanted.iter().filter(|test| failing.contains(&test.id)).cloned().collect();
    let trees = [baseline.added_tests.digest(), &runs[id].tree];
    let on_either = runs.iter().filter(|record| trees.contains(&record.tree.as_str()));
    let has_passed = on_either
        .flat_map(|record| &record.run.tests)
        .any(|test| test.passed() && failing.contains(&test.id));
    let stands_out = suspects.len() < wanted.len() && judgement.verdict != Verdict::Regressed;
    if has_passed || stands_out { suspects } else { Vec::new() }
}

/// Whether one of `suspects` flips on `tree`, in a few more runs from the one with the id `from` on. `only` is what
/// those runs may be narrowed to.
pub(crate) fn any_flips(
    history: &History<'_>,
    tree: &Tree,
    suspects: &[TestResult],
    only: &[TestResult],
    from: usize,
) -> Result<bool, Needs> {
    let samples = history.samples(history.target, tree);
    if suspects.iter().any(|test| samples.tally(&test.id).flips()) {
        return Ok(true);
    }
    let failures = |test: &TestResult| match samples.tally(&test.id) {
        tally if only.is_empty() => tally.failed_whole,
        tally => tally.failed,
    };
    let made = count(samples.runs.iter().filter(|record| record.id >= from).count());
    let fewest = suspects.iter().map(failures).min().unwrap_or(STEADY_FAILURES);
    match STEADY_FAILURES.saturating_sub(fewest.max(made)) {
        0 => Ok(false),
        more => Err(Needs::times(
            more as usize,
            history.experiment(history.target, tree, Purpose::Flakiness).only(only),
        )),
    }
}
