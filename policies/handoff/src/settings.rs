//! A team's settings: paths that fire a trigger, paths to leave alone, and triggers switched off.

use std::collections::BTreeMap;

use mendgate_policy::{ChangedFile, Trigger};
use serde::Deserialize;
use serde_json::Value;

/// The triggers that this policy raises.
pub const OWN_TRIGGERS: &[&str] = &[
    "migration",
    "api-contract",
    "auth",
    "dependency",
    "production-config",
    "security-control",
    "destructive-command",
    "oversized-change",
    "same-root-cause",
    "multiple-designs",
    "ambiguous-spec",
    "environment",
    "escalation",
];
const ENGINE_TRIGGERS: &[&str] = &[
    "test-weakened",
    "test-edited",
    "suspected-gaming",
    "hidden-failure",
    "fixes-disagree",
    "damaged-code",
    "ci-config",
    "policy-failure",
];
const KEYS: &[&str] = &["paths", "ignore", "off"];

/// The `triggers` of `loop.yaml`. Settings that make no sense do not parse.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Value")]
pub struct Settings {
    paths: BTreeMap<String, Vec<Glob>>,
    ignore: Vec<Glob>,
    off: Vec<String>,
}

impl Settings {
    pub(crate) fn is_off(&self, trigger: &str) -> bool {
        self.off.iter().any(|name| name == trigger)
    }

    pub(crate) fn ignores(&self, path: &str) -> bool {
        self.ignore.iter().any(|glob| glob.matches(path))
    }

    /// The triggers that the team has tied to this file's path.
    pub(crate) fn path_triggers(&self, file: &ChangedFile) -> impl Iterator<Item = Trigger> {
        let path = file.path.as_str();
        let first = file.hunks.first().and_then(|hunk| hunk.added.first().or(hunk.removed.first()));
        let line = first.map(|line| line.number);
        self.paths.iter().filter_map(move |(name, globs)| {
            let glob = globs.iter().find(|glob| glob.matches(path))?;
            let reason =
                format!("the path matches `{}`, which the contract lists for `{name}`", glob.written);
            Some(Trigger { name: name.clone(), reason, path: Some(path.into()), line, ..Trigger::default() })
        })
    }
}

impl TryFrom<Value> for Settings {
    type Error = String;

    fn try_from(written: Value) -> Result<Self, String> {
        let mut settings = Self::default();
        for (key, value) in entries(&written, "expected a map with `paths`, `ignore` or `off`")? {
            match key.as_str() {
                "paths" => {
                    let hint = "`paths` maps each trigger to its globs, such as `auth: [src/accounts/**]`";
                    for (name, value) in entries(value, hint)? {
                        check_name(name)?;
                        settings.paths.insert(name.clone(), globs(value, &format!("paths.{name}"))?);
                    }
                }
                "ignore" => settings.ignore = globs(value, key)?,
                // YAML 1.1 reads a bare `off` as a boolean.
                "off" | "false" => settings.off = list(value, "off")?,
                _ => return Err(format!("unknown setting `{key}`; {}", suggest(key, KEYS))),
            }
        }
        for name in &settings.off {
            refuse_engine_trigger(name)?;
            if !OWN_TRIGGERS.contains(&name.as_str()) && !settings.paths.contains_key(name) {
                return Err(format!("`off` names no trigger `{name}`; {}", suggest(name, OWN_TRIGGERS)));
            }
        }
        Ok(settings)
    }
}

fn entries<'a>(value: &'a Value, hint: &str) -> Result<Vec<(&'a String, &'a Value)>, String> {
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Object(map) => Ok(map.iter().collect()),
        _ => Err(hint.into()),
    }
}

/// One string stands for a list of one.
fn list(value: &Value, key: &str) -> Result<Vec<String>, String> {
    let text = |item: &Value| {
        item.as_str()
            .map(|text| text.trim().into())
            .ok_or(format!("`{key}` takes a string or a list of strings"))
    };
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => items.iter().map(text).collect(),
        one => Ok(vec![text(one)?]),
    }
}

fn globs(value: &Value, key: &str) -> Result<Vec<Glob>, String> {
    let glob = |text: &String| Glob::new(text).map_err(|why| format!("`{key}`: the glob `{text}` {why}"));
    list(value, key)?.iter().map(glob).collect()
}

fn refuse_engine_trigger(name: &str) -> Result<(), String> {
    if ENGINE_TRIGGERS.contains(&name) {
        return Err(format!(
            "`{name}` is raised by the engine, so no setting changes it; see `--allow`. That holds for each one of {}",
            ENGINE_TRIGGERS.join(", ")
        ));
    }
    Ok(())
}

fn check_name(name: &str) -> Result<(), String> {
    refuse_engine_trigger(name)?;
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    if !name.split('-').all(is_word) {
        return Err(format!(
            "`paths`: `{name}` must be lower-case words joined by hyphens, such as `billing-code`"
        ));
    }
    Ok(())
}

fn suggest(word: &str, known: &[&str]) -> String {
    let word = word.to_ascii_lowercase();
    let nearest = known.iter().map(|name| (strsim::osa_distance(&word, name), name)).min();
    match nearest.filter(|(distance, name)| *distance <= name.len().div_ceil(3)) {
        Some((_, name)) => format!("did you mean `{name}`?"),
        None => format!("expected one of {}", known.join(", ")),
    }
}

/// A pattern as in the contract's scope: a bare name matches at any depth, and a folder takes all that is in it.
#[derive(Debug)]
struct Glob {
    written: String,
    patterns: [String; 2],
}

impl Glob {
    fn new(written: &str) -> Result<Self, String> {
        let pattern = written.replace('\\', "/");
        let parts: Vec<&str> = pattern.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.is_empty() {
            return Err("is empty; `**` matches every file".into());
        } else if pattern.starts_with('!') {
            return Err("is negated; list what should match instead".into());
        } else if pattern.starts_with('/') || parts.contains(&"..") {
            return Err("is not inside the project; write it like `src/**` or `*.sql`".into());
        }
        fast_glob::validate(&pattern).map_err(|error| format!("is malformed: {error}"))?;
        let (depth, body) = (if pattern.contains('/') { "" } else { "**/" }, parts.join("/"));
        Ok(Self {
            written: written.into(),
            patterns: [format!("{depth}{body}"), format!("{depth}{body}/**")],
        })
    }

    fn matches(&self, path: &str) -> bool {
        self.patterns.iter().any(|pattern| fast_glob::glob_match(pattern, path))
    }
}
