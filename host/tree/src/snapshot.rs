//! A saved copy of files: a frozen baseline, or the originals that a journal puts back.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use mendgate_diff::Entry;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::TreeError;
use crate::error::{Doing, Result};
use crate::folder::{Folder, below};
use crate::stat::Stat;
use crate::stored;

const CONTENT: &str = "content";
const MANIFEST: &str = "manifest.json";

#[derive(Debug)]
pub(crate) struct Snapshot {
    manifest: Manifest,
    /// Every file's bytes, one after another. It stays readable after its folder is removed.
    content: File,
    path: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
struct Manifest {
    about: About,
    files: BTreeMap<String, Saved>,
}

/// What a frozen baseline records beside its files.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct About {
    pub identity: String,
    /// The folders with a `.gitignore` that ignores itself.
    pub hidden_rules: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Saved {
    stat: Stat,
    offset: u64,
    length: usize,
    /// `None` for a file that was too large, or unreadable, and so is not saved.
    digest: Option<String>,
}

impl Snapshot {
    /// Saves `files` in `folder`, and returns once they are on disk.
    pub fn save<'a>(
        folder: &Folder,
        about: About,
        files: impl Iterator<Item = (&'a str, &'a Stat)>,
        read: impl Fn(&str) -> Result<Option<Entry>>,
    ) -> Result<Self> {
        let path = folder.path_of(CONTENT);
        folder.remove_file(MANIFEST)?;
        folder.remove_file(CONTENT)?;
        let content = folder.create(CONTENT, 0o600)?;
        let mut writer = BufWriter::with_capacity(1 << 18, &content);
        let mut manifest = Manifest { about, files: BTreeMap::new() };
        let mut offset = 0;
        for (name, &stat) in files {
            let entry = match read(name) {
                Err(TreeError::Unsupported { .. }) => None,
                Err(error) if error.is_denial() => None,
                other => other?,
            };
            let bytes = entry.as_ref().map_or(&[][..], |entry| &entry.bytes);
            writer.write_all(bytes).doing("write", &path)?;
            let digest = entry.as_ref().map(|_| digest(bytes));
            manifest.files.insert(name.to_owned(), Saved { stat, offset, length: bytes.len(), digest });
            offset += bytes.len() as u64;
        }
        writer.flush().and_then(|()| content.sync_data()).doing("write", &path)?;
        drop(writer);
        stored::save(folder, MANIFEST, &manifest)?;
        Ok(Self { manifest, content, path })
    }

    pub fn load(path: &Path) -> Result<Self> {
        let missing = || TreeError::Damaged {
            path: path.to_owned(),
            reason: "the saved files are not there; start a new run".into(),
        };
        let folder = Folder::open(path).map_err(|_| missing())?;
        let manifest = stored::load(&folder, MANIFEST)?.ok_or_else(missing)?;
        let content = folder.open_file(CONTENT)?.ok_or_else(missing)?;
        Ok(Self { manifest, content, path: folder.path_of(CONTENT) })
    }

    pub fn identity(&self) -> &str {
        &self.manifest.about.identity
    }

    pub fn had_hidden_rules(&self, folder: &str) -> bool {
        self.manifest.about.hidden_rules.iter().any(|had| had == folder)
    }

    pub fn stats(&self) -> impl Iterator<Item = (&str, &Stat)> {
        self.manifest.files.iter().map(|(path, saved)| (path.as_str(), &saved.stat))
    }

    pub fn stat(&self, path: &str) -> Option<&Stat> {
        self.manifest.files.get(path).map(|saved| &saved.stat)
    }

    /// Whether the file's bytes were saved, and not only its state.
    pub fn has_content(&self, path: &str) -> bool {
        self.manifest.files.get(path).is_some_and(|saved| saved.digest.is_some())
    }

    pub fn has_below(&self, folder: &str) -> bool {
        self.manifest.files.range(below(folder)).next().is_some()
    }

    pub fn read(&self, path: &str) -> Result<Option<Entry>> {
        let Some(saved) = self.manifest.files.get(path) else { return Ok(None) };
        let Some((expected, mode)) = saved.digest.as_ref().zip(saved.stat.git_mode()) else {
            let unreadable = || TreeError::unsupported(path, "it could not be read; change its permissions");
            return Err(if saved.stat.is_too_large() { TreeError::too_large(path) } else { unreadable() });
        };
        let mut bytes = vec![0; saved.length.min(mendgate_diff::MAX_FILE_BYTES)];
        if self.content.read_exact_at(&mut bytes, saved.offset).is_err() || digest(&bytes) != *expected {
            let reason = format!("its copy of `{path}` is not what was saved; start a new run");
            return Err(TreeError::Damaged { path: self.path.clone(), reason });
        }
        Ok(Some(Entry { bytes: bytes.into(), mode }))
    }
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
