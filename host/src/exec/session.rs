//! One run's use of a sandboxed project: the grants, limits and scratch folder of its commands.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mendgate_engine::{Fault, Limits, Task, codes};
use mendgate_files::Folder;
use mendgate_sandbox::{Cancel, Denial, Finished, Job, SandboxError, Scratch, Stream, View};
use mendgate_tree::TreeStage;
use tempfile::TempDir;

use super::copy::{Mover, stage_options};
use super::overlap::shared_by_gates;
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
        SandboxError::WouldShow(_) => Fault::invalid(
            codes::BAD_KEY,
            format!(
                "{error}, the signing key\nhint: keep it outside the project, the toolchains and all that is granted, \
                 and sign only with a sandbox"
            ),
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
    /// Whether repairers' commands can run at once, none seeing what another writes.
    pub has_a_tree_for_each_agent: bool,
    /// The stages of the lanes after the first.
    stages_beside: Vec<Mutex<TreeStage>>,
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
        if sandboxed.has_key_to_hide {
            // Each command is checked as it starts. This tells before anything is stored, and covers WASI gates too.
            let view = View::InPlace { root: root.to_owned(), hidden: Vec::new() };
            let mut widest = Job::new(["true"], view, &sandboxed.state);
            widest.git_dirs = sandboxed.project.git_dirs().to_vec();
            widest.grants = mendgate_sandbox::Grants {
                network: Default::default(),
                ..granted_paths.resolve(&grants, false)
            };
            sandboxed.sandbox.check_hidden(&widest).map_err(sandbox_fault)?;
        }
        let stage = TreeStage::new(&sandboxed.project, &options).map_err(tree_fault)?;
        let shared = shared_by_gates(sandboxed.sandbox.level(), &task.contract)
            .map(|shared| sandboxed.shared_by_gates.get_or_init(|| shared));
        let lanes = if shared.is_some() { 1 } else { sandboxed.jobs };
        let stages_beside = (1..lanes).filter_map(|_| stage.beside()).map(Mutex::new).collect();
        let has_a_tree_for_each_agent = stage.beside().is_some();
        *lock(&sandboxed.stage) = Some(stage);
        let scratch = Scratch::new_in(&sandboxed.state).map_err(sandbox_fault)?;
        Ok(Self {
            mover: Mover::new(&sandboxed.project, scratch.path())?,
            sandboxed,
            granted_paths,
            has_a_tree_for_each_agent,
            stages_beside,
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
        settled_after(stage, work)
    }

    /// The same with a stage that is made for `work` and ends with it, where there can be one.
    pub(super) fn on_own_stage<T>(
        &self,
        work: impl FnOnce(&mut TreeStage) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        // The baseline's build and packages are lent only once its tree is left.
        match self.on_stage(|stage| stage.put_away().map(|()| stage.beside()).map_err(tree_fault))? {
            Some(mut own) => work(&mut own),
            None => self.on_stage(work),
        }
    }

    /// The same with the stage of one lane.
    pub(super) fn in_lane<T>(
        &self,
        lane: usize,
        work: impl FnOnce(&mut TreeStage) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        match lane.checked_sub(1).and_then(|beside| self.stages_beside.get(beside)) {
            Some(stage) => settled_after(&mut lock(stage), work),
            None => self.on_stage(work),
        }
    }

    pub(super) fn has_several_lanes(&self) -> bool {
        !self.stages_beside.is_empty()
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

    pub(super) fn run(
        &self,
        job: &Job,
        cancel: &Cancel,
        output: &mut dyn FnMut(Stream, &[u8]),
    ) -> Result<Finished, Fault> {
        self.sandboxed.sandbox.run(job, output, cancel).map_err(sandbox_fault)
    }
}

fn settled_after<T>(
    stage: &mut TreeStage,
    work: impl FnOnce(&mut TreeStage) -> Result<T, Fault>,
) -> Result<T, Fault> {
    // A second failure comes up again when the stage is closed.
    work(stage).inspect_err(|_| drop(stage.abandon()))
}

/// What the sandbox withheld from a command that failed with `output`, and how to grant it.
pub(crate) fn denial(sandbox: &mendgate_sandbox::Sandbox, output: &str, job: &Job) -> Option<String> {
    sandbox.explain_denial(output, job).as_ref().map(describe)
}

pub(super) fn describe(denial: &Denial) -> String {
    format!("{}; `{}` would allow it", denial.what.trim_end_matches('.'), denial.grant)
}
