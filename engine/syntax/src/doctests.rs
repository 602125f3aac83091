//! Examples in documentation that a runner executes. Each language finds and reads its own.

use std::ops::Range;

use crate::code::{File, Node};

/// A docstring, or a run of doc comments.
pub(crate) struct Doc<'a> {
    pub range: Range<usize>,
    /// The definition that it describes, or the file's root.
    pub owner: Node<'a>,
    /// Finds the examples in its text.
    pub read: fn(&str) -> Vec<ExampleStep>,
}

/// One step of an example, with its expected output.
pub(crate) struct ExampleStep {
    pub text: String,
    /// The same for the same step in any layout.
    pub key: String,
    /// The step as source code that checks what it checks.
    pub code: String,
    /// From 0, within the text that it was read from.
    pub line: usize,
    /// Whether it compares something.
    pub checks: bool,
    /// Whether it only imports a name.
    pub is_import: bool,
}

pub(crate) fn docs(file: &File) -> Vec<Doc<'_>> {
    file.lang.docs(file)
}

/// The innermost definition around a byte, or the file's root.
pub(crate) fn definition_around(file: &File, offset: usize) -> Node<'_> {
    file.node_at(offset).and_ancestors().find(|node| node.name().is_some()).unwrap_or(file.root())
}

impl Doc<'_> {
    pub fn steps(&self) -> Vec<ExampleStep> {
        (self.read)(self.owner.file.slice(self.range.clone()))
    }
}
