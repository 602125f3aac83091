//! The top of the page: how the run ended, why, and what to do next.

use mendgate_engine::{POINTS, Status};

use super::markup::Html;
use crate::facts::{shown_causes, subject};
use crate::report::ReportContext;
use crate::report::points::{Point, Standing};
use crate::report::text::seconds;
use crate::report::verdict::{headline, meaning};

const BLOCKERS: usize = 3;

pub(super) fn write(html: &mut Html<'_>, context: &ReportContext<'_>, points: &[Point<'_>]) {
    let state = context.state;
    let result = context.result;
    let header = match result.status {
        Status::Verified | Status::Passed => "header class=good",
        Status::Handoff | Status::AwaitingApproval => "header class=warn",
        Status::Started | Status::NotReproduced => "header class=idle",
        _ => "header class=bad",
    };
    html.tag(header, |html| {
        html.text("p class=kicker", &format!("mendgate · {}", state.task.mode.as_str()));
        html.text("h1", headline(result.status).0).prose("p class=meaning", &meaning(context));
        let blockers: Vec<_> = result.findings.iter().filter(|finding| finding.blocking).collect();
        // A plan that waits for approval is not listed as a problem; the heading already says so.
        if result.status != Status::AwaitingApproval {
            html.findings(blockers.iter().copied().take(BLOCKERS));
        }
        if blockers.len() > BLOCKERS {
            html.text("p class=quiet", &format!("and {} more below", blockers.len() - BLOCKERS));
        }
        let is_callers = state.task.mode.caller_holds_change();
        let change = match result.status {
            _ if is_callers => "Change",
            Status::Verified => "Fix",
            _ => "Best diff",
        };
        html.facts([
            (if is_callers { "Subject" } else { "Task" }, subject(state).as_str()),
            ("Root cause", &shown_causes(state, context.store).join("; ")),
            (change, &result.fix_summary),
            ("Next", if result.applied { "The fix is in your tree, uncommitted." } else { &result.next }),
        ]);
    });
    let holding = points.iter().filter(|point| point.standing == Standing::Holds).count();
    let figures = [
        (
            if points.len() == POINTS.len() { "Points held" } else { "Checks held" },
            format!("{holding} of {}", points.len()),
        ),
        ("Attempts", result.iterations.to_string()),
        ("Gate runs", state.gate_runs().to_string()),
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
