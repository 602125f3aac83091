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

/// What the run's commands have been seen to leave in their trees.
#[derive(Default)]
pub(super) struct Traces {
    /// Whether any has left something; `None` until one has run.
    any: Option<bool>,
    /// The baseline's build passes to other lanes only once the first lane goes on to another tree.
    first_lane_has_baseline: bool,
}

impl Traces {
    pub fn note(&mut self, lane: usize, change: &Change, has_traces: bool) {
        *self.any.get_or_insert(false) |= has_traces;
        if lane == 0 {
            self.first_lane_has_baseline = change.is_empty();
        }
    }

    pub fn overlap(&self, change: &Change) -> Overlap {
        match self.any {
            Some(false) => Overlap::Always,
            // The baseline is built once and by itself, so that no lane starts cold.
            Some(true) if !change.is_empty() && !self.first_lane_has_baseline => Overlap::OtherTrees,
            _ => Overlap::Never,
        }
    }
}
