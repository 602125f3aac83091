//! Cargo's home folder, which mixes programs, caches, settings and credentials.

use std::collections::HashSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use toml::{Table, Value};

use super::paths::{Paths, entries};
use super::secrets::{has_url_credentials, names_a_secret, read_settings};
use crate::host::Host;

/// Settings that lead a build to write, or to call a server, outside the sandbox.
const OUTSIDE_SETTINGS: &[&str] =
    &["target-dir", "build-dir", "rustc-wrapper", "credential-provider", "global-credential-providers"];

/// The caches, each with the depth at which cargo adds entries to it.
const CACHES: &[(&str, usize)] =
    &[("registry/index", 1), ("registry/cache", 2), ("registry/src", 2), ("git/db", 1), ("git/checkouts", 2)];

#[derive(Clone, Debug)]
pub(crate) struct CargoHome {
    pub path: PathBuf,
    /// The user's settings without secrets.
    pub settings: String,
    /// The name of the file that cargo reads them from.
    pub settings_name: &'static str,
    /// Whether the user's own settings file serves as it is.
    settings_usable: bool,
}

impl CargoHome {
    /// Adds the caches to `caches` and the rest to `paths`.
    pub(super) fn find(host: &Host, paths: &mut Paths, caches: &mut Vec<PathBuf>) -> Option<Self> {
        let path =
            paths.resolve(&host.folder("CARGO_HOME", ".cargo")?).filter(|path| !host.is_broad(path))?;
        let mut home =
            Self { path, settings: String::new(), settings_name: "config.toml", settings_usable: true };
        let mut names: Vec<String> =
            entries(&home.path).filter_map(|(name, _)| name.into_string().ok()).collect();
        // Cargo prefers `config` to `config.toml`, so that one is read last.
        names.sort_unstable_by(|a, b| b.cmp(a));
        for name in names {
            let mut resolve = || paths.resolve_in(&home.path, Path::new(&name));
            match name.as_str() {
                "bin" => paths.show_in(&home.path, &name),
                "registry" | "git" => caches.extend(resolve()),
                "credentials" | "credentials.toml" => {
                    paths.secrets.extend(home.path.join(name).canonicalize())
                }
                "config" | "config.toml" => {
                    if name == "config" {
                        home.settings_name = "config";
                    }
                    let Ok(file) = home.path.join(name).canonicalize() else { continue };
                    let table = read_settings(&file).and_then(|text| text.parse::<Table>().ok());
                    let mut removed = Removed { secret: table.is_none(), outside: false };
                    let mut table = table.unwrap_or_default();
                    clean(&mut table, &mut removed);
                    home.settings = table.to_string();
                    home.settings_usable &= !removed.secret && !removed.outside;
                    if removed.secret { paths.secrets.push(file) } else { paths.shown.push(file) }
                }
                _ => {}
            }
        }
        Some(home)
    }

    /// Whether cargo can build offline from the folder as it is, without writing to it.
    pub fn serves_read_only(&self) -> bool {
        let (packed, unpacked) = (self.path.join("registry/cache"), self.path.join("registry/src"));
        self.settings_usable
            && entries(&packed).all(|(registry, _)| {
                let sources: HashSet<_> = entries(&unpacked.join(&registry)).map(|(name, _)| name).collect();
                entries(&packed.join(&registry)).all(|(archive, _)| {
                    Path::new(&archive).file_stem().is_some_and(|name| sources.contains(name))
                })
            })
    }

    /// Makes a new writable cargo home at `copy`, whose cached entries are links to the user's.
    pub fn mirror(&self, copy: &Path) -> io::Result<()> {
        fs::create_dir(copy)?;
        fs::write(copy.join("config.toml"), &self.settings)?;
        symlink(self.path.join("bin"), copy.join("bin"))?;
        CACHES
            .iter()
            .try_for_each(|&(cache, depth)| link_entries(&self.path.join(cache), &copy.join(cache), depth))
    }
}

struct Removed {
    secret: bool,
    outside: bool,
}

/// Recursion is bounded by the parser's own limit on nesting.
fn clean(table: &mut Table, removed: &mut Removed) {
    table.retain(|key, value| {
        let outside = OUTSIDE_SETTINGS.contains(&key);
        let secret = match value {
            _ if names_a_secret(key) => true,
            Value::Table(inner) => {
                clean(inner, removed);
                has_url_credentials(key)
            }
            Value::String(text) => has_url_credentials(text) || key == "proxy" && text.contains('@'),
            other => has_url_credentials(&other.to_string()) || outside && names_a_secret(&other.to_string()),
        };
        removed.secret |= secret;
        removed.outside |= outside;
        !secret && !outside
    });
}

fn link_entries(from: &Path, to: &Path, depth: usize) -> io::Result<()> {
    fs::create_dir_all(to)?;
    entries(from).try_for_each(|(name, kind)| match depth > 1 && kind.is_dir() {
        true => link_entries(&from.join(&name), &to.join(&name), depth - 1),
        false => symlink(from.join(&name), to.join(&name)),
    })
}
