//! The seccomp filter: what no job may call, and what a job without namespaces may not call either.
//!
//! It is assembled here because it needs several actions in one program and a guard against x32 numbers.

use std::ffi::{c_int, c_long};

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter,
};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;
const X32_BIT: u32 = 0x4000_0000;
const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;

/// Ways out, and large parts of the kernel that tests do not use. Those that need a capability fail anyway.
#[rustfmt::skip]
const REFUSED: &[c_long] = &[
    libc::SYS_mount, libc::SYS_umount2, libc::SYS_pivot_root, libc::SYS_fsopen, libc::SYS_open_tree,
    libc::SYS_move_mount, libc::SYS_mount_setattr, libc::SYS_setns, libc::SYS_open_by_handle_at, libc::SYS_bpf,
    libc::SYS_perf_event_open, libc::SYS_userfaultfd, libc::SYS_syslog, libc::SYS_add_key, libc::SYS_request_key,
    libc::SYS_keyctl,
];
/// Reported as missing, so that callers fall back. A filter cannot see what either is asked to do.
const ABSENT: &[c_long] = &[libc::SYS_clone3, libc::SYS_io_uring_setup];
/// Objects that all of a machine's processes share, unless they have an ipc namespace.
#[rustfmt::skip]
const SHARED_IPC: &[c_long] = &[
    libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl, libc::SYS_semget, libc::SYS_semop, libc::SYS_semtimedop,
    libc::SYS_semctl, libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv, libc::SYS_msgctl, libc::SYS_mq_open,
    libc::SYS_mq_unlink,
];

#[cfg(target_arch = "x86_64")]
pub(super) const RENAMEAT: c_long = libc::SYS_renameat;
/// The `libc` crate lacks it here.
#[cfg(target_arch = "aarch64")]
pub(super) const RENAMEAT: c_long = 38;
/// Renames and hard links.
const MOVES: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rename,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_link,
    RENAMEAT,
    libc::SYS_renameat2,
    libc::SYS_linkat,
];

/// What the filter must do in place of namespaces and of a newer Landlock.
#[derive(Clone, Copy, Default)]
pub(super) struct Extra {
    pub shares_processes: bool,
    /// Leaves TCP as the only internet protocol, and `connect` as the only way to use it.
    pub only_tcp: bool,
    pub no_unix_datagrams: bool,
    /// Leaves only the ways to truncate that open the file for writing, which is what Landlock then checks.
    pub no_truncate_by_path: bool,
    pub refer_connect: bool,
    pub refer_kill: bool,
    pub refer_moves: bool,
}

pub(super) fn filter(extra: Extra) -> Vec<sock_filter> {
    let mut program =
        vec![load(4), jump(BPF_JEQ, ARCHITECTURE, 1, 0), answer(libc::SECCOMP_RET_KILL_PROCESS)];
    program.extend([load(0), jump(BPF_JGE, X32_BIT, 0, 1), refuse(libc::EPERM)]);
    let (denied, allowed) = (refuse(libc::EPERM), answer(ALLOW));
    let mut on = |calls: &[c_long], body: &[sock_filter]| {
        let numbers: Vec<u32> = calls.iter().map(|call| *call as u32).collect();
        program.extend(when(&numbers, body));
    };
    let without_flag =
        |index, flag: c_int, refusal| [argument(index), jump(BPF_JSET, flag as u32, 0, 1), refusal, allowed];

    let typing = when(&[libc::TIOCSTI as u32, libc::TIOCLINUX as u32], &[denied]);
    on(&[libc::SYS_ioctl], &[&[argument(1)], &typing[..], &[allowed]].concat());
    on(&[libc::SYS_clone, libc::SYS_unshare], &without_flag(0, libc::CLONE_NEWUSER, denied));
    on(&[libc::SYS_socket, libc::SYS_socketpair], &sockets(extra));
    on(REFUSED, &[denied]);
    on(ABSENT, &[refuse(libc::ENOSYS)]);
    if extra.shares_processes {
        on(SHARED_IPC, &[denied]);
        on(&[libc::SYS_prlimit64], &[argument(0), jump(BPF_JEQ, 0, 1, 0), denied, allowed]);
    } else {
        on(&[libc::SYS_prlimit64], &[argument(0), jump(BPF_JEQ, 1, 0, 1), denied, allowed]);
    }
    if extra.only_tcp {
        let unsupported = refuse(libc::EOPNOTSUPP);
        on(&[libc::SYS_sendto, libc::SYS_sendmmsg], &without_flag(3, libc::MSG_FASTOPEN, unsupported));
        on(&[libc::SYS_sendmsg], &without_flag(2, libc::MSG_FASTOPEN, unsupported));
    }
    if extra.no_truncate_by_path {
        on(&[libc::SYS_truncate], &[refuse(libc::EACCES)]);
        // `O_TRUNC` empties a file that is opened for reading too, or with the mode that neither reads nor writes.
        let emptying = [libc::O_RDONLY, libc::O_WRONLY | libc::O_RDWR].map(|mode| (libc::O_TRUNC | mode) as u32);
        let unless_emptying = |flags| {
            let kept = [argument(flags), statement(BPF_ALU | BPF_AND, emptying[1])];
            [&kept[..], &when(&emptying, &[refuse(libc::EACCES)]), &[allowed]].concat()
        };
        #[cfg(target_arch = "x86_64")]
        on(&[libc::SYS_open], &unless_emptying(1));
        on(&[libc::SYS_openat], &unless_emptying(2));
        // Its flags are out of a filter's sight.
        on(&[libc::SYS_openat2], &[refuse(libc::ENOSYS)]);
    }
    if extra.refer_moves {
        on(MOVES, &[answer(libc::SECCOMP_RET_USER_NOTIF)]);
    }
    for (call, referred) in [(libc::SYS_connect, extra.refer_connect), (libc::SYS_kill, extra.refer_kill)] {
        if referred {
            on(&[call], &[answer(libc::SECCOMP_RET_USER_NOTIF)]);
        }
    }
    program.push(allowed);
    program
}

/// Other families are refused at every level: some, such as vsock, ignore network namespaces.
fn sockets(extra: Extra) -> Vec<sock_filter> {
    let (allowed, denied) = (answer(ALLOW), refuse(libc::EACCES));
    let one_of = |values: &[c_int], body: &[sock_filter]| {
        let values: Vec<u32> = values.iter().map(|value| *value as u32).collect();
        when(&values, body)
    };
    let of_kind = |kinds: &[c_int], body: &[sock_filter]| {
        [&[argument(1), statement(BPF_ALU | BPF_AND, 0xf)], &one_of(kinds, body)[..], &[denied]].concat()
    };
    let of_protocol =
        |protocols: &[c_int]| [&[argument(2)], &one_of(protocols, &[allowed])[..], &[denied]].concat();
    let unix = match extra.no_unix_datagrams {
        true => of_kind(&[libc::SOCK_STREAM, libc::SOCK_SEQPACKET], &[allowed]),
        false => vec![allowed],
    };
    let internet = match extra.only_tcp {
        true => of_kind(&[libc::SOCK_STREAM], &of_protocol(&[0, libc::IPPROTO_TCP])),
        false => vec![allowed],
    };
    [
        vec![argument(0)],
        one_of(&[libc::AF_UNIX], &unix),
        one_of(&[libc::AF_INET, libc::AF_INET6], &internet),
        one_of(&[libc::AF_NETLINK], &of_protocol(&[libc::NETLINK_ROUTE])),
        vec![refuse(libc::EAFNOSUPPORT)],
    ]
    .concat()
}

/// Runs `body`, which must end in an answer, if the loaded word is one of `values`.
fn when(values: &[u32], body: &[sock_filter]) -> Vec<sock_filter> {
    let tests = values.iter().zip((0..values.len()).rev());
    let tests =
        tests.map(|(value, left)| jump(BPF_JEQ, *value, left, if left == 0 { body.len() } else { 0 }));
    tests.chain(body.iter().copied()).collect()
}

/// The low half of an argument, which is all that the kernel reads of those tested here.
fn argument(index: u32) -> sock_filter {
    load(16 + 8 * index)
}

fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn refuse(errno: c_int) -> sock_filter {
    answer(libc::SECCOMP_RET_ERRNO | errno as u32)
}

fn answer(action: u32) -> sock_filter {
    statement(BPF_RET, action)
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn jump(test: u32, k: u32, if_true: usize, if_false: usize) -> sock_filter {
    sock_filter { code: (BPF_JMP | test) as u16, jt: if_true as u8, jf: if_false as u8, k }
}
