//! The private folder outside the project, the scratch in it, and the locks between runs.
//!
//! Locks are `flock`s on folders that exist anyway. They leave no file behind, hold between users,
//! and end with the process.

use std::fs::DirBuilder;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustix::fs::FlockOperation;
use rustix::io::Errno;

use crate::error::{Doing, Result};
use crate::folder::Folder;
use crate::snapshot::digest;
use crate::{Form, TreeError};

const SCRATCH: &str = "scratch-";

/// Our part of the state folder, for one project.
#[derive(Debug)]
pub(crate) struct State {
    pub folder: Folder,
    /// Names the project.
    key: String,
}

impl State {
    pub fn open(path: &Path, root: &Path) -> Result<Self> {
        let refuse =
            |reason: &str| Err(TreeError::BadFolder { path: path.to_owned(), reason: reason.into() });
        if resolved(path)?.starts_with(root) {
            return refuse("it is inside the project; keep mendgate's state outside it");
        }
        let path = resolved(path)?.join("tree");
        DirBuilder::new().recursive(true).mode(0o700).create(&path).doing("make", &path)?;
        let folder = Folder::open(&path)?;
        let me = rustix::process::geteuid().as_raw();
        if !folder.stat("")?.is_some_and(|stat| stat.user == me && stat.permissions() & 0o022 == 0) {
            return refuse("another user can write to it; choose a private folder");
        }
        Ok(Self { folder, key: digest(root.as_os_str().as_bytes())[..24].to_owned() })
    }

    /// The name of this project's entry of one kind.
    pub fn name(&self, kind: &str) -> String {
        format!("{kind}-{}", self.key)
    }

    /// Keeps this user's other runs from applying or recovering at the same time.
    pub fn lock_writing(&self) -> Result<Lock> {
        Lock::wait(self.folder.path(), FlockOperation::LockExclusive)
    }

    /// Takes the project: for one run in place, or shared among the others.
    pub fn lock_project(&self, root: &Path, form: Form, wait: bool) -> Result<Lock> {
        let how = match (form, wait) {
            (Form::Layered | Form::Copied, true) => FlockOperation::LockShared,
            (Form::Layered | Form::Copied, false) => FlockOperation::NonBlockingLockShared,
            (Form::InPlace, true) => FlockOperation::LockExclusive,
            (Form::InPlace, false) => FlockOperation::NonBlockingLockExclusive,
        };
        let lock = match Lock::take(root, how) {
            // NFS cannot lock a folder. A stand-in still holds among this user's runs.
            Err(TreeError::Io { action: "lock", .. }) => {
                Lock::take(self.folder.make(&self.name("lock"))?.path(), how)
            }
            other => other,
        };
        lock?.ok_or_else(|| TreeError::Busy { root: root.to_owned() })
    }

    /// Removes the scratch of runs that are dead.
    pub fn sweep(&self) {
        let entries = self.folder.list().unwrap_or_default();
        for (name, _) in entries.iter().filter(|(name, _)| name.starts_with(SCRATCH)) {
            if let Ok(Some(_held)) = Lock::try_alone(&self.folder.path_of(name)) {
                // What cannot be removed now is tried again by the next run.
                let _ = self.folder.remove_all(name);
            }
        }
    }

    pub fn scratch(&self) -> Result<Scratch> {
        loop {
            let made = tempfile::Builder::new().prefix(SCRATCH).rand_bytes(12).tempdir_in(self.folder.path());
            let path = made.doing("make a folder in", self.folder.path())?.keep();
            let lock = Lock::wait(&path, FlockOperation::LockExclusive);
            // Until it is locked, another run's sweep may take it for a dead one's.
            if path.exists() {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                return Ok(Scratch { lock: lock?, parent: Folder::open(self.folder.path())?, name });
            }
        }
    }
}

/// `path` made absolute and free of links, even if its last names do not exist yet.
pub(crate) fn resolved(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).doing("find", path)?;
    let known =
        path.ancestors().find_map(|known| Some((known.canonicalize().ok()?, path.strip_prefix(known).ok()?)));
    Ok(known
        .map_or_else(|| path.clone(), |(known, rest)| known.components().chain(rest.components()).collect()))
}

#[derive(Debug)]
pub(crate) struct Lock(Folder);

impl Lock {
    /// `None` if another holds it and `how` does not wait.
    fn take(path: &Path, how: FlockOperation) -> Result<Option<Self>> {
        let folder = Folder::open(path)?;
        match rustix::io::retry_on_intr(|| rustix::fs::flock(&folder, how)) {
            Ok(()) => Ok(Some(Self(folder))),
            Err(Errno::WOULDBLOCK) => Ok(None),
            Err(error) => Err(error).doing("lock", path),
        }
    }

    /// Takes `path` for this holder alone. `None` if another has it.
    pub fn try_alone(path: &Path) -> Result<Option<Self>> {
        Self::take(path, FlockOperation::NonBlockingLockExclusive)
    }

    pub fn folder(&self) -> &Folder {
        &self.0
    }

    fn wait(path: &Path, how: FlockOperation) -> Result<Self> {
        Self::take(path, how)?.ok_or(Errno::WOULDBLOCK).doing("lock", path)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting shares the descriptor.
        let _ = rustix::fs::flock(&self.0, FlockOperation::Unlock);
    }
}

/// A folder that lasts until it is dropped, or is swept if its process dies.
#[derive(Debug)]
pub(crate) struct Scratch {
    lock: Lock,
    parent: Folder,
    name: String,
}

impl Scratch {
    pub fn folder(&self) -> &Folder {
        &self.lock.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.parent.remove_all(&self.name);
    }
}
