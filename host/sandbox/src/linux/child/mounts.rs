//! Carrying out the steps that build a root, and entering it.
//!
//! The new root is a tmpfs that is the working folder until the end. So while the steps run, an absolute path is
//! the host's and a relative one is the job's.

use std::ffi::{CStr, CString, c_int, c_ulong};

use super::supervisor::NETWORK_MADE;
use super::sys::{self, Answer, Fd, syscall};
use super::{During, Failure, Root, LaunchStep};

/// An overlay's layers are opened at this descriptor and those after it, so their names need no quoting.
pub(in crate::linux) const FIRST_LAYER: c_int = 16;

#[derive(Debug)]
pub(in crate::linux) enum Step {
    Folder {
        at: CString,
        mode: u32,
    },
    File {
        at: CString,
        contents: Vec<u8>,
    },
    Link {
        at: CString,
        to: CString,
    },
    /// Fails if `at` is missing or passes through a link.
    Check {
        at: CString,
    },
    Bind {
        from: CString,
        at: CString,
    },
    /// Binds `from` read-only over `at`, unless a layer has already removed or replaced what was there.
    Cover {
        from: CString,
        at: CString,
    },
    /// If `optional` and the overlay is refused, the last layer is bound read-only.
    Overlay {
        layers: Vec<CString>,
        options: CString,
        at: CString,
        optional: bool,
    },
    ReadOnly {
        at: CString,
    },
    Terminals {
        at: CString,
    },
    Processes {
        at: CString,
    },
    /// A sysfs with the interfaces of the command's network. `at` stays as it is if the kernel refuses one, as it does
    /// where a container has covered parts of the host's.
    Interfaces {
        at: CString,
    },
}

/// Builds and enters `root`, for the process `command`. Returns its tmpfs.
pub(super) fn build(root: &Root, command: c_int) -> Result<Fd, Failure> {
    mount(c"", c"/", c"", libc::MS_REC | libc::MS_PRIVATE, c"").needed_to("mount in a user namespace")?;
    let scratch = enter_scratch(root.size.as_deref()).needed_to("mount a tmpfs")?;
    for (index, step) in root.steps.iter().enumerate() {
        apply(step, command).during(LaunchStep::Root(index))?;
    }
    let here = c".".as_ptr();
    // SAFETY: C strings. The old root ends up mounted over the new one, from where it is detached.
    unsafe {
        syscall!(SYS_pivot_root, here, here).and_then(|_| syscall!(SYS_umount2, here, libc::MNT_DETACH))
    }
    .needed_to("change the root")?;
    Ok(scratch)
}

fn enter_scratch(size: Option<&CStr>) -> Answer<Fd> {
    const CLOEXEC: usize = 1;
    const SET_STRING: usize = 1;
    const CREATE: usize = 6;
    const FROM_DESCRIPTOR: usize = 4;
    // SAFETY: all pointers are C strings or null.
    unsafe {
        let context = Fd::from_answer(syscall!(SYS_fsopen, c"tmpfs".as_ptr(), CLOEXEC))?;
        syscall!(SYS_fsconfig, context.0, SET_STRING, c"mode".as_ptr(), c"755".as_ptr())?;
        if let Some(size) = size {
            syscall!(SYS_fsconfig, context.0, SET_STRING, c"size".as_ptr(), size.as_ptr())?;
        }
        syscall!(SYS_fsconfig, context.0, CREATE)?;
        let attributes = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;
        let scratch = Fd::from_answer(syscall!(SYS_fsmount, context.0, CLOEXEC, attributes))?;
        // A mount over `/` hides nothing, because lookups start beneath it.
        syscall!(SYS_move_mount, scratch.0, c"".as_ptr(), libc::AT_FDCWD, c"/".as_ptr(), FROM_DESCRIPTOR)?;
        syscall!(SYS_fchdir, scratch.0)?;
        // The command has its own copy of the user's mask.
        syscall!(SYS_umask, 0)?;
        Ok(scratch)
    }
}

fn apply(step: &Step, command: c_int) -> Answer {
    let inert = libc::MS_NOSUID | libc::MS_NOEXEC;
    match step {
        // SAFETY: a C string.
        Step::Folder { at, mode } => unsafe { syscall!(SYS_mkdirat, libc::AT_FDCWD, at.as_ptr(), *mode) },
        Step::File { at, contents } => {
            let file = sys::open(at, libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL)?;
            if contents.is_empty() { Ok(0) } else { sys::write(file.0, contents) }
        }
        // SAFETY: C strings.
        Step::Link { at, to } => unsafe { syscall!(SYS_symlinkat, to.as_ptr(), libc::AT_FDCWD, at.as_ptr()) },
        Step::Check { at } => sys::locate(at).map(|_| 0),
        Step::Bind { from, at } => bind(from, at),
        Step::Cover { from, at } => match sys::locate(at).and_then(|_| bind(from, at)) {
            Err(libc::ENOENT | libc::ELOOP | libc::ENOTDIR) => Ok(0),
            bound => bound.and_then(|_| make_read_only(at)),
        },
        Step::Overlay { layers, options, at, optional } => {
            match (overlay(layers, options, at), layers.last()) {
                (Err(_), Some(base)) if *optional => bind(base, at).and_then(|_| make_read_only(at)),
                (mounted, _) => mounted,
            }
        }
        Step::ReadOnly { at } => make_read_only(at),
        Step::Terminals { at } => {
            mount(c"devpts", at, c"devpts", inert, c"newinstance,ptmxmode=0666,mode=620")
        }
        // Read-only, since root's id alone may write the kernel's settings. Hiding what cannot be traced hides the
        // supervisor, whose command line is the host's.
        Step::Processes { at } => {
            mount(c"proc", at, c"proc", inert | libc::MS_NODEV | libc::MS_RDONLY, c"hidepid=ptraceable")
        }
        Step::Interfaces { at } => join_network(command)
            .and_then(|_| mount(c"sysfs", at, c"sysfs", inert | libc::MS_NODEV | libc::MS_RDONLY, c""))
            .or(Ok(0)),
    }
}

/// A sysfs shows the network of the process that mounts it.
fn join_network(command: c_int) -> Answer {
    sys::read(NETWORK_MADE, &mut [0])?;
    // SAFETY: no pointers.
    unsafe {
        let process = Fd::from_answer(syscall!(SYS_pidfd_open, command, 0))?;
        syscall!(SYS_setns, process.0, libc::CLONE_NEWNET)
    }
}

fn overlay(layers: &[CString], options: &CStr, at: &CStr) -> Answer {
    let mut next = FIRST_LAYER;
    let opened = layers.iter().try_for_each(|layer| {
        sys::place(sys::locate(layer)?.0, next, libc::O_CLOEXEC).map(|_| next = next.wrapping_add(1))
    });
    let mounted =
        opened.and_then(|()| mount(c"overlay", at, c"overlay", libc::MS_NOSUID | libc::MS_NODEV, options));
    (FIRST_LAYER..next).for_each(sys::close);
    mounted
}

fn bind(from: &CStr, at: &CStr) -> Answer {
    mount(from, at, c"", libc::MS_BIND | libc::MS_REC, c"")
}

fn make_read_only(at: &CStr) -> Answer {
    let change = [libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID, 0, 0, 0];
    // SAFETY: `change` has the layout of `mount_attr`.
    unsafe {
        syscall!(
            SYS_mount_setattr,
            libc::AT_FDCWD,
            at.as_ptr(),
            libc::AT_RECURSIVE,
            change.as_ptr(),
            size_of_val(&change)
        )
    }
}

fn mount(source: &CStr, at: &CStr, kind: &CStr, flags: c_ulong, options: &CStr) -> Answer {
    let options = if options.is_empty() { std::ptr::null() } else { options.as_ptr() };
    // SAFETY: C strings, or null for no options.
    unsafe { syscall!(SYS_mount, source.as_ptr(), at.as_ptr(), kind.as_ptr(), flags, options) }
}
