//! The state of a run with several candidates.
//!
//! [`RunState::attempts`] holds those of one candidate, and the others' are put aside here. So the repairer's request,
//! the policies and the proof see one candidate at a time, and none of them can learn of another.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem::take;

use crate::state::Approval;
use crate::text::{clip, count};
use crate::{
    Attempt, Event, Fault, Finding, Mode, Outcome, RunState, SecondOpinion, Status, StoredChange, TestedFix,
    Trigger, Verdict, codes,
};

/// One of a run's independent fixes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Candidate<'a> {
    /// From 1. In `verify` the caller's own change is the first.
    pub number: u32,
    /// What the caller calls it, if it is a rival.
    pub name: Option<&'a str>,
    /// The diff that is compared, once it is proven.
    pub fix: Option<&'a StoredChange>,
    /// Why it is not proven, once the run has given it up.
    pub left_out: Option<String>,
}

/// What belongs to one candidate while the run attends to another.
#[derive(Clone, Debug, Default)]
struct Aside {
    attempts: Vec<Attempt>,
    failed_before_handoff: Vec<(u32, String, Finding)>,
    stall_forgiven: usize,
}

/// The candidate that the run goes on with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub candidate: u32,
    pub by_person: bool,
    /// How many attempts it had made.
    pub attempts: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Contest {
    /// The name and the diff of each candidate after the first, in `verify`.
    pub rivals: Vec<(String, StoredChange)>,
    /// How the run would have ended with each candidate that it gave up.
    pub left_out: BTreeMap<u32, Outcome>,
    pub opinion: Option<SecondOpinion>,
    pub tested_fixes: Vec<TestedFix>,
    /// Whether the last stop before the choice was to show the disagreement.
    pub was_shown: bool,
    pub choice: Option<Choice>,
    turn: Option<u32>,
    aside: BTreeMap<u32, Aside>,
}

impl Attempt {
    pub(crate) fn is_proven(&self) -> bool {
        self.judgement.as_ref().is_some_and(|judgement| judgement.verdict == Verdict::Proven)
    }
}

impl RunState {
    /// The run's candidates; empty unless it has several.
    pub fn candidates(&self) -> Vec<Candidate<'_>> {
        let candidate = |number: u32| Candidate {
            number,
            name: self.rival(number).map(|(name, _)| name.as_str()),
            fix: self.fix_of(number),
            left_out: self.why_left_out(number),
        };
        (1..=self.candidate_count()).filter(|_| self.has_several_candidates()).map(candidate).collect()
    }

    /// The attempts of every candidate, oldest first.
    pub fn all_attempts(&self) -> Vec<&Attempt> {
        let aside = self.contest.aside.values().flat_map(|aside| &aside.attempts);
        let mut all: Vec<&Attempt> = aside.chain(&self.attempts).collect();
        all.sort_by_key(|attempt| attempt.iteration);
        all
    }

    /// What comparing the proven candidates showed.
    pub fn second_opinion(&self) -> Option<&SecondOpinion> {
        self.contest.opinion.as_ref()
    }

    /// The candidate that the run went on with after the comparison.
    pub fn chosen(&self) -> Option<u32> {
        self.contest.choice.map(|choice| choice.candidate)
    }

    /// Whether the run waits for a person to choose among fixes that disagree.
    pub fn awaits_choice(&self) -> bool {
        self.status() == Some(Status::Handoff) && self.contest.was_shown && self.contest.choice.is_none()
    }

    /// An error unless a person's decision is the kind that the run waits for: a candidate, or else an approval.
    pub fn check_decision(&self, choice: Option<u32>) -> Result<(), Fault> {
        let mut proven = self.second_opinion().map(|opinion| opinion.ranking.clone()).unwrap_or_default();
        proven.sort_unstable();
        let hint = format!(
            "hint: `mendgate approve --choose N` goes on with candidate N, which is one of {}; `mendgate show` gives their answers",
            Vec::from_iter(proven.iter().map(u32::to_string)).join(", ")
        );
        let message = match (choice, self.awaits_choice()) {
            (None, false) => return self.to_approve().map(drop),
            (Some(number), true) if proven.contains(&number) => return Ok(()),
            (Some(number), true) => format!("the run has no proven candidate {number}\n{hint}"),
            (None, true) => format!("the proven fixes disagree, so one has to be chosen\n{hint}"),
            (Some(_), false) => {
                "the run is not waiting for a choice among fixes; `mendgate show` says where it stands".into()
            }
        };
        Err(Fault::invalid(codes::BAD_CHOICE, message))
    }

    pub(crate) fn candidate_count(&self) -> u32 {
        match self.task.mode {
            // A stored record may say anything.
            Mode::Fix | Mode::Generate => self.task.contract.candidates.unwrap_or(1),
            _ => count(self.contest.rivals.len() + 1),
        }
        .clamp(1, crate::Contract::MAX_CANDIDATES)
    }

    pub(crate) fn has_several_candidates(&self) -> bool {
        self.candidate_count() > 1
    }

    /// The candidate whose attempts are in [`Self::attempts`].
    pub(crate) fn candidate(&self) -> u32 {
        self.contest.turn.unwrap_or(1)
    }

    pub(crate) fn rival(&self, candidate: u32) -> Option<&(String, StoredChange)> {
        self.contest.rivals.get(candidate.checked_sub(2)? as usize)
    }

    pub(crate) fn attempts_of(&self, candidate: u32) -> &[Attempt] {
        match self.contest.aside.get(&candidate) {
            _ if candidate == self.candidate() => &self.attempts,
            Some(aside) => &aside.attempts,
            None => &[],
        }
    }

    /// The attempt with which `candidate` enters the comparison.
    pub(crate) fn proven_attempt(&self, candidate: u32) -> Option<&Attempt> {
        self.attempts_of(candidate).iter().find(|attempt| attempt.is_proven())
    }

    pub(crate) fn proven_candidates(&self) -> Vec<u32> {
        (1..=self.candidate_count()).filter(|&number| self.proven_attempt(number).is_some()).collect()
    }

    /// What would be shipped of a proven candidate: all of a caller's change, and a repairer's trimmed.
    pub(crate) fn fix_of(&self, candidate: u32) -> Option<&StoredChange> {
        let attempt = self.proven_attempt(candidate)?;
        let proof = attempt.judgement.as_ref()?.proof.as_ref()?;
        Some(if self.task.mode.caller_holds_change() { &attempt.change } else { &proof.fix })
    }

    /// The diffs that may stand for a candidate which a person chose, best first: with its regression test, and without.
    #[doc(hidden)]
    pub fn forms_of_choice(&self, candidate: u32) -> Vec<&StoredChange> {
        let mut forms: Vec<_> =
            self.tested_fix(candidate).into_iter().chain(self.fix_of(candidate)).collect();
        forms.dedup();
        forms
    }

    fn tested_fix(&self, candidate: u32) -> Option<&StoredChange> {
        self.contest.tested_fixes.iter().find(|fix| fix.candidate == candidate).map(|fix| &fix.change)
    }

    /// The run with only the gate runs that had been made when `attempt` was judged. The runs of other candidates
    /// and of the comparison are no part of its proof.
    pub(crate) fn when_judged(&self, attempt: &Attempt) -> Cow<'_, Self> {
        let made = attempt.runs_when_judged;
        let shows_failure = self.baseline.as_ref().is_some_and(|baseline| baseline.failing_run < made);
        if !self.has_several_candidates() || !shows_failure || made >= self.runs.len() {
            return Cow::Borrowed(self);
        }
        let mut then = self.clone();
        then.runs.truncate(made);
        then.runs_by_tree.values_mut().for_each(|ids| ids.retain(|&id| id < made));
        Cow::Owned(then)
    }

    /// What a person should know of the other candidates, and of the comparison.
    pub(crate) fn findings_on_candidates(&self) -> Vec<Finding> {
        let others = self.candidates().into_iter().filter(|other| other.number != self.candidate());
        let left_out = others.filter_map(|Candidate { number, name, left_out, .. }| {
            let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
            let message = format!("candidate {number}{name} is not proven, and is left out: {}", left_out?);
            Some(Finding::note(codes::LEFT_OUT, message))
        });
        let compared = self.second_opinion().into_iter().flat_map(|opinion| opinion.findings.clone());
        compared.chain(self.missing_regression_test()).chain(left_out).collect()
    }

    fn missing_regression_test(&self) -> Option<Finding> {
        let choice = self.contest.choice.filter(|choice| choice.by_person)?;
        let why = match (self.tested_fix(choice.candidate), self.attempts.get(choice.attempts..)?) {
            (None, _) => "none could be written".to_owned(),
            (_, [tested, _, ..]) => {
                format!("the fix was not proven with the one that was written ({})", first_blocker(tested)?)
            }
            _ => return None,
        };
        let message = format!("no test holds the fix to the answer that was chosen, since {why}; add one");
        Some(Finding::note(codes::NO_REGRESSION_TEST, message))
    }

    fn why_left_out(&self, candidate: u32) -> Option<String> {
        let outcome = self.contest.left_out.get(&candidate)?;
        let ended = outcome.findings.iter().find(|finding| finding.blocking).map(|finding| {
            match outcome.triggers.iter().any(|trigger| trigger.name == finding.code) {
                true => format!("it needs a person for `{}`: {finding}", finding.code),
                false => finding.to_string(),
            }
        });
        let last = self.attempts_of(candidate).last().and_then(first_blocker).map(Finding::to_string);
        // Once another candidate is proven, `resume` does not go on with this one.
        let is_final = !self.proven_candidates().is_empty();
        let ended = ended.map(|reason| match reason.rsplit_once("\nhint: ") {
            Some((cause, hint)) if is_final && hint.contains("mendgate resume") => cause.to_owned(),
            _ => reason,
        });
        let reasons = ended.into_iter().chain(last).map(|reason| clip(&reason, 600));
        Some(Vec::from_iter(reasons).join("; "))
    }

    /// The part of the fold that concerns candidates. It comes before the rest.
    pub(crate) fn apply_to_candidates(&mut self, event: &Event) {
        match event {
            Event::RivalBrought { name, change } => self.contest.rivals.push((name.clone(), change.clone())),
            Event::TurnedTo { candidate } => self.turn_to(*candidate),
            Event::LeftOut { candidate, why } => drop(self.contest.left_out.insert(*candidate, why.clone())),
            Event::Compared { opinion, tested_fixes } => {
                self.contest.opinion = Some((**opinion).clone());
                self.contest.tested_fixes = tested_fixes.clone();
            }
            Event::Chosen { candidate, by_person, .. } => self.choose(*candidate, *by_person),
            Event::Finished(outcome) if self.contest.choice.is_none() => {
                let asks = outcome.triggers.iter().any(|trigger| trigger.name == Trigger::FIXES_DISAGREE);
                self.contest.was_shown = asks && self.contest.opinion.is_some();
            }
            // With no fix to show, the run goes on for every candidate.
            Event::Resumed { .. } if self.outcome.is_some() && self.proven_candidates().is_empty() => {
                self.contest.left_out.clear();
            }
            // The failure turned out to be flaky, so a proof needs more passes than the earlier ones had.
            Event::Reproduced(baseline) if self.baseline.as_ref() != Some(&**baseline) => {
                self.doubt_proofs(|_| true);
            }
            Event::Judged { judgement, .. } if judgement.verdict != Verdict::Proven => {
                let failed = self.diff_in_question();
                self.doubt_proofs(|attempt| attempt.change.digest() == failed);
            }
            _ => {}
        }
    }

    fn turn_to(&mut self, candidate: u32) {
        let leaving = Aside {
            attempts: take(&mut self.attempts),
            failed_before_handoff: take(&mut self.failed_before_handoff),
            stall_forgiven: self.stall_forgiven,
        };
        let left = self.contest.turn.replace(candidate).unwrap_or(1);
        self.contest.aside.insert(left, leaving);
        let coming = self.contest.aside.remove(&candidate).unwrap_or_default();
        self.attempts = coming.attempts;
        self.failed_before_handoff = coming.failed_before_handoff;
        self.stall_forgiven = coming.stall_forgiven;
    }

    fn choose(&mut self, candidate: u32, by_person: bool) {
        self.turn_to(candidate);
        self.contest.choice = Some(Choice { candidate, by_person, attempts: self.attempts.len() });
        if !by_person {
            return;
        }
        let settled: Vec<Trigger> = self.second_opinion().map(SecondOpinion::triggers).unwrap_or_default();
        self.allowed.extend(settled);
        // What a person allowed for this fix, they need not allow again because it gains a test.
        let forms = self.forms_of_choice(candidate);
        let for_each_form = |given: &Approval| {
            let again = |form: &&StoredChange| Approval { diff: form.digest().to_owned(), ..given.clone() };
            forms.iter().map(again).collect::<Vec<_>>()
        };
        let carried: Vec<Approval> = self.standing_approvals().flat_map(for_each_form).collect();
        self.approvals.extend(carried);
    }

    /// Has other candidates judged again, where what the run has learnt since may overturn their proofs.
    fn doubt_proofs(&mut self, is_in_doubt: impl Fn(&Attempt) -> bool) {
        if self.contest.opinion.is_none() {
            let last = self.contest.aside.values_mut().filter_map(|aside| aside.attempts.last_mut());
            last.filter(|last| last.is_proven() && is_in_doubt(last)).for_each(|last| last.judgement = None);
        }
    }
}

fn first_blocker(attempt: &Attempt) -> Option<&Finding> {
    attempt.judgement.as_ref()?.findings.iter().find(|finding| finding.blocking)
}
