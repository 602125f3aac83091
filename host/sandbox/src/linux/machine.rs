//! What this machine gives, and words for what it refuses.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::child::{Failure, Plan, LaunchStep, Step};
use super::{cgroup, landlock};
use crate::host::Host;
use crate::access::paths::is_under;
use crate::{Job, Level, SandboxError};

/// Filesystems without the attributes, whiteouts or renames that an upper layer needs: overlayfs, NFS, FUSE,
/// SMB (three), 9p, eCryptfs, FAT, exFAT, ramfs and Ceph.
#[rustfmt::skip]
const NO_UPPER: &[u32] = &[
    0x794c_7630, 0x6969, 0x6573_5546, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0xf15f, 0x4d44, 0x2011_bab0,
    0x8584_58f6, 0x00c3_6400,
];
pub(super) const TMPFS: u32 = 0x0102_1994;

pub(crate) fn can_hold_upper(folder: &Path) -> bool {
    rustix::fs::statfs(folder).is_ok_and(|facts| match facts.f_type as u32 {
        TMPFS => tmpfs_can_hold_upper(),
        kind => !NO_UPPER.contains(&kind),
    })
}

/// It gained user attributes in 6.6.
pub(super) fn tmpfs_can_hold_upper() -> bool {
    kernel_is_at_least(6, 6)
}

pub(super) fn kernel_is_at_least(major: u32, minor: u32) -> bool {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map(|part| part.parse().unwrap_or(0));
    (numbers.next(), numbers.next()) >= (Some(major), Some(minor))
}

pub(crate) fn unenforced(level: Level, host: &Host) -> Vec<String> {
    let (abi, reduced) = (landlock::abi_at(level, host), level == Level::Reduced);
    let gaps = [
        (
            reduced,
            "modes, owners, times and attributes of the user's files can be changed",
        ),
        (reduced, "names of files, and other processes' command lines and priorities, are not private"),
        (reduced, "/dev/shm and the user's terminals are shared with the host"),
        (reduced, "ports are the host's: a job's server can be reached from outside it"),
        (
            reduced && !super::broker::can_act_for_jobs(),
            "a race between threads can pass the check on connections",
        ),
        (
            reduced && abi < landlock::ABI_SCOPES,
            "the user's other processes can be signalled, except by kill()",
        ),
        (reduced && !super::processes::lists_children(), "a daemon can outlive its gate"),
        (
            reduced && abi < landlock::ABI_REFER,
            "renames and links between writable folders pass limits that a command has put on itself",
        ),
        (!reduced && abi == 0, "Landlock is missing or older than Linux 5.19, so FIFOs in readable folders can be written"),
        (
            !reduced && abi > 0,
            "FIFOs in readable folders beneath HOME, /tmp, /var/tmp or /run can be written",
        ),
        (!reduced && abi < landlock::ABI_SOCKETS, "unix sockets inside readable folders can be reached"),
        (
            !reduced && abi < landlock::ABI_SCOPES,
            "abstract sockets can be reached when the host's network is granted",
        ),
        (
            cgroup::delegated(host).is_none(),
            "memory and process limits are sampled, as no cgroup is delegated",
        ),
    ];
    gaps.into_iter().filter(|(applies, _)| *applies).map(|(_, gap)| gap.to_owned()).collect()
}

pub(super) fn unavailable(level: Level, reason: String) -> SandboxError {
    SandboxError::Unavailable { level, reason }
}

/// A shortage passes, so it must not send the caller to a weaker level.
pub(super) fn refused(level: Level, action: &str, source: io::Error) -> SandboxError {
    match source.raw_os_error() {
        Some(libc::EAGAIN | libc::ENOMEM | libc::EMFILE | libc::ENFILE | libc::EDQUOT) => {
            SandboxError::Io { action: action.into(), source }
        }
        _ => unavailable(level, format!("cannot {action}: {source}")),
    }
}

pub(super) fn explain(failure: Failure, plan: &Plan, job: &Job, level: Level) -> SandboxError {
    let source = io::Error::from_raw_os_error(failure.errno);
    let action = match failure.step {
        LaunchStep::Confine(action) => return refused(level, action, source),
        LaunchStep::Listen(port) => format!("listen on the granted port {port}"),
        LaunchStep::Enter => format!("enter {}", job.cwd.display()),
        LaunchStep::Execute => "start the command".into(),
        LaunchStep::Root(index) => match plan.root.as_ref().and_then(|root| root.steps.get(index)) {
            Some(Step::Overlay { .. }) => return overlay_refused(job.view.root(), source),
            Some(Step::Processes { .. }) => return refused(level, "mount a private /proc", source),
            Some(Step::Terminals { .. }) | None => return refused(level, "mount a private /dev/pts", source),
            Some(
                Step::Folder { at, .. }
                | Step::File { at, .. }
                | Step::Link { at, .. }
                | Step::Check { at }
                | Step::Bind { at, .. }
                | Step::Cover { at, .. }
                | Step::Interfaces { at }
                | Step::ReadOnly { at },
            ) => {
                let action = format!("set up /{} in the sandbox", OsStr::from_bytes(at.to_bytes()).display());
                if matches!(failure.errno, libc::EPERM | libc::EACCES | libc::ENOSYS | libc::EOVERFLOW) {
                    return refused(level, &action, source);
                }
                action
            }
        },
    };
    SandboxError::Io { action, source }
}

fn overlay_refused(root: &Path, source: io::Error) -> SandboxError {
    if let Some(inner) = mount_points().into_iter().find(|point| point != root && is_under(point, root)) {
        let reason = format!(
            "{} is a mount inside the project, which an overlay cannot cover; mount it elsewhere and link to it",
            inner.display()
        );
        return unavailable(Level::Full, reason);
    }
    match source.raw_os_error() {
        Some(libc::ELOOP) => {
            SandboxError::InvalidJob("the overlay's layers overlap; keep each in its own folder".into())
        }
        Some(libc::ENOSPC) => SandboxError::Io { action: "mount an overlay".into(), source },
        _ => refused(Level::Full, &format!("mount an overlay on {}", root.display()), source),
    }
}

fn mount_points() -> Vec<PathBuf> {
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let fields =
        table.split(|byte| *byte == b'\n').filter_map(|line| line.split(|byte| *byte == b' ').nth(4));
    fields.map(unescape).collect()
}

/// The mount table writes spaces and the like as a backslash and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|byte| *byte == b'\\');
    let mut path = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        path.push(digits.iter().fold(0, |byte: u8, digit| byte << 3 | digit & 7));
        path.extend(rest);
    }
    std::ffi::OsString::from_vec(path).into()
}
