//! Hard limits on memory and processes, where a version 2 cgroup has been delegated to this user.

use std::fs::{self, File};
use std::os::fd::{AsRawFd, RawFd};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access, getxattr};

use super::processes::number;
use crate::host::Host;
use crate::scratch::{abandoned, unique_name};
use crate::{Limit, Limits};

const HIERARCHY: &str = "/sys/fs/cgroup";
/// The value of `MENDGATE_CGROUP` that hands over the cgroup that this process was started in.
const OWN: &str = "own";
/// Where that cgroup's processes go, since one that holds processes cannot give controllers to its children.
const LEAF: &str = "mendgate-main";
/// A process can be born in the cgroup while the others are being moved out.
const EMPTYING_TRIES: usize = 5;

/// The cgroup in which jobs may get their own: the one that `MENDGATE_CGROUP` names, or this process's parent
/// cgroup if systemd has marked it as delegated. Any other belongs to someone else, even if it can be written.
pub(super) fn delegated(host: &Host) -> Option<PathBuf> {
    if host.variable("MENDGATE_CGROUP").is_some_and(|value| value == OWN) {
        return take_over(own()?);
    }
    // Only the system's manager sets this mark, and a user's does not.
    let marked = || {
        let parent = own().filter(|own| own != Path::new(HIERARCHY))?.parent()?.to_owned();
        let mut mark = [0u8];
        getxattr(&parent, "user.delegate", &mut mark[..]).ok()?;
        (mark == *b"1").then_some(parent)
    };
    host.path_in("MENDGATE_CGROUP").or_else(marked).filter(|parent| enable_controllers(parent))
}

/// Whether the kernel's memory and pids controllers are in the version 2 hierarchy, as this process sees it.
pub(super) fn has_controllers() -> bool {
    lists_controllers(&Path::new(HIERARCHY).join("cgroup.controllers"))
}

fn own() -> Option<PathBuf> {
    let membership = fs::read_to_string("/proc/self/cgroup").ok()?;
    Some(Path::new(HIERARCHY).join(membership.lines().find_map(|line| line.strip_prefix("0::/"))?))
}

fn take_over(own: PathBuf) -> Option<PathBuf> {
    let parent = if own.ends_with(LEAF) { own.parent()?.to_owned() } else { own };
    // Nothing is moved in vain. Nor is anything moved out of the machine's root, which needs no emptying.
    lists_controllers(&parent.join("cgroup.controllers")).then_some(())?;
    let leaf = parent.join(LEAF);
    for _ in 0..EMPTYING_TRIES {
        if enable_controllers(&parent) {
            return Some(parent);
        }
        parent.join("cgroup.type").exists().then_some(())?;
        fs::create_dir_all(&leaf).ok()?;
        for process in fs::read_to_string(parent.join("cgroup.procs")).ok()?.lines() {
            // It may have ended.
            let _ = fs::write(leaf.join("cgroup.procs"), process);
        }
    }
    None
}

fn enable_controllers(parent: &Path) -> bool {
    let switches = parent.join("cgroup.subtree_control");
    // Moving a process takes the right to write the first of these files.
    access(parent.join("cgroup.procs"), Access::WRITE_OK).is_ok()
        && switches.exists()
        && (lists_controllers(&switches) || fs::write(&switches, "+memory +pids").is_ok())
}

fn lists_controllers(file: &Path) -> bool {
    let listed = fs::read_to_string(file).unwrap_or_default();
    ["memory", "pids"].iter().all(|wanted| listed.split_whitespace().any(|name| name == *wanted))
}

/// One job's cgroup, removed on drop.
pub(super) struct Cgroup {
    folder: PathBuf,
    entrance: File,
}

impl Cgroup {
    /// Nothing if no limit needs one or none can be made; the limits are then sampled.
    pub fn create(host: &Host, limits: &Limits) -> Option<Self> {
        limits.memory.or(limits.processes)?;
        let parent = delegated(host)?;
        // The kernel refuses to remove one that is in use.
        abandoned(&parent).for_each(|left| drop(fs::remove_dir(left)));
        let folder = parent.join(unique_name());
        fs::create_dir(&folder).ok()?;
        let entrance = configure(&folder, limits).inspect_err(|_| drop(fs::remove_dir(&folder))).ok()?;
        Some(Self { folder, entrance })
    }

    /// A process joins by writing `0` here.
    pub fn entrance(&self) -> RawFd {
        self.entrance.as_raw_fd()
    }

    pub fn passed_limit(&self) -> Option<Limit> {
        let happened = |file: &str, event: &str| {
            fs::read_to_string(self.folder.join(file)).is_ok_and(|events| number(&events, event) > Some(0))
        };
        let memory = happened("memory.events", "oom_kill ").then_some(Limit::Memory);
        memory.or_else(|| happened("pids.events", "max ").then_some(Limit::Processes))
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        // What cannot be removed now is swept once this process has gone.
        let _ = fs::write(self.folder.join("cgroup.kill"), "1");
        let _ = fs::remove_dir(&self.folder);
    }
}

fn configure(folder: &Path, limits: &Limits) -> std::io::Result<File> {
    if let Some(bytes) = limits.memory {
        fs::write(folder.join("memory.max"), bytes.to_string())?;
        // The file is missing where swap is not accounted.
        let _ = fs::write(folder.join("memory.swap.max"), "0");
    }
    if let Some(count) = limits.processes {
        fs::write(folder.join("pids.max"), count.to_string())?;
    }
    File::create(folder.join("cgroup.procs"))
}
