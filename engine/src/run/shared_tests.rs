//! Whether a JavaScript test file may be loaded with others, though its runner gives each file a process.

use std::collections::HashSet;

use mendgate_diff::from_root;
use mendgate_syntax::{Role, role_of};

use super::Run;
use crate::{Change, Fault};

const ENDINGS: [&str; 8] = ["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"];

/// Whether another test file imports one that `tests` edits, or a command or setting speaks of the runner's isolation.
pub(super) fn may_be_shared(run: &Run, tests: &Change) -> Result<bool, Fault> {
    let edited: HashSet<&str> = tests.files().filter_map(|(path, _)| module(path)).collect();
    if edited.is_empty() {
        return Ok(false);
    }
    let sets_isolation = |text: &str| text.contains("isolate") || text.contains("isolation");
    if run.project.plan(&run.state)?.commands().iter().flatten().any(|word| sets_isolation(word)) {
        return Ok(true);
    }
    for path in run.project.files()? {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_settings = name.starts_with("vite");
        if module(path).is_none() || !(is_settings || role_of(path) == Role::Test) {
            continue;
        }
        let entry = match run.project.read(None, path) {
            Err(fault) if fault.bad_input => return Ok(true),
            read => read?,
        };
        let Some(entry) = entry else { continue };
        let text = String::from_utf8_lossy(&entry.bytes);
        let mut named =
            text.split(['"', '\'', '`']).filter(|word| word.starts_with('.')).map(|to| from_root(folder, to));
        if (is_settings && sets_isolation(&text))
            || named.any(|path| edited.contains(module(&path).unwrap_or(&path)))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A script's path without its ending, which an import may leave out or spell otherwise.
fn module(path: &str) -> Option<&str> {
    path.rsplit_once('.').filter(|(_, ending)| ENDINGS.contains(ending)).map(|(module, _)| module)
}
