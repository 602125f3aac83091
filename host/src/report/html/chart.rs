//! Passing and failing tests, from the baseline through each attempt.

use std::collections::BTreeSet;

use mendgate_engine::{Attempt, Baseline, RunState, TestResult, Verdict};

use super::markup::Html;
use crate::report::verifier::fate;

pub(super) fn write(html: &mut Html<'_>, state: &RunState, baseline: &Baseline) {
    let first: Option<(u64, u64)> = Some((baseline.passing_count.into(), baseline.failing_count.into()));
    let later = state.attempts.iter().map(|attempt| (Some(attempt), counts(state, attempt)));
    let rows: Vec<_> = [(None, first)].into_iter().chain(later).collect();
    let most =
        rows.iter().filter_map(|(_, counts)| *counts).map(|(passing, failing)| passing + failing).max();
    html.markup("<p class=legend><i class=passing></i>passing <i class=failing></i>failing</p>");
    for (attempt, counts) in &rows {
        let label =
            attempt.map_or_else(|| "Baseline".to_owned(), |attempt| format!("Attempt {}", attempt.iteration));
        let verdict = attempt.and_then(|attempt| Some(attempt.judgement.as_ref()?.verdict));
        html.tag("div class=row", |html| {
            let (passing, failing) = counts.unwrap_or_default();
            html.text("span", &label).bar(most.unwrap_or(0), 0, [("passing", passing), ("failing", failing)]);
            match counts {
                Some(_) => html.text("span", &format!("{passing} passing, {failing} failing")),
                None => html.text("span", "no gate ran"),
            };
            // An attempt that was not kept is labelled, since the next one did not start from its counts.
            if let Some(verdict) = verdict.filter(|it| !matches!(it, Verdict::Proven | Verdict::Checkpoint)) {
                html.text("small", fate(state, verdict));
            }
        });
    }
    html.markup(
        "<p class=quiet>A diagnostic, or a red gate that names no test, counts as a failing test. \
         A check stops once its verdict is plain, so an attempt may count fewer tests than the baseline.</p>",
    );
}

/// `None` for an attempt that no gate saw: its judgement only repeats the checkpoint's counts.
fn counts(state: &RunState, attempt: &Attempt) -> Option<(u64, u64)> {
    let checks = state.checks(attempt.iteration);
    match &attempt.judgement {
        _ if checks.is_empty() => None,
        Some(judgement) if judgement.verdict == Verdict::Unchanged => None,
        Some(judgement) => Some((judgement.passing.into(), judgement.failing.into())),
        None => {
            let ids = |wanted: fn(&TestResult) -> bool| -> BTreeSet<&String> {
                let tests = checks.iter().flat_map(|record| &record.run.tests);
                tests.filter(|test| wanted(test)).map(|test| &test.id).collect()
            };
            let failing = ids(TestResult::failed);
            let silent = checks
                .iter()
                .filter(|record| !record.run.is_green() && record.run.failures().next().is_none());
            let passing = ids(TestResult::passed).difference(&failing).count();
            Some((passing as u64, (failing.len() + silent.count()) as u64))
        }
    }
}
