//! Freeing what a project's runs have left in the state folder.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::folder::{Folder, join};
use crate::project::existing;
use crate::rescue::{self, ORIGINALS, RESCUED};
use crate::run_guard::HOME;
use crate::state::State;
use crate::{Form, Options, journal};

/// Removes idle copies, the scratch of dead runs, and the files rescued by runs whose folders are gone; with `ownerless`,
/// those that no run folder ever answered for too. It never removes a journal that has writes to undo, or an
/// original that could not go back. Gives the folder of those originals, if there is one.
pub fn clean(root: &Path, options: &Options, ownerless: bool) -> Result<Option<PathBuf>> {
    let root = Folder::open(&existing(root)?)?;
    let state = State::open(&options.state, root.path())?;
    state.sweep();
    crate::stage::remove_copies(&state)?;
    // Without this lock, a run in place may be writing what is not yet marked as its own.
    let held = state.lock_project(root.path(), Form::Layered, false).ok();
    let ownerless = ownerless && held.is_some();
    if let Some(rescued) = state.folder.find(&state.name(RESCUED))? {
        for (name, _) in rescued.list()? {
            if rescue::run_of(&rescued, &name).map_or(ownerless, |run| matches!(run.try_exists(), Ok(false)))
            {
                rescued.remove_all(&name)?;
            }
        }
    }
    if ownerless {
        root.remove_all(&join(HOME, RESCUED))?;
    }
    if held.is_some() {
        let _alone = state.lock_writing()?;
        if journal::pending(&state)?.is_none() {
            state.folder.remove_all(&state.name("journal"))?;
        }
        state.folder.remove_if_empty(&state.name(RESCUED));
    }
    Ok(state.folder.find(&state.name(ORIGINALS))?.map(|folder| folder.path().to_owned()))
}
