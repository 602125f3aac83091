//! Past commits: listing them, and reading what one changed, with nothing checked out.

use std::collections::BTreeMap;
use std::path::Path;

use mendgate_diff::{Change, Entry};

use crate::error::Result;
use crate::git::{Blob, Git, Repository};
use crate::tree::ChangeBuilder;
use crate::{Project, TreeError};

/// A commit that has a parent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    /// Its full name.
    pub id: String,
    /// The first line of its message.
    pub subject: String,
}

/// The last commits of a branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    /// Newest first. A merge stands for all that it brought.
    pub commits: Vec<Commit>,
    /// Whether there would be more in a clone that is not shallow.
    pub is_cut_short: bool,
}

/// Up to `most` commits, from `HEAD` along first parents, of the repository around `dir`. The oldest commit that
/// a clone holds is never among them, since there is nothing to compare it with.
pub fn history(dir: &Path, most: usize) -> Result<History> {
    let refuse = |why| TreeError::NoBaseline(format!("{} {why}", dir.display()));
    let (git, location) = Git::discover(dir)?
        .ok_or_else(|| refuse("is not kept in git, so it has no history; go to a clone of the project"))?;
    let head = git.ask(&["rev-parse", "--verify", "--quiet", "HEAD^{commit}"])?;
    let head = head.ok_or_else(|| refuse("has no commit; check out a branch that has some"))?;
    // Unlike `git log`, this reads no setting that would have it run a program to check signatures.
    let listed = git.run(&[
        "rev-list",
        "--first-parent",
        "--min-parents=1",
        &format!("--max-count={most}"),
        "--encoding=UTF-8",
        "--format=%x00%H %s",
        &head,
        "--",
    ])?;
    let commit = |line: &str| {
        let (id, subject) = line.strip_prefix('\0')?.split_once(' ')?;
        Some(Commit { id: id.to_owned(), subject: subject.to_owned() })
    };
    let commits: Vec<_> = String::from_utf8_lossy(&listed).lines().filter_map(commit).collect();
    let is_cut_short = commits.len() < most && location.common_dir.join("shallow").exists();
    Ok(History { commits, is_cut_short })
}

impl Project {
    /// What `commit` changed, in a project that was opened at [its parent](crate::BaselineSource::ParentOf).
    pub fn change_of(&self, commit: &str) -> Result<Change> {
        let mut change = ChangeBuilder::default();
        if let Some(top) = self.scanned().repositories.top() {
            self.add_changes(top, commit, &mut change)?;
        }
        Ok(change.into_change())
    }

    fn add_changes(&self, repository: &Repository, commit: &str, change: &mut ChangeBuilder) -> Result<()> {
        let scanned = self.scanned();
        let changed = repository.changed_by(commit)?;
        let files: Vec<(&str, &Blob)> = changed
            .iter()
            .filter_map(|(path, blob)| {
                Some((path.as_str(), blob.as_ref().filter(|blob| blob.mode.is_some())?))
            })
            .collect();
        let on_disk = |path: &str| self.read_found(path);
        let mut differing: BTreeMap<_, _> =
            repository.originals(&files, (self.folder(), &scanned.files), &on_disk)?.into_iter().collect();
        for (path, blob) in &changed {
            let (was, before) = (repository.base(path), self.read(path)?);
            let after = match blob.as_ref().map(|blob| (blob, blob.mode)) {
                Some((_, Some(mode))) => {
                    let bytes = match differing.remove(path.as_str()).transpose()?.flatten() {
                        Some(bytes) => bytes.into(),
                        None => on_disk(path)?.ok_or_else(|| TreeError::moved(path))?.bytes,
                    };
                    // Where the disk cannot hold links or modes, the baseline has the mode that was found there.
                    let kept = before.as_ref().filter(|_| was.is_some_and(|was| was.mode == Some(mode)));
                    Some(Entry { bytes, mode: kept.map_or(mode, |before| before.mode) })
                }
                Some((pinned, None)) => {
                    self.add_changes(self.submodule_with(path, &pinned.id)?, &pinned.id, change)?;
                    None
                }
                None if was.is_some_and(|was| was.mode.is_none()) => {
                    let reason = "the commit removes this submodule, whose files cannot be laid out";
                    return Err(TreeError::OffDisk { path: path.clone(), reason: reason.into() });
                }
                None => None,
            };
            change.set(path, before, after)?;
        }
        Ok(())
    }

    fn submodule_with(&self, path: &str, commit: &str) -> Result<&Repository> {
        match self.scanned().repositories.all().find(|repository| repository.folder == path) {
            Some(submodule) if submodule.resolve(commit)?.is_some() => Ok(submodule),
            _ => Err(TreeError::OffDisk {
                path: path.to_owned(),
                reason: format!(
                    "this clone lacks the submodule's commit {commit}; run `git submodule update --init`, \
                     and `git fetch` in it"
                ),
            }),
        }
    }
}
