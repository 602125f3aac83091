//! Writing a fix into the project for good.

use std::path::Path;
use std::sync::Arc;

use mendgate_diff::Change;

use crate::error::Result;
use crate::folder::Folder;
use crate::journal::{self, Journal};
use crate::project::existing;
use crate::scan::Stats;
use crate::snapshot::{About, Snapshot};
use crate::stamps::Stamps;
use crate::state::State;
use crate::tree::check;
use crate::write::{Wanted, folders_inside_out, remove_drafts};
use crate::{Applied, Form, Options, Rescued, TreeError};

/// Writes `change` into the project at `root`, all or nothing. It waits for an in-place project that
/// is open, so with one in hand use [`Project::apply`](crate::Project::apply).
pub fn apply(root: &Path, change: &Change, options: &Options) -> Result<Applied> {
    let root = Folder::open(&existing(root)?)?;
    let state = State::open(&options.state, root.path())?;
    let _held = state.lock_project(root.path(), Form::Layered, options.wait)?;
    locked(&root, &state, change, &mut Stamps::default())
}

/// Undoes what a killed run left in the project at `root`; `None` if there was nothing.
pub fn recover(root: &Path, options: &Options) -> Result<Option<Vec<Rescued>>> {
    let root = Folder::open(&existing(root)?)?;
    let state = State::open(&options.state, root.path())?;
    let _held = state.lock_project(root.path(), Form::Layered, options.wait)?;
    state.sweep();
    journal::recover(&root, &state)
}

/// [`apply`], for a caller that holds the project's lock.
pub(crate) fn locked(root: &Folder, state: &State, change: &Change, stamps: &mut Stamps) -> Result<Applied> {
    let _alone = state.lock_writing()?;
    journal::recover_alone(root, state)?;

    let mut wanted = Wanted::new();
    let mut found = Stats::new();
    let mut moved = Vec::new();
    for (path, file) in change.files() {
        check(path)?;
        let (now, stat) = match root.read(path) {
            Err(TreeError::Unsupported { .. }) => return Err(TreeError::moved(path)),
            other => other?.unzip(),
        };
        if now == file.before {
            wanted.insert(path.to_owned(), file.after.clone());
            found.extend(stat.map(|stat| (path.to_owned(), stat)));
        } else if now != file.after {
            moved.push(path.to_owned());
        }
    }
    if !moved.is_empty() {
        return Err(TreeError::Moved { paths: moved });
    }
    // A killed `apply` whose journal went with the state folder leaves these.
    remove_drafts(root, wanted.keys())?;
    if wanted.is_empty() {
        return Ok(Applied::Already);
    }

    found.iter().for_each(|(path, stat)| stamps.saw(path, stat));
    // Any wait for a stamp comes now, so that little time lies between the last look and the writes.
    stamps.clone().take(wanted.iter().filter_map(|(path, entry)| Some((path.as_str(), entry.as_ref()?))));
    let mut journal = Journal::begin(state, None, |folder| {
        let files = found.iter().map(|(path, stat)| (path.as_str(), stat));
        let original = |path: &str| match root.read(path)? {
            Some((entry, stat)) if found.get(path) == Some(&stat) => Ok(Some(entry)),
            _ => Err(TreeError::moved(path)),
        };
        Snapshot::save(folder, About::default(), files, original).map(Arc::new)
    })?;
    if let Err(error) = journal.place(root, &wanted, stamps) {
        // If even this fails, the journal stays, and the next run undoes it.
        journal.undo(root, stamps, &mut journal.rescue(state))?;
        return journal.end(state).and(Err(error));
    }
    journal.sync(root)?;
    journal.end(state)?;
    for folder in folders_inside_out(wanted.iter().filter(|(_, entry)| entry.is_none()).map(|(path, _)| path))
    {
        root.remove_if_empty(folder);
    }
    Ok(Applied::Now)
}
