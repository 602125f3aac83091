//! The part of the OCI distribution protocol that pulls a manifest and a blob by their digests.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use mendgate_engine::{Cancel, Fault, HostGrant, codes, digest};
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, LOCATION, WWW_AUTHENTICATE};
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};
use serde::Deserialize;

use super::login::{self, Login};
use super::{Download, Reference, manifest};
use crate::http::{causes, client_for};

/// What the distribution specification asks every client to accept.
const MAX_MANIFEST_BYTES: usize = 4 << 20;
const MAX_TOKEN_BYTES: usize = 1 << 20;
const MAX_REDIRECTS: usize = 5;
const MAX_SILENCE: Duration = Duration::from_secs(30);
const MAX_TIME: Duration = Duration::from_secs(300);
/// The waits before a busy registry is asked again.
const RETRIES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
                              application/vnd.docker.distribution.manifest.v2+json";

/// It has a thread of its own, since the caller's may already be driving a runtime.
pub(super) fn download(reference: &Reference, cancel: &Cancel) -> Result<Download, Fault> {
    let pull = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Fault::new(codes::THREAD, error))?;
        let pulled = runtime.block_on(within(MAX_TIME, cancel, Session::pull(reference)));
        // Dropping it would wait for a name lookup that hangs.
        runtime.shutdown_background();
        pulled
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, pull);
        let thread = thread.map_err(|error| Fault::new(codes::THREAD, error))?;
        thread.join().map_err(|_| Fault::new(codes::PANIC, "the download's thread panicked"))?
    })
}

async fn within<T>(
    most: Duration,
    cancel: &Cancel,
    work: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Fault> {
    let (began, mut work) = (Instant::now(), std::pin::pin!(work));
    while began.elapsed() < most {
        if cancel.is_cancelled() {
            return Err(Fault::cancelled());
        }
        if let Ok(done) = tokio::time::timeout(Duration::from_millis(100), &mut work).await {
            return done;
        }
    }
    Err(unavailable(format!("it took more than {} s", most.as_secs())))
}

struct Session<'a> {
    reference: &'a Reference,
    /// Ends in `/v2/NAME/`.
    repository: Url,
    /// The header for the registry itself, once it has asked for one.
    authorization: Option<String>,
    /// What to tell a person about the login if the registry refuses.
    login_note: String,
}

impl<'a> Session<'a> {
    async fn pull(reference: &'a Reference) -> Result<Download, Fault> {
        let mut session = Self {
            reference,
            repository: repository_url(reference)?,
            authorization: None,
            login_note: "it asked for no login".to_owned(),
        };
        let manifest = session.content("manifest", &reference.digest, MAX_MANIFEST_BYTES).await?;
        let layer = manifest::component(&manifest).map_err(refused)?;
        let policy = session.content("blob", &layer.digest, layer.size).await?;
        Ok(Download { manifest, policy })
    }

    /// The manifest or blob with this digest.
    async fn content(&mut self, kind: &str, wanted: &str, most: usize) -> Result<Vec<u8>, Fault> {
        let path = format!("{kind}s/sha256:{wanted}");
        let mut response = self.get(&path).await?;
        // So a server on loopback says that it speaks TLS.
        if response.status() == StatusCode::BAD_REQUEST
            && self.repository.scheme() == "http"
            && self.repository.set_scheme("https").is_ok()
        {
            response = self.get(&path).await?;
        }
        // The store that a blob is redirected to is not the registry, and has no claim to the login.
        if response.status() == StatusCode::UNAUTHORIZED && self.is_registrys(response.url()) {
            self.authorization = self.answer_challenge(&response).await?;
            response = self.get(&path).await?;
        }
        let bytes = body(self.accepted(response, kind)?, kind, most).await?;
        match digest(&bytes) {
            found if found == wanted => Ok(bytes),
            found => Err(refused(format!(
                "the {kind} that was sent has sha256 {found}, and not {wanted}\n\
                 hint: the registry or something on the way has changed it; publish it again"
            ))),
        }
    }

    async fn get(&self, path: &str) -> Result<Response, Fault> {
        let mut url = self.next_url(&self.repository, path)?;
        for _ in 0..=MAX_REDIRECTS {
            let mut request = client(&url)?.get(url.clone()).header(ACCEPT, MANIFEST_TYPES);
            if let Some(header) = self.authorization.as_ref().filter(|_| self.is_registrys(&url)) {
                request = request.header(AUTHORIZATION, header);
            }
            let response = send(request).await?;
            match response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) {
                Some(next) => url = self.next_url(&url, next.to_str().unwrap_or_default())?,
                None => return Ok(response),
            }
        }
        Err(refused(format!("the registry redirects more than {MAX_REDIRECTS} times")))
    }

    fn is_registrys(&self, url: &Url) -> bool {
        url.origin() == self.repository.origin()
    }

    fn next_url(&self, from: &Url, to: &str) -> Result<Url, Fault> {
        let url = from.join(to).map_err(|_| refused("the registry names an address that is no URL"))?;
        if may_follow(&self.repository, &url) {
            return Ok(url);
        }
        Err(refused(format!(
            "the registry leads to {}, and is followed only over HTTPS, and to this machine only from this machine",
            url.origin().ascii_serialization()
        )))
    }

    /// The header that meets the challenge in `response`. The login is read here, and so only if it is asked for.
    async fn answer_challenge(&mut self, response: &Response) -> Result<Option<String>, Fault> {
        let headers = response.headers().get_all(WWW_AUTHENTICATE).iter();
        let mut challenges =
            headers.filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok()).flatten();
        let bearer = challenges.find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        // A public repository needs no login, so one that cannot be read matters only if the registry refuses.
        let login = login::find(&self.reference.registry).await;
        self.login_note = login.as_ref().map_or_else(Clone::clone, |_| "it refused your login".to_owned());
        let Some(bearer) = bearer else { return Ok(login.ok().as_ref().and_then(basic)) };
        let parameter = |name: &str| {
            let found = bearer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped()).unwrap_or_default()
        };
        let realm = self.next_url(&self.repository, &parameter("realm"))?;
        Ok(Some(format!("Bearer {}", self.token(realm, &parameter("service"), login.ok()).await?)))
    }

    /// Asks for the right to pull this repository, whatever scope the registry named.
    async fn token(&self, mut realm: Url, service: &str, login: Option<Login>) -> Result<String, Fault> {
        #[derive(Deserialize)]
        struct Granted {
            token: Option<String>,
            access_token: Option<String>,
        }

        let (client, endpoint) = (client(&realm)?, realm.clone());
        let scope = format!("repository:{}:pull", self.reference.name);
        realm.query_pairs_mut().extend_pairs([("service", service), ("scope", &scope)]);
        let request = match &login {
            Some(Login::IdentityToken(token)) => {
                let form =
                    [("grant_type", "refresh_token"), ("client_id", "mendgate"), ("refresh_token", token)];
                realm.query_pairs_mut().extend_pairs(form);
                let request = client.post(endpoint).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
                request.body(realm.query().unwrap_or_default().to_owned())
            }
            _ => match login.as_ref().and_then(basic) {
                Some(header) => client.get(realm).header(AUTHORIZATION, header),
                None => client.get(realm),
            },
        };
        let answer = body(self.accepted(send(request).await?, "token")?, "token", MAX_TOKEN_BYTES).await?;
        let granted = serde_json::from_slice(&answer).ok();
        let token = granted.and_then(|Granted { token, access_token }| {
            token.into_iter().chain(access_token).find(|token| !token.is_empty())
        });
        token.ok_or_else(|| refused("the registry's token service gave no token"))
    }

    /// The body of a refusal is not quoted, since it may repeat what was sent.
    fn accepted(&self, response: Response, kind: &str) -> Result<Response, Fault> {
        let (status, Reference { registry, name, .. }) = (response.status(), self.reference);
        let answered = format!("the request for the {kind} was answered with {status}");
        Err(match status {
            StatusCode::OK => return Ok(response),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => refused(format!(
                "{answered}, and {}\nhint: check the name, and log in with `oras login {registry}`",
                self.login_note
            )),
            StatusCode::NOT_FOUND => refused(format!(
                "{answered}\nhint: check the name, and that the digest is the manifest's and not the file's; \
                 `oras resolve {registry}/{name}:TAG` prints it"
            )),
            _ if is_busy(status) => unavailable(answered),
            _ => refused(answered),
        })
    }
}

fn repository_url(Reference { registry, name, .. }: &Reference) -> Result<Url, Fault> {
    let scheme = if registry.is_loopback() { "http" } else { "https" };
    let host = match registry.to_string() {
        _ if login::is_docker_hub(&registry.name) => "registry-1.docker.io".to_owned(),
        address if registry.port.is_none() && address.contains(':') => format!("[{address}]"),
        host => host,
    };
    Url::parse(&format!("{scheme}://{host}/v2/{name}/")).map_err(refused)
}

fn is_loopback(url: &Url) -> bool {
    url.host_str().and_then(HostGrant::parse).is_some_and(|host| host.is_loopback())
}

/// Whether a registry may send its client to `url`, for a token or a blob.
fn may_follow(registry: &Url, url: &Url) -> bool {
    match url.scheme() {
        "http" | "https" if is_loopback(url) => is_loopback(registry),
        scheme => scheme == "https",
    }
}

fn basic(login: &Login) -> Option<String> {
    match login {
        Login::Password { user, password } => {
            Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
        }
        Login::IdentityToken(_) => None,
    }
}

fn client(url: &Url) -> Result<Client, Fault> {
    let client = client_for(url.as_str(), is_loopback(url)).read_timeout(MAX_SILENCE).no_gzip();
    client.user_agent(concat!("mendgate/", env!("CARGO_PKG_VERSION"))).build().map_err(unreachable)
}

fn is_busy(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}

async fn send(request: RequestBuilder) -> Result<Response, Fault> {
    for (wait, copy) in RETRIES.into_iter().zip(std::iter::from_fn(|| request.try_clone())) {
        match copy.send().await.map_err(unreachable)? {
            response if is_busy(response.status()) => tokio::time::sleep(wait).await,
            response => return Ok(response),
        }
    }
    request.send().await.map_err(unreachable)
}

async fn body(mut response: Response, kind: &str, most: usize) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        if bytes.len() + chunk.len() > most {
            return Err(refused(format!("the {kind} that was sent has more than {most} bytes")));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// Trying again will not help.
fn refused(why: impl std::fmt::Display) -> Fault {
    Fault::invalid(codes::REGISTRY, why)
}

/// Trying again may help.
fn unavailable(why: String) -> Fault {
    let hint =
        "check the network and try again; a policy that was fetched once is in the cache, and needs none";
    Fault::new(codes::REGISTRY, format!("{why}\nhint: {hint}"))
}

/// A blob's URL may be signed, so only its origin is told.
fn unreachable(error: reqwest::Error) -> Fault {
    let place = error.url().map(|url| format!("{}: ", url.origin().ascii_serialization()));
    unavailable(place.unwrap_or_default() + &causes(&error.without_url()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_and_this_machine_are_only_for_a_registry_on_this_machine() {
        let url = |text| Url::parse(text).unwrap();
        let of = |registry: &str| {
            let written = format!("oci://{registry}/a/b@sha256:{}", "0".repeat(64));
            repository_url(&Reference::parse(&written).unwrap()).unwrap()
        };
        assert_eq!(of("r.example").as_str(), "https://r.example/v2/a/b/");
        assert_eq!(of("r.example:80").scheme(), "https");
        assert_eq!(of("docker.io").host_str(), Some("registry-1.docker.io"));
        assert_eq!(of("[::1]").as_str(), "http://[::1]/v2/a/b/");
        for (registry, next, is_followed) in [
            ("r.example", "https://store.example/blob", true),
            ("r.example", "http://r.example/blob", false),
            ("r.example", "https://localhost/blob", false),
            ("r.example", "https://127.1/blob", false),
            ("r.example", "https://[::ffff:127.0.0.1]/blob", false),
            ("localhost:5000", "http://127.0.0.1:9000/blob", true),
            ("localhost:5000", "http://store.example/blob", false),
            ("localhost:5000", "file:///blob", false),
        ] {
            assert_eq!(may_follow(&of(registry), &url(next)), is_followed, "{registry} to {next}");
        }
    }

    #[tokio::test]
    async fn a_download_ends_at_its_time_limit_or_on_a_signal() {
        let (cancel, endless) = (Cancel::default(), std::future::pending::<Result<(), Fault>>);
        let late = within(Duration::from_millis(1), &cancel, endless()).await.unwrap_err();
        assert!(late.message.contains("took more than"), "{late:?}");
        cancel.cancel();
        assert_eq!(within(MAX_TIME, &cancel, endless()).await.unwrap_err().code, codes::CANCELLED);
    }
}
