//! The stored runs that lie in the project, where a command in place can write them: saved before the
//! command, and put back after it.
//!
//! Only what decides is watched: the events, which name every blob by its digest, the name of the started run,
//! and the [saved work](crate::saved_work).

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::folder::{Folder, join, split};
use crate::rescue::Rescue;
use crate::scan::Stats;
use crate::snapshot::{About, Snapshot};
use crate::stamps::wait_until_settled;
use crate::stat::{Kind, Stat};
use crate::{saved_work, stored};

pub(crate) const HOME: &str = ".mendgate";
const EVENTS: &str = "events.jsonl";
const STARTED: &str = ".started";
/// In the journal's folder, from before a command until its writes are undone.
const ARMED: &str = "runs.json";

/// Files that change together, so that the others need not be saved again for each command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Group {
    OwnEvents,
    SavedWork,
    Others,
}

const GROUPS: [(Group, &str); 3] =
    [(Group::OwnEvents, "own-events"), (Group::SavedWork, "saved-work"), (Group::Others, "other-runs")];

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct RunGuard {
    /// Each folder that holds runs, or would if it were there.
    holders: BTreeSet<String>,
    /// The folder of the run that is at work.
    own: Option<String>,
}

/// The folder of runs in each `.mendgate` among `paths`.
pub(crate) fn holders_among<'a>(paths: &'a [String]) -> impl Iterator<Item = String> + 'a {
    paths.iter().filter(|path| split(path).1 == HOME).map(|home| join(home, "runs"))
}

impl RunGuard {
    /// Saves the runs in `holders` to the folder `journal`.
    pub fn arm(
        root: &Folder,
        journal: &Folder,
        holders: BTreeSet<String>,
        own: Option<String>,
    ) -> Result<()> {
        let guard = Self { holders, own };
        let found = guard.list(root)?;
        for (group, name) in GROUPS {
            let files = || {
                let of_group = found.iter().filter(|(path, _)| guard.group_of(path) == group);
                of_group.map(|(path, stat)| (path.as_str(), stat))
            };
            let saved = Snapshot::load(&journal.path_of(name));
            if !saved.as_ref().is_ok_and(|saved| saved.stats().eq(files())) {
                Snapshot::save(&journal.make(name)?, About::default(), files(), |path| {
                    root.read_entry(path)
                })?;
            }
        }
        wait_until_settled(found.values());
        stored::save(journal, ARMED, &guard)
    }

    /// Undoes what was written since [`Self::arm`], in `new_holders` too, and keeps the other version. Gives the
    /// files of the run at work that had to be written again.
    pub fn restore(
        root: &Folder,
        journal: &Folder,
        new_holders: impl Iterator<Item = String>,
        rescue: &mut Rescue,
    ) -> Result<Vec<String>> {
        let Some(mut guard) = stored::load::<Self>(journal, ARMED)? else { return Ok(Vec::new()) };
        guard.holders.extend(new_holders);
        let snapshots = GROUPS.iter().map(|(_, name)| Snapshot::load(&journal.path_of(name)));
        let snapshots = snapshots.collect::<Result<Vec<_>>>()?;
        let saved = |path: &str| snapshots.iter().find_map(|saved| Some((saved, saved.stat(path)?)));

        let mut taken_out = BTreeSet::new();
        for (path, now) in guard.list(root)? {
            let is_as_saved = |(saved, was): (&Snapshot, &Stat)| {
                let content = saved.read(&path).ok();
                was.inode == now.inode && content.is_some() && content == root.read_entry(&path).ok()
            };
            match saved(&path) {
                Some((_, was)) if *was == now => {}
                // The time of its events is what makes a run the latest.
                Some(before) if is_as_saved(before) => root.set_modified(&path, before.1.modified_time())?,
                _ => {
                    rescue.keep_from(root, &path)?;
                    root.remove_file(&path)?;
                    taken_out.insert(path);
                }
            }
        }

        let mut own = Vec::new();
        for saved in &snapshots {
            for (path, was) in saved.stats() {
                let is_gone = root.stat(path)?.is_none_or(|now| now.kind() == Kind::Folder);
                // Another run that is gone may have been cleaned meanwhile.
                if !is_gone || (guard.group_of(path) == Group::Others && !taken_out.contains(path)) {
                    continue;
                }
                if guard.own.as_deref() == Some(split(path).0) {
                    own.push(path.to_owned());
                }
                let Ok(Some(entry)) = saved.read(path) else { continue };
                root.remove_all(path)?;
                root.make(split(path).0)?;
                root.write(path, &entry, Some(was))?;
                root.try_set_owner(path, was);
                root.set_modified(path, was.modified_time())?;
                root.sync_file(path)?;
            }
        }
        journal.remove_file(ARMED)?;
        Ok(own)
    }

    fn group_of(&self, path: &str) -> Group {
        match split(path) {
            (_, name) if saved_work::FILES.contains(&name) => Group::SavedWork,
            (run, _) if self.own.as_deref() == Some(run) => Group::OwnEvents,
            _ => Group::Others,
        }
    }

    /// The watched files, and whatever stands in the place of a folder that leads to them.
    fn list(&self, root: &Folder) -> Result<Stats> {
        let mut found = Stats::new();
        for holder in &self.holders {
            match self.list_holder(root, holder, &mut found) {
                // Another user's folder, which a command cannot write either.
                Err(error) if error.is_denial() => {}
                other => other?,
            }
        }
        Ok(found)
    }

    fn list_holder(&self, root: &Folder, holder: &str, found: &mut Stats) -> Result<()> {
        let home = Some(split(holder).0).filter(|home| split(home).1 == HOME);
        for path in home.into_iter().chain([holder]) {
            match root.stat(path)? {
                Some(stat) if stat.kind() == Kind::Folder => open_up(root, path, &stat)?,
                other => found.extend(other.map(|stat| (path.to_owned(), stat))),
            }
        }
        for (name, stat) in root.find(holder)?.map(|folder| folder.list()).transpose()?.unwrap_or_default() {
            let run = join(holder, &name);
            if stat.kind() != Kind::Folder {
                let matters = name.starts_with(STARTED) || stat.kind() == Kind::Link;
                found.extend((matters || self.own.as_ref() == Some(&run)).then_some((run, stat)));
                continue;
            }
            open_up(root, &run, &stat)?;
            for path in saved_work::FILES.iter().chain(&[EVENTS]).map(|name| join(&run, name)) {
                match root.stat(&path) {
                    Err(error) if error.is_denial() => {}
                    stat => found.extend(stat?.filter(|s| s.kind() != Kind::Folder).map(|s| (path, s))),
                }
            }
        }
        Ok(())
    }
}

/// Lets us into a folder of our own, so that its mode cannot shield what a command put there.
fn open_up(root: &Folder, path: &str, stat: &Stat) -> Result<()> {
    if stat.user == rustix::process::geteuid().as_raw() && stat.permissions() & 0o700 != 0o700 {
        root.set_permissions(path, stat.permissions() | 0o700)?;
    }
    Ok(())
}
