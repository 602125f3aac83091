//! Giving each result an id that is its own, holds no secret, and is the same in every run.
//!
//! A test or diagnostic that a change moves, to another file or module or down a table, keeps the baseline's id.
//! That says nothing about whether it is still the same test: reading the diff and running the baseline's own
//! tests see to that.

use std::collections::{BTreeMap, HashMap, HashSet};

use mendgate_syntax::role_of;

use super::{Experiment, History, Tree};
use crate::redact::MARK;
use crate::text::words;
use crate::{Gate, GateRun, Purpose, Redactor, TestKind, TestResult};

/// Ends an id that would otherwise be another result's too, as in `test_add (same id, 2)`.
const NUMBERED: &str = " (same id, ";

/// Takes secrets out of the ids in `run`. Ids that are then alike get numbers, or one result would hide another.
pub(crate) fn redact(run: &mut GateRun, redactor: &Redactor) {
    redact_apart(run.tests.iter_mut().map(|test| &mut test.id).collect(), redactor);
    for test in &mut run.tests {
        redact_apart(test.failed_parts.iter_mut().chain(&mut test.skipped_parts).collect(), redactor);
    }
}

/// The numbers follow the order of the unredacted ids, which is the same in every run however the tests are shuffled.
/// A digest of the id would be steadier still, but would let a weak secret be guessed.
fn redact_apart(mut ids: Vec<&mut String>, redactor: &Redactor) {
    ids.sort();
    let mut seen: HashMap<String, usize> = HashMap::new();
    for id in ids {
        redactor.scrub(id);
        let times = seen.entry(id.clone()).or_default();
        *times += 1;
        if *times > 1 {
            id.push_str(&format!("{NUMBERED}{times})"));
        }
    }
}

/// The tests of `experiment` under the ids that the runner knows them by. None, so that all run, if it knows one
/// of them by no id that we have.
pub(crate) fn for_the_runner(history: &History<'_>, experiment: &Experiment) -> Vec<TestResult> {
    let mut tests = where_now(history, &experiment.gate, &experiment.tree, &experiment.only);
    for test in &mut tests {
        if let Some(id) = test.present_id.take() {
            test.id = id;
        }
    }
    // Some runners select by name and file.
    let is_ours = |test: &TestResult| {
        let mut names = [&test.id, &test.name].into_iter().chain(&test.file);
        names.any(|name| name.contains(MARK)) || test.id.contains(NUMBERED)
    };
    if tests.iter().any(is_ours) { Vec::new() } else { tests }
}

/// Gives each result that is new in `run`, a run of `experiment`, the id of one like it that is gone.
pub(crate) fn restore(history: &History<'_>, experiment: &Experiment, run: &mut GateRun) {
    let edit_of = |test: &TestResult| history.edit_of(&experiment.tree.change, test);
    if !run.tests.iter().any(|test| edit_of(test).is_some()) {
        return;
    }
    let baseline = history.samples(&experiment.gate, &Tree::baseline());
    let before = baseline.whole().flat_map(|record| &record.run.tests).filter(|test| edit_of(test).is_some());
    let before: BTreeMap<&str, &TestResult> = before.map(|test| (test.id.as_str(), test)).collect();
    let present: HashSet<&str> = run.tests.iter().map(|test| test.id.as_str()).collect();
    let asked: HashSet<&str> = experiment.only.iter().map(|test| test.id.as_str()).collect();
    let was_due = |id: &str| !run.narrowed || asked.contains(id);
    // A moved test is checked by reading it and by running the original. Nothing checks a diagnostic in that way,
    // so it counts as moved only if its whole file is gone.
    let may_move = |test: &TestResult| {
        test.kind == TestKind::Test || edit_of(test).is_some_and(|file| file.after.is_none())
    };
    let mut gone: Vec<&TestResult> = before.values().rev().copied().collect();
    gone.retain(|test| !present.contains(test.id.as_str()) && was_due(&test.id) && may_move(test));
    let is_new = |test: &TestResult| edit_of(test).is_some() && !before.contains_key(test.id.as_str());
    let mut pairs: BTreeMap<usize, &str> = BTreeMap::new();
    for likeness in [likeness, likeness_in_any_module] {
        let mut new: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, test) in
            run.tests.iter().enumerate().filter(|(at, test)| is_new(test) && !pairs.contains_key(at))
        {
            likeness(test).into_iter().for_each(|likeness| new.entry(likeness).or_default().push(at));
        }
        gone.retain(|&test| {
            let at = likeness(test).and_then(|likeness| new.get_mut(&likeness)?.pop());
            pairs.extend(at.map(|at| (at, test.id.as_str())));
            at.is_none()
        });
    }
    for (at, id) in pairs {
        let test = &mut run.tests[at];
        test.present_id = Some(std::mem::replace(&mut test.id, id.to_owned()));
    }
}

/// `tests`, each with the file and present id that it has on `tree`, as far as the last check showed.
pub(crate) fn where_now(
    history: &History<'_>,
    gate: &Gate,
    tree: &Tree,
    tests: &[TestResult],
) -> Vec<TestResult> {
    let baseline = Tree::baseline().digest;
    let stand_in = super::stand_in::on_tree(history.state, gate.name(), &tree.digest);
    let last_check = history.state.runs.iter().rfind(|record| {
        matches!(record.purpose, Purpose::Check | Purpose::Reproduce)
            && (record.gate == gate.name() || stand_in.as_ref() == Some(&record.gate))
            && !record.run.narrowed
            && record.tree != baseline
    });
    let moved = last_check.iter().flat_map(|record| &record.run.tests);
    let moved =
        moved.filter(|test| test.present_id.is_some() && history.edit_of(&tree.change, test).is_some());
    let moved: HashMap<&String, &TestResult> = moved.map(|test| (&test.id, test)).collect();
    let place = |test: &TestResult| match moved.get(&test.id) {
        Some(now) => TestResult {
            present_id: now.present_id.clone(),
            file: now.file.clone(),
            line: None,
            ..test.clone()
        },
        None => test.clone(),
    };
    tests.iter().map(place).collect()
}

/// What stays the same of a result that moves.
fn likeness(test: &TestResult) -> Option<String> {
    match test.kind {
        TestKind::Test => {
            let parameters = test.id.split_once('[').map_or("", |(_, parameters)| parameters);
            Some(format!("test {} {}", test.name, without_row_numbers(parameters)))
        }
        TestKind::Diagnostic => {
            Some(format!("diagnostic {}", test.id.replacen(test.file.as_deref()?, "", 1)))
        }
        TestKind::Build => None,
    }
}

/// The same for a doctest, whose name holds that of its module. Only product files have such tests.
fn likeness_in_any_module(test: &TestResult) -> Option<String> {
    let file =
        test.file.as_deref().filter(|file| test.kind == TestKind::Test && !role_of(file).is_test_side())?;
    let place: HashSet<&str> = words(file).collect();
    let rest = words(&test.name).skip_while(|word| place.contains(word));
    Some(rest.collect::<Vec<_>>().join(" "))
}

/// pytest names a parameter that is no plain value by its row: `items3`.
fn without_row_numbers(parameters: &str) -> String {
    let parts =
        parameters.trim_end_matches(']').split('-').map(|part| match part.starts_with(char::is_alphabetic) {
            true => part.trim_end_matches(|c: char| c.is_ascii_digit()),
            false => part,
        });
    parts.collect::<Vec<_>>().join("-")
}
