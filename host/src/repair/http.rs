//! The HTTP client that carries a key to a model's API.

use std::error::Error;
use std::time::Duration;

use super::agent::endpoint::Endpoint;

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) fn client_for(endpoint: &Endpoint) -> reqwest::ClientBuilder {
    // An embedder may have installed a provider of its own, which then stays.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, and builds in a fraction of aws-lc's time"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A redirect would carry `x-api-key` to another host.
    let mut client = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    if endpoint.is_loopback() {
        client = client.no_proxy();
    }
    if endpoint.origin.starts_with("http:") {
        // A machine with no certificates can still use a local server.
        client = client.tls_certs_only([]);
    }
    client
}

pub(super) fn causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
