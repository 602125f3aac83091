//! The top of the page: how the run ended, why, and what to do next.

use mendgate_engine::Status;

use super::markup::Html;
use crate::report::ReportContext;
use crate::report::points::{Point, Standing};
use crate::report::text::seconds;

const BLOCKERS: usize = 3;

/// The status as a heading, and what it means.
pub(in crate::report) fn headline(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Verified => ("Verified", "The fix is proven on all seven points."),
        Status::Passed => {
            ("Passed", "No test shows the change. Nothing regressed, and no test was weakened.")
        }
        Status::Started => ("Started", "The failure is reproduced, and no attempt has been judged yet."),
        Status::Rejected => ("Rejected", "The change is not proven."),
        Status::Exhausted => ("Exhausted", "The budget was spent before a fix was proven."),
        Status::Stalled => ("Stalled", "The attempts made no progress."),
        Status::Invalid => ("Invalid", "The flags, contract, patch or a policy could not be used."),
        Status::Handoff => ("Handoff", "A trigger fired, and a person must decide."),
        Status::AwaitingApproval => ("Awaiting approval", "A person must approve the plan."),
        Status::NotReproduced => ("Not reproduced", "The target passes, so there was nothing to mend."),
        _ => ("Error", "mendgate could not do its job."),
    }
}

pub(super) fn write(html: &mut Html<'_>, context: &ReportContext<'_>, points: &[Point<'_>]) {
    let state = context.state;
    let result = context.result;
    let header = match result.status {
        Status::Verified | Status::Passed => "header class=good",
        Status::Handoff | Status::AwaitingApproval => "header class=warn",
        Status::Started | Status::NotReproduced => "header class=idle",
        _ => "header class=bad",
    };
    let (title, meaning) = headline(result.status);
    html.tag(header, |html| {
        html.text("p class=kicker", &format!("mendgate · {}", state.task.mode.as_str()));
        html.text("h1", title).text("p class=meaning", meaning);
        let blockers: Vec<_> = result.findings.iter().filter(|finding| finding.blocking).collect();
        // A plan that waits for approval is not listed as a problem; the heading already says so.
        if result.status != Status::AwaitingApproval {
            html.findings(blockers.iter().copied().take(BLOCKERS));
        }
        if blockers.len() > BLOCKERS {
            html.text("p class=quiet", &format!("and {} more below", blockers.len() - BLOCKERS));
        }
        let change = if result.status == Status::Verified { "Fix" } else { "Best diff" };
        html.facts([
            ("Task", state.task.objective().as_str()),
            ("Root cause", &result.root_cause),
            (change, &result.fix_summary),
            ("Next", if result.applied { "The fix is in your tree, uncommitted." } else { &result.next }),
        ]);
    });
    let holding = points.iter().filter(|point| point.standing == Standing::Holds).count();
    let figures = [
        ("Points held", format!("{holding} of {}", points.len())),
        ("Attempts", result.iterations.to_string()),
        ("Gate runs", state.runs.len().to_string()),
        ("Time", seconds(result.elapsed_ms)),
        ("Cost", cost(context)),
        ("Sandbox", result.sandbox.map_or_else(|| "not used".to_owned(), |level| level.to_string())),
    ];
    html.tag("div class=figures", |html| {
        for (label, figure) in figures {
            html.tag("p", |html| {
                html.text("span", label).text("b", &figure);
            });
        }
    });
}

fn cost(context: &ReportContext<'_>) -> String {
    match (context.result.cost.usd, context.result.cost.tokens) {
        (Some(usd), _) => dollars(usd),
        (None, 0) => "none stated".to_owned(),
        (None, tokens) => format!("{tokens} tokens"),
    }
}

/// The cost in words. An amount below a cent is not rounded to zero.
pub(super) fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.01 { format!("${usd:.4}") } else { format!("${usd:.2}") }
}
