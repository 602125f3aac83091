//! What comes back from a job: how it ended, or why it could not start.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fmt, io};

use crate::Level;

/// One of a command's two output streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output, or both streams when they are merged.
    Stdout,
    /// Standard error.
    Stderr,
}

/// How a job ended. A failing command is an answer, so it is not an `Err`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finished {
    /// The command's own status. It may be 0 even when `limit` or `cancelled` is set; see [`Self::success`].
    pub exit: Exit,
    /// The limit that the job ran into.
    pub limit: Option<Limit>,
    /// Whether the job was stopped through its [`Cancel`].
    pub cancelled: bool,
    /// Wall-clock time, set-up included.
    pub duration: Duration,
}

impl Finished {
    /// Whether the command ran to its end, within its limits, and exited 0.
    pub fn success(&self) -> bool {
        self.exit == Exit::Code(0) && self.limit.is_none() && !self.cancelled
    }
}

/// A command's status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It exited. As in a shell, 127 is "not found" and 126 is "not executable".
    Code(i32),
    /// A signal ended it.
    Signal(i32),
}

impl Exit {
    /// The status as a shell reports it: the code, or 128 plus the signal.
    pub fn shell_code(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
        }
    }
}

/// One of the [`Limits`](crate::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Wall-clock time.
    Time,
    /// Memory.
    Memory,
    /// Processes and threads.
    Processes,
    /// Disk space.
    Disk,
    /// Output.
    Output,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Time => "time",
            Self::Memory => "memory",
            Self::Processes => "processes",
            Self::Disk => "disk",
            Self::Output => "output",
        })
    }
}

/// A flag that stops every job that was given it or a clone of it.
#[derive(Clone, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    elsewhere: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Cancel {
    /// A flag that is not set.
    pub fn new() -> Self {
        Self::default()
    }

    /// A flag that also counts as set whenever `is_cancelled` says so.
    pub fn following(is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { flag: Arc::default(), elsewhere: Some(Arc::new(is_cancelled)) }
    }

    /// Sets the flag. Safe to call from a signal handler.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    /// Whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
            || self.elsewhere.as_ref().is_some_and(|is_cancelled| is_cancelled())
    }
}

impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self { flag, elsewhere: None }
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cancel").field(&self.is_cancelled()).finish()
    }
}

/// Why a job did not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SandboxError {
    /// The job could have read a file that [no job may](crate::Sandbox::never_showing). Nothing ran.
    #[error("a command could read {}", .0.display())]
    WouldShow(std::path::PathBuf),
    /// This machine does not give the level. Nothing ran and nothing was printed, so a lower level can be tried.
    #[error("the {level} sandbox level is not available here: {reason}")]
    Unavailable {
        /// The level that was asked for.
        level: Level,
        /// The step that was refused.
        reason: String,
    },
    /// The job asks for something impossible. The message says what to change.
    #[error("{0}")]
    InvalidJob(String),
    /// Another job is using this upper layer.
    #[error("{} is in use by another job; run one job at a time on a layer", .0.display())]
    Busy(PathBuf),
    /// A step of the set-up or of the supervision failed.
    #[error("cannot {action}: {source}")]
    Io {
        /// The step, with its path.
        action: String,
        /// The system's answer.
        source: io::Error,
    },
}

/// Names the step and the path in a system error.
pub(crate) trait Failing<T> {
    fn failing_to(self, verb: &str, path: &Path) -> Result<T, SandboxError>;
}

impl<T, E: Into<io::Error>> Failing<T> for Result<T, E> {
    fn failing_to(self, verb: &str, path: &Path) -> Result<T, SandboxError> {
        self.map_err(|error| SandboxError::Io {
            action: format!("{verb} {}", path.display()),
            source: error.into(),
        })
    }
}
