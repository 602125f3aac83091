//! The default classifier, run natively on real logs and on small ones.

mod diagnosis;
mod fuel;
mod logs;
mod stray;

use mendgate_default_classifier::DefaultClassifier;
use mendgate_policy::{Classifier, Diagnosis, Failure, NoSettings, testing};
use mendgate_results::{Outcome, read_log};
use serde_json::{Value, json};

fn failure(output: &str) -> Failure {
    Failure { output: output.into(), exit_code: Some(1), runs: 1, failed_runs: 1, ..Failure::default() }
}

/// The source `failures`, as the host gives it for this output.
fn parsed(output: &str) -> String {
    let (report, _) = read_log(output.as_bytes()).unwrap_or_default();
    let failures = report.tests.iter().filter(|test| test.outcome == Outcome::Failed).map(|test| {
        json!({"id": test.id, "kind": test.kind, "path": test.file, "line": test.line, "message": test.message})
    });
    failures.collect::<Value>().to_string()
}

fn classify(failure: &Failure) -> Diagnosis {
    classify_with(failure, &parsed(&failure.output))
}

/// Also checks what the engine will: that the evidence is in the output.
fn classify_with(failure: &Failure, failures: &str) -> Diagnosis {
    testing::set_source("failures", failures);
    let diagnosis = DefaultClassifier::classify(&NoSettings {}, failure).expect("the default always answers");
    for line in &diagnosis.evidence {
        assert!(failure.output.contains(line), "evidence that is not in the output: {line}");
    }
    diagnosis
}
