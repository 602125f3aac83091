//! The files of a copy, and which of them are sound: as we wrote them, whatever commands have run since.
//!
//! A file is sound while its status-change time stands, which no program can set. So a copy is reused with no
//! trust in the run that had it last, and it does not matter how that run ended.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use mendgate_diff::Entry;

use super::originals::{Content, Original};
use super::slot::Slot;
use crate::error::{Doing, Result};
use crate::folder::{Folder, join, split};
use crate::scan::{MAX_DEPTH, Stats};
use crate::stat::{Kind, Stat};
use crate::{Project, Relocation, TreeError, stored};

/// Holds the marks from run to run.
const RECORD: &str = "marks";

#[derive(Debug)]
pub(super) struct Replica {
    pub slot: Slot,
    pub relocation: Relocation,
    pub sound: HashMap<String, Stat>,
    /// For each true copy of an original, a hash of the states of both.
    marks: HashSet<u64>,
    project: Project,
}

impl Replica {
    pub fn new(project: &Project, slot: Slot) -> Self {
        // Without the record, every file is copied again.
        let marks = stored::load(slot.private(), RECORD).ok().flatten().unwrap_or_default();
        let relocation = Relocation { original: project.root().into(), copy: slot.root.path().into() };
        Self { slot, relocation, sound: HashMap::new(), marks, project: project.clone() }
    }

    pub fn root(&self) -> &Folder {
        &self.slot.root
    }

    /// Removes all but the true copies of what `original` gives for each path, and gives the folders that stay.
    pub fn prune(&mut self, original: impl Fn(&str) -> Option<Original>) -> Result<Stats> {
        let known = std::mem::take(&mut self.marks);
        self.sound.clear();
        let mut folders = Stats::new();
        for (path, stat) in self.list(&[String::new()])?.into_iter().filter(|(path, _)| !path.is_empty()) {
            match original(&path) {
                Some(Original::Folder(_)) if stat.kind() == Kind::Folder => drop(folders.insert(path, stat)),
                Some(original) if known.contains(&mark(&path, &original, &stat)) => {
                    self.note_copy(path, &original, stat);
                }
                _ => self.root().remove_all(&path)?,
            }
        }
        Ok(folders)
    }

    pub fn save_marks(&self) -> Result<()> {
        stored::save(self.slot.private(), RECORD, &self.marks)
    }

    /// `outermost` and all that is below them, each folder before what it holds.
    pub fn list(&self, outermost: &[String]) -> Result<Vec<(String, Stat)>> {
        let mut found = Vec::new();
        for path in outermost {
            if let Some(stat) = self.root().stat(path)? {
                list_below(self.root(), path, path.clone(), stat, &mut found)?;
            }
        }
        Ok(found)
    }

    /// Puts a copy of each file in the place of whatever is there. It is quickest with paths in order.
    pub fn copy<'a>(&mut self, files: impl IntoIterator<Item = (&'a str, Original)>) -> Result<()> {
        let mut open: Option<(&str, Option<Folder>, Folder)> = None;
        for (path, original) in files {
            if let Original::Folder(permissions) = original {
                self.make_folder(path)?.set_permissions("", permissions | 0o700)?;
                continue;
            }
            let (parent, name) = split(path);
            let (_, from, to) = match &mut open {
                Some(folders) if folders.0 == parent => folders,
                other => {
                    other.insert((parent, self.project.folder().find(parent)?, self.make_folder(parent)?))
                }
            };
            to.remove_all(name)?;
            match &original {
                Original::Folder(_) => {}
                Original::Made(entry) => {
                    to.write(name, entry, None)?;
                    // Git compares the content of each file that is newer than its index.
                    to.set_modified(name, UNIX_EPOCH + Duration::from_secs(1))?;
                }
                Original::File(stat, content) => self.copy_file(path, (stat, *content), from.as_ref(), to)?,
            }
            if let Some(stat) = to.stat(name)? {
                self.note_copy(path.to_owned(), &original, stat);
            }
        }
        Ok(())
    }

    fn copy_file(
        &self,
        path: &str,
        (listed, content): (&Stat, Content),
        from: Option<&Folder>,
        to: &Folder,
    ) -> Result<()> {
        let name = split(path).1;
        let is_own = self.project.scanned().files.contains_key(path);
        let source = match from.filter(|_| listed.kind() == Kind::File).map(|from| from.open_file(name)) {
            Some(Err(error)) if error.is_denial() => return Ok(()),
            opened => opened.transpose()?.flatten(),
        };
        if let Some(mut source) = source {
            let relocation = (content == Content::Paths).then_some(&self.relocation);
            let now = write_copy(&mut source, to.create(name, 0o600)?, listed, relocation);
            if now.doing("write", to.path_of(name))? == *listed || !is_own {
                return Ok(());
            }
            to.remove_file(name)?;
        }
        if is_own {
            // A link, or a file that was saved again since the project was opened.
            let entry = self.project.read_found(path)?.ok_or_else(|| TreeError::moved(path))?;
            to.write(name, &self.relocation.entry_in_copy(path, entry), Some(listed))?;
            to.set_modified(name, listed.modified_time())?;
        }
        Ok(())
    }

    /// Gives the true copy of `original` at `path` another time.
    pub fn stamp(&mut self, path: &str, original: &Original, time: SystemTime) -> Result<()> {
        self.root().set_modified(path, time)?;
        if let Some(stat) = self.root().stat(path)? {
            self.note_copy(path.to_owned(), original, stat);
        }
        Ok(())
    }

    /// Writes a tree's version of a file in the place of whatever is there.
    pub fn write(&mut self, path: &str, entry: &Entry, like: Option<&Stat>, time: SystemTime) -> Result<()> {
        let (parent, name) = split(path);
        let folder = self.make_folder(parent)?;
        folder.remove_all(name)?;
        folder.write(name, &self.relocation.entry_in_copy(path, entry.clone()), like)?;
        folder.set_modified(name, time)?;
        self.sound.extend(folder.stat(name)?.map(|stat| (path.to_owned(), stat)));
        Ok(())
    }

    /// The folder at `path`. Files and links in its way are removed.
    pub fn make_folder(&self, path: &str) -> Result<Folder> {
        if let Some(folder) = self.root().find(path)? {
            return Ok(folder);
        }
        let (parent, name) = split(path);
        let parent = self.make_folder(parent)?;
        parent.remove_file(name)?;
        parent.make(name)
    }

    fn note_copy(&mut self, path: String, original: &Original, copy: Stat) {
        self.marks.insert(mark(&path, original, &copy));
        self.sound.insert(path, copy);
    }
}

fn mark(path: &str, original: &Original, copy: &Stat) -> u64 {
    let mut hasher = DefaultHasher::new();
    (path, copy).hash(&mut hasher);
    match original {
        Original::Folder(_) => {}
        Original::File(stat, content) => (stat, *content == Content::Paths).hash(&mut hasher),
        Original::Made(entry) => entry.bytes.hash(&mut hasher),
    }
    hasher.finish()
}

/// Copies a file with its permissions and time, and gives the state of `source` afterwards.
fn write_copy(
    source: &mut File,
    mut copy: File,
    like: &Stat,
    paths: Option<&Relocation>,
) -> io::Result<Stat> {
    if let Some(relocation) = paths {
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes)?;
        // A program's paths cannot change in length.
        copy.write_all(&if bytes.contains(&0) { bytes } else { relocation.to_copy(&bytes) })?;
    } else {
        // Where the file system can, this shares the blocks.
        io::copy(source, &mut copy)?;
    }
    copy.set_permissions(PermissionsExt::from_mode(like.permissions() & 0o777 | 0o400))?;
    copy.set_modified(like.modified_time())?;
    Ok(Stat::from(&cap_std::fs::Metadata::from_file(source)?))
}

/// Adds what `parent` has at `name`, which is `path` in the copy.
fn list_below(
    parent: &Folder,
    name: &str,
    path: String,
    stat: Stat,
    found: &mut Vec<(String, Stat)>,
) -> Result<()> {
    if stat.kind() != Kind::Folder {
        found.push((path, stat));
        return Ok(());
    }
    // No original lies so deep.
    if path.matches('/').count() > MAX_DEPTH {
        return parent.remove_all(name);
    }
    if stat.permissions() & 0o700 != 0o700 {
        parent.set_permissions(name, stat.permissions() | 0o700)?;
    }
    found.push((path.clone(), stat));
    let Some(folder) = parent.find(name)? else { return Ok(()) };
    let entries = folder.list()?;
    entries
        .into_iter()
        .try_for_each(|(name, stat)| list_below(&folder, &name, join(&path, &name), stat, found))
}
