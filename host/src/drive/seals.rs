//! Running the gates again cannot show that a person approved anything. So a process that holds the signing key marks
//! each decision that it takes down, and a signer counts no other.

use mendgate_engine::{Change, Decided, Decision, Fault, Redactor, Ruled, RunState, Store, Trigger};
use serde_json::json;

use crate::keys::SigningKey;
use crate::lines_changed::lines_changed;

/// It names the diff by its lines, so that it still holds when the same fix is moved to a new base.
fn seal(
    key: &SigningKey,
    state: &RunState,
    decision: &Decision,
    triggers: &[Trigger],
    diff: &Change,
) -> String {
    let shown: Vec<_> =
        triggers.iter().map(|trigger| (&trigger.name, &trigger.reason, &trigger.path)).collect();
    let approval = json!([state.run_id, decision.by, decision.reason, shown, lines_changed(diff)]);
    key.seal(approval.to_string().as_bytes())
}

/// `decision` as the approval of what the run waits for, with its seal.
pub(super) fn sealed(
    key: &SigningKey,
    (state, store): (&RunState, &dyn Store),
    mut decision: Decision,
    redactor: &Redactor,
) -> Result<Decision, Fault> {
    // The seal has to be of the words that are recorded.
    decision.reason = decision.reason.map(|reason| redactor.redact(&reason).into_owned());
    let diff = state.change_in_question().map(|change| change.load(store)).transpose()?.unwrap_or_default();
    decision.seal = Some(seal(key, state, &decision, &state.allowed_by(&decision)?, &diff));
    Ok(decision)
}

/// The decisions among the first `stored` events that `key` cannot vouch for. A rejection allows nothing, so it stays.
pub(super) fn unsealed<'a>(
    key: &SigningKey,
    (state, store): (&'a RunState, &dyn Store),
    stored: u64,
) -> Result<Vec<&'a Decided>, Fault> {
    // An approval that still matters is of the last attempt, of the tests that came before it, or of no diff.
    let mut diffs = vec![Change::default()];
    for attempt in state.attempts.last().into_iter().chain(&state.tests) {
        diffs.push(attempt.change.load(store)?);
    }
    let is_sealed = |decided: &Decided, triggers: &[Trigger]| {
        let given = &decided.decision;
        diffs.iter().any(|diff| given.seal == Some(seal(key, state, given, triggers, diff)))
    };
    let counts = |decided: &Decided| match &decided.ruled {
        Ruled::Plan => is_sealed(decided, &[]),
        Ruled::Allowed(triggers) => is_sealed(decided, triggers),
        Ruled::Rejected => true,
        _ => false,
    };
    Ok(state.decisions.iter().filter(|decided| decided.seq < stored && !counts(decided)).collect())
}
