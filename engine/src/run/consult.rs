//! Asking the handoff policies, and what every question to a policy has in common.

use std::collections::BTreeMap;

use mendgate_policy as wit;
use mendgate_runtime::Sources;
use serde::Serialize;

use super::{Flow, Run};
use crate::policies::{Answer, Loaded};
use crate::text::{clip, digest};
use crate::{Attempt, Change, Diagnosis, Entry, Event, Outcome, PolicyCall, Step, Trigger, stored};

pub(super) fn fact(key: &str, value: impl Into<String>) -> wit::Fact {
    wit::Fact { key: key.to_owned(), value: value.into() }
}

impl Run {
    pub(super) fn review_plan(&mut self) -> Flow {
        let contract = &self.state.task.contract;
        let commands =
            self.gates.iter().chain(&contract.setup).chain(&contract.reviewer).map(|gate| &gate.run);
        let commands =
            commands.map(|command| self.world.redactor.redact(&command.to_string()).into_owned()).collect();
        self.review_early(Step::Plan, wit::HandoffRequest { commands, ..Default::default() })
    }

    pub(super) fn review_diagnosis(&mut self, diagnosis: &Diagnosis) -> Flow {
        let place = |place: &String| {
            let split = place.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?)));
            wit::Location {
                path: split.map_or(&**place, |(path, _)| path).to_owned(),
                line: split.map(|(_, line)| line),
                function: None,
            }
        };
        let diagnosis = wit::Diagnosis {
            class: diagnosis.class.clone(),
            nature: diagnosis.nature.clone(),
            summary: diagnosis.summary.clone(),
            strategy: diagnosis.strategy.clone(),
            fingerprint: diagnosis.fingerprint.clone(),
            evidence: diagnosis.evidence.clone(),
            location: diagnosis.location.as_ref().map(place),
            frames: diagnosis.frames.iter().map(place).collect(),
            extra: Vec::new(),
        };
        self.review_early(
            Step::Diagnose,
            wit::HandoffRequest { diagnosis: Some(diagnosis), ..Default::default() },
        )
    }

    pub(super) fn review_reply(&mut self, attempt: &Attempt) -> Flow {
        let escalation = attempt
            .reply
            .escalation
            .clone()
            .map(|said| wit::Escalation { kind: said.kind, message: said.message });
        self.review_early(Step::Repair, wit::HandoffRequest { escalation, ..Default::default() })
    }

    pub(super) fn review_attempts(&mut self) -> Flow {
        self.review_early(Step::Check, wit::HandoffRequest::default())
    }

    fn review_early(&mut self, step: Step, request: wit::HandoffRequest) -> Flow {
        let fired = self.ask_handoffs(step, request, &Sources::new())?;
        for trigger in self.allowed(fired)? {
            if !self.allowed_early.contains(&trigger) {
                self.allowed_early.push(trigger);
            }
        }
        Ok(())
    }

    /// The triggers that `change` fires.
    pub(super) fn review_change(&mut self, step: Step, change: &Change) -> Flow<Vec<Trigger>> {
        let shown = self.world.redactor.redact_change(change);
        let mut sources = Sources::from([("diff".to_owned(), shown.to_patch().into())]);
        for (path, file) in shown.files() {
            let sides = [("before", &file.before), ("after", &file.after)];
            let named = |(side, entry): (&str, &Option<Entry>)| {
                Some((format!("{side}:{path}"), entry.as_ref()?.bytes.clone()))
            };
            sources.extend(sides.into_iter().filter_map(named));
        }
        let files = mendgate_syntax::facts(&shown, &self.test_knowledge(change)?.context());
        self.ask_handoffs(step, wit::HandoffRequest { files, ..Default::default() }, &sources)
    }

    fn ask_handoffs(
        &mut self,
        step: Step,
        request: wit::HandoffRequest,
        sources: &Sources,
    ) -> Flow<Vec<Trigger>> {
        let request = wit::HandoffRequest {
            run: self.run_facts(),
            step: step.as_str().to_owned(),
            attempts: self.attempts_so_far(),
            ..request
        };
        let mut fired = Vec::new();
        for policy in self.world.policies.handoffs.clone() {
            let answer = policy.decider.review(&request, sources);
            let summary = |triggers: &Vec<wit::Trigger>| match triggers.as_slice() {
                [] => "no trigger".to_owned(),
                all => all
                    .iter()
                    .map(|trigger| format!("{}: {}", trigger.name, trigger.reason))
                    .collect::<Vec<_>>()
                    .join("; "),
            };
            let triggers = self.note_answer(&policy, step, &request, sources, answer, summary)?;
            fired.extend(
                triggers
                    .into_iter()
                    .map(|said| Trigger::new(&said.name, clip(&said.reason, 2000)).at(said.path, said.line)),
            );
        }
        Ok(fired)
    }

    /// Gives `fired` back if a person has allowed them all. Otherwise the run stops for one.
    pub(super) fn allowed(&self, fired: Vec<Trigger>) -> Flow<Vec<Trigger>> {
        let (allowed, waiting): (Vec<_>, Vec<_>) =
            fired.into_iter().partition(|trigger| self.state.allows(&trigger.name));
        if waiting.is_empty() { Ok(allowed) } else { Err(Outcome::handoff(waiting)) }
    }

    /// Records a policy's answer. One that failed stops the run.
    pub(super) fn note_answer<T: Serialize>(
        &mut self,
        policy: &Loaded,
        step: Step,
        input: &impl Serialize,
        sources: &Sources,
        Answer { answer, fuel, logs }: Answer<T>,
        summary: impl Fn(&T) -> String,
    ) -> Flow<T> {
        let mut blobs = BTreeMap::new();
        for (name, bytes) in sources {
            blobs.insert(name.clone(), stored::put(&*self.world.store, bytes)?);
        }
        let call = PolicyCall {
            policy: policy.info.clone(),
            step,
            iteration: self.iteration(),
            input: serde_json::to_value(input).unwrap_or_default(),
            sources: blobs,
            answer: answer
                .as_ref()
                .ok()
                .and_then(|answer| serde_json::to_value(answer).ok())
                .unwrap_or_default(),
            summary: clip(&answer.as_ref().map_or_else(Clone::clone, summary), 500),
            error: answer.as_ref().err().cloned(),
            fuel,
            logs,
        };
        self.emit(Event::PolicyAsked(Box::new(call)))?;
        answer.map_err(|error| Outcome::handoff(vec![Trigger::new(Trigger::POLICY_FAILURE, error)]))
    }

    pub(super) fn run_facts(&self) -> wit::Run {
        let task = &self.state.task;
        wit::Run {
            mode: task.mode.as_str().to_owned(),
            objective: self.world.redactor.redact(&task.objective()).into_owned(),
            iteration: self.iteration(),
            stop_conditions: task.contract.stop_conditions.clone(),
            handoff_conditions: task.contract.handoff_conditions.clone(),
            context: task.context.iter().map(|(key, value)| fact(key, value)).collect(),
        }
    }

    pub(super) fn attempts_so_far(&self) -> Vec<wit::Attempt> {
        let describe = |attempt: &Attempt| {
            let judgement = attempt.judgement.as_ref()?;
            Some(wit::Attempt {
                iteration: attempt.iteration,
                outcome: judgement.verdict.as_str().to_owned(),
                failing: judgement.failing,
                failure_fingerprint: self.fingerprint(&judgement.fingerprint, judgement.failing_run),
                diff_fingerprint: attempt.change.digest().to_owned(),
                root_cause: attempt.reply.root_cause.clone(),
                hypothesis: attempt.reply.hypothesis.clone(),
                extra: Vec::new(),
            })
        };
        self.state.attempts.iter().filter_map(describe).collect()
    }

    /// Where a run names no failing test, only the classifier can tell one failure from another.
    pub(super) fn fingerprint(&self, of_ids: &str, failing_run: Option<usize>) -> String {
        let opaque = failing_run.filter(|&id| self.result(id).failures().next().is_none());
        match opaque.and_then(|id| self.state.diagnoses.get(&id)) {
            Some(diagnosis) => digest(format!("{of_ids} {}", diagnosis.fingerprint).as_bytes()),
            None => of_ids.to_owned(),
        }
    }
}
