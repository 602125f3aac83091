//! Telling whether two diffs are the same fix, though the files around them differ.

use crate::{Change, Entry, digest};

/// A digest of the lines that `change` takes out and puts in, with their files and without their places.
#[doc(hidden)]
pub fn lines_changed(change: &Change) -> String {
    let side = |entry: Option<&Entry>, lines: std::ops::Range<usize>, is_whole: bool| {
        let bytes = entry.map_or(&[][..], |entry| &entry.bytes);
        let all = bytes.split_inclusive(|&byte| byte == b'\n');
        let own = if is_whole && !lines.is_empty() {
            bytes.to_vec()
        } else {
            all.skip(lines.start).take(lines.len()).flatten().copied().collect()
        };
        (entry.map(|entry| entry.mode.as_git()), digest(&own))
    };
    let edits = change.edits().into_iter().filter_map(|edit| {
        let file = change.get(&edit.path)?;
        let sides = [
            side(file.before.as_ref(), edit.old, edit.whole),
            side(file.after.as_ref(), edit.new, edit.whole),
        ];
        Some((edit.path, sides))
    });
    digest(serde_json::json!(edits.collect::<Vec<_>>()).to_string().as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(path: &str, before: &str, after: &str) -> String {
        let mut change = Change::default();
        change.set(path, Some(Entry::file(before)), Some(Entry::file(after)));
        lines_changed(&change)
    }

    #[test]
    fn only_the_place_of_a_fix_may_differ() {
        let fix = of("a", "x\nold\n", "x\nnew\n");
        assert_eq!(fix, of("a", "top\nx\nold\n", "top\nx\nnew\n"));
        for other in [
            of("b", "x\nold\n", "x\nnew\n"),
            of("a", "x\nold\n", "x\nnew \n"),
            of("a", "x\nodd\n", "x\nnew\n"),
        ] {
            assert_ne!(fix, other);
        }
        assert_ne!(of("a", "\0one", "\0two"), of("a", "\0one", "\0six"));
    }
}
