//! `mendgate clean`: deletes this project's old runs, and all that they left in the state folder.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mendgate_engine::{Fault, Finding, Status, codes};
use mendgate_tree::Options;
use serde_json::json;

use super::args::Clean;
use super::stored::{name, notes, result_of};
use super::{Context, terminal};
use crate::exec::{state_dir, tree_fault};
use crate::origin::Origin;
use crate::store::{Frozen, RunFolder, Runs};
use crate::{StoredRun, restore};

pub(super) fn run(flags: &Clean, context: &Context) -> Result<ExitCode, Fault> {
    let runs = context.runs();
    let mut old = chosen(flags, &runs)?;
    // The folder of a run that has not restored the tree may hold the only copy of the user's work.
    old.retain(|path| !RunFolder::is_driven(path) && restore::warning(path).is_none());
    for path in &old {
        if let Some(frozen) =
            StoredRun::open(path).ok().and_then(|run| Origin::of(&run.state().task).ok()?.frozen)
        {
            Frozen::remove(&frozen, &context.dir);
        }
        runs.handle()?.remove_dir_all(name(path)).map_err(|error| {
            Fault::new(codes::STORE, format!("cannot delete {}: {error}", path.display()))
        })?;
    }
    let mut findings = restore::warnings(&runs);
    if let Some(root) = runs.root() {
        findings.extend(free_state(&root, flags.all)?);
    }
    let kept = runs.list().len();
    let deleted: Vec<_> = old.iter().map(|path| name(path)).collect();
    match context.json {
        true => terminal::json(&json!({"schema": 1, "deleted": deleted, "kept": kept, "findings": findings})),
        false => terminal::out(&format!("Deleted {}, kept {kept}.\n{}", old.len(), notes(&findings))),
    }
    Ok(ExitCode::SUCCESS)
}

fn chosen(flags: &Clean, runs: &Runs) -> Result<Vec<PathBuf>, Fault> {
    if let Some(named) = &flags.run {
        let chosen = RunFolder::open(&runs.choose(Some(named), false)?)?;
        if !RunFolder::is_driven(chosen.path()) {
            restore::require(restore::warning(chosen.path()))?;
        }
        let mut all = runs.of_any_project();
        all.retain(|path| path.canonicalize().is_ok_and(|path| path == chosen.path()));
        return Ok(all);
    }
    let mut old = runs.list();
    if !flags.all {
        let started = runs.started();
        // Counted apart, or one replay would push out every other run. None of them waits for anyone.
        let mut replayed: Vec<_> = old.extract_if(.., |run| Runs::is_replayed(run)).collect();
        replayed.truncate(replayed.len().saturating_sub(flags.keep));
        old.truncate(old.len().saturating_sub(flags.keep));
        old.retain(|path| match result_of(path).status {
            Status::Handoff | Status::AwaitingApproval => false,
            Status::Started | Status::Rejected => started.as_ref() != Some(path),
            _ => true,
        });
        old.append(&mut replayed);
    }
    old.extend(runs.without_events());
    Ok(old)
}

/// Frees what belongs to no run any more. Gives a note if some of the user's own files stay there.
fn free_state(root: &Path, all: bool) -> Result<Option<Finding>, Fault> {
    let state = state_dir(root)?;
    mendgate_sandbox::Scratch::sweep(&state);
    Frozen::remove_orphans(&state, root);
    let originals = mendgate_tree::clean(root, &Options::new(state), all).map_err(tree_fault)?;
    Ok(originals.map(|folder| {
        let message = format!(
            "{} holds versions of your files that could not go back after a run in place; delete it when you no longer need them",
            folder.display()
        );
        Finding::note(codes::RESCUED_FILE, message)
    }))
}
