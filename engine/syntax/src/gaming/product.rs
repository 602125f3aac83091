//! Product code as the rules read it.

use crate::changed::Changed;
use crate::code::{File, Node, Origins};

/// One side of a file of product code.
pub(super) struct Product<'a> {
    pub path: &'a str,
    pub tree: &'a File,
    /// Every node outside inline tests.
    pub nodes: Vec<Node<'a>>,
    pub origins: Origins<'a>,
}

impl<'a> Product<'a> {
    pub fn new(file: &Changed<'a>, tree: &'a File) -> Self {
        let nodes = tree.root().walk_outside(|node| file.is_inline_test(node)).collect();
        Product { path: file.path, tree, nodes, origins: Origins::new(tree) }
    }
}

/// A place that a rule objects to, and why.
pub(super) type Suspect<'a> = (Node<'a>, String);
