//! Carrying connections from granted ports on a job's private loopback to the same ports on the host's.

use std::io::{self, ErrorKind, Read};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{SendFlags, send, sockopt};

use super::receive_descriptor;

/// Each takes two of the host's descriptors. Further ones wait in the listener's queue.
const MAX_CONNECTIONS: usize = 256;
const CHUNK: usize = 64 * 1024;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

/// Serves the listeners that arrive on `control`, until it is shut.
pub(super) fn serve(control: &UnixStream) -> io::Result<()> {
    let (mut listeners, mut connections) = (Vec::<TcpListener>::new(), Vec::<Connection>::new());
    let mut buffer = vec![0; CHUNK];
    loop {
        let accepting = if connections.len() < MAX_CONNECTIONS { PollFlags::IN } else { PollFlags::empty() };
        let mut waits = vec![PollFd::new(control, PollFlags::IN)];
        waits.extend(listeners.iter().map(|listener| PollFd::new(listener, accepting)));
        waits.extend(connections.iter().flat_map(Connection::waits));
        retry_on_intr(|| poll(&mut waits, None))?;
        let control_is_ready = !waits[0].revents().is_empty();

        for listener in listeners.iter().filter(|_| !accepting.is_empty()) {
            match listener.accept() {
                Ok((inside, _)) => connections.extend(Connection::open(inside)),
                Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => {
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        connections.retain_mut(|connection| connection.advance(&mut buffer).unwrap_or(false));
        if control_is_ready {
            let Some(listener) = receive_descriptor(control)? else { return Ok(()) };
            listeners.push(listener.into());
        }
    }
}

struct Connection {
    ends: [TcpStream; 2],
    /// What was read from each end and is not yet written to the other.
    pending: [Vec<u8>; 2],
    finished: [bool; 2],
}

impl Connection {
    fn open(inside: TcpStream) -> Option<Self> {
        let asked = inside.local_addr().ok()?;
        // `localhost` may mean either family, and the service may listen on just one.
        let other = if asked.is_ipv4() { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
        let mut addresses = [asked, SocketAddr::new(other, asked.port())].into_iter();
        let Some(outside) = addresses.find_map(|to| TcpStream::connect_timeout(&to, CONNECT_TIMEOUT).ok())
        else {
            // A reset is the nearest thing to a refusal, now that the connection is accepted.
            let _ = sockopt::set_socket_linger(&inside, Some(Duration::ZERO));
            return None;
        };
        let ends = [inside, outside];
        ends.iter()
            .try_for_each(|end| end.set_nonblocking(true).and_then(|()| end.set_nodelay(true)))
            .ok()?;
        Some(Self { ends, pending: Default::default(), finished: [false; 2] })
    }

    fn waits(&self) -> impl Iterator<Item = PollFd<'_>> {
        (0..2).filter_map(|from| match (self.pending[from].is_empty(), self.finished[from]) {
            (false, _) => Some(PollFd::from_borrowed_fd(self.ends[1 - from].as_fd(), PollFlags::OUT)),
            (true, false) => Some(PollFd::from_borrowed_fd(self.ends[from].as_fd(), PollFlags::IN)),
            (true, true) => None,
        })
    }

    /// Moves what can be moved without waiting. Returns whether either direction is still open.
    fn advance(&mut self, buffer: &mut [u8]) -> io::Result<bool> {
        for from in 0..2 {
            let (mut source, sink, pending) =
                (&self.ends[from], &self.ends[1 - from], &mut self.pending[from]);
            if pending.is_empty() && !self.finished[from] {
                match source.read(buffer) {
                    Ok(0) => {
                        self.finished[from] = true;
                        sink.shutdown(Shutdown::Write)?;
                    }
                    Ok(length) => pending.extend_from_slice(&buffer[..length]),
                    Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                    Err(error) => return Err(error),
                }
            }
            if !pending.is_empty() {
                match send(sink, pending, SendFlags::NOSIGNAL) {
                    Ok(sent) => drop(pending.drain(..sent)),
                    Err(Errno::AGAIN | Errno::INTR) => {}
                    Err(errno) => return Err(errno.into()),
                }
            }
        }
        Ok(self.finished != [true; 2])
    }
}
