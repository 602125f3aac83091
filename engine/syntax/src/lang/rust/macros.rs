//! Reading the arguments of common macros as expressions. The grammar leaves them as tokens.

use std::ops::Range;

use tree_sitter::{Parser, Tree};

use crate::code::parse_within_budget;

const MAX_MACRO_NESTING: usize = 4;

/// Parses again with `assert_eq!(a, b)` spelt as a call and `vec![a]` as an array, at the same offsets.
pub(super) fn open_macros(parser: &mut Parser, mut tree: Tree, text: &str) -> Tree {
    let mut spelt = text.as_bytes().to_vec();
    for _ in 0..MAX_MACRO_NESTING {
        let mut changed = false;
        for (range, bang) in expression_macros(&tree, text) {
            let mut call = spelt[range.clone()].to_vec();
            let bang = bang - range.start;
            match call.get(bang + 1) {
                Some(b'(') => call[bang] = b'_',
                Some(b'[') if call.starts_with(b"vec!") => call[..=bang].fill(b' '),
                _ => continue,
            }
            let alone = [b"fn f(){".as_slice(), &call, b";}"].concat();
            if parse_within_budget(parser, &alone).is_some_and(|tree| !tree.root_node().has_error()) {
                spelt[range].copy_from_slice(&call);
                changed = true;
            }
        }
        match changed.then(|| parse_within_budget(parser, &spelt)).flatten() {
            Some(opened) => tree = opened,
            None => break,
        }
    }
    tree
}

/// The range of each macro call that takes expressions, and the offset of its `!`.
fn expression_macros(tree: &Tree, text: &str) -> Vec<(Range<usize>, usize)> {
    let mut found = Vec::new();
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        let is_macro = node.kind() == "macro_invocation";
        if is_macro && let Some(name) = node.child_by_field_name("macro") {
            let spelt = text.get(name.byte_range()).unwrap_or("");
            let known =
                ["vec", "format", "print", "println", "eprint", "eprintln", "write", "writeln", "matches"];
            let is_item = || node.parent().is_some_and(|parent| parent.kind() == "declaration_list");
            if (spelt.contains("assert") || known.contains(&spelt)) && !is_item() {
                found.push((node.byte_range(), name.end_byte()));
            }
        }
        if is_macro || !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return found;
                }
            }
        }
    }
}
