//! What a repairer's command reaches: the host's network, a list of hosts or neither, and its model by way of
//! the key proxy.

use std::net::IpAddr;

use mendgate_engine::{Fault, Grants, HostGrant, codes};
use mendgate_sandbox::{CERTIFICATE_VARIABLES, Network};

use super::RepairContext;
use super::agent::endpoint::{Endpoint, Key};
use super::proxy::{self, Proxies};
use crate::exec::AgentCommand;
use crate::level::SandboxLevel;
use crate::variables::Variables;

const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
const NO_PROXY_VARIABLES: [&str; 2] = ["NO_PROXY", "no_proxy"];

/// A key that stays in the host, and the one endpoint that gets it.
#[derive(Clone)]
pub(super) struct KeyRoute {
    pub key: Key,
    pub endpoint: Endpoint,
    pub way: Way,
}

/// How the key proxy reaches its endpoint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Direct,
    /// Through the list of hosts, which checks the address that the name leads to.
    ByHosts,
    /// The operator's ceiling does not allow it.
    Barred,
}

/// What an agent gets for one attempt in place of a [`KeyRoute`].
#[derive(Clone)]
pub(super) struct StandIn {
    pub key: String,
    pub endpoint: Endpoint,
}

/// What the proxies saw of one attempt.
#[derive(Default)]
pub(super) struct Traffic {
    pub tokens: u64,
    /// What they refused or could not reach, each with its next step.
    pub failures: Vec<String>,
}

impl Traffic {
    pub fn remark(&self) -> Option<String> {
        (!self.failures.is_empty()).then(|| format!("The proxy reports: {}.", self.failures.join(". Also, ")))
    }
}

pub(super) struct RepairerNetwork {
    pub grants: mendgate_sandbox::Grants,
    hosts: Vec<HostGrant>,
    pub is_sandboxed: bool,
}

impl RepairerNetwork {
    pub fn new(asked: &Grants, context: &RepairContext<'_>) -> Result<Self, Fault> {
        let session = context.session()?;
        let is_sandboxed = session.sandboxed.level() != SandboxLevel::None;
        let hosts = asked.listed_hosts();
        let mut asked = asked.clone();
        if !hosts.is_empty() {
            let cannot = |why: &str| {
                Fault::invalid(
                    codes::BAD_GRANT,
                    format!("the repairer cannot be held to a list of hosts: {why}"),
                )
            };
            if !proxy::IS_BUILT {
                return Err(cannot("this build has no proxy; turn on the feature `proxy`"));
            }
            if !is_sandboxed {
                return Err(cannot(
                    "there is no sandbox; drop `--no-sandbox`, or say `--repairer-network host`",
                ));
            }
            asked.network = Some(false);
            // Tools skip the proxy for loopback, where their own servers are, so these go by the port bridge.
            asked.ports.extend(hosts.iter().filter(|host| is_loopback(host)).flat_map(HostGrant::ports));
        }
        let mut grants = session.granted_paths.resolve(&asked, context.has_network(&asked));
        if !hosts.is_empty() {
            // The tunnel carries TLS unopened, so the command needs the certificates that the host trusts.
            for name in CERTIFICATE_VARIABLES {
                let path = std::env::var_os(name).map(std::path::PathBuf::from);
                if let Some(path) = path.filter(|path| path.is_absolute() && path.is_file()) {
                    grants.env.push((*name).to_owned());
                    grants.read.push(path);
                }
            }
        }
        Ok(Self { grants, hosts, is_sandboxed })
    }

    /// For the plan. `safer` is the flag that would narrow the host's network and leave the repairer its model.
    pub fn in_words(&self, safer: &str) -> String {
        match self.grants.network {
            _ if !self.is_sandboxed => "with the host's network".to_owned(),
            Network::Host => format!("with the host's network (`{safer}` would be safer)"),
            _ if self.hosts.is_empty() => "without the host's network".to_owned(),
            _ => {
                let hosts: Vec<String> = self.hosts.iter().map(HostGrant::to_string).collect();
                format!("with {} in place of the host's network", hosts.join(" and "))
            }
        }
    }

    /// Starts the proxies of one attempt, if it needs any.
    pub fn open(&self, route: Option<&KeyRoute>) -> Result<Proxies, Fault> {
        Proxies::start(&self.hosts, route).map_err(|cause| {
            let message = format!(
                "cannot start the repairer's proxy: {cause}\nhint: mend that, then `mendgate resume`"
            );
            Fault::new(codes::REPAIRER_SETUP, message)
        })
    }

    /// Gives `command` its grants, and the ports and variables that lead to `proxies`.
    pub fn connect(&self, command: &mut AgentCommand<'_>, proxies: &Proxies) {
        command.grants = self.grants.clone();
        let key_port = proxies.stand_in.as_ref().map(|stand_in| stand_in.endpoint.port);
        let opened: Vec<u16> = key_port.into_iter().chain(proxies.hosts_port).collect();
        if opened.is_empty() {
            return;
        }
        let mut unproxied = "localhost,127.0.0.1,::1".to_owned();
        match &mut command.grants.network {
            Network::Services { ports, .. } => ports.extend(opened),
            network @ Network::Private => *network = Network::Services { ports: opened, sockets: Vec::new() },
            // The command inherits the user's proxy settings, and that proxy cannot reach this loopback.
            Network::Host => {
                match NO_PROXY_VARIABLES.into_iter().find_map(|name| Key::among(&Variables::default(), name))
                {
                    Some(all) if all.value == "*" => unproxied = all.value,
                    Some(some) => unproxied = format!("{},{unproxied}", some.value),
                    None => {}
                }
            }
        }
        let mut set = |name: &str, value: &str| command.env.push((name.to_owned(), value.to_owned()));
        NO_PROXY_VARIABLES.iter().for_each(|name| set(name, &unproxied));
        if let Some(port) = proxies.hosts_port {
            PROXY_VARIABLES.iter().for_each(|name| set(name, &format!("http://127.0.0.1:{port}")));
            // Node's own client ignores those without this.
            set("NODE_USE_ENV_PROXY", "1");
            // The sandbox tells Cargo that it is offline wherever the host's network is withheld.
            set(
                "CARGO_NET_OFFLINE",
                &std::env::var("CARGO_NET_OFFLINE").unwrap_or_else(|_| "false".to_owned()),
            );
        }
    }

    /// The sandbox's `denial`, which names a gate's flag, with the repairer's in its place.
    pub fn reworded(&self, denial: Option<String>) -> Option<String> {
        let for_repairer = match self.hosts.is_empty() {
            true => "`--repairer-host NAME`",
            false => {
                "its hosts are reached only through HTTPS_PROXY and HTTP_PROXY, so `--repairer-network host`"
            }
        };
        denial.map(|denial| denial.replace("`--network host`", for_repairer))
    }
}

fn is_loopback(host: &HostGrant) -> bool {
    let is_bridged = |address: IpAddr| {
        address == std::net::Ipv4Addr::LOCALHOST || address == std::net::Ipv6Addr::LOCALHOST
    };
    host.name == "localhost" || host.name.parse().is_ok_and(is_bridged)
}
