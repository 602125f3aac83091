//! Checking a run's evidence again, from its record alone. Each function lists what is wrong.

mod checks_again;
mod choice;
mod results_alone;

use crate::proof::Facts;
use crate::proof::checks::reproduced;
use crate::{Attempt, Change, Finding, Gate, RunState, Status, Store, StoredChange, Verdict, codes, stored};

fn problem(message: impl Into<String>) -> Finding {
    Finding::blocker(codes::AUDIT, message)
}

/// The plan: the contract is sound, the target is among the gates, and each role has a policy.
pub fn plan(state: &RunState) -> Vec<Finding> {
    let mut problems: Vec<Finding> =
        state.task.validate().err().map(|error| problem(error.to_string())).into_iter().collect();
    if !state.gates().iter().any(Gate::is_target) {
        problems.push(problem("the target is not among the gates"));
    }
    let unfilled = ["classifier", "budget", "handoff"]
        .into_iter()
        .filter(|role| state.policies.iter().all(|policy| policy.role != *role));
    problems.extend(unfilled.map(|role| problem(format!("the run has no {role} policy"))));
    if !state.plan_approved && !state.runs.is_empty() {
        problems.push(problem("gates ran before the plan was approved"));
    }
    problems
}

/// The checks: every diff and output is whole, the target was seen to fail, and no checkpoint left the scope.
pub fn check(state: &RunState, store: &dyn Store) -> Vec<Finding> {
    let changes =
        state.all_attempts().into_iter().chain(&state.tests).map(|attempt| attempt.change.load(store).err());
    let outputs = state.runs.iter().map(|record| stored::get(store, &record.output).err());
    let mut problems: Vec<Finding> =
        changes.chain(outputs).flatten().map(|fault| problem(fault.message)).collect();
    problems.extend(reproduction(state));
    let is_kept = |attempt: &&Attempt| {
        attempt.judgement.as_ref().is_some_and(|judgement| judgement.verdict == Verdict::Checkpoint)
    };
    problems.extend(
        state
            .all_attempts()
            .into_iter()
            .filter(is_kept)
            .flat_map(|attempt| scope(state, store, &attempt.change)),
    );
    problems
}

/// The result: the run is verified or passed, and every check of the proof holds again on its record.
pub fn result(state: &RunState, store: &dyn Store) -> Vec<Finding> {
    let mut problems = plan(state);
    problems.extend(check(state, store));
    match state.status() {
        Some(status) if status == earned(state) => problems.extend(proof(state, store)),
        status => problems.push(problem(format!(
            "the run is {}, not verified",
            status.map_or("unfinished", Status::as_str)
        ))),
    }
    problems
}

/// The status that a sound proof gives the run.
pub(crate) fn earned(state: &RunState) -> Status {
    let mends_nothing = state.baseline.as_ref().is_some_and(|baseline| !baseline.has_failure());
    if mends_nothing { Status::Passed } else { Status::Verified }
}

/// Whether the last attempt's proof follows from the record.
pub(crate) fn proof(state: &RunState, store: &dyn Store) -> Vec<Finding> {
    let proven = state
        .attempts
        .last()
        .and_then(|attempt| Some((attempt, attempt.judgement.as_ref()?.proof.as_ref()?)));
    let (Some((attempt, proof)), Some(baseline)) = (proven, &state.baseline) else {
        return vec![problem("the run has no proof")];
    };
    let unsettled = choice::audit(state);
    let state = &*state.when_judged(attempt);
    let mut problems = match proof.facts.as_ref().map(|blob| Facts::load(blob, store)).transpose() {
        Ok(Some(Some((facts, tests)))) => checks_again::audit(state, store, attempt, proof, facts, tests)
            .unwrap_or_else(|fault| vec![problem(fault.message)]),
        Ok(_) => results_alone::audit(state, store, baseline, attempt, proof),
        Err(fault) => vec![problem(fault.message)],
    };
    let loaded = [&proof.fix, &proof.dropped].map(|change| change.load(store));
    if !matches!(&loaded, [Ok(fix), Ok(dropped)] if fix.then(dropped).digest() == attempt.change.digest()) {
        problems.push(problem("the fix and the dropped hunks do not add up to the attempt"));
    }
    problems.extend(unsettled);
    problems
}

fn reproduction(state: &RunState) -> Option<Finding> {
    let Some(baseline) = &state.baseline else {
        let judged = state.attempts.iter().any(|attempt| attempt.judgement.is_some());
        return judged.then(|| problem("an attempt was judged before the failure was reproduced"));
    };
    reproduced::contradiction(state, baseline)
}

fn scope(state: &RunState, store: &dyn Store, change: &StoredChange) -> Vec<Finding> {
    let objections =
        |change: Change| state.task.scope().map(|scope| scope.objections(&change)).unwrap_or_default();
    change.load(store).map_or_else(|fault| vec![problem(fault.message)], objections)
}
