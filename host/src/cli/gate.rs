//! `mendgate gate`: one command in the sandbox. It reads no loop.yaml, so only its flags grant anything.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use mendgate_engine::{Change, Command, Fault, GateRun, Redactor};
use mendgate_sandbox::{Cancel, Exit, Job, Level, Sandbox, SandboxError, Scratch, Stream, View};
use mendgate_tree::{BaselineSource, Form, Options, Project, TreeStage};

use super::args::Gate;
use super::terminal::{self, To, YELLOW, paint};
use super::{Context, cancel_on_signal};
use crate::command_line::wasi_command;
use crate::exec::{Mover, WasiGate, limits, sandbox_fault, stage_options, tree_fault, unenforced};
use crate::grants::GrantedPaths;
use crate::level::{SandboxLevel, check_level, wanted_level};
use crate::report;
use crate::rules::{InForce, Role};

/// How much of the end of the output is searched for something that the sandbox withheld.
const TAIL_BYTES: usize = 64 << 10;
/// What `timeout` exits with.
const TIMED_OUT: i32 = 124;

/// Passes output on, and keeps its end.
struct Relay {
    tail: Vec<u8>,
    /// With `--json`, standard output is kept for the result.
    all_to_stderr: bool,
    verbatim: bool,
    cancel: Cancel,
}

impl Relay {
    fn pass(&mut self, to_stderr: bool, bytes: &[u8]) {
        let to = if to_stderr || self.all_to_stderr { To::Stderr } else { To::Stdout };
        let written = if self.verbatim { terminal::verbatim(to, bytes) } else { terminal::relay(to, bytes) };
        if written.is_err() {
            self.cancel.cancel();
        }
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        if self.tail.len() > 4 * TAIL_BYTES {
            self.tail.drain(..self.tail.len() - TAIL_BYTES);
        }
    }
}

pub(super) fn run(flags: Gate, context: &Context) -> Result<ExitCode, Fault> {
    let rules = InForce::without_policies(context.all_rules(Some(&flags.sandbox.ceilings))?);
    let grants = flags.grants.grants();
    terminal::mask_with(&Redactor::new(crate::grants::secrets(&Default::default(), &grants.env)));
    let command = Command::from_words(flags.command);
    rules.check_grants(Role::Gate, &grants, &context.dir)?;
    let root = Project::find_root(&context.dir).map_err(tree_fault)?;
    let grants = GrantedPaths::new(&grants, &context.dir, &root)?.resolve(&grants, false);
    let in_place = flags.sandbox.in_place;
    if in_place {
        rules.check_in_place()?;
    }
    let asked = flags.limits.limits().capped_by(&rules.limits);
    let timeout = flags.timeout.map(Duration::from_secs);
    let cancel = Cancel::from(std::sync::Arc::from(cancel_on_signal()));
    let mut relay = Relay {
        tail: Vec::new(),
        all_to_stderr: context.json,
        verbatim: flags.verbatim,
        cancel: cancel.clone(),
    };

    let (run, sandbox) = if let Some(words) = wasi_command(&command) {
        let module = context.read(Path::new(&words[0]), "gate", mendgate_runtime::MAX_WASM_BYTES)?;
        let folder =
            mendgate_runtime::Folder { host: context.dir.clone(), guest: ".".to_owned(), writable: false };
        let output = |stream, bytes: &[u8]| relay.pass(stream == mendgate_runtime::Stream::Stderr, bytes);
        (
            WasiGate {
                words: &words,
                folder,
                grants: &grants,
                variables: &Default::default(),
                limits: &asked,
                timeout,
            }
            .run(&context.runtime()?, &module, &cancel, output)?,
            None,
        )
    } else {
        let state = mendgate_sandbox::state_dir(&root).map_err(sandbox_fault)?;
        let mut job =
            Job::new(command.argv(), View::InPlace { root: root.clone(), hidden: Vec::new() }, state);
        job.cwd = context.dir.clone();
        job.grants = grants;
        job.limits = limits(&asked, timeout);
        // Only a linked worktree or a submodule has git folders elsewhere, and listing a project takes time.
        if root.join(".git").is_file() {
            job.git_dirs = Project::open(&root, &BaselineSource::Disk, &Options::new(&job.state))
                .map_err(tree_fault)?
                .git_dirs()
                .to_vec();
        }
        let wanted = wanted_level(flags.sandbox.level(), in_place)?;
        let form = if in_place { Form::InPlace } else { Form::Copied };
        let (run, sandbox) = run_native(job, wanted, form, rules.least_sandbox, &mut relay)?;
        (run, Some(sandbox))
    };

    let notes =
        run.limit.iter().map(|limit| format!("the command hit the {limit} limit")).chain(run.denial.clone());
    notes.for_each(|text| note(&text));
    let code = match (run.limit.as_deref(), run.exit_code.or(run.signal.map(|signal| 128 + signal))) {
        (Some("time"), _) => TIMED_OUT,
        (Some(_), Some(0)) | (_, None) => 1,
        (_, Some(code)) => code,
    };
    if context.json {
        let level = sandbox.as_ref().map(|sandbox| sandbox.level().to_string());
        let unenforced = sandbox.map(|sandbox| unenforced(&sandbox, in_place));
        terminal::json(&serde_json::json!({
            "schema": 1, "exit_code": code, "signal": run.signal, "limit": run.limit, "denial": run.denial,
            "duration_ms": run.duration_ms, "sandbox": level, "unenforced": unenforced.unwrap_or_default(),
        }));
    }
    Ok(ExitCode::from(u8::try_from(code).unwrap_or(1)))
}

/// Runs the command at the strongest level that works. Trying the full level on the command itself, and not
/// on a probe first, saves one launch.
fn run_native(
    mut job: Job,
    wanted: Option<SandboxLevel>,
    below_full: Form,
    least: Option<SandboxLevel>,
    relay: &mut Relay,
) -> Result<(GateRun, Sandbox), Fault> {
    let root = job.view.root().to_owned();
    let cancel = relay.cancel.clone();
    let homes = job
        .cwd
        .ancestors()
        .take_while(|above| above.starts_with(&root))
        .map(|above| above.join(crate::paths::HOME));
    let hidden: Vec<_> = homes.filter(|home| home.exists()).collect();
    let mut level = wanted.unwrap_or(SandboxLevel::Full);
    let (finished, sandbox) = loop {
        check_level(level, least)?;
        let sandbox = Sandbox::new(level.into());
        let root = root.clone();
        let hidden = hidden.clone();
        job.view = if sandbox.level() == Level::Full {
            View::Throwaway { root, hidden }
        } else {
            View::InPlace { root, hidden }
        };
        let mut run = |job: &Job| {
            sandbox.run(job, &mut |stream, bytes| relay.pass(stream == Stream::Stderr, bytes), &cancel)
        };
        let finished = if level == SandboxLevel::Full {
            run(&job)
        } else {
            on_stage(&mut job, &sandbox, below_full, run)?
        };
        match finished {
            Err(SandboxError::Unavailable { .. }) if wanted.is_none() && level == SandboxLevel::Full => {
                level = SandboxLevel::Reduced
            }
            finished => break (finished.map_err(sandbox_fault)?, sandbox),
        }
    };
    let mut run = GateRun::default();
    match finished.exit {
        Exit::Code(code) => run.exit_code = Some(code),
        Exit::Signal(signal) => run.signal = Some(signal),
    }
    run.limit = finished.limit.map(|limit| limit.to_string());
    run.duration_ms = u64::try_from(finished.duration.as_millis()).unwrap_or(u64::MAX);
    run.denial = (!finished.success())
        .then(|| crate::exec::denial(&sandbox, &String::from_utf8_lossy(&relay.tail), &job))
        .flatten();
    Ok((run, sandbox))
}

/// Runs `job` in a copy, or in place with the project's files and git's hooks and settings put back afterwards.
fn on_stage<T>(
    job: &mut Job,
    sandbox: &Sandbox,
    form: Form,
    run: impl FnOnce(&Job) -> T,
) -> Result<T, Fault> {
    let options = Options { form, ..Options::new(&job.state) };
    let project = Project::open(&job.cwd, &BaselineSource::Disk, &options).map_err(tree_fault)?;
    let options = stage_options(&project, sandbox, &job.grants)?;
    let scratch = Scratch::new_in(&job.state).map_err(sandbox_fault)?;
    let mut stage = TreeStage::new(&project, &options).map_err(tree_fault)?;
    let view = stage.checkout(&Change::default()).map_err(tree_fault)?;
    job.view = View::InPlace { root: view.root.clone(), hidden: Vec::new() };
    job.cwd.clone_from(&view.cwd);
    Mover::new(&project, scratch.path())?.move_job(job, &view, sandbox);
    let finished = run(job);
    let rescued = stage.close().map_err(tree_fault)?;
    project
        .recovered()
        .unwrap_or_default()
        .iter()
        .chain(&rescued)
        .for_each(|file| note(&crate::exec::rescue_note(file)));
    Ok(finished)
}

fn note(text: &str) {
    terminal::err(&format!("{}: {}\n", paint(YELLOW, "mendgate"), report::plain(text)));
}
