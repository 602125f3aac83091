//! Python's virtual environments: where a project keeps them, and what they install from source.

use std::path::{Path, PathBuf};

use super::other_checkout::package_of;
use super::paths::entries;
use super::secrets::read_settings;
use crate::Job;

/// Where the job's project may keep an environment.
pub(crate) fn environments_of(job: &Job) -> Vec<PathBuf> {
    let mut projects = vec![job.view.root(), &job.cwd];
    projects.dedup();
    projects.iter().flat_map(|project| [".venv", "venv", "env"].map(|name| project.join(name))).collect()
}

pub(super) fn has_standard_library(prefix: &Path) -> bool {
    versioned_libraries(prefix).any(|library| library.join("os.py").is_file())
}

/// The canonical source folders and modules of the packages that are installed as editable at `prefix`.
pub(crate) fn editable_sources(prefix: &Path) -> Vec<PathBuf> {
    let mut named = Vec::new();
    for packages in versioned_libraries(prefix).map(|library| library.join("site-packages")) {
        for name in entries(&packages).filter_map(|(name, _)| name.into_string().ok()) {
            let text = || read_settings(&packages.join(&name)).unwrap_or_default();
            if name.ends_with(".pth") {
                named.extend(text().lines().map(|line| PathBuf::from(line.trim_end())));
            } else if name.starts_with("__editable__") && name.ends_with("_finder.py") {
                let mapping = text().lines().find(|line| line.starts_with("MAPPING")).map(str::to_owned);
                named.extend(mapping.iter().flat_map(|line| line.split('\'')).map(PathBuf::from));
            }
        }
    }
    let sources = named.into_iter().filter(|path| path.is_absolute());
    let sources = sources
        .filter_map(|path| path.canonicalize().or_else(|_| path.with_extension("py").canonicalize()).ok());
    sources.filter(|source| package_of(source).is_some()).collect()
}

fn versioned_libraries(prefix: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let lib = prefix.join("lib");
    let names = entries(&lib).filter(|(name, _)| name.as_encoded_bytes().starts_with(b"py"));
    names.map(move |(name, _)| lib.join(name))
}
