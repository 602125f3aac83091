//! What reading a fix leaves for a run to settle. Nothing here is a finding: each says that some runs are worth making.

mod bounds;
mod constants;
mod selecting;
mod state;

pub use constants::Constants;
pub use selecting::with_only_tests;
pub(crate) use state::{new_state, state_changes};
