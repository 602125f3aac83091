//! A test case: a question, and what the answer must hold.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use mendgate_engine::classifier_input;
use mendgate_files::Boundary;
use mendgate_runtime::{Role, Sources, context, types};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::folder::{self, SCHEMA};
use crate::exec::to_gate_run;

pub(super) const MAX_CASE_BYTES: usize = 64 << 20;
const MAX_SHOWN_CHARS: usize = 300;

/// A case's file. It is read with a role's types, for errors that give a line, and used as plain JSON.
#[derive(Debug, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    bound(deserialize = "Input: Deserialize<'de>, Answer: Deserialize<'de>, Known: Deserialize<'de>")
)]
pub(super) struct Case<Input = Value, Answer = Value, Known = Map<String, Value>> {
    pub schema: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<Map<String, Value>>,
    pub input: Option<Input>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Known>,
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

/// What the functions of the WIT interface `context` answer.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TypedContext {
    failures: Vec<types::TestResult>,
    next_diagnosis: Option<types::Diagnosis>,
    latest_diagnosis: Option<types::Diagnosis>,
    repairers: Vec<types::Repairer>,
    history: Vec<types::PastRun>,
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
        let (known, texts): (Vec<_>, Vec<_>) =
            sources.iter().partition(|(name, _)| context::ALL.contains(&name.as_str()));
        let parsed = |(name, json): (&String, &Arc<[u8]>)| {
            (name.replace('-', "_"), serde_json::from_slice(json).unwrap_or_default())
        };
        Self {
            schema: Some(SCHEMA),
            description: Some(description),
            settings: serde_json::from_str(settings).ok().filter(|settings: &Map<_, _>| !settings.is_empty()),
            input: Some(input),
            sources: texts.into_iter().map(|(name, bytes)| (name.clone(), source(bytes))).collect(),
            context: (!known.is_empty()).then(|| known.into_iter().map(parsed).collect()),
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
            serde_json::from_str::<Case<Input, Answer, TypedContext>>(text).map(drop)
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

    /// The question and its sources, as a run would give them.
    pub(super) fn question(&self, role: Role) -> Option<(Value, Sources)> {
        let mut input = self.input.clone()?;
        let mut sources = Sources::new();
        // A case that has the source too was saved from a run, which has prepared both.
        if let Some(output) = input["output"].as_str().filter(|_| !self.sources.contains_key("output")) {
            let run = to_gate_run(mendgate_results::read_printed(output.as_bytes()));
            let prepared;
            (prepared, sources) = classifier_input(input["command"].as_str().unwrap_or_default(), &run);
            input["output"] = prepared.output.into();
            if let (Role::Classifier, Some(fields)) = (role, input.as_object_mut()) {
                fields.entry("tests").or_insert(json!(prepared.tests));
                fields.entry("failing_tests").or_insert(json!(prepared.failing_tests));
                fields.entry("runs").or_insert(json!(prepared.runs));
                fields.entry("failed_runs").or_insert(json!(prepared.failed_runs));
            }
        }
        sources.extend(self.sources.iter().map(|(name, source)| match source {
            Source::Text(text) => (name.clone(), text.as_bytes().into()),
            Source::Bytes(bytes) => (name.clone(), bytes[..].into()),
        }));
        sources.extend(
            self.context.iter().flatten().map(|(key, value)| (key.replace('_', "-"), context::encode(value))),
        );
        Some((input, sources))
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
            (context::NEXT_DIAGNOSIS.to_owned(), b"null"[..].into()),
            ("b".to_owned(), "é\r\n".as_bytes().into()),
        ]);
        let saved =
            serde_json::to_string(&Case::new(String::new(), "{}", json!({}), &sources, json!([]))).unwrap();
        assert_eq!(Case::parse(&saved, Role::Handoff).unwrap().question(Role::Handoff).unwrap().1, sources);
    }

    #[test]
    fn a_written_output_is_prepared_as_a_run_prepares_it() {
        let output = "TAP version 13\r\n\u{1b}[31mnot ok 1 - adds\u{1b}[0m\r\nok 2 - doubles\r\n1..2\r\n";
        let case = json!({"input": {"output": output, "runs": 5}, "expect": null}).to_string();
        let (input, sources) =
            Case::parse(&case, Role::Classifier).unwrap().question(Role::Classifier).unwrap();
        assert_eq!(input["output"], "TAP version 13\nnot ok 1 - adds\nok 2 - doubles\n1..2\n");
        assert_eq!([&input["tests"]["passed"], &input["runs"], &input["failed_runs"]], [1, 5, 1]);
        let failures: Value = serde_json::from_slice(&sources[context::FAILURES]).unwrap();
        assert_eq!(input["failing_tests"], json!([failures[0]["id"].as_str().unwrap()]));
    }
}
