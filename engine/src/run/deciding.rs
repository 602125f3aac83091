//! Taking a person's decision down, and going on.

use super::{Flow, Run};
use crate::{Contract, Decision, Event, Outcome, Policies};

impl Run {
    /// Says who makes the next decision and why: that of [`approve`](Self::approve), [`choose`](Self::choose) or
    /// [`reject`](Self::reject).
    pub fn note_decision(&mut self, decision: Decision) {
        self.decision = decision;
    }

    /// Approves the plan, or the reasons that were shown for this exact diff, and goes on.
    pub fn approve(&mut self) -> Outcome {
        let triggers = match self.state.allowed_by(&self.decision, None) {
            Ok(triggers) => Outcome::handoff(triggers).trigger_names(),
            Err(fault) => return fault.into(),
        };
        self.drive(|run| {
            let mut policies = run.world.policies.info();
            policies.retain(|new| run.state.policies.iter().any(|old| old.awaits(new)));
            let (diff, decision) = (run.state.diff_in_question(), run.take_decision());
            run.emit(Event::Approved { triggers, diff, policies, decision })?;
            run.wake(&Contract::default(), false)
        })
    }

    /// Approves a plan for which some policies were [pending](crate::PolicyInfo::is_pending). `policies` are all of
    /// the run's.
    pub fn approve_with(&mut self, policies: Policies) -> Outcome {
        if let Err(fault) = policies.check_hold(&self.state.policies) {
            return fault.into();
        }
        self.world.policies = policies;
        self.approve()
    }

    /// Goes on with this one of the fixes that disagree, as a person decided. It gains a regression test where one can be
    /// written, and is proven again. No other trigger is approved.
    pub fn choose(&mut self, candidate: u32) -> Outcome {
        if let Err(fault) = self.state.allowed_by(&self.decision, Some(candidate)) {
            return fault.into();
        }
        self.drive(|run| {
            run.wake(&Contract::default(), false)?;
            let decision = run.take_decision();
            Ok(run.emit(Event::Chosen { candidate, by_person: true, decision })?)
        })
    }

    /// Turns down the diff that waits, and tells the next attempt the [reason](Decision::reason). `more` may raise
    /// the budget. Where no diff waits, the run ends as `rejected`.
    pub fn reject(&mut self, more: &Contract) -> Outcome {
        if let Err(fault) = self.state.check_rejection(&self.decision) {
            return fault.into();
        }
        self.drive(|run| {
            let decision = run.take_decision();
            run.emit(Event::Rejected { decision })?;
            run.wake(more, false)
        })
    }

    /// Stops a run that a person has ended.
    pub(super) fn heed_rejection(&self) -> Flow {
        let ended = self.state.ended_by.clone();
        ended.map_or(Ok(()), |finding| Err(Outcome::new(crate::Status::Rejected, vec![finding])))
    }

    /// The decision as it is recorded. The event itself says which diff and which triggers it is about.
    fn take_decision(&mut self) -> Decision {
        let Decision { by, reason, seal, .. } = std::mem::take(&mut self.decision);
        let reason = reason.map(|reason| self.world.redactor.redact(&reason).into_owned());
        Decision { by, reason, seal, ..Decision::default() }
    }
}
