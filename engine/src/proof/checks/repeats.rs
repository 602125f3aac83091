//! What failed passes often enough in a row, on each tree that is shipped.

use super::{Conclusion, Point};
use crate::proof::{Case, Need, Streak, odds};
use crate::{Finding, Purpose, codes};

/// Passes asked of a fix once the same tests have flipped on an earlier candidate.
const AFTER_A_FLIP: u32 = 30;

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (history, baseline, passes) = (&case.history, case.baseline, required_passes(case));
    let unsteady = failed_before(case).map(|attempt| {
        let message = format!(
            "this same diff failed its gates as attempt {attempt}, so a test or the environment is unsteady"
        );
        Finding::note(codes::FAILED_BEFORE, message)
    });
    for tree in case.shipped()? {
        match Streak::new(&baseline.failing, &history.samples(history.target, tree), passes) {
            Streak::Enough => {}
            Streak::More { narrowed } => {
                let only = if narrowed { baseline.only() } else { &[] };
                return Err(history.experiment(history.target, tree, Purpose::Repeat).only(only).into());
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
