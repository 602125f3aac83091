//! The job's first process. It builds the root, reaps, and ends every descendant when the command or the host ends.
//!
//! It watches descriptors and not PDEATHSIG, which would fire when the spawning thread retires.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering;

use super::sys::{self, Answer, Fd, syscall};
use super::{CGROUP, CONTROL, During, Failure, HOST, LaunchMemory, command, mounts};

/// The command reads one byte from here when the root is ready.
pub(super) const READY: c_int = 6;
/// A pipe whose writing end, the next number, the command closes once it is in its own network namespace.
pub(super) const NETWORK_MADE: c_int = 8;
const FIRST_FREE: c_int = 7;
const SCRATCH_CHECK_NANOS: i64 = 20_000_000;

pub(super) extern "C" fn main(shared: *mut c_void) -> c_int {
    // SAFETY: the host passes a `LaunchMemory` and keeps it until this process has ended.
    let shared = unsafe { &*shared.cast::<LaunchMemory>() };
    if let Err(failure) = supervise(shared) {
        shared.fail(failure);
    }
    if shared.plan.root.is_some() {
        // As pid 1, this reaches the namespace's processes and no others.
        sys::kill(-1, libc::SIGKILL);
        while matches!(reap(shared, 0), Ok(_) | Err(libc::EINTR)) {}
        shared.all_reaped.store(true, Ordering::Release);
    } else {
        end_descendants(shared);
    }
    // Exiting tells the host too, but only after the kernel has taken the mounts apart.
    if shared.command.load(Ordering::Acquire) > 0 {
        // SAFETY: no pointers. With a command started, CONTROL is in its place.
        let _ = unsafe { syscall!(SYS_shutdown, CONTROL, libc::SHUT_WR) };
    }
    0
}

fn supervise(shared: &LaunchMemory) -> Result<(), Failure> {
    let plan = &shared.plan;
    let ready = arrange_descriptors(&plan.descriptors).needed_to("arrange the job's descriptors")?;
    sys::reset_signal(libc::SIGCHLD);
    let child_signal = 1u64 << (libc::SIGCHLD - 1);
    // SAFETY: the pointers are to a C string and to an 8-byte signal set.
    let exits = unsafe {
        // A session of its own keeps it alive when the host's process group is killed.
        syscall!(SYS_setsid).needed_to("start a session")?;
        syscall!(SYS_prctl, libc::PR_SET_NAME, c"gate-reaper".as_ptr()).needed_to("name the supervisor")?;
        syscall!(SYS_prctl, libc::PR_SET_CHILD_SUBREAPER, 1).needed_to("adopt orphans")?;
        Fd::from_answer(syscall!(SYS_signalfd4, -1i32, &raw const child_signal, 8, libc::SFD_CLOEXEC))
    }
    .needed_to("watch for exits")?;

    // Started first, so that it makes its network while this process makes the root.
    // SAFETY: the second stack is unused, and the host keeps `shared` until the command has been reaped.
    let command =
        unsafe { shared.start(command::main, &shared.stacks[1], libc::SIGCHLD, std::ptr::null_mut()) };
    if command < 0 {
        return Err(libc::EAGAIN).needed_to("start the command");
    }
    shared.command.store(command, Ordering::Release);
    [0, 1, 2, CGROUP, NETWORK_MADE + 1].into_iter().for_each(sys::close);

    if sys::read(CONTROL, &mut [0]) != Ok(1) {
        return Ok(());
    }
    let scratch = plan.root.as_ref().map(|root| mounts::build(root, command)).transpose()?;
    let scratch = scratch.filter(|_| plan.root.as_ref().is_some_and(|root| root.size.is_some()));
    sys::write(ready, &[1]).needed_to("release the command")?;

    let mut waits = [exits.0, CONTROL, HOST].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
    loop {
        let mut pause = [0, SCRATCH_CHECK_NANOS];
        let pause = if scratch.is_some() { pause.as_mut_ptr() } else { std::ptr::null_mut() };
        // SAFETY: `waits` is an array of that length, and `pause` is null or has the layout of `timespec`.
        match unsafe { syscall!(SYS_ppoll, waits.as_mut_ptr(), waits.len(), pause) } {
            Ok(_) => {}
            Err(libc::EINTR) => continue,
            Err(_) => return Ok(()),
        }
        let [exited, asked, orphaned] = waits.map(|wait| wait.revents != 0);
        if exited {
            let _ = sys::read(exits.0, &mut [0; size_of::<libc::signalfd_siginfo>()]);
            while reap(shared, libc::WNOHANG).is_ok_and(|pid| pid > 0) {}
        }
        if let Some(used) = scratch.as_ref().and_then(used_bytes) {
            shared.scratch_bytes.fetch_max(used, Ordering::Relaxed);
        }
        if orphaned || shared.status.load(Ordering::Acquire) >= 0 {
            return Ok(());
        }
        if asked {
            // A byte asks politely; the end of the stream does not.
            if sys::read(CONTROL, &mut [0]) != Ok(1) {
                return Ok(());
            }
            sys::kill(if plan.root.is_some() { -1 } else { -command }, libc::SIGTERM);
        }
    }
}

/// Moves the job's descriptors to their fixed numbers and closes all others. Returns the writing end of [`READY`].
///
/// That end stays open until this process exits. Closed sooner, it would wake the command, whose complaint could be
/// recorded before the failure that caused it.
fn arrange_descriptors(wanted: &[Option<c_int>; 6]) -> Answer<c_int> {
    let mut copies = [None; 6];
    for (copy, fd) in copies.iter_mut().zip(wanted) {
        // SAFETY: no pointers.
        *copy = fd.map(|fd| unsafe { syscall!(SYS_fcntl, fd, libc::F_DUPFD, FIRST_FREE) }).transpose()?;
    }
    for (number, copy) in (0..).zip(copies) {
        // A missing one is filled in, so that nothing opened later takes its number.
        sys::place(
            copy.map_or(0, |fd| fd as c_int),
            number,
            if number < CONTROL { 0 } else { libc::O_CLOEXEC },
        )?;
    }
    let mut ends: [c_int; 2] = [0; 2];
    // SAFETY: `ends` has room for two descriptors. Each pipe takes the two lowest numbers: READY, then NETWORK_MADE.
    unsafe {
        syscall!(SYS_close_range, READY, u32::MAX, 0)?;
        syscall!(SYS_pipe2, ends.as_mut_ptr(), libc::O_CLOEXEC)?;
        syscall!(SYS_pipe2, ends.as_mut_ptr(), libc::O_CLOEXEC)?;
    }
    Ok(READY + 1)
}

/// Reaps one child, noting its status if it is the command.
fn reap(shared: &LaunchMemory, options: c_int) -> Answer {
    let mut status: c_int = 0;
    // SAFETY: `status` is writable.
    let pid = unsafe { syscall!(SYS_wait4, -1i32, &raw mut status, options | libc::__WALL, 0) }?;
    if pid as c_int == shared.command.load(Ordering::Acquire) && shared.status.load(Ordering::Acquire) < 0 {
        shared.status.store(status, Ordering::Release);
    }
    Ok(pid)
}

/// A full filesystem is past any limit.
fn used_bytes(filesystem: &Fd) -> Option<u64> {
    let mut facts = MaybeUninit::<libc::statfs>::zeroed();
    // SAFETY: the kernel fills a `statfs`, for which zeroes are valid too.
    let facts =
        unsafe { syscall!(SYS_fstatfs, filesystem.0, facts.as_mut_ptr()).map(|_| facts.assume_init()) }
            .ok()?;
    let used = facts.f_blocks.saturating_sub(facts.f_bfree).saturating_mul(facts.f_bsize as u64);
    Some(if facts.f_bfree == 0 { u64::MAX } else { used })
}

/// Kills children until there are none: each orphan becomes one, however it detached itself.
fn end_descendants(shared: &LaunchMemory) {
    loop {
        let mut reaped = reap(shared, libc::WNOHANG);
        while reaped.is_ok_and(|pid| pid > 0) {
            reaped = reap(shared, libc::WNOHANG);
        }
        if reaped.is_err() {
            return shared.all_reaped.store(true, Ordering::Release);
        }
        let mut list = [0u8; 4096];
        let Ok(length) =
            sys::open(c"/proc/thread-self/children", 0).and_then(|file| sys::read(file.0, &mut list))
        else {
            return;
        };
        let (mut child, mut killed): (c_int, bool) = (0, false);
        // Each number ends with a space, so one that was cut short is left for the next round.
        for byte in list.iter().take(length) {
            if byte.is_ascii_digit() {
                child = child.wrapping_mul(10).wrapping_add(c_int::from(byte & 0xf));
            } else if child > 1 {
                kill_with_group(std::mem::take(&mut child));
                killed = true;
            }
        }
        if killed {
            let _ = reap(shared, 0);
        }
    }
}

/// An unreaped child keeps its ids, and its group lies in a session that the job made, so no stranger is hit.
fn kill_with_group(child: c_int) {
    // SAFETY: no pointers.
    let (group, own) = unsafe { (syscall!(SYS_getpgid, child), syscall!(SYS_getpgid, 0)) };
    if let Some(group) = group.ok().filter(|id| *id > 1 && group != own) {
        sys::kill(-(group as c_int), libc::SIGKILL);
    }
    sys::kill(child, libc::SIGKILL);
}
