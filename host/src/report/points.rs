//! Where a run stands on each of the seven points.

use mendgate_engine::{Finding, Judgement, POINTS, Status, codes};

use super::ReportContext;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Holds,
    Fails,
    /// Its check was switched off, or could not be made.
    Skipped,
    NotReached,
}

impl Standing {
    pub fn word(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Fails => "fails",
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
    let judgement = context.state.attempts.last().and_then(|attempt| attempt.judgement.as_ref());
    points_of(context, judgement, &context.result.findings)
}

/// The points as one judgement and these findings leave them.
pub(super) fn points_of<'a>(
    context: &ReportContext<'_>,
    judgement: Option<&Judgement>,
    findings: &'a [Finding],
) -> Vec<Point<'a>> {
    let point = |(number, title): (u8, &'static str)| {
        let seen = judgement.iter().flat_map(|judgement| &judgement.evidence);
        let mut evidence: Vec<String> =
            seen.filter(|seen| seen.point == number).map(|seen| seen.text.clone()).collect();
        if let Some(baseline) = context.state.baseline.as_ref().filter(|_| number == 1 && evidence.is_empty())
        {
            evidence.push(format!("The target failed {} of {} runs.", baseline.failed_runs, baseline.runs));
        }
        let findings: Vec<&Finding> =
            findings.iter().filter(|finding| finding.point == Some(number)).collect();
        let standing = match (findings.iter().any(|finding| finding.blocking), evidence.is_empty()) {
            (true, _) => Standing::Fails,
            _ if number == 1 && context.result.status == Status::NotReproduced => Standing::Fails,
            (false, false) => Standing::Holds,
            (false, true) if findings.iter().any(|finding| finding.code == codes::NOT_TRIMMED) => {
                Standing::Skipped
            }
            (false, true) => Standing::NotReached,
        };
        Point { number, title, standing, evidence, findings }
    };
    (1..).zip(POINTS).map(point).collect()
}
