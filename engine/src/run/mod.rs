//! The loop. Each step looks at the state to see whether it is due, so a run that was stopped anywhere
//! goes on by taking the same steps from the top.

mod asking;
mod bench;
mod budget;
mod candidates;
mod deciding;
mod diagnose;
mod execute;
mod generate;
mod handoff;
mod issue;
mod ladder;
mod named_tests;
mod nearby;
mod partial_progress;
mod policy_input;
mod project;
mod prove;
mod reader;
mod reading;
mod repair;
mod reproduce;
mod schedule;
mod shared_tests;
mod side_by_side;
mod stopwatch;
mod test_knowledge;
mod watching;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

pub(crate) use bench::activity_line;
use budget::Allowance;
pub use candidates::Replacement;
pub use diagnose::{classifier_input, classify};
use mendgate_syntax::Parses;
use project::Project;
use stopwatch::Stopwatch;
use tracing::Span;

use crate::proof::History;
use crate::scope::Scope;
use crate::{
    Attempt, Change, Contract, Decision, Event, Fault, Finding, Gate, Mode, Outcome, PolicyInfo, Proposal,
    Record, Renewal, RunState, Stage, Status, Step, StoredChange, Task, World, audit, codes,
};

/// A step's value, or the outcome that ends the run there.
type Flow<T = ()> = Result<T, Outcome>;

/// One run of the loop.
pub struct Run {
    world: World,
    state: RunState,
    gates: Vec<Gate>,
    target: Gate,
    scope: Scope,
    project: Project,
    /// The files that were parsed for the current attempt.
    parses: Arc<Parses>,
    /// The project's history as policies read it. It is read once, so that all of them see the same.
    past: OnceLock<Arc<[u8]>>,
    stopwatch: Stopwatch,
    /// What the readers answered, by a digest of the question.
    readings: HashMap<String, Option<Box<crate::Reading>>>,
    /// The lane of the last gate that was recorded.
    last_lane: usize,
    /// What the budget policies said when they last let a repairer be asked.
    allowance: Allowance,
    /// Replaces the task's `host` when the run goes on.
    new_host: Option<serde_json::Value>,
    /// Whether the events came from a store, and nothing has been added to them yet.
    reopened: bool,
    /// Who makes the next decision.
    decision: Decision,
    renewal: Option<Renewal>,
    was_renewed: bool,
    /// The span of the current step, which is the parent of its gates' and policies'.
    step_span: Span,
}

impl Run {
    /// Checks `task` and records it as the first event. Nothing runs yet.
    pub fn new(task: Task, world: World) -> Result<Self, Fault> {
        task.validate()?;
        let repairer = world
            .repairer
            .as_ref()
            .filter(|_| !task.mode.caller_holds_change())
            .map(|repairer| repairer.describe());
        if repairer.is_none() && !task.mode.caller_holds_change() {
            return Err(Fault::invalid(
                codes::NO_REPAIRER,
                "this mode needs a repairer; set `World::repairer`",
            ));
        }
        let (policies, run_id) = (world.policies.info(), world.run_id.clone());
        let mut run = Self::open(RunState { task: task.clone(), ..RunState::default() }, world)?;
        run.emit(Event::Planned { task: Box::new(task), policies, repairer, run_id })?;
        Ok(run)
    }

    /// Takes up a stored run. `world` must show the same baseline, and hold the blobs that `records` name.
    pub fn reopen(records: &[Record], world: World) -> Result<Self, Fault> {
        let state = RunState::fold(records)?;
        // What this release cannot read may be a reason to stop, such as a person's rejection.
        if records.iter().any(Record::is_from_a_later_release) {
            let message = "a later release of mendgate wrote this run; upgrade to go on with it";
            return Err(Fault::invalid(codes::LATER_RELEASE, message));
        }
        world.policies.check_hold(&state.policies)?;
        Ok(Self { reopened: true, ..Self::open(state, world)? })
    }

    fn open(state: RunState, mut world: World) -> Result<Self, Fault> {
        world.redactor.recall(&state, &*world.store);
        world.listeners.iter().for_each(|listener| listener.mask_with(&world.redactor));
        let gates = state.gates();
        let target = gates.iter().find(|gate| gate.is_target()).cloned();
        let target = target.ok_or_else(|| Fault::new(codes::DAMAGED_RUN, "the run has no target"))?;
        Ok(Self {
            scope: state.task.scope()?,
            project: Project::new(world.workspace.clone()),
            parses: Arc::default(),
            stopwatch: Stopwatch::new(world.clock.clone(), state.elapsed_ms),
            past: OnceLock::new(),
            readings: HashMap::new(),
            last_lane: 0,
            allowance: Allowance::default(),
            new_host: None,
            reopened: false,
            decision: Decision::default(),
            renewal: None,
            was_renewed: false,
            step_span: Span::none(),
            world,
            state,
            gates,
            target,
        })
    }

    /// All that is known of the run.
    pub fn state(&self) -> &RunState {
        &self.state
    }

    /// Replaces the task's `host`. It is recorded when the run goes on.
    pub fn note_host(&mut self, host: serde_json::Value) {
        self.new_host = Some(host);
    }

    /// Adds to the outcome what the host learnt after the run had ended, such as on putting the project back.
    pub fn add_notes(&mut self, mut findings: Vec<Finding>) -> Result<(), Fault> {
        let Some(outcome) = &self.state.outcome else { return Ok(()) };
        self.world.redactor.redact_fields(&mut findings)?;
        findings.retain(|finding| !outcome.findings.contains(finding));
        if findings.is_empty() { Ok(()) } else { self.emit(Event::Noted { findings }) }
    }

    /// Goes on until the run ends or waits. Use it for `fix`, `generate`, and the start of a caller's loop.
    pub fn proceed(&mut self) -> Outcome {
        self.resume(&Contract::default())
    }

    /// Goes on with the budget, grants and repairer's grants of `more`. A finished attempt is not paid for again, and a handoff stays one.
    pub fn resume(&mut self, more: &Contract) -> Outcome {
        let stands = |outcome: &&Outcome| outcome.status.checks_passed() && self.renewal.is_none();
        if let Some(outcome) = self.state.outcome.as_ref().filter(stands) {
            return outcome.clone();
        }
        self.drive(|run| run.wake(more, false))
    }

    /// Has the run's evidence set aside when it next goes on, even if it is verified.
    #[doc(hidden)]
    pub fn renew(&mut self, renewal: Renewal) {
        self.renewal = Some(renewal);
    }

    /// Whether that has happened, so that no evidence is left of what was stored.
    #[doc(hidden)]
    pub fn was_renewed(&self) -> bool {
        self.was_renewed
    }

    /// Judges the caller's change, which is against the baseline, once.
    pub fn judge(&mut self, proposal: impl Into<Proposal>) -> Outcome {
        let proposal = proposal.into();
        let (mode, last) = (self.state.task.mode, self.state.all_attempts().pop());
        if mode != Mode::Attempt && (!mode.has_one_attempt() || last.is_some()) {
            return Fault::invalid(
                codes::WRONG_MODE,
                "this run takes no change from its caller; begin one with `start`",
            )
            .into();
        }
        let same_diff = last.is_some_and(|attempt| attempt.change.digest() == proposal.change.digest());
        if let Some(outcome) = &self.state.outcome {
            let is_open = matches!(outcome.status, Status::Started | Status::Rejected | Status::Error);
            if !is_open && (outcome.status != Status::Verified || same_diff) {
                return outcome.clone();
            }
        }
        self.take(proposal)
    }

    /// Puts the caller's change in place of the one that waits for a person, and judges it. Only a person's
    /// decision should lead here: it costs no attempt.
    pub fn judge_instead(&mut self, proposal: impl Into<Proposal>) -> Outcome {
        let waits = self.state.status() == Some(Status::Handoff) && self.state.open_attempt().is_some();
        if waits && self.state.task.mode == Mode::Attempt {
            self.take(proposal.into())
        } else {
            self.judge(proposal)
        }
    }

    fn take(&mut self, mut proposal: Proposal) -> Outcome {
        proposal.change = match self.project.callers_change(&proposal.change) {
            Ok(change) => change,
            Err(fault) => return fault.into(),
        };
        self.drive(|run| {
            run.wake(&Contract::default(), true)?;
            let open = run.state.open_attempt().map(|attempt| attempt.iteration);
            if open.is_none() && !run.state.attempts.is_empty() {
                run.after_attempt()?;
            }
            run.record(Stage::Repair, open.unwrap_or(run.state.next_iteration()), proposal)
        })
    }

    /// The loop, top to bottom.
    fn advance(&mut self) -> Flow<Outcome> {
        self.heed_rejection()?;
        let mode = self.state.task.mode;
        if mode.has_one_attempt() && self.state.all_attempts().is_empty() {
            let message =
                "the run holds no change to judge, as it stopped before storing one; start a new run";
            return Err(Fault::new(codes::UNJUDGED, message).into());
        }
        self.plan()?;
        self.read_again()?;
        if mode == Mode::Generate {
            self.design()?;
            self.write_tests()?;
        } else if self.state.task.issue.is_some() {
            self.see_target_pass()?;
            self.write_tests()?;
        }
        self.reproduce()?;
        self.diagnose_baseline()?;
        if self.state.has_several_candidates() {
            return self.advance_candidates();
        }
        loop {
            self.judge_open_attempt()?;
            if self.state.attempts.last().is_some_and(Attempt::is_proven) {
                return self.conclude();
            }
            self.allow_another_attempt()?;
            self.repair()?;
        }
    }

    /// The end of a run whose last attempt is proven.
    fn conclude(&self) -> Flow<Outcome> {
        pass_audit(audit::proof(&self.state, &*self.world.store))?;
        Ok(Outcome::new(audit::earned(&self.state), Vec::new()))
    }

    /// Stops the run unless the repairer may make an attempt now.
    fn allow_another_attempt(&mut self) -> Flow {
        // Whoever asked for a second proof of a finished fix did not ask to pay for another fix.
        if self.was_renewed && self.state.was_ever_proven() {
            let message = "the fix was proven before, and not this time; if the environment is why, mend it and sign again";
            return Err(Outcome::because(Status::Rejected, codes::NOT_PROVEN_AGAIN, message));
        }
        match (self.state.attempts.is_empty(), self.state.task.mode.caller_holds_change()) {
            (true, true) => Err(Outcome::new(Status::Started, Vec::new())),
            (true, false) => self.ask_budget(self.state.attempt_step()),
            (false, true) => self.after_attempt().and(Err(Outcome::new(Status::Rejected, Vec::new()))),
            (false, false) => self.after_attempt(),
        }
    }

    fn plan(&mut self) -> Flow {
        if self.state.runs.is_empty() && self.state.design.is_none() {
            self.step(Step::Plan, 0)?;
            pass_audit(audit::plan(&self.state))?;
            let request = policy_input::plan(&self.state, &self.world.redactor);
            self.hand_off(Step::Plan, request)?;
        } else {
            self.hand_off_plan_again()?;
        }
        match (self.state.plan_approved, self.world.policies.pending.first()) {
            (true, None) => Ok(()),
            (true, Some(PolicyInfo { role, name, .. })) => {
                let message = format!(
                    "the plan is approved, but {role} policy `{name}` is not loaded; start a new run"
                );
                Err(Fault::invalid(codes::POLICY_CHANGED, message).into())
            }
            (false, _) => Err(Outcome::because(
                Status::AwaitingApproval,
                codes::PLAN,
                "the plan waits for a person's approval",
            )),
        }
    }

    /// Whether to go round again after an attempt that is not proven.
    fn after_attempt(&mut self) -> Flow {
        let extra = Vec::from_iter(self.repairers_left());
        self.hand_off(Step::Check, mendgate_policy::HandoffRequest { extra, ..Default::default() })?;
        if self.state.task.mode.has_one_attempt() {
            Ok(())
        } else {
            self.ask_budget(self.state.attempt_step())
        }
    }

    fn drive(&mut self, first: impl FnOnce(&mut Self) -> Flow) -> Outcome {
        self.stopwatch.restart(self.state.elapsed_ms);
        let (Ok(outcome) | Err(outcome)) = first(self).and_then(|()| self.advance());
        let mut outcome = self.with_partial_progress(outcome);
        self.step_span = Span::none();
        outcome.findings.extend(standing_findings(&self.state));
        let proof = self.state.attempts.last().and_then(|attempt| attempt.judgement.as_ref()?.proof.as_ref());
        outcome.allowed = self.state.allowed_names(proof.map_or(&[], |proof| &proof.allowed));
        outcome.findings.sort_by_key(|finding| !finding.blocking);
        // A fault may quote what a command printed, or name a file that it made.
        let redactor = &self.world.redactor;
        if let Err(fault) =
            redactor.redact_fields(&mut outcome.findings).and(redactor.redact_fields(&mut outcome.evidence))
        {
            outcome = fault.into();
        }
        match self.emit(Event::Finished(outcome.clone())) {
            Err(fault) if outcome.status != Status::Error => fault.into(),
            _ => outcome,
        }
    }

    fn wake(&mut self, more: &Contract, by_attempt: bool) -> Flow {
        if std::mem::take(&mut self.reopened) || self.state.outcome.is_some() || self.new_host.is_some() {
            let host = self.new_host.take().unwrap_or_else(|| self.state.task.host.clone());
            self.emit(Event::Resumed {
                budget: more.budget.clone(),
                grants: Box::new(more.grants.clone()),
                repairer_grants: Box::new(more.repairer.grants.clone()),
                host,
                by_attempt,
            })?;
        }
        if let Some(Renewal { terms, change, tests, void, seals }) = self.renewal.take() {
            let save = |change: Option<Change>| {
                change.map(|change| StoredChange::save(&change, &*self.world.store)).transpose()
            };
            self.emit(Event::Renewed { terms, change: save(change)?, tests: save(tests)?, void, seals })?;
            self.scope = self.state.task.scope().map_err(Fault::from)?;
            self.was_renewed = true;
        }
        self.gates = self.state.gates();
        self.target = self.gates.iter().find(|gate| gate.is_target()).unwrap_or(&self.target).clone();
        Ok(())
    }

    fn record(&mut self, stage: Stage, iteration: u32, mut proposal: Proposal) -> Flow {
        self.world.redactor.redact_fields(&mut proposal.reply)?;
        proposal.reply.tidy();
        let change = StoredChange::save(&proposal.change, &*self.world.store)?;
        Ok(self.emit(Event::Proposed {
            stage,
            iteration,
            change,
            reply: Box::new(proposal.reply),
            cost: proposal.cost,
            repairer: self.name_of_repairer_at_work(),
        })?)
    }

    fn step(&mut self, step: Step, iteration: u32) -> Flow {
        self.world.cancel.check()?;
        self.step_span = tracing::info_span!("step", step = step.as_str(), iteration);
        Ok(self.emit(Event::StepStarted { step, iteration })?)
    }

    fn emit(&mut self, event: Event) -> Result<(), Fault> {
        let record = Record {
            schema: Record::SCHEMA,
            seq: self.state.records,
            elapsed_ms: self.stopwatch.elapsed_ms(),
            secret_places: self.world.redactor.new_places(&event, &self.state, &*self.world.store)?,
            time: self.world.clock.timestamp(),
            event,
        };
        self.world.store.append(&record)?;
        self.state.apply(&record);
        self.world.listeners.iter().for_each(|listener| listener.hear(&record, &self.state));
        Ok(())
    }

    /// The span that a gate's or a policy's belongs under.
    fn parent_span(&self) -> Span {
        self.step_span.clone().or_current()
    }

    fn history(&self) -> History<'_> {
        History {
            state: &self.state,
            gates: &self.gates,
            target: &self.target,
            runs_from: self.state.fresh_from,
        }
    }
}

fn pass_audit(problems: Vec<Finding>) -> Flow {
    if problems.is_empty() { Ok(()) } else { Err(Outcome::new(Status::Error, problems)) }
}

/// What the last judgement and the baseline found, and what was allowed on the way.
fn standing_findings(state: &RunState) -> Vec<Finding> {
    let judgement = state.attempts.last().and_then(|attempt| attempt.judgement.as_ref());
    let judged = judgement.iter().flat_map(|judgement| &judgement.findings);
    let baseline = state.baseline.iter().flat_map(|baseline| &baseline.findings);
    let allowed = state.allowed.iter().map(|trigger| trigger.finding(true));
    let dropped = state.task.dropped_policies.iter().map(|said| Finding::note(codes::POLICY_DROPPED, said));
    let of_run =
        judged.chain(baseline).cloned().chain(state.findings_on_readers()).chain(allowed).chain(dropped);
    state.findings_on_candidates().into_iter().chain(of_run).collect()
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Run").field("status", &self.state.status()).finish_non_exhaustive()
    }
}
