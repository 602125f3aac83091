//! Point 5: seeing each new test fail without the fix.

use std::collections::BTreeMap;

use super::gates::Tree;
use super::{Flow, Run};
use crate::proof::Ledger;
use crate::scope::from_root;
use crate::text::{name_some, plural};
use crate::{Finding, Purpose, TestKind, TestOutcome, TestResult};

/// How a change's new tests did without the fix.
#[derive(Default)]
pub(super) struct Inverted {
    pub covering: Vec<String>,
    pub vacuous: Vec<String>,
    pub notes: Vec<Finding>,
}

impl Run {
    /// Runs the new tests of `fix` on `tests`, the same tree without the fix.
    /// `source` is the fix without the tests, which tells new tests from ones that the baseline never reached.
    pub(super) fn invert(&mut self, fix: &Tree, tests: &Tree, source: &Tree) -> Flow<Inverted> {
        let mut seen: BTreeMap<String, (TestResult, Option<TestOutcome>)> = BTreeMap::new();
        for gate in self.gates.clone() {
            let (before, without_tests) =
                (Ledger::of_original_tests(&self.state, &gate), self.samples(&gate, source));
            let Some(record) = self.samples(&gate, fix).whole().next_back() else { continue };
            let is_new = |test: &&TestResult| {
                test.passed()
                    && test.kind == TestKind::Test
                    && !before.knows(&test.id)
                    && !without_tests.knows(&test.id)
                    && !seen.contains_key(&test.id)
            };
            let mut new: Vec<TestResult> = record.run.tests.iter().filter(is_new).cloned().collect();
            // A run that stopped early on the baseline leaves old tests looking new.
            let is_changed =
                |file: &String| tests.change.get(&from_root(&self.state.task.folder, file)).is_some();
            new.retain(|test| {
                test.file.as_ref().is_none_or(is_changed) || before.whole_runs().any(|run| run.complete)
            });
            let known = self.samples(&gate, tests);
            let was_tried =
                known.whole().any(|record| record.run.failures().any(|test| test.kind == TestKind::Build));
            let unknown: Vec<TestResult> =
                new.iter().filter(|test| !known.knows(&test.id)).cloned().collect();
            if !unknown.is_empty() && !was_tried {
                self.run_gate_within(&gate, tests, Purpose::Inversion, &unknown, self.patience(&gate))?;
            }
            let known = self.samples(&gate, tests);
            for test in new {
                let tally = known.tally(&test.id);
                let outcome = (tally.passed > 0)
                    .then_some(TestOutcome::Passed)
                    .or((tally.failed > 0).then_some(TestOutcome::Failed));
                seen.insert(test.id.clone(), (test, outcome));
            }
        }

        let with = |outcome| seen.values().filter(move |(_, seen)| *seen == outcome).map(|(test, _)| test);
        let note = |outcome, code: &str, text: &str| {
            let first = with(outcome).next()?;
            let message = format!(
                "{} {text}: {}",
                plural(with(outcome).count(), "new test"),
                name_some(with(outcome).map(|test| &test.id))
            );
            let path = first.file.as_ref().map(|file| from_root(&self.state.task.folder, file));
            Some(Finding::note(code, message).on(5).at(path, None))
        };
        let notes = [
            note(
                Some(TestOutcome::Passed),
                "vacuous-test",
                "passing without the fix too, and so not counted as coverage",
            ),
            note(
                None,
                "uninverted-test",
                "unable to build or run without the fix, so that no assertion was seen to fail",
            ),
        ];
        let ids = |outcome| with(Some(outcome)).map(|test| test.id.clone()).collect();
        Ok(Inverted {
            covering: ids(TestOutcome::Failed),
            vacuous: ids(TestOutcome::Passed),
            notes: notes.into_iter().flatten().collect(),
        })
    }
}
