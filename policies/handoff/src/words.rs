//! Matching by whole words, so that `isAdmin` and `IS_ADMIN` are one term and `author` is not `auth`.

/// The most words that one term joins.
const MAX_RUN: usize = 4;

/// Lower-case terms. A term of several words is written as one: `isadmin`.
pub struct Vocabulary {
    terms: &'static [u8],
    /// One bit for each term's hash: nearly every look-up ends here.
    filter: [u8; 256],
}

/// A byte of a filter, and a bit of it.
type Slot = (u8, u8);

const fn hash(mut seed: u32, mut bytes: &[u8]) -> u32 {
    while let [byte, rest @ ..] = bytes {
        seed = (seed ^ *byte as u32).wrapping_mul(0x0100_0193);
        bytes = rest;
    }
    seed
}

const fn slot(hash: u32) -> Slot {
    let mixed = hash.wrapping_mul(0x9e37_79b1);
    ((mixed >> 24) as u8, 1 << ((mixed >> 21) & 7))
}

/// The first term, and the others.
const fn first_term(terms: &[u8]) -> (&[u8], &[u8]) {
    let mut rest = terms;
    while let [byte, tail @ ..] = rest {
        if *byte == b' ' {
            return (terms.split_at(terms.len() - rest.len()).0, tail);
        }
        rest = tail;
    }
    (terms, rest)
}

impl Vocabulary {
    /// `terms` are separated by single spaces.
    pub const fn new(terms: &'static str) -> Self {
        let (mut rest, mut filter) = (terms.as_bytes(), [0; 256]);
        while !rest.is_empty() {
            let (term, others) = first_term(rest);
            let (byte, bit) = slot(hash(0, term));
            filter[byte as usize] |= bit;
            rest = others;
        }
        Self { terms: terms.as_bytes(), filter }
    }

    /// Whether `term`, exactly as it is written, is one of these.
    pub fn has(&self, term: &str) -> bool {
        let (byte, bit) = slot(hash(0, term.as_bytes()));
        self.filter[usize::from(byte)] & bit != 0 && self.lists(term.as_bytes())
    }

    fn lists(&self, wanted: &[u8]) -> bool {
        let mut rest = self.terms;
        while !rest.is_empty() {
            let (term, others) = first_term(rest);
            if term == wanted {
                return true;
            }
            rest = others;
        }
        false
    }
}

/// Whether a word is one of a space-separated list.
macro_rules! among {
    ($word:expr, $terms:literal) => {{
        static TERMS: $crate::words::Vocabulary = $crate::words::Vocabulary::new($terms);
        TERMS.has($word)
    }};
}

/// Whether [`Terms`] hold one of a space-separated list.
macro_rules! mentions {
    ($text:expr, $terms:literal) => {{
        static TERMS: $crate::words::Vocabulary = $crate::words::Vocabulary::new($terms);
        $text.has(&TERMS)
    }};
}

pub(crate) use {among, mentions};

/// The words of a text, and each short run of them.
///
/// Every changed line passes through here, so the loops are plain: a build for size does not inline adapters.
#[derive(Default)]
pub struct Terms {
    letters: Vec<u8>,
    runs: Vec<Run>,
}

#[derive(Clone, Copy)]
struct Run {
    start: usize,
    end: usize,
    hash: u32,
    slot: Slot,
}

impl Terms {
    /// Runs stay within one identifier: `for log in logs` has no `login`.
    pub fn of_code(code: &str) -> Self {
        Self::of(code.as_bytes(), false)
    }

    /// Runs also cross spaces and hyphens.
    pub fn of_prose(text: &str) -> Self {
        Self::of(text.as_bytes(), true)
    }

    fn of(text: &[u8], is_prose: bool) -> Self {
        let mut terms = Self { letters: text.to_vec(), runs: Vec::with_capacity(text.len() / 4) };
        let (mut at, mut start, mut end, mut joinable) = (0, 0, 0, 0);
        while at < text.len() {
            let byte = text[at];
            if byte.is_ascii_lowercase() || byte.is_ascii_digit() {
                terms.letters[end] = byte;
                end += 1;
            } else {
                let is_capital = byte.is_ascii_uppercase();
                let in_acronym = is_capital
                    && start < end
                    && text[at - 1].is_ascii_uppercase()
                    && !matches!(text.get(at + 1), Some(b'a'..=b'z'));
                if start < end && !in_acronym {
                    joinable = terms.end_word(start, end, joinable);
                    start = end;
                }
                if is_capital {
                    terms.letters[end] = byte.to_ascii_lowercase();
                    end += 1;
                } else if byte != b'_' && !(is_prose && matches!(byte, b' ' | b'-')) {
                    joinable = 0;
                }
            }
            at += 1;
        }
        if start < end {
            terms.end_word(start, end, joinable);
        }
        terms
    }

    /// Adds a word, alone and joined to the last `joinable` runs. Gives how many runs can grow further.
    fn end_word(&mut self, start: usize, end: usize, joinable: usize) -> usize {
        let (word, count) = (&self.letters[start..end], self.runs.len());
        for at in count - joinable..=count {
            let (start, seed) =
                if at < count { (self.runs[at].start, self.runs[at].hash) } else { (start, 0) };
            let hash = hash(seed, word);
            self.runs.push(Run { start, end, hash, slot: slot(hash) });
        }
        (joinable + 1).min(MAX_RUN - 1)
    }

    pub fn find(&self, vocabulary: &Vocabulary) -> Option<&str> {
        let mut runs = self.runs.as_slice();
        while let [run, rest @ ..] = runs {
            if vocabulary.filter[usize::from(run.slot.0)] & run.slot.1 != 0 {
                let term = &self.letters[run.start..run.end];
                if vocabulary.lists(term) {
                    return str::from_utf8(term).ok();
                }
            }
            runs = rest;
        }
        None
    }

    pub fn has(&self, vocabulary: &Vocabulary) -> bool {
        self.find(vocabulary).is_some()
    }
}
