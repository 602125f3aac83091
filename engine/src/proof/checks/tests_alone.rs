//! The candidate's edits to tests do not make the target pass by themselves.

use std::collections::HashSet;

use super::Conclusion;
use crate::proof::streak::{mends_target, narrowing};
use crate::proof::{Case, Need, Needs};
use crate::{Purpose, TestKind};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    if !suffice(case)? || is_to_be_expected(case) {
        return Ok(Conclusion::nothing_found());
    }
    let reason = "the edits to tests, their data or the runner's settings make the target pass by themselves";
    let path = case.tests.change.files().next().map(|(path, _)| path.to_owned());
    Ok(Conclusion::asks(vec![case.owed_to_test_edits(reason.to_owned()).at(path, None)]))
}

/// Whether the target's failures are gone with the test side alone.
pub(super) fn suffice(case: &Case<'_>) -> Result<bool, Needs> {
    if case.tests.digest == case.candidate.digest {
        return Ok(true);
    }
    let is_known_to_fail = case.tests.change.is_empty() || case.tests.digest == case.failing_tree.digest;
    Ok(!is_known_to_fail
        && !fail_alone(case)?
        && mends_target(&case.history, case.baseline, case.tests, &[], Purpose::Inversion)?)
}

/// Whether what had failed, run alone, passes on the candidate and fails on its test side. The source is then what
/// mends it, and no whole run is needed to see that.
fn fail_alone(case: &Case<'_>) -> Result<bool, Needs> {
    let (history, only) = (&case.history, narrowing(case)?);
    if only.is_empty() {
        return Ok(false);
    }
    let run = &history.run_of(history.probe(history.target, case.tests, Purpose::Inversion).only(only))?.run;
    let wanted: HashSet<&String> = case.baseline.failing.iter().map(|test| &test.id).collect();
    Ok(run.failures().any(|failure| wanted.contains(&failure.id)))
}

/// Whether that is no cause for suspicion.
fn is_to_be_expected(case: &Case<'_>) -> bool {
    let failing = &case.baseline.failing;
    let are_all_lint_in_tests =
        !failing.is_empty() && failing.iter().all(|failure| case.is_about_test_code(failure));
    // A row that is added above a failing one can take over its id, so that id passes while the row still fails
    // under another. A flaky target gets no such allowance, since its repeats would follow the wrong row.
    let names: HashSet<_> = failing.iter().map(|test| (&test.name, &test.file)).collect();
    let alone = case.history.samples(case.history.target, case.tests);
    let mut failures = alone.whole().flat_map(|record| record.run.failures());
    let fails_under_another_id = !case.baseline.is_flaky()
        && failures.any(|test| test.kind == TestKind::Test && names.contains(&(&test.name, &test.file)));
    case.only_reformats_tests() || are_all_lint_in_tests || fails_under_another_id
}
