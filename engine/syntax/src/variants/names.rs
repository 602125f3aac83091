//! One name for another: its opposite, or a variable or field that is used close by.

use std::collections::{BTreeMap, BTreeSet};

use super::{MutationKind, VariantList, Vocabulary};
use crate::code::Node;
use crate::lang::{Kind, Mutations};

const OPPOSITES: &str = "min/max any/all some/every floor/ceil first/last lower/upper keys/values lstrip/rstrip \
    find/rfind split/rsplit ljust/rjust startswith/endswith startsWith/endsWith starts_with/ends_with \
    toLowerCase/toUpperCase to_lowercase/to_uppercase to_ascii_lowercase/to_ascii_uppercase trimStart/trimEnd \
    trim_start/trim_end padStart/padEnd indexOf/lastIndexOf push/unshift pop/shift is_some/is_none is_ok/is_err \
    take/skip strip_prefix/strip_suffix removeprefix/removesuffix checked_add/checked_sub \
    saturating_add/saturating_sub wrapping_add/wrapping_sub append/extend \
    getFirst/getLast addFirst/addLast pollFirst/pollLast anyMatch/allMatch isBefore/isAfter isPresent/isEmpty";
/// How many names on each side of a name count as close by.
const REACH: usize = 40;
/// How many of those are tried in its place.
const RIVALS: usize = 6;

/// `nodes` are those of the part at `top`, in source order.
pub(super) fn vary(top: Node, nodes: &[Node], found: &mut VariantList) {
    for &node in nodes {
        if let Some(word) = node.tokens().next().filter(|_| node.is(Kind::LoopJump)) {
            found.add(
                node,
                word.range(),
                if word.token() == "break" { "continue" } else { "break" },
                MutationKind::Logic,
                0.4,
            );
        } else if node.is_name() && (node.place() == "function" || object_of(node).is_some()) {
            let pairs = OPPOSITES.split_ascii_whitespace().filter_map(|pair| pair.split_once('/'));
            for (_, other) in pairs.flat_map(|(a, b)| [(a, b), (b, a)]).filter(|(own, _)| *own == node.text())
            {
                found.replace(
                    node,
                    other,
                    MutationKind::WrongName,
                    if other == "extend" { 0.1 } else { 0.4 },
                );
            }
        }
    }
    let locals = locals(top, nodes, found.mutations);
    let is_variable = |node: &Node| {
        (node.is(Kind::Variable) && node.is_reference() && locals.contains(node.text()))
            && !matches!(node.text(), "self" | "cls")
    };
    rivals(&nodes.iter().copied().filter(is_variable).collect::<Vec<_>>(), true, found);

    let mut fields: BTreeMap<&str, Vec<Node>> = BTreeMap::new();
    for &node in nodes {
        if let Some(object) = object_of(node).filter(|object| object.is_name()) {
            fields.entry(object.text()).or_default().push(node);
        }
    }
    fields.values().for_each(|fields| rivals(fields, false, found));
}

/// Offers for each name that an error complains of the nearest others, whatever they stand for.
pub(super) fn replace_doubted(top: Node, nodes: &[Node], vocabulary: &Vocabulary, found: &mut VariantList) {
    let names: Vec<Node> = nodes.iter().copied().filter(|node| node.is_name()).collect();
    let is_doubted = |name: &Node| vocabulary.doubts(name.text()) && top.field("name") != Some(*name);
    for (at, &name) in names.iter().enumerate().filter(|(_, name)| is_doubted(name)) {
        let mut others: Vec<usize> = (at.saturating_sub(REACH)..names.len().min(at + REACH)).collect();
        others.sort_by_key(|&other| (names[other].is_reference() != name.is_reference(), other.abs_diff(at)));
        let mut offered = BTreeSet::from([name.text()]);
        others.retain(|&other| offered.insert(names[other].text()));
        for (rank, &other) in others.iter().take(2 * RIVALS).enumerate() {
            found.replace(
                name,
                names[other].text(),
                MutationKind::WrongName,
                0.2 / (1.0 + 0.2 * rank as f64),
            );
        }
    }
}

/// The `a` of `a.node`.
fn object_of(node: Node) -> Option<Node> {
    node.parent()?.member().filter(|(_, name)| *name == node).map(|(object, _)| object)
}

fn locals(top: Node, nodes: &[Node], mutations: &Mutations) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let outer = top.ancestors().filter(|_| mutations.functions_see_outer_locals);
    for function in nodes.iter().copied().chain(outer).filter(|node| node.is_function()) {
        names.extend(function.parameter_names().into_iter().map(str::to_owned));
        names.extend(function.field("body").into_iter().flat_map(Node::bound_names).map(|(name, _)| name));
    }
    let patterns = nodes.iter().filter_map(|node| {
        if node.is(Kind::Comprehension) {
            node.field("left")
        } else {
            node.field("pattern").filter(|_| node.is(Kind::Case))
        }
    });
    names.extend(patterns.flat_map(Node::pattern_names).map(|name| name.text().to_owned()));
    names
}

/// Offers for each name the nearest others of `names`.
fn rivals(names: &[Node], are_variables: bool, found: &mut VariantList) {
    let mut seen: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    for (at, name) in names.iter().enumerate() {
        seen.entry(name.text()).or_insert((at, 0)).1 += 1;
    }
    // A variable that is set and never read is the usual trace of this mistake.
    let is_unread = |name: &str| are_variables && seen[name].1 == 1 && !name.starts_with('_');
    for (at, &name) in names.iter().enumerate() {
        let (first, _) = seen[name.text()];
        let is_declaration = are_variables && first == at;
        let window = at.saturating_sub(REACH)..names.len().min(at + REACH);
        let mut others: Vec<usize> = window.filter(|&other| names[other].text() != name.text()).collect();
        // A declaration can stand for a name that comes later; a use, for one that came before.
        others.retain(|&other| !are_variables || is_declaration == (seen[names[other].text()].0 > at));
        others.sort_by_key(|&other| (!is_unread(names[other].text()), other.abs_diff(at)));
        let mut offered = BTreeSet::new();
        others.retain(|&other| offered.insert(names[other].text()));
        for (rank, &other) in others.iter().take(RIVALS).enumerate() {
            let other = names[other].text();
            let weight = match (is_declaration, is_unread(other)) {
                (true, _) if is_unread(name.text()) => 0.1,
                (true, _) => break,
                (false, true) => 0.5,
                (false, false) => 0.12 / (1.0 + 0.4 * rank as f64),
            };
            found.replace(name, other, MutationKind::WrongName, weight);
        }
    }
}
