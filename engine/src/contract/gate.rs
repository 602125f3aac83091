//! Commands, and the gates made of them.

use std::fmt;

use globset::{GlobBuilder, GlobSetBuilder};
use schemars::JsonSchema;
use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};

use super::shorthand::{List, Written, is_default, list, or_default};
use super::{ContractError, Grants};

/// A command line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Command {
    /// Text for `sh -c`.
    Shell(String),
    /// A program and its arguments.
    Args(Vec<String>),
}

impl Command {
    /// Reads what follows `--`: one word is a shell string, and several are an argument list.
    pub fn from_words(mut words: Vec<String>) -> Self {
        if words.len() == 1 { Self::Shell(words.remove(0)) } else { Self::Args(words) }
    }

    /// The argument list that runs this command.
    pub fn argv(&self) -> Vec<String> {
        let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        match self {
            // A shell would do nothing with a plain path but start it.
            Self::Shell(text) if text.contains('/') && is_plain(text) => vec![text.clone()],
            Self::Shell(text) => vec!["sh".to_owned(), "-c".to_owned(), text.clone()],
            Self::Args(words) => words.clone(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Self::Shell(text) => text.trim().is_empty(),
            Self::Args(words) => words.first().is_none_or(String::is_empty),
        }
    }

    pub(super) fn same_as(&self, other: &Self) -> bool {
        self.to_string().trim() == other.to_string().trim()
    }
}

/// Text that a shell would run as this command.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |word: &String| {
            let plain =
                !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:=,+@%".contains(c));
            if plain { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
        };
        match self {
            Self::Shell(text) => f.write_str(text),
            Self::Args(words) => f.write_str(&words.iter().map(quoted).collect::<Vec<_>>().join(" ")),
        }
    }
}

impl From<&str> for Command {
    fn from(text: &str) -> Self {
        Self::Shell(text.to_owned())
    }
}

impl From<String> for Command {
    fn from(text: String) -> Self {
        Self::Shell(text)
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Written::<IgnoredAny>::deserialize(from)? {
            Written::Word(text) => Ok(Self::Shell(text)),
            Written::Words(words) => Ok(Self::Args(words)),
            Written::Map(_) => Err(de::Error::custom("expected a command; quote one that holds `: `")),
        }
    }
}

/// What kind of fault a gate looks for, cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tier {
    /// Compilers, type checkers and linters.
    Static,
    /// The main behaviour. A gate with no tier runs here.
    Core,
    /// Empty, largest and malformed input.
    Boundary,
    /// Races and ordering.
    Concurrency,
    /// Failure halfway, and undoing.
    Rollback,
}

impl Tier {
    /// Every tier, cheapest first.
    pub const ALL: &[Self] = &[Self::Static, Self::Core, Self::Boundary, Self::Concurrency, Self::Rollback];

    /// The name used in `loop.yaml`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Static => "static",
            Self::Core => "core",
            Self::Boundary => "boundary",
            Self::Concurrency => "concurrency",
            Self::Rollback => "rollback",
        }
    }
}

/// A command that must exit 0.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(with = "GateForms")]
#[non_exhaustive]
pub struct Gate {
    /// Its name in reports.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// The command. One whose program ends in `.wasm` runs under WASI.
    pub run: Command,
    /// Its place in the order of running.
    #[serde(skip_serializing_if = "is_default")]
    pub tier: Option<Tier>,
    /// Seconds that it may take.
    #[serde(skip_serializing_if = "is_default")]
    pub timeout: Option<u64>,
    /// What it may reach beyond the project.
    #[serde(skip_serializing_if = "is_default")]
    pub grants: Grants,
    /// Patterns for the files that it writes, and that reader policies are given.
    #[serde(skip_serializing_if = "is_default")]
    pub reports: Vec<String>,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "Gate")]
#[expect(dead_code, reason = "only its schema is used")]
enum GateForms {
    Command(Command),
    Map(Box<GateMap>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GateMap {
    name: Option<String>,
    #[serde(alias = "command", alias = "cmd")]
    run: Command,
    tier: Option<Tier>,
    timeout: Option<u64>,
    #[serde(default, deserialize_with = "or_default")]
    grants: Grants,
    #[serde(default, deserialize_with = "list")]
    #[schemars(with = "List<String>")]
    reports: Vec<String>,
}

impl Gate {
    /// The target's name.
    pub const TARGET: &str = "target";

    /// The name that [`Contract::gates`](super::Contract::gates) gave it.
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    /// Whether this is the gate that fails at the start.
    pub fn is_target(&self) -> bool {
        self.name() == Self::TARGET
    }

    /// Tells whether a path, from the folder that commands run in, is among its `reports`.
    pub fn report_filter(&self) -> Result<impl Fn(&str) -> bool + use<>, ContractError> {
        let refuse =
            |message| ContractError::new(message, "write it like `out/results.json` or `out/*.json`");
        let mut set = GlobSetBuilder::new();
        for written in &self.reports {
            let pattern = written.trim().trim_start_matches("./");
            if pattern.split('/').any(|part| matches!(part, "" | "..")) {
                return Err(refuse(format!(
                    "`{written}` in `reports` names no file in the folder that commands run in"
                )));
            }
            let glob = GlobBuilder::new(pattern).literal_separator(true).build();
            set.add(glob.map_err(|error| {
                refuse(format!("`{written}` in `reports` is malformed: {}", error.kind()))
            })?);
        }
        let set = set.build().map_err(|error| refuse(error.to_string()))?;
        Ok(move |path: &str| set.is_match(path))
    }

    pub(crate) fn rank(&self) -> Tier {
        self.tier.unwrap_or(Tier::Core)
    }
}

impl<C: Into<Command>> From<C> for Gate {
    fn from(run: C) -> Self {
        Self {
            name: None,
            run: run.into(),
            tier: None,
            timeout: None,
            grants: Grants::default(),
            reports: Vec::new(),
        }
    }
}

impl<'de> Deserialize<'de> for Gate {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(match Written::deserialize(from)? {
            Written::Word(text) => Command::Shell(text).into(),
            Written::Words(words) => Command::Args(words).into(),
            Written::Map(GateMap { name, run, tier, timeout, grants, reports }) => {
                Self { name, run, tier, timeout, grants, reports }
            }
        })
    }
}
