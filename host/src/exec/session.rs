//! One run's use of a sandboxed project: the grants, limits and scratch folder of its commands.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mendgate_engine::{Fault, Limits, Task, codes};
use mendgate_files::Folder;
use mendgate_sandbox::{Denial, Finished, Job, SandboxError, Scratch, Stream, View};
use mendgate_tree::TreeStage;
use tempfile::TempDir;

use super::copy::{Mover, stage_options};
use super::{SandboxedProject, tree_fault};
use crate::grants::GrantedPaths;
use crate::resources::Resources;
use crate::sync::lock;

const DEFAULT_PROCESSES: u64 = 4096;
const DEFAULT_OUTPUT_MB: u64 = 8192;

pub(crate) fn sandbox_fault(error: SandboxError) -> Fault {
    match error {
        SandboxError::Unavailable { .. } => Fault::new(
            codes::SANDBOX,
            format!("{error}; `mendgate doctor` says how to get more, and `--no-sandbox` does without"),
        ),
        _ => Fault::new(codes::SANDBOX, error),
    }
}

/// The sandbox's form of `asked`, with defaults for what it leaves open.
pub(crate) fn limits(asked: &Limits, time: Option<Duration>) -> mendgate_sandbox::Limits {
    let bytes = |mb: Option<u64>| mb.map(|mb| mb.saturating_mul(1 << 20));
    mendgate_sandbox::Limits {
        time,
        memory: bytes(asked.memory_mb),
        processes: asked.processes.or(Some(DEFAULT_PROCESSES)),
        disk: bytes(asked.disk_mb),
        output: bytes(asked.output_mb.or(Some(DEFAULT_OUTPUT_MB))),
    }
}

#[derive(Debug)]
pub(crate) struct Session {
    pub sandboxed: Arc<SandboxedProject>,
    pub granted_paths: GrantedPaths,
    pub limits: Limits,
    mover: Mover,
    scratch: Scratch,
}

impl Session {
    pub(super) fn new(
        sandboxed: Arc<SandboxedProject>,
        host: &Resources,
        task: &Task,
    ) -> Result<Self, Fault> {
        let root = sandboxed.project.root();
        let grants = task.contract.all_grants();
        let granted_paths = GrantedPaths::new(&grants, &root.join(sandboxed.project.prefix()), root)?;
        let options =
            stage_options(&sandboxed.project, &sandboxed.sandbox, &granted_paths.resolve(&grants, false))?;
        *lock(&sandboxed.stage) = Some(TreeStage::new(&sandboxed.project, &options).map_err(tree_fault)?);
        let scratch = Scratch::new_in(&sandboxed.state).map_err(sandbox_fault)?;
        Ok(Self {
            mover: Mover::new(&sandboxed.project, scratch.path())?,
            sandboxed,
            granted_paths,
            limits: task.contract.limits.capped_by(&host.rules.limits),
            scratch,
        })
    }

    /// Runs `work` with sole use of the stage, on which candidates are laid over the project.
    pub(super) fn on_stage<T>(
        &self,
        work: impl FnOnce(&mut TreeStage) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut stage = lock(&self.sandboxed.stage);
        let stage = stage.as_mut().ok_or_else(|| Fault::new(codes::PROJECT, "the project is closed"))?;
        // A second failure comes up again when the stage is closed.
        work(stage).inspect_err(|_| drop(stage.abandon()))
    }

    /// A private folder outside the project, gone when it is dropped or the run ends, however it ends.
    pub fn temp_dir(&self) -> Result<TempDir, Fault> {
        TempDir::new_in(self.scratch.path()).map_err(|error| self.scratch_fault(&error))
    }

    pub(super) fn scratch_fault(&self, error: &std::io::Error) -> Fault {
        Fault::new(
            codes::SCRATCH,
            format!(
                "cannot write scratch files in {}: {error}; free some space there",
                self.sandboxed.state.display()
            ),
        )
    }

    /// Where this run's gates keep build caches warm.
    pub(super) fn cache(&self) -> Result<PathBuf, Fault> {
        let cache = Folder::open(self.scratch.path()).and_then(|scratch| scratch.make_folder("cache"));
        cache.map(|cache| cache.path().to_owned()).map_err(|error| self.scratch_fault(&error))
    }

    pub(super) fn job(
        &self,
        argv: &[String],
        view: &mendgate_tree::View,
        grants: mendgate_sandbox::Grants,
        timeout: Duration,
    ) -> Job {
        let root = view.root.clone();
        let hidden = self
            .sandboxed
            .hidden
            .iter()
            .filter(|path| path.starts_with(&root) && path.exists())
            .cloned()
            .collect();
        let shown = match view.layers.clone() {
            Some(layers) => {
                View::Overlay { root, lowers: layers.lowers, upper: layers.upper, work: layers.work, hidden }
            }
            None => View::InPlace { root, hidden },
        };
        let mut job = Job::new(argv, shown, &self.sandboxed.state);
        job.cwd = view.cwd.clone();
        job.git_dirs = self.sandboxed.project.git_dirs().to_vec();
        job.grants = grants;
        job.limits = limits(&self.limits, Some(timeout));
        lock(&self.sandboxed.linked).clone_from(&view.linked);
        self.mover.move_job(&mut job, view, &self.sandboxed.sandbox);
        job
    }

    pub(super) fn run(&self, job: &Job, output: &mut dyn FnMut(Stream, &[u8])) -> Result<Finished, Fault> {
        self.sandboxed.sandbox.run(job, output, &self.sandboxed.cancel).map_err(sandbox_fault)
    }
}

/// What the sandbox withheld from a command that failed with `output`, and how to grant it.
pub(crate) fn denial(sandbox: &mendgate_sandbox::Sandbox, output: &str, job: &Job) -> Option<String> {
    sandbox.explain_denial(output, job).as_ref().map(describe)
}

pub(super) fn describe(denial: &Denial) -> String {
    format!("{}; `{}` would allow it", denial.what.trim_end_matches('.'), denial.grant)
}
