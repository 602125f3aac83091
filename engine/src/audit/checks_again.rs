//! Going through the proof's own list of checks again, with nothing run.

use super::problem;
use crate::proof::{Facts, History, Need, Prover, Ruling, Tree};
use crate::{Attempt, Fault, Finding, Proof, RunState, Store};

pub(super) fn audit(
    state: &RunState,
    store: &dyn Store,
    attempt: &Attempt,
    proof: &Proof,
    facts: Facts,
    tests: Tree,
) -> Result<Vec<Finding>, Fault> {
    let (gates, baseline) = (state.gates(), state.reproduced()?);
    let Some(target) = gates.iter().find(|gate| gate.is_target()) else {
        return Ok(vec![problem("the run has no target")]);
    };
    let history = History { state, gates: &gates, target, runs_from: proof.runs_from };
    let (candidate, failing_tree) = (attempt.change.load(store)?, baseline.added_tests.load(store)?);
    let mut prover = Prover::new(candidate.into(), tests, failing_tree.into(), facts);
    let objections = |findings: &[Finding]| {
        let blockers = findings.iter().filter(|finding| finding.blocking);
        let mut problems: Vec<Finding> = blockers
            .map(|finding| problem(format!("the record does not bear the proof out: {finding}")))
            .collect();
        if problems.is_empty() {
            problems.push(problem("a check of the proof fails on the record"));
        }
        problems
    };
    Ok(match prover.advance(history, baseline, &state.task.scope()?) {
        Ok(Ruling::Proven(proven)) => {
            let differences = [
                ("fix", proven.fix.digest != proof.fix.digest() || proven.unneeded != proof.unneeded),
                ("number of passes", proven.passes != proof.passes),
                ("allowed triggers", proven.allowed != proof.allowed),
                ("covering tests", proven.covering_tests != proof.covering_tests),
            ];
            let differing = differences.into_iter().filter(|(_, differs)| *differs);
            differing
                .map(|(what, _)| problem(format!("the proof and the record disagree on the {what}")))
                .collect()
        }
        Ok(Ruling::Failed(judgement)) => objections(&judgement.findings),
        Ok(Ruling::Stops(outcome)) => objections(&outcome.findings),
        Ok(Ruling::Shown(_)) => vec![problem("a test shows the change, which the proof does not say")],
        Err((_, Need::Experiments(batch))) => {
            let lacks = batch.iter().map(|one| format!("`{}` ({})", one.gate.run, one.purpose.as_str()));
            lacks
                .map(|run| problem(format!("the proof needs a run of {run} that the record lacks")))
                .collect()
        }
        Err(_) => vec![problem("the proof needs a fact about the change that the record lacks")],
    })
}
