//! Telling the work of a formatter from every other change to a file.

use crate::changed::Changed;
use crate::code::{File, Lang, Node};
use crate::words::dedent;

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
        let text = file.slice(comment.clone());
        (place, if file.lang == Lang::Python { comment_content(text) } else { dedent(text.trim_end()) })
    });
    placed.collect()
}

fn comment_content(text: &str) -> String {
    if let Some(comment) = text.strip_prefix('#') {
        // Formatters put a space after the `#`, except in `#!`.
        return if comment.starts_with('!') {
            text.trim_end().to_owned()
        } else {
            format!("# {}", comment.trim())
        };
    }
    let (prefix, quoted) = text.split_at(text.find(['"', '\'']).unwrap_or(0));
    let width = if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") { 3 } else { 1 };
    let inner = quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or(quoted);
    // doctest compares the white space in an example's output too.
    let content = if inner.contains(">>>") { dedent(inner.trim_end()) } else { crate::words::squeeze(inner) };
    format!("{} {content}", prefix.to_lowercase().replace('u', ""))
}
