//! Asking the handoff policies whether to stop for a person.

use mendgate_policy as wit;
use mendgate_runtime::Sources;

use super::reader::Reader;
use super::{Flow, Run, policy_input};
use crate::text::clip;
use crate::{Attempt, Change, Diagnosis, Entry, Event, Fact, Outcome, Step, Trigger};

impl Run {
    /// Stops the run if `request` fires a trigger that no person has allowed.
    pub(super) fn hand_off(&mut self, step: Step, request: wit::HandoffRequest) -> Flow {
        let fired = self.ask_handoffs(step, request, &Sources::new())?;
        self.require_approval(fired)
    }

    /// Asks about the commands of a run that is past its plan, since an imposed policy may have joined it later.
    pub(super) fn hand_off_plan_again(&mut self) -> Flow {
        if !self.world.policies.handoffs.iter().any(|policy| policy.imposed) {
            return Ok(());
        }
        let request = policy_input::plan(&self.state, &self.world.redactor);
        let mut fired = self.ask_handoffs(Step::Plan, request, &Sources::new())?;
        // The commands never change, so an approval of them holds whichever diff it was given with.
        let was_approved =
            |trigger: &Trigger| self.state.approvals.iter().any(|given| given.trigger.has_reason_of(trigger));
        fired.retain(|trigger| trigger.imposed && !was_approved(trigger));
        self.require_approval(fired)
    }

    pub(super) fn hand_off_reply(&mut self, attempt: &Attempt) -> Flow {
        let said = attempt.reply.escalation.clone();
        let escalation = said.map(|said| wit::Escalation { kind: said.kind, message: said.message });
        self.hand_off(Step::Repair, wit::HandoffRequest { escalation, ..Default::default() })
    }

    pub(super) fn hand_off_diagnosis(&mut self, diagnosis: &Diagnosis) -> Flow {
        let request =
            wit::HandoffRequest { diagnosis: Some(policy_input::diagnosis(diagnosis)), ..Default::default() };
        let mut fired = self.ask_handoffs(Step::Diagnose, request, &Sources::new())?;
        // The gate has run again since a person was asked, so the reason may quote another port or temporary path.
        // If the failure has the same fingerprint, it is still the reason that they allowed.
        for trigger in &mut fired {
            let shown = self.state.standing_approvals().find(|approval| {
                approval.trigger.name == trigger.name
                    && approval.failure.as_ref() == Some(&diagnosis.fingerprint)
            });
            if let Some(approval) = shown {
                *trigger = approval.trigger.clone();
            }
        }
        self.require_approval(fired)
    }

    /// Goes on if a person has allowed all of `fired`, and records that. Otherwise the run stops for one.
    pub(super) fn require_approval(&mut self, fired: Vec<Trigger>) -> Flow {
        let (mut allowed, waiting): (Vec<_>, Vec<_>) =
            fired.into_iter().partition(|trigger| self.state.allows(trigger));
        if !waiting.is_empty() {
            return Err(Outcome::handoff(waiting));
        }
        allowed.retain(|trigger| !self.state.allowed.contains(trigger));
        if !allowed.is_empty() {
            self.emit(Event::Allowed { triggers: allowed })?;
        }
        Ok(())
    }

    pub(super) fn triggers_for_change(
        &mut self,
        step: Step,
        reader: &Reader,
        change: &Change,
    ) -> Flow<Vec<Trigger>> {
        let shown = self.world.redactor.redact_contents(change);
        let mut sources = Sources::from([("diff".to_owned(), shown.to_patch().into())]);
        for (path, file) in shown.files() {
            let sides = [("before", &file.before), ("after", &file.after)];
            let named = |(side, entry): (&str, &Option<Entry>)| {
                Some((format!("{side}:{path}"), entry.as_ref()?.bytes.clone()))
            };
            sources.extend(sides.into_iter().filter_map(named));
        }
        self.ask_handoffs(
            step,
            wit::HandoffRequest { files: reader.describe(&shown), ..Default::default() },
            &sources,
        )
    }

    fn ask_handoffs(
        &mut self,
        step: Step,
        request: wit::HandoffRequest,
        sources: &Sources,
    ) -> Flow<Vec<Trigger>> {
        let facts = policy_input::run(&self.state, &self.world.redactor);
        let mut request = wit::HandoffRequest {
            step: step.as_str().to_owned(),
            attempts: policy_input::attempts(&self.state),
            ..request
        };
        let mut fired = Vec::new();
        for policy in self.world.policies.handoffs.clone() {
            request.run = policy.view_of(&facts);
            let triggers = self.ask_policy(&policy, step, &request, sources)?;
            fired.extend(triggers.into_iter().map(|said| Trigger {
                imposed: policy.imposed,
                extra: Fact::accept(&said.extra, &self.world.redactor),
                ..Trigger::new(&said.name, clip(&said.reason, 2000)).at(said.path, said.line)
            }));
        }
        Ok(fired)
    }
}
