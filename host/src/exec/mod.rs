//! Runs commands on a project, in the sandbox: gates, repairers and reviewers.

mod agent_command;
mod copy;
mod gates;
mod overlap;
mod reports;
mod session;
mod stale_output;
mod wasi;
mod wasi_meter;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) use agent_command::{AgentCommand, AgentOutput, Conversation, Exchange, Tail};
pub(crate) use copy::ADVICE as IN_PLACE_ADVICE;
#[cfg(feature = "cli")]
pub(crate) use gates::to_test_kind;
pub(crate) use gates::{SandboxGates, to_gate_run};
use mendgate_engine::{Entry, Fault, Finding, Task, Workspace, codes};
use mendgate_sandbox::{Level, Sandbox};
use mendgate_tree::{BaselineSource, Form, Options, Project, Rescued, TreeError, TreeStage};
pub(crate) use session::{Session, denial, sandbox_fault};
#[cfg(feature = "cli")]
pub(crate) use {copy::Mover, copy::stage_options, session::limits, wasi::WasiGate};

use crate::level::{SandboxLevel, check_level, wanted_level};
use crate::request::Request;
use crate::resources::Resources;
use crate::sync::{POLL, for_the_sandbox, lock};
use crate::variables::Variables;

pub(crate) fn tree_fault(error: TreeError) -> Fault {
    match &error {
        TreeError::Patch(_) => Fault::invalid(codes::BAD_PATCH, error),
        TreeError::Moved { .. } => Fault::new(codes::PROJECT_MOVED, error),
        _ if error.is_bad_input() => Fault::invalid(codes::BAD_PROJECT, error),
        _ => Fault::new(codes::PROJECT, error),
    }
}

/// This user's private folder for scratch, journals and frozen baselines of the project that holds `dir`.
pub(crate) fn state_dir(dir: &Path) -> Result<PathBuf, Fault> {
    mendgate_sandbox::state_dir(&Project::find_root(dir).map_err(tree_fault)?).map_err(sandbox_fault)
}

/// An open, locked project, with the sandbox that its commands run in.
#[derive(Debug)]
pub(crate) struct SandboxedProject {
    /// Declared before `project`, so that it is dropped first: it restores files, and must do so while the
    /// project is still locked.
    stage: Mutex<Option<TreeStage>>,
    project: Project,
    sandbox: Sandbox,
    variables: Variables,
    has_key_to_hide: bool,
    state: PathBuf,
    hidden: Vec<PathBuf>,
    cancel: mendgate_sandbox::Cancel,
    runs_gates: bool,
    /// Why gates run in the project itself, if they do.
    in_place: Option<String>,
    /// What a copy has linked to and not copied.
    linked: Mutex<Vec<String>>,
    /// How many gates the run may have at once.
    jobs: usize,
    /// What gates would share, if that keeps them from running at once.
    shared_by_gates: OnceLock<&'static str>,
}

impl SandboxedProject {
    /// Gives `None` if the request brings its own workspace and gate runner, since no folder is needed then.
    /// `runs` is where runs are stored, if that may be in the project: commands must not see it.
    pub fn open(
        host: &Resources,
        request: &Request,
        dir: &Path,
        baseline: &BaselineSource,
        runs: Option<&Path>,
    ) -> Result<Option<Arc<Self>>, Fault> {
        request
            .parts
            .opens_project()
            .then(|| Self::open_always(host, request, dir, baseline, runs))
            .transpose()
    }

    pub fn open_always(
        host: &Resources,
        request: &Request,
        dir: &Path,
        baseline: &BaselineSource,
        runs: Option<&Path>,
    ) -> Result<Arc<Self>, Fault> {
        let state = state_dir(dir)?;
        let sandbox =
            match wanted_level(request.sandbox, request.in_place)?.map(|level| Sandbox::new(level.into())) {
                Some(sandbox) => sandbox.probe(&state).map(|()| sandbox),
                None => Sandbox::best(&state),
            };
        let sandbox = host.variables.given_to(sandbox.map_err(sandbox_fault)?);
        let sandbox = sandbox.never_showing(request.parts.key.iter().filter_map(|key| key.file()).collect());
        check_level(level_of(&sandbox), host.rules.least_sandbox)?;
        let mut options = Options::new(&state);
        let asked = request.in_place.then(|| "that was asked for".to_owned());
        let in_place = request.cannot_copy.clone().or(asked).filter(|_| sandbox.level() != Level::Full);
        if in_place.is_some() {
            host.rules.check_in_place()?;
        }
        options.form = match sandbox.level() {
            Level::Full => Form::Layered,
            _ if in_place.is_some() => Form::InPlace,
            _ => Form::Copied,
        };
        options.runs = runs.map(Path::to_owned);
        options.wait = false;
        // The project's lock is polled, since a blocking wait could not be cancelled.
        let told = std::sync::Once::new();
        let project = loop {
            match Project::open(dir, baseline, &options) {
                Err(TreeError::Busy { .. }) if request.parts.cancel.is_cancelled() => {
                    return Err(Fault::cancelled());
                }
                Err(TreeError::Busy { root }) => {
                    told.call_once(|| request.tell_wait("another run is using this project"));
                    std::thread::sleep(POLL);
                    while Project::is_busy(&root, &options) && !request.parts.cancel.is_cancelled() {
                        std::thread::sleep(POLL);
                    }
                }
                opened => break opened.map_err(tree_fault)?,
            }
        };
        let homes = dir.ancestors().map(|above| above.join(crate::paths::HOME));
        let hidden = homes
            .chain(runs.map(Path::to_owned))
            .filter(|path| path.starts_with(project.root()) && path != project.root())
            .collect();
        let cancel = for_the_sandbox(&request.parts.cancel);
        Ok(Arc::new(Self {
            variables: host.variables.clone(),
            has_key_to_hide: request.parts.key.is_some(),
            stage: Mutex::default(),
            project,
            sandbox,
            state,
            hidden,
            cancel,
            runs_gates: request.parts.gates.is_none(),
            in_place,
            linked: Mutex::default(),
            jobs: host.limiter.jobs(request.jobs).get(),
            shared_by_gates: OnceLock::new(),
        }))
    }

    /// Prepares the grants, limits and scratch folder for the commands of `task`.
    pub fn start_session(self: &Arc<Self>, host: &Resources, task: &Task) -> Result<Arc<Session>, Fault> {
        Session::new(self.clone(), host, task).map(Arc::new)
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn state(&self) -> &Path {
        &self.state
    }

    pub fn level(&self) -> SandboxLevel {
        level_of(&self.sandbox)
    }

    pub fn runs_gates(&self) -> bool {
        self.runs_gates
    }

    pub fn unenforced(&self) -> Vec<String> {
        unenforced(&self.sandbox, self.in_place.is_some())
    }

    /// A note on each path at which gates found links in the place of the project's files.
    pub fn links(&self) -> Vec<Finding> {
        let note = |path: &String| {
            let message = format!(
                "in the copy that gates ran in, `{path}` or its largest files are links to the project's; a tool that \
                 passes over links, such as `find`, did not see them"
            );
            Finding::note(codes::LINKED_IN_COPY, message)
        };
        lock(&self.linked).iter().map(note).collect()
    }

    pub fn why_one_at_a_time(&self) -> Option<Finding> {
        let shared = self.shared_by_gates.get().filter(|_| self.jobs > 1 && self.runs_gates)?;
        let message = format!("gates ran one at a time, since they would have shared {shared}");
        Some(Finding::note(codes::ONE_AT_A_TIME, message))
    }

    pub fn why_in_place(&self) -> Option<&str> {
        self.in_place.as_deref()
    }

    /// A finding for each repository in which someone committed or switched while the run worked in place.
    pub fn moved_heads(&self) -> Vec<Finding> {
        // Git may have been stopped by the signal that ended the run, which says nothing about `HEAD`.
        let moved = self.project.moved_heads().unwrap_or_default();
        let finding = |(folder, was): (&str, Option<&str>)| {
            let place = if folder.is_empty() { String::new() } else { format!(" of {folder}") };
            let look = was.map_or_else(|| "git log -p".to_owned(), |was| format!("git diff {was} HEAD"));
            let message = format!(
                "HEAD{place} moved while the run worked in place, so a commit may hold a candidate, or lack your \
                 own change; check it with `{look}`"
            );
            Finding::note(codes::HEAD_MOVED, message)
        };
        moved.into_iter().map(finding).collect()
    }

    /// Restores the user's tree. Gives a note for each file that was written meanwhile, and of which both
    /// versions were kept.
    pub fn close(&self) -> Result<Vec<String>, Fault> {
        let rescued = lock(&self.stage)
            .take()
            .map(TreeStage::close)
            .transpose()
            .map_err(tree_fault)?
            .unwrap_or_default();
        Ok(self.project.recovered().unwrap_or_default().iter().chain(&rescued).map(rescue_note).collect())
    }
}

pub(crate) fn unenforced(sandbox: &Sandbox, in_place: bool) -> Vec<String> {
    let more: &[&str] = match sandbox.level() {
        _ if in_place => &[
            "in place, nothing in the project can be hidden or protected, .git and .mendgate included",
            "compiler output that gates write to ignored files stays in the project",
        ],
        Level::None => {
            &["code that names the project by its absolute path reaches it, and not the copy under test"]
        }
        _ => &[],
    };
    sandbox.unenforced().into_iter().chain(more.iter().map(|&gap| gap.to_owned())).collect()
}

pub(crate) fn rescue_note(file: &Rescued) -> String {
    match file.conflict {
        true => format!(
            "{} was edited while a candidate stood in its place; the original is {}",
            file.path,
            file.copy.display()
        ),
        false => format!(
            "{} was written while a gate ran, and is put back; what was written is {}",
            file.path,
            file.copy.display()
        ),
    }
}

fn level_of(sandbox: &Sandbox) -> SandboxLevel {
    match sandbox.level() {
        Level::None => SandboxLevel::None,
        Level::Reduced => SandboxLevel::Reduced,
        Level::Full => SandboxLevel::Full,
    }
}

impl Workspace for SandboxedProject {
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        self.project.read(path).map_err(tree_fault)
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        Ok(self.project.files().into_iter().map(str::to_owned).collect())
    }

    fn is_ignored_file(&self, path: &str) -> bool {
        let is_there = mendgate_diff::check_path(path).is_ok() && self.project.root().join(path).is_file();
        is_there
            && self.project.working_change().get(path).is_none()
            && matches!(self.project.read(path), Ok(None))
    }

    fn moved(&self) -> Result<Vec<String>, Fault> {
        self.project.moved().map_err(tree_fault)
    }
}
