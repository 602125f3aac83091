//! Laying a caller's settings over the project's.

use std::path::Path;

use mendgate_engine::{Command, Contract, Fault, Grants, RepairerSettings, codes};

use crate::command_line::script;

/// Single values are replaced; gates, grants and protections add up. Policies are left to `policy_flags`.
pub(super) fn merge(mut project: Contract, flags: &Contract, dir: &Path) -> Result<Contract, Fault> {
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
    replace_all(&mut project.mutable_scope, &flags.mutable_scope);
    replace_all(&mut project.rollback_policy, &flags.rollback_policy);
    project.reports.extend_from_slice(&flags.reports);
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

    merge_repairers(&mut project, flags, dir)?;
    if let Some(reviewer) = project.reviewer.as_mut().filter(|_| flags.reviewer.is_some()) {
        grant_script(&reviewer.run, &mut reviewer.grants, dir);
    }
    Ok(project)
}

fn replace<T: Clone>(ours: &mut Option<T>, theirs: &Option<T>) {
    *ours = theirs.clone().or(ours.take());
}

/// A caller who names a repairer, or a list of them, replaces the project's list. What else the caller says of the
/// repairer holds for each.
fn merge_repairers(project: &mut Contract, flags: &Contract, dir: &Path) -> Result<(), Fault> {
    let mut theirs = flags.repairer.clone();
    if !theirs.is_search() {
        if !flags.repairers.is_empty() {
            return Err(Fault::invalid(
                codes::BAD_FLAGS,
                "the settings name both a `repairer` and `repairers`; keep one",
            ));
        }
        project.repairers.clear();
    } else if !flags.repairers.is_empty() {
        (project.repairer, project.repairers) = (RepairerSettings::default(), flags.repairers.clone());
        for given in &mut project.repairers {
            given.own_command().iter().for_each(|command| grant_script(command, &mut given.grants, dir));
        }
    }
    if let [only] = project.repairers.as_slice() {
        *project = project.with_only(only.clone());
    }
    keep_to_their_own(&mut theirs, &flags.grants, &project.repairers)?;
    project.each_repairer_mut().iter_mut().for_each(|ours| merge_repairer(ours, &theirs, dir));
    Ok(())
}

/// An endpoint or a key is one repairer's, so among several a flag only confirms what an entry has. `shared` is what
/// the caller grants to every command.
pub(crate) fn keep_to_their_own(
    flags: &mut RepairerSettings,
    shared: &Grants,
    listed: &[RepairerSettings],
) -> Result<(), Fault> {
    if listed.is_empty() {
        return Ok(());
    }
    let refuse = |what: String, key: &str| {
        let message = format!(
            "there are several repairers, and none has {what}\nhint: put it under `{key}` of the entry of \
             `repairers` that it is for, and start a new run"
        );
        Err(Fault::invalid(codes::BAD_FLAGS, message))
    };
    if flags.endpoint.take().is_some_and(|url| listed.iter().all(|one| one.endpoint.as_ref() != Some(&url))) {
        return refuse("the URL that `--endpoint` gives".to_owned(), "endpoint");
    }
    let own: Vec<String> = flags.grants.env.extract_if(.., |name| !shared.env.contains(name)).collect();
    match own.iter().find(|name| listed.iter().all(|one| !one.grants.env.contains(name))) {
        // What follows a `=` may be the key itself.
        Some(name) => {
            refuse(format!("the variable {}", name.split('=').next().unwrap_or_default()), "grants.env")
        }
        None => Ok(()),
    }
}

fn merge_repairer(ours: &mut RepairerSettings, theirs: &RepairerSettings, dir: &Path) {
    if !theirs.is_search() {
        // The project's endpoint must not receive the key of a model that a person chose.
        ours.command = theirs.command.clone();
        ours.agent = theirs.agent.clone();
        ours.model = theirs.model.clone();
        ours.endpoint = None;
        ours.price = None;
        ours.name = theirs.name.clone();
    }
    replace(&mut ours.endpoint, &theirs.endpoint);
    replace(&mut ours.price, &theirs.price);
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
    theirs.own_command().iter().for_each(|command| grant_script(command, &mut ours.grants, dir));
}

/// Grants reading of a command's script if it is outside the project: a person who names it means it to be
/// run.
fn grant_script(command: &Command, grants: &mut Grants, dir: &Path) {
    let outside = |path: &String| {
        dir.join(path).canonicalize().is_ok_and(|file| file.is_file() && !file.starts_with(dir))
    };
    grants.read.extend(script(command).filter(outside).filter(|path| !grants.read.contains(path)));
}
