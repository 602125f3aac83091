//! The forward proxy for a repairer's list of hosts: `CONNECT`, which it does not look into, and plain HTTP.

use std::error::Error;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use hyper::ext::ReasonPhrase;
use hyper::header::HOST;
use hyper::{Method, StatusCode};
use hyper_util::rt::TokioIo;
use mendgate_engine::HostGrant;
use tokio::net::{TcpStream, lookup_host};

use super::server::{Request, Response, drop_hop_headers};
use super::{Tally, addresses};
use crate::http::{CONNECT_TIMEOUT, causes};

/// For an address that has others after it, as an IPv6 one may on a network that drops IPv6.
const SHORT_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct HostsProxy {
    pub list: Vec<HostGrant>,
    pub tally: Tally,
}

type Refusal = (StatusCode, String);

impl HostsProxy {
    pub async fn answer(self: Arc<Self>, request: Request) -> Response {
        self.pass(request).await.unwrap_or_else(|(status, why)| {
            self.tally.add_failure(&why);
            let mut response = Response::new(format!("mendgate: {why}\n").into());
            *response.status_mut() = status;
            // Of a refused tunnel, many clients show the status line alone.
            if let Ok(reason) = ReasonPhrase::try_from(why) {
                response.extensions_mut().insert(reason);
            }
            response
        })
    }

    async fn pass(&self, request: Request) -> Result<Response, Refusal> {
        let is_tunnel = request.method() == Method::CONNECT;
        let uri = request.uri();
        let port = uri.port_u16().or((!is_tunnel).then_some(80));
        let asked = uri.host().zip(port).filter(|_| is_tunnel || uri.scheme_str() == Some("http"));
        let Some((host, port)) =
            asked.and_then(|(name, port)| Some((HostGrant::parse(&format!("{name}:{port}"))?, port)))
        else {
            let why =
                "a request to the proxy named no plain host; it takes `CONNECT NAME:PORT` and `http://` URLs";
            return Err((StatusCode::BAD_REQUEST, why.to_owned()));
        };
        let stream = self.dial(&host, port).await?;
        if is_tunnel {
            tokio::spawn(tunnel(request, stream));
            return Ok(Response::default());
        }
        forward(request, stream).await.map_err(|error| unreachable(&host, &*error))
    }

    async fn dial(&self, host: &HostGrant, port: u16) -> Result<TcpStream, Refusal> {
        // A name that is not listed is not even looked up, since a lookup carries the name out.
        if !host.is_within(&self.list) {
            let why = format!("the repairer may not reach {host}; `--repairer-host {host}` would allow it");
            return Err((StatusCode::FORBIDDEN, why));
        }
        // The addresses that are checked are the ones dialled: a second lookup could answer otherwise.
        let found =
            lookup_host((host.name.as_str(), port)).await.map_err(|error| unreachable(host, &error))?;
        let admitted =
            addresses::admit(&host.name, &Vec::from_iter(found), &self.list, is_own).map_err(|address| {
                let why = format!(
                    "{host} leads to a local or private address; `--repairer-host {address}` would allow it"
                );
                (StatusCode::FORBIDDEN, why)
            })?;
        let mut failure = io::Error::other("it has no address");
        for address in &admitted {
            let time = if admitted.last() == Some(address) { CONNECT_TIMEOUT } else { SHORT_TIMEOUT };
            match tokio::time::timeout(time, TcpStream::connect(*address)).await {
                Ok(Ok(stream)) => {
                    drop(stream.set_nodelay(true));
                    return Ok(stream);
                }
                Ok(Err(error)) => failure = error,
                Err(_) => failure = io::ErrorKind::TimedOut.into(),
            }
        }
        Err(unreachable(host, &failure))
    }
}

fn unreachable(host: &HostGrant, error: &dyn Error) -> Refusal {
    (StatusCode::BAD_GATEWAY, format!("{host} is allowed, but cannot be reached ({})", causes(error)))
}

/// Whether one of this machine's interfaces has `address`. The kernel would then send to it from that same
/// address. Connecting a datagram socket asks which it would use, and sends nothing.
fn is_own(address: SocketAddr) -> bool {
    let any: IpAddr =
        if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let source =
        UdpSocket::bind((any, 0)).and_then(|socket| socket.connect(address).and(socket.local_addr()));
    source.is_ok_and(|source| source.ip() == address.ip())
}

async fn tunnel(mut request: Request, mut outside: TcpStream) {
    if let Ok(inside) = hyper::upgrade::on(&mut request).await {
        drop(tokio::io::copy_bidirectional(&mut TokioIo::new(inside), &mut outside).await);
    }
}

async fn forward(mut request: Request, outside: TcpStream) -> Result<Response, Box<dyn Error + Send + Sync>> {
    let uri = request.uri().clone();
    drop_hop_headers(request.headers_mut());
    // A server with many sites goes by this header, so it names the host that was checked.
    let authority = uri.authority().and_then(|authority| authority.as_str().rsplit('@').next());
    request.headers_mut().insert(HOST, authority.unwrap_or_default().parse()?);
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    *request.uri_mut() = format!("{}{query}", uri.path()).parse()?;
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(outside)).await?;
    tokio::spawn(connection);
    let mut response = sender.send_request(request).await?;
    drop_hop_headers(response.headers_mut());
    Ok(response.map(reqwest::Body::wrap))
}
