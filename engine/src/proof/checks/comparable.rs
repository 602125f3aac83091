//! The suite's results can tell whether a change breaks anything. A suite that does not work with or without the
//! change says nothing for it, and nothing against it.

use super::{Answer, Conclusion};
use crate::proof::{Case, Need, Tree, WHOLE};
use crate::{GateRun, Outcome, Purpose, Status, TestResult, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (history, results) = (&case.history, case.gate_results()?);
    let passes_no_test =
        |run: &GateRun| (run.runs_tests || !run.is_green()) && !run.tests.iter().any(TestResult::passed);
    let is_to_blame = results
        .gates
        .iter()
        .any(|(_, found)| !found.broken.is_empty() || found.new_failures.iter().any(|id| id != WHOLE));
    for (gate, found) in results.gates.iter().filter(|_| !is_to_blame) {
        let before = &history.whole_run(gate, &Tree::baseline(), Purpose::Baseline)?.run;
        let now = history.result(found.record);
        let why = if gate.is_target() && passes_no_test(before) && passes_no_test(now) {
            "passes no test that can be seen"
        } else if !before.is_green() && !before.complete && found.unsound.is_some() {
            "stops before its end"
        } else if !before.is_green() && found.new_failures.contains(WHOLE) {
            "fails and names no failing test"
        } else {
            continue;
        };
        let advice = before.denial.as_deref().unwrap_or(
            "make it work on the base, as by installing the project's dependencies, or name the suite after `--`",
        );
        let message = format!(
            "`{}` {why}, with the change ({}) and without it ({}), so the change cannot be judged; {advice}",
            gate.run,
            now.summary(),
            before.summary()
        );
        return Ok(Answer::Voids(Outcome::because(Status::Error, codes::SUITE_UNUSABLE, message)).into());
    }
    Ok(Conclusion::nothing_found())
}
