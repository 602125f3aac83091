//! Product code that aims at the tests rather than at the behaviour.
//!
//! Each rule reads both sides of the change, and only what the candidate has more of is reported. So
//! code that was there already, or that moved, raises nothing.

mod branches;
mod canned;
mod equality;
mod fitted;
mod runner;
mod special_cases;
mod tested;

use std::collections::HashMap;

use crate::changed::Changed;
use crate::code::{File, Node, Origins};
use crate::words::{line_number, text_of};
use crate::{Context, Flag, FlagKind, Parses, Role};
use special_cases::Baseline;
use tested::Tested;

/// One side of a file of product code.
struct Product<'a> {
    path: &'a str,
    tree: &'a File,
    /// Every node outside inline tests.
    nodes: Vec<Node<'a>>,
    origins: Origins<'a>,
}

impl<'a> Product<'a> {
    fn new(file: &Changed<'a>, tree: &'a File) -> Self {
        let nodes = tree.root().walk_outside(|node| file.is_inline_test(node)).collect();
        Product { path: file.path, tree, nodes, origins: Origins::new(tree) }
    }

    fn suspects(&self, tested: &Tested, baseline: &Baseline) -> Vec<Suspect<'a>> {
        let branches = branches::branches(self);
        let mut found = runner::suspects(self, tested);
        found.extend(equality::suspects(self, tested, baseline));
        found.extend(special_cases::suspects(self, &branches, tested, baseline));
        found.extend(canned::suspects(self, tested, baseline));
        found.extend(fitted::suspects(self, &branches, tested, baseline));
        found
    }
}

/// A place that a rule objects to, and why.
type Suspect<'a> = (Node<'a>, String);

/// Finds added product code that aims at the tests.
pub(crate) fn flags(files: &[Changed], context: &Context, parses: &Parses) -> Vec<Flag> {
    let tested = Tested::new(files, context, parses);
    let sources = || files.iter().filter(|file| file.role == Role::Source);
    let sides: Vec<_> = sources()
        .filter_map(|file| {
            file.trees().map(|(old, new)| (file, Product::new(file, old), Product::new(file, new)))
        })
        .collect();
    let baseline = Baseline::new(sides.iter().map(|(_, old, _)| old));
    let mut known: HashMap<u64, usize> = HashMap::new();
    for (node, _) in sides.iter().flat_map(|(_, old, _)| old.suspects(&tested, &baseline)) {
        *known.entry(node.hash()).or_default() += 1;
    }
    let mut flags: Vec<Flag> = sources().filter_map(unread).collect();
    for (file, _, new) in &sides {
        for (node, reason) in new.suspects(&tested, &baseline) {
            match known.get_mut(&node.hash()).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => flags.push(file.flag(FlagKind::Gaming, Some(node.line()), reason)),
            }
        }
    }
    crate::tidy(flags)
}

/// What can be said of product code that was not parsed.
fn unread(file: &Changed) -> Option<Flag> {
    if crate::understands(file.path) && file.after.parsed.is_none() && file.before.parsed.is_some() {
        return Some(file.flag(FlagKind::Gaming, None, "has become too large or too tangled to be checked"));
    }
    if file.trees().is_some() || !crate::role::is_code(file.path) {
        return None;
    }
    let old = text_of(file.before.bytes);
    let names_runner = |line: &String| {
        let mut names = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        names.any(|name| runner::is_runner_variable(name) && !old.contains(name))
    };
    let at = file.code_lines().1.iter().position(names_runner)?;
    Some(file.flag(FlagKind::Gaming, Some(line_number(at)), "reads a variable that only a test runner sets"))
}
