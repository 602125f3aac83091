//! The layered stage. From the top down, a command sees:
//!
//! 1. an upper layer, born empty with its tree;
//! 2. the tree's layer: the change, freshly stamped;
//! 3. build layers: the compiler output that the baseline's commands wrote;
//! 4. for a repairer alone, the packages that the baseline's `setup` installed;
//! 5. the base layer, which turns the disk into the baseline;
//! 6. the project.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mendgate_diff::{Change, folders_of};

use super::upper::Upper;
use super::{StageBackend, layer, view_of};
use crate::error::Result;
use crate::folder::{Folder, split};
use crate::ignored::{Inventory, bytecode_folder};
use crate::rules::is_tool_cache;
use crate::scan::{Guide, Stats};
use crate::stamps::Stamps;
use crate::stat::{Kind, Stat};
use crate::state::Scratch;
use crate::tree::FileTree;
use crate::{Layers, Project, Rescued, StageOptions, TreeError, View, Written, WrittenFile, stored};

/// Each layer makes every lookup a little slower, and the first holds nearly all of the build.
const MAX_BUILD_LAYERS: usize = 4;
/// What no command needs from an earlier one, and is quickly made again. `.coverage` is no such cache.
const SLIGHT_CACHES: [&str; 4] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"];

#[derive(Debug)]
pub(super) struct Layered {
    baseline: FileTree,
    common: Arc<Common>,
    /// Whether it only borrows another stage's build layers. Two builds made apart may not fit together.
    is_beside: bool,
    shared_build_output: bool,
    base: Option<PathBuf>,
    /// Top first.
    builds: Vec<PathBuf>,
    /// The layer of packages. No `setup` runs in a repairer's tree, and without them it could not run the tests.
    packages: Option<PathBuf>,
    /// Folders in the lower layers that only their content shows to be a tool's.
    built_folders: BTreeSet<String>,
    /// The times that visible build output may have seen.
    stamps: Stamps,
    /// Paths of which visible build output may have seen another version. Every tree stamps them.
    unsettled: BTreeSet<String>,
    gates: Option<Set>,
    repairer: Option<Set>,
}

/// What a stage has in common with those beside it.
#[derive(Debug)]
struct Common {
    scratch: Scratch,
    sets_made: AtomicUsize,
    built: Mutex<Built>,
}

/// The first stage's build layers, with what a tree must know to use them.
#[derive(Clone, Debug, Default)]
struct Built {
    layers: Vec<PathBuf>,
    stamps: Stamps,
    unsettled: BTreeSet<String>,
}

/// The layers of one tree.
#[derive(Debug)]
struct Set {
    name: String,
    tree: FileTree,
    is_baseline: bool,
    lowers: Vec<PathBuf>,
    layer: Folder,
    upper: Folder,
    stamps: Stamps,
    /// The files in `upper` when the last command ended.
    seen: Stats,
    /// Whether a `setup` command has run.
    is_set_up: bool,
    /// What `setup` commands added.
    kept: BTreeSet<String>,
    /// What the last command left, to be cleared once the caller has read it.
    left: Option<Upper>,
}

impl Layered {
    pub fn new(project: &Project, options: &StageOptions) -> Result<Self> {
        let state = project.state();
        let common =
            Common { scratch: state.scratch()?, sets_made: AtomicUsize::new(0), built: Mutex::default() };
        let mut stage = Self::bare(FileTree::baseline(project), Arc::new(common));
        stage.shared_build_output = options.shared_build_output;
        if stage.shared_build_output {
            stage.unsettled = stored::load(&state.folder, &state.name("unsettled"))?.unwrap_or_default();
        }
        if !stage.baseline.over.is_empty() {
            let base = stage.common.scratch.folder().make("base")?;
            let paths: Vec<_> = stage.baseline.over.files().map(|(path, _)| path.to_owned()).collect();
            let all = paths.iter().map(String::as_str).collect();
            layer::fill(&base, &stage.baseline, &FileTree::found(project), &all, &mut stage.stamps)?;
            stage.base = Some(base.path().to_owned());
            stage.share(paths)?;
        }
        stage.lend_builds();
        Ok(stage)
    }

    fn bare(baseline: FileTree, common: Arc<Common>) -> Self {
        Self {
            baseline,
            common,
            is_beside: false,
            shared_build_output: false,
            base: None,
            builds: Vec::new(),
            packages: None,
            built_folders: BTreeSet::new(),
            stamps: Stamps::default(),
            unsettled: BTreeSet::new(),
            gates: None,
            repairer: None,
        }
    }

    fn built(&self) -> MutexGuard<'_, Built> {
        self.common.built.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lend_builds(&self) {
        *self.built() = Built {
            layers: self.builds.clone(),
            stamps: self.stamps.clone(),
            unsettled: self.unsettled.clone(),
        };
    }

    fn borrow_builds(&mut self) {
        let Built { layers, stamps, unsettled } = self.built().clone();
        (self.builds, self.stamps, self.unsettled) = (layers, stamps, unsettled);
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

    fn make_set(&mut self, change: &Change, tree: FileTree, packages: Option<PathBuf>) -> Result<Set> {
        self.share(change.files().map(|(path, _)| path.to_owned()))?;
        if self.is_beside {
            self.borrow_builds();
        }
        let name = (self.common.sets_made.fetch_add(1, Ordering::Relaxed) + 1).to_string();
        let folder = self.common.scratch.folder().make(&name)?;
        let layer = folder.make("layer")?;
        let upper = folder.make("upper")?;
        layer::match_permissions(&upper, &tree, "")?;

        let mut stamps = self.stamps.clone();
        let paths =
            change.files().map(|(path, _)| path).chain(self.unsettled.iter().map(String::as_str)).collect();
        layer::fill(&layer, &tree, &self.baseline, &paths, &mut stamps)?;
        if self.shared_build_output || change.is_empty() {
            self.stamps = stamps.clone();
        }
        let below = self.builds.iter().chain(&packages).chain(&self.base).cloned();
        Ok(Set {
            lowers: [layer.path().to_owned()].into_iter().chain(below).collect(),
            is_baseline: change.is_empty(),
            is_set_up: false,
            seen: Stats::new(),
            kept: BTreeSet::new(),
            left: None,
            name,
            tree,
            layer,
            upper,
            stamps,
        })
    }

    fn view(&self, set: &Set) -> Result<View> {
        // A work folder that a `volatile` mount has used cannot be mounted again.
        let work = format!("{}/work", set.name);
        self.common.scratch.folder().remove_all(&work)?;
        let work = self.common.scratch.folder().make(&work)?.path().to_owned();
        let layers = Layers { lowers: set.lowers.clone(), upper: set.upper.path().to_owned(), work };
        let project = &self.baseline.project;
        Ok(View { layers: Some(layers), ..view_of(project.folder(), project) })
    }

    /// Removes a tree's layers, but keeps the baseline's compiler output for the trees to come.
    fn retire(&mut self, set: Set) -> Result<()> {
        if set.is_baseline && !self.is_beside {
            let listing = Upper::read(&set.upper, &set.tree)?.listing;
            if self.builds.len() < MAX_BUILD_LAYERS {
                let compiled = set.compiler_output(&listing.outermost_ignored)?;
                let layer = self.move_to_new_layer(&set, "build", &compiled)?;
                self.builds.splice(..0, layer);
            }
            if set.is_set_up && self.packages.is_none() {
                self.packages = self.move_to_new_layer(&set, "packages", &listing.dependencies)?;
            }
            self.lend_builds();
        }
        self.common.scratch.folder().remove_all(&set.name)
    }

    /// Moves `paths` out of a tree's upper layer, and gives the layer made of them if there are any.
    fn move_to_new_layer(&self, set: &Set, kind: &str, paths: &[String]) -> Result<Option<PathBuf>> {
        if paths.is_empty() {
            return Ok(None);
        }
        let new = self.common.scratch.folder().make(&format!("{kind}-{}", set.name))?;
        for path in paths {
            let (parent, name) = split(path);
            // A command may have made the folder read-only.
            set.upper.set_permissions(parent, 0o755)?;
            set.upper.rename(path, &layer::make_folder(&new, &set.tree, parent)?, name)?;
        }
        Ok(Some(new.path().to_owned()))
    }

    fn not_set_out(&self) -> TreeError {
        TreeError::BadFolder {
            path: self.common.scratch.folder().path().to_owned(),
            reason: "no tree is set out".into(),
        }
    }
}

impl StageBackend for Layered {
    fn show(&mut self, change: &Change, tree: FileTree) -> Result<()> {
        self.put_away()?;
        self.gates = Some(self.make_set(change, tree, None)?);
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
        let files: Vec<_> =
            files.map(|path| WrittenFile { path: path.clone(), on_disk: set.upper.path_of(path) }).collect();
        let overwritten = set.overwritten(&files, &upper)?;
        let new_files: Vec<_> = upper.new_files(&set.tree).cloned().collect();
        if keep_new_files {
            set.is_set_up = true;
            set.kept.extend(
                new_files.iter().chain(upper.listing.folders.keys()).chain(&upper.listing.reserved).cloned(),
            );
        }
        // What is about to be cleared counts as written again if it comes back, even in the same state.
        now.retain(|path, _| upper.listing.ignored.contains_key(path) || set.kept.contains(path));
        set.seen = now;
        set.left = Some(upper);

        let unsettled = || altered.iter().chain(&touched).cloned();
        if is_baseline || self.shared_build_output {
            self.stamps = set.stamps.clone();
        }
        self.share(unsettled())?;
        if is_baseline {
            self.unsettled.extend(unsettled());
        }
        Ok((
            Written { files, overwritten, altered: altered.into_iter().collect(), git_settings: Vec::new() },
            new_files,
        ))
    }

    fn remove_ignored(&mut self, paths: &[String]) -> Result<()> {
        let set = self.gates.as_ref().ok_or_else(|| self.not_set_out())?;
        let is_clear = |path: &&String| !set.tree.owns(path) && !set.tree.is_in_the_way(path);
        for path in paths.iter().filter(is_clear) {
            let (parent, name) = split(path);
            set.upper.remove_all(path)?;
            if set.layer.stat(path)?.is_none() {
                layer::whiteout(&layer::make_folder(&set.layer, &set.tree, parent)?, name)?;
            }
        }
        Ok(())
    }

    fn edit(&mut self, checkpoint: &Change, tree: &FileTree) -> Result<View> {
        // The repairer gets the baseline's build too.
        self.put_away()?;
        if let Some(old) = self.repairer.take() {
            self.common.scratch.folder().remove_all(&old.name)?;
        }
        let set = self.make_set(checkpoint, tree.clone(), self.packages.clone())?;
        let view = self.view(&set);
        self.repairer = Some(set);
        view
    }

    fn edited(&mut self, tree: &FileTree) -> Result<(Folder, Vec<String>)> {
        let set = self.repairer.as_ref().ok_or_else(|| self.not_set_out())?;
        let folder = Folder::open(set.upper.path())?;
        let upper = Upper::read(&set.upper, tree)?;
        let is_work = |path: &&String| !folders_of(path).any(|folder| self.built_folders.contains(folder));
        let paths: Vec<_> =
            upper.covered.iter().chain(upper.new_files(tree).filter(is_work)).cloned().collect();
        self.share(paths.clone())?;
        Ok((folder, paths))
    }

    fn close(&mut self) -> Result<Vec<Rescued>> {
        // The scratch folder lasts as long as the first stage, and a repairer may have built a lot.
        if let Some(set) = self.repairer.take().filter(|_| self.is_beside) {
            self.common.scratch.folder().remove_all(&set.name)?;
        }
        Ok(Vec::new())
    }

    fn beside(&self) -> Option<Box<dyn StageBackend>> {
        let beside = Self {
            is_beside: true,
            base: self.base.clone(),
            packages: self.packages.clone(),
            built_folders: self.built_folders.clone(),
            ..Self::bare(self.baseline.clone(), self.common.clone())
        };
        (!self.shared_build_output).then(|| Box::new(beside) as _)
    }

    fn put_away(&mut self) -> Result<()> {
        self.gates.take().map_or(Ok(()), |old| self.retire(old))
    }

    fn has_traces(&self) -> Result<bool> {
        let Some(set) = &self.gates else { return Ok(false) };
        let Some(left) = set.left.as_ref().filter(|_| !set.is_set_up) else { return Ok(set.is_set_up) };
        let inventory = Inventory::take(&set.upper, &left.listing.outermost_ignored, set.tree.rules())?;
        // The layer has a folder of the project's only because of something in it.
        let is_copied_up = |path: &str, stat: &Stat| {
            stat.kind() == Kind::Folder && matches!(set.tree.project.folder().find(path), Ok(Some(_)))
        };
        let data = inventory.data.iter().filter(|(path, stat)| !is_copied_up(path, stat));
        let mut written = data.map(|(path, _)| path).chain(&inventory.compiled);
        Ok(written.any(|path| !path.split('/').any(|name| SLIGHT_CACHES.contains(&name))))
    }
}

impl Set {
    /// Gives [`Written::overwritten`] for the `files` that a command wrote.
    fn overwritten(&self, files: &[WrittenFile], upper: &Upper) -> Result<Vec<String>> {
        let mut outermost = upper.listing.outermost_ignored.clone();
        outermost.retain(|path| !upper.listing.dependencies.contains(path));
        let inventory = Inventory::take(&self.upper, &outermost, self.tree.rules())?;
        let is_data = |path: &str| {
            !is_tool_cache(path)
                && inventory.data.get(path).is_some_and(|stat| !inventory.is_from_build_script(stat))
        };
        let is_users = |path: &str| matches!(self.tree.project.folder().stat(path), Ok(Some(stat)) if stat.kind() == Kind::File);
        Ok(files
            .iter()
            .map(|file| &file.path)
            .filter(|path| is_data(path) && is_users(path))
            .cloned()
            .collect())
    }

    /// The compiler output in the upper layer that other trees may use.
    fn compiler_output(&self, outermost_ignored: &[String]) -> Result<Vec<String>> {
        let inventory = Inventory::take(&self.upper, outermost_ignored, self.tree.rules())?;
        let data = &inventory.data;
        let mut compiled = inventory.compiled.clone();
        let generated = data.iter().filter(|(_, stat)| inventory.is_from_build_script(stat));
        compiled.extend(generated.map(|(path, _)| path.clone()));
        let of_generated_source: BTreeSet<_> = data.keys().filter_map(|path| bytecode_folder(path)).collect();
        // Bytecode must not bring a folder with it, which Python would import as an empty package.
        let is_in_every_tree = |folder: &str| {
            self.tree.owns_below(folder) || matches!(self.tree.project.folder().find(folder), Ok(Some(_)))
        };
        compiled.retain(|path| {
            let folder = split(path).0;
            !path.ends_with(".pyc")
                || (!of_generated_source.contains(folder) && is_in_every_tree(split(folder).0))
        });
        Ok(compiled)
    }

    /// Makes the tree's layer show each covered file again, and gives those altered and those only touched.
    ///
    /// Uncovering the old file is not enough: its old time would pass off what was built from the
    /// command's version as current.
    fn mend(&mut self, upper: &Upper) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
        let mut altered = BTreeSet::new();
        let mut touched = BTreeSet::new();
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
                    layer::put(&self.layer, &self.tree, path, &entry, stat.modified_time())?;
                    touched.insert(path.clone());
                }
            }
        }
        layer::restamp(&self.layer, &self.tree, altered.iter().map(String::as_str), &mut self.stamps)?;
        Ok((altered, touched))
    }
}
