//! Reads the suggestions of rustc and clippy from the output that they print for people.
//!
//! A short one stands beside the carets: ``^^^^ help: try: `total` ``. A longer one follows a `help:` line as
//! numbered rows: `-` is an old line, `+` a new one, and `~` or `|` a line as it would be.

use std::ops::Range;

use super::clues;
use super::suggestions::{Draft, Suggestion};

/// rustc draws a tab this wide.
const TAB: usize = 4;

pub(super) fn suggestions(output: &str, draft: &Draft<'_>) -> Vec<Suggestion> {
    let lines: Vec<&str> = output.lines().collect();
    let is_head = |line: &str| line.starts_with("error") || line.starts_with("warning");
    let errors = lines.chunk_by(|_, next| !is_head(next)).filter(|lines| lines[0].starts_with("error"));
    errors.flat_map(|error| of_error(error, draft)).collect()
}

fn of_error(error: &[&str], draft: &Draft<'_>) -> Vec<Suggestion> {
    let complaint = error[0].split_once(": ").map_or(error[0], |(_, said)| said);
    let mut found = Vec::new();
    let mut error_file = None;
    for section in error.chunk_by(|_, next| !next.starts_with("help: ") && !next.starts_with("note: ")) {
        let arrow = section.iter().find_map(|line| line.trim_start().strip_prefix("--> "));
        let file = arrow.map_or(error_file, |at| draft.sources.find(clues::place(at, 0.0).path));
        let is_help = section[0].starts_with("help: ");
        error_file = if section[0] == error[0] { file } else { error_file };
        let Some(file) = file else { continue };
        let text = Text::new(draft.bytes(file));
        let ways = if is_help { in_rows(section, &text) } else { beside_carets(section, &text) };
        for edits in ways {
            let line = text.lines.partition_point(|line| line.start <= edits[0].0.start) as u32;
            let complaint = complaint.to_owned();
            let is_alternative = !found.is_empty();
            found.push(Suggestion { file, line, edits, complaint, is_alternative });
        }
    }
    found
}

type Edits = Vec<(Range<usize>, String)>;

struct Text<'a> {
    text: &'a str,
    /// With their line ends.
    lines: Vec<Range<usize>>,
    newline: &'static str,
}

impl<'a> Text<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let text = std::str::from_utf8(bytes).unwrap_or("");
        let mut end = text.len() - mendgate_diff::without_bom(text.as_bytes()).len();
        let lines = text[end..].split_inclusive('\n').map(|line| {
            end += line.len();
            end - line.len()..end
        });
        Self { text, lines: lines.collect(), newline: if text.contains("\r\n") { "\r\n" } else { "\n" } }
    }

    fn line(&self, number: usize) -> Option<Range<usize>> {
        self.lines.get(number.checked_sub(1)?).cloned()
    }

    /// The offset of what rustc draws at a column of a line, from 0.
    fn offset(&self, number: usize, column: usize) -> Option<usize> {
        let line = self.line(number)?;
        let mut drawn = 0;
        for (at, c) in self.text[line.clone()].char_indices() {
            if drawn >= column {
                return Some(line.start + at);
            }
            drawn += if c == '\t' { TAB } else { 1 };
        }
        (drawn == column).then_some(line.end)
    }

    /// A drawn line as this file would have it.
    fn written(&self, drawn: &str) -> String {
        let tabs = if self.text.contains("\n\t") {
            (drawn.len() - drawn.trim_start_matches(' ').len()) / TAB
        } else {
            0
        };
        format!("{}{}{}", "\t".repeat(tabs), &drawn[tabs * TAB..], self.newline)
    }
}

/// Splits `12 + text` into its line number, its sign and its text.
fn row(line: &str) -> Option<(usize, char, &str)> {
    let (number, rest) = line.trim_start().split_once(' ')?;
    let rest = rest.trim_start();
    let sign = rest.chars().next().filter(|sign| "|+-~".contains(*sign))?;
    Some((number.parse().ok()?, sign, rest.get(2..).unwrap_or("")))
}

/// What is drawn under a row.
fn underline(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix("| ")
}

fn beside_carets(section: &[&str], text: &Text<'_>) -> Vec<Edits> {
    let mut found = Vec::new();
    let mut number = 0;
    let mut marks = None;
    for line in section {
        if let Some((at, ..)) = row(line) {
            number = at;
            marks = None;
        }
        let Some(drawn) = underline(line) else { continue };
        let marks = *marks.get_or_insert(drawn);
        let Some((before, help)) = drawn.split_once("help: ") else { continue };
        // The label follows its marks, or hangs below the first of them.
        let is_mark = |c: char| c == '^' || c == '-';
        let columns = if before.contains(is_mark) {
            let upto = before.trim_end();
            upto.trim_end_matches(upto.chars().last().filter(|&c| is_mark(c)).unwrap_or('^')).len()
                ..upto.len()
        } else {
            let from = marks.get(before.len()..).unwrap_or("");
            before.len()..before.len() + from.len() - from.trim_start_matches(is_mark).len()
        };
        let offered = help.strip_suffix('`').and_then(|help| help.split_once(": `")).map(|(_, new)| new);
        let inserted =
            ["add `", "missing `"].iter().find_map(|start| help.strip_prefix(start)?.split('`').next());
        let offered = offered.or(inserted).or(help.starts_with("remove").then_some(""));
        let range = text.offset(number, columns.start).zip(text.offset(number, columns.end));
        if let Some(((start, end), new)) = range.zip(offered).filter(|_| !columns.is_empty()) {
            // An insertion is drawn as one caret at the character that follows it, which may be the line's end.
            let is_blank = text.text[start..end].trim().is_empty();
            let end = if inserted == Some(new) || (is_blank && !new.is_empty()) { start } else { end };
            found.push(vec![(start..end, new.to_owned())]);
        }
    }
    found
}

/// A bare `|` ends each of the ways that one `help:` offers.
fn in_rows(section: &[&str], text: &Text<'_>) -> Vec<Edits> {
    let ways = section.split_inclusive(|line| line.trim() == "|" || underline(line).is_some());
    ways.filter_map(|way| one_way(way, text)).filter(|edits| !edits.is_empty()).collect()
}

fn one_way(way: &[&str], text: &Text<'_>) -> Option<Edits> {
    let is_underlined =
        way.last().and_then(|line| underline(line)).is_some_and(|marks| marks.contains(['+', '~']));
    let rows: Vec<_> = way.iter().filter_map(|line| row(line)).collect();
    let mut edits = Edits::new();
    // Old lines go by their old numbers, and the others by the numbers that they would have.
    let mut added = 0;
    let mut removed = 0;
    for (at, &(number, sign, drawn)) in rows.iter().enumerate() {
        let old = if sign == '-' { number } else { (number + removed).checked_sub(added)? };
        let (range, new) = match sign {
            '-' => (text.line(old)?, String::new()),
            '+' => {
                let start = text.line(old).map_or(text.text.len(), |line| line.start);
                (start..start, text.written(drawn))
            }
            '|' if !is_underlined || at + 1 < rows.len() => continue,
            _ => (text.line(old)?, text.written(drawn)),
        };
        added += usize::from(sign == '+');
        removed += usize::from(sign == '-');
        match edits.last_mut() {
            Some((last, _)) if range.start < last.end => return None,
            Some((last, text)) if range.start == last.end => {
                last.end = range.end;
                text.push_str(&new);
            }
            _ => edits.push((range, new)),
        }
    }
    Some(edits)
}
