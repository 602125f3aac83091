//! The step of an image's build that failed.

use super::{Found, last_number, printed};

/// A build that failed further than this from the end of the output is not what ended it.
const MAX_LINES_AFTER: usize = 100;

pub(super) fn build<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    buildkit(log).or_else(|| classic(log))
}

/// BuildKit runs steps side by side, and starts each line with the step's number and the seconds since it began.
fn buildkit<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    let gave_up =
        log.iter().rposition(|line| line.contains("failed to solve") || numbered_error(line).is_some())?;
    if printed(&log[gave_up..]) > MAX_LINES_AFTER {
        return None;
    }
    let end = log[..=gave_up].iter().rposition(|line| numbered_error(line).is_some())?;
    let number = numbered_error(log[end])?;
    // Each build numbers its steps anew.
    let start = log[..end].iter().rposition(|line| line.starts_with("#0 building with ")).unwrap_or(0);
    let own: Vec<&str> = log[start..=end].iter().filter_map(|line| line.strip_prefix(number)).collect();
    let is_title = |line: &&str| line.starts_with('[');
    let title = own.iter().copied().rfind(is_title);
    let lines = own.iter().skip_while(|line| Some(**line) != title && title.is_some());
    let lines: Vec<&str> = lines.copied().filter(|line| !is_title(line)).map(without_seconds).collect();
    let command = title.and_then(|title| title.split_once("] RUN ")).map(|(_, command)| command);
    let exit_code = log[end].contains("exit code").then(|| last_number(log[end])).flatten();
    Some(Found::new(command, exit_code, &[&lines]))
}

/// The `#7 ` of `#7 ERROR: ...`. The steps that a failure cancels say that they are in error too.
fn numbered_error(line: &str) -> Option<&str> {
    let rest = line.strip_prefix('#')?.trim_start_matches(|c: char| c.is_ascii_digit());
    (rest.starts_with(" ERROR: ") && rest.len() + 1 < line.len() && !rest.ends_with("context canceled"))
        .then(|| &line[..=line.len() - rest.len()])
}

fn without_seconds(line: &str) -> &str {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    if first.contains('.') && first.parse::<f32>().is_ok() { rest } else { line }
}

fn classic<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    let end = log.iter().rposition(|line| line.contains("' returned a non-zero code: "))?;
    let start = log[..end].iter().rposition(|line| line.starts_with("Step ") && line.contains(" : RUN "))?;
    let command = log[start].split_once(" : RUN ").map(|(_, command)| command);
    (printed(&log[end..]) <= MAX_LINES_AFTER)
        .then(|| Found::new(command, last_number(log[end]), &[&log[start + 1..=end]]))
}
