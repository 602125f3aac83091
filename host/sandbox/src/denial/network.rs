//! Addresses beyond the job's loopback, and ports that the host listens on.

use super::Case;
use super::line::Line;
use crate::{Denial, Level, Network, platform};

/// As the C library, Python, Node, Rust, Go, curl and cargo word them.
#[rustfmt::skip]
const UNREACHABLE: &[&str] = &[
    "[errno 101] network is unreachable", "connect enetunreach", "connect: network is unreachable",
    "network is unreachable (os error 101)", "code: 101, kind: networkunreachable", "[errno -3] t",
    "getaddrinfo eai_again", "failed to lookup address information: t", "could not resolve host:",
    ": temporary failure in name resolution", ":53: read: connection refused", ":53: socket: permission denied",
    "but --offline was specified", "you're using offline mode", "java.net.unknownhostexception",
];
/// How installers and build tools say that a download failed, where the system's error is missing or in a warning:
/// pip, uv, poetry, pnpm, bun, bundler, Maven, Gradle and CMake.
#[rustfmt::skip]
const NOT_DOWNLOADED: &[&str] = &[
    "(from versions: none)", "network connectivity is disabled", "because the network was disabled",
    "all attempts to connect to", "err_pnpm_meta_fetch_fail", "downloading package manifest",
    "could not fetch specs from", "could not reach host", "could not transfer artifact", "could not transfer metadata",
    "in offline mode and the artifact", "could not get resource", "available for offline mode",
    "status_string: \"couldn't resolve host name", "status_string: \"could not resolve hostname",
];
/// Names and addresses that are reserved, so that they fail outside too.
const RESERVED: &[&str] =
    &[".invalid", ".test", ".example", "192.0.2.", "198.51.100.", "203.0.113.", "2001:db8:"];
const REFUSED: &[&str] =
    &["connection refused", "econnrefused", "connect call failed", "failed to connect to"];
const LOOPBACK: &[&str] = &["localhost", "127.0.0.1", "::1", "0.0.0.0"];

pub(super) fn withheld(case: &Case, line: &Line) -> Option<Denial> {
    let granted: &[u16] = match &case.job.grants.network {
        Network::Host => return None,
        Network::Services { ports, .. } => ports,
        Network::Private => &[],
    };
    if case.level == Level::Reduced && line.has_any(&["could not determine a usable wildcard ip"]) {
        let what = "Gradle needs a UDP socket for its locks, which the reduced level refuses".into();
        return Some(Denial { what, grant: "--network host".into() });
    }
    let needs_download = line.has_any(NOT_DOWNLOADED);
    if needs_download || line.has_any(UNREACHABLE) {
        let what = match needs_download {
            true => {
                "the command must download something, and the sandbox has no network; run it once yourself first"
            }
            false => "the command tried to use the network, and the sandbox has only a loopback",
        };
        let asked_for = line.has_any(&["offline", "disabled"])
            && case.job.argv.iter().any(|word| word.to_string_lossy().contains("--offline"));
        return (!line.has_any(RESERVED) && !asked_for)
            .then(|| Denial { what: what.into(), grant: "--network host".into() });
    }
    if !line.has_any(REFUSED) {
        return None;
    }
    let port = loopback_ports(&line.text).find(|port| {
        !granted.contains(port) && case.listening.get_or_init(platform::listening_ports).contains(port)
    })?;
    let what = format!("a service of the host listens on port {port}, which the sandbox does not reach");
    Some(Denial { what, grant: format!("--port {port}") })
}

/// The first number after each loopback address: `localhost:80`, `('::1', 80)`, `host='localhost', port=80`.
fn loopback_ports(text: &str) -> impl Iterator<Item = u16> {
    LOOPBACK.iter().flat_map(|host| text.split(host).skip(1)).filter_map(|rest| {
        let rest = rest.trim_start_matches(|c| "'\")],:= ".contains(c));
        let rest = rest.strip_prefix("port").unwrap_or(rest).trim_start_matches([' ', '=']);
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    })
}
