//! Where copies are kept between runs. One stage at a time has the use of each.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use mendgate_diff::folders_of;

use super::link_to;
use crate::error::Result;
use crate::folder::{Folder, encode, split};
use crate::state::{Lock, State};

const KIND: &str = "copy";
/// How many copies of one project outlast their runs.
const KEPT: usize = 2;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// A link to the project, which tells whether that still exists.
const PROJECT: &str = "project";
/// Stands for the folder two above the project's root.
const SURROUNDINGS: &str = "in";

#[derive(Debug)]
pub(super) struct Slot {
    /// The copy. It has the project's name, since some tools go by that.
    pub root: Folder,
    pub is_kept: bool,
    lock: Lock,
}

impl Slot {
    /// Takes the first copy of the project at `original` that is not in use. Those of `neighbours` that are
    /// near the project are linked to, so that a path such as `../library` leads where it should.
    pub fn claim(state: &State, original: &Path, neighbours: &[PathBuf]) -> Result<Self> {
        remove_idle(state, |name| is_spent(state, name))?;
        let mut number = 0;
        let lock = loop {
            match try_lock(state, &format!("{}-{number}", state.name(KIND)))? {
                Some(lock) => break lock,
                None => number += 1,
            }
        };
        let slot = lock.folder();
        // This also renews the folder's time, which tells when the copy was last used.
        slot.remove_all(PROJECT)?;
        slot.write(PROJECT, &link_to(original), None)?;

        let above = original.ancestors().take(3).last().unwrap_or(original);
        let place = |path: &Path| {
            let inside = Path::new(SURROUNDINGS).join(path.strip_prefix(above).ok()?);
            Some(encode(inside.components().as_path().as_os_str().as_bytes().to_vec()))
        };
        let own = place(original).unwrap_or_default();
        for inner in folders_of(&own).chain([own.as_str()]).skip(1) {
            let (parent, wanted) = split(inner);
            let folder = slot.make(parent)?;
            for (name, _) in folder.list()? {
                if name != wanted || folder.find(&name)?.is_none() {
                    folder.remove_all(&name)?;
                }
            }
        }
        let root = slot.make(&own)?;
        let outside = neighbours.iter().filter(|path| !path.starts_with(original));
        for (target, link) in outside.filter_map(|path| Some((path, place(path)?))) {
            // What is there already is a folder above the copy, or a link that leads to this one too.
            if slot.make(split(&link).0).is_ok() && slot.stat(&link)?.is_none() {
                slot.write(&link, &link_to(target), None)?;
            }
        }
        Ok(Self { root, is_kept: number < KEPT, lock })
    }

    /// A folder beside the copy, out of the reach of commands.
    pub fn private(&self) -> &Folder {
        self.lock.folder()
    }

    pub fn remove(self, state: &State) -> Result<()> {
        state.folder.remove_all(&self.private().path().file_name().unwrap_or_default().to_string_lossy())
    }
}

/// Removes this project's copies, except those in use.
pub(crate) fn remove_copies(state: &State) -> Result<()> {
    remove_idle(state, |name| name.starts_with(&state.name(KIND)))
}

fn remove_idle(state: &State, is_unwanted: impl Fn(&str) -> bool) -> Result<()> {
    for (name, _) in state.folder.list()? {
        if name.starts_with(KIND)
            && is_unwanted(&name)
            && let Some(_held) = try_lock(state, &name)?
        {
            state.folder.remove_all(&name)?;
        }
    }
    Ok(())
}

/// Whether a copy is a spare that a killed run left, has long been unused, or has outlived its project.
fn is_spent(state: &State, name: &str) -> bool {
    let path = state.folder.path_of(name);
    let is_spare = name.rsplit('-').next().and_then(|number| number.parse().ok()) >= Some(KEPT);
    let used = path.metadata().and_then(|folder| folder.modified()).unwrap_or(SystemTime::now());
    is_spare || used.elapsed().is_ok_and(|idle| idle > KEPT_FOR) || !path.join(PROJECT).exists()
}

/// Makes the folder `name` if need be, and locks it. `None` if another has it.
fn try_lock(state: &State, name: &str) -> Result<Option<Lock>> {
    let inode = |folder: &Folder, path: &str| folder.stat(path).map(|stat| stat.map(|stat| stat.inode));
    // Its last holder may remove the folder at any point before the lock is ours.
    let lock = match state.folder.make(name).and_then(|folder| Lock::try_alone(folder.path())) {
        Err(error) if error.is_absence() => return Ok(None),
        other => other?,
    };
    let Some(lock) = lock else { return Ok(None) };
    let there = inode(&state.folder, name)?;
    Ok((there.is_some() && there == inode(lock.folder(), "")?).then_some(lock))
}
