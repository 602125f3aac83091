//! Holding a task to the operator's rules: a new one is raised to them, and a stored one must meet them.

use std::path::Path;

use mendgate_engine::{Contract, Fault, Policies, PolicyInfo, PolicySpec, RunState, Task, Verdict, codes};

use super::{Files, detected_suite};
use crate::paths::from_root;
use crate::resources::Resources;
use crate::rules::Role;

/// Raises a new task to every least proof, and gives the notes that its plan should have.
/// `given` are the caller's settings.
pub(super) fn raise(host: &Resources, task: &mut Task, given: &Contract, files: &Files<'_>) -> Vec<String> {
    // Detection goes by the target, so a project that names its own could point it at a few tests. Of such a
    // target, only the program counts.
    let detect_whole = |contract: &Contract| match contract.target.as_ref().filter(|_| given.target.is_none())
    {
        Some(target) => {
            let command = target.run.to_string();
            detected_suite(&Contract::new(command.split_whitespace().next().unwrap_or_default()), files)
        }
        None => detected_suite(contract, files),
    };
    let mut notes = Vec::new();
    for kept in host.rules.each() {
        let proof = &kept.rules.proof;
        let lacked = proof.raise(task, &|contract| {
            detected_suite(contract, files).into_iter().chain(detect_whole(contract)).collect()
        });
        if !lacked.is_empty() {
            notes.push(format!("The rules of {} add: {}.", kept.given, lacked.join(", ")));
        }
        if proof.detected_suite && detect_whole(&task.contract).is_none() {
            notes.push("The rules ask for the detected suite, and none was detected.".to_owned());
        }
    }
    if !task.allow.is_empty() && host.rules.new_handoffs().next().is_some() {
        notes.push(
            "A trigger that the rules impose waits for a person, even if it is allowed above.".to_owned(),
        );
    }
    notes
}

/// Checks a task, which may have come from another machine, against the ceilings on its budget and its grants.
pub(super) fn check_ceilings(host: &Resources, task: &Task, dir: &Path) -> Result<(), Fault> {
    let theirs = &task.ceiling;
    let is_higher = host.rules.ceiling().is_some_and(|ours| {
        let dearer = ours.cost_usd.is_some_and(|most| theirs.cost_usd.is_none_or(|asked| asked > most));
        theirs.iterations > ours.iterations || theirs.minutes > ours.minutes || dearer
    });
    if is_higher {
        return Err(Fault::invalid(
            codes::CEILING,
            "the run was begun under a higher ceiling than this host allows; start a new one",
        ));
    }
    for spec in task.contract.policies.in_registries() {
        super::policies::check_registry(host, spec)?;
    }
    host.rules.check_grants(Role::Gate, &task.contract.with_only(Default::default()).all_grants(), dir)?;
    let mut in_use = task.contract.each_repairer().iter().filter(|_| !task.mode.caller_holds_change());
    in_use.try_for_each(|repairer| host.rules.check_grants(Role::Repairer, &repairer.grants, dir))
}

/// Checks a stored task against the rules. Its gates and repeats are fixed by now, so it cannot be raised. Unless
/// the record `is_trusted`, that includes the rules which it says that it began under.
pub(crate) fn check_stored(
    host: &Resources,
    task: &Task,
    files: &Files<'_>,
    is_trusted: bool,
) -> Result<(), Fault> {
    let unchecked: Vec<_> =
        if is_trusted { host.rules.newcomers().collect() } else { host.rules.each().collect() };
    for kept in unchecked {
        let detect = |contract: &Contract| Vec::from_iter(detected_suite(contract, files));
        let lacked = kept.rules.proof.raise(&mut task.clone(), &detect);
        if !lacked.is_empty() {
            let message = format!(
                "the run was begun without what the rules of {} require: {}; start a new one",
                kept.given,
                lacked.join(", ")
            );
            return Err(Fault::invalid(codes::LEAST_PROOF, message));
        }
    }
    check_ceilings(host, task, files.dir())
}

/// A fix that is proven is not judged again, so going on must not pass it off as proven under rules that it never met.
pub(crate) fn check_proven_under(host: &Resources, state: &RunState) -> Result<(), Fault> {
    let judgement = state.attempts.last().and_then(|attempt| attempt.judgement.as_ref());
    let is_last_proven = judgement.is_some_and(|judgement| judgement.verdict == Verdict::Proven);
    let is_any_proven = is_last_proven || state.candidates().iter().any(|candidate| candidate.fix.is_some());
    // The fix that a person chooses is proven again, and so by these rules' policies too.
    let is_proven_again = state.awaits_choice() || (state.chosen().is_some() && !is_last_proven);
    if !is_any_proven || is_proven_again {
        return Ok(());
    }
    let has_judged = |policy: PolicyInfo| {
        state.task.allow.is_empty() && state.policies.iter().any(|asked| is_same(asked, &policy))
    };
    if !host.rules.asks_new_proof() && host.rules.new_handoffs().all(has_judged) {
        return Ok(());
    }
    Err(Fault::invalid(
        codes::LEAST_PROOF,
        "the fix was proven without this host's rules; start a new run to prove it under them",
    ))
}

/// Imposes each default policy that a run began with and that is not in `policies`. Release 0.1.0 stored no rules,
/// so the settings of its policies are all that shows what its host imposed.
pub(super) fn restore_defaults(
    host: &Resources,
    policies: &mut Policies,
    state: &RunState,
) -> Result<(), Fault> {
    let loaded = policies.info();
    let is_missing = |policy: &&PolicyInfo| {
        policy.name == PolicySpec::DEFAULT && !loaded.iter().any(|there| is_same(there, policy))
    };
    for policy in state.policies.iter().filter(is_missing) {
        let mut spec = PolicySpec::new(PolicySpec::DEFAULT);
        spec.settings = Some(settings_of(policy));
        let mut contract = Contract::default();
        match policy.role.as_str() {
            "classifier" => contract.policies.classifier.push(spec),
            "budget" => contract.policies.budget.push(spec),
            _ => contract.policies.handoff.push(spec),
        }
        policies.impose(&Policies::load_imposed(&host.runtime, &contract, &mut |_| Err(String::new()))?);
    }
    Ok(())
}

/// A default policy is the same in every release that has it.
fn is_same(one: &PolicyInfo, other: &PolicyInfo) -> bool {
    let are_default = [one, other].iter().all(|policy| policy.name == PolicySpec::DEFAULT);
    one.role == other.role
        && (are_default || one.digest == other.digest)
        && settings_of(one) == settings_of(other)
}

fn settings_of(policy: &PolicyInfo) -> serde_json::Value {
    serde_json::from_str(&policy.settings).unwrap_or_default()
}

/// The rules' files that are in the project, by their paths from `root`. No change may touch them.
pub(crate) fn rules_files(host: &Resources, root: &Path) -> Vec<String> {
    let with_target = |path: String| {
        let real = Path::new(&path).canonicalize().ok().map(|real| real.display().to_string());
        real.into_iter().chain([path])
    };
    let paths = host.rules.files().into_iter().flat_map(with_target);
    let mut inside: Vec<String> = paths.filter_map(|path| from_root(root, "", &path)).collect();
    inside.dedup();
    inside
}
