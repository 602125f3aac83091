//! The proof: pure functions of one candidate's analysis and the recorded runs.
//!
//! Nothing here runs a gate or reads a file. A function that lacks a result answers with the experiments that it
//! needs, and is called again once they are recorded. So the audit can repeat all of it, with nothing run.
//! [`checks::PROOF`] is the list of what is checked, and [`Prover`] goes through it.

mod case;
pub(crate) mod checks;
mod compare;
mod experiment;
mod facts;
mod flaky;
mod gate_results;
mod history;
mod hunks;
pub(crate) mod ids;
mod isolation;
mod ledger;
mod minimise;
mod needed_by;
mod odds;
mod prover;
mod read_files;
mod readings;
pub(crate) mod reproduction;
mod stand_in;
mod streak;
mod test_edits;

pub(crate) use case::{Case, Need};
pub(crate) use compare::Comparison;
pub(crate) use experiment::{Experiment, Needs, Tree};
pub(crate) use facts::{Analysis, Damage, Exposure, Facts, Reach, Reading, SpoiledTest, Spoiling};
pub(crate) use history::History;
pub(crate) use ledger::{Ledger, Samples, WHOLE, outcomes};
pub(crate) use prover::{Proven, Prover, Ruling};
pub(crate) use read_files::ReadFiles;
pub(crate) use streak::{Streak, all_pass};
pub(crate) use test_edits::could_not_run;
