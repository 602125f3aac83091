//! A candidate's source side, as units that can be kept or dropped on top of its tests.

use std::collections::{BTreeSet, HashSet};

use mendgate_diff::Edit;

use super::{Tree, minimise};
use crate::text::{count, words};
use crate::{Change, Entry, HunkPlace};

pub(super) struct Hunks {
    tests: Tree,
    source: Change,
    units: Vec<Vec<Edit>>,
    names: Vec<Names>,
}

/// The names in a unit's lines, and those of them that it brings into its file or takes out of it.
struct Names {
    all: HashSet<String>,
    own: HashSet<String>,
}

impl Hunks {
    /// `units` are as in [`Analysis::units`](super::Analysis::units).
    pub fn new(tests: &Tree, candidate: &Tree, units: &[Vec<usize>]) -> Self {
        let source = tests.change.reversed().then(&candidate.change);
        let edits = source.edits();
        let units = units.iter().map(|unit| unit.iter().filter_map(|&at| edits.get(at).cloned()).collect());
        let units: Vec<Vec<Edit>> = units.filter(|unit: &Vec<Edit>| !unit.is_empty()).collect();
        let by_file = units.chunk_by(|a, b| a[0].path == b[0].path);
        let names = by_file.flat_map(|of_file| Names::of(&source, of_file)).collect();
        Self { tests: tests.clone(), source, units, names }
    }

    pub fn count(&self) -> usize {
        self.units.len()
    }

    pub fn tree(&self, kept: &[usize]) -> Tree {
        let edits: Vec<Edit> = kept.iter().flat_map(|&unit| self.units[unit].clone()).collect();
        self.tests.change.then(&self.source.only(&edits)).into()
    }

    /// The units that are not among `kept`, which is sorted.
    pub fn others(&self, kept: &[usize]) -> Vec<usize> {
        (0..self.count()).filter(|unit| kept.binary_search(unit).is_err()).collect()
    }

    /// `fixed` and the fewest of the other units with which `passes` holds, sorted. At least one other is kept.
    pub fn minimise<E>(
        &self,
        fixed: &[usize],
        mut passes: impl FnMut(Vec<usize>) -> Result<bool, E>,
    ) -> Result<Vec<usize>, E> {
        let open = self.others(fixed);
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
        let edits = &self.units[unit];
        let (first, last) = (&edits[0], &edits[edits.len() - 1]);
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
