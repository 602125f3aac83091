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
//! nothing and installs no signal handler. With `default-features = false` it has no command line and no
//! model client; the feature `model` brings the client back.

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod drive;
mod host;
mod plan;
mod repair;
mod report;
mod request;
mod result;
mod site;
mod store;

pub use host::{Host, Rules};
pub use mendgate_engine as engine;
pub use mendgate_engine::{Cancel, Contract, Fault, Finding, Grants, Status};
pub use request::{Parts, Request, Source};
pub use result::{RunResult, SandboxLevel};
pub use store::StoredRun;
