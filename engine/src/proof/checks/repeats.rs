//! What failed passes often enough in a row, on each tree that is shipped.

use super::Conclusion;
use crate::proof::{Case, Need, Streak, odds};
use crate::{Attempt, Finding, Judgement, Purpose, Verdict, codes};

/// Passes asked of a fix once the same tests have flipped on an earlier candidate.
const AFTER_A_FLIP: u32 = 30;

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (history, baseline, passes) = (&case.history, case.baseline, required_passes(case));
    let unsteady = failed_before(case).map(|attempt| {
        let message = format!(
            "this same diff failed its gates as attempt {}, so a test or the environment is unsteady",
            attempt.iteration
        );
        Finding::note(codes::FAILED_BEFORE, message)
    });
    for tree in case.shipped()? {
        match Streak::new(&baseline.failing, &history.samples(history.target, tree), passes) {
            Streak::Enough(_) => {}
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
    let mut findings = judged(case).flat_map(|(_, judgement)| &judgement.findings);
    let has_flipped =
        findings.any(|finding| finding.code == codes::FLAKY_FIX) || failed_before(case).is_some();
    case.baseline.required_passes.max(if has_flipped { AFTER_A_FLIP } else { 0 })
}

fn judged<'a>(case: &Case<'a>) -> impl Iterator<Item = (&'a Attempt, &'a Judgement)> {
    case.history.state.attempts.iter().filter_map(|attempt| Some((attempt, attempt.judgement.as_ref()?)))
}

/// An earlier attempt with the same diff, whose gates failed.
fn failed_before<'a>(case: &Case<'a>) -> Option<&'a Attempt> {
    let gates_failed =
        |verdict| matches!(verdict, Verdict::Checkpoint | Verdict::NoProgress | Verdict::Regressed);
    let found = judged(case).find(|(attempt, judgement)| {
        gates_failed(judgement.verdict) && attempt.change.digest() == case.candidate.digest
    });
    found.map(|(attempt, _)| attempt)
}
