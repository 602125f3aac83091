//! What can be wrong with a patch, each with its next step.

use crate::PathProblem;

/// Why a patch cannot be read or applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatchError {
    /// The text holds no patch.
    #[error("no patch found; expected the output of `git diff`, `git format-patch` or `diff -u`")]
    NoPatch,
    /// A limit of size was passed.
    #[error("{0}; make the patch smaller")]
    TooLarge(String),
    /// The patch is damaged, or of a kind that is not read.
    #[error("line {line} of the patch: {reason}")]
    Malformed {
        /// The line, counted from 1.
        line: usize,
        /// What is wrong, and what to do.
        reason: String,
    },
    /// The patch names a path that no change may.
    #[error("the patch names `{}`, but {problem}", path.escape_debug())]
    Path {
        /// The path as the patch has it.
        path: String,
        /// Why it is refused.
        problem: PathProblem,
    },
    /// A file is not what the patch takes it to be.
    #[error("the patch does not apply to `{path}`: {reason}")]
    File {
        /// The file.
        path: String,
        /// What is different.
        reason: String,
    },
    /// A hunk has no place in its file.
    #[error(
        "hunk {hunk} of `{path}` (line {line} of the patch) does not apply: {reason}; \
         make the patch again from the current files"
    )]
    Hunk {
        /// The file.
        path: String,
        /// Which of the file's hunks, counted from 1.
        hunk: usize,
        /// The line of the patch that holds the hunk's header.
        line: usize,
        /// What did not match.
        reason: String,
    },
}

impl PatchError {
    /// For the line at `index`, counted from 0.
    pub(super) fn malformed(index: usize, reason: impl Into<String>) -> Self {
        Self::Malformed { line: index + 1, reason: reason.into() }
    }

    pub(super) fn file(path: &str, reason: impl Into<String>) -> Self {
        Self::File { path: path.to_owned(), reason: reason.into() }
    }

    pub(super) fn too_large(what: &str, limit: usize) -> Self {
        Self::TooLarge(format!("{what} is larger than {} MiB", limit >> 20))
    }
}
