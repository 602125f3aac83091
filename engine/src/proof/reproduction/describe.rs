//! Putting what the baseline's runs showed into a [`Baseline`], with what a person should know of it.

use std::collections::BTreeSet;

use super::Failure;
use crate::proof::{History, Tree, WHOLE, odds, outcomes};
use crate::text::{count, digest_of_lines, name_some, plural};
use crate::{Baseline, Finding, StoredChange, TestKind, TestOutcome, TestResult, codes};

/// Passes in a row that prove a steady failure mended, unless the contract says.
const REPEATS: u32 = crate::ProofSettings::DEFAULT_REPEATS;

/// The baseline that `failure` on `tree` amounts to. `added_tests` is that tree, stored.
pub(crate) fn describe(
    history: &History<'_>,
    tree: &Tree,
    added_tests: StoredChange,
    failing_run: usize,
    failure: Failure,
) -> Baseline {
    let Failure { wanted, runs, failed_runs, fails_alone, .. } = failure;
    let (mut passing, mut failing) = (BTreeSet::new(), BTreeSet::new());
    let (mut findings, has_failure) = (Vec::new(), failed_runs > 0);
    for gate in history.gates {
        let samples = history.samples(gate, &if gate.is_target() { tree.clone() } else { Tree::baseline() });
        let of_target = gate.is_target().then(|| &history.state.runs[failing_run]);
        let Some(record) = of_target.or(samples.whole().next_back()) else { continue };
        // Where only the change's own tests ran, the others stand as on the baseline.
        let others = history.samples(gate, &Tree::baseline()).whole().next().filter(|_| record.run.narrowed);
        for (id, outcome) in others.into_iter().chain([record]).flat_map(|record| outcomes(&record.run)) {
            match outcome {
                TestOutcome::Passed if id != WHOLE => passing.extend([id]),
                TestOutcome::Failed if id == WHOLE => failing.extend(record.run.failing_as(gate.name())),
                TestOutcome::Failed => failing.extend([id]),
                _ => {}
            }
        }
        passing.extend(record.run.read_passes());
        if let Some(denial) = record.run.denial.as_ref().filter(|_| !gate.is_target() || !has_failure) {
            findings.push(Finding::note(codes::SANDBOX_DENIAL, format!("in `{}`: {denial}", gate.run)));
        }
        findings.extend(record.run.unrecorded.iter().map(|tool| {
            let message = format!(
                "in `{}`, results of {tool} were read from what it printed, since no recorder heard them; the code under test can print the same",
                gate.run
            );
            Finding::note(codes::PRINTED_RESULTS, message)
        }));
        let flippers: Vec<&str> =
            samples.tallies().filter(|(id, tally)| *id != WHOLE && tally.flips()).map(|(id, _)| id).collect();
        if !flippers.is_empty() {
            let message = format!(
                "{} flipped on the baseline: {}",
                plural(flippers.len(), "test"),
                name_some(flippers)
            );
            findings.push(Finding::note(codes::FLAKY_TEST, message).on(1));
        }
    }
    if wanted.is_empty() && (has_failure || history.result(failing_run).runners.is_empty()) {
        let why = match history.result(failing_run).failures().next() {
            _ if !has_failure => "the suite gives no results by test",
            Some(_) => "the target's failing tests have other ids in each run",
            None => "the target named no failing test",
        };
        let message = match &history.result(failing_run).reading {
            Some(reading) => format!(
                "no built-in runner gives results by test for `{}`, so it is judged by its exit code: that the same \
                 checks ran before and after is known only {}",
                history.target.run,
                reading.whose_word()
            ),
            None => format!(
                "{why}, so it is judged by its exit code: that the same checks ran before and after is not established"
            ),
        };
        findings.push(Finding::note(codes::EXIT_CODE_ONLY, message).on(2));
    }
    let usual = "`setup` rewrites this file on the baseline too; gates see it as the tree has it, and not as `setup` leaves it";
    let regenerated = history.result(failing_run).regenerated.iter();
    findings.extend(
        regenerated.map(|path| Finding::note(codes::OUT_OF_DATE, usual).at(Some(path.clone()), None)),
    );
    findings.extend(gap_in_suite(history, &wanted));
    let gaps = history.state.task.suite_gaps.iter();
    findings.extend(gaps.map(|gap| Finding::note(codes::PARTIAL_SUITE, gap.clone()).on(3)));
    let for_flakiness = if failed_runs < runs { odds::passes_needed(failed_runs, runs) } else { 0 };
    Baseline {
        added_tests,
        failing: wanted,
        fails_alone,
        runs,
        failed_runs,
        required_passes: history.state.task.contract.proof.repeats.unwrap_or(REPEATS).max(for_flakiness),
        failing_run,
        passing_count: count(passing.difference(&failing).count()),
        failing_count: count(failing.len()),
        fingerprint: digest_of_lines(failing),
        findings,
        like_report: None,
    }
}

/// Says so if the tests around `wanted` may not be run, and a regression there would go unseen.
fn gap_in_suite(history: &History<'_>, wanted: &[TestResult]) -> Option<Finding> {
    let on_baseline = |gate| history.samples(gate, &Tree::baseline());
    let others: Vec<_> =
        history.gates.iter().filter(|gate| !gate.is_target()).map(|gate| (gate, on_baseline(gate))).collect();
    let mut testers =
        others.iter().filter(|(_, samples)| samples.whole().any(|record| record.run.runs_tests));
    let Some(suite) = &history.state.task.contract.suite else {
        let message = "no suite was named or detected, so a regression in tests that these gates do not run would not show; `--suite` names one";
        return testers.next().is_none().then(|| Finding::note(codes::NO_SUITE, message).on(3));
    };
    // Tests that a change brought are on no baseline.
    let of_target = on_baseline(history.target);
    let old = wanted.iter().filter(|test| test.kind == TestKind::Test && of_target.knows(&test.id));
    let missed: Vec<&String> = old.map(|test| &test.id).collect();
    // Under ctest, a googletest case has the name of its binary's test before its own.
    let results = others.iter().flat_map(|(_, samples)| samples.whole()).flat_map(|record| &record.run.tests);
    let mut cases =
        results.filter_map(|test| Some(test.id.rsplit_once("::")?.1).filter(|case| case.contains('.')));
    let is_run = missed.iter().any(|id| others.iter().any(|(_, samples)| samples.knows(id)))
        || cases.any(|case| missed.iter().any(|id| *id == case));
    let is_apart = testers.any(|(gate, _)| gate.run == suite.run);
    (is_apart && !missed.is_empty() && !is_run).then(|| {
        let message = format!(
            "the suite `{}` did not run {} on the baseline, so it may miss the tests nearby too; `--suite` names another",
            suite.run,
            name_some(missed)
        );
        Finding::note(codes::SUITE_MISSES_TARGET, message).on(3)
    })
}
