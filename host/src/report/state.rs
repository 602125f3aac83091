//! `state.md`: the baseline, and each attempt in a line.

use mendgate_engine::{Attempt, Fact, RunState};

use super::ReportContext;
use super::markdown::{Page, text};
use super::text::seconds;
use crate::facts::mends_nothing;

pub(super) fn page(context: &ReportContext<'_>) -> String {
    const LISTED: usize = 50;
    let state = context.state;
    let mut page = Page::new(&format!("State: {}", context.result.status.as_str()));
    page.heading("Baseline");
    match &state.baseline {
        None if mends_nothing(state) => page.paragraph("It has not been run."),
        None => page.paragraph("The failure has not been reproduced."),
        Some(baseline) => {
            let failed = baseline.failed_runs;
            let runs = baseline.runs;
            let counts = format!(
                "Over all gates, {} passing and {} failing.",
                baseline.passing_count, baseline.failing_count
            );
            page.paragraph(&match baseline.has_failure() {
                true => format!("The target failed {failed} of {runs} runs. {counts}"),
                false => counts,
            });
            page.list(
                baseline.failing.iter().take(LISTED).map(|test| format!("`{}` {}", test.id, test.message)),
            )
        }
    };
    if let Some(diagnosis) = state.diagnosis() {
        let class = diagnosis.class.as_deref().unwrap_or("unknown");
        let said = Fact::after(&diagnosis.summary, &diagnosis.extra);
        page.paragraph(&text(&format!("Diagnosis: {class}, {}. {said}", diagnosis.nature)));
    }
    page.heading("Attempts");
    attempts(&mut page, state);
    page.heading("Time")
        .table(
            ["Step", "Time"],
            state.step_ms.iter().map(|(step, ms)| [step.as_str().to_owned(), seconds(*ms)]),
        )
        .finish()
}

/// The attempt's number, and its candidate's or its repairer's name where there are several.
pub(super) fn numbered(state: &RunState, attempt: &Attempt) -> String {
    match attempt.repairer.as_ref().filter(|_| state.task.has_ladder()) {
        Some(name) => format!("{} ({name})", attempt.iteration),
        None if state.candidates().is_empty() => attempt.iteration.to_string(),
        None => format!("{} (candidate {})", attempt.iteration, attempt.candidate),
    }
}

pub(super) fn attempts(page: &mut Page, state: &RunState) {
    let attempts = state.all_attempts();
    let row = |attempt: &Attempt| {
        let judgement = attempt.judgement.as_ref();
        let blocker =
            judgement.and_then(|judgement| judgement.findings.iter().find(|finding| finding.blocking));
        [
            numbered(state, attempt),
            judgement
                .map_or("no verdict yet", |judgement| super::verifier::fate(state, judgement.verdict))
                .to_owned(),
            judgement
                .map(|judgement| format!("{} / {}", judgement.passing, judgement.failing))
                .unwrap_or_default(),
            attempt.reply.root_cause.clone().unwrap_or_default(),
            blocker.map(ToString::to_string).unwrap_or_default(),
        ]
    };
    match attempts[..] {
        [] => page.paragraph("None."),
        _ => page.table(
            ["Attempt", "Outcome", "Passing / failing", "Stated cause", "In the way"],
            attempts.into_iter().map(row),
        ),
    };
}
