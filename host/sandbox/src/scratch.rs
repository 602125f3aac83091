//! Folders that end with a job, even one whose host was killed, and the private folder that holds them.

use std::ffi::CString;
use std::fs::{self, DirBuilder, File, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Dir, FileType, Mode, OFlags, chmodat, fchmod, fstat, openat, unlinkat};
use rustix::io::Errno;
use rustix::path::Arg;
use rustix::process::{Pid, geteuid, test_kill_process};

use crate::SandboxError;
use crate::access::paths::entries;
use crate::host::Host;
use crate::outcome::Failing;

const PREFIX: &str = "mendgate.";
/// Holds a job's `TMPDIR` where the state folder's path is too long for that.
pub(crate) const SYSTEM_TMP: &str = "/tmp";
const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

/// A private folder that is removed on drop, or by the next one made beside it if this process is killed.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    /// Tells a host in another pid namespace that the folder is in use.
    _lock: File,
}

impl Scratch {
    /// Makes one in `parent`, and removes those there that dead hosts of this user left.
    pub fn new_in(parent: &Path) -> Result<Self, SandboxError> {
        Self::sweep_in(parent);
        let path = parent.join(unique_name());
        DirBuilder::new().mode(0o700).create(&path).failing_to("create", &path)?;
        let lock = File::open(&path).failing_to("open", &path)?;
        // Where locks are not supported, the process id in the name still protects the folder.
        let _ = lock.try_lock();
        Ok(Self { path, _lock: lock })
    }

    /// Removes those that dead hosts of this user left, in the state folder and as their jobs' `TMPDIR`.
    pub fn sweep(state: &Path) {
        [state, Path::new(SYSTEM_TMP)].into_iter().for_each(Self::sweep_in);
    }

    fn sweep_in(parent: &Path) {
        for left in abandoned(parent) {
            let ours =
                left.symlink_metadata().is_ok_and(|meta| meta.is_dir() && meta.uid() == geteuid().as_raw());
            if ours && File::open(&left).is_ok_and(|folder| folder.try_lock().is_ok()) {
                // What cannot be removed now is tried again by the next job.
                let _ = remove_tree(&left);
            }
        }
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Nobody to tell; the sweep after this process has gone tries again.
        let _ = remove_tree(&self.path);
    }
}

/// A name that records which process made it.
pub(crate) fn unique_name() -> String {
    format!("{PREFIX}{}.{:08x}", std::process::id(), RandomState::new().hash_one(()) as u32)
}

/// The entries of `parent` that were given a [`unique_name`] by a process that has ended.
pub(crate) fn abandoned(parent: &Path) -> impl Iterator<Item = PathBuf> {
    entries(parent).filter_map(move |(name, _)| {
        let (maker, tag) = name.to_str()?.strip_prefix(PREFIX)?.split_once('.')?;
        let maker = Pid::from_raw(maker.parse::<i32>().ok().filter(|pid| *pid > 0)?)?;
        let tagged = tag.len() == 8 && tag.bytes().all(|digit| digit.is_ascii_hexdigit());
        (tagged && test_kill_process(maker) == Err(Errno::SRCH)).then(|| parent.join(&name))
    })
}

/// Removes a folder, also where a command left parts of it without permissions, or nested it deeper than a path,
/// the stack or the descriptor table could follow.
pub fn remove_tree(root: &Path) -> io::Result<()> {
    let mut folder = match enter(CWD, root) {
        Err(Errno::NOENT) => return Ok(()),
        entered => entered?,
    };
    let mut remaining = remove_files(&mut folder)?;
    // For each folder above: its inode, the name that was entered, and the folders still to remove in it.
    let mut above = Vec::new();
    loop {
        if let Some(name) = remaining.pop() {
            let inode = folder.stat()?.st_ino;
            folder = enter(folder.fd()?, name.as_c_str())?;
            above.push((inode, name, std::mem::replace(&mut remaining, remove_files(&mut folder)?)));
        } else if let Some((inode, name, rest)) = above.pop() {
            folder = Dir::new(openat(folder.fd()?, "..", FOLDER, Mode::empty())?)?;
            if folder.stat()?.st_ino != inode {
                return Err(io::Error::other("a folder moved while it was being removed"));
            }
            unlinkat(folder.fd()?, &name, AtFlags::REMOVEDIR)?;
            remaining = rest;
        } else {
            return fs::remove_dir(root);
        }
    }
}

fn enter(parent: BorrowedFd, name: impl Arg + Copy) -> Result<Dir, Errno> {
    let open = || openat(parent, name, FOLDER, Mode::empty());
    // A link would have failed in another way, so this changes the folder itself.
    let folder = match open() {
        Err(Errno::ACCESS) => chmodat(parent, name, Mode::RWXU, AtFlags::empty()).and_then(|()| open())?,
        opened => opened?,
    };
    if !Mode::from_raw_mode(fstat(&folder)?.st_mode).contains(Mode::RWXU) {
        fchmod(&folder, Mode::RWXU)?;
    }
    Dir::new(folder)
}

/// Removes all in `folder` but the folders, whose names it returns.
fn remove_files(folder: &mut Dir) -> Result<Vec<CString>, Errno> {
    let mut folders = Vec::new();
    for entry in folder.by_ref().collect::<Result<Vec<_>, _>>()? {
        let name = entry.file_name();
        let unlink = || unlinkat(folder.fd()?, name, AtFlags::empty());
        match entry.file_type() {
            _ if name == c"." || name == c".." => {}
            FileType::Directory => folders.push(name.to_owned()),
            // Some filesystems give no types.
            FileType::Unknown => folders.extend(unlink().is_err().then(|| name.to_owned())),
            _ => unlink()?,
        }
    }
    Ok(folders)
}

/// Where the state folder may be, best first.
pub(crate) fn state_candidates(host: &Host) -> Vec<PathBuf> {
    if let Some(chosen) = host.path_in("MENDGATE_STATE_DIR") {
        return vec![chosen];
    }
    let user = geteuid().as_raw();
    // Under sudo, HOME may be another user's.
    let own_home = host.home.as_ref().filter(|home| home.metadata().is_ok_and(|meta| meta.uid() == user));
    let personal = host.path_in("XDG_STATE_HOME").or_else(|| Some(own_home?.join(".local/state")));
    // Not /dev/shm: jobs at the reduced level can write there.
    let shared = [Some("/var/tmp".into()), host.path_in("TMPDIR"), Some("/tmp".into())];
    let shared = shared.into_iter().flatten().map(|base: PathBuf| base.join(format!("mendgate-{user}")));
    personal.map(|base| base.join("mendgate")).into_iter().chain(shared).collect()
}

/// See [`crate::state_dir`].
pub(crate) fn state_dir(host: &Host, project: &Path) -> Result<PathBuf, SandboxError> {
    let project = project.canonicalize().unwrap_or_else(|_| project.to_owned());
    let candidates = state_candidates(host);
    let mut refusals = Vec::new();
    // A folder that cannot hold an upper layer still serves the lower levels.
    for need_upper in [true, false] {
        refusals.clear();
        for candidate in &candidates {
            match claim(candidate, &project, need_upper) {
                Ok(folder) => return Ok(folder),
                Err(error) => refusals.push(format!("{}: {error}", candidate.display())),
            }
        }
    }
    Err(SandboxError::Io {
        action: "find a private state folder (set MENDGATE_STATE_DIR to one outside the project)".into(),
        source: io::Error::other(refusals.join("; ")),
    })
}

fn claim(folder: &Path, project: &Path, need_upper: bool) -> io::Result<PathBuf> {
    let existing = folder.ancestors().find_map(|ancestor| ancestor.canonicalize().ok()).unwrap_or_default();
    if existing.starts_with(project) {
        return Err(io::Error::other("it is inside the project"));
    }
    if need_upper && !crate::platform::can_hold_upper(&existing) {
        return Err(io::Error::other("its filesystem cannot hold an overlay's upper layer"));
    }
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let meta = folder.symlink_metadata()?;
    if !meta.is_dir() || meta.uid() != geteuid().as_raw() {
        return Err(io::Error::other("it is a link, or belongs to another user"));
    }
    if meta.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write to it"));
    }
    if meta.mode() & 0o777 != 0o700 {
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    }
    folder.canonicalize()
}
