//! The step that sees the target fail, and learns every gate's results before any fix.

use mendgate_syntax::Split;

use super::reader::Reader;
use super::{Flow, Run};
use crate::proof::reproduction::{self, AddedTests, Brought, Failure};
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
        let mut brought = None;
        let added = match (&self.state.tests, self.state.attempts.first()) {
            (Some(frozen), _) => AddedTests::Frozen(frozen.change.load(store)?.into()),
            (None, Some(attempt)) if mode == Mode::Verify => {
                let (reader, change) = (Reader::new(self)?, attempt.change.load(store)?);
                let (Split { tests, source }, edits) = (reader.split(&change), reader.tampering(&change));
                let tests = Tree::from(tests);
                // The change runs before the proof has read it, so only where the proof would run it unasked.
                if self.scope.objections(&change).is_empty() && !self.state.gates_reach_outside() {
                    brought = Some(Brought {
                        candidate: change.into(),
                        tests: tests.clone(),
                        source: source.into(),
                    });
                }
                AddedTests::OfChange { tests, edits }
            }
            _ => AddedTests::None,
        };
        if let Some(brought) = brought
            && let Some(failing_run) = self.see_brought_tests_fail(&brought)?
        {
            return self.measure(&brought.tests, failing_run);
        }
        let (tree, failing_run) = self.settle(|history| reproduction::failing_tree(history, &added))??;
        self.run_other_gates()?;
        // This runs the target again, so if the other gates' runs made it pass, that shows.
        self.measure(&tree, failing_run)
    }

    fn see_brought_tests_fail(&mut self, brought: &Brought) -> Flow<Option<usize>> {
        if !self.settle(|history| brought.applies(history))? {
            return Ok(None);
        }
        self.run_other_gates()?;
        self.step(Step::Check, self.state.open_attempt().map_or(1, |attempt| attempt.iteration))?;
        self.ask_budget(Step::Check)?;
        self.settle(|history| brought.run_candidate(history).map(drop))?;
        self.step(Step::Reproduce, 0)?;
        self.settle(|history| brought.failing_run(history))
    }

    /// Learns the baseline's results of the gates other than the target.
    fn run_other_gates(&mut self) -> Flow {
        let mode = self.state.task.mode;
        let others = self.settle(|history| {
            let others = history.gates.iter().filter(|gate| !gate.is_target());
            Needs::all(
                others.map(|gate| Ok(history.whole_run(gate, &Tree::baseline(), Purpose::Baseline)?.id)),
            )
        })?;
        for id in others {
            // In the other modes, the change may be what brings the command.
            if matches!(mode, Mode::Fix | Mode::Attempt) && self.state.runs[id].run.found_no_command() {
                let diagnosis = self.diagnose(id)?;
                self.hand_off_diagnosis(&diagnosis)?;
            }
        }
        Ok(())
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
        let only = baseline.only().to_vec();
        let flips = reproduction::is_outdated(&self.history(), baseline, &tree)
            || self.settle(|history| reproduction::any_flips(history, &tree, &suspects, &only, from))?;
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
        let mut baseline = reproduction::describe(&self.history(), tree, stored, failing_run, failure);
        if self.state.task.issue.is_some() {
            self.hold_against_report(tree, &mut baseline)?;
        }
        Ok(self.emit(Event::Reproduced(Box::new(baseline)))?)
    }
}
