//! The fleet's program against a real Temporal server on loopback, with the kernel's sandbox.
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod night;
mod repairs;
mod support;
mod workers;
