//! Turns a failing command green with any coding agent, and proves the fix.
//!
//! ```no_run
//! use mendgate::{Host, Request, Status};
//!
//! # async fn example() -> Result<(), mendgate::Fault> {
//! let host = Host::new()?;
//! let result = host.run(Request::fix("my-project", "pytest -q").approved()).await;
//! if result.status == Status::Verified {
//!     println!("{} is proven: {}", result.patch.unwrap_or_default().display(), result.root_cause);
//! }
//! # Ok(())
//! # }
//! ```
//!
//! One [`Host`] serves any number of runs at once. A [`Request`] says what to do, and may bring its own
//! repairer, gate runner, workspace, store and listeners, whose traits are in [`engine`]. The library prints
//! nothing and installs no signal handler. With `default-features = false` it has no command line, no model
//! client, no registry client, no proxy and no signing; the features `model`, `oci`, `proxy` and `sign` bring those back. Without
//! `proxy`, an agent holds its model's key, as the plan says, and a repairer's `hosts` are refused.

// The modules stand in layers, lowest first, with a blank line between two layers. A module uses only those
// of the layers before its own, which `.ci/lint/layers.sh` checks.

mod command_line;
#[cfg(any(feature = "model", feature = "oci", feature = "proxy"))]
mod http;
mod json;
mod level;
mod names;
mod own_change;
mod panics;
mod paths;
mod sync;
mod variables;

mod async_repairer;
mod grants;
#[cfg_attr(not(feature = "sign"), path = "no_keys.rs")]
mod keys;

mod from_log;
mod registry;

mod limiter;
mod rules;

mod request;

mod brought;
mod resources;

mod exec;

mod base;
mod sandbox_runner;
mod store;

mod origin;
mod restore;

mod facts;
mod repair;

mod comparison;

mod swap;

mod plan;
mod result;

mod report;
mod stored_run;

#[cfg_attr(not(feature = "sign"), path = "attestation/absent.rs")]
mod attestation;
mod past;
mod reports;

mod drive;

mod host;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use async_repairer::AsyncRepairer;
#[cfg(feature = "sign")]
pub use attestation::{Attestation, MergeGate};
pub use base::Base;
pub use comparison::{ComparedFix, Comparison};
pub use host::Host;
#[cfg(feature = "sign")]
pub use keys::{PublicKey, SigningKey};
pub use level::SandboxLevel;
pub use mendgate_engine as engine;
pub use mendgate_engine::{Cancel, Contract, Decision, Fault, Finding, Grants, Status};
pub use reports::Reports;
pub use request::{Parts, Request, Rival, Source};
pub use result::{DecisionMade, RunResult};
pub use rules::{LeastProof, Rules};
pub use sandbox_runner::SandboxRunner;
pub use stored_run::StoredRun;
pub use swap::AppliedFiles;
