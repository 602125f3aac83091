//! The default handoff policy: stops a run for a person, judging by what a change does and where it is.
//!
//! `file` prepares each changed file, and each module of `rules` looks for one trigger in them.

mod file;
mod rules;
mod run;
mod settings;
mod shell;
mod source;
mod sql;
mod text;
mod words;

use std::collections::BTreeMap;

use mendgate_policy::{Handoff, HandoffRequest, Trigger};

pub use settings::Settings;

/// A person decides on a trigger, not on each of its places.
const MAX_PLACES_PER_TRIGGER: usize = 20;

/// The policy.
pub struct DefaultHandoff;

mendgate_policy::export!(handoff: DefaultHandoff);

impl Handoff for DefaultHandoff {
    type Settings = Settings;

    fn review(settings: &Settings, request: &HandoffRequest) -> Vec<Trigger> {
        let changed = || request.files.iter().filter(|file| !settings.ignores(&file.path));
        let mut triggers = run::triggers(request);
        triggers.extend(rules::triggers(changed(), settings, request.run.mode == "check"));
        triggers.extend(changed().flat_map(|file| settings.path_triggers(file)));
        triggers.retain(|trigger| !settings.is_off(&trigger.name));
        shorten(triggers)
    }
}

fn shorten(triggers: Vec<Trigger>) -> Vec<Trigger> {
    let mut by_name: BTreeMap<String, Vec<Trigger>> = BTreeMap::new();
    for trigger in triggers {
        by_name.entry(trigger.name.clone()).or_default().push(trigger);
    }
    for places in by_name.values_mut() {
        places.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        let left_out = places.len().saturating_sub(MAX_PLACES_PER_TRIGGER);
        places.truncate(MAX_PLACES_PER_TRIGGER);
        if let Some(last) = places.last_mut().filter(|_| left_out > 0) {
            last.reason += &format!(" (and {left_out} more places)");
        }
    }
    by_name.into_values().flatten().collect()
}
