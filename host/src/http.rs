//! The HTTP client that carries a key to a model's API, or a login to a registry.

use std::error::Error;
use std::time::Duration;

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// A client for the server at `origin`, which follows no redirect.
pub(crate) fn client_for(origin: &str, is_loopback: bool) -> reqwest::ClientBuilder {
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
    if is_loopback {
        client = client.no_proxy();
    }
    if origin.starts_with("http:") {
        // A machine with no certificates can still use a local server.
        client = client.tls_certs_only([]);
    }
    client
}

pub(crate) fn causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
