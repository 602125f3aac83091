//! Deciding, for a job without namespaces, where it may connect, whom it may signal and what it may move.
//!
//! Landlock cannot tell a job's own loopback server from the host's, so seccomp refers each `connect` here. The host
//! then makes the connection itself, on the job's socket, because the job could change the address after the check.

mod listener;
mod moves;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags, fcntl_getfl};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, getpgid, getpid, pidfd_getfd, pidfd_open};

use self::listener::{Call, Listener, Verdict};
use self::moves::Mover;
use super::{processes, receive_descriptor, tcp_servers};
use crate::access::Access;
use crate::access::paths::within;
use crate::{Job, Network};

const MAX_ADDRESS: usize = 128;
/// Blocking connections in progress, each on a thread of the host.
const MAX_WAITING: usize = 64;

/// Whether the host may borrow a job's socket. Docker's default profile forbids it.
pub(super) fn can_act_for_jobs() -> bool {
    let own = pidfd_open(getpid(), PidfdFlags::empty());
    own.is_ok_and(|own| pidfd_getfd(&own, own.as_raw_fd(), PidfdGetfdFlags::empty()).is_ok())
}

pub(super) struct Broker {
    supervisor: Pid,
    network: Network,
    sockets: Vec<PathBuf>,
    /// A socket that was made in one of these after `started` is the job's own.
    own_folders: Vec<PathBuf>,
    started: (i64, i64),
    acts: bool,
}

/// An address that passed, with the file that it names held open.
struct Destination {
    address: Vec<u8>,
    _pinned: Option<OwnedFd>,
}

impl Broker {
    pub fn new(
        job: &Job,
        access: &Access,
        supervisor: Pid,
        mut own_folders: Vec<PathBuf>,
        started: (i64, i64),
    ) -> Self {
        own_folders.extend(access.write.iter().chain(job.shared.iter().map(|shared| &shared.host)).cloned());
        let (network, sockets) = (job.grants.network.clone(), access.sockets.clone());
        Self { supervisor, network, sockets, own_folders, started, acts: can_act_for_jobs() }
    }

    /// Answers the listener that arrives on `control`, until that is shut. The job has every right in `writable`.
    pub fn serve(&self, control: &UnixStream, writable: Vec<PathBuf>) -> io::Result<()> {
        let mut mover = Mover::new(writable);
        let Some(listener) = receive_descriptor(control)? else { return Ok(()) };
        let listener = Arc::new(Listener(listener));
        loop {
            let mut waits = [PollFd::new(&listener.0, PollFlags::IN), PollFd::new(control, PollFlags::IN)];
            retry_on_intr(|| poll(&mut waits, None))?;
            if !waits[0].revents().contains(PollFlags::IN) || !waits[1].revents().is_empty() {
                return Ok(());
            }
            let Some(call) = listener.receive() else { continue };
            if call.number == libc::SYS_kill {
                listener.reply(&call, self.signal(&call));
            } else if call.number != libc::SYS_connect {
                mover.answer(&listener, &call);
            } else if let Err(errno) = self.connect(&listener, call) {
                listener.reply(&call, Verdict::Answer(Err(errno)));
            }
        }
    }

    fn signal(&self, call: &Call) -> Verdict {
        let target = call.arguments[0] as i32;
        let group_of = |process| getpgid(Pid::from_raw(process)).map(Pid::as_raw_pid);
        let is_target = |process| process == target || group_of(process) == Ok(target.wrapping_neg());
        // Groups cannot span sessions, so a group with one of the job's processes holds no stranger.
        if target == 0 || target != -1 && processes::descendants(self.supervisor).any(is_target) {
            return Verdict::Proceed;
        }
        let exists = target > 0 && group_of(target).is_ok();
        Verdict::Answer(Err(if exists { Errno::PERM } else { Errno::SRCH }))
    }

    /// Replies unless it returns an error.
    fn connect(&self, listener: &Arc<Listener>, call: Call) -> Result<(), Errno> {
        let [socket, pointer, length, ..] = call.arguments;
        let length =
            Some(length as u32 as usize).filter(|length| *length <= MAX_ADDRESS).ok_or(Errno::INVAL)?;
        let mut address = vec![0; length];
        let memory = File::open(format!("/proc/{}/mem", call.thread)).map_err(|_| Errno::ACCESS)?;
        memory.read_exact_at(&mut address, pointer).map_err(|_| Errno::FAULT)?;
        let destination = self.admit(address, call.thread)?;
        if !self.acts {
            listener.reply(&call, Verdict::Proceed);
            return Ok(());
        }

        let process = processes::number(&processes::read(call.thread, "status"), "Tgid:");
        let process = pidfd_open(
            process.and_then(|id| Pid::from_raw(id as i32)).ok_or(Errno::SRCH)?,
            PidfdFlags::empty(),
        )?;
        let socket = pidfd_getfd(process, socket as i32, PidfdGetfdFlags::empty())?;
        if !listener.still_waits(&call) {
            return Err(Errno::SRCH);
        }
        let immediate = fcntl_getfl(&socket)?.contains(OFlags::NONBLOCK);
        let (busy, listener) = (Arc::strong_count(listener) > MAX_WAITING, Arc::clone(listener));
        let finish = move || {
            let result = listener::connect(&socket, &destination.address);
            // Closed first, so that the job's own close ends the connection.
            drop((socket, destination));
            listener.reply(&call, Verdict::Answer(result));
        };
        match (immediate, busy) {
            (true, _) => finish(),
            (false, false) => drop(std::thread::Builder::new().spawn(finish).map_err(|_| Errno::AGAIN)?),
            (false, true) => return Err(Errno::AGAIN),
        }
        Ok(())
    }

    fn admit(&self, address: Vec<u8>, thread: i32) -> Result<Destination, Errno> {
        let (family, rest) = address.split_first_chunk().ok_or(Errno::INVAL)?;
        let port = rest.first_chunk().map_or(0, |port| u16::from_be_bytes(*port));
        match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_UNIX if rest.first() != Some(&0) => return self.admit_path(rest, thread),
            libc::AF_UNIX => self.held(abstract_sockets(rest))?,
            libc::AF_INET | libc::AF_INET6 if self.network == Network::Host => {}
            libc::AF_INET => self.admit_port(Ipv4Addr::from(octets::<4>(rest, 2)?).into(), port)?,
            libc::AF_INET6 => self.admit_port(Ipv6Addr::from(octets::<16>(rest, 6)?).to_canonical(), port)?,
            libc::AF_UNSPEC => {}
            // Netlink judges a message by its socket's maker, so nothing is lent by connecting to the kernel.
            libc::AF_NETLINK if rest.iter().all(|byte| *byte == 0) => {}
            _ => return Err(Errno::AFNOSUPPORT),
        }
        Ok(Destination { address, _pinned: None })
    }

    /// The errors are those that a private loopback gives.
    fn admit_port(&self, host: IpAddr, port: u16) -> Result<(), Errno> {
        if !host.is_loopback() && !host.is_unspecified() {
            return Err(Errno::NETUNREACH);
        }
        if matches!(&self.network, Network::Services { ports, .. } if ports.contains(&port)) {
            return Ok(());
        }
        self.held(tcp_servers::reachable_at(host, port).collect())
    }

    /// Passes if there are such sockets and the job holds them all.
    fn held(&self, mut inodes: HashSet<u64>) -> Result<(), Errno> {
        let inode_of = |link: PathBuf| -> Option<u64> {
            fs::read_link(link).ok()?.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
        };
        let all = !inodes.is_empty()
            && processes::descriptors(self.supervisor)
                .filter_map(inode_of)
                .any(|inode| inodes.remove(&inode) && inodes.is_empty());
        if all { Ok(()) } else { Err(Errno::CONNREFUSED) }
    }

    fn admit_path(&self, name: &[u8], thread: i32) -> Result<Destination, Errno> {
        let name = Path::new(OsStr::from_bytes(name.split(|byte| *byte == 0).next().unwrap_or_default()));
        let of_thread = PathBuf::from(format!("/proc/{thread}"));
        let path = name
            .strip_prefix("/proc/self")
            .map_or_else(|_| of_thread.join("cwd").join(name), |rest| of_thread.join(rest));
        let pinned = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let handle = format!("/proc/self/fd/{}", pinned.as_raw_fd());
        let real = fs::read_link(&handle).map_err(|_| Errno::ACCESS)?;
        let born = fs::metadata(&handle).and_then(|file| file.created().or_else(|_| file.modified()));
        let born = born.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let new =
            born.is_some_and(|born| (born.as_secs() as i64, born.subsec_nanos().into()) >= self.started);
        if !(within(&real, &self.sockets) || new && within(&real, &self.own_folders)) {
            return Err(Errno::ACCESS);
        }
        let address = [&(libc::AF_UNIX as u16).to_ne_bytes(), handle.as_bytes()].concat();
        Ok(Destination { address, _pinned: Some(pinned) })
    }
}

fn octets<const N: usize>(bytes: &[u8], offset: usize) -> Result<[u8; N], Errno> {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(Errno::INVAL)
}

/// The inodes of the listeners with this abstract name. The table writes each NUL as `@`.
fn abstract_sockets(name: &[u8]) -> HashSet<u64> {
    const LISTENING: &str = "00010000";
    if name.contains(&b'\n') {
        return HashSet::new();
    }
    let ending: Vec<u8> =
        [b' '].into_iter().chain(name.iter().map(|byte| if *byte == 0 { b'@' } else { *byte })).collect();
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let rows = table
        .split(|byte| *byte == b'\n')
        .filter_map(|row| str::from_utf8(row.strip_suffix(&ending[..])?).ok());
    rows.filter_map(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, LISTENING, _, _, inode] => inode.parse().ok(),
        _ => None,
    })
    .collect()
}
