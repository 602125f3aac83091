//! Renames and hard links between folders, which the first version of Landlock refuses everywhere.
//!
//! Compilers need them, so the host makes those that later versions allow: both ends in folders where the job has
//! every right. Any other call goes on to the kernel, where Landlock judges it. A job that changes its arguments
//! after they were read thus gains nothing.

use std::collections::HashMap;
use std::ffi::{CStr, CString, OsStr};
use std::fs::{self, File};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use rustix::fs::{AtFlags, FileType, Mode, OFlags, RenameFlags, ResolveFlags};
use rustix::io::Errno;

use super::listener::{Call, Listener, Verdict};
use crate::access::paths::within;
use crate::linux::seccomp::RENAMEAT;

const HANDLE: OFlags = OFlags::PATH.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

pub(super) struct Mover {
    writable: Vec<PathBuf>,
    /// By thread, a move that was made although a signal had interrupted the wait for it. The call then starts
    /// again, and must get this answer: a second try would find the file gone.
    unheard: HashMap<i32, (Move, Result<(), Errno>)>,
}

#[derive(PartialEq)]
struct Move {
    kind: Kind,
    from: Place,
    to: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Rename(RenameFlags),
    Link { follows: bool },
}

/// A path, and the job's descriptor of the folder that it starts from.
#[derive(PartialEq)]
struct Place {
    base: i32,
    path: CString,
}

/// A name in a folder that is held open, so that what was checked is what is used.
struct Pinned<'a> {
    folder: OwnedFd,
    real_folder: PathBuf,
    name: &'a OsStr,
}

impl Mover {
    /// `writable` are canonical.
    pub fn new(writable: Vec<PathBuf>) -> Self {
        Self { writable, unheard: HashMap::new() }
    }

    pub fn answer(&mut self, listener: &Listener, call: &Call) {
        let Some(asked) = Move::read(call) else {
            listener.reply(call, Verdict::Proceed);
            return;
        };
        let repeated = self.unheard.remove(&call.thread).filter(|(earlier, _)| *earlier == asked);
        let result = repeated.map(|(_, result)| result).or_else(|| self.make(&asked, listener, call));
        let heard = listener.reply(call, result.map_or(Verdict::Proceed, Verdict::Answer));
        if let Some(result) = result.filter(|_| !heard) {
            self.unheard.insert(call.thread, (asked, result));
        }
    }

    /// Nothing if the move is the kernel's to judge.
    fn make(&self, asked: &Move, listener: &Listener, call: &Call) -> Option<Result<(), Errno>> {
        let (from, to) = (asked.from.pin(call.thread)?, asked.to.pin(call.thread)?);
        let allowed = [&from, &to].iter().all(|end| within(&end.real_folder, &self.writable));
        if !allowed || from.real_folder == to.real_folder || !listener.still_waits(call) {
            return None;
        }
        match asked.kind {
            Kind::Rename(flags) => {
                Some(rustix::fs::renameat_with(&from.folder, from.name, &to.folder, to.name, flags))
            }
            // The host never follows the last part, since it could lead to a file that the job may not write.
            Kind::Link { follows: true } if from.is_symlink() => None,
            Kind::Link { .. } => {
                Some(rustix::fs::linkat(&from.folder, from.name, &to.folder, to.name, AtFlags::empty()))
            }
        }
    }
}

impl Move {
    /// Nothing if the arguments cannot be read, or hold a flag that could use a privilege of the host's.
    fn read(call: &Call) -> Option<Self> {
        let [first, second, third, fourth, flags, _] = call.arguments;
        let (flags, at_bases) = (flags as u32, [(first as i32, second), (third as i32, fourth)]);
        let (kind, [from, to]) = match call.number {
            #[cfg(target_arch = "x86_64")]
            libc::SYS_rename => (Kind::Rename(RenameFlags::empty()), [first, second].map(|path| (libc::AT_FDCWD, path))),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_link => (Kind::Link { follows: false }, [first, second].map(|path| (libc::AT_FDCWD, path))),
            RENAMEAT => (Kind::Rename(RenameFlags::empty()), at_bases),
            libc::SYS_renameat2 if flags & !(libc::RENAME_NOREPLACE | libc::RENAME_EXCHANGE) == 0 => {
                (Kind::Rename(RenameFlags::from_bits_retain(flags)), at_bases)
            }
            libc::SYS_linkat if flags & !AtFlags::SYMLINK_FOLLOW.bits() == 0 => {
                (Kind::Link { follows: flags != 0 }, at_bases)
            }
            _ => return None,
        };
        let memory = File::open(format!("/proc/{}/mem", call.thread)).ok()?;
        let place = |(base, pointer): (i32, u64)| {
            // A read stops short at the end of what is mapped.
            let mut bytes = [0; libc::PATH_MAX as usize];
            let length = memory.read_at(&mut bytes, pointer).ok()?;
            Some(Place { base, path: CStr::from_bytes_until_nul(&bytes[..length]).ok()?.to_owned() })
        };
        Some(Self { kind, from: place(from)?, to: place(to)? })
    }
}

impl Place {
    fn pin(&self, thread: i32) -> Option<Pinned<'_>> {
        // Slashes at the end belong to the name, where they ask for a folder.
        let path = self.path.as_bytes();
        let last = path.iter().rposition(|byte| *byte != b'/')?;
        let (folder, name) =
            path.split_at(path[..last].iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1));
        let base = match self.base {
            _ if folder.starts_with(b"/") => "/".into(),
            libc::AT_FDCWD => format!("/proc/{thread}/cwd"),
            descriptor => format!("/proc/{thread}/fd/{descriptor}"),
        };
        let base = rustix::fs::open(base, HANDLE, Mode::empty()).ok()?;
        let folder = OsStr::from_bytes(if folder.is_empty() { b"." } else { folder });
        // A link such as `/proc/self/cwd` would lead to the host's folder, and not to the job's.
        let folder = rustix::fs::openat2(base, folder, HANDLE, Mode::empty(), ResolveFlags::NO_MAGICLINKS).ok()?;
        let real_folder = fs::read_link(format!("/proc/self/fd/{}", folder.as_raw_fd())).ok()?;
        Some(Pinned { folder, real_folder, name: OsStr::from_bytes(name) })
    }
}

impl Pinned<'_> {
    fn is_symlink(&self) -> bool {
        rustix::fs::statat(&self.folder, self.name, AtFlags::SYMLINK_NOFOLLOW)
            .is_ok_and(|facts| FileType::from_raw_mode(facts.st_mode) == FileType::Symlink)
    }
}
