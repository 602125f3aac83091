//! Hunks that no gate needs are dropped, unless they belong with one that is needed.

use std::collections::HashMap;

use mendgate_syntax::{Matter, Tie, UnitPart};

use super::{Conclusion, tests_alone};
use crate::proof::hunks::Hunks;
use crate::proof::needed_by::a_test_misses_more;
use crate::proof::readings::reads_as_well;
use crate::proof::streak::{mends_target, narrowing};
use crate::proof::{Case, Comparison, Ledger, Need, Needs, Tree, flaky};
use crate::text::{name_some, plural};
use crate::{Finding, Gate, HunkPlace, Mode, Purpose, TestResult, Trigger, codes};

/// Runs that only tell which kept hunks lack a test change nothing that is shipped, so there are few.
const MAX_TRIED_FOR_A_TEST: usize = 3;

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let task = case.task();
    if task.mode == Mode::Generate {
        return Ok(Conclusion::skipped(codes::NOT_TRIMMED, "nothing is trimmed from new behaviour"));
    }
    if task.contract.proof.keep_all {
        return Ok(Conclusion::skipped(codes::NOT_TRIMMED, "`--keep-all` kept every hunk, needed or not"));
    }
    let (trimmed, hunks) = (case.trimmed()?, hunks_of(case));
    let Trimmed { fix, unneeded, untested, .. } = trimmed;
    let at = |finding: Finding, hunk: &HunkPlace| finding.at(Some(hunk.path.clone()), hunk.line);
    let reason = |unit: usize| hunks.part(unit).tie.map_or("belongs with the fix", Tie::reason);
    if task.contract.proof.strict {
        if let Some(first) = unneeded.first().filter(|_| task.mode.caller_holds_change()) {
            let message =
                format!("{} that no gate needs, and `--strict` allows none", plural(unneeded.len(), "hunk"));
            return Ok(Conclusion::refuses(
                vec![at(Finding::blocker(codes::UNNEEDED_HUNK, message), first)],
                None,
            ));
        }
        // Dropping these would ship half a fix.
        let objection = |&unit: &usize| {
            let message = format!(
                "this hunk {}, but no gate needs it, and `--strict` allows none such; add a test that needs it",
                reason(unit)
            );
            at(Finding::blocker(codes::UNTESTED_HUNK, message), &hunks.place(unit))
        };
        if !untested.is_empty() {
            return Ok(Conclusion::refuses(untested.iter().map(objection).collect(), None));
        }
    }
    let fate = match (fix.digest == case.candidate.digest, task.mode.caller_holds_change()) {
        (true, _) => "it is kept, since the change without it would fire a trigger",
        (false, true) => "fix.patch is without it",
        (false, false) => "it went to dropped.patch",
    };
    let on_unneeded =
        |hunk| at(Finding::note(codes::UNNEEDED_HUNK, format!("no gate needs this hunk; {fate}")), hunk);
    let on_untested = |&unit: &usize| {
        let message = format!(
            "the tests that failed pass without this hunk, which is kept since it {}; add a test that needs it",
            reason(unit)
        );
        at(Finding::note(codes::UNTESTED_HUNK, message), &hunks.place(unit))
    };
    let notes = untested.iter().map(on_untested).chain(unneeded.iter().map(on_unneeded));
    let is_read = case.history.state.runs.iter().any(|record| record.run.reading.is_some());
    Ok(Conclusion::holds(evidence(trimmed, hunks, is_read)).noting(notes))
}

/// Calls a hunk needed only if a run showed that.
fn evidence(trimmed: &Trimmed, hunks: &Hunks, is_read: bool) -> String {
    let Trimmed { kept, needed, untested, unneeded, .. } = trimmed;
    match (hunks.count(), needed.len()) {
        (0, _) => return "The change has no hunk outside the tests.".to_owned(),
        (1, 1) => return "The target fails without its one hunk.".to_owned(),
        (all, needed) if all == needed && is_read => {
            return format!(
                "A gate fails, or does worse by a reader's word, without any one of its {all} hunks."
            );
        }
        (all, needed) if all == needed => return format!("A gate fails without any one of its {all} hunks."),
        _ => {}
    }
    let (prose, untried): (Vec<usize>, Vec<usize>) = (kept.iter())
        .filter(|unit| !needed.contains(unit) && !untested.contains(unit))
        .partition(|&&unit| hunks.part(unit).matter == Matter::Prose);
    let places = |units: &[usize]| {
        name_some(units.iter().map(|&unit| hunks.place(unit)).map(
            |HunkPlace { path, line, .. }| match line {
                Some(line) => format!("{path}:{line}"),
                None => path,
            },
        ))
    };
    let shares = [
        (needed.len(), "needed by a gate".to_owned()),
        (untested.len(), "kept with the fix, though untested".to_owned()),
        (untried.len(), format!("kept with the fix and not tried apart ({})", places(&untried))),
        (prose.len(), format!("kept as its documentation ({})", places(&prose))),
        (unneeded.len(), "unrelated, and every gate was run again on the rest".to_owned()),
    ];
    let shares = shares.iter().filter(|(units, _)| *units > 0).map(|(units, what)| format!("{units} {what}"));
    format!("Of {}: {}.", plural(hunks.count(), "hunk"), shares.collect::<Vec<_>>().join("; "))
}

/// A candidate cut down to the fix. Numbers are those of its units.
pub(crate) struct Trimmed {
    pub fix: Tree,
    pub unneeded: Vec<HunkPlace>,
    /// What `fix` lacks.
    pub dropped: Vec<usize>,
    kept: Vec<usize>,
    /// A gate was seen to fail without each of these.
    needed: Vec<usize>,
    /// Parts of the fix without which the failing tests were seen to pass.
    untested: Vec<usize>,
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

fn hunks_of<'a>(case: &Case<'a>) -> &'a Hunks {
    case.memo.hunks.get_or_init(|| Hunks::new(case.tests, case.candidate, &case.facts.analysis))
}

impl Trimmed {
    pub fn of(case: &Case<'_>) -> Result<Self, Need> {
        let (task, candidate) = (case.task(), case.candidate);
        let mut trimmed = Self {
            fix: candidate.clone(),
            unneeded: Vec::new(),
            dropped: Vec::new(),
            kept: Vec::new(),
            needed: Vec::new(),
            untested: Vec::new(),
        };
        if matches!(task.mode, Mode::Generate | Mode::Check)
            || task.contract.proof.keep_all
            || hunks_of(case).count() == 0
        {
            return Ok(trimmed);
        }
        let search = Search { case, hunks: hunks_of(case), strict: task.contract.proof.strict };
        search.sort_out(&mut trimmed)?;
        let others = search.hunks.others(&trimmed.kept);
        if others.is_empty() {
            return Ok(trimmed);
        }
        trimmed.unneeded = others.iter().map(|&unit| search.hunks.place(unit)).collect();
        let fix = search.hunks.tree(&trimmed.kept);
        if task.mode.caller_holds_change() {
            // Trimming may keep the removal of a guard and drop its replacement. If the trimmed diff gives a reason
            // to ask a person that the whole does not, the whole is the only one on offer.
            let (of_whole, of_fix) = (case.triggers_of(candidate)?, case.triggers_of(&fix)?);
            let times = |all: &[Trigger], one| all.iter().filter(|other| other.has_reason_of(one)).count();
            if of_fix.iter().any(|trigger| times(of_fix, trigger) > times(of_whole, trigger)) {
                return Ok(trimmed);
            }
        }
        Ok(Self { fix, dropped: others, ..trimmed })
    }
}

/// The search for what to keep. It chooses among whole groups of units, so no run is spent inside a group.
struct Search<'a, 'c> {
    case: &'a Case<'c>,
    hunks: &'a Hunks,
    /// Each unit stands alone.
    strict: bool,
}

impl Search<'_, '_> {
    fn sort_out(&self, trimmed: &mut Trimmed) -> Result<(), Needs> {
        let chosen = self.choose()?;
        trimmed.kept = self.with_the_rest(&chosen);
        let is_code = |unit: &usize| self.hunks.part(*unit).matter == Matter::Code;
        if self.strict {
            let belonging = self.hunks.completed(&chosen).into_iter();
            trimmed.untested = belonging.filter(|unit| is_code(unit) && !chosen.contains(unit)).collect();
            trimmed.needed = chosen;
            return Ok(());
        }
        // The search showed that each chosen unit is needed with all that it brings. Prose is not what a test needs.
        let acts = |unit: &usize| self.hunks.part(*unit).matter != Matter::Prose;
        let acting: Vec<usize> = trimmed.kept.iter().copied().filter(acts).collect();
        for &unit in &chosen {
            let without = self.with_the_rest(&all_but(&chosen, unit));
            if !without.contains(&unit)
                && acting.iter().all(|other| *other == unit || without.contains(other))
            {
                trimmed.needed.push(unit);
            }
        }
        if chosen.is_empty() && acting.len() == 1 && !tests_alone::suffice(self.case)? {
            trimmed.needed = acting;
        }
        self.find_untested(trimmed)
    }

    /// Tries the failing tests without some of the kept hunks, where those tests can be run alone.
    fn find_untested(&self, trimmed: &mut Trimmed) -> Result<(), Needs> {
        let part = |unit: usize| self.hunks.part(unit);
        let code: Vec<usize> =
            trimmed.kept.iter().rev().copied().filter(|&unit| part(unit).matter == Matter::Code).collect();
        let mut doubted: Vec<usize> =
            code.iter().copied().filter(|unit| !trimmed.needed.contains(unit)).collect();
        if code.len() < 2 || doubted.is_empty() || !failing_tests_run_alone(self.case)? {
            return Ok(());
        }
        doubted.sort_by_key(|&unit| part(unit).tie);
        for unit in doubted.into_iter().take(MAX_TRIED_FOR_A_TEST) {
            if trimmed.untested.len() + 1 == code.len() {
                break;
            }
            match self.passes(Probe::FailingTests, all_but(&trimmed.kept, unit))? {
                true => trimmed.untested.push(unit),
                false => trimmed.needed.push(unit),
            }
        }
        trimmed.untested.sort_unstable();
        Ok(())
    }

    /// The fewest units that satisfy every gate, once what belongs with them is added.
    fn choose(&self) -> Result<Vec<usize>, Needs> {
        let hunks = self.hunks;
        let passes = |probe, chosen: Vec<usize>| self.passes(probe, self.with_the_rest(&chosen));
        let (anyway, mut chosen) = (self.with_the_rest(&[]), Vec::new());
        if !tests_alone::suffice(self.case)? {
            // The fix is looked for in the code. If it lies in prose or litter, the gates say so below.
            let is_likely = |part: &UnitPart| matches!(part.matter, Matter::Code | Matter::Support);
            let mut open = self.choices(&anyway, is_likely);
            // A catch-all may pass the tests as well as the true fix beside it does, and must not take its place.
            let hides = |unit: &usize| self.case.facts.analysis.hiding_units.contains(unit);
            if !open.iter().all(hides) {
                open.retain(|unit| !hides(unit));
            }
            let may_hold_fix = anyway.iter().any(|&unit| is_likely(hunks.part(unit)));
            if !(open.is_empty() || (may_hold_fix && passes(Probe::FailingTests, Vec::new())?)) {
                chosen = hunks.minimise(&[], &open, |chosen| passes(Probe::FailingTests, chosen))?;
            }
        }
        // What the target does not need, another gate may. Each round but one keeps more, so this ends.
        let mut may_be_misled = !chosen.is_empty();
        'rounds: loop {
            let open = self.choices(&self.with_the_rest(&chosen), |_| true);
            for gate in (0..self.case.gate_results()?.gates.len()).filter(|_| !open.is_empty()) {
                if !passes(Probe::GateInEarnest(gate), chosen.clone())? {
                    // If the code alone does not mend the target, the choice among it meant nothing.
                    if std::mem::take(&mut may_be_misled) && !passes(Probe::FailingTests, chosen.clone())? {
                        let all = self.choices(&anyway, |_| true);
                        chosen = hunks.minimise(&[], &all, |chosen| passes(Probe::FailingTests, chosen))?;
                    } else {
                        chosen =
                            hunks.minimise(&chosen, &open, |chosen| passes(Probe::Gate(gate), chosen))?;
                    }
                    continue 'rounds;
                }
            }
            return Ok(chosen);
        }
    }

    fn with_the_rest(&self, chosen: &[usize]) -> Vec<usize> {
        if self.strict { chosen.to_vec() } else { self.hunks.completed(chosen) }
    }

    fn choices(&self, kept: &[usize], counts: impl Fn(&UnitPart) -> bool) -> Vec<usize> {
        if self.strict { self.hunks.others(kept) } else { self.hunks.groups_outside(kept, counts) }
    }

    fn passes(&self, probe: Probe, kept: Vec<usize>) -> Result<bool, Needs> {
        let (case, key) = (self.case, (probe, kept));
        if key.1.len() == self.hunks.count() {
            return Ok(true);
        }
        if let Some(&known) = case.memo.probes.borrow().get(&key) {
            return Ok(known);
        }
        let tree = self.hunks.tree(&key.1);
        let answer = match probe {
            Probe::FailingTests => {
                mends_target(&case.history, case.baseline, &tree, narrowing(case)?, Purpose::Trim)?
            }
            Probe::Gate(gate) => does_as_well(case, gate, &tree, false)?,
            Probe::GateInEarnest(gate) => does_as_well(case, gate, &tree, true)?,
        };
        case.memo.probes.borrow_mut().insert(key, answer);
        Ok(answer)
    }
}

fn all_but(units: &[usize], one: usize) -> Vec<usize> {
    units.iter().copied().filter(|unit| *unit != one).collect()
}

/// Whether one run of the failing tests, and of no others, tells whether a tree mends them.
fn failing_tests_run_alone(case: &Case<'_>) -> Result<bool, Needs> {
    let failing = Ledger::narrowable(&case.baseline.failing);
    let on_candidate = case.history.samples(case.history.target, case.candidate);
    let are_all =
        !failing.is_empty() && on_candidate.whole().any(|record| record.run.tests.len() <= failing.len());
    Ok(!case.baseline.is_flaky() && (are_all || !narrowing(case)?.is_empty()))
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
        let falls_short = timed_out || (!in_earnest && a_test_misses_more(case, gate, tree)?);
        return if falls_short { Ok(false) } else { Err(history.probe(gate, tree, Purpose::Trim).into()) };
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
        && reads_as_well(&now, &history.samples(gate, case.candidate))
        && !with_all.tests.iter().any(is_missed)
        && lacking.values().all(|passes| *passes <= 0)
        && found.lost.is_subset(&on_candidate.lost)
        && found.old_failures.is_subset(&on_candidate.old_failures))
}
