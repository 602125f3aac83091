//! A handoff: asks for a person when a fix touches certain folders.

use mendgate_policy::{Handoff, HandoffRequest, Trigger};
use serde::Deserialize;

/// This policy's `settings` in `loop.yaml`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    folders: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { folders: vec!["billing/".into()] }
    }
}

struct Policy;

mendgate_policy::export!(handoff: Policy);

impl Handoff for Policy {
    type Settings = Settings;

    /// Called after each step. `request.files` is the diff at the step `prove`.
    fn review(settings: &Settings, request: &HandoffRequest) -> Vec<Trigger> {
        request
            .files
            .iter()
            .filter(|file| settings.folders.iter().any(|folder| file.path.starts_with(folder)))
            .map(|file| Trigger {
                name: "guarded-folder".into(),
                reason: "a person reviews changes here".into(),
                path: Some(file.path.clone()),
                ..Trigger::default()
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_diff_needs_nobody() {
        assert_eq!(Policy::review(&Settings::default(), &HandoffRequest::default()), []);
    }
}
