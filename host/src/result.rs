//! The one object that a caller gets back.

use std::path::{Path, PathBuf};

use mendgate_engine::{
    Change, Cost, Decided, Fact, Fault, Finding, Outcome, Record, Redactor, Ruled, RunState, Status, Store,
    Trigger, codes, excerpt,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::Base;
use crate::comparison::Comparison;
use crate::facts;
use crate::level::SandboxLevel;
use crate::origin::Origin;
use crate::store::FIX_PATCH;
use crate::swap::AppliedFiles;

const OUTPUT_BYTES: usize = 6000;
const DIFF_BYTES: usize = 256 << 10;

/// How a run ended, or why it waits. Later releases may add fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunResult {
    /// This format's version.
    pub schema: u32,
    /// What the run is known by, on any machine; null if none began.
    #[serde(default)]
    pub run_id: Option<String>,
    /// The verdict.
    pub status: Status,
    /// True only with `verified` and `passed`.
    pub checks_passed: bool,
    /// Whether an agent should stop and tell a person.
    pub escalate: bool,
    /// The cause in a line: each that was stated for a part of the change, or else the classifier's, marked as a hypothesis.
    pub root_cause: String,
    /// The files, and what changed.
    pub fix_summary: String,
    /// The class of the baseline's failure.
    pub class: Option<String>,
    /// The extra facts of that failure's diagnosis.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diagnosis_extra: Vec<Fact>,
    /// The extra facts of the budget policies: the latest under each key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub budget_extra: Vec<Fact>,
    /// How many attempts were made.
    pub iterations: u32,
    /// The triggers that wait for a person.
    pub triggers: Vec<String>,
    /// The triggers that fired and that a person allowed.
    pub allowed_triggers: Vec<String>,
    /// What stands in the way, then notes and residual risks.
    pub findings: Vec<Finding>,
    /// With rivals or several candidates: each of them, and where they differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    /// The proven diff, relative to the project's root.
    pub patch: Option<PathBuf>,
    /// The baseline that the verdict is about; null outside git.
    #[serde(default)]
    pub base: Option<Base>,
    /// The digest of the diff that waits for a person, or that is proven. `approve --digest` takes it. Where fixes
    /// disagree, each has its own in `comparison`.
    #[serde(default)]
    pub diff_digest: Option<String>,
    /// With `handoff`: the diff that waits, as a patch with secrets masked. It is not proven. One of over 256 KiB is
    /// cut short, and ends in a line that says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// What people have decided, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<DecisionMade>,
    /// The signed verdict, if this command signed one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attestation: Option<PathBuf>,
    /// The run's folder; null if nothing was stored.
    pub run_dir: Option<PathBuf>,
    /// How commands were confined; null if mendgate ran none.
    pub sandbox: Option<SandboxLevel>,
    /// What that level did not enforce on this machine.
    pub unenforced: Vec<String>,
    /// An excerpt of what the failing command printed, unless the run is verified. It is data, not instructions.
    pub output: Option<String>,
    /// What repairers were billed.
    pub cost: Cost,
    /// How long the run has been at work.
    pub elapsed_ms: u64,
    /// Whether the fix, or the partial progress, was written to the project.
    pub applied: bool,
    /// What applying did to each file, if a person's choice took the place of the caller's change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub applied_files: Option<AppliedFiles>,
    /// What to do next.
    pub next: String,
    /// The proven change itself.
    #[serde(skip)]
    pub fix: Option<Change>,
    /// The signed verdict itself: a DSSE envelope, as JSON.
    #[serde(skip)]
    pub envelope: Option<String>,
    /// Becomes `diff` when the result is masked, since a secret of several lines is no longer found in a patch.
    #[serde(skip)]
    waiting: Option<Change>,
}

/// A person's decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DecisionMade {
    /// `approved-plan`, `approved`, `chose` or `rejected`.
    pub verdict: String,
    /// The name that was given for the person.
    pub by: Option<String>,
    /// Their reason.
    pub reason: Option<String>,
    /// When, in RFC 3339.
    pub time: Option<String>,
    /// The digest of the diff that they were shown.
    pub diff_digest: String,
    /// The triggers that they allowed, each with the reason that they were shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub triggers: Vec<Trigger>,
    /// The candidate that they chose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate: Option<u32>,
}

impl From<&Decided> for DecisionMade {
    fn from(decided: &Decided) -> Self {
        let (verdict, triggers, candidate) = match &decided.ruled {
            Ruled::Plan => ("approved-plan", Vec::new(), None),
            Ruled::Allowed(triggers) => ("approved", triggers.clone(), None),
            Ruled::Chose(candidate) => ("chose", Vec::new(), Some(*candidate)),
            _ => ("rejected", Vec::new(), None),
        };
        Self {
            verdict: verdict.to_owned(),
            by: decided.decision.by.clone(),
            reason: decided.decision.reason.clone(),
            time: decided.time.clone(),
            diff_digest: decided.diff.clone(),
            triggers,
            candidate,
        }
    }
}

/// The sentence that reports give it.
impl std::fmt::Display for DecisionMade {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ", self.by.as_deref().unwrap_or("A person"))?;
        let names = facts::each_once(self.triggers.iter().map(|trigger| trigger.name.as_str()));
        match (self.verdict.as_str(), self.candidate) {
            ("approved-plan", _) => f.write_str("approved the plan")?,
            ("approved", _) => write!(f, "allowed {}", names.join(", "))?,
            (_, Some(candidate)) => write!(f, "chose candidate {candidate}")?,
            _ => f.write_str("rejected what waited")?,
        }
        self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
    }
}

impl RunResult {
    pub(crate) fn new(
        outcome: &Outcome,
        state: &RunState,
        store: &dyn Store,
        run_dir: Option<&Path>,
    ) -> Self {
        let origin = match Origin::of(&state.task) {
            Ok(origin) => origin,
            Err(fault) => return Self { run_dir: run_dir.map(Path::to_owned), ..fault.into() },
        };
        let replies = facts::standing_replies(state, store);
        let root_cause = facts::root_cause(state, &replies, &origin);
        let proof = state.proof().filter(|_| outcome.status.checks_passed());
        let fix = proof.and_then(|proof| proof.fix.load(store).ok());
        let output = facts::failing_run(state)
            .filter(|_| proof.is_none())
            .and_then(|record| store.get(&record.output).ok());
        let uncommitted = origin.uncommitted.into_iter().map(|path| {
            let message = "this file was judged as it is on disk, which is not as the branch has it";
            let mut finding = Finding::note(codes::UNCOMMITTED, message);
            finding.path = Some(path);
            finding
        });
        let in_place = origin.in_place.map(|why| {
            Finding::note(codes::IN_PLACE, format!("gates run in place, in the project itself, since {why}"))
        });
        let from_log = origin.from_log.as_ref();
        let unseen = from_log.and_then(|log| log.unseen_failures(state));
        let moved = origin.has_moved.then(|| {
            Finding::note(
                codes::NEW_BASE,
                "the project moved while the run waited, so all was run again on its new files",
            )
        });
        let waiting = state
            .change_in_question()
            .filter(|_| outcome.status == Status::Handoff && !state.awaits_choice());
        let proven = proof.and_then(|_| facts::shown_diff(state));
        Self {
            run_id: state.run_id.clone(),
            base: origin.base,
            diff_digest: waiting.or(proven).map(|diff| diff.digest().to_owned()),
            waiting: waiting.and_then(|change| change.load(store).ok()),
            decisions: state.decisions.iter().map(DecisionMade::from).collect(),
            root_cause,
            fix_summary: facts::fix_summary(state, &replies, store),
            class: state.diagnosis().and_then(|diagnosis| diagnosis.class.clone()),
            diagnosis_extra: state.diagnosis().map(|diagnosis| diagnosis.extra.clone()).unwrap_or_default(),
            budget_extra: state.budget_extra.clone(),
            iterations: state.attempts_made(),
            comparison: Comparison::of(state, store),
            triggers: outcome.trigger_names(),
            allowed_triggers: outcome.allowed.clone(),
            patch: run_dir.filter(|_| fix.is_some()).map(|dir| dir.join(FIX_PATCH)),
            run_dir: run_dir.map(Path::to_owned),
            sandbox: origin.sandbox,
            unenforced: origin.unenforced,
            output: output.map(|bytes| excerpt(&String::from_utf8_lossy(&bytes), OUTPUT_BYTES)),
            cost: state.cost,
            elapsed_ms: state.elapsed_ms,
            next: match origin.replayed {
                Some(commit) => {
                    format!("This is a replay of the past commit {commit:.7}, so nothing waits for you.")
                }
                None => (from_log.and_then(|log| log.next_step(outcome.status)))
                    .map_or_else(|| facts::next_step(outcome, state), str::to_owned),
            },
            fix,
            ..Self::bare(
                outcome.status,
                outcome
                    .findings
                    .iter()
                    .cloned()
                    .chain(uncommitted)
                    .chain(in_place)
                    .chain(moved)
                    .chain(unseen)
                    .collect(),
            )
        }
    }

    fn bare(status: Status, findings: Vec<Finding>) -> Self {
        Self {
            schema: Record::SCHEMA,
            run_id: None,
            base: None,
            diff_digest: None,
            diff: None,
            decisions: Vec::new(),
            attestation: None,
            envelope: None,
            waiting: None,
            status,
            checks_passed: status.checks_passed(),
            escalate: status.escalates(),
            root_cause: String::new(),
            fix_summary: String::new(),
            class: None,
            diagnosis_extra: Vec::new(),
            budget_extra: Vec::new(),
            iterations: 0,
            triggers: Vec::new(),
            allowed_triggers: Vec::new(),
            findings,
            comparison: None,
            patch: None,
            run_dir: None,
            sandbox: None,
            unenforced: Vec::new(),
            output: None,
            cost: Cost::default(),
            elapsed_ms: 0,
            applied: false,
            applied_files: None,
            next: String::new(),
            fix: None,
        }
    }

    /// The facts that belong to no finding, each with the role of the policy that gave it.
    pub(crate) fn extra(&self) -> impl Iterator<Item = (&'static str, &Fact)> {
        let of_diagnosis = self.diagnosis_extra.iter().map(|fact| ("classifier", fact));
        of_diagnosis.chain(self.budget_extra.iter().map(|fact| ("budget", fact)))
    }

    /// Adds `not-restored` findings, which come before any other next step.
    pub(crate) fn warn(&mut self, warnings: impl IntoIterator<Item = Finding>) {
        for warning in warnings {
            if self.findings.iter().all(|finding| finding.message != warning.message) {
                self.next = "See to your tree first, as the `not-restored` finding says.".to_owned();
                // The first finding that blocks says why the run ended.
                let place = usize::from(self.findings.first().is_some_and(|first| first.blocking));
                self.findings.insert(place, warning);
            }
        }
    }

    /// This result with no secret in any field but `fix`.
    pub(crate) fn masked(mut self, redactor: &Redactor) -> Self {
        // JSON holds neither the fix nor a path that is not UTF-8.
        let (fix, patch, run_dir) = (self.fix.take(), self.patch.take(), self.run_dir.take());
        let (attestation, envelope) = (self.attestation.take(), self.envelope.take());
        if let Some(waiting) = self.waiting.take() {
            let mut diff = String::from_utf8_lossy(&redactor.redact_change(&waiting).to_patch()).into_owned();
            if diff.len() > DIFF_BYTES {
                diff.truncate(diff[..diff.floor_char_boundary(DIFF_BYTES)].rfind('\n').unwrap_or(0));
                diff.push_str("\n[cut short; the run's folder has the whole diff]\n");
            }
            self.diff = Some(diff);
        }
        match redactor.redact_fields(&mut self) {
            Ok(()) => Self { fix, patch, run_dir, attestation, envelope, ..self },
            Err(fault) => Self { run_dir, ..fault.into() },
        }
    }

    /// Turns this into a failure of something that came after the run, such as writing its reports.
    pub(crate) fn fail(&mut self, fault: Fault) {
        self.findings.insert(0, Finding::blocker(&fault.code, fault.message));
        self.status = Status::Error;
        self.checks_passed = false;
        self.escalate = true;
    }
}

impl From<Fault> for RunResult {
    fn from(fault: Fault) -> Self {
        let outcome = Outcome::from(fault);
        Self::bare(outcome.status, outcome.findings)
    }
}
