//! Paths and files as the caller or a contract names them.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use mendgate_engine::{Fault, codes};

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

/// A file of at most `most` bytes.
pub(crate) fn read_file(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than {} MiB", most >> 20));
    let file = std::fs::File::open(path)?;
    if file.metadata()?.len() > most as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    file.take(most as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > most { Err(too_large()) } else { Ok(bytes) }
}

pub(crate) fn existing_folder(dir: &Path) -> Result<PathBuf, Fault> {
    let found = dir
        .canonicalize()
        .and_then(|dir| if dir.is_dir() { Ok(dir) } else { Err(io::ErrorKind::NotADirectory.into()) });
    found.map_err(|error| {
        Fault::invalid(
            codes::BAD_FOLDER,
            format!("cannot use the folder {}: {error}; check the path", dir.display()),
        )
    })
}
