//! Stands in for the `linux` module on systems that have only the `none` level.

use std::path::Path;

use crate::host::Host;
use crate::access::Access;
use crate::watch::Watch;
use crate::{Check, Denial, Finished, Job, Level, Sandbox, SandboxError};

const REASON: &str = "it needs Linux";

pub(crate) fn run(_: &Job, level: Level, _: &Host, _: &Access, _: Watch) -> Result<Finished, SandboxError> {
    Err(SandboxError::Unavailable { level, reason: REASON.into() })
}

pub(crate) fn unenforced(_: Level, _: &Host) -> Vec<String> {
    vec![format!("everything: {REASON}")]
}

pub(crate) fn doctor(_: &Host, _: &Path) -> Vec<Check> {
    let advice = Some("run in a Linux container or virtual machine, or pass --no-sandbox".into());
    vec![Check { name: "sandbox", ok: false, detail: REASON.into(), advice }]
}

pub(crate) fn refused_move(_: &Sandbox, _: &str, _: &Path) -> Option<Denial> {
    None
}

pub(crate) fn can_hold_upper(_: &Path) -> bool {
    true
}

pub(crate) fn listening_ports() -> Vec<u16> {
    Vec::new()
}
