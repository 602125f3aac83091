//! Signed verdicts: an in-toto statement in a DSSE envelope, and the merge gate that checks one.

mod envelope;
mod merge_gate;
mod statement;

use mendgate_engine::{Fault, PolicyInfo, Redactor, RunState, Store};
pub use merge_gate::{Attestation, MergeGate};

use crate::exec::SandboxedProject;
use crate::keys::SigningKey;

/// The envelope for a run whose checks passed, all on evidence that this process gathered under `policies`.
pub(crate) fn sign(
    key: &SigningKey,
    (state, store): (&RunState, &dyn Store),
    project: &SandboxedProject,
    policies: &[PolicyInfo],
    redactor: &Redactor,
) -> Result<String, Fault> {
    envelope::seal(key, &statement::Statement::of(state, store, project, policies, redactor)?)
}
