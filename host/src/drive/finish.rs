//! The end of a call: putting the project back, signing the verdict, and writing the reports.

use mendgate_engine::{Fault, Finding, Outcome, PolicyInfo, Redactor, Run, RunState, Status, Store, codes};

use crate::exec::SandboxedProject;
use crate::keys::SigningKey;
use crate::panics::catching;
use crate::result::RunResult;
use crate::store::{ATTESTATION, RunFolder};
use crate::{attestation, report, restore};

/// What a call has open, apart from the run itself.
pub(super) struct Ending<'a> {
    pub store: &'a dyn Store,
    pub folder: Option<&'a RunFolder>,
    pub sandboxed: Option<&'a SandboxedProject>,
    pub redactor: Redactor,
    /// With the policies that this process loaded. The caller has seen to it that all the evidence is this process's.
    pub signer: Option<(&'a SigningKey, Vec<PolicyInfo>)>,
}

/// The outcome of `work`, even if a part that the embedder brought panics in it.
pub(super) fn guarded(work: impl FnOnce() -> Result<Outcome, Fault>) -> Result<Outcome, Fault> {
    catching("a part of the run", work).unwrap_or_else(|panic| Ok(panic.into()))
}

impl Ending<'_> {
    pub fn finish(&self, mut outcome: Outcome, mut run: Run) -> RunResult {
        let sandboxed = self.sandboxed;
        let closed = sandboxed.map(SandboxedProject::close).transpose();
        let rescued = closed.iter().flatten().flatten().map(|note| Finding::note(codes::RESCUED_FILE, note));
        let notes: Vec<Finding> = rescued
            .chain(sandboxed.into_iter().flat_map(SandboxedProject::moved_heads))
            .chain(sandboxed.into_iter().flat_map(SandboxedProject::links))
            .chain(sandboxed.and_then(SandboxedProject::why_one_at_a_time))
            .filter(|note| !outcome.findings.contains(note))
            .collect();
        // `approve` holds the pages against the record, so the record must have all that they say.
        let is_recorded = run.state().outcome.as_ref() == Some(&outcome);
        let recorded = if is_recorded { run.add_notes(notes.clone()) } else { Ok(()) };
        match run.state().outcome.as_ref().filter(|_| is_recorded && recorded.is_ok()) {
            Some(noted) => outcome = noted.clone(),
            None => outcome.findings.extend(notes),
        }

        self.publish(&outcome, run.state(), closed.err().or(recorded.err()))
    }

    /// Makes the result, and writes the reports. `fault` is what went wrong after the run.
    pub fn publish(&self, outcome: &Outcome, state: &RunState, fault: Option<Fault>) -> RunResult {
        let Self { store, folder, .. } = *self;
        let mut result = RunResult::new(outcome, state, store, folder.map(RunFolder::path));
        let mut redactor = self.redactor.clone();
        redactor.recall(state, store);
        if let Some(fault) = fault.or_else(|| self.sign(&mut result, state, &redactor).err()) {
            result.fail(fault);
        }
        result.warn(folder.and_then(|folder| restore::warning_after_end(folder.path())));
        let mut result = result.masked(&redactor);
        // An invalid request changed nothing in the run, so the reports on disk are still right.
        if let Some(folder) = folder.filter(|_| outcome.status != Status::Invalid)
            && let Err(fault) = report::write_all(folder, state, &result, &redactor)
        {
            result.fail(fault);
        }
        result
    }

    fn sign(&self, result: &mut RunResult, state: &RunState, redactor: &Redactor) -> Result<(), Fault> {
        let signer = self.signer.as_ref().zip(self.sandboxed).filter(|_| result.checks_passed);
        let Some(((key, policies), sandboxed)) = signer else { return Ok(()) };
        let envelope = attestation::sign(key, (state, self.store), sandboxed, policies, redactor)?;
        if let Some(folder) = self.folder {
            folder.write(ATTESTATION, envelope.as_bytes())?;
            result.attestation = Some(folder.path().join(ATTESTATION));
        }
        result.envelope = Some(envelope);
        if result.base.as_ref().is_some_and(|base| !base.is_committed(sandboxed)) {
            let message = "the baseline has uncommitted work, which the proof did not judge; a merge gate takes this \
                           verdict only on a branch that has that work as a commit";
            result.findings.push(Finding::note(codes::UNCOMMITTED_BASE, message));
        }
        Ok(())
    }
}
