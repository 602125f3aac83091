//! Masking in a later step, which may not have the variable.
//!
//! A record has to hold some things exactly: changed files, the names of the project's files, and the commands.
//! Only from those can a later step show a secret. So the record notes where in them one stands, and a later step
//! reads it from there. Of a secret that stands in none of them, nothing is kept.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Redactor;
use super::fields::{Field, edit_texts};
use crate::{Event, Fault, RunState, Store, codes, stored};

/// Bounds on what a run folder from elsewhere can make us search for.
const MOST_PLACES: usize = 1000;
const LONGEST_SECRET: usize = 64 << 10;

/// Where a secret stands in a blob that is read as UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SecretPlace {
    blob: String,
    start: usize,
    end: usize,
}

impl Redactor {
    /// From now on it also masks the secrets that the run met earlier in its diffs, file names and commands.
    pub fn recall(&mut self, state: &RunState, store: &dyn Store) {
        self.add(&Self::new(noted(state, store)));
    }

    /// One place for each secret that `event` brings into the record, and that has none yet.
    pub(crate) fn new_places(
        &self,
        event: &Event,
        state: &RunState,
        store: &dyn Store,
    ) -> Result<Vec<SecretPlace>, Fault> {
        if !self.has_secrets() {
            return Ok(Vec::new());
        }
        let (json, changes) = match event {
            Event::Proposed { change, .. } | Event::RivalBrought { change, .. } => {
                (serde_json::to_value(event), vec![change])
            }
            Event::Renewed { change, tests, .. } => {
                (serde_json::to_value(event), change.iter().chain(tests).collect())
            }
            // A variable that is granted only now may be in what was recorded before.
            Event::Resumed { .. } => {
                let attempts = state.all_attempts().into_iter().chain(&state.tests);
                let changes: Vec<_> = attempts.map(|attempt| &attempt.change).collect();
                (serde_json::to_value((event, &state.task, &changes)), changes)
            }
            _ => (serde_json::to_value(event), Vec::new()),
        };
        let mut holders: BTreeSet<Vec<u8>> = BTreeSet::new();
        let mut look_at = |bytes: &[u8]| {
            if self.given(&String::from_utf8_lossy(bytes)).next().is_some() {
                holders.insert(bytes.to_vec());
            }
        };
        let mut json = json.map_err(|error| Fault::new(codes::STORE, error))?;
        edit_texts(&mut json, Field::default(), &mut |_, text| {
            look_at(text.as_bytes());
            None
        });
        for change in changes {
            let change = change.load(store)?;
            let entries = change.files().flat_map(|(_, file)| file.before.iter().chain(&file.after));
            entries.for_each(|entry| look_at(&entry.bytes));
        }

        let mut known = if holders.is_empty() { BTreeSet::new() } else { noted(state, store) };
        let mut places = Vec::new();
        for bytes in holders {
            let text = String::from_utf8_lossy(&bytes);
            for at in self.given(&text).filter(|at| known.insert(text[at.clone()].to_owned())) {
                places.push(SecretPlace { blob: stored::put(store, &bytes)?, start: at.start, end: at.end });
            }
        }
        Ok(places)
    }
}

/// The secrets at the run's places. One whose blob is gone is passed over, so that a damaged run can still be shown.
fn noted(state: &RunState, store: &dyn Store) -> BTreeSet<String> {
    let read = |place: &SecretPlace| {
        let bytes = store.get(&place.blob).ok()?;
        Some(String::from_utf8_lossy(&bytes).get(place.start..place.end)?.to_owned())
    };
    let secrets = state.secret_places.iter().take(MOST_PLACES).filter_map(read);
    secrets.filter(|secret| secret.len() <= LONGEST_SECRET).collect()
}
