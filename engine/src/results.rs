//! What one run of a gate showed.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a result is the result of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TestKind {
    /// A test. Only passing clears it.
    #[default]
    Test,
    /// A compile, import or collection error. Its tests running and passing clears it.
    Build,
    /// A finding of a compiler, type checker or linter. Its absence clears it.
    Diagnostic,
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TestOutcome {
    /// It ran and passed.
    Passed,
    /// It was skipped, or expected to fail.
    Skipped,
    /// It failed.
    Failed,
}

/// One test's result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TestResult {
    /// The same in every run and every gate.
    pub id: String,
    /// How it ended.
    pub outcome: TestOutcome,
    /// What it is.
    #[serde(default)]
    pub kind: TestKind,
    /// Its name as the source has it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Its file, relative to the folder that commands run in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line of that file at which it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Why it failed, in short.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The subtests of it that failed, where those have no ids of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_parts: Vec<String>,
    /// The subtests of it that were skipped. A test that passes by skipping more of them counts as skipped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped_parts: Vec<String>,
    /// What the runner calls it, if the change has moved it. The engine sets this, and `id` stays the baseline's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub present_id: Option<String>,
}

impl TestResult {
    /// A test of which only the id and the outcome are known.
    pub fn new(id: impl Into<String>, outcome: TestOutcome) -> Self {
        let id = id.into();
        Self {
            name: id.clone(),
            id,
            outcome,
            kind: TestKind::Test,
            file: None,
            line: None,
            message: String::new(),
            failed_parts: Vec::new(),
            skipped_parts: Vec::new(),
            present_id: None,
        }
    }

    /// Whether it failed.
    pub fn failed(&self) -> bool {
        self.outcome == TestOutcome::Failed
    }

    /// Whether it ran and passed.
    pub fn passed(&self) -> bool {
        self.outcome == TestOutcome::Passed
    }
}

/// One run of a gate. A red gate is an answer, not an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct GateRun {
    /// Absent if it was killed.
    pub exit_code: Option<i32>,
    /// The signal that killed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    /// The limit that ended it: `time`, `memory`, `processes`, `disk`, `output` or `fuel`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<String>,
    /// How long the command itself took.
    pub duration_ms: u64,
    /// Its output, of bounded size. Events leave it out and name its blob.
    #[serde(skip)]
    pub output: String,
    /// What the [probes](crate::GateRequest::probe_seed) noted. Events leave it out.
    #[serde(skip)]
    pub notes: String,
    /// The text of each of the gate's [`reports`](crate::Gate::reports) that it wrote, by path. Events leave it out.
    #[serde(skip)]
    pub reports: BTreeMap<String, String>,
    /// Those that it wrote and that could not be read, each with the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread_reports: Vec<String>,
    /// What a reader policy made of it. The engine sets this, and it changes no other field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<Box<crate::Reading>>,
    /// The tools whose results were recognised. If empty, the exit code is all there is.
    pub runners: Vec<String>,
    /// Those of them whose recorder heard nothing, so that their results are what they printed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unrecorded: Vec<String>,
    /// Whether one of those tools runs tests. A compiler or linter passes with no results; a test runner does not.
    pub runs_tests: bool,
    /// Its results.
    pub tests: Vec<TestResult>,
    /// Whether every runner reached its end with nothing left unrun.
    pub complete: bool,
    /// Whether only the tests asked for were run.
    pub narrowed: bool,
    /// The project's existing files that it altered or deleted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub altered: Vec<String>,
    /// The project's existing files that `setup` rewrote for this tree. The gate saw them as the tree has them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub regenerated: Vec<String>,
    /// On the baseline: by command, the user's ignored files that it overwrote, unless an earlier run lists them. A
    /// runner reads this back after a resume, to see that old output does not stand in for a build.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub overwritten: BTreeMap<String, Vec<String>>,
    /// What the sandbox withheld from it, and the grant that would allow it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub denial: Option<String>,
    /// What was seen of each file that the request asked to [watch](crate::GateRequest::watch).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<WatchedFile>,
    /// How many more runs were made, and not recorded, to see whether the watching had changed a result.
    #[serde(skip_serializing_if = "crate::yaml::is_default")]
    pub control_runs: u32,
    /// How many of those were not narrowed.
    #[serde(skip_serializing_if = "crate::yaml::is_default")]
    pub whole_control_runs: u32,
}

/// Which changed lines of one file a run left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WatchedFile {
    /// The file, relative to the project's root.
    pub path: String,
    /// How much was seen of it.
    pub sight: Sight,
    /// Its changed lines of code that were not seen to run, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unrun: Vec<u32>,
}

impl WatchedFile {
    /// A runner need give `unrun` only for a file that was [loaded](Sight::Loaded).
    pub fn new(path: impl Into<String>, sight: Sight, unrun: Vec<u32>) -> Self {
        Self { path: path.into(), sight, unrun }
    }
}

/// How much a run saw of a changed file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sight {
    /// It was loaded and watched.
    Loaded,
    /// Files beside it were loaded, and it was not.
    Unused,
    /// Nothing of its folder was seen. The gate may run a build of it.
    Unseen,
    /// It may have run unwatched.
    Unsure,
}

impl GateRun {
    /// The [`limit`](Self::limit) of a run that was ended at its timeout.
    pub const TIME_LIMIT: &str = "time";

    /// A run with an exit code and no results by test.
    pub fn exited(code: i32, output: impl Into<String>) -> Self {
        Self { exit_code: Some(code), output: output.into(), ..Self::default() }
    }

    /// A run in which `runner` reached its end with these results, and exited accordingly.
    pub fn with_tests(runner: &str, tests: Vec<TestResult>, output: impl Into<String>) -> Self {
        let code = i32::from(tests.iter().any(TestResult::failed));
        Self {
            runners: vec![runner.to_owned()],
            runs_tests: true,
            tests,
            complete: true,
            ..Self::exited(code, output)
        }
    }

    /// Whether it exited 0 within its limits.
    pub fn is_green(&self) -> bool {
        self.exit_code == Some(0) && self.limit.is_none()
    }

    pub(crate) fn timed_out(&self) -> bool {
        self.limit.as_deref() == Some(Self::TIME_LIMIT)
    }

    /// Whether it ended as a shell does that cannot find a program, with no results.
    pub(crate) fn found_no_command(&self) -> bool {
        self.exit_code == Some(127) && self.tests.is_empty()
    }

    /// The failing tests, build errors and diagnostics.
    pub fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(|test| test.failed())
    }

    /// How many results have this outcome.
    pub fn count(&self, outcome: TestOutcome) -> u32 {
        crate::text::count(self.tests.iter().filter(|test| test.outcome == outcome).count())
    }

    /// How it ended, in a few words.
    pub fn summary(&self) -> String {
        let mut parts = counts(&self.tests);
        match (&self.limit, self.exit_code, self.signal) {
            (Some(limit), ..) => parts.push(format!("hit the {limit} limit")),
            (_, Some(code), _) if parts.is_empty() || (code == 0) == self.failures().next().is_some() => {
                parts.push(format!("exit {code}"));
            }
            (_, None, Some(signal)) => parts.push(format!("killed by signal {signal}")),
            _ => {}
        }
        match self.reading.as_ref().filter(|reading| !reading.tests.is_empty()) {
            Some(read) => {
                format!("{}; {} {}", parts.join(", "), counts(&read.tests).join(", "), read.whose_word())
            }
            None => parts.join(", "),
        }
    }
}

/// Such as `2 failed` and `1 passed`.
fn counts(tests: &[TestResult]) -> Vec<String> {
    let words =
        [(TestOutcome::Failed, "failed"), (TestOutcome::Passed, "passed"), (TestOutcome::Skipped, "skipped")];
    let counts =
        words.map(|(outcome, word)| (tests.iter().filter(|test| test.outcome == outcome).count(), word));
    counts.into_iter().filter(|(n, _)| *n > 0).map(|(n, word)| format!("{n} {word}")).collect()
}
