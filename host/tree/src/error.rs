//! What can go wrong with a project's files, each with its next step.

use std::io;
use std::path::PathBuf;

use mendgate_diff::{MAX_FILE_BYTES, PatchError};

pub(crate) type Result<T> = std::result::Result<T, TreeError>;

/// Why the project could not be read, staged or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TreeError {
    /// The system refused an operation.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was tried, such as `read`.
        action: &'static str,
        /// On which file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The git program failed.
    #[error("`git {command}` failed: {message}")]
    Git {
        /// The subcommand.
        command: String,
        /// What git said.
        message: String,
    },
    /// The baseline that was asked for does not exist.
    #[error("{0}")]
    NoBaseline(String),
    /// A folder that the caller gave cannot serve.
    #[error("cannot use {}: {reason}", path.display())]
    BadFolder {
        /// The folder.
        path: PathBuf,
        /// Why not.
        reason: String,
    },
    /// A patch cannot be read, or does not apply.
    #[error(transparent)]
    Patch(#[from] PatchError),
    /// A file cannot be part of a change. From a capture, this is the repairer's fault.
    #[error("`{path}` cannot be part of a change: {reason}")]
    Unsupported {
        /// The file, from the project's root.
        path: String,
        /// Why not, and what to do.
        reason: String,
    },
    /// Files are no longer what the run, or the fix, started from.
    #[error(
        "the project has changed since the run began: {}; undo those edits or start a new run",
        some_of(paths)
    )]
    Moved {
        /// The files, from the project's root.
        paths: Vec<String>,
    },
    /// Another run holds the project, and the caller chose not to wait.
    #[error("another run is using {}; wait for it to end", root.display())]
    Busy {
        /// The project.
        root: PathBuf,
    },
    /// Git holds a change that the files on disk do not, and that cannot be laid out for a gate.
    #[error("the change to `{path}` cannot be judged: {reason}")]
    OffDisk {
        /// The file or submodule, from the project's root.
        path: String,
        /// Why not, and what to do.
        reason: String,
    },
    /// In place, a command changed an ignored file of the user's, and there is no copy to put back.
    #[error(
        "a command changed the ignored file `{path}`, which was too large to save or could not be read, so the next \
         tree would see that change; move the file out of the project, or use the `full` sandbox"
    )]
    NotUndone {
        /// The file, from the project's root.
        path: String,
    },
    /// In place, a command changed or removed the run's own events or the user's saved work.
    #[error(
        "a command changed the run's own {}; keep it away from that folder (`git clean -e .mendgate`), or store \
         runs outside the project with `--runs-dir`",
        some_of(paths)
    )]
    RunChanged {
        /// The files, from the project's root. They are put back.
        paths: Vec<String>,
    },
    /// A frozen baseline, a journal or git's index cannot be used.
    #[error("{} is unusable: {reason}", path.display())]
    Damaged {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong, and what to do.
        reason: String,
    },
}

impl TreeError {
    /// Whether the fault lies in what was asked for or handed in, rather than in the machine.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::NoBaseline(_)
                | Self::BadFolder { .. }
                | Self::Patch(_)
                | Self::Unsupported { .. }
                | Self::OffDisk { .. }
        )
    }

    pub(crate) fn is_denial(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::PermissionDenied)
    }

    pub(crate) fn is_absence(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }

    pub(crate) fn unsupported(path: &str, reason: impl Into<String>) -> Self {
        Self::Unsupported { path: path.replace('\0', "\\x"), reason: reason.into() }
    }

    pub(crate) fn too_large(path: &str) -> Self {
        let limit = MAX_FILE_BYTES >> 20;
        Self::unsupported(
            path,
            format!("it is larger than {limit} MiB; remove it, or list it in .git/info/exclude"),
        )
    }

    pub(crate) fn moved(path: &str) -> Self {
        Self::Moved { paths: vec![path.to_owned()] }
    }
}

fn some_of(paths: &[String]) -> String {
    const SHOWN: usize = 10;
    let shown = paths[..paths.len().min(SHOWN)].join(", ").replace('\0', "\\x");
    if paths.len() > SHOWN { format!("{shown} and {} more", paths.len() - SHOWN) } else { shown }
}

/// Names the operation and the file in a system error.
pub(crate) trait Doing<T> {
    fn doing(self, action: &'static str, path: impl Into<PathBuf>) -> Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for std::result::Result<T, E> {
    fn doing(self, action: &'static str, path: impl Into<PathBuf>) -> Result<T> {
        self.map_err(|cause| TreeError::Io { action, path: path.into(), cause: cause.into() })
    }
}
