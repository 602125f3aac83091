//! Where a run stands on each of the seven points, as far as they apply to it.

use mendgate_engine::{Evidence, Finding, Mode, POINTS, RunState, Status, codes};

use super::ReportContext;
use crate::facts::{
    HUNKS_NEEDED, NO_REGRESSION, NO_TRIGGER, TESTS_INTACT, evidence, is_reason, mends_nothing,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Holds,
    Fails,
    /// Only a trigger stands in its way.
    Waits,
    /// Its check was switched off, or could not be made.
    Skipped,
    NotReached,
}

impl Standing {
    pub fn word(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Fails => "fails",
            Self::Waits => "needs a person",
            Self::Skipped => "not checked",
            Self::NotReached => "not reached",
        }
    }
}

pub(super) struct Point<'a> {
    pub number: u8,
    pub title: &'static str,
    pub standing: Standing,
    pub evidence: Vec<String>,
    pub findings: Vec<&'a Finding>,
}

/// The points as the run left them. Its own findings count, since a trigger can fire after the last judgement.
pub(super) fn points<'a>(context: &ReportContext<'a>) -> Vec<Point<'a>> {
    points_of(context, evidence(context.state), &context.result.findings)
}

/// The points as this evidence and these findings leave them.
pub(super) fn points_of<'a>(
    context: &ReportContext<'_>,
    seen: &[Evidence],
    findings: &'a [Finding],
) -> Vec<Point<'a>> {
    let is_any_waiting = findings.iter().any(is_reason);
    let point = |(number, title): (u8, &'static str)| {
        let mut evidence: Vec<String> =
            seen.iter().filter(|seen| seen.point == number).map(|seen| seen.text.clone()).collect();
        if let Some(baseline) = context.state.baseline.as_ref().filter(|_| number == 1 && evidence.is_empty())
        {
            evidence.push(format!("The target failed {} of {} runs.", baseline.failed_runs, baseline.runs));
        }
        let findings: Vec<&Finding> =
            findings.iter().filter(|finding| finding.point == Some(number)).collect();
        let fails = findings.iter().any(|finding| finding.blocking && !is_reason(finding));
        // The last point is about every trigger, also those that bear on the tests.
        let waits =
            findings.iter().any(|finding| finding.blocking) || (number == NO_TRIGGER && is_any_waiting);
        let standing = match (fails, evidence.is_empty()) {
            (true, _) => Standing::Fails,
            _ if waits => Standing::Waits,
            _ if number == 1 && context.result.status == Status::NotReproduced => Standing::Fails,
            (false, false) => Standing::Holds,
            (false, true) if findings.iter().any(|finding| finding.code == codes::NOT_TRIMMED) => {
                Standing::Skipped
            }
            (false, true) => Standing::NotReached,
        };
        Point { number, title, standing, evidence, findings }
    };
    titles(context.state).map(point).collect()
}

/// The points that apply to the run, by number.
pub(super) fn titles(state: &RunState) -> impl Iterator<Item = (u8, &'static str)> {
    let (is_check, mends_nothing) = (state.task.mode == Mode::Check, mends_nothing(state));
    (1..).zip(POINTS).filter_map(move |(number, title)| match number {
        TESTS_INTACT if is_check => Some((number, "The diff is in scope, and weakens no test")),
        HUNKS_NEEDED if is_check => None,
        NO_REGRESSION | NO_TRIGGER => Some((number, title)),
        _ => (!mends_nothing).then_some((number, title)),
    })
}

/// Those of `findings` that none of `points` lists.
pub(super) fn other_findings<'a>(points: &[Point<'_>], findings: &'a [Finding]) -> Vec<&'a Finding> {
    findings.iter().filter(|finding| points.iter().all(|point| Some(point.number) != finding.point)).collect()
}
