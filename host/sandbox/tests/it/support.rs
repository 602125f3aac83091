//! A made-up machine for each test, and ways to run a test in another process.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use mendgate_sandbox::{Cancel, Finished, Job, Level, Sandbox, SandboxError, View};
use tempfile::TempDir;

pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// Ends a test that would otherwise hang. Nothing is expected to come near it.
pub const PATIENCE: Duration = Duration::from_secs(180);
const ROLE: &str = "SANDBOX_TEST_ROLE";

/// A level, and the Landlock version that it is held to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setup(pub Level, pub Option<u32>);

pub const FULL: Setup = Setup(Level::Full, None);
pub const FULL_ABI_4: Setup = Setup(Level::Full, Some(4));
pub const FULL_NO_LANDLOCK: Setup = Setup(Level::Full, Some(0));
pub const REDUCED: Setup = Setup(Level::Reduced, None);
pub const REDUCED_ABI_4: Setup = Setup(Level::Reduced, Some(4));
pub const FULL_ABI_1: Setup = Setup(Level::Full, Some(1));
pub const REDUCED_ABI_1: Setup = Setup(Level::Reduced, Some(1));
pub const NONE: Setup = Setup(Level::None, None);
pub const CONFINED: [Setup; 6] = [FULL, FULL_ABI_4, FULL_NO_LANDLOCK, REDUCED, REDUCED_ABI_4, REDUCED_ABI_1];
pub const LEVELS: [Setup; 3] = [FULL, REDUCED, NONE];

/// A project, a home, a state folder and somewhere outside them all.
pub struct World {
    pub setup: Setup,
    pub base: PathBuf,
    pub project: PathBuf,
    pub home: PathBuf,
    pub state: PathBuf,
    pub outside: PathBuf,
    pub variables: BTreeMap<OsString, OsString>,
    pub _folder: TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub finished: Finished,
    pub output: String,
}

impl Ran {
    #[track_caller]
    pub fn passed(self) -> String {
        assert!(self.finished.success(), "{:?}\n{}", self.finished, self.output);
        self.output
    }

    #[track_caller]
    pub fn failed(self) -> String {
        assert!(!self.finished.success(), "it should have failed:\n{}", self.output);
        self.output
    }
}

impl World {
    pub fn new(setup: Setup) -> Self {
        // Not under /tmp, of which the full level gives a private, writable copy.
        Self::under("/var/tmp", setup)
    }

    pub fn under(parent: impl AsRef<Path>, setup: Setup) -> Self {
        println!("with {setup:?}");
        let folder = tempfile::Builder::new().prefix("sandbox-").tempdir_in(parent).unwrap();
        let base = folder.path().canonicalize().unwrap();
        let [project, home, state, outside] =
            ["project", "home", "state", "outside"].map(|name| base.join(name));
        [&project, &home, &state, &outside].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
        let mut world =
            Self { setup, base, project, home, state, outside, variables: BTreeMap::new(), _folder: folder };
        world.set("HOME", world.home.clone());
        world.set("PATH", SYSTEM_PATH);
        world
            .variables
            .extend(std::env::var_os("MENDGATE_CGROUP").map(|value| ("MENDGATE_CGROUP".into(), value)));
        if let Some(abi) = setup.1 {
            world.set("MENDGATE_TEST_LANDLOCK_ABI", abi.to_string());
        }
        world
    }

    /// With the toolchains on this machine's `PATH`, and still a made-up home.
    pub fn with_real_tools(setup: Setup) -> Self {
        let mut world = Self::new(setup);
        world.set("PATH", std::env::var_os("PATH").unwrap());
        let rustup = std::env::home_dir().map(|home| home.join(".rustup").into());
        world.set("RUSTUP_HOME", std::env::var_os("RUSTUP_HOME").or(rustup).unwrap());
        for name in ["RUSTUP_TOOLCHAIN", "PYENV_ROOT", "PYENV_VERSION"] {
            world.variables.extend(std::env::var_os(name).map(|value| (name.into(), value)));
        }
        world
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    pub fn prepend_path(&mut self, folder: impl AsRef<Path>) {
        let rest = self.variables[&OsString::from("PATH")].clone();
        self.set("PATH", format!("{}:{}", folder.as_ref().display(), rest.display()));
    }

    pub fn sandbox(&self) -> Sandbox {
        Sandbox::with_environment(self.setup.0, self.variables.clone())
    }

    /// A shell script, under a throw-away overlay where the level has one.
    pub fn job(&self, script: &str) -> Job {
        let (root, hidden) = (self.project.clone(), Vec::new());
        let view = match self.setup.0 {
            Level::Full => View::Throwaway { root, hidden },
            _ => View::InPlace { root, hidden },
        };
        let mut job = Job::new(["sh", "-ec", script], view, &self.state);
        job.merge_output = true;
        job.limits.time = Some(PATIENCE);
        job.env.push(("OUTSIDE".into(), self.outside.clone().into()));
        job
    }

    pub fn python(&self, program: &str) -> Job {
        Job { argv: ["python3", "-S", "-c", program].map(Into::into).into(), ..self.job("") }
    }

    /// A script over the layer `candidate`, with its writes kept in the upper layer `name`.
    pub fn layered(&self, name: &str, script: &str) -> Job {
        let [lower, upper, work] =
            ["candidate", name, &format!("{name}.work")].map(|name| self.base.join(name));
        [&lower, &upper, &work].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        let view = View::Overlay {
            root: self.project.clone(),
            lowers: vec![lower],
            upper,
            work,
            hidden: Vec::new(),
        };
        Job { view, ..self.job(script) }
    }

    pub fn try_run(&self, job: &Job) -> Result<Ran, SandboxError> {
        let mut output = Vec::new();
        let finished =
            self.sandbox().run(job, &mut |_, bytes| output.extend_from_slice(bytes), &Cancel::new())?;
        Ok(Ran { finished, output: String::from_utf8_lossy(&output).into_owned() })
    }

    #[track_caller]
    pub fn run(&self, job: &Job) -> Ran {
        self.try_run(job).unwrap()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> Ran {
        self.run(&self.job(script))
    }

    /// Runs the job's command as an ordinary child, with all of the made-up machine's variables.
    #[track_caller]
    pub fn unconfined(&self, job: &Job) -> String {
        let mut command = Command::new(&job.argv[0]);
        command
            .args(&job.argv[1..])
            .current_dir(&job.cwd)
            .env_clear()
            .envs(&self.variables)
            .envs(job.env.clone());
        output_of(&mut command)
    }

    #[track_caller]
    pub fn prepare(&self, script: &str) -> String {
        self.unconfined(&self.job(script))
    }
}

#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output =
        command.output().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{:?} failed outside the sandbox:\n{text}", command.get_program());
    text
}

pub fn write(path: impl AsRef<Path>, text: &str) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Writes a program. A shell does it, so that no child of another thread can inherit it open for writing.
pub fn write_program(path: impl AsRef<Path>, text: &str) {
    let script = r#"mkdir -p "${1%/*}" && printf %s "$2" >"$1" && chmod +x "$1""#;
    output_of(Command::new("/bin/sh").args(["-c", script, "sh"]).arg(path.as_ref()).arg(text));
}

/// Every path beneath `root` with its mode, its times and its contents.
pub fn snapshot(root: &Path) -> BTreeMap<PathBuf, (u32, i64, i64, Vec<u8>)> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        let meta = path.symlink_metadata().unwrap();
        if meta.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        }
        let contents = if meta.is_file() { fs::read(&path).unwrap() } else { Vec::new() };
        found.insert(path, (meta.permissions().mode(), meta.mtime_nsec(), meta.ctime_nsec(), contents));
    }
    found
}

pub fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !happened() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// What the parent process passed to [`this_test_again`], in the process that it started.
pub fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

/// The calling test in a process of its own, started through `wrapper`, where [`role`] gives `role`.
pub fn this_test_again(wrapper: &[&str], role: &str) -> Command {
    let mut command = Command::new("env");
    command.args(wrapper).arg(std::env::current_exe().unwrap()).env(ROLE, role);
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    command
}

#[track_caller]
pub fn passes(mut test: Command) {
    let output = output_of(&mut test);
    assert!(output.contains("test result: ok.") && !output.contains("ok. 0 passed"), "{output}");
}
