//! The target that a saved log offers to `fix --log`, and who may approve it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use mendgate_engine::{Command, Fault, Status, codes};
use mendgate_files::Boundary;
use mendgate_results::{Failure, Kind};

use super::Context;
use super::saved_log::{SavedLog, rerun_together};
use super::terminal::{self, BOLD, row};
use crate::facts::each_once;
use crate::from_log::FromLog;
use crate::origin::Origin;
use crate::report::{counted, plain};
use crate::{Request, StoredRun};

/// A person must be able to read all of a command before approving it.
const MAX_STEP_LINES: usize = 30;
const MAX_STEP_BYTES: usize = 2000;
/// The target stands in every prompt and report. With hundreds of failures, it names the first of them.
const MAX_OWN_BYTES: usize = 4000;
/// How many folders are searched for the one that a log's paths start from.
const MAX_FOLDERS: usize = 2000;

pub(super) struct Offer<'a> {
    pub command: Command,
    /// False only for a known runner with the ids of tests.
    pub needs_confirmation: bool,
    /// The failures that it selects. None if it is the failed step's own command.
    selected: Vec<&'a Failure<'a>>,
    /// What it needs and the working folder lacks.
    absent: Option<String>,
}

/// The tests among `failures` if any has an id, or else the failed step's own command, or else the checkers.
pub(super) fn offer<'a>(
    log: &SavedLog,
    failures: &[&'a Failure<'a>],
    project: &Boundary,
) -> Option<Offer<'a>> {
    let of_step = || {
        let command = runnable(log.step_command.as_deref()?).ok()?;
        Some(Offer { command, needs_confirmation: true, selected: Vec::new(), absent: None })
    };
    own_command(failures, true, project).or_else(of_step).or_else(|| own_command(failures, false, project))
}

/// Our command for those of `failures` that have ids of tests, or that lack them. It leaves out any whose files are
/// not here, unless that is all of them.
fn own_command<'a>(failures: &[&'a Failure<'a>], names_tests: bool, project: &Boundary) -> Option<Offer<'a>> {
    let fits =
        |failure: &&Failure<'_>| failure.rerun.as_ref().is_some_and(|rerun| rerun.names_tests == names_tests);
    let is_here = |failure: &&Failure<'_>| failure.rerun.as_ref().is_some_and(|rerun| rerun.absent.is_none());
    let (here, elsewhere): (Vec<_>, Vec<_>) = failures.iter().copied().filter(fits).partition(is_here);
    let mut selected = if here.is_empty() { elsewhere } else { here };
    loop {
        let rerun = rerun_together(&selected, project)?;
        if rerun.command.len() <= MAX_OWN_BYTES {
            let needs_confirmation = !rerun.names_tests;
            return Some(Offer {
                command: rerun.command.into(),
                needs_confirmation,
                selected,
                absent: rerun.absent,
            });
        }
        selected.truncate(selected.len() / 2);
    }
}

/// A step's shell text as a target, or what is wrong with it.
fn runnable(step: &str) -> Result<Command, &'static str> {
    if step.len() > MAX_STEP_BYTES || step.lines().count() > MAX_STEP_LINES {
        Err("is too long to show for approval")
    } else if plain(step) != step {
        Err("holds characters that a terminal would not show as they are")
    } else if step.contains("***") || step.contains("[redacted]") || step.contains("[MASKED]") {
        Err("holds a masked secret")
    } else if step.contains(['\n', ';', '|', '[', '<']) || step.starts_with("source ") {
        // CI runs a step in bash, and stops at the first command that fails. Under `sh -c` only the last would count.
        Ok(Command::Args(["bash", "-eo", "pipefail", "-c", step].map(str::to_owned).into()))
    } else {
        Ok(step.into())
    }
}

/// Gives `request` the target that the log at `path` offers for the failures with these `numbers`, or for all.
pub(super) fn take(
    request: &mut Request,
    path: &Path,
    numbers: &[u32],
    context: &Context,
) -> Result<(), Fault> {
    let log = SavedLog::read(context.open(path, "log")?, path, None)?;
    let name = if path == Path::new("-") { "the log".to_owned() } else { path.display().to_string() };
    let all = log.failures(context.boundary());
    let chosen = choose(&all, numbers, &name)?;
    if request.settings.target.is_some() {
        let choice = format!("{name}; the target is the one that you named");
        request.from_log = Some(FromLog { choice, needs_confirmation: false, tests: test_names(&chosen) });
        return Ok(());
    }
    // Whoever picks failures by their numbers has seen their commands, and the whole step would run the others too.
    let project = context.boundary();
    let as_listed = || own_command(&chosen, true, project).or_else(|| own_command(&chosen, false, project));
    let offer = (!numbers.is_empty()).then(as_listed).flatten().or_else(|| offer(&log, &chosen, project));
    let offer = offer.ok_or_else(|| nothing_to_run(&log, &name))?;
    if let Some(absent) = &offer.absent {
        return Err(not_here(absent, &log, &name, context));
    }
    let choice = match (offer.selected.len(), all.len()) {
        (0, _) => "the target is its failed step's own command, which could be anything: read it".to_owned(),
        (1, 1) => "the target runs its failure again".to_owned(),
        (some, all) if some == all => format!("the target runs its {all} failures again"),
        (some, all) => {
            format!("the target runs {some} of its {all} failures again; `mendgate classify` lists them")
        }
    };
    let unlisted = match log.unlisted() {
        0 => String::new(),
        unlisted => format!(", and leaves out {}", counted(unlisted, "more result")),
    };
    let step = if offer.selected.is_empty() { String::new() } else { what_the_job_ran(&log) };
    request.approved &= !offer.needs_confirmation;
    request.from_log = Some(FromLog {
        choice: format!("{name}; {choice}{unlisted}{step}"),
        needs_confirmation: offer.needs_confirmation,
        tests: test_names(if offer.selected.is_empty() { &chosen } else { &offer.selected }),
    });
    request.settings.target = Some(offer.command.into());
    Ok(())
}

fn choose<'a>(all: &'a [Failure<'a>], numbers: &[u32], name: &str) -> Result<Vec<&'a Failure<'a>>, Fault> {
    if let Some(number) = numbers.iter().find(|number| **number as usize > all.len()) {
        let message = format!(
            "there is no failure {number}: {name} has {}\nhint: `mendgate classify` lists them",
            counted(all.len(), "distinct failure")
        );
        return Err(Fault::invalid(codes::BAD_FLAGS, message));
    }
    let is_chosen = |number: &u32| numbers.is_empty() || numbers.contains(number);
    Ok((1..).zip(all).filter(|(number, _)| is_chosen(number)).map(|(_, failure)| failure).collect())
}

fn test_names(failures: &[&Failure<'_>]) -> Vec<String> {
    let tests =
        failures.iter().flat_map(|failure| &failure.results).filter(|result| result.kind == Kind::Test);
    each_once(tests.map(|test| test.name.as_str())).into_iter().map(str::to_owned).collect()
}

fn nothing_to_run(log: &SavedLog, name: &str) -> Fault {
    const NAME_IT: &str = "name the failing command after `--`";
    let has_failed =
        log.run.failures().next().is_some() || log.counts.is_some_and(|counts| counts.failed > 0);
    let message = match log.step_command.as_deref().map(runnable) {
        Some(Err(why)) => format!("the command of the step that failed in {name} {why}\nhint: {NAME_IT}"),
        _ if log.run.output.trim().is_empty() => {
            format!("{name} is empty\nhint: save standard error too, as with `2>&1`")
        }
        _ if has_failed || log.has_failed_step => {
            format!("{name} shows a failure, but no command that would run it again\nhint: {NAME_IT}")
        }
        _ => format!(
            "no failed test or CI step was found in {name}\nhint: check that it is the log of the job that failed, or {NAME_IT}"
        ),
    };
    Fault::invalid(codes::NO_TARGET_IN_LOG, message)
}

fn not_here(absent: &str, log: &SavedLog, name: &str, context: &Context) -> Fault {
    let hint = match folder_with(Path::new(absent), context.boundary()) {
        Some(folder) => format!("it is in {}, so run mendgate there", folder.display()),
        None => "run mendgate in the folder that the job ran in, on the commit that the log is of".to_owned(),
    };
    let step = what_the_job_ran(log);
    let message = format!(
        "the failure in {name} needs {absent}, which is not in this folder\nhint: {hint}, or name the failing command after `--`{step}"
    );
    Fault::invalid(codes::NO_TARGET_IN_LOG, message)
}

/// A clause with the failed step's command, if that is one line. It has the options that our own command lacks.
fn what_the_job_ran(log: &SavedLog) -> String {
    let step = log.step_command.as_deref().filter(|step| runnable(step).is_ok() && !step.contains('\n'));
    step.map(|step| format!("; the log says that the job ran `{step}`")).unwrap_or_default()
}

/// The nearest folder beneath the working one from which `file` leads to something.
fn folder_with(file: &Path, project: &Boundary) -> Option<PathBuf> {
    let mut ahead = VecDeque::from([PathBuf::new()]);
    for _ in 0..MAX_FOLDERS {
        let path = ahead.pop_front()?;
        let Ok(folder) = project.folder_given(&path) else { continue };
        if !path.as_os_str().is_empty() && folder.file(file).is_ok() {
            return Some(path);
        }
        let is_own =
            |name: &str| !name.starts_with('.') && !matches!(name, "node_modules" | "target" | "venv");
        let mut names: Vec<_> =
            folder.names().ok()?.filter(|name| name.to_str().is_some_and(is_own)).collect();
        names.sort();
        ahead
            .extend(names.into_iter().filter(|name| folder.folder(name).is_ok()).map(|name| path.join(name)));
    }
    None
}

/// Keeps a script that approves every plan from approving a command out of a log.
pub(super) fn confirm_stored(run: &StoredRun) -> Result<(), Fault> {
    let state = run.state();
    let waits = state.outcome.as_ref().is_some_and(|outcome| outcome.status == Status::AwaitingApproval);
    if !waits || Origin::of(&state.task)?.from_log.is_none_or(|log| !log.needs_confirmation) {
        return Ok(());
    }
    let target = state.task.contract.target.as_ref().map(|gate| gate.run.to_string()).unwrap_or_default();
    terminal::err(&row(BOLD, "target", &run.redactor().redact(&target)));
    terminal::confirm("This command was chosen by a log. Run it?").then_some(()).ok_or_else(|| {
        let message = "the target was chosen by a log, and nobody confirmed it\nhint: run `mendgate approve` at a terminal, or `mendgate fix` with the command after `--`";
        Fault::invalid(codes::NOT_CONFIRMED, message)
    })
}
