//! Groups of flags that several commands share, and the settings that they come to.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mendgate_engine::{Budget, Contract, Fault, Gate, Grants, Limits, PolicySpec, Price, RepairerSettings};

use crate::rules::Given;
use crate::{Rules, SandboxLevel};

#[derive(Debug, Args)]
#[command(next_help_heading = "Contract (over loop.yaml)")]
pub(super) struct ContractFlags {
    /// The whole test run [default: detected]
    #[arg(long, value_name = "CMD")]
    suite: Option<String>,
    /// One more command that must exit 0
    #[arg(long, value_name = "CMD")]
    gate: Vec<String>,
    /// A command to run on each candidate before its gates
    #[arg(long, value_name = "CMD")]
    setup: Vec<String>,
    /// Seconds that a gate may take [default: 600]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// What the change should achieve
    #[arg(long, value_name = "TEXT")]
    objective: Option<String>,
    /// Passes in a row that the failing tests need [default: 5]
    #[arg(long, value_name = "N")]
    repeats: Option<u32>,
    /// Allow no red gate and no unneeded hunk
    #[arg(long)]
    strict: bool,
    /// Keep hunks that no gate needs
    #[arg(long, conflicts_with = "strict")]
    keep_all: bool,
    /// A read-only command that may reject a proven fix
    #[arg(long, value_name = "CMD")]
    reviewer: Option<String>,
    /// A classifier policy's file or oci:// reference, in place of the project's; repeat for several, say `project` to keep the project's, and `default` for ours
    #[arg(long, value_name = "POLICY")]
    classifier: Vec<String>,
    /// A budget policy, likewise
    #[arg(long, value_name = "POLICY")]
    budget: Vec<String>,
    /// A handoff policy, likewise
    #[arg(long, value_name = "POLICY")]
    handoff: Vec<String>,
    /// A reader policy, which gives results by test for a tool that mendgate does not know
    #[arg(long, value_name = "POLICY")]
    reader: Vec<String>,
    #[command(flatten)]
    allowance: BudgetFlags,
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

impl ContractFlags {
    pub fn settings(&self) -> Contract {
        let gate = |command: &String| Gate::from(command.as_str());
        let mut settings = Contract::default();
        settings.suite = self.suite.as_ref().map(gate);
        settings.reviewer = self.reviewer.as_ref().map(gate);
        settings.quality_gates = self.gate.iter().map(gate).collect();
        settings.setup = self.setup.iter().map(gate).collect();
        settings.timeout = self.timeout;
        settings.objective = self.objective.clone();
        settings.proof.repeats = self.repeats;
        settings.proof.strict = self.strict;
        settings.proof.keep_all = self.keep_all;
        settings.policies.classifier = policy_specs(&self.classifier);
        settings.policies.budget = policy_specs(&self.budget);
        settings.policies.handoff = policy_specs(&self.handoff);
        settings.policies.reader = policy_specs(&self.reader);
        settings.budget = self.allowance.budget();
        settings.grants = self.grants.grants();
        settings.limits = self.limits.limits();
        // A grant on the command line is for every command of the run. `network` alone has another default for each.
        let mut shared = settings.grants.clone();
        shared.network = None;
        for grants in settings.setup.iter_mut().map(|gate| &mut gate.grants) {
            grants.extend(&settings.grants);
        }
        settings.reviewer.iter_mut().for_each(|reviewer| reviewer.grants.extend(&shared));
        settings.repairer.grants = shared;
        settings
    }
}

pub(super) fn policy_specs(paths: &[String]) -> Vec<PolicySpec> {
    paths.iter().map(PolicySpec::new).collect()
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Budget")]
pub(super) struct BudgetFlags {
    /// Attempts, for each candidate [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_iterations: Option<u32>,
    /// Minutes at work [default: 90]
    #[arg(long, value_name = "MINUTES", value_parser = amount)]
    max_minutes: Option<f64>,
    /// Dollars, where the repairer reports them or has a `--price` [default: 5]
    #[arg(long, value_name = "USD", value_parser = amount)]
    max_cost: Option<f64>,
    /// Tokens [default: where no dollars are counted, a million for each dollar allowed]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Runs of any gate
    #[arg(long, value_name = "N")]
    max_gate_runs: Option<u32>,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
        .ok_or("expected a number, such as 2.5")
}

impl BudgetFlags {
    pub fn budget(&self) -> Budget {
        let mut budget = Budget::default();
        budget.max_iterations = self.max_iterations;
        budget.max_wall_time_minutes = self.max_minutes;
        budget.max_cost_usd = self.max_cost;
        budget.max_tokens = self.max_tokens;
        budget.max_gate_runs = self.max_gate_runs;
        budget
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Network {
    /// The host's whole network
    Host,
    /// A loopback of its own
    Private,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Grants")]
pub(super) struct GrantFlags {
    /// Let commands read this path
    #[arg(long, value_name = "PATH")]
    read: Vec<String>,
    /// Let commands read and write this path
    #[arg(long, value_name = "PATH")]
    write: Vec<String>,
    /// Pass this environment variable on
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    /// Let commands reach this TCP port on the host's loopback
    #[arg(long, value_name = "N")]
    port: Vec<u16>,
    /// Let commands reach this unix socket
    #[arg(long, value_name = "PATH")]
    socket: Vec<String>,
    /// The network that gates see [default: private]
    #[arg(long, value_name = "WHICH", hide_possible_values = true, num_args = 0..=1, default_missing_value = "host")]
    network: Option<Network>,
}

impl GrantFlags {
    pub fn grants(&self) -> Grants {
        let mut grants = Grants::default();
        grants.read = self.read.clone();
        grants.write = self.write.clone();
        grants.env = self.env.clone();
        grants.ports = self.port.clone();
        grants.sockets = self.socket.clone();
        grants.network = self.network.map(|network| network == Network::Host);
        grants
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Limits on each command")]
pub(super) struct LimitFlags {
    /// Memory
    #[arg(long, value_name = "MIB")]
    max_memory: Option<u64>,
    /// Processes and threads [default: 4096]
    #[arg(long, value_name = "N")]
    max_processes: Option<u64>,
    /// Files written
    #[arg(long, value_name = "MIB")]
    max_disk: Option<u64>,
    /// Output [default: 8192]
    #[arg(long, value_name = "MIB")]
    max_output: Option<u64>,
    /// Fuel of a WASI gate
    #[arg(long, value_name = "N")]
    max_fuel: Option<u64>,
}

impl LimitFlags {
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.memory_mb = self.max_memory;
        limits.processes = self.max_processes;
        limits.disk_mb = self.max_disk;
        limits.output_mb = self.max_output;
        limits.fuel = self.max_fuel;
        limits
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Repairer (default: the built-in search)")]
pub(super) struct RepairerFlags {
    /// A command that gets the prompt on standard input and edits files
    #[arg(long, value_name = "CMD", conflicts_with_all = ["agent", "model"])]
    repairer: Option<String>,
    /// A preset (claude, codex, aider, opencode, gemini, copilot or your own), or acp:COMMAND for any agent that
    /// speaks the Agent Client Protocol
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// A model for the built-in agent, or for `--agent`
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The URL of the model's API
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// Dollars for a million tokens, such as 3/15, for a repairer that reports none
    #[arg(long, value_name = "IN/OUT[/CACHE_READ[/CACHE_WRITE]]")]
    price: Option<Price>,
    /// A file that replaces the prompt's template
    #[arg(long, value_name = "FILE")]
    prompt: Option<String>,
    /// Seconds that one attempt may take [default: the rest of the budget]
    #[arg(long, value_name = "SECONDS")]
    repairer_timeout: Option<u64>,
    /// Pass this variable to the repairer and to no gate; use it for keys
    #[arg(long, value_name = "NAME")]
    repairer_env: Vec<String>,
    /// Let the repairer alone read this path
    #[arg(long, value_name = "PATH")]
    repairer_read: Vec<String>,
    /// Let the repairer alone read and write this path
    #[arg(long, value_name = "PATH")]
    repairer_write: Vec<String>,
    /// Let the repairer reach this host, in place of the whole network; repeat for several
    #[arg(long, value_name = "NAME[:PORT]")]
    repairer_host: Vec<String>,
    /// The network that the repairer sees: host or private [default: host]
    #[arg(long, value_name = "WHICH", hide_possible_values = true)]
    repairer_network: Option<Network>,
}

impl RepairerFlags {
    pub fn add_to(self, settings: &mut RepairerSettings) {
        settings.command = self.repairer.map(Into::into);
        settings.agent = self.agent;
        settings.model = self.model;
        settings.endpoint = self.endpoint;
        settings.price = self.price;
        settings.prompt = self.prompt;
        settings.timeout = self.repairer_timeout;
        settings.grants.env.extend(self.repairer_env);
        settings.grants.read.extend(self.repairer_read);
        settings.grants.write.extend(self.repairer_write);
        settings.grants.hosts.extend(self.repairer_host);
        settings.grants.network = self.repairer_network.map(|network| network == Network::Host);
    }
}

#[derive(Clone, Copy, Debug, Args)]
pub(super) struct JobsFlag {
    /// Run up to N gates at once, where they share nothing but the processors and memory
    #[arg(long, value_name = "N", default_value = "1", value_parser = jobs, help_heading = "Sandbox")]
    pub jobs: NonZeroUsize,
}

fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number, 1 or more")
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Confinement {
    Full,
    Reduced,
}

impl From<Confinement> for SandboxLevel {
    fn from(level: Confinement) -> Self {
        match level {
            Confinement::Full => Self::Full,
            Confinement::Reduced => Self::Reduced,
        }
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Sandbox")]
pub(super) struct SandboxFlags {
    /// Run commands unconfined
    #[arg(long, conflicts_with = "sandbox")]
    no_sandbox: bool,
    /// Use this level [default: the strongest that works]
    #[arg(long, value_name = "LEVEL")]
    sandbox: Option<Confinement>,
    /// Run gates in the project itself, if it works at no other path [level: reduced]
    #[arg(long)]
    pub in_place: bool,
    #[command(flatten)]
    pub ceilings: CeilingFlags,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Sandbox")]
pub(super) struct CeilingFlags {
    /// Refuse a weaker level than this
    #[arg(long, value_name = "LEVEL", env = "MENDGATE_REQUIRE_SANDBOX")]
    require_sandbox: Option<Confinement>,
    /// The most that any command may be granted: `none`, or grants as in loop.yaml, like '{ports: [5432]}'
    #[arg(long, value_name = "GRANTS", env = "MENDGATE_GRANT_CEILING")]
    grant_ceiling: Option<String>,
}

impl SandboxFlags {
    pub fn level(&self) -> Option<SandboxLevel> {
        if self.no_sandbox { Some(SandboxLevel::None) } else { self.sandbox.map(Into::into) }
    }
}

impl CeilingFlags {
    pub fn rules(&self) -> Result<Option<Rules>, Fault> {
        let read = |text: &String| match text.trim() {
            "none" => Ok(Grants::default()),
            text => Contract::from_yaml(
                "--grant-ceiling",
                format!("grants:\n {}", text.replace('\n', "\n ")).as_bytes(),
            )
            .map(|contract| contract.grants),
        };
        let grants = self.grant_ceiling.as_ref().map(read).transpose()?;
        Ok(Rules::of_sandbox(Given::Flags, grants, self.require_sandbox.map(Into::into)))
    }
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Reports for CI")]
pub(super) struct ReportFlags {
    /// Write the verdict and each test's result as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the findings as SARIF
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// Append a Markdown summary, as to "$GITHUB_STEP_SUMMARY"
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
}
