//! Each attempt, newest first: what became of it, what the repairer said, and its diff.

use mendgate_engine::{Attempt, Fault, RunState, Verdict};

use super::diff::{self, Marks};
use super::markup::Html;
use crate::report::ReportContext;
use crate::report::state::numbered;
use crate::report::verifier::fate;

/// Once the attempts fill this much of the page, older ones get a line each.
const PAGE_BYTES: usize = 600_000;
/// Once this many bytes of diffs have been read, older attempts also get a line each.
const READ_BYTES: usize = 16 << 20;

pub(super) fn write(html: &mut Html<'_>, context: &ReportContext<'_>) -> Result<(), Fault> {
    let state = context.state;
    let full = html.size() + PAGE_BYTES;
    let mut read = 0;
    let checkpoint = state.checkpoint().filter(|_| state.proof().is_none()).map(|best| best.iteration);
    for attempt in state.all_attempts().into_iter().rev() {
        let is_last = state.attempts.last().is_some_and(|last| last.iteration == attempt.iteration);
        let is_on_offer =
            state.awaits_choice() && attempt.judgement.as_ref().is_some_and(|it| it.proof.is_some());
        let is_open = is_last || is_on_offer || checkpoint == Some(attempt.iteration);
        html.markup(if is_open { "\n<details class=attempt open>" } else { "\n<details class=attempt>" });
        html.tag("summary", |html| summary(html, state, attempt));
        if is_open || (html.size() < full && read < READ_BYTES) {
            read += details(html, context, attempt, is_last)?;
        } else {
            let note = format!("`iterations/iter-{:02}/` has its diff and its findings.", attempt.iteration);
            html.prose("p class=quiet", &note);
        }
        html.markup("</details>");
    }
    Ok(())
}

fn summary(html: &mut Html<'_>, state: &RunState, attempt: &Attempt) {
    let verdict = attempt.judgement.as_ref().map(|judgement| judgement.verdict);
    let tag = match verdict {
        Some(Verdict::Proven) => "b class='tag good'",
        Some(Verdict::Regressed | Verdict::Refused) => "b class='tag bad'",
        None => "b class='tag warn'",
        Some(_) => "b class=tag",
    };
    html.text("b", &format!("Attempt {}", numbered(state, attempt))).markup(" ");
    html.text(tag, verdict.map_or("no verdict yet", |verdict| fate(state, verdict)));
}

/// Gives the size of the files that it read.
fn details(
    html: &mut Html<'_>,
    context: &ReportContext<'_>,
    attempt: &Attempt,
    is_last: bool,
) -> Result<usize, Fault> {
    let reply = &attempt.reply;
    let judgement = attempt.judgement.as_ref();
    let escalation = reply.escalation.as_ref().map(|asked| format!("{}: {}", asked.kind, asked.message));
    let said = [
        ("Stated cause", &reply.root_cause),
        ("Prediction", &reply.hypothesis),
        ("Summary", &reply.fix_summary),
        ("Escalation", &escalation),
    ];
    let said = said.into_iter().filter_map(|(label, text)| Some((label, text.as_ref()?)));
    html.facts(said.chain(reply.assumptions.iter().map(|text| ("Assumed", text))));

    // The triggers that stop a run are in its result, and in no judgement.
    let findings = match judgement {
        Some(judgement) if !is_last => &judgement.findings,
        None if !is_last => &Vec::new(),
        _ => &context.result.findings,
    };
    if !is_last {
        html.findings(findings);
    }
    let proof = judgement.and_then(|judgement| judgement.proof.as_ref());
    let marks = Marks {
        findings,
        unneeded: proof.map_or(&[], |proof| &proof.unneeded),
        unneeded_label: if context.state.task.mode.caller_holds_change() { "not needed" } else { "trimmed" },
    };
    let change = attempt.change.load(context.store)?;
    if !diff::write(html, context, &change, &marks) {
        let note =
            format!("Parts are left out; `iterations/iter-{:02}/diff.patch` is whole.", attempt.iteration);
        html.prose("p class=quiet", &note);
    }
    let sides = change.files().flat_map(|(_, file)| file.before.iter().chain(&file.after));
    Ok(sides.map(|entry| entry.bytes.len()).sum())
}
