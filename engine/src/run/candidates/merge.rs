//! Putting two changes to one baseline together.

use std::ops::Range;

use crate::{Change, Entry, FileChange};

/// Both changes in one, or `None` if they edit the same lines in different ways. Where both add lines at one place,
/// those of `first` come first.
pub(super) fn merged(first: &Change, second: &Change) -> Option<Change> {
    let mut both = first.clone();
    for (path, theirs) in second.files() {
        let after = match first.get(path) {
            Some(ours) if ours.after != theirs.after => Some(merged_file(path, ours, theirs)?),
            _ => theirs.after.clone(),
        };
        both.set(path, theirs.before.clone(), after);
    }
    Some(both)
}

/// Whether the change to a file puts `name` in it.
pub(super) fn brings(file: &FileChange, name: &str) -> bool {
    let holds = |side: &Option<Entry>| {
        side.as_ref().is_some_and(|entry| String::from_utf8_lossy(&entry.bytes).contains(name))
    };
    holds(&file.after) && !holds(&file.before)
}

/// A change to this one file.
pub(super) fn alone(path: &str, file: &FileChange) -> Change {
    let mut change = Change::default();
    change.set(path, file.before.clone(), file.after.clone());
    change
}

/// How many lines it takes out and puts in.
pub(super) fn changed_lines(change: &Change) -> usize {
    change.edits().iter().map(|edit| edit.old.len() + edit.new.len()).sum()
}

fn merged_file(path: &str, ours: &FileChange, theirs: &FileChange) -> Option<Entry> {
    let before = ours.before.as_ref()?;
    let mut edits = [replacements(path, ours)?, replacements(path, theirs)?].concat();
    edits.sort_by_key(|(old, _)| (old.start, old.end));
    edits.dedup();
    let (old_lines, mut bytes, mut next) = (lines(before), Vec::new(), 0);
    for (old, new) in edits {
        bytes.extend(old_lines.get(next..old.start)?.concat());
        bytes.extend(new);
        next = old.end;
    }
    bytes.extend(old_lines.get(next..)?.concat());
    Some(Entry { bytes: bytes.into(), mode: before.mode })
}

/// The old lines of each edit, and what takes their place. `None` unless it edits only lines of text.
fn replacements(path: &str, file: &FileChange) -> Option<Vec<(Range<usize>, Vec<u8>)>> {
    let new_lines = lines(file.after.as_ref()?);
    let edits = alone(path, file).edits().into_iter();
    edits.map(|edit| Some((edit.old, new_lines.get(edit.new).filter(|_| !edit.whole)?.concat()))).collect()
}

fn lines(entry: &Entry) -> Vec<&[u8]> {
    entry.bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merge(before: Option<&str>, first: &str, second: &str) -> Option<String> {
        let [first, second] = [first, second].map(|after| {
            let mut change = Change::default();
            change.set("file", before.map(Entry::file), Some(Entry::file(after)));
            change
        });
        let both = merged(&first, &second)?;
        Some(String::from_utf8_lossy(&both.get("file")?.after.as_ref()?.bytes).into_owned())
    }

    #[test]
    fn edits_to_other_lines_are_both_made() {
        assert_eq!(merge(Some("a\nb\nc\n"), "a\nb\nC\n", "A\nb\nc\n").unwrap(), "A\nb\nC\n");
        assert_eq!(merge(Some("a\r\n"), "a\r\nx\r\n", "a\r\ny\r\n").unwrap(), "a\r\nx\r\ny\r\n");
        assert_eq!(merge(Some("a\nb\nc\n"), "A\nb\nc\n", "A\nb\nC\n").unwrap(), "A\nb\nC\n");
        assert_eq!(merge(None, "a\n", "a\n").unwrap(), "a\n");
    }

    #[test]
    fn edits_to_the_same_lines_are_not_merged() {
        assert_eq!(merge(Some("a\nb\n"), "x\nb\n", "y\nb\n"), None);
        assert_eq!(merge(Some("a\nb\n"), "x\n", "a\nnew\nb\n"), None);
        assert_eq!(merge(None, "a\n", "b\n"), None);
    }
}
