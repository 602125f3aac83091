//! Seeing the tests that a change brings fail on a green baseline, with no whole run of the baseline plus those tests.
//!
//! The candidate has to run whole anyway, and that run names the tests of the edited files. Whatever this way leaves
//! open, [`failing_tree`](super::failing_tree) settles by whole runs.

use std::collections::HashSet;

use super::Failure;
use crate::proof::{History, Needs, Tree, isolation};
use crate::{GateRun, Purpose, TestKind, TestOutcome, TestResult};

/// A candidate and its two sides.
pub(crate) struct Brought {
    pub candidate: Tree,
    pub tests: Tree,
    pub source: Tree,
}

impl Brought {
    /// Whether this way is open, as the target's run on the baseline shows.
    pub fn applies(&self, history: &History<'_>) -> Result<bool, Needs> {
        let before = on_baseline(history)?;
        let has_both_sides = !self.tests.change.is_empty() && !self.source.change.is_empty();
        Ok(has_both_sides && before.is_green() && before.runs_tests && before.failures().next().is_none())
    }

    /// The candidate's whole run. The baseline's own tests run beside it, where they will have to run whole.
    pub fn run_candidate<'a>(&self, history: &History<'a>) -> Result<&'a GateRun, Needs> {
        let original = (!isolation::keeps_tests_apart(on_baseline(history)?))
            .then(|| history.whole_run(history.target, &self.source, Purpose::OriginalTests));
        let candidate = history.whole_run(history.target, &self.candidate, Purpose::Check);
        Ok(&Needs::all([candidate].into_iter().chain(original))?[0].run)
    }

    /// The id of a run in which tests of the edited files fail without the source, as they do every time.
    pub fn failing_run(&self, history: &History<'_>) -> Result<Option<usize>, Needs> {
        let Some(only) = self.of_edited_files(history, self.run_candidate(history)?) else { return Ok(None) };
        let first = history
            .run_of(history.experiment(history.target, &self.tests, Purpose::Reproduce).only(&only))?;
        Ok(Failure::steady_alone(history, &self.tests)?.map(|_| first.id))
    }

    /// `None` if the candidate fails, or an edited file has no test: a helper, data or a setting may be any test's.
    fn of_edited_files(&self, history: &History<'_>, run: &GateRun) -> Option<Vec<TestResult>> {
        let edited = run.tests.iter().filter(|test| history.edit_of(&self.tests.change, test).is_some());
        let (mut only, mut paths) = (Vec::new(), HashSet::new());
        for test in edited {
            // Without the source, a file may hold tests that the candidate lacks, so the file is asked for too.
            if paths.insert(history.path_of(test)?) {
                let file = TestResult::new(test.file.as_ref()?, TestOutcome::Failed);
                only.push(TestResult { kind: TestKind::Build, file: test.file.clone(), ..file });
            }
            only.push(test.clone());
        }
        (run.is_green() && paths.len() == self.tests.change.len()).then_some(only)
    }
}

fn on_baseline<'a>(history: &History<'a>) -> Result<&'a GateRun, Needs> {
    let first = history.samples(history.target, &Tree::baseline()).whole().next();
    let first =
        first.ok_or_else(|| history.experiment(history.target, &Tree::baseline(), Purpose::Reproduce))?;
    Ok(&first.run)
}
