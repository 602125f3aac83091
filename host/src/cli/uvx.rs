//! `uvx mendgate` makes a virtualenv for mendgate alone, and puts it first on `PATH`. A gate's `python` would then be
//! that one, which has none of the project's packages.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Under uvx, replaces this process by one with the `PATH` that the user had.
pub(super) fn start_again_without_its_python() {
    // uv sets `UV` for all that it starts.
    let (Some(_), Some(path), Ok(program)) = (env::var_os("UV"), env::var_os("PATH"), env::current_exe())
    else {
        return;
    };
    let mut folders = env::split_paths(&path);
    let is_of_uvx = folders.next().is_some_and(|first| is_made_for(&program, &first) == Some(true));
    if let (true, Ok(path)) = (is_of_uvx, env::join_paths(folders)) {
        // If this fails, the run goes on, and a gate that lacks a package says so.
        drop(Command::new(program).args(env::args_os().skip(1)).env("PATH", path).exec());
    }
}

/// Whether `folder` is the `bin` of a virtualenv that holds `program` alone, and that nobody chose. `uv run` chooses
/// the project's and names it in `VIRTUAL_ENV`, and `uvx --with pytest` chooses to add packages.
fn is_made_for(program: &Path, folder: &Path) -> Option<bool> {
    let folder = folder.canonicalize().ok()?;
    let virtualenv = folder.parent()?;
    let active = env::var_os("VIRTUAL_ENV").and_then(|active| Path::new(&active).canonicalize().ok());
    let packages = inside(&virtualenv.join("lib"))
        .flat_map(|python| inside(&python.join("site-packages")))
        .filter(|entry| entry.extension().is_some_and(|extension| extension == "dist-info"));
    Some(program.parent()? == folder && active.as_deref() != Some(virtualenv) && packages.count() == 1)
}

fn inside(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    // Trusted path: it is where this program is installed, and only names are read.
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
