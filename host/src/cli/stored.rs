//! The commands on stored runs that run no gate.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mendgate_engine::{Fault, Finding, Mode, audit, codes};
use mendgate_files::Folder;
use serde_json::json;

use super::args::Which;
use super::flags::ReportFlags;
use super::terminal::{self, GREEN, RED, YELLOW, row};
use super::{Context, closing};
use crate::report::{self, plain};
use crate::store::{MAX_FILE_BYTES, RunFolder};
use crate::{RunResult, StoredRun, facts, restore};

const APPLIED: &str =
    "The fix is in your tree, uncommitted. pr-summary.md in the run's folder is ready to paste.";
const APPLIED_UNPROVEN: &str = "The fix is in your tree, uncommitted, but it was proven on another. Run `mendgate verify` before you commit it.";
const NOT_REPLACED: &str =
    "Your tree is as it was. Put the chosen fix in the place of yours by hand, then run `mendgate verify`.";
const APPLIED_PROGRESS: &str = "The partial progress is in your tree, uncommitted. Read it, then mend the rest by hand or with a new `mendgate fix`.";
const WENT_BACK: &str =
    "Your tree is at the checkpoint; the attempt is kept under iterations/ in the run's folder.";

fn open(which: &Which, started: bool, context: &Context) -> Result<StoredRun, Fault> {
    let run = StoredRun::open(context.runs().choose(which.run.as_deref(), started)?)?;
    terminal::mask_with(&run.redactor());
    Ok(run)
}

/// The lines for those of `findings` that say where the user's own files are.
pub(super) fn notes(findings: &[Finding]) -> String {
    let about_files = |finding: &&Finding| {
        !finding.blocking && [codes::NOT_RESTORED, codes::RESCUED_FILE].contains(&finding.code.as_str())
    };
    let line = |finding: &Finding| row(YELLOW.bold(), "note", &format!("{finding} [{}]", finding.code));
    findings.iter().filter(about_files).map(line).collect()
}

/// Writes the fix of `run`, and makes `result` say so. Gives `false` if the project had it already.
pub(super) fn apply_fix(run: &StoredRun, result: &mut RunResult, dir: &Path) -> Result<bool, Fault> {
    // Compared first, because the fix may change which files are ignored.
    let moved = run.tree_moved(dir);
    let (wrote, files) = run.apply_and_list(dir).inspect_err(|fault| {
        if fault.code == codes::NOT_REPLACED {
            result.next = NOT_REPLACED.to_owned();
        }
    })?;
    result.applied_files = files;
    result.applied = true;
    result.checks_passed &= moved.is_none();
    result.next = if moved.is_some() { APPLIED_UNPROVEN } else { APPLIED }.to_owned();
    result.findings.splice(..0, moved);
    Ok(wrote)
}

/// The lines that name every file which applying a chosen fix touched, and where the caller's change is kept.
pub(super) fn applied_files(result: &RunResult) -> Option<String> {
    let files = result.applied_files.as_ref()?;
    let list =
        |verb: &str, paths: &[String]| (!paths.is_empty()).then(|| format!("{verb} {}", paths.join(", ")));
    let done =
        [list("wrote", &files.written), list("reverted", &files.reverted), list("deleted", &files.deleted)];
    let mut text = match Vec::from_iter(done.into_iter().flatten()).join("\n") {
        done if done.is_empty() => row(GREEN.bold(), "had it", "the chosen fix"),
        done => row(GREEN.bold(), "applied", &done),
    };
    text.extend(list("your work in", &files.kept).map(|kept| row(YELLOW.bold(), "kept", &kept)));
    let saved = result.run_dir.clone().unwrap_or_default().join(&files.own_change);
    let saved = saved.strip_prefix(std::env::current_dir().unwrap_or_default()).unwrap_or(&saved);
    Some(text + &row(terminal::BOLD, "saved", &format!("your change as it was, in {}", saved.display())))
}

/// The run that `apply --checkpoint` means. Unless it is named, that is the latest if it is a `fix` that gave up,
/// and otherwise the caller's loop if there is one.
fn run_with_checkpoint(which: &Which, context: &Context) -> Result<StoredRun, Fault> {
    match open(which, false, context) {
        Ok(latest) if latest.gave_up() => Ok(latest),
        _ if context.runs().started().is_some() => open(which, true, context),
        latest => latest,
    }
}

pub(super) fn apply(which: &Which, to_checkpoint: bool, context: &Context) -> Result<ExitCode, Fault> {
    let rescued = restore::recover(&context.runs(), true);
    // Told at once, since the rest may fail.
    terminal::err(&notes(&rescued));
    restore::require(restore::warnings(&context.runs()).pop())?;
    let run = if to_checkpoint { run_with_checkpoint(which, context)? } else { open(which, false, context)? };
    let mut result = run.result();
    result.findings.extend(rescued);
    let is_partial = to_checkpoint && run.state().task.mode != Mode::Attempt;
    let (wrote, what) = if is_partial {
        let wrote = run.apply_partial_progress(&context.dir)?;
        (result.applied, result.next) = (true, APPLIED_PROGRESS.to_owned());
        (wrote, facts::files_in_a_line(&run.partial_progress()?))
    } else if to_checkpoint {
        result.next = WENT_BACK.to_owned();
        (run.go_back(&context.dir)?, "the way back".to_owned())
    } else {
        let wrote = apply_fix(&run, &mut result, &context.dir)?;
        (wrote, result.fix.as_ref().map(facts::files_in_a_line).unwrap_or_default())
    };
    if context.json {
        terminal::json(&result);
    } else {
        let style = if is_partial { YELLOW } else { GREEN };
        let mut text = applied_files(&result)
            .unwrap_or_else(|| row(style.bold(), if wrote { "applied" } else { "had it" }, &what));
        if is_partial {
            let left = run.state().checkpoint().and_then(|attempt| attempt.judgement.as_ref());
            let left = left.iter().flat_map(|judgement| &judgement.findings).filter(|found| found.blocking);
            text.push_str(&row(
                YELLOW.bold(),
                "unproven",
                "this is partial progress: not proven, and not trimmed",
            ));
            text.extend(left.map(|finding| row(YELLOW, "left", &format!("{finding} [{}]", finding.code))));
        }
        for moved in result.findings.iter().filter(|finding| finding.code == codes::TREE_MOVED) {
            text.push_str(&row(YELLOW.bold(), "unproven", &format!("{moved} [{}]", moved.code)));
        }
        terminal::out(&(text + &row(terminal::BOLD, "next", &result.next)));
    }
    Ok(ExitCode::SUCCESS)
}

/// Showing succeeds whatever the run's status is.
pub(super) fn show(which: &Which, reports: &ReportFlags, context: &Context) -> Result<ExitCode, Fault> {
    let run = open(which, false, context)?;
    let mut result = run.result();
    // A killed run wrote no report, and one that says the tree is not restored must not outlast that.
    let is_unrestored =
        |result: &RunResult| result.findings.iter().any(|found| found.code == codes::NOT_RESTORED);
    let path = run.folder.path();
    if (is_unrestored(&result) || is_unrestored(&result_of(path))) && !RunFolder::is_driven(path) {
        drop(report::write_all(&run.folder, run.state(), &result, &run.redactor()));
    }
    result.warn(restore::warnings(&context.runs()));
    closing::write_reports(reports, &result, Some(&run), &context.dir)?;
    closing::tell(&result, Some(&run), context.json, false);
    Ok(ExitCode::SUCCESS)
}

pub(super) fn audit_plan(run: &StoredRun) -> Vec<Finding> {
    [run.damage(), audit::plan(run.state())].concat()
}

pub(super) fn audit_checks(run: &StoredRun) -> Vec<Finding> {
    [run.damage(), audit::check(run.state(), run.store())].concat()
}

pub(super) fn audit(
    which: &Which,
    part: fn(&StoredRun) -> Vec<Finding>,
    context: &Context,
) -> Result<ExitCode, Fault> {
    let problems = match open(which, false, context) {
        Err(fault) if fault.bad_input => return Err(fault),
        Err(fault) => RunResult::from(fault).findings,
        Ok(run) => part(&run),
    };
    let warnings = restore::warnings(&context.runs());
    if context.json {
        let findings = [&problems[..], &warnings[..]].concat();
        terminal::json(&json!({"schema": 1, "ok": problems.is_empty(), "findings": findings}));
    } else if problems.is_empty() {
        terminal::out(&row(GREEN.bold(), "ok", "the record bears it out"));
    } else {
        terminal::out(
            &problems
                .iter()
                .map(|problem| row(RED.bold(), "problem", &problem.to_string()))
                .collect::<String>(),
        );
    }
    if !context.json {
        terminal::out(&notes(&warnings));
    }
    Ok(if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A run's result, without reading its events where `result.json` is newer.
pub(super) fn result_of(path: &Path) -> RunResult {
    let run = Folder::open(path).ok();
    let modified = |name: &str| run.as_ref()?.file(name).ok()?.metadata().ok()?.modified().ok();
    let saved = || serde_json::from_slice(&run.as_ref()?.read("result.json", MAX_FILE_BYTES).ok()?).ok();
    let saved = (modified("result.json") >= modified("events.jsonl")).then(saved).flatten();
    saved.unwrap_or_else(|| StoredRun::open(path).map_or_else(RunResult::from, |run| run.result()))
}

pub(super) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn list(context: &Context) -> ExitCode {
    let runs: Vec<(PathBuf, RunResult)> =
        context.runs().with_strays().into_iter().rev().map(|path| (path.clone(), result_of(&path))).collect();
    let status = |result: &RunResult| match result.findings.first().map(|finding| finding.code.as_str()) {
        Some(code @ (codes::RUNNING | codes::INTERRUPTED)) => code.to_owned(),
        _ => result.status.as_str().to_owned(),
    };
    let warnings = restore::warnings(&context.runs());
    if context.json {
        let entry = |(path, result): &(PathBuf, RunResult)| json!({"name": name(path), "run_id": result.run_id, "run_dir": path, "status": result.status, "root_cause": result.root_cause});
        terminal::json(
            &json!({"schema": 1, "runs": runs.iter().map(entry).collect::<Vec<_>>(), "findings": warnings}),
        );
        return ExitCode::SUCCESS;
    }
    if runs.is_empty() {
        terminal::out("No runs yet. `mendgate fix -- COMMAND` begins one.\n");
    } else {
        let widest = runs.iter().map(|(path, _)| name(path).len()).max().unwrap_or(0);
        let line = |(path, result): &(PathBuf, RunResult)| {
            let line =
                plain(&format!("{:widest$}  {:17}  {}", name(path), status(result), result.root_cause));
            line.chars()
                .take(terminal::width().unwrap_or(usize::MAX))
                .collect::<String>()
                .trim_end()
                .to_owned()
                + "\n"
        };
        terminal::out(&runs.iter().map(line).collect::<String>());
    }
    terminal::out(&notes(&warnings));
    ExitCode::SUCCESS
}
