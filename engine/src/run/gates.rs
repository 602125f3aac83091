//! Running a gate, and recording it.

use std::time::Duration;

use super::{Flow, Run};
use crate::proof::Samples;
use crate::{
    Change, Event, Fault, Gate, GateRecord, GateRequest, GateRun, Outcome, Purpose, Status, Step, TestResult,
    stored,
};

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

/// The baseline plus a change, with the digest that names it.
#[derive(Clone, Debug)]
pub(super) struct Tree {
    pub change: Change,
    pub digest: String,
}

impl From<Change> for Tree {
    fn from(change: Change) -> Self {
        Self { digest: change.digest(), change }
    }
}

impl Tree {
    pub fn baseline() -> Self {
        Change::default().into()
    }
}

impl Run {
    /// Runs `gate`, narrowed to `only` where the runner allows, and gives the record's id.
    pub(super) fn run_gate(
        &mut self,
        gate: &Gate,
        tree: &Tree,
        purpose: Purpose,
        only: &[TestResult],
    ) -> Flow<usize> {
        self.run_gate_within(gate, tree, purpose, only, None)
    }

    pub(super) fn run_gate_within(
        &mut self,
        gate: &Gate,
        tree: &Tree,
        purpose: Purpose,
        only: &[TestResult],
        patience: Option<Duration>,
    ) -> Flow<usize> {
        self.stop_if_cancelled()?;
        if self.state.task.contract.budget.max_gate_runs.is_some() && purpose != Purpose::Trial {
            let step = self
                .state
                .step
                .map(|(step, _)| step)
                .filter(|step| matches!(step, Step::Check | Step::Trim | Step::Prove));
            self.allow(step.unwrap_or(Step::Reproduce))?;
        }
        let contract = &self.state.task.contract;
        let own = Duration::from_secs(gate.timeout.or(contract.timeout).unwrap_or(DEFAULT_TIMEOUT_SECONDS));
        let own = patience.map_or(own, |patience| patience.min(own));
        let left = Duration::from_millis(self.deadline_ms.saturating_sub(self.elapsed_ms()));
        let out_of_time =
            || Outcome::because(Status::Exhausted, "budget", format!("the time ran out at `{}`", gate.run));
        if left.is_zero() {
            return Err(out_of_time());
        }
        let setup = contract.setup.clone();
        self.emit(Event::GateStarted { gate: gate.name().to_owned(), purpose })?;
        let mut present = self.where_now(gate, tree, only);
        for test in &mut present {
            test.present_id.take().into_iter().for_each(|id| test.id = id);
        }
        let request =
            GateRequest { gate, change: &tree.change, setup: &setup, only: &present, timeout: own.min(left) };
        let mut run = self.world.gates.run(&request)?;
        self.stop_if_cancelled()?;
        // The gate did not get its own time, so this says nothing about the tree.
        if left < own && run.limit.as_deref() == Some("time") {
            return Err(out_of_time());
        }
        run.narrowed &= !only.is_empty();
        self.scrub(&mut run);
        self.restore_ids(gate, tree, only, &mut run);
        let output = stored::put(&*self.world.store, std::mem::take(&mut run.output).as_bytes())?;
        let (id, iteration) = (self.state.runs.len(), self.iteration());
        let record = GateRecord {
            id,
            gate: gate.name().to_owned(),
            purpose,
            iteration,
            tree: tree.digest.clone(),
            output,
            run,
        };
        self.emit(Event::GateFinished(Box::new(record)))?;
        Ok(id)
    }

    fn scrub(&self, run: &mut GateRun) {
        let of_tests = run.tests.iter_mut().flat_map(|test| {
            [&mut test.id, &mut test.name, &mut test.message].into_iter().chain(&mut test.failed_parts)
        });
        of_tests
            .chain([&mut run.output])
            .chain(&mut run.denial)
            .for_each(|text| self.world.redactor.scrub(text));
    }

    /// A whole run of `gate` on `tree`, made now unless there is one.
    pub(super) fn whole_run(&mut self, gate: &Gate, tree: &Tree, purpose: Purpose) -> Flow<usize> {
        let made = self.samples(gate, tree).whole().next_back().map(|record| record.id);
        made.map_or_else(|| self.run_gate(gate, tree, purpose, &[]), Ok)
    }

    /// The runs of `gate` on `tree` that still count.
    pub(super) fn samples(&self, gate: &Gate, tree: &Tree) -> Samples<'_> {
        let added = self.state.baseline.as_ref().map(|baseline| baseline.added_tests.digest());
        let is_baseline = tree.change.is_empty() || added.is_none_or(|digest| digest == tree.digest);
        Samples::of(
            &self.state,
            &tree.digest,
            gate.name(),
            if is_baseline { self.state.baseline_from } else { self.state.fresh_from },
        )
    }

    pub(super) fn result(&self, id: usize) -> &GateRun {
        &self.state.runs[id].run
    }

    pub(super) fn output(&self, id: usize) -> Result<String, Fault> {
        let bytes = stored::get(&*self.world.store, &self.state.runs[id].output)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The command of the run with this id.
    pub(super) fn command(&self, id: usize) -> String {
        self.world.redactor.redact(&self.gate_of(Some(id)).run.to_string()).into_owned()
    }

    /// The gate of the run with this id, or else the target.
    pub(super) fn gate_of(&self, id: Option<usize>) -> &Gate {
        id.and_then(|id| self.gates.iter().find(|gate| gate.name() == self.state.runs[id].gate))
            .unwrap_or(&self.target)
    }

    /// How long to wait for a probe that may hang, given a run of the same gate that did not.
    pub(super) fn patience(&self, gate: &Gate) -> Option<Duration> {
        let ended =
            self.state.runs.iter().filter(|record| record.gate == gate.name() && record.run.limit.is_none());
        let longest = ended.map(|record| record.run.duration_ms).max()?;
        Some(Duration::from_millis(longest.saturating_mul(10)).saturating_add(Duration::from_secs(30)))
    }
}
