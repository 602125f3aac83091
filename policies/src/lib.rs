//! The default policies as built components, and the files that start a policy of one's own.

pub mod kit;

/// The default classifier.
pub const CLASSIFIER: &[u8] = include_bytes!("../built/classifier.wasm");
/// The default budget.
pub const BUDGET: &[u8] = include_bytes!("../built/budget.wasm");
/// The default handoff.
pub const HANDOFF: &[u8] = include_bytes!("../built/handoff.wasm");
