//! The change that a caller brought, which a choice among fixes may replace.

use mendgate_engine::{RunState, StoredChange};

/// The change that the caller brought, in a run that judges one.
pub(crate) fn callers_own(state: &RunState) -> Option<&StoredChange> {
    let first = state.all_attempts().into_iter().next();
    first.filter(|_| state.task.mode.has_one_attempt()).map(|attempt| &attempt.change)
}

/// That change, if a person's choice has put another in its place: a rival, or itself with a regression test.
pub(crate) fn replaced_change(state: &RunState) -> Option<&StoredChange> {
    let offered = state.chosen().and(state.attempts.last())?;
    callers_own(state).filter(|own| **own != offered.change)
}
