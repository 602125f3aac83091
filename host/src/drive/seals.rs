//! Running the gates again cannot show that a person approved anything. So a process that holds the signing key marks
//! each decision that it takes down, and a signer counts no other.

use mendgate_engine::{Change, Decided, Decision, Fault, Finding, Redactor, Renewal, Ruled, RunState, codes};
use serde_json::json;

use crate::keys::SigningKey;
use crate::result::DecisionMade;

pub(super) struct Notary<'a> {
    pub key: &'a SigningKey,
    /// How many events the run had before this process took it up. Any later decision is this process's own.
    pub stored: u64,
}

impl Notary<'_> {
    /// `diffs` are the digests of what the decision lets through.
    fn seal(&self, state: &RunState, decision: &Decision, ruled: &Ruled, diffs: &[&str]) -> String {
        let what = match ruled {
            Ruled::Allowed(triggers) => {
                json!(Vec::from_iter(triggers.iter().map(|shown| (&shown.name, &shown.reason, &shown.path))))
            }
            Ruled::Chose(candidate) => json!(candidate),
            _ => json!(null),
        };
        self.key.seal(json!([state.run_id, decision.by, decision.reason, what, diffs]).to_string().as_bytes())
    }

    /// The approval or the choice that is about to be recorded, with its seal.
    pub fn take_down(
        &self,
        state: &RunState,
        mut decision: Decision,
        choose: Option<u32>,
        redactor: &Redactor,
    ) -> Result<Decided, Fault> {
        // The seal has to be of the words that are recorded.
        decision.reason = decision.reason.map(|reason| redactor.redact(&reason).into_owned());
        let mut decided = state.would_decide(decision, choose)?;
        let diffs = choose.map_or_else(|| vec![&decided.diff[..]], |candidate| forms(state, candidate));
        decided.decision.seal = Some(self.seal(state, &decided.decision, &decided.ruled, &diffs));
        Ok(decided)
    }

    /// Has `renewal` drop each decision that the key cannot vouch for, and seals the others for the diff as it is
    /// renewed. `pending` is one that will be recorded before it. Gives a note on each approval that is dropped.
    pub fn vouch(
        &self,
        renewal: &mut Renewal,
        state: &RunState,
        pending: Option<&Decided>,
    ) -> Result<Vec<Finding>, Fault> {
        let (no_diff, mut notes) = (Change::default().digest(), Vec::new());
        let renewed = renewal.change.as_ref().map_or_else(|| no_diff.clone(), Change::digest);
        // An approval that still matters is of the last attempt, of the tests that came before it, or of no diff.
        let standing =
            state.attempts.last().into_iter().chain(&state.tests).map(|attempt| attempt.change.digest());
        let standing: Vec<&str> = standing.chain([&no_diff[..]]).collect();
        // A rejection allows nothing, so it needs no seal.
        for decided in
            state.decisions.iter().chain(pending).filter(|decided| decided.ruled != Ruled::Rejected)
        {
            let Decided { decision, ruled, seq, .. } = decided;
            let is_sealed_for =
                |diffs: &[&str]| decision.seal == Some(self.seal(state, decision, ruled, diffs));
            let offered =
                if let Ruled::Chose(candidate) = ruled { forms(state, *candidate) } else { Vec::new() };
            let counts = *seq >= self.stored
                || standing.iter().any(|diff| is_sealed_for(&[diff]))
                || (offered.contains(&standing[0]) && is_sealed_for(&offered));
            if counts {
                if !is_sealed_for(&[&no_diff]) {
                    renewal.seals.push((*seq, self.seal(state, decision, ruled, &[&renewed])));
                }
                continue;
            }
            let said = format!(
                "this was not decided with the key, and does not count towards a signature: {}",
                DecisionMade::from(decided)
            );
            match ruled {
                // A renewal leaves one fix, so nobody could be asked to choose again.
                Ruled::Chose(_) => {
                    let hint = "hint: `mendgate verify --patch` with the run's fix.patch signs the chosen fix by itself";
                    return Err(Fault::invalid(codes::UNSEALED_APPROVAL, format!("{said}\n{hint}")));
                }
                Ruled::Allowed(_) => notes.push(Finding::note(codes::UNSEALED_APPROVAL, said)),
                _ => {}
            }
            renewal.void.push(*seq);
        }
        Ok(notes)
    }
}

/// The digests of the diffs that may stand for a candidate once it is chosen.
fn forms(state: &RunState, candidate: u32) -> Vec<&str> {
    state.forms_of_choice(candidate).into_iter().map(|form| form.digest()).collect()
}
