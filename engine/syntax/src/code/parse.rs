//! Parsing a file and copying its tree into a [`File`].
//!
//! The copy drops comments, commas, parentheses and statement wrappers, and puts decorators and attributes
//! inside what they decorate.

use std::ops::ControlFlow;

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use super::tree::{Data, File, Node, hash_of};
use crate::lang::{Draft, Grammar, Kind, Lang};

/// Larger files are judged by their lines.
pub(crate) const MAX_BYTES: usize = 2 << 20;
/// Deeper nodes are kept as text. This bounds every recursion over a tree.
const MAX_DEPTH: usize = 200;

impl File {
    /// Parses a file, unless its language is unknown or it is too large.
    pub fn parse(path: &str, bytes: &[u8]) -> Option<File> {
        File::parse_as(Lang::of(path)?, bytes)
    }

    pub fn parse_as(lang: Lang, bytes: &[u8]) -> Option<File> {
        if bytes.len() > MAX_BYTES {
            return None;
        }
        let text = same_length_text(bytes, lang.grammar().lone_cr_ends_line);
        let mut parser = Parser::new();
        parser.set_language(&lang.loaded().language).ok()?;
        let mut tree = parse_within_budget(&mut parser, text.as_bytes())?;
        if let Some(reparse) = lang.grammar().reparse {
            tree = reparse(&mut parser, tree, &text);
        }
        let breaks = bytes.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
        let line_starts = std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).collect();
        let mut file = File {
            lang,
            has_errors: tree.root_node().has_error(),
            text,
            comments: Vec::new(),
            line_starts,
            nodes: Vec::new(),
            names: Default::default(),
        };
        file.copy(Draft::new(tree.root_node(), "", lang.loaded()), Vec::new(), None, 0);
        file.comments.sort_by_key(|range| range.start);
        Some(file)
    }

    /// Copies a node, with `prefix` (its decorators or attributes) as its first children.
    fn copy<'t>(
        &mut self,
        mut draft: Draft<'t>,
        mut prefix: Vec<Draft<'t>>,
        parent: Option<usize>,
        depth: usize,
    ) {
        let mut children = if depth < MAX_DEPTH { self.children_of(&mut draft, depth) } else { Vec::new() };
        let Draft { node_type, field, .. } = draft;
        let has_one_child = || children.iter().filter(|child| child.is_named()).count() == 1;
        let wraps = node_type.is(Kind::Decorated) || (node_type.is(Kind::Wrapper) && has_one_child());
        if wraps && let Some(at) = children.iter().rposition(Draft::is_named) {
            let mut inner = children.remove(at);
            inner.field = field;
            prefix.extend(children.drain(..at).filter(Draft::is_named));
            return self.copy(inner, prefix, parent, depth + 1);
        }

        let id = self.nodes.len();
        let start = prefix.first().unwrap_or(&draft).range.start;
        let range = if parent.is_none() { 0..self.text.len() } else { start..draft.range.end };
        self.nodes.push(Data { node_type, field, named: draft.is_named(), range, parent, end: 0, hash: 0 });
        for decorator in prefix {
            self.copy(decorator, Vec::new(), Some(id), depth + 1);
        }
        let mut attributes = Vec::new();
        for child in children {
            match child.node_type.token() {
                _ if child.node_type.is(Kind::Attribute) => attributes.push(child),
                "," => {}
                ";" if !node_type.is(Kind::KeepsSemicolons) => {}
                "(" | ")" if node_type.is(Kind::OptionalParentheses) => {}
                _ => self.copy(child, std::mem::take(&mut attributes), Some(id), depth + 1),
            }
        }
        self.nodes[id].end = self.nodes.len();
        self.nodes[id].hash = content_hash(Node { file: self, id }, draft.is_leaf(), depth >= MAX_DEPTH);
    }

    /// A node's children as its language shapes them, with its comments set aside.
    fn children_of<'t>(&mut self, draft: &mut Draft<'t>, depth: usize) -> Vec<Draft<'t>> {
        let Grammar { is_docstring, reshape, .. } = self.lang.grammar();
        let mut children = Vec::new();
        for mut child in draft.children() {
            let node_type = child.node_type;
            if node_type.is(Kind::Comment)
                || is_docstring.is_some_and(|is_docstring| is_docstring(child.node))
            {
                self.comments.push(child.range);
            } else if node_type.is(Kind::Spliced) && depth < MAX_DEPTH {
                children.extend(self.children_of(&mut child, depth + 1));
            } else if !node_type.is(Kind::Filler) && !matches!(node_type.token(), "\n" | "\0") {
                children.push(child);
            }
        }
        if let Some(reshape) = reshape {
            reshape(draft, &mut children, &self.text);
        }
        children
    }
}

/// A hash that is the same for the same code in any layout. The node's children have theirs already.
fn content_hash(node: Node, is_token: bool, is_too_deep: bool) -> u64 {
    if node.is_string() {
        return match node.string_value() {
            Some(value) => hash_of((node.string_prefix().contains(['b', 'B']), value)),
            None => hash_of(node.text().replace("\r\n", "\n")),
        };
    }
    if is_too_deep {
        return hash_of(node.text());
    }
    node.lang().hash(node).unwrap_or_else(|| {
        if is_token && node.parent().is_some() {
            hash_of(node.text())
        } else {
            node.hash_as(node.node_type())
        }
    })
}

/// Parses, unless recovering from errors takes far more steps than the text has bytes.
pub(crate) fn parse_within_budget(parser: &mut Parser, text: &[u8]) -> Option<Tree> {
    // The parser reports once in 100 steps, and sound code takes about one step a byte.
    let mut reports_left = 1000 + text.len() / 4;
    let mut report = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut report);
    parser.reset();
    parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
}

/// The bytes as text, with a letter for each byte that is not UTF-8.
fn same_length_text(bytes: &[u8], lone_cr_ends_line: bool) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| char::from(b'a' + byte % 26)));
    }
    if lone_cr_ends_line && text.contains('\r') {
        // A lone CR ends a comment too, so code could hide behind one.
        text = text.split("\r\n").map(|line| line.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n");
    }
    text
}
