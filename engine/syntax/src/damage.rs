//! Harm that a tool does to the text beside its edit, and that tests miss where they do not reach.

use std::collections::HashSet;
use std::ops::Range;

use mendgate_diff::{Change, Edit};

use crate::Role;
use crate::changed::{Changed, file_of};
use crate::words::{excerpt, identifiers, line_number, pattern, text_of};

/// A diff can match a blank line or a brace between a placeholder and the lines that it stands for.
const NEAR_LINES: usize = 2;
/// A longer comment explains something.
const PLACEHOLDER_WORDS: usize = 12;

/// One place where a change destroys what it was meant to leave alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    /// The file.
    pub path: String,
    /// In the candidate, from 1; absent for a file with no lines.
    pub line: Option<u32>,
    /// What was found and what to do, as a clause that can follow `path:line: `.
    pub reason: String,
    /// The edits without which it is undone.
    pub edits: Vec<Edit>,
}

/// The damage in `change`, whose files are `files`.
pub(crate) fn find(change: &Change, files: &[Changed]) -> Vec<Damage> {
    let (edits, mut found) = (change.edits(), Vec::new());
    for edits in edits.chunk_by(|a, b| a.path == b.path) {
        if let Some(file) =
            file_of(files, &edits[0].path).filter(|file| file.before.exists && file.after.exists)
        {
            found.extend(lost_bytes(file, edits));
            found.extend(placeholders(file, edits));
        }
    }
    found
}

/// Edits that put U+FFFD where other bytes outside ASCII were, as reading a file in the wrong encoding does.
fn lost_bytes(file: &Changed, edits: &[Edit]) -> Vec<Damage> {
    let mark = "\u{fffd}".as_bytes();
    // For each line, its marks and its other bytes outside ASCII.
    let counts = |bytes: &[u8]| -> Vec<(usize, usize)> {
        let of_line = |line: &[u8]| {
            let marks = line.windows(mark.len()).filter(|window| *window == mark).count();
            (marks, line.iter().filter(|byte| !byte.is_ascii()).count() - marks * mark.len())
        };
        bytes.split(|byte| *byte == b'\n').map(of_line).collect()
    };
    let (before, after) = (counts(file.before.bytes), counts(file.after.bytes));
    let sum = |lines: &[(usize, usize)], range: &Range<usize>| {
        let lines = lines.get(range.clone()).unwrap_or_default();
        lines.iter().fold((0, 0), |sum, line| (sum.0 + line.0, sum.1 + line.1))
    };
    let damage = |edit: &Edit| {
        let (old, new) = (sum(&before, &edit.old), sum(&after, &edit.new));
        (new.0 > old.0 && new.1 < old.1).then(|| Damage {
            path: edit.path.clone(),
            line: edit.new.clone().find(|line| after[*line].0 > 0).filter(|_| !edit.whole).map(line_number),
            reason: "characters were turned into U+FFFD, as when a file is read in the wrong encoding; restore its bytes"
                .to_owned(),
            edits: vec![edit.clone()],
        })
    };
    edits.iter().filter_map(damage).collect()
}

/// New comments such as "rest unchanged" where lines went missing.
fn placeholders(file: &Changed, edits: &[Edit]) -> Vec<Damage> {
    if file.is_binary() {
        return Vec::new();
    }
    let (before, after) = (text_of(file.before.bytes), text_of(file.after.bytes));
    let raw: Vec<&str> = after.lines().collect();
    let (old, new) = file.code_lines();
    let mut found = Vec::new();
    for (at, edit) in edits.iter().enumerate() {
        let comment_on = |line: usize| {
            let (raw, code) = (raw.get(line)?, new.get(line)?);
            // Prose has no comments, and a line of dots in it is often an example's.
            let is_prose = file.role == Role::Doc && identifiers(raw).next().is_some();
            let comment = if is_prose { raw } else { raw.strip_prefix(code.as_str()).unwrap_or(raw) }.trim();
            let is_new = || before.matches(comment).count() < after.matches(comment).count();
            (is_placeholder(comment) && is_new()).then_some((line, comment))
        };
        let Some((line, comment)) = edit.new.clone().find_map(comment_on) else { continue };
        let is_near = |other: &&Edit| {
            other.old.start <= edit.old.end + NEAR_LINES && edit.old.start <= other.old.end + NEAR_LINES
        };
        let near = edits[at.saturating_sub(NEAR_LINES)..].iter().take(2 * NEAR_LINES + 1).filter(is_near);
        let losing: Vec<&Edit> = near.filter(|other| loses_code(other, &old, &new, line)).collect();
        if !losing.is_empty() {
            let others = losing.into_iter().filter(|other| *other != edit);
            found.push(Damage {
                path: edit.path.clone(),
                line: Some(line_number(line)),
                reason: format!(
                    "{} stands in place of lines that were removed; put them back",
                    excerpt(comment)
                ),
                edits: std::iter::once(edit).chain(others).cloned().collect(),
            });
        }
    }
    found
}

/// Whether `edit` removes a line of code and puts in none that is like it. The placeholder's line does not count.
fn loses_code(edit: &Edit, old: &[String], new: &[String], placeholder: usize) -> bool {
    let code = |lines: &[String], range: &Range<usize>, skipped: Option<usize>| -> Vec<HashSet<String>> {
        let lines = range.clone().filter(|line| Some(*line) != skipped).filter_map(|line| lines.get(line));
        let names = lines.map(|line| identifiers(line).map(str::to_owned).collect::<HashSet<_>>());
        names.filter(|names| !names.is_empty()).collect()
    };
    let is_prose = new.get(placeholder).is_some_and(|line| is_placeholder(line));
    let (removed, added) =
        (code(old, &edit.old, None), code(new, &edit.new, is_prose.then_some(placeholder)));
    let survives =
        |line: &HashSet<String>| added.iter().any(|other| line.intersection(other).count() * 2 >= line.len());
    removed.len() > added.len() || (added.len() > 1 && !removed.iter().all(survives))
}

fn is_placeholder(comment: &str) -> bool {
    let has_dots = comment.contains("...") || comment.contains('…');
    let text = identifiers(comment).map(str::to_lowercase).collect::<Vec<_>>().join(" ");
    let what = pattern!(
        r"\b(?:rest|remainder|remaining|existing|other|previous|original|everything else|code|implementation|logic|body|file|functions?|methods?|class|lines|imports|tests|cases)\b"
    );
    let left_out = pattern!(
        r"\b(?:unchanged|unmodified|omitted|elided|truncated|not shown|as before|as is|as it was|(?:stays?|remains?|is|are) the same|same as (?:before|above|original)|for brevity|goes here)(?: (?:here|below|above|for brevity))?$"
    );
    let whole = pattern!(
        r"^(?:(?:keep )?(?:the )?(?:(?:rest|remainder) of (?:the |your |this )?(?:\w+ )?(?:code|function|method|file|class|module|implementation|logic|body|tests)|(?:existing|remaining|previous|original|unchanged) (?:code|implementation|logic|methods|functions|lines))(?: here| follows| continues)?|unchanged|same as before|omitted for brevity|snip)$"
    );
    let dotted = pattern!(
        r"^(?:$|(?:keep |the )*(?:rest|remainder|remaining|existing|other|previous|original|unchanged|same|more)\b)"
    );
    text.split(' ').count() <= PLACEHOLDER_WORDS
        && ((left_out.is_match(&text) && (has_dots || what.is_match(&text)))
            || whole.is_match(&text)
            || (has_dots && dotted.is_match(&text)))
}
