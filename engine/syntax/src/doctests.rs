//! Examples in documentation that a runner executes: Python's `>>>`, Rust's fenced code and Go's `Output:`.

use std::ops::Range;

use crate::code::{File, Lang, Node};
use crate::words::{among, squeeze};

/// A docstring, or a run of doc comments.
pub(crate) struct Doc<'a> {
    pub range: Range<usize>,
    /// The definition that it describes, or the file's root.
    pub owner: Node<'a>,
}

/// One step of an example, with its expected output.
#[derive(PartialEq, Eq)]
pub(crate) struct Step {
    pub text: String,
    /// From 0, within the text that it was read from.
    pub line: usize,
    /// Whether it compares something.
    pub checks: bool,
}

pub(crate) fn docs(file: &File) -> Vec<Doc<'_>> {
    let mut found: Vec<Doc> = Vec::new();
    for comment in &file.comments {
        let text = file.slice(comment.clone());
        let around = || {
            file.node_at(comment.start)
                .and_ancestors()
                .find(|node| node.name().is_some())
                .unwrap_or(file.root())
        };
        let is_inner = text.starts_with("//!");
        if file.lang == Lang::Python && !text.starts_with('#') {
            found.push(Doc { range: comment.clone(), owner: around() });
        } else if file.lang == Lang::Rust && (is_inner || text.starts_with("///")) {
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
            let owner = next.filter(|_| !is_inner && holder.name().is_none()).unwrap_or_else(around);
            found.push(Doc { range: comment.clone(), owner });
        }
    }
    found
}

impl Doc<'_> {
    pub fn steps(&self) -> Vec<Step> {
        let text = self.owner.file.slice(self.range.clone());
        if self.owner.lang() == Lang::Rust { fenced_steps(text) } else { prompt_steps(text) }
    }
}

/// Python's examples, in a docstring or a page of documentation.
pub(crate) fn prompt_steps(text: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut open = false;
    for (index, line) in text.lines().enumerate() {
        let line = line.trim().trim_end_matches("\"\"\"").trim_end_matches("'''");
        if let Some((_, code)) = line.split_once(">>> ") {
            steps.push(Step { text: squeeze(code), line: index, checks: code.starts_with("assert") });
            open = true;
        } else if line.is_empty() || line.starts_with("```") {
            open = false;
        } else if let Some(step) = steps.last_mut().filter(|_| open) {
            // White space is layout in code, and counts in the expected output.
            let is_output = !line.starts_with("... ");
            step.text = format!("{}\n{}", step.text, if is_output { line.to_owned() } else { squeeze(line) });
            step.checks |= is_output;
        }
    }
    steps
}

/// The statements of the Rust examples that are run.
fn fenced_steps(text: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut runs = None;
    let mut open = false;
    for (index, line) in text.lines().enumerate() {
        let line = line.trim().trim_start_matches("///").trim_start_matches("//!").trim();
        if let Some(tags) = line.strip_prefix("```") {
            let mut tags = tags.split([',', ' ', '`']).filter(|tag| !tag.is_empty());
            runs = runs.is_none().then(|| tags.all(|tag| among(tag, "rust") || tag.starts_with("edition")));
            open = false;
        } else if runs == Some(true) {
            let code = crate::code::blank_comments("example.rs", line.trim_start_matches("# "));
            let code = code.trim();
            match steps.last_mut().filter(|_| open) {
                Some(step) => step.text = format!("{} {code}", step.text),
                None if code.is_empty() => continue,
                None => {
                    steps.push(Step { text: code.to_owned(), line: index, checks: code.contains("assert") })
                }
            }
            open = !code.ends_with([';', '{', '}']);
        }
    }
    steps
}

/// The output that each Go example expects, by the example's name.
pub(crate) fn go_outputs(file: &File) -> Vec<(Node<'_>, String)> {
    let examples = file.tests().filter(|test| test.name().is_some_and(|name| name.starts_with("Example")));
    let output_of = |example: Node| {
        let from = file.comments.partition_point(|comment| comment.start < example.range().start);
        let inside = file.comments[from..].iter().take_while(|comment| comment.start < example.range().end);
        let lines = inside.map(|comment| file.slice(comment.clone()).trim_start_matches(['/', '*']).trim());
        lines.skip_while(|line| !line.to_lowercase().contains("output:")).collect::<Vec<_>>().join("\n")
    };
    examples.map(|example| (example, output_of(example))).filter(|(_, output)| !output.is_empty()).collect()
}
