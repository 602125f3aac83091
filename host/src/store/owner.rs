//! Which project a stored run belongs to, where one folder holds the runs of several.

use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use mendgate_files::Folder;

use super::log::open_if_ours;

/// The first event holds the task, whose specification and prompt have limits far below this.
const FIRST_EVENT_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    This,
    Another,
    /// The project has moved or is gone, or the run came from another machine.
    Unknown,
}

/// Whose run is in the folder `run`, as seen from the project at `root`.
pub(super) fn owner(run: &Path, root: &Path) -> Owner {
    match began_in(run) {
        Some(began) if began == root => Owner::This,
        Some(began) if began.is_dir() => Owner::Another,
        // It has moved with the project, or was made where a container showed the project at another path.
        Some(_) if run.starts_with(root) => Owner::This,
        Some(_) => Owner::Unknown,
        // It ran on an embedder's own workspace, which is in no folder.
        None => Owner::This,
    }
}

/// The root of the project in which the run began.
fn began_in(run: &Path) -> Option<PathBuf> {
    let mut events = open_if_ours(&Folder::open(run).ok()?)?;
    events.rewind().ok()?;
    let mut first = String::new();
    BufReader::new(events.take(FIRST_EVENT_BYTES)).read_line(&mut first).ok()?;
    let first: serde_json::Value = serde_json::from_str(first.trim_start_matches('\u{feff}')).ok()?;
    let task = &first["task"];
    let depth = Path::new(task["folder"].as_str()?).components().count();
    Path::new(task["host"]["dir"].as_str()?).ancestors().nth(depth).map(Path::to_owned)
}
