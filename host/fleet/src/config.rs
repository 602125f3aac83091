//! A worker's file: the tenants that it serves, and the key that it signs with.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mendgate::{Contract, Grants, Rules, SigningKey};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::job::{check_tenant, is_url, without_suffix};
use crate::workflows::spending::Caps;

pub const DEFAULT_TENANT: &str = "default";
const VERSION: u32 = 1;
const FILE_BYTES: u64 = 16 << 20;
/// Unless a tenant's rules say, one run may spend a tenth of the day's dollars, up to this.
const USD_FOR_A_RUN: f64 = 5.0;
const ANY_REPOSITORY: &str = "*";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConfigFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    sign_key: Option<PathBuf>,
    tenants: BTreeMap<String, TenantEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TenantEntry {
    repositories: Vec<String>,
    rules: Option<PathBuf>,
    settings: Option<serde_json::Value>,
    #[serde(default)]
    variables: BTreeMap<String, String>,
    runs_per_day: Option<u32>,
    runs_at_once: Option<NonZeroU32>,
    usd_per_day: Option<f64>,
}

pub struct Config {
    pub key: Option<SigningKey>,
    pub tenants: BTreeMap<String, Tenant>,
}

pub struct Tenant {
    repositories: Vec<String>,
    pub rules: Vec<Rules>,
    /// They override each project's, as flags do.
    pub settings: Contract,
    /// The values of the variables that its runs can be granted.
    pub variables: BTreeMap<String, String>,
    pub caps: Option<Caps>,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let file: ConfigFile = read_yaml(path)?;
        let folder = path.parent().unwrap_or(path);
        let tenant = |(name, entry): (String, TenantEntry)| {
            let tenant = check_tenant(&name).and_then(|()| Tenant::new(entry, folder));
            Ok((name.clone(), tenant.with_context(|| format!("{}: tenant `{name}`", path.display()))?))
        };
        ensure!(!file.tenants.is_empty(), "{}: there is no tenant; add one under `tenants`", path.display());
        Ok(Self {
            key: file.sign_key.map(|key| SigningKey::from_file(folder.join(key))).transpose()?,
            tenants: file.tenants.into_iter().map(tenant).collect::<Result<_>>()?,
        })
    }

    /// One tenant, which may use any repository and is granted nothing.
    pub fn for_trying() -> Self {
        let tenant = Tenant {
            repositories: vec![ANY_REPOSITORY.to_owned()],
            rules: vec![granting_nothing()],
            settings: Contract::default(),
            variables: BTreeMap::new(),
            caps: None,
        };
        Self { key: None, tenants: [(DEFAULT_TENANT.to_owned(), tenant)].into() }
    }
}

/// An entry of `repositories` as a job would name it.
fn from_folder(allowed: String, folder: &Path) -> String {
    let is_a_path = allowed != ANY_REPOSITORY && !is_url(&allowed);
    match folder.join(&allowed).canonicalize().ok().filter(|_| is_a_path) {
        Some(real) if allowed.ends_with('/') => real.join("").display().to_string(),
        Some(real) => real.display().to_string(),
        None => allowed,
    }
}

fn granting_nothing() -> Rules {
    let mut rules = Rules::default();
    rules.grants = Some(Grants::default());
    rules
}

impl Tenant {
    fn new(entry: TenantEntry, folder: &Path) -> Result<Self> {
        ensure!(
            !entry.repositories.is_empty(),
            "`repositories` is empty; list a URL, or one that ends in `/` for all below it"
        );
        let own = entry
            .rules
            .map(|path| Rules::from_file(folder.join(path)))
            .transpose()?
            .unwrap_or_else(granting_nothing);
        // Nobody reads a plan at night, so only a ceiling keeps a repository from granting itself the machine.
        ensure!(
            own.grants.is_some(),
            "its rules have no `grants`, so a repository could ask for anything; add `grants: none`, or what gates may have"
        );
        ensure!(
            entry.usd_per_day.is_none_or(|usd| usd.is_finite() && usd > 0.0),
            "`usd_per_day` must be above 0"
        );
        let usd_for_a_run = entry
            .usd_per_day
            .map(|all| own.ceiling.cost_usd.unwrap_or(USD_FOR_A_RUN.min(all / 10.0)).min(all));
        let mut share = Rules::default();
        (share.ceiling, share.ceiling.cost_usd) = (own.ceiling.clone(), usd_for_a_run);
        let settings =
            entry.settings.map(|inline| Contract::from_yaml("`settings`", inline.to_string().as_bytes()));
        let value = |(name, source): (String, String)| {
            // The name is not quoted, since a common slip is to write the secret itself in its place.
            let value = std::env::var(source).ok().filter(|value| !value.is_empty());
            Ok((
                name.clone(),
                value.with_context(|| {
                    format!("`variables.{name}` must name a variable that is set for the worker")
                })?,
            ))
        };
        let caps = Caps {
            runs: entry.runs_per_day,
            at_once: entry.runs_at_once.map(u32::from),
            usd: entry.usd_per_day,
            usd_for_a_run: usd_for_a_run.unwrap_or(0.0),
        };
        Ok(Self {
            repositories: entry
                .repositories
                .into_iter()
                .map(|allowed| from_folder(allowed, folder))
                .collect(),
            rules: [own].into_iter().chain(usd_for_a_run.map(|_| share)).collect(),
            settings: settings.transpose()?.unwrap_or_default(),
            variables: entry.variables.into_iter().map(value).collect::<Result<_>>()?,
            caps: Some(caps).filter(|caps| *caps != Caps::default()),
        })
    }

    pub fn may_use(&self, repository: &str) -> bool {
        self.repositories.iter().any(|allowed| {
            let is_below = allowed.ends_with(['/', ':']) && repository.starts_with(allowed);
            allowed == ANY_REPOSITORY || is_below || without_suffix(allowed) == without_suffix(repository)
        })
    }
}

/// A file of the fleet's, or standard input for `-`. Each may have a `version`.
pub fn read_yaml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<u32>,
    }
    let read = || {
        let source: Box<dyn Read> =
            if path == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
        let mut bytes = Vec::new();
        source.take(FILE_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= FILE_BYTES, "it is larger than {} MiB; split it", FILE_BYTES >> 20);
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let version = serde_saphyr::from_str::<Versioned>(&text).ok().and_then(|file| file.version);
        ensure!(
            version.is_none_or(|version| version == VERSION),
            "this release reads only `version: {VERSION}`; upgrade it"
        );
        Ok(serde_saphyr::from_str(&text)?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: impl AsRef<[u8]>) -> Result<Config, String> {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("open.yaml"), "ceiling: {cost_usd: 2}").unwrap();
        std::fs::write(
            dir.path().join("shut.yaml"),
            "{grants: none, ceiling: {cost_usd: 2, iterations: 500}}",
        )
        .unwrap();
        std::fs::write(dir.path().join("fleet.yaml"), text).unwrap();
        Config::read(&dir.path().join("fleet.yaml")).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn a_tenant_has_only_its_own_repositories_and_a_share_of_its_dollars() {
        let text = "tenants:\n  shop:\n    repositories: [https://host/shop/, 'git@host:lib.git']\n    rules: shut.yaml\n    usd_per_day: 9\n";
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16] {
            let shop = &read(saved).unwrap().tenants["shop"];
            assert!(shop.may_use("https://host/shop/cart") && shop.may_use("git@host:lib"));
            assert!(!shop.may_use("https://host/shopping") && !shop.may_use("git@host:lib2"));
            assert_eq!(shop.caps.unwrap().usd_for_a_run, 2.0);
            assert!(shop.rules.iter().all(|rules| rules.ceiling.iterations == 500));
        }
    }

    #[test]
    fn a_mistake_names_the_file_and_what_to_do() {
        for (text, said) in [
            ("version: 2\nnew: 1", "upgrade"),
            ("tenants: {}", "no tenant"),
            ("tenants: {a: {}}", "repositories"),
            ("tenants: {a b: {repositories: ['*']}}", "letters, digits"),
            ("tenants: {a: {repositories: ['*'], rules: open.yaml}}", "grants: none"),
            ("tenants: {a: {repositories: ['*'], runs_per_night: 1}}", "runs_per_day"),
            ("tenants: {a: {repositories: ['*'], usd_per_day: -1}}", "above 0"),
            ("tenants: {a: {repositories: ['*'], settings: {repairers: 7}}}", "`settings`"),
            ("tenants: {a: {repositories: ['*'], variables: {KEY: swordfish}}}", "`variables.KEY` must name"),
        ] {
            let error = read(text).err().unwrap();
            assert!(
                error.contains("fleet.yaml") && error.contains(said) && !error.contains("swordfish"),
                "{error}"
            );
        }
    }
}
