//! The loop for several candidates: prove each or leave it out, compare the proven ones, and go on with one.

mod compare;
mod first_attempts;
mod merge;
mod near_inputs;
mod replacement;
mod rivals;
mod swapped_tests;
mod test_failure;

pub use replacement::Replacement;

use super::{Flow, Run};
use crate::proof::checks::Point;
use crate::text::name_some;
use crate::{
    Attempt, Change, Decision, Event, Evidence, Fault, Mode, Outcome, Proposal, Reply, RunState, Stage,
    Status, Verdict, codes,
};

impl Run {
    /// What follows the diagnosis, top to bottom.
    pub(super) fn advance_candidates(&mut self) -> Flow<Outcome> {
        if self.state.second_opinion().is_none() {
            self.prove_each()?;
            self.compare()?;
        }
        self.settle_disagreement()?;
        self.prove_choice()?;
        let mut outcome = self.conclude()?;
        outcome.evidence = evidence(&self.state);
        Ok(outcome)
    }

    /// Ends with at least one candidate proven, and every other left out.
    fn prove_each(&mut self) -> Flow {
        while let Some(candidate) = next_turn(&self.state) {
            self.turn_to(candidate)?;
            match self.take_turn() {
                Err(why) if !self.ends_the_run(&why) => self.leave_out(why)?,
                turn => turn?,
            }
        }
        match most_promising(&self.state).filter(|_| self.state.proven_candidates().is_empty()) {
            Some((candidate, outcome)) => self.turn_to(candidate).and(Err(outcome)),
            None => Ok(()),
        }
    }

    /// Whether what stopped one candidate stops the others too.
    fn ends_the_run(&self, why: &Outcome) -> bool {
        const OF_THE_RUN: [&str; 5] =
            [codes::CANCELLED, codes::PROJECT_MOVED, codes::DAMAGED_RUN, codes::STORE, codes::AUDIT];
        let is_callers_own = self.state.task.mode == Mode::Verify && self.state.candidate() == 1;
        // Once a fix is proven the host is known to work, so any other fault may be this candidate's doing.
        let is_hosts_fault = self.state.proven_candidates().is_empty()
            || self.world.cancel.is_cancelled()
            || why.findings.iter().any(|finding| OF_THE_RUN.contains(&finding.code.as_str()));
        is_callers_own || (why.status == Status::Error && is_hosts_fault)
    }

    /// Judges the candidate's open attempt, or has it make another.
    fn take_turn(&mut self) -> Flow {
        if let Some((_, rival)) = self.state.rival(self.state.candidate()) {
            return self.try_rival(&rival.load(&*self.world.store)?);
        }
        if self.state.open_attempt().is_some() {
            return self.judge_open_attempt();
        }
        self.allow_another_attempt()?;
        match self.beginning_together() {
            candidates if candidates.len() > 1 => self.make_first_attempts(&candidates),
            _ => self.repair(),
        }
    }

    fn turn_to(&mut self, candidate: u32) -> Flow {
        if self.state.candidate() != candidate {
            self.emit(Event::TurnedTo { candidate })?;
        }
        Ok(())
    }

    fn leave_out(&mut self, mut why: Outcome) -> Flow {
        self.world.redactor.redact_fields(&mut why.findings)?;
        self.world.redactor.redact_fields(&mut why.evidence)?;
        Ok(self.emit(Event::LeftOut { candidate: self.state.candidate(), why })?)
    }

    /// A repairer that could not try ends its own candidate, and with that the run only if it has no other.
    pub(super) fn repairer_failed(&mut self, fault: Fault) -> Flow {
        if !self.state.has_several_candidates() || fault.code == codes::CANCELLED {
            return Err(fault.into());
        }
        self.world.cancel.check()?;
        self.leave_out(fault.into())
    }

    /// Stops for a person if the fixes disagree, unless that is allowed. Otherwise the first in rank is chosen.
    fn settle_disagreement(&mut self) -> Flow {
        let Some(opinion) = self.state.second_opinion().filter(|_| self.state.chosen().is_none()) else {
            return Ok(());
        };
        let (candidate, triggers) = (opinion.ranking.first().copied().unwrap_or(1), opinion.triggers());
        self.turn_to(candidate)?;
        self.require_approval(triggers).map_err(|mut stop| {
            if stop.status == Status::Handoff {
                stop.evidence = evidence(&self.state);
                stop.evidence.retain(|seen| seen.point != Point::Approved as u8);
            }
            stop
        })?;
        Ok(self.emit(Event::Chosen { candidate, by_person: false, decision: Decision::default() })?)
    }

    /// Proves the fix that a person chose with its regression test, or failing that without.
    fn prove_choice(&mut self) -> Flow {
        let Some(choice) = self.state.contest.choice.filter(|choice| choice.by_person) else { return Ok(()) };
        loop {
            self.judge_open_attempt()?;
            let since = self.state.attempts.get(choice.attempts..).unwrap_or_default();
            if since.last().is_some_and(Attempt::is_proven) {
                return Ok(());
            }
            let Some(form) = self.state.forms_of_choice(choice.candidate).get(since.len()).copied() else {
                let message = "the chosen fix was not proven a second time; start a new run";
                return Err(match self.state.task.mode {
                    Mode::Verify => Outcome::new(Status::Rejected, Vec::new()),
                    _ => Outcome::because(Status::Stalled, codes::STALLED, message),
                });
            };
            let said = self.state.proven_attempt(choice.candidate).map(|attempt| attempt.reply.clone());
            let reply = Reply { escalation: None, ..said.unwrap_or_default() };
            let change: Change = form.load(&*self.world.store)?;
            self.record(Stage::Repair, self.state.next_iteration(), Proposal { reply, ..change.into() })?;
        }
    }
}

/// The candidates that are neither proven nor left out.
fn undecided(state: &RunState) -> impl Iterator<Item = u32> {
    (1..=state.candidate_count()).filter(|number| {
        state.proven_attempt(*number).is_none() && !state.contest.left_out.contains_key(number)
    })
}

/// An attempt that is paid for is judged before another is made. Then one candidate at a time goes on to its end,
/// so that a short budget buys one fix and not the halves of several.
fn next_turn(state: &RunState) -> Option<u32> {
    let has_open_attempt =
        |number: &u32| state.attempts_of(*number).last().is_some_and(|last| last.judgement.is_none());
    undecided(state).find(has_open_attempt).or_else(|| undecided(state).next())
}

/// Of the candidates that were left out, the one for the run to end with: one that only needs a person, or else the
/// one that came furthest.
fn most_promising(state: &RunState) -> Option<(u32, Outcome)> {
    let distance = |(number, outcome): &(&u32, &Outcome)| {
        let attempts = state.attempts_of(**number);
        let judgements = attempts.iter().filter_map(|attempt| attempt.judgement.as_ref());
        let kept = judgements.filter(|judgement| judgement.verdict == Verdict::Checkpoint);
        let obstacles = outcome.findings.iter().filter(|finding| finding.blocking).count();
        (
            outcome.status != Status::Handoff,
            !outcome.triggers.is_empty()
                && (outcome.evidence.is_empty() || obstacles > outcome.triggers.len()),
            kept.map(|judgement| judgement.failing).min().unwrap_or(u32::MAX),
            attempts.is_empty(),
        )
    };
    state.contest.left_out.iter().min_by_key(distance).map(|(number, outcome)| (*number, outcome.clone()))
}

/// What the proof of the fix saw, and what the comparison adds.
fn evidence(state: &RunState) -> Vec<Evidence> {
    let point = Point::Approved as u8;
    let judgement = state.attempts.last().and_then(|attempt| attempt.judgement.as_ref());
    let mut all = judgement.map(|judgement| judgement.evidence.clone()).unwrap_or_default();
    // The proof may be older than the disagreement, and so say that no trigger fired.
    let proof = judgement.and_then(|judgement| judgement.proof.as_ref());
    let allowed = state.allowed_names(proof.map_or(&[], |proof| &proof.allowed));
    if !allowed.is_empty() {
        all.retain(|seen| seen.point != point);
        all.push(Evidence { point, text: format!("A person allowed {}.", name_some(allowed)) });
    }
    let agreement = state.second_opinion().and_then(|opinion| opinion.agreement(state.candidate_count()));
    let choice = state.contest.choice.filter(|choice| choice.by_person);
    let choice = choice.map(|choice| format!("A person chose candidate {}.", choice.candidate));
    all.extend(agreement.into_iter().chain(choice).map(|text| Evidence { point, text }));
    all
}
