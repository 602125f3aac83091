//! Reading one hunk. Its lines say where it ends; its counts, which models get wrong, only settle doubts.

use super::PatchError;
use super::input::bare;

#[derive(Clone, Debug)]
pub(super) struct Hunk {
    /// The line of the patch that holds its header, counted from 1.
    pub line: usize,
    /// The header's first number, if it has one.
    pub old_start: Option<usize>,
    /// Whether the patch's own line ends became CRLF, so that those of its content are unknown.
    pub converted: bool,
    pub lines: Vec<Line>,
    /// The same hunk with the lines that follow its counted ones, where those may be either: text
    /// that is no part of the patch, or more of a hunk whose counts are too small. The file decides.
    pub longer: Option<Box<Hunk>>,
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub kind: Kind,
    /// With its line end, if it has one.
    pub text: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Context,
    Removed,
    Added,
}

impl Hunk {
    /// The lines that the file must have.
    pub fn old_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.lines.iter().filter(|line| line.kind != Kind::Added).map(|line| &*line.text)
    }

    /// Reads the hunk whose header is `lines[*at]`, and moves `at` past it.
    pub fn parse(lines: &[&[u8]], at: &mut usize) -> Result<Self, PatchError> {
        let header = *at;
        let ranges = ranges(lines[header]);
        let run = (header + 1..lines.len()).take_while(|&index| is_content(lines, index)).count();
        let mut body = &lines[header + 1..][..run];
        *at += 1 + run;

        let counted = ranges.and_then(|[(_, old), (_, new)]| counted_length(body, old, new));
        if lines.get(*at).is_some_and(|next| next[0].is_ascii_digit())
            && counted != Some(body.len())
            && let [rest @ .., last] = body
            && bare(last).trim_ascii_end() == b"--"
        {
            // A mail's signature, above git's version.
            body = rest;
        } else if let Some(length) =
            counted.filter(|&length| body.get(length).is_some_and(|l| bare(l) == b"-- "))
            && body[length + 1..].iter().all(|line| bare(line).is_empty())
            && lines.get(*at).is_some_and(|next| !starts_something(next))
        {
            body = &body[..length];
        } else {
            check_nothing_is_lost(lines, *at, counted.is_some())?;
        }
        while let [rest @ .., last] = body
            && bare(last).is_empty()
            && counted != Some(body.len())
        {
            body = rest;
        }
        let cut_short = body.last().is_some_and(|last| !last.ends_with(b"\n") && is_edit(last));
        if cut_short && ranges.is_some_and(|[_, (_, new)]| new > body.len()) {
            return Err(PatchError::malformed(
                *at - 1,
                "the patch ends in the middle of a hunk; copy all of it",
            ));
        }
        if body.is_empty() {
            return Err(PatchError::malformed(header, "the hunk has no lines; copy all of the patch"));
        }

        let converted = lines[header].ends_with(b"\r\n") && lines[header - 1].ends_with(b"\r\n");
        let old_start = ranges.map(|[(start, _), _]| start);
        let read = |body| Self {
            line: header + 1,
            old_start,
            converted,
            lines: content(body, converted),
            longer: None,
        };
        match counted.and_then(|length| body.split_at_checked(length)) {
            Some((exact, rest)) if exact.iter().any(|line| is_edit(line)) && may_be_stray(rest) => {
                let last_text = rest.iter().rposition(|line| !line.trim_ascii().is_empty());
                let longer = last_text.map(|last| Box::new(read(&body[..=exact.len() + last])));
                Ok(Self { longer, ..read(exact) })
            }
            _ => Ok(read(body)),
        }
    }

    /// How many lines it removes.
    pub fn removals(&self) -> usize {
        self.lines.iter().filter(|line| line.kind == Kind::Removed).count()
    }
}

fn is_edit(line: &[u8]) -> bool {
    matches!(line[0], b'+' | b'-')
}

/// Whether `lines` could all be prose: blank or indented lines, items of a list, and rules.
fn may_be_stray(lines: &[&[u8]]) -> bool {
    let is_item = |line: &[u8]| matches!(line, [b'-', b' ', first, ..] if !first.is_ascii_whitespace());
    lines.iter().all(|line| !is_edit(line) || is_item(line) || is_rule(line))
}

/// Whether `line` is two or more dashes, as above a signature.
fn is_rule(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    line.len() > 1 && line.iter().all(|&byte| byte == b'-')
}

/// The start and count of both sides, from `@@ -1,2 +3,4 @@`.
fn ranges(header: &[u8]) -> Option<[(usize, usize); 2]> {
    let mut words = header[2..].split(|byte| b" @\r\n".contains(byte)).filter(|word| !word.is_empty());
    let mut range = |sign: char| {
        let text = str::from_utf8(words.next()?).ok()?.strip_prefix(sign)?;
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse::<u32>().ok()? as usize, count.parse::<u32>().ok()? as usize))
    };
    Some([range('-')?, range('+')?])
}

/// Whether `lines[index]` is a `---` line with `+++` and a hunk below it.
pub(super) fn is_file_header(lines: &[&[u8]], index: usize) -> bool {
    matches!(&lines[index..], [old, new, hunk, ..]
        if old.starts_with(b"--- ") && new.starts_with(b"+++ ") && hunk.starts_with(b"@@"))
}

fn is_content(lines: &[&[u8]], index: usize) -> bool {
    let line = bare(lines[index]);
    matches!(line, [] | [b' ' | b'+' | b'-', ..] | [b'\\', b' ', ..]) && !is_file_header(lines, index)
}

fn starts_something(line: &[u8]) -> bool {
    ["@@", "diff ", "--- ", "```", "~~~", "From ", "commit ", "Index: "]
        .iter()
        .any(|start| line.starts_with(start.as_bytes()))
}

/// A context line that lost its leading space ends a hunk early. The edits below it must not vanish.
fn check_nothing_is_lost(lines: &[&[u8]], end: usize, complete: bool) -> Result<(), PatchError> {
    let mut after = lines[end..].iter().take_while(|line| !starts_something(line));
    // Below a complete hunk, a dash may also open an item of a list, or a rule.
    let is_prose = |line: &[u8]| complete && (line.starts_with(b"- ") || is_rule(line));
    if after.any(|line| is_edit(line) && !is_prose(line)) {
        return Err(PatchError::malformed(end, "a line in a hunk must start with a space, `+` or `-`"));
    }
    Ok(())
}

/// How many lines of `body` make up the counts, if any number does.
fn counted_length(body: &[&[u8]], mut old: usize, mut new: usize) -> Option<usize> {
    for (index, line) in body.iter().enumerate() {
        match line[0] {
            b'\\' => {}
            _ if old == 0 && new == 0 => return Some(index),
            b'-' => old = old.checked_sub(1)?,
            b'+' => new = new.checked_sub(1)?,
            _ => {
                old = old.checked_sub(1)?;
                new = new.checked_sub(1)?;
            }
        }
    }
    (old == 0 && new == 0).then_some(body.len())
}

fn content(body: &[&[u8]], converted: bool) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::with_capacity(body.len());
    for &line in body {
        let (kind, text) = match line {
            [b'\\', ..] => {
                lines.last_mut().and_then(|last| last.text.pop_if(|end| *end == b'\n'));
                continue;
            }
            [b'-', text @ ..] => (Kind::Removed, text),
            [b'+', text @ ..] => (Kind::Added, text),
            [b' ', text @ ..] | text => (Kind::Context, text),
        };
        let text = if converted { bare(text) } else { text.strip_suffix(b"\n").unwrap_or(text) };
        lines.push(Line { kind, text: [text, b"\n"].concat() });
    }
    lines
}
