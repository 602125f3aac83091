//! Stands in for `attestation` in a build without the feature `sign`.

use mendgate_engine::{Fault, PolicyInfo, Redactor, RunState, Store};

use crate::exec::SandboxedProject;
use crate::keys::SigningKey;

pub(crate) fn sign(
    key: &SigningKey,
    _: (&RunState, &dyn Store),
    _: &SandboxedProject,
    _: &[PolicyInfo],
    _: &Redactor,
) -> Result<String, Fault> {
    match *key {}
}
