//! What several runners of one language have in common.

pub(super) mod java;
pub(crate) mod javascript;
pub(super) mod panics;
pub(super) mod python;
pub(super) mod ruby;
pub(super) mod runtimes;
pub(super) mod rust;
pub(crate) mod rust_records;
mod uv;
