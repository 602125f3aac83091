//! The step that sees the target fail, and learns every gate's results before any fix.

use super::reader::Reader;
use super::{Flow, Run};
use crate::proof::reproduction::{self, AddedTests, Failure};
use crate::proof::{Needs, Tree};
use crate::{Event, Judgement, Mode, Purpose, Step, StoredChange, Trigger};

impl Run {
    pub(super) fn reproduce(&mut self) -> Flow {
        if self.state.baseline.is_some() {
            return Ok(());
        }
        self.step(Step::Reproduce, 0)?;
        self.ask_budget(Step::Reproduce)?;
        if self.state.task.mode == Mode::Check {
            return self.survey();
        }
        let (mode, store) = (self.state.task.mode, &*self.world.store);
        let added = match (&self.state.tests, self.state.attempts.first()) {
            (Some(frozen), _) => AddedTests::Frozen(frozen.change.load(store)?.into()),
            (None, Some(attempt)) if mode == Mode::Verify => {
                let (reader, change) = (Reader::new(self)?, attempt.change.load(store)?);
                AddedTests::OfChange {
                    tests: reader.split(&change).tests.into(),
                    edits: reader.tampering(&change),
                }
            }
            _ => AddedTests::None,
        };
        let (tree, failing_run) = self.settle(|history| reproduction::failing_tree(history, &added))??;
        for gate in self.gates.clone().iter().filter(|gate| !gate.is_target()) {
            let id =
                self.settle(|history| Ok(history.whole_run(gate, &Tree::baseline(), Purpose::Baseline)?.id))?;
            // In the other modes, the change may be what brings the command.
            if matches!(mode, Mode::Fix | Mode::Attempt) && self.state.runs[id].run.found_no_command() {
                let diagnosis = self.diagnose(id)?;
                self.hand_off_diagnosis(&diagnosis)?;
            }
        }
        // Last, and at least once: if the other gates' runs made the target pass, that shows here.
        self.execute(self.history().experiment(&self.target, &tree, Purpose::Reproduce))?;
        self.measure(&tree, failing_run)
    }

    /// Learns every gate's results on a baseline that need not fail.
    fn survey(&mut self) -> Flow {
        let tree = Tree::baseline();
        let run = self.settle(|history| {
            Needs::all(history.gates.iter().map(|gate| history.whole_run(gate, &tree, Purpose::Baseline)))?;
            Ok(history.whole_run(history.target, &tree, Purpose::Baseline)?.id)
        })?;
        let stored = StoredChange::save(&tree.change, &*self.world.store)?;
        let baseline = reproduction::describe(&self.history(), &tree, stored, run, Failure::NONE);
        Ok(self.emit(Event::Reproduced(Box::new(baseline)))?)
    }

    /// Runs the baseline more where `judgement` suggests that a test which looked steady is flaky. True if one
    /// flipped, and that changed the baseline.
    pub(super) fn measure_again(&mut self, judgement: &Judgement) -> Flow<bool> {
        // `check` takes only a steady failure as one to mend.
        if self.state.task.mode == Mode::Check {
            return Ok(false);
        }
        let baseline = self.state.reproduced()?;
        let suspects = reproduction::suspects(&self.history(), baseline, judgement);
        let tree = Tree::from(baseline.added_tests.load(&*self.world.store)?);
        let (failing_run, from) = (baseline.failing_run, self.state.runs.len());
        let flips = self.settle(|history| reproduction::any_flips(history, &tree, &suspects, from))?;
        if !flips {
            return Ok(false);
        }
        let before = self.state.baseline.clone();
        self.measure(&tree, failing_run)?;
        Ok(self.state.baseline != before)
    }

    fn measure(&mut self, tree: &Tree, failing_run: usize) -> Flow {
        let mut failure = self.settle(|history| Failure::measure(history, tree))?;
        if failure.is_too_rare {
            let reason = format!(
                "`{}` failed once in {} runs: too seldom for passes to prove a fix",
                self.target.run, failure.runs
            );
            self.require_approval(vec![Trigger::new(Trigger::ENVIRONMENT, reason)])?;
        }
        failure.fails_alone = self.settle(|history| reproduction::fail_alone(history, tree, &failure))?;
        let stored = StoredChange::save(&tree.change, &*self.world.store)?;
        let baseline = reproduction::describe(&self.history(), tree, stored, failing_run, failure);
        Ok(self.emit(Event::Reproduced(Box::new(baseline)))?)
    }
}
