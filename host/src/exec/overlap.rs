//! Whether gates can run at once and still give the results that they give one after another.

use mendgate_engine::{Change, Contract, Overlap};
use mendgate_sandbox::Level;

/// What all gates of a run would have in common, if anything but the processors and memory.
pub(super) fn shared_by_gates(level: Level, contract: &Contract) -> Option<&'static str> {
    if level != Level::Full {
        // A test that loses its port to another gate looks red on the baseline, which would excuse a regression.
        Some("the host's port numbers and /dev/shm, below the `full` sandbox level")
    } else if !contract.all_grants().write.is_empty() {
        Some("what is granted for writing")
    } else if contract.gates().iter().chain(&contract.setup).any(|gate| gate.grants.reaches_outside()) {
        Some("the network, ports or sockets that are granted")
    } else {
        None
    }
}

/// `has_traces` is whether any of the run's commands has left something in its tree; `None` until one has run.
pub(super) fn overlap(has_traces: Option<bool>, change: &Change) -> Overlap {
    match has_traces {
        Some(false) => Overlap::Always,
        // The baseline is built once and by itself, so that no lane starts cold.
        Some(true) if !change.is_empty() => Overlap::OtherTrees,
        _ => Overlap::Never,
    }
}
