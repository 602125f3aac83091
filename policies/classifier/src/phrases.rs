//! Looks for hundreds of phrases in a line at the cost of one pass over it.

use crate::text::clip;

const BUCKETS: usize = 1024;
/// No tool says what went wrong further into a line than this.
const REACH: usize = 500;
/// Each gap searches the rest of the line, so a line may try only so many.
const MAX_GAPS: u32 = 24;

/// Groups of phrases, each group with one value. Where several match, the earliest group wins.
///
/// A group is written `one|another`, in lower case, and matches any case. A phrase starts where a word does, or with
/// `^` where the line does. `*` stands for any text, `#` for a digit, and `$` for the end of a word.
pub struct Phrases<T: 'static> {
    groups: &'static [(T, &'static str)],
    /// By their first two bytes, and then in the order of their groups.
    buckets: Vec<Vec<Phrase>>,
}

#[derive(Clone)]
struct Phrase {
    group: usize,
    starts_line: bool,
    text: &'static [u8],
}

fn bucket(first: u8, second: u8) -> usize {
    let key = |byte: u8| usize::from(if byte.is_ascii_digit() { b'#' } else { byte } & 31);
    key(first) * 32 + key(second)
}

impl<T: Copy> Phrases<T> {
    pub fn new(groups: &'static [(T, &'static str)]) -> Self {
        let mut buckets = vec![Vec::new(); BUCKETS];
        for (group, (_, phrases)) in groups.iter().enumerate() {
            for phrase in phrases.split('|') {
                let text = phrase.trim_start_matches('^').as_bytes();
                if let [first, second, ..] = *text {
                    debug_assert!(!b"*$".contains(&second) && first != b' ', "{phrase}");
                    buckets[bucket(first, second)].push(Phrase {
                        group,
                        starts_line: text.len() < phrase.len(),
                        text,
                    });
                }
            }
        }
        Self { groups, buckets }
    }

    pub fn find(&self, line: &str) -> Option<T> {
        let lower = clip(line, REACH).to_ascii_lowercase();
        let (mut best, mut gaps) = (self.groups.len(), 0);
        let mut rest = lower.as_bytes();
        while let [first, second, ..] = *rest {
            for phrase in &self.buckets[bucket(first, second)] {
                if phrase.group < best
                    && (!phrase.starts_line || rest.len() == lower.len())
                    && starts_with(rest, phrase.text, &mut gaps)
                {
                    best = phrase.group;
                }
            }
            rest = &rest[1..];
            if is_in_word(first) {
                while let [byte, later @ ..] = rest
                    && is_in_word(*byte)
                {
                    rest = later;
                }
            }
        }
        self.groups.get(best).map(|(value, _)| *value)
    }
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')
}

fn starts_with(mut text: &[u8], mut phrase: &[u8], gaps: &mut u32) -> bool {
    while let [wanted, later @ ..] = phrase {
        phrase = later;
        match (*wanted, text) {
            (b'*', _) => {
                *gaps += 1;
                while let [byte, rest @ ..] = text
                    && *gaps <= MAX_GAPS
                {
                    if later.first().is_some_and(|next| next == byte || *next == b'#')
                        && starts_with(text, later, gaps)
                    {
                        return true;
                    }
                    text = rest;
                }
                return false;
            }
            // In `error.o`, `error-chain` and `error/mod.rs` the word is part of a name.
            (b'$', [b'.' | b'-' | b'/' | b'=', next, ..] | [next, ..]) if is_in_word(*next) => return false,
            (b'$', _) => {}
            (b'#', [b'0'..=b'9', rest @ ..]) => text = rest,
            (_, [byte, rest @ ..]) if byte == wanted => text = rest,
            _ => return false,
        }
    }
    true
}
