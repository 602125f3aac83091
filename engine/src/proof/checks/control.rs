//! The target still fails without the fix, so the fix, and not a change to its surroundings, is why it passes.

use super::{Answer, Conclusion};
use crate::proof::{Case, Need, all_pass};
use crate::{Outcome, Purpose, Status, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (history, baseline) = (&case.history, case.baseline);
    if !case.facts.surroundings_may_differ {
        return Ok(Conclusion::nothing_found());
    }
    // Only runs made after all of the candidate's count: any of those may have changed the surroundings.
    let of_this_process = history.state.runs.get(history.runs_from..).unwrap_or_default();
    let controls: Vec<_> =
        of_this_process.iter().rev().take_while(|record| record.purpose == Purpose::Control).collect();
    // A run that is narrowed to a build error runs no test once the error is gone, so it can only show a failure.
    let (told, silent): (Vec<_>, Vec<_>) = controls.iter().map(|record| &record.run).partition(|run| {
        !run.narrowed || run.failures().next().is_some() || all_pass(&baseline.failing, run)
    });
    if told.iter().any(|run| !all_pass(&baseline.failing, run)) {
        return Ok(Conclusion::holds("After the fix had run, it failed again without it."));
    }
    let tries = if baseline.is_flaky() { baseline.required_passes.saturating_mul(2) } else { 1 };
    if told.len() < tries as usize {
        let experiment = history.experiment(history.target, case.failing_tree, Purpose::Control);
        return Err(experiment.only(if silent.is_empty() { baseline.only() } else { &[] }).into());
    }
    if let Some(outcome) = super::unmoved::objection(case)? {
        return Ok(Answer::Voids(outcome).into());
    }
    let message = "the target now passes without the change, so something else mended it, such as an installed package or a file that git ignores";
    Ok(Answer::Voids(Outcome::because(Status::NotReproduced, codes::PASSES_WITHOUT_FIX, message)).into())
}
