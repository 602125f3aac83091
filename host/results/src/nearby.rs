//! Gives the probes in a tree's test files the scripts that they call, and collects what those note.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use mendgate_files::Folder;

use crate::inject::{Reporter, reporters};
use crate::paths::file_name;

const MAX_BYTES: usize = 32 << 20;
const SCRIPTS: &[Reporter] = reporters!["nearby/ask.py", "nearby/ask.cjs"];

/// The folder that one run's probes use.
pub struct Notebook {
    folder: Folder,
    seed: u32,
}

impl Notebook {
    /// Makes it in the `scratch` folder of a [`Probe`](crate::Probe). Runs with one `seed` list a set in one order.
    pub fn prepare(scratch: &Path, seed: u32) -> io::Result<Self> {
        let folder = Folder::open(scratch)?.make_folder("nearby")?;
        SCRIPTS.iter().try_for_each(|(path, text)| folder.write(file_name(path), text))?;
        folder.write("notes", "")?;
        Ok(Self { folder, seed })
    }

    /// What to add to the command's `env`: where probes find the folder, and the seed.
    pub fn variables(&self, env: impl Fn(&str) -> Option<String>) -> Vec<(&'static str, OsString)> {
        const HASH_SEED: &str = "PYTHONHASHSEED";
        let mut variables = vec![("MENDGATE_NEARBY", self.folder.path().into())];
        // The tests may count on a number that the user chose.
        if env(HASH_SEED).is_none_or(|chosen| chosen.parse::<u32>().is_err()) {
            variables.push((HASH_SEED, self.seed.to_string().into()));
        }
        variables
    }

    /// What was noted, once the command and all that it started have ended; nothing if that is too much.
    pub fn finish(self) -> String {
        String::from_utf8_lossy(&self.folder.read("notes", MAX_BYTES).unwrap_or_default()).into_owned()
    }
}
