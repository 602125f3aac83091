//! The repairers that come with mendgate, and choosing among them.

mod agent;
mod command;
mod keys;
#[cfg(feature = "model")]
mod model;
mod network;
#[cfg_attr(not(feature = "proxy"), path = "no_proxy.rs")]
mod proxy;
mod reply;
mod reviewer;
mod search;
mod turns;

use std::sync::Arc;

use mendgate_engine::{Cancel, Clock, Fault, Grants, Repairer, Reviewer, Task, codes};

#[cfg(feature = "cli")]
pub(crate) use self::agent::installed_agents;
pub(crate) use self::keys::{
    ask_before_sending_key, check_no_key_was_added, endpoints, has_endpoint_of, keep_keys_apart,
    keep_keys_from_gates, keep_keys_from_later_grants, key_names, local_port,
};
use self::turns::Turns;
use crate::exec::Session;
use crate::grants::allows_network;
use crate::resources::Resources;
use crate::rules::Role;
use crate::variables::Variables;

/// A repairer, and the secrets that it holds beyond the contract's grants.
pub(crate) struct Chosen {
    pub repairer: Arc<dyn Repairer>,
    pub secrets: Vec<String>,
}

/// What a repairer is made from.
#[derive(Clone)]
struct RepairContext<'a> {
    task: &'a Task,
    /// The operator's ceilings on grants, all of which hold.
    ceilings: Vec<Grants>,
    session: Option<&'a Arc<Session>>,
    variables: &'a Variables,
    /// The run's, which stands still while its gates wait their turn.
    clock: &'a Arc<dyn Clock>,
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
    clock: &Arc<dyn Clock>,
    cancel: Cancel,
) -> Result<Chosen, Fault> {
    let ceilings = host.rules.ceilings(Role::Repairer);
    let whole = RepairContext { task, ceilings, session, variables: &host.variables, clock, cancel };
    // Entries that stand for the search share one, so that no two offer the same edit.
    let (mut search, mut repairers, mut secrets) = (None, Vec::new(), Vec::new());
    for settings in task.contract.each_repairer() {
        // Each is made from a task that knows of no other, and so can get nothing of theirs.
        let mut own = task.clone();
        own.contract = task.contract.with_only(settings.clone());
        let context = RepairContext { task: &own, ..whole.clone() };
        match choose_named(&context)? {
            Some(chosen) => {
                repairers.push(chosen.repairer);
                secrets.extend(chosen.secrets);
            }
            None => repairers.push(Arc::clone(match &search {
                Some(search) => search,
                None => search.insert(search::choose(&whole)?),
            })),
        }
    }
    Ok(Chosen { repairer: Arc::new(Turns { repairers }), secrets })
}

/// `None` for the built-in search.
fn choose_named(context: &RepairContext<'_>) -> Result<Option<Chosen>, Fault> {
    let named = &context.task.contract.repairer;
    match (&named.command, &named.agent, &named.model) {
        (Some(command), ..) => command::choose(command, context).map(Some),
        (_, Some(name), _) => agent::choose(name, context).map(Some),
        #[cfg(feature = "model")]
        (.., Some(name)) => model::choose(name, context).map(Some),
        #[cfg(not(feature = "model"))]
        (.., Some(_)) => Err(Fault::invalid(
            codes::NO_MODEL_CLIENT,
            "this build has no model client; turn on the feature `model`",
        )),
        (None, None, None) => Ok(None),
    }
}

pub(crate) fn reviewer(
    host: &Resources,
    task: &Task,
    session: Option<&Arc<Session>>,
    clock: &Arc<dyn Clock>,
) -> Result<Option<Arc<dyn Reviewer>>, Fault> {
    let (ceilings, variables) = (host.rules.ceilings(Role::Gate), &host.variables);
    let context = RepairContext { task, ceilings, session, variables, clock, cancel: Cancel::default() };
    task.contract.reviewer.as_ref().map(|gate| reviewer::choose(gate, &context)).transpose()
}
