//! The sockets that listen for TCP on this machine, and which of them a connection could reach.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, Ipv6Addr};

const LISTENING: &str = "0A";

struct Server {
    address: IpAddr,
    port: u16,
    inode: u64,
}

pub(crate) fn listening_ports() -> Vec<u16> {
    servers().map(|server| server.port).collect()
}

/// The inodes of all the sockets that might accept a connection to `host` and `port`.
pub(super) fn reachable_at(host: IpAddr, port: u16) -> impl Iterator<Item = u64> {
    servers()
        .filter(move |server| server.port == port && may_reach(host, server.address))
        .map(|server| server.inode)
}

/// A connection to the unspecified address goes to whichever one the client is bound to.
/// On either side, `::` can stand for IPv4 too.
fn may_reach(host: IpAddr, server: IpAddr) -> bool {
    let ends = [host, server];
    host == server
        || ends.contains(&Ipv6Addr::UNSPECIFIED.into())
        || host.is_ipv4() == server.is_ipv4() && ends.iter().any(IpAddr::is_unspecified)
}

fn servers() -> impl Iterator<Item = Server> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().filter_map(|table| File::open(table).ok());
    // Listeners come first, and the rest of the table can be long.
    tables.flat_map(|table| BufReader::new(table).lines().skip(1).map_while(|row| server(&row.ok()?)))
}

fn server(row: &str) -> Option<Server> {
    let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] = row.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let (words, port) = local.split_once(':')?;
    Some(Server {
        address: address(words)?,
        port: u16::from_str_radix(port, 16).ok()?,
        inode: inode.parse().ok()?,
    })
}

/// The table writes an address as 32-bit words in the machine's own byte order.
fn address(words: &str) -> Option<IpAddr> {
    let word = |at: usize| Some(u32::from_str_radix(words.get(8 * at..8 * at + 8)?, 16).ok()?.to_ne_bytes());
    if words.len() == 8 {
        return word(0).map(IpAddr::from);
    }
    let octets: [u8; 16] = [word(0)?, word(1)?, word(2)?, word(3)?].as_flattened().try_into().ok()?;
    Some(Ipv6Addr::from(octets).to_canonical())
}
