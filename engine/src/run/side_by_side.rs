//! Running the experiments of a batch at the same time.
//!
//! Only the gates run on other threads. Each experiment is announced and recorded in its turn, as if it had run just
//! then, and one whose result may owe something to its company is run again alone.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Scope};
use std::time::Duration;

use super::execute::Call;
use super::schedule::Schedule;
use super::{Flow, Run};
use crate::proof::{Experiment, ids};
use crate::{Cancel, Fault, GateRun, GateRunner, Overlap, codes};

/// How often a run that waits for its gates looks whether it was cancelled.
const POLL: Duration = Duration::from_millis(50);
/// A WASI gate runs on its thread's stack.
const STACK_BYTES: usize = 8 << 20;

/// A call, and the runner's answer.
type Ended<'a> = (Call<'a>, Result<GateRun, Fault>);
/// An experiment's place in the batch, and how it ended unless its thread panicked.
type Report<'a> = (usize, thread::Result<Ended<'a>>);

/// A batch under way. Dropping it stops the gates that still run, and the scope then waits for them.
struct Batch<'scope, 'a> {
    experiments: &'a [Experiment],
    schedule: Schedule<'a>,
    /// The most that the runner has allowed each experiment.
    widest: Vec<Overlap>,
    /// Those that are not recorded yet.
    ended: HashMap<usize, Ended<'a>>,
    /// Set once something went amiss. The rest then run alone, and until then each lane keeps its tree.
    is_wary: bool,
    scope: &'scope Scope<'scope, 'a>,
    stop: Cancel,
    reports: (Sender<Report<'a>>, Receiver<Report<'a>>),
}

impl Run {
    pub(super) fn execute_side_by_side(&mut self, experiments: &[Experiment]) -> Flow {
        let trees = experiments.iter().map(|experiment| experiment.tree.digest.as_str()).collect();
        let inherited_lane = experiments.first().and_then(|first| self.lane_of_last_run(first));
        let schedule = Schedule::new(trees, self.world.jobs.get(), inherited_lane);
        thread::scope(|scope| {
            let mut batch = Batch {
                experiments,
                schedule,
                widest: vec![Overlap::Never; experiments.len()],
                ended: HashMap::new(),
                is_wary: false,
                scope,
                stop: Cancel::default(),
                reports: channel(),
            };
            for (at, experiment) in experiments.iter().enumerate() {
                self.announce(experiment)?;
                let (call, run) = self.result_of(at, &mut batch)?;
                batch.schedule.end(at, call.lane);
                self.record_run(&call, run?)?;
            }
            Ok(())
        })
    }

    /// Keeps the lanes at work until the experiment whose turn it is has a result that counts.
    fn result_of<'a>(&self, at: usize, batch: &mut Batch<'_, 'a>) -> Result<Ended<'a>, Fault> {
        let experiment = &batch.experiments[at];
        let lane = loop {
            let overlaps = self.overlaps(batch.experiments);
            batch.note(&overlaps);
            if let Some(ended) = batch.ended.remove(&at) {
                let (call, _) = &ended;
                // An earlier one may have left something in the tree after all, or shown that a test has moved.
                let lacks_earlier_writes = at > 0 && overlaps[at] < batch.widest[at];
                let has_old_ids = call.only != ids::for_the_runner(&self.history(), experiment);
                if !(lacks_earlier_writes || has_old_ids || overran(&ended)) {
                    return Ok(ended);
                }
                batch.is_wary = true;
                while batch.schedule.running() > 0 {
                    batch.wait(&self.world.cancel)?;
                }
                break self.lane_of_last_run(experiment).unwrap_or(call.lane);
            }

            let within_budget = &overlaps[..overlaps.len().min(at.saturating_add(self.runs_left()))];
            let next = || if batch.is_wary { None } else { batch.schedule.start_next(within_budget) };
            let starts: Vec<_> = std::iter::from_fn(next).collect();
            match (starts.as_slice(), batch.schedule.running()) {
                ([], 0) => {
                    break self.lane_of_last_run(experiment).or(batch.schedule.lane_for(at)).unwrap_or(0);
                }
                (&[(first, lane)], 1) if first == at => break lane,
                _ => {}
            }
            let company = self.world.jobs.get().min(batch.experiments.len());
            for (at, lane) in starts {
                let call = self.call(&batch.experiments[at], lane, company);
                batch.spawn(at, call, self.world.gates.clone())?;
            }
            batch.wait(&self.world.cancel)?;
        };
        let call = self.call(experiment, lane, 1);
        let run = call.make(&*self.world.gates, &self.world.cancel);
        Ok((call, run))
    }

    fn overlaps(&self, experiments: &[Experiment]) -> Vec<Overlap> {
        experiments.iter().map(|each| self.world.gates.overlap(&each.gate, &each.tree.change)).collect()
    }

    /// How many may start before the budget policies are asked again, with the one that they have just allowed.
    fn runs_left(&self) -> usize {
        let most = self.state.task.contract.budget.max_gate_runs.map_or(usize::MAX, |most| most as usize);
        most.saturating_sub(self.state.gate_runs()).max(1)
    }
}

/// Whether a gate ended only thanks to the time that it was given for its company. Alone it may time out, or not.
fn overran((call, run): &Ended<'_>) -> bool {
    let took = |run: &GateRun| Duration::from_millis(run.duration_ms);
    run.as_ref().is_ok_and(|run| !run.timed_out() && took(run) > call.experiment.timeout)
}

impl<'a> Batch<'_, 'a> {
    fn note(&mut self, overlaps: &[Overlap]) {
        for (widest, &now) in self.widest.iter_mut().zip(overlaps) {
            self.is_wary |= now < *widest;
            *widest = now.max(*widest);
        }
    }

    fn spawn(&self, at: usize, call: Call<'a>, gates: Arc<dyn GateRunner>) -> Result<(), Fault> {
        let (stop, reports) = (self.stop.clone(), self.reports.0.clone());
        let work = move || {
            let run = catch_unwind(AssertUnwindSafe(|| call.make(&*gates, &stop)));
            drop(reports.send((at, run.map(|run| (call, run)))));
        };
        let builder = thread::Builder::new().name("mendgate-gate".to_owned()).stack_size(STACK_BYTES);
        builder.spawn_scoped(self.scope, work).map(drop).map_err(|error| {
            Fault::new(
                codes::THREAD,
                format!("cannot start a thread for a gate: {error}; resume with fewer jobs"),
            )
        })
    }

    /// Waits for one of the gates that run.
    fn wait(&mut self, cancel: &Cancel) -> Result<(), Fault> {
        loop {
            cancel.check()?;
            if let Ok((at, ended)) = self.reports.1.recv_timeout(POLL) {
                let ended = ended.unwrap_or_else(|panic| resume_unwind(panic));
                self.is_wary |= ended.1.is_err() || overran(&ended);
                self.schedule.end(at, ended.0.lane);
                self.ended.insert(at, ended);
                return Ok(());
            }
        }
    }
}

impl Drop for Batch<'_, '_> {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}
