//! A gate that is the target under another spelling, as `pytest` may be for `pytest tests`. One run serves both.
//!
//! It is the wider command that runs. It also finds a test that a change adds elsewhere, and builds or imports what
//! has no tests.

use std::collections::HashSet;
use std::path::Path;

use mendgate_syntax::{Role, role_of};

use super::{History, Tree};
use crate::{Change, Gate, GateRun, Purpose, RunState};

/// These change what is printed, or where a red run stops.
const IDLE_WORDS: [&str; 10] =
    ["-q", "-qq", "--quiet", "-v", "-vv", "--verbose", "-x", "--exitfirst", "--no-fail-fast", "--"];

/// The name of the gate whose runs on the tree with this digest count as those of `gate`.
pub(super) fn on_tree(state: &RunState, gate: &str, tree: &str) -> Option<String> {
    let baseline = Change::default().digest();
    if gate != Gate::TARGET || tree == baseline {
        return None;
    }
    let gates = state.gates();
    let target = gates.iter().find(|gate| gate.is_target())?;
    let of_target = first_run(state, target)?;
    let is_twin = |gate: &&Gate| {
        !gate.is_target()
            && (gate.rank(), gate.timeout, &gate.grants) == (target.rank(), target.timeout, &target.grants)
            && only_widens(&target.run.to_string(), &gate.run.to_string(), of_target)
            && first_run(state, gate).is_some_and(|run| have_same_results(of_target, run))
    };
    gates.iter().find(is_twin).map(|gate| gate.name().to_owned())
}

/// The gate to run in place of `gate`. The failure and its repeats are always the target's own.
pub(super) fn for_run<'a>(
    history: &History<'a>,
    gate: &Gate,
    tree: &Tree,
    purpose: Purpose,
) -> Option<&'a Gate> {
    if !matches!(purpose, Purpose::Check | Purpose::Trim | Purpose::OriginalTests) {
        return None;
    }
    let (state, from) = (history.state, history.first_that_counts(tree));
    let name = on_tree(state, gate.name(), &tree.digest)?;
    let mut runs = state.runs_by_tree.get(&tree.digest).into_iter().flatten().map(|&id| &state.runs[id]);
    let has_run = runs.any(|record| record.id >= from && record.gate == gate.name() && !record.run.narrowed);
    // The runner's settings may keep the wider command out of a folder that the target's path includes.
    let files: HashSet<String> =
        first_run(state, gate)?.tests.iter().filter_map(|test| history.path_of(test)).collect();
    let folders: HashSet<_> = files.iter().map(|path| Path::new(path).parent()).collect();
    let may_be_missed = tree.change.files().any(|(path, _)| match role_of(path) {
        Role::Test => !folders.contains(&Path::new(path).parent()),
        role => role == Role::RunnerConfig,
    });
    history.gates.iter().find(|gate| gate.name() == name).filter(|_| !has_run && !may_be_missed)
}

fn first_run<'a>(state: &'a RunState, gate: &Gate) -> Option<&'a GateRun> {
    let mut runs = state.runs_by_tree.get(&Change::default().digest())?.iter().map(|&id| &state.runs[id]);
    runs.find(|record| record.id >= state.baseline_from && record.gate == gate.name() && !record.run.narrowed)
        .map(|record| &record.run)
}

fn have_same_results(one: &GateRun, other: &GateRun) -> bool {
    let is_full = |run: &GateRun| run.runs_tests && run.complete && !run.tests.is_empty();
    let results = |run: &GateRun| {
        let mut results: Vec<_> = run.tests.iter().map(|test| (test.id.clone(), test.outcome)).collect();
        results.sort_unstable();
        results
    };
    is_full(one)
        && is_full(other)
        && (&one.runners, one.exit_code, one.tests.len())
            == (&other.runners, other.exit_code, other.tests.len())
        && results(one) == results(other)
}

/// Whether `wider` is `target` without the path that selects the tests of `run`. The same tests are not enough: with
/// another option or variable, such as `-race` or `-W error`, they can find other faults.
fn only_widens(target: &str, wider: &str, run: &GateRun) -> bool {
    fn words(command: &str) -> Vec<&str> {
        let words = command.split_whitespace().filter(|word| !IDLE_WORDS.contains(word));
        words.collect()
    }
    let selects = |word: &str| {
        let path = word.trim_end_matches("...").trim_start_matches("./");
        let holds = |file: &String| path == "." || Path::new(file).starts_with(path);
        run.tests.iter().all(|test| test.file.as_ref().is_some_and(holds))
    };
    let (target, mut wider) = (words(target), words(wider));
    if target == wider {
        return true;
    }
    // Go runs one package unless it is told to go down.
    let goes_down = wider.pop_if(|last| *last == "./...").is_some();
    let selects = |word: &str| selects(word) && (goes_down || !word.ends_with("..."));
    let is_without = |at: usize| target[..at].iter().chain(&target[at + 1..]).eq(&wider);
    target == wider || (1..target.len()).any(|at| is_without(at) && selects(target[at]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{TestOutcome, TestResult};

    #[test]
    fn only_a_path_and_words_that_change_no_result_may_differ() {
        let test =
            TestResult { file: Some("tests/a.x".to_owned()), ..TestResult::new("a", TestOutcome::Passed) };
        let run = GateRun::with_tests("sim", vec![test], "");
        for (target, wider, is_same) in [
            ("pytest -q tests", "pytest -q", true),
            ("pytest ./tests/ -x -W error", "pytest -v -W error", true),
            ("pytest tests/a.x", "pytest", true),
            ("npm test -- tests", "npm test", true),
            ("go test .", "go test ./...", true),
            ("go test ./tests/...", "go test ./...", true),
            ("go test", "go test ./...", true),
            ("go test ./...", "go test", false),
            ("go test -race ./...", "go test ./...", false),
            ("pytest", "pytest tests", false),
            ("pytest -W error tests", "pytest", false),
            ("TZ=UTC pytest tests", "pytest", false),
            ("cargo test --release", "cargo test", false),
            ("make test", "make", false),
            ("pytest tests && ./check", "pytest", false),
        ] {
            assert_eq!(only_widens(target, wider, &run), is_same, "{target} and {wider}");
        }
    }
}
