//! Rare words that are one keystroke from another word of the project.

use std::collections::{BTreeMap, BTreeSet};

use super::{MutationKind, VariantList};
use crate::code::Node;
use crate::lang::Kind;

/// A word that the project uses more often than this is meant.
const RARE: u32 = 2;
const LENGTHS: std::ops::RangeInclusive<usize> = 2..=60;
const SUGGESTIONS: usize = 3;

/// The words of a project, and how often each is used.
#[derive(Debug, Default)]
pub struct Vocabulary {
    by_length: BTreeMap<usize, BTreeMap<String, u32>>,
    doubted: BTreeSet<String>,
}

impl Vocabulary {
    /// Counts the words of a file.
    pub fn count(&mut self, text: &str) {
        self.add(text, 1);
    }

    /// Learns the words of a failure. It may repeat a misspelling many times, so they are not counted.
    pub fn learn(&mut self, text: &str) {
        self.add(text, 0);
    }

    /// Notes a name that an error complains of. Any name close by is tried in its place.
    pub fn doubt(&mut self, name: &str) {
        self.doubted.insert(name.to_owned());
    }

    pub(super) fn doubts(&self, name: &str) -> bool {
        self.doubted.contains(name)
    }

    fn add(&mut self, text: &str, times: u32) {
        for (_, word) in words_in(text) {
            let words = self.by_length.entry(word.len()).or_default();
            match words.get_mut(word) {
                Some(count) => *count = count.saturating_add(times),
                None => drop(words.insert(word.to_owned(), times)),
            }
        }
    }

    fn uses(&self, word: &str) -> u32 {
        self.by_length.get(&word.len()).and_then(|words| words.get(word)).copied().unwrap_or(0)
    }

    /// The most used first.
    fn near(&self, word: &str) -> Vec<&str> {
        let similar = self.by_length.range(word.len() - 1..=word.len() + 1).flat_map(|(_, words)| words);
        let mut near: Vec<_> =
            similar.filter(|(other, _)| is_near(word.as_bytes(), other.as_bytes())).collect();
        near.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        near.into_iter().take(SUGGESTIONS).map(|(word, _)| word.as_str()).collect()
    }
}

/// Each word with its offset.
fn words_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words = pieces.filter(|word| LENGTHS.contains(&word.len()) && !word.starts_with(char::is_numeric));
    words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// Whether one letter is added, lost or changed, or two neighbours have changed places.
fn is_near(a: &[u8], b: &[u8]) -> bool {
    if a.len() > 2 && a.first() != b.first() && a.last() != b.last() {
        return false;
    }
    let start = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let a = &a[start..];
    let b = &b[start..];
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(x, y)| x == y).count();
    match (&a[..a.len() - end], &b[..b.len() - end]) {
        ([_], []) | ([], [_]) | ([_], [_]) => true,
        ([a, b], [c, d]) => a == d && b == c,
        _ => false,
    }
}

pub(super) fn vary(node: Node, vocabulary: &Vocabulary, found: &mut VariantList) {
    let (kind, weight) = if node.is(Kind::TextContent) {
        (MutationKind::MisspeltText, 0.35)
    } else if node.is_name() {
        (MutationKind::MisspeltName, 0.4)
    } else {
        return;
    };
    for (offset, word) in words_in(node.text()) {
        let start = node.range().start + offset;
        let uses = vocabulary.uses(word);
        // Most short words are one keystroke from several others.
        let weight = weight * if word.len() < 4 { 0.3 } else { 1.0 } * if uses > 1 { 0.2 } else { 1.0 };
        if uses <= RARE {
            for (rank, other) in vocabulary.near(word).into_iter().enumerate() {
                found.add(node, start..start + word.len(), other, kind, weight / (1 + rank) as f64);
            }
        }
    }
}
