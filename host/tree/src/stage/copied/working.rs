//! One copy, as it goes from command to command and from tree to tree.
//!
//! Each tree starts from the user's ignored files and the compiler output of the baseline's commands, as it
//! does with layers. Compiler output that a candidate or a repairer wrote could be forged, and is removed.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::time::SystemTime;

use mendgate_diff::folders_of;

use super::history;
use super::originals::{Content, Original, Originals, Plan};
use super::packages::Packages;
use super::replica::Replica;
use super::slot::Slot;
use super::survey::Survey;
use crate::error::Result;
use crate::folder::Folder;
use crate::ignored::{Inventory, bytecode_folder};
use crate::scan::{Guide, Stats};
use crate::stage::view_of;
use crate::stamps::{Stamps, wait_until_settled};
use crate::stat::{Kind, Stat};
use crate::tree::FileTree;
use crate::write::{folders_inside_out, remove_if_spent};
use crate::{Project, StageOptions, TreeError, View, Written};

/// Whose commands run in the tree that is set out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum User {
    BaselineGates,
    CandidateGates,
    Repairer,
}

#[derive(Debug)]
pub(super) struct WorkingCopy {
    replica: Replica,
    /// The project's folders, and the user's ignored files.
    ignored: Plan,
    history: Plan,
    objects: Vec<PathBuf>,
    lent: Vec<String>,
    stamps: Stamps,
    /// The own files whose times `stamps` knows.
    stamped: HashSet<String>,
    packages: Packages,
    shown: Shown,
}

/// The tree that is set out, and what its commands have left.
#[derive(Debug)]
struct Shown {
    tree: FileTree,
    user: User,
    state: State,
    /// The files other than its own, as the last command left them.
    seen: Stats,
    /// What `setup` commands added, if any has run.
    kept: Option<BTreeSet<String>>,
    /// Own files whose times a command chose.
    touched: BTreeSet<String>,
}

#[derive(Debug)]
enum State {
    Unused,
    Running,
    /// Not yet undone, since the caller may be reading it.
    Left(Box<Survey>),
}

impl Shown {
    fn new(tree: FileTree, user: User) -> Self {
        Self { tree, user, state: State::Unused, seen: Stats::new(), kept: None, touched: BTreeSet::new() }
    }

    fn keeps(&self, path: &str) -> bool {
        self.kept.as_ref().is_some_and(|kept| kept.contains(path)) && !self.tree.is_in_the_way(path)
    }
}

impl WorkingCopy {
    /// Makes a copy of the project as it was found, out of the last run's if there is one.
    pub fn open(project: &Project, options: &StageOptions) -> Result<Self> {
        let replica =
            Replica::new(project, Slot::claim(project.state(), project.root(), &options.neighbours)?);
        let ignored = Originals::list(project, &replica.relocation, &options.linked)?;
        let (history, objects) = history::borrow(project)?;
        let mut copy = Self {
            objects,
            lent: ignored.lent,
            ignored: ignored.plan,
            history,
            replica,
            stamps: Stamps::default(),
            stamped: HashSet::new(),
            packages: Packages::default(),
            shown: Shown::new(FileTree::found(project), User::CandidateGates),
        };
        let folders = copy.prune()?;
        let own = || project.scanned().files.iter().map(|(path, stat)| (path.as_str(), own_file(stat)));
        let planned = copy.ignored.iter().chain(&copy.history);
        let mut missing: Vec<_> =
            planned.map(|(path, from)| (path.as_str(), from.clone())).chain(own()).collect();
        missing.retain(|(path, from)| {
            !copy.replica.sound.contains_key(*path) && !from.is_folder(folders.get(*path))
        });
        copy.replica.copy(missing)?;

        // What cargo or CMake built in the project holds the project's path, and a folder that all runs share may
        // hold what was built from any version.
        let uses_cmake = copy.ignored.keys().any(|path| path.ends_with("CMakeCache.txt"));
        let endings: &[&str] = if uses_cmake { &[".rs", ".c", ".cc", ".cpp", ".cxx"] } else { &[".rs"] };
        let is_rebuilt = |path: &str| endings.iter().any(|ending| path.ends_with(ending));
        let now = SystemTime::now();
        for (path, original) in own().filter(|(path, _)| options.shared_build_output || is_rebuilt(path)) {
            copy.replica.stamp(path, &original, now)?;
        }
        copy.replica.save_marks()?;
        Ok(copy)
    }

    /// Leaves only what the next run can use.
    pub fn close(mut self) -> Result<()> {
        if !self.replica.slot.is_kept {
            return self.replica.slot.remove(self.shown.tree.project.state());
        }
        self.prune()?;
        self.replica.save_marks()
    }

    fn prune(&mut self) -> Result<Stats> {
        self.packages.discard(&self.replica)?;
        let found = &self.shown.tree.project.scanned().files;
        let planned = |path: &str| self.ignored.get(path).or_else(|| self.history.get(path)).cloned();
        self.replica.prune(|path| found.get(path).map(own_file).or_else(|| planned(path)))
    }

    pub fn show(&mut self, tree: FileTree, user: User) -> Result<()> {
        let survey = self.take_survey()?;
        let present = survey.as_deref().map(|survey| self.leave_tree(survey)).transpose()?;
        let before = std::mem::replace(&mut self.shown, Shown::new(tree, user));
        let step = before.tree.over.reversed().then(&self.shown.tree.over);
        let mut paths = before.touched;
        paths.extend(step.files().map(|(path, _)| path.to_owned()));
        paths.extend(survey.into_iter().flat_map(|survey| survey.altered));
        self.write_own(&paths)?;
        if let Some(present) = present {
            let planned = self.ignored.iter().chain(&self.history);
            restore(&mut self.replica, &self.shown.tree, planned, &present)?;
        }
        if user == User::Repairer {
            self.packages.lend(&self.replica, &self.shown.tree)?;
        }
        Ok(())
    }

    /// Removes what the next tree must not see, and gives what stays.
    fn leave_tree(&mut self, survey: &Survey) -> Result<Stats> {
        let listing = &survey.listing;
        let was_set_up = self.shown.kept.take().is_some();
        match self.shown.user {
            User::BaselineGates if was_set_up => {
                let installed = listing.dependencies.iter().filter(|path| !self.ignored.contains_key(*path));
                self.packages.keep(&self.replica, installed.cloned().collect())?;
            }
            User::Repairer => self.packages.take_back(&self.replica)?,
            _ => {}
        }
        let mut others = self.replica.list(&listing.outermost_ignored)?;
        if self.shown.user == User::BaselineGates {
            let inventory =
                Inventory::take(self.replica.root(), &listing.outermost_ignored, self.shown.tree.rules())?;
            let compiled: HashSet<_> = inventory.compiled.iter().map(String::as_str).collect();
            let is_shared = |(path, stat): &&(String, Stat)| {
                folders_of(path).chain([path.as_str()]).any(|path| compiled.contains(path))
                    || inventory.is_from_build_script(stat)
            };
            self.replica.sound.extend(others.iter().filter(is_shared).cloned());
        }
        others.extend(self.replica.list(&listing.reserved)?);
        self.clear(survey, others)
    }

    /// Undoes what the last command did to the tree's own files and to git's.
    pub fn start(&mut self) -> Result<View> {
        if let Some(survey) = self.take_survey()? {
            let mut reserved = survey.listing.reserved.clone();
            reserved.retain(|path| !self.shown.keeps(path));
            let present = self.clear(&survey, self.replica.list(&reserved)?)?;
            self.write_own(&survey.altered.into_iter().collect())?;
            let Shown { tree, kept, .. } = &self.shown;
            let folders =
                tree.project.scanned().folders.keys().filter_map(|path| self.ignored.get_key_value(path));
            let history = self.history.iter().filter(|_| kept.is_none());
            restore(&mut self.replica, tree, folders.chain(history), &present)?;
        }
        self.shown.state = State::Running;
        let project = &self.shown.tree.project;
        self.replica.make_folder(project.prefix())?;
        wait_until_settled(self.replica.sound.values().chain(self.shown.seen.values()));
        let relocation = Some(self.replica.relocation.clone());
        let reads =
            self.lent.iter().map(|path| project.folder().path_of(path)).chain(self.objects.clone()).collect();
        Ok(View { reads, linked: self.lent.clone(), relocation, ..view_of(self.replica.root(), project) })
    }

    pub fn settle(&mut self, keep_new_files: bool) -> Result<(Written, Vec<String>)> {
        let survey = self.take_survey()?.unwrap_or_default();
        let shown = &mut self.shown;
        let written = survey.written(&self.replica, &self.ignored, &shown.tree, &shown.seen)?;
        let listing = &survey.listing;
        if keep_new_files {
            let added = survey.new_files.iter().chain(listing.folders.keys()).chain(&listing.reserved);
            shown.kept.get_or_insert_default().extend(added.cloned());
        }
        self.replica.sound.extend(survey.touched.iter().map(|path| (path.clone(), listing.files[path])));
        let kept = listing.files.iter().filter(|(path, _)| shown.keeps(path));
        shown.seen = kept.chain(&listing.ignored).map(|(path, stat)| (path.clone(), *stat)).collect();
        let new_files = survey.new_files.clone();
        shown.state = State::Left(survey);
        Ok((written, new_files))
    }

    pub fn remove_ignored(&mut self, paths: &[String]) -> Result<()> {
        let tree = &self.shown.tree;
        let mut ignored = paths.iter().filter(|path| !tree.owns(path) && !tree.owns_below(path));
        ignored.try_for_each(|path| self.replica.root().remove_all(path))
    }

    /// The copy, and each path in it that a repairer may have changed.
    pub fn edited(&mut self) -> Result<(Folder, Vec<String>)> {
        let survey = self.take_survey()?.unwrap_or_default();
        let new_files = survey.new_files.iter().filter(|path| !self.packages.hold(path));
        let paths = survey.altered.iter().chain(new_files).cloned().collect();
        self.shown.state = State::Left(survey);
        Ok((self.replica.root().find("")?.ok_or_else(|| TreeError::moved("."))?, paths))
    }

    /// What the last command did; `None` if there has been none in this tree.
    fn take_survey(&mut self) -> Result<Option<Box<Survey>>> {
        match std::mem::replace(&mut self.shown.state, State::Unused) {
            State::Unused => Ok(None),
            State::Left(survey) => Ok(Some(survey)),
            State::Running => {
                let survey = Survey::take(&self.replica, &self.ignored, &self.shown.tree)?;
                for path in survey.altered.iter().chain(&survey.touched) {
                    let times = self.replica.sound.get(path).filter(|_| self.stamped.insert(path.clone()));
                    times
                        .into_iter()
                        .chain(survey.listing.files.get(path))
                        .for_each(|stat| self.stamps.saw(path, stat));
                }
                self.shown.touched.extend(survey.touched.iter().cloned());
                Ok(Some(Box::new(survey)))
            }
        }
    }

    /// Removes what commands added to the tree, and those of `others` that are not sound. Gives what stays.
    fn clear(&self, survey: &Survey, others: Vec<(String, Stat)>) -> Result<Stats> {
        let (root, shown) = (self.replica.root(), &self.shown);
        let mut present = survey.listing.folders.clone();
        let mut unwanted: Vec<_> =
            survey.new_files.iter().filter(|path| !shown.keeps(path)).cloned().collect();
        for (path, stat) in others {
            match stat.kind() == Kind::Folder || self.replica.sound.get(&path) == Some(&stat) {
                true => drop(present.insert(path, stat)),
                false => unwanted.push(path),
            }
        }
        unwanted.iter().chain(&survey.listing.special).try_for_each(|path| root.remove_file(path))?;
        for folder in unwanted.iter().filter_map(|path| bytecode_folder(path)).collect::<BTreeSet<_>>() {
            root.remove_all(&folder)?;
        }
        let is_planned = |path: &str| {
            matches!(self.ignored.get(path).or_else(|| self.history.get(path)), Some(Original::Folder(_)))
        };
        for (path, _) in present.iter().rev().filter(|(_, stat)| stat.kind() == Kind::Folder) {
            if !is_planned(path) && !shown.tree.needs_folder(path) && !shown.keeps(path) {
                remove_if_spent(root, path)?;
            }
        }
        Ok(present)
    }

    /// Makes each of `paths` what the tree has there, with a fresh stamp.
    fn write_own(&mut self, paths: &BTreeSet<String>) -> Result<()> {
        let tree = &self.shown.tree;
        let mut files = Vec::new();
        for path in paths {
            if let Some(stat) = self.replica.sound.get(path).filter(|_| self.stamped.insert(path.clone())) {
                self.stamps.saw(path, stat);
            }
            if let Some(found) = tree.stat(path).filter(|_| tree.is_too_large(path)) {
                self.replica.copy([(path.as_str(), own_file(found))])?;
            } else if let Some(entry) = tree.read(path)? {
                files.push((path.as_str(), entry));
            } else if !tree.owns_below(path) {
                self.replica.root().remove_all(path)?;
            }
        }
        let stamp = self.stamps.take(files.iter().map(|(path, entry)| (*path, entry)));
        for (path, entry) in &files {
            self.stamped.insert((*path).to_owned());
            self.replica.write(path, entry, tree.stat(path), stamp)?;
        }
        let found = FileTree::found(&tree.project);
        let was_bare = |folder: &str| self.ignored.contains_key(folder) && !found.owns_below(folder);
        let mut emptied =
            folders_inside_out(paths.iter()).filter(|folder| !tree.needs_folder(folder) && !was_bare(folder));
        emptied.try_for_each(|folder| remove_if_spent(self.replica.root(), folder))
    }
}

fn own_file(found: &Stat) -> Original {
    Original::File(*found, Content::Data)
}

/// Puts back those of `planned` that are missing or changed, where `tree` leaves room. `present` is known to be sound.
fn restore<'a>(
    replica: &mut Replica,
    tree: &FileTree,
    planned: impl Iterator<Item = (&'a String, &'a Original)>,
    present: &Stats,
) -> Result<()> {
    let found = FileTree::found(&tree.project);
    let mut missing = Vec::new();
    for (path, original) in planned {
        let is_wanted = match original {
            // A folder goes with its last file, as it would in git. Left there, Python would import it.
            Original::Folder(_) => {
                !original.is_folder(present.get(path)) && (tree.needs_folder(path) || !found.owns_below(path))
            }
            // The user's version may not fit the rest of the output, and its tool makes it again.
            Original::File(_, Content::Compiled) => false,
            _ if present.get(path).is_some_and(|stat| stat.kind() != Kind::Folder) => false,
            _ => {
                let now = replica.root().stat(path)?;
                (now.is_none() || now.as_ref() != replica.sound.get(path)) && !tree.owns_below(path)
            }
        };
        if is_wanted && !folders_of(path).chain([path.as_str()]).any(|path| tree.owns(path)) {
            missing.push((path.as_str(), original.clone()));
        }
    }
    replica.copy(missing)
}
