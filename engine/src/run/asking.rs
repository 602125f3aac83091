//! Putting one question to one policy: supplying what it asks for, stopping it in time, and recording the call.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use mendgate_policy as wit;
use mendgate_runtime::{Asker, Fault as PolicyFault, Sources, context};
use tracing::Span;
use tracing::field::Empty;

use super::{Flow, Run, policy_input};
use crate::policies::{Loaded, Question};
use crate::text::clip;
use crate::{Event, Outcome, PAST_RUNS, PolicyCall, Status, Step, Trigger, codes, stored};

/// A budget must still be able to say that the time is spent, so a call has this long whenever it begins.
const GRACE_MS: u64 = 5_000;
/// Of the baseline's files that one call reads, since the run's record keeps them.
const BASELINE_BYTES: usize = 64 << 20;
/// Each classifier that waits for the next one's answer holds its memory and some of the stack.
const WAITING_CLASSIFIERS: usize = 8;

/// A diagnosis, and the policy that gave it.
pub(super) type Classified<'a> = Option<(wit::Diagnosis, &'a Loaded)>;

/// The classifiers that are left to ask about one failure.
#[derive(Clone, Copy)]
pub(super) struct Chain<'a> {
    policies: &'a [Loaded],
    failure: &'a wit::Failure,
    sources: &'a Sources,
    waiting: usize,
}

impl<'a> Chain<'a> {
    pub fn new(policies: &'a [Loaded], failure: &'a wit::Failure, sources: &'a Sources) -> Self {
        Self { policies, failure, sources, waiting: 0 }
    }

    /// The first answer. With no `run`, nothing is recorded, and there is no baseline or history to read.
    pub fn first_answer(self, mut run: Option<&mut Run>) -> Flow<Classified<'a>> {
        for (index, policy) in self.policies.iter().enumerate() {
            let later = Self { policies: &self.policies[index + 1..], waiting: self.waiting + 1, ..self };
            let failure = wit::Failure { run: policy.view_of(&self.failure.run), ..self.failure.clone() };
            let mut call = Asking::new(run.as_deref_mut(), policy, self.sources);
            call.later = Some(later);
            match (call.ask(Step::Diagnose, &failure)?, call.later_answer) {
                (Some(diagnosis), _) => return Ok(Some((diagnosis, policy))),
                (None, Some(already_given)) => return Ok(already_given),
                (None, None) => {}
            }
        }
        Ok(None)
    }
}

impl Run {
    /// Asks a policy and records its answer. One that fails stops the run.
    pub(super) fn ask_policy<Q: Question>(
        &mut self,
        policy: &Loaded,
        step: Step,
        question: &Q,
        sources: &Sources,
    ) -> Flow<Q::Answer> {
        let state = &self.state;
        let latest = state.failure_to_mend().and_then(|id| state.diagnoses.get(&id)).or(state.diagnosis());
        let latest = latest.map(|latest| context::encode(&policy_input::diagnosis(latest)));
        let mut call = Asking::new(Some(self), policy, sources);
        call.sources.extend(latest.map(|json| (context::LATEST_DIAGNOSIS.to_owned(), json)));
        call.ask(step, question)
    }

    /// The run's time by which it is to end.
    fn time_limit_ms(&self) -> u64 {
        let task = &self.state.task;
        let allowed = task.contract.budget.max_wall_time_ms();
        let ceiling = task.ceiling.minutes.saturating_mul(60_000);
        allowed.or(self.stopwatch.furthest_deadline_ms()).map_or(ceiling, |allowed| allowed.min(ceiling))
    }

    fn baseline_file(&self, path: &str) -> Flow<Option<Arc<[u8]>>> {
        if !self.project.files()?.iter().any(|file| file == path) {
            return Ok(None);
        }
        Ok(self.project.read(None, path)?.map(|entry| self.world.redactor.redact_entry(&entry).bytes))
    }

    fn past_runs(&self) -> Arc<[u8]> {
        let read = || {
            let runs = self.world.past.iter().flat_map(|past| past.runs(PAST_RUNS)).take(PAST_RUNS);
            let masked: Vec<_> = runs.map(|run| crate::past::masked(run, &self.world.redactor)).collect();
            context::encode(&masked)
        };
        self.past.get_or_init(read).clone()
    }
}

/// One call.
struct Asking<'run, 'a> {
    run: Option<&'run mut Run>,
    policy: &'a Loaded,
    started_ms: u64,
    /// Those that came with the question, and those that the policy has asked for since.
    sources: Sources,
    missing: BTreeSet<String>,
    baseline_bytes: usize,
    later: Option<Chain<'a>>,
    later_answer: Option<Classified<'a>>,
    /// Why the run ends, if the call was stopped through no fault of its answer.
    stop: Option<Outcome>,
}

impl<'run, 'a> Asking<'run, 'a> {
    fn new(run: Option<&'run mut Run>, policy: &'a Loaded, sources: &Sources) -> Self {
        Self {
            started_ms: run.as_ref().map_or(0, |run| run.stopwatch.elapsed_ms()),
            run,
            policy,
            sources: sources.clone(),
            missing: BTreeSet::new(),
            baseline_bytes: 0,
            later: None,
            later_answer: None,
            stop: None,
        }
    }

    fn ask<Q: Question>(&mut self, step: Step, question: &Q) -> Flow<Q::Answer> {
        let policy = self.policy;
        let parent = self.run.as_ref().map_or_else(Span::current, |run| run.parent_span());
        let (role, name) = (&policy.info.role, &policy.info.name);
        let span = tracing::info_span!(parent: parent, "policy", role, policy = name, fuel = Empty);
        let mut said = span.in_scope(|| question.put_to(&*policy.decider, self));
        span.record("fuel", said.fuel);
        drop(span);
        if let Some(run) = &mut self.run {
            // A policy can decode a secret that no mask would know in the form that it read.
            let redactor = &run.world.redactor;
            said.logs.iter_mut().for_each(|line| redactor.scrub(line));
            match &mut said.answer {
                Ok(answer) => Q::prose(answer).into_iter().for_each(|text| redactor.scrub(text)),
                Err(error) => redactor.scrub(error),
            }
            let mut blobs = BTreeMap::new();
            for (name, bytes) in &self.sources {
                blobs.insert(name.clone(), stored::put(&*run.world.store, bytes)?);
            }
            let answer = said.answer.as_ref();
            run.emit(Event::PolicyAsked(Box::new(PolicyCall {
                policy: policy.info.clone(),
                step,
                iteration: run.state.iteration(),
                input: serde_json::to_value(question).unwrap_or_default(),
                sources: blobs,
                missing: self.missing.iter().cloned().collect(),
                answer: answer.ok().and_then(|answer| serde_json::to_value(answer).ok()).unwrap_or_default(),
                summary: clip(&answer.map_or_else(Clone::clone, Q::summary), 500),
                error: answer.err().cloned(),
                fuel: said.fuel,
                logs: said.logs,
            })))?;
        }
        said.answer.map_err(|error| self.stop.take().unwrap_or_else(|| policy_failure(error)))
    }

    fn look_up(&mut self, name: &str) -> Flow<Option<Arc<[u8]>>> {
        if let (context::NEXT_DIAGNOSIS, Some(later)) = (name, self.later) {
            if later.waiting > WAITING_CLASSIFIERS {
                let why =
                    format!("more than {WAITING_CLASSIFIERS} classifiers wait for the next one's answer");
                return Err(policy_failure(why));
            }
            let answer = self.later_answer.insert(later.first_answer(self.run.as_deref_mut())?);
            return Ok(Some(context::encode(&answer.as_ref().map(|(diagnosis, _)| diagnosis))));
        }
        let Some(run) = &self.run else { return Ok(None) };
        if name == context::HISTORY {
            return Ok(Some(run.past_runs()));
        }
        let Some(path) = name.strip_prefix("before:") else { return Ok(None) };
        let file = run.baseline_file(path)?;
        self.baseline_bytes += file.as_ref().map_or(0, |bytes| bytes.len());
        if self.baseline_bytes > BASELINE_BYTES {
            let most = BASELINE_BYTES >> 20;
            return Err(policy_failure(format!("{} read more than {most} MiB of files", self.subject())));
        }
        Ok(file)
    }

    fn check_time(&self) -> Flow {
        let Some(run) = &self.run else { return Ok(()) };
        run.world.cancel.check()?;
        if run.stopwatch.elapsed_ms() < run.time_limit_ms().max(self.started_ms.saturating_add(GRACE_MS)) {
            return Ok(());
        }
        let why = format!("the time is spent, and {} had not answered", self.subject());
        Err(Outcome::because(Status::Exhausted, codes::BUDGET, why))
    }

    fn subject(&self) -> String {
        format!("{} `{}`", self.policy.info.role, self.policy.info.name)
    }

    fn stop_with(&mut self, outcome: Outcome) -> PolicyFault {
        PolicyFault::Stopped(reason_for(self.stop.insert(outcome)))
    }
}

impl Asker for Asking<'_, '_> {
    fn source(&mut self, name: &str) -> Result<Option<Arc<[u8]>>, PolicyFault> {
        if let Some(given) = self.sources.get(name) {
            return Ok(Some(given.clone()));
        }
        let found = self.look_up(name).map_err(|outcome| self.stop_with(outcome))?;
        match &found {
            Some(bytes) => drop(self.sources.insert(name.to_owned(), bytes.clone())),
            None => drop(self.missing.insert(name.to_owned())),
        }
        Ok(found)
    }

    fn keep_going(&mut self) -> Result<(), PolicyFault> {
        self.check_time().map_err(|outcome| self.stop_with(outcome))
    }
}

pub(super) fn policy_failure(why: String) -> Outcome {
    Outcome::handoff(vec![Trigger::new(Trigger::POLICY_FAILURE, why)])
}

/// Why a call that was put to a policy ended the run.
pub(super) fn reason_for(outcome: &Outcome) -> String {
    let of_trigger = outcome.triggers.first().map(|trigger| &trigger.reason);
    of_trigger.or(outcome.findings.first().map(|finding| &finding.message)).cloned().unwrap_or_default()
}
