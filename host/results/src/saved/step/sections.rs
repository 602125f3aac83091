//! GitHub Actions and Azure Pipelines, which head each step and mark its errors with `##[error]`.
//!
//! Neither says whether a failed step was allowed to fail, so that is judged by what ran after it.

use super::{Found, is_wrap_up, last_number, printed, starts_any};

/// No step's heading, with its script and variables, is longer.
const MAX_HEADING_LINES: usize = 2000;

/// How surely a step failed, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    Passed,
    /// A script with lines marked as errors that went on to succeed, or an error while the job was taken down.
    Doubtful,
    Cancelled,
    Failed,
}

struct Step<'a, 'b> {
    title: &'a str,
    script: &'b [&'a str],
    output: &'b [&'a str],
    ending: Ending,
    exit_code: Option<i32>,
    starts_job: bool,
}

pub(super) fn github<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    const JOB: &str = "Current runner version: ";
    const CLEAN_UP: &[&str] =
        &["Post job cleanup.", "Cleaning up orphan processes", "Stop and remove container: "];
    const EXITED: &[&str] =
        &["##[error]Process completed with exit code ", "Error: Process completed with exit code "];
    if !log.iter().any(|line| starts_any(line, EXITED) || starts_any(line, &["##[group]Run ", JOB]))
        || log.iter().any(|line| line.starts_with(AZURE_STEP))
    {
        return None;
    }
    let is_start = |at: usize| {
        starts_any(log[at], CLEAN_UP) || log[at].starts_with(JOB) || heading(&log[at..]).is_some()
    };
    let steps = split(log, is_start).map(|lines| {
        let (script, length) = heading(lines).unwrap_or_default();
        let output = &lines[length..];
        let exited = output.iter().rposition(|line| starts_any(line, EXITED));
        let has = |start: &str| output.iter().any(|line| line.starts_with(start));
        let ending = match () {
            () if exited.is_some() || has("##[error]The action ") => Ending::Failed,
            () if !has("##[error]") => Ending::Passed,
            () if has("##[error]The operation was canceled") => Ending::Cancelled,
            () if !script.is_empty() || starts_any(lines[0], CLEAN_UP) => Ending::Doubtful,
            () => Ending::Failed,
        };
        Step {
            title: lines[0].strip_prefix("##[group]Run ").unwrap_or_default(),
            script,
            output: exited.map_or(output, |at| &output[..=at]),
            ending,
            exit_code: exited.and_then(|at| last_number(output[at])),
            starts_job: lines[0].starts_with(JOB),
        }
    });
    choose(&steps.collect::<Vec<_>>())
}

/// The script in the heading that starts these lines, which is empty for an action, and the heading's length.
/// A script may open a group called "Run tests" too, but that names no shell.
fn heading<'a, 'b>(lines: &'b [&'a str]) -> Option<(&'b [&'a str], usize)> {
    let title = lines.first()?.strip_prefix("##[group]Run ")?;
    let end = 1 + lines[1..].iter().take(MAX_HEADING_LINES).position(|line| line.starts_with("##["))?;
    let shell = lines[..end].iter().position(|line| line.starts_with("shell: "));
    let is_action = !title.contains(' ') && title.contains('/');
    let length = end + usize::from(lines[end].starts_with("##[endgroup]"));
    shell.map(|shell| &lines[1..shell]).or(is_action.then_some(&[])).map(|script| (script, length))
}

const AZURE_STEP: &str = "##[section]Starting: ";

pub(super) fn azure<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    log.iter().find(|line| line.starts_with(AZURE_STEP))?;
    let steps = split(log, |at| log[at].starts_with(AZURE_STEP)).map(|lines| {
        let top = &lines[..lines.len().min(MAX_HEADING_LINES)];
        let banner = top.iter().position(|line| line.contains("= Starting Command Output ="));
        let script = top.iter().position(|line| *line == "Script contents:").zip(banner);
        let help = top.iter().take(12).position(|line| line.starts_with("Help  "));
        let end = lines.iter().rposition(|line| line.starts_with("##[error]"));
        let start = banner.or(help.map(|at| at + 1)).map_or(0, |at| at + 1);
        let output = end.and_then(|end| lines.get(start..=end)).unwrap_or_default();
        let exited = output.iter().rfind(|line| {
            line.starts_with("##[error]") && (line.contains("exited with code") || line.contains("exit code"))
        });
        Step {
            title: lines[0].strip_prefix(AZURE_STEP).unwrap_or_default(),
            script: script.and_then(|(from, to)| lines.get(from + 1..to)).unwrap_or_default(),
            output,
            ending: match output.last() {
                None => Ending::Passed,
                Some(line) if line.contains("peration was canceled") => Ending::Cancelled,
                Some(_) => Ending::Failed,
            },
            exit_code: exited.and_then(|line| last_number(line)),
            starts_job: false,
        }
    });
    choose(&steps.collect::<Vec<_>>())
}

/// Cuts before each start. No part is empty.
fn split<'a, 'b>(
    log: &'b [&'a str],
    is_start: impl Fn(usize) -> bool,
) -> impl Iterator<Item = &'b [&'a str]> {
    let mut from = 0;
    (1..=log.len())
        .filter(move |&at| at == log.len() || is_start(at))
        .map(move |at| &log[std::mem::replace(&mut from, at)..at])
}

/// The first failure ends a job, unless the job's own work went on after it and failed later.
fn choose<'a>(steps: &[Step<'a, '_>]) -> Option<Found<'a>> {
    let worst = steps.iter().map(|step| step.ending).max().filter(|ending| *ending > Ending::Passed)?;
    let mut rest = steps.iter().skip_while(|step| step.ending < worst);
    let mut chosen = rest.next()?;
    let mut went_on = false;
    for step in rest.take_while(|step| !step.starts_job) {
        let does_work = !step.title.is_empty() && !is_wrap_up(step.title);
        if step.ending < worst {
            went_on |= does_work;
            continue;
        }
        let is_retry = step.title == chosen.title && step.script == chosen.script;
        let was_optional = went_on || is_wrap_up(chosen.title) || chosen.exit_code.is_none();
        // A step that says next to nothing only passes on the result of one that was allowed to fail.
        if is_retry || does_work && was_optional && printed(step.output) > 3 {
            (chosen, went_on) = (step, false);
        }
    }
    // Where a script fails in silence, the script is all there is to read.
    let script = if printed(chosen.output) > 1 { &[] } else { chosen.script };
    Some(Found::new(Some(&chosen.script.join("\n")), chosen.exit_code, &[script, chosen.output]))
}
