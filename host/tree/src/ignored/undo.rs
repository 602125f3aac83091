//! In place: taking a tree's data out of the user's ignored files before the next tree runs.
//!
//! The user's versions are saved before the first command, and each command's writes are recorded when
//! it ends. Only those writes are undone. Anything that may be another program's work is left alone.

use std::collections::{BTreeMap, BTreeSet};

use mendgate_diff::{Entry, folders_of};
use serde::{Deserialize, Serialize};

use super::writers::open_for_writing;
use super::{Inventory, bytecode_folder};
use crate::error::Result;
use crate::folder::{Folder, split};
use crate::project_scan::own_outputs;
use crate::rescue::Rescue;
use crate::rules::{Rules, is_tool_cache};
use crate::scan::{Listing, Stats};
use crate::snapshot::{About, Snapshot};
use crate::stamps::Stamps;
use crate::stat::{Kind, Stat};
use crate::write::{Wanted, check_room, remove_drafts, remove_if_spent, write_all};
use crate::{TreeError, stored};

/// Our folder in the journal's.
const FOLDER: &str = "ignored";
const WRITES: &str = "writes.json";
/// The most that is saved of the user's ignored files, in bytes.
const MAX_SAVED: u64 = 1 << 30;

/// The user's ignored files, and what the present tree's commands have done to them.
#[derive(Debug)]
pub(crate) struct IgnoredFiles {
    folder: Folder,
    originals: Snapshot,
    writes: BTreeMap<String, Write>,
    /// Paths that are not ours to undo: our own output, and the user's other clones and worktrees.
    spared: BTreeSet<String>,
}

/// What commands did to one path.
#[derive(Debug, Serialize, Deserialize)]
struct Write {
    before: Option<Stat>,
    after: Option<Stat>,
    /// The outermost ignored path above it, under which a copy of what was written is reported.
    /// `None` for packages and the caches of tools, which are nobody's work and are not copied.
    reported_as: Option<String>,
}

impl IgnoredFiles {
    /// Saves the data that `listing` leads to in the folder `journal`.
    pub fn save(root: &Folder, journal: &Folder, listing: &Listing, rules: &Rules) -> Result<Self> {
        let mut data = Inventory::take(root, &listing.outermost_ignored, rules)?.data;
        let repositories = data.keys().map(|path| split(path)).filter(|(_, name)| *name == ".git");
        let mut spared: BTreeSet<_> = repositories.map(|(folder, _)| folder.to_owned()).collect();
        spared.extend(own_outputs(root, &data).into_iter().chain(rules.outputs.iter().cloned()));
        data.retain(|path, stat| stat.git_mode().is_some() && !is_within(path, &spared));

        let folder = journal.make(FOLDER)?;
        let chosen = fitting(&data, listing, room_in(&folder));
        let files = data.iter().map(|(path, stat)| (path.as_str(), stat));
        let read = |path: &str| if chosen.contains(path) { root.read_entry(path) } else { Ok(None) };
        let originals = Snapshot::save(&folder, About::default(), files, read)?;
        Ok(Self { folder, originals, writes: BTreeMap::new(), spared })
    }

    /// What a killed run recorded in the folder `journal`, if anything.
    pub fn load(journal: &Folder) -> Result<Option<Self>> {
        let Some(folder) = journal.find(FOLDER)? else { return Ok(None) };
        let Some(writes) = stored::load(&folder, WRITES)? else { return Ok(None) };
        let originals = Snapshot::load(folder.path())?;
        Ok(Some(Self { folder, originals, writes, spared: BTreeSet::new() }))
    }

    /// Records the difference between `before` and `inventory` as the work of one command.
    /// `listing` is the project after it.
    pub fn record(&mut self, before: &Stats, inventory: &Inventory, listing: &Listing) -> Result<()> {
        let packages: BTreeSet<_> = listing.dependencies.iter().cloned().collect();
        let outermost: BTreeSet<_> = listing.outermost_ignored.iter().map(String::as_str).collect();
        let after = &inventory.data;
        let mut is_changed = false;
        for path in after.keys().chain(before.keys().filter(|path| !after.contains_key(*path))) {
            let before = before.get(path).copied();
            let after = after.get(path).copied();
            let is_same_folder =
                before.is_some_and(|stat| stat.kind() == Kind::Folder) && is_alike(before, after);
            if before == after || is_same_folder || is_within(path, &self.spared) {
                continue;
            }
            is_changed = true;
            if after.is_some_and(|stat| inventory.is_from_build_script(&stat)) {
                self.writes.remove(path);
                continue;
            }
            let is_disposable = is_within(path, &packages) || is_tool_cache(path);
            let top = folders_of(path).find(|folder| outermost.contains(folder)).unwrap_or(path);
            // If someone else wrote it since our last command, theirs is now the version to keep.
            let earlier = self.writes.get(path).filter(|earlier| is_alike(earlier.after, before));
            let before = earlier.map_or(before, |earlier| earlier.before);
            let reported_as = (!is_disposable).then(|| top.to_owned());
            self.writes.insert(path.clone(), Write { before, after, reported_as });
        }
        if is_changed { stored::save(&self.folder, WRITES, &self.writes) } else { Ok(()) }
    }

    /// Whether this tree's commands replaced a saved file of the user's that is neither a package's nor a cache.
    pub fn was_overwritten(&self, path: &str) -> bool {
        self.originals.has_content(path)
            && self.writes.get(path).is_some_and(|write| write.reported_as.is_some())
    }

    /// Removes those of `paths` that [`Self::undo`] can put back, and records that as a write.
    pub fn remove(&mut self, root: &Folder, paths: &[String], rescue: &mut Rescue) -> Result<()> {
        let in_use = open_for_writing(root.path());
        let ours: BTreeSet<_> = self.still_ours(root)?.into_iter().map(|(path, _)| path.to_owned()).collect();
        let named: BTreeSet<String> = paths.iter().cloned().collect();
        let known = self.originals.stats().map(|(path, _)| path).chain(ours.iter().map(String::as_str));
        let can_be_undone =
            |path: &str| self.originals.has_content(path) || self.originals.stat(path).is_none();
        let paths: BTreeSet<String> =
            known.filter(|path| is_within(path, &named) && can_be_undone(path)).map(str::to_owned).collect();
        let mut removed = Vec::new();
        for path in paths.iter().filter(|path| !in_use.contains(*path)) {
            let before = self.originals.stat(path).copied();
            let now = root.stat(path)?.filter(|stat| stat.kind() == Kind::File);
            if now.is_none() || !(is_alike(now, before) || ours.contains(path)) {
                continue;
            }
            if let Some(write) = self.writes.get(path) {
                self.take_out(root, path, write, rescue)?;
            }
            self.writes.insert(path.clone(), Write { before, after: None, reported_as: Some(path.clone()) });
            removed.push(path);
        }
        // Recorded first, so that the next run puts them back if this one is killed.
        stored::save(&self.folder, WRITES, &self.writes)?;
        removed.into_iter().try_for_each(|path| root.remove_file(path))
    }

    /// Undoes the recorded writes. If a file that was not saved is among them, it undoes none and
    /// answers [`TreeError::NotUndone`]: half of an install put back would leave the packages broken.
    pub fn undo(&mut self, root: &Folder, rescue: &mut Rescue) -> Result<()> {
        if self.writes.is_empty() {
            return Ok(());
        }
        let ours = self.still_ours(root)?;
        if let Some((path, _)) = ours.iter().find(|(path, write)| self.is_lost(path, write)) {
            return Err(TreeError::NotUndone { path: path.replace('\0', "\\x") });
        }
        for (path, write) in &ours {
            if let Some(folder) = write.after.filter(|stat| stat.kind() == Kind::Folder) {
                root.set_permissions(path, folder.permissions() | 0o700)?;
            }
        }
        let bytecode: BTreeSet<_> = ours.iter().filter_map(|(path, _)| bytecode_folder(path)).collect();
        bytecode.iter().try_for_each(|folder| remove_bytecode(root, folder))?;
        ours.iter().rev().try_for_each(|(path, write)| self.take_out(root, path, write, rescue))?;
        ours.iter().try_for_each(|(path, write)| self.put_back(root, path, write))?;
        self.writes.clear();
        self.folder.remove_file(WRITES)
    }

    /// As [`Self::undo`], where no tree follows, so that what cannot be undone may stay.
    pub fn undo_last(&mut self, root: &Folder, rescue: &mut Rescue) -> Result<()> {
        match self.undo(root, rescue) {
            Err(TreeError::NotUndone { .. }) => Ok(()),
            other => other,
        }
    }

    /// Removes what an undo that was killed may have left.
    pub fn remove_drafts(&self, root: &Folder) -> Result<()> {
        remove_drafts(root, self.writes.keys())
    }

    /// The writes to paths that no one but our commands has written, before or since.
    fn still_ours(&self, root: &Folder) -> Result<Vec<(&str, &Write)>> {
        let in_use = open_for_writing(root.path());
        let mut ours = Vec::new();
        for (path, write) in &self.writes {
            let was_as_saved = write.before.is_none_or(|before| {
                before.kind() == Kind::Folder || is_alike(Some(before), self.originals.stat(path).copied())
            });
            let now = match root.stat(path) {
                Err(error) if error.is_denial() => write.after,
                other => other?,
            };
            // An undo that was cut short may have removed what was written, and not yet put the original back.
            let is_as_left = now.is_none() || is_alike(now, write.after);
            if was_as_saved && is_as_left && !in_use.contains(path) {
                ours.push((path.as_str(), write));
            }
        }
        Ok(ours)
    }

    fn is_lost(&self, path: &str, write: &Write) -> bool {
        write.before.is_some_and(|before| before.git_mode().is_some())
            && !self.originals.has_content(path)
            && !is_alike(write.before, write.after)
    }

    /// Rescues what was written, and removes it unless the original will replace it.
    fn take_out(&self, root: &Folder, path: &str, write: &Write, rescue: &mut Rescue) -> Result<()> {
        let Some(after) = write.after else { return Ok(()) };
        if after.kind() == Kind::Folder {
            let was_folder = write.before.is_some_and(|before| before.kind() == Kind::Folder);
            // Bytecode is shared, so its folder stays unless the folder above that goes.
            return if was_folder { Ok(()) } else { remove_if_spent(root, path) };
        }
        let had_file = write.before.is_some_and(|before| before.git_mode().is_some());
        if had_file && !self.originals.has_content(path) {
            return Ok(());
        }
        if let Some(shown) = &write.reported_as
            && after.git_mode().is_some()
            && !(had_file && self.holds_original(root, path)?)
        {
            rescue.keep_ignored(root, path, shown)?;
        }
        if had_file && after.git_mode().is_some() { Ok(()) } else { root.remove_file(path) }
    }

    fn holds_original(&self, root: &Folder, path: &str) -> Result<bool> {
        let original = self.originals.read(path)?;
        Ok(root.read_entry(path).is_ok_and(|now| now == original))
    }

    fn put_back(&self, root: &Folder, path: &str, write: &Write) -> Result<()> {
        let Some(before) = write.before else { return Ok(()) };
        if before.kind() == Kind::Folder {
            root.make(path)?;
            root.try_set_owner(path, &before);
            return root.set_permissions(path, before.permissions());
        }
        if !self.originals.has_content(path) {
            return Ok(());
        }
        let original: Option<Entry> = self.originals.read(path)?;
        let wanted = Wanted::from([(path.to_owned(), original)]);
        check_room(root, &wanted)?;
        write_all(root, &wanted, |_| Some(before), &mut Stamps::default())?;
        // It gets its old time back, so that `make` does not take it for output of the present sources.
        root.set_modified(path, before.modified_time())
    }
}

/// Whether two states show the same file. The inode and the time of change are left out: a file that
/// was put back has new ones, and pnpm and uv change the latter by linking to a file from elsewhere.
fn is_alike(one: Option<Stat>, other: Option<Stat>) -> bool {
    let shown =
        |stat: Stat| (stat.mode, (stat.kind() != Kind::Folder).then_some((stat.size, stat.modified.max(0))));
    one.map(shown) == other.map(shown)
}

fn is_within(path: &str, outer: &BTreeSet<String>) -> bool {
    !outer.is_empty() && folders_of(path).chain([path]).any(|path| outer.contains(path))
}

/// How many bytes may be saved in `folder`. Most of the disk is left for the commands.
fn room_in(folder: &Folder) -> u64 {
    let free =
        rustix::fs::fstatvfs(folder).map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    MAX_SAVED.min(free / 4)
}

/// The files that fit in `room`: small ones first, and packages, which commands seldom change, last.
fn fitting<'a>(files: &'a Stats, listing: &Listing, mut room: u64) -> BTreeSet<&'a str> {
    let packages: BTreeSet<_> = listing.dependencies.iter().cloned().collect();
    let mut files: Vec<_> = files.iter().filter(|(_, stat)| !stat.is_too_large()).collect();
    files.sort_by_cached_key(|(path, stat)| (is_within(path, &packages), stat.size));
    let mut fits = |size| room.checked_sub(size).map(|left| room = left).is_some();
    files.into_iter().filter(|(_, stat)| fits(stat.size)).map(|(path, _)| path.as_str()).collect()
}

fn remove_bytecode(root: &Folder, path: &str) -> Result<()> {
    let Some(folder) = root.find(path)? else { return Ok(()) };
    let entries = folder.list()?;
    let mut bytecode =
        entries.iter().filter(|(name, stat)| name.ends_with(".pyc") && stat.kind() == Kind::File);
    bytecode.try_for_each(|(name, _)| folder.remove_file(name))
}
