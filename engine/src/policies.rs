//! Loading the policies that a contract names.

use std::collections::BTreeMap;
use std::sync::Arc;

use mendgate_policy as wit;
use mendgate_runtime::{Asker, Call, Limits, Policy, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::extra::steers;
use crate::{Contract, ContractError, Fault, PolicySpec, Runtime, codes, digest};

/// A loaded policy, as the run's record names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PolicyInfo {
    /// `classifier`, `budget`, `handoff` or `reader`.
    pub role: String,
    /// Its path, its reference in a registry, or `default`.
    pub name: String,
    /// The SHA-256 of its file; empty if it is not fetched until the plan is approved.
    pub digest: String,
    /// Its settings, as JSON.
    pub settings: String,
}

impl PolicyInfo {
    /// Whether it waits for the plan's approval, and so is not loaded yet.
    pub fn is_pending(&self) -> bool {
        self.digest.is_empty()
    }

    /// Whether this is pending, and `loaded` is the same policy.
    pub(crate) fn awaits(&self, loaded: &Self) -> bool {
        !loaded.is_pending() && *self == Self { digest: String::new(), ..loaded.clone() }
    }
}

/// A policy's answer with its error as text.
pub(crate) struct Answer<T> {
    pub answer: Result<T, String>,
    pub fuel: u64,
    pub logs: Vec<String>,
}

impl<T> From<Call<T>> for Answer<T> {
    fn from(call: Call<T>) -> Self {
        Self { answer: call.answer.map_err(|error| error.to_string()), fuel: call.fuel, logs: call.logs }
    }
}

/// Only components implement this outside the simulation, which needs answers that no sane policy gives.
pub(crate) trait Decider: Send + Sync {
    fn classify(&self, failure: &wit::Failure, asker: &mut dyn Asker) -> Answer<Option<wit::Diagnosis>>;
    fn decide(&self, request: &wit::BudgetRequest, asker: &mut dyn Asker) -> Answer<wit::BudgetDecision>;
    fn review(&self, request: &wit::HandoffRequest, asker: &mut dyn Asker) -> Answer<Vec<wit::Trigger>>;
    fn parse(&self, _gate: &wit::GateOutput, _asker: &mut dyn Asker) -> Answer<Option<wit::Reading>> {
        Answer { answer: Err("it is no reader".to_owned()), fuel: 0, logs: Vec::new() }
    }
}

impl Decider for Policy {
    fn classify(&self, failure: &wit::Failure, asker: &mut dyn Asker) -> Answer<Option<wit::Diagnosis>> {
        Policy::classify(self, failure, asker).into()
    }
    fn decide(&self, request: &wit::BudgetRequest, asker: &mut dyn Asker) -> Answer<wit::BudgetDecision> {
        Policy::decide(self, request, asker).into()
    }
    fn review(&self, request: &wit::HandoffRequest, asker: &mut dyn Asker) -> Answer<Vec<wit::Trigger>> {
        Policy::review(self, request, asker).into()
    }
    fn parse(&self, gate: &wit::GateOutput, asker: &mut dyn Asker) -> Answer<Option<wit::Reading>> {
        Policy::parse(self, gate, asker).into()
    }
}

/// What a policy of one role is asked.
pub(crate) trait Question: Serialize {
    type Answer: Serialize;

    fn put_to(&self, policy: &dyn Decider, asker: &mut dyn Asker) -> Answer<Self::Answer>;

    /// The answer in a line.
    fn summary(answer: &Self::Answer) -> String;

    /// The answer's free text. The rest are words that steer the run, which a mask must leave as they are.
    fn prose(answer: &mut Self::Answer) -> Vec<&mut String>;
}

fn values(facts: &mut [wit::Fact]) -> impl Iterator<Item = &mut String> {
    facts.iter_mut().filter(|fact| !steers(fact)).map(|fact| &mut fact.value)
}

impl Question for wit::Failure {
    type Answer = Option<wit::Diagnosis>;

    fn put_to(&self, policy: &dyn Decider, asker: &mut dyn Asker) -> Answer<Self::Answer> {
        policy.classify(self, asker)
    }

    fn summary(answer: &Self::Answer) -> String {
        let Some(said) = answer else { return "no answer".to_owned() };
        format!("{}, {}: {}", said.class.as_deref().unwrap_or("unknown"), said.nature, said.summary)
    }

    fn prose(answer: &mut Self::Answer) -> Vec<&mut String> {
        let Some(said) = answer else { return Vec::new() };
        [&mut said.summary, &mut said.strategy].into_iter().chain(values(&mut said.extra)).collect()
    }
}

impl Question for wit::BudgetRequest {
    type Answer = wit::BudgetDecision;

    fn put_to(&self, policy: &dyn Decider, asker: &mut dyn Asker) -> Answer<Self::Answer> {
        policy.decide(self, asker)
    }

    fn summary(decision: &Self::Answer) -> String {
        format!("{:?}: {}", decision.action, decision.reason).to_lowercase()
    }

    fn prose(answer: &mut Self::Answer) -> Vec<&mut String> {
        [&mut answer.reason].into_iter().chain(values(&mut answer.extra)).collect()
    }
}

impl Question for wit::HandoffRequest {
    type Answer = Vec<wit::Trigger>;

    fn put_to(&self, policy: &dyn Decider, asker: &mut dyn Asker) -> Answer<Self::Answer> {
        policy.review(self, asker)
    }

    fn summary(triggers: &Self::Answer) -> String {
        let each: Vec<_> =
            triggers.iter().map(|trigger| format!("{}: {}", trigger.name, trigger.reason)).collect();
        if each.is_empty() { "no trigger".to_owned() } else { each.join("; ") }
    }

    fn prose(answer: &mut Self::Answer) -> Vec<&mut String> {
        answer
            .iter_mut()
            .flat_map(|said| [&mut said.reason].into_iter().chain(values(&mut said.extra)))
            .collect()
    }
}

impl Question for wit::GateOutput {
    type Answer = Option<wit::Reading>;

    fn put_to(&self, policy: &dyn Decider, asker: &mut dyn Asker) -> Answer<Self::Answer> {
        policy.parse(self, asker)
    }

    fn summary(answer: &Self::Answer) -> String {
        let Some(said) = answer else { return "no answer".to_owned() };
        let failed = said.tests.iter().filter(|test| test.outcome == "failed").count();
        let end = if said.complete { "" } else { ", incomplete" };
        format!("{}: {failed} of {} failed{end}", said.tool, said.tests.len())
    }

    fn prose(answer: &mut Self::Answer) -> Vec<&mut String> {
        answer.iter_mut().flat_map(|said| &mut said.tests).map(|test| &mut test.message).collect()
    }
}

#[derive(Clone)]
pub(crate) struct Loaded {
    pub info: PolicyInfo,
    pub decider: Arc<dyn Decider>,
    /// Whether it is the operator's, and not the project's.
    pub imposed: bool,
    /// Facts that it is told in place of the task's of the same name.
    pub context: BTreeMap<String, String>,
}

impl Loaded {
    pub fn new(info: PolicyInfo, decider: Arc<dyn Decider>) -> Self {
        Self { info, decider, imposed: false, context: BTreeMap::new() }
    }

    /// The run's facts as this policy is told them.
    pub fn view_of(&self, run: &wit::Run) -> wit::Run {
        let of_task = run.context.iter().map(|fact| (fact.key.clone(), fact.value.clone()));
        let all: BTreeMap<String, String> = of_task.chain(self.context.clone()).collect();
        let context = all.into_iter().map(|(key, value)| wit::Fact { key, value }).collect();
        wit::Run { context, ..run.clone() }
    }
}

/// Compiled policies with their settings. Cloning is cheap, and clones can serve many runs at once.
#[derive(Clone)]
pub struct Policies {
    pub(crate) classifiers: Vec<Loaded>,
    pub(crate) budgets: Vec<Loaded>,
    pub(crate) handoffs: Vec<Loaded>,
    pub(crate) readers: Vec<Loaded>,
    /// Those that are named and not loaded. No run gets past its plan while there are any.
    pub(crate) pending: Vec<PolicyInfo>,
}

/// Gives the bytes of the policy file at a path, or says why it cannot.
type ReadPolicy<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<u8>, String>;

impl Policies {
    /// The three default policies.
    pub fn defaults(runtime: &Runtime) -> Result<Self, ContractError> {
        Self::load(runtime, &Contract::default(), &mut |_| Err(String::new()))
    }

    /// The policies that `contract` names. `read` gives the bytes at a path, or says why it cannot.
    pub fn load(runtime: &Runtime, contract: &Contract, read: ReadPolicy<'_>) -> Result<Self, ContractError> {
        let choices = &contract.policies;
        check_triggers_are_used(contract)?;
        Ok(Self {
            budgets: load_role(runtime, Role::Budget, &choices.budget, None, read)?,
            handoffs: load_role(runtime, Role::Handoff, &choices.handoff, contract.triggers.as_ref(), read)?,
            readers: load_role(runtime, Role::Reader, &choices.reader, None, read)?,
            ..Self::load_classifiers(runtime, contract, read)?
        })
    }

    /// As [`load`](Self::load), without those that may not be fetched before a person has approved the plan.
    /// [`Run::approve_with`](crate::Run::approve_with) brings them.
    pub fn load_all_but(
        runtime: &Runtime,
        contract: &Contract,
        waits: &dyn Fn(&PolicySpec) -> bool,
        read: ReadPolicy<'_>,
    ) -> Result<Self, ContractError> {
        check_triggers_are_used(contract)?;
        let (mut rest, mut pending, mut emptied) = (contract.clone(), Vec::new(), Vec::new());
        for (role, specs) in rest.policies.by_role_mut().filter(|(_, specs)| !specs.is_empty()) {
            pending.extend(specs.extract_if(.., |spec| waits(spec)).map(|spec| PolicyInfo {
                role: role.to_owned(),
                name: spec.source,
                digest: String::new(),
                settings: spec.settings.map_or_else(|| "{}".to_owned(), |settings| settings.to_string()),
            }));
            emptied.extend(specs.is_empty().then_some(role));
        }
        let mut all = Self { pending, ..Self::load(runtime, &rest, read)? };
        // A role whose policies all wait was taken for one that has its default.
        for loaded in [&mut all.classifiers, &mut all.budgets, &mut all.handoffs] {
            loaded.retain(|policy| !emptied.contains(&policy.info.role.as_str()));
        }
        Ok(all)
    }

    /// Fails unless these hold each of `recorded`. A default policy may be newer than the run; a team's own may not
    /// be swapped under it.
    pub(crate) fn check_hold(&self, recorded: &[PolicyInfo]) -> Result<(), Fault> {
        let loaded = self.info();
        let is_there = |old: &&PolicyInfo| {
            old.name == PolicySpec::DEFAULT || loaded.iter().any(|new| new == *old || old.awaits(new))
        };
        recorded.iter().find(|policy| !is_there(policy)).map_or(Ok(()), |policy| {
            let message = format!(
                "{} policy `{}` is not the one that the run began with; restore it, or start a new run",
                policy.role, policy.name
            );
            Err(Fault::invalid(codes::POLICY_CHANGED, message))
        })
    }

    /// Only the classifiers that `contract` names, for [`classify`](crate::classify).
    pub fn load_classifiers(
        runtime: &Runtime,
        contract: &Contract,
        read: ReadPolicy<'_>,
    ) -> Result<Self, ContractError> {
        let classifiers = load_role(runtime, Role::Classifier, &contract.policies.classifier, None, read)?;
        Ok(Self {
            classifiers,
            budgets: Vec::new(),
            handoffs: Vec::new(),
            readers: Vec::new(),
            pending: Vec::new(),
        })
    }

    /// Only the policies that `contract` names or configures, with no default for the other roles, for [`impose`](Self::impose).
    pub fn load_imposed(
        runtime: &Runtime,
        contract: &Contract,
        read: ReadPolicy<'_>,
    ) -> Result<Self, ContractError> {
        let mut contract = contract.clone();
        let handoffs = &mut contract.policies.handoff;
        if contract.triggers.is_some() && handoffs.iter().all(|spec| spec.source != PolicySpec::DEFAULT) {
            handoffs.push(PolicySpec::new(PolicySpec::DEFAULT));
        }
        let (mut all, named) = (Self::load(runtime, &contract, read)?, &contract.policies);
        all.classifiers.truncate(named.classifier.len());
        all.budgets.truncate(named.budget.len());
        all.handoffs.truncate(named.handoff.len());
        Ok(all)
    }

    /// The same policies, which are told `context` whatever a task's own context says.
    #[must_use]
    pub fn with_context(mut self, context: &BTreeMap<String, String>) -> Self {
        let roles = [&mut self.classifiers, &mut self.budgets, &mut self.handoffs, &mut self.readers];
        for policy in roles.into_iter().flatten() {
            policy.context.clone_from(context);
        }
        self
    }

    /// Adds a host's own policies: its budgets always count, its triggers cannot be allowed in advance, and its
    /// classifiers and readers are asked first.
    pub fn impose(&mut self, imposed: &Self) {
        let roles = [
            (&mut self.classifiers, &imposed.classifiers),
            (&mut self.budgets, &imposed.budgets),
            (&mut self.handoffs, &imposed.handoffs),
            (&mut self.readers, &imposed.readers),
        ];
        for (ours, theirs) in roles {
            let stands_for = |new: &Loaded, old: &Loaded| {
                new.info == old.info && (!old.imposed || new.context == old.context)
            };
            ours.retain(|old| !theirs.iter().any(|new| stands_for(new, old)));
            ours.splice(0..0, theirs.iter().map(|policy| Loaded { imposed: true, ..policy.clone() }));
        }
    }

    /// What was loaded.
    pub fn info(&self) -> Vec<PolicyInfo> {
        self.classifiers
            .iter()
            .chain(&self.budgets)
            .chain(&self.handoffs)
            .chain(&self.readers)
            .map(|policy| policy.info.clone())
            .chain(self.pending.clone())
            .collect()
    }
}

impl std::fmt::Debug for Policies {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.info()).finish()
    }
}

fn check_triggers_are_used(contract: &Contract) -> Result<(), ContractError> {
    let handoffs = &contract.policies.handoff;
    let has_default = handoffs.is_empty()
        || handoffs.iter().any(|spec| spec.source == PolicySpec::DEFAULT && spec.settings.is_none());
    if contract.triggers.is_some() && !has_default {
        return Err(ContractError::new(
            "`triggers` configures the default handoff policy, which is left out or has `settings` of its own",
            "add a plain `default` to `policies.handoff`, or remove `triggers`; beside `--handoff`, pass `--handoff project`",
        ));
    }
    Ok(())
}

fn load_role(
    runtime: &Runtime,
    role: Role,
    specs: &[PolicySpec],
    default_settings: Option<&serde_json::Value>,
    read: ReadPolicy<'_>,
) -> Result<Vec<Loaded>, ContractError> {
    let (role_name, default) = match role {
        Role::Classifier => ("classifier", mendgate_policies::CLASSIFIER),
        Role::Budget => ("budget", mendgate_policies::BUDGET),
        Role::Handoff => ("handoff", mendgate_policies::HANDOFF),
        Role::Reader if specs.is_empty() => return Ok(Vec::new()),
        Role::Reader if specs.iter().any(|spec| spec.source == PolicySpec::DEFAULT) => {
            let hint =
                "take `default` out; the built-in runners give their results whichever readers are listed";
            return Err(ContractError::new("there is no default reader", hint));
        }
        Role::Reader => ("reader", &[][..]),
    };
    let only_default = [PolicySpec::new(PolicySpec::DEFAULT)];
    let mut loaded = Vec::new();
    for spec in if specs.is_empty() { &only_default } else { specs } {
        let name = &spec.source;
        let file;
        let (bytes, settings) = if name == PolicySpec::DEFAULT {
            (default, spec.settings.as_ref().or(default_settings))
        } else {
            let unreadable = |why| {
                ContractError::new(
                    format!("cannot read {role_name} policy `{name}`: {why}"),
                    "check the path",
                )
            };
            file = read(name).map_err(unreadable)?;
            (file.as_slice(), spec.settings.as_ref())
        };
        if let Some(pin) = &spec.sha256
            && !pin.trim().trim_start_matches("sha256:").eq_ignore_ascii_case(&digest(bytes))
        {
            let message =
                format!("{role_name} policy `{name}` has sha256 {}, but is pinned to {pin}", digest(bytes));
            return Err(ContractError::new(
                message,
                "restore the file, or update the pin if you trust the new one",
            ));
        }
        let mut limits = Limits::default();
        limits.fuel = spec.fuel.unwrap_or(limits.fuel);
        limits.memory_bytes = spec.memory_mb.map_or(limits.memory_bytes, |mb| mb.saturating_mul(1 << 20));
        let settings = settings.map_or_else(|| "{}".to_owned(), ToString::to_string);
        let policy = runtime.load(name, bytes, role, &settings, limits).map_err(|error| {
            ContractError::new(
                error.to_string(),
                error.hint().unwrap_or("`mendgate policy inspect FILE` shows what a file is"),
            )
        })?;
        let info = PolicyInfo {
            role: role_name.to_owned(),
            name: name.clone(),
            digest: policy.digest().to_owned(),
            settings,
        };
        loaded.push(Loaded::new(info, Arc::new(policy)));
    }
    Ok(loaded)
}
