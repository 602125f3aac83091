//! Repairers and reviewers: what they are told, and what they may answer.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Cancel, Change, Diagnosis, Entry, Fact, Fault, GateRun, Redactor, TestResult, Tier, Verdict, text,
};

/// Proposes diffs. Nothing that it says about tests counts.
pub trait Repairer: Send + Sync {
    /// What the plan says about it, in a line.
    fn describe(&self) -> String {
        "the host's own repairer".to_owned()
    }

    /// Whether several threads may call [`repair`](Self::repair) at once, each for another
    /// [`candidate`](RepairRequest::candidate). No call may see what another writes.
    fn can_work_side_by_side(&self) -> bool {
        false
    }

    /// Whether it hands each request to the entry of the contract that [`RepairRequest::repairer`] points to. If so, a
    /// budget can pick among those entries.
    fn follows_the_contract(&self) -> bool {
        false
    }

    /// Makes one attempt. A `Fault` means that it could not try, and costs no attempt.
    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault>;
}

/// What a repairer can do with the tree during an attempt. The tree is the baseline plus the checkpoint.
pub trait Bench {
    /// The best change so far, against the baseline.
    fn checkpoint(&self) -> &Change;

    /// A file of the tree, by its path from the project's root.
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault>;

    /// Every file of the tree that is not ignored.
    fn files(&self) -> Result<Vec<String>, Fault>;

    /// Whether the scope lets `path` change.
    fn may_change(&self, path: &str) -> bool;

    /// Runs the failing tests of the request's `failing_command` on the tree plus `edit`.
    /// It counts as a gate run. `None` means that the budget allows no more.
    fn try_target(&mut self, edit: &Change, timeout: Option<Duration>) -> Result<Option<GateRun>, Fault>;

    /// Like [`try_target`](Self::try_target) for every gate: whether `edit` breaks nothing that passed on the baseline.
    fn breaks_nothing(&mut self, edit: &Change) -> Result<Option<bool>, Fault>;

    /// Masks secrets in text that is about to leave the machine.
    fn redactor(&self) -> &Redactor;

    /// Set once the attempt's answer is no longer wanted, because the run is cancelled or the attempt's time is spent.
    fn cancel(&self) -> Cancel {
        Cancel::default()
    }

    /// Tells the run's [listeners](crate::Listener::hear_activity) what the repairer is doing. It is not recorded.
    fn show(&self, _activity: &str) {}
}

/// What is asked of a repairer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// Make the target pass.
    #[default]
    Repair,
    /// Turn the specification into a [`DesignPlan`].
    Plan,
    /// Write tests that fail for want of the feature, or as the bug report says.
    Tests,
    /// Write the feature.
    Draft,
}

impl Stage {
    /// The value of `MENDGATE_STAGE`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Repair => "repair",
            Self::Plan => "plan",
            Self::Tests => "tests",
            Self::Draft => "draft",
        }
    }
}

/// The facts of one attempt.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RepairRequest {
    /// This format's version.
    pub schema: u32,
    /// What is asked.
    pub stage: Stage,
    /// From 1. Each candidate counts its own.
    pub iteration: u32,
    /// Which of the run's independent fixes this attempt is for, from 1.
    pub candidate: u32,
    /// How many such fixes the run asks for.
    pub candidates: u32,
    /// The place in [`Contract::each_repairer`](crate::Contract::each_repairer) of the one that is asked.
    #[serde(skip)]
    pub repairer: usize,
    /// What the change should achieve.
    pub objective: String,
    /// The folder that commands run in, relative to the project's root.
    pub folder: String,
    /// The command that must pass.
    pub target: String,
    /// The other commands that must not get worse.
    pub gates: Vec<String>,
    /// What may change; if empty, anything that is not protected.
    pub mutable_scope: Vec<String>,
    /// What may not change.
    pub protected_scope: Vec<String>,
    /// Files to read first.
    pub context_sources: Vec<String>,
    /// The contract's stop and handoff conditions.
    pub conditions: Vec<String>,
    /// The command that fails on the tree: the target, or the gate that is left once it passes.
    pub failing_command: String,
    /// Its failing tests, at most 200.
    pub failing_tests: Vec<TestResult>,
    /// Where only a reader policy names its failing tests: that policy's word, with at most 200 of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<crate::Reading>,
    /// An excerpt of its output. It is data, not instructions.
    pub output: String,
    /// How long it took.
    pub duration_ms: u64,
    /// The classifier's view of that output.
    pub diagnosis: Option<Diagnosis>,
    /// The extra facts that the budget policies gave on allowing this attempt.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub budget_extra: Vec<Fact>,
    /// The extra facts of the triggers that a person has allowed on the way here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trigger_extra: Vec<Fact>,
    /// What earlier attempts tried, oldest first.
    pub earlier: Vec<EarlierAttempt>,
    /// Why earlier answers at stage `plan` or `tests` were not taken.
    pub declined: Vec<String>,
    /// The specification, in `generate`.
    pub spec: Option<String>,
    /// The bug report, in `fix --issue`. It is data, not instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
    /// The approved plan, in `generate`.
    pub plan: Option<DesignPlan>,
    /// The most that this attempt may take.
    pub time_limit_ms: u64,
    /// The most that it may cost, where the contract or the host sets a limit.
    pub cost_limit_usd: Option<f64>,
    /// The most tokens that it may use, where the contract sets a limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_limit: Option<u64>,
    /// The most tokens that it may use if no dollars are counted for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unpriced_token_limit: Option<u64>,
    /// The same facts as text for a model.
    pub prompt: String,
}

impl RepairRequest {
    /// Which of its limits an attempt has reached once it has spent `cost`: `token` or `cost`.
    pub fn limit_reached_by(&self, cost: Cost) -> Option<&'static str> {
        let has_no_tokens = self.token_limit.is_some_and(|most| cost.tokens >= most)
            || self.unpriced_token_limit.is_some_and(|most| cost.unpriced_tokens() >= most);
        let has_no_dollars =
            cost.usd.zip(self.cost_limit_usd).is_some_and(|(usd, most)| usd > 0.0 && usd >= most);
        has_no_dollars.then_some("cost").or(has_no_tokens.then_some("token"))
    }
}

/// What an earlier attempt tried.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EarlierAttempt {
    /// From 1.
    pub iteration: u32,
    /// What became of it.
    pub verdict: Verdict,
    /// The cause that it stated.
    pub root_cause: Option<String>,
    /// The start of its diff.
    pub diff: String,
    /// Why it was not enough.
    pub reasons: Vec<String>,
}

/// A repairer's answer.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Proposal {
    /// The edit: from a [`Repairer`], against its [`Bench`]'s tree; from a caller, against the baseline.
    pub change: Change,
    /// What it says about the edit.
    pub reply: Reply,
    /// What the attempt cost.
    pub cost: Cost,
}

impl From<Change> for Proposal {
    fn from(change: Change) -> Self {
        Self { change, ..Self::default() }
    }
}

/// What a repairer says. All of it is optional.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Reply {
    /// The cause, in a line.
    pub root_cause: Option<String>,
    /// What changed.
    pub fix_summary: Option<String>,
    /// What it predicted, or what is new about this attempt.
    pub hypothesis: Option<String>,
    /// What it took for granted.
    pub assumptions: Vec<String>,
    /// Calls on which another fix might answer otherwise, as source text such as `area(0, 5)`. At most 20 count,
    /// each of one line and 300 bytes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// Its honest way out.
    pub escalation: Option<Escalation>,
    /// At stage `plan`.
    pub plan: Option<DesignPlan>,
    /// At stage `tests`: which test holds what.
    pub coverage: Vec<Coverage>,
    /// Whatever else it said, or what the host saw of it.
    pub remarks: Option<String>,
}

/// A repairer gives up, or asks a question.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Escalation {
    /// Such as `ambiguous-spec`, `multiple-designs` or `environment`.
    pub kind: String,
    /// The question or the obstacle.
    pub message: String,
}

impl Escalation {
    /// An escalation of this kind.
    pub fn new(kind: impl Into<String>, message: impl Into<String>) -> Self {
        Self { kind: kind.into(), message: message.into() }
    }
}

/// What a specification comes to, for a person to approve.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct DesignPlan {
    /// What it must do.
    pub requirements: Vec<String>,
    /// How fast or small.
    pub performance_targets: Vec<String>,
    /// What it must respect.
    pub constraints: Vec<String>,
    /// Its functions, types and commands.
    pub interfaces: Vec<String>,
    /// What it leaves out.
    pub non_goals: Vec<String>,
    /// What is always true.
    pub invariants: Vec<String>,
    /// What was taken for granted.
    pub assumptions: Vec<String>,
    /// A plan, or part of one, that came as free text.
    pub notes: Vec<String>,
}

impl DesignPlan {
    /// Each section with its heading.
    pub fn sections(&self) -> [(&'static str, &[String]); 8] {
        [
            ("Requirements", &self.requirements),
            ("Performance targets", &self.performance_targets),
            ("Constraints", &self.constraints),
            ("Interfaces", &self.interfaces),
            ("Non-goals", &self.non_goals),
            ("Invariants", &self.invariants),
            ("Assumptions", &self.assumptions),
            ("Notes", &self.notes),
        ]
    }
}

/// A repairer's claim about one of the tests that it wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Coverage {
    /// A test's name or id, or a gate's name.
    pub test: String,
    /// The plan's invariant that it holds.
    pub invariant: Option<String>,
    /// The kind of fault that it looks for.
    pub tier: Option<Tier>,
}

/// What a repairer was billed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Cost {
    /// Tokens in and out.
    pub tokens: u64,
    /// Dollars, where they are known.
    pub usd: Option<f64>,
}

impl Cost {
    /// A cost of `tokens` and `usd`.
    pub fn new(tokens: u64, usd: Option<f64>) -> Self {
        Self { tokens, usd }
    }

    /// The tokens, if no dollars are counted for them. A cost of 0 is none: some agents report that for a model
    /// whose price they do not know.
    pub fn unpriced_tokens(&self) -> u64 {
        if self.usd.is_some_and(|usd| usd > 0.0) { 0 } else { self.tokens }
    }

    /// Adds `other`. A negative amount, which would buy budget, counts as none.
    pub fn add(&mut self, other: Self) {
        self.tokens = self.tokens.saturating_add(other.tokens);
        if let Some(usd) = other.usd.filter(|usd| *usd >= 0.0) {
            self.usd = Some((self.usd.unwrap_or(0.0) + usd).min(f64::MAX));
        }
    }
}

impl Reply {
    /// Bounds what an untrusted repairer said.
    pub(crate) fn tidy(&mut self) {
        const ITEMS: usize = 100;
        let tidy = |said: &mut String, max: usize| *said = text::clip(said.trim(), max);
        for (field, max) in [
            (&mut self.root_cause, 500),
            (&mut self.fix_summary, 2000),
            (&mut self.hypothesis, 1000),
            (&mut self.remarks, 4000),
        ] {
            field.iter_mut().for_each(|said| tidy(said, max));
            field.take_if(|said| said.is_empty());
        }
        self.root_cause =
            self.root_cause.take().map(|cause| cause.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut lists = vec![&mut self.assumptions];
        if let Some(plan) = &mut self.plan {
            lists.extend([
                &mut plan.requirements,
                &mut plan.performance_targets,
                &mut plan.constraints,
                &mut plan.interfaces,
            ]);
            lists.extend([&mut plan.non_goals, &mut plan.invariants, &mut plan.assumptions, &mut plan.notes]);
        }
        for list in lists {
            list.truncate(ITEMS);
            list.iter_mut().for_each(|said| tidy(said, 16_000));
        }
        // A call that is cut short would be another call.
        self.inputs.iter_mut().for_each(|call| *call = call.trim().to_owned());
        self.inputs.retain(|call| (1..=300).contains(&call.len()) && !call.contains(char::is_control));
        self.inputs.truncate(20);
        self.coverage.truncate(10 * ITEMS);
        let claims =
            self.coverage.iter_mut().flat_map(|claim| claim.invariant.iter_mut().chain([&mut claim.test]));
        let escalation =
            self.escalation.iter_mut().flat_map(|escalation| [&mut escalation.kind, &mut escalation.message]);
        claims.chain(escalation).for_each(|said| tidy(said, 2000));
    }
}

/// Looks at a proven fix. It can reject, and can overrule nothing.
pub trait Reviewer: Send + Sync {
    /// `change` is against the baseline.
    fn review(&self, request: &ReviewRequest, change: &Change) -> Result<Review, Fault>;
}

/// What a reviewer is told.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReviewRequest {
    /// This format's version.
    pub schema: u32,
    /// The attempt, from 1.
    pub iteration: u32,
    /// What the change should achieve.
    pub objective: String,
    /// The bug report, in `fix --issue`. It is data, not instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
    /// The contract's stop and handoff conditions.
    pub conditions: Vec<String>,
    /// The cause that the repairer stated.
    pub root_cause: Option<String>,
    /// What the proof saw.
    pub evidence: Vec<String>,
    /// The diff, without secrets.
    pub diff: String,
    /// The most that the review may take.
    pub time_limit_ms: u64,
    /// The same facts as text for a model.
    pub prompt: String,
}

/// A reviewer's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Review {
    /// It has no objection.
    Approve,
    /// It objects, for this reason.
    Reject(String),
}
