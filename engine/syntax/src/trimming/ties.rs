//! The reasons for which two units are one piece of work.
//!
//! They are generous. A wrong tie keeps a hunk that its author wanted, and a missed one ships half a fix.

use mendgate_tools::is_lock_file;
use serde::{Deserialize, Serialize};

use super::Matter;
use super::traits::{Names, Shape, TestWords, Traits, module_name, topics};
use crate::words::{folder, has_word};

const RELEASING_WORDS: &str = "close release unlock free dispose drop destroy cancel stop shutdown cleanup clear remove \
    unlink delete unsubscribe unregister disconnect detach restore rollback join done off";
/// Comments and blank lines this close to an edit go with it.
const NEAR_LINES: usize = 2;

/// Why a unit goes with others. The first say most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tie {
    /// Both make the same edit.
    SameEdit,
    /// Both lie in one function or definition.
    SameFunction,
    /// It releases something, in a file where the other makes a call.
    Release,
    /// Both change definitions of one name, as in two classes, or in a module and its stub.
    Sibling,
    /// One adds or removes a name that the other uses or defines.
    SharedName,
    /// The other's function uses what it changes.
    Used,
    /// The changelog or the change's tests name what it changes.
    Named,
    /// It is prose about the other.
    Describes,
}

impl Tie {
    /// A clause that can follow "it".
    pub fn reason(self) -> &'static str {
        match self {
            Self::SameEdit => "makes the same edit as another part of the fix",
            Self::SameFunction => "is in the same function as another part of the fix",
            Self::Release => "may release what another part of the fix takes",
            Self::Sibling => "changes a namesake of what another part of the fix changes",
            Self::SharedName => "shares a name with another part of the fix",
            Self::Used => "changes what another part of the fix uses",
            Self::Named => "changes what the change's tests or changelog name",
            Self::Describes => "describes the fix",
        }
    }
}

fn meet(one: &Names, other: &Names) -> bool {
    !one.is_disjoint(other)
}

/// Why neither may be kept without the other.
pub(super) fn mutual(one: &Traits, other: &Traits) -> Option<Tie> {
    let either = |holds: fn(&Traits, &Traits) -> bool| holds(one, other) || holds(other, one);
    if either(|this, _| this.matter == Matter::Prose || this.shape == Shape::Mode) {
        return None;
    }
    if either(|this, _| this.shape == Shape::Rename) {
        return either(uses_renamed).then_some(Tie::SharedName);
    }
    let are_edits = one.shape == Shape::Edit && other.shape == Shape::Edit;
    if swap_alike(one, other) || (are_edits && balance_alike(one, other)) {
        Some(Tie::SameEdit)
    } else if !one.items.is_disjoint(&other.items) {
        Some(Tie::SameFunction)
    } else if either(|this, _| this.shape == Shape::Rewording) {
        None
    } else if either(releases) {
        Some(Tie::Release)
    } else if meet(&one.defines, &other.defines) {
        Some(Tie::Sibling)
    } else {
        (either(shares_name) || either(is_dependency_of)).then_some(Tie::SharedName)
    }
}

/// Why `this` has to be kept if `leader` is.
pub(super) fn following(this: &Traits, leader: &Traits) -> Option<Tie> {
    match this.shape {
        Shape::Mode => None,
        Shape::Comment | Shape::Manual => describes(this, leader).then_some(Tie::Describes),
        _ if leader.matter == Matter::Prose => {
            // A manual must not describe what was dropped.
            (leader.shape == Shape::Manual && is_told_of(this, leader)).then_some(Tie::Named)
        }
        // An `#include` does not say which names it brings, and C compiles a call without it.
        Shape::Imports if this.balance.get("include").is_some_and(|more| *more > 0) => {
            (in_one_file(this, leader) && !leader.fresh.is_empty()).then_some(Tie::Used)
        }
        Shape::Edit | Shape::Whole if leader.shape != Shape::Rename => {
            let is_removed = this.shape == Shape::Whole && this.swapped[1].is_empty();
            (!is_removed && meet(&this.defines, &leader.reaches)).then_some(Tie::Used)
        }
        _ => None,
    }
}

/// Why `this` belongs to the change, whichever of its units are the fix.
pub(super) fn to_whole_change(this: &Traits, all: &[Traits], tests: &TestWords) -> Option<Tie> {
    let is_logged = || all.iter().any(|log| log.shape == Shape::Changelog && is_told_of(this, log));
    match this.shape {
        Shape::Changelog => Some(Tie::Describes),
        Shape::Manual | Shape::Comment => meet(&this.topics, &tests.topics).then_some(Tie::Describes),
        Shape::Mode | Shape::Rename => None,
        _ => (meet(&this.defines, &tests.names) || is_logged()).then_some(Tie::Named),
    }
}

/// Whether `prose` brings in the name of what `code` changes, or the version that it sets.
fn is_told_of(code: &Traits, prose: &Traits) -> bool {
    let is_version = |word: &String| word.matches('.').count() >= 2;
    !matches!(code.shape, Shape::Rename | Shape::Mode)
        && (meet(&code.defines, &prose.swapped[1])
            || code.swapped[1].intersection(&prose.swapped[1]).any(is_version))
}

fn uses_renamed(rename: &Traits, other: &Traits) -> bool {
    let (names, are_local) = &rename.renamed;
    meet(names, &other.text) && !(*are_local && rename.items.is_disjoint(&other.items))
}

/// Whether both put one word or number in the place of another, as in a limit and the message that states it.
fn swap_alike(one: &Traits, other: &Traits) -> bool {
    meet(&one.swapped[0], &other.swapped[0]) && meet(&one.swapped[1], &other.swapped[1])
}

/// Whether most of the tokens that either adds or removes are the other's too.
fn balance_alike(one: &Traits, other: &Traits) -> bool {
    let is_shared = |(token, more): &(&String, &isize)| {
        other.balance.get(*token).is_some_and(|theirs| theirs.signum() == more.signum())
    };
    let shared: Vec<_> = one.balance.iter().filter(is_shared).collect();
    let is_telling = |token: &String| !"_.,;:(){}[]\"".contains(token.as_str());
    shared.iter().any(|(token, _)| is_telling(token))
        && shared.len() * 3 >= one.balance.len().max(other.balance.len()) * 2
}

fn in_one_file(one: &Traits, other: &Traits) -> bool {
    one.places.iter().any(|(path, _)| other.places.iter().any(|(theirs, _)| path == theirs))
}

fn releases(this: &Traits, taker: &Traits) -> bool {
    let mut added = this.changed.intersection(&this.swapped[1]);
    (this.shape == Shape::Edit || meet(&this.owners, &taker.owners))
        && taker.shape == Shape::Edit
        && meet(&taker.changed, &taker.swapped[1])
        && in_one_file(this, taker)
        && added.any(|name| has_word(name, RELEASING_WORDS))
}

/// Whether `this` adds or removes a name that `other` has.
///
/// A whole definition uses many names, and is not part of a fix for calling it. So there only a name counts that
/// the change itself brings in or takes away.
fn shares_name(this: &Traits, other: &Traits) -> bool {
    match (this.shape, other.shape) {
        (Shape::Whole, Shape::Whole) => meet(&this.names, &other.defines),
        (Shape::Whole, _) => false,
        (_, Shape::Whole) => meet(&this.names, &other.defines) || meet(&this.fresh, &other.names),
        (Shape::Imports, _) => meet(&this.changed, &other.names) || meet(&this.changed, &other.defines),
        // A word that merely stands on a line of data refers to nothing in other data.
        _ if this.is_data && other.is_data => meet(&this.changed, &other.changed),
        _ => meet(&this.changed, &other.names) || meet(&this.names, &other.defines),
    }
}

/// Whether a manifest's edit is about a package that the other's file imports, or the other is its lock file.
fn is_dependency_of(manifest: &Traits, other: &Traits) -> bool {
    let locks = |(lock, _): &(String, _)| {
        is_lock_file(lock) && manifest.places.iter().any(|(path, _)| path.starts_with(folder(lock)))
    };
    manifest.shape == Shape::Manifest
        && (other.places.iter().any(locks) || other.imported.iter().any(|names| meet(names, &manifest.names)))
}

fn describes(prose: &Traits, leader: &Traits) -> bool {
    let is_near = prose.places.iter().any(|(path, lines)| {
        let touches = |theirs: &std::ops::Range<usize>| {
            lines.start <= theirs.end + NEAR_LINES && theirs.start <= lines.end + NEAR_LINES
        };
        leader.places.iter().any(|(other, theirs)| path == other && touches(theirs))
    });
    let is_on_its_module = || {
        let modules = topics(leader.places.iter().map(|(path, _)| module_name(path)));
        prose.shape == Shape::Manual && meet(&prose.topics, &modules)
    };
    match leader.matter {
        // The edits to one page are one text.
        Matter::Prose => {
            swap_alike(prose, leader)
                || (prose.shape == Shape::Manual && (is_near || meet(&prose.swapped[1], &leader.defines)))
        }
        _ => {
            is_near
                || !prose.items.is_disjoint(&leader.items)
                || [&leader.defines, &leader.owners, &leader.names]
                    .iter()
                    .any(|names| meet(&prose.defines, names))
                || meet(&prose.reaches, &leader.defines)
                || meet(&prose.text, &leader.defines)
                || meet(&prose.topics, &leader.topics)
                || is_on_its_module()
        }
    }
}
