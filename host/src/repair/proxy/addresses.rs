//! Which addresses an allowed name may lead to. Nothing here looks up a name or makes a connection.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use mendgate_engine::HostGrant;

/// The blocks that IANA sets aside for something other than a host on the internet.
const SPECIAL_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    // Carriers' NAT, where Tailscale and Alibaba's metadata service are too.
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    // Azure's platform service, which has a public number and is local to each machine.
    ([168, 63, 129, 16], 32),
    // Link-local, with most clouds' metadata service.
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    // Multicast, reserved and broadcast.
    ([224, 0, 0, 0], 3),
];

/// Those of the addresses `found` for `name` that may be dialled. If none may, the error is the grant that
/// would allow the first. `is_own` tells this machine's addresses.
pub(super) fn admit(
    name: &str,
    found: &[SocketAddr],
    list: &[HostGrant],
    is_own: impl Fn(SocketAddr) -> bool,
) -> Result<Vec<SocketAddr>, SocketAddr> {
    let found = found.iter().map(|address| SocketAddr::new(address.ip().to_canonical(), address.port()));
    let (admitted, refused): (Vec<_>, Vec<_>) = found.partition(|address| {
        let is_named = HostGrant::parse(&address.to_string()).is_some_and(|host| host.is_within(list));
        is_named
            || name == "localhost" && address.ip().is_loopback()
            || is_public(address.ip()) && !is_own(*address)
    });
    match refused.first() {
        Some(first) if admitted.is_empty() => Err(*first),
        _ => Ok(admitted),
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_in =
        |(start, bits): &([u8; 4], u32)| (address.to_bits() ^ u32::from_be_bytes(*start)) >> (32 - bits) == 0;
    !SPECIAL_V4.iter().any(is_in)
}

/// Only 2000::/3 is handed out to hosts, so every other way to write an IPv4 address in IPv6 falls outside.
fn is_public_v6(address: Ipv6Addr) -> bool {
    let carried =
        |high: u16, low: u16| is_public_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        // NAT64, 6to4 and ISATAP lead to the IPv4 address that they carry.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => carried(high, low),
        // Teredo and other protocols, and the two blocks for documentation.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] => false,
        [0x2000..0x4000, _, _, _, 0 | 0x200, 0x5efe, high, low] => carried(high, low),
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decide(name: &str, found: &[&str], list: &[&str]) -> Result<Vec<String>, String> {
        let found: Vec<_> =
            found.iter().map(|address| SocketAddr::new(address.parse().unwrap(), 443)).collect();
        let list: Vec<_> = list.iter().map(|host| HostGrant::parse(host).unwrap()).collect();
        let admitted = admit(name, &found, &list, |address| address.ip().to_string() == "11.0.0.7");
        admitted
            .map(|all| all.iter().map(|one| one.ip().to_string()).collect())
            .map_err(|one| one.to_string())
    }

    #[test]
    fn a_name_may_not_lead_to_a_local_or_private_address_however_that_is_spelt() {
        #[rustfmt::skip]
        let refused = [
            "0.0.0.0", "127.0.0.1", "127.255.255.254", "10.255.255.255", "172.16.0.0", "172.31.255.255", "192.168.1.1",
            "169.254.169.254", "100.100.100.200", "168.63.129.16", "192.0.0.192", "198.19.0.1", "224.0.0.1",
            "255.255.255.255", "11.0.0.7", "::", "::1", "fe80::1", "fec0::1", "fd00:ec2::254", "ff02::1",
            "::ffff:127.0.0.1", "::ffff:a9fe:a9fe", "::ffff:11.0.0.7", "::10.0.0.1", "::ffff:0:10.0.0.1",
            "64:ff9b::169.254.169.254", "64:ff9b:1::1", "2002:7f00:1::1", "2001::80ff:fffe", "2001:db8::1",
            "2a00::5efe:10.0.0.1",
        ];
        for address in refused {
            assert!(decide("a.example", &[address], &["a.example"]).is_err(), "{address}");
        }
    }

    #[test]
    fn the_public_neighbours_of_those_blocks_are_admitted() {
        #[rustfmt::skip]
        let admitted = [
            "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "168.63.129.17", "169.255.0.0",
            "172.15.255.255", "172.32.0.0", "223.255.255.255", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1", "2002:b00:1::1",
            "2001:200::1", "2a00::1",
        ];
        for address in admitted {
            assert!(decide("a.example", &[address], &["a.example"]).is_ok(), "{address}");
        }
    }

    #[test]
    fn an_address_is_admitted_when_it_is_named_itself_with_that_port() {
        let found = ["::ffff:10.0.0.5"];
        assert_eq!(decide("a.example", &found, &["a.example", "10.0.0.5"]).unwrap(), ["10.0.0.5"]);
        assert_eq!(decide("a.example", &found, &["a.example", "10.0.0.5:22"]).unwrap_err(), "10.0.0.5:443");
        assert_eq!(decide("localhost", &["::1", "10.0.0.5"], &["localhost"]).unwrap(), ["::1"]);
        assert_eq!(decide("a.example", &["::1"], &["a.example", "localhost"]).unwrap_err(), "[::1]:443");
    }

    #[test]
    fn of_a_mixed_answer_only_the_public_addresses_are_kept() {
        assert_eq!(decide("a.example", &["127.0.0.1", "11.0.0.1"], &["a.example"]).unwrap(), ["11.0.0.1"]);
    }
}
