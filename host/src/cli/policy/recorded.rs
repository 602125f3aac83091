//! The questions that a stored run put to its policies.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use mendgate_engine::{Event, Fault, PAST_RUNS, PastRun, PolicyCall, PolicyInfo, Redactor, digest};
use mendgate_runtime::{Role, Sources};
use mendgate_tree::Project;
use serde_json::Value;

use super::Context;
use super::decision::combined;
use crate::StoredRun;
use crate::paths::from_root;

/// One question to one policy.
pub(super) struct Recorded {
    /// The run's name and the event's number.
    pub id: String,
    pub call: PolicyCall,
}

/// One question, as it went to the policies of a role.
pub(super) struct Round {
    /// In the order of the run's list of policies. There is at least one.
    pub asked: Vec<Recorded>,
    /// The last diagnosis that was made before it, or null.
    pub diagnosis: Value,
}

impl Round {
    /// Whether a policy asked for this source, and it was not there.
    pub fn found_missing(&self, source: &str) -> bool {
        self.asked.iter().any(|asked| asked.call.missing.iter().any(|name| name == source))
    }
}

pub(super) struct Recording {
    name: String,
    run: StoredRun,
    redactor: Redactor,
    project: OnceCell<Result<Project, Fault>>,
    history: OnceCell<Vec<PastRun>>,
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
        let redactor = run.redactor();
        crate::cli::terminal::mask_with(&redactor);
        if let Some(damage) = run.damage().first() {
            bail!("the run in {} is damaged: {}", folder.display(), damage.message);
        }
        let name = folder.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, redactor, run, project: OnceCell::new(), history: OnceCell::new() })
    }

    pub(super) fn rounds(&self, role: Role) -> Vec<Round> {
        let mut rounds: Vec<Round> = Vec::new();
        let mut is_open = false;
        for record in self.run.records() {
            let Event::PolicyAsked(call) = record.event else {
                is_open = false;
                continue;
            };
            let joins = |round: &&mut Round| {
                round.asked.iter().all(|Recorded { call: other, .. }| {
                    (&other.policy.role, other.step) == (&call.policy.role, call.step)
                        && other.policy != call.policy
                })
            };
            let round = rounds.last_mut().filter(|_| is_open).filter(joins);
            let asked = Recorded { id: format!("{}:{}", self.name, record.seq), call: *call };
            match round {
                Some(round) => round.asked.push(asked),
                None => rounds.push(Round { asked: vec![asked], diagnosis: Value::Null }),
            }
            is_open = true;
        }
        let is_of = |round: &Round, role: Role| round.asked[0].call.policy.role == role.name();
        let mut diagnosis = Value::Null;
        for round in &mut rounds {
            // A classifier that waits for the next one's answer is recorded after it.
            round.asked.sort_by_key(|asked| self.place_of(&asked.call.policy));
            round.diagnosis.clone_from(&diagnosis);
            if is_of(round, Role::Classifier) {
                diagnosis = combined(Role::Classifier, round.asked.iter().map(|asked| &asked.call.answer));
            }
        }
        rounds.retain(|round| is_of(round, role));
        rounds
    }

    /// `None` for a policy that an operator imposed later, which stands first. A default may have been upgraded.
    fn place_of(&self, policy: &PolicyInfo) -> Option<usize> {
        let is_it = |listed: &PolicyInfo| {
            (&listed.role, &listed.name, &listed.settings) == (&policy.role, &policy.name, &policy.settings)
        };
        self.run.state().policies.iter().position(is_it)
    }

    /// The policies of its role that the run lists after this one.
    pub(super) fn listed_after<'a>(&'a self, policy: &'a PolicyInfo) -> impl Iterator<Item = &'a PolicyInfo> {
        let later = self.run.state().policies.iter().skip(self.place_of(policy).map_or(0, |place| place + 1));
        later.filter(|listed| listed.role == policy.role)
    }

    /// The run's copy of a policy, or else the project's file if that has not changed.
    pub(super) fn file_of(&self, policy: &PolicyInfo, dir: &Path) -> Option<Vec<u8>> {
        let in_project = || {
            let project = self.project_now(dir).ok()?;
            let path = from_root(project.root(), &self.run.state().task.folder, &policy.name)?;
            Some(project.read(&path).ok()??.bytes.to_vec())
        };
        self.run
            .store()
            .get(&policy.digest)
            .ok()
            .or_else(in_project)
            .filter(|bytes| digest(bytes) == policy.digest)
    }

    /// The runs before this one that are still stored.
    pub(super) fn history_now(&self, context: &Context) -> &[PastRun] {
        self.history.get_or_init(|| {
            let runs = context.stored_runs();
            let place = runs.iter().position(|run| run.ends_with(&self.name)).unwrap_or(runs.len());
            crate::past::latest(&runs[..place], PAST_RUNS)
        })
    }

    pub(super) fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// The files now in the project that holds `dir`.
    pub(super) fn project_now(&self, dir: &Path) -> Result<&Project, Fault> {
        self.project.get_or_init(|| self.run.project_now(dir)).as_ref().map_err(Clone::clone)
    }

    /// What came with the question, and what any policy read to answer it.
    pub(super) fn sources(&self, round: &Round) -> Result<Sources> {
        let read = |(name, blob): (&String, &String)| {
            let bytes = self.run.store().get(blob)?;
            ensure!(digest(&bytes) == *blob, "the run is damaged: its source `{name}` was changed");
            Ok((name.clone(), bytes.into()))
        };
        round.asked.iter().flat_map(|asked| &asked.call.sources).map(read).collect()
    }
}
