//! A test covers the fix: a new one that fails without it, or the one that failed at the start.

use std::collections::BTreeMap;

use super::Conclusion;
use crate::proof::{Case, Ledger, Need, Tree};
use crate::text::{name_some, plural};
use crate::{Finding, Gate, GateRecord, Purpose, TestKind, TestResult, codes};

/// How a change's new tests did without the fix.
#[derive(Default)]
pub(crate) struct Inverted<'a> {
    pub covering: Vec<&'a TestResult>,
    pub vacuous: Vec<&'a TestResult>,
    /// They did not build or were not reached.
    unrun: Vec<&'a TestResult>,
}

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let Inverted { covering, vacuous, unrun } = invert(case)?;
    let note = |tests: &[&TestResult], code: &str, text: &str| {
        let path = case.history.path_of(tests.first()?);
        let message = format!("{} {text}: {}", plural(tests.len(), "new test"), name_some(ids(tests)));
        Some(Finding::note(code, message).at(path, None))
    };
    let notes = [
        note(&vacuous, codes::VACUOUS_TEST, "passing without the fix too, and so not counted as coverage"),
        note(
            &unrun,
            codes::UNINVERTED_TEST,
            "unable to build or run without the fix, so that no assertion was seen to fail",
        ),
    ];
    let failing = &case.baseline.failing;
    let evidence = match (covering.len(), failing.len()) {
        (0, 0) => "The target, which failed at the start, covers it.".to_owned(),
        (0, _) => {
            format!("What failed at the start covers it: {}.", name_some(failing.iter().map(|test| &test.id)))
        }
        (new, _) => format!(
            "{} failed without the fix and passed with it: {}.",
            plural(new, "new test"),
            name_some(ids(&covering))
        ),
    };
    Ok(Conclusion::holds(evidence).noting(notes.into_iter().flatten()))
}

pub(crate) fn ids(tests: &[&TestResult]) -> Vec<String> {
    tests.iter().map(|test| test.id.clone()).collect()
}

/// Runs the change's new tests on its test side alone.
pub(crate) fn invert<'a>(case: &Case<'a>) -> Result<Inverted<'a>, Need> {
    let (history, mut inverted) = (&case.history, Inverted::default());
    if case.tests.change.is_empty() {
        return Ok(inverted);
    }
    let fix = case.offered()?;
    let source = case.source_of(fix)?;
    let mut tallies = BTreeMap::new();
    for gate in history.gates {
        let mut new = new_tests(case, gate, fix, source);
        new.retain(|test| !tallies.contains_key(&test.id));
        let alone = history.samples(gate, case.tests);
        let asked_for_all =
            |record: &&&GateRecord| !record.run.narrowed || record.purpose == Purpose::Reproduce;
        let mut failures = alone.runs.iter().filter(asked_for_all).flat_map(|record| record.run.failures());
        let does_not_build = failures.any(|test| test.kind == TestKind::Build);
        if new.iter().any(|test| !alone.knows(&test.id)) && !does_not_build {
            let only: Vec<TestResult> = new.iter().map(|&test| test.clone()).collect();
            history.run_of(history.probe(gate, case.tests, Purpose::Inversion).only(&only))?;
        }
        tallies.extend(new.into_iter().map(|test| (&test.id, (test, alone.tally(&test.id)))));
    }
    for (test, tally) in tallies.into_values() {
        match (tally.passed, tally.failed) {
            (0, 0) => inverted.unrun.push(test),
            (0, _) => inverted.covering.push(test),
            _ => inverted.vacuous.push(test),
        }
    }
    Ok(inverted)
}

/// The tests that pass on `fix` and that the change brought. Those that ran on `source`, the fix without its test
/// side, are old ones that the baseline never reached.
fn new_tests<'a>(case: &Case<'a>, gate: &Gate, fix: &Tree, source: &Tree) -> Vec<&'a TestResult> {
    let history = &case.history;
    let (before, without_tests) =
        (Ledger::of_original_tests(history.state, gate), history.samples(gate, source));
    // A run that stopped early on the baseline leaves old tests looking new, so then the file has to tell.
    let baseline_is_complete = before.whole_runs().any(|run| run.complete);
    let is_new = |test: &&TestResult| {
        test.passed()
            && test.kind == TestKind::Test
            && !before.knows(&test.id)
            && !without_tests.knows(&test.id)
            && (baseline_is_complete
                || test.file.is_none()
                || history.edit_of(&case.tests.change, test).is_some())
    };
    let latest = history.samples(gate, fix).whole().next_back();
    latest.into_iter().flat_map(|record| &record.run.tests).filter(is_new).collect()
}
