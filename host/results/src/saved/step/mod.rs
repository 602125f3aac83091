//! Finds the step that failed in the log of a whole CI job.

mod commands;
mod docker;
mod jenkins;
mod sections;

/// What a CI job's log says of the step that failed. A log is untrusted, and so is this.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FailedStep {
    /// Its shell command, which may have several lines. `None` for a packaged action or task.
    pub command: Option<String>,
    /// `None` where the step was cancelled, or the service gives no code.
    pub exit_code: Option<i32>,
}

pub(super) struct Found<'a> {
    pub step: FailedStep,
    /// What it printed, and then the service's word that it failed.
    pub lines: Vec<&'a str>,
}

impl<'a> Found<'a> {
    fn new(command: Option<&str>, exit_code: Option<i32>, parts: &[&[&'a str]]) -> Self {
        let command = command.map(str::trim).filter(|command| !command.is_empty()).map(str::to_owned);
        Self { step: FailedStep { command, exit_code }, lines: parts.concat() }
    }
}

pub(super) fn find<'a>(log: &[&'a str]) -> Option<Found<'a>> {
    let services = [
        sections::github,
        sections::azure,
        commands::travis,
        commands::gitlab,
        commands::circleci,
        commands::buildkite,
        jenkins::pipeline,
        jenkins::freestyle,
    ];
    let Some(job) = services.iter().find_map(|service| service(log)) else { return docker::build(log) };
    // The job's command is the one that runs it again, and the image's step is the one that explains it.
    let lines = docker::build(&job.lines).map_or(job.lines, |image| image.lines);
    Some(Found { step: job.step, lines })
}

/// A line as the tool printed it, or `None` for a line that only a service's own viewer reads.
pub(super) fn without_marks(line: &str) -> Option<&str> {
    const HIDDEN: &[&str] = &[
        "##[endgroup]",
        "##[debug]",
        "travis_time:",
        "travis_fold:",
        "section_start:",
        "section_end:",
        "[Pipeline] ",
        "^^^ +++",
    ];
    (!starts_any(line, HIDDEN)).then(|| line.strip_prefix("##[error]").unwrap_or(line))
}

/// Whether a step only reports on the job or tidies up. Such steps run after a failure, and often fail because of it.
fn is_wrap_up(command: &str) -> bool {
    const PROGRAMS: &[&str] =
        &["cat", "tail", "echo", "exit", "ls", "rm", "cp", "mv", "tar", "zip", "find", "kill"];
    const WORDS: &[&str] = &[
        "upload",
        "artifact",
        "report",
        "publish",
        "codecov",
        "coveralls",
        "notif",
        "slack",
        "comment",
        "summary",
        "annotat",
        "clean",
        "teardown",
        "prune",
        " logs",
        " down",
        " stop",
        " rm",
        "junit",
        "results",
    ];
    let first = command.lines().next().unwrap_or_default().to_ascii_lowercase();
    let does_work =
        ["test ", "build", "install", "verify", "package"].iter().any(|word| first.contains(word));
    first.split(' ').next().is_some_and(|program| PROGRAMS.contains(&program))
        || !does_work && !first.ends_with("test") && WORDS.iter().any(|word| first.contains(word))
}

fn starts_any(line: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| line.starts_with(start))
}

/// The number that ends a sentence such as `exited with code '1'.`
fn last_number(line: &str) -> Option<i32> {
    let number = line.trim_end().rsplit(' ').next()?.trim_matches(['.', '\'']);
    // Windows prints its codes as unsigned numbers.
    number.parse().ok().or_else(|| number.parse().ok().map(u32::cast_signed))
}

/// How many lines say something.
fn printed(lines: &[&str]) -> usize {
    lines.iter().filter_map(|line| without_marks(line)).filter(|line| !line.trim().is_empty()).count()
}
