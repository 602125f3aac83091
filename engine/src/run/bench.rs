//! What a repairer may do during its attempt.

use std::collections::BTreeSet;
use std::time::Duration;

use super::reader::Reader;
use super::{Flow, Run};
use crate::proof::{Comparison, History, Ledger, Needs, Tree};
use crate::text::clip;
use crate::{
    Bench, Cancel, Change, Entry, Fault, GateRun, Outcome, Purpose, Redactor, Status, Step, TestResult, codes,
};

const ACTIVITY_BYTES: usize = 200;

pub(super) struct RunBench<'a> {
    run: &'a mut Run,
    checkpoint: &'a Change,
    failing: &'a [TestResult],
    /// Why the run must end, whatever the repairer goes on to say.
    stop: Option<Outcome>,
}

impl<'a> RunBench<'a> {
    pub fn new(run: &'a mut Run, checkpoint: &'a Change, failing: &'a [TestResult]) -> Self {
        Self { run, checkpoint, failing, stop: None }
    }

    pub fn finish(self) -> Flow {
        self.stop.map_or(Ok(()), Err)
    }

    /// `None` once the budget allows no more trials.
    fn trial<T>(
        &mut self,
        edit: &Change,
        refused: impl FnOnce(String) -> T,
        trial: impl FnOnce(&mut Run, &Tree) -> Flow<T>,
    ) -> Result<Option<T>, Fault> {
        if self.stop.is_some() || self.run.state.baseline.is_none() {
            return Ok(None);
        }
        let tree = Tree::from(self.checkpoint.then(edit));
        if let Some(objection) = self.run.scope.objections(&tree.change).pop() {
            return Err(Fault::new(codes::OUT_OF_SCOPE, objection.message));
        }
        let guarded = |run: &mut Run| {
            run.ask_budget(Step::Trial)?;
            // A trial must not have effects outside its tree that a person would have been asked about.
            let fired = match run.state.gates_reach_outside() {
                true => run.triggers_for_change(Step::Repair, &Reader::new(run)?, &tree.change)?,
                false => Vec::new(),
            };
            match fired.into_iter().find(|trigger| !run.state.task.waives(trigger)) {
                Some(trigger) => {
                    Ok(refused(format!("not tried, since it fires `{}`: {}", trigger.name, trigger.reason)))
                }
                None => trial(run, &tree),
            }
        };
        match guarded(self.run) {
            Ok(answer) => Ok(Some(answer)),
            Err(outcome) if matches!(outcome.status, Status::Exhausted | Status::Stalled) => Ok(None),
            Err(outcome) => {
                self.stop = Some(outcome);
                Ok(None)
            }
        }
    }
}

impl Bench for RunBench<'_> {
    fn checkpoint(&self) -> &Change {
        self.checkpoint
    }

    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        self.run.project.read(self.checkpoint.get(path), path)
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        let mut files: BTreeSet<String> = self.run.project.files()?.iter().cloned().collect();
        for (path, file) in self.checkpoint.files() {
            if file.after.is_some() {
                files.insert(path.to_owned())
            } else {
                files.remove(path)
            };
        }
        Ok(files.into_iter().collect())
    }

    fn may_change(&self, path: &str) -> bool {
        mendgate_diff::check_path(path).is_ok() && self.run.scope.objection(path).is_none()
    }

    fn try_target(&mut self, edit: &Change, timeout: Option<Duration>) -> Result<Option<GateRun>, Fault> {
        let fails_alone = self.run.state.baseline.as_ref().is_some_and(|baseline| baseline.fails_alone);
        let only = if fails_alone { Ledger::narrowable(self.failing) } else { &[] };
        self.trial(
            edit,
            |why| GateRun::exited(1, why),
            |run, tree| {
                let history = run.history();
                let gate = run.state.failure_to_mend().map_or(history.target, |id| history.gate_of(id));
                let id =
                    run.execute(history.experiment(gate, tree, Purpose::Trial).only(only).within(timeout))?;
                Ok(GateRun {
                    output: run.state.output(id, &*run.world.store)?,
                    ..run.state.runs[id].run.clone()
                })
            },
        )
    }

    fn breaks_nothing(&mut self, edit: &Change) -> Result<Option<bool>, Fault> {
        self.trial(
            edit,
            |_| false,
            |run, tree| {
                let began_at = run.state.runs.len();
                run.settle(|history| breaks_nothing(history, tree, began_at))
            },
        )
    }

    fn redactor(&self) -> &Redactor {
        &self.run.world.redactor
    }

    fn cancel(&self) -> Cancel {
        self.run.world.cancel.clone()
    }

    fn show(&self, activity: &str) {
        let line = activity_line(self.redactor(), activity);
        self.run.world.listeners.iter().for_each(|listener| listener.hear_activity(&line));
    }
}

/// What is shown of a repairer's `activity`.
pub(crate) fn activity_line(redactor: &Redactor, activity: &str) -> String {
    // Masked first: a secret that is cut or joined might no longer be recognised.
    let masked = redactor.redact(activity);
    clip(&masked.split_whitespace().collect::<Vec<_>>().join(" "), ACTIVITY_BYTES)
}

/// One run of each gate, with no allowance for flaky tests.
fn breaks_nothing(history: &History<'_>, tree: &Tree, began_at: usize) -> Result<bool, Needs> {
    for gate in history.gates {
        let now = history.samples(gate, tree);
        let Some(found) = Comparison::new(&Ledger::new(history.state, gate), &now) else {
            // An earlier trial may have timed out only because the repairer gave it less time.
            let hangs = now.timed_out.iter().any(|record| record.id >= began_at);
            return if hangs { Ok(false) } else { Err(history.probe(gate, tree, Purpose::Trial).into()) };
        };
        let hit_a_limit = history.result(found.record).limit.is_some();
        if hit_a_limit || !(found.broken.is_empty() && found.lost.is_empty() && found.unreached.is_empty()) {
            return Ok(false);
        }
    }
    Ok(true)
}
