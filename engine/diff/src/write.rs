//! Writing a change in git's patch format.

use crate::binary::{blob_id, write_literal};
use crate::edit::changed_lines;
use crate::path::quote;
use crate::text::lines;
use crate::{Change, Entry};

/// Unchanged lines shown on each side of an edit.
const CONTEXT: usize = 3;
const NO_BLOB: &str = "0000000000000000000000000000000000000000";

impl Change {
    /// The change as a patch that `git apply` and [`Patch`](crate::Patch) both turn back into the
    /// exact bytes, modes and links. An empty change gives an empty patch.
    pub fn to_patch(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for (path, file) in self.files() {
            match (file.before.as_ref(), file.after.as_ref()) {
                // Git has no header for a change of kind: it deletes, then adds.
                (Some(before), Some(after)) if before.is_link() != after.is_link() => {
                    write_file(&mut out, path, Some(before), None);
                    write_file(&mut out, path, None, Some(after));
                }
                (before, after) => write_file(&mut out, path, before, after),
            }
        }
        out
    }
}

fn write_file(out: &mut Vec<u8>, path: &str, before: Option<&Entry>, after: Option<&Entry>) {
    let (old_name, new_name) = (quote(&format!("a/{path}")), quote(&format!("b/{path}")));
    out.extend(format!("diff --git {old_name} {new_name}\n").bytes());
    let mut same_mode = String::new();
    match (before.map(|entry| entry.mode.as_git()), after.map(|entry| entry.mode.as_git())) {
        (None, Some(new)) => out.extend(format!("new file mode {new}\n").bytes()),
        (Some(old), None) => out.extend(format!("deleted file mode {old}\n").bytes()),
        (Some(old), Some(new)) if old != new => {
            out.extend(format!("old mode {old}\nnew mode {new}\n").bytes())
        }
        (mode, _) => same_mode = format!(" {}", mode.unwrap_or_default()),
    }
    let (old, new) = (before.map(|entry| &*entry.bytes), after.map(|entry| &*entry.bytes));
    if old == new {
        return;
    }

    let binary = before.into_iter().chain(after).any(Entry::is_binary);
    // Git applies a binary patch only if it names both blobs in full.
    let digits = if binary { NO_BLOB.len() } else { 7 };
    let [old_id, new_id] = [old, new].map(|side| side.map_or_else(|| NO_BLOB.to_owned(), blob_id));
    out.extend(format!("index {old_id:.digits$}..{new_id:.digits$}{same_mode}\n").bytes());

    let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
    if binary {
        out.extend(b"GIT binary patch\n");
        write_literal(out, new);
        write_literal(out, old);
    } else if old != new {
        for (marker, name, side) in [("---", &old_name, before), ("+++", &new_name, after)] {
            let name = if side.is_some() { name } else { "/dev/null" };
            // The tab tells `patch` where a name with spaces ends.
            let tab = if name.contains(' ') { "\t" } else { "" };
            out.extend(format!("{marker} {name}{tab}\n").bytes());
        }
        write_hunks(out, old, new);
    }
}

fn write_hunks(out: &mut Vec<u8>, before: &[u8], after: &[u8]) {
    let old: Vec<_> = lines(before).collect();
    let new: Vec<_> = lines(after).collect();
    for hunk in changed_lines(before, after).chunk_by(|a, b| b.0.start - a.0.end <= 2 * CONTEXT) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let (lead, trail) = (first.0.start.min(CONTEXT), (old.len() - last.0.end).min(CONTEXT));
        let old_span = span(first.0.start - lead, last.0.end + trail);
        let new_span = span(first.1.start - lead, last.1.end + trail);
        out.extend(format!("@@ -{old_span} +{new_span} @@\n").bytes());

        let mut next = first.0.start - lead;
        for (removed, added) in hunk {
            write_lines(out, b' ', &old[next..removed.start]);
            write_lines(out, b'-', &old[removed.clone()]);
            write_lines(out, b'+', &new[added.clone()]);
            next = removed.end;
        }
        write_lines(out, b' ', &old[next..next + trail]);
    }
}

/// A range in a hunk's header. An empty one is named by the line before it.
fn span(start: usize, end: usize) -> String {
    match end - start {
        0 => format!("{start},0"),
        1 => format!("{}", start + 1),
        count => format!("{},{count}", start + 1),
    }
}

fn write_lines(out: &mut Vec<u8>, marker: u8, lines: &[&[u8]]) {
    for line in lines {
        out.push(marker);
        out.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            out.extend(b"\n\\ No newline at end of file\n");
        }
    }
}
