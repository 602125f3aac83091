//! How a run ends, and what it found on the way.

use crate::{Evidence, Fact, codes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a run ended, or why it waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The fix is proven.
    Verified,
    /// The failure is reproduced, and the caller may make an attempt.
    Started,
    /// The caller's change is not proven.
    Rejected,
    /// The budget is spent.
    Exhausted,
    /// Attempts make no progress.
    Stalled,
    /// Bad flags, contract, patch or policy file; nothing ran.
    Invalid,
    /// A trigger fired, and a person must decide.
    Handoff,
    /// A person must approve the plan.
    AwaitingApproval,
    /// The target passes; nothing was edited.
    NotReproduced,
    /// mendgate could not do its job.
    Error,
    /// No test shows the change; nothing regressed, no test was weakened, and no trigger fired.
    Passed,
}

impl Status {
    /// The name used in results.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::Started => "started",
            Self::Rejected => "rejected",
            Self::Exhausted => "exhausted",
            Self::Stalled => "stalled",
            Self::Invalid => "invalid",
            Self::Handoff => "handoff",
            Self::AwaitingApproval => "awaiting_approval",
            Self::NotReproduced => "not_reproduced",
            Self::Error => "error",
            Self::Passed => "passed",
        }
    }

    /// The command line's exit code.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Verified | Self::Passed | Self::Started => 0,
            Self::Rejected | Self::Exhausted | Self::Stalled => 1,
            Self::Invalid => 2,
            Self::Handoff | Self::AwaitingApproval => 3,
            Self::NotReproduced => 4,
            Self::Error => 5,
        }
    }

    /// Whether every check held: the run is `verified` or `passed`.
    pub fn checks_passed(self) -> bool {
        matches!(self, Self::Verified | Self::Passed)
    }

    /// Whether an agent should stop and tell a person.
    pub fn escalates(self) -> bool {
        !matches!(self, Self::Verified | Self::Passed | Self::Started | Self::Rejected)
    }
}

/// Something that a person or an agent should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// A stable name for its kind, such as `regression`.
    pub code: String,
    /// What was found.
    pub message: String,
    /// The file, relative to the project's root.
    #[serde(default)]
    pub path: Option<String>,
    /// The line in that file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Which of the seven points it bears on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub point: Option<u8>,
    /// Whether it stands in the way of `verified`. Otherwise it is a note or a residual risk.
    #[serde(default)]
    pub blocking: bool,
    /// The extra facts of the policy that it comes from, such as a trigger's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extra: Vec<Fact>,
}

impl Finding {
    /// A note that blocks nothing.
    pub fn note(code: &str, message: impl Into<String>) -> Self {
        Self {
            code: code.to_owned(),
            message: message.into(),
            path: None,
            line: None,
            point: None,
            blocking: false,
            extra: Vec::new(),
        }
    }

    /// A reason why the run is not verified.
    pub fn blocker(code: &str, message: impl Into<String>) -> Self {
        Self { blocking: true, ..Self::note(code, message) }
    }

    pub(crate) fn on(self, point: u8) -> Self {
        Self { point: Some(point), ..self }
    }

    pub(crate) fn at(self, path: Option<String>, line: Option<u32>) -> Self {
        Self { path, line, ..self }
    }

    /// `path:line`, as far as they are known.
    pub fn place(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(self.line.map_or_else(|| path.clone(), |line| format!("{path}:{line}")))
    }
}

/// The message, after its place and before its extra facts.
impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let said = Fact::after(&self.message, &self.extra);
        match self.place().filter(|place| !self.message.contains(place.as_str())) {
            Some(place) => write!(f, "{place}: {said}"),
            None => f.write_str(&said),
        }
    }
}

/// A reason to stop for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Trigger {
    /// Such as `migration`.
    pub name: String,
    /// Why it fired.
    pub reason: String,
    /// The file, relative to the project's root.
    #[serde(default)]
    pub path: Option<String>,
    /// The line in that file.
    #[serde(default)]
    pub line: Option<u32>,
    /// Whether a policy that the operator imposes raised it. Such a trigger cannot be allowed in advance.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub imposed: bool,
    /// What else its policy said, such as who can approve. An approval does not depend on it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extra: Vec<Fact>,
}

impl Trigger {
    /// A test, its data or a checker's settings now ask for less.
    pub const TEST_WEAKENED: &str = "test-weakened";
    /// An existing test changed with its assertions intact.
    pub const TEST_EDITED: &str = "test-edited";
    /// Product code aims at a test and not at the behaviour.
    pub const GAMING: &str = "suspected-gaming";
    /// The fix only hides the failure: it swallows every error, or puts a stub in place of a library.
    pub const HIDDEN_FAILURE: &str = "hidden-failure";
    /// Under `check`, the change edits CI, `loop.yaml` or a policy.
    pub const CI_CONFIG: &str = "ci-config";
    /// Code gave way to a placeholder such as "rest unchanged", or bytes became U+FFFD.
    pub const DAMAGED_CODE: &str = "damaged-code";
    /// The cause of the failure lies outside the code.
    pub const ENVIRONMENT: &str = "environment";
    /// Proven fixes give different answers.
    pub const FIXES_DISAGREE: &str = "fixes-disagree";
    /// A policy gave no answer. This one cannot be allowed.
    pub const POLICY_FAILURE: &str = "policy-failure";

    pub(crate) fn new(name: &str, reason: impl Into<String>) -> Self {
        let (name, reason) = (name.to_owned(), reason.into());
        Self { name, reason, path: None, line: None, imposed: false, extra: Vec::new() }
    }

    pub(crate) fn at(self, path: Option<String>, line: Option<u32>) -> Self {
        Self { path, line, ..self }
    }

    /// A policy that gave no answer has judged nothing, so there is nothing for a person to allow.
    pub(crate) fn can_be_allowed(name: &str) -> bool {
        let well_formed =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        well_formed && name != Self::POLICY_FAILURE
    }

    /// Whether a person who was shown `other` was shown this. The line does not count, since trimming moves it.
    pub(crate) fn has_reason_of(&self, other: &Self) -> bool {
        self.name == other.name && self.reason == other.reason && self.path == other.path
    }

    fn concerns_tests(&self) -> bool {
        [Self::TEST_WEAKENED, Self::TEST_EDITED].contains(&self.name.as_str())
    }

    pub(crate) fn finding(&self, allowed: bool) -> Finding {
        let finding = match allowed {
            true => Finding::note(
                codes::ALLOWED_TRIGGER,
                format!("a person allowed `{}`: {}", self.name, self.reason),
            ),
            false => Finding::blocker(&self.name, self.reason.clone()),
        };
        let finding = Finding { extra: self.extra.clone(), ..finding };
        finding.on(if self.concerns_tests() { 4 } else { 7 }).at(self.path.clone(), self.line)
    }
}

/// A classifier's view of a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Such as `TYPE_ERROR`; absent when unknown.
    pub class: Option<String>,
    /// `defect`, `flaky`, `environment` or `ambiguous`.
    pub nature: String,
    /// What went wrong, in one line.
    pub summary: String,
    /// How to go about it.
    pub strategy: String,
    /// Equal for the same failure in another run.
    pub fingerprint: String,
    /// The lines of output that it rests on.
    pub evidence: Vec<String>,
    /// Where it went wrong, as `path` or `path:line`.
    pub location: Option<String>,
    /// The stack in the same form, innermost first.
    pub frames: Vec<String>,
    /// What else the classifier said, such as a ticket's number.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extra: Vec<Fact>,
    /// The policy that gave it, by its path or as `default`; absent if none answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classifier: Option<String>,
}

/// How a run ended, or why it waits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Outcome {
    /// The verdict.
    pub status: Status,
    /// The triggers that wait for a person.
    #[serde(default)]
    pub triggers: Vec<Trigger>,
    /// The names of the triggers that fired and that a person allowed.
    #[serde(default)]
    pub allowed: Vec<String>,
    /// What stands in the way, then notes and residual risks.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// At a handoff in an attempt's proof, which leaves it with no judgement: what the checks that held saw. With
    /// several candidates: what the proof of the fix saw, and what the comparison adds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Evidence>,
}

impl Outcome {
    /// An outcome with no triggers.
    pub fn new(status: Status, findings: Vec<Finding>) -> Self {
        Self { status, triggers: Vec::new(), allowed: Vec::new(), findings, evidence: Vec::new() }
    }

    /// The name of each trigger that waits for a person, once, in order.
    pub fn trigger_names(&self) -> Vec<String> {
        let names: std::collections::BTreeSet<&String> =
            self.triggers.iter().map(|trigger| &trigger.name).collect();
        names.into_iter().cloned().collect()
    }

    pub(crate) fn because(status: Status, code: &str, message: impl Into<String>) -> Self {
        Self::new(status, vec![Finding::blocker(code, message)])
    }

    pub(crate) fn handoff(triggers: Vec<Trigger>) -> Self {
        let findings = triggers.iter().map(|trigger| trigger.finding(false)).collect();
        Self { triggers, ..Self::new(Status::Handoff, findings) }
    }
}

impl From<crate::Fault> for Outcome {
    fn from(fault: crate::Fault) -> Self {
        Self::because(
            if fault.bad_input { Status::Invalid } else { Status::Error },
            &fault.code,
            fault.message,
        )
    }
}
