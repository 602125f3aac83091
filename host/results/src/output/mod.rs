//! The part of a command's output that is kept.

mod errors;
mod lines;
mod tasks;

use errors::ErrorExtractor;
pub(crate) use lines::{Lines, plain};
pub(crate) use tasks::Tasks;

use crate::FailedStep;

const HEAD_BYTES: usize = 256 << 10;
const MIDDLE_BYTES: usize = 768 << 10;
/// The tail holds between half of this and all of it.
const TAIL_BYTES: usize = 1 << 20;

/// What is kept of a command's output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// At most about 2 MB, free of terminal escapes.
    pub text: String,
    /// How much the command printed.
    pub total_bytes: u64,
    /// The step that `text` is from, where it was read from the log of a whole CI job.
    pub step: Option<FailedStep>,
}

/// Keeps the start and the end of the output, and what speaks of a failure in between.
pub(crate) struct OutputBuffer {
    head: String,
    middle: ErrorExtractor,
    tail: String,
    overflowed: bool,
}

impl OutputBuffer {
    pub fn new() -> Self {
        let middle = ErrorExtractor::new(MIDDLE_BYTES, "[... output left out ...]\n");
        Self { head: String::new(), middle, tail: String::new(), overflowed: false }
    }

    pub fn line(&mut self, line: &str) {
        let part = if self.head.len() < HEAD_BYTES { &mut self.head } else { &mut self.tail };
        part.push_str(line);
        part.push('\n');
        if self.tail.len() > TAIL_BYTES {
            let half = TAIL_BYTES / 2;
            let cut = memchr::memchr(b'\n', &self.tail.as_bytes()[half..]).map_or(0, |at| half + at + 1);
            self.middle.extract(&self.tail, cut);
            self.tail.drain(..cut);
            self.overflowed = true;
        }
    }

    pub fn finish(self, total_bytes: u64) -> Output {
        let mut text = self.head;
        if self.overflowed {
            text.push_str(&self.middle.finish());
        }
        text.push_str(&self.tail);
        Output { text, total_bytes, step: None }
    }
}

/// `text` as a command's output is kept: with line feeds, and without terminal escapes and control characters.
pub fn plain_text(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    Vec::from_iter(text.split(['\n', '\r']).map(|line| lines::plain(line.as_bytes()))).join("\n")
}
