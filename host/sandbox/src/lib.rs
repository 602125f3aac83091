//! Runs one untrusted command at a time, confined, with its output streamed to the caller.
//!
//! The API blocks, prints nothing and installs no signal handler. One [`Sandbox`] serves any number of threads.

#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "some shared parts serve only the Linux levels")
)]

mod access;
mod denial;
mod dialogue;
mod environment;
mod host;
mod job;
mod outcome;
mod private;
mod scratch;
mod unconfined;
mod validate;
mod watch;

cfg_select! {
    all(target_os = "linux", target_endian = "little", target_pointer_width = "64",
        any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod linux;
        use linux as platform;
    }
    _ => {
        mod elsewhere;
        use elsewhere as platform;
    }
}

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, fs};

pub use access::CERTIFICATE_VARIABLES;
use access::{Access, Found};
use dialogue::Monologue;
pub use dialogue::{Dialogue, Moment};
use host::{Host, Variables};
pub use job::{Grants, Job, Limits, Network, Original, SharedFolder, View};
use outcome::Failing;
pub use outcome::{Cancel, Exit, Finished, Limit, SandboxError, Stream};
pub use scratch::{Scratch, remove_tree};
use watch::Watch;

/// How strongly commands are confined, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// A cleared environment, a time limit and an output limit.
    None,
    /// Landlock and seccomp, in place.
    Reduced,
    /// Namespaces, an overlay, Landlock and seccomp.
    Full,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Reduced => "reduced",
            Self::Full => "full",
        })
    }
}

/// Something that the sandbox withheld from a failing command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    /// What was withheld, as a sentence.
    pub what: String,
    /// The flag that would allow it, such as `--read /data`.
    pub grant: String,
}

impl Denial {
    /// The `grant` for a command that reads the original of its copy.
    pub const IN_PLACE: &str = "--in-place";
}

/// One mechanism that [`doctor`] tried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// The mechanism.
    pub name: &'static str,
    /// Whether it worked.
    pub ok: bool,
    /// What was seen.
    pub detail: String,
    /// How to get more, if there is more to get.
    pub advice: Option<String>,
}

/// A level, and the toolchains found on this host. Clones share what was found.
#[derive(Clone, Debug)]
pub struct Sandbox {
    level: Level,
    host: Arc<Host>,
    found: Arc<OnceLock<Found>>,
    never_shown: Vec<PathBuf>,
}

impl Sandbox {
    /// A sandbox at `level`. Nothing is tried: [`Self::run`] answers [`SandboxError::Unavailable`] if need be.
    pub fn new(level: Level) -> Self {
        Self::with_environment(level, std::env::vars_os())
    }

    /// Like [`Self::new`], with `variables` in place of this process's own as the source of `PATH`, `HOME` and
    /// granted variables.
    pub fn with_environment(level: Level, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let host = Arc::new(Host::new(variables.into_iter().collect()));
        Self { level, host, found: Arc::default(), never_shown: Vec::new() }
    }

    /// The same sandbox, in which granted variables have these values and no others.
    #[must_use]
    pub fn granting_from(self, values: Variables) -> Self {
        let host = Host { grantable: Some(values), ..Host::clone(&self.host) };
        Self { host: Arc::new(host), ..self }
    }

    /// The same sandbox, which refuses each job that could read one of these canonical paths.
    #[must_use]
    pub fn never_showing(self, paths: Vec<PathBuf>) -> Self {
        Self { never_shown: paths, ..self }
    }

    /// Fails if `job` would be refused for that.
    pub fn check_hidden(&self, job: &Job) -> Result<(), SandboxError> {
        let job = validate::checked(job, self.level)?;
        self.check_hidden_from(&job, &Access::of(&job, self.level, &self.host, self.found())?)
    }

    fn check_hidden_from(&self, job: &Job, access: &Access<'_>) -> Result<(), SandboxError> {
        let is_shown = |path: &&PathBuf| self.level == Level::None || access.may_show(job, path);
        self.never_shown
            .iter()
            .find(is_shown)
            .map_or(Ok(()), |path| Err(SandboxError::WouldShow(path.clone())))
    }

    /// The same host and toolchains at another level.
    pub fn at(&self, level: Level) -> Self {
        Self { level, ..self.clone() }
    }

    /// The full level if its whole set-up works with scratch in `state`, else the reduced one. Never `None`.
    pub fn best(state: &Path) -> Result<Self, SandboxError> {
        let full = Self::new(Level::Full);
        let Err(error) = full.probe(state) else { return Ok(full) };
        let SandboxError::Unavailable { reason: first, .. } = error else { return Err(error) };
        let reduced = full.at(Level::Reduced);
        match reduced.probe(state) {
            Err(SandboxError::Unavailable { level, reason }) => Err(SandboxError::Unavailable {
                level,
                reason: format!("{reason}; nor is the full one: {first}"),
            }),
            probed => probed.map(|()| reduced),
        }
    }

    /// Tries this level's whole set-up, with scratch in `state`.
    pub fn probe(&self, state: &Path) -> Result<(), SandboxError> {
        self.try_job(state, |project, state| {
            let (root, hidden) = (project.to_owned(), Vec::new());
            let view = match self.level {
                Level::Full => {
                    let (upper, work) = (make_folder(state.join("upper"))?, make_folder(state.join("work"))?);
                    View::Overlay { root, lowers: Vec::new(), upper, work, hidden }
                }
                Level::Reduced | Level::None => View::InPlace { root, hidden },
            };
            Ok(Job::new(["/bin/sh", "-c", ": > written"], view, state))
        })
    }

    /// Runs the job that `make` gives for a new project and state folder in `scratch`. It must succeed.
    fn try_job(
        &self,
        scratch: &Path,
        make: impl FnOnce(&Path, &Path) -> Result<Job, SandboxError>,
    ) -> Result<(), SandboxError> {
        let scratch = Scratch::new_in(scratch)?;
        let job =
            make(&make_folder(scratch.path().join("project"))?, &make_folder(scratch.path().join("state"))?)?;
        let mut said = Vec::new();
        let finished = self.run(&job, &mut |_, bytes| said.extend_from_slice(bytes), &Cancel::new())?;
        if finished.success() {
            return Ok(());
        }
        let (code, said) = (finished.exit.shell_code(), String::from_utf8_lossy(&said));
        let reason = format!("a trial command ended with status {code}: {}", said.trim());
        Err(SandboxError::Unavailable { level: self.level, reason })
    }

    /// The level.
    pub fn level(&self) -> Level {
        self.level
    }

    /// What this level does not enforce on this machine, a short phrase each.
    pub fn unenforced(&self) -> Vec<String> {
        match self.level {
            Level::None => unconfined::UNENFORCED.iter().map(|gap| (*gap).to_owned()).collect(),
            level => platform::unenforced(level, &self.host),
        }
    }

    /// What commands with `grants` can reach outside the project at `root`, up to two folders above it.
    pub fn neighbours(&self, root: &Path, grants: &Grants) -> Vec<PathBuf> {
        let granted = || grants.read.iter().chain(&grants.write);
        let is_open = |folder: &&Path| self.level == Level::None || access::paths::within(folder, granted());
        let open = root.ancestors().skip(1).take(2).filter(is_open);
        let all = open.flat_map(|folder| access::paths::entries(folder).map(|(name, _)| folder.join(name)));
        access::version_files_above(root).chain(all).chain(granted().cloned()).collect()
    }

    /// Where a shared folder appears to the command.
    pub fn path_inside<'a>(&self, shared: &'a SharedFolder) -> &'a Path {
        if self.level == Level::Full { &shared.inside } else { &shared.host }
    }

    /// The variables that `job` would get, except those that name its own scratch (`HOME`, `TMPDIR`, caches).
    pub fn environment(&self, job: &Job) -> BTreeMap<OsString, OsString> {
        environment::variables(job, self.level, &self.host, self.found(), None)
    }

    /// Runs `job` to its end, passing each piece of output to `output`. No process outlives the call.
    pub fn run(
        &self,
        job: &Job,
        output: &mut dyn FnMut(Stream, &[u8]),
        cancel: &Cancel,
    ) -> Result<Finished, SandboxError> {
        self.converse(job, &mut Monologue { unsent: &job.stdin, output }, cancel)
    }

    /// Like [`Self::run`], with `dialogue` at the other end of the command's pipes. [`Job::stdin`] is not sent.
    pub fn converse(
        &self,
        job: &Job,
        dialogue: &mut dyn Dialogue,
        cancel: &Cancel,
    ) -> Result<Finished, SandboxError> {
        let watch = Watch::new(job, dialogue, cancel);
        let job = validate::checked(job, self.level)?;
        let access = Access::of(&job, self.level, &self.host, self.found())?;
        self.check_hidden_from(&job, &access)?;
        match self.level {
            Level::None => unconfined::run(&job, &self.host, &access, watch),
            level => platform::run(&job, level, &self.host, &access, watch),
        }
    }

    /// Tells whether the failure in `output` names something that exists on the host and was withheld from `job`.
    pub fn explain_denial(&self, output: &str, job: &Job) -> Option<Denial> {
        let job = validate::checked(job, self.level).ok()?;
        let access = Access::of(&job, self.level, &self.host, self.found()).ok()?;
        denial::explain(output, &job, self.level, &self.host, &access)
            .or_else(|| platform::refused_move(self, output, &job.state))
    }

    fn found(&self) -> &Found {
        self.found.get_or_init(|| Found::on(&self.host))
    }
}

/// Tries each mechanism, with scratch in the existing folder `scratch`.
pub fn doctor(scratch: &Path) -> Vec<Check> {
    platform::doctor(&Host::new(std::env::vars_os().collect()), scratch)
}

/// Finds or makes this user's private state folder (mode 0700, owner checked), outside `project` and, if there is
/// such a place, on a filesystem that can hold an upper layer. `MENDGATE_STATE_DIR` chooses it.
pub fn state_dir(project: &Path) -> Result<PathBuf, SandboxError> {
    scratch::state_dir(&Host::new(std::env::vars_os().collect()), project)
}

fn make_folder(path: PathBuf) -> Result<PathBuf, SandboxError> {
    fs::create_dir(&path).failing_to("create", &path).map(|()| path)
}
