//! The layered stage. From the top down, a command sees:
//!
//! 1. an upper layer, born empty with its tree;
//! 2. the tree's layer: the change, freshly stamped;
//! 3. build layers: the ignored files that the baseline's commands wrote, and no other tree's;
//! 4. the base layer, which turns the disk into the baseline;
//! 5. the project.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use mendgate_diff::{Change, folders_of};

use super::upper::Upper;
use super::{Showing, layer, view_of};
use crate::error::Result;
use crate::folder::Folder;
use crate::scan::{Guide, Stats};
use crate::stamps::Stamps;
use crate::stat::Kind;
use crate::state::Scratch;
use crate::tree::Tree;
use crate::{Layers, Project, Rescued, StageOptions, TreeError, View, Written, WrittenFile, stored};

/// Each layer makes every lookup a little slower, and the first holds nearly all of the build.
const MAX_BUILD_LAYERS: usize = 4;

#[derive(Debug)]
pub(super) struct Layered {
    baseline: Tree,
    scratch: Scratch,
    shared_build_output: bool,
    base: Option<PathBuf>,
    /// Top first.
    builds: Vec<PathBuf>,
    /// Folders in the build layers that only their content shows to be a tool's.
    built_folders: BTreeSet<String>,
    /// The times that visible build output may have seen.
    stamps: Stamps,
    /// Paths of which visible build output may have seen another version. Every tree stamps them.
    unsettled: BTreeSet<String>,
    gates: Option<Set>,
    repairer: Option<Set>,
    sets_made: usize,
}

/// The layers of one tree.
#[derive(Debug)]
struct Set {
    name: String,
    tree: Tree,
    is_baseline: bool,
    lowers: Vec<PathBuf>,
    layer: Folder,
    upper: Folder,
    stamps: Stamps,
    /// The files in `upper` when the last command ended.
    seen: Stats,
    /// What `setup` commands added.
    kept: BTreeSet<String>,
    /// What the last command left, to be cleared once the caller has read it.
    left: Option<Upper>,
}

impl Layered {
    pub fn new(project: &Project, options: &StageOptions) -> Result<Self> {
        let state = project.state();
        let mut stage = Self {
            baseline: Tree::baseline(project),
            scratch: state.scratch()?,
            shared_build_output: options.shared_build_output,
            base: None,
            builds: Vec::new(),
            built_folders: BTreeSet::new(),
            stamps: Stamps::default(),
            unsettled: BTreeSet::new(),
            gates: None,
            repairer: None,
            sets_made: 0,
        };
        if stage.shared_build_output {
            stage.unsettled = stored::load(&state.folder, &state.name("unsettled"))?.unwrap_or_default();
        }
        if !stage.baseline.over.is_empty() {
            let base = stage.scratch.folder().make("base")?;
            let paths: Vec<_> = stage.baseline.over.files().map(|(path, _)| path.to_owned()).collect();
            let all = paths.iter().map(String::as_str).collect();
            layer::fill(&base, &stage.baseline, &Tree::found(project), &all, &mut stage.stamps)?;
            stage.base = Some(base.path().to_owned());
            stage.share(paths)?;
        }
        Ok(stage)
    }

    /// Notes that output shared by all trees, and by later runs, may be built from other versions of `paths`.
    fn share(&mut self, paths: impl IntoIterator<Item = String>) -> Result<()> {
        if !self.shared_build_output {
            return Ok(());
        }
        let known = self.unsettled.len();
        self.unsettled.extend(paths);
        if self.unsettled.len() == known {
            return Ok(());
        }
        let state = self.baseline.project.state();
        let _alone = state.lock_writing()?;
        let name = state.name("unsettled");
        self.unsettled.extend(stored::load::<Vec<String>>(&state.folder, &name)?.unwrap_or_default());
        stored::save(&state.folder, &name, &self.unsettled)
    }

    fn make_set(&mut self, change: &Change, tree: Tree) -> Result<Set> {
        self.share(change.files().map(|(path, _)| path.to_owned()))?;
        self.sets_made += 1;
        let name = self.sets_made.to_string();
        let folder = self.scratch.folder().make(&name)?;
        let (layer, upper) = (folder.make("layer")?, folder.make("upper")?);
        layer::match_permissions(&upper, &tree, "")?;

        let mut stamps = self.stamps.clone();
        let paths =
            change.files().map(|(path, _)| path).chain(self.unsettled.iter().map(String::as_str)).collect();
        layer::fill(&layer, &tree, &self.baseline, &paths, &mut stamps)?;
        if self.shared_build_output || change.is_empty() {
            self.stamps = stamps.clone();
        }
        let builds = if may_leave_orphans(change) { &[][..] } else { &self.builds };
        let lowers = [layer.path().to_owned()].iter().chain(builds).chain(&self.base).cloned().collect();
        let (is_baseline, seen, kept) = (change.is_empty(), Stats::new(), BTreeSet::new());
        Ok(Set { name, tree, is_baseline, lowers, layer, upper, stamps, seen, kept, left: None })
    }

    fn view(&self, set: &Set) -> Result<View> {
        // A work folder that a `volatile` mount has used cannot be mounted again.
        let work = format!("{}/work", set.name);
        self.scratch.folder().remove_all(&work)?;
        let work = self.scratch.folder().make(&work)?.path().to_owned();
        let layers = Layers { lowers: set.lowers.clone(), upper: set.upper.path().to_owned(), work };
        let project = &self.baseline.project;
        Ok(View { layers: Some(layers), ..view_of(project.folder(), project) })
    }

    /// Removes a tree's layers, but keeps the baseline's build output for the trees to come.
    fn retire(&mut self, set: Set) -> Result<()> {
        if set.is_baseline && self.builds.len() < MAX_BUILD_LAYERS {
            Upper::read(&set.upper, &set.tree)?.clear(&set.upper, &set.tree, &BTreeSet::new())?;
            if !set.upper.list()?.is_empty() {
                let (scratch, name) = (self.scratch.folder(), format!("build-{}", set.name));
                scratch.rename(&format!("{}/upper", set.name), scratch, &name)?;
                self.builds.insert(0, scratch.path_of(&name));
            }
        }
        self.scratch.folder().remove_all(&set.name)
    }

    fn not_set_out(&self) -> TreeError {
        TreeError::BadFolder {
            path: self.scratch.folder().path().to_owned(),
            reason: "no tree is set out".into(),
        }
    }
}

impl Showing for Layered {
    fn show(&mut self, change: &Change, tree: Tree) -> Result<()> {
        if let Some(old) = self.gates.take() {
            self.retire(old)?;
        }
        self.gates = Some(self.make_set(change, tree)?);
        Ok(())
    }

    fn start(&mut self) -> Result<View> {
        if let Some(set) = &mut self.gates
            && let Some(left) = &set.left
        {
            left.clear(&set.upper, &set.tree, &set.kept)?;
            set.left = None;
        }
        self.view(self.gates.as_ref().ok_or_else(|| self.not_set_out())?)
    }

    fn settle(&mut self, keep_new_files: bool) -> Result<(Written, Vec<String>)> {
        let Some(set) = &mut self.gates else { return Err(self.not_set_out()) };
        // Only a tree that was mended may become a build layer.
        let is_baseline = std::mem::take(&mut set.is_baseline);
        let upper = Upper::read(&set.upper, &set.tree)?;
        let (altered, touched) = set.mend(&upper)?;
        set.is_baseline = is_baseline;
        if is_baseline {
            self.built_folders
                .extend(upper.listing.dependencies.iter().chain(&upper.listing.outputs_of_tools).cloned());
        }

        let mut now = upper.listing.ignored.clone();
        now.extend(upper.listing.files.iter().map(|(path, stat)| (path.clone(), *stat)));
        let was_written = |path: &String| {
            now[path].kind() == Kind::File
                && set.seen.get(path) != now.get(path)
                && (!set.tree.owns(path) || altered.contains(path) || touched.contains(path))
        };
        let files = now.keys().filter(|path| was_written(path) && !path.contains('\0'));
        let files =
            files.map(|path| WrittenFile { path: path.clone(), on_disk: set.upper.path_of(path) }).collect();
        let new_files: Vec<_> = upper.new_files(&set.tree).cloned().collect();
        if keep_new_files {
            set.kept.extend(
                new_files.iter().chain(upper.listing.folders.keys()).chain(&upper.listing.reserved).cloned(),
            );
        }
        // What is about to be cleared counts as written again if it comes back, even in the same state.
        now.retain(|path, _| upper.listing.ignored.contains_key(path) || set.kept.contains(path));
        (set.seen, set.left) = (now, Some(upper));

        let unsettled = || altered.iter().chain(&touched).cloned();
        if is_baseline || self.shared_build_output {
            self.stamps = set.stamps.clone();
        }
        self.share(unsettled())?;
        if is_baseline {
            self.unsettled.extend(unsettled());
        }
        Ok((Written { files, altered: altered.into_iter().collect(), git_settings: Vec::new() }, new_files))
    }

    fn edit(&mut self, checkpoint: &Change, tree: &Tree) -> Result<View> {
        // The repairer gets the baseline's build too.
        if let Some(old) = self.gates.take() {
            self.retire(old)?;
        }
        if let Some(old) = self.repairer.take() {
            self.scratch.folder().remove_all(&old.name)?;
        }
        let set = self.make_set(checkpoint, tree.clone())?;
        let view = self.view(&set);
        self.repairer = Some(set);
        view
    }

    fn edited(&mut self, tree: &Tree) -> Result<(Folder, Vec<String>)> {
        let set = self.repairer.as_ref().ok_or_else(|| self.not_set_out())?;
        let (folder, upper) = (Folder::open(set.upper.path())?, Upper::read(&set.upper, tree)?);
        let is_work = |path: &&String| !folders_of(path).any(|folder| self.built_folders.contains(folder));
        let paths: Vec<_> =
            upper.covered.iter().chain(upper.new_files(tree).filter(is_work)).cloned().collect();
        self.share(paths.clone())?;
        Ok((folder, paths))
    }

    fn close(&mut self) -> Result<Vec<Rescued>> {
        Ok(Vec::new())
    }
}

impl Set {
    /// Makes the tree's layer show each covered file again, and gives those altered and those only touched.
    ///
    /// Uncovering the old file is not enough: its old time would pass off what was built from the
    /// command's version as current.
    fn mend(&mut self, upper: &Upper) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
        let (mut altered, mut touched) = (BTreeSet::new(), BTreeSet::new());
        for path in &upper.covered {
            let Some(stat) = upper.listing.files.get(path) else {
                altered.insert(path.clone());
                continue;
            };
            self.stamps.saw(path, stat);
            let found = self.tree.stat(path);
            let same_time = found.is_some_and(|found| {
                (found.modified, found.size, found.mode) == (stat.modified, stat.size, stat.mode)
            });
            if self.tree.is_too_large(path) || stat.is_too_large() {
                altered.extend((!same_time).then(|| path.clone()));
                continue;
            }
            match self
                .upper
                .read_entry(path)?
                .filter(|now| matches!(self.tree.read(path), Ok(Some(own)) if own == *now))
            {
                None => drop(altered.insert(path.clone())),
                // Copied up because it was opened for writing, or linked to.
                Some(_) if same_time => {}
                Some(entry) => {
                    let time = UNIX_EPOCH + Duration::from_nanos(stat.modified.max(0) as u64);
                    layer::put(&self.layer, &self.tree, path, &entry, time)?;
                    touched.insert(path.clone());
                }
            }
        }
        layer::restamp(&self.layer, &self.tree, altered.iter().map(String::as_str), &mut self.stamps)?;
        Ok((altered, touched))
    }
}

/// Whether the baseline's output for a file that `change` deletes could still be used, as `tsc`
/// leaves `dist/old.js`. Cargo, Go and Python never use such output.
fn may_leave_orphans(change: &Change) -> bool {
    let is_safe = |path: &str| [".rs", ".go", ".py", ".md"].iter().any(|ending| path.ends_with(ending));
    change.files().any(|(path, file)| file.after.is_none() && !is_safe(path))
}
