//! A classifier: knows the lines that an in-house tool prints when it fails.

use mendgate_policy::{Classifier, Diagnosis, Failure};
use serde::Deserialize;

/// This policy's `settings` in `loop.yaml`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    marker: Option<String>,
}

struct Policy;

mendgate_policy::export!(classifier: Policy);

impl Classifier for Policy {
    type Settings = Settings;

    /// Answer `None` to leave the failure to the next classifier.
    fn classify(settings: &Settings, failure: &Failure) -> Option<Diagnosis> {
        let marker = settings.marker.as_deref().unwrap_or("SCHEMA ERROR:");
        let line = failure.output.lines().find(|line| line.starts_with(marker))?;
        Some(Diagnosis {
            class: Some("SCHEMA_ERROR".into()),
            nature: "defect".into(),
            summary: line.trim_start_matches(marker).trim().into(),
            strategy: "Change the schema's source, not the generated files.".into(),
            fingerprint: line.into(),
            evidence: vec![line.into()],
            ..Diagnosis::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_other_failures_alone() {
        let failure = Failure { output: "1 test failed".into(), ..Failure::default() };
        assert_eq!(Policy::classify(&Settings::default(), &failure), None);
    }
}
