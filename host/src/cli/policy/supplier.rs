//! The sources of a replayed question: those that the run recorded, and stand-ins for those that it did not.

use std::collections::BTreeSet;
use std::sync::Arc;

use mendgate_engine::{Fault as HostFault, classifier_input};
use mendgate_runtime::{Asker, Fault, Sources, context};
use serde_json::Value;

use super::Context;
use super::recorded::{Recording, Round};
use crate::exec::{to_gate_run, tree_fault};

pub(super) struct Supplier<'a> {
    pub recording: &'a Recording,
    round: &'a Round,
    pub context: &'a Context,
    /// All that the policy was given.
    pub sources: Sources,
    /// The names of those that are stand-ins.
    pub unrecorded: BTreeSet<String>,
}

impl<'a> Supplier<'a> {
    pub fn new(recording: &'a Recording, round: &'a Round, sources: Sources, context: &'a Context) -> Self {
        Self { recording, round, context, sources, unrecorded: BTreeSet::new() }
    }

    fn stand_in(&self, name: &str) -> Result<Option<Arc<[u8]>>, HostFault> {
        Ok(match (name, name.strip_prefix("before:")) {
            (_, Some(path)) => {
                let project = self.recording.project_now(&self.context.dir)?;
                let file = project.files().contains(&path).then(|| project.read(path)).transpose();
                let file = file.map_err(tree_fault)?.flatten();
                file.map(|file| self.recording.redactor().redact_entry(&file).bytes)
            }
            (context::HISTORY, _) => Some(context::encode(&self.recording.history_now(self.context))),
            (context::FAILURES, _) => self.sources.get("output").and_then(|output| {
                let run = to_gate_run(mendgate_results::read_printed(output));
                classifier_input("", &run).1.remove(name)
            }),
            (context::LATEST_DIAGNOSIS, _) if self.round.diagnosis != Value::Null => {
                Some(context::encode(&self.round.diagnosis))
            }
            _ => None,
        })
    }
}

impl Asker for Supplier<'_> {
    fn source(&mut self, name: &str) -> Result<Option<Arc<[u8]>>, Fault> {
        if self.sources.contains_key(name) || self.round.found_missing(name) {
            return Ok(self.sources.get(name).cloned());
        }
        let found = self.stand_in(name).map_err(|fault| Fault::Host(fault.message))?;
        if let Some(bytes) = &found {
            self.sources.insert(name.to_owned(), bytes.clone());
            self.unrecorded.insert(name.to_owned());
        }
        Ok(found)
    }
}
