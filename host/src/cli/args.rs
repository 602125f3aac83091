//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::flags::{
    BudgetFlags, CeilingFlags, ContractFlags, GrantFlags, JobsFlag, LimitFlags, RepairerFlags, ReportFlags,
    SandboxFlags,
};
use super::policy::PolicyCommand;

/// Turns a failing command green with any coding agent, and proves the fix.
#[derive(Debug, Parser)]
#[command(
    name = "mendgate",
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  mendgate fix -- pytest -q                    repair by search, with no model
  mendgate fix --agent claude -- cargo test    repair with an agent
  mendgate verify -- npm test                  prove your uncommitted change
  mendgate check                               judge your branch, whatever it changes
  mendgate apply                               write the latest proven fix to your tree

`mendgate COMMAND --help` lists a command's flags.

Exit codes:
  0 verified, passed or started   1 rejected, exhausted or stalled   2 invalid
  3 a person must decide          4 not reproduced                   5 error"
)]
pub(super) struct Cli {
    /// Run as if started in this folder
    #[arg(
        short = 'C',
        value_name = "DIR",
        global = true,
        default_value = ".",
        hide_default_value = true,
        help_heading = "Everywhere"
    )]
    pub dir: PathBuf,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long, global = true, help_heading = "Everywhere")]
    pub json: bool,
    /// Store and find runs here, not in .mendgate/runs
    #[arg(long, value_name = "DIR", global = true, env = "MENDGATE_RUNS_DIR", help_heading = "Everywhere")]
    pub runs_dir: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Have a repairer make a failing command pass, and prove the fix
    #[command(after_help = "\
Examples:
  mendgate fix -- pytest tests/test_cart.py
  mendgate fix --agent claude --suite 'npm test' --yes --apply -- node --test test/cart.test.js
  mendgate fix --issue bug.md --agent claude
  mendgate fix --log ci.log --agent claude
  mendgate fix --repairer ./my-agent.sh --repairer-env MY_API_KEY -- cargo test")]
    Fix(Box<Fix>),
    /// Build new behaviour from a specification, tests first
    #[command(
        mut_arg("issue", |issue| issue.hide(true).conflicts_with("spec")),
        mut_arg("log", |log| log.hide(true).conflicts_with("spec")),
        mut_arg("failure", |failure| failure.hide(true).conflicts_with("spec")),
        after_help = "Example:\n  mendgate generate --spec docs/discounts.md --agent claude -- pytest -q"
    )]
    Generate(Box<Generate>),
    /// Judge a branch or the uncommitted change by the project's tests
    #[command(
        mut_arg("target", |suite| suite.value_name("SUITE").help("The command that runs the tests [default: loop.yaml's suite, or the one detected]")),
        after_help = "\
Examples:
  mendgate check
  mendgate check --base HEAD~1 --summary summary.md -- npm test"
    )]
    Check(Box<Check>),
    /// Prove a fix that you have; by default, the uncommitted change
    #[command(after_help = "\
Examples:
  mendgate verify -- pytest tests/test_cart.py
  mendgate verify --patch fix.patch -- cargo test
  mendgate verify --rival other.patch -- pytest -q
  mendgate verify --base origin/main --sarif mendgate.sarif -- npm test")]
    Verify(Box<Verify>),
    /// Show what `check` would have said of your last commits
    #[command(
        mut_arg("in_place", |flag| flag.hide(true)),
        after_help = "Examples:\n  mendgate replay\n  mendgate replay --last 50 --allow ci-config -- npm test"
    )]
    Replay(Box<Replay>),
    /// Reproduce a failure that you or your agent will mend
    #[command(
        after_help = "Example:\n  mendgate start --yes -- pytest -q\n  (edit)\n  mendgate attempt --root-cause 'tax was added twice'"
    )]
    Start(Box<Start>),
    /// Judge your edits since `start`, once
    Attempt(Box<Attempt>),
    /// Approve the plan or the diff that waits, and go on
    #[command(
        after_help = "Example:\n  mendgate approve --by ada --reason 'the column is unused' --trigger migration"
    )]
    Approve(Box<Approve>),
    /// Turn down the diff that waits, and tell the next attempt why
    #[command(
        mut_arg("reason", |reason| reason.required(true)),
        after_help = "Example:\n  mendgate reject --reason 'keep the old column; other services read it'"
    )]
    Reject(Box<Reject>),
    /// Go on with a run that was interrupted or ran out of budget
    #[command(after_help = "Example:\n  mendgate resume --max-iterations 6")]
    Resume(Box<Resume>),
    /// Write a proven fix to your tree, uncommitted
    Apply {
        /// Write the unproven progress of an exhausted or stalled `fix`, or take your last `attempt` back to the checkpoint
        #[arg(long)]
        checkpoint: bool,
        #[command(flatten)]
        run: Which,
    },
    /// Show a stored run
    Show {
        #[command(flatten)]
        run: Which,
        #[command(flatten)]
        reports: ReportFlags,
    },
    /// Check a stored run's evidence again, or a signed verdict
    #[command(subcommand)]
    Audit(Audit),
    /// List the stored runs
    Runs,
    /// Delete old runs
    Clean(Clean),
    /// Run one command in the sandbox
    #[command(
        after_help = "Examples:\n  mendgate gate -- pytest -q\n  mendgate gate --port 5432 --env DATABASE_URL -- cargo test"
    )]
    Gate(Box<Gate>),
    /// Classify the failures in logs, and say how to run them again
    #[command(after_help = "Examples:\n  pytest 2>&1 | mendgate classify -\n  mendgate classify ci-logs/")]
    Classify(Classify),
    /// Write, build, test, inspect, replay and score policies
    #[command(subcommand)]
    Policy(PolicyCommand),
    /// Write a short loop.yaml, or print an agent's settings
    Init(Init),
    /// Try each sandbox mechanism, and say how to get more
    Doctor,
    /// Serve these commands to an agent over MCP
    Mcp(Box<Mcp>),
    /// A Stop hook: keep an agent at work until its fix is verified
    Hook(Box<Hook>),
    /// Print the JSON Schema of a format
    Schema {
        /// Which format
        format: Format,
    },
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  mendgate completions bash > ~/.local/share/bash-completion/completions/mendgate"
    )]
    Completions {
        /// Which shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// The files that CI asked a command which drives a run to write.
    pub fn reports(&self) -> Option<&ReportFlags> {
        let driving = match self {
            Self::Fix(fix) => &fix.start.driving,
            Self::Generate(generate) => &generate.fix.start.driving,
            Self::Check(check) => &check.start.driving,
            Self::Verify(verify) => &verify.start.driving,
            Self::Start(start) => &start.driving,
            Self::Attempt(attempt) => &attempt.driving,
            Self::Approve(approve) => &approve.driving,
            Self::Reject(reject) => &reject.driving,
            Self::Resume(resume) => &resume.driving,
            _ => return None,
        };
        Some(&driving.reports)
    }
}

/// What every command that drives a run takes.
#[derive(Debug, Args)]
pub(super) struct Driving {
    /// Stream events as JSON lines on standard output, ending with the result
    #[arg(long)]
    pub events: bool,
    /// Write the fix to your tree once it is proven
    #[arg(long)]
    pub apply: bool,
    /// Sign the verdict with this private key, and write attestation.json in the run's folder
    #[arg(long, value_name = "FILE")]
    pub sign_key: Option<PathBuf>,
    #[command(flatten)]
    pub reports: ReportFlags,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
    #[command(flatten)]
    pub parallel: JobsFlag,
}

/// What every command that begins a run takes.
#[derive(Debug, Args)]
pub(super) struct Start {
    /// Approve the plan in advance
    #[arg(long, short)]
    pub yes: bool,
    /// Approve a handoff trigger in advance
    #[arg(long, value_name = "TRIGGER", value_delimiter = ',')]
    pub allow: Vec<String>,
    #[command(flatten)]
    pub driving: Driving,
    #[command(flatten)]
    pub contract: ContractFlags,
    /// The failing command: one word is a shell string, several are an argument list
    #[arg(last = true, value_name = "TARGET")]
    pub target: Vec<String>,
}

/// What every command that may ask a repairer takes.
#[derive(Debug, Args)]
pub(super) struct StdioFlag {
    /// Be the repairer yourself: hear of each attempt among the events, and answer on standard input
    #[arg(long, requires = "events", help_heading = None)]
    pub repairer_stdio: bool,
}

#[derive(Debug, Args)]
#[command(mut_arg("repairer_stdio", |flag| flag.conflicts_with_all(["repairer", "agent", "model"])))]
pub(super) struct Fix {
    /// Start from this bug report (`-` is standard input): the repairer first writes a test that fails as it says
    #[arg(long, value_name = "FILE")]
    pub issue: Option<PathBuf>,
    /// Take the target from this log of a CI job or a test run (`-` is standard input)
    #[arg(long, value_name = "FILE", conflicts_with = "issue")]
    pub log: Option<PathBuf>,
    /// Mend only this failure of the log, as `classify` numbers them; repeat for several
    #[arg(long, value_name = "N", requires = "log", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    pub failure: Vec<u32>,
    #[command(flatten)]
    pub start: Start,
    #[command(flatten)]
    pub repairer: RepairerFlags,
    #[command(flatten)]
    pub stdio: StdioFlag,
    /// Get N independent fixes, at most 8, and compare them by running [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=8))]
    pub candidates: Option<u32>,
}

#[derive(Debug, Args)]
pub(super) struct Generate {
    /// The specification (`-` is standard input)
    #[arg(long, value_name = "FILE")]
    pub spec: PathBuf,
    #[command(flatten)]
    pub fix: Fix,
}

#[derive(Debug, Args)]
pub(super) struct Check {
    /// Judge all that differs from the merge base of this revision [default: the branch that this one is merged into]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Judge this patch against the project as it is (`-` is standard input)
    #[arg(long, value_name = "FILE", conflicts_with = "base")]
    pub patch: Option<PathBuf>,
    #[command(flatten)]
    pub start: Start,
}

#[derive(Debug, Args)]
pub(super) struct Verify {
    /// Judge this patch against the project as it is (`-` is standard input)
    #[arg(long, value_name = "FILE", conflicts_with = "base")]
    pub patch: Option<PathBuf>,
    /// Judge all that differs from the merge base of this revision
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Another fix, as a patch against the baseline, to prove and compare with yours; repeat for up to 7
    #[arg(long, value_name = "PATCH")]
    pub rival: Vec<PathBuf>,
    /// The cause of the failure, for the summary
    #[arg(long, value_name = "TEXT")]
    pub root_cause: Option<String>,
    #[command(flatten)]
    pub start: Start,
}

#[derive(Debug, Args)]
pub(super) struct Replay {
    /// How many commits, from HEAD along first parents
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub last: u32,
    /// Approve in advance the grants that each commit's loop.yaml asks for
    #[arg(long, short)]
    pub yes: bool,
    /// Approve a handoff trigger in advance
    #[arg(long, value_name = "TRIGGER", value_delimiter = ',')]
    pub allow: Vec<String>,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
    #[command(flatten)]
    pub contract: ContractFlags,
    #[command(flatten)]
    pub parallel: JobsFlag,
    /// The command that runs the tests [default: loop.yaml's suite, or the one detected]
    #[arg(last = true, value_name = "SUITE")]
    pub command: Vec<String>,
}

#[derive(Debug, Args)]
pub(super) struct Which {
    /// A run's name, id or folder [default: the latest]
    #[arg(value_name = "RUN")]
    pub run: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct Attempt {
    /// The cause of the failure, in a line
    #[arg(long, value_name = "TEXT")]
    pub root_cause: Option<String>,
    /// What changed
    #[arg(long, value_name = "TEXT")]
    pub fix_summary: Option<String>,
    /// What is new about this attempt, if the cause is the same as before
    #[arg(long, value_name = "TEXT")]
    pub hypothesis: Option<String>,
    /// Hand the run to a person, with the question or the obstacle; start it with `ambiguous-spec:`,
    /// `multiple-designs:` or `environment:` to say which
    #[arg(long, value_name = "TEXT")]
    pub escalate: Option<String>,
    #[command(flatten)]
    pub run: Which,
    #[command(flatten)]
    pub driving: Driving,
}

#[derive(Debug, Args)]
pub(super) struct Approve {
    /// Where proven fixes disagree: go on with candidate N
    #[arg(long, value_name = "N")]
    pub choose: Option<u32>,
    /// Approve only this trigger, and leave the others waiting; repeat for several
    #[arg(long, value_name = "TRIGGER", value_delimiter = ',', conflicts_with = "choose")]
    pub trigger: Vec<String>,
    #[command(flatten)]
    pub decision: DecisionFlags,
    #[command(flatten)]
    pub run: Which,
    #[command(flatten)]
    pub driving: Driving,
    #[command(flatten)]
    pub stdio: StdioFlag,
}

#[derive(Debug, Args)]
pub(super) struct Reject {
    #[command(flatten)]
    pub decision: DecisionFlags,
    #[command(flatten)]
    pub run: Which,
    #[command(flatten)]
    pub driving: Driving,
    #[command(flatten)]
    pub stdio: StdioFlag,
    #[command(flatten)]
    pub budget: BudgetFlags,
}

#[derive(Debug, Args)]
pub(super) struct DecisionFlags {
    /// Who decides, for the record [default: your login name]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Why
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    /// Decide nothing unless the diff that waits has this digest, the result's `diff_digest`
    #[arg(long, value_name = "DIGEST")]
    pub digest: Option<String>,
    /// Decide nothing unless it is the plan that waits
    #[arg(long)]
    pub plan: bool,
}

#[derive(Debug, Args)]
pub(super) struct Resume {
    #[command(flatten)]
    pub run: Which,
    #[command(flatten)]
    pub driving: Driving,
    #[command(flatten)]
    pub stdio: StdioFlag,
    #[command(flatten)]
    pub budget: BudgetFlags,
    #[command(flatten)]
    pub grants: GrantFlags,
    /// Pass this variable to the repairer and to no gate; use it for keys
    #[arg(long, value_name = "NAME")]
    pub repairer_env: Vec<String>,
    /// Let the repairer reach this host, in place of the whole network; repeat for several
    #[arg(long, value_name = "NAME[:PORT]")]
    pub repairer_host: Vec<String>,
}

#[derive(Debug, Subcommand)]
pub(super) enum Audit {
    /// A run's contract and its approval
    Plan(Which),
    /// A run's blobs, its reproduction and its scope
    Check(Which),
    /// A run's verdict, with both of the above
    Result(Which),
    /// Whether a signed verdict admits a commit, under the operator's rules: the merge gate
    #[command(
        after_help = "Example:\n  mendgate audit attestation attestation.json --key key.pub --commit HEAD"
    )]
    Attestation(AuditAttestation),
}

#[derive(Debug, Args)]
pub(super) struct AuditAttestation {
    /// The attestation.json that `--sign-key` wrote (`-` is standard input)
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    /// A public key that may have signed it; repeat for several
    #[arg(long, value_name = "FILE", required = true)]
    pub key: Vec<PathBuf>,
    /// The commit to merge
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    pub commit: String,
    /// The branch that it is merged into [default: the pull request's base, or the default branch]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Refuse `passed`, where no test shows the change
    #[arg(long)]
    pub only_verified: bool,
    #[command(flatten)]
    pub ceilings: CeilingFlags,
}

#[derive(Debug, Args)]
pub(super) struct Clean {
    /// Keep this many of the latest runs, and all that wait for someone
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub keep: usize,
    /// Delete every run that is not at work, waiting ones too
    #[arg(long, conflicts_with = "keep")]
    pub all: bool,
    /// Delete this run alone
    #[arg(value_name = "RUN", conflicts_with_all = ["keep", "all"])]
    pub run: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct Gate {
    /// Seconds that it may take [default: no limit]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    pub timeout: Option<u64>,
    /// Pass the output on byte for byte, even what a CI service would obey as a workflow command
    #[arg(long)]
    pub verbatim: bool,
    #[command(flatten)]
    pub grants: GrantFlags,
    #[command(flatten)]
    pub limits: LimitFlags,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
    /// One word is a shell string, several are an argument list
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub command: Vec<String>,
}

#[derive(Debug, Args)]
pub(super) struct Classify {
    /// The command's exit code [default: that of a CI log's failed step]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub exit_code: Option<i32>,
    /// Ask this classifier, not the project's; repeat for several, say `project` to keep the project's, and `default` for ours
    #[arg(long, value_name = "POLICY")]
    pub classifier: Vec<String>,
    /// Allow a registry that loop.yaml names to be asked for its classifier
    #[arg(long, short)]
    pub yes: bool,
    /// Logs, or folders of them (`-` is standard input)
    #[arg(required = true, value_name = "LOG")]
    pub logs: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct Init {
    /// Print Claude Code's settings for the Stop hook, with the rules that deny an agent `approve`
    #[arg(long, conflicts_with = "mcp")]
    pub hook: bool,
    /// Print the settings that give an agent the MCP server
    #[arg(long)]
    pub mcp: bool,
}

#[derive(Debug, Args)]
pub(super) struct Mcp {
    /// Approve in advance each plan that asks for no grants
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub contract: ContractFlags,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
    #[command(flatten)]
    pub parallel: JobsFlag,
}

#[derive(Debug, Args)]
pub(super) struct Hook {
    /// How often one session is sent back before it is let go
    #[arg(long, value_name = "N", default_value_t = 6)]
    pub max_blocks: u32,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
    #[command(flatten)]
    pub parallel: JobsFlag,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum Format {
    /// A line of `--events` and events.jsonl
    Event,
    /// What `--json` prints
    Result,
    /// loop.yaml
    Contract,
    /// An operator's rules file
    Rules,
    /// The file that MENDGATE_REQUEST names
    Request,
}
