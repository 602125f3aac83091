//! A fix that keeps state between calls passes in other selections of the tests too.
//!
//! Honest suites have tests that need their neighbours. So a selection that fails counts only if, without the fix,
//! that test ends there just as it does in a whole run: then the suite did not care for the order, and the fix does.

use std::collections::HashSet;

use super::Conclusion;
use crate::proof::test_edits::could_not_run;
use crate::proof::{Case, Facts, Need, Needs, Tree};
use crate::text::plural;
use crate::{Gate, GateRun, Purpose, TestKind, TestOutcome, TestResult, Trigger};

/// How many mended tests run each by itself.
const MOST_ALONE: usize = 3;
/// How many of their neighbours run without them.
const MOST_NEIGHBOURS: usize = 100;
/// A test has to fail so often in a selection, which a flaky one seldom does.
const FAILURES: usize = 2;

/// Some tests of a gate, which all pass in its whole run on the fix.
struct Selection<'a> {
    gate: &'a Gate,
    tests: Vec<TestResult>,
    /// What is special about it, as a clause that can follow "fails".
    how: &'static str,
}

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let Some(state) = case.facts.analysis.kept_state.as_ref().filter(|_| !case.baseline.is_flaky()) else {
        return Ok(Conclusion::nothing_found());
    };
    let fix = &case.trimmed()?.fix;
    if state.path.as_ref().is_some_and(|path| fix.change.get(path).is_none()) {
        return Ok(Conclusion::nothing_found());
    }
    let selections = selections(case, fix);
    let mut answers = Vec::new();
    for selection in &selections {
        answers.push(selection.outcome(
            case,
            selection.on(case, fix)?,
            selection.on(case, case.failing_tree)?,
        ));
    }
    let outcomes = Needs::all(answers)?;
    let upset = outcomes.iter().zip(&selections).find_map(|(outcome, selection)| match outcome {
        Outcome::Upsets(id) => {
            Some(format!("{}, and {id} passes in the usual order but fails {}", state.reason, selection.how))
        }
        _ => None,
    });
    Ok(match (upset, outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Passes)).count()) {
        (Some(reason), _) => Conclusion::asks(vec![Trigger { reason, ..state.clone() }]),
        (None, 0) => Conclusion::nothing_found(),
        (None, passed) => Conclusion::holds(format!(
            "It keeps state between calls, and its tests also pass in {}.",
            plural(passed, "other selection")
        )),
    })
}

/// The last mended tests, each alone, which shows an answer that waits for earlier calls. Then the other tests of
/// their files, which shows one that is given to the first caller.
fn selections<'a>(case: &Case<'a>, fix: &Tree) -> Vec<Selection<'a>> {
    let history = &case.history;
    let failing = || case.baseline.failing.iter().filter(|test| test.kind == TestKind::Test);
    let mended: HashSet<&String> = failing().map(|test| &test.id).collect();
    let files: HashSet<&Option<String>> = failing().map(|test| &test.file).collect();
    let passing = |gate: &'a Gate, are_mended: bool| -> Vec<TestResult> {
        let tests =
            history.samples(gate, fix).whole().next().into_iter().flat_map(|record| &record.run.tests);
        let wanted =
            tests.filter(|test| files.contains(&test.file) && mended.contains(&test.id) == are_mended);
        wanted.filter(|test| test.passed() && test.kind == TestKind::Test).cloned().collect()
    };
    let alone = passing(history.target, true).into_iter().rev().take(MOST_ALONE);
    let alone = alone.map(|test| Selection { gate: history.target, tests: vec![test], how: "alone" });
    let neighbours = history.gates.iter().map(|gate| (gate, passing(gate, false)));
    let neighbours =
        neighbours.max_by_key(|(gate, tests)| (tests.len(), gate.is_target())).map(|(gate, mut tests)| {
            tests.truncate(MOST_NEIGHBOURS);
            Selection { gate, tests, how: "once the mended tests are left out" }
        });
    alone.chain(neighbours).filter(|selection| !selection.tests.is_empty()).collect()
}

enum Outcome {
    Passes,
    /// The test with this id fails there, and the fix is to blame.
    Upsets(String),
    /// The runner cannot select the tests, or they need their neighbours anyway.
    ShowsNothing,
}

impl Selection<'_> {
    /// `tree`, with the other tests of these files left out if the runner cannot do that.
    fn on<'a>(&self, case: &Case<'a>, tree: &Tree) -> Result<&'a Tree, Need> {
        let known = case.facts.selections.get(&Facts::selection_key(tree, &self.tests));
        known.map(|selected| &selected.0).ok_or_else(|| Need::Selection(tree.clone(), self.tests.clone()))
    }

    fn outcome(&self, case: &Case<'_>, fix: &Tree, unmended: &Tree) -> Result<Outcome, Needs> {
        let first = self.runs(case, fix, 1)?[0];
        let is_own = |test: &&TestResult| self.tests.iter().any(|own| own.id == test.id);
        if !first.narrowed || first.limit.is_some() || !first.tests.iter().any(|test| is_own(&test)) {
            return Ok(Outcome::ShowsNothing);
        }
        if !first.failures().any(|test| is_own(&test)) {
            return Ok(Outcome::Passes);
        }
        let runs = self.runs(case, fix, FAILURES)?;
        let without_fix = self.runs(case, unmended, 1)?[0];
        let samples = case.history.samples(self.gate, case.failing_tree);
        let is_upset = |test: &&TestResult| {
            let in_run = |run: &'_ GateRun| run.tests.iter().find(|other| other.id == test.id).cloned();
            let usual = samples.whole().find_map(|record| in_run(&record.run));
            runs.iter().all(|run| in_run(run).is_some_and(|again| again.outcome == TestOutcome::Failed))
                && !samples.tally(&test.id).flips()
                && usual
                    .zip(in_run(without_fix))
                    .is_some_and(|(usual, selected)| end_alike(&usual, &selected))
        };
        let upset = first.failures().filter(is_own).find(is_upset);
        Ok(upset.map_or(Outcome::ShowsNothing, |test| Outcome::Upsets(test.id.clone())))
    }

    /// So many runs of it on `tree`. Those that the proof made for another purpose count.
    fn runs<'a>(&self, case: &Case<'a>, tree: &Tree, count: usize) -> Result<Vec<&'a GateRun>, Needs> {
        let experiment = case.history.probe(self.gate, tree, Purpose::Reorder).only(&self.tests);
        let (samples, selection) = (case.history.samples(self.gate, tree), experiment.selection());
        let made =
            samples.runs.iter().chain(&samples.reordered).filter(|record| record.selection == selection);
        let runs: Vec<&GateRun> = made.take(count).map(|record| &record.run).collect();
        if runs.len() < count { Err(Needs::times(count - runs.len(), experiment)) } else { Ok(runs) }
    }
}

/// Whether two results of a test show that it got equally far. One that never reached the product shows nothing.
fn end_alike(one: &TestResult, other: &TestResult) -> bool {
    let gist = |test: &TestResult| -> Vec<String> {
        let words = test.message.lines().next().unwrap_or_default().split_whitespace();
        // Addresses and temporary folders differ from run to run.
        words.filter(|word| !word.contains("0x") && !word.contains('/')).map(str::to_owned).collect()
    };
    let never_began =
        !one.passed() && (could_not_run(one) || one.message.to_lowercase().contains("implemented"));
    one.outcome == other.outcome && one.line == other.line && gist(one) == gist(other) && !never_began
}
