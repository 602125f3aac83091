//! Changes as events name them: by the digests of their files.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Change, Entry, Fault, FileMode, Store, codes, digest};

/// A change whose files are blobs in a [`Store`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StoredChange {
    digest: String,
    files: BTreeMap<String, StoredFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct StoredFile {
    before: Option<StoredEntry>,
    after: Option<StoredEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct StoredEntry {
    blob: String,
    mode: StoredMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum StoredMode {
    File,
    Executable,
    Symlink,
}

impl From<FileMode> for StoredMode {
    fn from(mode: FileMode) -> Self {
        match mode {
            FileMode::File => Self::File,
            FileMode::Executable => Self::Executable,
            FileMode::Symlink => Self::Symlink,
        }
    }
}

impl From<StoredMode> for FileMode {
    fn from(mode: StoredMode) -> Self {
        match mode {
            StoredMode::File => Self::File,
            StoredMode::Executable => Self::Executable,
            StoredMode::Symlink => Self::Symlink,
        }
    }
}

/// A change that holds its files' bytes, for a reader that has no store: each path, before and after.
#[derive(Serialize, Deserialize)]
pub(crate) struct InlineChange(BTreeMap<String, [Option<InlineEntry>; 2]>);

type InlineEntry = (StoredMode, Arc<[u8]>);

impl From<&Change> for InlineChange {
    fn from(change: &Change) -> Self {
        let inline =
            |side: &Option<Entry>| side.as_ref().map(|entry| (entry.mode.into(), entry.bytes.clone()));
        Self(
            change
                .files()
                .map(|(path, file)| (path.to_owned(), [inline(&file.before), inline(&file.after)]))
                .collect(),
        )
    }
}

impl From<InlineChange> for Change {
    fn from(inline: InlineChange) -> Self {
        let mut change = Self::default();
        for (path, sides) in inline.0 {
            let [before, after] =
                sides.map(|side| side.map(|(mode, bytes)| Entry { bytes, mode: mode.into() }));
            change.set(path, before, after);
        }
        change
    }
}

pub(crate) fn put(store: &dyn Store, bytes: &[u8]) -> Result<String, Fault> {
    let name = digest(bytes);
    store.put(&name, bytes)?;
    Ok(name)
}

pub(crate) fn get(store: &dyn Store, name: &str) -> Result<Vec<u8>, Fault> {
    let bytes = store.get(name)?;
    if digest(&bytes) == name {
        Ok(bytes)
    } else {
        Err(damaged(format!("blob {name} does not match its name")))
    }
}

pub(crate) fn damaged(what: String) -> Fault {
    Fault::new(codes::DAMAGED_RUN, format!("{what}; the stored run is damaged, so start a new one"))
}

impl StoredChange {
    pub(crate) fn save(change: &Change, store: &dyn Store) -> Result<Self, Fault> {
        let save = |entry: &Entry| {
            Ok::<_, Fault>(StoredEntry { blob: put(store, &entry.bytes)?, mode: entry.mode.into() })
        };
        let mut files = BTreeMap::new();
        for (path, file) in change.files() {
            let (before, after) =
                (file.before.as_ref().map(save).transpose()?, file.after.as_ref().map(save).transpose()?);
            files.insert(path.to_owned(), StoredFile { before, after });
        }
        Ok(Self { digest: change.digest(), files })
    }

    /// Reads the change back, checking its paths and digests.
    pub fn load(&self, store: &dyn Store) -> Result<Change, Fault> {
        let load = |entry: &StoredEntry| {
            Ok::<_, Fault>(Entry { bytes: get(store, &entry.blob)?.into(), mode: entry.mode.into() })
        };
        let mut change = Change::default();
        for (path, file) in &self.files {
            mendgate_diff::check_path(path)
                .map_err(|_| damaged(format!("the path `{path}` is not in the project")))?;
            change.set(
                path,
                file.before.as_ref().map(load).transpose()?,
                file.after.as_ref().map(load).transpose()?,
            );
        }
        if change.digest() == self.digest {
            Ok(change)
        } else {
            Err(damaged("a diff does not match its digest".to_owned()))
        }
    }

    /// Identifies this exact diff, and the tree that it makes of the baseline.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The paths that it touches.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Whether it touches nothing.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }
}
