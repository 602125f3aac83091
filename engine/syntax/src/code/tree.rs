//! A parsed file: a small tree without comments, in which equal code has equal hashes whatever its layout.

use crate::lang::{Kind, Lang, Library, NodeType, Semantics};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

/// A file and its nodes, in source order with each parent before its children.
pub(crate) struct File {
    pub lang: Lang,
    /// Whether the grammar could not make sense of some part.
    pub has_errors: bool,
    /// The same length as the bytes that it came from, so offsets hold for both.
    pub text: String,
    /// Comments and docstrings, which are not in the tree.
    pub comments: Vec<Range<usize>>,
    pub(super) line_starts: Vec<usize>,
    pub(super) nodes: Vec<Data>,
    /// Where each name stands, worked out on first use.
    pub(super) names: OnceLock<HashMap<String, Vec<usize>>>,
}

pub(super) struct Data {
    pub node_type: &'static NodeType,
    pub field: &'static str,
    pub named: bool,
    pub range: Range<usize>,
    pub parent: Option<usize>,
    /// One past the last descendant.
    pub end: usize,
    pub hash: u64,
}

impl File {
    pub fn root(&self) -> Node<'_> {
        Node { file: self, id: 0 }
    }

    /// The line, from 1, that holds a byte.
    pub fn line_at(&self, offset: usize) -> u32 {
        u32::try_from(self.line_starts.partition_point(|&start| start <= offset)).unwrap_or(u32::MAX)
    }

    /// The first byte that is not white space on a line, counted from 0.
    pub fn offset_of_line(&self, line: usize) -> usize {
        let start = self.line_starts.get(line).copied().unwrap_or(self.text.len());
        let rest = self.slice(start..self.text.len());
        start + rest.len() - rest.trim_start_matches([' ', '\t']).len()
    }

    pub fn slice(&self, range: Range<usize>) -> &str {
        self.text.get(range).unwrap_or("")
    }

    /// The first named node that starts at or after a byte.
    pub fn node_from(&self, offset: usize) -> Option<Node<'_>> {
        let first = self.nodes.partition_point(|node| node.range.start < offset);
        (first..self.nodes.len()).map(|id| Node { file: self, id }).find(|node| node.is_named())
    }

    /// The innermost node that holds a byte.
    pub fn node_at(&self, offset: usize) -> Node<'_> {
        let id = self.nodes.partition_point(|node| node.range.start <= offset).saturating_sub(1);
        let mut around = Node { file: self, id }.and_ancestors();
        around.find(|node| node.range().contains(&offset)).unwrap_or(self.root())
    }
}

/// A place in a [`File`].
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub file: &'a File,
    pub id: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && std::ptr::eq(self.file, other.file)
    }
}

impl<'a> Node<'a> {
    fn data(self) -> &'a Data {
        &self.file.nodes[self.id]
    }

    fn at(self, id: usize) -> Self {
        Node { file: self.file, id }
    }

    pub fn lang(self) -> Lang {
        self.file.lang
    }

    pub fn semantics(self) -> &'static Semantics {
        self.lang().semantics()
    }

    pub fn library(self) -> &'static Library {
        self.lang().library()
    }

    /// The node's type in its grammar. Outside `lang`, types can be compared and hashed, and not read.
    pub fn node_type(self) -> &'static NodeType {
        self.data().node_type
    }

    pub fn is(self, kind: Kind) -> bool {
        self.node_type().is(kind)
    }

    pub fn is_any(self, kinds: &[Kind]) -> bool {
        kinds.iter().any(|kind| self.is(*kind))
    }

    /// The keyword or operator that the node is; empty for a named node.
    pub fn token(self) -> &'static str {
        self.node_type().token()
    }

    /// The grammar's name for the node's place in its parent, or nothing.
    pub fn place(self) -> &'static str {
        self.data().field
    }

    /// False for keywords and punctuation.
    pub fn is_named(self) -> bool {
        self.data().named
    }

    pub fn hash(self) -> u64 {
        self.data().hash
    }

    /// The hash of a node with these children and with `label` for its type.
    pub fn hash_as(self, label: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        label.hash(&mut hasher);
        self.tokens().for_each(|child| child.hash().hash(&mut hasher));
        hasher.finish()
    }

    pub fn range(self) -> Range<usize> {
        self.data().range.clone()
    }

    pub fn text(self) -> &'a str {
        self.file.slice(self.range())
    }

    pub fn line(self) -> u32 {
        self.file.line_at(self.range().start)
    }

    pub fn spans_line(self, line: u32) -> bool {
        (self.line()..=self.file.line_at(self.range().end.saturating_sub(1))).contains(&line)
    }

    pub fn parent(self) -> Option<Self> {
        self.data().parent.map(|id| self.at(id))
    }

    /// Innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn and_ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// Children, keywords and operators included.
    pub fn tokens(self) -> impl Iterator<Item = Self> {
        let inside = move |id: usize| (id < self.data().end).then(|| self.at(id));
        std::iter::successors(inside(self.id + 1), move |child| inside(child.data().end))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.tokens().filter(|child| child.is_named())
    }

    pub fn field(self, name: &str) -> Option<Self> {
        // A block has no fields, and may have very many children.
        if self.is_block() { None } else { self.tokens().find(|child| child.place() == name) }
    }

    pub fn has_token(self, token: &str) -> bool {
        self.tokens().any(|child| child.token() == token)
    }

    /// This node and every named node in it, in source order.
    pub fn walk(self) -> impl Iterator<Item = Self> {
        (self.id..self.data().end).map(move |id| self.at(id)).filter(|node| node.is_named())
    }

    /// As [`Node::walk`], leaving out the nodes that `prune` picks below this one, with all that is in them.
    pub fn walk_outside(self, prune: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let mut next = self.id;
        std::iter::from_fn(move || {
            while next < self.data().end {
                let node = self.at(next);
                if node.is_named() && (node == self || !prune(node)) {
                    next += 1;
                    return Some(node);
                }
                next = node.data().end;
            }
            None
        })
    }

    /// Each place in this node where a name stands.
    pub fn uses_of(self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        let index = self.file.names.get_or_init(|| {
            let mut index: HashMap<String, Vec<usize>> = HashMap::new();
            for node in self.file.root().walk().filter(|node| node.is_name()) {
                index.entry(node.text().to_owned()).or_default().push(node.id);
            }
            index
        });
        let all = index.get(name).map_or(&[][..], Vec::as_slice);
        let from = &all[all.partition_point(|id| *id < self.id)..];
        from.iter().map(move |id| self.at(*id)).take_while(move |node| self.contains(*node))
    }

    pub fn contains(self, other: Self) -> bool {
        (self.id..self.data().end).contains(&other.id)
    }

    pub fn is_leaf(self) -> bool {
        self.data().end == self.id + 1
    }

    /// The start of the node's text on one line, for messages.
    pub fn excerpt(self) -> String {
        crate::words::excerpt(self.text())
    }
}

pub(crate) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
