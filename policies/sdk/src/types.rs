//! The records of the WIT interface `types`, as plain Rust. Their JSON is what a run records and what a
//! test case holds: a missing field takes its default, and an unknown one is an error.

use serde::{Deserialize, Serialize};

/// A fact that this version has no field for. Ignore keys that you do not know.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fact {
    /// What the fact is about.
    pub key: String,
    /// The fact, as text.
    pub value: String,
}

/// The run that a question belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Run {
    /// `fix`, `generate`, `verify`, `attempt` or `classify`.
    pub mode: String,
    /// What the run is for.
    pub objective: String,
    /// The attempt under way, from 1; 0 before the first.
    pub iteration: u32,
    /// The contract's conditions, often free text.
    pub stop_conditions: Vec<String>,
    /// The contract's conditions for asking a person, often free text.
    pub handoff_conditions: Vec<String>,
    /// What the embedding host tells its policies, such as a tenant's name.
    pub context: Vec<Fact>,
}

/// A runner's own totals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TestCounts {
    /// Tests that passed.
    pub passed: u32,
    /// Tests that failed.
    pub failed: u32,
    /// Tests that did not run.
    pub skipped: u32,
}

/// A command that failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Failure {
    /// The run that the question belongs to.
    pub run: Run,
    /// The command as the user typed it.
    pub command: String,
    /// Absent when the command was killed, or the code is not known.
    pub exit_code: Option<i32>,
    /// The signal that killed the command.
    pub signal: Option<i32>,
    /// The limit that ended the command: `time`, `memory`, `processes`, `disk`, `output` or `fuel`.
    pub limit: Option<String>,
    /// Output without colour codes or secrets. Long output is cut to its start, its end and the
    /// errors between them; [`read`](crate::read) gives all that was kept.
    pub output: String,
    /// Absent when the command gave no results by test.
    pub tests: Option<TestCounts>,
    /// The ids of the tests that failed.
    pub failing_tests: Vec<String>,
    /// How often the command ran on this same tree.
    pub runs: u32,
    /// How many of those runs failed.
    pub failed_runs: u32,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// A place in the source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Location {
    /// The file, as the output names it.
    pub path: String,
    /// From 1.
    pub line: Option<u32>,
    /// The function around the line.
    pub function: Option<String>,
}

/// A classifier's answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Diagnosis {
    /// `SYNTAX_ERROR`, `TYPE_ERROR`, `RUNTIME_ASSERTION`, `EDGE_CASE_BREACH`, `TIMEOUT_INFINITE_LOOP`,
    /// `SEMANTIC_LOGIC_ERROR`, `ENVIRONMENT_OR_IO` or a team's own. Absent when unknown.
    pub class: Option<String>,
    /// `defect`, `flaky`, `environment` or `ambiguous`.
    pub nature: String,
    /// What went wrong, in one line.
    pub summary: String,
    /// How a repairer should go about it.
    pub strategy: String,
    /// Equal for the same failure in another run.
    pub fingerprint: String,
    /// The lines that this rests on. Each must be in the output.
    pub evidence: Vec<String>,
    /// Where to look first.
    pub location: Option<Location>,
    /// Innermost first.
    pub frames: Vec<Location>,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// An attempt that has been judged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Attempt {
    /// From 1.
    pub iteration: u32,
    /// `checkpoint`, `no-progress`, `regressed`, `unchanged` or `refused`.
    pub outcome: String,
    /// Failing tests and diagnostics over all gates that ran.
    pub failing: u32,
    /// Equal for two attempts with the same failures.
    pub failure_fingerprint: String,
    /// Equal for two attempts with the same diff.
    pub diff_fingerprint: String,
    /// The cause that the repairer stated, if any.
    pub root_cause: Option<String>,
    /// What the repairer said it would try that is new, if anything.
    pub hypothesis: Option<String>,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// What the run has used so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spending {
    /// Wall time.
    pub elapsed_ms: u64,
    /// Gate commands started.
    pub gate_runs: u32,
    /// Tokens that the repairer reported.
    pub tokens: u64,
    /// Absent when no cost was billed.
    pub cost_usd: Option<f64>,
}

/// The contract's `budget`. What is absent is the policy's to choose.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Allowance {
    /// Attempts.
    pub max_iterations: Option<u32>,
    /// Wall time.
    pub max_wall_time_ms: Option<u64>,
    /// Billed dollars.
    pub max_cost_usd: Option<f64>,
    /// Tokens.
    pub max_tokens: Option<u64>,
    /// Gate commands.
    pub max_gate_runs: Option<u32>,
}

/// Asked before each step that spends time or money.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetRequest {
    /// The run that the question belongs to.
    pub run: Run,
    /// `reproduce`, `repair`, `trial`, `check`, `prove`, `trim` or `review`; in `generate` also
    /// `plan`, `tests` and `draft`.
    pub step: String,
    /// What the contract allows.
    pub allowance: Allowance,
    /// What has been used.
    pub spent: Spending,
    /// Failing tests and diagnostics on the baseline.
    pub baseline_failing: u32,
    /// The fingerprint of the baseline's failures.
    pub baseline_fingerprint: String,
    /// How long checking and proving one candidate should take, judging by the baseline.
    pub proof_estimate_ms: u64,
    /// Oldest first. The baseline is not an attempt.
    pub attempts: Vec<Attempt>,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// Whether the run goes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BudgetAction {
    /// Take the step.
    #[default]
    Proceed,
    /// Stop: the budget is spent.
    Exhausted,
    /// Stop: more attempts would not help.
    Stalled,
}

/// A budget's answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetDecision {
    /// Whether the run goes on.
    pub action: BudgetAction,
    /// Why, for a person to read.
    pub reason: String,
    /// The most that the step may take.
    pub time_limit_ms: Option<u64>,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// A line that was removed or added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Line {
    /// From 1: in the baseline for a removed line, in the candidate for an added one.
    pub number: u32,
    /// The line as written.
    pub text: String,
    /// The text with comments and docstrings blanked.
    pub code: String,
}

/// A run of changed lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hunk {
    /// The definitions around the hunk, such as `Desk.renew`; empty at the top level.
    pub scope: String,
    /// Whether the hunk is in test code, inline tests included.
    pub in_test: bool,
    /// Lines of the baseline that are gone.
    pub removed: Vec<Line>,
    /// Lines of the candidate that are new.
    pub added: Vec<Line>,
}

/// A parameter of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// `positional`, `keyword` or `variadic`.
    pub kind: String,
    /// Its type, as written.
    pub annotation: Option<String>,
    /// Whether a caller may leave it out.
    pub optional: bool,
}

/// How a definition looks to its callers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Signature {
    /// The declaration, as written.
    pub text: String,
    /// Whether code outside the module can use it.
    pub public: bool,
    /// In order.
    pub parameters: Vec<Parameter>,
    /// The return type, as written.
    pub returns: Option<String>,
}

/// A definition outside test code that was added, removed or changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Symbol {
    /// Qualified within its file, such as `Desk.renew`.
    pub name: String,
    /// `function`, `method`, `class`, `type`, `field`, `variant`, `constant` or `export`.
    pub kind: String,
    /// From 1.
    pub line: u32,
    /// Absent when the definition was added.
    pub before: Option<Signature>,
    /// Absent when the definition was removed.
    pub after: Option<Signature>,
}

/// A file that the diff touches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChangedFile {
    /// Relative to the project, with `/`.
    pub path: String,
    /// `added`, `modified` or `deleted`.
    pub status: String,
    /// `source`, `test`, `test-data`, `runner-config` or `doc`.
    pub role: String,
    /// `python`, `javascript`, `typescript`, `rust` or `go` where the syntax was understood.
    pub language: Option<String>,
    /// Whether the file is not text.
    pub binary: bool,
    /// The changed lines.
    pub hunks: Vec<Hunk>,
    /// The changed definitions.
    pub symbols: Vec<Symbol>,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// A repairer's honest way out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Escalation {
    /// Such as `ambiguous-spec`, `multiple-designs` or `environment`.
    pub kind: String,
    /// What the repairer said.
    pub message: String,
}

/// Asked after each step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HandoffRequest {
    /// The run that the question belongs to.
    pub run: Run,
    /// `plan`, `diagnose`, `repair`, `check` or `prove`.
    pub step: String,
    /// The contract's gates and set-up commands, at `plan`.
    pub commands: Vec<String>,
    /// The baseline's diagnosis, at `diagnose`.
    pub diagnosis: Option<Diagnosis>,
    /// The diff that would be shipped, at `prove`.
    pub files: Vec<ChangedFile>,
    /// Oldest first; at `check` the last is the one just judged.
    pub attempts: Vec<Attempt>,
    /// At `repair`.
    pub escalation: Option<Escalation>,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// A reason to stop for a person.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Trigger {
    /// Such as `migration`, or a team's own: lower-case words joined by hyphens.
    pub name: String,
    /// Why, for a person to read.
    pub reason: String,
    /// The file that it is about.
    pub path: Option<String>,
    /// The line that it is about, from 1.
    pub line: Option<u32>,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// The result of one test, or one error of a build or a checker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TestResult {
    /// The same in every run of the same test.
    pub id: String,
    /// `test`; `build` for a compile or import error; `diagnostic` for a checker's finding.
    pub kind: String,
    /// `passed`, `failed` or `skipped`.
    pub outcome: String,
    /// Its file, from the folder that the command runs in.
    pub path: Option<String>,
    /// The line at which it failed.
    pub line: Option<u32>,
    /// Why it failed, in short.
    pub message: String,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// A gate that has run, whether it passed or failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateOutput {
    /// The run that the question belongs to.
    pub run: Run,
    /// The command as the user typed it.
    pub command: String,
    /// Absent when the command was killed.
    pub exit_code: Option<i32>,
    /// Output without colour codes or secrets. Long output is cut; the source `output` has all that was kept.
    pub output: String,
    /// The report files that it wrote. Each is the source `report:PATH`.
    pub reports: Vec<String>,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// What a gate showed, test by test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reading {
    /// The tool's name, such as `terraform test`.
    pub tool: String,
    /// A result for each test, those that passed too.
    pub tests: Vec<TestResult>,
    /// Whether the tool reached its end with no test left unrun.
    pub complete: bool,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// One of the contract's repairers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Repairer {
    /// What a budget picks it by.
    pub name: String,
    /// `search`, `model`, `agent`, `command` or `custom`.
    pub kind: String,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}

/// An earlier run in the same project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PastRun {
    /// The name of its folder.
    pub id: String,
    /// Such as `fix` or `check`.
    pub mode: String,
    /// The command that it was to turn green.
    pub command: String,
    /// Such as `verified`, `rejected` or `handoff`.
    pub status: String,
    /// The class of its baseline's failure.
    pub class: Option<String>,
    /// The nature of that failure.
    pub nature: Option<String>,
    /// The fingerprint of that failure.
    pub fingerprint: Option<String>,
    /// The tests that failed on its baseline.
    pub failing_tests: Vec<String>,
    /// The tests that both passed and failed on its baseline.
    pub flipped_tests: Vec<String>,
    /// The triggers that it stopped for.
    pub triggers: Vec<String>,
    /// Facts that this version has no field for.
    pub extra: Vec<Fact>,
}
