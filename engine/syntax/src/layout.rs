//! Telling the work of a formatter from every other change to a file.

use crate::changed::Changed;
use crate::code::{File, Node};

/// Whether a file has the same code, comments and mode on both sides, however they are laid out.
pub(crate) fn is_only_difference(file: &Changed) -> bool {
    let Some((before, after)) = file.entries.before.as_ref().zip(file.entries.after.as_ref()) else {
        return false;
    };
    let is_same =
        |(old, new): (&File, &File)| old.root().hash() == new.root().hash() && comments(old) == comments(new);
    before.mode == after.mode && file.trees().is_some_and(is_same)
}

/// What each comment says, with the number of statements that start before it.
///
/// A formatter may move a comment within its statement. Anywhere else, a directive would govern other code,
/// and a docstring's examples would no longer run.
fn comments(file: &File) -> Vec<(usize, String)> {
    let statements = file.root().walk().filter(|node| node.parent().is_some_and(Node::is_block));
    let starts: Vec<usize> = statements.map(|statement| statement.range().start).collect();
    let placed = file.comments.iter().map(|comment| {
        let place = starts.partition_point(|start| *start < comment.start);
        (place, file.lang.comment_content(file.slice(comment.clone())))
    });
    placed.collect()
}
