//! Where the repairers' keys may go: to no gate, to no other repairer, and to no endpoint that a person has not seen.

use mendgate_engine::{Contract, Fault, RepairerSettings, Task, codes};

use super::agent;
use super::agent::endpoint::{Endpoint, own_variables};

/// The port of the endpoint at `url`, if that is on this machine's loopback.
pub(crate) fn local_port(url: &str) -> Option<u16> {
    Endpoint::parse(url).ok()?.local_port()
}

/// Every endpoint that a caller's `settings` name.
pub(crate) fn endpoints(settings: &Contract) -> impl Iterator<Item = &str> {
    settings.repairers.iter().chain([&settings.repairer]).filter_map(|repairer| repairer.endpoint.as_deref())
}

/// Whether the endpoint of `repairer` is one that the caller's `settings` name.
pub(crate) fn has_endpoint_of(settings: &Contract, repairer: &RepairerSettings) -> bool {
    endpoints(settings).any(|url| repairer.endpoint.as_deref() == Some(url))
}

/// A repairer's endpoint and the variables that it may get, if there are both. It goes by their names, since one
/// that is unset now may be set at a resume.
fn keys_for_endpoint(task: &Task, repairer: &RepairerSettings) -> Option<(Endpoint, String)> {
    let calls_model =
        (repairer.agent.is_some() || repairer.model.is_some()) && !task.mode.caller_holds_change();
    let endpoint = Endpoint::parse(repairer.endpoint.as_deref().filter(|_| calls_model)?).ok()?;
    let names = own_variables(&task.contract.with_only(repairer.clone()));
    (!names.is_empty()).then(|| (endpoint, names.join(" or ")))
}

/// Has the plan wait for a person if a key could go to an endpoint that the project chose, and says so. `given` are
/// the caller's settings.
pub(crate) fn ask_before_sending_key(task: &mut Task, given: &Contract) -> Vec<String> {
    let projects = task.contract.each_repairer().iter().filter(|repairer| !has_endpoint_of(given, repairer));
    let note = |(endpoint, names)| {
        format!(
            "loop.yaml chose the endpoint that may get {names}, so `--yes` does not approve this plan; \
             `--endpoint {endpoint}` makes the choice yours."
        )
    };
    let notes: Vec<String> =
        projects.filter_map(|repairer| keys_for_endpoint(task, repairer)).map(note).collect();
    task.approved &= notes.is_empty();
    notes
}

/// For an endpoint that the project chose: a plan that was approved in advance had no key, and gets none later.
/// `callers` are the places of the repairers whose endpoint the caller chose.
pub(crate) fn check_no_key_was_added(task: &Task, callers: &[usize]) -> Result<(), Fault> {
    let repairers = task.contract.each_repairer().iter().enumerate();
    let mut projects = repairers.filter(|(place, _)| task.approved && !callers.contains(place));
    projects.find_map(|(_, repairer)| keys_for_endpoint(task, repairer)).map_or(Ok(()), |(endpoint, names)| {
        let message = format!(
            "loop.yaml chose this run's endpoint, and no person has seen that it would get {names}; if you trust \
             it, start a new run with `--endpoint {endpoint}`"
        );
        Err(Fault::invalid(codes::BAD_ENDPOINT, message))
    })
}

fn key_names_of(repairer: &RepairerSettings) -> Result<Vec<String>, Fault> {
    Ok(match (&repairer.agent, &repairer.model) {
        (Some(_), _) => agent::key_names(repairer)?,
        #[cfg(feature = "model")]
        (_, Some(_)) => super::model::key_names(),
        _ => Vec::new(),
    })
}

/// The variables that can hold the key of any of the contract's agents and models.
pub(crate) fn key_names(contract: &Contract) -> Result<Vec<String>, Fault> {
    let mut names = Vec::new();
    for repairer in contract.each_repairer() {
        let mut more = key_names_of(repairer)?;
        more.retain(|name| !names.contains(name));
        names.extend(more);
    }
    Ok(names)
}

/// Takes the variables that hold the repairers' keys out of every gate's grants, and says which.
pub(crate) fn keep_keys_from_gates(contract: &mut Contract) -> Result<Vec<String>, Fault> {
    let mut keys = key_names(contract)?;
    let taken = take_from_gates(contract, &keys);
    keys.retain(|name| taken.contains(name));
    Ok(keys.iter().map(|name| format!("{name} is the repairer's key, so no gate gets it.")).collect())
}

fn take_from_gates(contract: &mut Contract, keys: &[String]) -> Vec<String> {
    let gates = contract.target.iter_mut().chain(&mut contract.suite).chain(&mut contract.quality_gates);
    let mut taken = Vec::new();
    for grants in gates.chain(&mut contract.setup).map(|gate| &mut gate.grants).chain([&mut contract.grants])
    {
        taken.extend(grants.env.extract_if(.., |name| keys.contains(name)));
    }
    taken
}

/// Takes the key with which one repairer calls its provider from each that does not call a provider with it, and
/// says so.
pub(crate) fn keep_keys_apart(contract: &mut Contract) -> Result<Vec<String>, Fault> {
    let for_provider = |repairer: &RepairerSettings| match repairer.endpoint {
        None => key_names_of(repairer),
        Some(_) => Ok(Vec::new()),
    };
    let owned: Vec<Vec<String>> = contract.repairers.iter().map(for_provider).collect::<Result<_, _>>()?;
    let (all, mut notes) = (owned.concat(), Vec::new());
    for ((repairer, own), number) in contract.repairers.iter_mut().zip(&owned).zip(1..) {
        let taken = repairer.grants.env.extract_if(.., |name| all.contains(name) && !own.contains(name));
        notes.extend(taken.map(|name| {
            format!("{name} is another repairer's key, so repairer {number} does not get it; give it a variable of its own.")
        }));
    }
    Ok(notes)
}

/// Takes the keys of a stored run's repairers out of `more`, which is what a resume grants, wherever they would reach
/// another command. Agents and models find their keys without a grant.
pub(crate) fn keep_keys_from_later_grants(contract: &Contract, more: &mut Contract) -> Result<(), Fault> {
    let keys = key_names(contract)?;
    take_from_gates(more, &keys);
    if !contract.repairers.is_empty() {
        more.repairer.grants.env.retain(|name| !keys.contains(name));
    }
    Ok(())
}
