//! What reading a change tells trimming: which units are one piece of work, and which are litter.

pub(crate) mod insertions;
mod litter;
mod ties;
mod traits;

use std::collections::BTreeSet;

use mendgate_diff::{Change, Edit};
use serde::{Deserialize, Serialize};

pub(crate) use litter::Surroundings;
pub use ties::Tie;

use crate::changed::{Changed, file_of};
use crate::units::Groups;
use traits::{TestWords, Traits};

/// Units are compared in pairs, so with more than this all but the litter count as one piece of work.
const MAX_COMPARED: usize = 500;

/// What a unit holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Matter {
    /// Code or settings that a test could need.
    #[default]
    Code,
    /// What is there for other code: imports, whole definitions, stubs, manifests, renames and modes.
    Support,
    /// Comments, blank lines, changelogs and manuals.
    Prose,
    /// Leftovers of the work, and damage. It belongs with nothing.
    Litter,
}

/// How one unit stands to the others.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitPart {
    /// What it holds.
    pub matter: Matter,
    /// The first of the units that are kept or dropped together with it.
    pub group: usize,
    /// The groups with which it is kept, though it does not keep them.
    pub follows: BTreeSet<usize>,
    /// Whether it is kept with any fix, since it is a changelog's entry or the changelog or the tests speak of it.
    pub always: bool,
    /// Its strongest tie to anything.
    pub tie: Option<Tie>,
}

/// One [`UnitPart`] for each of `units`, which are edits to `files`. `tests` are the files of the test side.
pub(crate) fn parts(
    units: &[Vec<Edit>],
    files: &[Changed],
    tests: &[Changed],
    damaged: &[Edit],
    around: &Surroundings,
) -> Vec<UnitPart> {
    let is_litter = |unit: &Vec<Edit>| {
        let is_stray = |edit: &Edit| file_of(files, &edit.path).is_some_and(|file| around.is_stray(file));
        unit.iter().all(|edit| damaged.contains(edit) || is_stray(edit))
    };
    let alone = |(group, unit)| UnitPart {
        group,
        matter: if is_litter(unit) { Matter::Litter } else { Matter::Code },
        ..UnitPart::default()
    };
    let mut parts: Vec<UnitPart> = units.iter().enumerate().map(alone).collect();
    let mut open: Vec<usize> = (0..units.len()).filter(|&at| parts[at].matter != Matter::Litter).collect();
    if open.len() > MAX_COMPARED {
        open.iter().for_each(|&at| parts[at].group = open[0]);
        return parts;
    }
    let traits = Traits::of_all(units, files);
    open.iter().for_each(|&at| parts[at].matter = traits[at].matter);
    open.retain(|&at| parts[at].matter != Matter::Litter);

    let (mut groups, tested) = (Groups::new(units.len()), TestWords::of(tests));
    let mut leaders: Vec<(usize, usize)> = Vec::new();
    for &at in &open {
        let (this, mut found) = (&traits[at], Vec::new());
        for &other in open.iter().filter(|&&other| other != at) {
            if let Some(tie) = ties::mutual(this, &traits[other]) {
                groups.join(at, other);
                found.push(tie);
            } else if let Some(tie) = ties::following(this, &traits[other]) {
                leaders.push((at, other));
                found.push(tie);
            }
        }
        let told = ties::to_whole_change(this, &traits, &tested);
        parts[at].always = told.is_some();
        parts[at].tie = found.into_iter().chain(told).min();
    }
    for (at, leader) in leaders {
        parts[at].follows.insert(groups.first(leader));
    }
    for (at, part) in parts.iter_mut().enumerate() {
        part.group = groups.first(at);
        part.follows.remove(&part.group);
    }
    parts
}

/// The litter of the test side: stray files, and changes of mode.
pub(crate) fn among_tests(tests: &Change, files: &[Changed], around: &Surroundings) -> Vec<Edit> {
    let is_litter = |edit: &Edit| {
        file_of(files, &edit.path)
            .is_some_and(|file| around.is_stray(file) || litter::is_idle_mode(file, edit))
    };
    tests.edits().into_iter().filter(|edit| edit.whole && is_litter(edit)).collect()
}
