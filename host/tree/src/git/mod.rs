//! The git program, asked only about its own index and objects. No command used here reads the
//! work tree's content or writes the index, so none has cause to run a filter or a hook.

mod convert;
mod includes;
mod index;
mod repository;

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub(crate) use convert::{blob_id, object_id};
pub(crate) use index::{Blob, Indexed};
pub(crate) use repository::Repository;

use crate::TreeError;
use crate::error::{Doing, Result};

/// Settings through which reading the index or an object could start a program or write a file.
const DISARMED: [&str; 4] =
    ["core.fsmonitor=", "core.hooksPath=/dev/null", "core.untrackedCache=false", "protocol.allow=never"];

#[derive(Clone, Debug)]
pub(crate) struct Git {
    program: PathBuf,
    dir: PathBuf,
}

/// Where a repository keeps its parts.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub top: PathBuf,
    pub git_dir: PathBuf,
    /// Differs from `git_dir` in a linked worktree.
    pub common_dir: PathBuf,
}

impl Git {
    /// Git for the repository around `dir`, if there is one.
    pub fn discover(dir: &Path) -> Result<Option<(Git, Location)>> {
        let Some(nearest) = dir.ancestors().find(|folder| folder.join(".git").symlink_metadata().is_ok())
        else {
            return Ok(None);
        };
        // A program inside the project, as in `.venv/bin`, may be a command's own work.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let outside =
            |folder: &PathBuf| folder.is_absolute() && (!folder.starts_with(nearest) || nearest == "/");
        let program = std::env::split_paths(&path)
            .filter(outside)
            .map(|folder| folder.join("git"))
            .find(|p| p.is_file());
        let program = program.ok_or_else(|| TreeError::Git {
            command: "rev-parse".into(),
            message: format!("{} is a repository, but git is not on PATH; install it", nearest.display()),
        })?;
        Git { program, dir: dir.to_owned() }.locate(dir)
    }

    /// The same program, for the repository around `dir`.
    pub fn locate(&self, dir: &Path) -> Result<Option<(Git, Location)>> {
        let git = self.at(dir);
        let found = match git.run(&["rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir"]) {
            Err(TreeError::Git { message, .. })
                if message.contains("not a git repository") || message.contains("invalid gitfile") =>
            {
                return Ok(None);
            }
            other => other?,
        };
        let mut paths = found.split(|&byte| byte == b'\n').map(|line| dir.join(OsStr::from_bytes(line)));
        let mut next = || {
            let path = paths.next().unwrap_or_default();
            path.canonicalize().doing("find", path)
        };
        let location = Location { top: next()?, git_dir: next()?, common_dir: next()? };
        Ok(dir.starts_with(&location.top).then(|| (self.at(&location.top), location)))
    }

    pub fn at(&self, dir: &Path) -> Git {
        Git { program: self.program.clone(), dir: dir.to_owned() }
    }

    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        self.feed(args, &[])
    }

    /// The output of a command that is given `input`.
    pub fn feed(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(args, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(failure(args, &output)) }
    }

    /// The one line that a command answers, or `None` if it says no by exiting with 1.
    pub fn ask(&self, args: &[impl AsRef<OsStr>]) -> Result<Option<String>> {
        let output = self.output(args, &[])?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())),
            Some(1) => Ok(None),
            _ => Err(failure(args, &output)),
        }
    }

    /// The id of the object of this `kind`, such as `commit`, that `revision` leads to, if it is here.
    pub fn peel(&self, revision: &str, kind: &str) -> Result<Option<String>> {
        if revision.starts_with('-') {
            return Ok(None);
        }
        self.ask(&["rev-parse", "--verify", "--quiet", &format!("{revision}^{{{kind}}}")])
    }

    fn output(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Output> {
        let mut command = Command::new(&self.program);
        // Inside a hook, git's own variables would point us at another repository or index.
        for (name, _) in std::env::vars_os() {
            let kept = [&b"GIT_CONFIG_"[..], b"GIT_CEILING_", b"GIT_DISCOVERY_", b"GIT_EXEC_PATH"];
            if name.as_bytes().starts_with(b"GIT_")
                && !kept.iter().any(|start| name.as_bytes().starts_with(start))
            {
                command.env_remove(name);
            }
        }
        command
            .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")])
            .envs([("GIT_NO_REPLACE_OBJECTS", "1"), ("GIT_FLUSH", "0"), ("LC_ALL", "C")])
            .arg("--no-pager")
            .args(DISARMED.iter().flat_map(|setting| ["-c", setting]))
            .args(args)
            .current_dir(&self.dir)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().doing("run", &self.program)?;
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        std::thread::scope(|scope| {
            if let Some(mut stdin) = stdin {
                // If git stops reading, its exit status says why.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output().doing("run", &self.program)
        })
    }
}

fn failure(args: &[impl AsRef<OsStr>], output: &Output) -> TreeError {
    TreeError::Git {
        command: args.first().map(|name| name.as_ref().to_string_lossy().into_owned()).unwrap_or_default(),
        message: String::from_utf8_lossy(&output.stderr).trim().to_owned(),
    }
}
