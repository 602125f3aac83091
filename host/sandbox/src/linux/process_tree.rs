//! The host's handle on a running job: its supervisor, its id maps and its meters.

use std::fs;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::net::{SendFlags, send};
use rustix::process::{Pid, Signal, getegid, geteuid};

use super::cgroup::Cgroup;
use super::child::{Plan, Supervisor};
use super::disk::DiskMeter;
use super::machine::refused;
use super::processes;
use crate::watch::Running;
use crate::{Exit, Level, Limit, Limits, SandboxError};

const SAMPLE_EVERY: Duration = Duration::from_millis(40);
/// Sampling takes at most one part in this many of a core.
const SAMPLE_SHARE: u32 = 50;
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub(super) struct ProcessTree<'a> {
    // First, so that the job is told to end before dropping the supervisor waits for that.
    control: Control<'a>,
    supervisor: Supervisor,
    killed: bool,
    limits: Limits,
    cgroup: Option<Cgroup>,
    disk: Option<DiskMeter>,
    next_sample: Instant,
}

/// The host's end of the control socket. Shutting it ends the job.
struct Control<'a>(&'a UnixStream);

impl Drop for Control<'_> {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

impl<'a> ProcessTree<'a> {
    pub fn start(
        plan: Plan,
        control: &'a UnixStream,
        limits: Limits,
        cgroup: Option<Cgroup>,
        disk: Option<DiskMeter>,
    ) -> Result<Self, SandboxError> {
        let (level, action) = match plan.root {
            Some(_) => (Level::Full, "create a user namespace"),
            None => (Level::Reduced, "start a supervisor"),
        };
        let supervisor = Supervisor::start(plan).map_err(|error| refused(level, action, error))?;
        let tree = Self {
            supervisor,
            control: Control(control),
            killed: false,
            limits,
            cgroup,
            disk,
            next_sample: Instant::now() + SAMPLE_EVERY,
        };
        if level == Level::Full {
            map_ids(tree.supervisor.pid())
                .map_err(|error| refused(level, "map ids in a user namespace", error))?;
        }
        tree.nudge();
        Ok(tree)
    }

    pub fn supervisor(&self) -> &Supervisor {
        &self.supervisor
    }

    pub fn exit(&self) -> Exit {
        match self.supervisor.status() {
            Some(status) if libc::WIFEXITED(status) => Exit::Code(libc::WEXITSTATUS(status)),
            Some(status) => Exit::Signal(libc::WTERMSIG(status)),
            None => Exit::Signal(libc::SIGKILL),
        }
    }

    /// A limit that was passed since the last sample, and left a trace.
    pub fn limit_at_end(&mut self) -> Option<Limit> {
        let scratch = self.supervisor.scratch_bytes();
        let full = self.disk.as_mut().is_some_and(|disk| disk.is_over(scratch, None));
        self.cgroup.as_ref().and_then(Cgroup::passed_limit).or(full.then_some(Limit::Disk))
    }

    /// Lets the kernel take the ended job's mounts apart while the caller goes on.
    pub fn reap_later(self) {
        let supervisor = self.supervisor;
        // If there is no thread to be had, the supervisor is dropped here.
        let _ = std::thread::Builder::new().name("mendgate-reap".into()).spawn(move || drop(supervisor));
    }

    fn sample(&mut self) -> Option<Limit> {
        let (supervisor, scratch) = (self.supervisor.pid(), self.supervisor.scratch_bytes());
        let passed = match &self.cgroup {
            Some(cgroup) => cgroup.passed_limit(),
            None => processes::passed_limit(supervisor, &self.limits),
        };
        passed.or_else(|| self.disk.as_mut()?.is_over(scratch, Some(supervisor)).then_some(Limit::Disk))
    }

    /// The first byte starts the job, and each later one sends it SIGTERM.
    fn nudge(&self) {
        // It fails only if the supervisor has ended, which is then seen.
        let _ = send(self.control.0, &[1], SendFlags::NOSIGNAL | SendFlags::DONTWAIT);
    }
}

impl Running for ProcessTree<'_> {
    fn end_signal(&self) -> Option<BorrowedFd<'_>> {
        Some(if self.killed { self.supervisor.pidfd() } else { self.control.0.as_fd() })
    }

    fn has_ended(&mut self) -> bool {
        self.supervisor.job_has_ended()
    }

    fn passed_limit(&mut self) -> Option<Limit> {
        let began = Instant::now();
        if began < self.next_sample {
            return None;
        }
        let passed = self.sample();
        self.next_sample =
            Instant::now() + (began.elapsed() * SAMPLE_SHARE).clamp(SAMPLE_EVERY, LONGEST_PAUSE);
        passed
    }

    fn terminate(&mut self) {
        self.nudge();
    }

    fn kill(&mut self) {
        self.killed = true;
        let _ = self.control.0.shutdown(Shutdown::Both);
        // Without a pid namespace the supervisor must live to do the killing, even if the job has stopped it.
        self.supervisor.signal(if self.supervisor.plan().root.is_some() {
            Signal::KILL
        } else {
            Signal::CONT
        });
    }
}

/// Ids keep their numbers. Root maps all of them, so that files of any owner can be copied up.
fn map_ids(supervisor: Pid) -> io::Result<()> {
    let write = |name: &str, text: &str| fs::write(format!("/proc/{}/{name}", supervisor.as_raw_pid()), text);
    let map_all = |name: &str| {
        let own = fs::read_to_string(format!("/proc/self/{name}"))?;
        let ranges = own.lines().filter_map(|line| {
            let mut numbers = line.split_whitespace();
            let (first, count) = (numbers.next()?, numbers.nth(1)?);
            Some(format!("{first} {first} {count}\n"))
        });
        write(name, &ranges.collect::<String>())
    };
    write("setgroups", "deny")?;
    for (name, id) in [("uid_map", geteuid().as_raw()), ("gid_map", getegid().as_raw())] {
        if !geteuid().is_root() || map_all(name).is_err() {
            write(name, &format!("{id} {id} 1"))?;
        }
    }
    Ok(())
}
