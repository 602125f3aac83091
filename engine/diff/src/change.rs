//! A change: for each path that differs between two trees, what was there and what is.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use sha2::{Digest, Sha256};

/// What kind of file a path holds. These are the kinds that git records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// A regular file.
    File,
    /// A regular file that its owner may execute.
    Executable,
    /// A symbolic link; its bytes are its target.
    Symlink,
}

impl Mode {
    /// The mode as git spells it, such as `100644`.
    pub fn as_git(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
        }
    }
}

/// The content of one path.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    /// The exact bytes of a file, or the target of a link.
    pub bytes: Arc<[u8]>,
    /// The kind of file.
    pub mode: Mode,
}

impl Entry {
    /// A regular file that is not executable.
    pub fn file(bytes: impl AsRef<[u8]>) -> Self {
        Self { bytes: bytes.as_ref().into(), mode: Mode::File }
    }

    /// Whether the content holds a NUL byte, and so has no lines to compare.
    pub fn is_binary(&self) -> bool {
        self.bytes.contains(&0)
    }

    pub(crate) fn is_link(&self) -> bool {
        self.mode == Mode::Symlink
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}(\"{}\")", self.mode, self.bytes.escape_ascii())
    }
}

/// One path before and after a change. `None` means that no file is there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileChange {
    /// What was there; `None` for an added file.
    pub before: Option<Entry>,
    /// What is there now; `None` for a deleted file.
    pub after: Option<Entry>,
}

/// The difference between two trees, sorted by path. Paths are relative to the project's root and
/// use `/`. A path whose two sides are equal is never held.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Change {
    files: BTreeMap<String, FileChange>,
}

impl Change {
    /// Records both sides of `path`, replacing any earlier record. Equal sides remove the path.
    pub fn set(&mut self, path: impl Into<String>, before: Option<Entry>, after: Option<Entry>) {
        let path = path.into();
        if before == after {
            self.files.remove(&path);
        } else {
            self.files.insert(path, FileChange { before, after });
        }
    }

    /// Every changed path, in order.
    pub fn files(&self) -> impl Iterator<Item = (&str, &FileChange)> {
        self.files.iter().map(|(path, file)| (path.as_str(), file))
    }

    /// Both sides of `path`, if it changed.
    pub fn get(&self, path: &str) -> Option<&FileChange> {
        self.files.get(path)
    }

    /// How many paths changed.
    pub fn len(&self) -> usize {
        self.files.len()
    }

    /// Whether nothing changed.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// A SHA-256, in hex, of every path with the bytes and mode of both its sides.
    pub fn digest(&self) -> String {
        let mut hash = Sha256::new();
        let mut field = |bytes: &[u8]| {
            hash.update((bytes.len() as u64).to_le_bytes());
            hash.update(bytes);
        };
        for (path, file) in self.files() {
            field(path.as_bytes());
            for side in [&file.before, &file.after] {
                field(side.as_ref().map_or("", |entry| entry.mode.as_git()).as_bytes());
                field(side.as_ref().map_or(&[], |entry| &entry.bytes));
            }
        }
        format!("{:x}", hash.finalize())
    }

    /// This change followed by `next`, as one change.
    #[must_use]
    pub fn then(&self, next: &Change) -> Change {
        let mut both = self.clone();
        for (path, file) in next.files() {
            let before = &self.get(path).unwrap_or(file).before;
            both.set(path, before.clone(), file.after.clone());
        }
        both
    }

    /// The change that undoes this one.
    #[must_use]
    pub fn reversed(&self) -> Change {
        let mut undo = self.clone();
        for file in undo.files.values_mut() {
            std::mem::swap(&mut file.before, &mut file.after);
        }
        undo
    }

    /// The changed paths inside `folder`, at any depth.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = (&str, &FileChange)> {
        // `0` is the character after `/`.
        self.files.range(format!("{folder}/")..format!("{folder}0")).map(|(path, file)| (path.as_str(), file))
    }
}
