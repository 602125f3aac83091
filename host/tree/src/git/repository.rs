//! One repository in the project: the top one, a submodule, or a clone that lies inside.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use mendgate_diff::{MAX_CHANGE_BYTES, MAX_FILE_BYTES};

use super::index::{self, Blob, Indexed, unreadable, until};
use super::{Git, Location};
use crate::TreeError;
use crate::error::Result;
use crate::folder::{Folder, below};
use crate::stat::Stat;

#[derive(Debug)]
pub(crate) struct Repository {
    pub git: Git,
    pub location: Location,
    /// Its top folder, from the project's root. All paths here start from that root too.
    pub folder: String,
    /// Settings by their lower-case names.
    config: HashMap<String, String>,
    index: BTreeMap<String, Indexed>,
    index_written: i64,
    /// Where the baseline's commit differs from the index.
    committed: BTreeMap<String, Option<Blob>>,
}

impl Repository {
    pub fn open(git: Git, location: Location, folder: &str) -> Result<Self> {
        // Taken first: an index that is written after this can only make us more careful.
        let index_written = Folder::open(&location.git_dir)?.stat("index")?.map_or(0, |stat| stat.modified);
        let settings = git.run(&["config", "--list", "-z", "--show-scope"])?;
        let settings = String::from_utf8_lossy(&settings);
        let mut fields = settings.split('\0');
        let mut config = HashMap::new();
        while let (Some(scope), Some(setting)) = (fields.next(), fields.next()) {
            let (name, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            let is_our_own = (scope, name) == ("command", "core.hookspath");
            // Git reads a repository's format from its own settings alone.
            let is_foreign_format = name.starts_with("extensions.") && scope != "local";
            if !is_our_own && !is_foreign_format {
                config.insert(name.to_owned(), value.to_owned());
            }
        }
        let is_sha256 = config.get("extensions.objectformat").is_some_and(|format| format == "sha256");
        let index = index::read(&git, &location, folder, is_sha256)?;
        let folder = folder.to_owned();
        Ok(Self { git, location, folder, config, index, index_written, committed: BTreeMap::new() })
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.config.get(name).map(String::as_str)
    }

    pub(super) fn has_setting_in(&self, start: &str) -> bool {
        self.config.keys().any(|name| name.starts_with(start))
    }

    pub fn flag(&self, name: &str, default: bool) -> bool {
        let is_off =
            |value: &str| ["false", "no", "off", "0", ""].iter().any(|off| off.eq_ignore_ascii_case(value));
        self.setting(name).map_or(default, |value| !is_off(value))
    }

    /// The global excludes followed by `info/exclude`, which so wins.
    pub fn excludes(&self) -> Vec<u8> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let global = match self.setting("core.excludesfile") {
            Some(path) => match path.strip_prefix("~/") {
                Some(rest) => variable("HOME").map(|home| home.join(rest)),
                None => Some(self.location.top.join(path)),
            },
            None => variable("XDG_CONFIG_HOME")
                .or_else(|| variable("HOME").map(|home| home.join(".config")))
                .map(|config| config.join("git/ignore")),
        };
        let read =
            |path: &Path| path.is_file().then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
        [read(&global.unwrap_or_default()), read(&self.location.common_dir.join("info/exclude"))].join(&b'\n')
    }

    /// The commit that `revision` names, if it is here.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        self.git.peel(revision, "commit")
    }

    pub fn merge_base(&self, revision: &str, head: &str) -> Result<String> {
        let shallow = self.location.common_dir.join("shallow").exists();
        let deepen = "this is a shallow clone; run `git fetch --unshallow` and fetch the base branch \
                      (with actions/checkout, set `fetch-depth: 0`)";
        let refuse = |what: String, advice| {
            TreeError::NoBaseline(format!("{what}: {}", if shallow { deepen } else { advice }))
        };
        let other = self.resolve(revision)?;
        let other = other.ok_or_else(|| {
            refuse(format!("`{revision}` is not a commit here"), "check the name, or fetch it")
        })?;
        self.git.ask(&["merge-base", &other, head])?.ok_or_else(|| {
            refuse(
                format!("`{revision}` and HEAD share no commit"),
                "name a branch that this one started from",
            )
        })
    }

    /// The subjects of the commits that `tip` has and `base` lacks, oldest first and without merges.
    pub fn subjects(&self, base: &str, tip: &str) -> Result<Vec<String>> {
        // Unlike `git log`, this reads no setting that would have it run a program to check signatures.
        let range = format!("{base}..{tip}");
        let args =
            ["rev-list", "--no-merges", "--reverse", "--encoding=UTF-8", "--format=%x00%s", &range, "--"];
        let listed = self.git.run(&args)?;
        let listed = String::from_utf8_lossy(&listed);
        Ok(listed.lines().filter_map(|line| line.strip_prefix('\0')).map(str::to_owned).collect())
    }

    /// Makes `commit` the baseline; with none, the baseline is empty.
    pub fn set_base(&mut self, commit: Option<&str>) -> Result<()> {
        self.committed = match commit {
            Some(commit) => index::differences(&self.git, &self.folder, commit)?,
            None => self.index.keys().map(|path| (path.clone(), None)).collect(),
        };
        Ok(())
    }

    /// What `commit` holds at each path where the baseline holds something else.
    pub fn changed_by(&self, commit: &str) -> Result<BTreeMap<String, Option<Blob>>> {
        let mut changed = index::differences(&self.git, &self.folder, commit)?;
        for path in self.committed.keys() {
            changed
                .entry(path.clone())
                .or_insert_with(|| self.index.get(path).map(|entry| entry.blob.clone()));
        }
        changed.retain(|path, blob| blob.as_ref() != self.base(path));
        Ok(changed)
    }

    /// Counts the paths that `commit` changes as tracked and changed, though they may be ignored by now, or lie
    /// outside a sparse checkout.
    pub fn track_changes_of(&mut self, commit: &str) -> Result<()> {
        for path in self.changed_by(commit)?.into_keys() {
            let held = self.base(&path).cloned();
            self.committed.insert(path, held);
        }
        Ok(())
    }

    /// What the baseline's commit holds at `path`, or the index if no commit was set.
    pub fn base(&self, path: &str) -> Option<&Blob> {
        self.committed.get(path).map_or_else(|| self.index.get(path).map(|entry| &entry.blob), Option::as_ref)
    }

    /// Every path for which [`Self::base`] has an answer.
    pub fn base_entries(&self) -> impl Iterator<Item = (&str, &Blob)> {
        let same = self.index.iter().filter(|(path, _)| !self.committed.contains_key(*path));
        let other = self.committed.iter().filter_map(|(path, blob)| Some((path.as_str(), blob.as_ref()?)));
        same.map(|(path, entry)| (path.as_str(), &entry.blob)).chain(other)
    }

    pub fn tracks(&self, path: &str) -> bool {
        self.index.contains_key(path) || self.committed.contains_key(path)
    }

    pub fn tracks_below(&self, folder: &str) -> bool {
        self.index.range(below(folder)).next().is_some()
            || self.committed.range(below(folder)).next().is_some()
    }

    pub fn may_be_absent(&self, path: &str) -> bool {
        self.index.get(path).is_some_and(Indexed::may_be_absent)
    }

    pub fn indexed(&self, path: &str) -> Option<&Indexed> {
        self.index.get(path)
    }

    /// The paths at which the index differs from the baseline's commit.
    pub fn changed_in_index(&self) -> impl Iterator<Item = &str> {
        self.committed.keys().map(String::as_str)
    }

    /// The entries that a sparse checkout may have left out.
    pub fn sparse_entries(&self) -> impl Iterator<Item = (&str, &Blob)> {
        let sparse = self.index.iter().filter(|(_, entry)| entry.may_be_absent());
        sparse.map(|(path, entry)| (path.as_str(), &entry.blob))
    }

    /// Whether the index has files in `folder`, and a sparse checkout may have left out all of them.
    pub fn is_sparse_folder(&self, folder: &str) -> bool {
        let mut entries = self.index.range(below(folder)).peekable();
        entries.peek().is_some() && entries.all(|(_, entry)| entry.may_be_absent())
    }

    /// What the index holds for a file whose state shows that it has not changed since.
    pub fn unchanged_blob(&self, path: &str, stat: &Stat) -> Option<&Blob> {
        // A file written in the same tick as the index could have changed again unseen.
        self.index
            .get(path)
            .filter(|entry| entry.describes(stat) && entry.modified() < self.index_written)
            .map(|e| &e.blob)
    }

    /// As [`Self::unchanged_blob`], for a file whose content cannot be compared. It also trusts a file that was
    /// written in the same clock tick as the index.
    pub fn last_saw(&self, path: &str, stat: &Stat) -> Option<&Blob> {
        self.index.get(path).filter(|entry| entry.describes(stat)).map(|entry| &entry.blob)
    }

    /// The content of each blob, as it is stored. `None` for one past the limits of a change.
    pub(super) fn contents(&self, blobs: &[(&str, &Blob)]) -> Result<Vec<Option<Vec<u8>>>> {
        let ids = |wanted: &mut dyn Iterator<Item = &(&str, &Blob)>| -> String {
            wanted.map(|(_, blob)| format!("{}\n", blob.id)).collect()
        };
        let sizes =
            self.git.feed(&["cat-file", "--batch-check=%(objectsize)"], ids(&mut blobs.iter()).as_bytes())?;
        let mut room = MAX_CHANGE_BYTES;
        let mut fitting = Vec::with_capacity(blobs.len());
        for ((path, _), size) in blobs.iter().zip(String::from_utf8_lossy(&sizes).lines()) {
            let size: usize = size.parse().map_err(|_| {
                TreeError::NoBaseline(format!(
                    "this clone lacks the baseline's `{path}`; fetch it, as `git diff` against the baseline does"
                ))
            })?;
            let fits = size <= MAX_FILE_BYTES.min(room);
            room -= if fits { size } else { 0 };
            fitting.push(fits.then_some(size));
        }
        let wanted = ids(&mut blobs.iter().zip(&fitting).filter_map(|(blob, size)| size.and(Some(blob))));
        let output = self.git.feed(&["cat-file", "--batch"], wanted.as_bytes())?;
        let mut rest = &output[..];
        let mut take = |size: usize| {
            until(&mut rest, b'\n')?;
            Some(rest.split_off(..size + 1)?[..size].to_vec())
        };
        fitting
            .iter()
            .map(|size| size.map(|size| take(size).ok_or_else(|| unreadable("cat-file"))).transpose())
            .collect()
    }
}
