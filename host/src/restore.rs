//! A project that a run in place has not restored: saying so, and restoring it where the journal can.

use std::path::{Path, PathBuf};

use mendgate_engine::{Command, Fault, Finding, codes};
use mendgate_tree::{Options, SavedWork, Unrestored};

use crate::exec::{rescue_note, state_dir, tree_fault};
use crate::store::{RunFolder, Runs};

/// A `not-restored` finding, if the run in the folder `run` has not given the user's files back.
pub(crate) fn warning(run: &Path) -> Option<Finding> {
    if !RunFolder::is_driven(run) {
        return warning_after_end(run);
    }
    let message =
        "the run is at work in place, so your tree may hold its files until it ends; do not edit or commit";
    matches!(SavedWork::find(run), Ok(Some(_))).then(|| Finding::note(codes::NOT_RESTORED, message))
}

/// As [`warning`], for a run that will write no more.
pub(crate) fn warning_after_end(run: &Path) -> Option<Finding> {
    let look = || {
        let Some(saved) = SavedWork::find(run).map_err(tree_fault)? else { return Ok(None) };
        let unrestored = saved.check(&Options::new(state_dir(saved.root())?)).map_err(tree_fault)?;
        Ok::<_, Fault>(unrestored.map(|unrestored| advice(run, saved.root(), &unrestored)))
    };
    let message = look().unwrap_or_else(|fault| {
        Some(format!(
            "your tree may not be restored from the run {}, whose .patch files hold your work: {}",
            run.display(),
            fault.message
        ))
    })?;
    Some(Finding::note(codes::NOT_RESTORED, message))
}

fn advice(run: &Path, root: &Path, unrestored: &Unrestored) -> String {
    let command = |words: &[&str], last: &Path| {
        let words = words.iter().map(|&word| word.to_owned()).chain([last.display().to_string()]);
        Command::Args(words.collect())
    };
    let name = run.file_name().unwrap_or_default().display();
    let mut parts =
        vec![format!("your tree is not restored: the run {name} was stopped while it worked in place")];
    if unrestored.has_journal {
        parts.push(format!("`{}` restores it, as does any new run", command(&["mendgate", "resume"], run)));
        return parts.join("; ");
    }
    // Below the top of a repository, git would pass over the patch's paths in silence.
    let alone = (!root.join(".git").exists()).then_some("--git-dir=/dev/null");
    let root = root.display().to_string();
    let git: Vec<&str> = ["git", "-C", &root].into_iter().chain(alone).chain(["apply"]).collect();
    let with_reject = [&git[..], &["--reject"]].concat();
    match &unrestored.restore[..] {
        [] => {}
        [patch] => parts.push(format!("`{}` restores it", command(&git, patch))),
        patches => {
            let each = |patch: &PathBuf| format!("`{}`", command(&with_reject, patch));
            let commands: Vec<_> = patches.iter().map(each).collect();
            parts.push(format!("each file is restored by one of {}", commands.join(" and ")));
        }
    }
    let uncommitted = unrestored.uncommitted.iter();
    parts.extend(
        uncommitted.map(|patch| format!("{} has all your uncommitted work, on HEAD", patch.display())),
    );
    parts.push(format!("to keep the tree as it is now, delete {}", unrestored.marker.display()));
    parts.join("; ")
}

/// The warnings of all the project's runs that have ended.
pub(crate) fn warnings(runs: &Runs) -> Vec<Finding> {
    let is_here = |run: &PathBuf| match SavedWork::find(run) {
        Ok(saved) => saved.is_some_and(|saved| runs.root().is_some_and(|root| root == saved.root())),
        Err(_) => runs.owns(run),
    };
    let ended = runs.folders().into_iter().filter(is_here).filter(|run| !RunFolder::is_driven(run));
    ended.filter_map(|run| warning_after_end(&run)).collect()
}

/// Undoes what a killed run left in the project, and gives a note for each file of which both versions were
/// kept. That takes away what its last command wrote among the stored runs, so it comes before one is chosen.
/// With `wait`, it also waits for a run that is at work in place.
pub(crate) fn recover(runs: &Runs, wait: bool) -> Vec<Finding> {
    let recover = || {
        let root = runs.root()?;
        let options = Options { wait, ..Options::new(mendgate_sandbox::state_dir(&root).ok()?) };
        // Whatever opens the project next meets the same error, and reports it.
        mendgate_tree::recover(&root, &options).ok()?
    };
    let rescued = recover().unwrap_or_default();
    rescued.iter().map(|file| Finding::note(codes::RESCUED_FILE, rescue_note(file))).collect()
}

/// Refuses to go on while there is a `warning`.
pub(crate) fn require(warning: Option<Finding>) -> Result<(), Fault> {
    warning.map_or(Ok(()), |warning| Err(Fault::new(codes::NOT_RESTORED, warning.message)))
}
