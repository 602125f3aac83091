//! What follows from a candidate's edits to tests, given what reading them found and how the old tests did.
//!
//! A repairer has to leave the tests alone. The author of a pull request may rework them, so `check` stops only
//! for an edit that may ask for something else.

use std::collections::{BTreeSet, HashSet};

use super::facts::{Keeps, Reading, Succession, TestName};
use super::{Case, Ledger, Tree};
use crate::{Gate, Mode, TestKind, TestResult, Trigger};

/// What interpreters say of a test that uses a name, a module or a signature which is not there.
const CANNOT_RUN: [&str; 12] = [
    "ImportError",
    "ModuleNotFoundError",
    "AttributeError",
    "NameError",
    "unexpected keyword",
    "positional argument",
    "keyword-only argument",
    "ReferenceError",
    "Cannot find module",
    "is not a function",
    "is not a constructor",
    "does not provide an export",
];

/// Whether a failure is of a test that never got as far as checking anything.
pub(crate) fn could_not_run(failure: &TestResult) -> bool {
    let said = failure.message.lines().next().unwrap_or_default();
    let is_of_a_check =
        ["Assert", "assert", "DID NOT RAISE", "xpected"].iter().any(|word| said.contains(word))
            && !said.contains("unexpected keyword");
    // A built-in value that lacks an attribute is one that the product got wrong.
    let is_a_crash = ["NoneType", "str", "bytes", "int", "float", "bool", "list", "tuple", "dict", "set"]
        .iter()
        .any(|name| said.contains(&format!("'{name}' object has no attribute")));
    failure.kind != TestKind::Test
        || (CANNOT_RUN.iter().any(|words| said.contains(words)) && !is_of_a_check && !is_a_crash)
}

impl<'a> Case<'a> {
    /// Each flag, with what its edit keeps.
    pub(super) fn flags(&self) -> impl Iterator<Item = (&'a Trigger, &'a Reading)> {
        let analysis = &self.facts.analysis;
        let unread = std::iter::repeat(&Reading::NONE);
        analysis.flags.iter().zip(analysis.readings.iter().chain(unread))
    }

    /// Whether a flag is only noted. That the old tests do as well is for `original_tests` to show, and that
    /// the new ones run is for `lost_tests`, which needs results by test.
    pub(super) fn is_only_noted(&self, reading: &Reading) -> bool {
        let mut on_the_baseline = self.history.state.runs.iter().take_while(|record| record.iteration == 0);
        self.task().mode == Mode::Check
            && reading.keeps != Keeps::Nothing
            && on_the_baseline.any(|record| record.run.runs_tests)
    }

    /// Whether a flag is for `unrun_tools` to judge. Where gates reach outside, a person is asked before any runs.
    pub(super) fn is_left_to_a_run(&self, flag: &Trigger, reading: &Reading) -> bool {
        let is_old_tool = |path: &String| {
            self.facts.analysis.tools.contains(path)
                && self.candidate.change.get(path).is_some_and(|file| file.before.is_some())
        };
        self.task().mode == Mode::Check
            && flag.path.as_ref().is_some_and(is_old_tool)
            && !self.is_only_noted(reading)
            && !self.facts.gates_reach_outside
    }

    /// Whether `result` may be that of `test`.
    pub(super) fn is_result_of(&self, result: &TestResult, test: &TestName) -> bool {
        let joins = |c: char| c.is_alphanumeric() || c == '_';
        let names_it = |text: &String| {
            text.match_indices(&test.name).any(|(at, name)| {
                let goes_on = name.ends_with(joins) && text[at + name.len()..].starts_with(joins);
                !text[..at].ends_with(joins) && !goes_on
            })
        };
        result.kind == TestKind::Test
            && [&result.name, result.present_id.as_ref().unwrap_or(&result.id)].into_iter().any(names_it)
            && self.history.path_of(result).map_or(!test.name.is_empty(), |path| path == test.path)
    }

    /// Under `check`, the tests in `lost` that have handed all their checks on to tests that pass in `now`, a run of
    /// `gate`. One that is skipped there has not.
    pub(super) fn living_on(
        &self,
        gate: &Gate,
        lost: &BTreeSet<String>,
        now: &[TestResult],
    ) -> HashSet<&'a str> {
        let successions = &self.facts.analysis.successions;
        if lost.is_empty() || successions.is_empty() {
            return HashSet::new();
        }
        let before = Ledger::of_original_tests(self.history.state, gate);
        let runs = |heir: &TestName| {
            let is_its = |test: &&TestResult| {
                self.is_result_of(test, heir) && (test.name == heir.name || !before.knows(&test.id))
            };
            let mut results = now.iter().filter(is_its).peekable();
            results.peek().is_some() && results.all(TestResult::passed)
        };
        // A test that is kept step for step has as many cases as before, unless its table lost a row elsewhere.
        let keeps_its_cases = |it: &Succession| {
            let old = before.base.whole().take(1).flat_map(|record| &record.run.tests);
            let had = old.filter(|test| {
                test.passed() && test.name == it.test.name && self.is_result_of(test, &it.test)
            });
            let has = now.iter().filter(|test| it.heirs.iter().any(|heir| self.is_result_of(test, heir)));
            it.keeps != Keeps::Everything || has.count() >= had.count()
        };
        let goes_on =
            |it: &Succession| !it.heirs.is_empty() && it.heirs.iter().all(runs) && keeps_its_cases(it);
        let goes_on: Vec<bool> = successions.iter().map(goes_on).collect();
        let skipped: HashSet<&String> = now.iter().map(|test| &test.id).collect();
        let lives_on = |old: &&TestResult| {
            let mut own = successions
                .iter()
                .zip(&goes_on)
                .filter(|(it, _)| self.is_result_of(old, &it.test))
                .peekable();
            own.peek().is_some() && own.all(|(_, goes_on)| *goes_on)
        };
        let old = before.whole_runs().flat_map(|run| &run.tests);
        let gone = old.filter(|test| lost.contains(&test.id) && !skipped.contains(&test.id));
        gone.filter(lives_on).map(|test| test.id.as_str()).collect()
    }

    /// Under `check`, the tests that took over a part of one which goes on passing, and that pass in none of `now`.
    pub(super) fn idle_heirs(&self, now: &[&TestResult]) -> BTreeSet<&'a String> {
        let passes = |name: &TestName| now.iter().any(|test| test.passed() && self.is_result_of(test, name));
        let successions = self.facts.analysis.successions.iter().filter(|_| self.task().mode == Mode::Check);
        let split = successions.filter(|it| passes(&it.test));
        split.flat_map(|it| &it.heirs).filter(|heir| !passes(heir)).map(|heir| &heir.name).collect()
    }

    /// The results of every run of the baseline's own tests on `source`.
    pub(super) fn old_results(&self, source: &Tree) -> Vec<&'a TestResult> {
        let runs = self.history.gates.iter().flat_map(|gate| self.history.samples(gate, source).runs);
        runs.flat_map(|record| &record.run.tests).collect()
    }

    /// Whether, under `check`, the old tests in `worse` only could not run on `source`, and the edits do no more than
    /// adapt them to it. Running cannot vouch for such edits, so they have to keep every step.
    pub(super) fn only_adapts_tests(&self, source: &Tree, worse: &BTreeSet<String>) -> bool {
        let analysis = &self.facts.analysis;
        if self.task().mode != Mode::Check || analysis.edits_old_data_or_settings {
            return false;
        }
        let results = self.old_results(source);
        let failures: Vec<_> =
            results.iter().filter(|test| test.failed() && worse.contains(&test.id)).collect();
        let passes_unedited = |path: &String| {
            let mut of_file =
                results.iter().filter(|test| self.history.path_of(test).as_ref() == Some(path)).peekable();
            of_file.peek().is_some() && of_file.all(|test| !worse.contains(&test.id))
        };
        let flagged = self.flags().map(|(flag, reading)| (flag.path.as_ref(), reading.keeps));
        // An added step raises no flag, and may still be what makes a test pass.
        let followed = analysis.successions.iter().map(|it| (Some(&it.test.path), it.keeps));
        let in_doubt: BTreeSet<Option<&String>> = flagged
            .chain(followed)
            .filter(|(_, keeps)| *keeps != Keeps::Everything)
            .map(|(path, _)| path)
            .collect();
        // A test that is only missing must be behind an error, and not left out by the source.
        let has_error =
            failures.iter().any(|test| test.kind != TestKind::Test || test.file.as_ref() == Some(&test.name));
        let failed: HashSet<&String> = failures.iter().map(|test| &test.id).collect();
        let is_explained = |id: &String| has_error || failed.contains(id);
        !failures.is_empty()
            && failures.iter().all(|test| could_not_run(test))
            && worse.iter().all(is_explained)
            && in_doubt.into_iter().all(|path| path.is_some_and(passes_unedited))
    }

    /// The trigger for a pass that is owed to the edits to tests. That is only to be expected where every file
    /// among them was flagged as edited with its assertions intact, as when a flaky test gets a seed. Any other
    /// file, such as test data that was added to, may be the real cause, and calls for the graver trigger.
    pub fn owed_to_test_edits(&self, reason: String) -> Trigger {
        let is_merely_edited = |path: &str| {
            let mut flags =
                self.facts.analysis.flags.iter().filter(|flag| flag.path.as_deref() == Some(path)).peekable();
            flags.peek().is_some() && flags.all(|flag| flag.name == Trigger::TEST_EDITED)
        };
        let all_are = self.tests.change.files().all(|(path, _)| is_merely_edited(path));
        Trigger::new(if all_are { Trigger::TEST_EDITED } else { Trigger::TEST_WEAKENED }, reason)
    }

    /// Whether `failure` is one that only the edits to tests can mend, and not the source's fault.
    pub(super) fn is_about_test_code(&self, failure: &TestResult) -> bool {
        let analysis = &self.facts.analysis;
        let only_edits_code = !analysis.edits_data_or_settings && !self.tests.change.is_empty();
        let Some(path) = self.history.path_of(failure) else {
            return failure.kind == TestKind::Diagnostic && failure.name == "coverage" && only_edits_code;
        };
        // Go and tsc have no linter for these.
        let is_unused = ["declared and not used", "imported and not used", "is declared but"]
            .iter()
            .any(|words| failure.message.contains(words));
        self.tests.change.get(&path).is_some()
            && match failure.kind {
                TestKind::Test => false,
                TestKind::Build => is_unused && only_edits_code,
                // A type in a test can be an expectation.
                TestKind::Diagnostic => {
                    !mendgate_tools::is_type_diagnostic(&failure.id)
                        || is_unused
                        || analysis.retyped.contains(&path)
                }
            }
    }
}
