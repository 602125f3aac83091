//! `handoff.md`: all that a person needs to take over a run that is not verified.

use mendgate_engine::Fault;

use super::ReportContext;
use super::markdown::{Page, text};
use crate::facts::{best_change, failing_run};

const DIFF_BYTES: usize = 40_000;

pub(super) fn page(context: &ReportContext<'_>) -> Result<String, Fault> {
    let state = context.state;
    let result = context.result;
    let mut page = Page::new(&format!("mendgate: {}", result.status.as_str()));
    page.heading("Task").paragraph(&text(&state.task.objective()));
    page.findings("Blocker", result.findings.iter().filter(|finding| finding.blocking));
    page.heading("Next").paragraph(&text(&result.next));
    if let Some(change) = best_change(state, context.store)?.filter(|change| !change.is_empty()) {
        let diff = context.shown(&change);
        page.heading("Best diff").block("diff", &diff[..diff.floor_char_boundary(DIFF_BYTES)]);
        page.paragraph(if diff.len() > DIFF_BYTES {
            "That is its start; `iterations/` in the run's folder has it whole."
        } else {
            ""
        });
    }
    if let Some(output) = &result.output {
        page.heading("Failing output").block("text", output);
    }
    let failing = failing_run(state).and_then(|record| state.diagnoses.get(&record.id));
    if let Some(diagnosis) = failing.or(state.diagnosis()) {
        let class = format!(
            "{}, {}: {}",
            diagnosis.class.as_deref().unwrap_or("unknown class"),
            diagnosis.nature,
            diagnosis.summary
        );
        let rest = [
            diagnosis.location.as_ref().map(|place| format!("At `{place}`")),
            Some(diagnosis.strategy.clone()).filter(|said| !said.is_empty()),
        ];
        page.section("Diagnosis", [class].into_iter().chain(rest.into_iter().flatten()));
    }
    if !state.attempts.is_empty() {
        super::state::attempts(page.heading("Attempts"), &state.attempts);
    }
    let replies =
        state.design.iter().chain(&state.tests).chain(&state.attempts).map(|attempt| &attempt.reply);
    page.section(
        "Open assumptions",
        replies.flat_map(|reply| &reply.assumptions).collect::<std::collections::BTreeSet<_>>(),
    );
    page.section("Conditions that no default policy enforces", state.task.contract.conditions());
    Ok(page.findings("Notes", result.findings.iter().filter(|finding| !finding.blocking)).finish())
}
