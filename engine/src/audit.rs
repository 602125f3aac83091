//! Checking a run's evidence again, from its record alone. Each function lists what is wrong.

use crate::proof::{Comparison, Ledger, Samples, Streak};
use crate::{
    Attempt, Change, Finding, Gate, RunState, Status, Store, StoredChange, Trigger, Verdict, stored,
};

fn problem(message: impl Into<String>) -> Finding {
    Finding::blocker("audit", message)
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
    let changes = state.attempts.iter().chain(&state.tests).map(|attempt| attempt.change.load(store).err());
    let outputs = state.runs.iter().map(|record| stored::get(store, &record.output).err());
    let mut problems: Vec<Finding> =
        changes.chain(outputs).flatten().map(|fault| problem(fault.message)).collect();
    problems.extend(reproduction(state));
    let is_kept = |attempt: &&Attempt| {
        attempt.judgement.as_ref().is_some_and(|judgement| judgement.verdict == Verdict::Checkpoint)
    };
    problems.extend(
        state.attempts.iter().filter(is_kept).flat_map(|attempt| scope(state, store, &attempt.change)),
    );
    problems
}

/// The result: the run is verified, and the recorded results bear that out.
pub fn result(state: &RunState, store: &dyn Store) -> Vec<Finding> {
    let mut problems = plan(state);
    problems.extend(check(state, store));
    match state.status() {
        Some(Status::Verified) => problems.extend(proof(state, store)),
        status => problems.push(problem(format!(
            "the run is {}, not verified",
            status.map_or("unfinished", Status::as_str)
        ))),
    }
    problems
}

/// Whether the last attempt's proof follows from the recorded runs.
pub(crate) fn proof(state: &RunState, store: &dyn Store) -> Vec<Finding> {
    let proven = state
        .attempts
        .last()
        .and_then(|attempt| Some((attempt, attempt.judgement.as_ref()?.proof.as_ref()?)));
    let (Some((attempt, proof)), Some(baseline)) = (proven, &state.baseline) else {
        return vec![problem("the run has no proof")];
    };
    let mut problems: Vec<Finding> = reproduction(state).into_iter().collect();
    let whole = Some(&attempt.change).filter(|_| state.task.mode.caller_holds_change());
    let may_lose_tests = proof.allowed.iter().any(|trigger| trigger.name == Trigger::TEST_WEAKENED);
    for change in [&proof.fix].into_iter().chain(whole) {
        problems.extend(scope(state, store, change));
        for gate in state.gates() {
            let now = Samples::of(state, change.digest(), gate.name(), proof.runs_from);
            match Comparison::new(&Ledger::new(state, &gate), &now) {
                None => problems.push(problem(format!("`{}` never ran on the fix", gate.run))),
                Some(found) if found.holds() && (found.lost.is_empty() || may_lose_tests) => {}
                Some(_) => {
                    problems.push(problem(format!("the results of `{}` on the fix do not hold", gate.run)))
                }
            }
            let passes = proof.passes.max(baseline.required_passes);
            if gate.is_target() && !matches!(Streak::new(&baseline.failing, &now, passes), Streak::Enough(_))
            {
                problems.push(problem(format!(
                    "the failing tests did not pass {passes} times in a row on the fix"
                )));
            }
        }
    }
    let loaded = [&proof.fix, &proof.dropped].map(|change| change.load(store));
    if !matches!(&loaded, [Ok(fix), Ok(dropped)] if fix.then(dropped).digest() == attempt.change.digest()) {
        problems.push(problem("the fix and the dropped hunks do not add up to the attempt"));
    }
    let unapproved = proof.allowed.iter().filter(|trigger| !state.allows(&trigger.name));
    problems.extend(unapproved.map(|trigger| problem(format!("no person allowed `{}`", trigger.name))));
    problems
}

fn reproduction(state: &RunState) -> Option<Finding> {
    let Some(baseline) = &state.baseline else {
        let judged = state.attempts.iter().any(|attempt| attempt.judgement.is_some());
        return judged.then(|| problem("an attempt was judged before the failure was reproduced"));
    };
    let record = &state.runs[baseline.failing_run];
    let shows_it =
        record.gate == Gate::TARGET && record.tree == baseline.added_tests.digest() && !record.run.is_green();
    let samples = Samples::of(state, &record.tree, Gate::TARGET, state.baseline_from);
    let all_failed = baseline.failing.iter().all(|test| samples.tally(&test.id).failed > 0);
    (!shows_it || !all_failed)
        .then(|| problem("the recorded runs do not show the target failing on the baseline"))
}

fn scope(state: &RunState, store: &dyn Store, change: &StoredChange) -> Vec<Finding> {
    let objections =
        |change: Change| state.task.scope().map(|scope| scope.objections(&change)).unwrap_or_default();
    change.load(store).map_or_else(|fault| vec![problem(fault.message)], objections)
}
