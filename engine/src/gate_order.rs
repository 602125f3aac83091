//! A gate's request and its answer as values that can be sent to another machine.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::stored::InlineChange;
use crate::{Cancel, Change, ChangedCode, Gate, GateRequest, GateRun, TestResult};

/// A [`GateRequest`] that owns its parts, and that serde can write. Both ends must be of one release.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GateOrder {
    /// The gate.
    pub gate: Gate,
    /// The tree is the baseline with this change.
    #[serde(with = "inline")]
    pub change: Change,
    /// Commands to run on a tree before its first gate.
    pub setup: Vec<Gate>,
    /// If not empty, only these tests matter.
    pub only: Vec<TestResult>,
    /// Code of which the run should say what did not run.
    pub watch: Vec<ChangedCode>,
    /// See [`GateRequest::probe_seed`].
    pub probe_seed: Option<u32>,
    /// When to end the command.
    pub timeout: Duration,
    /// Which of the runner's working trees to use.
    pub lane: usize,
}

impl GateOrder {
    /// A whole run of `gate` on the baseline with `change`.
    pub fn new(gate: impl Into<Gate>, change: Change, timeout: Duration) -> Self {
        let (setup, only, watch) = (Vec::new(), Vec::new(), Vec::new());
        Self { gate: gate.into(), change, setup, only, watch, probe_seed: None, timeout, lane: 0 }
    }

    /// The request to hand to a [`GateRunner`](crate::GateRunner).
    pub fn request<'a>(&'a self, cancel: &'a Cancel) -> GateRequest<'a> {
        let Self { gate, change, setup, only, watch, probe_seed, timeout, lane } = self;
        GateRequest {
            gate,
            change,
            setup,
            only,
            watch,
            probe_seed: *probe_seed,
            timeout: *timeout,
            lane: *lane,
            cancel,
        }
    }
}

impl From<&GateRequest<'_>> for GateOrder {
    fn from(request: &GateRequest<'_>) -> Self {
        let GateRequest { gate, change, setup, only, watch, probe_seed, timeout, lane, cancel: _ } = *request;
        Self {
            gate: gate.clone(),
            change: change.clone(),
            setup: setup.to_vec(),
            only: only.to_vec(),
            watch: watch.to_vec(),
            probe_seed,
            timeout,
            lane,
        }
    }
}

/// A [`GateRun`] that serde writes whole. By itself it leaves out its output, as events do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateReply {
    run: GateRun,
    output: String,
    notes: String,
    reports: BTreeMap<String, String>,
}

impl From<GateRun> for GateReply {
    fn from(mut run: GateRun) -> Self {
        use std::mem::take;
        Self {
            output: take(&mut run.output),
            notes: take(&mut run.notes),
            reports: take(&mut run.reports),
            run,
        }
    }
}

impl From<GateReply> for GateRun {
    fn from(GateReply { run, output, notes, reports }: GateReply) -> Self {
        Self { output, notes, reports, ..run }
    }
}

mod inline {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Change, InlineChange};

    pub fn serialize<S: Serializer>(change: &Change, to: S) -> Result<S::Ok, S::Error> {
        InlineChange::from(change).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Change, D::Error> {
        let change = Change::from(InlineChange::deserialize(from)?);
        for (path, _) in change.files() {
            mendgate_diff::check_path(path).map_err(|problem| {
                serde::de::Error::custom(format!("the change touches `{path}`: {problem}"))
            })?;
        }
        Ok(change)
    }
}
