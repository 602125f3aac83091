//! What a caller asks for: the command, its view of the project, its grants and its limits.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// One command to run. Every path in it is absolute; project paths are free of symbolic links.
#[derive(Clone, Debug)]
pub struct Job {
    /// The program, looked up on the job's `PATH`, and its arguments.
    pub argv: Vec<OsString>,
    /// The working folder.
    pub cwd: PathBuf,
    /// Written to standard input, which is then closed.
    pub stdin: Vec<u8>,
    /// Variables set by the host. They win over all others.
    pub env: Vec<(OsString, OsString)>,
    /// Sends both streams down one pipe, reported as [`Stream::Stdout`](crate::Stream), to keep their order.
    pub merge_output: bool,
    /// How the project appears.
    pub view: View,
    /// Set if the view shows a copy of the project.
    pub original: Option<Original>,
    /// Refuses writes to the project.
    pub read_only: bool,
    /// Git folders outside the project root. They are readable; at the full level, writes to them succeed
    /// and are thrown away.
    pub git_dirs: Vec<PathBuf>,
    /// What the command may reach beyond the project and the toolchains.
    pub grants: Grants,
    /// When the command is stopped.
    pub limits: Limits,
    /// An existing private folder outside the project, for scratch that ends with the job.
    pub state: PathBuf,
    /// Host folders for exchanging files with the command.
    pub shared: Vec<SharedFolder>,
    /// An existing folder to use as `HOME`, in place of an empty one that ends with the job.
    pub home: Option<PathBuf>,
    /// An existing folder in which build caches stay warm from job to job. Jobs that share it trust each other.
    pub cache: Option<PathBuf>,
}

impl Job {
    /// A job in the project's root, with no input, grants or limits.
    pub fn new(
        argv: impl IntoIterator<Item = impl Into<OsString>>,
        view: View,
        state: impl Into<PathBuf>,
    ) -> Self {
        Self {
            argv: argv.into_iter().map(Into::into).collect(),
            cwd: view.root().to_owned(),
            stdin: Vec::new(),
            env: Vec::new(),
            merge_output: false,
            view,
            original: None,
            read_only: false,
            git_dirs: Vec::new(),
            grants: Grants::default(),
            limits: Limits::default(),
            state: state.into(),
            shared: Vec::new(),
            home: None,
            cache: None,
        }
    }
}

/// The project of which a job has a copy. It is withheld, so that code which reaches back fails, and is
/// never tested by mistake.
#[derive(Clone, Debug)]
pub struct Original {
    /// Its root, free of symbolic links.
    pub root: PathBuf,
    /// What the copy links to. These can be read.
    pub lent: Vec<PathBuf>,
}

/// How the project appears to the command.
#[derive(Clone, Debug)]
pub enum View {
    /// Layers over the project, with writes kept in `upper`. Full level only.
    Overlay {
        /// The project.
        root: PathBuf,
        /// Read-only layers above the project, top first.
        lowers: Vec<PathBuf>,
        /// Receives the writes, laid out like the project. One job at a time may use it.
        upper: PathBuf,
        /// The overlay's own scratch, on the filesystem of `upper`. The caller removes both.
        work: PathBuf,
        /// Paths in the project whose contents must not be seen.
        hidden: Vec<PathBuf>,
    },
    /// The project as it is, with writes thrown away. Full level only.
    Throwaway {
        /// The project.
        root: PathBuf,
        /// Paths in the project whose contents must not be seen.
        hidden: Vec<PathBuf>,
    },
    /// A real folder, the project itself or a copy: writes reach it. Any level.
    InPlace {
        /// The project.
        root: PathBuf,
        /// Paths in the project whose contents must not be seen. Only the full level can hide them.
        hidden: Vec<PathBuf>,
    },
}

impl View {
    /// The project's root.
    pub fn root(&self) -> &Path {
        let (Self::Overlay { root, .. } | Self::Throwaway { root, .. } | Self::InPlace { root, .. }) = self;
        root
    }

    /// The paths whose contents must not be seen.
    pub fn hidden(&self) -> &[PathBuf] {
        let (Self::Overlay { hidden, .. } | Self::Throwaway { hidden, .. } | Self::InPlace { hidden, .. }) =
            self;
        hidden
    }
}

/// A host folder that the command can see.
#[derive(Clone, Debug)]
pub struct SharedFolder {
    /// The folder on the host.
    pub host: PathBuf,
    /// Where it appears at the full level, such as `/run/mendgate/io`. Below that level it appears at `host`;
    /// [`Sandbox::path_inside`](crate::Sandbox::path_inside) tells which.
    pub inside: PathBuf,
    /// Whether the command may write to it.
    pub writable: bool,
}

/// What a command may reach beyond the project and the toolchains.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grants {
    /// Files and folders to read. One that does not exist is left out.
    pub read: Vec<PathBuf>,
    /// Files and folders to read and write, for real. One that does not exist is an error.
    pub write: Vec<PathBuf>,
    /// Names of variables passed from the host.
    pub env: Vec<String>,
    /// The network.
    pub network: Network,
}

/// The network that a command sees.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Network {
    /// A loopback of its own and nothing else.
    #[default]
    Private,
    /// Its own loopback, plus named services of the host.
    Services {
        /// TCP ports on the host's loopback.
        ports: Vec<u16>,
        /// Paths of unix sockets.
        sockets: Vec<PathBuf>,
    },
    /// The host's whole network.
    Host,
}

/// When a command is stopped. `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// Wall-clock time.
    pub time: Option<Duration>,
    /// Bytes of memory, for the whole process tree.
    pub memory: Option<u64>,
    /// Processes and threads alive at once.
    pub processes: Option<u64>,
    /// Bytes that the job adds to the project, `HOME`, `TMPDIR` and the cache.
    pub disk: Option<u64>,
    /// Bytes of output, both streams together.
    pub output: Option<u64>,
}
