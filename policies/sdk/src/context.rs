//! What the host knows beside the question.
//!
//! Outside WebAssembly each is the JSON of the [source](crate::testing::set_source) of its name, with hyphens.

#[cfg(target_arch = "wasm32")]
use crate::guest::context as backend;
#[cfg(not(target_arch = "wasm32"))]
use crate::testing::context as backend;
use crate::{Diagnosis, PastRun, Repairer, TestResult};

/// For a classifier: the failures that the host has parsed from the output.
pub fn failures() -> Vec<TestResult> {
    backend::failures()
}

/// For a classifier: the answer that the classifiers after it in the list would give.
pub fn next_diagnosis() -> Option<Diagnosis> {
    backend::next_diagnosis()
}

/// For a budget or a handoff: the diagnosis of the failure that is being repaired, once there is one.
pub fn latest_diagnosis() -> Option<Diagnosis> {
    backend::latest_diagnosis()
}

/// For a budget: the repairers that it may pick from, in the contract's order.
pub fn repairers() -> Vec<Repairer> {
    backend::repairers()
}

/// The project's latest runs that have ended, newest first.
pub fn history() -> Vec<PastRun> {
    backend::history()
}
