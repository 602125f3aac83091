//! Editable installs that lead to another checkout of the project, as those of a linked worktree's environment do.
//!
//! Tests would load that checkout's code, and say nothing about a change to this one. So it is not lent.

use std::path::Path;

use super::secrets::read_settings;
use crate::Job;

const PACKAGE_FILES: &[&str] = &["pyproject.toml", "setup.cfg", "setup.py"];
/// How far above a source folder its package's description may be, as in `src/package`.
const PACKAGE_DEPTH: usize = 3;
/// How far below the top of a project a package is looked for, as in `packages/core`.
const PROJECT_DEPTH: usize = 3;

/// The folder with the description of the Python package whose code is at `source`.
pub(super) fn package_of(source: &Path) -> Option<&Path> {
    let is_described = |folder: &&Path| PACKAGE_FILES.iter().any(|file| folder.join(file).is_file());
    source.ancestors().take(PACKAGE_DEPTH).find(is_described)
}

/// Whether `source`, outside the job's project, is the code of a package that the project holds too.
pub(crate) fn is_other_checkout(source: &Path, job: &Job) -> bool {
    let root = job.original.as_ref().map_or(job.view.root(), |original| &original.root);
    let Some(package) = package_of(source).filter(|_| !source.starts_with(root)) else { return false };
    let Some(name) = package_name(package) else { return false };
    let places = package.ancestors().take(PROJECT_DEPTH + 1).filter_map(|top| package.strip_prefix(top).ok());
    let mut own = places.map(|place| root.join(place)).chain([job.cwd.clone()]);
    own.any(|folder| package_name(&folder).is_some_and(|own| own == name))
}

/// Each of the three kinds of description gives it on a line that starts `name =`.
fn package_name(folder: &Path) -> Option<String> {
    PACKAGE_FILES.iter().find_map(|file| {
        read_settings(&folder.join(file))?.lines().find_map(|line| {
            let value = line.trim().strip_prefix("name")?.trim_start().strip_prefix('=')?;
            let is_literal = *file == "setup.cfg" || value.contains(['"', '\'']);
            is_literal.then(|| value.trim_matches([' ', '"', '\'', ',']).to_owned())
        })
    })
}
