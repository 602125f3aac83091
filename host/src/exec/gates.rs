//! Running a gate in the sandbox, and reading its results.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mendgate_engine::{
    Change, ChangedCode, Fault, Gate, GateRecord, GateRequest, GateRun, GateRunner, Overlap, Runtime, Sight,
    TestKind, TestOutcome, TestResult, WatchedFile,
};
use mendgate_results::{Kind, Notebook, Outcome, Output, Probe, Report, Watch};
use mendgate_sandbox::{Cancel, Denial, Exit, SharedFolder};
use mendgate_tools::{Tool, is_lock_file};
use mendgate_tree::{TreeStage, View};

use super::copy::{cannot_copy, move_back};
use super::overlap::overlap;
use super::session::describe;
use super::stale_output::{StaleOutput, maven_classes};
use super::{Session, tree_fault, wasi};
use crate::command_line::wasi_command;
use crate::level::SandboxLevel;
use crate::sync::{for_the_sandbox, lock};

const SETUP_TIMEOUT: Duration = Duration::from_secs(600);

pub(crate) struct SandboxGates {
    session: Arc<Session>,
    runtime: Runtime,
    /// By lane.
    last_setup: Mutex<HashMap<usize, SetUp>>,
    /// With several lanes, whether any command has left something in its tree; `None` until one has run.
    has_traces: Mutex<Option<bool>>,
    /// Whether the first lane still holds what was built on the baseline.
    holds_build: Mutex<bool>,
    stale_output: Mutex<StaleOutput>,
}

/// How a tree's set-up went.
#[derive(Clone, Default)]
struct SetUp {
    tree: String,
    /// The run of the first command that failed.
    failure: Option<GateRun>,
    regenerated: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub gate: &'a Gate,
    pub change: &'a Change,
    only: &'a [TestResult],
    watch: &'a [ChangedCode],
    /// `None` if the tests have no probes.
    probe_seed: Option<u32>,
    pub timeout: Duration,
    is_setup: bool,
    lane: usize,
    pub cancel: &'a Cancel,
}

impl SandboxGates {
    /// `earlier` are the runs that the run has recorded already.
    pub fn new(session: Arc<Session>, runtime: Runtime, earlier: &[GateRecord]) -> Self {
        let stale_output = Mutex::new(StaleOutput::after(earlier));
        Self {
            session,
            runtime,
            last_setup: Mutex::default(),
            has_traces: Mutex::default(),
            holds_build: Mutex::default(),
            stale_output,
        }
    }

    /// Lets every lane start from the baseline's build. Other lanes wait here until that is done.
    fn release_build(&self) -> Result<(), Fault> {
        let mut holds_build = lock(&self.holds_build);
        if std::mem::take(&mut *holds_build) {
            self.session.on_stage(|stage| stage.put_away().map_err(tree_fault))?;
        }
        Ok(())
    }

    fn call_after_setup(
        &self,
        stage: &mut TreeStage,
        commands: &[Gate],
        call: Call<'_>,
    ) -> Result<GateRun, Fault> {
        let mut view = stage.checkout(call.change).map_err(tree_fault)?;
        let mut setup = lock(&self.last_setup).get(&call.lane).cloned().unwrap_or_default();
        let has_failed = || setup.failure.is_some() && setup.tree == call.change.digest();
        if !commands.is_empty() && (view.fresh || has_failed()) {
            setup = self.set_up(stage, Some(view), commands, call)?;
            lock(&self.last_setup).insert(call.lane, setup.clone());
            if let Some(run) = setup.failure {
                return Ok(run);
            }
            view = stage.checkout(call.change).map_err(tree_fault)?;
        }
        let mut run = self.call(stage, view, call)?;
        run.regenerated = setup.regenerated;
        Ok(run)
    }

    fn call(&self, stage: &mut TreeStage, view: View, call: Call<'_>) -> Result<GateRun, Fault> {
        if view.fresh {
            lock(&self.stale_output).start_tree(call.lane);
        }
        let Some(words) = wasi_command(&call.gate.run) else {
            return self.call_without_stale_output(stage, view, call);
        };
        let run = wasi::run_on_tree(&self.session, &self.runtime, &view, &words, call);
        stage.settle(view).map_err(tree_fault)?;
        run
    }

    /// Runs a command, and if it passed where [stale output](super::stale_output) may be why, runs it again without.
    fn call_without_stale_output(
        &self,
        stage: &mut TreeStage,
        view: View,
        call: Call<'_>,
    ) -> Result<GateRun, Fault> {
        let view = self.without_old_classes(stage, view, call)?;
        let run = self.call_native(stage, view, call)?;
        let command = call.gate.run.to_string();
        // A run of only some tests is expected to write less.
        let is_comparable =
            run.is_green() && !run.narrowed && !call.change.is_empty() && call.probe_seed.is_none();
        let overwritten = is_comparable.then(|| lock(&self.stale_output).take(call.lane, &command)).flatten();
        let skipped = lock(&self.stale_output).take_if_skipped(call.lane, &command, &run);
        let stale: Vec<String> = overwritten.into_iter().chain(skipped).flatten().collect();
        if stale.is_empty() {
            return Ok(run);
        }
        stage.remove_ignored(&stale).map_err(tree_fault)?;
        let view = stage.checkout(call.change).map_err(tree_fault)?;
        let mut again = self.call_native(stage, view, call)?;
        again.altered.extend(run.altered);
        again.altered.sort_unstable();
        again.altered.dedup();
        Ok(again)
    }

    /// Before Maven's first command in a tree, takes out the classes that the user's own builds left.
    fn without_old_classes(&self, stage: &mut TreeStage, view: View, call: Call<'_>) -> Result<View, Fault> {
        let project = self.session.sandboxed.project();
        let argv: Vec<String> = call.gate.run.argv().iter().map(ToString::to_string).collect();
        let steps = mendgate_tools::steps(&argv, &|path| self.read(call.change, path));
        let runs_maven = steps.iter().any(|step| step.tool == Some(Tool::Maven));
        if !runs_maven || !lock(&self.stale_output).is_first_of_maven(call.lane) {
            return Ok(view);
        }
        let mut classes = maven_classes(&project.files());
        classes.retain(|folder| project.root().join(folder).exists());
        stage.remove_ignored(&classes).map_err(tree_fault)?;
        stage.checkout(call.change).map_err(tree_fault)
    }

    /// A file of the baseline plus `change`, by its path from the working folder.
    fn read(&self, change: &Change, path: &str) -> Option<String> {
        let project = self.session.sandboxed.project();
        let path = crate::paths::from_root(project.root(), project.prefix(), path)?;
        let entry = change.get(&path).map_or_else(|| project.read(&path).ok()?, |file| file.after.clone())?;
        Some(mendgate_diff::decode_utf8(&entry.bytes).into_owned())
    }

    fn call_native(&self, stage: &mut TreeStage, view: View, call: Call<'_>) -> Result<GateRun, Fault> {
        let session = &self.session;
        let project = self.session.sandboxed.project();
        let scratch = session.temp_dir()?;
        let mut job = session.job(
            &call.gate.run.argv(),
            &view,
            session.granted_paths.resolve(&call.gate.grants, false),
            call.timeout,
        );
        job.merge_output = true;
        job.cache = Some(session.cache()?);
        job.shared.push(SharedFolder {
            host: scratch.path().to_owned(),
            inside: scratch.path().to_owned(),
            writable: true,
        });

        let environment = session.sandboxed.sandbox.environment(&job);
        let relocation = view.relocation.clone();
        // The runner knows such a test by another id in each copy, so all tests are run.
        let has_moved =
            |test: &TestResult| relocation.is_some() && test.id.contains(&*project.root().to_string_lossy());
        let only = if call.only.iter().any(has_moved) { &[] } else { call.only };
        let request = mendgate_results::Request {
            argv: &job.argv.iter().map(|word| word.to_string_lossy().into_owned()).collect::<Vec<_>>(),
            cwd: &view.cwd,
            scratch: scratch.path(),
            env: &|name| Some(environment.get(OsStr::new(name))?.to_string_lossy().into_owned()),
            read: &|path| self.read(call.change, path),
            only: &only.iter().map(to_reader).collect::<Vec<_>>(),
        };
        let mut probe = Probe::prepare(&request).map_err(|error| session.scratch_fault(&error))?;
        let watch = Watch::prepare(scratch.path(), &view.root, call.watch)
            .map_err(|error| session.scratch_fault(&error))?;
        job.argv = probe.argv().iter().map(Into::into).collect();
        job.env.extend(probe.env().iter().map(|(name, value)| (name.into(), value.into())));
        let notebook = call.probe_seed.map(|seed| Notebook::prepare(scratch.path(), seed)).transpose();
        let notebook = notebook.map_err(|error| session.scratch_fault(&error))?;
        let variables = notebook.iter().flat_map(|notebook| notebook.variables(request.env));
        job.env.extend(variables.map(|(name, value)| (name.into(), value)));

        let finished = session.run(&job, call.cancel, &mut |_, bytes| probe.feed(bytes));
        let written = if call.is_setup { stage.settle_setup(view) } else { stage.settle(view) };
        let finished = finished?;
        let written = written.map_err(tree_fault)?;
        lock(&self.stale_output).note(
            call.lane,
            &call.gate.run.to_string(),
            call.change.is_empty(),
            &written.overwritten,
        );
        let (exit_code, signal) = match finished.exit {
            Exit::Code(code) => (Some(code), None),
            Exit::Signal(signal) => (None, Some(signal)),
        };
        let narrowed = probe.narrowed();
        let files: Vec<_> = written.files.into_iter().map(|file| (file.path, file.on_disk)).collect();
        let from_cwd: Vec<_> = files
            .iter()
            .map(|(path, on_disk)| (from_folder(project.prefix(), path), on_disk.clone()))
            .collect();
        let mut run = to_gate_run(probe.finish(exit_code.filter(|_| finished.limit.is_none()), &from_cwd));
        super::reports::collect(&mut run, call.gate, project.prefix(), &files)?;
        run.exit_code = exit_code;
        run.signal = signal;
        run.narrowed = narrowed;
        if !call.is_setup {
            let paths = files.into_iter().map(|(path, _)| path);
            lock(&self.stale_output).note_reports(call.lane, &call.gate.run.to_string(), &run, paths);
        }
        run.lines = watch.finish().into_iter().map(to_watched_file).collect();
        run.notes = notebook.map(Notebook::finish).unwrap_or_default();
        run.limit = finished.limit.map(|limit| limit.to_string());
        run.complete &= run.limit.is_none();
        run.duration_ms = u64::try_from(finished.duration.as_millis()).unwrap_or(u64::MAX);
        run.altered = written.altered;
        let denial =
            (!run.is_green()).then(|| session.sandboxed.sandbox.explain_denial(&run.output, &job)).flatten();
        // Only the baseline can show that a copy does not work, or any candidate could get itself run in place.
        if let Some(denial) =
            denial.as_ref().filter(|denial| call.change.is_empty() && denial.grant == Denial::IN_PLACE)
        {
            return Err(cannot_copy(&denial.what));
        }
        run.denial = denial.as_ref().map(describe);
        relocation.iter().for_each(|relocation| move_back(&mut run, relocation));
        Ok(run)
    }

    fn set_up(
        &self,
        stage: &mut TreeStage,
        mut first: Option<View>,
        commands: &[Gate],
        call: Call<'_>,
    ) -> Result<SetUp, Fault> {
        let mut done = SetUp { tree: call.change.digest(), ..SetUp::default() };
        for gate in commands {
            let view = first.take().map_or_else(|| stage.checkout(call.change).map_err(tree_fault), Ok)?;
            let timeout = gate.timeout.map_or(SETUP_TIMEOUT, Duration::from_secs);
            let mut run = self.call(
                stage,
                view,
                Call { gate, only: &[], watch: &[], probe_seed: None, timeout, is_setup: true, ..call },
            )?;
            if !run.is_green() {
                run.output = format!("setup `{}` failed:\n{}", gate.run, run.output);
                // A failed setup keeps the gate's tests from running, so its failures count as build errors.
                run.tests.retain(TestResult::failed);
                run.tests.iter_mut().for_each(|test| test.kind = TestKind::Build);
                run.complete = false;
                run.runs_tests = false;
                return Ok(SetUp { failure: Some(run), ..done });
            }
            // Installing an approved dependency rewrites a lock file, and a repairer with no network cannot
            // make that edit itself. So a rewritten lock file is not held against the candidate.
            done.regenerated.extend(run.altered.into_iter().filter(|path| !is_lock_file(path)));
        }
        Ok(done)
    }
}

impl GateRunner for SandboxGates {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let call = Call {
            gate: request.gate,
            change: request.change,
            only: request.only,
            watch: request.watch,
            probe_seed: request.probe_seed,
            timeout: request.timeout,
            is_setup: false,
            lane: request.lane,
            cancel: &for_the_sandbox(request.cancel),
        };
        if !call.change.is_empty() {
            self.release_build()?;
        }
        let (mut run, has_traces) = self.session.in_lane(call.lane, |stage| {
            let run = self.call_after_setup(stage, request.setup, call)?;
            Ok((run, self.session.has_several_lanes().then(|| stage.has_traces())))
        })?;
        if let Some(has_traces) = has_traces {
            *lock(&self.has_traces).get_or_insert(false) |= has_traces || !request.setup.is_empty();
            if call.lane == 0 {
                *lock(&self.holds_build) = has_traces && call.change.is_empty();
            }
        }
        run.overwritten = lock(&self.stale_output).take_unrecorded();
        Ok(run)
    }

    fn overlap(&self, _: &Gate, change: &Change) -> Overlap {
        overlap(*lock(&self.has_traces), change)
    }

    fn why_no_probes(&self) -> Option<String> {
        let sandboxed = &self.session.sandboxed;
        let place = match (sandboxed.level(), sandboxed.why_in_place()) {
            (SandboxLevel::None, _) => "with no sandbox",
            (_, Some(_)) => "in the project itself",
            _ => return None,
        };
        Some(format!("the gates run {place}, where a made-up input could do harm"))
    }
}

/// The way from `folder` to `path`, which are both from the project's root.
fn from_folder(folder: &str, path: &str) -> String {
    let (folder, path) = (Vec::from_iter(folder.split_terminator('/')), Vec::from_iter(path.split('/')));
    let shared = folder.iter().zip(&path).take_while(|(a, b)| a == b).count();
    [&vec![".."; folder.len() - shared], &path[shared..]].concat().join("/")
}

/// A run with these results and this output; how it ended is still to be set.
pub(crate) fn to_gate_run((report, output): (Report, Output)) -> GateRun {
    let mut run = GateRun::default();
    run.runs_tests = report.runs_tests();
    run.output = output.text;
    run.complete = report.complete;
    run.runners = report.runners;
    run.unrecorded = report.unrecorded;
    run.tests = report.tests.into_iter().map(from_reader).collect();
    run
}

fn to_watched_file((path, sight): (&str, mendgate_results::Sight)) -> WatchedFile {
    let (sight, unrun) = match sight {
        mendgate_results::Sight::Loaded(unrun) => (Sight::Loaded, unrun),
        mendgate_results::Sight::Unused => (Sight::Unused, Vec::new()),
        mendgate_results::Sight::Unseen => (Sight::Unseen, Vec::new()),
        mendgate_results::Sight::Unsure => (Sight::Unsure, Vec::new()),
    };
    WatchedFile::new(path, sight, unrun)
}

fn from_reader(read: mendgate_results::TestResult) -> TestResult {
    let outcome = match read.outcome {
        Outcome::Passed => TestOutcome::Passed,
        Outcome::Skipped => TestOutcome::Skipped,
        Outcome::Failed => TestOutcome::Failed,
    };
    let mut test = TestResult::new(read.id, outcome);
    test.kind = to_test_kind(read.kind);
    test.name = read.name;
    test.file = read.file;
    test.line = read.line;
    test.message = read.message;
    test.failed_parts = read.failed_parts;
    test.skipped_parts = read.skipped_parts;
    test
}

pub(crate) fn to_test_kind(kind: Kind) -> TestKind {
    match kind {
        Kind::Test => TestKind::Test,
        Kind::Build => TestKind::Build,
        Kind::Diagnostic => TestKind::Diagnostic,
    }
}

/// The reader's form of a test that a run is narrowed to. A build error selects by its id too, which names its file.
fn to_reader(test: &TestResult) -> mendgate_results::TestResult {
    let TestResult { id, name, file, line, .. } = test.clone();
    mendgate_results::TestResult {
        id,
        name,
        kind: Kind::Test,
        outcome: Outcome::Failed,
        file,
        line,
        message: String::new(),
        failed_parts: Vec::new(),
        skipped_parts: Vec::new(),
        tool: None,
    }
}
