//! Where running the candidate can have effects that no revert undoes, the handoff policies see it first.

use super::Conclusion;
use crate::proof::{Case, Need};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    if !case.facts.gates_reach_outside {
        return Ok(Conclusion::nothing_found());
    }
    Ok(Conclusion::asks(case.facts.early_triggers.clone().ok_or(Need::EarlyTriggers)?))
}
