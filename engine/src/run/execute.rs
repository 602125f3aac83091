//! Running experiments, and recording them. No other code runs a gate.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::time::Duration;

use mendgate_diff::from_root;

use super::{Flow, Run};
use crate::proof::{Experiment, History, Needs, ids};
use crate::redact::Field;
use crate::{
    Change, Event, Fault, GateRecord, GateRequest, GateRun, Outcome, Purpose, Status, Step, codes, stored,
};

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
    pub(super) fn execute_batch(&mut self, batch: Vec<Experiment>) -> Flow {
        batch.into_iter().try_for_each(|experiment| self.execute(experiment).map(drop))
    }

    /// Gives the id of its record.
    pub(super) fn execute(&mut self, experiment: Experiment) -> Flow<usize> {
        let Experiment { gate, tree, purpose, .. } = &experiment;
        self.world.cancel.check()?;
        if self.state.task.contract.budget.max_gate_runs.is_some() && *purpose != Purpose::Trial {
            let step = self.state.step.map(|(step, _)| step);
            let of_proof = step.filter(|step| matches!(step, Step::Check | Step::Trim | Step::Prove));
            self.ask_budget(of_proof.unwrap_or(Step::Reproduce))?;
        }
        let left = Duration::from_millis(self.stopwatch.left_ms());
        let out_of_time = || {
            Outcome::because(Status::Exhausted, codes::BUDGET, format!("the time ran out at `{}`", gate.run))
        };
        if left.is_zero() {
            return Err(out_of_time());
        }
        self.emit(Event::GateStarted { gate: gate.name().to_owned(), purpose: *purpose })?;
        let only = ids::for_the_runner(&self.history(), &experiment);
        let mut run = self.world.gates.run(&GateRequest {
            gate,
            change: &tree.change,
            setup: &self.state.task.contract.setup,
            only: &only,
            timeout: experiment.timeout.min(left),
        })?;
        self.world.cancel.check()?;
        // The gate did not get its own time, so this says nothing about the tree.
        if left < experiment.timeout && run.timed_out() {
            return Err(out_of_time());
        }
        run.narrowed &= !only.is_empty();
        self.mask(&mut run, &tree.change)?;
        ids::restore(&self.history(), &experiment, &mut run);
        let id = self.state.runs.len();
        let record = GateRecord {
            id,
            gate: gate.name().to_owned(),
            purpose: *purpose,
            iteration: self.state.iteration(),
            tree: tree.digest.clone(),
            selection: experiment.selection(),
            output: stored::put(&*self.world.store, std::mem::take(&mut run.output).as_bytes())?,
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
        run.output = output;
        Ok(())
    }
}
