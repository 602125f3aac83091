//! The sandbox levels, as callers and stored runs name them.

use std::fmt;

use mendgate_engine::{Fault, codes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How strongly commands are confined, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SandboxLevel {
    /// In a copy, with a cleared environment and a time limit.
    None,
    /// In a copy, under Landlock and seccomp.
    Reduced,
    /// Under namespaces, an overlay, Landlock and seccomp.
    Full,
}

impl From<SandboxLevel> for mendgate_sandbox::Level {
    fn from(level: SandboxLevel) -> Self {
        match level {
            SandboxLevel::None => Self::None,
            SandboxLevel::Reduced => Self::Reduced,
            SandboxLevel::Full => Self::Full,
        }
    }
}

impl fmt::Display for SandboxLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        mendgate_sandbox::Level::from(*self).fmt(f)
    }
}

/// The level that is asked for. Only the levels without an overlay can work in place.
pub(crate) fn wanted_level(
    level: Option<SandboxLevel>,
    in_place: bool,
) -> Result<Option<SandboxLevel>, Fault> {
    match level {
        Some(SandboxLevel::Full) if in_place => Err(Fault::invalid(
            codes::SANDBOX,
            "the `full` sandbox never writes the project, so it cannot work in place; ask for one of the two",
        )),
        _ => Ok(level.or(in_place.then_some(SandboxLevel::Reduced))),
    }
}

/// Refuses `level` if the operator asks for more.
pub(crate) fn check_level(level: SandboxLevel, least: Option<SandboxLevel>) -> Result<(), Fault> {
    match least.filter(|least| level < *least) {
        Some(least) => Err(Fault::new(
            codes::SANDBOX,
            format!(
                "the `{least}` sandbox is required, and the level here is `{level}`; `mendgate doctor` says why"
            ),
        )),
        None => Ok(()),
    }
}
