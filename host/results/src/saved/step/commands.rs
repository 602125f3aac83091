//! Services that echo each command, and say in a sentence how it ended.

use super::{Found, last_number, printed, starts_any};

/// Travis runs the rest of a script after a command fails, so the first failure is the cause of the others.
pub(super) fn travis<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    const COMMAND: &str = "The command \"";
    const STOPPED: &[&str] = &["No output has been received in the last ", "The job exceeded the maximum "];
    const MAX_COMMAND_LINES: usize = 200;
    let exit_code = |line: &str| {
        let (_, code) =
            line.rsplit_once("\" exited with ").or(line.rsplit_once("\" failed and exited with "))?;
        last_number(code.split(' ').next()?)
    };
    let failed = log.iter().enumerate().find_map(|(end, line)| {
        let code = exit_code(line).filter(|code| *code != 0)?;
        let back =
            log[..=end].iter().rev().take(MAX_COMMAND_LINES).position(|line| line.starts_with(COMMAND))?;
        Some((end - back, end, code))
    });
    let Some((verdict, end, code)) = failed else {
        let end = log.iter().position(|line| starts_any(line, STOPPED))?;
        let start = last_echo(&log[..end])?;
        return Some(Found::new(log[start].strip_prefix("$ "), None, &[&log[start + 1..=end]]));
    };
    let sentence = log[verdict..=end].join("\n");
    let (command, _) = sentence[COMMAND.len()..].rsplit_once("\" ")?;
    let command = command.trim_start_matches("eval ").trim_start_matches("travis_retry ").trim();
    let first = command.lines().next().unwrap_or_default().trim_end();
    let start = log[..verdict].iter().rposition(|line| {
        line.starts_with("$ ") && line.trim_end().ends_with(first)
            || line.starts_with(COMMAND)
                && (line.contains("\" failed. Retrying") || exit_code(line) == Some(0))
    });
    let start = start.or_else(|| last_echo(&log[..verdict])).map_or(0, |at| at + 1);
    // A command that sends its output to a file leaves it to `after_failure` to show.
    let after = if printed(&log[start..verdict]) == 0 { &log[end + 1..] } else { &[] };
    Some(Found::new(Some(command), Some(code), &[&log[start..verdict], after, &[log[end]]]))
}

pub(super) fn gitlab<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    const AFTER_SCRIPT: &[&str] = &[
        "Running after_script",
        "Running after script",
        "Uploading artifacts for failed job",
        "Uploading artifacts...",
        "Cleaning up project directory",
        "Cleaning up file based variables",
    ];
    let verdict = log.iter().rposition(|line| line.starts_with("ERROR: Job failed"))?;
    let end = log[..verdict].iter().position(|line| starts_any(line, AFTER_SCRIPT)).unwrap_or(verdict);
    let echo = last_echo(&log[..end]);
    let command = echo.and_then(|at| log[at].strip_prefix("$ "));
    // A command that fails in silence, such as `test -z "$FAILED"`, judges what the one before it printed.
    let start = echo.map_or(0, |at| match printed(&log[at + 1..end]) {
        0 => last_echo(&log[..at]).unwrap_or(at),
        _ => at + 1,
    });
    let exit_code = log[verdict].contains(" exit ").then(|| last_number(log[verdict])).flatten();
    let command = command.filter(|command| !command.ends_with("# collapsed multi-line command"));
    Some(Found::new(command, exit_code, &[&log[start..end], &[log[verdict]]]))
}

/// The last command that the service echoed. Yarn echoes the script that it runs in the same way.
fn last_echo(log: &[&str]) -> Option<usize> {
    let last = log.iter().rposition(|line| line.starts_with("$ "))?;
    let outer = log[..last].iter().rposition(|line| line.starts_with("yarn run v")).filter(|&banner| {
        banner > 0
            && log[banner - 1].starts_with("$ ")
            && !log[banner..last].iter().any(|line| line.starts_with("Done in "))
    });
    Some(outer.map_or(last, |banner| banner - 1))
}

pub(super) fn circleci<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    const PREAMBLE: &[&str] =
        &["#", "set ", "export ", "cd ", "mkdir ", "if ", "for ", "echo ", "source ", ". "];
    let end =
        log.iter().position(|line| starts_any(line, &["Exited with code ", "Too long with no output"]))?;
    let start = log[..end].iter().rposition(|line| line.starts_with("#!/") && line.contains(" -"))? + 1;
    // Nothing marks the end of the script, so only a first line that can stand alone is taken for the command.
    let command =
        Some(log[start]).filter(|line| start < end && !starts_any(line, PREAMBLE) && !line.ends_with('\\'));
    Some(Found::new(command, last_number(log[end]), &[&log[start..=end]]))
}

pub(super) fn buildkite<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    let end = log.iter().position(|line| line.starts_with("🚨 Error: The command "))?;
    let is_command = |title: &str| {
        starts_any(title, &["command", "script", "batch script"]) || title.ends_with(" command hook")
    };
    let heading =
        log[..end].iter().rposition(|line| line.strip_prefix("~~~ Running ").is_some_and(is_command));
    let start = heading.map_or(0, |at| at + 1);
    let command =
        heading.filter(|&at| !log[at].ends_with(" hook")).and_then(|_| log[start].strip_prefix("$ "));
    let exit_code = log[end].contains("exited with status").then(|| last_number(log[end])).flatten();
    Some(Found::new(command, exit_code, &[&log[start + usize::from(command.is_some())..=end]]))
}
