//! What a caller gives to the repairer alone. No other command gets it, whatever the project asks.

use std::path::Path;

use mendgate_engine::{Contract, Fault, Grants, codes};

use crate::repair;
use crate::rules::{repairers_alone, withhold};

/// The variables, ports and sockets that a caller's `settings` give to the repairer and to no other command. The
/// port of a model on this machine is among them.
pub(crate) fn reserved(settings: &Contract) -> Grants {
    let mut others = settings.clone();
    let mut own = std::mem::take(&mut others.repairer.grants);
    own.ports.extend(settings.repairer.endpoint.as_deref().and_then(repair::local_port));
    let shared = others.all_grants();
    let mut alone = repairers_alone(&own, &shared);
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
