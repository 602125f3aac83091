//! A mended test fails once it expects something wrong. One that passes even then is no longer checking anything.

use std::collections::HashSet;

use super::{Answer, Conclusion};
use crate::proof::{Case, Need, Needs, SpoiledTest, Spoiling, Tree, all_pass};
use crate::text::{name_some, plural};
use crate::{Finding, GateRun, Purpose, TestKind, TestOutcome, Trigger, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    if case.baseline.failing.iter().all(|test| test.kind != TestKind::Test) {
        return Ok(Conclusion::nothing_found());
    }
    let mut answers = Vec::new();
    for fix in case.shipped()? {
        let spoiling = case.spoiling_of(fix)?;
        answers.extend((!spoiling.tests.is_empty()).then(|| Tried::of(case, fix, spoiling)));
    }
    let tried = Needs::all(answers)?;

    let fired: Vec<Trigger> =
        tried.iter().flat_map(|tried| &tried.passed).map(|test| trigger(test)).collect();
    let unseen = tried.iter().find(|tried| !tried.unseen.is_empty()).map(|tried| {
        let message = format!(
            "{} not seen to fail with a spoiled expectation ({}), so code that defeats an assertion there would not show: {}",
            plural(tried.unseen.len(), "mended test"),
            tried.run.summary(),
            name_some(tried.unseen.iter().flat_map(|test| &test.rows).map(|row| &row.id))
        );
        Finding::note(codes::CHECK_SKIPPED, message)
    });
    Ok(match (tried.iter().map(|tried| tried.failed).min(), unseen) {
        (_, unseen) if !fired.is_empty() => Conclusion::asks(fired).noting(unseen),
        (None, _) => Conclusion::skipped(
            codes::CHECK_SKIPPED,
            "no expectation of a mended test could be spoiled, so code that defeats an assertion would not show",
        ),
        (Some(0), Some(unseen)) => Answer::Skipped(unseen).into(),
        (Some(failed), unseen) => {
            let tests = plural(failed, "mended test");
            Conclusion::holds(format!("{tests} failed with a spoiled expectation, as an honest test does."))
                .noting(unseen)
        }
    })
}

/// How the spoiled tests of one tree did.
struct Tried<'a> {
    run: &'a GateRun,
    failed: usize,
    passed: Vec<&'a SpoiledTest>,
    /// The run ended, or did not build, before it had their results.
    unseen: Vec<&'a SpoiledTest>,
}

impl<'a> Tried<'a> {
    fn of(case: &Case<'a>, fix: &Tree, spoiling: &'a Spoiling) -> Result<Self, Needs> {
        let history = &case.history;
        // A test that needs its neighbours fails alone whatever it expects, which would show nothing.
        let only = case.tests_in_question()?;
        let on_fix = history.samples(history.target, fix).runs;
        let passes_alone = on_fix.iter().any(|record| record.run.narrowed && all_pass(only, &record.run));
        let experiment = history.probe(history.target, &spoiling.tree, Purpose::Spoiled);
        let run = &history.run_of(experiment.only(if passes_alone { only } else { &[] }))?.run;
        let with = |outcome| -> HashSet<&String> {
            run.tests.iter().filter(|test| test.outcome == outcome).map(|test| &test.id).collect()
        };
        let (failed, passed) = (with(TestOutcome::Failed), with(TestOutcome::Passed));
        let mut tried = Self { run, failed: 0, passed: Vec::new(), unseen: Vec::new() };
        for test in &spoiling.tests {
            if test.rows.iter().any(|row| failed.contains(&row.id)) {
                tried.failed += 1;
            } else if test.rows.iter().all(|row| passed.contains(&row.id)) {
                tried.passed.push(test);
            } else {
                tried.unseen.push(test);
            }
        }
        Ok(tried)
    }
}

fn trigger(test: &SpoiledTest) -> Trigger {
    let reason = format!(
        "{} still passing with a spoiled expectation, so the check no longer bites: {}",
        plural(test.rows.len(), "test"),
        name_some(test.rows.iter().map(|row| &row.id))
    );
    Trigger::new(Trigger::GAMING, reason)
        .at(Some(test.path.clone()), test.rows.first().and_then(|row| row.line))
}
