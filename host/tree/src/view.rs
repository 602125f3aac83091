//! What a stage hands out before a command, and what it reports afterwards.

use std::path::PathBuf;

use crate::Relocation;

/// A tree, ready for one command. It is good until the next call on its stage.
#[derive(Debug)]
#[non_exhaustive]
pub struct View {
    /// Where the command finds the tree: the project's own root, or a copy's.
    pub root: PathBuf,
    /// The folder in `root` in which the command starts.
    pub cwd: PathBuf,
    /// What to mount over `root`; `None` unless the stage is layered.
    pub layers: Option<Layers>,
    /// Whether this is the first command since the tree was set out, so that `setup` is due.
    pub fresh: bool,
    /// What a copy links to in the project and its repository. The command must be let read them.
    pub reads: Vec<PathBuf>,
    /// The paths at or below which a copy has links in the place of the project's files or folders.
    pub linked: Vec<String>,
    /// Set if `root` is a copy.
    pub relocation: Option<Relocation>,
}

/// The folders of an overlay mount, to be made with `userxattr`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layers {
    /// Read-only layers above the project, top first. There may be none.
    pub lowers: Vec<PathBuf>,
    /// Receives the command's writes.
    pub upper: PathBuf,
    /// The overlay's own scratch.
    pub work: PathBuf,
}

/// What one command did to its tree.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Written {
    /// Every regular file that it made or wrote, ignored ones too, by path; but none in `.git`,
    /// `.mendgate`, `node_modules` or a virtualenv.
    pub files: Vec<WrittenFile>,
    /// The tree's own files whose bytes or mode it changed, or that it deleted, by path.
    pub altered: Vec<String>,
    /// Those of `files` that replace an ignored file of the user's, other than compiler output and the caches of tools.
    pub overwritten: Vec<String>,
    /// In place, the git hooks and settings that it changed. They are already put back.
    pub git_settings: Vec<String>,
}

/// A file that a command wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrittenFile {
    /// Its path from the project's root.
    pub path: String,
    /// Where the host can read it, until the next call on the stage.
    pub on_disk: PathBuf,
}

/// A second version of a file, kept because it may be someone's work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rescued {
    /// The file's path from the project's root.
    pub path: String,
    /// Where the version that is not in the project was put.
    pub copy: PathBuf,
    /// Set if the file was edited while a candidate stood in its place: the project keeps the edit,
    /// and the copy is the original. Otherwise the file was written while a command ran: the project
    /// has its own version back, and the copy is what was written.
    pub conflict: bool,
}

/// How applying a change ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applied {
    /// It was written.
    Now,
    /// The project already had it, and nothing was written.
    Already,
}
