//! System calls for code that shares the host's memory but is not one of its threads.
//!
//! The C library's wrappers would write `errno` in the spawning thread's storage, so these go to the kernel directly.

use std::arch::asm;
use std::ffi::{CStr, c_int, c_long};

/// A call's result, or its error number.
pub(super) type Answer<T = usize> = Result<T, c_int>;

/// Makes a system call with up to six arguments. It must be used in an `unsafe` block.
macro_rules! syscall {
    ($name:ident $(, $argument:expr)* $(,)?) => {
        $crate::linux::child::sys::call(libc::$name, &[$($argument as usize),*])
    };
}
pub(super) use syscall;

/// # Safety
/// The arguments must be what the call expects, and each pointer valid for what the kernel does with it.
pub(super) unsafe fn call(number: c_long, arguments: &[usize]) -> Answer {
    let at = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let result: isize;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this is the kernel's calling convention; the caller answers for the arguments.
    unsafe {
        asm!("syscall", inlateout("rax") number as isize => result, in("rdi") at(0), in("rsi") at(1),
            in("rdx") at(2), in("r10") at(3), in("r8") at(4), in("r9") at(5), lateout("rcx") _,
            lateout("r11") _, options(nostack));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        asm!("svc 0", in("x8") number, inlateout("x0") at(0) => result, in("x1") at(1), in("x2") at(2),
            in("x3") at(3), in("x4") at(4), in("x5") at(5), options(nostack));
    }
    if (-4095..0).contains(&result) { Err(-result as c_int) } else { Ok(result as usize) }
}

/// An open descriptor, closed on drop.
pub(super) struct Fd(pub c_int);

impl Fd {
    pub fn from_answer(answer: Answer) -> Answer<Self> {
        answer.map(|number| Self(number as c_int))
    }
}

impl Drop for Fd {
    fn drop(&mut self) {
        close(self.0);
    }
}

pub(super) fn close(fd: c_int) {
    // SAFETY: no pointers, and the child's descriptor table is its own.
    let _ = unsafe { syscall!(SYS_close, fd) };
}

pub(super) fn open(path: &CStr, flags: c_int) -> Answer<Fd> {
    // SAFETY: `path` is a C string.
    Fd::from_answer(unsafe {
        syscall!(SYS_openat, libc::AT_FDCWD, path.as_ptr(), flags | libc::O_CLOEXEC, 0o644)
    })
}

/// A handle on a canonical path. It fails if any part has since become a symbolic link.
pub(super) fn locate(path: &CStr) -> Answer<Fd> {
    let how = [(libc::O_PATH | libc::O_CLOEXEC) as u64, 0, libc::RESOLVE_NO_SYMLINKS];
    // SAFETY: `how` has the layout of `struct open_how`.
    Fd::from_answer(unsafe {
        syscall!(SYS_openat2, libc::AT_FDCWD, path.as_ptr(), how.as_ptr(), size_of_val(&how))
    })
}

pub(super) fn read(fd: c_int, buffer: &mut [u8]) -> Answer {
    // SAFETY: the pointer and length are one slice's.
    unsafe { syscall!(SYS_read, fd, buffer.as_mut_ptr(), buffer.len()) }
}

pub(super) fn write(fd: c_int, bytes: &[u8]) -> Answer {
    // SAFETY: the pointer and length are one slice's.
    unsafe { syscall!(SYS_write, fd, bytes.as_ptr(), bytes.len()) }
}

/// Makes `fd` available as `number`.
pub(super) fn place(fd: c_int, number: c_int, flags: c_int) -> Answer {
    // SAFETY: no pointers.
    unsafe { syscall!(SYS_dup3, fd, number, flags) }
}

pub(super) fn kill(target: c_int, signal: c_int) {
    // SAFETY: no pointers. It fails only if the target has gone.
    let _ = unsafe { syscall!(SYS_kill, target, signal) };
}

/// Gives `signal` its default action. The host's handlers must never run here.
pub(super) fn reset_signal(signal: c_int) {
    let default_action = [0usize; 4];
    // SAFETY: all zeroes is the kernel's `struct sigaction` for SIG_DFL. It fails only for SIGKILL and SIGSTOP.
    let _ = unsafe { syscall!(SYS_rt_sigaction, signal, default_action.as_ptr(), 0, 8) };
}

/// Blocks the signals whose bits are set, for the calling thread, and returns those that were blocked.
pub(super) fn block_signals(mask: u64) -> u64 {
    let mut before = 0u64;
    // SAFETY: both pointers are to the kernel's 8-byte signal set. With these arguments it cannot fail.
    let _ = unsafe { syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const mask, &raw mut before, 8) };
    before
}

/// Sends a copy of `fd` over the unix socket `channel`.
pub(super) fn send_descriptor(channel: c_int, fd: &Fd) -> Answer {
    #[repr(C)]
    struct Rights(usize, c_int, c_int, c_int);
    let rights =
        Rights(size_of::<libc::cmsghdr>() + size_of::<c_int>(), libc::SOL_SOCKET, libc::SCM_RIGHTS, fd.0);
    let data = [c"".as_ptr() as usize, 1];
    let message = [0, 0, data.as_ptr() as usize, 1, &raw const rights as usize, size_of::<Rights>(), 0];
    // SAFETY: on 64-bit Linux these have the layouts of `cmsghdr` with one descriptor, `iovec` and `msghdr`.
    unsafe { syscall!(SYS_sendmsg, channel, message.as_ptr(), libc::MSG_NOSIGNAL) }
}
