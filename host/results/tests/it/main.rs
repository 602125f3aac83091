//! Runs the real tools under a probe. `.ci/tools/runners.sh` installs them.
#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a helper that cannot do its job should fail the test")]

mod c;
mod cargo;
mod checkers;
mod drift;
mod formats;
mod go;
mod java;
mod jobs;
mod lines;
mod logs;
mod node;
mod options;
mod output;
mod php;
mod project;
mod python;
mod rerun;
mod ruby;
mod runtimes;
mod suite;
mod tasks;
mod untrusted;
