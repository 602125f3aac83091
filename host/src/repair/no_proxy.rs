//! Takes the place of `proxy` in a build without that feature. There an agent holds its key, as the plan says,
//! and a list of hosts is refused.

use mendgate_engine::HostGrant;

use super::network::{KeyRoute, StandIn, Traffic};

pub(super) const IS_BUILT: bool = false;

#[derive(Default)]
pub(super) struct Proxies {
    pub stand_in: Option<StandIn>,
    pub hosts_port: Option<u16>,
}

impl Proxies {
    pub fn start(hosts: &[HostGrant], route: Option<&KeyRoute>) -> Result<Self, String> {
        let is_needless = hosts.is_empty() && route.is_none();
        is_needless.then(Self::default).ok_or_else(|| "this build lacks the feature `proxy`".to_owned())
    }

    pub fn tokens(&self) -> u64 {
        0
    }

    pub fn close(self) -> Traffic {
        Traffic::default()
    }
}
