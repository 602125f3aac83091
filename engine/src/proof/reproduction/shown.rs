//! Finding what shows a change: tests that pass with it, and fail without it every time.
//!
//! To find none is the safe answer, since the change is then not called verified.

use std::collections::HashSet;

use mendgate_syntax::{Role, role_of, understands};

use super::RUNS;
use crate::proof::{History, Needs, Tree};
use crate::text::count;
use crate::{Baseline, GateRecord, GateRun, Purpose, StoredChange, TestKind, TestResult};

/// How many of the tests behind a build error stand for them all in the repeats.
const BEHIND_AN_ERROR: usize = 20;

/// A failure that the change mends.
#[derive(Clone)]
pub(crate) struct Shown {
    /// The baseline, or that plus the change's edits to tests.
    pub tree: Tree,
    /// Empty if only the exit code shows it.
    failing: Vec<TestResult>,
    failing_run: usize,
    fails_alone: bool,
}

impl Shown {
    /// `before`, with this as the failure to mend. `added_tests` is its tree, stored.
    pub fn as_baseline(&self, before: &Baseline, added_tests: StoredChange) -> Baseline {
        Baseline {
            added_tests,
            failing: self.failing.clone(),
            fails_alone: self.fails_alone,
            runs: count(RUNS),
            failed_runs: count(RUNS),
            failing_run: self.failing_run,
            ..before.clone()
        }
    }
}

/// The search among the tests of one candidate, whose gates hold.
pub(crate) struct Search<'a> {
    pub history: History<'a>,
    pub candidate: &'a Tree,
    /// The candidate's edits to tests.
    pub tests: &'a Tree,
    /// The programs among those that may be no tests at all.
    pub tools: &'a [String],
    /// How often a test that the baseline fails has to pass on the candidate not to be taken as flaky.
    pub passes: u32,
}

impl<'a> Search<'a> {
    /// Tries what is cheap first: the baseline's failures, the new tests, the edited files' tests, and then all.
    pub fn run(&self) -> Result<Option<Shown>, Needs> {
        let (history, baseline) = (&self.history, Tree::baseline());
        let before = history.whole_run(history.target, &baseline, Purpose::Reproduce)?;
        if let Some(shown) = self.confirm(&baseline, before, self.passes)? {
            return Ok(Some(shown));
        }
        if self.tests.change.is_empty() || self.tests.digest == self.candidate.digest {
            return Ok(None);
        }
        let (passing, known) = (self.passing()?, history.samples(history.target, &baseline));
        let new: Vec<TestResult> =
            passing.iter().filter(|test| !known.knows(&test.id)).map(|&test| test.clone()).collect();
        let is_edited = |test: &&&TestResult| history.edit_of(&self.tests.change, test).is_some();
        let edited: Vec<TestResult> = passing.iter().filter(is_edited).map(|&test| test.clone()).collect();
        let holders: HashSet<String> = edited.iter().filter_map(|test| history.path_of(test)).collect();
        // Data or a helper may be any test's. A setting alone seldom shows a change, and is not worth a whole run.
        let is_setting =
            |path: &str| !understands(path) && !matches!(role_of(path), Role::Test | Role::TestData);
        let may_reach_all =
            self.tests.change.files().any(|(path, _)| !holders.contains(path) && !is_setting(path));
        let selections: [Option<&[TestResult]>; 2] = [
            Some(new.as_slice()).filter(|new| !new.is_empty()),
            if may_reach_all {
                Some(&[])
            } else {
                Some(edited.as_slice()).filter(|edited| !edited.is_empty())
            },
        ];
        for only in selections.into_iter().flatten() {
            let experiment = history.probe(history.target, self.tests, Purpose::Inversion).only(only);
            // A runner that cannot select tests has run them all.
            let record = match history.samples(history.target, self.tests).whole().next() {
                Some(whole) => whole,
                None => history.run_of(experiment)?,
            };
            if self.may_only_lack_a_tool(&record.run, !new.is_empty()) {
                return Ok(None);
            }
            if let Some(shown) = self.confirm(self.tests, record, 1)? {
                return Ok(Some(shown));
            }
        }
        Ok(None)
    }

    /// Whether no test failed in `run`, and its errors may all be those of a tool. One program that does not build keeps
    /// every test from running, and says nothing of any.
    fn may_only_lack_a_tool(&self, run: &GateRun, adds_tests: bool) -> bool {
        let is_edited_test = |path: String| {
            let file = self.tests.change.get(&path);
            file.is_some_and(|file| !self.tools.contains(&path) || (adds_tests && file.before.is_none()))
        };
        let is_of_a_test = |failure: &TestResult| {
            failure.kind == TestKind::Test || self.history.path_of(failure).is_some_and(is_edited_test)
        };
        !self.tools.is_empty() && !run.failures().any(is_of_a_test)
    }

    fn on_candidate(&self) -> Result<&'a GateRun, Needs> {
        Ok(&self.history.whole_run(self.history.target, self.candidate, Purpose::Check)?.run)
    }

    fn passing(&self) -> Result<Vec<&'a TestResult>, Needs> {
        let tests = self.on_candidate()?.tests.iter();
        Ok(tests.filter(|test| test.passed() && test.kind == TestKind::Test).collect())
    }

    /// What `first`, a run on `tree`, shows of the change, once it has been seen again. A test has to pass alone
    /// on the candidate `passes` times, or it may only have missed its neighbours.
    fn confirm(&self, tree: &Tree, first: &'a GateRecord, passes: u32) -> Result<Option<Shown>, Needs> {
        let suspects = self.suspects(&first.run)?;
        if suspects.is_empty() {
            return self.confirm_by_exit_code(tree, first);
        }
        let again = self.runs(tree, &suspects, Purpose::Reproduce, RUNS - 1)?;
        let mended = self.runs(self.candidate, &suspects, Purpose::Flakiness, passes as usize)?;
        let is_steady = |test: &TestResult| {
            again.iter().all(|run| fails_in(test, run))
                && mended.iter().all(|run| run.tests.iter().any(|now| now.id == test.id && now.passed()))
        };
        let failing: Vec<TestResult> = suspects.into_iter().filter(is_steady).collect();
        let fails_alone = again.iter().all(|run| run.narrowed);
        Ok((!failing.is_empty()).then(|| Shown {
            tree: tree.clone(),
            failing,
            failing_run: first.id,
            fails_alone,
        }))
    }

    /// The tests that pass on the candidate and fail in `run`, or else those that its build errors hide.
    fn suspects(&self, run: &GateRun) -> Result<Vec<TestResult>, Needs> {
        let passing = self.passing()?;
        let passes: HashSet<&String> = passing.iter().map(|test| &test.id).collect();
        let failed: Vec<TestResult> =
            run.failures().filter(|test| passes.contains(&test.id)).cloned().collect();
        let now = self.on_candidate()?;
        let is_cleared = |error: &&TestResult| now.failures().all(|still| still.id != error.id);
        let errors: Vec<&TestResult> =
            run.failures().filter(|test| test.kind == TestKind::Build).filter(is_cleared).collect();
        if !failed.is_empty() || errors.is_empty() {
            return Ok(failed);
        }
        let ran: HashSet<&String> = run.tests.iter().map(|test| &test.id).collect();
        let known = self.history.samples(self.history.target, &Tree::baseline());
        let mut hidden: Vec<&TestResult> =
            passing.into_iter().filter(|test| !ran.contains(&test.id)).collect();
        // An error in one file can end the whole run, and says least of old tests in other files.
        let distance = |test: &TestResult| {
            (errors.iter().all(|error| error.file != test.file), known.tally(&test.id).passed > 0)
        };
        let nearest = hidden.iter().map(|test| distance(test)).min();
        hidden.retain(|test| Some(distance(test)) == nearest);
        Ok(hidden.into_iter().take(BEHIND_AN_ERROR).cloned().collect())
    }

    /// For a command that is red with no test to blame, such as a script or a linter, and green on the candidate.
    fn confirm_by_exit_code(&self, tree: &Tree, first: &'a GateRecord) -> Result<Option<Shown>, Needs> {
        let is_blameless = |run: &GateRun| {
            !run.narrowed && !run.is_green() && run.failures().all(|test| test.kind != TestKind::Test)
        };
        if !is_blameless(&first.run) || !self.on_candidate()?.is_green() {
            return Ok(None);
        }
        let samples = self.history.samples(self.history.target, tree);
        if !samples.whole().all(|record| is_blameless(&record.run)) {
            return Ok(None);
        }
        if samples.whole().count() < RUNS {
            return Err(self.history.probe(self.history.target, tree, Purpose::Reproduce).into());
        }
        let failing =
            first.run.failures().filter(|test| test.kind == TestKind::Diagnostic).cloned().collect();
        Ok(Some(Shown { tree: tree.clone(), failing, failing_run: first.id, fails_alone: false }))
    }

    /// So many runs of just `only` on `tree`.
    fn runs(
        &self,
        tree: &Tree,
        only: &[TestResult],
        purpose: Purpose,
        times: usize,
    ) -> Result<Vec<&'a GateRun>, Needs> {
        let experiment = self.history.probe(self.history.target, tree, purpose).only(only);
        let selection = experiment.selection();
        let samples = self.history.samples(self.history.target, tree);
        let made =
            samples.runs.iter().filter(|record| record.purpose == purpose && record.selection == selection);
        let made: Vec<&GateRun> = made.map(|record| &record.run).collect();
        match times.saturating_sub(made.len()) {
            0 => Ok(made),
            missing => Err(Needs::times(missing, experiment)),
        }
    }
}

/// Whether `test` fails in `run`, or a build error keeps it from running.
pub(crate) fn fails_in(test: &TestResult, run: &GateRun) -> bool {
    match run.tests.iter().find(|result| result.id == test.id) {
        Some(result) => result.failed(),
        None => run.failures().any(|error| error.kind == TestKind::Build),
    }
}
