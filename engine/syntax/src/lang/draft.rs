//! A node on its way from a grammar's tree into a [`File`](crate::code::File), when its language may reshape it.

use std::ops::Range;

use super::grammar::{LoadedGrammar, NodeType};

#[derive(Clone)]
pub(crate) struct Draft<'t> {
    pub node: tree_sitter::Node<'t>,
    pub node_type: &'static NodeType,
    /// Its place in its parent.
    pub field: &'static str,
    pub range: Range<usize>,
    /// What it holds, if not the node's own children.
    parts: Option<Vec<Draft<'t>>>,
    grammar: &'static LoadedGrammar,
}

impl<'t> Draft<'t> {
    pub fn new(node: tree_sitter::Node<'t>, field: &'static str, grammar: &'static LoadedGrammar) -> Self {
        Draft {
            node,
            node_type: grammar.type_of(node),
            field,
            range: node.byte_range(),
            parts: None,
            grammar,
        }
    }

    pub fn is_named(&self) -> bool {
        self.node_type.is_named()
    }

    pub fn is_leaf(&self) -> bool {
        self.parts.as_ref().map_or_else(|| self.node.child_count() == 0, Vec::is_empty)
    }

    pub fn children(&self) -> Vec<Draft<'t>> {
        if self.parts.is_some() || self.is_leaf() {
            return self.parts.clone().unwrap_or_default();
        }
        let (mut cursor, mut children) = (self.node.walk(), Vec::new());
        let mut more = cursor.goto_first_child();
        while more {
            children.push(Draft::new(cursor.node(), self.grammar.field_at(&cursor), self.grammar));
            more = cursor.goto_next_sibling();
        }
        children
    }
}

#[cfg_attr(
    not(all(feature = "c", feature = "java")),
    allow(dead_code, reason = "optional languages use these")
)]
impl<'t> Draft<'t> {
    /// The grammar's name for the node, or the text of a keyword or operator.
    pub(super) fn kind(&self) -> &'static str {
        self.node_type.name()
    }

    pub(super) fn text<'s>(&self, source: &'s str) -> &'s str {
        source.get(self.range.clone()).unwrap_or("")
    }

    /// A node of the grammar's type `kind` in place of this one, which holds `parts`.
    pub(super) fn holding(&self, kind: &str, field: &'static str, parts: Vec<Draft<'t>>) -> Self {
        let range = parts.first().zip(parts.last()).map(|(first, last)| first.range.start..last.range.end);
        Draft {
            node: self.node,
            node_type: self.grammar.type_named(kind),
            field,
            range: range.unwrap_or(self.range.clone()),
            parts: Some(parts),
            grammar: self.grammar,
        }
    }

    /// A node of that type which is only the text in `range`.
    pub(super) fn leaf(&self, kind: &str, field: &'static str, range: Range<usize>) -> Self {
        Draft { range, ..self.holding(kind, field, Vec::new()) }
    }

    pub(super) fn retype(&mut self, kind: &str) {
        self.node_type = self.grammar.type_named(kind);
    }

    /// Gives those of `children` that are in the field `from` the field `to`.
    pub(super) fn rename(children: &mut [Draft], from: &str, to: &'static str) {
        children.iter_mut().filter(|child| child.field == from).for_each(|child| child.field = to);
    }
}
