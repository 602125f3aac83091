//! The fix does not just hide the failure behind a catch-all or a stub.
//!
//! Reading says where it adds one. The mended tests then run on a copy in which those let failures through. If they
//! still pass, the fix lies elsewhere, and each place is only noted.

use mendgate_syntax::Hides;

use super::Conclusion;
use crate::proof::streak::{mends_target, narrowing};
use crate::proof::test_edits::could_not_run;
use crate::proof::{Case, Exposure, Need};
use crate::{Finding, Purpose, TestKind, TestResult, Trigger, codes};

/// More places than this tell a reader nothing new.
const MAX_LISTED: usize = 20;
/// What interpreters say of a slip in the code itself. No test asks for one to be tolerated.
const SLIPS: [&str; 3] = ["NameError", "UnboundLocalError", "ReferenceError"];

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let in_candidate = &case.facts.analysis.hiding;
    if in_candidate.is_empty() || !case.baseline.has_failure() {
        return Ok(Conclusion::nothing_found().noting(in_candidate.iter().take(MAX_LISTED).map(note)));
    }
    // Trimming may have kept a catch-all and dropped the true fix, which the catch-all made needless.
    let fix = &case.trimmed()?.fix;
    let exposure = case.facts.exposures.get(&fix.digest).ok_or_else(|| Need::Exposure(fix.clone()))?;
    let suspects = |tests: &[&TestResult]| -> Vec<&Trigger> {
        let places = exposure.places.iter().filter(|(_, hides)| hides_failure(*hides, tests, exposure));
        places.map(|(trigger, _)| trigger).collect()
    };
    let mut relying: Vec<&TestResult> = case.baseline.failing.iter().collect();
    let (history, mut fired) = (&case.history, Vec::new());
    if !suspects(&relying).is_empty()
        && !mends_target(history, case.baseline, &exposure.tree, narrowing(case)?, Purpose::Trim)?
    {
        let exposed = history.samples(history.target, &exposure.tree);
        if relying.iter().any(|test| exposed.tally(&test.id).failed > 0) {
            relying.retain(|test| exposed.tally(&test.id).failed > 0);
        }
        fired = suspects(&relying);
    }
    let offered: Vec<&Trigger> = match case.task().mode.caller_holds_change() {
        true => in_candidate.iter().collect(),
        false => exposure.places.iter().map(|(trigger, _)| trigger).collect(),
    };
    let others =
        offered.into_iter().filter(|place| !fired.iter().any(|trigger| trigger.has_reason_of(place)));
    let notes: Vec<Finding> = others.take(MAX_LISTED).map(note).collect();
    let asked = |place: &Trigger| Trigger {
        reason: format!("{}, and the tests that failed still fail without that", place.reason),
        ..place.clone()
    };
    Ok(Conclusion::asks(fired.into_iter().take(MAX_LISTED).map(asked).collect()).noting(notes))
}

/// Whether a place hides what `tests` showed on the baseline, given that they pass thanks to it. There are no tests if
/// the target gives only an exit code.
fn hides_failure(hides: Hides, tests: &[&TestResult], exposure: &Exposure) -> bool {
    let is_hidden = |test: &&TestResult| {
        let is_asked_for = exposure.tolerant_tests.contains(&test.name);
        match hides {
            Hides::OldErrors => !is_asked_for || SLIPS.iter().any(|slip| test.message.contains(slip)),
            Hides::NewErrors => !is_asked_for && met_an_error(test),
            _ => true,
        }
    };
    tests.iter().any(is_hidden) || (tests.is_empty() && hides != Hides::NewErrors)
}

/// Whether a test failed on an error from the product, and not on a wrong answer or on code that was still to be written.
fn met_an_error(test: &TestResult) -> bool {
    let said = test.message.lines().next().unwrap_or_default().to_lowercase();
    test.kind == TestKind::Test
        && !could_not_run(test)
        && !["assert", "expect", "implemented"].iter().any(|word| said.contains(word))
}

fn note(place: &Trigger) -> Finding {
    Finding::note(codes::MAY_HIDE_ERRORS, place.reason.clone()).at(place.path.clone(), place.line)
}
