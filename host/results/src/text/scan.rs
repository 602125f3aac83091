//! Small pieces of parsing that the readers share.

use crate::run::Run;
use crate::{Counts, Outcome};

pub(crate) fn number(text: &str) -> Option<u64> {
    text.starts_with(|c: char| c.is_ascii_digit()).then(|| text.parse().ok())?
}

/// Splits `12 rest` into the number and the rest.
pub(crate) fn leading_number(text: &str) -> Option<(u64, &str)> {
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (digits, rest) = text.split_once(' ')?;
    Some((number(digits)?, rest))
}

/// Adds up a summary such as `1 failed, 2 passed`. `None` if it counts nothing that is known.
pub(crate) fn tally(text: &str) -> Option<Counts> {
    let words = || text.split([' ', ',', ';', '|', '(', ')']).filter(|word| !word.is_empty());
    let mut counts: Option<Counts> = None;
    for (count, word) in words().zip(words().skip(1)).filter_map(|(count, word)| Some((number(count)?, word)))
    {
        let (outcome, count) = match word {
            "passed" | "passing" => (Outcome::Passed, count),
            "failed" | "failing" | "error" | "errors" | "timed" | "exec" => (Outcome::Failed, count),
            "skipped" | "ignored" | "pending" | "todo" | "xfailed" | "xpassed" | "expected" => {
                (Outcome::Skipped, count)
            }
            "total" | "deselected" | "warning" | "warnings" => (Outcome::Skipped, 0),
            _ => continue,
        };
        counts.get_or_insert_default().add(outcome, count);
    }
    counts
}

/// Splits `path:line` or `path:line:column`.
pub(crate) fn place(text: &str) -> Option<(&str, u32)> {
    let split = |text| {
        str::rsplit_once(text, ':').and_then(|(rest, last)| Some((rest, u32::try_from(number(last)?).ok()?)))
    };
    let (rest, last) = split(text)?;
    Some(split(rest).unwrap_or((rest, last))).filter(|(path, _)| !path.is_empty())
}

/// A test's name without a trailing `(5 ms)`, `(0.31ms)` or `5ms`.
pub(crate) fn without_duration(name: &str) -> &str {
    let is_duration = |text: &str| {
        let amount =
            text.strip_suffix("ms").or_else(|| text.strip_suffix('s')).unwrap_or_default().trim_end();
        !amount.is_empty() && amount.chars().all(|c| c.is_ascii_digit() || c == '.')
    };
    let bracketed = name.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    let bare = || name.rsplit_once(' ').filter(|(_, last)| last.ends_with("ms"));
    bracketed.or_else(bare).filter(|(_, last)| is_duration(last)).map_or(name, |(name, _)| name)
}

pub(crate) fn indent(line: &str) -> usize {
    line.bytes().take_while(|byte| *byte == b' ').count()
}

/// Whether a line is a rule or a heading made of `mark`, and its title.
pub(crate) fn heading(line: &str, mark: char) -> Option<&str> {
    (line.starts_with(mark) && line.ends_with(mark)).then(|| line.trim_matches(mark).trim())
}

/// Gives the latest result its message, unless it has one.
pub(crate) fn explain_last(run: &mut Run, message: &str) {
    if let Some(last) = run.results.last_mut().filter(|last| last.message.is_empty()) {
        last.say(message);
    }
}

/// Takes a reader's run, leaving an empty one.
pub(crate) fn take(run: &mut Run) -> Run {
    std::mem::replace(run, Run::new(run.tool))
}

/// The titles that enclose a line of an indented outline.
#[derive(Default)]
pub(crate) struct Outline(Vec<(usize, String)>);

impl Outline {
    const MAX_DEPTH: usize = 32;

    pub fn enter(&mut self, indent: usize, title: &str) {
        self.leave(indent);
        if self.0.len() < Self::MAX_DEPTH {
            self.0.push((indent, title[..title.floor_char_boundary(500)].to_owned()));
        }
    }

    /// Closes the titles at this indent or deeper, and returns the outermost of them.
    pub fn leave(&mut self, indent: usize) -> Option<String> {
        let kept = self.0.iter().take_while(|(outer, _)| *outer < indent).count();
        self.0.drain(kept..).next().map(|(_, title)| title)
    }

    pub fn path_to(&self, name: &str) -> String {
        self.0.iter().flat_map(|(_, title)| [title.as_str(), " > "]).chain([name]).collect()
    }
}
