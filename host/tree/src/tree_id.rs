//! Naming a tree as git would, with nothing written to the repository.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gix_hash::ObjectId;
use mendgate_diff::Change;

use crate::error::{Doing, Result};
use crate::folder::decode;
use crate::git::{Git, Repository, object_id};
use crate::project::find;
use crate::project_scan::ProjectScan;
use crate::{BaselineSource, Project, TreeError};

const FOLDER_MODE: &str = "40000";

/// A commit, with the id of its tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    /// The commit's id.
    pub commit: String,
    /// Its tree's id.
    pub tree: String,
}

/// The commits of a repository, for questions that open no project.
#[derive(Debug)]
pub struct Commits(Git);

impl Commits {
    /// Those of the repository around `dir`.
    pub fn around(dir: &Path) -> Result<Self> {
        let found = Git::discover(dir)?.map(|(git, _)| Self(git));
        found.ok_or_else(|| {
            TreeError::NoBaseline(format!(
                "{} is not kept in git; go to a clone of the project",
                dir.display()
            ))
        })
    }

    /// The commit that `name` means.
    pub fn resolve(&self, name: &str) -> Result<Revision> {
        let peeled = |name: &str, kind: &str| {
            self.0.peel(name, kind)?.ok_or_else(|| {
                TreeError::NoBaseline(format!("`{name}` is not a commit here; check the name, or fetch it"))
            })
        };
        let commit = peeled(name, "commit")?;
        Ok(Revision { tree: peeled(&commit, "tree")?, commit })
    }

    /// Each best common ancestor of the two. There are several only after merges that cross.
    pub fn merge_bases(&self, one: &Revision, other: &Revision) -> Result<Vec<Revision>> {
        let listed = self.0.ask(&["merge-base", "--all", &one.commit, &other.commit])?.unwrap_or_default();
        listed.lines().map(|commit| self.resolve(commit)).collect()
    }

    /// Whether `tip` or a commit before it has this tree.
    pub fn ever_had(&self, tip: &Revision, tree: &str) -> Result<bool> {
        let listed = self.0.run(&["rev-list", "--format=%T", &tip.commit, "--"])?;
        Ok(String::from_utf8_lossy(&listed).lines().any(|line| line == tree))
    }
}

impl Project {
    /// The id of the tree that a commit of the baseline with each of `changes` would have. `None` outside git, and
    /// where files differ inside a submodule, since a tree names only the submodule's commit.
    pub fn tree_ids<const N: usize>(&self, changes: [&Change; N]) -> Result<[Option<String>; N]> {
        let mut ids = [const { None }; N];
        let Some((top, commit)) = self.scanned().repositories.top().zip(self.commit()) else {
            return Ok(ids);
        };
        let Some(to_baseline) = self.baseline_from(commit)? else { return Ok(ids) };
        for (id, change) in ids.iter_mut().zip(changes) {
            *id = self.tree_id(top, commit, &to_baseline.then(change))?;
        }
        Ok(ids)
    }

    /// The change from `commit` to the baseline. `None` if git cannot give it, or has left that commit behind.
    fn baseline_from(&self, commit: &str) -> Result<Option<Change>> {
        if self.scanned().from_commit {
            return Ok(Some(Change::default()));
        }
        let (top, since) = (find(self.root())?.1, BaselineSource::MergeBase(commit.to_owned()));
        // Uncommitted work may be too large for a change, or a partial clone may lack its old files. A run can do without.
        let scanned = ProjectScan::take(self.folder(), top, &since, self.scanned().rules.clone()).ok();
        let scanned = scanned.filter(|scanned| scanned.commit.as_deref() == Some(commit));
        Ok(scanned.map(|scanned| scanned.working.then(&self.working_change().reversed())))
    }

    fn tree_id(&self, top: &Repository, commit: &str, change: &Change) -> Result<Option<String>> {
        if change.is_empty() {
            return top.git.peel(commit, "tree");
        }
        let is_nested =
            |path| self.scanned().repositories.of(path).is_some_and(|holder| !holder.folder.is_empty());
        if change.files().any(|(path, _)| is_nested(path)) {
            return Ok(None);
        }
        let mut files = listing(top, commit)?;
        let stored = top.ids_when_committed(change, commit.len())?;
        for (path, file) in change.files() {
            let name = decode(path).as_bytes().to_vec();
            match file.after.as_ref().zip(stored.get(path)) {
                Some((entry, id)) => files.insert(name, (entry.mode.as_git().to_owned(), id.clone())),
                None => files.remove(&name),
            };
        }
        let files: Vec<File<'_>> =
            files.iter().map(|(path, (mode, id))| (&path[..], &mode[..], &id[..])).collect();
        hash_folder(&files, commit.len()).map(Some)
    }
}

/// A path, its mode and its object's id.
type File<'a> = (&'a [u8], &'a str, &'a str);

/// The mode and the id of each file and submodule of `commit`. Sorted by their whole paths, they are in git's order,
/// which compares a folder as if its name ended in `/`.
fn listing(repository: &Repository, commit: &str) -> Result<BTreeMap<Vec<u8>, (String, String)>> {
    let listed = repository.git.run(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
    let entry = |line: &[u8]| {
        let (about, path) = line.split_at(line.iter().position(|&byte| byte == b'\t')?);
        let mut fields = str::from_utf8(about).ok()?.split(' ');
        Some((path[1..].to_vec(), (fields.next()?.to_owned(), fields.nth(1)?.to_owned())))
    };
    Ok(listed.split(|&byte| byte == 0).filter_map(entry).collect())
}

fn hash_folder(files: &[File<'_>], digits: usize) -> Result<String> {
    fn folder_of<'a>((path, ..): &File<'a>) -> Option<&'a [u8]> {
        path.iter().position(|&byte| byte == b'/').map(|slash| &path[..slash])
    }
    let mut object = Vec::new();
    for group in files.chunk_by(|one, next| folder_of(one).is_some() && folder_of(one) == folder_of(next)) {
        let (name, mode, id) = match (folder_of(&group[0]), group[0]) {
            (None, (name, mode, id)) => (name, mode, id.to_owned()),
            (Some(name), _) => {
                let inside: Vec<_> =
                    group.iter().map(|&(path, mode, id)| (&path[name.len() + 1..], mode, id)).collect();
                (name, FOLDER_MODE, hash_folder(&inside, digits)?)
            }
        };
        let id = ObjectId::from_hex(id.as_bytes())
            .map_err(|error| TreeError::Git { command: "ls-tree".into(), message: error.to_string() })?;
        object.extend([mode.as_bytes(), b" ", name, b"\0", id.as_bytes()].concat());
    }
    object_id("tree", &object[..], object.len() as u64, digits).doing("hash", "a tree")
}
