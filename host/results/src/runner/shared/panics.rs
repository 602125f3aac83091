//! Collects what Rust tests said as they failed.

use std::collections::HashMap;

use crate::TestResult;
use crate::text::scan::place;

const MAX_TESTS: usize = 500;
const MAX_TEXT_BYTES: usize = 500;

#[derive(Default)]
struct Words {
    place: Option<(String, u32)>,
    text: String,
    is_fatal: bool,
}

#[derive(Default)]
pub(crate) struct Panics {
    by_test: HashMap<String, Words>,
    /// The test whose message is being printed.
    speaking: Option<String>,
    /// The test whose captured output is being printed.
    shown: Option<String>,
}

impl Panics {
    pub fn line(&mut self, line: &str) {
        if let Some((thread, rest)) = line.strip_prefix("thread '").and_then(|rest| rest.split_once("' ")) {
            // A doctest, and any test of a single-threaded run, is on the main thread.
            let test = self.shown.clone().unwrap_or_else(|| thread.to_owned());
            if let Some((_, at)) = rest.split_once("panicked at ") {
                let place = place(at.trim_end_matches(':')).map(|(file, line)| (file.to_owned(), line));
                self.set(&test, Words { place, ..Words::default() });
                self.speaking = Some(test);
            } else if rest.ends_with("has overflowed its stack") {
                self.set(
                    &test,
                    Words { text: "the test overflowed its stack".to_owned(), is_fatal: true, place: None },
                );
            }
        } else if let Some(test) =
            line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.shown = Some(test.to_owned());
            self.speaking = None;
        } else if let Some(test) = line
            .strip_prefix("test ")
            .and_then(|rest| rest.strip_suffix(" has been running for over 60 seconds"))
        {
            self.set(test, Words { is_fatal: true, ..Words::default() });
        } else if line.is_empty() || line.starts_with("note: run with") || line == "stack backtrace:" {
            self.speaking = None;
        } else if line == "failures:" {
            self.shown = None;
        } else if let Some(words) = self.speaking.as_ref().and_then(|test| self.by_test.get_mut(test)) {
            let room = MAX_TEXT_BYTES.saturating_sub(words.text.len());
            if room > 0 {
                words.text.extend([&line[..line.floor_char_boundary(room)], "\n"]);
            }
        } else if let Some(test) = self.shown.as_ref().filter(|test| !self.by_test.contains_key(*test))
            && (line.starts_with("Error: ") || line.starts_with("error"))
        {
            let text = line[..line.floor_char_boundary(MAX_TEXT_BYTES)].to_owned();
            self.set(&test.clone(), Words { text, ..Words::default() });
        }
    }

    fn set(&mut self, test: &str, words: Words) {
        let size = test.len() + words.place.as_ref().map_or(0, |(file, _)| file.len());
        if self.by_test.len() < MAX_TESTS && size < MAX_TEXT_BYTES {
            self.by_test.insert(test.to_owned(), words);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_test.is_empty()
    }

    /// Whether the text shows that this test hung or brought its binary down.
    pub fn last_words_of(&self, test: &str) -> bool {
        self.by_test.get(test).is_some_and(|words| words.is_fatal)
    }

    /// Gives a failure its message, and its line if it panicked in its own file.
    pub fn explain(&self, test: &str, result: &mut TestResult) {
        let Some(words) = self.by_test.get(test).filter(|_| result.failed()) else { return };
        if !words.text.is_empty() {
            result.say(&words.text);
        }
        if let Some((file, line)) = &words.place {
            let own = result.file.get_or_insert_with(|| file.clone());
            // One of the paths may start at the workspace and the other at a package.
            result.line = (own.ends_with(file.as_str()) || file.ends_with(own.as_str())).then_some(*line);
        }
    }
}
