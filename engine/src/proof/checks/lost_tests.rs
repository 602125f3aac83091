//! No test that passed is gone or skipped. Where the change edits tests, whether one may go is a person's decision.

use std::collections::BTreeSet;

use super::{Answer, Conclusion, Failure};
use crate::proof::gate_results::GateResults;
use crate::proof::{Case, Need};
use crate::text::{name_many, plural};
use crate::{Finding, Mode, Trigger, Verdict, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    Ok(match loss(case, case.gate_results()?) {
        None => Conclusion::nothing_found(),
        Some(loss) if case.tests.change.is_empty() && case.task().mode != Mode::Check => {
            let findings = vec![Finding::blocker(codes::REGRESSION, loss)];
            Answer::Fails(Failure { verdict: Verdict::Regressed, findings, failing_run: None }).into()
        }
        Some(loss) => Conclusion::asks(vec![Trigger::new(Trigger::TEST_WEAKENED, loss)]),
    })
}

/// Which tests are lost, in words.
pub(super) fn loss(case: &Case<'_>, results: &GateResults) -> Option<String> {
    let of_gates = results.gates.iter().flat_map(|(gate, found)| {
        let survivors = case.living_on(gate, &found.lost, &case.history.result(found.record).tests);
        found.lost.iter().filter(move |id| !survivors.contains(id.as_str()))
    });
    let now: Vec<_> =
        results.gates.iter().flat_map(|(_, found)| &case.history.result(found.record).tests).collect();
    let lost: BTreeSet<&String> = of_gates.chain(case.idle_heirs(&now)).collect();
    (!lost.is_empty()).then(|| {
        format!("{} that had passed gone or skipped: {}", plural(lost.len(), "test"), name_many(&lost))
    })
}
