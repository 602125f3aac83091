//! Where a repair stands, in the few facts that Temporal holds. No text that a command printed is among them.

use mendgate::engine::{Cost, RunState, digest};
use mendgate::{RunResult, Status};
use serde::{Deserialize, Serialize};

use crate::job::Job;

/// A search attribute has little room, and a project chooses its triggers' names.
const TRIGGERS: usize = 20;
const TRIGGER_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// In the queue, or at work.
    #[default]
    Running,
    /// Not begun, since its tenant's cap for the day is reached.
    OverCap,
    Cancelled,
    #[serde(untagged)]
    Run(Status),
}

impl Stage {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::OverCap => "over_cap",
            Self::Cancelled => "cancelled",
            Self::Run(status) => status.as_str(),
        }
    }

    pub fn waits(self) -> bool {
        matches!(self, Self::Run(Status::Handoff | Status::AwaitingApproval))
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Running => 0,
            Self::OverCap => Status::Exhausted.exit_code(),
            Self::Cancelled => Status::Error.exit_code(),
            Self::Run(status) => status.exit_code(),
        }
    }
}

/// Temporal stores this, so fields may only be added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    pub status: Stage,
    /// The code of the first finding that stands in the way.
    pub code: Option<String>,
    pub triggers: Vec<String>,
    pub diff_digest: Option<String>,
    /// The candidates that a person has to choose among, each with its diff's digest.
    pub choices: Vec<(u32, String)>,
    pub cost: Cost,
    /// The dollars that count towards a cap, with those that stand for tokens of no known price.
    pub charged_usd: f64,
    /// Equal for repairs that began from the same failure, in whichever repository.
    pub failure: Option<String>,
    /// How many events the run has.
    pub events: u64,
    pub reports: Option<ReportsPlace>,
}

/// Where a worker put a run's result and pages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportsPlace {
    pub store: String,
    pub folder: String,
}

impl Standing {
    pub fn of(result: &RunResult, state: &RunState, events: usize) -> Self {
        let triggers = result.triggers.iter().filter(|name| name.len() <= TRIGGER_BYTES);
        let candidates = state.candidates().into_iter().filter(|_| state.awaits_choice());
        Self {
            status: Stage::Run(result.status),
            code: result
                .findings
                .iter()
                .find(|found| found.blocking && found.code.len() <= TRIGGER_BYTES)
                .map(|found| found.code.clone()),
            triggers: triggers.take(TRIGGERS).cloned().collect(),
            diff_digest: result.diff_digest.clone(),
            choices: candidates.filter_map(|one| Some((one.number, one.fix?.digest().to_owned()))).collect(),
            cost: state.cost,
            charged_usd: charged_usd(state),
            failure: failure_in_words(state).map(|words| digest(words.as_bytes())[..16].to_owned()),
            events: events as u64,
            reports: None,
        }
    }

    /// The digest that a decision has to name: that of the diff which waits, or of the one which it chooses.
    pub fn digest_for(&self, choose: Option<u32>) -> Option<&String> {
        let chosen = self.choices.iter().find(|(candidate, _)| Some(*candidate) == choose);
        chosen.map(|(_, digest)| digest).or(self.diff_digest.as_ref())
    }
}

fn charged_usd(state: &RunState) -> f64 {
    // As the hard ceiling reckons them.
    const TOKENS_FOR_A_DOLLAR: f64 = 1e6;
    state.cost.usd.unwrap_or(0.0) + state.unpriced_tokens as f64 / TOKENS_FOR_A_DOLLAR
}

/// What first failed, without its place. The classifier's own fingerprint has the test's name in it, so it would tell
/// apart the same broken dependency in two repositories.
pub fn failure_in_words(state: &RunState) -> Option<String> {
    let diagnosis = state.diagnosis()?;
    let summary = diagnosis.summary.lines().next()?;
    let place = diagnosis.location.as_ref().and_then(|place| summary.rfind(&format!(" at {place}")));
    let message = &summary[..place.unwrap_or(summary.len())];
    Some(diagnosis.class.as_ref().map_or_else(|| message.to_owned(), |class| format!("{class}: {message}")))
}

/// What a workflow keeps in its memo, so that a list needs no worker.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Repair {
    #[serde(flatten)]
    pub job: Job,
    #[serde(flatten)]
    pub standing: Standing,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_attempts_dollars_do_not_stand_for_anothers_unpriced_tokens() {
        let mut state = RunState::default();
        (state.cost, state.unpriced_tokens) = (Cost::new(2_001_000, Some(0.5)), 2_000_000);
        assert_eq!(charged_usd(&state), 2.5);
    }
}
