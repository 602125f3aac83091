//! Every hunk outside the tests is needed by some gate. The others are dropped.

use std::collections::HashMap;

use super::{Conclusion, tests_alone};
use crate::proof::hunks::Hunks;
use crate::proof::streak::mends_target;
use crate::proof::{Case, Comparison, Ledger, Need, Needs, Tree, all_pass, flaky};
use crate::text::plural;
use crate::{Finding, Gate, HunkPlace, Mode, Purpose, TestResult, Trigger, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let task = case.task();
    if task.mode == Mode::Generate {
        return Ok(Conclusion::skipped(codes::NOT_TRIMMED, "nothing is trimmed from new behaviour"));
    }
    if task.contract.proof.keep_all {
        return Ok(Conclusion::skipped(codes::NOT_TRIMMED, "`--keep-all` kept every hunk, needed or not"));
    }
    let Trimmed { fix, hunks, unneeded } = case.trimmed()?;
    let at = |finding: Finding, hunk: &HunkPlace| finding.at(Some(hunk.path.clone()), hunk.line);
    if let Some(first) =
        unneeded.first().filter(|_| task.contract.proof.strict && task.mode.caller_holds_change())
    {
        let message =
            format!("{} that no gate needs, and `--strict` allows none", plural(unneeded.len(), "hunk"));
        return Ok(Conclusion::refuses(
            vec![at(Finding::blocker(codes::UNNEEDED_HUNK, message), first)],
            None,
        ));
    }
    let fate = match (fix.digest == case.candidate.digest, task.mode.caller_holds_change()) {
        (true, _) => "it is kept, since the change without it would fire a trigger",
        (false, true) => "fix.patch is without it",
        (false, false) => "it went to dropped.patch",
    };
    let note =
        |hunk| at(Finding::note(codes::UNNEEDED_HUNK, format!("no gate needs this hunk; {fate}")), hunk);
    let evidence = match (*hunks, unneeded.len()) {
        (0, _) => "The change has no hunk outside the tests.".to_owned(),
        (1, 0) => "The target fails without its one hunk.".to_owned(),
        (hunks, 0) => format!("A gate fails without any one of its {hunks} hunks."),
        (hunks, unneeded) => {
            format!("{} of {hunks} hunks needed, and checked again by every gate.", hunks - unneeded)
        }
    };
    Ok(Conclusion::holds(evidence).noting(unneeded.iter().map(note)))
}

/// A candidate cut down to what is needed.
pub(crate) struct Trimmed {
    pub fix: Tree,
    pub hunks: usize,
    pub unneeded: Vec<HunkPlace>,
}

/// What a set of units is tried against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Probe {
    FailingTests,
    /// The gate at this index, whole.
    Gate(usize),
    /// The same for a tree that is to be shipped, so that a failure is tested for flakiness.
    GateInEarnest(usize),
}

impl Trimmed {
    pub fn of(case: &Case<'_>) -> Result<Self, Need> {
        let (task, candidate) = (case.task(), case.candidate);
        if matches!(task.mode, Mode::Generate | Mode::Check)
            || task.contract.proof.keep_all
            || case.tests.digest == candidate.digest
        {
            return Ok(Self { fix: candidate.clone(), hunks: 0, unneeded: Vec::new() });
        }
        let hunks =
            case.memo.hunks.get_or_init(|| Hunks::new(case.tests, candidate, &case.facts.analysis.units));
        let kept = needed_units(case, hunks)?;
        let unneeded: Vec<HunkPlace> =
            hunks.others(&kept).into_iter().map(|unit| hunks.place(unit)).collect();
        let mut fix = if unneeded.is_empty() { candidate.clone() } else { hunks.tree(&kept) };
        if task.mode.caller_holds_change() && !unneeded.is_empty() {
            // Trimming may keep the removal of a guard and drop its replacement. If the trimmed diff gives a reason
            // to ask a person that the whole does not, the whole is the only one on offer.
            let (of_whole, of_fix) = (case.triggers_of(candidate)?, case.triggers_of(&fix)?);
            let times = |all: &[Trigger], one| all.iter().filter(|other| other.has_reason_of(one)).count();
            if of_fix.iter().any(|trigger| times(of_fix, trigger) > times(of_whole, trigger)) {
                fix = candidate.clone();
            }
        }
        Ok(Self { fix, hunks: hunks.count(), unneeded })
    }
}

fn needed_units(case: &Case<'_>, hunks: &Hunks) -> Result<Vec<usize>, Needs> {
    let tests_suffice = tests_alone::suffice(case)?;
    if hunks.count() < 2 && !tests_suffice {
        return Ok(hunks.others(&[]));
    }
    let only = if tests_suffice { &[] } else { narrowing(case)? };
    let passes = |probe: Probe, kept: Vec<usize>| -> Result<bool, Needs> {
        let key = (probe, kept);
        if let Some(&known) = case.memo.probes.borrow().get(&key) {
            return Ok(known);
        }
        let tree = hunks.tree(&key.1);
        let answer = match probe {
            Probe::FailingTests => mends_target(&case.history, case.baseline, &tree, only, Purpose::Trim)?,
            Probe::Gate(gate) => does_as_well(case, gate, &tree, false)?,
            Probe::GateInEarnest(gate) => does_as_well(case, gate, &tree, true)?,
        };
        case.memo.probes.borrow_mut().insert(key, answer);
        Ok(answer)
    };
    let mut kept = Vec::new();
    if !tests_suffice {
        kept = hunks.minimise(&[], |kept| passes(Probe::FailingTests, kept))?;
    }
    // What the target does not need, another gate may. Each round keeps more, so this ends.
    'rounds: while kept.len() < hunks.count() {
        for gate in 0..case.gate_results()?.gates.len() {
            if !passes(Probe::GateInEarnest(gate), kept.clone())? {
                kept = hunks.minimise(&kept, |kept| passes(Probe::Gate(gate), kept))?;
                continue 'rounds;
            }
        }
        break;
    }
    Ok(kept)
}

/// The failing tests, if they pass on the candidate when run alone; some need their neighbours. It counts as a repeat.
fn narrowing<'a>(case: &Case<'a>) -> Result<&'a [TestResult], Needs> {
    let (history, only) = (&case.history, case.baseline.only());
    if only.is_empty() {
        return Ok(&[]);
    }
    let runs = history.samples(history.target, case.candidate).runs;
    match runs.iter().find(|record| record.purpose == Purpose::Repeat && record.selection.is_some()) {
        Some(first) => Ok(if all_pass(only, &first.run) { only } else { &[] }),
        None => Err(history.experiment(history.target, case.candidate, Purpose::Repeat).only(only).into()),
    }
}

/// Whether the gate at `index` does as well on `tree` as on the whole candidate. Most probes are meant to fail, so
/// only one `in_earnest` has its failures tested for flakiness.
fn does_as_well(case: &Case<'_>, index: usize, tree: &Tree, in_earnest: bool) -> Result<bool, Needs> {
    let history = &case.history;
    let (gate, on_candidate): &(Gate, Comparison) = &case.gate_results()?.gates[index];
    let (before, now) = (Ledger::new(history.state, gate), history.samples(gate, tree));
    let Some(mut found) = Comparison::new(&before, &now) else {
        let timed_out =
            now.timed_out.iter().any(|record| record.purpose == Purpose::Trim && !record.run.narrowed);
        return if timed_out { Ok(false) } else { Err(history.probe(gate, tree, Purpose::Trim).into()) };
    };
    if now.whole().next().is_some_and(|first| first.run.limit.is_some()) {
        return Ok(false);
    }
    if in_earnest {
        found = flaky::compare(history, &before, gate, tree, Purpose::Trim)?;
    } else {
        found.broken.retain(|id| !before.flips(id));
    }
    // The change's own tests may pass only thanks to a hunk, or be skipped or not exist without it. One that is
    // absent may only have another id in each run, so passes are also counted file by file.
    let (with_all, with_fewer) = (history.result(on_candidate.record), history.result(found.record));
    let is_missed = |test: &TestResult| {
        test.passed() && now.knows(&test.id) && now.tally(&test.id).passed == 0 && !before.flips(&test.id)
    };
    let mut lacking: HashMap<&Option<String>, i64> = HashMap::new();
    for (run, weight) in [(with_all, 1), (with_fewer, -1)] {
        for test in run.tests.iter().filter(|test| test.passed() && !before.flips(&test.id)) {
            *lacking.entry(&test.file).or_default() += weight;
        }
    }
    Ok(found.holds()
        && !with_all.tests.iter().any(is_missed)
        && lacking.values().all(|passes| *passes <= 0)
        && found.lost.is_subset(&on_candidate.lost)
        && found.old_failures.is_subset(&on_candidate.old_failures))
}
