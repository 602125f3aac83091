//! What a caller chooses when it opens a project or a stage.

use std::path::PathBuf;

/// What changes are measured from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BaselineSource {
    /// The files as they are now, uncommitted work included.
    Disk,
    /// The commit that is checked out.
    Head,
    /// The merge base of this revision and `HEAD`.
    MergeBase(String),
    /// The first parent of this commit, for judging [what that changed](crate::Project::change_of). Uncommitted
    /// work is no part of it, and all that is ignored today stays, as what the tests need installed.
    ParentOf(String),
    /// The files as an earlier [`Project::freeze`](crate::Project::freeze) into this folder found them.
    Frozen(PathBuf),
}

/// How a [`TreeStage`](crate::TreeStage) shows a tree to a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// As layers for an overlay mount. The project is never written, and runs share it.
    #[default]
    Layered,
    /// In a copy that is kept in the state folder. The project is never written, and runs share it.
    Copied,
    /// By writing it into the project, under a journal. The run has the project to itself.
    InPlace,
}

/// How to open a project.
#[derive(Clone, Debug)]
pub struct Options {
    /// A private folder outside the project for scratch and journals, made if need be. Give the same
    /// one to every run: that is how a killed run's journal is found.
    pub state: PathBuf,
    /// The form that stages will take, which decides whether other runs may share the project.
    pub form: Form,
    /// Where runs are stored, if not in `.mendgate`. It is ignored like `.mendgate`.
    pub runs: Option<PathBuf>,
    /// Whether to wait for a run that holds the project, or to answer [`TreeError::Busy`](crate::TreeError).
    pub wait: bool,
}

impl Options {
    /// The layered form, waiting for other runs.
    pub fn new(state: impl Into<PathBuf>) -> Self {
        Self { state: state.into(), form: Form::default(), runs: None, wait: true }
    }
}

/// How to run a stage.
#[derive(Clone, Debug, Default)]
pub struct StageOptions {
    /// Commands may keep build output outside the project, so every tree sees every other's.
    pub shared_build_output: bool,
    /// In place, where [`Rescued`](crate::Rescued) files go. By default, a folder in [`Options::state`].
    pub rescue: Option<PathBuf>,
    /// In a copy, the paths that are links to the project's own, so that writes there are real.
    pub linked: Vec<String>,
    /// What commands may reach outside the project. A copy gets links to those that lie near it.
    pub neighbours: Vec<PathBuf>,
}
