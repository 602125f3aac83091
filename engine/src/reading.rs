//! Results by test that a reader policy gave.
//!
//! A reader comes from the project, and reads what the project printed. So its results are kept apart from
//! [`GateRun::tests`], and every check judges a run as if there were no reader. They tell progress from standing still,
//! the check `read_results` can object because of them, and trimming keeps a hunk that they need.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Fact, Finding, GateRun, RunState, TestKind, TestResult, codes};

/// What a reader policy says that one run of a gate showed. It is that policy's word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reading {
    /// The policy's name.
    pub policy: String,
    /// The SHA-256 of its file.
    pub digest: String,
    /// The tool that it recognised.
    pub tool: String,
    /// The results.
    pub tests: Vec<TestResult>,
    /// Whether the tool reached its end with no test left unrun.
    pub complete: bool,
    /// What else it said.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extra: Vec<Fact>,
}

/// Tells one list of reader policies from another. Only readings that were taken under the same can be compared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Readers {
    /// Of their names, files, settings and imposed context, in order.
    pub digest: String,
}

impl Reading {
    /// The failing tests, build errors and diagnostics.
    pub fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(|test| test.failed())
    }

    /// The ids of those.
    pub(crate) fn failing(&self) -> BTreeSet<&str> {
        self.failures().map(|test| test.id.as_str()).collect()
    }

    /// The ids of the tests that passed.
    pub(crate) fn passing(&self) -> BTreeSet<&str> {
        let passed = self.tests.iter().filter(|test| test.passed() && test.kind == TestKind::Test);
        passed.map(|test| test.id.as_str()).collect()
    }

    /// Only one policy's ids can be compared with each other.
    pub(crate) fn has_reader_of(&self, other: &Self) -> bool {
        (&self.policy, &self.digest) == (&other.policy, &other.digest)
    }

    /// To stand before or after what is said of its results.
    pub(crate) fn whose_word(&self) -> String {
        Self::word_of(&self.policy)
    }

    pub(crate) fn word_of(policy: &str) -> String {
        format!("by the word of the reader `{policy}`")
    }
}

impl GateRun {
    /// The reading, if it names failures and no built-in runner does.
    pub fn read_failures(&self) -> Option<&Reading> {
        let reading = self.reading.as_deref()?;
        (self.failures().next().is_none() && reading.failures().next().is_some()).then_some(reading)
    }

    /// What to count for a command that failed by itself: the failures that a reader names, or else `gate`.
    pub(crate) fn failing_as<'a>(&'a self, gate: &'a str) -> Vec<&'a str> {
        let read = self.read_failures().map(|read| read.failures().map(|test| test.id.as_str()).collect());
        read.unwrap_or_else(|| vec![gate])
    }

    /// The passes that a reader names, where no built-in runner may have counted the same tests.
    pub(crate) fn read_passes(&self) -> impl Iterator<Item = &str> {
        self.reading.iter().filter(|_| !self.runs_tests).flat_map(|reading| reading.passing())
    }
}

impl RunState {
    /// A note for each reader that gave results, with its facts on the last attempt or else on the baseline, and for
    /// each report that none saw.
    pub(crate) fn findings_on_readers(&self) -> Vec<Finding> {
        const UNREAD_REPORTS: usize = 5;
        let judged = self.attempts.last().map(|attempt| self.checks(attempt.iteration)).unwrap_or_default();
        let readings =
            judged.into_iter().chain(&self.runs).filter_map(|record| record.run.reading.as_deref());
        let mut seen = BTreeSet::new();
        let note = |reading: &Reading| {
            let message = format!(
                "the results by test of `{}` are the word of the reader `{}` (sha256 {:.12}); they can show progress or \
                 turn a change down, and never excuse a red exit code",
                reading.tool, reading.policy, reading.digest
            );
            Finding { extra: reading.extra.clone(), ..Finding::note(codes::READ_BY_POLICY, message) }
        };
        let unread: BTreeSet<&String> =
            self.runs.iter().flat_map(|record| &record.run.unread_reports).collect();
        let unread = unread.into_iter().take(UNREAD_REPORTS);
        let unread = unread.map(|why| Finding::note(codes::UNREAD_REPORT, format!("no reader saw {why}")));
        readings
            .filter(|reading| seen.insert((&reading.policy, &reading.digest)))
            .map(note)
            .chain(unread)
            .collect()
    }
}
