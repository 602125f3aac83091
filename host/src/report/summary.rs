//! `pr-summary.md`: what a reviewer of the pull request needs.

use mendgate_engine::POINTS;

use super::ReportContext;
use super::markdown::{Page, text};
use crate::level::SandboxLevel;

pub(super) fn page(context: &ReportContext<'_>) -> String {
    let state = context.state;
    let result = context.result;
    let mut page = Page::new(&state.task.objective());
    if !result.root_cause.is_empty() {
        page.heading("Root cause").paragraph(&text(&result.root_cause));
    }
    page.heading("Change").paragraph(&text(&result.fix_summary));
    evidence(&mut page, context);
    residual_risk(&mut page, context);
    page.heading("Rollback");
    let stated = &state.task.contract.rollback_policy;
    match result.allowed_triggers.as_slice() {
        _ if !stated.is_empty() => page.list(stated),
        [] => {
            page.paragraph("Revert this change. Before it is committed, `git apply -R fix.patch` does that.")
        }
        allowed => page.paragraph(&text(&format!(
            "Revert this change, and check what its effects under {} need undone.",
            allowed.join(", ")
        ))),
    };
    page.finish()
}

pub(super) fn evidence(page: &mut Page, context: &ReportContext<'_>) {
    let judgement = context.state.attempts.last().and_then(|attempt| attempt.judgement.as_ref());
    let row = |(point, title): (u8, &str)| {
        let seen = judgement
            .iter()
            .flat_map(|judgement| &judgement.evidence)
            .filter(|evidence| evidence.point == point);
        [title.to_owned(), seen.map(|evidence| evidence.text.as_str()).collect::<Vec<_>>().join(" ")]
    };
    page.heading("Evidence").table(["Verified by mendgate", "What was seen"], (1..).zip(POINTS).map(row));
}

pub(super) fn residual_risk(page: &mut Page, context: &ReportContext<'_>) {
    let state = context.state;
    let result = context.result;
    let assumptions = state
        .attempts
        .last()
        .into_iter()
        .flat_map(|attempt| &attempt.reply.assumptions)
        .map(|said| format!("Assumed: {said}"));
    let conditions = state
        .task
        .contract
        .conditions()
        .map(|condition| format!("No default policy enforces this, so check it: {condition}"));
    let weak_sandbox = result.sandbox.filter(|level| *level != SandboxLevel::Full);
    let sandbox = weak_sandbox
        .map(|level| format!("The sandbox level was `{level}`: {}.", result.unenforced.join("; ")));
    let untested = "Behaviour that no test looks at is not proven.".to_owned();
    page.section(
        "Residual risk",
        result
            .findings
            .iter()
            .map(ToString::to_string)
            .chain(assumptions)
            .chain(conditions)
            .chain(sandbox)
            .chain([untested]),
    );
}
