//! The kernel's side of referred system calls: receiving one, and answering it.
#![allow(
    unsafe_code,
    reason = "rustix has no wrappers for seccomp's ioctls, or for connecting to raw address bytes"
)]

use std::os::fd::{AsRawFd, OwnedFd};

use rustix::io::Errno;

pub(super) struct Listener(pub OwnedFd);

/// A thread of the job that waits in a system call.
#[derive(Clone, Copy)]
pub(super) struct Call {
    id: u64,
    pub thread: i32,
    pub number: i64,
    pub arguments: [u64; 6],
}

pub(super) enum Verdict {
    /// The kernel carries the call out. It reads pointer arguments again, so they may have changed.
    Proceed,
    Answer(Result<(), Errno>),
}

impl Listener {
    /// Nothing if the caller has been interrupted since it asked.
    pub fn receive(&self) -> Option<Call> {
        // SAFETY: the structure is all integers, and the kernel wants it zeroed.
        let mut notice: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request fills a `seccomp_notif`.
        let received =
            unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut notice) };
        let (thread, number) = (notice.pid as i32, notice.data.nr.into());
        (received == 0).then_some(Call { id: notice.id, thread, number, arguments: notice.data.args })
    }

    /// Whether the caller still waits, and so whether its id still meant it in what was read until now.
    pub fn still_waits(&self, call: &Call) -> bool {
        // SAFETY: this request reads a `u64`.
        unsafe {
            libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const call.id) == 0
        }
    }

    /// Returns whether the caller was still waiting.
    pub fn reply(&self, call: &Call, verdict: Verdict) -> bool {
        let (error, flags) = match verdict {
            Verdict::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Verdict::Answer(result) => (result.err().map_or(0, |errno| -errno.raw_os_error()), 0),
        };
        let reply = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
        // SAFETY: this request reads a `seccomp_notif_resp`. It fails only if the caller has gone.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const reply) == 0 }
    }
}

/// Connects `socket` to exactly the bytes that were checked.
pub(super) fn connect(socket: &OwnedFd, address: &[u8]) -> Result<(), Errno> {
    // SAFETY: the pointer and length are one slice's, and the kernel copies it whatever its alignment.
    match unsafe {
        libc::connect(socket.as_raw_fd(), address.as_ptr().cast(), address.len() as libc::socklen_t)
    } {
        0 => Ok(()),
        _ => Err(Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO)),
    }
}
