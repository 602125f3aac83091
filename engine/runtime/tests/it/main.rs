//! The runtime, tried on real WebAssembly.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod asker;
mod cache;
mod calls;
mod commands;
mod frozen;
mod guest;
mod hostile;
mod loading;
