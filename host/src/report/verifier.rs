//! `verifier.md`: one attempt's verdict, and the evidence for each point.

use mendgate_engine::{Attempt, Verdict};

use super::ReportContext;
use super::markdown::Page;
use super::points::points_of;

const WAITING: &str = "The attempt has no verdict yet.";

/// What became of an attempt, in words.
pub(crate) fn fate(verdict: Verdict) -> &'static str {
    match verdict {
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
    page.paragraph(
        &judgement
            .map_or_else(|| WAITING.to_owned(), |judgement| format!("Outcome: {}.", fate(judgement.verdict))),
    );
    let findings = judgement.map_or(&context.result.findings, |judgement| &judgement.findings);
    for point in points_of(context, judgement, findings) {
        page.heading(&format!("{}. {}: {}", point.number, point.title, point.standing.word()));
        page.list(point.evidence.into_iter().chain(point.findings.iter().map(ToString::to_string)));
    }
    page.findings("Other findings", findings.iter().filter(|finding| finding.point.is_none())).finish()
}
