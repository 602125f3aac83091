//! Turning a part of the candidate down by a few tests, once a whole run has shown which tests need more of it.

use std::collections::HashSet;

use super::{Case, Ledger, Needs, Tree, all_pass};
use crate::{Gate, Purpose, TestKind, TestResult};

/// Whether a test that the first failed trimming broke also fails alone on `tree`, while it passes alone on the
/// candidate. Only a whole run can show that `tree` is enough.
pub(super) fn a_test_misses_more(case: &Case<'_>, gate: &Gate, tree: &Tree) -> Result<bool, Needs> {
    let history = &case.history;
    let (on_candidate, before) = (history.samples(gate, case.candidate), Ledger::new(history.state, gate));
    let Some(first) = on_candidate.whole().next() else { return Ok(false) };
    let is_steady = |test: &&TestResult| {
        let tally = on_candidate.tally(&test.id);
        test.kind == TestKind::Test
            && tally.passed_whole > 0
            && tally.failed_whole == 0
            && !before.flips(&test.id)
    };
    let mut trimmings = history.state.runs[first.id..].iter().filter(|record| {
        record.purpose == Purpose::Trim && record.gate == first.gate && !record.run.narrowed
    });
    let broken = trimmings.find_map(|record| {
        let broken: Vec<TestResult> = record.run.failures().filter(is_steady).cloned().collect();
        (!broken.is_empty()).then_some(broken)
    });
    let Some(only) = broken.filter(|broken| broken.len() < first.run.tests.len() / 2) else {
        return Ok(false);
    };
    let alone =
        &history.run_of(history.experiment(gate, case.candidate, Purpose::Flakiness).only(&only))?.run;
    let hung = !history.samples(gate, tree).timed_out.is_empty();
    if !alone.narrowed || !all_pass(&only, alone) || hung {
        return Ok(false);
    }
    let asked: HashSet<&String> = only.iter().map(|test| &test.id).collect();
    let run = &history.run_of(history.probe(gate, tree, Purpose::Trim).only(&only))?.run;
    Ok(run.failures().any(|test| asked.contains(&test.id)))
}
