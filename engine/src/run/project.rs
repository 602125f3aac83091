//! The baseline's files, and what is worked out from them once a run.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use mendgate_diff::{check_path, decode_utf8};
use mendgate_tools::GatePlan;

use crate::{Change, Entry, Fault, FileChange, RunState, Workspace, codes};

pub(super) struct Project {
    workspace: Arc<dyn Workspace>,
    /// Kept, since a large project takes a while to list.
    files: OnceLock<Vec<String>>,
    plan: OnceLock<Arc<GatePlan>>,
}

impl Project {
    pub fn new(workspace: Arc<dyn Workspace>) -> Self {
        Self { workspace, files: OnceLock::new(), plan: OnceLock::new() }
    }

    pub fn files(&self) -> Result<&[String], Fault> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let files = self.workspace.files()?;
        Ok(self.files.get_or_init(|| files))
    }

    /// The file at `path` after `changed`, or else as the baseline has it.
    pub fn read(&self, changed: Option<&FileChange>, path: &str) -> Result<Option<Entry>, Fault> {
        match changed {
            Some(file) => Ok(file.after.clone()),
            None if check_path(path).is_ok() => self.workspace.read(path),
            None => Ok(None),
        }
    }

    /// What the gates and set-up commands really run on the baseline.
    pub fn plan(&self, state: &RunState) -> Result<Arc<GatePlan>, Fault> {
        if let Some(plan) = self.plan.get() {
            return Ok(plan.clone());
        }
        // To the plan, a file that cannot be read looks like none, and what it runs would go unguarded. That is
        // right only for one that the workspace refuses to hold, such as a large compiled program.
        let failed = RefCell::new(None);
        let read = |path: &str| {
            let entry = self.read(None, path).unwrap_or_else(|fault| {
                if !fault.bad_input {
                    failed.replace(Some(fault));
                }
                None
            });
            Some(decode_utf8(&entry?.bytes).into_owned())
        };
        let commands: Vec<Vec<String>> =
            state.gates().iter().chain(&state.task.contract.setup).map(|gate| gate.run.argv()).collect();
        let plan = GatePlan::new(&commands, &state.task.folder, self.files()?, &read);
        failed.take().map_or_else(|| Ok(self.plan.get_or_init(|| Arc::new(plan)).clone()), Err)
    }

    /// `start` followed by `edits`, as a change to the baseline. What `edits` say was there before counts for
    /// nothing: the proof reads both sides, and an edited test must not pass as a new one.
    pub fn on_top_of(&self, mut start: Change, edits: &Change) -> Result<Change, Fault> {
        for (path, file) in edits.files() {
            check_path(path).map_err(|problem| {
                Fault::invalid(codes::BAD_PATCH, format!("the change touches `{path}`: {problem}"))
            })?;
            start.set(path, self.workspace.read(path)?, file.after.clone());
        }
        Ok(start)
    }

    /// The same for a change that its caller will ship, so that no part of it may be left unjudged.
    pub fn callers_change(&self, change: &Change) -> Result<Change, Fault> {
        let checked = self.on_top_of(Change::default(), change)?;
        let is_missing = |(path, file): &(&str, &FileChange)| {
            file.before.is_some()
                && checked.get(path).map_or(file.after.is_none(), |file| file.before.is_none())
        };
        match change.files().find(is_missing) {
            Some((path, _)) => Err(Fault::invalid(
                codes::BAD_PATCH,
                format!(
                    "the change edits `{path}`, which the baseline does not have; make it against the baseline"
                ),
            )),
            None => Ok(checked),
        }
    }
}
