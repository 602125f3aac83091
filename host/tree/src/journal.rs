//! The record that lets writes to the project be undone, by this run or after it is killed.
//!
//! A journal is a folder with a [`Snapshot`] of the originals and a log. The log names each
//! version that we may have put at a path, and is on disk before the path is written.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mendgate_diff::{Entry, folders_of};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::folder::{Folder, decode, encode};
use crate::git_settings::GitSettings;
use crate::ignored::IgnoredFiles;
use crate::rescue::Rescue;
use crate::run_guard::RunGuard;
use crate::snapshot::{Snapshot, digest};
use crate::stamps::{Stamps, wait_for_next_second};
use crate::stat::{Kind, Stat};
use crate::state::State;
use crate::write::{Wanted, check_room, check_room_for, remove_drafts, remove_if_spent, write_all};
use crate::writing::Writing;
use crate::{Rescued, TreeError, saved_work, stored};

const LOG: &str = "log.json";

#[derive(Debug)]
pub(crate) struct Journal {
    folder: Folder,
    originals: Arc<Snapshot>,
    log: Log,
    /// Paths whose last write may not be on disk yet.
    unsynced: BTreeSet<String>,
    _writing: Writing,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Log {
    /// For each path that may differ from its original, the versions that are our doing.
    placed: BTreeMap<String, BTreeSet<String>>,
    /// The first state of each folder above such a path; `None` if there was no such folder.
    folders: BTreeMap<String, Option<Stat>>,
    /// New files that a `setup` command made, and that stay for now.
    #[serde(rename = "lodgers")]
    setup_files: BTreeSet<String>,
    /// Set while a command runs in the project.
    command: Option<GitSettings>,
    rescue: Option<String>,
    /// The folder of the run that is writing, if it has one.
    #[serde(default)]
    run: Option<String>,
}

fn path_from(text: Option<&str>) -> Option<PathBuf> {
    text.map(|path| PathBuf::from(&*decode(path)))
}

impl Journal {
    /// Starts the project's journal, with the originals that `save` puts in its folder.
    pub fn begin(
        state: &State,
        rescue: Option<&Path>,
        save: impl FnOnce(&Folder) -> Result<Arc<Snapshot>>,
    ) -> Result<Self> {
        let name = state.name("journal");
        let folder = state.folder.make(&name)?;
        if folder.stat(LOG)?.is_some() {
            let reason = "it holds writes that are not undone yet; open the project again".into();
            return Err(TreeError::Damaged { path: folder.path().to_owned(), reason });
        }
        let originals = save(&folder).inspect_err(|_| drop(state.folder.remove_all(&name)))?;
        let rescue = rescue.map(|path| encode(path.as_os_str().as_bytes().to_vec()));
        let log = Log { rescue, ..Log::default() };
        Ok(Self { folder, originals, log, unsynced: BTreeSet::new(), _writing: Writing::begin() })
    }

    pub fn rescue(&self, state: &State) -> Rescue {
        Rescue::new(state, path_from(self.log.rescue.as_deref()), path_from(self.log.run.as_deref()))
    }

    pub fn set_run(&mut self, run: &Path) -> Result<()> {
        self.log.run = Some(encode(run.as_os_str().as_bytes().to_vec()));
        self.save()
    }

    /// Ends the journal of a project that is restored, and takes the saved work out of the run's folder.
    pub fn end_restored(&self, state: &State, rescue: &Rescue) -> Result<()> {
        if let Some(run) = path_from(self.log.run.as_deref()) {
            // What cannot be removed now is removed by whoever finds the files as they were.
            let _ = saved_work::clear(&run, rescue.has_conflict());
        }
        self.end(state)
    }

    /// The journal's own folder, which is removed when it ends.
    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    fn save(&self) -> Result<()> {
        stored::save(&self.folder, LOG, &self.log)
    }

    /// Records `wanted`, and then writes it.
    pub fn place(&mut self, root: &Folder, wanted: &Wanted, stamps: &mut Stamps) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        check_room(root, wanted)?;
        for (path, entry) in wanted {
            self.log.placed.entry(path.clone()).or_default().insert(version(entry.as_ref()));
            self.note_folders_of(root, path)?;
        }
        self.save()?;
        self.unsynced.extend(wanted.keys().cloned());
        write_all(root, wanted, |path| self.originals.stat(path).copied(), stamps)?;
        for (path, entry) in wanted {
            if self.originals.read(path)? == *entry {
                self.log.placed.remove(path);
            } else {
                self.log.placed.insert(path.clone(), BTreeSet::from([version(entry.as_ref())]));
            }
        }
        Ok(())
    }

    fn note_folders_of(&mut self, root: &Folder, path: &str) -> Result<()> {
        for folder in folders_of(path) {
            if !self.log.folders.contains_key(folder) {
                let stat = root.stat(folder)?.filter(|stat| stat.kind() == Kind::Folder);
                self.log.folders.insert(folder.to_owned(), stat);
            }
        }
        Ok(())
    }

    /// Whether the project had `folder`, with none of its files in it.
    pub fn was_bare_folder(&self, folder: &str) -> bool {
        matches!(self.log.folders.get(folder), Some(Some(_))) && !self.originals.has_below(folder)
    }

    pub fn setup_files(&self) -> &BTreeSet<String> {
        &self.log.setup_files
    }

    /// Lets new files and folders stay until [`Self::remove_setup_files`].
    pub fn keep_setup_files(
        &mut self,
        files: impl Iterator<Item = String>,
        folders: impl Iterator<Item = String>,
    ) {
        self.log.setup_files.extend(files);
        for folder in folders {
            self.log.folders.entry(folder).or_insert(None);
        }
    }

    /// Takes the new files of `setup` out of the project, and gives their paths.
    pub fn remove_setup_files(&mut self, root: &Folder, rescue: &mut Rescue) -> Result<BTreeSet<String>> {
        for path in &self.log.setup_files {
            if rescue.keep_from(root, path)?.is_some() {
                root.remove_file(path)?;
            }
        }
        self.remove_new_folders(root)?;
        Ok(std::mem::take(&mut self.log.setup_files))
    }

    fn remove_new_folders(&self, root: &Folder) -> Result<()> {
        let mut new = self.log.folders.iter().rev().filter(|(_, first)| first.is_none());
        new.try_for_each(|(folder, _)| remove_if_spent(root, folder))
    }

    /// Records that a command starts, with git's settings before it, or that it has been dealt with.
    pub fn set_command(&mut self, settings: Option<GitSettings>) -> Result<()> {
        self.log.command = settings;
        self.save()
    }

    pub fn command(&self) -> Option<&GitSettings> {
        self.log.command.as_ref()
    }

    /// Puts the originals back with fresh stamps, and gives the paths written. A file that is no
    /// longer what we wrote stays, and its original is rescued.
    pub fn undo(&mut self, root: &Folder, stamps: &mut Stamps, rescue: &mut Rescue) -> Result<Vec<String>> {
        remove_drafts(root, self.log.placed.keys())?;
        let mut written: Vec<_> = self.remove_setup_files(root, rescue)?.into_iter().collect();
        let mut wanted = Wanted::new();
        for (path, ours) in &self.log.placed {
            let original = self.originals.read(path)?;
            match root.read_entry(path) {
                Ok(now) if now == original => {}
                Ok(now) if ours.contains(&version(now.as_ref())) => {
                    drop(wanted.insert(path.clone(), original))
                }
                _ => drop(rescue.keep(path, &original.unwrap_or_else(|| Entry::file("")), true)?),
            }
        }
        // An original whose place is now taken by someone's folder, or lies below someone's file.
        let removals: Wanted =
            wanted.iter().filter(|(_, entry)| entry.is_none()).map(|(p, _)| (p.clone(), None)).collect();
        for (path, entry) in wanted.clone() {
            let Some(entry) = entry else { continue };
            if check_room_for(root, &path, &removals).is_err() {
                rescue.keep(&path, &entry, true)?;
                wanted.remove(&path);
            }
        }
        write_all(root, &wanted, |path| self.originals.stat(path).copied(), stamps)?;
        self.remove_new_folders(root)?;
        self.restore_folders(root)?;
        self.unsynced.extend(self.log.placed.keys().cloned());
        self.sync(root)?;
        self.log.placed.clear();
        self.log.folders.clear();
        if self.folder.stat(LOG)?.is_some() {
            // Only a convenience: on a full disk, the old log still undoes to the same files.
            let _ = self.save();
        }
        written.extend(wanted.into_keys());
        Ok(written)
    }

    /// Gives each folder that we removed and made again its first permissions and owner.
    fn restore_folders(&self, root: &Folder) -> Result<()> {
        for (folder, first) in &self.log.folders {
            let (Some(first), Some(now)) = (first, root.stat(folder)?) else { continue };
            if now.kind() == Kind::Folder
                && (now.mode, now.user, now.group) != (first.mode, first.user, first.group)
            {
                root.try_set_owner(folder, first);
                root.set_permissions(folder, first.permissions())?;
            }
        }
        Ok(())
    }

    /// Puts our writes on disk. Until then, the journal may hold the only lasting copy of a file.
    pub fn sync(&mut self, root: &Folder) -> Result<()> {
        std::mem::take(&mut self.unsynced).iter().try_for_each(|path| root.sync_file(path))
    }

    /// Ends the journal. What is in the project now stays.
    pub fn end(&self, state: &State) -> Result<()> {
        self.folder.remove_file(LOG)?;
        state.folder.remove_all(&state.name("journal"))
    }

    /// After a kill during a command, its writes cannot be told from the user's since. Git's settings
    /// go back, since those can run programs; other files stay, and their originals are rescued.
    fn recover_command(&mut self, root: &Folder, rescue: &mut Rescue) -> Result<()> {
        let Some(settings) = &self.log.command else { return Ok(()) };
        // Other folders mean another clone at the same path, whose settings are its own.
        if settings.check_folders().is_ok() {
            settings.restore(root.path(), rescue)?;
        }
        for (path, stat) in self.originals.stats().filter(|(path, _)| !self.log.placed.contains_key(*path)) {
            if root.stat(path)?.as_ref() != Some(stat)
                && let Ok(Some(original)) = self.originals.read(path)
                && root.read_entry(path).ok().flatten().as_ref() != Some(&original)
            {
                rescue.keep(path, &original, true)?;
            }
        }
        Ok(())
    }
}

/// Names what a path holds.
pub(crate) fn version(entry: Option<&Entry>) -> String {
    entry.map_or_else(String::new, |entry| format!("{} {}", entry.mode.as_git(), digest(&entry.bytes)))
}

/// `Some` if the project has a journal that is not undone, with the folder of its run if it has one.
pub(crate) fn pending(state: &State) -> Result<Option<Option<PathBuf>>> {
    let Some(folder) = state.folder.find(&state.name("journal"))? else { return Ok(None) };
    Ok(stored::load::<Log>(&folder, LOG)?.map(|log| path_from(log.run.as_deref())))
}

/// Undoes the journal of a killed run, if there is one. The caller holds the project's lock.
pub(crate) fn recover(root: &Folder, state: &State) -> Result<Option<Vec<Rescued>>> {
    if state.folder.stat(&state.name("journal"))?.is_none() {
        return Ok(None);
    }
    let _alone = state.lock_writing()?;
    recover_alone(root, state)
}

/// As [`recover`], for a caller that also holds [`State::lock_writing`].
pub(crate) fn recover_alone(root: &Folder, state: &State) -> Result<Option<Vec<Rescued>>> {
    let name = state.name("journal");
    let Some(folder) = state.folder.find(&name)? else { return Ok(None) };
    let Some(log) = stored::load(&folder, LOG)? else { return state.folder.remove_all(&name).map(|()| None) };
    let mut journal = Journal {
        originals: Arc::new(Snapshot::load(folder.path())?),
        folder,
        log,
        unsynced: BTreeSet::new(),
        _writing: Writing::begin(),
    };
    let mut rescue = journal.rescue(state);
    let runs = RunGuard::restore(root, &journal.folder, std::iter::empty(), &mut rescue);
    journal.recover_command(root, &mut rescue)?;
    if let Some(mut ignored) = IgnoredFiles::load(&journal.folder)? {
        // The project's own files must come back even if these cannot.
        let _ = ignored.remove_drafts(root).and_then(|()| ignored.undo(root, &mut rescue));
    }
    if !journal.log.placed.is_empty() {
        // The killed run may have stamped a file in this very second, and its record of that is gone.
        wait_for_next_second();
    }
    journal.undo(root, &mut Stamps::default(), &mut rescue)?;
    // The project's own files come back even if the stored runs cannot.
    runs?;
    journal.end_restored(state, &rescue)?;
    Ok(Some(rescue.rescued))
}
