//! The recorded runs show the target failing without the fix.

use super::{Answer, Conclusion};
use crate::proof::reproduction::fails_in;
use crate::proof::{Case, Need, Samples};
use crate::{Baseline, Finding, Gate, Mode, Outcome, RunState, Status, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (history, baseline) = (&case.history, case.baseline);
    if let Some(problem) = contradiction(history.state, baseline) {
        return Ok(Answer::Voids(Outcome::new(Status::Error, vec![problem])).into());
    }
    let on = match baseline.added_tests.is_empty() {
        true => "the baseline",
        false if history.state.task.issue.is_some() => "the baseline with the tests written for the report",
        false => "the baseline with the change's own tests",
    };
    let (failed, runs) = (baseline.failed_runs, baseline.runs);
    let summary = history.result(baseline.failing_run).summary();
    let seen = format!("`{}` failed {failed} of {runs} runs on {on} ({summary}).", history.target.run);
    Ok(Answer::Holds([seen].into_iter().chain(baseline.like_report.clone()).collect()).into())
}

/// Says so if the runs do not bear `baseline` out.
pub(crate) fn contradiction(state: &RunState, baseline: &Baseline) -> Option<Finding> {
    if state.task.mode == Mode::Check && !baseline.has_failure() {
        return None;
    }
    let record = &state.runs[baseline.failing_run];
    let shows_it =
        record.gate == Gate::TARGET && record.tree == baseline.added_tests.digest() && !record.run.is_green();
    let samples = Samples::of(state, &record.tree, Gate::TARGET, state.baseline_from);
    let all_failed =
        baseline.failing.iter().all(|test| samples.tally(&test.id).failed > 0 || fails_in(test, &record.run));
    (!shows_it || !all_failed).then(|| {
        Finding::blocker(codes::AUDIT, "the recorded runs do not show the target failing on the baseline")
    })
}
