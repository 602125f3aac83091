//! The operator's terms for every run of a host.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mendgate_engine::{Ceiling, Grants, Limits, PolicyChoices};

use crate::level::SandboxLevel;

/// What an operator imposes on every run. No project's `loop.yaml` and no [`Request`](crate::Request) can lift any of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rules {
    /// Policies that are asked as well as a project's own. Their paths are read once, when the host is made.
    pub policies: PolicyChoices,
    /// Settings of a default handoff policy that no project can switch off; `{}` imposes every trigger.
    pub triggers: Option<serde_json::Value>,
    /// The most iterations, time and money that a run may use.
    pub ceiling: Ceiling,
    /// The most that a command may be granted. With `None`, anything that a person approves.
    pub grants: Option<Grants>,
    /// The most memory, processes, disk, output and fuel that a command may use.
    pub limits: Limits,
    /// The weakest sandbox that is accepted.
    pub least_sandbox: Option<SandboxLevel>,
    /// Passed to every policy. It wins over a request's context.
    pub context: BTreeMap<String, String>,
    /// How many gates run at once over all runs; by default one for each processor.
    pub parallel_gates: Option<usize>,
    /// Where compiled policies are kept; by default `mendgate` in the user's cache folder.
    pub cache_dir: Option<PathBuf>,
}
