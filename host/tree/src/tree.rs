//! One version of the project: the files as they were found, seen through a change.

use mendgate_diff::{Change, Entry, MAX_CHANGE_BYTES, PathProblem, check_path, folders_of};

use crate::error::Result;
use crate::folder::below;
use crate::rules::Rules;
use crate::scan::Guide;
use crate::stat::Stat;
use crate::{Project, TreeError};

#[derive(Clone, Debug)]
pub(crate) struct FileTree {
    pub project: Project,
    /// From the disk as it was found to this tree.
    pub over: Change,
}

impl FileTree {
    pub fn found(project: &Project) -> Self {
        Self { project: project.clone(), over: Change::default() }
    }

    pub fn baseline(project: &Project) -> Self {
        let over = project.scanned().absent.then(&project.working_change().reversed());
        Self { project: project.clone(), over }
    }

    /// The baseline plus `change`, which must have been made from it.
    pub fn candidate(project: &Project, change: &Change) -> Result<Self> {
        let baseline = Self::baseline(project);
        let tree = Self { project: project.clone(), over: baseline.over.then(change) };
        let mut moved = Vec::new();
        for (path, file) in change.files() {
            check(path)?;
            if baseline.read(path)? != file.before {
                moved.push(path.to_owned());
            } else if file.before.is_none() {
                tree.check_new_file(path)?;
            }
        }
        if moved.is_empty() { Ok(tree) } else { Err(TreeError::Moved { paths: moved }) }
    }

    fn check_new_file(&self, path: &str) -> Result<()> {
        let was_found = self.stat(path).is_some() || self.project.scanned().absent.get(path).is_some();
        let is_tracked =
            self.project.scanned().repositories.of(path).is_some_and(|holder| holder.tracks(path))
                && !self.rules().is_in_reserved(path);
        if !was_found && !is_tracked && self.rules().hides_file(path, |path| self.owns(path)) {
            let reason = "it is ignored, or is a tool's own output; leave it out, or `git add -f` it first";
            return Err(TreeError::unsupported(path, reason));
        }
        if let Some(file) = folders_of(path).find(|folder| self.owns(folder)) {
            return Err(TreeError::unsupported(path, format!("`{file}` is a file or a link, not a folder")));
        }
        if self.owns_below(path) {
            return Err(TreeError::unsupported(path, "a folder with files in it has that name"));
        }
        Ok(())
    }

    /// The state in which the file was found on disk, if it was.
    pub fn stat(&self, path: &str) -> Option<&Stat> {
        self.project.scanned().files.get(path)
    }

    pub fn read(&self, path: &str) -> Result<Option<Entry>> {
        self.over.get(path).map_or_else(|| self.project.read_found(path), |file| Ok(file.after.clone()))
    }

    /// Whether the file is one that cannot be held in memory, and so cannot be compared or written.
    pub fn is_too_large(&self, path: &str) -> bool {
        self.over.get(path).is_none() && self.stat(path).is_some_and(Stat::is_too_large)
    }

    /// Every file, in no order.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let found = self.project.scanned().files.keys().filter(|path| self.over.get(path).is_none());
        found
            .map(String::as_str)
            .chain(self.over.files().filter(|(_, f)| f.after.is_some()).map(|(path, _)| path))
    }

    /// Every file below `folder`, in no order.
    pub fn below<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a str> {
        let found = self.project.scanned().files.range(below(folder)).map(|(path, _)| path.as_str());
        let changed = self.over.under(folder).filter(|(_, file)| file.after.is_some());
        changed.map(|(path, _)| path).chain(found.filter(|path| self.over.get(path).is_none()))
    }

    /// Whether a file at `path` would stand where this tree needs a folder, or below one of its files.
    pub fn is_in_the_way(&self, path: &str) -> bool {
        self.owns_below(path) || folders_of(path).any(|above| self.owns(above))
    }

    /// Whether `folder` must exist: it has files, or commands start in it.
    pub fn needs_folder(&self, folder: &str) -> bool {
        let prefix = self.project.prefix();
        self.owns_below(folder) || folders_of(prefix).chain([prefix]).any(|start| start == folder)
    }
}

impl Guide for FileTree {
    fn rules(&self) -> &Rules {
        &self.project.scanned().rules
    }

    fn owns(&self, path: &str) -> bool {
        self.over.get(path).map_or_else(|| self.stat(path).is_some(), |file| file.after.is_some())
    }

    fn owns_below(&self, folder: &str) -> bool {
        self.below(folder).next().is_some()
    }

    fn expected(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(self.project.scanned().files.keys().map(String::as_str))
    }
}

pub(crate) fn check(path: &str) -> Result<()> {
    check_path(path).map_err(|problem| match problem {
        PathProblem::Malformed if path.contains('\0') => {
            TreeError::unsupported(path, "its name is not UTF-8; rename it, or list it in .git/info/exclude")
        }
        problem => TreeError::unsupported(path, problem.to_string()),
    })
}

/// A change that is being read from disk, kept within the limits on paths and size.
#[derive(Default)]
pub(crate) struct ChangeBuilder {
    change: Change,
    bytes: usize,
}

impl ChangeBuilder {
    pub fn set(&mut self, path: &str, before: Option<Entry>, after: Option<Entry>) -> Result<()> {
        if before == after {
            return Ok(());
        }
        check(path)?;
        self.bytes += before.iter().chain(&after).map(|entry| entry.bytes.len()).max().unwrap_or(0);
        if self.bytes > MAX_CHANGE_BYTES {
            let limit = MAX_CHANGE_BYTES >> 20;
            let reason =
                format!("with it the change passes {limit} MiB; list generated files in .git/info/exclude");
            return Err(TreeError::unsupported(path, reason));
        }
        self.change.set(path, before, after);
        Ok(())
    }

    pub fn into_change(self) -> Change {
        self.change
    }
}
