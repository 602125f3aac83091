//! The part of a change that git holds and the disk does not show: outside a sparse checkout, in a
//! submodule that is not checked out, or only in the index. Each is judged or stops the run.

use std::collections::BTreeMap;

use mendgate_diff::{Change, Entry, folders_of};

use crate::TreeError;
use crate::error::Result;
use crate::folder::{Folder, join, split};
use crate::git::{Blob, Indexed, Repository};
use crate::project_scan::ProjectScan;
use crate::tree::check;

/// Completes a scan against a commit, which so far holds what differs on disk. Unless the `checkout_is_judged`,
/// what the index holds is of no concern.
pub(crate) fn include(scanned: &mut ProjectScan, root: &Folder, checkout_is_judged: bool) -> Result<()> {
    let mut absent = Change::default();
    let mut working = scanned.working.clone();
    for repository in scanned.repositories.all() {
        let checkout = Checkout { scanned, root, repository };
        if let Some(path) = repository.changed_in_index().find(|path| checkout.is_outside(path)) {
            checkout
                .add_left_out_files(&mut absent, &mut working)
                .map_err(|error| cannot_lay_out(path, error))?;
        }
        if checkout_is_judged {
            checkout.check_nothing_is_missed(&working)?;
        }
    }
    for (path, file) in absent.files().filter(|(path, _)| split(path).1 == ".gitignore") {
        let in_baseline = working.get(path).map_or(&file.after, |changed| &changed.before);
        scanned.rules.set_ignore_file(split(path).0, in_baseline.as_ref().map(|entry| &*entry.bytes));
    }
    scanned.absent = absent;
    scanned.working = working;
    Ok(())
}

/// One repository, and the files on disk.
struct Checkout<'a> {
    scanned: &'a ProjectScan,
    root: &'a Folder,
    repository: &'a Repository,
}

impl Checkout<'_> {
    /// Whether `path` is outside the sparse checkout. A deleted file has no entry to say so, but its folder may.
    fn is_outside(&self, path: &str) -> bool {
        let is_left_out = match self.repository.indexed(path) {
            Some(entry) => entry.may_be_absent() && entry.blob.mode.is_some(),
            None => folders_of(path).any(|folder| self.repository.is_sparse_folder(folder)),
        };
        is_left_out && !self.scanned.files.contains_key(path)
    }

    /// Reads every file that the checkout left out, and not only those that changed: a changed file
    /// needs its neighbours to run, and it is their tests that would show a regression.
    fn add_left_out_files(&self, absent: &mut Change, working: &mut Change) -> Result<()> {
        let Self { scanned, repository, .. } = self;
        let left_out: Vec<_> = repository
            .sparse_entries()
            .filter(|(path, _)| self.is_outside(path) && !scanned.rules.is_in_reserved(path))
            .collect();
        let changed: Vec<_> =
            left_out.iter().filter(|(path, blob)| repository.base(path) != Some(blob)).collect();
        let in_base: Vec<_> =
            changed.iter().filter_map(|&&(path, _)| Some((path, repository.base(path)?))).collect();
        let mut before = self.read(&in_base)?;
        let after = self.read(&left_out)?;
        for (path, _) in changed {
            check(path)?;
            working.set(*path, before.remove(path), after.get(path).cloned());
        }
        for (path, entry) in after {
            absent.set(path, None, Some(entry));
        }
        Ok(())
    }

    /// Files that are not on disk, as a checkout would write them.
    fn read<'b>(&self, blobs: &[(&'b str, &'b Blob)]) -> Result<BTreeMap<&'b str, Entry>> {
        let modes: BTreeMap<_, _> =
            blobs.iter().filter_map(|(path, blob)| Some((*path, blob.mode?))).collect();
        let files: Vec<_> = blobs.iter().copied().filter(|(path, _)| modes.contains_key(path)).collect();
        let mut entries = BTreeMap::new();
        for (path, bytes) in self.differing_from_disk(&files)? {
            entries.insert(path, Entry { bytes: bytes.into(), mode: modes[path] });
        }
        Ok(entries)
    }

    /// The content of those of `blobs` that the disk does not hold.
    fn differing_from_disk<'b>(&self, blobs: &[(&'b str, &'b Blob)]) -> Result<Vec<(&'b str, Vec<u8>)>> {
        let read = |path: &str| self.scanned.read(self.root, path);
        let mut differing = Vec::new();
        for (path, content) in self.repository.originals(blobs, (self.root, &self.scanned.files), &read)? {
            differing.extend(content?.map(|bytes| (path, bytes)));
        }
        Ok(differing)
    }

    /// Refuses any difference between the index and the baseline that `working` does not stand for.
    fn check_nothing_is_missed(&self, working: &Change) -> Result<()> {
        let is_submodule = |blob: Option<&Blob>| blob.is_some_and(|blob| blob.mode.is_none());
        let mut unwatched = Vec::new();
        for path in self.repository.changed_in_index() {
            let indexed = self.repository.indexed(path);
            let blob = indexed.map(|entry| &entry.blob);
            if let Some(pinned) = blob.filter(|_| is_submodule(blob)) {
                self.check_submodule_is_at(path, &pinned.id)?;
            } else if is_submodule(self.repository.base(path)) {
                return Err(refuse(path, SUBMODULE_REMOVED));
            } else if self.scanned.rules.is_in_reserved(path) {
                // Taking such a file out of git is the way to mend this, so that is let through.
                if blob.is_some() {
                    return Err(refuse(path, RESERVED));
                }
            } else if indexed.is_none_or(Indexed::is_staged) {
                if working.get(path).is_none() && !self.is_converted_only(path, blob) {
                    return Err(refuse(path, if blob.is_some() { ONLY_IN_GIT } else { DELETED_ONLY_IN_GIT }));
                }
                if indexed.is_some_and(Indexed::is_unwatched) && !self.is_outside(path) {
                    unwatched.extend(blob.map(|blob| (path, blob)));
                }
            }
        }
        // `git add` passes over such a file, so git's version would be the one that is shipped.
        self.differing_from_disk(&unwatched)?.first().map_or(Ok(()), |(path, _)| Err(refuse(path, UNWATCHED)))
    }

    /// Whether git made `staged` from this very file, and only stores it in another form, as after
    /// `git add --renormalize` or a move to Git LFS.
    fn is_converted_only(&self, path: &str, staged: Option<&Blob>) -> bool {
        let seen = self.scanned.files.get(path).and_then(|stat| self.repository.last_saw(path, stat));
        let base = self.repository.base(path);
        staged.is_some_and(|staged| seen == Some(staged) && base.is_some_and(|base| base.mode == staged.mode))
    }

    /// A submodule's change is read from its files, so they must be those of the commit that git now names.
    fn check_submodule_is_at(&self, path: &str, commit: &str) -> Result<()> {
        let folder = self.root.path_of(path);
        let found = match self.root.stat(&join(path, ".git"))? {
            Some(_) => self.repository.git.locate(&folder)?.filter(|(_, location)| location.top == folder),
            None => None,
        };
        let Some((git, _)) = found else { return Err(refuse(path, SUBMODULE_ABSENT)) };
        let head = git.ask(&["rev-parse", "--verify", "--quiet", "HEAD"])?;
        if head.as_deref() == Some(commit) { Ok(()) } else { Err(refuse(path, SUBMODULE_ELSEWHERE)) }
    }
}

const SUBMODULE_ABSENT: &str = "the submodule is new or has moved, and is not checked out; run `git submodule update --init --recursive`";
const SUBMODULE_ELSEWHERE: &str = "the submodule is checked out at another commit than the change names; \
     run `git submodule update --recursive`, or `git add` it to name the one that is checked out";
const SUBMODULE_REMOVED: &str = "the submodule is removed, so its files cannot be laid out for the baseline; \
     commit the removal by itself, and judge the rest against that commit";
const RESERVED: &str = "it is in a folder that mendgate keeps for itself; run `git rm --cached` on it";
const ONLY_IN_GIT: &str = "git holds a version of it that is not on disk; \
     run `git checkout --` on it to have that judged, or `git add` to drop it";
const DELETED_ONLY_IN_GIT: &str = "it is deleted in git, but still on disk; \
     move it away to have the deletion judged, or `git add -f` it to keep it";
const UNWATCHED: &str = "git holds another version of it than the disk, and is told not to look; \
     run `git update-index --no-assume-unchanged` and `git update-index --no-skip-worktree` on it";

fn refuse(path: &str, reason: impl Into<String>) -> TreeError {
    TreeError::OffDisk { path: path.replace('\0', "\\x"), reason: reason.into() }
}

fn cannot_lay_out(path: &str, error: TreeError) -> TreeError {
    let why = match error {
        TreeError::Unsupported { path: other, .. } => {
            format!("`{other}` is past the limits of a change, or needs a filter")
        }
        TreeError::NoBaseline(_) => "this clone lacks some of them".to_owned(),
        other => return other,
    };
    let advice = "check out the changed folders with `git sparse-checkout add`";
    refuse(
        path,
        format!("it is outside the sparse checkout, and the files there cannot be read ({why}); {advice}"),
    )
}
