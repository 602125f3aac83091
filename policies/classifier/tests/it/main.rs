//! The default classifier, run natively on real logs and on small ones.

mod diagnosis;
mod fuel;
mod logs;

use mendgate_default_classifier::DefaultClassifier;
use mendgate_policy::{Classifier, Diagnosis, Failure, NoSettings};

fn failure(output: &str) -> Failure {
    Failure { output: output.into(), exit_code: Some(1), runs: 1, failed_runs: 1, ..Failure::default() }
}

/// Also checks what the engine will: that the evidence is in the output.
fn classify(failure: &Failure) -> Diagnosis {
    let diagnosis = DefaultClassifier::classify(&NoSettings {}, failure).expect("the default always answers");
    for line in &diagnosis.evidence {
        assert!(failure.output.contains(line), "evidence that is not in the output: {line}");
    }
    diagnosis
}
