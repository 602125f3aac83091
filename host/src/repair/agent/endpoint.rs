//! What an agent and the built-in model client share: a named endpoint, the key that it may get, and what
//! becomes of an attempt that its API cut short.

use std::fmt;

use mendgate_engine::{Bench, Change, Contract, Fault, Grants, HostGrant, codes};

use crate::grants::{allows_network, secrets};
use crate::repair::RepairContext;
use crate::variables::Variables;

/// The URL of a model's API. Its alphabet is so small that every parser finds the same host in it, and
/// that it needs no quoting in an agent's flags.
#[derive(Clone, Debug)]
pub(in crate::repair) struct Endpoint {
    /// The scheme and the authority, in lower case.
    pub origin: String,
    /// Empty, or from the first `/` on, with none at the end.
    pub path: String,
    host: String,
    pub port: u16,
}

impl Endpoint {
    pub fn parse(url: &str) -> Result<Self, Fault> {
        Self::split(url.trim()).ok_or_else(|| {
            // The message does not repeat the URL, since the part that is wrong may be a password.
            Fault::invalid(
                codes::BAD_ENDPOINT,
                "the endpoint is not a plain URL such as http://127.0.0.1:8080/v1; write it with `http://` or \
                 `https://` and no password or query, and name a key with `--repairer-env NAME`",
            )
        })
    }

    pub fn local_port(&self) -> Option<u16> {
        self.is_loopback().then_some(self.port)
    }

    fn split(url: &str) -> Option<Self> {
        let made_of =
            |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
        let (scheme, rest) = url.split_once("://")?;
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let scheme = scheme.to_lowercase();
        let authority = authority.to_lowercase();
        let usual = [("http", 80), ("https", 443)].into_iter().find(|(name, _)| *name == scheme)?.1;
        let (host, port) = match authority.rsplit_once(':').filter(|(_, port)| made_of(port, "")) {
            Some((host, port)) => (host, port.parse().ok()?),
            None => (authority.as_str(), usual),
        };
        let is_host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
            None => !host.is_empty() && made_of(host, ".-_"),
        };
        (is_host && made_of(path, "/.-_~%:@")).then(|| Self {
            origin: format!("{scheme}://{authority}"),
            path: path.trim_end_matches('/').to_owned(),
            host: host.to_owned(),
            port,
        })
    }

    pub fn is_loopback(&self) -> bool {
        ["localhost", "127.0.0.1", "[::1]"].contains(&self.host.as_str())
    }

    /// Whether what is sent to it crosses a network unencrypted.
    pub fn is_exposed(&self) -> bool {
        self.origin.starts_with("http:") && !self.is_loopback()
    }

    /// The same path on a port of this machine's loopback.
    #[cfg(feature = "proxy")]
    pub fn mirrored_at(&self, port: u16) -> Self {
        let host = "127.0.0.1".to_owned();
        Self { origin: format!("http://{host}:{port}"), path: self.path.clone(), host, port }
    }

    /// As `--repairer-host` takes it.
    pub fn host_and_port(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    fn is_listed_in(&self, grants: &Grants) -> bool {
        let host = HostGrant::parse(&self.host_and_port());
        self.is_loopback() && grants.ports.contains(&self.port)
            || host.is_some_and(|host| host.is_within(&grants.listed_hosts()))
    }

    /// Whether each of the operator's ceilings allows the repairer to reach it.
    pub fn is_under(&self, ceilings: &[Grants]) -> bool {
        ceilings.iter().all(|ceiling| allows_network(ceiling) || self.is_listed_in(ceiling))
    }

    /// The repairer's grants. If the operator's ceiling denies the network but allows this endpoint, its port on
    /// loopback or its host is added.
    pub fn grants(&self, context: &RepairContext<'_>) -> Result<Grants, Fault> {
        let mut grants = context.task.contract.repairer.grants.clone();
        if context.has_network(&grants) || self.is_listed_in(&grants) {
            return Ok(grants);
        }
        if !grants.hosts.is_empty() {
            let host = self.host_and_port();
            let message =
                format!("{self} is not among the repairer's hosts; `--repairer-host {host}` would allow it");
            return Err(Fault::invalid(codes::BAD_ENDPOINT, message));
        }
        if grants.network.is_none() && self.is_under(&context.ceilings) {
            match self.is_loopback() {
                true => grants.ports.push(self.port),
                false => grants.hosts.push(self.host_and_port()),
            }
            return Ok(grants);
        }
        Err(match grants.network {
            None => Fault::invalid(
                codes::GRANT_CEILING,
                format!(
                    "the operator's ceiling does not allow the repairer to reach {self}; ask the operator"
                ),
            ),
            Some(_) => Fault::invalid(
                codes::BAD_ENDPOINT,
                format!(
                    "the repairer's network is private, so it cannot reach {self}; give it that host with \
                     `--repairer-host {}`, or a port on loopback with `--port N`",
                    self.host_and_port()
                ),
            ),
        })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin, self.path)
    }
}

/// A variable that holds a credential.
#[derive(Clone)]
pub(in crate::repair) struct Key {
    pub name: String,
    pub value: String,
}

impl Key {
    /// `None` if the variable is unset or blank, as CI leaves a secret that it withholds.
    pub fn among(variables: &Variables, name: &str) -> Option<Self> {
        let value = variables.get(name)?.trim().to_owned();
        (!value.is_empty()).then(|| Self { name: name.to_owned(), value })
    }
}

/// The names of the variables that the repairer is granted and the gates are not.
pub(in crate::repair) fn own_variables(contract: &Contract) -> Vec<String> {
    contract.repairer.grants.env.iter().filter(|name| !contract.grants.env.contains(name)).cloned().collect()
}

/// The key that was named for the repairer alone. No other goes to an endpoint that is not the provider's.
pub(in crate::repair) fn named_key(context: &RepairContext<'_>) -> Result<Option<Key>, Fault> {
    let (names, variables) = (own_variables(&context.task.contract), context.variables);
    let secret = names.iter().filter(|name| !secrets(variables, std::slice::from_ref(name)).is_empty());
    let mut keys: Vec<Key> = secret.filter_map(|name| Key::among(variables, name)).collect();
    let is_named_so = |key: &Key| key.name.ends_with("KEY") || key.name.ends_with("TOKEN");
    if keys.iter().any(is_named_so) {
        keys.retain(is_named_so);
    }
    match keys.as_slice() {
        [first, second, ..] => Err(Fault::invalid(
            codes::BAD_ENDPOINT,
            format!(
                "both {} and {} could be the endpoint's key; name one with `--repairer-env`",
                first.name, second.name
            ),
        )),
        _ => Ok(keys.pop()),
    }
}

/// Refuses a name that an agent could take for a flag.
pub(in crate::repair) fn check_model_name(name: &str) -> Result<(), Fault> {
    if name.is_empty() || name.starts_with('-') || name.contains(|c: char| c.is_control() || c == '"') {
        return Err(Fault::invalid(
            codes::BAD_MODEL,
            format!("{name:?} is not a model's name; check `--model`"),
        ));
    }
    Ok(())
}

/// The code of the fault for what an API said.
pub(in crate::repair) fn fault_code(said: &str) -> &'static str {
    const LIMITS: [&str; 9] = [
        "usage limit",
        "rate limit",
        "ratelimit",
        "hit your limit",
        "limit reached",
        "too many requests",
        "(429)",
        "quota",
        "credit balance",
    ];
    let said = said.to_lowercase().replace('_', " ");
    if LIMITS.iter().any(|words| said.contains(words)) { codes::USAGE_LIMIT } else { codes::REPAIRER_SETUP }
}

/// Whether an edit that an API failure cut short is worth an attempt. A finished fix must not be lost, and
/// half of one must not be charged to the budget.
pub(in crate::repair) fn is_worth_judging(edit: &Change, bench: &mut dyn Bench) -> bool {
    !edit.is_empty() && bench.try_target(edit, None).is_ok_and(|run| run.is_some_and(|run| run.is_green()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_read_as_people_write_them() {
        for (url, shown, port, is_loopback) in [
            (" HTTP://LocalHost:8080/v1/ ", "http://localhost:8080/v1", 8080, true),
            ("http://[::1]:11434", "http://[::1]:11434", 11434, true),
            ("http://[::1]/v1", "http://[::1]/v1", 80, true),
            ("https://localhost.example/api/v1", "https://localhost.example/api/v1", 443, false),
        ] {
            let endpoint = Endpoint::parse(url).unwrap();
            assert_eq!(
                (&*endpoint.to_string(), endpoint.port, endpoint.is_loopback()),
                (shown, port, is_loopback)
            );
        }
    }

    #[test]
    fn a_url_that_two_parsers_could_read_apart_is_refused() {
        for url in [
            "localhost:8080",
            "ftp://localhost",
            "http://",
            "http://localhost:",
            "http://localhost:99999",
            "https://api.openai.com@a.example/v1",
            "https://api.openai.com:443@a.example",
            "https://a.example\\.localhost",
            "http://localhost#.a.example",
            "http://localhost/v1?key=1",
            "http://localhost/v1\",x=\"",
        ] {
            assert_eq!(Endpoint::parse(url).unwrap_err().code, "bad-endpoint", "{url}");
        }
    }
}
