//! Point 6: finding the hunks that the gates need.

use std::collections::{BTreeSet, HashSet};

use mendgate_diff::Edit;

use super::check::Checked;
use super::gates::Tree;
use super::{Flow, Run};
use crate::proof::{Ledger, all_pass, minimise};
use crate::text::count;
use crate::{Change, Entry, Gate, HunkPlace, Purpose, Step};

/// A candidate cut down to what is needed.
pub(super) struct Trimmed {
    pub fix: Tree,
    pub hunks: usize,
    pub unneeded: Vec<HunkPlace>,
}

/// A candidate's source side, as units that can be kept or dropped on top of its tests.
struct Hunks<'a> {
    tests: &'a Change,
    source: Change,
    units: Vec<Vec<Edit>>,
    words: Vec<Words>,
}

/// The names in a unit's lines, and those of them that it brings into its file or takes out of it.
#[derive(Default)]
struct Words {
    all: HashSet<String>,
    own: HashSet<String>,
}

impl Run {
    /// `tests` is the candidate's test side, which is always kept; `tests_suffice` if the target passes on it alone.
    pub(super) fn trim(
        &mut self,
        candidate: &Tree,
        tests: &Tree,
        checked: &Checked,
        tests_suffice: bool,
    ) -> Flow<Trimmed> {
        let hunks = Hunks::new(&tests.change, &candidate.change);
        let everything: Vec<usize> = (0..hunks.units.len()).collect();
        if everything.len() < 2 && !tests_suffice {
            return Ok(Trimmed { fix: candidate.clone(), hunks: everything.len(), unneeded: Vec::new() });
        }
        self.step(Step::Trim, self.iteration())?;
        self.allow(Step::Trim)?;
        let mut kept = Vec::new();
        if !tests_suffice {
            let narrowed = self.narrowing_works(candidate)?;
            kept =
                hunks.minimise(&[], &everything, |tree| self.mends_target(tree, narrowed, Purpose::Trim))?;
        }
        // What the target does not need, another gate may. Each round keeps more, so this ends.
        while let Some(gate) = self.gate_that_misses(&hunks.tree(&kept), candidate, checked)? {
            let rest: Vec<usize> = everything.iter().copied().filter(|unit| !kept.contains(unit)).collect();
            if rest.is_empty() {
                return Ok(Trimmed { fix: candidate.clone(), hunks: everything.len(), unneeded: Vec::new() });
            }
            kept = hunks.minimise(&kept, &rest, |tree| self.probe_gate(&gate, tree, checked, false))?;
        }
        let dropped =
            everything.iter().filter(|unit| !kept.contains(unit)).map(|&unit| place(&hunks.units[unit]));
        Ok(Trimmed { fix: hunks.tree(&kept), hunks: everything.len(), unneeded: dropped.collect() })
    }

    /// Whether the failing tests pass when run alone; some need their neighbours. It counts as a repeat.
    fn narrowing_works(&mut self, candidate: &Tree) -> Flow<bool> {
        let (target, baseline) = (self.target.clone(), self.baseline()?.clone());
        if !baseline.fails_alone {
            return Ok(false);
        }
        let id = self.run_gate(&target, candidate, Purpose::Repeat, baseline.only())?;
        Ok(all_pass(&baseline.failing, self.result(id)))
    }

    /// Whether the failing tests pass on `tree`: once, or for a flaky target as often as a proof needs.
    pub(super) fn mends_target(&mut self, tree: &Tree, narrowed: bool, purpose: Purpose) -> Flow<bool> {
        let (target, baseline) = (self.target.clone(), self.baseline()?.clone());
        let only = if narrowed { baseline.only() } else { &[] };
        for _ in 0..if baseline.is_flaky() { baseline.required_passes } else { 1 } {
            self.allow(Step::Trim)?;
            let id = self.run_gate_within(&target, tree, purpose, only, self.patience(&target))?;
            if !all_pass(&baseline.failing, self.result(id)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The first gate that does worse on `tree` than on the whole candidate.
    fn gate_that_misses(&mut self, tree: &Tree, candidate: &Tree, checked: &Checked) -> Flow<Option<Gate>> {
        if tree.digest == candidate.digest {
            return Ok(None);
        }
        for (gate, _) in checked {
            if !self.probe_gate(gate, tree, checked, true)? {
                return Ok(Some(gate.clone()));
            }
        }
        Ok(None)
    }

    /// Whether `gate` does as well on `tree` as on the whole candidate. Most probes are meant to fail, so only
    /// with `is_final` is a failure tested for flakiness.
    fn probe_gate(&mut self, gate: &Gate, tree: &Tree, checked: &Checked, is_final: bool) -> Flow<bool> {
        self.allow(Step::Trim)?;
        if self.samples(gate, tree).whole().next().is_none() {
            let id = self.run_gate_within(gate, tree, Purpose::Trim, &[], self.patience(gate))?;
            if self.result(id).limit.is_some() {
                return Ok(false);
            }
        }
        let mut found = match is_final {
            true => self.compare(gate, tree, Purpose::Trim)?,
            false => self.comparison(|state, gate| Ledger::new(state, gate), gate, tree)?,
        };
        let Some((_, full)) = checked.iter().find(|(ran, _)| ran == gate) else { return Ok(found.holds()) };
        let (now, ledger) = (self.samples(gate, tree), Ledger::new(&self.state, gate));
        found.broken.retain(|id| is_final || !ledger.flips(id));
        // The change's own tests may pass only thanks to a hunk, or be skipped without it.
        let is_missed = |test: &crate::TestResult| {
            test.passed() && now.knows(&test.id) && now.tally(&test.id).passed == 0 && !ledger.flips(&test.id)
        };
        let passes_fewer = self.result(full.record).tests.iter().any(is_missed);
        Ok(found.holds()
            && !passes_fewer
            && found.lost.is_subset(&full.lost)
            && found.old_failures.is_subset(&full.old_failures))
    }
}

impl<'a> Hunks<'a> {
    fn new(tests: &'a Change, candidate: &Change) -> Self {
        let source = tests.reversed().then(candidate);
        let units = mendgate_syntax::units(&source);
        let mut words = Vec::new();
        for of_file in units.chunk_by(|a, b| a[0].path == b[0].path) {
            let Some(file) = source.get(&of_file[0][0].path) else { continue };
            let text = |side: &Option<Entry>| {
                side.as_ref()
                    .map(|entry| String::from_utf8_lossy(&entry.bytes).into_owned())
                    .unwrap_or_default()
            };
            let (before, after) = (text(&file.before), text(&file.after));
            let (old, new): (Vec<&str>, Vec<&str>) =
                (before.split('\n').collect(), after.split('\n').collect());
            let on_both: HashSet<&str> = &names(&old).collect::<HashSet<_>>() & &names(&new).collect();
            words.extend(of_file.iter().map(|unit| {
                let lines = unit
                    .iter()
                    .flat_map(|edit| [old.get(edit.old.clone()), new.get(edit.new.clone())])
                    .flatten();
                let all: HashSet<String> = lines.flat_map(names).map(str::to_owned).collect();
                Words {
                    own: all.iter().filter(|name| !on_both.contains(name.as_str())).cloned().collect(),
                    all,
                }
            }));
        }
        Self { tests, source, units, words }
    }

    fn tree(&self, kept: &[usize]) -> Tree {
        let edits: Vec<Edit> = kept.iter().flat_map(|&unit| self.units[unit].clone()).collect();
        self.tests.then(&self.source.only(&edits)).into()
    }

    /// `fixed` and the fewest of `open` with which `passes` holds. At least one of `open` is kept.
    fn minimise(
        &self,
        fixed: &[usize],
        open: &[usize],
        mut passes: impl FnMut(&Tree) -> Flow<bool>,
    ) -> Flow<Vec<usize>> {
        let chosen = |keep: &[bool]| {
            let kept = open.iter().zip(keep).filter(|(_, keep)| **keep).map(|(unit, _)| unit);
            kept.chain(fixed).copied().collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>()
        };
        let related = |a: usize, b: usize| {
            let (a, b) = (&self.words[open[a]], &self.words[open[b]]);
            !a.own.is_disjoint(&b.all) || !b.own.is_disjoint(&a.all)
        };
        Ok(chosen(&minimise::needed(open.len(), related, |keep| passes(&self.tree(&chosen(keep))))?))
    }
}

fn names<'a>(lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
    lines.iter().flat_map(|line| crate::text::words(line))
}

fn place(unit: &[Edit]) -> HunkPlace {
    let (first, last) = (&unit[0], &unit[unit.len() - 1]);
    HunkPlace {
        path: first.path.clone(),
        line: (!first.whole).then(|| count(first.new.start + 1)),
        lines: count(last.new.end - first.new.start),
    }
}
