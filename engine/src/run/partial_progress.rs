//! What a `fix` that ends without a proof still has to offer.

use super::reader::Reader;
use super::{Flow, Run};
use crate::{Finding, Mode, Outcome, Status, Step, Trigger, codes};

impl Run {
    /// `outcome`, with a finding that offers the checkpoint, or with one for each reason not to.
    pub(super) fn with_partial_progress(&mut self, mut outcome: Outcome) -> Outcome {
        let gave_up = matches!(outcome.status, Status::Exhausted | Status::Stalled);
        if gave_up && self.state.task.mode == Mode::Fix {
            match self.judge_checkpoint() {
                Ok(findings) => outcome.findings.extend(findings),
                // A policy that failed has judged nothing, so the checkpoint is not on offer.
                Err(stop) if stop.status == Status::Handoff => {
                    outcome.findings.extend(stop.triggers.iter().map(withheld));
                }
                Err(fault) => return fault,
            }
        }
        outcome
    }

    /// A checkpoint has passed the scope, the reading of its diff and the gates. The proof stopped there, before the
    /// handoff policies saw it and before its edits to tests were tried. Once it is applied, a later run takes it
    /// for the baseline, so this is the last chance to ask.
    fn judge_checkpoint(&mut self) -> Flow<Vec<Finding>> {
        let Some(checkpoint) = self.state.checkpoint().cloned() else { return Ok(Vec::new()) };
        let (reader, change) = (Reader::new(self)?, checkpoint.change.load(&*self.world.store)?);
        let mut reasons = self.triggers_for_change(Step::Prove, &reader, &change)?;
        // The tests of a bug report were seen to fail, and are frozen.
        let frozen = self.state.reproduced()?.added_tests.load(&*self.world.store)?;
        reasons.extend(reader.split(&frozen.reversed().then(&change)).tests.files().map(|(path, _)| {
            let reason = "it edits tests, their data or settings, and only a proof shows that to be harmless";
            Trigger::new(Trigger::TEST_WEAKENED, reason).at(Some(path.to_owned()), None)
        }));
        reasons.extend(reader.edits_to_read_tests(self, &change)?);
        reasons.extend(reader.exposure(&change).places.into_iter().map(|(trigger, _)| trigger));
        let approvals =
            || self.state.approvals.iter().filter(|given| given.diff == checkpoint.change.digest());
        reasons.retain(|reason| {
            !self.state.task.waives(reason) && !approvals().any(|given| given.trigger.has_reason_of(reason))
        });
        // No person can allow a repairer's damage, and a checkpoint is not trimmed of it.
        reasons.extend(reader.damaged_code(&change));
        if !reasons.is_empty() {
            return Ok(reasons.iter().map(withheld).collect());
        }
        let message = format!(
            "attempt {} cleared some of the failures and broke nothing that was run; it is not proven, and not trimmed",
            checkpoint.iteration
        );
        Ok(vec![Finding::note(codes::PARTIAL_PROGRESS, message)])
    }
}

fn withheld(trigger: &Trigger) -> Finding {
    let message = format!("the partial progress needs a person (`{}`): {}", trigger.name, trigger.reason);
    Finding::note(codes::PROGRESS_WITHHELD, message).at(trigger.path.clone(), trigger.line)
}
