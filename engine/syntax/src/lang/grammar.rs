//! A tree-sitter grammar, with its node types sorted into kinds.

use mendgate_tools::Ecosystem;
use tree_sitter::{Language, Parser, Tree, TreeCursor};

use super::draft::Draft;
use super::kind::Kind;
use crate::code::Node;
use crate::words::among;

/// How a language's files are found and parsed.
pub(crate) struct Grammar {
    /// The name that policies see.
    pub name: &'static str,
    /// Which checkers and other tools work on it.
    pub ecosystem: Ecosystem,
    pub extensions: &'static str,
    pub load: fn() -> Language,
    pub lone_cr_ends_line: bool,
    /// Picks the statements that are set aside with the comments.
    pub is_docstring: Option<fn(tree_sitter::Node) -> bool>,
    /// Makes a better tree of a text than the first one, at the same offsets.
    pub reparse: Option<fn(&mut Parser, Tree, &str) -> Tree>,
    /// Gives a node and its children, in a text, the fields and the nesting that each [`Kind`] promises.
    pub reshape: Option<Reshape>,
}

type Reshape = for<'t> fn(&mut Draft<'t>, &mut Vec<Draft<'t>>, &str);

pub(crate) struct LoadedGrammar {
    pub language: Language,
    types: Vec<NodeType>,
    /// The type of what could not be parsed, which has no place among the others.
    error: NodeType,
    fields: Vec<String>,
}

/// A grammar's type of node. Only `lang` can read its name.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct NodeType {
    name: String,
    is_named: bool,
    /// A bit for each kind that it is of.
    kinds: u128,
}

const _: () = assert!(Kind::ALL.len() <= u128::BITS as usize);
const ERROR: &str = "ERROR";

impl LoadedGrammar {
    pub(super) fn new(language: Language, listed: impl Fn(Kind) -> &'static str) -> Self {
        let ids = |count: usize| (0..=u16::MAX).take(count);
        let node_type = |id: u16| {
            let name = language.node_kind_for_id(id).unwrap_or("");
            let is_named = language.node_kind_is_named(id);
            let kinds = Kind::ALL.iter().filter(|kind| is_named && among(name, listed(**kind)));
            NodeType { name: name.to_owned(), is_named, kinds: kinds.map(|kind| 1 << *kind as u32).sum() }
        };
        let types = ids(language.node_kind_count()).map(node_type).collect();
        let field = |id: u16| language.field_name_for_id(id).unwrap_or("").to_owned();
        let fields = ids(language.field_count() + 1).map(field).collect();
        LoadedGrammar {
            language,
            types,
            error: NodeType { name: ERROR.to_owned(), is_named: true, kinds: 0 },
            fields,
        }
    }

    pub fn type_of(&self, node: tree_sitter::Node) -> &NodeType {
        self.types.get(usize::from(node.kind_id())).unwrap_or(&self.error)
    }

    pub(super) fn type_named(&self, name: &str) -> &NodeType {
        self.types.get(usize::from(self.language.id_for_node_kind(name, true))).unwrap_or(&self.error)
    }

    /// The name of the cursor's place in its parent, or nothing.
    pub fn field_at(&self, cursor: &TreeCursor) -> &str {
        cursor.field_id().and_then(|id| self.fields.get(usize::from(id.get()))).map_or("", String::as_str)
    }
}

impl NodeType {
    pub fn is(&self, kind: Kind) -> bool {
        self.kinds & (1 << kind as u32) != 0
    }

    pub fn is_named(&self) -> bool {
        self.is_named
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub fn is_error(&self) -> bool {
        self.name == ERROR
    }

    /// The keyword or operator that it is; empty for a named node.
    pub fn token(&self) -> &str {
        if self.is_named { "" } else { &self.name }
    }

    /// Stands for the type in a key.
    pub fn key(&self) -> u64 {
        crate::code::hash_of(&self.name)
    }
}

impl Node<'_> {
    /// The grammar's name for the node, or the text of a keyword or operator.
    pub(super) fn kind(self) -> &'static str {
        self.node_type().name()
    }
}
