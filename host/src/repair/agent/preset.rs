//! An agent's preset: its format, and finding it among the user's files and the built-in ones.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use mendgate_engine::{Command, Fault, RepairerSettings, codes};
use mendgate_files::{Folder, read_trusted};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::acp::AcpSettings;
use super::endpoint::Endpoint;
use super::login::LoginFile;
use super::output::OutputFormat;

const VERSION: u64 = 1;
const MAX_BYTES: usize = 1 << 20;
const BUILT_IN: [(&str, &str); 6] = [
    ("aider", include_str!("presets/aider.yaml")),
    ("claude", include_str!("presets/claude.yaml")),
    ("codex", include_str!("presets/codex.yaml")),
    ("copilot", include_str!("presets/copilot.yaml")),
    ("gemini", include_str!("presets/gemini.yaml")),
    ("opencode", include_str!("presets/opencode.yaml")),
];
const PLACEHOLDERS: [&str; 11] = [
    "prompt",
    "prompt_file",
    "log_file",
    "home",
    "presets",
    "model",
    "endpoint",
    "endpoint_root",
    "key",
    "cost_limit",
    "password",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Preset {
    version: Option<u64>,
    /// A built-in preset that supplies the keys that this one leaves out.
    extends: Option<String>,
    pub program: String,
    /// The command that installs the program.
    pub install: Option<String>,
    /// Set if the program speaks the Agent Client Protocol.
    pub acp: Option<AcpSettings>,
    pub always: Section,
    /// Added after all others, so that a preset which extends another need not repeat `always`.
    pub extra: Section,
    pub sandboxed: Section,
    pub unsandboxed: Section,
    pub model: Option<Section>,
    pub endpoint: Option<Section>,
    pub cost_limit: Section,
    /// Variables that hold settings, passed on unless an endpoint is named.
    pub pass: Vec<String>,
    /// Paths to read.
    pub read: Vec<String>,
    /// The agent gets the first of these that this machine has.
    pub credentials: Vec<Credential>,
    /// Whether it needs the real key, as a program that signs its requests does.
    pub holds_key: bool,
    /// Files and folders of the project, in the working folder or one above it, that the agent is not shown.
    /// A folder's name ends with `/`.
    pub hidden: Vec<String>,
    litter: Vec<String>,
    pub output: Option<OutputFormat>,
    /// The user's file; `None` for a built-in preset.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// What `acp:COMMAND` starts, in place of `program`.
    #[serde(skip)]
    pub command: Option<Command>,
}

/// What an agent is started with in one circumstance.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Section {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Written into its home.
    pub files: BTreeMap<String, String>,
}

impl Section {
    fn texts(&self) -> impl Iterator<Item = &String> {
        self.args.iter().chain(self.env.values()).chain(self.files.values())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Credential {
    pub env: Option<String>,
    /// The name under which the agent gets `env`.
    #[serde(rename = "as")]
    pub renamed: Option<String>,
    /// The base URL of the API that `env` is a key for. Without it, the key proxy has nowhere to send the key.
    pub api: Option<String>,
    /// The variables from which the program takes another base URL, the strongest first.
    pub api_env: Vec<String>,
    pub login: Option<LoginFile>,
    /// The beginnings of the names of the models that it is for; any, if empty.
    pub models: Vec<String>,
    /// Whether dollars reported under it are not billed.
    pub subscription: bool,
}

impl Preset {
    /// The preset of the agent that `settings` name. `acp:COMMAND` has one that gives it nothing.
    pub fn of(settings: &RepairerSettings) -> Result<Self, Fault> {
        match settings.own_command() {
            None => Self::load(settings.agent.as_deref().unwrap_or_default()),
            command => Ok(Self { command, acp: Some(AcpSettings::default()), ..Self::default() }),
        }
    }

    /// The names of the built-in presets and the user's.
    pub fn names() -> Vec<String> {
        let files = user_folder().and_then(|folder| Folder::open(&folder).ok()?.names().ok());
        let own = files.into_iter().flatten().filter_map(|file| {
            let file = file.into_string().ok()?;
            file.strip_suffix(".yaml").or(file.strip_suffix(".yml")).map(str::to_owned)
        });
        let mut names: Vec<String> = BUILT_IN.iter().map(|(name, _)| (*name).to_owned()).chain(own).collect();
        names.sort();
        names.dedup();
        names
    }

    /// The user's preset of this name, or else the built-in one.
    pub fn load(name: &str) -> Result<Self, Fault> {
        let folder = user_folder();
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let files = folder
            .iter()
            .filter(|_| is_name)
            .flat_map(|folder| ["yaml", "yml"].map(|ending| folder.join(format!("{name}.{ending}"))));
        for file in files {
            let broken = |cause: String| {
                let hint = "mend or remove the file; docs/agents.md describes presets";
                Fault::invalid(codes::BAD_PRESET, format!("{}: {cause}\nhint: {hint}", file.display()))
            };
            match read_trusted(&file, MAX_BYTES) {
                Ok(bytes) => {
                    let preset = Self::parse(&mendgate_diff::decode_text(&bytes)).map_err(broken)?;
                    return Ok(Self { file: Some(file), ..preset });
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(broken(error.to_string())),
            }
        }
        let text = built_in(name).ok_or_else(|| unknown(name, folder.as_deref()))?;
        Self::parse(text)
            .map_err(|cause| Fault::new(codes::BAD_PRESET, format!("the preset `{name}`: {cause}")))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let said = |error: serde_saphyr::Error| error.without_snippet().to_string();
        let mut keys: Map<String, Value> = serde_saphyr::from_str(text).map_err(said)?;
        // The version is checked first: a newer file has unknown keys too, but its version is the more useful
        // error.
        match keys.get("version") {
            Some(version) if *version == VERSION => {}
            Some(version) => {
                return Err(format!("it has version {version}, and this release reads {VERSION}"));
            }
            None => return Err(format!("it has no `version: {VERSION}`")),
        }
        let mut preset: Self = serde_saphyr::from_str(text).map_err(said)?;
        if let Some(name) = preset.extends.take() {
            let base =
                built_in(&name).ok_or(format!("it extends `{name}`, which is not a built-in preset"))?;
            let inherited: Map<String, Value> = serde_saphyr::from_str(base).map_err(said)?;
            // With a URL of its own it may talk to another server than the built-in one does. Its key must not
            // go to the built-in `api` then, and a stand-in would be of no use at that server.
            let may_go_elsewhere = !keys.contains_key("credentials")
                && keys.iter().any(|(key, value)| key != "install" && value.to_string().contains("://"));
            inherited.into_iter().for_each(|(key, value)| _ = keys.entry(key).or_insert(value));
            // Read as YAML again, so that `1` is a string wherever the format wants one.
            preset = serde_saphyr::from_str(&Value::Object(keys).to_string()).map_err(said)?;
            if may_go_elsewhere {
                preset.credentials.iter_mut().for_each(|credential| credential.api = None);
            }
        }
        preset.check().map(|()| preset)
    }

    fn check(&self) -> Result<(), String> {
        if self.program.trim().is_empty() {
            return Err("it names no `program`".to_owned());
        }
        if self.credentials.iter().any(|credential| credential.env.is_some() == credential.login.is_some()) {
            return Err("each of `credentials` needs either `env` or `login`".to_owned());
        }
        let mut apis = self.credentials.iter().filter_map(|credential| credential.api.as_deref());
        if apis.any(|url| Endpoint::parse(url).is_err()) {
            return Err("an `api` is not a plain URL such as https://api.example/v1".to_owned());
        }
        let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c));
        if let Some(name) = self.hidden.iter().find(|name| !is_plain(name)) {
            return Err(format!("`{name}` under `hidden` is not the plain name of a file or folder"));
        }
        let logins = self.credentials.iter().filter_map(|credential| credential.login.as_ref());
        let hidden = self.hidden.iter().map(|name| name.strip_suffix('/').unwrap_or(name).to_owned());
        let mut paths: Vec<String> = logins.map(LoginFile::in_home).chain(hidden).collect();
        let fixed = [&self.always, &self.extra, &self.sandboxed, &self.unsandboxed, &self.cost_limit];
        for section in fixed.into_iter().chain(&self.model).chain(&self.endpoint) {
            paths.extend(section.files.keys().cloned());
            for text in section.texts() {
                fill(text, &|name| PLACEHOLDERS.contains(&name).then(String::new)).map_err(|name| {
                    format!("`{{{name}}}` is no placeholder; there are {}", PLACEHOLDERS.join(", "))
                })?;
            }
            let is_in_args = |secret: &&str| section.args.iter().any(|argument| argument.contains(secret));
            if let Some(secret) = ["{key}", "{password}"].into_iter().find(is_in_args) {
                return Err(format!(
                    "other users can see a program's arguments, so put `{secret}` under `env`"
                ));
            }
        }
        for path in paths {
            mendgate_diff::check_path(&path).map_err(|problem| format!("`{path}`: {problem}"))?;
        }
        if self.acp.is_some() && self.output.is_some() {
            return Err("an agent that speaks `acp` has no `output` to read; keep one of them".to_owned());
        }
        self.output.iter().try_for_each(OutputFormat::check)?;
        self.litter().map(drop)
    }

    /// Whether the program is told an endpoint's URL.
    pub fn takes_base_url(&self) -> bool {
        let sections = self.endpoint.iter().flat_map(|endpoint| [endpoint, &self.always, &self.extra]);
        sections
            .flat_map(Section::texts)
            .any(|text| text.contains("{endpoint}") || text.contains("{endpoint_root}"))
    }

    /// Matches the paths whose changes never reach the diff.
    pub fn litter(&self) -> Result<GlobSet, String> {
        let mut set = GlobSetBuilder::new();
        for pattern in &self.litter {
            set.add(
                GlobBuilder::new(pattern)
                    .literal_separator(true)
                    .build()
                    .map_err(|error| error.to_string())?,
            );
        }
        set.build().map_err(|error| error.to_string())
    }
}

/// `text` with each `{name}` replaced, or the first name that has no value. Other braces, and a shell's
/// `${name}`, stay. A value is never searched for placeholders itself.
pub(super) fn fill(text: &str, value: &dyn Fn(&str) -> Option<String>) -> Result<String, String> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    let mut parts = text.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}').filter(|(name, _)| is_name(name) && !filled.ends_with('$')) {
            Some((name, rest)) => filled.extend([&value(name).ok_or(name)?, rest]),
            None => filled.extend(["{", part]),
        }
    }
    Ok(filled)
}

fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}

/// The user's folder of presets. Only an absolute path counts, since a relative one would lead into the
/// project.
fn user_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let usual = std::env::home_dir().map(|home| home.join(".config"));
    Some(chosen.into_iter().chain(usual).find(|folder| folder.is_absolute())?.join("mendgate/agents"))
}

fn unknown(name: &str, folder: Option<&Path>) -> Fault {
    let names = Preset::names().join(", ");
    let place = folder.map(|folder| format!(", or add a preset to {}", folder.display())).unwrap_or_default();
    Fault::invalid(
        codes::BAD_PRESET,
        format!("there is no agent `{name}`; choose among {names}, or `acp:COMMAND`{place}"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preset_that_extends_another_replaces_only_the_keys_that_it_has() {
        let preset =
            Preset::parse("version: 1\nextends: codex\nlitter: []\nextra: {env: {N: 1, B: true}}").unwrap();
        assert_eq!((&*preset.program, preset.litter.len(), preset.credentials.len()), ("codex", 0, 3));
        assert_eq!((&*preset.extra.env["N"], &*preset.extra.env["B"]), ("1", "true"));
    }

    #[test]
    fn each_built_in_preset_loads_and_can_be_extended() {
        for (name, text) in BUILT_IN {
            let speaks_acp = Preset::parse(text).unwrap().acp.is_some();
            let extended = Preset::parse(&format!("version: 1\nextends: {name}")).unwrap();
            assert_eq!((&*extended.program, extended.acp.is_some()), (name, speaks_acp));
        }
    }

    #[test]
    fn a_broken_preset_says_what_is_wrong() {
        for (text, cause) in [
            ("program: a", "no `version: 1`"),
            ("version: 2\nnew_key: 1", "version 2"),
            ("version: 1", "no `program`"),
            ("version: 1\nprogramme: a", "line 2"),
            ("version: 1\nextends: nobody", "`nobody`"),
            ("version: 1\nprogram: a\nalways: {args: ['{modle}']}", "`{modle}` is no placeholder"),
            ("version: 1\nprogram: a\nendpoint: {args: ['--key={key}']}", "under `env`"),
            ("version: 1\nprogram: a\nalways: {args: ['{password}']}", "`{password}` under `env`"),
            ("version: 1\nprogram: a\nacp: {}\noutput: {}", "keep one of them"),
            ("version: 1\nprogram: a\nacp: {authenticat: a}", "authenticat"),
            ("version: 1\nprogram: a\nalways: {files: {../x: y}}", "`../x`"),
            ("version: 1\nprogram: a\ncredentials: [{as: X}]", "either `env` or `login`"),
            ("version: 1\nprogram: a\ncredentials: [{env: X, api: a.example}]", "not a plain URL"),
            ("version: 1\nprogram: a\nhidden: ['a/*']", "plain name"),
            ("version: 1\nprogram: a\nhidden: ['../']", "`..`"),
            ("version: 1\nprogram: a\nhidden: ['./']", "`.`"),
            ("version: 1\nprogram: a\nhidden: ['/']", "``"),
            ("version: 1\nprogram: a\nlitter: ['a[']", "a["),
            ("version: 1\nprogram: a\noutput: {finished: [{type: done}]}", "`type`"),
        ] {
            let error = Preset::parse(text).err().unwrap();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn only_placeholders_are_filled_and_only_once() {
        let value = |name: &str| (name == "model").then(|| "{key}".to_owned());
        assert_eq!(fill(r#"{"a": {model}} ${x} {}"#, &value).unwrap(), r#"{"a": {key}} ${x} {}"#);
        assert_eq!(fill("{key}", &value).unwrap_err(), "key");
    }
}
