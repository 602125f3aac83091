//! Which of the baseline's tests a change's edits to tests can reach, where a runner keeps tests in several processes.

use std::collections::HashSet;

use mendgate_tools::{Tool, checker_named};

use super::{Case, Samples, Tree};
use crate::{Gate, GateRun, TestKind, TestOutcome, TestResult};

/// What a runner gives a process of its own.
#[derive(Clone, Copy)]
enum Unit {
    File,
    /// A Go package.
    Folder,
    /// A Rust crate's tests, or the doctests of one file.
    Binary,
}

impl Unit {
    /// `None` unless one runner gave all the tests of `run`, and it keeps them apart.
    fn of(run: &GateRun) -> Option<Self> {
        let mut runners = run.runners.iter().filter(|name| checker_named(name).is_none());
        let name = runners.next().filter(|_| runners.next().is_none())?;
        let units = [
            (Tool::Jest, Self::File),
            (Tool::Vitest, Self::File),
            (Tool::Node, Self::File),
            (Tool::Go, Self::Folder),
            (Tool::Cargo, Self::Binary),
            (Tool::Nextest, Self::Binary),
        ];
        units.into_iter().find(|(tool, _)| tool.name() == name).map(|(_, unit)| unit)
    }

    fn holding(self, test: &TestResult) -> Option<&str> {
        let file = test.file.as_deref()?;
        Some(match self {
            Self::File => file,
            Self::Folder => file.rsplit_once('/').map_or("", |(folder, _)| folder),
            Self::Binary => test.id.find(".rs::").map_or(file, |at| &test.id[..at]),
        })
    }

    /// Whether `test` shows which process loads the test code of its file. A doctest runs apart from that code.
    fn places_file(self, test: &TestResult) -> bool {
        !matches!(self, Self::Binary) || test.id.contains(".rs::")
    }
}

/// Whether the runner of `run` has several processes for its tests.
pub(super) fn keeps_tests_apart(run: &GateRun) -> bool {
    Unit::of(run).is_some()
}

/// The baseline's run of `gate` and its runner's unit, if that run names every test and explains its exit code, and
/// the change's test side holds nothing that all tests may share.
fn on_baseline<'a>(case: &Case<'a>, gate: &Gate) -> Option<(&'a GateRun, Unit)> {
    let run = &case.history.samples(gate, &Tree::baseline()).whole().next()?.run;
    let analysis = &case.facts.analysis;
    let is_plain = run.complete
        && run.is_green() == run.failures().next().is_none()
        && run.failures().all(|test| test.kind == TestKind::Test);
    let unit = Unit::of(run)
        .filter(|_| is_plain && !analysis.edits_data_or_settings && !analysis.shares_test_files)?;
    Some((run, unit))
}

/// Whether [`within_reach`] may have an answer, once the candidate has run.
pub(super) fn may_apply(case: &Case<'_>, gate: &Gate) -> bool {
    on_baseline(case, gate).is_some()
}

/// The baseline's tests that share a process with an edited test file, as the runs `with_edits` and the baseline's
/// show. `None` if the edits may reach any test, as those to a helper with no tests of its own can.
pub(super) fn within_reach(
    case: &Case<'_>,
    gate: &Gate,
    with_edits: &Samples<'_>,
) -> Option<Vec<TestResult>> {
    let (before, unit) = on_baseline(case, gate)?;
    let (mut reached, mut placed) = (HashSet::new(), HashSet::new());
    for test in before.tests.iter().chain(&with_edits.whole().next()?.run.tests) {
        let path = case.history.path_of(test)?;
        if case.tests.change.get(&path).is_some() {
            // A test that moved has the id of its old process, so its new one is not known.
            reached.insert(unit.holding(test).filter(|_| test.present_id.is_none())?);
            placed.extend(unit.places_file(test).then_some(path));
        }
    }
    let is_reached = |test: &&TestResult| {
        test.outcome != TestOutcome::Skipped && unit.holding(test).is_some_and(|unit| reached.contains(unit))
    };
    let all_are_placed = case.tests.change.files().all(|(path, _)| placed.contains(path));
    all_are_placed.then(|| before.tests.iter().filter(is_reached).cloned().collect())
}
