//! Runs WebAssembly for mendgate: policies, and gates that are WASI commands.
//!
//! A [`Runtime`] compiles each file once and is shared by every run. [`Runtime::load`] gives a [`Policy`],
//! whose calls are blocking and deterministic. [`Runtime::run_command`] runs a gate.

mod answer;
mod asker;
mod cache;
mod command;
mod compiler;
mod disk_cache;
mod error;
mod guest;
mod inspect;
mod limits;
mod policy;
mod role;
mod runtime;
mod sink;
mod wasi;
mod wire;

pub use asker::{Asker, Sources, context};
pub use cache::CodeCache;
pub use command::{Command, CommandEnd, Folder, Stream};
pub use disk_cache::{DiskCache, DownloadCache};
pub use error::{Fault, PolicyError};
pub use inspect::{Inspection, digest, inspect, to_component};
pub use limits::{Limits, MAX_WASM_BYTES};
/// The questions and answers of [`Policy`].
pub use mendgate_policy as types;
pub use policy::{Call, Policy};
pub use role::Role;
pub use runtime::Runtime;
