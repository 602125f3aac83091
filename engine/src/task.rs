//! What a run is asked to do. It is fixed before any candidate exists.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scope::Scope;
use crate::{Contract, ContractError, Trigger};

/// Where candidates come from, and who asks for the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// A repairer proposes until the fix is proven.
    #[default]
    Fix,
    /// A repairer plans, writes tests, and then drafts until they pass.
    Generate,
    /// One change that exists is judged.
    Verify,
    /// The caller brings each attempt.
    Attempt,
    /// One change of any kind is judged. It need not mend a failure, and the target is the whole suite.
    Check,
}

impl Mode {
    /// The name used in events and policy input.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Fix => "fix",
            Self::Generate => "generate",
            Self::Verify => "verify",
            Self::Attempt => "attempt",
            Self::Check => "check",
        }
    }

    /// Whether the change is the caller's own, who may ship all of it whatever is trimmed.
    pub fn caller_holds_change(self) -> bool {
        matches!(self, Self::Verify | Self::Attempt | Self::Check)
    }

    /// Whether the run judges one change, which exists before it begins.
    pub fn has_one_attempt(self) -> bool {
        matches!(self, Self::Verify | Self::Check)
    }
}

/// Limits that no contract or policy can lift.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Ceiling {
    /// Attempts; 100 by default.
    pub iterations: u32,
    /// Minutes at work; a day by default.
    pub minutes: u64,
    /// Dollars after which no attempt starts.
    pub cost_usd: Option<f64>,
}

impl Ceiling {
    /// The tokens for which no dollars are counted, after which no attempt starts. Without this, a repairer that
    /// reports no dollars would never reach `cost_usd`.
    pub(crate) fn unpriced_tokens(&self) -> Option<u64> {
        const FOR_A_DOLLAR: f64 = 1e6;
        self.cost_usd.map(|usd| (usd.max(1.0) * FOR_A_DOLLAR) as u64)
    }
}

impl Default for Ceiling {
    fn default() -> Self {
        Self { iterations: 100, minutes: 24 * 60, cost_usd: None }
    }
}

/// What a run is asked to do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Task {
    /// Where candidates come from.
    pub mode: Mode,
    /// The settings.
    pub contract: Contract,
    /// The folder that commands run in, relative to the project's root; empty for the root.
    pub folder: String,
    /// Whether a person approved the plan in advance.
    pub approved: bool,
    /// Whether the plan needs approval even in `verify` and `check`, because the project asks for grants.
    pub widens_grants: bool,
    /// Triggers that a person allowed in advance. It does not reach those of imposed policies.
    pub allow: Vec<String>,
    /// More files that steer the run and so may never change, relative to the project's root.
    pub steering_files: Vec<String>,
    /// The specification, in `generate`.
    pub spec: Option<String>,
    /// In `fix`: a bug report, for which the repairer first writes a failing test. It is data, not instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
    /// Replaces the prompt's template.
    pub prompt_template: Option<String>,
    /// The same for each of the contract's `repairers`, in their order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prompt_templates: Vec<Option<String>>,
    /// Limits that no contract or policy can lift.
    pub ceiling: Ceiling,
    /// Passed to every policy.
    pub context: BTreeMap<String, String>,
    /// Whether what gates write on one tree can outlive it. The baseline is then run again before the verdict.
    pub gates_share_state: bool,
    /// What the plan should tell a person, such as what was detected.
    pub notes: Vec<String>,
    /// Tests that the suite is known to leave out. Each becomes a finding of the result.
    pub suite_gaps: Vec<String>,
    /// What the caller's policies took the place of, in sentences. Each becomes a finding of the result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped_policies: Vec<String>,
    /// Whatever the host needs to reopen the run. The engine does not read it.
    pub host: serde_json::Value,
}

impl Task {
    /// A task that waits for approval.
    pub fn new(mode: Mode, contract: Contract) -> Self {
        Self { mode, contract, ..Self::default() }
    }

    /// Checks that the task can be run.
    pub fn validate(&self) -> Result<(), ContractError> {
        self.contract.validate()?;
        self.contract.check_hosts_are_the_repairers()?;
        self.scope()?;
        if self.contract.target.is_none() {
            return Err(ContractError::new(
                "there is no target",
                "put the failing command after `--`, or set `target` in loop.yaml",
            ));
        }
        if self.mode == Mode::Generate && self.spec.as_deref().is_none_or(|spec| spec.trim().is_empty()) {
            return Err(ContractError::new(
                "the specification is empty",
                "write what the new behaviour should be",
            ));
        }
        if self.issue.is_some() && self.mode != Mode::Fix {
            return Err(ContractError::new("only `fix` starts from a bug report", "leave the report out"));
        }
        if self.issue.as_ref().is_some_and(|report| report.trim().is_empty()) {
            return Err(ContractError::new("the bug report is empty", "write what happens, and what should"));
        }
        if let Some(name) = self.allow.iter().find(|name| !Trigger::can_be_allowed(name)) {
            let hint = "name a trigger such as `migration`; a failing policy has to be mended";
            return Err(ContractError::new(format!("`{name}` is not a trigger that can be allowed"), hint));
        }
        let mut templates = self.prompt_templates.iter().chain([&self.prompt_template]).flatten();
        templates.try_for_each(|template| crate::prompt::validate(template))
    }

    /// Whether the budget picks among the contract's `repairers`. With several candidates, each has its own instead.
    pub fn has_ladder(&self) -> bool {
        let contract = &self.contract;
        contract.repairers.len() > 1
            && contract.candidates.unwrap_or(1) < 2
            && !self.mode.caller_holds_change()
    }

    /// The template of the repairer at this place in the contract, if it has one.
    pub(crate) fn template_for(&self, place: usize) -> Option<&str> {
        self.prompt_templates.get(place).unwrap_or(&self.prompt_template).as_deref()
    }

    /// What the change should achieve, in a sentence.
    pub fn objective(&self) -> String {
        match (&self.contract.objective, &self.contract.target) {
            (Some(objective), _) => objective.trim().to_owned(),
            (None, _) if self.mode == Mode::Generate => "Build what the specification describes.".to_owned(),
            (None, _) if self.issue.is_some() => "Mend the bug that the report describes.".to_owned(),
            (None, Some(suite)) if self.mode == Mode::Check => format!("Break nothing in `{}`.", suite.run),
            (None, Some(target)) => format!("Make `{}` pass.", target.run),
            (None, None) => String::new(),
        }
    }

    pub(crate) fn allows_in_advance(&self, trigger: &str) -> bool {
        self.allow.iter().any(|name| name == trigger)
    }

    /// Whether `trigger` needs no person, since one allowed its name in advance.
    pub(crate) fn waives(&self, trigger: &Trigger) -> bool {
        !trigger.imposed && self.allows_in_advance(&trigger.name)
    }

    pub(crate) fn needs_approval(&self) -> bool {
        !self.approved && (!self.mode.has_one_attempt() || self.widens_grants)
    }

    pub(crate) fn scope(&self) -> Result<Scope, ContractError> {
        let scope = Scope::new(&self.contract, &self.folder, &self.steering_files)?;
        Ok(if self.mode == Mode::Check { scope.asking_about_steering() } else { scope })
    }
}
