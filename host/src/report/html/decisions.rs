//! What each policy was asked about, and what it answered.

use mendgate_engine::{Event, PolicyCall, Record, Step};

use super::markup::Html;
use crate::report::counted;

/// Of more rows than twice this, the first and the last are shown.
const ROWS_AT_EACH_END: usize = 150;
const LOG_BYTES: usize = 2000;

pub(super) fn calls(records: &[Record]) -> Vec<&PolicyCall> {
    let calls = records.iter().filter_map(|record| match &record.event {
        Event::PolicyAsked(call) => Some(&**call),
        _ => None,
    });
    calls.collect()
}

pub(super) fn write(html: &mut Html<'_>, calls: &[&PolicyCall]) {
    // A search asks the budget the same thing before each of hundreds of trials.
    let rows: Vec<_> = calls.chunk_by(|a, b| decision(a) == decision(b)).collect();
    let left_out = ROWS_AT_EACH_END..rows.len().saturating_sub(ROWS_AT_EACH_END);
    html.markup(
        "<table class=decisions><thead><tr><th>Step<th>Policy<th>Decision and reason<th>Fuel</thead><tbody>",
    );
    for (at, alike) in rows.iter().enumerate() {
        if !left_out.contains(&at) {
            row(html, alike);
        } else if at == left_out.start {
            let skipped = rows[left_out.clone()].iter().map(|alike| alike.len()).sum();
            let note = format!("{} left out here; events.jsonl has them all.", counted(skipped, "decision"));
            html.markup("<tr>").text("td class=quiet colspan=4", &note);
        }
    }
    html.markup("</tbody></table>");
}

fn decision(call: &PolicyCall) -> impl PartialEq {
    (&call.policy, call.step, call.iteration, &call.summary, &call.logs)
}

fn row(html: &mut Html<'_>, alike: &[&PolicyCall]) {
    let call = alike[0];
    // The budget is asked about an attempt before that begins.
    let is_ahead = call.policy.role == "budget" && matches!(call.step, Step::Repair | Step::Draft);
    let step = match call.iteration + u32::from(is_ahead) {
        0 => call.step.as_str().to_owned(),
        iteration => format!("{} {iteration}", call.step.as_str()),
    };
    html.markup("<tr>").text("td", &step).tag("td", |html| {
        html.text("span", &call.policy.role).markup(" ").text("span class=quiet", &call.policy.name);
    });
    html.tag("td", |html| {
        if call.error.is_some() {
            html.markup("<b class='tag bad'>failed</b> ");
        }
        html.prose("span", &call.summary);
        if alike.len() > 1 {
            html.markup(" ").text("b class=tag", &format!("{} times", alike.len()));
        }
        if !call.logs.is_empty() {
            html.long_text("pre", &call.logs.join("\n"), LOG_BYTES);
        }
    });
    html.text("td", &thousands(alike.iter().fold(0, |fuel, call| call.fuel.saturating_add(fuel))));
}

fn thousands(n: u64) -> String {
    if n < 1000 { n.to_string() } else { format!("{},{:03}", thousands(n / 1000), n % 1000) }
}
