//! The project's files: what the baseline holds, how a command is shown the baseline plus a change,
//! and how a fix is written for good. All calls block, and every type is `Send` and `Sync`.
//!
//! ```no_run
//! use mendgate_tree::{BaselineSource, Options, Project, TreeStage, StageOptions};
//!
//! let project = Project::open("my-project".as_ref(), &BaselineSource::Head, &Options::new("/var/tmp/state"))?;
//! let mut stage = TreeStage::new(&project, &StageOptions::default())?;
//! let view = stage.checkout(project.working_change())?;
//! // Run a command in `view.cwd`, under an overlay of `view.layers`.
//! let written = stage.settle(view)?;
//! assert!(written.altered.is_empty());
//! # Ok::<(), mendgate_tree::TreeError>(())
//! ```

mod apply;
mod base;
mod clean;
mod error;
mod folder;
mod git;
mod git_settings;
mod ignored;
mod journal;
mod manifest;
mod off_disk;
mod options;
mod past;
mod project;
mod project_scan;
mod relocation;
mod rescue;
mod rules;
mod run_guard;
mod saved_work;
mod scan;
mod snapshot;
mod stage;
mod stamps;
mod stat;
mod state;
mod stored;
mod tree;
mod tree_id;
mod view;
mod write;
mod writing;

pub use apply::{apply, recover};
pub use base::default_branch;
pub use clean::clean;
pub use error::TreeError;
pub use manifest::{Drift, Manifest};
pub use options::{BaselineSource, Form, Options, StageOptions};
pub use past::{Commit, History, history};
pub use project::Project;
pub use relocation::Relocation;
pub use saved_work::{SavedWork, Unrestored};
pub use stage::TreeStage;
pub use tree_id::{Commits, Revision};
pub use view::{Applied, Layers, Rescued, View, Written, WrittenFile};
pub use writing::finish_writing;
