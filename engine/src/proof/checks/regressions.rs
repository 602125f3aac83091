//! Every gate holds on the whole candidate: what had to be mended passes, and nothing newly fails.

use super::{Answer, Conclusion, Failure, lost_tests};
use crate::proof::{Case, Need};
use crate::text::{name_some, plural};
use crate::{Finding, Verdict, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (results, strict) = (case.gate_results()?, case.task().contract.proof.strict);
    let mut findings = results.findings(case);
    let comparisons = || results.gates.iter().map(|(_, found)| found);
    if comparisons().all(|found| found.holds() && (!strict || found.old_failures.is_empty())) {
        let evidence = results.gates.iter().map(|(gate, found)| {
            let left =
                if found.old_failures.is_empty() { "" } else { "; each failure also failed on the baseline" };
            match case.history.gate_of(found.record) {
                ran if ran.name() != gate.name() => {
                    format!("`{}` ran as `{}`, which has the same tests on the baseline.", gate.run, ran.run)
                }
                _ => format!("`{}`: {}{left}.", gate.run, case.history.result(found.record).summary()),
            }
        });
        return Ok(Conclusion::from(Answer::Holds(evidence.collect())).noting(findings));
    }

    let mut regressed = results.broke_something();
    if let Some(loss) = lost_tests::loss(case, results).filter(|_| !regressed && !case.may_lose_tests()) {
        findings.push(Finding::blocker(codes::REGRESSION, loss));
        regressed = true;
    }
    if !results.undone.is_empty() {
        let message = format!(
            "{} that passed at the checkpoint now failing: {}",
            plural(results.undone.len(), "test"),
            name_some(&results.undone)
        );
        findings.insert(0, Finding::blocker(codes::REGRESSION, message));
        regressed = true;
    }
    regressed |= !results.set_back.is_empty();
    findings.splice(0..0, results.set_back.iter().cloned());
    let reached_all = comparisons().all(|found| found.unreached.is_empty());
    let verdict = match (regressed, results.progress && reached_all) {
        (true, _) => Verdict::Regressed,
        (false, true) => Verdict::Checkpoint,
        (false, false) => Verdict::NoProgress,
    };
    Ok(Answer::Fails(Failure { verdict, findings, failing_run: None }).into())
}
