//! A run's state: the fold of its events.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::candidates::Contest;
use crate::redact::SecretPlace;
use crate::{
    Change, Cost, Decided, DesignPlan, Diagnosis, Event, Fact, Fault, Finding, GateRecord, Judgement,
    Outcome, PolicyInfo, Proof, Purpose, Record, Reply, Ruled, Stage, Status, Step, StoredChange, Task,
    TestResult, Trigger, Verdict, codes,
};

/// The failure that the run set out to mend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Baseline {
    /// The tests that were added to the baseline to see the target fail; usually none.
    pub added_tests: StoredChange,
    /// What must be mended. Empty if the target gave only its exit code.
    pub failing: Vec<TestResult>,
    /// Whether those tests also fail with no others run, so that repeats and probes may run them alone.
    pub fails_alone: bool,
    /// How often the target was run.
    pub runs: u32,
    /// How often it failed. If less than `runs`, it is flaky.
    pub failed_runs: u32,
    /// How many passes in a row prove it mended.
    pub required_passes: u32,
    /// The [`GateRecord::id`] of a run that shows the failure; with none, of the baseline's run.
    pub failing_run: usize,
    /// Distinct tests that passed, over all gates.
    pub passing_count: u32,
    /// Distinct tests, diagnostics and gates that failed.
    pub failing_count: u32,
    /// Equal to the fingerprint of an attempt with the same failures.
    pub fingerprint: String,
    /// What a person should know about it.
    pub findings: Vec<Finding>,
    /// With a bug report: what the failure shows of that which the report names, as a sentence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub like_report: Option<String>,
}

impl Baseline {
    /// The tests to which a run of the target may be narrowed; empty if it has to run whole. A build error among
    /// them selects its file, which is of use only on a tree that still has the error.
    pub(crate) fn only(&self) -> &[TestResult] {
        if self.fails_alone { &self.failing } else { &[] }
    }

    /// Whether there is a failure to mend. Under `check` there is none unless a test shows the change.
    pub fn has_failure(&self) -> bool {
        self.failed_runs > 0
    }

    /// Whether the failure comes and goes by itself.
    pub fn is_flaky(&self) -> bool {
        self.failed_runs < self.runs
    }
}

/// One answer of a repairer or the caller.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attempt {
    /// From 1.
    pub iteration: u32,
    /// Which of the run's independent fixes it is for, from 1.
    pub candidate: u32,
    /// The candidate, against the baseline.
    pub change: StoredChange,
    /// The name of the repairer that made it; absent if the caller did.
    pub repairer: Option<String>,
    /// What the repairer said.
    pub reply: Reply,
    /// Absent while it is being judged or waits for a person.
    pub judgement: Option<Judgement>,
    /// How many gate runs had been recorded by then.
    pub(crate) runs_when_judged: usize,
}

/// One reason that a person was shown, and allowed for one diff.
#[derive(Clone, Debug)]
pub(crate) struct Approval {
    pub trigger: Trigger,
    pub diff: String,
    /// The fingerprint of the failure that had last been diagnosed.
    pub failure: Option<String>,
    /// The [`Decided::seq`] of the decision that it is part of.
    pub decision: u64,
}

/// All that is known of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunState {
    /// What the run is known by, if its host named it.
    pub run_id: Option<String>,
    /// What the run was asked to do, with the budget as last raised.
    pub task: Task,
    /// The policies that it loaded.
    pub policies: Vec<PolicyInfo>,
    /// Who proposes its diffs.
    pub repairer: Option<String>,
    /// Every run of a gate, in order.
    pub runs: Vec<GateRecord>,
    /// The failure, once it is reproduced.
    pub baseline: Option<Baseline>,
    /// The diagnosis of each run that was classified, by its id.
    pub diagnoses: BTreeMap<usize, Diagnosis>,
    /// The attempts, oldest first. With several candidates, those of the one that is at work or on offer.
    pub attempts: Vec<Attempt>,
    /// In `generate`: the answer at stage `plan`.
    pub design: Option<Attempt>,
    /// In `generate`, and with a bug report: the answer at stage `tests`.
    pub tests: Option<Attempt>,
    /// What repairers were billed.
    pub cost: Cost,
    /// Those of its tokens for which no dollars were counted.
    pub unpriced_tokens: u64,
    /// The extra facts of the budget policies: the latest under each key.
    pub budget_extra: Vec<Fact>,
    /// How long the run has been at work.
    pub elapsed_ms: u64,
    /// How that time divides among the steps.
    pub step_ms: BTreeMap<Step, u64>,
    /// How it ended, unless it is at work or was killed.
    pub outcome: Option<Outcome>,
    /// What people have decided, oldest first.
    pub decisions: Vec<Decided>,

    /// Why a person ended the run for good.
    pub(crate) ended_by: Option<Finding>,
    pub(crate) attempts_set_aside: u32,
    /// How many events the run had when it was last renewed.
    pub(crate) renewed_at: u64,
    /// The digest of the diff that was proven before a renewal.
    pub(crate) once_proven: Option<String>,
    pub(crate) records: u64,
    pub(crate) contest: Contest,
    pub(crate) secret_places: Vec<SecretPlace>,
    pub(crate) step: Option<(Step, u32)>,
    pub(crate) plan_approved: bool,
    pub(crate) design_approved: bool,
    pub(crate) approvals: Vec<Approval>,
    /// Triggers that fired outside the proof of a diff, and that a person had allowed.
    pub(crate) allowed: Vec<Trigger>,
    /// How many of those fired before the first attempt, and so concern every candidate.
    pub(crate) allowed_for_all: usize,
    /// What stood in the way of an attempt that was handed off, and so got no judgement, with the attempt's number
    /// and its diff's digest.
    pub(crate) failed_before_handoff: Vec<(u32, String, Finding)>,
    /// The fingerprint of the latest diagnosis.
    pub(crate) last_failure: Option<String>,
    pub(crate) declined: Vec<(Stage, String)>,
    /// Runs before this one are void: the baseline was to be measured again.
    pub(crate) baseline_from: usize,
    /// Runs before this one were made by an earlier process, in an environment that may have changed since.
    pub(crate) fresh_from: usize,
    /// A person chose to go on after this many attempts had stalled.
    pub(crate) stall_forgiven: usize,
    /// The runs made on each tree.
    pub(crate) runs_by_tree: BTreeMap<String, Vec<usize>>,
}

impl RunState {
    /// Folds stored records, checking that they are whole and in order.
    pub fn fold<'a>(records: impl IntoIterator<Item = &'a Record>) -> Result<Self, Fault> {
        let mut state = Self::default();
        for record in records {
            let runs = state.runs.len();
            let sound = match &record.event {
                Event::Planned { .. } => record.seq == 0,
                _ if record.seq == 0 => false,
                Event::GateFinished(gate) => gate.id == runs,
                Event::ReadAgain { run, .. } => *run < runs,
                Event::Reproduced(baseline) => baseline.failing_run < runs,
                Event::Judged { judgement, .. } => judgement.failing_run.is_none_or(|id| id < runs),
                _ => true,
            };
            if record.seq != state.records || !sound {
                return Err(Fault::new(
                    codes::DAMAGED_RUN,
                    format!("event {} is missing or out of place", state.records),
                ));
            }
            state.apply(record);
        }
        if state.records == 0 {
            Err(Fault::new(codes::DAMAGED_RUN, "the run has no events"))
        } else {
            Ok(state)
        }
    }

    pub(crate) fn apply(&mut self, record: &Record) {
        let step = self.step.map_or(Step::Plan, |(step, _)| step);
        let spent = self.step_ms.entry(step).or_default();
        *spent = spent.saturating_add(record.elapsed_ms.saturating_sub(self.elapsed_ms));
        self.records = record.seq + 1;
        self.secret_places.extend_from_slice(&record.secret_places);
        self.elapsed_ms = record.elapsed_ms;
        self.apply_to_decisions(record);
        self.apply_to_candidates(&record.event);
        match &record.event {
            Event::Planned { task, policies, repairer, run_id } => {
                self.run_id = run_id.clone();
                self.task = (**task).clone();
                self.policies = policies.clone();
                self.repairer = repairer.clone();
                self.plan_approved = !task.needs_approval();
                self.design_approved = task.approved;
            }
            Event::Approved { triggers, policies, .. } if triggers.is_empty() => {
                for old in &mut self.policies {
                    if let Some(new) = policies.iter().find(|new| old.awaits(new)) {
                        old.clone_from(new);
                    }
                }
                self.design_approved |= self.plan_approved;
                self.plan_approved = true;
            }
            Event::Renewed { terms, change, tests, void, seals } => {
                self.renew(terms, [change, tests].map(Option::as_ref), void, seals);
            }
            Event::Allowed { triggers } => {
                self.allowed.extend_from_slice(triggers);
                if self.all_attempts().is_empty() {
                    self.allowed_for_all = self.allowed.len();
                }
            }
            Event::Resumed { budget, grants, repairer_grants, host, by_attempt } => {
                self.task.host = host.clone();
                self.task.contract.budget.update(budget);
                self.task.contract.grant(grants, repairer_grants);
                self.task.gates_share_state |= grants.reaches_outside();
                self.resume(*by_attempt);
            }
            Event::StepStarted { step, iteration } => self.step = Some((*step, *iteration)),
            Event::GateFinished(gate) => {
                self.runs_by_tree.entry(gate.tree.clone()).or_default().push(gate.id);
                self.runs.push((**gate).clone());
            }
            Event::ReadAgain { run, readers, reading } => {
                if let Some(record) = self.runs.get_mut(*run) {
                    (record.readers, record.run.reading) = (readers.clone(), reading.clone());
                }
            }
            Event::Reproduced(baseline) => self.baseline = Some((**baseline).clone()),
            Event::Diagnosed { run, diagnosis } => {
                self.last_failure = Some(diagnosis.fingerprint.clone()).filter(|print| !print.is_empty());
                self.diagnoses.insert(*run, diagnosis.clone());
            }
            Event::Proposed { stage, iteration, change, reply, cost, repairer } => {
                self.cost.add(*cost);
                self.unpriced_tokens = self.unpriced_tokens.saturating_add(cost.unpriced_tokens());
                let attempt = Attempt {
                    iteration: *iteration,
                    candidate: self.candidate(),
                    change: change.clone(),
                    repairer: repairer.clone(),
                    reply: (**reply).clone(),
                    judgement: None,
                    runs_when_judged: 0,
                };
                match stage {
                    Stage::Plan => self.design = Some(attempt),
                    Stage::Tests => self.tests = Some(attempt),
                    Stage::Draft | Stage::Repair => {
                        self.attempts.pop_if(|open| open.iteration == *iteration);
                        self.attempts.push(attempt);
                    }
                }
            }
            Event::BudgetNoted { extra } => self.budget_extra = Fact::updated(&self.budget_extra, extra),
            Event::Declined { stage, reason } => {
                self.declined.push((*stage, reason.clone()));
                self.tests = None;
                self.design.take_if(|_| *stage == Stage::Plan);
            }
            Event::Judged { iteration, judgement } => {
                if let Some(attempt) =
                    self.attempts.iter_mut().rfind(|attempt| attempt.iteration == *iteration)
                {
                    attempt.judgement = Some((**judgement).clone());
                    attempt.runs_when_judged = self.runs.len();
                }
            }
            Event::Finished(outcome) => {
                if let Some(open) = self.open_attempt().filter(|_| outcome.status == Status::Handoff) {
                    let (iteration, diff) = (open.iteration, open.change.digest().to_owned());
                    let blockers = outcome.findings.iter().filter(|finding| finding.blocking);
                    self.failed_before_handoff
                        .extend(blockers.map(|found| (iteration, diff.clone(), found.clone())));
                }
                self.outcome = Some(outcome.clone());
            }
            Event::Noted { findings } => {
                self.outcome.iter_mut().for_each(|outcome| outcome.findings.extend_from_slice(findings));
            }
            Event::RivalBrought { .. }
            | Event::TurnedTo { .. }
            | Event::LeftOut { .. }
            | Event::Compared { .. }
            | Event::Chosen { .. } => {}
            Event::Approved { .. } | Event::Rejected { .. } => {}
            Event::GateStarted { .. } | Event::PolicyAsked(_) | Event::Unknown => {}
        }
    }

    fn resume(&mut self, by_attempt: bool) {
        self.fresh_from = self.runs.len();
        let Some(ended) = self.outcome.take() else { return };
        if ended.status == Status::Stalled && !by_attempt {
            self.stall_forgiven = self.attempts.len();
        }
        // A person may have mended the environment, so the failure is measured again.
        let before_repair = matches!(self.step, Some((Step::Reproduce | Step::Diagnose, 0)));
        if before_repair && ended.status == Status::Handoff {
            self.baseline = None;
            self.baseline_from = self.runs.len();
        }
    }

    /// The status, unless the run is at work or was killed.
    pub fn status(&self) -> Option<Status> {
        self.outcome.as_ref().map(|outcome| outcome.status)
    }

    /// The diagnosis of the baseline's failure.
    pub fn diagnosis(&self) -> Option<&Diagnosis> {
        self.diagnoses.get(&self.baseline.as_ref()?.failing_run)
    }

    /// The best attempt so far that is not proven.
    pub fn checkpoint(&self) -> Option<&Attempt> {
        self.attempts
            .iter()
            .rfind(|attempt| attempt.judgement.as_ref().is_some_and(|j| j.verdict == Verdict::Checkpoint))
    }

    /// The proof, if the run is verified or passed.
    pub fn proof(&self) -> Option<&Proof> {
        self.attempts
            .last()?
            .judgement
            .as_ref()?
            .proof
            .as_ref()
            .filter(|_| self.status().is_some_and(Status::checks_passed))
    }

    /// In `generate`: the plan made of the specification.
    pub fn design_plan(&self) -> Option<&DesignPlan> {
        self.design.as_ref()?.reply.plan.as_ref()
    }

    /// The attempt that is being judged, or that waits for a person.
    pub fn open_attempt(&self) -> Option<&Attempt> {
        self.attempts.last().filter(|attempt| attempt.judgement.is_none())
    }

    /// How often a gate was run, with the runs that only control for watching.
    pub fn gate_runs(&self) -> usize {
        self.runs.iter().map(|record| 1 + record.run.control_runs as usize).sum()
    }

    /// The latest run that an attempt's check made of each gate.
    pub fn checks(&self, iteration: u32) -> Vec<&GateRecord> {
        let tree = self
            .all_attempts()
            .into_iter()
            .find(|attempt| attempt.iteration == iteration)
            .map(|attempt| attempt.change.digest());
        let ids = tree.and_then(|tree| self.runs_by_tree.get(tree)).into_iter().flatten();
        let whole = ids.map(|&id| &self.runs[id]).filter(|record| {
            !record.run.narrowed && !matches!(record.purpose, Purpose::Repeat | Purpose::Compare)
        });
        whole.map(|record| (&record.gate, record)).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// The names of the triggers that approving would allow, or none for a plan. An error if nothing can be approved.
    pub fn to_approve(&self) -> Result<Vec<String>, Fault> {
        let refuse = |why: &str| Err(Fault::invalid(codes::NOTHING_TO_APPROVE, why));
        let waiting = self
            .outcome
            .as_ref()
            .filter(|outcome| matches!(outcome.status, Status::Handoff | Status::AwaitingApproval));
        let Some(waiting) = waiting else {
            return refuse("the run is not waiting for a person; `show` says where it stands");
        };
        if self
            .decisions
            .last()
            .is_some_and(|last| last.ruled == Ruled::Rejected && last.seq + 1 == self.records)
        {
            return refuse("the run was stopped just as it was rejected; `resume` goes on with it");
        }
        if !waiting.triggers.iter().all(|trigger| crate::Trigger::can_be_allowed(&trigger.name)) {
            return refuse("a policy that failed has judged nothing; mend it and start a new run");
        }
        Ok(waiting.trigger_names())
    }

    /// The gates, in the order of running.
    pub fn gates(&self) -> Vec<crate::Gate> {
        self.task.contract.gates()
    }

    /// The digest of the diff that a trigger firing now is about: the latest one proposed.
    pub(crate) fn diff_in_question(&self) -> String {
        self.change_in_question()
            .map_or_else(|| Change::default().digest(), |change| change.digest().to_owned())
    }

    /// The diff that a person's decision is about, if the run has one: the latest that was proposed.
    pub fn change_in_question(&self) -> Option<&StoredChange> {
        self.attempts.last().or(self.tests.as_ref()).map(|attempt| &attempt.change)
    }

    /// What a person has approved for the diff in question.
    pub(crate) fn standing_approvals(&self) -> impl Iterator<Item = &Approval> {
        let diff = self.diff_in_question();
        self.approvals.iter().filter(move |approval| approval.diff == diff)
    }

    /// Whether a person allowed `trigger`: by its name in advance, or on being shown its reason for this diff.
    pub(crate) fn allows(&self, trigger: &Trigger) -> bool {
        Trigger::can_be_allowed(&trigger.name)
            && (self.task.waives(trigger)
                || self.standing_approvals().any(|approval| approval.trigger.has_reason_of(trigger)))
    }

    /// The names of `of_diff`, and of every other trigger that a person allowed on the way.
    pub(crate) fn allowed_names(&self, of_diff: &[Trigger]) -> Vec<String> {
        let approved = self.approvals.iter().map(|approval| &approval.trigger);
        let all = of_diff.iter().chain(&self.allowed).chain(approved);
        Vec::from_iter(all.map(|trigger| trigger.name.clone()).collect::<BTreeSet<_>>())
    }

    /// The triggers that a person has allowed so far, less those that could tell of another candidate.
    pub(crate) fn allowed_on_the_way(&self) -> Vec<&Trigger> {
        let shared = if self.has_several_candidates() { self.allowed_for_all } else { self.allowed.len() };
        let is_own = |diff: &str| self.attempts.iter().any(|attempt| attempt.change.digest() == diff);
        let of_diffs = self.approvals.iter().filter(|given| is_own(&given.diff)).map(|given| &given.trigger);
        self.allowed[..shared].iter().chain(of_diffs).collect()
    }

    /// Whether running a gate can have effects that no revert undoes.
    pub(crate) fn gates_reach_outside(&self) -> bool {
        self.gates().iter().chain(&self.task.contract.setup).any(|gate| gate.grants.reaches_outside())
    }

    /// The failure, for a step that can only come after it was reproduced.
    pub(crate) fn reproduced(&self) -> Result<&Baseline, Fault> {
        self.baseline
            .as_ref()
            .ok_or_else(|| Fault::new(codes::DAMAGED_RUN, "an attempt comes before the reproduction"))
    }

    /// What the next attempt starts from: the best attempt so far, or else the frozen tests, or else nothing.
    pub(crate) fn starting_point(&self, store: &dyn crate::Store) -> Result<Change, Fault> {
        let best = self.checkpoint().or(self.tests.as_ref());
        Ok(best.map(|attempt| attempt.change.load(store)).transpose()?.unwrap_or_default())
    }

    /// The run that shows what fails there.
    pub(crate) fn failure_to_mend(&self) -> Option<usize> {
        let at_checkpoint = self.checkpoint().and_then(|attempt| attempt.judgement.as_ref()?.failing_run);
        at_checkpoint.or(self.baseline.as_ref().map(|baseline| baseline.failing_run))
    }

    /// What the run with this id printed.
    pub(crate) fn output(&self, id: usize, store: &dyn crate::Store) -> Result<String, Fault> {
        Ok(String::from_utf8_lossy(&crate::stored::get(store, &self.runs[id].output)?).into_owned())
    }

    /// The attempt that the current step belongs to; 0 before the first.
    pub(crate) fn iteration(&self) -> u32 {
        self.step.map_or(0, |(_, iteration)| iteration)
    }

    pub(crate) fn next_iteration(&self) -> u32 {
        self.all_attempts().last().map_or(1, |attempt| attempt.iteration + 1)
    }

    /// What the next attempt is asked for.
    pub(crate) fn attempt_stage(&self) -> Stage {
        if self.attempt_step() == Step::Draft { Stage::Draft } else { Stage::Repair }
    }

    /// The step in which the next attempt is made.
    pub(crate) fn attempt_step(&self) -> Step {
        if self.task.mode == crate::Mode::Generate && self.attempts.is_empty() {
            Step::Draft
        } else {
            Step::Repair
        }
    }
}
