//! The loop against simulated hosts.
//!
//! In `host`, the project is a set of files `src/NAME`, each holding one word that says how the test `NAME` behaves.
//! The target runs the tests whose names begin with `t`, and the suite runs them all. `tested_project` has test files,
//! data and scripts too, which a change can edit. `cost` has tests that depend on what runs beside them.

mod any_change;
mod asking;
mod audits;
mod bug_reports;
mod candidates;
mod cost;
mod decisions;
mod host;
mod jobs;
mod ladders;
mod own_tests;
mod pending;
mod properties;
mod readers;
mod scripted;
mod stories;
mod suspect_fixes;
mod tested_project;
