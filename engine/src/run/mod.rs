//! The loop. Each step looks at the state to see whether it is due, so a run that was stopped anywhere
//! goes on by taking the same steps from the top.

mod bench;
mod blind_spots;
mod budget;
mod check;
mod consult;
mod diagnose;
mod flaky;
mod gates;
mod generate;
mod inversion;
mod moves;
mod prove;
mod repair;
mod reproduce;
mod tampering;
mod trim;

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::time::Duration;

pub use diagnose::classify;

use crate::scope::Scope;
use crate::{
    Change, Contract, Event, Fault, Finding, Gate, Mode, Outcome, Proposal, Record, RunState, Stage, Status,
    Step, StoredChange, Task, Trigger, Verdict, World, audit,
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
    /// The baseline's paths, once they have been asked for.
    files: OnceLock<Vec<String>>,
    /// The clock's time at the start of this call, and the run's time before it.
    since: (Duration, u64),
    /// The run's time at which the current step must end.
    deadline_ms: u64,
    /// The most that the budget policies let the step cost.
    cost_limit_usd: Option<f64>,
    /// Triggers that fired before any diff was judged, and that a person had allowed.
    allowed_early: Vec<Trigger>,
    /// Whether the events came from a store, and nothing has been added to them yet.
    reopened: bool,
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
            return Err(Fault::invalid("no-repairer", "this mode needs a repairer; set `World::repairer`"));
        }
        let policies = world.policies.info();
        let mut run = Self::open(RunState { task: task.clone(), ..RunState::default() }, world)?;
        run.emit(Event::Planned { task: Box::new(task), policies, repairer })?;
        Ok(run)
    }

    /// Takes up a stored run. `world` must show the same baseline, and hold the blobs that `records` name.
    pub fn reopen(records: &[Record], world: World) -> Result<Self, Fault> {
        let state = RunState::fold(records)?;
        let loaded = world.policies.info();
        // A default policy may be newer than the run; a team's own may not be swapped under it.
        let is_there = |policy: &&crate::PolicyInfo| {
            policy.name == crate::PolicySpec::DEFAULT || loaded.contains(policy)
        };
        if let Some(policy) = state.policies.iter().find(|policy| !is_there(policy)) {
            let message = format!(
                "{} policy `{}` is not the one that the run began with; restore it, or start a new run",
                policy.role, policy.name
            );
            return Err(Fault::invalid("policy-changed", message));
        }
        Ok(Self { reopened: true, ..Self::open(state, world)? })
    }

    fn open(state: RunState, world: World) -> Result<Self, Fault> {
        let gates = state.gates();
        let target = gates.iter().find(|gate| gate.is_target()).cloned();
        let target = target.ok_or_else(|| Fault::new("damaged-run", "the run has no target"))?;
        let (scope, since) = (state.task.scope()?, (world.clock.now(), state.elapsed_ms));
        Ok(Self {
            world,
            state,
            gates,
            target,
            scope,
            files: OnceLock::new(),
            since,
            deadline_ms: u64::MAX,
            cost_limit_usd: None,
            allowed_early: Vec::new(),
            reopened: false,
        })
    }

    /// The baseline's paths. They are kept, since a large project takes a while to list.
    fn files(&self) -> Result<&[String], Fault> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let files = self.world.workspace.files()?;
        Ok(self.files.get_or_init(|| files))
    }

    /// All that is known of the run.
    pub fn state(&self) -> &RunState {
        &self.state
    }

    /// Replaces the task's `host`. It is recorded when the run goes on.
    pub fn note_host(&mut self, host: serde_json::Value) {
        self.state.task.host = host;
    }

    /// Goes on until the run ends or waits. Use it for `fix`, `generate`, and the start of a caller's loop.
    pub fn proceed(&mut self) -> Outcome {
        self.resume(&Contract::default())
    }

    /// Goes on with the budget, grants and repairer's grants of `more`. A finished attempt is not paid for again, and a handoff stays one.
    pub fn resume(&mut self, more: &Contract) -> Outcome {
        if let Some(outcome) =
            self.state.outcome.as_ref().filter(|outcome| outcome.status == Status::Verified)
        {
            return outcome.clone();
        }
        self.drive(|run| run.wake(more, false))
    }

    /// Approves the plan, or the triggers that fired for this exact diff, and goes on.
    pub fn approve(&mut self) -> Outcome {
        let triggers = match self.state.to_approve() {
            Ok(triggers) => triggers,
            Err(fault) => return fault.into(),
        };
        self.drive(|run| {
            run.emit(Event::Approved { triggers, diff: run.state.diff_in_question() })?;
            run.wake(&Contract::default(), false)
        })
    }

    /// Judges the caller's change, which is against the baseline, once.
    pub fn judge(&mut self, proposal: impl Into<Proposal>) -> Outcome {
        let proposal = proposal.into();
        let (mode, last) = (self.state.task.mode, self.state.attempts.last());
        if mode != Mode::Attempt && (mode != Mode::Verify || last.is_some()) {
            return Fault::invalid(
                "wrong-mode",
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

    fn take(&mut self, proposal: Proposal) -> Outcome {
        self.drive(|run| {
            run.wake(&Contract::default(), true)?;
            let open = run.state.open_attempt().map(|attempt| attempt.iteration);
            if open.is_none() && !run.state.attempts.is_empty() {
                run.after_attempt()?;
            }
            run.record(Stage::Repair, open.unwrap_or(run.next_iteration()), proposal)
        })
    }

    /// The loop, top to bottom.
    fn advance(&mut self) -> Flow<Outcome> {
        let mode = self.state.task.mode;
        self.plan()?;
        if mode == Mode::Generate {
            self.design()?;
            self.write_tests()?;
        }
        self.reproduce()?;
        self.diagnose_baseline()?;
        loop {
            self.judge_open_attempt()?;
            let judgement = self.state.attempts.last().and_then(|attempt| attempt.judgement.as_ref());
            match judgement.map(|judgement| judgement.verdict) {
                Some(Verdict::Proven) => return self.verified(),
                Some(_) => self.after_attempt()?,
                None if mode.caller_holds_change() => return Ok(Outcome::new(Status::Started, Vec::new())),
                None => self.allow_attempt()?,
            }
            if mode.caller_holds_change() {
                return Ok(Outcome::new(Status::Rejected, Vec::new()));
            }
            self.repair()?;
        }
    }

    fn plan(&mut self) -> Flow {
        if self.state.runs.is_empty() && self.state.design.is_none() {
            self.step(Step::Plan, 0)?;
            self.pass_audit(audit::plan(&self.state))?;
            self.review_plan()?;
        }
        match self.state.plan_approved {
            true => Ok(()),
            false => Err(Outcome::because(
                Status::AwaitingApproval,
                "plan",
                "the plan waits for a person's approval",
            )),
        }
    }

    /// Whether to go round again after an attempt that is not proven.
    fn after_attempt(&mut self) -> Flow {
        self.review_attempts()?;
        if self.state.task.mode == Mode::Verify { Ok(()) } else { self.allow_attempt() }
    }

    fn verified(&mut self) -> Flow<Outcome> {
        self.pass_audit(audit::proof(&self.state, &*self.world.store))?;
        Ok(Outcome::new(Status::Verified, Vec::new()))
    }

    fn pass_audit(&self, problems: Vec<Finding>) -> Flow {
        if problems.is_empty() { Ok(()) } else { Err(Outcome::new(Status::Error, problems)) }
    }

    fn drive(&mut self, first: impl FnOnce(&mut Self) -> Flow) -> Outcome {
        self.since = (self.world.clock.now(), self.state.elapsed_ms);
        let (Ok(mut outcome) | Err(mut outcome)) = first(self).and_then(|()| self.advance());
        outcome.findings.extend(self.standing_findings());
        let proof = self.state.attempts.last().and_then(|attempt| attempt.judgement.as_ref()?.proof.as_ref());
        outcome.allowed = self.allowed_names(proof.map_or(&[], |proof| &proof.allowed));
        outcome.findings.sort_by_key(|finding| !finding.blocking);
        match self.emit(Event::Finished(outcome.clone())) {
            Err(fault) if outcome.status != Status::Error => fault.into(),
            _ => outcome,
        }
    }

    /// The names of `of_diff`, and of every other trigger that a person allowed on the way.
    fn allowed_names(&self, of_diff: &[Trigger]) -> Vec<String> {
        let fired = of_diff.iter().chain(&self.allowed_early).map(|trigger| &trigger.name);
        let names: BTreeSet<&String> =
            fired.chain(self.state.approvals.iter().map(|(name, _)| name)).collect();
        names.into_iter().cloned().collect()
    }

    /// What the last judgement and the baseline found.
    fn standing_findings(&self) -> Vec<Finding> {
        let judgement = self.state.attempts.last().and_then(|attempt| attempt.judgement.as_ref());
        let judged = judgement.iter().flat_map(|judgement| &judgement.findings);
        let baseline = self.state.baseline.iter().flat_map(|baseline| &baseline.findings);
        judged
            .chain(baseline)
            .cloned()
            .chain(self.allowed_early.iter().map(|trigger| trigger.finding(true)))
            .collect()
    }

    fn wake(&mut self, more: &Contract, by_attempt: bool) -> Flow {
        if std::mem::take(&mut self.reopened) || self.state.outcome.is_some() {
            self.emit(Event::Resumed {
                budget: more.budget.clone(),
                grants: Box::new(more.grants.clone()),
                repairer_grants: Box::new(more.repairer.grants.clone()),
                host: self.state.task.host.clone(),
                by_attempt,
            })?;
            self.gates = self.state.gates();
            self.target = self.gates.iter().find(|gate| gate.is_target()).unwrap_or(&self.target).clone();
        }
        Ok(())
    }

    fn record(&mut self, stage: Stage, iteration: u32, mut proposal: Proposal) -> Flow {
        proposal.reply.tidy(&self.world.redactor);
        let change = StoredChange::save(&proposal.change, &*self.world.store)?;
        Ok(self.emit(Event::Proposed {
            stage,
            iteration,
            change,
            reply: Box::new(proposal.reply),
            cost: proposal.cost,
        })?)
    }

    fn step(&mut self, step: Step, iteration: u32) -> Flow {
        self.stop_if_cancelled()?;
        Ok(self.emit(Event::StepStarted { step, iteration })?)
    }

    fn stop_if_cancelled(&self) -> Result<(), Fault> {
        if self.world.cancel.is_cancelled() { Err(Fault::cancelled()) } else { Ok(()) }
    }

    fn emit(&mut self, event: Event) -> Result<(), Fault> {
        let record =
            Record { schema: Record::SCHEMA, seq: self.state.records, elapsed_ms: self.elapsed_ms(), event };
        self.world.store.append(&record)?;
        self.state.apply(&record);
        self.world.listeners.iter().for_each(|listener| listener.hear(&record, &self.state));
        Ok(())
    }

    fn elapsed_ms(&self) -> u64 {
        let (started, before) = self.since;
        before.saturating_add(
            u64::try_from(self.world.clock.now().saturating_sub(started).as_millis()).unwrap_or(u64::MAX),
        )
    }

    fn iteration(&self) -> u32 {
        self.state.step.map_or(0, |(_, iteration)| iteration)
    }

    fn next_iteration(&self) -> u32 {
        self.state.attempts.last().map_or(1, |attempt| attempt.iteration + 1)
    }

    fn load(&self, change: &StoredChange) -> Result<Change, Fault> {
        change.load(&*self.world.store)
    }

    fn baseline(&self) -> Result<&crate::Baseline, Fault> {
        self.state
            .baseline
            .as_ref()
            .ok_or_else(|| Fault::new("damaged-run", "an attempt comes before the reproduction"))
    }
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Run").field("status", &self.state.status()).finish_non_exhaustive()
    }
}
