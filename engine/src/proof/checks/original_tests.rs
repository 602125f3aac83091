//! The baseline's own tests, data and runner settings do as well on the shipped source as the change's do.
//!
//! Whatever the change added to them must not be what makes them pass.

use std::collections::{BTreeSet, HashSet};

use super::Conclusion;
use crate::proof::{Case, Ledger, Need, Needs, Tree, WHOLE, flaky, isolation};
use crate::text::name_many;
use crate::{Gate, GateRun, Purpose, TestKind, TestResult, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    if case.tests.change.is_empty() {
        return Ok(Conclusion::nothing_found());
    }
    if case.only_reformats_tests() {
        return Ok(Conclusion::holds("It changes only the layout of tests."));
    }
    let gates: Vec<&Gate> =
        case.history.gates.iter().filter(|gate| has_tests_of_its_own(case, gate)).collect();
    if gates.is_empty() {
        return Ok(Conclusion::skipped(
            codes::CHECK_SKIPPED,
            "no gate has a test to run on the baseline, so only tests that the change brings vouch for it",
        ));
    }
    let mut answers = Vec::new();
    for shipped in case.shipped()? {
        let source = case.source_of(shipped)?;
        answers.extend(gates.iter().map(|gate| worse_without_test_edits(case, gate, shipped, source)));
    }
    let worse: BTreeSet<String> = Needs::all(answers)?.into_iter().flatten().collect();
    if worse.is_empty() {
        return Ok(Conclusion::holds(
            "The baseline's own tests do as well on its source, with their own data and settings.",
        ));
    }
    if case.only_adapts_tests(case.source_of(case.candidate)?, &worse) {
        return Ok(Conclusion::holds(
            "Some of the baseline's tests cannot run on its source, and it adapts them with every value and check kept.",
        ));
    }
    let reason = format!(
        "with the baseline's own tests and settings, the change's source does not pass {}",
        name_many(worse)
    );
    Ok(Conclusion::asks(vec![case.owed_to_test_edits(reason)]))
}

/// Asks for the whole runs on the candidate's source that this check is sure to need.
pub(crate) fn whole_runs(case: &Case<'_>) -> Result<(), Needs> {
    let is_due = !case.tests.change.is_empty() && !case.only_reformats_tests();
    let Some(source) = case.source_of(case.candidate).ok().filter(|_| is_due) else { return Ok(()) };
    let gates = case.history.gates.iter();
    let gates = gates.filter(|gate| has_tests_of_its_own(case, gate) && !isolation::may_apply(case, gate));
    Needs::all(gates.map(|gate| case.history.whole_run(gate, source, Purpose::OriginalTests))).map(drop)
}

/// Whether the baseline has anything for `gate` to run. Tests behind a build error count, though none was seen to
/// pass. It has nothing if the gate names tests that only the change brings, or ran to its end and found no test.
fn has_tests_of_its_own(case: &Case<'_>, gate: &Gate) -> bool {
    let before = Ledger::of_original_tests(case.history.state, gate);
    let mut failures = before.whole_runs().flat_map(GateRun::failures);
    let fails_in_an_old_file = failures.any(|test| test.file.is_some() && !is_added(case, test));
    let names_new_tests = case.facts.analysis.gates_naming_new_tests.iter().any(|name| name == gate.name());
    let found_no_test = before.whole_runs().all(|run| run.runs_tests && run.complete && run.tests.is_empty());
    before.is_target
        || before.base.tallies().any(|(_, tally)| tally.passed > 0)
        || fails_in_an_old_file
        || !(names_new_tests || found_no_test)
}

fn is_added(case: &Case<'_>, test: &TestResult) -> bool {
    case.history.edit_of(&case.tests.change, test).is_some_and(|file| file.before.is_none())
}

/// What does worse under `gate` on `source` than on `shipped`, which is that with the change's edits to tests.
fn worse_without_test_edits(
    case: &Case<'_>,
    gate: &Gate,
    shipped: &Tree,
    source: &Tree,
) -> Result<Vec<String>, Needs> {
    let history = &case.history;
    let before = Ledger::of_original_tests(history.state, gate);
    if holds_within_reach(case, &before, gate, shipped, source)? {
        return Ok(Vec::new());
    }
    let found = flaky::compare(history, &before, gate, source, Purpose::OriginalTests)?;
    let run = history.result(found.record);

    // Only the edits to tests can mend a linter's complaint about a test, or supply a file that the gate names.
    let needs_test_edit = run.failures().filter(|test| case.is_about_test_code(test) || is_added(case, test));
    let excused: HashSet<&str> = needs_test_edit.map(|test| test.id.as_str()).collect();
    // A linter or a coverage threshold may fairly need the new tests, unless it is what had to be mended. Where data
    // or settings changed too, those may be what it needs.
    let diagnostics =
        run.failures().filter(|test| test.kind == TestKind::Diagnostic).map(|test| test.id.as_str());
    let may_need_new_tests: HashSet<&str> = match case.facts.analysis.edits_data_or_settings {
        true => HashSet::new(),
        false => diagnostics.chain(run.complete.then_some(WHOLE)).collect(),
    };
    // What also fails with the edits is an old failure, which the result lists.
    let with_edits = history.samples(gate, shipped);
    let fails_only_here = |id: &&String| with_edits.tally(id).failed == 0;

    let failing = found.new_failures.iter().chain(&found.old_failures).filter(fails_only_here);
    let others =
        [&found.unrun, &found.broken, &found.lost, &found.unreached].into_iter().flatten().chain(failing);
    let worse = found.unfixed.iter().chain(others.filter(|id| !may_need_new_tests.contains(id.as_str())));
    let name = |id: &String| if id == WHOLE { gate.run.to_string() } else { id.clone() };
    let mut worse: Vec<String> = worse.filter(|id| !excused.contains(id.as_str())).map(name).collect();
    // A run that stops early can hide tests which the baseline never reached, and so are in none of those lists.
    if worse.is_empty() && excused.is_empty() && found.unsound.is_some() {
        worse.push(gate.run.to_string());
    }
    Ok(worse)
}

/// Whether the edits to tests can reach only some of the baseline's tests, and those do as well without the edits.
/// The others ran on `shipped` just as they would on `source`. If anything is amiss, a whole run says what.
fn holds_within_reach(
    case: &Case<'_>,
    before: &Ledger<'_>,
    gate: &Gate,
    shipped: &Tree,
    source: &Tree,
) -> Result<bool, Needs> {
    let history = &case.history;
    if history.samples(gate, source).whole().next().is_some() {
        return Ok(false);
    }
    let with_edits = history.samples(gate, shipped);
    let Some(reached) = isolation::within_reach(case, gate, &with_edits) else { return Ok(false) };
    if reached.is_empty() {
        return Ok(true);
    }
    let run = &history.run_of(history.experiment(gate, source, Purpose::OriginalTests).only(&reached))?.run;
    let passed: HashSet<&String> =
        run.tests.iter().filter(|test| test.passed()).map(|test| &test.id).collect();
    let fails_anyway = |test: &TestResult| {
        test.failed_parts.is_empty() && !before.passed(&test.id) && with_edits.tally(&test.id).failed > 0
    };
    Ok(run.complete
        && run.failures().all(fails_anyway)
        && reached.iter().all(|test| passed.contains(&test.id) || fails_anyway(test)))
}
