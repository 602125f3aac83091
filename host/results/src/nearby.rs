//! Gives the probes in a tree's test files the scripts that they call, and collects what those note.

use std::io;
use std::path::Path;

use mendgate_files::Folder;

use crate::inject::{Reporter, reporters};
use crate::paths::file_name;

const MAX_BYTES: usize = 32 << 20;
const SCRIPTS: &[Reporter] = reporters!["nearby/ask.py", "nearby/ask.cjs"];

/// The folder that one run's probes use.
pub struct Notebook(Folder);

impl Notebook {
    /// Makes it in the `scratch` folder of a [`Probe`](crate::Probe).
    pub fn prepare(scratch: &Path) -> io::Result<Self> {
        let folder = Folder::open(scratch)?.make_folder("nearby")?;
        SCRIPTS.iter().try_for_each(|(path, text)| folder.write(file_name(path), text))?;
        folder.write("notes", "")?;
        Ok(Self(folder))
    }

    /// The variable by which probes find it.
    pub fn variable(&self) -> (&'static str, &Path) {
        ("MENDGATE_NEARBY", self.0.path())
    }

    /// What was noted, once the command and all that it started have ended; nothing if that is too much.
    pub fn finish(self) -> String {
        String::from_utf8_lossy(&self.0.read("notes", MAX_BYTES).unwrap_or_default()).into_owned()
    }
}
