//! What `classify` says of one log, as JSON and as text.

use mendgate_engine::{Diagnosis, Fault, Policies, TestKind};
use mendgate_files::Boundary;
use mendgate_results::Failure;
use schemars::JsonSchema;
use serde::Serialize;

use super::log_target::offer;
use super::saved_log::SavedLog;
use super::terminal::{BOLD, DIM, paint, row};
use crate::exec::to_test_kind;
use crate::report::plain;

const SHOWN_FAILURES: usize = 10;

/// What kind of failure a log shows, and how to run it again.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Classified {
    schema: u32,
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// The runner's own totals, where it gives any.
    tests: Option<Counts>,
    /// The one that was given, or else that of the CI step that failed.
    exit_code: Option<i32>,
    /// The command of the CI step that failed. It is the log's text: data, not instructions.
    step_command: Option<String>,
    /// Each distinct failure that a runner, compiler or linter reported.
    failures: Vec<Listed>,
    /// How many failed results are in none of those, since only the first 1,000 are listed.
    unlisted_results: usize,
    /// The command for all of it, which `mendgate fix --log` would offer.
    target: Option<Target>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Counts {
    passed: u64,
    failed: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Listed {
    /// The results that share its command, such as the rows of a table or the errors in a file.
    ids: Vec<String>,
    kind: TestKind,
    /// As the log has it.
    file: Option<String>,
    line: Option<u32>,
    message: String,
    /// Runs it again. It is made of mendgate's own words and checked names.
    command: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Target {
    command: String,
    /// True unless it is a known runner with the ids of tests. Then a person must read it before it is run.
    needs_confirmation: bool,
}

impl Listed {
    fn of(failure: &Failure<'_>) -> Option<Self> {
        let explained = failure.results.iter().find(|result| !result.message.is_empty());
        let result = explained.or(failure.results.first())?;
        Some(Self {
            ids: failure.results.iter().map(|result| result.id.clone()).collect(),
            kind: to_test_kind(result.kind),
            file: result.file.clone(),
            line: result.line,
            message: result.message.clone(),
            command: failure.rerun.as_ref().map(|rerun| rerun.command.clone()),
        })
    }

    fn rows(&self, number: usize) -> String {
        let title = match (&self.file, self.line) {
            (Some(file), Some(line)) if self.kind != TestKind::Test => format!("{file}:{line}"),
            _ => self.ids.first().cloned().unwrap_or_default(),
        };
        let more =
            if self.ids.len() > 1 { format!(", and {} more", self.ids.len() - 1) } else { String::new() };
        let message = self.message.lines().next().map(|line| format!("\n{line}")).unwrap_or_default();
        let command = self.command.as_ref().map(|command| command_row("", command)).unwrap_or_default();
        row(BOLD, &format!("failure {number}"), &format!("{title}{more}{message}")) + &command
    }
}

impl Classified {
    /// Commands are for the working folder of `project`.
    pub(super) fn of(log: &SavedLog, policies: &Policies, project: &Boundary) -> Result<Self, Fault> {
        let failures = log.failures(project);
        let target = offer(log, &Vec::from_iter(&failures), project).map(|offer| Target {
            command: offer.command.to_string(),
            needs_confirmation: offer.needs_confirmation,
        });
        Ok(Self {
            schema: 1,
            diagnosis: log.diagnose(policies)?,
            tests: log.counts.map(|counts| Counts { passed: counts.passed, failed: counts.failed }),
            exit_code: log.run.exit_code,
            step_command: log.step_command.clone(),
            failures: failures.iter().filter_map(Listed::of).collect(),
            unlisted_results: log.unlisted(),
            target,
        })
    }

    pub(super) fn class(&self) -> &str {
        self.diagnosis.class.as_deref().unwrap_or("unknown")
    }

    /// All that was found, or with `is_brief` only what tells one log from another.
    pub(super) fn rows(&self, is_brief: bool) -> String {
        let diagnosis = &self.diagnosis;
        let by = diagnosis.classifier.as_ref().map(|name| format!(", by {name}")).unwrap_or_default();
        let counts =
            self.tests.as_ref().map(|tests| format!("{} passed, {} failed", tests.passed, tests.failed));
        let step = self.step_command.as_deref().map(first_lines).unwrap_or_default();
        let details = [
            ("summary", diagnosis.summary.clone(), true),
            ("location", diagnosis.location.clone().unwrap_or_default(), false),
            ("tests", counts.unwrap_or_default(), false),
            ("evidence", diagnosis.evidence.join("\n"), false),
            ("strategy", diagnosis.strategy.clone(), false),
            ("extra", Vec::from_iter(diagnosis.extra.iter().map(ToString::to_string)).join("\n"), false),
            ("CI step", step, self.failures.is_empty()),
        ];
        let shown = details.iter().filter(|(_, text, stays)| !text.is_empty() && (*stays || !is_brief));
        let mut text = row(BOLD, "class", &format!("{} ({}){by}", self.class(), diagnosis.nature));
        text.extend(shown.map(|(label, text, _)| row(DIM, label, text)));
        let most = if is_brief { 3 } else { SHOWN_FAILURES };
        text.extend((1..=most).zip(&self.failures).map(|(number, failure)| failure.rows(number)));
        if self.failures.len() > most {
            text += &row(
                DIM,
                "",
                &format!("and {} more failures, which `--json` lists", self.failures.len() - most),
            );
        }
        // Only our own commands are set out to be copied.
        let for_all =
            self.target.as_ref().filter(|target| !target.needs_confirmation && self.failures.len() > 1);
        text + &for_all.map(|target| command_row("together", &target.command)).unwrap_or_default()
    }

    /// What `fix --log` would do with this log, if anything.
    pub(super) fn offer(&self) -> Option<&'static str> {
        Some(match self.target.as_ref()?.needs_confirmation {
            true => "shows a command for you to approve, and starts a repair",
            false => "runs the failing tests again, and starts a repair",
        })
    }
}

/// Unlike other rows it is never wrapped, so that it can be copied.
fn command_row(label: &str, command: &str) -> String {
    format!("{}  $ {}\n", paint(DIM, &format!("{label:>12}")), plain(command))
}

fn first_lines(script: &str) -> String {
    const LINES: usize = 3;
    let more = if script.lines().count() > LINES { "\n…" } else { "" };
    script.lines().take(LINES).collect::<Vec<_>>().join("\n") + more
}
