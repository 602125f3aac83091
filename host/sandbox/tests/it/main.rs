//! The sandbox against the real kernel and real toolchains, on fixtures that the tests make.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "helpers of tests panic and print as tests do")]

mod confinement;
mod denials;
mod dialogue;
mod grants;
mod interfaces;
mod kernels;
mod lifetime;
mod limits;
mod machines;
mod moves;
mod overlay;
mod programs;
mod support;
mod toolchains;
