//! How each test whose edit is put to a person did on the new code as it was before the edit.
//!
//! This is a note beside the trigger and no part of its reason, so that an approval does not depend on a run.

use std::collections::HashSet;

use super::Conclusion;
use crate::proof::facts::TestName;
use crate::proof::test_edits::could_not_run;
use crate::proof::{Case, Need};
use crate::text::clip;
use crate::{Finding, TestKind, TestResult, Trigger, codes};

const MAX_NOTES: usize = 20;

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let mut asked = case
        .flags()
        .filter(|(flag, reading)| flag.name != Trigger::GAMING && !case.is_only_noted(reading))
        .filter(|(flag, reading)| !case.is_left_to_a_run(flag, reading))
        .peekable();
    if asked.peek().is_none() || case.tests.change.is_empty() {
        return Ok(Conclusion::nothing_found());
    }
    let results = case.old_results(case.source_of(case.offered()?)?);
    let mut seen = HashSet::new();
    let notes = asked.filter(|(flag, reading)| seen.insert((&flag.path, &reading.test))).filter_map(
        |(flag, reading)| {
            let test = TestName { path: flag.path.clone()?, name: reading.test.clone().unwrap_or_default() };
            Some(
                Finding::note(codes::OLD_TEST, outcome(case, &test, &results)?)
                    .at(flag.path.clone(), flag.line),
            )
        },
    );
    Ok(Conclusion::nothing_found().noting(notes.take(MAX_NOTES).collect::<Vec<_>>()))
}

/// In words, if the runs show it. A test with no name stands for those of its file.
fn outcome(case: &Case<'_>, test: &TestName, results: &[&TestResult]) -> Option<String> {
    let subject = match test.name.trim() {
        "" => "the old version of this file".to_owned(),
        name => format!("the old version of `{}`", clip(name, 200)),
    };
    let mut own: Vec<&TestResult> =
        results.iter().copied().filter(|result| case.is_result_of(result, test)).collect();
    if own.iter().any(|result| result.name == test.name) {
        own.retain(|result| result.name == test.name);
    }
    let is_in_the_way =
        |result: &&TestResult| own.is_empty() && result.kind == TestKind::Build && result.failed();
    let failure =
        own.iter().copied().find(|result| result.failed()).or(results.iter().copied().find(is_in_the_way));
    let Some(failure) = failure else {
        return own
            .iter()
            .any(|result| result.passed())
            .then(|| format!("{subject} still passes on the new code"));
    };
    let verb = if could_not_run(failure) { "cannot run" } else { "fails" };
    Some(match failure.message.lines().next() {
        Some(why) => format!("{subject} {verb} on the new code: {}", clip(why, 200)),
        None => format!("{subject} {verb} on the new code"),
    })
}
