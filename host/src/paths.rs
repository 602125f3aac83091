//! Paths and files as the caller or a contract names them.

use std::io;
use std::path::{Component, Path, PathBuf};

use mendgate_engine::{Fault, codes};
use mendgate_files::Boundary;
use mendgate_tree::Project;

/// The name of mendgate's own folder in a project.
pub(crate) const HOME: &str = ".mendgate";

/// `path`, which is relative to `folder` or absolute, as a path from `root`; `None` if it is outside.
pub(crate) fn from_root(root: &Path, folder: &str, path: &str) -> Option<String> {
    let mut whole = PathBuf::new();
    for part in root.join(folder).join(path).components() {
        match part {
            Component::ParentDir => drop(whole.pop()),
            Component::CurDir => {}
            part => whole.push(part),
        }
    }
    let inside = whole.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    mendgate_diff::check_path(&inside).is_ok().then_some(inside)
}

/// The boundary of the project that holds `dir`, for paths from `dir`.
pub(crate) fn boundary(dir: &Path) -> Boundary {
    // Where git cannot tell, the folder is taken for the project. A run there reports git's error itself.
    Boundary::new(Project::find_root(dir).as_deref().unwrap_or(dir), dir)
}

/// Why a file cannot be read, with a next step. A refusal comes with its own.
pub(crate) fn with_advice(error: &io::Error, advice: &str) -> String {
    let is_refusal = error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none();
    if is_refusal { error.to_string() } else { format!("{error}{advice}") }
}

pub(crate) fn existing_folder(dir: &Path) -> Result<PathBuf, Fault> {
    let found = dir
        .canonicalize()
        .and_then(|dir| if dir.is_dir() { Ok(dir) } else { Err(io::ErrorKind::NotADirectory.into()) });
    found.map_err(|error| bad_folder(dir, &error))
}

pub(crate) fn bad_folder(dir: &Path, error: &io::Error) -> Fault {
    let why = with_advice(error, "; check the path");
    Fault::invalid(codes::BAD_FOLDER, format!("cannot use the folder {}: {why}", dir.display()))
}
