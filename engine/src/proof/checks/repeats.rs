//! What failed passes often enough in a row, on each tree that is shipped.

use super::{Answer, Conclusion, Point};
use crate::proof::streak::narrowing;
use crate::proof::{Case, Need, Needs, Streak, odds, reproduction};
use crate::{Finding, Mode, Outcome, Purpose, Status, codes};

/// Passes asked of a fix once the same tests have flipped on an earlier candidate.
const AFTER_A_FLIP: u32 = 30;
/// The most repeats that are asked for at once. Those after one that fails are wasted.
const BATCH: u32 = 4;

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (history, baseline, passes) = (&case.history, case.baseline, required_passes(case));
    let unsteady = failed_before(case).map(|attempt| {
        let message = format!(
            "this same diff failed its gates as attempt {attempt}, so a test or the environment is unsteady"
        );
        Finding::note(codes::FAILED_BEFORE, message)
    });
    if let Some(objection) = doubt_about_the_failure(case)? {
        return Ok(objection);
    }
    let (only, mut batch) = (case.tests_in_question()?, Vec::new());
    for tree in case.shipped()? {
        match Streak::new(&baseline.failing, Some(only), &history.samples(history.target, tree), passes) {
            Streak::Enough => {}
            Streak::More { narrowed, runs } => {
                let repeat = history.experiment(history.target, tree, Purpose::Repeat);
                let repeat = if narrowed { repeat.only(only) } else { repeat };
                batch.extend(Needs::times(runs.min(BATCH) as usize, repeat).0);
            }
            Streak::Broken(id) => {
                let message = format!(
                    "the target passed and then failed on the same code, where {passes} passes in a row are needed"
                );
                let reason = Finding::blocker(codes::FLAKY_FIX, message);
                return Ok(Conclusion::refuses(vec![reason], Some(id)).noting(unsteady));
            }
        }
    }
    if !batch.is_empty() {
        return Err(Need::Experiments(batch));
    }
    let what = match baseline.failing.len() {
        0 => "The target exited 0".to_owned(),
        1 => "What had failed passed".to_owned(),
        n => format!("All {n} that had failed passed"),
    };
    let mut evidence = format!("{what} {passes} times in a row.");
    if baseline.is_flaky() {
        let luck = 1.0 / odds::by_luck(baseline.failed_runs, baseline.runs, passes);
        evidence.push_str(&format!(" Unmended, it would do that by luck about once in {luck:.0} tries."));
    }
    Ok(Conclusion::holds(evidence).noting(unsteady))
}

/// Tests that need their neighbours fail alone with or without a fault, so only whole runs can show theirs to be steady.
/// `check` takes no such test as one that shows the change.
fn doubt_about_the_failure(case: &Case<'_>) -> Result<Option<Conclusion>, Needs> {
    let (history, baseline) = (&case.history, case.baseline);
    if !baseline.fails_alone || case.task().mode == Mode::Check {
        return Ok(None);
    }
    let samples = history.samples(history.target, case.failing_tree);
    let missing = reproduction::RUNS.saturating_sub(samples.whole().count());
    if missing > 0 && narrowing(case)?.is_empty() {
        return Err(Needs::times(
            missing,
            history.experiment(history.target, case.failing_tree, Purpose::Reproduce),
        ));
    }
    let message = "what fails alone passes without the change when it runs among the other tests";
    Ok(if missing == 0 && samples.whole().all(|record| record.run.is_green()) {
        Some(Answer::Voids(Outcome::because(Status::NotReproduced, codes::NOT_REPRODUCED, message)).into())
    } else {
        // The loop then measures the failure again, and the proof starts anew.
        reproduction::is_outdated(history, baseline, case.failing_tree)
            .then(|| Conclusion::refuses(vec![Finding::blocker(codes::NOT_REPRODUCED, message)], None))
    })
}

/// A test that ever flipped needs more passes than one that never did.
pub(crate) fn required_passes(case: &Case<'_>) -> u32 {
    let has_flipped = earlier_failures(case).any(|(_, _, finding)| finding.code == codes::FLAKY_FIX);
    let is_unsteady = has_flipped || failed_before(case).is_some();
    case.baseline.required_passes.max(if is_unsteady { AFTER_A_FLIP } else { 0 })
}

/// The number of an attempt in which this same diff failed its gates.
fn failed_before(case: &Case<'_>) -> Option<u32> {
    let is_of_gates =
        |point: Option<u8>| [Point::Mended, Point::NoRegression].iter().any(|of| point == Some(*of as u8));
    let found = earlier_failures(case).find(|(_, diff, finding)| {
        *diff == case.candidate.digest && is_of_gates(finding.point) && finding.code != codes::FLAKY_FIX
    });
    found.map(|(attempt, ..)| attempt)
}

/// What stood in the way of each attempt so far, with its number and its diff's digest.
fn earlier_failures<'a>(case: &Case<'a>) -> impl Iterator<Item = (u32, &'a str, &'a Finding)> {
    let state = case.history.state;
    let judged = state.attempts.iter().flat_map(|attempt| {
        let blockers =
            attempt.judgement.iter().flat_map(|judgement| &judgement.findings).filter(|found| found.blocking);
        blockers.map(|finding| (attempt.iteration, attempt.change.digest(), finding))
    });
    judged.chain(
        state.failed_before_handoff.iter().map(|(attempt, diff, finding)| (*attempt, diff.as_str(), finding)),
    )
}
