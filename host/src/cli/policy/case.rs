//! A test case: a question, and what the answer must hold.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use mendgate_files::Boundary;
use mendgate_runtime::{Role, Sources, types};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::folder::{self, SCHEMA};

pub(super) const MAX_CASE_BYTES: usize = 64 << 20;
const MAX_SHOWN_CHARS: usize = 300;

/// A case's file. It is read with a role's types, for errors that give a line, and used as plain JSON.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "Input: Deserialize<'de>, Answer: Deserialize<'de>"))]
pub(super) struct Case<Input = Value, Answer = Value> {
    pub schema: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<Map<String, Value>>,
    pub input: Option<Input>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, Source>,
    #[serde(default, deserialize_with = "present")]
    pub expect: Option<Answer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect_error: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "a source must be a string, or a list of bytes")]
pub(super) enum Source {
    Text(String),
    Bytes(Vec<u8>),
}

/// Keeps `"expect": null`, a classifier's lack of an answer, apart from no `expect`.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

impl Case {
    pub(super) fn new(
        description: String,
        settings: &str,
        input: Value,
        sources: &Sources,
        expect: Value,
    ) -> Self {
        let source = |bytes: &[u8]| match String::from_utf8(bytes.to_vec()) {
            Ok(text) => Source::Text(text),
            Err(error) => Source::Bytes(error.into_bytes()),
        };
        Self {
            schema: Some(SCHEMA),
            description: Some(description),
            settings: serde_json::from_str(settings).ok().filter(|settings: &Map<_, _>| !settings.is_empty()),
            input: Some(input),
            sources: sources.iter().map(|(name, bytes)| (name.clone(), source(bytes))).collect(),
            expect: Some(expect),
            expect_error: None,
        }
    }

    pub(super) fn read(boundary: &Boundary, path: &Path, role: Role) -> Result<Self> {
        let text = folder::read_json(boundary, path, MAX_CASE_BYTES)?;
        Self::parse(&text, role).with_context(|| format!("{} is not a case for a {role}", path.display()))
    }

    fn parse(text: &str, role: Role) -> Result<Self> {
        fn check<Input: DeserializeOwned, Answer: DeserializeOwned>(text: &str) -> serde_json::Result<()> {
            serde_json::from_str::<Case<Input, Answer>>(text).map(drop)
        }

        match role {
            Role::Classifier => check::<types::Failure, Option<types::Diagnosis>>(text),
            Role::Budget => check::<types::BudgetRequest, types::BudgetDecision>(text),
            Role::Handoff => check::<types::HandoffRequest, Vec<types::Trigger>>(text),
            Role::Reader => check::<types::GateOutput, Option<types::Reading>>(text),
        }?;
        let case: Self = serde_json::from_str(text)?;
        ensure!(
            case.expect.is_some() != case.expect_error.is_some(),
            "it needs one of `expect` and `expect_error`"
        );
        ensure!(case.input.is_some() || case.expect.is_none(), "it has no `input`");
        Ok(case)
    }

    pub(super) fn settings_json(&self) -> String {
        Value::Object(self.settings.clone().unwrap_or_default()).to_string()
    }

    /// As in a run, a classifier can read the source `output`, whether or not the case repeats it.
    pub(super) fn sources(&self) -> Sources {
        let output = self.input.as_ref().and_then(|input| input["output"].as_str());
        let given = self.sources.iter().map(|(name, source)| match source {
            Source::Text(text) => (name.as_str(), text.as_bytes()),
            Source::Bytes(bytes) => (name.as_str(), &bytes[..]),
        });
        let all = output.map(|output| ("output", output.as_bytes())).into_iter().chain(given);
        all.map(|(name, bytes)| (name.to_owned(), bytes.into())).collect()
    }
}

/// Where `found` falls short of `expected`. Fields that `expected` leaves out may be anything; a list must
/// have the same items in the same order.
pub(super) fn differences(place: &str, expected: &Value, found: &Value) -> Vec<String> {
    match (expected, found) {
        (Value::Object(fields), Value::Object(_)) => fields
            .iter()
            .flat_map(|(key, field)| differences(&format!("{place}.{key}"), field, &found[key]))
            .collect(),
        (Value::Array(expected), Value::Array(found)) if expected.len() == found.len() => {
            let pairs = expected.iter().zip(found).enumerate();
            pairs
                .flat_map(|(at, (expected, found))| differences(&format!("{place}[{at}]"), expected, found))
                .collect()
        }
        (Value::Array(items), Value::Array(others)) => {
            vec![format!(
                "{place}: expected a list of {}, got {}: {}",
                items.len(),
                others.len(),
                brief(found)
            )]
        }
        _ if expected == found => Vec::new(),
        _ => vec![format!("{place}: expected {}, got {}", brief(expected), brief(found))],
    }
}

fn brief(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_expected_is_compared() {
        let found = json!([{"name": "a", "line": null, "extra": []}, {"name": "b", "line": 2, "extra": []}]);
        let compare = |expected| differences("answer", &expected, &found);
        assert!(compare(json!([{"line": null}, {"name": "b"}])).is_empty());
        assert_eq!(compare(json!([{}, {"line": 3}])), ["answer[1].line: expected 3, got 2"]);
        assert!(compare(json!([{"name": "a"}]))[0].starts_with("answer: expected a list of 1, got 2"));
        assert_eq!(differences("answer", &json!({}), &Value::Null), ["answer: expected {}, got null"]);
    }

    #[test]
    fn a_case_that_could_check_nothing_is_refused() {
        let error = |text| Case::parse(text, Role::Classifier).unwrap_err().to_string();
        assert_eq!(error(r#"{"input": {}}"#), "it needs one of `expect` and `expect_error`");
        assert_eq!(error(r#"{"expect": null}"#), "it has no `input`");
        let misspelt = error("{\"input\": {},\n\"expect\": {\"clas\": null}}");
        assert!(misspelt.starts_with("unknown field `clas`") && misspelt.contains("at line 2"), "{misspelt}");
        assert!(
            error(r#"{"input": {}, "expect": null, "expect": {}}"#).starts_with("duplicate field `expect`")
        );
        assert!(Case::parse(r#"{"input": {}, "expect": null}"#, Role::Classifier).is_ok());
    }

    #[test]
    fn a_saved_case_keeps_its_sources_exactly() {
        let sources = Sources::from([
            ("a".to_owned(), b"\xff\r\n"[..].into()),
            ("b".to_owned(), "é\r\n".as_bytes().into()),
        ]);
        let saved =
            serde_json::to_string(&Case::new(String::new(), "{}", json!({}), &sources, json!([]))).unwrap();
        assert_eq!(Case::parse(&saved, Role::Handoff).unwrap().sources(), sources);
    }
}
