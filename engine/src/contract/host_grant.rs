//! One entry of a repairer's allow-list: `NAME` or `NAME:PORT`.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};

const WEB_PORTS: [u16; 2] = [80, 443];
const LONGEST_NAME: usize = 253;

/// A host that the repairer may reach, or a registry, in one spelling however it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostGrant {
    /// A name in lower case with no dot at its end, or an address with no brackets.
    pub name: String,
    /// If absent, 80 and 443.
    pub port: Option<u16>,
}

impl HostGrant {
    /// Reads `NAME`, `NAME:PORT`, an address, or `[IPV6]:PORT`.
    pub fn parse(written: &str) -> Option<Self> {
        let written = written.trim().to_ascii_lowercase();
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let (host, port) = match written.rsplit_once(':') {
            Some((host, port)) if is_number(port) && (host.ends_with(']') || !host.contains(':')) => {
                (host, Some(port.parse().ok().filter(|port| *port != 0)?))
            }
            _ => (written.as_str(), None),
        };
        let address = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(inner) => Some(inner.parse::<Ipv6Addr>().ok()?.into()),
            None => host.parse::<IpAddr>().ok(),
        };
        if let Some(address) = address {
            return Some(Self { name: address.to_canonical().to_string(), port });
        }
        let name = host.strip_suffix('.').unwrap_or(host);
        let is_label = |label: &str| {
            !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        // A resolver takes `127.1` and `0x7f000001` for addresses, though they do not look it to a reader.
        let is_disguised =
            name.rsplit('.').next().is_some_and(|last| is_number(last) || last.starts_with("0x"));
        (name.len() <= LONGEST_NAME && name.split('.').all(is_label) && !is_disguised)
            .then(|| Self { name: name.to_owned(), port })
    }

    /// The ports that it allows.
    pub fn ports(&self) -> &[u16] {
        if self.port.is_some() { self.port.as_slice() } else { &WEB_PORTS }
    }

    /// Whether it is this machine's loopback.
    pub fn is_loopback(&self) -> bool {
        self.name == "localhost" || self.name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// Whether `list` allows all that this does.
    pub fn is_within(&self, list: &[Self]) -> bool {
        let is_listed = |port| list.iter().any(|host| host.name == self.name && host.ports().contains(port));
        self.ports().iter().all(is_listed)
    }
}

impl fmt::Display for HostGrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            None => f.write_str(&self.name),
            Some(port) if self.name.contains(':') => write!(f, "[{}]:{port}", self.name),
            Some(port) => write!(f, "{}:{port}", self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_has_one_spelling() {
        for (written, read) in [
            (" PyPI.example. ", "pypi.example"),
            ("a.example.:8443", "a.example:8443"),
            ("10.0.0.5:80", "10.0.0.5:80"),
            ("[::FFFF:a00:5]:80", "10.0.0.5:80"),
            ("0:0:0:0:0:0:0:1", "::1"),
            ("[::1]", "::1"),
            ("[fd00::1]:443", "[fd00::1]:443"),
        ] {
            assert_eq!(HostGrant::parse(written).unwrap().to_string(), read);
        }
    }

    #[test]
    fn what_is_not_plainly_one_host_is_refused() {
        #[rustfmt::skip]
        let refused = [
            "", ".", "a..example", "*.example", "https://a.example", "a.example/v1", "me@a.example", "a.example:",
            "a.example:0", "a.example:65536", "a.example:+1", "a.example,b.example", "10.0.0.0/8", "127.1",
            "2130706433", "0x7f000001", "010.0.0.1", "[a.example]", "[fe80::1%eth0]", "bücher.example",
        ];
        for written in refused {
            assert_eq!(HostGrant::parse(written), None, "{written}");
        }
    }

    #[test]
    fn a_name_alone_stands_for_the_two_ports_of_the_web() {
        let host = |written| HostGrant::parse(written).unwrap();
        let list = [host("a.example"), host("b.example:443")];
        for (asked, is_within) in [
            ("A.example", true),
            ("a.example:80", true),
            ("a.example:22", false),
            ("www.a.example", false),
            ("b.example:443", true),
            ("b.example", false),
        ] {
            assert_eq!(host(asked).is_within(&list), is_within, "{asked}");
        }
    }
}
