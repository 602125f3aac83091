//! The stage in a copy. The project is only read, and any number of stages can share it.

mod history;
mod originals;
mod packages;
mod replica;
mod slot;
mod survey;
mod working;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use mendgate_diff::{Change, Entry, Mode};
pub(crate) use slot::remove_copies;

use super::StageBackend;
use crate::error::Result;
use crate::folder::Folder;
use crate::tree::FileTree;
use crate::{Project, Rescued, StageOptions, TreeError, View, Written};
use working::{User, WorkingCopy};

#[derive(Debug)]
pub(super) struct Copied {
    project: Project,
    options: StageOptions,
    /// Made for the first command, since a run that only waits for approval needs none.
    copy: Option<WorkingCopy>,
}

impl Copied {
    pub fn new(project: &Project, options: &StageOptions) -> Self {
        Self { project: project.clone(), options: options.clone(), copy: None }
    }

    fn set_out(&mut self, tree: FileTree, user: User) -> Result<()> {
        if self.copy.is_none() {
            self.copy = Some(WorkingCopy::open(&self.project, &self.options)?);
        }
        self.with_copy(|copy| copy.show(tree, user))
    }

    /// After a failure nobody knows what the copy holds, so it is let go, and the next tree opens it anew.
    fn with_copy<T>(&mut self, work: impl FnOnce(&mut WorkingCopy) -> Result<T>) -> Result<T> {
        let mut copy = self.copy.take().ok_or_else(|| TreeError::BadFolder {
            path: self.project.root().to_owned(),
            reason: "no tree is set out".into(),
        })?;
        let done = work(&mut copy)?;
        self.copy = Some(copy);
        Ok(done)
    }
}

impl StageBackend for Copied {
    fn show(&mut self, change: &Change, tree: FileTree) -> Result<()> {
        self.set_out(tree, if change.is_empty() { User::BaselineGates } else { User::CandidateGates })
    }

    fn start(&mut self) -> Result<View> {
        self.with_copy(WorkingCopy::start)
    }

    fn settle(&mut self, keep_new_files: bool) -> Result<(Written, Vec<String>)> {
        self.with_copy(|copy| copy.settle(keep_new_files))
    }

    fn remove_ignored(&mut self, paths: &[String]) -> Result<()> {
        self.with_copy(|copy| copy.remove_ignored(paths))
    }

    fn edit(&mut self, _checkpoint: &Change, tree: &FileTree) -> Result<View> {
        self.set_out(tree.clone(), User::Repairer)?;
        self.start()
    }

    fn edited(&mut self, _tree: &FileTree) -> Result<(Folder, Vec<String>)> {
        self.with_copy(WorkingCopy::edited)
    }

    fn close(&mut self) -> Result<Vec<Rescued>> {
        // What cannot be cleared now is cleared by the next run, and is no reason to fail this one.
        let _ = self.copy.take().map(WorkingCopy::close);
        Ok(Vec::new())
    }
}

fn link_to(target: &Path) -> Entry {
    Entry { bytes: target.as_os_str().as_bytes().into(), mode: Mode::Symlink }
}
