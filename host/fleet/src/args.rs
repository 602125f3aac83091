//! The commands and their flags.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::job::Mode;

/// Where Temporal's clients look unless they are told otherwise.
pub const DEFAULT_PORT: u16 = 7233;

/// Runs mendgate's repairs on many machines, with Temporal.
#[derive(Debug, Parser)]
#[command(
    name = "mendgate-fleet",
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  mendgate-fleet dev                                   a server, a store and a worker on this machine
  mendgate-fleet submit --wait ./my-project -- pytest -q
  mendgate-fleet list

Exit codes:
  0 done   2 bad input   5 error   with --wait, the repair's own, as `mendgate --help` lists them"
)]
pub struct Cli {
    #[command(flatten)]
    pub common: Common,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Everywhere")]
pub struct Common {
    /// Temporal's server [default: that of temporal.toml, or localhost:7233]
    #[arg(long, global = true, value_name = "HOST:PORT", env = "TEMPORAL_ADDRESS")]
    pub address: Option<String>,
    /// Temporal's task queue; a job goes to the workers of its queue
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        env = "MENDGATE_FLEET_QUEUE",
        default_value = "mendgate"
    )]
    pub queue: String,
    /// Where runs are kept: a folder, or s3://BUCKET/PREFIX [default for reading: the one that the worker used]
    #[arg(long, global = true, value_name = "URL", env = "MENDGATE_FLEET_STORE")]
    pub store: Option<String>,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Start a local Temporal, a folder as the store, and one worker
    Dev(Dev),
    /// Take repairs from the queue until stopped
    #[command(
        after_help = "Example:\n  mendgate-fleet worker --config fleet.yaml --store s3://repairs/night"
    )]
    Worker(Worker),
    /// Queue one repair, or a file of them
    #[command(after_help = "\
Examples:
  mendgate-fleet submit --tenant shop https://git.example.com/shop/cart --commit main -- pytest -q
  mendgate-fleet submit --file tonight.yaml")]
    Submit(Submit),
    /// Show what waits for a person, what failed alike, and the cost
    List(Filter),
    /// Write one page that sums up a night, with a copy of each report
    Night(Night),
    /// Show one repair, with its diff
    Show(Show),
    /// Approve what a repair waits for, and go on
    Approve(Approve),
    /// Turn down what a repair waits for, and tell the next attempt why
    #[command(mut_arg("reason", |reason| reason.required(true)))]
    Reject(Decide),
    /// Stop a repair; submitting it again goes on from there
    Cancel {
        /// The repair
        id: String,
    },
}

#[derive(Debug, Args)]
pub struct Worker {
    /// The tenants, and the signing key
    #[arg(long, value_name = "FILE", env = "MENDGATE_FLEET_CONFIG")]
    pub config: Option<PathBuf>,
    /// How many repairs it has at once [default: one for each processor]
    #[arg(long, value_name = "N")]
    pub runs: Option<NonZeroUsize>,
    /// Where repositories are checked out [default: the folder for temporary files]
    #[arg(long, value_name = "DIR")]
    pub work_dir: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Dev {
    /// Holds Temporal's database and the store [default: mendgate-fleet in ~/.local/state]
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// The server's port on loopback; its web pages are 1000 above
    #[arg(long, value_name = "PORT", default_value_t = DEFAULT_PORT, value_parser = clap::value_parser!(u16).range(1..=64535))]
    pub port: u16,
    /// Start no web pages
    #[arg(long)]
    pub headless: bool,
    #[command(flatten)]
    pub worker: Worker,
}

#[derive(Debug, Args)]
pub struct Submit {
    /// A git URL, or a folder that the workers can read
    #[arg(value_name = "REPOSITORY", required_unless_present = "file")]
    pub repository: Option<String>,
    /// Submit each job of this YAML or JSON file (`-` is standard input)
    #[arg(long, value_name = "FILE", conflicts_with_all = ["repository", "commit", "base", "mode", "command"])]
    pub file: Option<PathBuf>,
    /// A branch, a tag or a whole commit id [default: the repository's HEAD]
    #[arg(long, value_name = "REV")]
    pub commit: Option<String>,
    /// What to do with it
    #[arg(long, value_name = "MODE", default_value = "fix")]
    pub mode: Mode,
    /// For `check` and `verify`: what the commit is held against [default: its first parent]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Whose rules and caps hold, for each job that names none
    #[arg(long, value_name = "NAME", default_value = crate::config::DEFAULT_TENANT)]
    pub tenant: String,
    /// Begin a new repair of a job that was submitted before; the same LABEL is a duplicate again
    #[arg(long, value_name = "LABEL")]
    pub again: Option<String>,
    /// How long a worker may be silent before another takes its repair over
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(5..=3600))]
    pub takeover_after: u32,
    /// Wait until each has ended or needs a person
    #[arg(long)]
    pub wait: bool,
    /// The failing command: one word is a shell string, several are an argument list [default: loop.yaml's]
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Filter {
    /// Only this tenant's
    #[arg(long, value_name = "NAME")]
    pub tenant: Option<String>,
    /// Those submitted in the last HOURS, and all that have not ended
    #[arg(long, value_name = "HOURS", default_value_t = 24, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub hours: u32,
}

#[derive(Debug, Args)]
pub struct Night {
    /// The folder to write index.html in
    #[arg(value_name = "DIR")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub filter: Filter,
}

#[derive(Debug, Args)]
pub struct Show {
    /// The repair
    pub id: String,
    /// Also write its files here, such as fix.patch, attestation.json and report.html
    #[arg(long, value_name = "DIR")]
    pub save: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Decide {
    /// The repair
    pub id: String,
    /// The digest of the diff that you read, or its first 12 digits; needed if a diff waits
    #[arg(long, value_name = "DIGEST")]
    pub digest: Option<String>,
    /// Who decides, for the record [default: your login name]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Why
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    /// Wait until the repair has ended or needs a person again
    #[arg(long)]
    pub wait: bool,
}

#[derive(Debug, Args)]
pub struct Approve {
    #[command(flatten)]
    pub decision: Decide,
    /// Approve only this trigger, and leave the others waiting; repeat for several
    #[arg(long, value_name = "TRIGGER", value_delimiter = ',', conflicts_with = "choose")]
    pub trigger: Vec<String>,
    /// Where proven fixes disagree: go on with candidate N
    #[arg(long, value_name = "N")]
    pub choose: Option<u32>,
}
