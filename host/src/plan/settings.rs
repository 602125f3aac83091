//! Laying a caller's settings over the project's.

use std::path::Path;

use mendgate_engine::{Command, Contract, Grants};

use crate::command_line::script;

/// Single values are replaced; gates, grants and protections add up.
pub(super) fn merge(mut project: Contract, flags: &Contract, dir: &Path) -> Contract {
    fn replace<T: Clone>(ours: &mut Option<T>, theirs: &Option<T>) {
        *ours = theirs.clone().or(ours.take());
    }
    fn replace_all<T: Clone>(ours: &mut Vec<T>, theirs: &[T]) {
        if !theirs.is_empty() {
            *ours = theirs.to_vec();
        }
    }
    replace(&mut project.name, &flags.name);
    replace(&mut project.objective, &flags.objective);
    replace(&mut project.target, &flags.target);
    replace(&mut project.suite, &flags.suite);
    replace(&mut project.timeout, &flags.timeout);
    replace(&mut project.candidates, &flags.candidates);
    replace(&mut project.reviewer, &flags.reviewer);
    replace(&mut project.triggers, &flags.triggers);
    replace_all(&mut project.mutable_scope, &flags.mutable_scope);
    replace_all(&mut project.rollback_policy, &flags.rollback_policy);
    replace_all(&mut project.policies.classifier, &flags.policies.classifier);
    replace_all(&mut project.policies.budget, &flags.policies.budget);
    replace_all(&mut project.policies.handoff, &flags.policies.handoff);
    project.context_sources.extend_from_slice(&flags.context_sources);
    project.protected_scope.extend_from_slice(&flags.protected_scope);
    project.quality_gates.extend_from_slice(&flags.quality_gates);
    project.setup.extend_from_slice(&flags.setup);
    project.stop_conditions.extend_from_slice(&flags.stop_conditions);
    project.handoff_conditions.extend_from_slice(&flags.handoff_conditions);
    project.grants.extend(&flags.grants);
    project.budget.update(&flags.budget);
    project.limits.update(&flags.limits);
    replace(&mut project.proof.repeats, &flags.proof.repeats);
    project.proof.strict = flags.proof.strict || (project.proof.strict && !flags.proof.keep_all);
    project.proof.keep_all = flags.proof.keep_all || (project.proof.keep_all && !flags.proof.strict);

    let ours = &mut project.repairer;
    let theirs = &flags.repairer;
    if theirs.command.is_some() || theirs.agent.is_some() || theirs.model.is_some() {
        // The project's endpoint must not receive the key of a model that a person chose.
        ours.command = theirs.command.clone();
        ours.agent = theirs.agent.clone();
        ours.model = theirs.model.clone();
        ours.endpoint = None;
    }
    replace(&mut ours.endpoint, &theirs.endpoint);
    replace(&mut ours.prompt, &theirs.prompt);
    replace(&mut ours.timeout, &theirs.timeout);
    // A caller's choice of a whole network, or of none, replaces the project's list, and the reverse.
    if theirs.grants.network.is_some() {
        ours.grants.hosts.clear();
    } else if !theirs.grants.hosts.is_empty() {
        ours.grants.network = None;
    }
    ours.grants.extend(&theirs.grants);
    ours.grants.network = theirs.grants.network.or(ours.grants.network);
    theirs.command.iter().for_each(|command| grant_script(command, &mut ours.grants, dir));
    if let Some(reviewer) = project.reviewer.as_mut().filter(|_| flags.reviewer.is_some()) {
        grant_script(&reviewer.run, &mut reviewer.grants, dir);
    }
    project
}

/// Grants reading of a command's script if it is outside the project: a person who names it means it to be
/// run.
fn grant_script(command: &Command, grants: &mut Grants, dir: &Path) {
    let outside = |path: &String| {
        dir.join(path).canonicalize().is_ok_and(|file| file.is_file() && !file.starts_with(dir))
    };
    grants.read.extend(script(command).filter(outside).filter(|path| !grants.read.contains(path)));
}
