//! The two stages that come before the loop when new behaviour is built from a specification.

use super::gates::Tree;
use super::{Flow, Run};
use crate::text::count;
use crate::{Change, DesignPlan, Event, Outcome, Purpose, Stage, Status, Step};

/// How often a stage is asked for before the run gives up.
const ROUNDS: u32 = 3;

impl Run {
    /// Has the specification turned into a plan, and waits for a person to approve it.
    pub(super) fn design(&mut self) -> Flow {
        while self.state.tests.is_none() && self.state.baseline.is_none() {
            let Some(answer) = self.state.design.clone() else {
                let round = self.begin_round(Stage::Plan, Step::Plan)?;
                let mut proposal = self.ask_repairer(Stage::Plan, round)?;
                proposal.change = Change::default();
                if proposal.reply.plan.is_none() && proposal.reply.escalation.is_none() {
                    proposal.reply.plan = proposal
                        .reply
                        .remarks
                        .take()
                        .map(|text| DesignPlan { notes: vec![text], ..DesignPlan::default() });
                }
                self.record(Stage::Plan, round, proposal)?;
                continue;
            };
            if self.state.declined.iter().any(|(stage, _)| *stage == Stage::Tests) {
                break;
            }
            self.review_reply(&answer)?;
            if answer.reply.plan.is_none_or(|plan| plan == DesignPlan::default()) {
                let reason = match answer.reply.escalation {
                    Some(_) => {
                        "a person read your question and lets you choose; state your choice under `assumptions`"
                    }
                    None => "the answer held no plan",
                };
                self.decline(Stage::Plan, reason)?;
            } else if self.state.design_approved {
                break;
            } else {
                return Err(Outcome::because(
                    Status::AwaitingApproval,
                    "implementation-plan",
                    "implementation_plan.md waits for a person's approval",
                ));
            }
        }
        Ok(())
    }

    /// Has tests written until some fail for want of the feature. They are frozen from then on.
    pub(super) fn write_tests(&mut self) -> Flow {
        while self.state.baseline.is_none() {
            let Some(answer) = self.state.tests.clone() else {
                let round = self.begin_round(Stage::Tests, Step::Tests)?;
                let mut proposal = self.ask_repairer(Stage::Tests, round)?;
                // Code written now would keep the tests from being seen to fail.
                proposal.change = self.split(&proposal.change)?.tests;
                self.record(Stage::Tests, round, proposal)?;
                continue;
            };
            self.review_reply(&answer)?;
            match self.fault_in_tests(&self.load(&answer.change)?.into())? {
                Some(reason) => self.decline(Stage::Tests, &reason)?,
                None => break,
            }
        }
        Ok(())
    }

    fn fault_in_tests(&mut self, tests: &Tree) -> Flow<Option<String>> {
        if tests.change.is_empty() {
            return Ok(Some("no test was written".to_owned()));
        }
        if let Some(objection) = self.scope.objections(&tests.change).pop() {
            return Ok(Some(objection.message));
        }
        self.allowed(self.test_flags(&tests.change)?)?;
        self.step(Step::Reproduce, 0)?;
        self.allow(Step::Reproduce)?;
        let target = self.target.clone();
        let before = self.whole_run(&target, &Tree::baseline(), Purpose::Baseline)?;
        let id = self.whole_run(&target, tests, Purpose::Reproduce)?;
        let (before, run) = (self.result(before), self.result(id));
        let is_new = |test: &crate::TestResult| before.failures().all(|old| old.id != test.id);
        if run.is_green() || (run.runs_tests && run.limit.is_none() && !run.failures().any(is_new)) {
            return Ok(Some(format!(
                "no new test fails in `{}` ({}); tests that already pass specify nothing",
                target.run,
                run.summary()
            )));
        }
        let diagnosis = self.diagnose(id)?;
        let does_not_parse = diagnosis.class.as_deref() == Some("SYNTAX_ERROR");
        Ok(does_not_parse.then(|| {
            format!(
                "the tests fail because they do not parse, not for want of the feature: {}",
                diagnosis.summary
            )
        }))
    }

    fn begin_round(&mut self, stage: Stage, step: Step) -> Flow<u32> {
        let mut declined = self.state.declined.iter().filter(|(at, _)| *at == stage);
        let round = count(declined.clone().count()) + 1;
        if let Some((_, reason)) = declined.next_back().filter(|_| round > ROUNDS) {
            return Err(Outcome::because(
                Status::Stalled,
                "stalled",
                format!("stage `{}` failed {ROUNDS} times: {reason}", stage.as_str()),
            ));
        }
        self.step(step, 0)?;
        self.allow(step)?;
        Ok(round)
    }

    fn decline(&mut self, stage: Stage, reason: &str) -> Flow {
        Ok(self.emit(Event::Declined { stage, reason: reason.to_owned() })?)
    }
}
