//! Setting a run's evidence aside, so that its last attempt is proven again from the start.

use crate::state::Approval;
use crate::text::count;
use crate::{Attempt, Change, RunState, StoredChange, Task, Trigger};

/// What a run keeps when its evidence is set aside: after the project has moved, or where its record is not trusted.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Renewal {
    /// The task, as it stands on this host.
    pub task: Task,
    /// The last attempt, against the baseline as it is now.
    pub change: Option<Change>,
    /// The same for the tests that were written first.
    pub tests: Option<Change>,
    /// The [`seq`](crate::Decided::seq) of each decision that no longer counts.
    pub void: Vec<u64>,
}

impl RunState {
    /// How many attempts were made, with those that a renewal set aside.
    pub fn attempts_made(&self) -> u32 {
        count(self.all_attempts().len()).saturating_add(self.attempts_set_aside)
    }

    /// Starts from an empty state and names what stays, so that no result of a gate can outlive the renewal.
    pub(crate) fn renew(
        &mut self,
        task: &Task,
        change: Option<&StoredChange>,
        tests: Option<&StoredChange>,
        void: &[u64],
    ) {
        let old = std::mem::take(self);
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
            task: task.clone(),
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
