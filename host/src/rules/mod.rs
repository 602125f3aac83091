//! The operator's terms for every run of a host.

pub(crate) mod file;
mod in_force;
mod least_proof;
mod roles;
mod words;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use in_force::{InForce, Kept};
pub use least_proof::LeastProof;
use mendgate_engine::yaml::{is_default, or_default};
use mendgate_engine::{Ceiling, Grants, Limits, PolicyChoices};
pub(crate) use roles::{Role, repairers_alone, withhold};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::level::SandboxLevel;

/// What an operator imposes on every run. No project's `loop.yaml` and no request can lift any of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rules {
    /// The format's version; 1 if absent.
    #[serde(skip_serializing_if = "is_default")]
    version: Option<u32>,
    /// Policies that are asked as well as a project's own. Their files are read once, when the host is made.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub policies: PolicyChoices,
    /// Settings of a default handoff policy whose triggers no project can switch off and no request can allow in
    /// advance; `{}` imposes every trigger.
    #[serde(deserialize_with = "file::triggers", skip_serializing_if = "is_default")]
    pub triggers: Option<serde_json::Value>,
    /// The least that counts as a proof.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub proof: LeastProof,
    /// The most iterations, time and money that a run may use.
    #[serde(deserialize_with = "file::ceiling", skip_serializing_if = "is_default")]
    #[schemars(with = "Option<file::CeilingKeys>")]
    pub ceiling: Ceiling,
    /// The most that a command may be granted. If absent, anything that a person approves.
    #[serde(deserialize_with = "file::grants", skip_serializing_if = "is_default")]
    #[schemars(with = "Option<file::GrantForms>")]
    pub grants: Option<Grants>,
    /// The most that the repairer may be granted beyond `grants`. No gate gets these variables, ports and sockets.
    #[serde(deserialize_with = "file::grants", skip_serializing_if = "is_default")]
    #[schemars(with = "Option<file::GrantForms>")]
    pub repairer_grants: Option<Grants>,
    /// The most memory, processes, disk, output and fuel that a command may use.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub limits: Limits,
    /// The weakest sandbox that is accepted.
    #[serde(deserialize_with = "file::level", skip_serializing_if = "is_default")]
    pub least_sandbox: Option<SandboxLevel>,
    /// Refuses to run gates in the project itself, even one that does not work in a copy.
    #[serde(skip_serializing_if = "is_default")]
    pub never_in_place: bool,
    /// Passed to every policy. It wins over a request's context.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub context: BTreeMap<String, String>,
    /// How many gates run at once over all runs of one process; by default one for each processor.
    #[serde(skip_serializing_if = "is_default")]
    pub parallel_gates: Option<usize>,
    /// Where compiled and fetched policies are kept; by default `mendgate` in the user's cache folder.
    #[serde(skip_serializing_if = "is_default")]
    pub cache_dir: Option<PathBuf>,
    #[serde(skip)]
    pub(crate) given: Given,
}

/// Where a set of rules came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Given {
    /// A program that embeds the library.
    #[default]
    Host,
    /// The rules file at this absolute path.
    File(String),
    /// `--grant-ceiling` and `--require-sandbox`. They say nothing of the hard ceiling.
    Flags,
    /// The few terms that release 0.1.0 stored with a run. The hard ceiling is not among them.
    Record,
}

impl std::fmt::Display for Given {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Host => "the host",
            Self::File(path) => path,
            Self::Flags => "the command line",
            Self::Record => "the run's record",
        })
    }
}

impl Rules {
    /// Rules that cap grants and the sandbox's level, and nothing else. `None` if they would do neither.
    pub(crate) fn of_sandbox(
        given: Given,
        grants: Option<Grants>,
        least: Option<SandboxLevel>,
    ) -> Option<Self> {
        (grants.is_some() || least.is_some()).then(|| Self {
            given,
            grants,
            least_sandbox: least,
            ..Self::default()
        })
    }
}
