//! What the host keeps in a task so that it can find the same baseline again, here or on another machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mendgate_engine::yaml::is_default;
use mendgate_engine::{Change, Contract, Event, Fault, Grants, Record, RunState, Task, codes};
use mendgate_files::Folder;
use mendgate_tree::BaselineSource;
use serde::{Deserialize, Serialize};

use crate::base::Base;
use crate::brought::Brought;
use crate::exec::{SandboxedProject, tree_fault};
use crate::from_log::FromLog;
use crate::level::SandboxLevel;
use crate::paths::{HOME, bad_folder};
use crate::rules::{Given, InForce, Kept, Rules};
use crate::store::Frozen;

const UNCOMMITTED_FILES: usize = 20;
const SUBJECTS: usize = 10;
const SUBJECT_BYTES: usize = 200;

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
    /// What git calls the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Base>,
    /// Whether the project moved while the run waited, so that this is not the baseline which it began with.
    #[serde(skip_serializing_if = "is_default")]
    pub has_moved: bool,
    /// A digest of what the project said of how the run is to go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steering: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub brought: Brought,
    /// For a branch: the first few files that were judged with it, and are not in its commits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncommitted: Vec<String>,
    /// The past commit that `replay` judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed: Option<String>,
    /// The log that `fix --log` began from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_log: Option<FromLog>,
    /// For a branch: the subjects of its first few commits, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subjects: Vec<String>,
    /// How many commits it has, merges aside.
    pub commits: usize,
    /// Whether the model's endpoint came from the project, and not from the caller.
    pub project_chose_endpoint: bool,
    /// If so: the places among several repairers of those whose endpoint the caller did name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callers_endpoints: Vec<usize>,
    /// The name of the frozen baseline, for a loop that the caller owns.
    pub frozen: Option<String>,
    /// The weakest level at which a command of the run ran.
    pub sandbox: Option<SandboxLevel>,
    pub unenforced: Vec<String>,
    /// Why gates ran in the project itself, if any did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_place: Option<String>,
    /// Every set of rules that the run has been under. They bind it whoever goes on with it.
    pub rules: Vec<Kept>,
    /// What a caller gave to the repairer alone.
    pub reserved: Grants,
    /// The terms that release 0.1.0 stored in place of `rules`. [`Origin::of`] moves them there.
    #[serde(skip_serializing)]
    least_sandbox: Option<SandboxLevel>,
    #[serde(skip_serializing)]
    grant_ceiling: Option<Grants>,
}

impl Origin {
    /// `is_callers` says whether the caller chose a repairer's endpoint.
    pub fn note_endpoints(
        &mut self,
        contract: &Contract,
        is_callers: impl Fn(&mendgate_engine::RepairerSettings) -> bool,
    ) {
        let with_endpoint =
            contract.each_repairer().iter().enumerate().filter(|(_, one)| one.endpoint.is_some());
        let (callers, projects): (Vec<_>, Vec<_>) =
            with_endpoint.partition(|(_, repairer)| is_callers(repairer));
        self.project_chose_endpoint = !projects.is_empty();
        if self.project_chose_endpoint {
            self.callers_endpoints = callers.into_iter().map(|(place, _)| place).collect();
        }
    }

    pub fn new(
        rules: &InForce,
        sandboxed: Option<&SandboxedProject>,
        baseline: &BaselineSource,
    ) -> Result<Self, Fault> {
        let branch = sandboxed.filter(|_| matches!(baseline, BaselineSource::MergeBase(_)));
        let uncommitted =
            branch.map(|sandboxed| sandboxed.project().uncommitted()).transpose().map_err(tree_fault)?;
        // They only head the reports, so a history that cannot be read is no reason to stop.
        let tip = match baseline {
            BaselineSource::MergeBase(_) => Some("HEAD"),
            BaselineSource::ParentOf(commit) => Some(commit.as_str()),
            _ => None,
        };
        let subjects = sandboxed.zip(tip).and_then(|(sandboxed, tip)| sandboxed.project().subjects(tip).ok());
        let subjects = subjects.unwrap_or_default();
        let origin = Self {
            subjects: subjects.iter().take(SUBJECTS).map(|subject| shortened(subject)).collect(),
            commits: subjects.len(),
            uncommitted: uncommitted.into_iter().flatten().take(UNCOMMITTED_FILES).collect(),
            began: jiff::Timestamp::now().to_string(),
            release: env!("CARGO_PKG_VERSION").to_owned(),
            dir: sandboxed
                .map(|sandboxed| sandboxed.project().root().join(sandboxed.project().prefix()))
                .filter(|dir| dir.to_str().is_some()),
            identity: sandboxed
                .map(|sandboxed| sandboxed.project().identity())
                .transpose()
                .map_err(tree_fault)?,
            commit: sandboxed
                .and_then(|sandboxed| sandboxed.project().commit())
                .filter(|_| *baseline != BaselineSource::Disk)
                .map(str::to_owned),
            base: sandboxed.map(Base::of).transpose()?.flatten(),
            rules: rules.to_keep(),
            ..Self::default()
        };
        Ok(origin.moved_to(sandboxed))
    }

    /// Records the level of `sandboxed`, if its gates will be less confined than any so far.
    pub fn moved_to(mut self, sandboxed: Option<&SandboxedProject>) -> Self {
        let Some(sandboxed) = sandboxed.filter(|sandboxed| sandboxed.runs_gates()) else { return self };
        let in_place = sandboxed.why_in_place().filter(|_| self.in_place.is_none());
        if self.sandbox.is_none_or(|level| {
            sandboxed.level() < level || (sandboxed.level() == level && in_place.is_some())
        }) {
            self.sandbox = Some(sandboxed.level());
            self.unenforced = sandboxed.unenforced();
        }
        self.in_place = self.in_place.or(in_place.map(str::to_owned));
        self
    }

    /// The origin of a run whose evidence is set aside, so that all of it will come from `sandboxed` as it is now.
    pub fn renewed(&self, sandboxed: &SandboxedProject) -> Result<Self, Fault> {
        let origin = Self {
            identity: Some(sandboxed.project().identity().map_err(tree_fault)?),
            base: Base::of(sandboxed)?,
            sandbox: None,
            unenforced: Vec::new(),
            in_place: None,
            ..self.clone()
        };
        Ok(origin.moved_to(Some(sandboxed)))
    }

    /// The origin stored in `task`, or an empty one if none was stored. One that cannot be read is an error:
    /// going on without it would skip the check of the baseline's identity, and lift the operator's terms.
    pub fn of(task: &Task) -> Result<Self, Fault> {
        let stored = Option::<Self>::deserialize(&task.host).map_err(|error| {
            let message = format!(
                "the run's record of its baseline and rules cannot be read ({error}); start a new run"
            );
            Fault::new(codes::DAMAGED_RUN, message)
        })?;
        let mut origin = stored.unwrap_or_default();
        let released =
            Rules::of_sandbox(Given::Record, origin.grant_ceiling.take(), origin.least_sandbox.take());
        origin.rules.extend(released.map(Kept::from));
        Ok(origin)
    }

    /// Refuses to go on with the run of a past commit, or to apply it.
    pub fn refuse_replayed(&self) -> Result<(), Fault> {
        let Some(commit) = &self.replayed else { return Ok(()) };
        let message = format!(
            "this run replayed the past commit {commit:.7}, and is only for reading; run `mendgate replay` again, \
             with `--allow TRIGGER` or `--yes` to see what an approval would lead to"
        );
        Err(Fault::invalid(codes::NO_RUN, message))
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// Finds the run's baseline again. `records` are the run's, and `dir` is in its project.
    pub fn baseline(&self, dir: &Path, records: &[Record]) -> Result<BaselineSource, Fault> {
        match (&self.frozen, &self.commit, records.first().map(|record| &record.event)) {
            (Some(name), _, Some(Event::Planned { task, .. })) => Frozen::baseline(name, dir, task),
            (_, Some(commit), _) => Ok(BaselineSource::MergeBase(commit.clone())),
            _ => Ok(BaselineSource::Disk),
        }
    }

    /// Checks that `sandboxed` is as the run found it.
    pub fn check_same(&self, sandboxed: &SandboxedProject, state: &RunState) -> Result<(), Fault> {
        let project = sandboxed.project();
        let same_baseline =
            self.identity.is_none() || self.identity == Some(project.identity().map_err(tree_fault)?);
        // `verify` without a patch judges the working tree, and a reader will take the verdict to be about
        // that tree. So the tree must still hold the diff that was stored.
        let held = crate::own_change::callers_own(state).filter(|_| self.commit.is_some());
        let same_change = held.is_none_or(|change| {
            let (judged, mut now): (BTreeSet<&str>, _) = (change.paths().collect(), Change::default());
            // A new file that the stored diff does not name, such as a downloaded run folder, is not counted.
            for (path, file) in project
                .working_change()
                .files()
                .filter(|(path, file)| file.before.is_some() || judged.contains(path))
            {
                now.set(path, file.before.clone(), file.after.clone());
            }
            now.digest() == change.digest()
        });
        if same_baseline && same_change {
            return Ok(());
        }
        let root = project.root().display();
        let message = format!(
            "the files in {root} are not those that the run began with; undo the edits or check out the same commit, or start a new run"
        );
        Err(Fault::new(codes::PROJECT_MOVED, message))
    }
}

/// It is cut between words, since half of a secret would no longer be masked.
fn shortened(subject: &str) -> String {
    if subject.len() <= SUBJECT_BYTES {
        return subject.to_owned();
    }
    let start = &subject[..subject.floor_char_boundary(SUBJECT_BYTES)];
    format!("{}…", start.rsplit_once(' ').map_or("", |(words, _)| words))
}

/// The folder in which a stored run's commands ran, in the project that holds `dir`.
pub(crate) fn working_folder(dir: &Path, task: &Task) -> Result<PathBuf, Fault> {
    let stored_here = dir.ancestors().find(|above| above.join(HOME).is_dir()).unwrap_or(dir);
    working_folder_in(stored_here, task)
}

/// The same for a run that is stored in no folder, so that the runs of a project further up say nothing of it.
pub(crate) fn working_folder_in(dir: &Path, task: &Task) -> Result<PathBuf, Fault> {
    let root = mendgate_tree::Project::find_root(dir).map_err(tree_fault)?;
    if !task.folder.is_empty() && mendgate_diff::check_path(&task.folder).is_err() {
        return Err(Fault::new(codes::DAMAGED_RUN, "the run's folder is not inside a project"));
    }
    let found = Folder::open(&root).and_then(|root| root.folder(&task.folder));
    found.map(|folder| folder.path().to_owned()).map_err(|error| bad_folder(&root.join(&task.folder), &error))
}

#[cfg(test)]
mod tests {
    use mendgate_engine::{Contract, Mode};
    use serde_json::json;

    use super::*;

    fn origin_from(stored: serde_json::Value) -> Result<Origin, Fault> {
        let mut task = Task::new(Mode::Fix, Contract::new("true"));
        task.host = stored;
        Origin::of(&task)
    }

    #[test]
    fn one_unreadable_field_is_damage_and_does_not_lift_the_stored_ceiling() {
        for stored in [json!({"grant_ceiling": {}, "sandbox": 7}), json!({"identity": []}), json!("text")] {
            assert_eq!(origin_from(stored).unwrap_err().code, "damaged-run");
        }
    }

    #[test]
    fn the_terms_of_a_released_run_become_its_rules_and_stay() {
        let origin = origin_from(json!({"grant_ceiling": {"ports": [1]}, "least_sandbox": "full"})).unwrap();
        let [kept] = &origin_from(origin.to_json()).unwrap().rules[..] else { panic!("{origin:?}") };
        assert_eq!(kept.rules.grants.as_ref().unwrap().ports, [1]);
        assert_eq!(kept.rules.least_sandbox, Some(SandboxLevel::Full));
    }

    #[test]
    fn absent_and_unknown_fields_are_accepted() {
        assert_eq!(origin_from(json!(null)).unwrap().identity, None);
        let origin = origin_from(json!({"identity": "abc", "from_a_later_release": 1})).unwrap();
        assert_eq!(origin.identity.as_deref(), Some("abc"));
    }
}
