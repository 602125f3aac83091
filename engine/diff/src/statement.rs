//! The changed code of a file, in the form in which a run can watch it.

use serde::{Deserialize, Serialize};

/// A file's statements that have a changed line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChangedCode {
    /// The file, from the project's root.
    pub path: String,
    /// In the order of the file.
    pub statements: Vec<Statement>,
}

impl ChangedCode {
    /// These statements of the file at `path`.
    pub fn new(path: impl Into<String>, statements: Vec<Statement>) -> Self {
        Self { path: path.into(), statements }
    }
}

/// One statement. A place is a line from 1 and a column from 0, in UTF-16 units.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Statement {
    /// Where it starts.
    pub start: (u32, u32),
    /// The statement has run if anything from `start` up to here has.
    pub end: (u32, u32),
    /// The changed lines that hold its code, apart from that of the statements inside it.
    pub lines: Vec<u32>,
}

impl Statement {
    /// A statement with these places and changed lines.
    pub fn new(start: (u32, u32), end: (u32, u32), lines: Vec<u32>) -> Self {
        Self { start, end, lines }
    }
}
