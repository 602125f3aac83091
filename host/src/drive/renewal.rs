//! Having a stored run's last attempt proven again from the start: on a project that has moved, or for a signer.

use mendgate_diff::Patch;
use mendgate_engine::{Attempt, Change, Fault, Renewal, RunState, Store, Terms, Workspace, lines_changed};

use crate::exec::SandboxedProject;
use crate::origin::Origin;
use crate::plan::{self, Files};
use crate::resources::Resources;

/// A stored run, and the project in which it goes on.
pub(super) struct Renewing<'a> {
    pub host: &'a Resources,
    pub store: &'a dyn Store,
    pub sandboxed: &'a SandboxedProject,
    pub files: &'a Files<'a>,
    /// Whether the request has a contract in the place of the project's.
    pub has_own_contract: bool,
}

impl Renewing<'_> {
    /// A renewal on the same baseline. What the record says of the machine and the rules is found out again.
    pub fn same_base(&self, state: &RunState, origin: &Origin) -> Result<Renewal, Fault> {
        let load =
            |attempt: Option<&Attempt>| attempt.map(|attempt| attempt.change.load(self.store)).transpose();
        Ok(Renewal {
            terms: self.terms(state, origin)?,
            change: load(state.attempts.last())?,
            tests: load(state.tests.as_ref())?,
            void: Vec::new(),
            seals: Vec::new(),
        })
    }

    /// A renewal that takes the diff which waits to the project as it is now. Otherwise `moved`, with the reason why not.
    pub fn on_new_base(&self, state: &RunState, origin: &Origin, moved: Fault) -> Result<Renewal, Fault> {
        let because = |why: &str| {
            let mut fault = moved.clone();
            fault.message = format!("{}\nThe fix cannot be proven on them, since {why}.", moved.message);
            fault
        };
        let has_a_fix = state.open_attempt().is_some_and(|attempt| !attempt.change.is_empty());
        // Any other baseline is a commit or a frozen copy, and then it is the caller's own change that differs.
        let is_of_the_disk = origin.commit.is_none() && origin.frozen.is_none();
        if !has_a_fix || !is_of_the_disk {
            return Err(moved);
        }
        if !state.candidates().is_empty() {
            return Err(because("the run compares several"));
        }
        if origin.steering.is_none() {
            return Err(because("the release that began the run did not note which loop.yaml it was under"));
        }
        if origin.steering != self.files.steering_digest(&state.task) {
            return Err(because("loop.yaml, or a file that it names, has changed too"));
        }
        let mut origin = origin.clone();
        origin.has_moved = true;
        let mut renewal = self.same_base(state, &origin)?;
        for change in renewal.change.iter_mut().chain(&mut renewal.tests) {
            *change = self.moved(change).ok_or_else(|| because("it no longer applies"))?;
        }
        Ok(renewal)
    }

    /// `change` against the new baseline, if that takes out and puts in the very same lines.
    fn moved(&self, change: &Change) -> Option<Change> {
        let read = |path: &str| self.sandboxed.read(path).ok().flatten();
        if change.files().all(|(path, file)| read(path) == file.before) {
            return Some(change.clone());
        }
        let moved = Patch::parse(&change.to_patch()).ok()?.apply(read).ok()?;
        (lines_changed(&moved) == lines_changed(change)).then_some(moved)
    }

    fn terms(&self, state: &RunState, origin: &Origin) -> Result<Terms, Fault> {
        let (task, root) = (&state.task, self.sandboxed.project().root());
        let project = if self.has_own_contract { Default::default() } else { self.files.contract()? };
        let above = self.files.protections_above()?.into_iter().flat_map(|(_, patterns)| patterns);
        let protected = project.protected_scope.into_iter().chain(above);
        let steering = plan::steering_files(self.host, task, root).into_iter();
        Ok(Terms {
            host: origin.renewed(self.sandboxed)?.to_json(),
            protected_scope: protected
                .filter(|pattern| !task.contract.protected_scope.contains(pattern))
                .collect(),
            steering_files: steering.filter(|path| !task.steering_files.contains(path)).collect(),
            gates_share_state: plan::gates_share_state(&task.contract, self.files),
        })
    }
}
