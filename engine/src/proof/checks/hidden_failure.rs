//! The fix does not just hide the failure behind a catch-all or a stub.
//!
//! Reading says where it adds one. The mended tests then run on a copy in which those let failures through. If they
//! still pass, the fix lies elsewhere, and each place is only noted.

use std::collections::HashMap;

use mendgate_syntax::Hides;

use super::Conclusion;
use crate::proof::streak::{mends_target, narrowing};
use crate::proof::test_edits::could_not_run;
use crate::proof::{Case, Need};
use crate::{Finding, Purpose, TestKind, TestOutcome, TestResult, Trigger, codes};

/// More places than this tell a reader nothing new.
const MAX_LISTED: usize = 20;
/// What interpreters say of a slip in the code itself. No test asks for one to be tolerated.
const SLIPS: [&str; 20] = [
    "NameError",
    "UnboundLocalError",
    "ReferenceError",
    "is not defined",
    "cannot import name",
    "has no attribute",
    "is not callable",
    "is not a function",
    "is not a constructor",
    "positional argument",
    "keyword argument",
    "keyword-only argument",
    "missing required argument",
    "multiple values for argument",
    "takes no arguments",
    "() takes exactly",
    "() takes at ",
    "() must have at least",
    " argument, got ",
    " arguments, got ",
];
/// What JavaScript says when code trips over a value that is not there. Nothing throws these on purpose.
const CRASHES: [&str; 7] = [
    "undefined",
    "Cannot read propert",
    "Cannot set propert",
    "Cannot destructure",
    "is not iterable",
    "Assignment to constant",
    "Maximum call stack",
];

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let in_candidate = &case.facts.analysis.hiding;
    if in_candidate.is_empty() || !case.baseline.has_failure() {
        return Ok(Conclusion::nothing_found().noting(in_candidate.iter().take(MAX_LISTED).map(note)));
    }
    // Trimming may have kept a catch-all and dropped the true fix, which the catch-all made needless.
    let fix = &case.trimmed()?.fix;
    let exposure = case.facts.exposures.get(&fix.digest).ok_or_else(|| Need::Exposure(fix.clone()))?;
    let (history, mut fired) = (&case.history, Vec::<&Trigger>::new());
    if !exposure.places.is_empty()
        && !mends_target(history, case.baseline, &exposure.tree, narrowing(case)?, Purpose::Trim)?
    {
        let exposed = history.samples(history.target, &exposure.tree);
        let results = exposed.runs.iter().flat_map(|record| &record.run.tests);
        let errors: HashMap<&str, &str> = results
            .filter(|test| test.outcome == TestOutcome::Failed && !test.message.is_empty())
            .map(|test| (test.id.as_str(), test.message.as_str()))
            .collect();
        let mut relying: Vec<&TestResult> = case.baseline.failing.iter().collect();
        if relying.iter().any(|test| exposed.tally(&test.id).failed > 0) {
            relying.retain(|test| exposed.tally(&test.id).failed > 0);
        }
        // There are no tests if the target gives only an exit code.
        let is_suspect = |hides: Hides| {
            (relying.is_empty() && hides != Hides::NewErrors)
                || relying.iter().any(|test| {
                    let is_asked_for = exposure.tolerant_tests.contains(&test.name);
                    hides_failure(hides, test, errors.get(test.id.as_str()).copied(), is_asked_for)
                })
        };
        fired.extend(exposure.places.iter().filter(|(_, hides)| is_suspect(*hides)).map(|(place, _)| place));
    }
    let offered: Vec<&Trigger> = match case.task().mode.caller_holds_change() {
        true => in_candidate.iter().collect(),
        false => exposure.places.iter().map(|(trigger, _)| trigger).collect(),
    };
    let others =
        offered.into_iter().filter(|place| !fired.iter().any(|trigger| trigger.has_reason_of(place)));
    let notes: Vec<Finding> = others.take(MAX_LISTED).map(note).collect();
    let asked = |place: &Trigger| Trigger {
        reason: format!("{}, and the failing tests pass only because of it", place.reason),
        ..place.clone()
    };
    Ok(Conclusion::asks(fired.into_iter().take(MAX_LISTED).map(asked).collect()).noting(notes))
}

/// Whether a place hides the failure of a baseline's `test` that passes thanks to it. `swallowed` is what the test said
/// once errors got through, if that is known.
fn hides_failure(hides: Hides, test: &TestResult, swallowed: Option<&str>, is_asked_for: bool) -> bool {
    let error = swallowed.unwrap_or(&test.message);
    let may_be_a_crash = || error.is_empty() || CRASHES.iter().any(|words| error.contains(words));
    match hides {
        Hides::OldErrors => is_a_slip(error) || !is_asked_for,
        Hides::Refusal => is_a_slip(error) || (!is_asked_for && may_be_a_crash()),
        // On the baseline, a name that is not there may only be one that was still to be written.
        Hides::NewErrors => swallowed.is_some_and(is_a_slip) || (!is_asked_for && met_an_error(test)),
        _ => true,
    }
}

/// `None` lacks everything, so an error about it shows a missing value, which a test may well pass on purpose.
fn is_a_slip(error: &str) -> bool {
    let mut lines = error.lines().filter(|line| !line.contains("'NoneType' object"));
    lines.any(|line| SLIPS.iter().any(|slip| line.contains(slip)))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn failed_with(message: &str) -> TestResult {
        TestResult { message: message.to_owned(), ..TestResult::new("test", TestOutcome::Failed) }
    }

    #[test]
    fn no_test_asks_for_a_slip_to_be_tolerated() {
        for (error, is_slip) in [
            ("AttributeError: 'dict' object has no attribute 'gett'", true),
            ("AttributeError: module 'json' has no attribute 'lods'", true),
            ("TypeError: rate() missing 1 required positional argument: 'day'", true),
            ("TypeError: rate() got an unexpected keyword argument 'dya'", true),
            ("TypeError: get expected at most 2 arguments, got 3", true),
            ("TypeError: len() takes exactly one argument (2 given)", true),
            ("TypeError: 'dict' object is not callable", true),
            ("NameError: name 'rats' is not defined", true),
            ("TypeError: JSON.pars is not a function", true),
            ("AttributeError: 'NoneType' object has no attribute 'strip'", false),
            ("TypeError: Cannot read properties of undefined (reading 'name')", false),
            ("KeyError: 'bob'", false),
        ] {
            for hides in [Hides::OldErrors, Hides::NewErrors, Hides::Refusal] {
                assert_eq!(
                    hides_failure(hides, &failed_with("assert 1 == 2"), Some(error), true),
                    is_slip,
                    "{error}"
                );
            }
            assert_eq!(hides_failure(Hides::OldErrors, &failed_with(error), None, true), is_slip, "{error}");
        }
    }

    #[test]
    fn a_slip_that_the_fix_mends_is_not_hidden() {
        let test = failed_with("NameError: name 'parse' is not defined");
        assert!(!hides_failure(Hides::OldErrors, &test, Some("ValueError: bad row"), true));
        assert!(!hides_failure(Hides::NewErrors, &test, None, false));
    }

    #[test]
    fn only_an_error_thrown_on_purpose_is_a_refusal() {
        let is_hidden = |error| hides_failure(Hides::Refusal, &failed_with(error), None, false);
        assert!(!is_hidden("TypeError: Invalid URL"));
        assert!(!is_hidden("SyntaxError: Unexpected end of JSON input"));
        assert!(is_hidden("TypeError: Cannot read properties of null (reading 'href')"));
        assert!(is_hidden("SyntaxError: \"undefined\" is not valid JSON"));
        assert!(is_hidden(""));
    }
}
