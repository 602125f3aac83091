//! A project and its baseline.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::fs::DirBuilder;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use mendgate_diff::{Change, Entry, Patch};

use crate::error::{Doing, Result};
use crate::folder::{Folder, encode, join};
use crate::git::{Git, Location, blob_id};
use crate::project_scan::ProjectScan;
use crate::rules::Rules;
use crate::scan::{Ahead, Extent, Stats, scan};
use crate::snapshot::{About, Snapshot};
use crate::stamps::Stamps;
use crate::stat::Stat;
use crate::state::{Lock, State, resolved};
use crate::tree::FileTree;
use crate::{Applied, BaselineSource, Form, Manifest, Options, Rescued, TreeError, apply, journal};

/// A project and its baseline. Clones are cheap, and hold the project's lock until the last is dropped.
#[derive(Clone)]
pub struct Project(Arc<Opened>);

struct Opened {
    root: Folder,
    prefix: String,
    git_dirs: Vec<PathBuf>,
    form: Form,
    state: State,
    scanned: ProjectScan,
    recovered: Option<Vec<Rescued>>,
    /// The files as they were found, once a stage in place has saved them.
    originals: OnceLock<Arc<Snapshot>>,
    manifest: OnceLock<Manifest>,
    /// In place, the commit that each repository had checked out, by its folder.
    heads: BTreeMap<String, Option<String>>,
    run_folder: OnceLock<PathBuf>,
    writes: Mutex<Writes>,
    _lock: Lock,
}

/// What this run has done to the project's own folder.
#[derive(Debug, Default)]
pub(crate) struct Writes {
    /// The state in which we left each path that we wrote or removed.
    pub left: BTreeMap<String, Option<Stat>>,
    pub stamps: Stamps,
    /// Whether a stage in place is open.
    pub staged: bool,
}

impl Project {
    /// Finds the project that holds `dir`, locks it, undoes what a killed run left, and lists its files.
    pub fn open(dir: &Path, baseline: &BaselineSource, options: &Options) -> Result<Self> {
        let dir = existing(dir)?;
        let (path, mut top) = find(&dir)?;
        let root = Folder::open(&path)?;
        let state = State::open(&options.state, &path)?;
        let lock = state.lock_project(&path, options.form, options.wait)?;
        let recovered = journal::recover(&root, &state)?;
        if recovered.is_some() {
            // The killed run's command may have redirected `.git`.
            top = find(&dir)?.1.filter(|(_, location)| location.top == path);
        }
        state.sweep();

        let from_root =
            |inner: &Path| Some(encode(inner.strip_prefix(&path).ok()?.as_os_str().as_bytes().to_vec()));
        let runs = options.runs.as_deref().map(resolved).transpose()?.and_then(|runs| from_root(&runs));
        let scanned = ProjectScan::take(&root, top, baseline, Rules::new(runs))?;
        Ok(Self(Arc::new(Opened {
            prefix: from_root(&dir).unwrap_or_default(),
            git_dirs: git_dirs_outside(&scanned, &path),
            heads: if options.form == Form::InPlace { heads(&scanned)? } else { BTreeMap::new() },
            run_folder: OnceLock::new(),
            form: options.form,
            root,
            state,
            scanned,
            recovered,
            originals: OnceLock::new(),
            manifest: OnceLock::new(),
            writes: Mutex::default(),
            _lock: lock,
        })))
    }

    /// The root that `open` would choose, with nothing locked or read.
    pub fn find_root(dir: &Path) -> Result<PathBuf> {
        Ok(find(&existing(dir)?)?.0)
    }

    /// Whether `open` would have to wait for the project at `root`. It starts no program, so it can be polled.
    pub fn is_busy(root: &Path, options: &Options) -> bool {
        let lock =
            State::open(&options.state, root).and_then(|state| state.lock_project(root, options.form, false));
        matches!(lock, Err(TreeError::Busy { .. }))
    }

    /// Names the run's folder, before the first command. A stage in place saves the user's work there.
    pub fn set_run_folder(&self, folder: &Path) -> Result<()> {
        let folder = resolved(folder)?;
        self.0.run_folder.get_or_init(|| folder);
        Ok(())
    }

    pub(crate) fn run_folder(&self) -> Option<&Path> {
        self.0.run_folder.get().map(PathBuf::as_path)
    }

    /// In place, each repository whose `HEAD` has moved since `open`: its folder, and the commit that it was at.
    pub fn moved_heads(&self) -> Result<Vec<(&str, Option<&str>)>> {
        let now = if self.0.heads.is_empty() { BTreeMap::new() } else { heads(self.scanned())? };
        let moved = self.0.heads.iter().filter(|(folder, was)| now.get(*folder) != Some(was));
        Ok(moved.map(|(folder, was)| (folder.as_str(), was.as_deref())).collect())
    }

    /// The root, absolute and free of links.
    pub fn root(&self) -> &Path {
        self.0.root.path()
    }

    /// The opened folder's path from the root, with no `/` at its end; empty at the root.
    pub fn prefix(&self) -> &str {
        &self.0.prefix
    }

    /// Git folders outside the root.
    pub fn git_dirs(&self) -> &[PathBuf] {
        &self.0.git_dirs
    }

    /// The baseline's commit, or for other baselines the one checked out, if any.
    pub fn commit(&self) -> Option<&str> {
        self.0.scanned.commit.as_deref()
    }

    /// The subjects of the commits from the baseline's to `tip`, oldest first and without merges.
    pub fn subjects(&self, tip: &str) -> Result<Vec<String>> {
        let since = self.scanned().repositories.top().zip(self.commit());
        since.map_or(Ok(Vec::new()), |(top, base)| top.subjects(base, tip))
    }

    /// What opening had to rescue from a killed run; `None` if there was no such run.
    pub fn recovered(&self) -> Option<&[Rescued]> {
        self.0.recovered.as_deref()
    }

    /// The baseline's paths, in order. Names that are not UTF-8 are left out.
    pub fn files(&self) -> Vec<&str> {
        let mut paths = self.all_files();
        paths.retain(|path| !path.contains('\0'));
        paths
    }

    /// A file of the baseline. Ignored files are not in it.
    pub fn read(&self, path: &str) -> Result<Option<Entry>> {
        match (self.working_change().get(path), self.scanned().absent.get(path)) {
            (Some(changed), _) => Ok(changed.before.clone()),
            (None, Some(absent)) => Ok(absent.after.clone()),
            (None, None) => self.read_found(path),
        }
    }

    /// From the baseline to the disk as `open` found it, with what differs outside a sparse checkout.
    pub fn working_change(&self) -> &Change {
        &self.0.scanned.working
    }

    /// The files on disk that are not as the commit that is checked out has them.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        Ok(self.uncommitted_change()?.files().map(|(path, _)| path.to_owned()).collect())
    }

    /// From the commit that is checked out to the files on disk.
    pub(crate) fn uncommitted_change(&self) -> Result<Change> {
        if self.scanned().from_commit && self.0.heads.get("") == Some(&self.scanned().commit) {
            return Ok(self.working_change().clone());
        }
        let scanned = ProjectScan::take(
            self.folder(),
            find(self.root())?.1,
            &BaselineSource::Head,
            self.scanned().rules.clone(),
        )?;
        Ok(scanned.working)
    }

    /// The change that a patch makes to the baseline. Its paths may start at the root or in the
    /// opened folder: for git's patches the root is tried first, and for others last.
    pub fn resolve_patch(&self, patch: &[u8]) -> Result<Change> {
        let patch = Patch::parse(patch)?;
        if self.prefix().is_empty() {
            return self.resolve(&patch);
        }
        let local = patch.under(self.prefix())?;
        let (first, second) = if patch.is_from_git() { (&patch, &local) } else { (&local, &patch) };
        self.resolve(first).or_else(|error| {
            let knows_a_file = first.paths().iter().any(|path| matches!(self.read(path), Ok(Some(_))));
            self.resolve(second).map_err(|other| if knows_a_file { error } else { other })
        })
    }

    fn resolve(&self, patch: &Patch) -> Result<Change> {
        let mut failure = None;
        let change =
            patch.apply(|path| self.read(path).map_err(|error| failure = Some(error)).ok().flatten());
        let change = failure.map_or_else(|| Ok(change?), Err)?;
        FileTree::candidate(self, &change).map(|_| change)
    }

    /// A digest of the baseline's content. Another clone with the same files has the same one.
    pub fn identity(&self) -> Result<String> {
        match &self.0.scanned.frozen_identity {
            Some(frozen) => Ok(frozen.clone()),
            None => self.manifest().map(Manifest::identity),
        }
    }

    /// What each file of the baseline holds. For a frozen baseline, it is each file on disk.
    pub fn manifest(&self) -> Result<&Manifest> {
        if let Some(known) = self.0.manifest.get() {
            return Ok(known);
        }
        let manifest =
            if self.0.scanned.from_commit { Manifest::of_commit(self) } else { Manifest::of_disk(self)? };
        Ok(self.0.manifest.get_or_init(|| manifest))
    }

    /// Files changed on disk since `open`, by anyone but this run's stage.
    pub fn moved(&self) -> Result<Vec<String>> {
        let mut tree = FileTree::found(self);
        let mut files = scan(self.folder(), &mut tree, Extent::Own, Ahead::new())?.files;
        // A file from outside a sparse checkout that a stage laid out in place may match an ignore rule.
        let laid_out: Vec<_> = self
            .writes()
            .left
            .keys()
            .filter(|path| self.scanned().absent.get(path).is_some())
            .cloned()
            .collect();
        for path in laid_out {
            let stat = self.folder().stat(&path)?.filter(|stat| stat.git_mode().is_some());
            files.extend(stat.map(|stat| (path, stat)));
        }
        Ok(self.moved_among(&files))
    }

    /// Saves the disk as `open` found it, for [`BaselineSource::Frozen`].
    pub fn freeze(&self, folder: &Path) -> Result<()> {
        let scanned = &self.0.scanned;
        if resolved(folder)?.starts_with(self.root()) {
            let reason =
                "it is inside the project, where the baseline could be edited; choose one outside".into();
            return Err(TreeError::BadFolder { path: folder.to_owned(), reason });
        }
        DirBuilder::new().recursive(true).mode(0o700).create(folder).doing("make", folder)?;
        let mut hidden_rules = scanned.rules.folders_with_ignore_file();
        hidden_rules.retain(|folder| !scanned.files.contains_key(&join(folder, ".gitignore")));
        hidden_rules.sort_unstable();
        let about = About { identity: Manifest::of_disk(self)?.identity(), hidden_rules };
        self.save_found(&Folder::open(folder)?, about).map(drop)
    }

    /// [`apply`](crate::apply()) under this project's lock. Close the stage first.
    pub fn apply(&self, change: &Change) -> Result<Applied> {
        let mut writes = self.writes();
        if writes.staged {
            return Err(TreeError::Busy { root: self.root().to_owned() });
        }
        apply::locked(self.folder(), self.state(), change, &mut writes.stamps)
    }

    pub(crate) fn folder(&self) -> &Folder {
        &self.0.root
    }

    pub(crate) fn state(&self) -> &State {
        &self.0.state
    }

    /// The form that its stages take.
    pub fn form(&self) -> Form {
        self.0.form
    }

    pub(crate) fn scanned(&self) -> &ProjectScan {
        &self.0.scanned
    }

    pub(crate) fn writes(&self) -> MutexGuard<'_, Writes> {
        self.0.writes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn all_files(&self) -> Vec<&str> {
        let ProjectScan { files, absent, working, .. } = self.scanned();
        let found = files.keys().map(String::as_str).chain(absent.files().map(|(path, _)| path));
        let unchanged = found.filter(|path| working.get(path).is_none());
        let changed = working.files().filter(|(_, file)| file.before.is_some()).map(|(path, _)| path);
        let mut paths: Vec<_> = unchanged.chain(changed).collect();
        paths.sort();
        paths
    }

    /// A file as `open` found it on disk.
    pub(crate) fn read_found(&self, path: &str) -> Result<Option<Entry>> {
        let Some(found) = self.0.scanned.files.get(path) else { return Ok(None) };
        if let Some(file) = self.working_change().get(path) {
            return Ok(file.after.clone());
        }
        if let Some(originals) = self.0.originals.get() {
            return originals.read(path);
        }
        match self.folder().read(path)? {
            Some((entry, stat)) if stat == *found || self.is_as_found(path, &entry) => Ok(Some(entry)),
            _ => Err(TreeError::moved(path)),
        }
    }

    /// Whether a file that was saved again or touched is known to have kept its content.
    fn is_as_found(&self, path: &str, entry: &Entry) -> bool {
        if let Some(file) = self.working_change().get(path) {
            return file.after.as_ref() == Some(entry);
        }
        if let Some(originals) = self.0.originals.get() {
            return originals.read(path).is_ok_and(|original| original.as_ref() == Some(entry));
        }
        let ProjectScan { files, repositories, from_commit, .. } = self.scanned();
        let Some((found, repository)) = files.get(path).zip(repositories.of(path)) else { return false };
        let blob = if *from_commit { repository.base(path) } else { repository.unchanged_blob(path, found) };
        found.git_mode() == Some(entry.mode)
            && blob.is_some_and(|blob| {
                blob_id(&*entry.bytes, entry.bytes.len() as u64, blob.id.len()).is_ok_and(|id| id == blob.id)
            })
    }

    /// The paths at which `now` is not what was found, or what we left.
    pub(crate) fn moved_among(&self, now: &Stats) -> Vec<String> {
        let found = &self.0.scanned.files;
        let left = self.writes().left.clone();
        if left.is_empty() && now == found {
            return Vec::new();
        }
        let expected = |path: &String| left.get(path).map_or_else(|| found.get(path), Option::as_ref);
        let mut paths: Vec<_> = now.keys().chain(found.keys()).chain(left.keys()).collect();
        paths.retain(|path| now.get(*path) != expected(path));
        paths.sort_unstable();
        paths.dedup();
        let touched_only =
            |path: &str| matches!(self.folder().read_entry(path), Ok(Some(e)) if self.is_as_found(path, &e));
        paths.into_iter().filter(|path| left.contains_key(*path) || !touched_only(path)).cloned().collect()
    }

    fn save_found(&self, folder: &Folder, about: About) -> Result<Snapshot> {
        let files = self.0.scanned.files.iter().map(|(path, stat)| (path.as_str(), stat));
        Snapshot::save(folder, about, files, |path| self.read_found(path))
    }

    /// Saves the files as they were found, and from then on reads them from that copy.
    pub(crate) fn save_originals(&self, folder: &Folder) -> Result<Arc<Snapshot>> {
        let originals = Arc::new(self.save_found(folder, About::default())?);
        self.0.originals.get_or_init(|| originals.clone());
        Ok(originals)
    }
}

impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Project")
            .field("root", &self.root())
            .field("commit", &self.commit())
            .finish_non_exhaustive()
    }
}

pub(crate) fn existing(dir: &Path) -> Result<PathBuf> {
    let refuse = |reason: String| TreeError::BadFolder { path: dir.to_owned(), reason };
    let real = dir.canonicalize().map_err(|error| refuse(error.to_string()))?;
    if real.is_dir() { Ok(real) } else { Err(refuse("it is not a folder".into())) }
}

/// The top of the repository around `dir`; or `dir` itself, if there is none or it ignores `dir`.
pub(crate) fn find(dir: &Path) -> Result<(PathBuf, Option<(Git, Location)>)> {
    let Some((git, location)) = Git::discover(dir)? else { return Ok((dir.to_owned(), None)) };
    let ask = [OsStr::new("check-ignore"), "--quiet".as_ref(), "--".as_ref(), dir.as_os_str()];
    if dir != location.top && git.ask(&ask)?.is_some() {
        return Ok((dir.to_owned(), None));
    }
    Ok((location.top.clone(), Some((git, location))))
}

fn heads(scanned: &ProjectScan) -> Result<BTreeMap<String, Option<String>>> {
    scanned
        .repositories
        .all()
        .map(|repository| Ok((repository.folder.clone(), repository.resolve("HEAD")?)))
        .collect()
}

fn git_dirs_outside(scanned: &ProjectScan, root: &Path) -> Vec<PathBuf> {
    let locations = scanned.repositories.all().map(|repository| &repository.location);
    let mut dirs: Vec<_> = locations.flat_map(|at| [at.common_dir.clone(), at.git_dir.clone()]).collect();
    dirs.retain(|dir| !dir.starts_with(root));
    dirs.sort();
    dirs.dedup_by(|inner, outer| inner.starts_with(outer));
    dirs
}
