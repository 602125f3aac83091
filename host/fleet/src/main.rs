//! Runs mendgate's repairs on many machines. Temporal keeps the queue and the waiting; an object store keeps the runs.
//!
//! This program embeds `mendgate` as any other would, and uses only its public items.

mod args;
mod commands;
mod config;
mod git;
mod job;
mod signals;
mod standing;
mod store;
mod telemetry;
mod temporal;
mod terminal;
mod worker;
mod workflows;

use std::process::ExitCode;

use clap::Parser;

use crate::args::{Cli, Command};
use crate::commands::BadInput;
use crate::workflows::repair::Verdict;

fn main() -> ExitCode {
    let Cli { common, command } = Cli::parse();
    // The HTTP clients are built without a provider of their own. It is an error only to choose one twice.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, and builds in a fraction of aws-lc's time"
    )]
    drop(rustls::crypto::ring::default_provider().install_default());
    let work = || {
        let _telemetry = telemetry::start()?;
        tokio::runtime::Runtime::new()?.block_on(async {
            match command {
                Command::Dev(dev) => commands::dev::run(dev, common).await,
                Command::Worker(flags) => worker::run(flags, common).await,
                Command::Submit(submit) => commands::submit::run(submit, common).await,
                Command::List(filter) => commands::list::run(filter, common).await,
                Command::Night(night) => commands::night::run(night, common).await,
                Command::Show(show) => commands::show::run(show, common).await,
                Command::Approve(approve) => {
                    let verdict = Verdict::Approve { choose: approve.choose };
                    commands::decide::run(approve.decision, verdict, approve.trigger, common).await
                }
                Command::Reject(reject) => {
                    commands::decide::run(reject, Verdict::Reject, Vec::new(), common).await
                }
                Command::Cancel { id } => commands::decide::cancel(&id, common).await,
            }
        })
    };
    work().unwrap_or_else(|error: anyhow::Error| {
        terminal::err(&format!("error: {error:#}\n"));
        let status = if error.is::<BadInput>() { mendgate::Status::Invalid } else { mendgate::Status::Error };
        ExitCode::from(status.exit_code())
    })
}
