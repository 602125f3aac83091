//! A saved log as `classify`, `policy eval` and `fix --log` read it.

use std::io::{self, Read};
use std::path::Path;

use mendgate_engine::{Diagnosis, Fault, GateRun, Policies, Redactor};
use mendgate_files::Boundary;
use mendgate_results::{Counts, Failure, Outcome, Rerun, TestResult};

use super::unreadable;
use crate::exec::to_gate_run;

/// How many failed results are given a command.
const MAX_FAILED: usize = 1000;
/// A larger file of the project counts as absent.
const MAX_FILE_BYTES: usize = 16 << 20;
/// How zip, gzip, xz and zstd files begin.
const ARCHIVES: [&[u8]; 4] = [b"PK\x03\x04", b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"];

pub(super) struct SavedLog {
    pub run: GateRun,
    /// The runner's own totals.
    pub counts: Option<Counts>,
    /// The command of the CI step that failed, with its secrets masked and no path of the service's workspace.
    pub step_command: Option<String>,
    pub has_failed_step: bool,
    /// The first of the failed results, with their secrets masked.
    failed: Vec<TestResult>,
}

impl SavedLog {
    /// `exit_code` takes the place of the one that the log gives.
    pub fn read(mut log: impl Read, name: &Path, exit_code: Option<i32>) -> Result<Self, Fault> {
        let mut read = || {
            let mut start = Vec::new();
            log.by_ref().take(8).read_to_end(&mut start)?;
            if ARCHIVES.iter().any(|magic| start.starts_with(magic)) {
                let advice = "it is compressed\nhint: unpack it, and name the log of the job that failed";
                return Err(io::Error::new(io::ErrorKind::InvalidData, advice));
            }
            mendgate_results::read_log(start.as_slice().chain(&mut log))
        };
        let (report, output) = read().map_err(|error| unreadable(name, "log", &error))?;
        let redactor = Redactor::default();
        let mask = |text: &str| redactor.redact(text).into_owned();
        let masked = |test: &TestResult| TestResult {
            id: mask(&test.id),
            name: mask(&test.name),
            file: test.file.as_deref().map(mask),
            message: mask(&test.message),
            ..test.clone()
        };
        let failed = report.tests.iter().filter(|test| test.outcome == Outcome::Failed);
        let failed = failed.take(MAX_FAILED).map(masked).collect();
        let has_failed_step = output.step.is_some();
        let (counts, step) = (report.counts, output.step.clone().unwrap_or_default());
        let mut run = to_gate_run((report, output));
        run.exit_code = exit_code.or(step.exit_code);
        let step_command = step.command.map(|command| mendgate_results::without_workspace(&mask(&command)));
        Ok(Self { run, counts, step_command, has_failed_step, failed })
    }

    pub fn diagnose(&self, policies: &Policies) -> Result<Diagnosis, Fault> {
        mendgate_engine::classify(policies, self.step_command.as_deref().unwrap_or_default(), &self.run)
    }

    /// Its distinct failures, with commands for the working folder of `project`.
    pub fn failures(&self, project: &Boundary) -> Vec<Failure<'_>> {
        mendgate_results::distinct_failures(&self.failed, &|path| text(project, path))
    }

    /// How many failed results are in none of [`Self::failures`].
    pub fn unlisted(&self) -> usize {
        self.run.failures().count() - self.failed.len()
    }
}

pub(super) fn rerun_together(failures: &[&Failure<'_>], project: &Boundary) -> Option<Rerun> {
    mendgate_results::rerun_together(failures, &|path| text(project, path))
}

fn text(project: &Boundary, path: &str) -> Option<String> {
    Some(mendgate_diff::decode_text(&project.read(path, MAX_FILE_BYTES).ok()?).into_owned())
}
