//! The repairers that come with mendgate, and choosing among them.

mod agent;
mod command;
#[cfg(any(feature = "model", feature = "proxy"))]
mod http;
#[cfg(feature = "model")]
mod model;
mod network;
#[cfg_attr(not(feature = "proxy"), path = "no_proxy.rs")]
mod proxy;
mod reply;
mod reviewer;
mod search;

use std::sync::Arc;

use mendgate_engine::{Cancel, Contract, Fault, Grants, Repairer, Reviewer, Task, codes};

use self::agent::endpoint::{Endpoint, own_variables};
use crate::exec::Session;
use crate::grants::allows_network;
use crate::resources::Resources;
use crate::rules::Role;

/// A repairer, and the secrets that it holds beyond the contract's grants.
pub(crate) struct Chosen {
    pub repairer: Arc<dyn Repairer>,
    pub secrets: Vec<String>,
}

/// What a repairer is made from.
struct RepairContext<'a> {
    task: &'a Task,
    /// The operator's ceilings on grants, all of which hold.
    ceilings: Vec<Grants>,
    session: Option<&'a Arc<Session>>,
    /// For a repairer that waits in this process.
    #[cfg_attr(not(feature = "model"), expect(dead_code, reason = "only the model's client waits"))]
    cancel: Cancel,
}

impl RepairContext<'_> {
    fn session(&self) -> Result<Arc<Session>, Fault> {
        let missing = || {
            Fault::invalid(
                codes::NO_PROJECT,
                "a command needs the project's folder; with a workspace of your own, bring a repairer too",
            )
        };
        self.session.cloned().ok_or_else(missing)
    }

    /// A repairer or reviewer has the host's network, to reach its model, unless the contract or the operator says
    /// not, or lists hosts in its place.
    fn has_network(&self, grants: &Grants) -> bool {
        grants.hosts.is_empty() && grants.network.unwrap_or_else(|| self.ceilings.iter().all(allows_network))
    }
}

pub(crate) fn choose(
    host: &Resources,
    task: &Task,
    session: Option<&Arc<Session>>,
    cancel: Cancel,
) -> Result<Chosen, Fault> {
    let context = RepairContext { task, ceilings: host.rules.ceilings(Role::Repairer), session, cancel };
    let named = &task.contract.repairer;
    match (&named.command, &named.agent, &named.model) {
        (Some(command), ..) => command::choose(command, &context),
        (_, Some(name), _) => agent::choose(name, &context),
        #[cfg(feature = "model")]
        (.., Some(name)) => model::choose(name, &context),
        #[cfg(not(feature = "model"))]
        (.., Some(_)) => Err(Fault::invalid(
            codes::NO_MODEL_CLIENT,
            "this build has no model client; turn on the feature `model`",
        )),
        (None, None, None) => search::choose(&context),
    }
}

pub(crate) fn reviewer(
    host: &Resources,
    task: &Task,
    session: Option<&Arc<Session>>,
) -> Result<Option<Arc<dyn Reviewer>>, Fault> {
    let context =
        RepairContext { task, ceilings: host.rules.ceilings(Role::Gate), session, cancel: Cancel::default() };
    task.contract.reviewer.as_ref().map(|gate| reviewer::choose(gate, &context)).transpose()
}

/// The port of the endpoint at `url`, if that is on this machine's loopback.
pub(crate) fn local_port(url: &str) -> Option<u16> {
    Endpoint::parse(url).ok()?.local_port()
}

/// The task's endpoint and the variables that it may get, if there are both. It goes by their names, since one
/// that is unset now may be set at a resume.
fn keys_for_endpoint(task: &Task) -> Option<(Endpoint, String)> {
    let repairer = &task.contract.repairer;
    let calls_model =
        (repairer.agent.is_some() || repairer.model.is_some()) && !task.mode.caller_holds_change();
    let endpoint = Endpoint::parse(repairer.endpoint.as_deref().filter(|_| calls_model)?).ok()?;
    let names = own_variables(&task.contract);
    (!names.is_empty()).then(|| (endpoint, names.join(" or ")))
}

/// For an endpoint that the project chose: has the plan wait for a person if a key could go there, and says so.
pub(crate) fn ask_before_sending_key(task: &mut Task) -> Option<String> {
    let (endpoint, names) = keys_for_endpoint(task)?;
    task.approved = false;
    Some(format!(
        "loop.yaml chose the endpoint that may get {names}, so `--yes` does not approve this plan; \
         `--endpoint {endpoint}` makes the choice yours."
    ))
}

/// For an endpoint that the project chose: a plan that was approved in advance had no key, and gets none later.
pub(crate) fn check_no_key_was_added(task: &Task) -> Result<(), Fault> {
    keys_for_endpoint(task).filter(|_| task.approved).map_or(Ok(()), |(endpoint, names)| {
        let message = format!(
            "loop.yaml chose this run's endpoint, and no person has seen that it would get {names}; if you trust \
             it, start a new run with `--endpoint {endpoint}`"
        );
        Err(Fault::invalid(codes::BAD_ENDPOINT, message))
    })
}

/// The variables that can hold the key of the contract's agent or model.
pub(crate) fn key_names(contract: &Contract) -> Result<Vec<String>, Fault> {
    Ok(match (&contract.repairer.agent, &contract.repairer.model) {
        (Some(name), _) => agent::key_names(name)?,
        #[cfg(feature = "model")]
        (_, Some(_)) => model::key_names(),
        _ => Vec::new(),
    })
}

/// Takes the variables that hold the repairer's keys out of every gate's grants, and says which.
pub(crate) fn keep_keys_from_gates(contract: &mut Contract) -> Result<Vec<String>, Fault> {
    let mut keys = key_names(contract)?;
    let gates = contract
        .target
        .iter_mut()
        .chain(&mut contract.suite)
        .chain(&mut contract.quality_gates)
        .chain(&mut contract.setup);
    let mut taken = Vec::new();
    for grants in gates.map(|gate| &mut gate.grants).chain([&mut contract.grants]) {
        taken.extend(grants.env.extract_if(.., |name| keys.contains(name)));
    }
    keys.retain(|name| taken.contains(name));
    Ok(keys.iter().map(|name| format!("{name} is the repairer's key, so no gate gets it.")).collect())
}
