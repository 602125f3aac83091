//! Product code as the rules read it.

use super::{File, Node, Origins};
use crate::changed::Changed;

/// One side of a file of product code.
pub(crate) struct Product<'a> {
    pub path: &'a str,
    pub tree: &'a File,
    /// Every node outside inline tests.
    pub nodes: Vec<Node<'a>>,
    pub origins: Origins<'a>,
}

impl<'a> Product<'a> {
    fn new(file: &Changed<'a>, tree: &'a File) -> Self {
        let nodes = tree.root().walk_outside(|node| file.is_inline_test(node)).collect();
        Product { path: file.path, tree, nodes, origins: Origins::new(tree) }
    }

    /// The old and the new sides of those of `files` that are parsed, in the same order.
    pub fn sides(files: impl Iterator<Item = &'a Changed<'a>>) -> (Vec<Self>, Vec<Self>) {
        let both = |file: &'a Changed<'a>| {
            file.trees().map(|(old, new)| (Product::new(file, old), Product::new(file, new)))
        };
        files.filter_map(both).unzip()
    }
}
