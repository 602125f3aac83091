//! One line of a command's output, and the paths on it.

use std::path::{Path, PathBuf};

/// The rest of a longer line is not read.
const MAX_CHARS: usize = 2000;
const MAX_PATHS: usize = 8;

pub(super) struct Line {
    /// Without colours.
    pub text: String,
    lowercase: String,
}

impl Line {
    pub fn new(raw: &str) -> Self {
        let (mut text, mut rest) = (String::new(), raw.chars().take(MAX_CHARS));
        while let Some(next) = rest.next() {
            match next {
                '\x1b' => drop(rest.find(char::is_ascii_alphabetic)),
                '‘' | '’' | '`' => text.push('\''),
                next => text.push(next),
            }
        }
        Self { lowercase: text.to_ascii_lowercase(), text }
    }

    /// `phrases` are in lower case.
    pub fn has_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.lowercase.contains(phrase))
    }

    /// Whether this is an assertion, a warning, a test's name or quoted source, which can all mention an error
    /// that did not stop anything.
    pub fn only_talks_of_errors(&self) -> bool {
        #[rustfmt::skip]
        const OPENINGS: &[&str] = &[
            "assert", "expect", "actual", "received", "left:", "right:", "raise ", "throw ", "with ", "+ ", "- ", "> ",
            "ok ", "✓", "✔", "# subtest", "warn", "npm warn", "skipped", "xfail",
        ];
        let trimmed = self.lowercase.trim_start();
        let start = trimmed.strip_prefix("e ").unwrap_or(trimmed).trim_start();
        // Gradle marks each cause of a failure as pytest marks quoted source.
        let start =
            start.strip_prefix("> could not ").or(start.strip_prefix("> no cached ")).unwrap_or(start);
        let numbered_source =
            start.split_once('|').is_some_and(|(left, _)| left.trim().parse::<u32>().is_ok());
        numbered_source
            || OPENINGS.iter().any(|opening| start.starts_with(opening))
            || self.has_any(&["assertionerror", " - assert ", "side_effect", "warning:", "[warn"])
    }

    /// Runs of letters, digits and underscores.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
    }

    /// What is in quotes, and the words with a slash, as paths from `cwd`.
    pub fn paths(&self, cwd: &Path) -> Vec<PathBuf> {
        let quoted = |quote| self.text.split(quote).skip(1).step_by(2);
        // Tools that do not quote set a path between colons, and it may hold spaces.
        let fields = self.text.split(": ").filter(|field| field.starts_with('/'));
        let words = self.text.split(|c: char| c.is_whitespace() || "'\"()[],;=".contains(c));
        let words = words.filter(|word| word.contains('/')).map(|word| word.trim_end_matches([':', '.']));
        let mut paths: Vec<PathBuf> = Vec::new();
        for name in quoted('\'').chain(quoted('"')).chain(fields).chain(words).filter(|name| !name.is_empty())
        {
            let path = cwd.join(name.strip_prefix("unix://").unwrap_or(name));
            if paths.len() < MAX_PATHS && !paths.contains(&path) {
                paths.push(path);
            }
        }
        paths
    }
}
