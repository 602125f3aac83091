//! SARIF 2.1.0: a run's findings, in the form that GitHub's code scanning takes.

use std::collections::BTreeMap;
use std::path::Path;

use mendgate_diff::check_path;
use mendgate_engine::{Fact, Fault, Finding, RunState, Status, TestResult};
use serde_json::{Value, json};

use super::ReportContext;
use super::html::inert;
use super::points::titles;
use super::verdict::headline;
use crate::facts::failing_run;
use crate::paths::from_root;

/// Code scanning keeps no more. Blockers come first, so they are the last to go.
const RESULTS: usize = 5000;
const MESSAGE_BYTES: usize = 2000;
const RULE_ID_BYTES: usize = 200;

pub(crate) fn document(context: &ReportContext<'_>) -> Result<String, Fault> {
    let result = context.result;
    // A run that is not verified must never read as a clean one.
    let is_told = result.checks_passed || result.findings.iter().any(|finding| finding.blocking);
    let verdict = (!is_told).then(|| Finding::blocker(result.status.as_str(), headline(result.status).1));

    let fallback = fallback(context.state);
    let mut indices = BTreeMap::new();
    let mut rules = Vec::new();
    let mut results = Vec::new();
    for finding in verdict.iter().chain(&result.findings).take(RESULTS) {
        let id = inert(context.redactor, &finding.code, RULE_ID_BYTES);
        let index = *indices.entry(id.clone()).or_insert_with(|| {
            rules.push(rule(context.state, &id, finding));
            rules.len() - 1
        });
        let (path, line) = match finding.path.as_deref().filter(|path| check_path(path).is_ok()) {
            Some(path) => (path, finding.line),
            None => (fallback.0.as_str(), fallback.1),
        };
        results.push(json!({
            "ruleId": id,
            "ruleIndex": index,
            "level": level(finding),
            "message": {"text": message(context, finding)},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri(&context.redactor.redact(path)), "uriBaseId": "%SRCROOT%"},
                "region": {"startLine": line.unwrap_or(1).max(1)},
            }}],
        }));
    }
    let mut properties = json!({"status": result.status.as_str()});
    for (name, facts) in
        [("diagnosis_extra", &result.diagnosis_extra), ("budget_extra", &result.budget_extra)]
    {
        let shown = |text| inert(context.redactor, text, MESSAGE_BYTES);
        let facts = facts.iter().map(|fact| json!({"key": shown(&fact.key), "value": shown(&fact.value)}));
        if facts.len() > 0 {
            properties[name] = facts.collect();
        }
    }
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "mendgate", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": !matches!(result.status, Status::Invalid | Status::Error),
                "exitCode": result.status.exit_code(),
            }],
            "results": results,
            "properties": properties,
        }],
    });
    Ok(format!("{log:#}\n"))
}

fn level(finding: &Finding) -> &'static str {
    match (finding.blocking, finding.point) {
        (true, _) => "error",
        (false, Some(_)) => "warning",
        (false, None) => "note",
    }
}

fn rule(state: &RunState, id: &str, first: &Finding) -> Value {
    let description = match titles(state).find(|(number, _)| Some(*number) == first.point) {
        Some((number, title)) => format!("This bears on point {number} of mendgate's checks: {title}."),
        None => "This bears on mendgate's run as a whole.".to_owned(),
    };
    let help = "An error stands in the way of the change; a warning or a note is a residual risk. \
                report.html in the run's folder has the evidence.";
    json!({
        "id": id,
        "shortDescription": {"text": id.replace(['-', '_'], " ")},
        "fullDescription": {"text": description},
        "help": {"text": help},
        "defaultConfiguration": {"level": level(first)},
    })
}

/// In a SARIF message, braces mark placeholders and `[text](target)` is a link.
fn message(context: &ReportContext<'_>, finding: &Finding) -> String {
    let said = if finding.message.trim().is_empty() { &finding.code } else { &finding.message };
    let said = Fact::after(said, &finding.extra);
    inert(context.redactor, &said, MESSAGE_BYTES).replace('{', "{{").replace('}', "}}").replace("](", "] (")
}

/// Code scanning refuses a result with no location. A finding that has none goes to the test that fails, or
/// else the first file changed, or else the contract.
fn fallback(state: &RunState) -> (String, Option<u32>) {
    let failures = failing_run(state).into_iter().flat_map(|record| record.run.failures());
    let failures = failures.filter_map(|test| Some((file_of(state, test)?, test.line)));
    let changed = state.attempts.last().into_iter().flat_map(|attempt| attempt.change.paths());
    let mut places = failures.chain(changed.map(|path| (path.to_owned(), None)));
    let contract = || from_root(Path::new("/"), &state.task.folder, "loop.yaml").unwrap_or_default();
    places.next().unwrap_or_else(|| (contract(), None))
}

/// The test's file from the project's root, if it is in the project.
pub(super) fn file_of(state: &RunState, test: &TestResult) -> Option<String> {
    let file = test.file.as_deref().filter(|file| Path::new(file).is_relative())?;
    from_root(Path::new("/"), &state.task.folder, file)
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}
