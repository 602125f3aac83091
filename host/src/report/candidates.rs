//! A run's several fixes in Markdown: where they differ, and what became of each.

use mendgate_engine::Fault;

use super::ReportContext;
use super::markdown::{Page, text};

/// The diffs together keep a page under the size of a comment on GitHub.
const DIFFS_BYTES: usize = 24_000;

pub(super) fn write(page: &mut Page, context: &ReportContext<'_>) -> Result<(), Fault> {
    let ReportContext { state, result, store, .. } = *context;
    let Some(comparison) = &result.comparison else { return Ok(()) };
    page.heading("Candidates");
    for found in &comparison.disagreements {
        let what = if found.is_test { "They differ on the test" } else { "They differ on" };
        page.paragraph(&text(&format!("{what} `{}`.", found.input)));
        let rows = found.answers.iter();
        page.table(
            ["Answer", "Given by"],
            rows.map(|shared| [format!("`{}`", shared.answer), shared.givers(comparison.proven())]),
        );
    }
    let standing = |fix| comparison.standing(fix, state.task.mode);
    page.list(
        comparison.candidates.iter().map(|fix| format!("Candidate {}: {}", fix.candidate, standing(fix))),
    );
    for candidate in state.candidates().into_iter().filter(|_| state.awaits_choice()) {
        let Some(fix) = candidate.fix else { continue };
        let diff = context.shown(&fix.load(store)?);
        let shown = &diff[..diff.floor_char_boundary(DIFFS_BYTES / comparison.proven().max(1))];
        page.folded(&format!("Diff of candidate {}", candidate.number), |page| {
            page.block("diff", shown);
            if shown.len() < diff.len() {
                page.paragraph("That is its start; `candidates/` in the run's folder has it whole.");
            }
        });
    }
    Ok(())
}
