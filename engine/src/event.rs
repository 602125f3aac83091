//! The stream of events: the one record of a run.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::redact::SecretPlace;
use crate::yaml::is_default;
use crate::{
    Baseline, Budget, Cost, Decision, Diagnosis, Fact, Finding, GateRun, Grants, Judgement, Outcome,
    PolicyInfo, Reply, SecondOpinion, Stage, StoredChange, Task, Terms, TestedFix, Trigger,
};

/// An event with its place in the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Record {
    /// The format's version, [`Record::SCHEMA`].
    pub schema: u32,
    /// From 0, without gaps.
    pub seq: u64,
    /// How long the run had been at work; time spent waiting for a person or a caller is left out.
    pub elapsed_ms: u64,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
    /// When it happened, in RFC 3339, by the clock of the machine that drove the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) secret_places: Vec<SecretPlace>,
}

impl Record {
    /// The version of events, results and requests that this release writes.
    pub const SCHEMA: u32 = 1;

    /// Whether it holds a kind of event, step or purpose that this release does not know.
    pub(crate) fn is_from_a_later_release(&self) -> bool {
        match &self.event {
            Event::Unknown => true,
            Event::StepStarted { step, .. } => *step == Step::Unknown,
            Event::PolicyAsked(call) => call.step == Step::Unknown,
            Event::GateStarted { purpose, .. } => *purpose == Purpose::Unknown,
            Event::GateFinished(record) => record.purpose == Purpose::Unknown,
            _ => false,
        }
    }
}

/// Something that happened. Later releases may add kinds and fields; ignore those that you do not know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The first event of every run.
    #[non_exhaustive]
    Planned {
        /// What the run is asked to do.
        task: Box<Task>,
        /// The policies that were loaded.
        policies: Vec<PolicyInfo>,
        /// Who proposes diffs.
        repairer: Option<String>,
        /// What the run is known by, on any machine.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        run_id: Option<String>,
    },
    /// A run that had ended or been killed goes on.
    #[non_exhaustive]
    Resumed {
        /// Limits that replace the contract's.
        budget: Budget,
        /// What every gate, set-up command and reviewer is now granted as well.
        grants: Box<Grants>,
        /// What the repairer is now granted as well.
        repairer_grants: Box<Grants>,
        /// Replaces the task's `host`.
        host: serde_json::Value,
        /// Whether the caller brought an attempt. Otherwise a person asked.
        by_attempt: bool,
    },
    /// A person approved what the run was waiting for: the plan, or the reasons in the last `finished` event.
    #[non_exhaustive]
    Approved {
        /// The triggers allowed; empty if a plan was approved.
        triggers: Vec<String>,
        /// The digest of the only diff that they are allowed for.
        diff: String,
        /// The policies that were not fetched until this approval of the plan.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        policies: Vec<PolicyInfo>,
        /// Who approved, and why.
        #[serde(default, skip_serializing_if = "is_default")]
        decision: Decision,
    },
    /// A person turned down what the run was waiting for.
    #[non_exhaustive]
    Rejected {
        /// Who, and why.
        decision: Decision,
    },
    /// All results of gates so far are set aside, and the ids of those that follow start at 0 again. The last attempt
    /// is proven from the start: the project has moved, or a signer did not see the earlier results itself.
    #[non_exhaustive]
    Renewed {
        /// What the host adds to the task.
        terms: Terms,
        /// The last attempt, against the baseline as it is now.
        change: Option<StoredChange>,
        /// The same for the tests that were written first.
        tests: Option<StoredChange>,
        /// The `seq` of each decision that no longer counts.
        void: Vec<u64>,
        /// The `seq` of each decision that gets a new seal, with that seal.
        seals: Vec<(u64, String)>,
    },
    /// A step began.
    #[non_exhaustive]
    StepStarted {
        /// Which.
        step: Step,
        /// The attempt that it belongs to; 0 before the first.
        iteration: u32,
    },
    /// A gate began.
    #[non_exhaustive]
    GateStarted {
        /// Its name.
        gate: String,
        /// Why it runs.
        purpose: Purpose,
    },
    /// A gate ended.
    GateFinished(Box<GateRecord>),
    /// The reader policies have changed, and those now in force read a recorded run of a gate.
    #[non_exhaustive]
    ReadAgain {
        /// Its [`GateRecord::id`].
        run: usize,
        /// Replaces its [`GateRecord::readers`].
        #[serde(default, skip_serializing_if = "Option::is_none")]
        readers: Option<crate::Readers>,
        /// Replaces its reading; absent if no reader answers.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reading: Option<Box<crate::Reading>>,
    },
    /// A policy was asked.
    PolicyAsked(Box<PolicyCall>),
    /// The target failed, and the other gates' results are known.
    Reproduced(Box<Baseline>),
    /// A failure was classified.
    #[non_exhaustive]
    Diagnosed {
        /// The [`GateRecord::id`] of the failing run.
        run: usize,
        /// The answer.
        diagnosis: Diagnosis,
    },
    /// A repairer or the caller answered.
    #[non_exhaustive]
    Proposed {
        /// What had been asked.
        stage: Stage,
        /// From 1; stages `plan` and `tests` count their own rounds.
        iteration: u32,
        /// The candidate, against the baseline.
        change: StoredChange,
        /// What it said.
        reply: Box<Reply>,
        /// What it cost.
        cost: Cost,
        /// The name of the repairer that answered; absent if the caller did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        repairer: Option<String>,
    },
    /// The budget policies said something new beside their decision.
    #[non_exhaustive]
    BudgetNoted {
        /// Their extra facts, which take the place of earlier ones with the same keys.
        extra: Vec<Fact>,
    },
    /// A plan, or tests written for a specification or a bug report, were not taken.
    #[non_exhaustive]
    Declined {
        /// `plan` or `tests`.
        stage: Stage,
        /// Why.
        reason: String,
    },
    /// An attempt was judged.
    #[non_exhaustive]
    Judged {
        /// From 1.
        iteration: u32,
        /// The conclusion.
        judgement: Box<Judgement>,
    },
    /// The caller brought another change, to be compared with its own. It is the next candidate.
    #[non_exhaustive]
    RivalBrought {
        /// What the caller calls it.
        name: String,
        /// The change, against the baseline.
        change: StoredChange,
    },
    /// The attempts that follow are this candidate's. Until the first such event they are those of candidate 1.
    #[non_exhaustive]
    TurnedTo {
        /// From 1.
        candidate: u32,
    },
    /// One of several candidates is not proven, and the run goes on without it.
    #[non_exhaustive]
    LeftOut {
        /// From 1.
        candidate: u32,
        /// How a run with this candidate alone would have ended.
        why: Outcome,
    },
    /// The proven candidates were compared.
    #[non_exhaustive]
    Compared {
        /// What that showed.
        opinion: Box<SecondOpinion>,
        /// Where they disagree: what each would become if a person chose it.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        tested_fixes: Vec<TestedFix>,
    },
    /// The run goes on with one of the candidates that were compared. The attempts that follow are its own.
    #[non_exhaustive]
    Chosen {
        /// From 1.
        candidate: u32,
        /// Whether a person chose it, which settles the disagreement that they were shown.
        by_person: bool,
        /// Who chose, and why.
        #[serde(default, skip_serializing_if = "is_default")]
        decision: Decision,
    },
    /// The run ended, or waits. Apart from `noted`, more events follow only if it is resumed.
    Finished(Outcome),
    /// Triggers fired outside the proof of a diff, and a person had allowed them.
    #[non_exhaustive]
    Allowed {
        /// Each with its reason.
        triggers: Vec<Trigger>,
    },
    /// The host learnt more after the run had ended.
    #[non_exhaustive]
    Noted {
        /// They join those of the last `finished` event.
        findings: Vec<Finding>,
    },
    /// A kind that a later release added. It is never written.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// A step of the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// The run's plan is audited, or a specification is planned.
    Plan,
    /// Tests are written for a specification or a bug report.
    Tests,
    /// The baseline is run.
    Reproduce,
    /// A failure is classified.
    Diagnose,
    /// A feature's first attempt is made.
    Draft,
    /// An attempt is made.
    Repair,
    /// A repairer tries a diff.
    Trial,
    /// Scope, tampering and every gate.
    Check,
    /// Unneeded hunks are found.
    Trim,
    /// Repeats, inversion and triggers.
    Prove,
    /// The reviewer looks.
    Review,
    /// Proven candidates are run against each other.
    Compare,
    /// A kind that a later release added. It is never written.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

impl Step {
    /// Whether a repairer is asked at this step.
    #[doc(hidden)]
    pub fn asks_a_repairer(self) -> bool {
        matches!(self, Self::Repair | Self::Draft | Self::Plan | Self::Tests)
    }

    /// The name used in events and policy input.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Tests => "tests",
            Self::Reproduce => "reproduce",
            Self::Diagnose => "diagnose",
            Self::Draft => "draft",
            Self::Repair => "repair",
            Self::Trial => "trial",
            Self::Check => "check",
            Self::Trim => "trim",
            Self::Prove => "prove",
            Self::Review => "review",
            Self::Compare => "compare",
            Self::Unknown => "unknown",
        }
    }
}

/// Why a gate ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Purpose {
    /// To see the target fail.
    Reproduce,
    /// To learn another gate's results on the baseline.
    Baseline,
    /// To learn whether, or how often, a test flips by itself.
    Flakiness,
    /// A repairer asked.
    Trial,
    /// To judge a candidate.
    Check,
    /// To see the failing tests pass again.
    Repeat,
    /// To learn whether hunks are needed.
    Trim,
    /// To see new tests fail without the fix.
    Inversion,
    /// To run the baseline's own tests against the candidate's source.
    OriginalTests,
    /// To see a test with a spoiled expectation fail.
    Spoiled,
    /// To see that the target still fails without the fix.
    Control,
    /// To compare what two trees answer.
    Compare,
    /// To see whether a fix needs the tests to run in their usual order.
    Reorder,
    /// A kind that a later release added. It is never written.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

impl Purpose {
    /// The name used in events and logs.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Reproduce => "reproduce",
            Self::Baseline => "baseline",
            Self::Flakiness => "flakiness",
            Self::Trial => "trial",
            Self::Check => "check",
            Self::Repeat => "repeat",
            Self::Trim => "trim",
            Self::Inversion => "inversion",
            Self::OriginalTests => "original-tests",
            Self::Spoiled => "spoiled",
            Self::Control => "control",
            Self::Reorder => "reorder",
            Self::Compare => "compare",
            Self::Unknown => "unknown",
        }
    }
}

/// One run of a gate, and what it was run on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GateRecord {
    /// Its index in [`RunState::runs`](crate::RunState::runs).
    pub id: usize,
    /// The gate's name.
    pub gate: String,
    /// Why it ran.
    pub purpose: Purpose,
    /// The attempt that it belongs to; 0 before the first.
    pub iteration: u32,
    /// The digest of the change that it ran on.
    pub tree: String,
    /// A digest of the ids of the tests that it was asked to run; absent if it was asked for all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<String>,
    /// The blob that holds its output.
    pub output: String,
    /// The blob that holds each of its [reports](crate::Gate::reports), by path, for readers that come later.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, String>,
    /// The reader policies that were in force when it was read, if any were.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub readers: Option<crate::Readers>,
    /// What it showed.
    pub run: GateRun,
}

/// One question to one policy, with all that is needed to ask it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PolicyCall {
    /// Who was asked.
    pub policy: PolicyInfo,
    /// The step that it was asked about.
    pub step: Step,
    /// The attempt that it belongs to; 0 before the first.
    pub iteration: u32,
    /// The question, in the WIT's shape.
    pub input: serde_json::Value,
    /// The blob behind each source that came with the question, or that it asked for.
    pub sources: BTreeMap<String, String>,
    /// The sources that it asked for, and that were not there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// The answer, in the WIT's shape; null if it failed.
    pub answer: serde_json::Value,
    /// The answer in a line.
    pub summary: String,
    /// Why it failed.
    pub error: Option<String>,
    /// The fuel that it used.
    pub fuel: u64,
    /// What it logged.
    pub logs: Vec<String>,
}
