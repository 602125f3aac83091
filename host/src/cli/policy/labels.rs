//! A folder of labelled logs, and its `index.jsonl`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use mendgate_engine::Redactor;
use mendgate_files::Boundary;
use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Context;
use super::ask::shown;
use super::folder::{self, SCHEMA};

const INDEX: &str = "index.jsonl";
const MAX_INDEX_BYTES: usize = 64 << 20;
const MAX_LOG_BYTES: usize = 256 << 20;
const EXAMPLE: &str = r#"a line is like {"file": "001.log", "class": "TYPE_ERROR", "exit_code": 1}"#;

pub(super) struct LabelledLogs {
    /// The index, as the user would type it.
    name: String,
    /// The index may have come from elsewhere, so it names nothing outside its folder.
    folder: Boundary,
    pub labels: Vec<Label>,
}

pub(super) struct Label {
    /// Its line in the index.
    line: usize,
    pub file: String,
    /// `None` where the right answer is no class.
    pub class: Option<String>,
    /// Other answers that count as right.
    pub also: Vec<Option<String>>,
    pub exit_code: Option<i32>,
    /// The lines of the log, from 1, of which the evidence should quote one.
    pub cause_lines: Vec<usize>,
}

/// A log's bytes, and the text of its `cause_lines`.
pub(super) struct Contents {
    pub bytes: Vec<u8>,
    causes: Vec<String>,
}

impl LabelledLogs {
    /// `typed` is the folder, or its index under any name.
    pub(super) fn open(typed: &Path, context: &Context) -> Result<Self> {
        let typed: PathBuf = if context.dir.join(typed).is_dir() { typed.join(INDEX) } else { typed.into() };
        let (name, path) = (shown(&typed), context.dir.join(&typed));
        ensure!(path.exists(), "there is no {name}\nhint: it labels the logs beside it, and {EXAMPLE}");
        let text = folder::read_text(context.boundary(), &path, MAX_INDEX_BYTES)?;
        let (mut labels, mut first_lines) = (Vec::new(), HashMap::new());
        // An old Mac's line ends are a lone CR, and files that were joined may each begin with a byte order mark.
        let text = text.replace("\r\n", "\n");
        let lines =
            (1..).zip(text.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{feff}').trim()));
        for (line, text) in lines.filter(|(_, text)| !text.is_empty()) {
            let label = Label::parse(line, text).with_context(|| format!("{name}:{line}"))?;
            if let Some(first) = first_lines.insert((label.file.clone(), label.exit_code), line) {
                bail!(
                    "{name}:{line}: {} has a label on line {first} too\nhint: keep one, and put other right classes in `also`",
                    label.file
                );
            }
            labels.push(label);
        }
        ensure!(!labels.is_empty(), "{name} labels no logs\nhint: {EXAMPLE}");
        let folder = path.parent().unwrap_or(&context.dir);
        Ok(Self { name, folder: Boundary::new(folder, folder), labels })
    }

    /// Where a label is, for a message.
    pub(super) fn place_of(&self, label: &Label) -> String {
        format!("{}:{}", self.name, label.line)
    }

    pub(super) fn read(&self, label: &Label) -> Result<Contents> {
        let (place, file) = (self.place_of(label), &label.file);
        let path = Path::new(file);
        ensure!(
            self.folder.admit(path).is_ok(),
            "{place}: {file} leads out of the index's folder\nhint: copy the log into it, and give its path from there"
        );
        let bytes = self.folder.read(path, MAX_LOG_BYTES).map_err(|error| {
            anyhow!("{place}: cannot read {file}: {error}\nhint: `file` is a path from the index's folder")
        })?;
        let text = mendgate_diff::decode_text(&bytes);
        let lines: Vec<&str> = text.lines().collect();
        let cause = |number: &usize| match number.checked_sub(1).and_then(|index| lines.get(index)) {
            // A classifier sees the log with its secrets masked, and so quotes it like that.
            Some(line) => Ok(Redactor::default().redact(&bare(line)).into_owned()),
            None => Err(anyhow!(
                "{place}: `cause_lines` has {number}, and the lines of {file} are 1 to {}\nhint: `grep -n` gives the numbers",
                lines.len()
            )),
        };
        let causes = label.cause_lines.iter().map(cause).collect::<Result<_>>()?;
        Ok(Contents { causes, bytes })
    }
}

impl Label {
    fn parse(line: usize, text: &str) -> Result<Self> {
        let fields: Map<String, Value> = serde_json::from_str(text).map_err(|error| {
            anyhow!("this is not one JSON object, at column {}\nhint: {EXAMPLE}", error.column().max(1))
        })?;
        let schema = field(&fields, "schema", "a number")?.unwrap_or(SCHEMA);
        ensure!(schema == SCHEMA, "it has schema {schema}, and this mendgate reads {SCHEMA}");
        // Other keys are ignored, so a misspelt `class` would otherwise pass for a log that has none.
        ensure!(
            fields.contains_key("class"),
            "there is no `class`\nhint: write `\"class\": null` if the log has none"
        );
        let file: String = field(&fields, "file", "a path")?
            .with_context(|| format!("there is no `file`\nhint: {EXAMPLE}"))?;
        let name =
            |class: Option<String>| class.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        let also: Option<Vec<Option<String>>> = field(&fields, "also", "a list of classes")?;
        Ok(Self {
            line,
            file: file.replace('\\', "/"),
            class: name(field(&fields, "class", "a name or null")?),
            also: also.into_iter().flatten().map(name).collect(),
            exit_code: field(&fields, "exit_code", "a whole number")?,
            cause_lines: field(&fields, "cause_lines", "a list of line numbers")?.unwrap_or_default(),
        })
    }

    pub(super) fn accepts(&self, class: &Option<String>) -> bool {
        self.class == *class || self.also.contains(class)
    }
}

/// The value of `key`, unless that is absent or null.
fn field<T: DeserializeOwned>(fields: &Map<String, Value>, key: &str, expected: &str) -> Result<Option<T>> {
    let value = fields.get(key).unwrap_or(&Value::Null);
    Option::deserialize(value)
        .map_err(|_| anyhow!("`{key}` is {:.80}, and must be {expected}", value.to_string()))
}

impl Contents {
    /// Whether `evidence` quotes one of the labelled lines. `None` if no line is labelled.
    pub(super) fn cause_is_in(&self, evidence: &[String]) -> Option<bool> {
        // Evidence may be cut, or lack a service's prefix. A short text could be a part of any line.
        const SHORT_CHARS: usize = 15;
        const COMPARED_CHARS: usize = 80;
        let quotes_a_cause = |quoted: String| {
            let start: String = quoted.chars().take(COMPARED_CHARS).collect();
            let is_long = start.chars().count() > SHORT_CHARS;
            !quoted.is_empty()
                && self.causes.iter().any(|cause| *cause == quoted || (is_long && cause.contains(&start)))
        };
        (!self.causes.is_empty()).then(|| evidence.iter().map(|line| bare(line)).any(quotes_a_cause))
    }
}

/// A line without its colour and its timestamp.
fn bare(line: &str) -> String {
    #[expect(clippy::unwrap_used, reason = "the pattern is fixed")]
    static DRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\u{feff}?\[?[0-9]{4}-[-+:.0-9T]+Z\]? ?|(\x1b|\^\[)\[[0-9;]*[A-Za-z]").unwrap()
    });
    DRESS.replace_all(line, "").trim().to_owned()
}
