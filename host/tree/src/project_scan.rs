//! The first look at a project: its repositories, ignore rules and files, and how those differ
//! from the baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::thread;

use mendgate_diff::{Change, Entry, Mode, folders_of};

use crate::error::Result;
use crate::folder::{Folder, encode, join, split};
use crate::git::{Git, Location, Repository};
use crate::rules::Rules;
use crate::scan::{Ahead, Extent, Guide, Listing, Stats, list_ahead, scan};
use crate::snapshot::Snapshot;
use crate::stamps::wait_until_settled;
use crate::stat::{Kind, Stat};
use crate::tree::ChangeBuilder;
use crate::{BaselineSource, TreeError, off_disk};

/// The project's repositories, by their top folders.
#[derive(Debug, Default)]
pub(crate) struct Repositories(BTreeMap<String, Repository>);

impl Repositories {
    /// The innermost one that holds `path`.
    pub fn of(&self, path: &str) -> Option<&Repository> {
        match self.top() {
            Some(top) if self.0.len() == 1 => Some(top),
            top => folders_of(path).rev().find_map(|folder| self.0.get(folder)).or(top),
        }
    }

    pub fn top(&self) -> Option<&Repository> {
        self.0.get("")
    }

    pub fn all(&self) -> impl Iterator<Item = &Repository> {
        self.0.values()
    }
}

#[derive(Debug)]
pub(crate) struct ProjectScan {
    pub repositories: Repositories,
    /// The baseline's rules.
    pub rules: Rules,
    /// The files on disk.
    pub files: Stats,
    /// The folders on disk, other than those that are wholly ignored.
    pub folders: Stats,
    /// The outermost of all else that is on disk, apart from what is reserved.
    pub unowned: BTreeSet<String>,
    pub commit: Option<String>,
    /// Adds the files that a sparse checkout left out, if the change reaches them. Otherwise it is empty.
    pub absent: Change,
    /// From the baseline to `files` and `absent` together.
    pub working: Change,
    /// Whether the baseline is `commit`.
    pub from_commit: bool,
    pub frozen_identity: Option<String>,
}

impl ProjectScan {
    pub fn take(
        root: &Folder,
        top: Option<(Git, Location)>,
        baseline: &BaselineSource,
        rules: Rules,
    ) -> Result<Self> {
        let mut scanned = ProjectScan {
            repositories: Repositories::default(),
            rules,
            files: Stats::new(),
            folders: Stats::new(),
            unowned: BTreeSet::new(),
            commit: None,
            absent: Change::default(),
            working: Change::default(),
            from_commit: !matches!(baseline, BaselineSource::Disk | BaselineSource::Frozen(_)),
            frozen_identity: None,
        };
        let large =
            top.as_ref().filter(|(_, location)| has_large_index(location)).map(|(git, _)| git.clone());
        // Reading a large index takes as long as listing the folders, and needs only one core.
        let ahead = thread::scope(|scope| {
            let lister = large.and_then(|git| {
                thread::Builder::new().spawn_scoped(scope, move || list_committed_folders(root, &git)).ok()
            });
            scanned.open_top(root, top, baseline)?;
            Ok::<_, TreeError>(lister.and_then(|lister| lister.join().ok()).unwrap_or_default())
        })?;
        let frozen = match baseline {
            BaselineSource::Frozen(folder) => Some(Snapshot::load(folder)?),
            _ => None,
        };
        let frozen = frozen.as_ref();
        scanned.list(root, frozen, true, ahead)?;
        scanned.compare(root, frozen)?;
        // The change to a past commit is read from git, so no rule on disk can hide a part of it.
        let is_past = matches!(baseline, BaselineSource::ParentOf(_));
        if !is_past && scanned.adopt_baseline_rules(frozen) {
            // A file is left out only if the rules on disk and the baseline's both ignore it.
            scanned.list(root, frozen, false, Ahead::new())?;
            scanned.compare(root, frozen)?;
        }
        if scanned.from_commit {
            off_disk::include(&mut scanned, root, !is_past)?;
        }
        scanned.frozen_identity = frozen.map(|frozen| frozen.identity().to_owned());
        Ok(scanned)
    }

    fn open_top(
        &mut self,
        root: &Folder,
        top: Option<(Git, Location)>,
        baseline: &BaselineSource,
    ) -> Result<()> {
        let refuse = |why: &str| {
            let root = root.path().display();
            Err(TreeError::NoBaseline(format!(
                "{root} {why} to compare with; commit the old files, or give the change as a patch"
            )))
        };
        let Some((git, location)) = top else {
            return if self.from_commit {
                refuse("is not kept in git, so there is no commit")
            } else {
                Ok(())
            };
        };
        let mut repository = Repository::open(git, location, "")?;
        self.commit = match (repository.resolve("HEAD")?, baseline) {
            (None, _) if self.from_commit => return refuse("has no commit"),
            (Some(head), BaselineSource::MergeBase(revision)) => {
                Some(repository.merge_base(revision, &head)?)
            }
            (_, BaselineSource::ParentOf(commit)) => match repository.resolve(&format!("{commit}^"))? {
                None => return refuse(&format!("has no parent of {commit}")),
                parent => parent,
            },
            (head, _) => head,
        };
        if self.from_commit {
            repository.set_base(self.commit.as_deref())?;
        }
        if let BaselineSource::ParentOf(commit) = baseline {
            repository.track_changes_of(commit)?;
        }
        self.add(repository);
        Ok(())
    }

    fn add(&mut self, repository: Repository) {
        self.rules.set_excludes(&repository.folder, &repository.excludes());
        self.repositories.0.insert(repository.folder.clone(), repository);
    }

    /// Opens the submodule or clone at `path`.
    fn open_nested(&mut self, path: &str, folder: &Folder) -> Result<()> {
        let outer = self.repositories.of(path);
        if outer.is_some_and(|outer| outer.tracks_below(path)) || self.repositories.0.contains_key(path) {
            return Ok(());
        }
        let found = match outer {
            Some(outer) => outer.git.locate(folder.path())?,
            None => Git::discover(folder.path())?,
        };
        let Some((git, location)) = found.filter(|(_, location)| location.top == folder.path()) else {
            return Ok(());
        };
        let mut repository = Repository::open(git, location, path)?;
        if self.from_commit {
            let pinned = outer.and_then(|outer| outer.base(path)).filter(|blob| blob.mode.is_none());
            // A submodule that the change adds has no files in the baseline. An untracked clone has its own `HEAD`.
            let is_added = pinned.is_none()
                && outer
                    .is_some_and(|outer| outer.indexed(path).is_some_and(|entry| entry.blob.mode.is_none()));
            let commit =
                if is_added { None } else { repository.resolve(pinned.map_or("HEAD", |blob| &blob.id))? };
            if let (Some(pinned), None) = (pinned, &commit) {
                return Err(TreeError::NoBaseline(format!(
                    "the submodule `{path}` lacks the baseline's commit {}; run `git fetch` in it",
                    pinned.id
                )));
            }
            repository.set_base(commit.as_deref())?;
        }
        self.add(repository);
        Ok(())
    }

    fn list(
        &mut self,
        root: &Folder,
        frozen: Option<&Snapshot>,
        reads_rules: bool,
        ahead: Ahead,
    ) -> Result<()> {
        let mut guide = FirstWalk { scanned: self, frozen, reads_rules };
        let Listing {
            mut files,
            mut folders,
            outermost_ignored,
            special,
            dependencies,
            outputs_of_tools,
            unreadable,
            ..
        } = scan(root, &mut guide, Extent::Own, ahead)?;
        if let Some(path) = unreadable.iter().find(|path| guide.owns_below(path)) {
            let reason = "it holds files of the project, but may not be read; change its permissions".into();
            return Err(TreeError::BadFolder { path: root.path_of(path), reason });
        }
        let mut outputs = own_outputs(root, &files);
        outputs.retain(|path| !guide.owns(path));
        for path in &outputs {
            files.remove(path);
        }
        self.rules.outputs.extend(outputs);
        self.rules.dependencies.extend(dependencies);
        self.rules.outputs_of_tools.extend(outputs_of_tools);
        wait_until_settled(files.values());
        self.files.append(&mut files);
        self.folders.append(&mut folders);
        self.unowned.extend(outermost_ignored.into_iter().chain(special));
        Ok(())
    }

    fn compare(&mut self, root: &Folder, frozen: Option<&Snapshot>) -> Result<()> {
        let mut working = ChangeBuilder::default();
        if let Some(frozen) = frozen {
            for (path, stat) in frozen.stats().filter(|(path, stat)| self.files.get(*path) != Some(stat)) {
                let now = self.files.get(path);
                // Too large to have been saved: only its size and time can be compared.
                if !(stat.is_too_large()
                    && now.is_some_and(|now| (now.size, now.modified) == (stat.size, stat.modified)))
                {
                    working.set(path, frozen.read(path)?, self.read(root, path)?)?;
                }
            }
            for path in self.files.keys().filter(|path| frozen.stat(path).is_none()) {
                working.set(path, None, self.read(root, path)?)?;
            }
        } else if self.from_commit {
            for repository in self.repositories.all() {
                self.compare_with_commit(root, repository, &mut working)?;
            }
            for path in self.files.keys() {
                if self.repositories.of(path).and_then(|repository| repository.base(path)?.mode).is_none() {
                    working.set(path, None, self.read(root, path)?)?;
                }
            }
        }
        self.working = working.into_change();
        Ok(())
    }

    fn compare_with_commit(
        &self,
        root: &Folder,
        repository: &Repository,
        working: &mut ChangeBuilder,
    ) -> Result<()> {
        let trusts_mode = repository.flag("core.filemode", true);
        let has_links = repository.flag("core.symlinks", true);
        let is_mode_staged = |committed, path: &str| {
            repository.indexed(path).is_some_and(|entry| entry.blob.mode != Some(committed))
        };
        // Where git is told that the disk cannot hold links or modes, what is found there is no change.
        let mode_before =
            |committed: Mode, path: &str| match (committed, self.files.get(path).and_then(Stat::git_mode)) {
                (Mode::Symlink, Some(found)) if !has_links => found,
                (Mode::File | Mode::Executable, Some(found @ (Mode::File | Mode::Executable)))
                    if !trusts_mode && !is_mode_staged(committed, path) =>
                {
                    found
                }
                _ => committed,
            };
        let mut suspects = Vec::new();
        for (path, blob) in repository.base_entries() {
            let Some(committed) = blob.mode else { continue };
            let unchanged = match self.files.get(path) {
                Some(stat) => {
                    repository.unchanged_blob(path, stat) == Some(blob)
                        && (stat.git_mode() == blob.mode
                            || stat.git_mode() == Some(mode_before(committed, path)))
                }
                None => repository.may_be_absent(path) || self.rules.is_in_reserved(path),
            };
            if !unchanged {
                suspects.push((path, blob));
            }
        }
        let originals =
            repository.originals(&suspects, (root, &self.files), &|path| self.read(root, path))?;
        let mut originals: BTreeMap<_, _> = originals.into_iter().collect();
        for (path, blob) in suspects {
            let mode = mode_before(blob.mode.unwrap_or(Mode::File), path);
            let bytes = originals.remove(path).transpose()?.flatten();
            if bytes.is_some() || self.files.get(path).and_then(Stat::git_mode) != Some(mode) {
                let after = self.read(root, path)?;
                let bytes = bytes.map(Into::into).or_else(|| Some(after.as_ref()?.bytes.clone()));
                working.set(path, bytes.map(|bytes| Entry { bytes, mode }), after)?;
            }
        }
        Ok(())
    }

    /// A file on disk, which must still be as it was listed.
    pub fn read(&self, root: &Folder, path: &str) -> Result<Option<Entry>> {
        let Some(listed) = self.files.get(path) else { return Ok(None) };
        match root.read(path)? {
            Some((entry, stat)) if stat == *listed => Ok(Some(entry)),
            _ => Err(TreeError::moved(path)),
        }
    }

    /// Puts the baseline's `.gitignore` files in the place of those on disk, and says whether any differ.
    fn adopt_baseline_rules(&mut self, frozen: Option<&Snapshot>) -> bool {
        let mut differ = false;
        let changed = self.working.files().filter(|(path, _)| split(path).1 == ".gitignore");
        for (path, file) in changed {
            self.rules.set_ignore_file(split(path).0, file.before.as_ref().map(|entry| &*entry.bytes));
            differ = true;
        }
        if !self.from_commit && frozen.is_none() {
            return false;
        }
        // A new `.gitignore` that ignores itself is not in the change, and must not hide files either.
        for folder in self.rules.folders_with_ignore_file() {
            let path = join(&folder, ".gitignore");
            let was_there = frozen.is_some_and(|frozen| frozen.had_hidden_rules(&folder));

            if !self.files.contains_key(&path) && !was_there && self.working.get(&path).is_none() {
                self.rules.set_ignore_file(&folder, None);
                differ = true;
            }
        }
        differ
    }
}

/// Whether it holds some thousands of files.
fn has_large_index(location: &Location) -> bool {
    location.git_dir.join("index").metadata().is_ok_and(|index| index.len() > 200_000)
}

/// What is now on disk in the folders that `HEAD` has. They are only a guess at those that the walk will enter.
fn list_committed_folders(root: &Folder, git: &Git) -> Ahead {
    let names = git.run(&["ls-tree", "-r", "-d", "-z", "--name-only", "HEAD"]).unwrap_or_default();
    let names: Vec<_> = names.split(|&byte| byte == 0).map(|name| encode(name.to_vec())).collect();
    list_ahead(root, names.iter().map(String::as_str).collect())
}

/// The files to which this process's standard output and error are sent, as by `> out.txt`; and
/// logs at the root that are still empty, as after `| tee run.log`.
pub(crate) fn own_outputs(root: &Folder, files: &Stats) -> Vec<String> {
    let streams = [rustix::fs::fstat(std::io::stdout()), rustix::fs::fstat(std::io::stderr())];
    let device = rustix::fs::fstat(root).map(|root| root.st_dev);
    let inodes: Vec<_> =
        streams.iter().flatten().filter(|s| device == Ok(s.st_dev)).map(|s| s.st_ino).collect();
    files
        .iter()
        .filter(|(path, stat)| {
            inodes.contains(&stat.inode) || (stat.size == 0 && path.ends_with(".log") && !path.contains('/'))
        })
        .map(|(path, _)| path.clone())
        .collect()
}

/// Guides a walk by what git tracks, learning of rules and repositories as it goes.
struct FirstWalk<'a> {
    scanned: &'a mut ProjectScan,
    frozen: Option<&'a Snapshot>,
    reads_rules: bool,
}

impl Guide for FirstWalk<'_> {
    fn rules(&self) -> &Rules {
        &self.scanned.rules
    }

    fn owns(&self, path: &str) -> bool {
        self.scanned.repositories.of(path).is_some_and(|repository| repository.tracks(path))
            || self.frozen.is_some_and(|frozen| frozen.stat(path).is_some())
    }

    fn owns_below(&self, folder: &str) -> bool {
        self.scanned.repositories.of(folder).is_some_and(|repository| repository.tracks_below(folder))
            || self.frozen.is_some_and(|frozen| frozen.has_below(folder))
    }

    fn expected(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(self.scanned.repositories.all().flat_map(Repository::base_entries).map(|(path, _)| path))
    }

    fn enter(&mut self, path: &str, folder: &Folder, entries: &[(String, Stat)]) -> Result<()> {
        let find =
            |wanted: &str| entries.iter().find(|(name, _)| name == wanted).map(|(_, stat)| stat.kind());
        if !path.is_empty() && find(".git").is_some() {
            self.scanned.open_nested(path, folder)?;
        }
        if self.reads_rules && find(".gitignore") == Some(Kind::File) {
            let text = folder.read_entry(".gitignore")?;
            self.scanned.rules.set_ignore_file(path, text.as_ref().map(|entry| &*entry.bytes));
        }

        Ok(())
    }
}
