//! Doc comments, and the fenced examples in them that rustdoc runs.

use crate::code::{File, blank_comments};
use crate::doctests::{Doc, ExampleStep, definition_around};
use crate::words::among;

pub(super) fn docs(file: &File) -> Vec<Doc<'_>> {
    let mut found: Vec<Doc> = Vec::new();
    for comment in &file.comments {
        let text = file.slice(comment.clone());
        let is_inner = text.starts_with("//!");
        if !is_inner && !text.starts_with("///") {
            continue;
        }
        let continues = |doc: &&mut Doc| {
            file.slice(doc.range.end..comment.start).trim().is_empty()
                && file.slice(doc.range.clone()).starts_with("//!") == is_inner
        };
        if let Some(doc) = found.last_mut().filter(continues) {
            doc.range.end = comment.end;
            continue;
        }
        let holder = file.node_at(comment.start);
        let next = file.node_from(comment.end).filter(|item| item.parent() == Some(holder));
        let owner = next
            .filter(|_| !is_inner && holder.name().is_none())
            .unwrap_or_else(|| definition_around(file, comment.start));
        found.push(Doc { range: comment.clone(), owner, read: fenced_steps });
    }
    found
}

/// The statements of the examples that are run.
fn fenced_steps(text: &str) -> Vec<ExampleStep> {
    // Each statement's line, its text, and whether it compares something.
    let mut statements: Vec<(usize, String, bool)> = Vec::new();
    let mut runs = None;
    let mut open = false;
    for (index, line) in text.lines().enumerate() {
        let line = line.trim().trim_start_matches("///").trim_start_matches("//!").trim();
        if let Some(tags) = line.strip_prefix("```") {
            let mut tags = tags.split([',', ' ', '`']).filter(|tag| !tag.is_empty());
            runs = runs.is_none().then(|| tags.all(|tag| among(tag, "rust") || tag.starts_with("edition")));
            open = false;
        } else if runs == Some(true) {
            let code = blank_comments("example.rs", line.trim_start_matches("# "));
            let code = code.trim();
            match statements.last_mut().filter(|_| open) {
                Some((_, text, _)) => text.extend([" ", code]),
                None if code.is_empty() => continue,
                None => statements.push((index, code.to_owned(), code.contains("assert"))),
            }
            open = !code.ends_with([';', '{', '}']);
        }
    }
    let step = |(line, text, checks): (usize, String, bool)| ExampleStep {
        key: text.split_whitespace().collect::<String>().replace(",)", ")"),
        code: format!("fn f() {{ {text} }}"),
        is_import: text.starts_with("use "),
        text,
        line,
        checks,
    };
    statements.into_iter().map(step).collect()
}
