//! The login that `docker login` or `oras login` left for a registry. No message here quotes a file or a helper,
//! since either may hold a password.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine as _};
use mendgate_engine::HostGrant;
use serde::Deserialize;

const MAX_BYTES: usize = 1 << 20;
/// Long enough for a person to unlock a keychain.
const HELPER_TIME: Duration = Duration::from_secs(60);
/// What Docker calls its own registry among the logins.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

#[cfg_attr(test, derive(Debug, PartialEq))]
pub(super) enum Login {
    Password {
        user: String,
        password: String,
    },
    /// An OAuth refresh token.
    IdentityToken(String),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    auths: Option<BTreeMap<String, Entry>>,
    creds_store: Option<String>,
    cred_helpers: Option<BTreeMap<String, String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
}

/// The login for `registry`, or why there is none.
pub(super) async fn find(registry: &HostGrant) -> Result<Login, String> {
    let named = std::env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(".docker")));
    find_in(&folder.ok_or("neither DOCKER_CONFIG nor HOME is set")?, registry).await
}

async fn find_in(folder: &Path, registry: &HostGrant) -> Result<Login, String> {
    let path = folder.join("config.json");
    let file = path.display();
    let bytes = mendgate_files::read_trusted(&path, MAX_BYTES).map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("there is no {file} to hold a login"),
        _ => format!("{file} cannot be read: {error}"),
    })?;
    let config: Config = serde_json::from_str(&mendgate_diff::decode_text(&bytes))
        .map_err(|error| format!("{file} is not Docker's JSON at line {}", error.line()))?;
    let server = if is_docker_hub(&registry.name) { DOCKER_HUB.to_owned() } else { registry.to_string() };
    let mut none = format!("{file} has no login for {registry}");
    let helper = for_server(config.cred_helpers, &server).or(config.creds_store);
    if let Some(helper) = helper.filter(|helper| !helper.is_empty()) {
        let program = format!("docker-credential-{helper}");
        match ask_helper(&program, &server, folder).await {
            Ok(login) => return Ok(login),
            Err(why) => none = format!("`{program}`, which {file} names, {why}"),
        }
    }
    for_server(config.auths, &server).and_then(Entry::login).ok_or(none)
}

pub(super) fn is_docker_hub(host: &str) -> bool {
    ["docker.io", "index.docker.io", "registry-1.docker.io"].contains(&host)
}

/// Older tools wrote a URL where newer ones write the host.
fn for_server<T>(by_server: Option<BTreeMap<String, T>>, server: &str) -> Option<T> {
    let host_of = |key: &str| {
        let host = key.split_once("://").map_or(key, |(_, rest)| rest).split('/').next().unwrap_or_default();
        if is_docker_hub(host) { "docker.io".to_owned() } else { host.to_ascii_lowercase() }
    };
    let mut all = by_server?;
    all.remove(server).or_else(|| Some(all.into_iter().find(|(key, _)| host_of(key) == host_of(server))?.1))
}

impl Entry {
    fn login(self) -> Option<Login> {
        if !self.identitytoken.is_empty() {
            return Some(Login::IdentityToken(self.identitytoken));
        }
        if self.auth.is_empty() {
            let Self { username: user, password, .. } = self;
            return (!user.is_empty()).then_some(Login::Password { user, password });
        }
        let both = BASE64_STANDARD_NO_PAD.decode(self.auth.trim().trim_end_matches('=')).ok()?;
        let (user, password) = str::from_utf8(&both).ok()?.split_once(':')?;
        Some(Login::Password { user: user.to_owned(), password: password.to_owned() })
    }
}

/// Ends a helper that is no longer waited for.
struct Helper(Child);

impl Drop for Helper {
    fn drop(&mut self) {
        drop(self.0.kill());
        drop(self.0.wait());
    }
}

async fn ask_helper(program: &str, server: &str, folder: &Path) -> Result<Login, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Answer {
        username: String,
        secret: String,
    }

    let mut command = Command::new(program);
    // It runs unconfined, so it must not start among the project's files.
    command.arg("get").current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut helper = Helper(command.spawn().map_err(|error| format!("cannot be run: {error}"))?);
    // A helper that does not read its input may still answer.
    drop(helper.0.stdin.take().map(|mut input| input.write_all(server.as_bytes())));
    let output = helper.0.stdout.take();
    let reading = tokio::task::spawn_blocking(|| mendgate_files::read_stream(output?, MAX_BYTES).ok());
    let printed = tokio::time::timeout(HELPER_TIME, reading).await;
    let printed = printed.map_err(|_| format!("did not answer in {} s", HELPER_TIME.as_secs()))?;
    match printed.ok().flatten().and_then(|printed| serde_json::from_slice::<Answer>(&printed).ok()) {
        Some(Answer { username, secret }) if username == "<token>" => Ok(Login::IdentityToken(secret)),
        Some(Answer { username: user, secret: password }) if !password.is_empty() => {
            Ok(Login::Password { user, password })
        }
        _ => Err(format!("gave no login for {server}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn read(config: &str, registry: &str) -> Result<Login, String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("config.json"), config).unwrap();
        find_in(folder.path(), &HostGrant::parse(registry).unwrap()).await
    }

    #[tokio::test]
    async fn each_form_of_an_entry_is_read_for_its_own_registry_alone() {
        let ours = Ok(Login::Password { user: "me".into(), password: "a:bc".into() });
        for (config, registry) in [
            (r#"{"auths": {"r.example": {"auth": "bWU6YTpiYw=="}}}"#, "r.example"),
            (
                "\u{feff}{\r\n\"auths\": {\"https://R.example/v2/\": {\"auth\": \"bWU6YTpiYw\"}}}\r\n",
                "r.example",
            ),
            (r#"{"auths": {"r.example:5000": {"username": "me", "password": "a:bc"}}}"#, "r.example:5000"),
            (
                r#"{"auths": {"https://index.docker.io/v1/": {"auth": "bWU6YTpiYw=="}}, "credsStore": ""}"#,
                "docker.io",
            ),
        ] {
            assert_eq!(read(config, registry).await, ours, "{config}");
            for other in ["r.example:5001", "r.example.other.example", "example"] {
                assert!(read(config, other).await.unwrap_err().contains("has no login"), "{config}");
            }
        }
        let token = r#"{"auths": {"r.example": {"auth": "bWU6", "identitytoken": "t"}}}"#;
        assert_eq!(read(token, "r.example").await, Ok(Login::IdentityToken("t".into())));
    }

    #[tokio::test]
    async fn a_config_that_cannot_be_used_is_named_and_not_quoted() {
        for (config, said) in [
            (r#"{"auths": {"r.example": "hunter2"}}"#, "config.json is not Docker's JSON at line 1"),
            (r#"{"credsStore": "that-is-not-installed"}"#, "`docker-credential-that-is-not-installed`"),
        ] {
            let why = read(config, "r.example").await.unwrap_err();
            assert!(why.contains(said) && !why.contains("hunter2"), "{why}");
        }
    }
}
