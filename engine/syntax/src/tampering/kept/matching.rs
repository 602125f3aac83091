//! Whether what an old test claims is still claimed.

use std::collections::{BTreeSet, HashSet};

use super::Reading;
use super::claims::{Claim, Claims, Part};
use super::spelling::{Atom, Word};
use crate::code::Node;
use crate::words::among;

/// A claim of a new test that stands for an old one: the test, the claim, and the case that it is run with.
pub(super) type Use = (usize, usize, Option<usize>);

impl<'a> Reading<'a> {
    /// Whether `new` is `old` step for step, but for what the product's new declarations call for, and for
    /// additions that cannot affect the old checks.
    pub fn is_adapted(&self, old: &Claims<'a>, new: &Claims<'a>) -> bool {
        let subtest =
            |claim: &Claim| claim.node.and_ancestors().find(|outer| outer.is_test()).and_then(Node::title);
        let old_subtests: HashSet<_> = old.list.iter().map(subtest).chain([new.member.title()]).collect();
        let is_harmless = |claim: &Claim<'a>| {
            let only_calls_what_is_new = claim.words.iter().all(|word| !matches!(word.atom, Atom::Value(_)))
                && names(&claim.words).any(|name| self.interface.introduced.contains(name));
            matches!(claim.part, Part::Check | Part::Case)
                || only_calls_what_is_new
                || !old_subtests.contains(&subtest(claim))
        };
        let is_same = |old: &Claim<'a>, new: &Claim<'a>| {
            old.part == new.part
                && self.adapts(&old.words, &new.words)
                && !self.may_hide_a_default(&old.words, &new.words)
                && old.guards.len() == new.guards.len()
                && old.guards.iter().zip(&new.guards).all(|(old, new)| old.statement == new.statement)
        };
        // The test's own statements come first in each list. What follows the last old one of them is new.
        let own = |claims: &Claims| {
            claims.list.iter().take_while(|claim| is_within(claim.node, claims.member)).count()
        };
        let ((old_own, old_rest), (new_own, new_rest)) =
            (old.list.split_at(own(old)), new.list.split_at(own(new)));
        let follows = |olds: &[Claim<'a>], news: &[Claim<'a>], may_grow: bool| {
            let mut news = news.iter();
            let finds = |old| {
                news.by_ref()
                    .find(|new| is_same(old, new) || !is_harmless(new))
                    .is_some_and(|new| is_same(old, new))
            };
            olds.iter().all(finds) && (may_grow || news.all(is_harmless))
        };
        new.escapes <= old.escapes
            && follows(old_own, new_own, new.member.walk().any(Node::is_test))
            && follows(old_rest, new_rest, false)
    }

    /// The tests among `news` that together make every check of `old` with every one of its values, in any
    /// arrangement. What they make of it is added to `used`, so that one check does not stand for two.
    pub fn heirs(
        &self,
        old: &Claims<'a>,
        news: &[(usize, &Claims<'a>)],
        used: &mut HashSet<Use>,
    ) -> Option<BTreeSet<usize>> {
        let news: Vec<_> = news.iter().filter(|(_, new)| new.escapes <= old.escapes).collect();
        let mut taken: HashSet<Use> = HashSet::new();
        for claim in old.list.iter().filter(|claim| matches!(claim.part, Part::Check | Part::Case)) {
            let found = news.iter().find_map(|(test, new)| {
                // Many tests may share a helper's checks and a table's rows.
                let is_own = |at: usize| {
                    claim.part == Part::Check
                        && is_within(claim.node, old.member)
                        && is_within(new.list[at].node, new.member)
                };
                let is_free = |at: usize, case: Option<usize>| {
                    let place = (*test, at, case);
                    !taken.contains(&place) && !((is_own(at) || case.is_some()) && used.contains(&place))
                };
                self.counterpart(claim, new, is_free).map(|(at, case)| (*test, at, case))
            });
            let (test, at, _) = found?;
            let (_, heir) = news.iter().find(|(other, _)| *other == test)?;
            if claim.part == Part::Check && !self.has_steps_of(old, claim, heir, &heir.list[at]) {
                return None;
            }
            taken.insert(found?);
        }
        let mut heirs: BTreeSet<usize> = taken.iter().map(|(test, ..)| *test).collect();
        let needed = self.substance(old.of(Part::Step).map(|(_, step)| step));
        let atoms = |new: &Claims<'a>| {
            new.list
                .iter()
                .flat_map(|claim| &claim.words)
                .filter(|_| self.spend(1))
                .map(|word| word.atom)
                .collect::<HashSet<_>>()
        };
        if heirs.is_empty() {
            // A test that checks nothing is kept by one that takes its steps.
            heirs.insert(news.iter().find(|(_, new)| !needed.is_empty() && needed.is_subset(&atoms(new)))?.0);
        }
        let present: HashSet<Atom> =
            news.iter().filter(|(test, _)| heirs.contains(test)).flat_map(|(_, new)| atoms(new)).collect();
        needed.is_subset(&present).then(|| {
            used.extend(taken);
            heirs
        })
    }

    /// The values and names that `claims` use, but for those that the product no longer has.
    fn substance<'c>(&self, claims: impl Iterator<Item = &'c Claim<'a>>) -> HashSet<Atom<'a>>
    where
        'a: 'c,
    {
        let atoms = claims.flat_map(|claim| &claim.words).filter(|_| self.spend(1)).map(|word| word.atom);
        let counts = |atom: &Atom| match atom {
            Atom::Value(_) => true,
            Atom::Name(name) => !self.interface.retired.contains(name),
            Atom::Sign(_) | Atom::Form(_) | Atom::Hole(_) => false,
        };
        atoms.filter(counts).collect()
    }

    /// Whether the steps that led to `check` in `old` also lead to its `counterpart` in `new`.
    fn has_steps_of(
        &self,
        old: &Claims<'a>,
        check: &Claim<'a>,
        new: &Claims<'a>,
        counterpart: &Claim<'a>,
    ) -> bool {
        let led = old.of(Part::Step).map(|(_, step)| step).filter(|step| {
            is_within(check.node, old.member)
                && is_within(step.node, old.member)
                && step.node.id < check.node.id
        });
        // When a helper runs is not known, so it counts wherever it stands.
        let is_late = |claim: &&Claim| {
            [claim.node, counterpart.node].iter().all(|node| is_within(*node, new.member))
                && claim.node.id > counterpart.node.id
                && claim.part != Part::Case
        };
        self.substance(led).is_subset(&self.substance(new.list.iter().filter(|claim| !is_late(claim))))
    }

    /// Whether `new` passes more or fewer arguments than `old` to a function that may not need them. The old call may
    /// then still run, and give another answer.
    fn may_hide_a_default(&self, old: &[Word<'a>], new: &[Word<'a>]) -> bool {
        let arguments =
            |words: &[Word]| words.iter().filter_map(|word| word.argument).collect::<HashSet<_>>().len();
        arguments(old) != arguments(new) && names(new).any(|name| self.interface.with_defaults.contains(name))
    }

    /// The claim of `new` that stands for a check or case, and the case that fills its holes.
    fn counterpart(
        &self,
        old: &Claim<'a>,
        new: &Claims<'a>,
        is_free: impl Fn(usize, Option<usize>) -> bool,
    ) -> Option<(usize, Option<usize>)> {
        let is_same = |old: &[Word<'a>], new: &[Word<'a>], case: Option<&Claim<'a>>| {
            self.fills(old, new, case) || self.adapts(old, new)
        };
        let makes = |claim: &Claim<'a>, case: Option<&Claim<'a>>| {
            let is_old = |guard: &super::claims::Guard<'a>| {
                old.guards
                    .iter()
                    .any(|was| was.statement == guard.statement && is_same(&was.words, &guard.words, case))
            };
            let says_it = match old.part {
                Part::Check => is_same(&old.words, &claim.words, case),
                _ => {
                    let mut left: Vec<_> = claim.cells.iter().collect();
                    let mut values = old
                        .cells
                        .iter()
                        .filter(|cell| !matches!(cell[..], [Word { atom: Atom::Hole(_), .. }]));
                    values.all(|cell| {
                        left.iter()
                            .position(|other| is_same(cell, other, case))
                            .map(|at| left.remove(at))
                            .is_some()
                    })
                }
            };
            says_it && (old.part == Part::Case || claim.guards.iter().all(is_old))
        };
        let alike = || new.of(old.part).take_while(|_| self.spend(1));
        let plain = alike().find(|(at, claim)| is_free(*at, None) && makes(claim, None));
        plain.map(|(at, _)| (at, None)).or_else(|| {
            let mut general = alike()
                .filter(|(_, claim)| claim.words.iter().any(|word| matches!(word.atom, Atom::Hole(_))));
            general.find_map(|(at, claim)| {
                let mut cases = new.of(Part::Case).take_while(|_| self.spend(1));
                cases
                    .find(|(row, case)| is_free(at, Some(*row)) && makes(claim, Some(case)))
                    .map(|(row, _)| (at, Some(row)))
            })
        })
    }

    /// Whether `new` is `old`, with values of `case` in some of its holes.
    fn fills(&self, old: &[Word<'a>], new: &[Word<'a>], case: Option<&Claim<'a>>) -> bool {
        let is_hole = |word: &Word| matches!(word.atom, Atom::Hole(_));
        let alike = |(old, new): &(&Word, &Word)| {
            old.atom == new.atom && !is_hole(new) || is_hole(old) && is_hole(new)
        };
        let shared = old.iter().zip(new).take_while(alike).count();
        let (old, new) = (&old[shared..], &new[shared..]);
        let Some((case, rest)) =
            case.zip(new.split_first().filter(|(first, _)| is_hole(first)).map(|(_, rest)| rest))
        else {
            return self.spend(shared + 1) && old.is_empty() && new.is_empty();
        };
        // In `row.want`, the name is a part of the hole.
        let after_column =
            rest.split_first().filter(|(first, _)| matches!(first.atom, Atom::Name(_))).map(|(_, rest)| rest);
        let starts = |cell: &&Vec<Word>| {
            !cell.is_empty() && cell.len() <= old.len() && old.iter().zip(*cell).all(|pair| alike(&pair))
        };
        new.iter().filter(|word| is_hole(word)).count() <= MAX_HOLES
            && self.spend(shared + case.cells.len())
            && case.cells.iter().chain([&case.words]).filter(starts).any(|cell| {
                [Some(rest), after_column]
                    .into_iter()
                    .flatten()
                    .any(|rest| self.fills(&old[cell.len()..], rest, Some(case)))
            })
    }

    /// Whether `new` differs from `old` only as the product's declarations do.
    fn adapts(&self, old: &[Word<'a>], new: &[Word<'a>]) -> bool {
        let interface = &self.interface;
        if !self.spend(old.len().min(new.len()) + 1) {
            return false;
        }
        if old.iter().map(|word| word.atom).eq(new.iter().map(|word| word.atom)) {
            return true;
        }
        if !names(old).any(|name| interface.altered.contains(name)) {
            return false;
        }
        let (had, has): (HashSet<&str>, HashSet<&str>) = (names(old).collect(), names(new).collect());
        let has_successor = has.difference(&had).any(|name| interface.altered.contains(name));
        let stays = |name: &str| has.contains(name) || (has_successor && interface.retired.contains(name));
        let is_fixed = |word: &&Word| word.argument.is_none();
        let is_name = |word: &&Word| matches!(word.atom, Atom::Name(_));
        let form = |words: &[Word<'a>]| {
            words
                .iter()
                .filter(is_fixed)
                .filter(|word| !is_name(word))
                .map(|word| word.atom)
                .collect::<Vec<_>>()
        };
        let values = |words: &[Word<'a>]| {
            words
                .iter()
                .map(|word| word.atom)
                .filter(|atom| matches!(atom, Atom::Value(_) | Atom::Hole(_)))
                .collect::<Vec<_>>()
        };
        // Names may come and go, but those that stay keep their order.
        let order = |words: &[Word<'a>]| {
            let fixed: Vec<Word> = words.iter().filter(is_fixed).copied().collect();
            names(&fixed).collect::<Vec<_>>()
        };
        let arguments = |words: &[Word<'a>]| {
            let groups =
                words.chunk_by(|a, b| a.argument == b.argument).filter(|group| group[0].argument.is_some());
            let is_common = |atom: &Atom| !matches!(atom, Atom::Name(name) if interface.altered.contains(name) && had.contains(name) != has.contains(name));
            groups
                .map(|group| group.iter().map(|word| word.atom).filter(is_common).collect::<Vec<_>>())
                .collect::<Vec<_>>()
        };
        let kept: Vec<&str> = order(old).into_iter().filter(|name| has.contains(name)).collect();
        let (before, after) = (arguments(old), arguments(new));
        let is_regrouped = values(old) == values(new) && had.iter().all(|name| stays(name));
        // Anything else that is applied to a result, such as sorting, may hide a change in it.
        let may_come =
            |name: &str| had.contains(name) || interface.altered.contains(name) || among(name, UNWRAPPING);
        form(old) == form(new)
            && order(new).into_iter().all(may_come)
            && order(old).into_iter().all(stays)
            && is_subsequence(&kept, &order(new))
            && (is_subsequence(&before, &after) || is_subsequence(&after, &before) || is_regrouped)
    }
}

/// These take a value out of its wrapper, or change only its type.
const UNWRAPPING: &str = "unwrap expect Some Ok into as_ref as_str to_string to_owned clone";

/// Bounds the recursion that fills them.
const MAX_HOLES: usize = 32;

fn names<'a, 'w>(words: &'w [Word<'a>]) -> impl Iterator<Item = &'a str> + 'w {
    words.iter().filter_map(|word| if let Atom::Name(name) = word.atom { Some(name) } else { None })
}

fn is_subsequence<T: PartialEq>(some: &[T], all: &[T]) -> bool {
    let mut rest = all.iter();
    some.iter().all(|item| rest.any(|other| other == item))
}

fn is_within(node: Node, member: Node) -> bool {
    std::ptr::eq(node.file, member.file) && member.contains(node)
}
