//! Reasoning about recorded runs. Nothing here runs a gate, so the audit can repeat all of it.

mod compare;
mod ledger;
pub(crate) mod minimise;
pub(crate) mod odds;
mod streak;

pub(crate) use compare::Comparison;
pub(crate) use ledger::{Ledger, Samples, WHOLE, outcomes};
pub(crate) use streak::{Streak, all_pass};
