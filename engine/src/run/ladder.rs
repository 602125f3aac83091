//! The repairers that a budget may pick from, and which one is at work. The pick itself is the policy's.

use mendgate_policy as wit;

use super::Run;
use super::policy_input::fact;
use crate::Step;
use crate::extra::REPAIRER;
use crate::text::{clip, name_many};

/// The extra fact that tells a handoff how many repairers are listed after the one that made the last attempt.
const REPAIRERS_LEFT: &str = "repairers-left";
/// The name and the kind of an embedder's own repairer.
const CUSTOM: &str = "custom";

impl Run {
    /// Each repairer of the run, by its place in the contract. There is none where the caller makes the attempts.
    fn listed_repairers(&self) -> Vec<wit::Repairer> {
        let (task, entry) = (&self.state.task, |name, kind: &str| wit::Repairer {
            name,
            kind: kind.to_owned(),
            extra: Vec::new(),
        });
        match &self.world.repairer {
            _ if task.mode.caller_holds_change() => Vec::new(),
            Some(repairer) if repairer.follows_the_contract() => {
                let named = task.contract.repairer_names().into_iter().zip(task.contract.each_repairer());
                named.map(|(name, settings)| entry(name, settings.kind())).collect()
            }
            _ => vec![entry(CUSTOM.to_owned(), CUSTOM)],
        }
    }

    /// The places of those that can be asked at `step`.
    fn places_on_offer(&self, step: Step, candidate: u32) -> Vec<usize> {
        let (task, listed) = (&self.state.task, self.listed_repairers());
        if listed.len() < 2 {
            return Vec::from_iter(0..listed.len());
        }
        if !task.has_ladder() {
            return vec![task.contract.turn_of(candidate)];
        }
        // The search only makes small edits, so it writes no plan, test or feature.
        let must_write = matches!(step, Step::Plan | Step::Tests | Step::Draft);
        let is_able = |place: &usize| !(must_write && task.contract.each_repairer()[*place].is_search());
        (0..listed.len()).filter(is_able).collect()
    }

    /// What a budget is offered at `step`.
    pub(super) fn repairers_on_offer(&self, step: Step) -> Vec<wit::Repairer> {
        let listed = self.listed_repairers();
        let places = self.places_on_offer(step, self.state.candidate());
        places.into_iter().map(|place| listed[place].clone()).collect()
    }

    /// The names of those on offer that are listed after `picked`.
    pub(super) fn repairers_after(&self, picked: Option<&str>, step: Step) -> Vec<String> {
        let names = self.repairers_on_offer(step).into_iter().map(|repairer| repairer.name);
        names.skip_while(|name| Some(name.as_str()) != picked).skip(1).collect()
    }

    /// The name that `decision` picks, if it has a choice at `step`. An error if it names none that can be asked.
    pub(super) fn pick_in(
        &self,
        decision: &wit::BudgetDecision,
        step: Step,
    ) -> Result<Option<String>, String> {
        let goes_on = decision.action == wit::BudgetAction::Proceed && step.asks_a_repairer();
        let Some(name) = wit::Fact::find(&decision.extra, REPAIRER).filter(|_| goes_on) else {
            return Ok(None);
        };
        let (listed, offered) = (self.listed_repairers(), self.repairers_on_offer(step));
        let is_among = |all: &[wit::Repairer]| all.iter().any(|repairer| repairer.name == name);
        if is_among(&offered) {
            Ok(Some(name.to_owned()))
        } else if offered.is_empty() || (self.state.has_several_candidates() && is_among(&listed)) {
            // One policy serves runs in which the repairer is not its to choose, too.
            Ok(None)
        } else {
            Err(format!(
                "picked the repairer `{}`, and at step `{}` can pick only {}; `name` in an entry of `repairers` \
                 sets what it is called",
                clip(&self.world.redactor.redact(name), 100),
                step.as_str(),
                name_many(offered.iter().map(|repairer| &repairer.name)),
            ))
        }
    }

    /// The place of the repairer that works on `candidate` now: the one that a budget picked, or else the one that
    /// made the last attempt, or else the first.
    pub(super) fn repairer_at_work(&self, candidate: u32) -> usize {
        let (listed, step) =
            (self.listed_repairers(), self.state.step.map_or(Step::Repair, |(step, _)| step));
        let places = self.places_on_offer(step, candidate);
        let last = self.state.attempts.last().and_then(|attempt| attempt.repairer.as_ref());
        let name = self.allowance.repairer.as_ref().or(last);
        let named = places.iter().find(|place| Some(&listed[**place].name) == name);
        named.or(places.first()).copied().unwrap_or(0)
    }

    /// Its name; `None` where the caller makes the attempts.
    pub(super) fn name_of_repairer_at_work(&self) -> Option<String> {
        let place = self.repairer_at_work(self.state.candidate());
        self.listed_repairers().into_iter().nth(place).map(|repairer| repairer.name)
    }

    /// For a handoff policy, which need not stop for a repairer that is stuck while another is yet to try.
    pub(super) fn repairers_left(&self) -> Option<wit::Fact> {
        let last = self.state.attempts.last()?.repairer.as_ref()?;
        let offered = self.repairers_on_offer(Step::Repair);
        let left = offered.iter().rev().position(|repairer| repairer.name == *last)?;
        (left > 0).then(|| fact(REPAIRERS_LEFT, left.to_string()))
    }
}
