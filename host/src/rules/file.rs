//! Finding and reading rules files.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use mendgate_engine::yaml::{self, Written, or_default};
use mendgate_engine::{Ceiling, Contract, Fault, Grants, codes};
use mendgate_files::read_trusted;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::{Given, Rules};
use crate::level::SandboxLevel;
use crate::paths::with_advice;
use crate::registry::Reference;

/// The newest version of the format that this release reads.
const VERSION: u32 = 1;
const MAX_BYTES: usize = 1 << 20;
const MACHINE_FOLDER: &str = "/etc/mendgate";
const MACHINE_NAMES: [&str; 2] = ["rules.yaml", "rules.yml"];
pub(crate) const VARIABLE: &str = "MENDGATE_RULES";

impl Rules {
    /// Reads a rules file of at most 1 MiB. The paths of its policies and its `cache_dir` start at its folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Fault> {
        let written = path.as_ref();
        let path = std::path::absolute(written).map_err(|error| unreadable(written, &error))?;
        let bytes = read_trusted(&path, MAX_BYTES).map_err(|error| unreadable(&path, &error))?;
        let name = path.display().to_string();
        let mut rules: Self =
            yaml::read(&name, &bytes, VERSION).map_err(|error| Fault::invalid(codes::BAD_RULES, error))?;
        rules.given = Given::File(name);
        rules.check_values().map_err(|why| rules.given.refuse(why))?;
        let folder = path.parent().unwrap_or(&path);
        for policy in rules.policies.files_mut() {
            policy.source = folder.join(&policy.source).display().to_string();
        }
        rules.cache_dir = rules.cache_dir.map(|dir| folder.join(dir));
        Ok(rules)
    }

    /// The rules that the `mendgate` program finds by itself: those in `/etc/mendgate/rules.yaml` if that exists,
    /// and then those in the file that `MENDGATE_RULES` names.
    pub fn of_this_machine() -> Result<Vec<Self>, Fault> {
        installed(MACHINE_FOLDER.as_ref(), std::env::var_os(VARIABLE)).iter().map(Self::from_file).collect()
    }

    /// Checks the values that the types alone do not.
    fn check_values(&self) -> Result<(), String> {
        let counts = [
            ("ceiling.iterations", self.ceiling.iterations == 0),
            ("ceiling.minutes", self.ceiling.minutes == 0),
            ("parallel_gates", self.parallel_gates == Some(0)),
        ];
        if let Some((key, _)) = counts.into_iter().find(|(_, is_zero)| *is_zero) {
            return Err(format!("`{key}` is 0\nhint: allow at least 1, or leave it out"));
        }
        if self.ceiling.cost_usd.is_some_and(|usd| !usd.is_finite() || usd < 0.0) {
            return Err("`ceiling.cost_usd` is negative or not a number\nhint: write it like 2.5".to_owned());
        }
        for grants in self.grants.iter().chain(&self.repairer_grants) {
            let mut contract = Contract::default();
            contract.grants = grants.clone();
            contract.validate().map_err(|error| error.to_string())?;
        }
        for spec in self.policies.in_registries() {
            Reference::parse(&spec.source).map_err(|fault| fault.message)?;
        }
        self.check_proof()
    }
}

impl Given {
    /// The fault of rules from here that cannot be used.
    pub(super) fn refuse(&self, why: impl std::fmt::Display) -> Fault {
        match self {
            Self::File(path) => Fault::invalid(codes::BAD_RULES, format!("{path}: {why}")),
            _ => Fault::invalid(codes::BAD_CONTRACT, why),
        }
    }
}

/// The files to read. One in the machine's folder is left out only if it is known not to exist: a folder that
/// cannot be searched or a link that leads nowhere must stop the command.
fn installed(folder: &Path, named: Option<OsString>) -> Vec<PathBuf> {
    let is_absent =
        |path: &Path| path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
    let is_broken_link = folder.is_symlink() && !folder.exists();
    let of_machine = MACHINE_NAMES.map(|name| folder.join(name)).into_iter();
    let named = named.filter(|path| !path.is_empty()).map(PathBuf::from);
    of_machine.filter(|path| is_broken_link || !is_absent(path)).chain(named).collect()
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Fault {
    let why =
        with_advice(error, "\nhint: check the path and its permissions; nothing runs without the rules");
    Fault::invalid(codes::BAD_RULES, format!("cannot read the rules file {}: {why}", path.display()))
}

/// Reads `triggers`. A key with nothing after it imposes every trigger, as `{}` does.
pub(super) fn triggers<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Ok(Some(Option::deserialize(from)?.unwrap_or_else(|| Value::Object(Default::default()))))
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "GrantCeiling")]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) enum GrantForms {
    Nothing(#[schemars(regex(pattern = "^none$"))] String),
    Map(Grants),
}

/// Reads a ceiling on grants. A key with nothing after it allows nothing, as `none` does.
pub(super) fn grants<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Grants>, D::Error> {
    match Option::<Written<Grants>>::deserialize(from)? {
        Some(Written::Map(grants)) => Ok(Some(grants)),
        Some(Written::Word(word)) if word == "none" => Ok(Some(Grants::default())),
        None => Ok(Some(Grants::default())),
        Some(_) => Err(de::Error::custom("expected `none`, or a map of grants such as `{ports: 5432}`")),
    }
}

/// Reads `least_sandbox`. A key with nothing after it, as an unfilled template leaves, must not accept every level.
pub(super) fn level<'de, D: Deserializer<'de>>(from: D) -> Result<Option<SandboxLevel>, D::Error> {
    let missing = || de::Error::custom("`least_sandbox` has no value; expected `full`, `reduced` or `none`");
    Option::deserialize(from)?.ok_or_else(missing).map(Some)
}

// A stored task's `Ceiling` passes over keys that it does not know, which a rules file must not do.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Ceiling")]
pub(super) struct CeilingKeys {
    /// Attempts; 100 if absent.
    iterations: Option<u32>,
    /// Minutes at work; a day if absent.
    minutes: Option<u64>,
    /// Dollars after which no attempt starts.
    cost_usd: Option<f64>,
}

pub(super) fn ceiling<'de, D: Deserializer<'de>>(from: D) -> Result<Ceiling, D::Error> {
    let written: CeilingKeys = or_default(from)?;
    let mut ceiling = Ceiling::default();
    ceiling.iterations = written.iterations.unwrap_or(ceiling.iterations);
    ceiling.minutes = written.minutes.unwrap_or(ceiling.minutes);
    ceiling.cost_usd = written.cost_usd;
    Ok(ceiling)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(bytes: impl AsRef<[u8]>) -> Result<Rules, Fault> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("rules.yaml"), bytes).unwrap();
        let rules = Rules::from_file(folder.path().join("rules.yaml"))?;
        Ok(Rules { given: Given::Host, version: None, ..rules })
    }

    const CLEAN: &str = "version: 1\nproof:\n  repeats: 7\n  gates:\n    - pytest -q\n  triggers:\n    - auth\n\
                         triggers: {}\ngrants: {}\nrepairer_grants:\n  ports:\n    - 8080\ncontext:\n  tier: '1'\n\
                         ceiling:\n  cost_usd: 2.0\n";

    #[test]
    fn other_spellings_give_the_same_rules() {
        let clean = load(CLEAN).unwrap();
        assert_eq!((clean.proof.repeats, clean.ceiling.iterations), (Some(7), 100));
        let short = "proof: {repeats: 7, gates: {command: pytest -q}, triggers: auth}\ntriggers:\ngrants: none\n\
                     repairer_grants: {ports: 8080}\ncontext: {tier: 1}\nceiling: {cost_usd: 2}\nlimits:\npolicies:\n";
        for bytes in [
            format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into_bytes(),
            CLEAN.replace("grants: {}", "grants:").into_bytes(),
            short.into(),
            serde_json::to_vec(&clean).unwrap(),
        ] {
            assert_eq!(load(&bytes).unwrap(), clean, "{}", String::from_utf8_lossy(&bytes));
        }
        assert_eq!(load("# nothing yet\n").unwrap(), Rules::default());
    }

    #[test]
    fn a_mistake_is_refused_with_the_file_and_the_cause() {
        for (text, cause) in [
            ("least-sandbox: full", "did you mean `least_sandbox`?"),
            ("given: flags", "unknown key `given`"),
            ("ceiling: {iteratons: 3}", "did you mean `iterations`?"),
            ("proof: {repeat: 3}", "did you mean `repeats`?"),
            ("grants: {port: 1}", "did you mean `ports`?"),
            ("proof: {triggers: migrations}", "did you mean `migration`?"),
            ("proof: {repeats: 0}", "from 1 to 1000"),
            ("proof: {gates: ''}", "a command is empty"),
            ("least_sandbox: strong", "reduced"),
            ("least_sandbox:", "has no value"),
            ("grants: all", "expected `none`"),
            ("repairer_grants: {env: KEY=value}", "`KEY` is not"),
            ("ceiling: {minutes: 0}", "`ceiling.minutes` is 0"),
            ("ceiling: {cost_usd: -1}", "negative"),
            ("grants: none\ngrants: {network: true}", "duplicate"),
            ("grants: none\n---\nleast_sandbox: full", "document"),
            ("version: 2\nnew_key: 1", "upgrade mendgate"),
        ] {
            let fault = load(text).unwrap_err();
            let names_both = fault.message.contains("rules.yaml") && fault.message.contains(cause);
            assert!(fault.code == "bad-rules" && names_both, "{text}: {fault:?}");
        }
    }

    #[test]
    fn only_a_machines_file_that_does_not_exist_is_passed_over() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("mendgate");
        assert!(installed(&folder, Some("".into())).is_empty());
        std::os::unix::fs::symlink("missing", &folder).unwrap();
        assert!(installed(&folder, None).contains(&folder.join("rules.yaml")));
        std::fs::create_dir(scratch.path().join("missing")).unwrap();
        assert!(installed(&folder, None).is_empty());
        std::os::unix::fs::symlink("gone", folder.join("rules.yml")).unwrap();
        assert_eq!(installed(&folder, Some("mine".into())), [folder.join("rules.yml"), "mine".into()]);
    }
}
