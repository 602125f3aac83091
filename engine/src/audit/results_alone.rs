//! The audit of a proof that was made with another list of checks: its scope, its approvals, and points 1 to 3.

use super::{problem, reproduction, scope};
use crate::proof::{Comparison, Ledger, Samples, Streak};
use crate::{Attempt, Baseline, Finding, Proof, RunState, Store, Trigger};

pub(super) fn audit(
    state: &RunState,
    store: &dyn Store,
    baseline: &Baseline,
    attempt: &Attempt,
    proof: &Proof,
) -> Vec<Finding> {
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
            if gate.is_target()
                && baseline.has_failure()
                && Streak::new(&baseline.failing, None, &now, passes) != Streak::Enough
            {
                problems.push(problem(format!(
                    "the failing tests did not pass {passes} times in a row on the fix"
                )));
            }
        }
    }
    // Such a proof may rest on an approval of a trigger's name, whatever its reasons.
    let is_allowed = |trigger: &Trigger| {
        state.task.waives(trigger)
            || state.standing_approvals().any(|approval| approval.trigger.name == trigger.name)
    };
    let unapproved = proof.allowed.iter().filter(|trigger| !is_allowed(trigger));
    problems.extend(unapproved.map(|trigger| problem(format!("no person allowed `{}`", trigger.name))));
    problems
}
