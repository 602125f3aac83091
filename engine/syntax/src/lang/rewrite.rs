//! The edits with which languages spoil an assertion.

use std::ops::Range;

use super::kind::Kind;
use crate::code::{Literal, Node};
use crate::words::has_any;

pub(super) const MARK: &str = "~spoiled";

/// Text to put in place of a range.
pub(crate) struct Rewrite {
    pub range: Range<usize>,
    pub text: String,
    /// Whether it changes an expected value. That also exposes always-equal objects, which turning an
    /// assertion round does not.
    pub alters_value: bool,
    /// Whether it holds only for a check that was seen to fail: a build may turn C's `assert` off.
    pub needs_to_have_failed: bool,
}

pub(super) fn replace(node: Node, text: &str, alters_value: bool) -> Rewrite {
    Rewrite { range: node.range(), text: text.to_owned(), alters_value, needs_to_have_failed: false }
}

/// How a language's expected values can be changed.
pub(super) struct ExpectedValues {
    /// Whether a string can stand where a boolean or null did.
    pub may_change_type: bool,
    /// The values in a container that an equality of containers is sure to compare.
    pub inside: fn(Node) -> Vec<Node>,
}

impl ExpectedValues {
    /// Changes one literal that an equality cannot ignore: only plain containers lie between it and the top.
    pub fn alter(&self, expected: Node) -> Option<Rewrite> {
        let text = expected.text();
        let altered = match expected.literal() {
            Some(Literal::Null | Literal::Bool(_)) if self.may_change_type => format!("'{MARK}'"),
            Some(Literal::Bool(value)) => (!value).to_string(),
            Some(Literal::Number(_)) if expected.is_number() && !text.to_lowercase().starts_with("0x") => {
                let digit = if expected.literal() == Some(Literal::number(7.0)) { "8" } else { "7" };
                let suffix = text
                    .find(['u', 'i', 'f', 'n', 'l', 'd', 'U', 'F', 'L', 'D'])
                    .map_or("", |at| &text[at..]);
                format!("{digit}{}{suffix}", if expected.is(Kind::Float) { ".0" } else { "" })
            }
            Some(Literal::Text(_))
                if expected.string_prefix().is_empty() && !expected.is(Kind::Character) =>
            {
                let is_triple = text.len() >= 6 && (text.starts_with("\"\"\"") || text.starts_with("'''"));
                let (quotes, rest) = text.split_at_checked(if is_triple { 3 } else { 1 })?;
                format!("{quotes}{MARK}{rest}")
            }
            Some(_) => return None,
            None => {
                let inside = (self.inside)(expected);
                // An always-equal object most often stands in for a missing value.
                let missing = inside.iter().filter(|item| item.literal() == Some(Literal::Null));
                return missing.chain(inside.iter().rev()).find_map(|item| self.alter(*item));
            }
        };
        Some(replace(expected, &altered, true))
    }
}

/// The values of a collection that is written out, unless a spread could override them.
pub(super) fn items(collection: Node) -> Vec<Node> {
    let is_plain = collection.is_collection() && !has_any(collection.text(), "** ...");
    let children = collection.children().filter(|_| is_plain);
    children.map(|item| item.entry().map_or(item, |(_, value)| value)).collect()
}
