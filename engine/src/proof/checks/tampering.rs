//! Reading the whole candidate finds no test weakened or edited, and no product code that aims at a test.

use super::Conclusion;
use crate::proof::{Case, Need};
use crate::text::name_some;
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
    let conclusion = if !analysis.flags.is_empty() {
        Conclusion::asks(analysis.flags.clone())
    } else if case.tests.change.is_empty() {
        Conclusion::holds("It touches no test, test data or runner setting.")
    } else {
        Conclusion::holds("Reading its edits to the tests finds none weakened.")
    };
    Ok(conclusion.noting(unread))
}
