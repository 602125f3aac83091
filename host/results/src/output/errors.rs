//! Picks the places that speak of a failure out of text that is too long to keep.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// Two ranks of words: those that tools print when they fail, and those that routine logging has too. Each rank has
/// room of its own, so that routine lines cannot crowd out the failure.
const WORDS: [&[&str]; 2] = [
    &[
        "Error:",
        "Error [",
        "error:",
        "error[",
        "error TS",
        "Exception:",
        "Exception in",
        "FAILED",
        "FAIL:",
        "FAIL ",
        "panicked",
        "panic:",
        "Traceback",
        "not ok ",
        "Assertion",
        "assertion",
        "E   ",
        "fatal",
        "Segmentation",
        "✖",
        "✕",
        "● ",
    ],
    &[
        "rror",
        "ERROR",
        "fail",
        "Fail",
        "FAIL",
        "FATAL",
        "assert",
        "xception",
        "xpected",
        "denied",
        "timed out",
        "not found",
    ],
];
const RANKS: usize = WORDS.len();

static SEARCHERS: LazyLock<[Option<AhoCorasick>; RANKS]> =
    LazyLock::new(|| WORDS.map(|words| AhoCorasick::new(words).ok()));

/// Where the first word of this rank starts.
fn find_failure_word(rank: usize, text: &[u8]) -> Option<usize> {
    SEARCHERS[rank].as_ref()?.find(text).map(|found| found.start())
}

/// A hash that is the same for lines that differ only in counters, times and ids.
fn shape(line: &[u8]) -> u64 {
    let words = line.split(|byte| !byte.is_ascii_alphanumeric());
    let letters = words.filter(|word| !word.iter().any(u8::is_ascii_digit)).flatten();
    letters.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3))
}

/// How far from a word of failure its shape and its context reach.
const SHAPE_BYTES: usize = 120;
const BEFORE_BYTES: usize = 600;
const AFTER_BYTES: usize = 1000;

pub(super) struct ErrorExtractor {
    kept: String,
    gap: &'static str,
    room: [usize; RANKS],
    shapes: HashSet<u64>,
}

impl ErrorExtractor {
    pub fn new(max_bytes: usize, gap: &'static str) -> Self {
        Self { kept: String::new(), gap, room: [max_bytes / 3 * 2, max_bytes / 3], shapes: HashSet::new() }
    }

    /// Keeps the surroundings of each line in `text[..end]` that speaks of a failure and has a new shape.
    pub fn extract(&mut self, text: &str, end: usize) {
        let mut windows: Vec<Range<usize>> = Vec::new();
        for rank in 0..RANKS {
            self.find_windows(rank, text, end, &mut windows);
        }
        windows.sort_by_key(|window| window.start);
        let mut copied = None;
        for window in windows {
            let start = copied.map_or(window.start, |copied: usize| copied.max(window.start));
            if copied.is_none_or(|copied| copied < window.start) {
                self.kept.push_str(self.gap);
            }
            if start < window.end {
                self.kept.push_str(&text[start..window.end]);
                copied = Some(window.end);
            }
        }
    }

    fn find_windows(&mut self, rank: usize, text: &str, end: usize, windows: &mut Vec<Range<usize>>) {
        let bytes = text.as_bytes();
        let mut from = 0;
        while from < end && self.room[rank] > 0 {
            let Some(at) = find_failure_word(rank, &bytes[from..]).map(|at| from + at).filter(|at| *at < end)
            else {
                break;
            };
            let near = at.saturating_sub(SHAPE_BYTES)..(at + SHAPE_BYTES).min(bytes.len());
            let start = memchr::memrchr(b'\n', &bytes[near.start..at]).map_or(near.start, |n| near.start + n);
            from = memchr::memchr(b'\n', &bytes[at..near.end]).map_or(near.end, |n| at + n);
            if self.shapes.insert(shape(&bytes[start..from])) {
                let window = window(text, at);
                self.room[rank] = self.room[rank].saturating_sub(window.len() + self.gap.len());
                windows.push(window);
            }
        }
    }

    pub fn finish(mut self) -> String {
        self.kept.push_str(self.gap);
        self.kept
    }
}

/// The text around `at`, in whole lines where they are short enough.
fn window(text: &str, at: usize) -> Range<usize> {
    let start = text.floor_char_boundary(at.saturating_sub(BEFORE_BYTES));
    let end = text.ceil_char_boundary((at + AFTER_BYTES).min(text.len()));
    let start = if start == 0 { 0 } else { text[start..at].find('\n').map_or(start, |n| start + n + 1) };
    start..text[at..end].rfind('\n').map_or(end, |n| at + n + 1)
}
