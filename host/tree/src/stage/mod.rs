//! Showing a tree to one command at a time, and finding out what the command did.

mod copied;
mod in_place;
mod layer;
mod layered;
mod upper;

use std::collections::BTreeSet;

use mendgate_diff::Change;

use crate::error::Result;
use crate::folder::Folder;
use crate::tree::{ChangeBuilder, FileTree};
use crate::{Form, Project, Rescued, StageOptions, TreeError, View, Written};
use copied::Copied;
pub(crate) use copied::remove_copies;
use in_place::InPlace;
use layered::Layered;

/// Shows the baseline plus a change to one command at a time.
#[derive(Debug)]
pub struct TreeStage {
    project: Project,
    backend: Box<dyn StageBackend>,
    /// The change that was last checked out.
    shown: Option<Change>,
    /// Set from a checkout until it is settled.
    running: bool,
    /// The checkpoint that a repairer was given, until it is captured.
    editing: Option<(Change, FileTree)>,
    /// New files that the baseline's own commands made.
    litter: BTreeSet<String>,
}

/// What the forms of a stage do differently.
trait StageBackend: std::fmt::Debug + Send + Sync {
    /// Sets out the baseline plus `change`, which is `tree`.
    fn show(&mut self, change: &Change, tree: FileTree) -> Result<()>;
    /// Readies the tree that is set out for a command.
    fn start(&mut self) -> Result<View>;
    /// Undoes what the command did to the tree's own files, and gives the new files that it made too.
    fn settle(&mut self, keep_new_files: bool) -> Result<(Written, Vec<String>)>;
    fn remove_ignored(&mut self, paths: &[String]) -> Result<()>;
    fn edit(&mut self, checkpoint: &Change, tree: &FileTree) -> Result<View>;
    /// The folder that holds the repairer's work, and each path of the project that it may have changed.
    fn edited(&mut self, tree: &FileTree) -> Result<(Folder, Vec<String>)>;
    fn close(&mut self) -> Result<Vec<Rescued>>;
    fn beside(&self) -> Option<Box<dyn StageBackend>> {
        None
    }
    fn put_away(&mut self) -> Result<()> {
        Ok(())
    }
    fn has_traces(&self) -> Result<bool> {
        Ok(true)
    }
}

impl TreeStage {
    /// A stage of the form that the project was opened for. A run can hold any number at once, each with a
    /// tree of its own, unless it works in place.
    pub fn new(project: &Project, options: &StageOptions) -> Result<Self> {
        let backend: Box<dyn StageBackend> = match project.form() {
            Form::Layered => Box::new(Layered::new(project, options)?),
            Form::Copied => Box::new(Copied::new(project, options)),
            Form::InPlace => Box::new(InPlace::new(project, options)?),
        };
        Ok(Self::of(project, backend))
    }

    fn of(project: &Project, backend: Box<dyn StageBackend>) -> Self {
        Self {
            project: project.clone(),
            backend,
            shown: None,
            running: false,
            editing: None,
            litter: BTreeSet::new(),
        }
    }

    /// A stage for commands that run at the same time as this one's. It writes nothing until its first checkout, and
    /// each of its trees starts from what this stage has built on the baseline and left. Only layers can be shared so,
    /// and not with [`StageOptions::shared_build_output`]. A repairer's tree on it has the packages that this stage has
    /// by now.
    pub fn beside(&self) -> Option<Self> {
        let mut beside = Self::of(&self.project, self.backend.beside()?);
        beside.litter.clone_from(&self.litter);
        Some(beside)
    }

    /// Leaves the tree that is checked out, as the next checkout of another would.
    pub fn put_away(&mut self) -> Result<()> {
        self.finish_command(false)?;
        self.shown = None;
        self.backend.put_away()
    }

    /// Whether the next command in the settled tree may find something that it would not find in a fresh one, other
    /// than caches that only save a little time.
    pub fn has_traces(&self) -> bool {
        self.backend.has_traces().unwrap_or(true)
    }

    /// Sets out the baseline plus `change` for a gate.
    pub fn checkout(&mut self, change: &Change) -> Result<View> {
        self.finish_command(false)?;
        let fresh = self.shown.as_ref() != Some(change);
        let tree = fresh.then(|| FileTree::candidate(&self.project, change)).transpose()?;
        self.shown = None;
        if let Some(tree) = tree {
            self.backend.show(change, tree)?;
        }
        let view = View { fresh, ..self.backend.start()? };
        self.shown = Some(change.clone());
        self.running = true;
        Ok(view)
    }

    /// Reports what the command did. This tree's later commands see its own files as they should be, and
    /// of what was added only the ignored files. Other trees see only the compiler output among those.
    pub fn settle(&mut self, _view: View) -> Result<Written> {
        self.finish_command(false)
    }

    /// As `settle`, but the new files of a `setup` command stay for this tree's later commands.
    pub fn settle_setup(&mut self, _view: View) -> Result<Written> {
        self.finish_command(true)
    }

    /// Settles a checkout that its caller gave up on, if there is one. In place, that must come before the run's
    /// folder is written again, or the write would be taken for the command's.
    pub fn abandon(&mut self) -> Result<()> {
        self.finish_command(false).map(drop)
    }

    fn finish_command(&mut self, keep_new_files: bool) -> Result<Written> {
        if !self.running {
            return Ok(Written::default());
        }
        let settled = self.backend.settle(keep_new_files);
        // No command may run on a tree that was not mended: layers are dropped, and in place the next call tries again.
        self.running = settled.is_err() && self.project.form() == Form::InPlace;
        let (mut written, new_files) = settled.inspect_err(|_| self.shown = None)?;
        if self.shown.as_ref().is_some_and(Change::is_empty) {
            self.litter.extend(new_files);
        }
        written.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        written.altered.sort_unstable();
        Ok(written)
    }

    /// Takes ignored files and folders, such as those that were [overwritten](Written::overwritten), out of the tree
    /// that is checked out. Other trees, and the user, keep them.
    pub fn remove_ignored(&mut self, paths: &[String]) -> Result<()> {
        self.finish_command(false)?;
        self.backend.remove_ignored(paths)
    }

    /// Sets out the baseline plus `checkpoint` for a repairer.
    pub fn edit(&mut self, checkpoint: &Change) -> Result<View> {
        self.finish_command(false)?;
        let tree = FileTree::candidate(&self.project, checkpoint)?;
        self.shown = None;
        let view = self.backend.edit(checkpoint, &tree)?;
        self.editing = Some((checkpoint.clone(), tree));
        Ok(view)
    }

    /// From the baseline to what the repairer left.
    pub fn capture(&mut self, view: View) -> Result<Change> {
        let Some((checkpoint, tree)) = self.editing.take() else {
            return Err(TreeError::BadFolder {
                path: view.root,
                reason: "it was not set out by `edit`".into(),
            });
        };
        let (folder, paths) = self.backend.edited(&tree)?;
        let mut edits = ChangeBuilder::default();
        for path in paths {
            edits.set(&path, tree.read(&path)?, folder.read_entry(&path)?)?;
        }
        Ok(checkpoint.then(&edits.into_change()))
    }

    /// `change` without the new files that the baseline's own commands also made.
    pub fn without_litter(&self, change: &Change) -> Change {
        let mut kept = change.clone();
        for (path, _) in
            change.files().filter(|(path, file)| file.before.is_none() && self.litter.contains(*path))
        {
            kept.set(path, None, None);
        }
        kept
    }

    /// Puts the user's tree back now, and lists what was rescued. Dropping does the same in silence.
    pub fn close(mut self) -> Result<Vec<Rescued>> {
        self.shut()
    }

    fn shut(&mut self) -> Result<Vec<Rescued>> {
        let settled =
            if self.project.form() == Form::InPlace { self.finish_command(false).map(drop) } else { Ok(()) };
        self.running = false;
        let rescued = self.backend.close()?;
        settled.map(|()| rescued)
    }
}

impl Drop for TreeStage {
    fn drop(&mut self) {
        // What cannot be undone now stays in the journal, for the next run.
        let _ = self.shut();
    }
}

/// A view of `root`, with nothing mounted over it.
fn view_of(root: &Folder, project: &Project) -> View {
    View {
        root: root.path().to_owned(),
        cwd: root.path_of(project.prefix()),
        layers: None,
        fresh: true,
        reads: Vec::new(),
        linked: Vec::new(),
        relocation: None,
    }
}
