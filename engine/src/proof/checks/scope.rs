//! The candidate touches only what it may.

use super::Conclusion;
use crate::proof::{Case, Need};
use crate::text::plural;

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let change = &case.candidate.change;
    let (objections, questions) = (case.scope.objections(change), case.scope.questions(change));
    Ok(if !objections.is_empty() {
        Conclusion::refuses(objections, None)
    } else if !questions.is_empty() {
        Conclusion::asks(questions)
    } else {
        Conclusion::holds(format!("The attempt changes {}, all in scope.", plural(change.len(), "file")))
    })
}
