//! Patches as people bring them: from `git diff`, `git format-patch`, `diff -u`, or a model.

mod apply;
mod error;
mod hunk;
mod input;
mod names;
mod parse;
mod place;

pub use error::PatchError;

use crate::{Change, Entry, Mode};
use hunk::Hunk;

/// The largest patch that is read.
pub const MAX_PATCH_BYTES: usize = 128 << 20;
/// The largest file that a change may hold.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// The most that the files of one change may hold together.
pub const MAX_CHANGE_BYTES: usize = 512 << 20;
/// The most lines that a patch may have.
const MAX_PATCH_LINES: usize = 4_000_000;

/// A parsed patch. Every path in it has passed [`check_path`](crate::check_path).
#[derive(Clone, Debug)]
pub struct Patch {
    sections: Vec<Section>,
}

/// What a patch says about one file.
#[derive(Clone, Debug)]
struct Section {
    /// The paths that the header may mean, likeliest first. There is at least one.
    paths: Vec<String>,
    action: Action,
    mode: Option<Mode>,
    body: Body,
    /// Which commit of a series it belongs to.
    commit: usize,
    from_git: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Action {
    Modify,
    Create,
    Delete,
    RenameFrom(String),
    CopyFrom(String),
}

#[derive(Clone, Debug)]
enum Body {
    Hunks(Vec<Hunk>),
    Binary {
        /// The start of the blob id of the content that it replaces; empty if not given.
        old_id: String,
        is_delta: bool,
        size: usize,
        deflated: Vec<u8>,
    },
}

impl Patch {
    /// Reads a patch. Text around it, such as a mail's or a Markdown fence, is passed over.
    pub fn parse(bytes: &[u8]) -> Result<Patch, PatchError> {
        let text = input::clean(bytes)?;
        parse::sections(&input::split(&text)?).map(|sections| Patch { sections })
    }

    /// Every path that the patch names, in order. Of a header that can be read in several ways, the likeliest.
    pub fn paths(&self) -> Vec<&str> {
        let mut paths = Vec::new();
        for section in &self.sections {
            paths.push(section.paths[0].as_str());
            if let Action::RenameFrom(source) | Action::CopyFrom(source) = &section.action {
                paths.push(source);
            }
        }
        paths.sort_unstable();
        paths.dedup();
        paths
    }

    /// Whether it has git's headers, whose paths start at the top of the repository.
    pub fn is_from_git(&self) -> bool {
        self.sections.iter().any(|section| section.from_git)
    }

    /// The same patch with its paths taken to start in `folder`.
    pub fn under(&self, folder: &str) -> Result<Patch, PatchError> {
        let mut moved = self.clone();
        for section in &mut moved.sections {
            let source = match &mut section.action {
                Action::RenameFrom(source) | Action::CopyFrom(source) => Some(source),
                _ => None,
            };
            for path in section.paths.iter_mut().chain(source) {
                *path = names::checked(&format!("{folder}/{path}"))?;
            }
        }
        Ok(moved)
    }

    /// The change that the patch makes to the tree that `read` gives.
    pub fn apply(&self, read: impl FnMut(&str) -> Option<Entry>) -> Result<Change, PatchError> {
        apply::apply(&self.sections, read)
    }
}
