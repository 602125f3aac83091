//! A file as functions, classes, constants and tests, with the names that each uses.

use std::collections::{BTreeSet, HashMap};

use crate::code::{File, Node};
use crate::words::last_part;

/// A named function, a class, a constant, a test, or what is left of the file without those.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Empty for the file itself.
    pub name: String,
    /// The part that it is in.
    pub parent: Option<usize>,
    /// Whether it is a test, or exists only for tests.
    pub is_test: bool,
    /// The names in it, without those in the parts inside it.
    pub uses: BTreeSet<String>,
}

pub(super) struct Outline {
    pub parts: Vec<Part>,
    /// Each part's node.
    tops: Vec<usize>,
    /// Each named node's part.
    owners: HashMap<usize, usize>,
}

impl Outline {
    pub fn of(file: &File) -> Self {
        let mut outline = Outline { parts: vec![Part::default()], tops: vec![0], owners: HashMap::new() };
        for node in file.root().walk().skip(1) {
            let mut owner = outline.part_of(node);
            let is_test = node.is_test() || node.is_suite() || node.is_test_item();
            if let Some(name) = defined_name(node).or_else(|| is_test.then(|| node.test_name())) {
                let is_test = is_test || outline.parts[owner].is_test;
                outline.parts.push(Part { name, parent: Some(owner), is_test, uses: BTreeSet::new() });
                outline.tops.push(node.id);
                owner = outline.parts.len() - 1;
            }
            outline.owners.insert(node.id, owner);
            if node.is_name() && node.text() != outline.parts[owner].name {
                outline.parts[owner].uses.insert(node.text().to_owned());
            }
        }
        outline
    }

    pub fn part_of(&self, node: Node) -> usize {
        node.and_ancestors().find_map(|node| self.owners.get(&node.id).copied()).unwrap_or(0)
    }

    pub fn node_of<'a>(&self, file: &'a File, part: usize) -> Option<Node<'a>> {
        Some(Node { file, id: *self.tops.get(part)? })
    }
}

fn defined_name(node: Node) -> Option<String> {
    if node.is_function() || node.is_class() {
        return node.name().map(str::to_owned);
    }
    let (target, value) = node.assignment()?;
    let is_constant = !value.is_function() && !value.is_class() && node.enclosing_function().is_none();
    is_constant.then(|| last_part(target.text()).to_owned())
}
