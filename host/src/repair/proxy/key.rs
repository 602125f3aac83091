//! The reverse proxy that takes an agent's stand-in and sends the real key to one endpoint.

use std::error::Error;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use hyper::body::{Body, Bytes, Frame};
use hyper::header::{
    ACCEPT_ENCODING, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderMap, HeaderValue, LOCATION,
};
use hyper::{Method, StatusCode, Uri};
use mendgate_files::read_trusted;
use reqwest::{Certificate, Url};
use subtle::ConstantTimeEq;

use super::Tally;
use super::mask::Mask;
use super::server::{Request, Response, drop_hop_headers};
use super::usage::Meter;
use crate::http::{causes, client_for};
use crate::repair::network::{KeyRoute, Way};

/// A shorter key may be a word, such as `not-needed`, that a model could write in earnest.
const SHORTEST_MASKED_IN_REPLIES: usize = 16;
const SHORTEST_MASKED_IN_ERRORS: usize = 8;

pub(super) struct KeyProxy {
    pub stand_in: String,
    route: KeyRoute,
    client: reqwest::Client,
    tally: Tally,
}

impl KeyProxy {
    pub fn new(route: KeyRoute, hosts_port: Option<u16>, tally: Tally) -> Result<Self, Box<dyn Error>> {
        if HeaderValue::from_str(&route.key.value).is_err() {
            return Err(format!("{} has a line break or a control character in it", route.key.name).into());
        }
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| error.to_string())?;
        let mut client = client_for(&route.endpoint.origin, route.endpoint.is_loopback())
            .tls_certs_merge(agents_certificates());
        if let Some(port) = hosts_port.filter(|_| route.way == Way::ByHosts) {
            client = client.proxy(reqwest::Proxy::all(format!("http://127.0.0.1:{port}"))?);
        }
        let stand_in = format!("mendgate-stand-in-{:032x}", u128::from_le_bytes(random));
        Ok(Self { stand_in, client: client.build()?, route, tally })
    }

    pub async fn answer(self: Arc<Self>, request: Request) -> Response {
        let endpoint = &self.route.endpoint;
        let (head, body) = request.into_parts();
        let mut headers = head.headers;
        drop_hop_headers(&mut headers);
        let Some(mut url) = self.destination(&head.uri) else {
            return refusal(StatusCode::NOT_FOUND, "the key proxy serves only paths under the model's API");
        };
        let is_in_headers = self.swap_in_headers(&mut headers);
        if !self.swap_in_query(&mut url) && !is_in_headers {
            return refusal(
                StatusCode::UNAUTHORIZED,
                "the request lacks this attempt's stand-in for the key",
            );
        }
        if ![Method::GET, Method::HEAD, Method::POST].contains(&head.method) {
            return refusal(StatusCode::METHOD_NOT_ALLOWED, "the key proxy passes only GET, HEAD and POST");
        }
        if self.route.way == Way::Barred {
            let why = format!(
                "the operator's ceiling does not allow the repairer to reach {endpoint}; ask the operator"
            );
            return self.failure(StatusCode::FORBIDDEN, &why);
        }
        headers.remove(HOST);
        // A compressed reply could be neither counted nor searched for the key.
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let mut onward = self.client.request(head.method, url).headers(headers);
        if !body.is_end_stream() {
            onward = onward.body(reqwest::Body::wrap(body));
        }
        match onward.send().await {
            Ok(reply) if reply.status().is_redirection() && reply.headers().contains_key(LOCATION) => {
                let why =
                    format!("{endpoint} redirects, and the key is sent nowhere else; name the API's own URL");
                self.failure(StatusCode::FORBIDDEN, &why)
            }
            Ok(reply) => self.relay(reply.into()),
            Err(error) => {
                // The URL may hold the key.
                let why = format!("{endpoint} cannot be reached ({})", causes(&error.without_url()));
                self.failure(StatusCode::BAD_GATEWAY, &why)
            }
        }
    }

    /// The URL at the endpoint. A request chooses its path and query, and never its host.
    fn destination(&self, asked: &Uri) -> Option<Url> {
        let endpoint = &self.route.endpoint;
        let mut url = Url::parse(&endpoint.origin).ok()?;
        // This resolves `..` in each of its spellings, so the check is of the path that will be sent.
        url.set_path(asked.path());
        url.set_query(asked.query());
        // Some agents take the base URL without its version, and add their own paths to that.
        let rest = url.path().strip_prefix(endpoint.path.strip_suffix("/v1").unwrap_or(&endpoint.path))?;
        // A server that decodes `..%2F` before it routes would climb out all the same.
        let climbs = rest.to_ascii_lowercase().replace("%2e", ".").contains("..");
        ((rest.is_empty() || rest.starts_with('/')) && !climbs).then_some(url)
    }

    fn is_stand_in(&self, text: &str) -> bool {
        text.as_bytes().ct_eq(self.stand_in.as_bytes()).into()
    }

    /// Puts the key only where an API expects one. From any other header, an error message could quote it back.
    fn swap_in_headers(&self, headers: &mut HeaderMap) -> bool {
        let mut found = false;
        for (name, value) in headers.iter_mut() {
            let text = value.to_str().unwrap_or_default();
            let (scheme, token) = text.split_at(text.find(' ').map_or(0, |space| space + 1));
            let is_for_keys = name == AUTHORIZATION || name.as_str().ends_with("api-key");
            let is_plain = scheme.is_empty() || scheme.eq_ignore_ascii_case("bearer ");
            if is_for_keys
                && is_plain
                && self.is_stand_in(token)
                && let Ok(real) = HeaderValue::from_str(&format!("{scheme}{}", self.route.key.value))
            {
                *value = real;
                value.set_sensitive(true);
                found = true;
            }
        }
        found
    }

    /// Gemini's clients may send the key as `?key=`.
    fn swap_in_query(&self, url: &mut Url) -> bool {
        let (keys, others): (Vec<_>, Vec<_>) = url
            .query_pairs()
            .into_owned()
            .partition(|(name, value)| name == "key" && self.is_stand_in(value));
        if !keys.is_empty() {
            url.query_pairs_mut().clear().extend_pairs(others).append_pair("key", &self.route.key.value);
        }
        !keys.is_empty()
    }

    fn relay(&self, reply: Response) -> Response {
        let (mut head, body) = reply.into_parts();
        drop_hop_headers(&mut head.headers);
        // Masking changes the length.
        head.headers.remove(CONTENT_LENGTH);
        let key = &self.route.key.value;
        let shortest =
            if head.status.is_success() { SHORTEST_MASKED_IN_REPLIES } else { SHORTEST_MASKED_IN_ERRORS };
        let mask = (key.len() >= shortest).then(|| Mask::new(key, &self.stand_in));
        for value in head.headers.values_mut() {
            if mask.is_some() && String::from_utf8_lossy(value.as_bytes()).contains(key) {
                *value = HeaderValue::from_static("masked");
            }
        }
        let kind = head.headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        let meter = Meter::new(kind.to_ascii_lowercase().starts_with("text/event-stream"));
        let relayed = Relayed { body: Some(body), mask, meter, tally: self.tally.clone() };
        let mut response = Response::new(reqwest::Body::wrap(relayed));
        *response.status_mut() = head.status;
        *response.headers_mut() = head.headers;
        response
    }

    /// A refusal that the user should hear of, whatever the agent makes of it.
    fn failure(&self, status: StatusCode, why: &str) -> Response {
        self.tally.add_failure(why);
        refusal(status, why)
    }
}

/// The authorities that the user has told Node and Python to trust. The agent would have, and the proxy speaks
/// for it.
fn agents_certificates() -> impl Iterator<Item = Certificate> {
    const MOST_BYTES: usize = 16 << 20;
    let files = ["NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"].into_iter().filter_map(std::env::var_os);
    // A relative path would lead into the project.
    let files = files.map(PathBuf::from).filter(|path| path.is_absolute());
    files
        .filter_map(|path| Certificate::from_pem_bundle(&read_trusted(&path, MOST_BYTES).ok()?).ok())
        .flatten()
}

/// An error in the shape that the providers' clients all read.
fn refusal(status: StatusCode, why: &str) -> Response {
    let error = serde_json::json!({"type": "error", "error": {"type": "proxy_error", "message": format!("mendgate: {why}")}});
    let mut response = Response::new(error.to_string().into());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// A reply's body, passed on piece by piece as it arrives.
struct Relayed {
    /// `None` once it has ended.
    body: Option<reqwest::Body>,
    mask: Option<Mask>,
    meter: Meter,
    tally: Tally,
}

impl Body for Relayed {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let this = self.get_mut();
        while let Some(body) = &mut this.body {
            let piece = match ready!(Pin::new(body).poll_frame(context)).transpose()? {
                Some(frame) => {
                    let piece = frame.into_data().unwrap_or_default();
                    this.meter.read(&piece);
                    match &mut this.mask {
                        Some(mask) => mask.pass(&piece).into(),
                        None => piece,
                    }
                }
                None => {
                    this.body = None;
                    Bytes::from(this.mask.take().map(Mask::finish).unwrap_or_default())
                }
            };
            if !piece.is_empty() {
                return Poll::Ready(Some(Ok(Frame::data(piece))));
            }
        }
        Poll::Ready(None)
    }
}

impl Drop for Relayed {
    fn drop(&mut self) {
        self.tally.add_tokens(self.meter.finish());
    }
}
