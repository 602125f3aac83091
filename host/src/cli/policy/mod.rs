//! `mendgate policy`: the commands for a policy's author.

mod ask;
mod build;
mod case;
mod decision;
mod eval;
mod folder;
mod inspect;
mod labels;
mod later;
mod new;
mod recorded;
mod replay;
mod scores;
mod supplier;
mod test;
mod toolchain;

use std::fmt::Display;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::{Context, terminal};
use crate::report::plain;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum PolicyCommand {
    /// Start a policy: a folder with working code, typed bindings and a test case
    #[command(after_help = "Example:\n  mendgate policy new handoff owners --lang python")]
    New(new::Arguments),
    /// Build a policy's folder into policy.wasm
    Build(build::Arguments),
    /// Run a policy's cases through the runtime that runs use
    Test(test::Arguments),
    /// Show a policy's role, interface version, imports, digest and size
    Inspect(inspect::Arguments),
    /// Put the questions of stored runs to a policy, and show which decisions would change
    #[command(
        after_help = "Examples:\n  mendgate policy replay owners\n  mendgate policy replay owners --save changed"
    )]
    Replay(replay::Arguments),
    /// Score a classifier on labelled logs, and show how it differs from another
    #[command(
        after_help = "Examples:\n  mendgate policy eval default logs/\n  mendgate policy eval datacheck logs/ --against old.wasm --check"
    )]
    Eval(eval::Arguments),
}

pub(crate) fn run(command: PolicyCommand, context: &Context) -> Result<ExitCode> {
    Ok(match command {
        PolicyCommand::New(arguments) => show(&new::run(&arguments, context)?, context),
        PolicyCommand::Build(arguments) => show(&build::run(&arguments, context)?, context),
        PolicyCommand::Test(arguments) => show(&test::run(&arguments, context)?, context),
        PolicyCommand::Inspect(arguments) => show(&inspect::run(&arguments, context)?, context),
        PolicyCommand::Replay(arguments) => show(&replay::run(&arguments, context)?, context),
        PolicyCommand::Eval(arguments) => show(&eval::run(&arguments, context)?, context),
    })
}

/// What a command found, as text or as JSON.
trait Report: Display + Serialize {
    /// Whether the command exits 0 or 1.
    fn succeeded(&self) -> bool {
        true
    }
}

fn show(report: &impl Report, context: &Context) -> ExitCode {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        schema: u32,
        #[serde(flatten)]
        report: &'a T,
    }

    if context.json {
        terminal::json(&Versioned { schema: 1, report });
    } else {
        // Policies and stored runs wrote parts of it, and must not drive the terminal.
        terminal::raw(&plain(&report.to_string()));
    }
    if report.succeeded() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn progress(line: impl Display) {
    terminal::err(&format!("{}\n", plain(&line.to_string())));
}
