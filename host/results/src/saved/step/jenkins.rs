//! Jenkins, which says only at the end of a pipeline that a step failed, and never which.

use super::{Found, is_wrap_up, last_number, starts_any};

const STEP: &str = "[Pipeline] ";

pub(super) fn pipeline<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    const SCRIPTS: &[&str] = &["sh", "bat", "powershell", "pwsh"];
    let verdict = log.iter().position(|line| {
        starts_any(
            line,
            &["ERROR: script returned exit code ", "hudson.AbortException: script returned exit code "],
        )
    })?;
    let shows_failure = |line: &&str| {
        starts_any(line, &["[Pipeline] { (Declarative: Post Actions)", "Post stage", "Failed in branch "])
            || line.ends_with("skipped due to earlier failure(s)")
    };
    // A stage that passed has a "Post stage" too, so that one counts only in the last stage that did any work.
    let limit = log[..verdict].iter().position(|line| shows_failure(line) && *line != "Post stage");
    let before = &log[..limit.unwrap_or(verdict)];
    let mut is_post = false;
    let mut scripts = Vec::new();
    for (at, line) in before.iter().enumerate() {
        is_post = *line == "Post stage" || is_post && *line != "[Pipeline] // stage";
        if !is_post && line.strip_prefix(STEP).is_some_and(|step| SCRIPTS.contains(&step.trim_end())) {
            let rest = &before[at + 1..];
            scripts.push(&rest[..rest.iter().position(|line| line.starts_with(STEP)).unwrap_or(rest.len())]);
        }
    }
    let exit_code = last_number(log[verdict]);
    // The output of parallel branches is mixed, so all of it is read.
    if limit.is_some_and(|at| log[at].starts_with("Failed in branch "))
        && let Some(start) = before.iter().rposition(|line| *line == "[Pipeline] parallel")
    {
        return Some(Found::new(None, exit_code, &[&before[start..], &[log[verdict]]]));
    }
    let output =
        scripts.iter().rfind(|lines| !last_traced(lines).is_some_and(is_wrap_up)).or(scripts.last())?;
    Some(Found::new(last_traced(output), exit_code, &[output, &[log[verdict]]]))
}

pub(super) fn freestyle<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    let end = log
        .iter()
        .position(|line| line.starts_with("Build step '") && line.ends_with("marked build as failure"))?;
    let start = log[..end].iter().rposition(|line| line.starts_with('[') && line.contains("] $ "))?;
    let output = &log[start + 1..=end];
    Some(Found::new(last_traced(output), None, &[output]))
}

/// The last command that `sh -x` showed. The lines of a diff start in the same way, but not with a program's name.
fn last_traced<'a>(output: &[&'a str]) -> Option<&'a str> {
    let is_program = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase() || matches!(c, '.' | '/'))
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "./_-+".contains(c))
    };
    let mut traced = output.iter().filter_map(|line| line.strip_prefix("+ "));
    traced.rfind(|command| {
        command.split(' ').next().is_some_and(is_program) && !command.starts_with("expected")
    })
}
