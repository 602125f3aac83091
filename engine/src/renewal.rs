//! Setting a run's evidence aside, so that its last attempt is proven again from the start.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::state::Approval;
use crate::text::count;
use crate::{Attempt, Change, RunState, StoredChange, Trigger};

/// What a run keeps when its evidence is set aside: after the project has moved, or where its record is not trusted.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Renewal {
    pub terms: Terms,
    /// The last attempt, against the baseline as it is now.
    pub change: Option<Change>,
    /// The same for the tests that were written first.
    pub tests: Option<Change>,
    /// The [`seq`](crate::Decided::seq) of each decision that no longer counts.
    pub void: Vec<u64>,
    /// The same of each that gets a new seal, with that seal.
    pub seals: Vec<(u64, String)>,
}

/// What a host finds out again about a task that it renews. A record may be forged, so none of this can loosen a task.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Terms {
    /// Replaces the task's `host`.
    pub host: serde_json::Value,
    /// More patterns of files that may not change.
    pub protected_scope: Vec<String>,
    /// More files that steer the run.
    pub steering_files: Vec<String>,
    /// Whether what gates write on one tree can now outlive it.
    pub gates_share_state: bool,
}

impl RunState {
    /// How many attempts were made, with those that a renewal set aside.
    pub fn attempts_made(&self) -> u32 {
        count(self.all_attempts().len()).saturating_add(self.attempts_set_aside)
    }

    /// Whether the last attempt is proven, or was before a renewal.
    #[doc(hidden)]
    pub fn was_ever_proven(&self) -> bool {
        let once = self.once_proven.as_deref();
        self.attempts.last().is_some_and(|last| last.is_proven() || once == Some(last.change.digest()))
    }

    /// Starts from an empty state and names what stays, so that no result of a gate can outlive the renewal.
    pub(crate) fn renew(
        &mut self,
        terms: &Terms,
        [change, tests]: [Option<&StoredChange>; 2],
        void: &[u64],
        seals: &[(u64, String)],
    ) {
        let old = std::mem::take(self);
        let once_proven = old.was_ever_proven().then(|| old.diff_in_question());
        let (old_diff, attempts_made) = (old.diff_in_question(), old.attempts_made());
        let unjudged = |(attempt, change): (&Attempt, &StoredChange)| Attempt {
            change: change.clone(),
            candidate: 1,
            judgement: None,
            runs_when_judged: 0,
            ..attempt.clone()
        };
        let attempts = Vec::from_iter(old.attempts.last().zip(change).map(unjudged));
        *self = Self {
            run_id: old.run_id,
            task: old.task,
            renewed_at: old.records,
            once_proven,
            policies: old.policies,
            repairer: old.repairer,
            attempts_set_aside: attempts_made.saturating_sub(count(attempts.len())),
            attempts,
            design: old.design,
            tests: old.tests.as_ref().zip(tests).map(unjudged),
            cost: old.cost,
            unpriced_tokens: old.unpriced_tokens,
            elapsed_ms: old.elapsed_ms,
            step_ms: old.step_ms,
            records: old.records,
            secret_places: old.secret_places,
            plan_approved: old.plan_approved,
            design_approved: old.design_approved,
            ended_by: old.ended_by,
            decisions: old.decisions.into_iter().filter(|decided| !void.contains(&decided.seq)).collect(),
            ..Self::default()
        };
        let task = &mut self.task;
        (task.host, task.contract.candidates) = (terms.host.clone(), None);
        task.contract.protected_scope.extend_from_slice(&terms.protected_scope);
        task.steering_files.extend_from_slice(&terms.steering_files);
        task.gates_share_state |= terms.gates_share_state;
        for decided in &mut self.decisions {
            if let Some((_, seal)) = seals.iter().find(|(seq, _)| *seq == decided.seq) {
                decided.decision.seal = Some(seal.clone());
            }
        }
        // A trigger that fired outside the proof, such as one about the plan's commands, fires again with this diff.
        let stays = |given: &Approval| {
            !void.contains(&given.decision)
                && (given.diff == old_diff || old.allowed.contains(&given.trigger))
        };
        let diff = self.diff_in_question();
        let kept = old.approvals.into_iter().filter(stays);
        self.approvals = kept.map(|given| Approval { diff: diff.clone(), ..given }).collect();
        // The other candidates are gone, so this one cannot fire again.
        self.allowed =
            old.allowed.into_iter().filter(|trigger| trigger.name == Trigger::FIXES_DISAGREE).collect();
    }
}
