//! `verifier.md`: one attempt's verdict, and the evidence for each point.

use mendgate_engine::{Attempt, RunState, Verdict};

use super::ReportContext;
use super::markdown::Page;
use super::points::{other_findings, points_of};
use crate::facts::mends_nothing;

const WAITING: &str = "The attempt has no verdict yet.";

/// What became of an attempt, in words.
pub(crate) fn fate(state: &RunState, verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Proven if mends_nothing(state) => "passed",
        Verdict::Proven => "proven",
        _ if state.task.mode.has_one_attempt() => "rejected",
        // mendgate never reverts the caller's own change.
        _ if state.task.mode.caller_holds_change() => verdict.as_str(),
        Verdict::Checkpoint => "kept as the checkpoint",
        Verdict::Regressed => "regressed, reverted",
        Verdict::NoProgress => "no progress, reverted",
        Verdict::Refused => "refused, reverted",
        other => other.as_str(),
    }
}

pub(super) fn is_final(page: &[u8]) -> bool {
    !String::from_utf8_lossy(page).contains(WAITING)
}

pub(super) fn page(context: &ReportContext<'_>, attempt: &Attempt) -> String {
    let judgement = attempt.judgement.as_ref();
    let approves = judgement.is_some_and(|judgement| judgement.verdict == Verdict::Proven);
    let mut page =
        Page::new(&format!("Attempt {}: {}", attempt.iteration, if approves { "APPROVE" } else { "REJECT" }));
    page.paragraph(&judgement.map_or_else(
        || WAITING.to_owned(),
        |judgement| format!("Outcome: {}.", fate(context.state, judgement.verdict)),
    ));
    let (findings, evidence): (&[_], &[_]) = match judgement {
        Some(judgement) => (&judgement.findings, &judgement.evidence),
        None if context.state.open_attempt() == Some(attempt) => {
            (&context.result.findings, crate::facts::evidence(context.state))
        }
        // It is another candidate's, of which the run's own findings say nothing.
        None => (&[], &[]),
    };
    let points = points_of(context, evidence, findings);
    let others = other_findings(&points, findings);
    for point in points {
        page.heading(&format!("{}. {}: {}", point.number, point.title, point.standing.word()));
        page.list(point.evidence.into_iter().chain(point.findings.iter().map(ToString::to_string)));
    }
    page.findings("Other findings", others).finish()
}
