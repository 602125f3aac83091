//! The candidate touches only what it may.

use super::Conclusion;
use crate::proof::{Case, Need};
use crate::text::plural;

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let change = &case.candidate.change;
    let objections = case.scope.objections(change);
    Ok(match objections.is_empty() {
        true => {
            Conclusion::holds(format!("The attempt changes {}, all in scope.", plural(change.len(), "file")))
        }
        false => Conclusion::refuses(objections, None),
    })
}
