//! A stored run, for reading, auditing and applying.

use std::path::{Path, PathBuf};

use mendgate_engine::{
    Change, Fault, Finding, Mode, Outcome, Record, Redactor, RunState, Status, Store, audit, codes,
};
use mendgate_tree::{Applied, BaselineSource, Drift, Manifest, Options, Project, TreeError};

use crate::exec::{state_dir, tree_fault};
use crate::names::name_up_to;
use crate::origin::{Origin, working_folder};
use crate::result::RunResult;
use crate::store::{BASELINE_FILES, FIX_PATCH, RunFolder, Runs};
use crate::swap::{AppliedFiles, Swap};
use crate::variables::Variables;
use crate::{facts, own_change, restore};

/// The most files that a `tree-moved` finding names.
const NAMED_FILES: usize = 20;

/// A run's folder, read as far as its events are sound.
#[derive(Debug)]
pub struct StoredRun {
    pub(crate) folder: RunFolder,
    state: RunState,
}

impl StoredRun {
    /// Reads the run in the folder `path`. A torn last event is left out.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Fault> {
        let folder = RunFolder::open(path.as_ref())?;
        let state = RunState::fold(&folder.records()).map_err(|fault| {
            Fault::new(
                fault.code,
                format!("{}: {}", folder.path().display(), folder.damage().unwrap_or(fault.message)),
            )
        })?;
        Ok(Self { folder, state })
    }

    /// The folders of the runs of the project that holds `dir`, the one with the oldest last event first. `runs_dir`
    /// is as in a [`Request`](crate::Request::runs_dir).
    pub fn list(dir: impl AsRef<Path>, runs_dir: Option<&Path>) -> Result<Vec<PathBuf>, Fault> {
        Ok(Runs::find(&crate::paths::existing_folder(dir.as_ref())?, runs_dir).list())
    }

    /// All that is known of the run.
    pub fn state(&self) -> &RunState {
        &self.state
    }

    /// Its events.
    pub fn records(&self) -> Vec<Record> {
        self.folder.records()
    }

    /// The blobs that its events name.
    pub fn store(&self) -> &dyn Store {
        &self.folder
    }

    /// Its result. A run that is at work, was killed or is damaged has the status `error`.
    pub fn result(&self) -> RunResult {
        let unfinished = || match RunFolder::is_driven(self.folder.path()) {
            true => Fault::new(codes::RUNNING, "the run is still at work"),
            false => Fault::new(codes::INTERRUPTED, "the run was interrupted"),
        };
        let outcome = match (self.folder.damage(), &self.state.outcome) {
            (Some(damage), _) => Fault::new(codes::DAMAGED_RUN, damage).into(),
            (None, outcome) => outcome.clone().unwrap_or_else(|| Outcome::from(unfinished())),
        };
        let mut result = RunResult::new(&outcome, &self.state, &self.folder, Some(self.folder.path()));
        result.warn(restore::warning(self.folder.path()));
        result.masked(&self.redactor())
    }

    /// Masks the run's secrets. [`Self::state`] and [`Self::records`] hold commands and the names of the project's
    /// files as they are, so pass those through this before you show them.
    pub fn redactor(&self) -> Redactor {
        crate::grants::run_redactor(&Variables::default(), &self.state, &self.folder)
    }

    /// Checks the verdict against the evidence again, and lists what is wrong. Empty means verified and sound.
    pub fn audit(&self) -> Vec<Finding> {
        let mut problems = self.damage();
        problems.extend(audit::result(&self.state, &self.folder));
        let proven = self.state.proof().and_then(|proof| proof.fix.load(&self.folder).ok());
        if proven
            .zip(self.folder.read(FIX_PATCH).ok())
            .is_some_and(|(fix, on_disk)| fix.to_patch() != on_disk)
        {
            problems.push(Finding::blocker(
                codes::AUDIT,
                format!("{} is not the diff that was proven", FIX_PATCH),
            ));
        }
        problems
    }

    pub(crate) fn damage(&self) -> Vec<Finding> {
        let in_origin = Origin::of(&self.state.task).err().map(|fault| fault.message);
        self.folder
            .damage()
            .into_iter()
            .chain(in_origin)
            .map(|damage| Finding::blocker(codes::AUDIT, damage))
            .collect()
    }

    /// Writes the proven fix into the project that holds `dir`, all or nothing, and commits nothing.
    /// Gives `false` if the project had it already. Ask [`Self::tree_moved`] whether the proof still holds there.
    ///
    /// A rival that a person chose takes the place of the source side of the caller's trimmed fix, and of nothing else.
    pub fn apply(&self, dir: impl AsRef<Path>) -> Result<bool, Fault> {
        self.apply_and_list(dir.as_ref()).map(|(wrote, _)| wrote)
    }

    /// The same, with what became of each file if a choice took the place of the caller's change.
    pub(crate) fn apply_and_list(&self, dir: &Path) -> Result<(bool, Option<AppliedFiles>), Fault> {
        Origin::of(&self.state.task).ok().map_or(Ok(()), |origin| origin.refuse_replayed())?;
        let (Some(proof), Some(attempt)) = (self.state.proof(), self.state.attempts.last()) else {
            let status = self.state.status().map_or("unfinished", Status::as_str);
            return Err(Fault::invalid(
                codes::NOT_VERIFIED,
                format!(
                    "the run is {status}, so it has no proven fix to apply; `mendgate show` says what is missing"
                ),
            ));
        };
        if let Some(problem) = self.audit().into_iter().next() {
            return Err(Fault::new(
                codes::DAMAGED_RUN,
                format!("the fix was not applied: {}", problem.message),
            ));
        }
        let (fix, mut files) = (proof.fix.load(&self.folder)?, None);
        if let Some(own) = own_change::replaced_change(&self.state) {
            let project = self.project_now(dir)?;
            if let Some(Swap { own, change, kept, .. }) = self.swap(dir, &fix, &project)? {
                let files = AppliedFiles { kept, ..AppliedFiles::of(&change, &own, &project) };
                drop(project);
                return Ok((self.write(dir, &change)?.map_err(tree_fault)?, Some(files)));
            }
            files = Some(AppliedFiles::of(&fix, &own.load(&self.folder)?, &project));
        }
        match self.write(dir, &fix)? {
            // The caller's own change, hunks that were trimmed and all, is a tree that has the fix.
            Err(error @ TreeError::Moved { .. }) if self.state.task.mode.caller_holds_change() => {
                let project = self.project_now(dir)?;
                let whole = attempt.change.load(&self.folder)?;
                let is_there = whole.files().all(|(path, file)| project.holds(path, file.after.as_ref()));
                if is_there { Ok((false, None)) } else { Err(tree_fault(error)) }
            }
            written => Ok((written.map_err(tree_fault)?, files)),
        }
    }

    fn swap(&self, dir: &Path, fix: &Change, project: &Project) -> Result<Option<Swap>, Fault> {
        let at_head = || self.project_against(dir, &BaselineSource::Head);
        Swap::plan(&self.state, &self.folder, self.folder.path(), fix, project, at_head)
    }

    /// A finding with the code `tree-moved`, if the project that holds `dir` differs from the tree that was
    /// proven in files that the fix does not touch, or cannot be compared with it. Ignored files do not count.
    pub fn tree_moved(&self, dir: impl AsRef<Path>) -> Option<Finding> {
        let named = |paths: &[String]| name_up_to(NAMED_FILES, paths);
        let what = match self.drift(dir.as_ref()) {
            Ok((drift, kept)) => {
                let kept = (!kept.is_empty()).then(|| {
                    format!("the chosen fix was proven without your work in {}, which is kept", named(&kept))
                });
                let changed = "other files have changed since the fix was proven";
                let changed = match drift {
                    Drift::None => None,
                    Drift::Files(paths) => Some(format!("{changed}: {}", named(&paths))),
                    Drift::Unnamed => Some(format!("{changed}, and the run has no list to name them by")),
                };
                kept.into_iter().chain(changed).reduce(|kept, changed| format!("{kept}; {changed}"))?
            }
            Err(fault) => {
                format!("this tree cannot be compared with the one that was proven ({})", fault.message)
            }
        };
        Some(Finding::note(
            codes::TREE_MOVED,
            format!("{what}; run `mendgate verify` to prove the fix on this tree"),
        ))
    }

    /// What has changed since the proof, and the files in which the caller's work stays beside a chosen rival.
    fn drift(&self, dir: &Path) -> Result<(Drift, Vec<String>), Fault> {
        let identity = Origin::of(&self.state.task)?.identity;
        // A run on an embedder's own workspace has no identity, and so nothing to compare with.
        let (Some(identity), Some(proof), Some(attempt)) =
            (identity, self.state.proof(), self.state.attempts.last())
        else {
            return Ok((Drift::None, Vec::new()));
        };
        // Runs of release 0.1.0 have no such file. The identity alone still tells whether anything changed.
        let manifest: Option<Manifest> =
            self.folder.read(BASELINE_FILES).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let project = self.project_now(dir)?;
        let fix = proof.fix.load(&self.folder)?;
        let (judged, checked, kept) = match self.swap(dir, &fix, &project)? {
            Some(Swap { own, checked, kept, .. }) => (own, checked, kept),
            None => {
                let offered = attempt.change.load(&self.folder)?;
                // The comparison passes over new files that lay beside the run, and the caller's own are among those.
                let own = own_change::replaced_change(&self.state).map(|own| own.load(&self.folder));
                let own = own.transpose()?.unwrap_or_default();
                let kept = own.files().filter(|(path, file)| {
                    offered.get(path).is_none() && file.before.is_none() && !project.holds(path, None)
                });
                let kept = kept.map(|(path, _)| path.to_owned()).collect();
                (offered, fix, kept)
            }
        };
        Ok((project.drift(&identity, manifest.as_ref(), &judged, &checked).map_err(tree_fault)?, kept))
    }

    /// The files now in the project that holds `dir`, without this run and those stored beside it.
    pub(crate) fn project_now(&self, dir: &Path) -> Result<Project, Fault> {
        self.project_against(dir, &BaselineSource::Disk)
    }

    fn project_against(&self, dir: &Path, baseline: &BaselineSource) -> Result<Project, Fault> {
        let root = root_of(dir, &self.state)?;
        let run = self.folder.path();
        let mut options = Options::new(state_dir(&root)?);
        options.runs = Some(run.parent().filter(|holder| *holder != root).unwrap_or(run).to_owned());
        Project::open(&root, baseline, &options).map_err(tree_fault)
    }

    /// Writes what an exhausted or stalled `fix` had mended, all or nothing. **It is not proven.** Progress that would
    /// have needed a person is refused. Gives `false` if the project had it already.
    pub fn apply_partial_progress(&self, dir: impl AsRef<Path>) -> Result<bool, Fault> {
        let change = self.partial_progress()?;
        self.write(dir.as_ref(), &change)?.map_err(tree_fault)
    }

    pub(crate) fn partial_progress(&self) -> Result<Change, Fault> {
        let state = &self.state;
        let Some(checkpoint) = state.checkpoint().filter(|_| self.gave_up()) else {
            let status = state.status().map_or("unfinished", Status::as_str);
            let message = format!(
                "the run is {status}, with no partial progress: that takes an exhausted or stalled `fix` in which an \
                 attempt cleared a failure and broke nothing; `mendgate show` says where it stands"
            );
            return Err(Fault::invalid(codes::NO_WAY_BACK, message));
        };
        let findings = || state.outcome.iter().flat_map(|outcome| &outcome.findings);
        if findings().all(|finding| finding.code != codes::PARTIAL_PROGRESS) {
            let reasons = findings().filter(|finding| finding.code == codes::PROGRESS_WITHHELD);
            let mut reasons: Vec<String> = reasons.take(NAMED_FILES).map(ToString::to_string).collect();
            if reasons.is_empty() {
                reasons.push(
                    "the release that made this run did not ask whether its progress needs a person".into(),
                );
            }
            let diff = format!("iterations/iter-{:02}/diff.patch", checkpoint.iteration);
            let message = format!(
                "nothing was applied: {}\nhint: a person can read {}, and apply it with git",
                reasons.join("\n"),
                self.folder.path().join(diff).display()
            );
            return Err(Fault::invalid(codes::PROGRESS_WITHHELD, message));
        }
        if let Some(problem) = self.damage().into_iter().chain(audit::check(state, &self.folder)).next() {
            return Err(Fault::new(codes::DAMAGED_RUN, format!("nothing was applied: {}", problem.message)));
        }
        checkpoint.change.load(&self.folder)
    }

    /// Whether it is a `fix` that ended without a proof.
    pub(crate) fn gave_up(&self) -> bool {
        self.state.task.mode == Mode::Fix
            && matches!(self.state.status(), Some(Status::Exhausted | Status::Stalled))
    }

    /// Takes the caller's last attempt back to the checkpoint, or to the baseline if there is none.
    pub fn go_back(&self, dir: impl AsRef<Path>) -> Result<bool, Fault> {
        let way = facts::way_back(&self.state, &self.folder)?;
        let way = way.ok_or_else(|| {
            Fault::invalid(
                codes::NO_WAY_BACK,
                "the run's last attempt is not one of the caller's that was turned down",
            )
        })?;
        self.write(dir.as_ref(), &way)?.map_err(|error| match error {
            TreeError::Moved { paths } => Fault::new(
                codes::PROJECT_MOVED,
                format!(
                    "{} changed after the last attempt, and going back would lose that; run `mendgate attempt` first",
                    paths.first().map_or("a file", String::as_str)
                ),
            ),
            error => tree_fault(error),
        })
    }

    fn write(&self, dir: &Path, change: &Change) -> Result<Result<bool, TreeError>, Fault> {
        let root = root_of(dir, &self.state)?;
        let options = Options::new(state_dir(&root)?);
        // This waits for a run in place, whose command may have written the folder that was read.
        mendgate_tree::recover(&root, &options).map_err(tree_fault)?;
        if !RunFolder::open(self.folder.path())?.records().starts_with(&self.records()) {
            let message = "the run's events have changed since they were read; nothing was applied";
            return Err(Fault::new(codes::DAMAGED_RUN, message));
        }
        restore::require(restore::warning(self.folder.path()))?;
        Ok(mendgate_tree::apply(&root, change, &options).map(|applied| applied == Applied::Now))
    }
}

fn root_of(dir: &Path, state: &RunState) -> Result<PathBuf, Fault> {
    Project::find_root(&working_folder(&crate::paths::existing_folder(dir)?, &state.task)?)
        .map_err(tree_fault)
}
