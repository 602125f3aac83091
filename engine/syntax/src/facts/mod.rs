//! Neutral facts about a change, for policies: its hunks and the symbols that it touches.

mod symbols;

use std::collections::HashMap;
use std::ops::Range;

use mendgate_diff::{Change, Edit};
use mendgate_policy::{ChangedFile, Fact, Hunk, Line};

use crate::Role;
use crate::changed::{Changed, Side};
use crate::words::{clip, line_number, text_of};

const MAX_LINE_CHARS: usize = 2000;
const MAX_FILE_TEXT: usize = 512 << 10;
const MAX_TOTAL_TEXT: usize = 4 << 20;
/// Each file may use this much even when the total is spent, so that padding cannot hide a small file.
const MIN_FILE_TEXT: usize = 4 << 10;
const MAX_SYMBOLS: usize = 1000;

pub(crate) fn describe(change: &Change, files: &[Changed]) -> Vec<ChangedFile> {
    let all_edits = change.edits();
    let edits: HashMap<&str, &[Edit]> =
        all_edits.chunk_by(|a, b| a.path == b.path).map(|edits| (edits[0].path.as_str(), edits)).collect();
    let mut total = MAX_TOTAL_TEXT;
    let describe = |file: &Changed| {
        let allowed = total.clamp(MIN_FILE_TEXT, MAX_FILE_TEXT);
        let mut budget = TextBudget { left: allowed, truncated: false };
        let edits = edits.get(file.path).filter(|_| !file.is_binary()).copied().unwrap_or_default();
        let hunks = hunks(file, edits, &mut budget);
        total = total.saturating_sub(allowed - budget.left);
        let mut symbols = if file.role == Role::Source { symbols::changed(file) } else { Vec::new() };
        budget.truncated |= symbols.len() > MAX_SYMBOLS;
        symbols.truncate(MAX_SYMBOLS);
        let status = match (file.before.exists, file.after.exists) {
            (false, _) => "added",
            (_, false) => "deleted",
            _ => "modified",
        };
        ChangedFile {
            path: file.path.to_owned(),
            status: status.to_owned(),
            role: file.role.as_str().to_owned(),
            language: file.trees().map(|(tree, _)| tree.lang.name().to_owned()),
            binary: file.is_binary(),
            hunks,
            symbols,
            extra: budget
                .truncated
                .then(|| Fact { key: "truncated".into(), value: "true".into() })
                .into_iter()
                .collect(),
        }
    };
    files.iter().map(describe).collect()
}

/// How much more text a file's facts may hold.
struct TextBudget {
    left: usize,
    truncated: bool,
}

impl TextBudget {
    fn lines(&mut self, range: Range<usize>, text: &[&str], code: &[String]) -> Vec<Line> {
        let mut lines = Vec::new();
        for index in range {
            let whole = text.get(index).copied().unwrap_or("");
            let shown = clip(whole, MAX_LINE_CHARS);
            self.truncated |= shown.len() < whole.len() || self.left == 0;
            if self.left == 0 {
                break;
            }
            self.left = self.left.saturating_sub(shown.len() + 16);
            let code = clip(code.get(index).map_or("", String::as_str), MAX_LINE_CHARS).to_owned();
            lines.push(Line { number: line_number(index), text: shown.to_owned(), code });
        }
        lines
    }
}

fn hunks(file: &Changed, edits: &[Edit], budget: &mut TextBudget) -> Vec<Hunk> {
    if edits.is_empty() {
        return Vec::new();
    }
    let (old_code, new_code) = file.code_lines();
    let old_text = text_of(file.before.bytes);
    let new_text = text_of(file.after.bytes);
    let old_text: Vec<_> = old_text.lines().collect();
    let new_text: Vec<_> = new_text.lines().collect();
    let mut hunks = Vec::new();
    for edit in edits {
        let removed = budget.lines(edit.old.clone(), &old_text, &old_code);
        let added = budget.lines(edit.new.clone(), &new_text, &new_code);
        // One edit can span product code and an inline test: each part is a hunk of its own.
        let mut parts: Vec<Hunk> = Vec::new();
        for (side, lines, is_added) in [(&file.before, removed, false), (&file.after, added, true)] {
            let mut place = lines
                .iter()
                .find(|line| !line.code.is_empty())
                .or(lines.first())
                .map(|line| place_of(file, side, line));
            for line in lines {
                if !line.code.is_empty() {
                    place = Some(place_of(file, side, &line));
                }
                let (scope, in_test) = place.clone().unwrap_or_default();
                let at = parts.iter().position(|part| part.in_test == in_test).unwrap_or_else(|| {
                    parts.push(Hunk { scope, in_test, ..Hunk::default() });
                    parts.len() - 1
                });
                if is_added { &mut parts[at].added } else { &mut parts[at].removed }.push(line);
            }
        }
        hunks.extend(parts);
    }
    hunks
}

/// A line's scope, and whether it is test code.
fn place_of(file: &Changed, side: &Side, line: &Line) -> (String, bool) {
    let in_test_file = matches!(file.role, Role::Test | Role::TestData);
    let Some(parsed) = &side.parsed else { return (String::new(), in_test_file) };
    let node = parsed.node_at(parsed.offset_of_line(line.number as usize - 1));
    (node.scope_name(), in_test_file || node.and_ancestors().any(|node| file.is_inline_test(node)))
}
