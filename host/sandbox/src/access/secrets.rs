//! Telling credentials from settings, in the files that lie beside toolchains.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// A settings file longer than this is not examined, and so not shown.
const MAX_SETTINGS_BYTES: u64 = 1 << 20;

/// Files and folders that hold credentials wherever they are.
#[rustfmt::skip]
pub(super) const CREDENTIAL_NAMES: &[&str] = &[
    ".aws", ".condarc", ".env", ".git-credentials", ".netrc", ".npmrc", ".pypirc", ".ssh", ".yarnrc.yml",
    "credentials", "credentials.toml", "pip.conf",
];

/// Whether a setting's name suggests that its value is a secret.
pub(super) fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    [
        "token",
        "secret",
        "password",
        "passwd",
        "passphrase",
        "_auth",
        "api_key",
        "apikey",
        "access_key",
        "extraheader",
    ]
    .iter()
    .any(|word| name.contains(word))
}

/// Whether `text` has a URL with a user or password in it. The `git@` of an ssh URL is neither.
pub(crate) fn has_url_credentials(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        let authority = rest.split(['/', ' ', '\n', '"', '\'']).next().unwrap_or_default();
        authority.rsplit_once('@').is_some_and(|(user, _)| user != "git")
    })
}

/// A small text file's contents.
pub(super) fn read_settings(path: &Path) -> Option<String> {
    // A FIFO in its place would block the open.
    path.metadata().ok().filter(|meta| meta.is_file() && meta.len() <= MAX_SETTINGS_BYTES)?;
    let mut text = String::new();
    File::open(path).ok()?.take(MAX_SETTINGS_BYTES).read_to_string(&mut text).ok()?;
    Some(text.trim_start_matches('\u{feff}').to_owned())
}

/// Whether `path` is a settings file with nothing in it that looks like a secret.
pub(super) fn is_harmless(path: &Path) -> bool {
    read_settings(path).is_some_and(|text| !names_a_secret(&text) && !has_url_credentials(&text))
}

/// Whether there is a file at `path` that is not known to be harmless.
pub(super) fn holds_credentials(path: &Path) -> bool {
    path.exists() && !is_harmless(path)
}
