//! What `apply` does to a tree that holds the caller's change, once a person has chosen among the fixes.

use std::path::Path;

use mendgate_engine::{Change, Fault, Replacement, RunState, Store, codes};
use mendgate_tree::{Project, TreeError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::comparison::patch_name;
use crate::exec::tree_fault;
use crate::origin::Origin;
use crate::store::FIX_PATCH;

/// Every file that applying a chosen fix touched, from the project's root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AppliedFiles {
    /// Added or edited.
    pub written: Vec<String>,
    /// Put back as the baseline has them.
    pub reverted: Vec<String>,
    /// Removed.
    pub deleted: Vec<String>,
    /// The files in which work of the caller's stays that was not proven with the chosen fix.
    pub kept: Vec<String>,
    /// The patch that holds the caller's whole change, relative to the run's folder.
    pub own_change: String,
}

impl AppliedFiles {
    /// What writing `change` does to `project`. `own` is the caller's change.
    pub(crate) fn of(change: &Change, own: &Change, project: &Project) -> Self {
        let mut files = Self { own_change: patch_name(1), ..Self::default() };
        for (path, file) in change.files().filter(|(path, file)| !project.holds(path, file.after.as_ref())) {
            let list = match &file.after {
                None => &mut files.deleted,
                after if own.get(path).is_some_and(|own| own.before == *after) => &mut files.reverted,
                _ => &mut files.written,
            };
            list.push(path.to_owned());
        }
        files
    }
}

/// The way from the caller's change to the chosen fix.
pub(crate) struct Swap {
    /// The caller's whole change, against the baseline.
    pub own: Change,
    /// What to write.
    pub change: Change,
    /// A change against the baseline in each file that is written or that the proven fix needs.
    pub checked: Change,
    /// The files in which the caller's work stays beside the chosen fix.
    pub kept: Vec<String>,
}

impl Swap {
    /// `None` if `project` does not have the caller's fix, so that nothing has to give way. `fix` is the proven diff,
    /// `run` the run's folder, and `at_head` opens the project against the commit that is checked out.
    pub fn plan(
        state: &RunState,
        store: &dyn Store,
        run: &Path,
        fix: &Change,
        project: &Project,
        at_head: impl FnOnce() -> Result<Project, Fault>,
    ) -> Result<Option<Self>, Fault> {
        let (Some(Replacement { own, fixed_files, combined, .. }), Some(offered), Some(chosen)) =
            (state.replacement(store)?, state.attempts.last(), state.chosen())
        else {
            return Ok(None);
        };
        let is_undone =
            |path: &str| own.get(path).is_none_or(|file| project.holds(path, file.before.as_ref()));
        let is_there =
            |change: &Change| change.files().all(|(path, it)| project.holds(path, it.after.as_ref()));
        let is_done = combined.as_ref().is_ok_and(|combined| is_there(&own.reversed().then(combined)));
        let offered = offered.change.load(store)?;
        // The tree may have the chosen fix alone: by hand after a refusal, or since it never had the caller's.
        let has_fix_alone = !is_done
            && is_there(fix)
            && own.files().all(|(path, _)| is_undone(path) || fix.get(path).is_some());
        if has_fix_alone || (!is_done && fixed_files.iter().all(|path| is_undone(path))) {
            return Ok(None);
        }
        let refuse = |why: &str| {
            let [own, fix] = [patch_name(1).as_str(), FIX_PATCH].map(|name| run.join(name));
            let message = format!(
                "nothing was applied, since candidate {chosen} cannot take the place of your fix: {why}\n\
                 hint: take your fix out by hand, put in the chosen one from {}, and run `mendgate verify`; \
                 your whole change is in {}",
                fix.display(),
                own.display()
            );
            Fault::invalid(codes::NOT_REPLACED, message)
        };
        let combined = combined.map_err(|why| refuse(&why))?;
        let change = own.reversed().then(&combined);

        if chosen != 1 && !is_done && project.commit().is_some() {
            let (head, is_from_commit) = (at_head()?, Origin::of(&state.task)?.commit.is_some());
            for (path, file) in own.files().filter(|(path, _)| fixed_files.iter().any(|it| it == path)) {
                let committed = head.read(path).map_err(tree_fault)?;
                if committed == file.after || (is_from_commit && committed != file.before) {
                    return Err(refuse(&format!("your change to {path} is committed")));
                }
            }
        }

        let (mut checked, mut moved) = (Change::default(), Vec::new());
        for (path, _) in change.files().chain(fix.files()) {
            let Some(file) = own.get(path).or(combined.get(path)) else { continue };
            checked.set(path, file.before.clone(), file.after.clone());
            // Writing checks the files that it writes. The fix needs these too, and the caller had them already.
            if change.get(path).is_none() && !project.holds(path, file.after.as_ref()) {
                moved.push(path.to_owned());
            }
        }
        if !moved.is_empty() {
            return Err(tree_fault(TreeError::Moved { paths: moved }));
        }
        let beside = offered.reversed().then(&combined);
        let kept = beside.files().filter(|(path, _)| change.get(path).is_some() || !is_undone(path));
        let kept = kept.map(|(path, _)| path.to_owned()).collect();
        Ok(Some(Self { own, change, checked, kept }))
    }
}
