//! The results of one run, as callers see them.

use mendgate_tools::Tool;
use serde::{Deserialize, Serialize};

/// What one run of a command showed, test by test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// One entry an id, sorted by id.
    pub tests: Vec<TestResult>,
    /// The tools that were recognised. Empty means that the exit code is all there is; see also
    /// [`Self::ran_no_tests`].
    pub runners: Vec<String>,
    /// Those of them whose recorder heard nothing, so that their results are what they printed.
    pub unrecorded: Vec<String>,
    /// Whether every runner was seen to reach its end with nothing left unrun, apart from files that a
    /// [`Kind::Build`] entry stands for. False when no runner was recognised.
    pub complete: bool,
    /// The runners' own totals, where they print any. They are for display: judge by `tests`.
    pub counts: Option<Counts>,
}

impl Report {
    /// Whether a test runner was recognised, and not only compilers and linters.
    pub fn runs_tests(&self) -> bool {
        !self.runners.iter().all(|name| Tool::named(name).is_some_and(Tool::is_checker))
    }

    /// Whether a test runner was recognised and had no test to run.
    pub fn ran_no_tests(&self) -> bool {
        self.tests.is_empty() && self.runs_tests()
    }
}

/// A runner's own totals. Errors, time-outs and cancellations count as failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Tests that passed.
    pub passed: u64,
    /// Tests that failed.
    pub failed: u64,
    /// Tests that were skipped, ignored, marked to do or expected to fail.
    pub skipped: u64,
}

/// One test, build error or diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    /// The same in every run of this test, and different for every other.
    pub id: String,
    /// The bare name, as in the source: no module, class, suite or parameters.
    pub name: String,
    /// What sort of result this is.
    pub kind: Kind,
    /// How it ended.
    pub outcome: Outcome,
    /// Its file, relative to the working folder, if known.
    pub file: Option<String>,
    /// Where in `file` it failed, if known.
    pub line: Option<u32>,
    /// Why it failed, in at most 500 bytes.
    pub message: String,
    /// The subtests of it that failed.
    pub failed_parts: Vec<String>,
    /// The subtests of it that were skipped, which do not skip the test.
    pub skipped_parts: Vec<String>,
    /// The tool that reported it, once it is in a [`Report`].
    #[serde(skip)]
    pub tool: Option<Tool>,
}

/// What a [`TestResult`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A test.
    Test,
    /// A compile, import or collection error that keeps tests from running. Always failed.
    Build,
    /// An error from a compiler, type checker or linter. Always failed; it is cleared by being absent from
    /// a complete report.
    Diagnostic,
}

/// How a test ended, ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It ran and passed.
    Passed,
    /// It was skipped, ignored, marked to do or expected to fail.
    Skipped,
    /// It failed, crashed or timed out.
    Failed,
}
