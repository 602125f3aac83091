//! The two processes that start a job: a supervisor, and the command until it calls `execve`.
//!
//! Both share the host's memory, so a launch costs the same however large the host is. They run beside the host's
//! threads without being among them, so their code makes system calls only: it does not allocate, lock, panic or
//! touch thread-local storage. Everything that they need is prepared in a [`Plan`], which they only read.
#![allow(unsafe_code, reason = "cloning, and system calls without the C library")]

mod command;
mod mounts;
mod supervisor;
mod sys;

use std::cell::UnsafeCell;
use std::ffi::{CString, c_int, c_void};
use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, pidfd_send_signal, waitid};

pub(super) use self::mounts::{FIRST_LAYER, Step};
use super::landlock::Ruleset;

const STACK_BYTES: usize = 128 * 1024;

/// Where the children keep what [`Plan::descriptors`] gives them, after the three standard streams.
const CONTROL: c_int = 3;
const HOST: c_int = 4;
const CGROUP: c_int = 5;

/// All that the children need.
pub(super) struct Plan {
    /// Standard input, output and error; the control socket; a pidfd of the host; a `cgroup.procs` to join.
    pub descriptors: [Option<RawFd>; 6],
    /// With a root, the job gets namespaces.
    pub root: Option<Root>,
    /// With a network of its own: the ports to listen on for the host.
    pub private_network: Option<Vec<u16>>,
    pub landlock: Option<Ruleset>,
    pub filter: Vec<libc::sock_filter>,
    /// Whether the filter refers calls to the host.
    pub brokered: bool,
    /// If it refers renames and links: the one to use where the host cannot listen, so that they do not all fail.
    pub filter_without_moves: Option<Vec<libc::sock_filter>>,
    /// A bit for each capability to keep.
    pub capabilities: u32,
    pub max_processes: Option<u64>,
    pub cwd: CString,
    /// The paths at which to look for the program, in order.
    pub programs: Vec<CString>,
    /// `/bin/sh`, then the command's own arguments.
    pub arguments: Strings,
    pub environment: Strings,
}

/// A root folder, built on one tmpfs.
pub(super) struct Root {
    /// The size of the tmpfs. With one, its use is reported.
    pub size: Option<CString>,
    pub steps: Vec<Step>,
}

/// A null-terminated array of C strings.
pub(super) struct Strings {
    _owned: Vec<CString>,
    addresses: Vec<AtomicU64>,
}

impl Strings {
    pub fn new(owned: Vec<CString>) -> Self {
        let addresses =
            owned.iter().map(|text| text.as_ptr() as u64).chain([0]).map(AtomicU64::new).collect();
        Self { _owned: owned, addresses }
    }
}

/// Where a launch went wrong.
#[derive(Clone, Copy, Debug)]
pub(super) enum LaunchStep {
    /// A mechanism that the level needs, as "cannot ..." would go on.
    Confine(&'static str),
    /// The root's step with this index.
    Root(usize),
    Listen(u16),
    Enter,
    Execute,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Failure {
    pub step: LaunchStep,
    pub errno: c_int,
}

trait During<T> {
    fn during(self, step: LaunchStep) -> Result<T, Failure>;
    fn needed_to(self, action: &'static str) -> Result<T, Failure>;
}

impl<T> During<T> for sys::Answer<T> {
    fn during(self, step: LaunchStep) -> Result<T, Failure> {
        self.map_err(|errno| Failure { step, errno })
    }

    fn needed_to(self, action: &'static str) -> Result<T, Failure> {
        self.during(LaunchStep::Confine(action))
    }
}

/// The memory that the host and the children share.
struct LaunchMemory {
    plan: Plan,
    stacks: [Box<[UnsafeCell<MaybeUninit<u128>>]>; 2],
    failure_claimed: AtomicBool,
    failure_written: AtomicBool,
    failure: UnsafeCell<Option<Failure>>,
    /// The command's process id, as the supervisor sees it.
    command: AtomicI32,
    /// The command's wait status, or -1.
    status: AtomicI32,
    /// Set once the supervisor has no child left.
    all_reaped: AtomicBool,
    scratch_bytes: AtomicU64,
}

impl LaunchMemory {
    /// Keeps the first failure only.
    fn fail(&self, failure: Failure) {
        if !self.failure_claimed.swap(true, Ordering::AcqRel) {
            // SAFETY: the claim makes this the only write, and nothing reads before the flag below is set.
            unsafe { self.failure.get().write(Some(failure)) };
            self.failure_written.store(true, Ordering::Release);
        }
    }

    /// Starts `entry` in a new process on this memory.
    ///
    /// # Safety
    /// `stack` must be one of `self.stacks`, unused so far, and `self` must outlive the process's use of it.
    unsafe fn start(
        &self,
        entry: extern "C" fn(*mut c_void) -> c_int,
        stack: &[UnsafeCell<MaybeUninit<u128>>],
        flags: c_int,
        pidfd: *mut c_int,
    ) -> c_int {
        let top = stack.as_ptr_range().end.cast_mut().cast();
        // SAFETY: the stack is aligned and the child's alone; the caller keeps it alive.
        unsafe {
            libc::clone(entry, top, libc::CLONE_VM | flags, (&raw const *self).cast_mut().cast(), pidfd)
        }
    }
}

/// A started supervisor. Dropping it waits for its end, so its control socket must be shut first.
pub(super) struct Supervisor {
    /// A `Vec` of one, because moving a `Box` would claim sole access to memory that the children are using.
    shared: ManuallyDrop<Vec<LaunchMemory>>,
    pid: Pid,
    pidfd: OwnedFd,
    reaped: bool,
}

impl Supervisor {
    /// It waits for one byte on the control socket before it builds anything.
    pub fn start(plan: Plan) -> io::Result<Self> {
        let namespaces = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID;
        // With no exit signal, the host's own SIGCHLD handling never sees this child.
        let flags = libc::CLONE_PIDFD | if plan.root.is_some() { namespaces } else { 0 };
        // SAFETY: the elements are `MaybeUninit`.
        let stack = || unsafe { Box::new_uninit_slice(STACK_BYTES / size_of::<u128>()).assume_init() };
        let shared = vec![LaunchMemory {
            plan,
            stacks: [stack(), stack()],
            failure_claimed: false.into(),
            failure_written: false.into(),
            failure: None.into(),
            command: 0.into(),
            status: (-1).into(),
            all_reaped: false.into(),
            scratch_bytes: 0.into(),
        }];
        let mut pidfd = -1;
        let blocked = sys::block_signals(u64::MAX);
        // SAFETY: the stack is new, and `drop` frees `shared` only when both children are done with it.
        let pid = unsafe { shared[0].start(supervisor::main, &shared[0].stacks[0], flags, &raw mut pidfd) };
        let error = io::Error::last_os_error();
        sys::block_signals(blocked);
        let pid = Pid::from_raw(pid.max(0)).ok_or(error)?;
        // SAFETY: the kernel has just made this descriptor. It knows CLONE_PIDFD, since it has `pidfd_open`.
        let pidfd = unsafe { OwnedFd::from_raw_fd(pidfd) };
        Ok(Self { shared: ManuallyDrop::new(shared), pid, pidfd, reaped: false })
    }

    pub fn pid(&self) -> Pid {
        self.pid
    }

    pub fn pidfd(&self) -> BorrowedFd<'_> {
        self.pidfd.as_fd()
    }

    pub fn plan(&self) -> &Plan {
        &self.shared[0].plan
    }

    pub fn signal(&self, signal: Signal) {
        // It fails only if the supervisor has ended.
        let _ = pidfd_send_signal(&self.pidfd, signal);
    }

    /// Whether all of the job's processes are gone. The supervisor itself may still be exiting.
    pub fn job_has_ended(&mut self) -> bool {
        self.shared[0].all_reaped.load(Ordering::Acquire) || self.reap(WaitIdOptions::NOHANG)
    }

    fn reap(&mut self, options: WaitIdOptions) -> bool {
        let options = options | WaitIdOptions::EXITED | WaitIdOptions::from_bits_retain(libc::__WALL as u32);
        if !self.reaped {
            let answer = waitid(WaitId::PidFd(self.pidfd.as_fd()), options);
            self.reaped = matches!(answer, Ok(Some(_)) | Err(Errno::CHILD));
        }
        self.reaped
    }

    pub fn failure(&self) -> Option<Failure> {
        let shared = &self.shared[0];
        // SAFETY: it is written once, before the flag is set.
        shared.failure_written.load(Ordering::Acquire).then(|| unsafe { *shared.failure.get() })?
    }

    /// The command's wait status.
    pub fn status(&self) -> Option<c_int> {
        Some(self.shared[0].status.load(Ordering::Acquire)).filter(|status| *status >= 0)
    }

    /// The most of the root's tmpfs that was seen in use.
    pub fn scratch_bytes(&self) -> u64 {
        self.shared[0].scratch_bytes.load(Ordering::Relaxed)
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // The job may have stopped it, where Landlock does not cover signals.
        self.signal(Signal::CONT);
        while !self.reap(WaitIdOptions::empty()) {}
        let shared = &self.shared[0];
        if shared.plan.root.is_some() || shared.all_reaped.load(Ordering::Acquire) {
            // SAFETY: the supervisor has ended, and so has the command: reaped, or gone with its pid namespace.
            return unsafe { ManuallyDrop::drop(&mut self.shared) };
        }
        // The supervisor was killed. The command may still be on its stack, so the memory is leaked.
        let command = shared.command.load(Ordering::Acquire);
        if command > 1 && self.status().is_none() {
            sys::kill(-command, libc::SIGKILL);
        }
    }
}

/// The kernel's Landlock version, or 0.
pub(super) fn landlock_abi() -> u32 {
    // SAFETY: with the version flag, the call takes no attributes.
    unsafe { sys::syscall!(SYS_landlock_create_ruleset, 0, 0, 1) }.map_or(0, |abi| abi as u32)
}
