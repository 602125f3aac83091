//! Landlock rules as plain data, which the command's process applies without allocating.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{c_string, child};
use crate::Level;
use crate::host::Host;

const EXECUTE: u64 = 1 << 0;
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
pub(super) const LIST: u64 = 1 << 3;
const MAKE_CHAR: u64 = 1 << 6;
const MAKE_BLOCK: u64 = 1 << 11;
const REFER: u64 = 1 << 13;
const TRUNCATE: u64 = 1 << 14;
const IOCTL_DEV: u64 = 1 << 15;
/// Needed only for sockets that were made outside the job.
pub(super) const CONNECT: u64 = 1 << 16;

pub(super) const READ: u64 = EXECUTE | READ_FILE | LIST;
/// Everything but making block devices and reaching sockets. Whiteouts are character devices.
pub(super) const WRITE: u64 = (CONNECT - 1) & !MAKE_BLOCK;
pub(super) const DEVICE: u64 = READ_FILE | WRITE_FILE | TRUNCATE | IOCTL_DEV;
/// Writing, in a folder that the user's other programs use too.
pub(super) const WRITE_UNLISTED: u64 = WRITE & !(LIST | MAKE_CHAR | EXECUTE);
pub(super) const FILE_RIGHTS: u64 = EXECUTE | DEVICE | CONNECT;

/// The first versions that control each thing.
pub(super) const ABI_REFER: u32 = 2;
pub(super) const ABI_TRUNCATE: u32 = 3;
const ABI_IOCTL: u32 = 5;
pub(super) const ABI_SCOPES: u32 = 6;
pub(super) const ABI_SOCKETS: u32 = 9;

/// Lowers the version in use, to try an older kernel's behaviour. What is lost shows in `unenforced`.
const CAP_VARIABLE: &str = "MENDGATE_TEST_LANDLOCK_ABI";

/// The Landlock version to use; 0 if there is none.
pub(super) fn abi(host: &Host) -> u32 {
    let cap = host.variable(CAP_VARIABLE).and_then(|cap| cap.to_str()?.parse().ok());
    child::landlock_abi().min(cap.unwrap_or(u32::MAX))
}

/// The version that `level` uses. The first refuses every rename and link between folders, without which compilers
/// fail. So the full level, whose mounts confine files already, does without it.
pub(super) fn abi_at(level: Level, host: &Host) -> u32 {
    Some(abi(host)).filter(|abi| level != Level::Full || *abi >= ABI_REFER).unwrap_or(0)
}

pub(super) struct Ruleset {
    pub handled: u64,
    pub scoped: u64,
    /// Canonical paths as the job sees them, each with the rights beneath it.
    pub rules: Vec<(CString, u64)>,
    /// How many of the first rules name the same file on the host, and so need not wait for the job's root.
    pub early: usize,
}

impl Ruleset {
    /// Denies all that `abi` controls in the filesystem, and signals and abstract sockets outside the job.
    pub fn new(abi: u32) -> Self {
        let later =
            [(ABI_REFER, REFER), (ABI_TRUNCATE, TRUNCATE), (ABI_IOCTL, IOCTL_DEV), (ABI_SOCKETS, CONNECT)];
        let handled =
            later.iter().filter(|(since, _)| abi >= *since).fold(REFER - 1, |all, (_, right)| all | right);
        Self { handled, scoped: if abi >= ABI_SCOPES { 0b11 } else { 0 }, rules: Vec::new(), early: 0 }
    }

    pub fn allow(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>, rights: u64) {
        self.rules.extend(paths.into_iter().map(|path| (c_string(path.as_ref()), rights)));
    }

    /// The paths beneath which nothing is denied.
    pub fn writable(&self) -> Vec<PathBuf> {
        let rules = self.rules.iter().filter(|(path, rights)| rights & WRITE == WRITE && !path.is_empty());
        rules.map(|(path, _)| OsStr::from_bytes(path.as_bytes()).into()).collect()
    }
}
