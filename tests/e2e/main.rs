//! End-to-end tests through the binary and the library, with real runners and the kernel's sandbox.
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod agents;
mod approvals;
mod bad_input;
mod blind_spots;
mod caller;
mod cases;
mod check;
mod checkers;
mod clean;
mod copies;
mod durability;
mod examples;
mod generate;
mod grants;
mod ids;
mod in_place;
mod jobs;
mod kernels;
mod library;
mod model;
mod paths;
mod policy_kit;
mod projects;
mod proof;
mod releases;
mod reports;
mod rules;
mod search;
mod secrets;
mod statuses;
mod stored;
mod support;
mod trees;
mod trimming;
mod workflow_commands;
