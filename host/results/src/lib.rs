//! Reads results by test from runners, compilers and linters, for mendgate (internal).
//!
//! A [`Probe`] watches one run of a command. [`read_log`] reads a saved log. Both give a [`Report`] and the
//! [`Output`] worth keeping. `docs/runners.md` lists the runners, the shapes of their ids and the limits.

mod inject;
mod junit;
mod lines;
mod listener;
mod nearby;
mod output;
mod paths;
mod probe;
mod reconcile;
mod records;
mod report;
mod rerun;
mod run;
mod runner;
mod saved;
mod suite;
mod text;

pub use lines::{Sight, Watch};
pub use listener::read_printed;
pub use mendgate_tools::Lookup;
pub use nearby::Notebook;
pub use output::{Output, plain_text};
pub use probe::{Probe, Request};
pub use report::{Counts, Kind, Outcome, Report, TestResult};
pub use rerun::{Failure, Rerun, distinct_failures, rerun_together, without_workspace};
pub use saved::{FailedStep, read_log};
pub use suite::{Listing, detect_suite, detect_suites, suite_gaps};
