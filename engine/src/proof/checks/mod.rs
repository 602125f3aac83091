//! The checks. Each is one file with a function `check`, and stands once in [`PROOF`].
//!
//! A check never sees approvals. It says what it found, and the [`Prover`](super::Prover) decides what follows.

mod comparable;
mod control;
mod damage;
mod early_triggers;
mod hidden_failure;
mod ignored_imports;
mod installed;
pub(super) mod inversion;
mod lost_tests;
mod nearby_inputs;
mod old_tests;
pub(super) mod original_tests;
mod read_results;
mod regressions;
pub(super) mod repeats;
pub(crate) mod reproduced;
mod rewritten_tests;
mod scope;
mod shown;
mod skipped_tests;
mod spoiled_tests;
mod tampering;
mod test_order;
mod tests_alone;
mod triggers;
pub(super) mod trimming;
mod unmoved;
mod unrun_tools;
mod untested_lines;

use super::reproduction::Shown;
use super::{Case, Need};
use crate::{Baseline, Finding, Mode, Outcome, Step, Trigger, Verdict};

macro_rules! check {
    ($point:ident, $phase:ident, $file:ident) => {
        check!($point, $phase, $file, Always)
    };
    ($point:ident, $phase:ident, $file:ident, $when:ident) => {
        Check {
            name: stringify!($file),
            point: Point::$point,
            phase: Phase::$phase,
            when: When::$when,
            run: $file::check,
        }
    };
}

/// Names the list of checks and what they ask for. Raise it with any change after which an earlier proof's record
/// would not satisfy the list; such proofs then get the audit of their results alone.
pub(super) const CHECKS_VERSION: u32 = 3;

/// What `verified` and `passed` mean.
pub(crate) const PROOF: &[Check] = &[
    // 1. The target failed on the baseline.
    check!(Reproduced, Read, reproduced, Mending),
    check!(Reproduced, Confirm, control, Mending),
    check!(Reproduced, Confirm, unmoved),
    // 2. Every test that failed now passes, again and again.
    check!(Mended, Prove, repeats, Mending),
    // 3. Every test that passed still passes.
    check!(NoRegression, Gates, comparable, NothingToMend),
    check!(NoRegression, Gates, regressions),
    check!(NoRegression, Gates, lost_tests),
    check!(NoRegression, Gates, read_results),
    check!(NoRegression, Prove, installed, UnderCheck),
    // 4. The diff is in scope, and only adds to the tests.
    check!(TestsIntact, Read, scope),
    check!(TestsIntact, Read, tampering),
    check!(TestsIntact, Gates, tests_alone, Mending),
    check!(TestsIntact, Prove, original_tests),
    check!(TestsIntact, Prove, old_tests),
    check!(TestsIntact, Prove, unrun_tools, UnderCheck),
    check!(TestsIntact, Prove, spoiled_tests, Mending),
    check!(TestsIntact, Prove, rewritten_tests),
    check!(TestsIntact, Prove, ignored_imports),
    // 5. A test covers the fix.
    check!(Covered, Gates, shown, NothingToMend),
    check!(Covered, Prove, inversion, Mending),
    check!(Covered, Prove, skipped_tests),
    check!(Covered, Prove, untested_lines),
    // 6. Unrelated hunks are set apart, and no code is damaged.
    check!(Minimal, Trim, trimming, OutsideCheck),
    check!(Minimal, Trim, damage),
    // 7. No trigger fired that a person has not allowed.
    check!(Approved, Read, early_triggers),
    check!(Approved, Prove, hidden_failure),
    check!(Approved, Prove, test_order, Mending),
    check!(Approved, Prove, nearby_inputs, Mending),
    check!(Approved, Prove, triggers),
];

/// The checks that a run in `mode` makes, as listed.
pub(super) fn listed(mode: Mode, baseline: &Baseline) -> impl Iterator<Item = &'static Check> {
    PROOF.iter().filter(move |check| match check.when {
        When::Always => true,
        When::Mending => baseline.has_failure(),
        When::NothingToMend => !baseline.has_failure(),
        When::UnderCheck => mode == Mode::Check,
        When::OutsideCheck => mode != Mode::Check,
    })
}

/// The same in the order in which they are asked: by phase, and within one as listed.
pub(super) fn in_order(mode: Mode, baseline: &Baseline) -> impl Iterator<Item = &'static Check> {
    let mut checks: Vec<&Check> = listed(mode, baseline).collect();
    checks.sort_by_key(|check| check.phase);
    checks.into_iter()
}

pub(crate) struct Check {
    pub name: &'static str,
    pub point: Point,
    pub phase: Phase,
    when: When,
    pub run: fn(&Case<'_>) -> Result<Conclusion, Need>,
}

/// In which runs a check is made. Under `check` there is nothing to mend until a test is found to show the change.
#[derive(Clone, Copy)]
enum When {
    Always,
    Mending,
    NothingToMend,
    UnderCheck,
    OutsideCheck,
}

/// The number of each of the [`POINTS`](crate::POINTS).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Point {
    Reproduced = 1,
    Mended,
    NoRegression,
    TestsIntact,
    Covered,
    Minimal,
    Approved,
}

/// When a check is asked. What is cheap or likely to fail comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// Before anything runs.
    Read,
    /// On the whole candidate.
    Gates,
    Trim,
    /// On what is shipped.
    Prove,
    /// After every other run.
    Confirm,
}

impl Phase {
    /// The step under which its experiments are recorded and paid for.
    pub fn step(self) -> Step {
        match self {
            Self::Read | Self::Gates => Step::Check,
            Self::Trim => Step::Trim,
            Self::Prove | Self::Confirm => Step::Prove,
        }
    }
}

/// What a check found.
pub(crate) struct Conclusion {
    pub answer: Answer,
    /// What a person should know, whatever the answer.
    pub notes: Vec<Finding>,
}

pub(crate) enum Answer {
    /// With the evidence, which is empty where there was nothing to check.
    Holds(Vec<String>),
    Fails(Failure),
    /// It holds only if a person allows each of these.
    Asks(Vec<Trigger>),
    /// It could not be made, or was switched off. The result shows this note.
    Skipped(Finding),
    /// The run's results say nothing about the candidate, so the run ends.
    Voids(Outcome),
    /// The candidate mends this failure, and has to be proven as its fix.
    Shows(Shown),
}

pub(crate) struct Failure {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    /// The run that shows it, unless that is one of the gates' own.
    pub failing_run: Option<usize>,
}

impl From<Answer> for Conclusion {
    fn from(answer: Answer) -> Self {
        Self { answer, notes: Vec::new() }
    }
}

impl Conclusion {
    fn holds(evidence: impl Into<String>) -> Self {
        Answer::Holds(vec![evidence.into()]).into()
    }

    /// It holds, with nothing worth telling.
    fn nothing_found() -> Self {
        Answer::Holds(Vec::new()).into()
    }

    /// Asks a person about `triggers`; with none, nothing was found.
    fn asks(triggers: Vec<Trigger>) -> Self {
        if triggers.is_empty() { Self::nothing_found() } else { Answer::Asks(triggers).into() }
    }

    fn refuses(findings: Vec<Finding>, failing_run: Option<usize>) -> Self {
        Answer::Fails(Failure { verdict: Verdict::Refused, findings, failing_run }).into()
    }

    fn skipped(code: &str, why: impl Into<String>) -> Self {
        Answer::Skipped(Finding::note(code, why)).into()
    }

    fn noting(mut self, notes: impl IntoIterator<Item = Finding>) -> Self {
        self.notes.extend(notes);
        self
    }
}
