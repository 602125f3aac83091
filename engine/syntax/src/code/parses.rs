//! Remembering parsed files, so that each version of a file is parsed once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::File;
use super::parse::MAX_BYTES;
use crate::lang::Lang;

/// One path's trees by their bytes. `None` is for bytes that the parser gave up on.
type Versions = HashMap<Box<[u8]>, Option<Arc<File>>>;

/// The files that have been parsed. Nothing is forgotten until this is dropped.
#[derive(Default)]
pub struct Parses {
    by_path: Mutex<HashMap<String, Versions>>,
}

impl Parses {
    /// How many versions of files were parsed. The missing side of a new or deleted file is an empty version.
    pub fn count(&self) -> usize {
        self.lock().values().map(Versions::len).sum()
    }

    /// A file's tree, unless its language is unknown or it is too large.
    pub(crate) fn of(&self, path: &str, bytes: &[u8]) -> Option<Arc<File>> {
        let lang = Lang::of(path).filter(|_| bytes.len() <= MAX_BYTES)?;
        // The lock is held while parsing, so that two threads do not parse the same bytes.
        let mut by_path = self.lock();
        let versions = by_path.entry(path.to_owned()).or_default();
        if let Some(known) = versions.get(bytes) {
            return known.clone();
        }
        let parsed = File::parse_as(lang, bytes).map(Arc::new);
        versions.insert(bytes.into(), parsed.clone());
        parsed
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Versions>> {
        // An entry is inserted whole or not at all, so a panic elsewhere leaves the map sound.
        self.by_path.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl std::fmt::Debug for Parses {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Parses").field("count", &self.count()).finish()
    }
}
