//! What has to be mended, and how often it fails.

use std::collections::{BTreeMap, HashSet};

use super::RUNS;
use crate::proof::{History, Ledger, Needs, Samples, Tree, WHOLE};
use crate::text::count;
use crate::{Baseline, Judgement, Purpose, TestResult, Verdict};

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
            return Err(history.experiment(history.target, tree, Purpose::Reproduce).into());
        }
        let failure =
            |wanted, failed_runs| Self { wanted, runs, failed_runs, is_too_rare: false, fails_alone: false };
        let failed = failed_tests(&samples);
        let of_gates: Vec<Samples<'_>> =
            history.gates.iter().map(|gate| history.samples(gate, tree)).collect();
        let never_passes =
            |test: &TestResult| of_gates.iter().all(|gate| gate.tally(&test.id).passed_whole == 0);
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
            _ => Err(history.experiment(history.target, tree, Purpose::Flakiness).into()),
        }
    }
}

fn failed_tests(samples: &Samples<'_>) -> Vec<TestResult> {
    let failures = samples.whole().rev().flat_map(|record| record.run.failures());
    failures.map(|test| (&test.id, test)).collect::<BTreeMap<_, _>>().into_values().cloned().collect()
}

/// Whether each test of a steady `failure` fails with no other test run. If not, passing alone would prove nothing.
pub(crate) fn fail_alone(history: &History<'_>, tree: &Tree, failure: &Failure) -> Result<bool, Needs> {
    let only = Ledger::narrowable(&failure.wanted);
    let has_others =
        history.samples(history.target, tree).whole().any(|record| record.run.tests.len() > only.len());
    if failure.failed_runs < failure.runs || only.is_empty() || !has_others {
        return Ok(false);
    }
    let alone = &history.run_of(history.experiment(history.target, tree, Purpose::Flakiness).only(only))?.run;
    let failed: HashSet<&String> = alone.failures().map(|test| &test.id).collect();
    Ok(alone.narrowed && only.iter().all(|test| failed.contains(&test.id)))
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

/// Whether one of `suspects` flips on `tree`, in a few more runs from the one with the id `from` on.
pub(crate) fn any_flips(
    history: &History<'_>,
    tree: &Tree,
    suspects: &[TestResult],
    from: usize,
) -> Result<bool, Needs> {
    let samples = history.samples(history.target, tree);
    if suspects.iter().any(|test| samples.tally(&test.id).flips()) {
        return Ok(true);
    }
    let are_steady = suspects.iter().all(|test| samples.tally(&test.id).failed_whole >= STEADY_FAILURES);
    if are_steady || count(samples.whole().filter(|record| record.id >= from).count()) >= STEADY_FAILURES {
        return Ok(false);
    }
    Err(history.experiment(history.target, tree, Purpose::Flakiness).into())
}
