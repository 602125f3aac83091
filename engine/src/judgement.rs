//! What the engine concluded about one attempt.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Finding, StoredChange, Trigger};

/// What `verified` means. Findings and evidence name these points, from 1.
pub const POINTS: [&str; 7] = [
    "The target failed on the baseline",
    "Every test that failed now passes, again and again",
    "Every test that passed still passes",
    "The diff is in scope, and only adds to the tests",
    "A test covers the fix",
    "Unrelated hunks are set apart, and no code is damaged",
    "No trigger fired that a person has not allowed",
];

/// What became of an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// All seven points hold; for a change that no test shows, those that apply.
    Proven,
    /// It fixed some failures and broke nothing; the next attempt starts from it.
    Checkpoint,
    /// It fixed nothing.
    NoProgress,
    /// It broke something that passed, and was reverted.
    Regressed,
    /// It changed nothing.
    Unchanged,
    /// It left the scope, or failed the proof or the review.
    Refused,
}

impl Verdict {
    /// The name used in events and policy input.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Proven => "proven",
            Self::Checkpoint => "checkpoint",
            Self::NoProgress => "no-progress",
            Self::Regressed => "regressed",
            Self::Unchanged => "unchanged",
            Self::Refused => "refused",
        }
    }
}

/// Why one of the [`POINTS`] holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// The point, from 1.
    pub point: u8,
    /// What was seen.
    pub text: String,
}

/// Where a hunk is in the attempt's own diff.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct HunkPlace {
    /// The file.
    pub path: String,
    /// Its first line in the candidate, from 1; absent if it is the whole file.
    pub line: Option<u32>,
    /// How many of the candidate's lines it spans.
    pub lines: u32,
}

/// One check that a proven attempt went through.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckMade {
    /// Its name.
    pub name: String,
    /// The point that it bears on, from 1.
    pub point: u8,
    /// `held`; `allowed` if it asked a person; or `skipped`, for a reason among the findings.
    pub answer: String,
}

/// What a proven attempt comes to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Proof {
    /// The fix, trimmed.
    pub fix: StoredChange,
    /// What was trimmed, as a change to the fixed tree.
    pub dropped: StoredChange,
    /// Where the trimmed hunks were.
    pub unneeded: Vec<HunkPlace>,
    /// The ids of new tests that fail without the fix.
    pub covering_tests: Vec<String>,
    /// The ids of new tests that pass without the fix too.
    pub vacuous_tests: Vec<String>,
    /// The triggers that fired and that a person allowed.
    pub allowed: Vec<Trigger>,
    /// How many passes in a row the failing tests needed.
    pub passes: u32,
    /// The checks that were made, in their order. Empty in proofs of release 0.1.0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckMade>,
    /// The [`GateRecord::id`](crate::GateRecord::id) of the first run of a candidate that counts as evidence.
    pub runs_from: usize,
    /// The blob that holds what the checks knew apart from gate runs, with which the audit makes them again.
    /// Absent from proofs that were made before the audit did so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub facts: Option<String>,
}

/// What the engine concluded about one attempt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Judgement {
    /// What became of it.
    pub verdict: Verdict,
    /// What stands in the way, and notes.
    pub findings: Vec<Finding>,
    /// Why the points that were reached hold.
    pub evidence: Vec<Evidence>,
    /// Distinct tests that passed.
    pub passing: u32,
    /// Distinct tests, diagnostics and gates that failed.
    pub failing: u32,
    /// Equal for two attempts with the same failures.
    pub fingerprint: String,
    /// The [`GateRecord::id`](crate::GateRecord::id) of the run that best shows what is wrong.
    pub failing_run: Option<usize>,
    /// Present when it is proven.
    pub proof: Option<Proof>,
}
