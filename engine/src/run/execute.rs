//! Running experiments, and recording them. No other code runs a gate.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use mendgate_diff::from_root;
use tracing::Span;
use tracing::field::Empty;

use super::watching::Watching;
use super::{Flow, Run};
use crate::proof::{Experiment, History, Needs, ids};
use crate::redact::Field;
use crate::text::count;
use crate::{
    Cancel, Change, Event, Fault, Gate, GateRecord, GateRequest, GateRun, GateRunner, Outcome, Purpose,
    Status, Step, TestResult, codes, stored,
};

/// An experiment as the runner is asked for it. It borrows nothing from the run, so any thread can make it.
pub(super) struct Call<'a> {
    pub experiment: &'a Experiment,
    pub only: Vec<TestResult>,
    pub lane: usize,
    setup: Vec<Gate>,
    watching: Watching,
    /// `None` if the tests have no probes.
    probe_seed: Option<u32>,
    timeout: Duration,
    /// Whether the run's budget ends before the gate's own time.
    is_short_of_time: bool,
    parent_span: Span,
}

impl Call<'_> {
    pub fn with_probes(self, seed: u32) -> Self {
        Self { probe_seed: Some(seed), ..self }
    }

    pub fn make(&self, gates: &dyn GateRunner, cancel: &Cancel) -> Result<GateRun, Fault> {
        let request = GateRequest {
            gate: &self.experiment.gate,
            change: &self.experiment.tree.change,
            setup: &self.setup,
            only: &self.only,
            watch: &[],
            probe_seed: self.probe_seed,
            timeout: self.timeout,
            lane: self.lane,
            cancel,
        };
        let (gate, purpose) = (self.experiment.gate.name(), self.experiment.purpose.as_str());
        let span = tracing::info_span!(parent: &self.parent_span, "gate", gate, purpose, green = Empty);
        let run = span.in_scope(|| self.watching.run(gates, &request))?;
        span.record("green", run.is_green());
        Ok(run)
    }
}

fn out_of_time(gate: &Gate) -> Outcome {
    Outcome::because(Status::Exhausted, codes::BUDGET, format!("the time ran out at `{}`", gate.run))
}

impl Run {
    /// Runs what `question` needs until it can be answered.
    pub(super) fn settle<T>(&mut self, question: impl Fn(&History<'_>) -> Result<T, Needs>) -> Flow<T> {
        loop {
            match question(&self.history()) {
                Ok(answer) => return Ok(answer),
                Err(Needs(batch)) => self.execute_batch(batch)?,
            }
        }
    }

    /// Records their results in the order given.
    pub(crate) fn execute_batch(&mut self, batch: Vec<Experiment>) -> Flow {
        // What a grant lets gates reach outside their trees, they all share.
        if self.world.jobs.get() > 1 && !self.state.gates_reach_outside() {
            return self.execute_side_by_side(&batch);
        }
        batch.into_iter().try_for_each(|experiment| self.execute(experiment).map(drop))
    }

    /// Gives the id of its record.
    pub(super) fn execute(&mut self, experiment: Experiment) -> Flow<usize> {
        self.announce(&experiment)?;
        let call = self.call(&experiment, self.lane_of_last_run(&experiment).unwrap_or(0), 1);
        let run = call.make(&*self.world.gates, &self.world.cancel)?;
        self.record_run(&call, run)
    }

    /// Stops the run unless the budget has room for `experiment`.
    pub(super) fn announce(&mut self, experiment: &Experiment) -> Flow {
        let Experiment { gate, purpose, .. } = experiment;
        self.world.cancel.check()?;
        if self.state.task.contract.budget.max_gate_runs.is_some() && *purpose != Purpose::Trial {
            let step = self.state.step.map(|(step, _)| step);
            let of_proof =
                step.filter(|step| matches!(step, Step::Check | Step::Trim | Step::Prove | Step::Compare));
            self.ask_budget(of_proof.unwrap_or(Step::Reproduce))?;
        }
        if self.stopwatch.left_ms() == 0 {
            return Err(out_of_time(gate));
        }
        Ok(self.emit(Event::GateStarted { gate: gate.name().to_owned(), purpose: *purpose })?)
    }

    /// The lane of the last recorded run, if that was on the tree of `experiment`.
    pub(super) fn lane_of_last_run(&self, experiment: &Experiment) -> Option<usize> {
        self.state.runs.last().filter(|last| last.tree == experiment.tree.digest).map(|_| self.last_lane)
    }

    /// `company` is how many gates may share the processors. Each gets that many times its own time, so that none
    /// times out because of the others.
    pub(super) fn call<'a>(&self, experiment: &'a Experiment, lane: usize, company: usize) -> Call<'a> {
        let due = experiment.timeout.saturating_mul(count(company));
        let left = Duration::from_millis(self.stopwatch.left_ms());
        Call {
            experiment,
            only: ids::for_the_runner(&self.history(), experiment),
            lane,
            setup: self.state.task.contract.setup.clone(),
            watching: self.watching(experiment).unwrap_or_default(),
            probe_seed: None,
            timeout: due.min(left),
            is_short_of_time: left < due,
            parent_span: self.parent_span(),
        }
    }

    /// Gives the id of the record.
    pub(super) fn record_run(&mut self, call: &Call<'_>, mut run: GateRun) -> Flow<usize> {
        let Call { experiment, only, .. } = call;
        let Experiment { gate, tree, purpose, .. } = experiment;
        self.world.cancel.check()?;
        // The gate did not get its own time, so this says nothing about the tree.
        if call.is_short_of_time && run.timed_out() {
            return Err(out_of_time(gate));
        }
        self.last_lane = call.lane;
        run.narrowed &= !only.is_empty();
        self.mask(&mut run, &tree.change)?;
        ids::restore(&self.history(), experiment, &mut run);
        // Before the run is recorded, so that a reader which fails or is stopped leaves no run unread.
        run.reading = self.ask_readers(gate, &run)?;
        // Kept even where there is no reader, since the operator's rules may bring one later.
        let mut reports = BTreeMap::new();
        for (path, text) in std::mem::take(&mut run.reports).into_iter().filter(|_| !run.narrowed) {
            reports.insert(path, stored::put(&*self.world.store, text.as_bytes())?);
        }
        let id = self.state.runs.len();
        let record = GateRecord {
            id,
            gate: gate.name().to_owned(),
            purpose: *purpose,
            iteration: self.state.iteration(),
            tree: tree.digest.clone(),
            selection: experiment.selection(),
            output: stored::put(&*self.world.store, std::mem::take(&mut run.output).as_bytes())?,
            sources: reports,
            readers: self.readers_in_force(),
            run,
        };
        self.emit(Event::GateFinished(Box::new(record)))?;
        Ok(id)
    }

    /// Takes the secrets out of all that a gate answered. Only the name of a file that the project or `change` has
    /// stays exact, since the proof looks files up by it: a password such as `postgres` must not hide
    /// `test_postgres.py` from the checks. A name that the command made up is masked like any text.
    fn mask(&self, run: &mut GateRun, change: &Change) -> Result<(), Fault> {
        let redactor = &self.world.redactor;
        let mut output = std::mem::take(&mut run.output);
        redactor.scrub(&mut output);
        let masked = |text: &String| redactor.redact(text).into_owned();
        let reports = run.reports.iter().map(|(path, text)| (masked(path), masked(text))).collect();
        ids::redact(run, redactor);
        let known: OnceCell<HashSet<&str>> = OnceCell::new();
        let is_file = |path: &str| {
            let list = || self.project.files().unwrap_or_default().iter().map(String::as_str).collect();
            change.get(path).is_some() || known.get_or_init(list).contains(path)
        };
        redactor.redact_fields_but(run, |field: Field<'_>, text| match field.name {
            "file" => is_file(&from_root(&self.state.task.folder, text)),
            "altered" | "regenerated" => is_file(text),
            "overwritten" => self.world.workspace.is_ignored_file(text),
            _ => false,
        })?;
        (run.output, run.reports) = (output, reports);
        Ok(())
    }
}
