//! What a language must answer for its tests to be [probed](crate::nearby).

use std::collections::HashSet;

use crate::code::{File, Node};
use crate::nearby::{Question, Value, Watched};

/// Text to put in at an offset.
pub(crate) struct Insertion {
    pub at: usize,
    pub text: String,
}

/// Probes call a script in the folder that the variable `MENDGATE_NEARBY` names.
pub(crate) trait Probing: Sync {
    /// What an assertion looks at, and the statement before which that can be worked out.
    fn watched<'a>(&self, check: Node<'a>) -> (Node<'a>, Vec<Watched<'a>>);
    /// Whether a statement makes its targets anew, so that their earlier values do not matter.
    fn declares(&self, statement: Node) -> bool;
    /// Whether a `with` statement only expects an error of its body.
    fn expects_error(&self, statement: Node) -> bool;

    fn spell(&self, value: &Value) -> String;
    /// An expression for whether `condition` holds.
    fn truth(&self, condition: &str) -> String;

    /// What lets a file's probes reach the script, and keeps checkers from objecting to them.
    fn loader(&self, file: &File) -> Vec<Insertion>;
    /// The probe that records the values of these expressions.
    fn record(&self, site: usize, holes: &[&str]) -> String;
    /// The probe that asks these numbered questions.
    fn ask(&self, questions: &[(usize, &Question)]) -> String;
    /// Has `probe` run just before a statement or an assertion.
    fn before(&self, node: Node, probe: &str) -> Vec<Insertion>;

    /// The lines of a new test, in the manner of the test `model` and the assertion `check`. `locals` are the names that
    /// the question needs and that are not in scope beside `model`.
    fn test(
        &self,
        model: Node,
        check: Node,
        locals: &HashSet<String>,
        question: &Question,
        answer: Result<&Value, &str>,
    ) -> Option<Vec<String>>;
}

/// A string as JSON writes it, which Python and JavaScript both read.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub(super) fn joined<T>(items: impl IntoIterator<Item = T>, spell: impl Fn(T) -> String) -> String {
    items.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

/// The lines of a step, or all of it as one if it may hold a string of several lines.
pub(super) fn lines_to_indent(step: &str) -> Vec<String> {
    let may_hold_one = ["\"\"\"", "'''", "`", "\\\n"].iter().any(|mark| step.contains(mark));
    if may_hold_one { vec![step.to_owned()] } else { step.lines().map(str::to_owned).collect() }
}

/// `stem`, with a number after it if the file has it already.
pub(super) fn unused_name(stem: &str, separator: char, file: &File) -> String {
    let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|n| format!("{stem}{separator}{n}")));
    names.find(|name| !file.text.contains(name)).unwrap_or_default()
}
