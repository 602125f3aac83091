//! Added lines that a diff runs together with an edit beside them, though they are another piece of work.

use std::collections::HashSet;
use std::ops::Range;

use mendgate_diff::{Edit, Insertions};

use super::litter;
use crate::changed::{Changed, file_of};
use crate::code::{File, Node};
use crate::units::item_at;
use crate::words::identifiers;

/// The lines for debugging, and the new functions, that share one of `edits` with a change to old code.
pub(crate) fn find(edits: &[Edit], files: &[Changed]) -> Insertions {
    let mut insertions = Insertions::default();
    for edits in edits.chunk_by(|a, b| a.path == b.path) {
        let Some(file) = file_of(files, &edits[0].path) else { continue };
        let Some((before, after)) = file.trees() else { continue };
        let (old, new) = file.code_lines();
        let sides =
            Sides { before, after, old: &old, new: &new, old_words: identifiers(&before.text).collect() };
        for edit in edits.iter().filter(|edit| !edit.whole) {
            let functions = sides.new_functions(edit);
            let is_outside = |line: &usize| functions.as_ref().is_none_or(|lines| !lines.contains(line));
            let watching = sides.debugging_lines(edit).into_iter().filter(is_outside);
            let mut spans: Vec<_> = watching.map(|line| line..line + 1).chain(functions.clone()).collect();
            spans.sort_by_key(|span| span.start);
            spans.into_iter().for_each(|span| insertions.push(file.path, span));
        }
    }
    insertions
}

struct Sides<'a> {
    before: &'a File,
    after: &'a File,
    /// The lines of each, with comments blanked.
    old: &'a [String],
    new: &'a [String],
    old_words: HashSet<&'a str>,
}

impl Sides<'_> {
    fn code_of<'e>(&'e self, edit: &Edit) -> impl Iterator<Item = usize> + use<'e> {
        edit.new.clone().filter(|&line| self.new.get(line).is_some_and(|code| !code.trim().is_empty()))
    }

    fn debugging_lines(&self, edit: &Edit) -> Vec<usize> {
        // Without the only statement under an `if` that has no braces, the next one would take its place.
        let can_go = |line: usize| {
            let statement = self.after.node_at(self.after.offset_of_line(line)).statement();
            lines_of(statement) == (line..line + 1)
                && statement.parent().is_some_and(|block| block.children().nth(1).is_some())
        };
        let (watching, others): (Vec<usize>, Vec<usize>) =
            self.code_of(edit).partition(|&line| litter::only_watches(&self.new[line]) && can_go(line));
        // A line that takes the place of another is no insertion: the other would be lost with it.
        let replaced = self.old.get(edit.old.clone()).unwrap_or_default().iter();
        let replaced = replaced.filter(|code| !code.trim().is_empty()).count();
        if others.len() < replaced.max(1) { Vec::new() } else { watching }
    }

    /// The new functions that follow the part of `edit` which lies in an old one, with the space before them.
    ///
    /// They stay together, since one may be the counterpart of another. Methods are left where they are, since
    /// the language may call one that no code names, such as `__hash__`.
    fn new_functions(&self, edit: &Edit) -> Option<Range<usize>> {
        let is_new = |item: &Node| {
            item.is_function()
                && item.receiver_type().is_none()
                && !item.ancestors().any(Node::is_class)
                && item.name().is_some_and(|name| !self.old_words.contains(name))
        };
        let mut items: Vec<Node> = self.code_of(edit).filter_map(|line| item_at(self.after, line)).collect();
        items.dedup();
        let (edited, added) = items.split_at(items.iter().position(is_new)?);
        let edited = edited.last().filter(|item| item.is_function())?;
        // A new function in the place of an old one may be that one under another name.
        let replaces_one = edit.old.clone().any(|line| {
            item_at(self.before, line).is_some_and(|item| item.name() != edited.name() && item.is_function())
        });
        let end = lines_of(*added.last()?).end;
        (added.iter().all(is_new) && !replaces_one).then(|| lines_of(*edited).end..end)
    }
}

/// Counted from 0.
fn lines_of(node: Node) -> Range<usize> {
    node.line() as usize - 1..node.file.line_at(node.range().end.saturating_sub(1)) as usize
}
