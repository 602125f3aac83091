//! The questions that a stored run put to its policies.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use mendgate_engine::{Event, PolicyCall, digest};
use mendgate_runtime::{Role, Sources};

use super::Context;
use crate::StoredRun;

/// One question to one policy.
pub(super) struct Recorded {
    /// The run's name and the event's number.
    pub id: String,
    pub call: PolicyCall,
}

pub(super) struct Recording {
    name: String,
    run: StoredRun,
}

/// The folders of the runs with these names or paths, or of all the project's runs.
pub(super) fn find_runs(named: &[PathBuf], context: &Context) -> Result<Vec<PathBuf>> {
    let stored = context.stored_runs();
    if named.is_empty() {
        ensure!(
            !stored.is_empty(),
            "there is no stored run to replay\nhint: run this in a project that has runs, or pass `--run FOLDER`"
        );
        return Ok(stored);
    }
    let find = |name: &PathBuf| match stored.iter().find(|run| run.ends_with(name)) {
        Some(run) => Ok(run.clone()),
        None => Ok(context.boundary().resolve(name)?),
    };
    named.iter().map(find).collect()
}

impl Recording {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let run = StoredRun::open(folder)?;
        crate::cli::terminal::mask_with(&run.redactor());
        if let Some(damage) = run.damage().first() {
            bail!("the run in {} is damaged: {}", folder.display(), damage.message);
        }
        let name = folder.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, run })
    }

    pub(super) fn questions(&self, role: Role) -> Vec<Recorded> {
        let questions = self.run.records().into_iter().filter_map(|record| match record.event {
            Event::PolicyAsked(call) if call.policy.role == role.name() => {
                Some(Recorded { id: format!("{}:{}", self.name, record.seq), call: *call })
            }
            _ => None,
        });
        questions.collect()
    }

    /// What the policy could read when it was asked.
    pub(super) fn sources(&self, call: &PolicyCall) -> Result<Sources> {
        let read = |(name, blob): (&String, &String)| {
            let bytes = self.run.store().get(blob)?;
            ensure!(digest(&bytes) == *blob, "the run is damaged: its source `{name}` was changed");
            Ok((name.clone(), bytes.into()))
        };
        call.sources.iter().map(read).collect()
    }
}
