//! Cutting a change into its smallest separable edits, and putting some of them back together.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use serde::{Deserialize, Serialize};

use crate::path::folders_of;
use crate::text::lines;
use crate::{Change, Entry, FileChange};

/// One part of a change that can be kept or dropped by itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// The file's path.
    pub path: String,
    /// The lines taken out, counted from 0, with no context.
    pub old: Range<usize>,
    /// The lines put in, counted from 0, with no context.
    pub new: Range<usize>,
    /// Set for an added, deleted, binary or link file, whose ranges span all of it, and for a change
    /// of mode, whose ranges are both `0..0`.
    pub whole: bool,
}

impl Change {
    /// Every edit, by path and then by line, placed as git would. A change of mode comes first.
    pub fn edits(&self) -> Vec<Edit> {
        Insertions::default().edits(self)
    }

    /// The change made by just `edits`, which come from [`Change::edits`]; any others are ignored.
    ///
    /// Where a file gives way to a folder or a folder to a file, keeping the new file also keeps
    /// the deletions that make room for it, so the result is always a tree that can exist.
    #[must_use]
    pub fn only(&self, edits: &[Edit]) -> Change {
        Insertions::default().only(self, edits)
    }
}

/// Added lines that are edits by themselves, even where they touch other changed lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Insertions(BTreeMap<String, Vec<Range<usize>>>);

impl Insertions {
    /// Sets apart `lines` of the new side of a file, counted from 0. They are ignored unless they are there, and
    /// come after those that were set apart before.
    pub fn push(&mut self, path: &str, lines: Range<usize>) {
        self.0.entry(path.to_owned()).or_default().push(lines);
    }

    /// Whether nothing is set apart.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn of(&self, path: &str) -> &[Range<usize>] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    /// Like [`Change::edits`], with these among them.
    pub fn edits(&self, change: &Change) -> Vec<Edit> {
        change.files().flat_map(|(path, file)| edits_of(path, file, self.of(path))).collect()
    }

    /// Like [`Change::only`], for edits that come from [`Insertions::edits`].
    pub fn only(&self, change: &Change, edits: &[Edit]) -> Change {
        let mut by_path: BTreeMap<&str, HashSet<&Edit>> = BTreeMap::new();
        for edit in edits {
            by_path.entry(&edit.path).or_default().insert(edit);
        }
        let mut part = Change::default();
        for (path, wanted) in by_path {
            let Some(file) = change.get(path) else { continue };
            let mut kept = edits_of(path, file, self.of(path));
            kept.retain(|edit| wanted.contains(edit));
            if kept.is_empty() {
                continue;
            }
            part.set(path, file.before.clone(), with_edits(file, &kept));
            if file.before.is_none() {
                let above = folders_of(path).filter_map(|folder| Some((folder, change.get(folder)?)));
                for (other, gone) in above.chain(change.under(path)).filter(|(_, file)| file.after.is_none())
                {
                    part.set(other, gone.before.clone(), None);
                }
            }
        }
        part
    }
}

/// Both sides, if both are regular files: only then do mode and content change separately.
fn regular_sides(file: &FileChange) -> Option<(&Entry, &Entry)> {
    file.before.as_ref().zip(file.after.as_ref()).filter(|(old, new)| !old.is_link() && !new.is_link())
}

fn edits_of(path: &str, file: &FileChange, apart: &[Range<usize>]) -> Vec<Edit> {
    let edit = |old, new, whole| Edit { path: path.to_owned(), old, new, whole };
    let span = |side: &Option<Entry>| 0..side.as_ref().map_or(0, |entry| lines(&entry.bytes).count());
    let everything = || edit(span(&file.before), span(&file.after), true);
    let Some((before, after)) = regular_sides(file) else { return vec![everything()] };

    let mut edits = Vec::new();
    if before.mode != after.mode {
        edits.push(edit(0..0, 0..0, true));
    }
    if before.bytes == after.bytes {
        return edits;
    }
    if before.is_binary() || after.is_binary() {
        edits.push(everything());
    } else {
        let ranges = changed_around(&before.bytes, &after.bytes, apart);
        edits.extend(ranges.into_iter().map(|(old, new)| edit(old, new, false)));
    }
    edits
}

/// The line ranges that differ, with each of `apart` as an insertion.
///
/// The rest is compared without them. Otherwise the closing lines of a new function could pass for the unchanged
/// end of the function before it.
fn changed_around(before: &[u8], after: &[u8], apart: &[Range<usize>]) -> Vec<(Range<usize>, Range<usize>)> {
    let all: Vec<&[u8]> = lines(after).collect();
    let (mut rest, mut spans, mut next) = (Vec::new(), Vec::new(), 0);
    for span in apart {
        if next <= span.start && span.start < span.end && span.end <= all.len() {
            rest.extend_from_slice(&all[next..span.start]);
            spans.push(span.clone());
            next = span.end;
        }
    }
    rest.extend_from_slice(&all[next..]);

    let old_end = lines(before).count();
    let hunks = changed_lines(before, &rest.concat());
    // How many lines the spans so far have, by which a place in `rest` differs from the same place in `after`.
    let (mut spans, mut skipped, mut ranges) = (spans.into_iter().peekable(), 0, Vec::new());
    for (mut old, new) in hunks.into_iter().chain([(old_end..old_end, rest.len()..rest.len())]) {
        while let Some(span) = spans.next_if(|span| span.start <= new.start + skipped) {
            let at = old.start - (new.start + skipped - span.start);
            skipped += span.len();
            ranges.push((at..at, span));
        }
        let mut start = new.start + skipped;
        while let Some(span) = spans.next_if(|span| span.start < new.end + skipped) {
            ranges.push((old.clone(), start..span.start));
            (old, start, skipped) = (old.end..old.end, span.end, skipped + span.len());
            ranges.push((old.clone(), span));
        }
        ranges.push((old, start..new.end + skipped));
    }
    ranges.retain(|(old, new)| !(old.is_empty() && new.is_empty()));
    ranges
}

fn with_edits(file: &FileChange, edits: &[Edit]) -> Option<Entry> {
    let Some((before, after)) = regular_sides(file) else { return file.after.clone() };
    let mut result = before.clone();
    for edit in edits.iter().filter(|edit| edit.whole) {
        if edit.old.is_empty() && edit.new.is_empty() {
            result.mode = after.mode;
        } else {
            result.bytes = after.bytes.clone();
        }
    }
    if edits.iter().all(|edit| edit.whole) {
        return Some(result);
    }

    let old: Vec<_> = lines(&before.bytes).collect();
    let new: Vec<_> = lines(&after.bytes).collect();
    let mut spliced = Vec::with_capacity(old.len());
    let mut next = 0;
    for edit in edits.iter().filter(|edit| !edit.whole) {
        spliced.extend_from_slice(&old[next..edit.old.start]);
        spliced.extend_from_slice(&new[edit.new.clone()]);
        next = edit.old.end;
    }
    spliced.extend_from_slice(&old[next..]);
    result.bytes = spliced.concat().into();
    Some(result)
}

/// The line ranges that differ, by git's default algorithm and its indent heuristic.
pub(crate) fn changed_lines(before: &[u8], after: &[u8]) -> Vec<(Range<usize>, Range<usize>)> {
    let input = InternedInput::new(before, after);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| (widen(hunk.before), widen(hunk.after))).collect()
}
