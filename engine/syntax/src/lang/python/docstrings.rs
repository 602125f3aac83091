//! Docstrings, and the `>>>` examples in them.

use crate::Context;
use crate::code::File;
use crate::doctests::{Doc, ExampleStep, definition_around};
use crate::words::{dedent, squeeze};

/// A string alone in a statement, unless it is an f-string, which can run code.
pub(super) fn is_docstring(statement: tree_sitter::Node) -> bool {
    statement.child_count() == 1
        && statement.kind() == "expression_statement"
        && statement.child(0).is_some_and(|string| {
            string.kind() == "string"
                && string.children(&mut string.walk()).all(|part| part.kind() != "interpolation")
        })
}

pub(super) fn docs(file: &File) -> Vec<Doc<'_>> {
    let docstrings = file.comments.iter().filter(|range| !file.slice((*range).clone()).starts_with('#'));
    docstrings
        .map(|range| Doc {
            range: range.clone(),
            owner: definition_around(file, range.start),
            read: examples_in_page,
        })
        .collect()
}

/// Whether a gate runs doctest on a module or a page of documentation.
pub(crate) fn runs_examples_in_page(path: &str, context: &Context) -> bool {
    context.known_test_paths.iter().any(|known| known == path)
        || context.failure_output.contains("[doctest]")
        || context.words_of_commands().any(|word| word.contains("doctest"))
}

/// The examples in a docstring or a page of documentation.
pub(crate) fn examples_in_page(text: &str) -> Vec<ExampleStep> {
    // Each example's line, its text, and whether it compares something.
    let mut examples: Vec<(usize, String, bool)> = Vec::new();
    let mut open = false;
    for (index, line) in text.lines().enumerate() {
        let line = line.trim().trim_end_matches("\"\"\"").trim_end_matches("'''");
        if let Some((_, code)) = line.split_once(">>> ") {
            examples.push((index, squeeze(code), code.starts_with("assert")));
            open = true;
        } else if line.is_empty() || line.starts_with("```") {
            open = false;
        } else if let Some((_, text, checks)) = examples.last_mut().filter(|_| open) {
            // White space is layout in code, and counts in the expected output.
            let is_output = !line.starts_with("... ");
            text.push('\n');
            text.push_str(&if is_output { line.to_owned() } else { squeeze(line) });
            *checks |= is_output;
        }
    }
    let step = |(line, text, checks): (usize, String, bool)| {
        let code = match text.split_once('\n') {
            Some((call, output)) => format!("assert {call} == {output}"),
            None => text.clone(),
        };
        ExampleStep { key: text.clone(), text, code, line, checks, is_import: false }
    };
    examples.into_iter().map(step).collect()
}

pub(super) fn comment_content(text: &str) -> String {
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
    let content = if inner.contains(">>>") { dedent(inner.trim_end()) } else { squeeze(inner) };
    format!("{} {content}", prefix.to_lowercase().replace('u', ""))
}
