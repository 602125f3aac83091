//! A stored run names its embedder's parts but cannot hold them. Nothing of mendgate's may stand in for one.

use mendgate_engine::{
    Bench, Change, Fault, Proposal, RepairRequest, Repairer, Review, ReviewRequest, Reviewer, RunState, codes,
};
use serde::{Deserialize, Serialize};

use crate::request::Parts;

/// What release 0.1.0 recorded of an embedder's repairer that did not describe itself.
const UNDESCRIBED: &str = "the host's own repairer";

/// Which parts the embedder brought when the run began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Brought {
    pub repairer: bool,
    pub reviewer: bool,
}

impl Brought {
    pub fn of(parts: &Parts) -> Self {
        Self { repairer: parts.has_repairer(), reviewer: parts.reviewer.is_some() }
    }

    /// With what the record of a run that has no such note shows.
    pub fn or_as_recorded(self, state: &RunState) -> Self {
        Self { repairer: self.repairer || state.repairer.as_deref() == Some(UNDESCRIBED), ..self }
    }
}

/// Fails when it is asked, so that a step which needs neither part still works without them.
pub(crate) struct Missing;

fn missing(part: &str) -> Fault {
    let message = format!(
        "the run began with its host's own {part}, which this request does not bring; go on from that host, and \
         bring it again (in Rust, as `parts.{part}`)"
    );
    Fault::new(codes::MISSING_PART, message)
}

impl Repairer for Missing {
    fn repair(&self, _: &RepairRequest, _: &mut dyn Bench) -> Result<Proposal, Fault> {
        Err(missing("repairer"))
    }
}

impl Reviewer for Missing {
    fn review(&self, _: &ReviewRequest, _: &Change) -> Result<Review, Fault> {
        Err(missing("reviewer"))
    }
}
