//! What a repairer may do during its attempt.

use std::collections::BTreeSet;
use std::time::Duration;

use super::gates::Tree;
use super::{Flow, Run};
use crate::proof::Ledger;
use crate::{Bench, Change, Entry, Fault, GateRun, Outcome, Purpose, Redactor, Status, Step, TestResult};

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
            return Err(Fault::new("out-of-scope", objection.message));
        }
        let guarded = |run: &mut Run| {
            run.allow(Step::Trial)?;
            match run
                .triggers_before_running(&tree.change)?
                .into_iter()
                .find(|trigger| !run.state.task.allow.contains(&trigger.name))
            {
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
        self.run.read(self.checkpoint.get(path), path)
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        let mut files: BTreeSet<String> = self.run.files()?.iter().cloned().collect();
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
                let gate = run.gate_of(run.failure_to_mend()).clone();
                let id = run.run_gate_within(&gate, tree, Purpose::Trial, only, timeout)?;
                Ok(GateRun { output: run.output(id)?, ..run.result(id).clone() })
            },
        )
    }

    fn breaks_nothing(&mut self, edit: &Change) -> Result<Option<bool>, Fault> {
        self.trial(
            edit,
            |_| false,
            |run, tree| {
                for gate in run.gates.clone() {
                    if run.samples(&gate, tree).whole().next().is_none() {
                        let id =
                            run.run_gate_within(&gate, tree, Purpose::Trial, &[], run.patience(&gate))?;
                        if run.result(id).limit.is_some() {
                            return Ok(false);
                        }
                    }
                    let found = run.comparison(|state, gate| Ledger::new(state, gate), &gate, tree)?;
                    if !(found.broken.is_empty() && found.lost.is_empty() && found.unreached.is_empty()) {
                        return Ok(false);
                    }
                }
                Ok(true)
            },
        )
    }

    fn redactor(&self) -> &Redactor {
        &self.run.world.redactor
    }
}
