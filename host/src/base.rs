//! What git calls a run's baseline.

use mendgate_engine::{Change, Fault, codes};
use mendgate_tree::Commits;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exec::{SandboxedProject, tree_fault};

/// The baseline that a run's verdict is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Base {
    /// The commit that the change is held against; for a baseline on disk, the one that was checked out.
    pub commit: String,
    /// Git's id of the baseline's files. It is the commit's tree unless the baseline has uncommitted work, and null
    /// if that work is inside a submodule.
    pub tree: Option<String>,
}

impl Base {
    /// `None` for a project that has no commit.
    pub(crate) fn of(sandboxed: &SandboxedProject) -> Result<Option<Self>, Fault> {
        let Some(commit) = sandboxed.project().commit() else { return Ok(None) };
        let [tree] = sandboxed.project().tree_ids([&Change::default()]).map_err(tree_fault)?;
        Ok(Some(Self { commit: commit.to_owned(), tree }))
    }

    /// Whether the baseline is just what its commit holds.
    pub(crate) fn is_committed(&self, sandboxed: &SandboxedProject) -> bool {
        let commit = Commits::around(sandboxed.project().root()).and_then(|all| all.resolve(&self.commit));
        commit.is_ok_and(|commit| Some(commit.tree) == self.tree)
    }

    /// Fails unless a verdict on `base` can be signed.
    pub(crate) fn check_signable(base: Option<&Self>) -> Result<(), Fault> {
        let why = match base {
            Some(Self { tree: Some(_), .. }) => return Ok(()),
            Some(_) => {
                "git has no tree for this baseline, as when a submodule has uncommitted work; commit that"
            }
            None => "this project has no commit; keep it in git",
        };
        Err(Fault::invalid(
            codes::NOT_SIGNABLE,
            format!("a signed verdict names git's trees, and {why}, or run without a key"),
        ))
    }
}
