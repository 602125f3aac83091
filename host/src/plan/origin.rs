//! What the host keeps in a task so that it can find the same baseline again, here or on another machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mendgate_engine::{Change, Event, Fault, Grants, Mode, Record, RunState, Task};
use mendgate_tree::Baseline;
use serde::{Deserialize, Serialize};

use crate::site::{Site, check_level, tree_fault};
use crate::store::Frozen;
use crate::{Rules, SandboxLevel};

const UNCOMMITTED_FILES: usize = 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Origin {
    /// When the run began, in RFC 3339.
    pub began: String,
    /// The release that began it.
    pub release: String,
    /// The folder in which its commands ran, on the machine where it began.
    pub dir: Option<PathBuf>,
    /// A digest of the baseline's files.
    pub identity: Option<String>,
    /// The commit that is the baseline, unless that is the files on disk.
    pub commit: Option<String>,
    /// For a branch: the first few files that were judged with it, and are not in its commits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncommitted: Vec<String>,
    /// The name of the frozen baseline, for a loop that the caller owns.
    pub frozen: Option<String>,
    /// The weakest level at which a command of the run ran.
    pub sandbox: Option<SandboxLevel>,
    pub unenforced: Vec<String>,
    /// The operator's terms at the start, which go on holding.
    pub least_sandbox: Option<SandboxLevel>,
    pub grant_ceiling: Option<Grants>,
}

impl Origin {
    pub fn new(rules: &Rules, site: Option<&Site>, baseline: &Baseline) -> Result<Self, Fault> {
        let branch = site.filter(|_| matches!(baseline, Baseline::MergeBase(_)));
        let uncommitted = branch.map(|site| site.project().uncommitted()).transpose().map_err(tree_fault)?;
        let origin = Self {
            uncommitted: uncommitted.into_iter().flatten().take(UNCOMMITTED_FILES).collect(),
            began: jiff::Timestamp::now().to_string(),
            release: env!("CARGO_PKG_VERSION").to_owned(),
            dir: site
                .map(|site| site.project().root().join(site.project().prefix()))
                .filter(|dir| dir.to_str().is_some()),
            identity: site.map(|site| site.project().identity()).transpose().map_err(tree_fault)?,
            commit: site
                .and_then(|site| site.project().commit())
                .filter(|_| *baseline != Baseline::Disk)
                .map(str::to_owned),
            least_sandbox: rules.least_sandbox,
            grant_ceiling: rules.grants.clone(),
            ..Self::default()
        };
        Ok(origin.moved_to(site))
    }

    /// The same origin, now that commands also run at `site`.
    pub fn moved_to(mut self, site: Option<&Site>) -> Self {
        if let Some(site) =
            site.filter(|site| site.runs_gates() && self.sandbox.is_none_or(|level| site.level() < level))
        {
            (self.sandbox, self.unenforced) = (Some(site.level()), site.unenforced());
        }
        self
    }

    pub fn of(task: &Task) -> Self {
        Self::deserialize(&task.host).unwrap_or_default()
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// `records` are the run's, and `dir` is in its project.
    pub fn baseline(&self, dir: &Path, records: &[Record]) -> Result<Baseline, Fault> {
        match (&self.frozen, &self.commit, records.first().map(|record| &record.event)) {
            (Some(name), _, Some(Event::Planned { task, .. })) => Frozen::baseline(name, dir, task),
            (_, Some(commit), _) => Ok(Baseline::MergeBase(commit.clone())),
            _ => Ok(Baseline::Disk),
        }
    }

    /// Checks that `site` is as the run found it, and as strong as the run must have.
    pub fn check_same(&self, site: &Site, state: &RunState) -> Result<(), Fault> {
        check_level(site.level(), self.least_sandbox)?;
        let project = site.project();
        let same_baseline =
            self.identity.is_none() || self.identity == Some(project.identity().map_err(tree_fault)?);
        // Where the change is the tree's own, a verdict on the stored diff would be taken for one on the tree.
        let held =
            state.attempts.first().filter(|_| state.task.mode == Mode::Verify && self.commit.is_some());
        let same_change = held.is_none_or(|attempt| {
            let (judged, mut now): (BTreeSet<&str>, _) =
                (attempt.change.paths().collect(), Change::default());
            // A new file beside it, such as a downloaded run, is no part of it.
            for (path, file) in project
                .working_change()
                .files()
                .filter(|(path, file)| file.before.is_some() || judged.contains(path))
            {
                now.set(path, file.before.clone(), file.after.clone());
            }
            now.digest() == attempt.change.digest()
        });
        if same_baseline && same_change {
            return Ok(());
        }
        let root = project.root().display();
        let message = format!(
            "the files in {root} are not those that the run began with; undo the edits or check out the same commit, or start a new run"
        );
        Err(Fault::new("project-moved", message))
    }
}
