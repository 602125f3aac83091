//! A list of what each file of a tree holds, for telling later whether a tree is the same and where it
//! is not. It is made of git's blob ids, so that unchanged files need not be read.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use mendgate_diff::{Change, Entry, Mode};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Doing, Result};
use crate::git::{Blob, blob_id};
use crate::project_scan::ProjectScan;
use crate::stat::Stat;
use crate::{Project, TreeError};

/// What each file of a baseline holds. Its JSON is stored with a run, so fields may only be added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    files: Files,
    /// Files that were on disk and are not the baseline's: new ones, and those that received our own output.
    beside: BTreeSet<String>,
}

/// By path, the mode as git spells it, and the content's id.
type Files = BTreeMap<String, (String, String)>;

/// How a project differs from the baseline of an earlier run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drift {
    /// It does not.
    None,
    /// These files are changed, added or deleted.
    Files(Vec<String>),
    /// It does, but without the baseline's manifest the files cannot be named.
    Unnamed,
}

impl Manifest {
    /// A digest of the files.
    pub fn identity(&self) -> String {
        digest(&self.files)
    }

    pub(crate) fn of_commit(project: &Project) -> Self {
        let ProjectScan { files, repositories, working, .. } = project.scanned();
        let in_baseline = |path: &str| {
            let blob = repositories.of(path)?.base(path)?;
            let held = match (working.get(path), files.get(path)) {
                (Some(file), _) => holding(file.before.as_ref().map(|entry| entry.mode), &blob.id),
                (None, Some(stat)) if stat.is_too_large() => holding(stat.git_mode(), &stand_in(stat)),
                (None, Some(stat)) => holding(stat.git_mode(), &blob.id),
                (None, None) => holding(blob.mode, &blob.id),
            };
            Some((path.to_owned(), held))
        };
        Self::new(project, project.all_files().into_iter().filter_map(in_baseline).collect())
    }

    pub(crate) fn of_disk(project: &Project) -> Result<Self> {
        files_on_disk(project).map(|files| Self::new(project, files))
    }

    fn new(project: &Project, files: Files) -> Self {
        let new = project.working_change().files().filter(|(_, file)| file.before.is_none());
        let outputs = project.scanned().rules.outputs.iter().cloned();
        Self { files, beside: new.map(|(path, _)| path.to_owned()).chain(outputs).collect() }
    }
}

impl Project {
    /// Compares the disk, as `open` found it, with the baseline that has this `identity` and `manifest`.
    ///
    /// `judged` is the change that the run judged, and `fix` the part of it that was proven. The files
    /// of `fix` are left out, since applying it checks them. The other files of `judged` may be as
    /// either side has them, since its author may not have taken the trimmed hunks back.
    pub fn drift(
        &self,
        identity: &str,
        manifest: Option<&Manifest>,
        judged: &Change,
        fix: &Change,
    ) -> Result<Drift> {
        let mut now = files_on_disk(self)?;
        let baseline = manifest.filter(|manifest| manifest.identity() == identity);
        let mut own: BTreeMap<_, _> = fix.files().map(|(path, file)| (path, &file.before)).collect();
        let still_there = judged.files().filter(|(path, file)| self.holds(path, file.after.as_ref()));
        own.extend(still_there.map(|(path, file)| (path, &file.before)));

        let Some(baseline) = baseline else {
            for (path, before) in own {
                match before {
                    Some(entry) => {
                        now.insert(path.to_owned(), holding(Some(entry.mode), &self.id_of(path, entry)?))
                    }
                    None => now.remove(path),
                };
            }
            return Ok(if digest(&now) == identity { Drift::None } else { Drift::Unnamed });
        };
        let has_moved = |path: &&String| {
            let was_beside = baseline.beside.contains(*path) && judged.get(path).is_none();
            let in_git = || self.left_out(path).map(|blob| holding(blob.mode, &blob.id));
            !own.contains_key(path.as_str())
                && !was_beside
                && !self.scanned().rules.outputs.contains(*path)
                && now.get(*path).cloned().or_else(in_git).as_ref() != baseline.files.get(*path)
        };
        let paths: BTreeSet<_> = now.keys().chain(baseline.files.keys()).filter(has_moved).collect();
        let paths: Vec<_> = paths.into_iter().map(|path| path.replace('\0', "\\x")).collect();
        Ok(if paths.is_empty() { Drift::None } else { Drift::Files(paths) })
    }

    /// Whether `open` found `entry` at `path`: on disk or, outside a sparse checkout, in git's index.
    pub fn holds(&self, path: &str, entry: Option<&Entry>) -> bool {
        match self.left_out(path) {
            Some(blob) => entry.is_some_and(|entry| {
                blob.mode == Some(entry.mode) && self.id_of(path, entry).is_ok_and(|id| id == blob.id)
            }),
            None => self.read_found(path).is_ok_and(|found| found.as_ref() == entry),
        }
    }

    /// What git holds for `path`, if a sparse checkout left it out.
    fn left_out(&self, path: &str) -> Option<&Blob> {
        let ProjectScan { files, repositories, .. } = self.scanned();
        let entry = repositories.of(path)?.indexed(path)?;
        (entry.may_be_absent() && !files.contains_key(path)).then_some(&entry.blob)
    }

    fn id_of(&self, path: &str, entry: &Entry) -> Result<String> {
        let digits = self.commit().map_or(40, str::len);
        blob_id(&*entry.bytes, entry.bytes.len() as u64, digits).doing("read", path)
    }
}

fn files_on_disk(project: &Project) -> Result<Files> {
    let ProjectScan { files, repositories, .. } = project.scanned();
    let mut ids: Vec<_> = files
        .iter()
        .map(|(path, stat)| Some(repositories.of(path)?.unchanged_blob(path, stat)?.id.as_str()))
        .collect();

    // A file that git would call unchanged gets git's id, though its bytes may differ by a conversion.
    let mut doubtful: HashMap<&str, Vec<_>> = HashMap::new();
    for ((path, stat), id) in files.iter().zip(&mut ids).filter(|(_, id)| id.is_none()) {
        let Some(repository) = repositories.of(path).filter(|_| !stat.is_too_large()) else { continue };
        if let Some(blob) = repository.base(path).filter(|blob| blob.mode.is_some()) {
            doubtful.entry(&repository.folder).or_default().push((path.as_str(), blob));
            *id = Some(&blob.id);
        }
    }
    let mut changed = HashSet::new();
    for repository in repositories.all() {
        let blobs = doubtful.remove(repository.folder.as_str()).unwrap_or_default();
        let originals =
            repository.originals(&blobs, (project.folder(), files), &|path| project.read_found(path))?;
        changed.extend(
            originals.into_iter().filter(|(_, original)| !matches!(original, Ok(None))).map(|(path, _)| path),
        );
    }

    let mut found = Vec::with_capacity(files.len());
    for ((path, stat), id) in files.iter().zip(ids) {
        let id = match id.filter(|_| !changed.contains(path.as_str())) {
            _ if stat.is_too_large() => stand_in(stat),
            Some(id) => id.to_owned(),
            None => match project.read_found(path) {
                Ok(Some(file)) => project.id_of(path, &file)?,
                Err(error @ TreeError::Moved { .. }) => return Err(error),
                _ => stand_in(stat),
            },
        };
        found.push((path.clone(), holding(stat.git_mode(), &id)));
    }
    Ok(found.into_iter().collect())
}

/// A file that cannot be read, or is too large for any change, counts by its size.
fn stand_in(stat: &Stat) -> String {
    format!("{} bytes", stat.size)
}

fn holding(mode: Option<Mode>, id: &str) -> (String, String) {
    (mode.map_or("", Mode::as_git).to_owned(), id.to_owned())
}

/// Stored runs hold this digest, so its form must not change.
fn digest(files: &Files) -> String {
    let mut hash = Sha256::new();
    for field in files.iter().flat_map(|(path, (mode, id))| [path, mode, id]) {
        hash.update((field.len() as u32).to_le_bytes());
        hash.update(field);
    }
    format!("{:x}", hash.finalize())
}
