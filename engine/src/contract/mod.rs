//! The contract: a run's settings, in the shape that `loop.yaml` has.

mod gate;
mod grants;
mod host_grant;
mod parse;
mod policy;
mod price;
mod shorthand;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use gate::{Command, Gate, Tier};
pub use grants::{Grants, Limits};
pub use host_grant::HostGrant;
pub use parse::ContractError;
pub use policy::{PolicyChoices, PolicySpec};
pub use price::Price;
use shorthand::{is_default, list, or_default, prose};

/// How `loop.yaml` is read, so that the host reads its rules file in the same way. It may change in any release.
pub mod yaml {
    pub use super::parse::{read, suggest};
    pub use super::shorthand::{List, Written, is_default, list, or_default};
}

/// The newest version of `loop.yaml` that this release reads.
pub(crate) const VERSION: u32 = 1;

/// A run's settings. Paths and patterns are relative to the folder that commands run in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Contract {
    /// The format's version; 1 if absent.
    #[serde(skip_serializing_if = "is_default")]
    pub version: Option<u32>,
    /// The topic in the run folder's name.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// A label for people; the command chooses what is done.
    #[serde(skip_serializing_if = "is_default")]
    pub mode: Option<String>,
    /// What the change should achieve.
    #[serde(skip_serializing_if = "is_default")]
    pub objective: Option<String>,
    /// Files that the repairer is told to read first.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "shorthand::List<String>")]
    pub context_sources: Vec<String>,
    /// What may change. If empty, anything that is not protected.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "shorthand::List<String>")]
    pub mutable_scope: Vec<String>,
    /// What may not change. It wins over `mutable_scope`.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "shorthand::List<String>")]
    pub protected_scope: Vec<String>,
    /// The gate that fails at the start.
    #[serde(skip_serializing_if = "is_default")]
    pub target: Option<Gate>,
    /// The whole test run.
    #[serde(skip_serializing_if = "is_default")]
    pub suite: Option<Gate>,
    /// More commands that must exit 0.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "shorthand::List<Gate>")]
    pub quality_gates: Vec<Gate>,
    /// Commands run on each candidate before its gates.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "shorthand::List<Gate>")]
    pub setup: Vec<Gate>,
    /// Seconds that a gate may take, unless it has its own timeout; 600 if absent.
    #[serde(skip_serializing_if = "is_default")]
    pub timeout: Option<u64>,
    /// Patterns for the files that any gate writes, and that reader policies are given.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "shorthand::List<String>")]
    pub reports: Vec<String>,
    /// What the run may spend.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub budget: Budget,
    /// How many independent fixes `fix` and `generate` get and compare, from 1 to 8; 1 if absent.
    #[serde(skip_serializing_if = "is_default")]
    pub candidates: Option<u32>,
    /// How a fix is proven.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub proof: ProofSettings,
    /// When to stop, often as free text.
    #[serde(deserialize_with = "prose", skip_serializing_if = "is_default")]
    #[schemars(with = "serde_json::Value")]
    pub stop_conditions: Vec<String>,
    /// When to ask a person, often as free text.
    #[serde(deserialize_with = "prose", skip_serializing_if = "is_default")]
    #[schemars(with = "serde_json::Value")]
    pub handoff_conditions: Vec<String>,
    /// How to take the change back; quoted in the summary.
    #[serde(deserialize_with = "prose", skip_serializing_if = "is_default")]
    #[schemars(with = "serde_json::Value")]
    pub rollback_policy: Vec<String>,
    /// What every gate may reach beyond the project.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub grants: Grants,
    /// What every sandboxed command may use.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub limits: Limits,
    /// Who proposes diffs.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub repairer: RepairerSettings,
    /// In place of `repairer`: several, cheapest first, among which the budget picks. Several candidates take them in turn.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "shorthand::List<RepairerSettings>")]
    pub repairers: Vec<RepairerSettings>,
    /// A read-only command that may reject a proven fix.
    #[serde(skip_serializing_if = "is_default")]
    pub reviewer: Option<Gate>,
    /// The policies of each role.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub policies: PolicyChoices,
    /// The default handoff policy's settings: `paths`, `ignore` and `off`.
    #[serde(skip_serializing_if = "is_default")]
    pub triggers: Option<serde_json::Value>,

    // Keys of the loen convention that load with a note.
    #[serde(skip_serializing_if = "is_default")]
    eval_command: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "is_default")]
    metrics: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "is_default")]
    logging: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "is_default")]
    verifier_isolation: Option<serde_json::Value>,
}

/// What a run may spend. The budget policy chooses what is absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Budget {
    /// Attempts, for each candidate and each repairer.
    #[serde(skip_serializing_if = "is_default")]
    pub max_iterations: Option<u32>,
    /// Minutes that the run is at work.
    #[serde(skip_serializing_if = "is_default")]
    pub max_wall_time_minutes: Option<f64>,
    /// Dollars, where the repairer reports them or has a `price`.
    #[serde(skip_serializing_if = "is_default")]
    pub max_cost_usd: Option<f64>,
    /// Tokens, where the repairer reports them.
    #[serde(skip_serializing_if = "is_default")]
    pub max_tokens: Option<u64>,
    /// Runs of any gate, trials included.
    #[serde(skip_serializing_if = "is_default")]
    pub max_gate_runs: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    max_experiments: Option<serde_json::Value>,
}

/// How a fix is proven.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ProofSettings {
    /// Passes in a row that the failing tests need; 5 if absent. A flaky test needs more.
    #[serde(skip_serializing_if = "is_default")]
    pub repeats: Option<u32>,
    /// Allow no red gate and no unneeded hunk.
    #[serde(skip_serializing_if = "is_default")]
    pub strict: bool,
    /// Do not trim.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_all: bool,
}

impl ProofSettings {
    /// What `repeats` is if absent.
    pub const DEFAULT_REPEATS: u32 = 5;
}

/// Who proposes diffs: at most one of `command`, `agent` and `model`, else the built-in search.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RepairerSettings {
    /// What budgets and reports call it; if absent, its model or agent, or `command` or `search`.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// A command that edits files in the project folder.
    #[serde(skip_serializing_if = "is_default")]
    pub command: Option<Command>,
    /// The name of an agent preset, or `acp:COMMAND` for a program that speaks the Agent Client Protocol.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// A model's name.
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// The URL of the model's API.
    #[serde(skip_serializing_if = "is_default")]
    pub endpoint: Option<String>,
    /// What its tokens cost, for when it reports no dollars.
    #[serde(skip_serializing_if = "is_default")]
    pub price: Option<Price>,
    /// A file that replaces the prompt's template.
    #[serde(skip_serializing_if = "is_default")]
    pub prompt: Option<String>,
    /// Seconds that one attempt may take; the rest of the budget if absent.
    #[serde(skip_serializing_if = "is_default")]
    pub timeout: Option<u64>,
    /// What the repairer may reach. It has the host's network unless this says otherwise.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub grants: Grants,
}

impl RepairerSettings {
    /// Whether it names no command, agent or model, and so stands for the built-in search.
    pub fn is_search(&self) -> bool {
        self.command.is_none() && self.agent.is_none() && self.model.is_none()
    }

    /// The command that it spells out: `command`, or what follows `acp:` in `agent`.
    pub fn own_command(&self) -> Option<Command> {
        self.command.clone().or_else(|| Some(self.agent.as_ref()?.strip_prefix("acp:")?.into()))
    }

    /// `command`, `agent`, `model` or `search`.
    pub(crate) fn kind(&self) -> &'static str {
        let kinds = [
            (self.command.is_some(), "command"),
            (self.agent.is_some(), "agent"),
            (self.model.is_some(), "model"),
        ];
        kinds.into_iter().find(|(is, _)| *is).map_or("search", |(_, kind)| kind)
    }
}

impl Contract {
    /// The most fixes that one run compares.
    pub const MAX_CANDIDATES: u32 = 8;

    /// A contract that has only a target.
    pub fn new(target: impl Into<Gate>) -> Self {
        Self { target: Some(target.into()), ..Self::default() }
    }

    /// Every gate once, named, in the order of running: cheaper tiers first, and the target first in its tier.
    ///
    /// A gate that repeats an earlier one's command is merged into it, so the target is always among the gates.
    pub fn gates(&self) -> Vec<Gate> {
        let numbered = self.quality_gates.iter().zip(1..).map(|(gate, n)| (gate, format!("gate-{n}")));
        let fixed = [(&self.target, Gate::TARGET), (&self.suite, "suite")];
        let fixed = fixed.into_iter().filter_map(|(gate, name)| Some((gate.as_ref()?, name.to_owned())));
        let mut gates: Vec<Gate> = Vec::new();
        for (gate, fallback) in fixed.chain(numbered) {
            if let Some(twin) = gates.iter_mut().find(|earlier| earlier.run.same_as(&gate.run)) {
                twin.tier = twin.tier.or(gate.tier);
                twin.timeout = twin.timeout.or(gate.timeout);
                twin.grants.extend(&gate.grants);
                twin.reports.extend_from_slice(&gate.reports);
                continue;
            }
            let is_free = |name: &String| {
                fallback != Gate::TARGET && name != Gate::TARGET && gates.iter().all(|g| g.name() != name)
            };
            let mut name = gate.name.clone().filter(is_free).unwrap_or_else(|| fallback.clone());
            while gates.iter().any(|earlier| earlier.name() == name) {
                name.push('+');
            }
            gates.push(Gate { name: Some(name), ..gate.clone() });
        }
        for gate in &mut gates {
            gate.grants.extend(&self.grants);
            gate.reports.extend_from_slice(&self.reports);
        }
        gates.sort_by_key(Gate::rank);
        gates
    }

    /// Everything that any command of this contract is granted.
    pub fn all_grants(&self) -> Grants {
        let mut all = self.grants.clone();
        let commands = self.target.iter().chain(&self.suite).chain(&self.quality_gates).chain(&self.setup);
        commands.chain(&self.reviewer).for_each(|gate| all.extend(&gate.grants));
        self.repairers.iter().chain([&self.repairer]).for_each(|repairer| all.extend(&repairer.grants));
        all
    }

    /// Those in `repairers`, or else `repairer`. There is at least one.
    pub fn each_repairer(&self) -> &[RepairerSettings] {
        if self.repairers.is_empty() { std::slice::from_ref(&self.repairer) } else { &self.repairers }
    }

    /// The same, to be changed.
    pub fn each_repairer_mut(&mut self) -> &mut [RepairerSettings] {
        if self.repairers.is_empty() { std::slice::from_mut(&mut self.repairer) } else { &mut self.repairers }
    }

    /// The name of each of those. One that has none of its own, and would share one, gets a number: `command-2`.
    pub fn repairer_names(&self) -> Vec<String> {
        let (all, mut names) = (self.each_repairer(), Vec::new());
        for one in all {
            let agent = one.agent.as_deref().map(|name| one.own_command().map_or(name, |_| "acp"));
            let usual = one.model.as_deref().or(agent).unwrap_or(one.kind());
            let is_free = |name: &String| {
                !names.contains(name) && all.iter().all(|other| other.name.as_ref() != Some(name))
            };
            let mut choices = [usual.to_owned()].into_iter().chain((2..).map(|n| format!("{usual}-{n}")));
            names.extend(one.name.clone().or_else(|| choices.find(is_free)));
        }
        names
    }

    /// The place in [`each_repairer`](Self::each_repairer) of the one that works on this candidate, which is from 1,
    /// where there are several candidates.
    pub fn turn_of(&self, candidate: u32) -> usize {
        candidate.saturating_sub(1) as usize % self.each_repairer().len()
    }

    /// This contract with no repairer but this one.
    #[must_use]
    pub fn with_only(&self, repairer: RepairerSettings) -> Self {
        Self { repairer, repairers: Vec::new(), ..self.clone() }
    }

    /// Adds `grants` to every gate, set-up command and reviewer, and `to_repairer` to each repairer.
    pub fn grant(&mut self, grants: &Grants, to_repairer: &Grants) {
        self.grants.extend(grants);
        self.setup.iter_mut().chain(&mut self.reviewer).for_each(|gate| gate.grants.extend(grants));
        self.each_repairer_mut().iter_mut().for_each(|repairer| repairer.grants.extend(to_repairer));
    }

    /// The keys that were loaded and have no effect.
    pub fn unused_keys(&self) -> Vec<&'static str> {
        let keys = [
            ("eval_command", &self.eval_command),
            ("metrics", &self.metrics),
            ("logging", &self.logging),
            ("verifier_isolation", &self.verifier_isolation),
            ("budget.max_experiments", &self.budget.max_experiments),
        ];
        keys.into_iter().filter(|(_, value)| value.is_some()).map(|(key, _)| key).collect()
    }

    /// The stop and handoff conditions, which are passed on but which no default policy enforces.
    pub fn conditions(&self) -> impl Iterator<Item = &String> {
        self.stop_conditions.iter().chain(&self.handoff_conditions)
    }
}

impl Budget {
    pub(crate) fn max_wall_time_ms(&self) -> Option<u64> {
        self.max_wall_time_minutes.map(|minutes| (minutes * 60_000.0) as u64)
    }

    /// Takes over each limit that `other` sets.
    pub fn update(&mut self, other: &Self) {
        self.max_iterations = other.max_iterations.or(self.max_iterations);
        self.max_wall_time_minutes = other.max_wall_time_minutes.or(self.max_wall_time_minutes);
        self.max_cost_usd = other.max_cost_usd.or(self.max_cost_usd);
        self.max_tokens = other.max_tokens.or(self.max_tokens);
        self.max_gate_runs = other.max_gate_runs.or(self.max_gate_runs);
    }
}
