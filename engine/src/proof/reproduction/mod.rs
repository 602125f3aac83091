//! Seeing the target fail, and learning what has to be mended.

mod brought;
mod describe;
mod failure;
mod shown;

pub(crate) use brought::Brought;
pub(crate) use describe::describe;
pub(crate) use failure::{Failure, any_flips, fail_alone, is_outdated, suspects};
pub(crate) use shown::{Search, Shown, fails_in};

use super::{History, Needs, Tree};
use crate::text::plural;
use crate::{
    Change, Gate, GateRun, Mode, Outcome, Purpose, Status, TestKind, TestOutcome, TestResult, Trigger, codes,
};

/// How often the target is run to see it fail.
pub(super) const RUNS: usize = 3;

/// Tests that may have to be added to the baseline for the target to fail.
pub(crate) enum AddedTests {
    None,
    /// They were written for a specification or a bug report.
    Frozen(Tree),
    /// They came with the change, which makes `edits` to existing tests.
    OfChange {
        tests: Tree,
        edits: Vec<Trigger>,
    },
}

/// The tree on which the target fails, and the run that shows it; or else why the run ends.
pub(crate) fn failing_tree(
    history: &History<'_>,
    added: &AddedTests,
) -> Result<Result<(Tree, usize), Outcome>, Needs> {
    let (target, baseline) = (history.target, Tree::baseline());
    let Some(first) = history.samples(target, &baseline).whole().next().map(|record| &record.run) else {
        return Err(history.experiment(target, &baseline, Purpose::Reproduce).into());
    };
    let tree = match added {
        AddedTests::Frozen(tests) => tests,
        AddedTests::OfChange { tests, edits }
            if first.is_green() || only_lacks(history, &tests.change, first, edits) =>
        {
            tests
        }
        _ => &baseline,
    };
    // The target may be flaky, or the fault may lie in test code, and the change's edit to a test be the cure.
    let baseline_may_fail = history.state.task.mode == Mode::Verify
        && (first.is_green() || !names_missing_tests(target, &tree.change, first));
    for tree in [tree].into_iter().chain(baseline_may_fail.then_some(&baseline)) {
        match see_it_fail(history, tree)? {
            Seen::Failure(id) => return Ok(Ok((tree.clone(), id))),
            Seen::NoTest => {
                let message = format!(
                    "no test ran in `{}`, which is neither a pass nor a failure; check its path or filter",
                    target.run
                );
                return Ok(Err(Outcome::because(Status::NotReproduced, codes::NO_TEST_RAN, message)));
            }
            Seen::Passes => {}
        }
    }
    let on = if tree.change.is_empty() { "the baseline" } else { "the baseline with the change's own tests" };
    let message = match first.failures().filter(|_| first.is_green()).count() {
        0 => format!("`{}` passed {RUNS} times on {on}, so there is no failure to mend", target.run),
        failed => format!(
            "`{}` exits 0 on {on} with {} failing; take out what hides the runner's exit code, such as a pipe",
            target.run,
            plural(failed, "test")
        ),
    };
    Ok(Err(Outcome::because(Status::NotReproduced, codes::NOT_REPRODUCED, message)))
}

enum Seen {
    Failure(usize),
    Passes,
    NoTest,
}

fn see_it_fail(history: &History<'_>, tree: &Tree) -> Result<Seen, Needs> {
    let runs: Vec<_> = history.samples(history.target, tree).whole().collect();
    if let Some(failed) = runs.iter().find(|record| !record.run.is_green()) {
        return Ok(if ran_nothing(&failed.run) { Seen::NoTest } else { Seen::Failure(failed.id) });
    }
    if runs.len() < RUNS {
        return Err(history.experiment(history.target, tree, Purpose::Reproduce).into());
    }
    let expects_tests = history.state.task.mode != Mode::Generate;
    Ok(if expects_tests && runs.iter().all(|record| ran_nothing(&record.run)) {
        Seen::NoTest
    } else {
        Seen::Passes
    })
}

fn ran_nothing(run: &GateRun) -> bool {
    run.runs_tests
        && run.complete
        && run.limit.is_none()
        && run.tests.iter().all(|test| test.outcome == TestOutcome::Skipped)
}

/// Whether `run` of the target may have failed just for want of `tests`. Where the change edits the script or
/// the test file that failed, that failure stands, and the edit is judged as one.
fn only_lacks(history: &History<'_>, tests: &Change, run: &GateRun, edits: &[Trigger]) -> bool {
    let is_edited = |path: String| edits.iter().any(|edit| edit.path.as_ref() == Some(&path));
    let stands =
        |test: &TestResult| test.kind != TestKind::Build || history.path_of(test).is_some_and(is_edited);
    let is_opaque = !run.runs_tests || run.limit.is_some();
    !run.failures().any(stands) && (edits.is_empty() || !is_opaque || names_added_file(history.target, tests))
}

/// Whether the red `run` of `gate` shows only that what the gate names is not there without `tests`.
fn names_missing_tests(gate: &Gate, tests: &Change, run: &GateRun) -> bool {
    names_added_file(gate, tests) || (run.runs_tests && run.failures().all(|test| test.file.is_none()))
}

fn names_added_file(gate: &Gate, tests: &Change) -> bool {
    let command = gate.run.to_string();
    let is_named = |path: &str| path.rsplit('/').next().is_some_and(|name| command.contains(name));
    tests.files().any(|(path, file)| file.before.is_none() && is_named(path))
}
