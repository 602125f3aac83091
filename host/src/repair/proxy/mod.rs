//! The two proxies that the host runs on its loopback while a repairer's command is at work: one adds the
//! model's key, and one lets through a list of hosts. Both end with the attempt.

mod addresses;
mod hosts;
mod key;
mod mask;
mod server;
mod usage;

use std::error::Error;
use std::sync::{Arc, Mutex};

use mendgate_engine::HostGrant;

use self::hosts::HostsProxy;
use self::key::KeyProxy;
use self::server::Server;
use super::network::{KeyRoute, StandIn, Traffic};
use crate::http::causes;
use crate::sync::lock;

pub(super) const IS_BUILT: bool = true;
const MOST_FAILURES: usize = 8;

#[derive(Default)]
pub(super) struct Proxies {
    pub stand_in: Option<StandIn>,
    pub hosts_port: Option<u16>,
    server: Option<Server>,
    tally: Tally,
}

impl Proxies {
    pub fn start(hosts: &[HostGrant], route: Option<&KeyRoute>) -> Result<Self, String> {
        let mut proxies = Self::default();
        if !hosts.is_empty() || route.is_some() {
            proxies.serve(hosts, route).map_err(|error| causes(&*error))?;
        }
        Ok(proxies)
    }

    fn serve(&mut self, hosts: &[HostGrant], route: Option<&KeyRoute>) -> Result<(), Box<dyn Error>> {
        let server = self.server.insert(Server::start()?);
        if !hosts.is_empty() {
            let proxy = Arc::new(HostsProxy { list: hosts.to_vec(), tally: self.tally.clone() });
            self.hosts_port = Some(server.listen(move |request| proxy.clone().answer(request))?);
        }
        if let Some(route) = route {
            let proxy = Arc::new(KeyProxy::new(route.clone(), self.hosts_port, self.tally.clone())?);
            let key = proxy.stand_in.clone();
            let port = server.listen(move |request| proxy.clone().answer(request))?;
            self.stand_in = Some(StandIn { key, endpoint: route.endpoint.mirrored_at(port) });
        }
        Ok(())
    }

    /// The tokens of the replies that have ended.
    pub fn tokens(&self) -> u64 {
        lock(&self.tally.0).tokens
    }

    /// Ends every connection. The stand-in is worth nothing from here on.
    pub fn close(self) -> Traffic {
        // A reply that is cut off adds its tokens as it is dropped, so the server ends first.
        drop(self.server);
        std::mem::take(&mut lock(&self.tally.0))
    }
}

/// Where the proxies of one attempt write down what they saw.
#[derive(Clone, Default)]
struct Tally(Arc<Mutex<Traffic>>);

impl Tally {
    fn add_tokens(&self, tokens: u64) {
        let mut traffic = lock(&self.0);
        traffic.tokens = traffic.tokens.saturating_add(tokens);
    }

    fn add_failure(&self, failure: &str) {
        let failures = &mut lock(&self.0).failures;
        if !failures.iter().any(|known| known == failure) {
            // The latest are kept, since what a command tried last is most often what stopped it.
            failures.push(failure.to_owned());
            failures.drain(..failures.len().saturating_sub(MOST_FAILURES));
        }
    }
}

#[cfg(test)]
mod tests;
