//! Variables that the host has and the job was not given.

use std::ffi::OsStr;

use super::Case;
use super::line::Line;
use crate::Denial;

/// What follows a variable's name when it is missing.
#[rustfmt::skip]
const AFTER_NAME: &[&str] = &[
    ": unbound variable", ": parameter not set", ": parameter null or not set", " is not set", " not set",
    " must be set", " is unset", ": NotPresent",
];
const VARIABLE: &[&str] = &["environment variable", "env var", "env variable"];
const ABSENT: &[&str] =
    &["not set", "must be set", "missing", "required", "not defined", "not found", "undefined", "set the"];
/// The job gets its own of these.
const REPLACED: &[&str] = &["HOME", "TMPDIR", "CARGO_HOME", "GOCACHE"];

/// `reads_environ` is whether a Python traceback has just passed through `os.environ`.
pub(super) fn withheld(case: &Case, line: &Line, reads_environ: bool) -> Option<Denial> {
    let is_withheld = |name: &&str| {
        name.len() > 2
            && !name.contains(char::is_lowercase)
            && case.host.variable(name).is_some()
            && !case.given.contains_key(OsStr::new(name))
            && !REPLACED.contains(name)
    };
    let is_missed = |name: &&str| {
        let mut after = line.text.split(*name).skip(1).map(|rest| rest.trim_start_matches(['\'', '"']));
        after.any(|rest| AFTER_NAME.iter().any(|phrase| rest.starts_with(phrase)))
            || line.has_any(VARIABLE) && line.has_any(ABSENT)
            || reads_environ && line.text.contains(&format!("KeyError: '{name}'"))
    };
    let name = line.words().filter(is_withheld).find(is_missed)?;
    Some(Denial {
        what: format!("the variable {name} is set on the host and is not passed into the sandbox"),
        grant: format!("--env {name}"),
    })
}
