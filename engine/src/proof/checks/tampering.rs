//! Reading the whole candidate finds no test weakened or edited, and no product code that aims at a test.
//!
//! Under `check`, an edit that keeps what the tests ask for is a note.

use super::Conclusion;
use crate::proof::{Case, Need};
use crate::text::{name_some, plural};
use crate::{Finding, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let analysis = &case.facts.analysis;
    let unread = (!analysis.unparsed.is_empty()).then(|| {
        let message = format!(
            "the syntax of {} is not understood, so only path rules and running looked for tampering there",
            name_some(&analysis.unparsed)
        );
        Finding::note(codes::PATH_RULES_ONLY, message)
    });
    let flags = case.flags().filter(|(flag, reading)| !case.is_left_to_a_run(flag, reading));
    let (noted, asked): (Vec<_>, Vec<_>) = flags.partition(|(_, reading)| case.is_only_noted(reading));
    let conclusion = if !asked.is_empty() {
        Conclusion::asks(asked.into_iter().map(|(flag, _)| flag.clone()).collect())
    } else if case.tests.change.is_empty() {
        Conclusion::holds("It touches no test, test data or runner setting.")
    } else {
        Conclusion::holds("Reading its edits to the tests finds none weakened.")
    };
    let by_file = noted.chunk_by(|(one, _), (other, _)| one.path == other.path);
    let notes = by_file.map(|edits| {
        let (first, _) = edits[0];
        let others = match edits.len() - 1 {
            0 => String::new(),
            more => format!(", with {}", plural(more, "more edit")),
        };
        let message = format!("{}{others}; the tests keep their checks", first.reason);
        Finding::note(codes::TEST_ADAPTED, message).at(first.path.clone(), first.line)
    });
    Ok(conclusion.noting(notes).noting(unread))
}
