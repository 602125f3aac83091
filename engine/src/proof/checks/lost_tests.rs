//! No test that passed is gone or skipped. Where the change edits tests, whether one may go is a person's decision.

use super::{Answer, Conclusion, Failure};
use crate::proof::gate_results::GateResults;
use crate::proof::{Case, Need};
use crate::text::{name_many, plural};
use crate::{Finding, Trigger, Verdict, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    Ok(match loss(case.gate_results()?) {
        None => Conclusion::nothing_found(),
        Some(loss) if case.tests.change.is_empty() => {
            let findings = vec![Finding::blocker(codes::REGRESSION, loss)];
            Answer::Fails(Failure { verdict: Verdict::Regressed, findings, failing_run: None }).into()
        }
        Some(loss) => Conclusion::asks(vec![Trigger::new(Trigger::TEST_WEAKENED, loss)]),
    })
}

/// Which tests are lost, in words.
pub(super) fn loss(results: &GateResults) -> Option<String> {
    let lost = results.lost();
    (!lost.is_empty()).then(|| {
        format!("{} that had passed gone or skipped: {}", plural(lost.len(), "test"), name_many(&lost))
    })
}
