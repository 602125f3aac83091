//! A candidate's source side and its litter, as units that can be kept or dropped on top of its tests.

use std::collections::{BTreeSet, HashSet};

use mendgate_diff::{Edit, Insertions};
use mendgate_syntax::{Matter, UnitPart};

use super::{Analysis, Tree, minimise};
use crate::text::{count, words};
use crate::{Change, Entry, FileChange, HunkPlace};

pub(super) struct Hunks {
    tests: Tree,
    source: Change,
    insertions: Insertions,
    units: Vec<Vec<Edit>>,
    /// The units of the test side, which are numbered after the others.
    litter: Vec<Edit>,
    parts: Vec<UnitPart>,
    names: Vec<Names>,
}

/// The names in a unit's lines, and those of them that it brings into its file or takes out of it.
#[derive(Default)]
struct Names {
    all: HashSet<String>,
    own: HashSet<String>,
}

impl Hunks {
    pub fn new(tests: &Tree, candidate: &Tree, analysis: &Analysis) -> Self {
        let source = tests.change.reversed().then(&candidate.change);
        let insertions = analysis.insertions.clone();
        let edits = insertions.edits(&source);
        let of_unit = |unit: &Vec<usize>| unit.iter().filter_map(|&at| edits.get(at).cloned()).collect();
        let units: Vec<Vec<Edit>> =
            analysis.units.iter().map(of_unit).take_while(|unit: &Vec<Edit>| !unit.is_empty()).collect();
        let by_file = units.chunk_by(|a, b| a[0].path == b[0].path);
        let mut names: Vec<Names> = by_file.flat_map(|of_file| Names::of(&source, of_file)).collect();
        // A file's first edit is its addition or its change of mode, if it has either.
        let mut litter = tests.change.edits();
        litter.dedup_by(|later, first| later.path == first.path);
        litter.retain(|edit| analysis.litter_among_tests.contains(&edit.path));

        let mut parts = analysis.parts.clone();
        parts.truncate(units.len());
        for group in parts.len()..units.len() + litter.len() {
            let matter = if group < units.len() { Matter::Code } else { Matter::Litter };
            parts.push(UnitPart { matter, group, ..UnitPart::default() });
        }
        names.resize_with(parts.len(), Names::default);
        Self { tests: tests.clone(), source, insertions, units, litter, parts, names }
    }

    pub fn count(&self) -> usize {
        self.parts.len()
    }

    pub fn part(&self, unit: usize) -> &UnitPart {
        &self.parts[unit]
    }

    /// `kept` is sorted.
    pub fn tree(&self, kept: &[usize]) -> Tree {
        let edits: Vec<Edit> =
            kept.iter().filter_map(|&unit| self.units.get(unit)).flatten().cloned().collect();
        let mut change = self.tests.change.then(&self.insertions.only(&self.source, &edits));
        for unit in self.others(kept).into_iter().filter(|unit| *unit >= self.units.len()) {
            let path = &self.litter[unit - self.units.len()].path;
            if let Some(FileChange { before, after }) = change.get(path).cloned() {
                let with_old_mode =
                    before.as_ref().zip(after).map(|(old, new)| Entry { mode: old.mode, ..new });
                change.set(path, before, with_old_mode);
            }
        }
        change.into()
    }

    /// The units that are not among `kept`, which is sorted.
    pub fn others(&self, kept: &[usize]) -> Vec<usize> {
        (0..self.count()).filter(|unit| kept.binary_search(unit).is_err()).collect()
    }

    /// `chosen` with all that belongs with it, sorted.
    pub fn completed(&self, chosen: &[usize]) -> Vec<usize> {
        let mut groups: HashSet<usize> = chosen.iter().map(|&unit| self.parts[unit].group).collect();
        loop {
            let joins = |part: &&UnitPart| {
                !groups.contains(&part.group)
                    && (part.always || part.follows.iter().any(|group| groups.contains(group)))
            };
            let more: Vec<usize> = self.parts.iter().filter(joins).map(|part| part.group).collect();
            if more.is_empty() {
                return (0..self.count()).filter(|&unit| groups.contains(&self.parts[unit].group)).collect();
            }
            groups.extend(more);
        }
    }

    /// One unit of each group that `kept` lacks, among those that `counts`.
    pub fn groups_outside(&self, kept: &[usize], counts: impl Fn(&UnitPart) -> bool) -> Vec<usize> {
        let mut seen = HashSet::new();
        let mut others = self.others(kept);
        others.retain(|&unit| counts(&self.parts[unit]) && seen.insert(self.parts[unit].group));
        others
    }

    /// `fixed` and the fewest of `open` with which `passes` holds, sorted. At least one of `open` is kept.
    pub fn minimise<E>(
        &self,
        fixed: &[usize],
        open: &[usize],
        mut passes: impl FnMut(Vec<usize>) -> Result<bool, E>,
    ) -> Result<Vec<usize>, E> {
        let chosen = |keep: &[bool]| {
            let kept = open.iter().zip(keep).filter(|(_, keep)| **keep).map(|(unit, _)| unit);
            kept.chain(fixed).copied().collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>()
        };
        let related = |a: usize, b: usize| {
            let (a, b) = (&self.names[open[a]], &self.names[open[b]]);
            !a.own.is_disjoint(&b.all) || !b.own.is_disjoint(&a.all)
        };
        Ok(chosen(&minimise::needed(open.len(), related, |keep| passes(chosen(keep)))?))
    }

    pub fn place(&self, unit: usize) -> HunkPlace {
        let (first, last) = match self.units.get(unit) {
            Some(edits) => (&edits[0], &edits[edits.len() - 1]),
            None => (&self.litter[unit - self.units.len()], &self.litter[unit - self.units.len()]),
        };
        HunkPlace {
            path: first.path.clone(),
            line: (!first.whole).then(|| count(first.new.start + 1)),
            lines: count(last.new.end.saturating_sub(first.new.start)),
        }
    }
}

impl Names {
    /// One for each of `units`, which all begin in the same file.
    fn of(source: &Change, units: &[Vec<Edit>]) -> Vec<Self> {
        let file = source.get(&units[0][0].path);
        let text = |side: Option<&Entry>| {
            side.map(|entry| String::from_utf8_lossy(&entry.bytes).into_owned()).unwrap_or_default()
        };
        let before = text(file.and_then(|file| file.before.as_ref()));
        let after = text(file.and_then(|file| file.after.as_ref()));
        let old: Vec<&str> = before.split('\n').collect();
        let new: Vec<&str> = after.split('\n').collect();
        let on_both: HashSet<&str> = &words(&before).collect::<HashSet<_>>() & &words(&after).collect();
        let of_unit = |unit: &Vec<Edit>| {
            let sides = unit.iter().flat_map(|edit| [old.get(edit.old.clone()), new.get(edit.new.clone())]);
            let all: HashSet<String> =
                sides.flatten().flatten().flat_map(|line| words(line)).map(str::to_owned).collect();
            Self { own: all.iter().filter(|name| !on_both.contains(name.as_str())).cloned().collect(), all }
        };
        units.iter().map(of_unit).collect()
    }
}
