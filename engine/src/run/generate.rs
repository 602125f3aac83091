//! The two stages that come before the loop when new behaviour is built from a specification. A bug report has the
//! second alone.

use std::collections::HashSet;

use mendgate_syntax::has_syntax_errors;

use super::reader::Reader;
use super::{Flow, Run};
use crate::proof::Tree;
use crate::text::{clip, count, name_some};
use crate::{Attempt, Change, DesignPlan, Entry, Event, Outcome, Purpose, Stage, Status, Step, codes};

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
            self.hand_off_reply(&answer)?;
            if answer.reply.plan.is_none_or(|plan| plan == DesignPlan::default()) {
                let reason = match answer.reply.escalation {
                    Some(_) => {
                        "a person read your question and lets you choose; state your choice under `assumptions`"
                    }
                    None => "the answer held no plan",
                };
                self.emit(Event::Declined { stage: Stage::Plan, reason: reason.to_owned() })?;
            } else if self.state.design_approved {
                break;
            } else {
                return Err(Outcome::because(
                    Status::AwaitingApproval,
                    codes::IMPLEMENTATION_PLAN,
                    "implementation_plan.md waits for a person's approval",
                ));
            }
        }
        Ok(())
    }

    /// Has tests written until some fail for want of the feature, or as the report says. They are frozen from then on.
    pub(super) fn write_tests(&mut self) -> Flow {
        while self.state.baseline.is_none() {
            let Some(answer) = self.state.tests.clone() else {
                let round = self.begin_round(Stage::Tests, Step::Tests)?;
                let mut proposal = self.ask_repairer(Stage::Tests, round)?;
                // Code written now would keep the tests from being seen to fail.
                proposal.change = Reader::new(self)?.split(&proposal.change).tests;
                self.record(Stage::Tests, round, proposal)?;
                continue;
            };
            self.hand_off_reply(&answer)?;
            match self.fault_in_tests(&answer.change.load(&*self.world.store)?.into())? {
                Some(fault) => {
                    let reason =
                        self.world.redactor.redact(&with_what_was_tried(fault, &answer)).into_owned();
                    self.emit(Event::Declined { stage: Stage::Tests, reason })?;
                }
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
        let edits = Reader::new(self)?.tampering(&tests.change);
        // A slip in what is added to a file reads as an edit to all of its tests, which is nothing to ask a person.
        if let Some(path) =
            edits.iter().filter_map(|edit| edit.path.as_ref()).find(|path| stops_parsing(tests, path))
        {
            return Ok(Some(format!("the tests do not parse: `{path}` has a syntax error")));
        }
        self.require_approval(edits)?;
        self.step(Step::Reproduce, 0)?;
        self.ask_budget(Step::Reproduce)?;
        let (before, id) = self.settle(|history| {
            let before = history.whole_run(history.target, &Tree::baseline(), Purpose::Baseline)?;
            Ok((before.id, history.whole_run(history.target, tests, Purpose::Reproduce)?.id))
        })?;
        let run = &self.state.runs[id].run;
        let old: HashSet<&String> = self.state.runs[before].run.failures().map(|test| &test.id).collect();
        let is_new = |test: &crate::TestResult| !old.contains(&test.id);
        if run.is_green() || (run.runs_tests && run.limit.is_none() && !run.failures().any(is_new)) {
            return Ok(Some(format!(
                "no new test fails in `{}` ({}); tests that already pass {} nothing",
                self.target.run,
                run.summary(),
                if self.state.task.issue.is_some() { "reproduce" } else { "specify" }
            )));
        }
        if self.state.task.issue.is_some() {
            return self.unlike_report(tests, id);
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
            if self.state.task.issue.is_some() {
                return Err(self.not_reproduced());
            }
            return Err(Outcome::because(
                Status::Stalled,
                codes::STALLED,
                format!("stage `{}` failed {ROUNDS} times: {reason}", stage.as_str()),
            ));
        }
        self.step(step, 0)?;
        self.ask_budget(step)?;
        Ok(round)
    }
}

fn stops_parsing(tests: &Tree, path: &str) -> bool {
    let is_broken =
        |side: &Option<Entry>| side.as_ref().is_some_and(|entry| has_syntax_errors(path, &entry.bytes));
    tests.change.get(path).is_some_and(|file| is_broken(&file.after) && !is_broken(&file.before))
}

/// The next round starts afresh, and a person sees no diff of a round that was declined.
fn with_what_was_tried(fault: String, answer: &Attempt) -> String {
    let files =
        (!answer.change.is_empty()).then(|| format!("It edited {}", name_some(answer.change.paths())));
    let said = answer.reply.root_cause.as_ref().or(answer.reply.remarks.as_ref());
    let said = said.map(|said| format!("The repairer said: {}", clip(said, 500)));
    [fault].into_iter().chain(files).chain(said).collect::<Vec<_>>().join(". ")
}
