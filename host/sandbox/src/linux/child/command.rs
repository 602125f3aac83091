//! The command's process, from its birth to `execve`: it gives up all that the job must not have.

use std::convert::Infallible;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering;

use super::supervisor::{NETWORK_MADE, READY};
use super::sys::{self, Answer, Fd, syscall};
use super::{CGROUP, CONTROL, During, Failure, Plan, LaunchMemory, LaunchStep};
use crate::linux::landlock::{FILE_RIGHTS, Ruleset};

pub(super) extern "C" fn main(shared: *mut c_void) -> c_int {
    // SAFETY: the host keeps this `LaunchMemory` for as long as this process can be using its memory.
    let shared = unsafe { &*shared.cast::<LaunchMemory>() };
    let Err(failure) = become_command(&shared.plan);
    shared.fail(failure);
    127
}

fn become_command(plan: &Plan) -> Result<Infallible, Failure> {
    // Without the writing end, the wait below ends if the supervisor dies.
    sys::close(READY + 1);
    // SAFETY: no pointers.
    unsafe { syscall!(SYS_setsid) }.needed_to("leave the terminal")?;
    if plan.root.is_some() {
        let network = if plan.private_network.is_some() { libc::CLONE_NEWNET } else { 0 };
        // SAFETY: no pointers.
        unsafe { syscall!(SYS_unshare, libc::CLONE_NEWIPC | network) }.needed_to("create namespaces")?;
    }
    sys::close(NETWORK_MADE + 1);
    if let Some(ports) = &plan.private_network {
        raise_loopback().needed_to("raise the loopback interface")?;
        ports.iter().try_for_each(|port| listen_for_host(*port).during(LaunchStep::Listen(*port)))?;
    }
    (1..=64).for_each(sys::reset_signal);
    drop_privileges(plan.capabilities).needed_to("drop privileges")?;
    // With a root there is time for this while it is being built. Without one, the filter may refuse the call that
    // the Landlock rules are made with.
    if plan.root.is_some() {
        install_filter(plan).needed_to("install the seccomp filter")?;
    }

    let rules =
        plan.landlock.as_ref().map(Rules::begin).transpose().needed_to("create a Landlock ruleset")?;

    if sys::read(READY, &mut [0]) != Ok(1) {
        return Err(libc::ECANCELED).needed_to("wait for the supervisor");
    }
    // SAFETY: a C string.
    unsafe { syscall!(SYS_chdir, plan.cwd.as_ptr()) }.during(LaunchStep::Enter)?;
    rules.map_or(Ok(()), Rules::enforce).needed_to("apply the Landlock rules")?;
    if plan.root.is_none() {
        install_filter(plan).needed_to("install the seccomp filter")?;
    }
    set_limit(libc::RLIMIT_CORE as c_int, 0).needed_to("turn off core dumps")?;
    if let Some(most) = plan.max_processes {
        // It fails if the user's own limit is lower, which then serves.
        let _ = set_limit(libc::RLIMIT_NPROC as c_int, most);
    }
    if plan.descriptors[CGROUP as usize].is_some() {
        sys::write(CGROUP, b"0").needed_to("join the job's cgroup")?;
    }
    sys::block_signals(0);
    Err(execute(plan)).during(LaunchStep::Execute)
}

fn socket(family: c_int, kind: c_int) -> Answer<Fd> {
    // SAFETY: no pointers.
    Fd::from_answer(unsafe { syscall!(SYS_socket, family, kind | libc::SOCK_CLOEXEC, 0) })
}

fn raise_loopback() -> Answer {
    #[repr(C, align(8))]
    struct Request([u8; 16], i16, [u8; 22]);
    let request = Request(*b"lo\0\0\0\0\0\0\0\0\0\0\0\0\0\0", libc::IFF_UP as i16, [0; 22]);
    let socket = socket(libc::AF_INET, libc::SOCK_DGRAM)?;
    // SAFETY: `request` has the layout of `ifreq` with a name and flags.
    unsafe { syscall!(SYS_ioctl, socket.0, libc::SIOCSIFFLAGS, &raw const request) }
}

/// Hands the host a listener on `port` for each of the job's loopback addresses.
fn listen_for_host(port: u16) -> Answer<()> {
    let listen = |family: c_int, address: &[u16]| {
        let socket = socket(family, libc::SOCK_STREAM | libc::SOCK_NONBLOCK)?;
        // SAFETY: the pointer and length are one slice's.
        unsafe {
            syscall!(SYS_bind, socket.0, address.as_ptr(), size_of_val(address))?;
            syscall!(SYS_listen, socket.0, libc::SOMAXCONN)?;
        }
        sys::send_descriptor(CONTROL, &socket)
    };
    let (port, one) = (port.to_be(), 1u16.to_be());
    listen(libc::AF_INET, &[libc::AF_INET as u16, port, 0x7f00u16.to_be(), one, 0, 0, 0, 0])?;
    // IPv6 may be turned off.
    let _ = listen(libc::AF_INET6, &[libc::AF_INET6 as u16, port, 0, 0, 0, 0, 0, 0, 0, 0, 0, one, 0, 0]);
    Ok(())
}

/// Under no_new_privs, `execve` cannot give back what is dropped here, even to root.
fn drop_privileges(kept: u32) -> Answer {
    const VERSION_3: u32 = 0x2008_0522;
    let (mut header, mut held) = ([VERSION_3, 0], [0u32; 6]);
    // SAFETY: these are the header and the two (effective, permitted, inheritable) words of version 3.
    unsafe {
        syscall!(SYS_capget, header.as_mut_ptr(), held.as_mut_ptr())?;
        let sets = [held[0] & kept, held[1] & kept, 0, 0, 0, 0];
        syscall!(SYS_capset, header.as_mut_ptr(), sets.as_ptr())?;
        syscall!(SYS_prctl, libc::PR_SET_NO_NEW_PRIVS, 1)
    }
}

fn install_filter(plan: &Plan) -> Answer {
    let install = |filter: &[libc::sock_filter], flags| {
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
        // SAFETY: `program` describes the plan's instructions, which the kernel only reads.
        unsafe { syscall!(SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) }
    };
    if !plan.brokered {
        return install(&plan.filter, 0);
    }
    let listening = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // This flag (Linux 5.19) keeps a signal from restarting a call that the host is already making. No kernel that
    // needs moves referred has it, so a newer one that stands in for such a kernel does without too.
    let steady = if plan.filter_without_moves.is_some() { 0 } else { libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV };
    let listener = install(&plan.filter, listening | steady).or_else(|_| install(&plan.filter, listening));
    match Fd::from_answer(listener) {
        Ok(listener) => sys::send_descriptor(CONTROL, &listener),
        // An outer sandbox has the one listener that a process may have. The referred calls will all fail.
        Err(libc::EBUSY) => install(plan.filter_without_moves.as_ref().unwrap_or(&plan.filter), 0),
        Err(errno) => Err(errno),
    }
}

/// A Landlock ruleset, with the first `added` rules in it.
struct Rules<'a> {
    ruleset: &'a Ruleset,
    handle: Fd,
    added: usize,
}

impl<'a> Rules<'a> {
    /// Adds the early rules, while the supervisor is still building the root.
    fn begin(ruleset: &'a Ruleset) -> Answer<Self> {
        let attributes = [ruleset.handled, 0, ruleset.scoped];
        // SAFETY: the start of `landlock_ruleset_attr`. An older kernel accepts fields that it lacks if they are zero.
        let handle = unsafe {
            syscall!(SYS_landlock_create_ruleset, attributes.as_ptr(), size_of_val(&attributes), 0)
        };
        let mut rules = Self { ruleset, handle: Fd::from_answer(handle)?, added: 0 };
        for (path, rights) in ruleset.rules.iter().take(ruleset.early) {
            // It may only be that the ids are not mapped yet.
            let Ok(place) = sys::locate(path) else { break };
            rules.allow(&place, *rights)?;
            rules.added += 1;
        }
        Ok(rules)
    }

    fn enforce(self) -> Answer<()> {
        for (path, rights) in self.ruleset.rules.iter().skip(self.added) {
            // A path that cannot be opened gets no rights.
            if let Ok(place) = sys::locate(path) {
                self.allow(&place, *rights)?;
            }
        }
        // SAFETY: no pointers.
        unsafe { syscall!(SYS_landlock_restrict_self, self.handle.0, 0) }.map(drop)
    }

    fn allow(&self, place: &Fd, rights: u64) -> Answer<()> {
        #[repr(C, packed)]
        struct PathBeneath(u64, c_int);
        let add = |rights: u64| {
            let rule = PathBeneath(rights & self.ruleset.handled, place.0);
            // SAFETY: `rule` has the layout of `landlock_path_beneath_attr`, which is rule type 1.
            unsafe { syscall!(SYS_landlock_add_rule, self.handle.0, 1, &raw const rule, 0) }
        };
        // A file takes only the rights that files have, and a rule may be left with none.
        match add(rights).or_else(|_| add(rights & FILE_RIGHTS)) {
            Ok(_) | Err(libc::ENOMSG) => Ok(()),
            Err(errno) => Err(errno),
        }
    }
}

fn set_limit(resource: c_int, value: u64) -> Answer {
    let limit = [value, value];
    // SAFETY: `limit` has the layout of `rlimit64`.
    unsafe { syscall!(SYS_prlimit64, 0, resource, limit.as_ptr(), 0) }
}

/// Searches as `execvp` does, and returns only with an error number.
fn execute(plan: &Plan) -> c_int {
    let [shell, name, ..] = plan.arguments.addresses.as_slice() else { return libc::EINVAL };
    let (shell_first, environment) = (plan.arguments.addresses.as_ptr(), plan.environment.addresses.as_ptr());
    let mut reason = libc::ENOENT;
    for program in &plan.programs {
        // SAFETY: both are null-terminated arrays of C strings, also without their first element.
        match unsafe { syscall!(SYS_execve, program.as_ptr(), shell_first.add(1), environment) } {
            Ok(_) | Err(libc::ENOENT | libc::ENOTDIR) => {}
            Err(libc::EACCES) => reason = libc::EACCES,
            Err(libc::ENOEXEC) => {
                name.store(program.as_ptr() as u64, Ordering::Relaxed);
                // SAFETY: as above. A script with no `#!` line is the shell's.
                let _ =
                    unsafe { syscall!(SYS_execve, shell.load(Ordering::Relaxed), shell_first, environment) };
                return libc::ENOEXEC;
            }
            Err(errno) => return errno,
        }
    }
    reason
}
