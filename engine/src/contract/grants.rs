//! What a sandboxed command may reach and use.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::HostGrant;
use super::shorthand::{List, is_default, list};

/// What a command may reach beyond the project, the toolchains and a private loopback.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Grants {
    /// Paths to read.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<String>")]
    pub read: Vec<String>,
    /// Paths to read and write.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<String>")]
    pub write: Vec<String>,
    /// Names of environment variables to pass on.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<String>")]
    pub env: Vec<String>,
    /// TCP ports on the host's loopback.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<u16>")]
    pub ports: Vec<u16>,
    /// Unix sockets of the host.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<String>")]
    pub sockets: Vec<String>,
    /// Hosts, as `NAME` or `NAME:PORT`, to reach in place of the host's whole network. For the repairer alone.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<String>")]
    pub hosts: Vec<String>,
    /// Whether it has the host's whole network. If absent, only the repairer and the reviewer do.
    #[serde(skip_serializing_if = "is_default")]
    pub network: Option<bool>,
}

impl Grants {
    /// Adds all that `other` grants.
    pub fn extend(&mut self, other: &Self) {
        fn add<T: Clone + PartialEq>(ours: &mut Vec<T>, theirs: &[T]) {
            for item in theirs {
                if !ours.contains(item) {
                    ours.push(item.clone());
                }
            }
        }
        add(&mut self.read, &other.read);
        add(&mut self.write, &other.write);
        add(&mut self.env, &other.env);
        add(&mut self.ports, &other.ports);
        add(&mut self.sockets, &other.sockets);
        add(&mut self.hosts, &other.hosts);
        self.network = self.network.max(other.network);
    }

    /// The entries of `hosts`, without any that is malformed and so grants nothing.
    pub fn listed_hosts(&self) -> Vec<HostGrant> {
        self.hosts.iter().filter_map(|written| HostGrant::parse(written)).collect()
    }

    /// Whether a command with these grants can leave a mark that no revert undoes.
    pub fn reaches_outside(&self) -> bool {
        !(self.write.is_empty() && self.ports.is_empty() && self.sockets.is_empty() && self.hosts.is_empty())
            || self.network == Some(true)
    }

    /// Each grant in words, such as `read /opt/data`. Empty if nothing is granted beyond the default.
    pub fn describe(&self) -> Vec<String> {
        let named = [
            ("read", &self.read),
            ("write", &self.write),
            ("env", &self.env),
            ("socket", &self.sockets),
            ("host", &self.hosts),
        ];
        let named = named
            .into_iter()
            .flat_map(|(kind, items)| items.iter().map(move |item| format!("{kind} {item}")));
        let ports = self.ports.iter().map(|port| format!("port {port}"));
        let network = (self.network == Some(true)).then(|| "the host's network".to_owned());
        named.chain(ports).chain(network).collect()
    }
}

/// What a sandboxed command may use. The host chooses what is absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// Memory, in MiB.
    #[serde(skip_serializing_if = "is_default")]
    pub memory_mb: Option<u64>,
    /// Processes and threads.
    #[serde(skip_serializing_if = "is_default")]
    pub processes: Option<u64>,
    /// Files written, in MiB.
    #[serde(skip_serializing_if = "is_default")]
    pub disk_mb: Option<u64>,
    /// Output, in MiB.
    #[serde(skip_serializing_if = "is_default")]
    pub output_mb: Option<u64>,
    /// Fuel of a WASI gate.
    #[serde(skip_serializing_if = "is_default")]
    pub fuel: Option<u64>,
}

impl Limits {
    /// Takes over each limit that `other` sets.
    pub fn update(&mut self, other: &Self) {
        *self = self.combined(other, |ours, theirs| theirs.or(ours));
    }

    /// These limits, none of them above `most`.
    #[must_use]
    pub fn capped_by(&self, most: &Self) -> Self {
        self.combined(most, |ours, theirs| ours.into_iter().chain(theirs).min())
    }

    fn combined(&self, other: &Self, choose: fn(Option<u64>, Option<u64>) -> Option<u64>) -> Self {
        Self {
            memory_mb: choose(self.memory_mb, other.memory_mb),
            processes: choose(self.processes, other.processes),
            disk_mb: choose(self.disk_mb, other.disk_mb),
            output_mb: choose(self.output_mb, other.output_mb),
            fuel: choose(self.fuel, other.fuel),
        }
    }
}
