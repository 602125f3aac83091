//! The names whose declarations the product side of a change alters. Tests that use them have to be adapted.

use std::collections::{HashMap, HashSet};

use crate::Role;
use crate::changed::Changed;
use crate::code::{Node, hash_of};
use crate::lang::Kind;
use crate::words::among;

#[derive(Default)]
pub(super) struct Interface<'a> {
    /// Declared less often than before.
    pub retired: HashSet<&'a str>,
    /// Declared more often.
    pub introduced: HashSet<&'a str>,
    /// Those two, and the names that are declared differently or elsewhere.
    pub altered: HashSet<&'a str>,
    /// The functions that now have a parameter with a default.
    pub with_defaults: HashSet<&'a str>,
}

impl<'a> Interface<'a> {
    pub fn new(files: &'a [Changed<'a>]) -> Self {
        let mut balance: HashMap<(&str, u64), isize> = HashMap::new();
        let mut with_defaults = HashSet::new();
        for file in files.iter().filter(|file| file.role == Role::Source) {
            let Some((old, new)) = file.trees() else { continue };
            for (tree, step) in [(old, -1), (new, 1)] {
                for node in tree.root().walk_outside(|node| file.is_inline_test(node)) {
                    with_defaults.extend(node.name().filter(|_| step > 0 && has_default(node)));
                    for (name, form) in declarations(node) {
                        *balance.entry((name, hash_of((file.path, form)))).or_default() += step;
                    }
                }
            }
        }
        let mut totals: HashMap<&str, isize> = HashMap::new();
        for ((name, _), more) in balance.into_iter().filter(|(_, more)| *more != 0) {
            *totals.entry(name).or_default() += more;
        }
        let with = |sign: isize| {
            totals.iter().filter(|(_, more)| more.signum() == sign).map(|(name, _)| *name).collect()
        };
        Interface {
            retired: with(-1),
            introduced: with(1),
            altered: totals.keys().copied().collect(),
            with_defaults,
        }
    }
}

/// The names that a node declares for other code, each with a hash of what its users depend on.
fn declarations(node: Node<'_>) -> Vec<(&str, u64)> {
    if let Some((_, field)) = node.assignment().and_then(|(target, _)| target.member()) {
        return vec![(field.text(), 0)];
    }
    let own = node.field("name").filter(|name| name.is_name() && node.member().is_none()).map(Node::text);
    let is_local = || node.enclosing_function().is_some();
    if node.is_function() {
        let Some(name) = node.name().filter(|_| !is_local()) else { return Vec::new() };
        // A parameter is declared too, since a caller may name it.
        let parameters = node.parameter_names().into_iter().filter(|_| node.is(Kind::TakesFixtures));
        return parameters.map(|name| (name, 0)).chain([(name, header(node))]).collect();
    }
    let assigned = node.assignment().map(|(target, _)| target).filter(|target| target.is_name());
    match own.or(assigned.map(Node::text)) {
        Some(_) if is_local() || node.is(Kind::KeywordArgument) => Vec::new(),
        Some(name) if node.is_class() => vec![(name, construction(node))],
        Some(name) if node.is(Kind::Module) || node.assignment().is_some() => vec![(name, 0)],
        Some(name) => vec![(name, node.hash())],
        None => Vec::new(),
    }
}

fn has_default(function: Node) -> bool {
    let mut parameters = function.field("parameters").into_iter().flat_map(Node::children);
    parameters.any(|each| each.field("value").or(each.field("right")).is_some())
}

/// A function's header, and what it belongs to.
fn header(function: Node) -> u64 {
    let parts = function.tokens().filter(|part| !part.is_decorator() && part.place() != "body");
    hash_of((function.scope_name(), parts.map(Node::hash).collect::<Vec<_>>()))
}

/// What decides how a class is called: its fields and its constructor's header.
fn construction(class: Node) -> u64 {
    let members = class.field("body").into_iter().flat_map(Node::children);
    let deciding = members.filter_map(|member| match member.name() {
        Some(name) if member.is_function() => among(name, "__init__ constructor").then(|| header(member)),
        _ => Some(member.hash()),
    });
    hash_of(deciding.collect::<Vec<_>>())
}
