//! Changes to a project's files as values: composing them, cutting them into edits, and reading
//! and writing them as patches. Nothing here does I/O, and every result is deterministic.
//!
//! ```
//! use mendgate_diff::{Change, Entry, Patch};
//!
//! let (before, after) = (Entry::file("a - b\n"), Entry::file("a + b\n"));
//! let mut change = Change::default();
//! change.set("src/sum.txt", Some(before.clone()), Some(after));
//!
//! let patch = Patch::parse(&change.to_patch())?;
//! let read = |path: &str| (path == "src/sum.txt").then(|| before.clone());
//! assert_eq!(patch.apply(read)?, change);
//! # Ok::<(), mendgate_diff::PatchError>(())
//! ```

mod binary;
mod change;
mod edit;
mod patch;
mod path;
mod statement;
mod text;
mod write;

pub use change::{Change, Entry, FileChange, Mode};
pub use edit::{Edit, Insertions};
pub use patch::{MAX_CHANGE_BYTES, MAX_FILE_BYTES, MAX_PATCH_BYTES, Patch, PatchError};
pub use path::{PathProblem, check_path, folders_of, from_root};
pub use statement::{ChangedCode, Statement};
pub use text::{decode_stream, decode_text, decode_utf8, without_bom};
