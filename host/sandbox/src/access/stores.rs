//! The folders that toolchains keep in the user's home: installed versions, and package caches.

use std::path::{Path, PathBuf};

use super::paths::{Paths, entries};
use super::secrets::is_harmless;
use crate::host::Host;

/// How a tool uses one of its folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    /// It only reads.
    Reads,
    /// It adds packages when online, and reads otherwise.
    Adds,
    /// It writes even to read.
    Writes,
}

/// A folder that was found, with the variable that tells its tool where it is.
#[derive(Clone, Debug)]
pub(crate) struct Store {
    pub variable: &'static str,
    pub value: PathBuf,
    /// The canonical part that jobs may see.
    pub shown: PathBuf,
    pub usage: Usage,
}

/// The variable (empty if there is none), its default in the home folder, and the part to show.
const KNOWN: &[(&str, &str, &str, Usage)] = &[
    ("RUSTUP_HOME", ".rustup", "", Usage::Reads),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "", Usage::Reads),
    ("POETRY_VIRTUALENVS_PATH", ".cache/pypoetry/virtualenvs", "", Usage::Reads),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", "", Usage::Reads),
    ("VOLTA_HOME", ".volta", "tools", Usage::Reads),
    ("GOMODCACHE", "go/pkg/mod", "", Usage::Adds),
    ("COREPACK_HOME", ".cache/node/corepack", "", Usage::Adds),
    ("", ".yarn/berry/cache", "", Usage::Adds),
    ("", ".gem", "ruby", Usage::Reads),
    ("", ".local/share/gem", "ruby", Usage::Reads),
    ("", ".composer", "vendor", Usage::Reads),
    ("", ".config/composer", "vendor", Usage::Reads),
    ("", ".bun/install/cache", "", Usage::Adds),
    ("", ".cache/deno", "remote", Usage::Adds),
    ("", ".cache/deno", "npm", Usage::Adds),
    ("npm_config_cache", ".npm", "_cacache", Usage::Writes),
    ("UV_CACHE_DIR", ".cache/uv", "", Usage::Writes),
    ("PNPM_HOME", ".local/share/pnpm", "store", Usage::Writes),
];

pub(super) fn find(host: &Host, paths: &mut Paths) -> Vec<Store> {
    let mut stores = Vec::new();
    for &(variable, default, part, usage) in KNOWN {
        let in_go_path = || Some(std::env::split_paths(host.variable("GOPATH")?).next()?.join("pkg/mod"));
        let value = match variable {
            "GOMODCACHE" => {
                host.path_in(variable).or_else(in_go_path).or_else(|| host.folder(variable, default))
            }
            _ => host.folder(variable, default),
        };
        let Some(value) = value.filter(|value| value.is_absolute() && value.exists()) else { continue };
        if let Some(shown) = paths.resolve(&value.join(part)).filter(|shown| !host.is_broad(shown)) {
            stores.push(Store { variable, value, shown, usage });
        }
    }
    if let Some(base) = host.folder("PYTHONUSERBASE", ".local") {
        let lib = base.join("lib");
        for (name, _) in entries(&lib).filter(|(name, _)| name.as_encoded_bytes().starts_with(b"python")) {
            let Some(shown) = paths.resolve(&lib.join(name)) else { continue };
            stores.push(Store {
                variable: "PYTHONUSERBASE",
                value: base.clone(),
                shown,
                usage: Usage::Reads,
            });
        }
    }
    for (variable, default) in
        [("GOENV", ".config/go/env"), ("MISE_GLOBAL_CONFIG_FILE", ".config/mise/config.toml")]
    {
        let Some(value) = host.folder(variable, default).filter(|file| is_harmless(file)) else { continue };
        let shown = paths.resolve(Path::new(&value));
        stores.extend(shown.map(|shown| Store { variable, value, shown, usage: Usage::Reads }));
    }
    stores
}
