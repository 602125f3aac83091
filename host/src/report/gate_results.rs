//! What each gate showed before the change and with it.

use mendgate_engine::{Change, Gate, GateRecord, Purpose, RunState};

use crate::facts::{TESTS_INTACT, first_failure, is_reason, shown_attempt};

/// One gate's whole runs, as far as they were made.
pub(crate) struct GateResult<'a> {
    pub command: String,
    pub on_baseline: Option<&'a GateRecord>,
    /// On the baseline with the change's own tests, where it took those to see the failure. It may be narrowed.
    pub with_tests_alone: Option<&'a GateRecord>,
    pub with_change: Option<&'a GateRecord>,
    /// The baseline's own tests on the change's source, where a person is asked about its edits to them.
    pub old_tests: Option<&'a GateRecord>,
}

/// A run's results in a few words.
pub(crate) fn in_words(record: &GateRecord) -> String {
    format!("{}{}", record.run.summary(), if record.run.narrowed { " (some tests only)" } else { "" })
}

pub(crate) fn gate_results(state: &RunState) -> Vec<GateResult<'_>> {
    let untouched = Change::default().digest();
    let attempt = shown_attempt(state).filter(|attempt| !attempt.change.is_empty());
    let checks = attempt.map(|attempt| state.checks(attempt.iteration)).unwrap_or_default();
    let trimmed = state.proof().filter(|_| !state.task.mode.caller_holds_change()).map(|proof| &proof.fix);
    let added =
        state.baseline.as_ref().map(|baseline| &baseline.added_tests).filter(|tests| !tests.is_empty());
    let failure = first_failure(state);
    let mut findings = state.outcome.iter().flat_map(|outcome| &outcome.findings);
    let asks_about_tests = findings.any(|finding| is_reason(finding) && finding.point == Some(TESTS_INTACT));
    let of_gate = |gate: &Gate| {
        let on = |tree: &str| {
            let is_there = |record: &&GateRecord| record.gate == gate.name() && record.tree == tree;
            // A flaky target has passing runs too, and it is the failure that was to be mended.
            let mut runs = failure.into_iter().chain(state.runs.iter().rev());
            runs.find(|record| is_there(record) && !record.run.narrowed)
        };
        let checked = checks.iter().copied().find(|record| record.gate == gate.name());
        let of_old_tests = state.runs.iter().filter(|record| {
            (record.purpose, record.gate.as_str()) == (Purpose::OriginalTests, gate.name())
                && attempt.is_some_and(|attempt| asks_about_tests && attempt.iteration == record.iteration)
        });
        GateResult {
            old_tests: of_old_tests.max_by_key(|record| record.run.tests.len()),
            command: gate.run.to_string(),
            on_baseline: on(&untouched),
            with_tests_alone: added
                .and_then(|tests| on(tests.digest()).or(failure.filter(|_| gate.is_target()))),
            with_change: trimmed.and_then(|fix| on(fix.digest())).or(checked),
        }
    };
    state.gates().iter().map(of_gate).collect()
}
