//! A run's several fixes: where they differ, and what became of each.

use mendgate_engine::Mode;

use super::markup::Html;
use crate::comparison::Comparison;

pub(super) fn write(html: &mut Html<'_>, comparison: &Comparison, mode: Mode) {
    for found in &comparison.disagreements {
        html.tag("p", |html| {
            html.markup(if found.is_test { "They differ on the test " } else { "They differ on " });
            html.text("code", &found.input);
        });
        html.list(&found.answers, |html, shared| {
            html.tag("li", |html| {
                html.text("code", &shared.answer)
                    .markup(" from ")
                    .text("b", &shared.givers(comparison.proven()));
            });
        });
    }
    let rows = comparison.candidates.iter();
    html.facts(rows.map(|fix| (format!("Candidate {}", fix.candidate), comparison.standing(fix, mode))));
}
