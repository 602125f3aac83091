//! What a person decides about a run that waits, and how the run remembers it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::state::Approval;
use crate::text::name_many;
use crate::{
    Event, Fault, Finding, Record, RunState, Stage, Status, Store, StoredChange, Trigger, codes,
    lines_changed,
};

/// The longest name, and the longest reason.
const NAME_BYTES: usize = 200;
const REASON_BYTES: usize = 4000;

/// Who decides, why, and about what. The name is recorded as it is given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Decision {
    /// The person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Their reason. A rejection needs one, and the next attempt is told it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The digest of the diff that they read. If another diff waits, nothing is decided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The triggers that they approve; if empty, all that wait.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub triggers: Vec<String>,
    /// They read a plan. If the run waits for anything else by now, nothing is decided. It is not serialised.
    #[serde(skip)]
    pub plan_only: bool,
    /// Shows a host which signs verdicts that it took this decision down itself.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seal: Option<String>,
}

impl Decision {
    /// A decision of this person.
    pub fn by(person: impl Into<String>) -> Self {
        Self { by: Some(person.into()), ..Self::default() }
    }

    /// The person, or `a person` if none was named.
    pub fn person(&self) -> &str {
        self.by.as_deref().unwrap_or("a person")
    }

    /// Fails if its name or its reason cannot be recorded.
    pub fn validate(&self) -> Result<(), Fault> {
        let is_a_name = |name: &str| {
            !name.trim().is_empty() && name.len() <= NAME_BYTES && !name.contains(char::is_control)
        };
        if !self.by.as_deref().is_none_or(is_a_name) {
            let message =
                format!("the person's name must be one line of 1 to {NAME_BYTES} bytes; check `--by`");
            return Err(Fault::invalid(codes::BAD_DECISION, message));
        }
        if self.reason.as_ref().is_some_and(|reason| reason.len() > REASON_BYTES) {
            let message = format!("the reason is longer than {REASON_BYTES} bytes; shorten it");
            return Err(Fault::invalid(codes::BAD_DECISION, message));
        }
        Ok(())
    }
}

/// What a decision came to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ruled {
    /// The plan was approved.
    Plan,
    /// These triggers were allowed, each for the reason that was shown.
    Allowed(Vec<Trigger>),
    /// This candidate was chosen.
    Chose(u32),
    /// What waited was turned down.
    Rejected,
}

/// A decision in a run's record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decided {
    /// The [`Record::seq`] of its event.
    pub seq: u64,
    /// When it was recorded.
    pub time: Option<String>,
    /// Who decided, and why.
    pub decision: Decision,
    /// What they decided.
    pub ruled: Ruled,
    /// The digest of the diff that waited.
    pub diff: String,
    /// The attempt that waited, if one did.
    pub(crate) attempt: Option<(u32, StoredChange)>,
}

impl Decided {
    /// Who rejected it and why, as a sentence.
    fn objection(&self) -> String {
        let reason = self.decision.reason.as_deref().unwrap_or_default();
        format!("{} rejected it: {reason}", self.decision.person())
    }

    pub(crate) fn finding(&self) -> Finding {
        Finding::blocker(codes::REJECTED_BY_PERSON, self.objection())
    }
}

impl RunState {
    /// The triggers that approving with `decision` would allow; none for a plan. An error if the run waits for
    /// no approval, or for that of another diff or other triggers.
    pub(crate) fn allowed_by(&self, decision: &Decision, choose: Option<u32>) -> Result<Vec<Trigger>, Fault> {
        self.check_decision(choose)?;
        let waiting = self.to_approve()?;
        self.check_subject(decision, choose)?;
        if let Some(name) = decision.triggers.iter().find(|name| !waiting.contains(name)) {
            let those = if waiting.is_empty() { "its plan".to_owned() } else { name_many(&waiting) };
            let message =
                format!("the run does not wait for `{name}`, but for {those}; nothing was approved");
            return Err(Fault::invalid(codes::BAD_DECISION, message));
        }
        let is_meant =
            |shown: &&Trigger| decision.triggers.is_empty() || decision.triggers.contains(&shown.name);
        Ok(self.outcome.iter().flat_map(|outcome| &outcome.triggers).filter(is_meant).cloned().collect())
    }

    /// What approving with `decision`, or choosing, would put on record next. An error if it would be refused.
    #[doc(hidden)]
    pub fn would_decide(&self, decision: Decision, choose: Option<u32>) -> Result<Decided, Fault> {
        let ruled = match (choose, self.allowed_by(&decision, choose)?) {
            (Some(candidate), _) => Ruled::Chose(candidate),
            (None, triggers) if triggers.is_empty() => Ruled::Plan,
            (None, triggers) => Ruled::Allowed(triggers),
        };
        Ok(Decided {
            seq: self.records,
            time: None,
            decision,
            ruled,
            diff: self.diff_decided_on(choose),
            attempt: None,
        })
    }

    /// An error unless `decision` can reject what the run waits for.
    pub fn check_rejection(&self, decision: &Decision) -> Result<(), Fault> {
        self.to_approve()?;
        self.check_subject(decision, None)?;
        let message = match &decision.reason {
            _ if !decision.triggers.is_empty() => "a diff is rejected whole; name no trigger",
            Some(reason) if !reason.trim().is_empty() => return Ok(()),
            _ => "a rejection needs a reason, which the next attempt is told; give one with `--reason`",
        };
        Err(Fault::invalid(codes::BAD_DECISION, message))
    }

    /// The digest of the diff that waits, or of the one that is chosen.
    fn diff_decided_on(&self, choose: Option<u32>) -> String {
        let chosen = choose.and_then(|candidate| self.fix_of(candidate));
        chosen.map_or_else(|| self.diff_in_question(), |fix| fix.digest().to_owned())
    }

    /// An error if `decision` is malformed, or is about something else than what waits.
    fn check_subject(&self, decision: &Decision, choose: Option<u32>) -> Result<(), Fault> {
        decision.validate()?;
        if decision.plan_only && self.status() != Some(Status::AwaitingApproval) {
            let message = "the run no longer waits for its plan but for a trigger, so nothing was decided; \
                           `mendgate show` says which";
            return Err(Fault::invalid(codes::OTHER_DIFF, message));
        }
        let waiting = self.diff_decided_on(choose);
        match &decision.digest {
            Some(read) if !read.trim().eq_ignore_ascii_case(&waiting) => Err(Fault::invalid(
                codes::OTHER_DIFF,
                "the diff that waits does not have that digest, so nothing was decided; `mendgate show` has the \
                 diff and its digest",
            )),
            _ => Ok(()),
        }
    }

    /// The rejection of the open attempt: of that attempt itself, or of an earlier one with the same diff.
    pub(crate) fn rejection_of_open_attempt(&self, store: &dyn Store) -> Option<&Decided> {
        let open = self.open_attempt()?;
        let lines = |change: &StoredChange| change.load(store).ok().as_ref().map(lines_changed);
        self.decisions.iter().filter(|decided| decided.ruled == Ruled::Rejected).rfind(|rejection| {
            let Some((iteration, rejected)) = &rejection.attempt else { return false };
            // On a base that has moved since, the same edit has another digest.
            let is_moved = || rejection.seq < self.renewed_at && lines(rejected) == lines(&open.change);
            *iteration == open.iteration
                || (!open.change.is_empty() && (*rejected == open.change || is_moved()))
        })
    }

    /// The part of the fold that concerns decisions. It comes first, while the state is what the person saw.
    pub(crate) fn apply_to_decisions(&mut self, record: &Record) {
        let (ruled, decision) = match &record.event {
            Event::Approved { triggers, decision, .. } if triggers.is_empty() => (Ruled::Plan, decision),
            Event::Approved { triggers: names, decision, .. } => {
                let shown = self.outcome.iter().flat_map(|outcome| &outcome.triggers);
                let allowed = shown.filter(|trigger| names.contains(&trigger.name));
                (Ruled::Allowed(allowed.cloned().collect()), decision)
            }
            Event::Chosen { candidate, by_person: true, decision } => (Ruled::Chose(*candidate), decision),
            Event::Rejected { decision } => (Ruled::Rejected, decision),
            _ => return,
        };
        let decided = Decided {
            seq: record.seq,
            time: record.time.clone(),
            decision: decision.clone(),
            ruled,
            diff: match &record.event {
                Event::Approved { diff, .. } => diff.clone(),
                Event::Chosen { candidate, .. } => self.diff_decided_on(Some(*candidate)),
                _ => self.diff_in_question(),
            },
            attempt: self.open_attempt().map(|open| (open.iteration, open.change.clone())),
        };
        match &decided.ruled {
            Ruled::Allowed(triggers) => self.approvals.extend(triggers.iter().map(|trigger| Approval {
                trigger: trigger.clone(),
                diff: decided.diff.clone(),
                failure: self.last_failure.clone(),
                decision: decided.seq,
            })),
            Ruled::Rejected if self.rejection_ends_the_run() => self.ended_by = Some(decided.finding()),
            Ruled::Rejected if decided.attempt.is_none() => {
                let stage = if self.tests.take().is_some() { Stage::Tests } else { Stage::Plan };
                self.design.take_if(|_| stage == Stage::Plan);
                self.declined.push((stage, decided.objection()));
            }
            _ => {}
        }
        self.decisions.push(decided);
    }

    /// Whether a person's rejection has ended the run for good.
    pub fn is_ended_by_a_person(&self) -> bool {
        self.ended_by.is_some()
    }

    /// Whether nothing that waits can be asked for again, as an attempt can, or a plan or tests that a repairer wrote.
    pub fn rejection_ends_the_run(&self) -> bool {
        let is_written = self.tests.is_some() || self.design.is_some();
        let waits_before_attempts = is_written && self.baseline.is_none() && self.all_attempts().is_empty();
        let gets_another_try = self.open_attempt().is_some() || waits_before_attempts;
        !gets_another_try || self.awaits_choice() || self.task.mode.has_one_attempt()
    }
}
