//! What a caller gives to the repairer alone. No other command gets it, whatever the project asks.

use std::path::Path;

use mendgate_engine::{Contract, Fault, Grants, RepairerSettings, Task, codes};

use crate::repair;
use crate::resources::Resources;
use crate::rules::{repairers_alone, withhold};

/// The variables, ports and sockets that a caller's `settings` give to the repairer and to no other command. The
/// port of a model on this machine is among them.
pub(crate) fn reserved(settings: &Contract) -> Grants {
    let mut all = settings.all_grants();
    all.ports.extend(repair::endpoints(settings).filter_map(repair::local_port));
    let shared = settings.with_only(Default::default()).all_grants();
    let mut alone = repairers_alone(&all, &shared);
    // A caller who gives gates the host's network gives them all that listens there.
    if shared.network == Some(true) {
        alone.ports.clear();
        alone.sockets.clear();
    }
    alone
}

/// Takes all that leads to `reserved` from the gates, the set-up commands and the reviewer, and names what it took.
pub(super) fn keep_from_others(contract: &mut Contract, reserved: &Grants, dir: &Path) -> Option<String> {
    let gates = contract.target.iter_mut().chain(&mut contract.suite).chain(&mut contract.quality_gates);
    let commands = gates.chain(&mut contract.setup).chain(&mut contract.reviewer);
    let mut taken = Grants::default();
    for grants in commands.map(|gate| &mut gate.grants).chain([&mut contract.grants]) {
        taken.extend(&withhold(grants, reserved, dir));
    }
    Some(taken.describe().join(", ")).filter(|words| !words.is_empty())
}

/// Keeps what is the repairer's from a reviewer or a repairer's command that loop.yaml names, and gives notes for the
/// plan. `given` are the caller's settings.
pub(super) fn keep_from_projects_choices(
    host: &Resources,
    task: &mut Task,
    given: &Contract,
) -> Result<Vec<String>, Fault> {
    let by_rules = host.rules.repairers_alone();
    let mut notes = Vec::new();
    if let Some(reviewer) = task.contract.reviewer.as_mut().filter(|_| given.reviewer.is_none()) {
        let keys = repair::key_names(given)?;
        let taken = reviewer.grants.env.extract_if(.., |name| keys.contains(name));
        notes.extend(
            taken.map(|name| {
                format!("{name} is the repairer's key, so loop.yaml's reviewer does not get it.")
            }),
        );
        // A reviewer has the host's network unless it is told otherwise, and that leads to every port and socket.
        let listens = |alone: &Grants| !alone.ports.is_empty() || !alone.sockets.is_empty();
        if reviewer.grants.network != Some(false) && (listens(&by_rules) || listens(&reserved(given))) {
            reviewer.grants.network = Some(false);
            notes.push(
                "loop.yaml's reviewer has no network, which would lead to what is the repairer's alone."
                    .into(),
            );
        }
    }
    let is_projects = |repairer: &&RepairerSettings| {
        let command = repairer.own_command();
        command.is_some() && given.each_repairer().iter().all(|own| own.own_command() != command)
    };
    let commands = task.contract.each_repairer().iter().filter(is_projects);
    if let Some(name) = commands.flat_map(|one| &one.grants.env).find(|name| by_rules.env.contains(name)) {
        task.approved = false;
        notes.push(format!(
            "loop.yaml chose the command that would get {name}, so `--yes` does not approve this plan; `--repairer` \
             or `--agent` makes the choice yours."
        ));
    }
    Ok(notes)
}

/// Refuses a stored run's contract in which another command would get what is `reserved`. Its grants are on record,
/// so none can be taken away.
pub(crate) fn check_reserved(contract: &Contract, reserved: &Grants, dir: &Path) -> Result<(), Fault> {
    keep_from_others(&mut contract.clone(), reserved, dir).map_or(Ok(()), |taken| {
        let message = format!(
            "a gate, a set-up command or the reviewer would reach what is the repairer's alone, by: {taken}; leave \
             that grant out, or start a new run"
        );
        Err(Fault::invalid(codes::BAD_GRANT, message))
    })
}
