//! The least that an operator accepts as a proof, and raising a task to it.

use mendgate_engine::yaml::{List, is_default, list, suggest};
use mendgate_engine::{Contract, Gate, ProofSettings, Task, Trigger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Rules;

/// A change that is too large to check could hide any other trigger.
const OVERSIZED: &str = "oversized-change";
/// The triggers of the default handoff policy.
const OF_POLICY: [&str; 13] = [
    "migration",
    "api-contract",
    "auth",
    "dependency",
    "production-config",
    "security-control",
    "destructive-command",
    OVERSIZED,
    "same-root-cause",
    "multiple-designs",
    "ambiguous-spec",
    "environment",
    "escalation",
];
/// Those that the engine raises. A test holds both lists to the policy's, which is compiled apart.
const OF_ENGINE: [&str; 8] = [
    Trigger::TEST_WEAKENED,
    Trigger::TEST_EDITED,
    Trigger::GAMING,
    Trigger::HIDDEN_FAILURE,
    Trigger::FIXES_DISAGREE,
    Trigger::DAMAGED_CODE,
    Trigger::CI_CONFIG,
    Trigger::POLICY_FAILURE,
];

/// The least that counts as a proof. A run that asks for less is raised to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LeastProof {
    /// The fewest passes in a row that the failing tests need.
    #[serde(skip_serializing_if = "is_default")]
    pub repeats: Option<u32>,
    /// Gates that every run has beside its own.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<Gate>")]
    pub gates: Vec<Gate>,
    /// Whether the suite that is detected for the project is a gate, whichever suite the run names.
    #[serde(skip_serializing_if = "is_default")]
    pub detected_suite: bool,
    /// Whether every run is strict: no red gate and no unneeded hunk.
    #[serde(skip_serializing_if = "is_default")]
    pub strict: bool,
    /// With `false`, no run can switch trimming off.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_all: Option<bool>,
    /// Triggers that cannot be switched off or allowed in advance.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<String>")]
    pub triggers: Vec<String>,
}

impl LeastProof {
    /// Raises `task` to this proof, and names each thing that it lacked. `detect` gives the project's suites.
    pub(crate) fn raise(&self, task: &mut Task, detect: &dyn Fn(&Contract) -> Vec<Gate>) -> Vec<String> {
        let mut lacked = Vec::new();
        let proof = &mut task.contract.proof;
        let asked = proof.repeats.unwrap_or(ProofSettings::DEFAULT_REPEATS);
        if let Some(least) = self.repeats.filter(|least| asked < *least) {
            proof.repeats = Some(least);
            lacked.push(format!("{least} repeats"));
        }
        if self.strict && !proof.strict {
            proof.strict = true;
            lacked.push("a strict proof".to_owned());
        }
        if proof.keep_all && (self.strict || self.keep_all == Some(false)) {
            proof.keep_all = false;
            lacked.push("trimming".to_owned());
        }
        let suites = if self.detected_suite { detect(&task.contract) } else { Vec::new() };
        for gate in self.gates.iter().chain(&suites) {
            let before = task.contract.gates().len();
            // A gate that repeats a command is merged into the first, and brings its grants and timeout along.
            task.contract.quality_gates.push(gate.clone());
            if task.contract.gates().len() > before {
                lacked.push(format!("the gate `{}`", gate.run));
            }
        }
        let allowed = task.allow.extract_if(.., |name| self.triggers.contains(name));
        lacked.extend(allowed.map(|name| format!("a person's approval if `{name}` fires")));
        lacked
    }

    /// Settings under which the default handoff policy raises the triggers that are named here, if any is its own.
    pub(super) fn handoff_settings(&self) -> Option<Value> {
        let is_named = |name: &str| self.triggers.iter().any(|named| named == name);
        let off: Vec<&str> =
            OF_POLICY.into_iter().filter(|name| !is_named(name) && *name != OVERSIZED).collect();
        OF_POLICY.into_iter().any(is_named).then(|| json!({"off": off}))
    }
}

impl Rules {
    /// Checks `proof` as a contract's settings are checked. A misspelt trigger is an error, since it binds nothing.
    pub(super) fn check_proof(&self) -> Result<(), String> {
        let mut contract = Contract::default();
        contract.proof.repeats = self.proof.repeats;
        contract.quality_gates.clone_from(&self.proof.gates);
        contract.validate().map_err(|error| error.to_string())?;
        let paths = self.triggers.as_ref().and_then(|settings| settings["paths"].as_object());
        let mut known: Vec<&str> = OF_POLICY.into_iter().chain(OF_ENGINE).collect();
        known.extend(paths.into_iter().flat_map(|paths| paths.keys().map(String::as_str)));
        match self.proof.triggers.iter().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(format!(
                "`proof.triggers` names no built-in trigger `{name}`; those of the policies that the rules name \
                 are imposed without it\nhint: {}",
                suggest(name, &known)
            )),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use mendgate_engine::Policies;

    use super::*;

    /// The policy lists its triggers when `off` names one that is like none of them, and the engine's when it names
    /// one of those.
    #[test]
    fn the_lists_of_triggers_are_the_default_policys() {
        let runtime = mendgate_engine::Runtime::new(None).unwrap();
        for (off, listed) in [("zzzzzz", &OF_POLICY[..]), (Trigger::GAMING, &OF_ENGINE)] {
            let mut contract = Contract::default();
            contract.triggers = Some(json!({"off": off}));
            let error = Policies::load(&runtime, &contract, &mut |_| Err(String::new())).unwrap_err();
            assert!(error.message.ends_with(&format!("one of {}", listed.join(", "))), "{error}");
        }
    }

    #[test]
    fn an_operator_can_keep_fixes_that_disagree_from_being_allowed_in_advance() {
        let (mut rules, mut task) = (Rules::default(), Task::default());
        rules.proof.triggers = vec![Trigger::FIXES_DISAGREE.to_owned()];
        task.allow.clone_from(&rules.proof.triggers);
        assert_eq!(rules.check_proof(), Ok(()));
        let lacked = rules.proof.raise(&mut task, &|_| Vec::new());
        assert_eq!(
            (lacked.concat().as_str(), task.allow.len()),
            ("a person's approval if `fixes-disagree` fires", 0)
        );
    }
}
