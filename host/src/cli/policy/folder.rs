//! A policy's folder: what it says about itself, and whether its `policy.wasm` came from its sources.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use mendgate_files::Boundary;
use mendgate_policies::kit::{self, Kit};
use mendgate_runtime::{Role, digest};
use serde::{Deserialize, Serialize};

pub(super) const MANIFEST: &str = "policy.json";
pub(super) const BUILT: &str = "policy.wasm";
pub(super) const CASES: &str = "cases";
pub(super) const SCHEMA: u32 = 1;
const MAX_MANIFEST_BYTES: usize = 1 << 20;
const MAX_SOURCE_BYTES: usize = 64 << 20;

/// The header of a WebAssembly custom section of 81 bytes: the name's length, 16 bytes of name, and then the
/// digest of the sources in hexadecimal.
const STAMP: &[u8] = b"\x00\x51\x10mendgate-sources";
const DIGEST_BYTES: usize = 64;
/// Folders that hold none of the author's code.
const NOT_SOURCES: [&str; 6] = [CASES, "mendgate_policy", "node_modules", "target", "tests", "venv"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(super) enum Language {
    #[value(alias = "rs")]
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
}

impl Language {
    pub(super) fn kit(self) -> Kit {
        match self {
            Self::Rust => kit::RUST,
            Self::Python => kit::PYTHON,
            Self::Js => kit::JAVASCRIPT,
        }
    }
}

/// `policy.json`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Manifest {
    pub schema: u32,
    pub role: Role,
    pub lang: Language,
}

pub(super) struct Folder {
    pub path: PathBuf,
    pub manifest: Manifest,
    pub boundary: Boundary,
}

impl Folder {
    pub(super) fn open(boundary: &Boundary, path: &Path) -> Result<Self> {
        let file = path.join(MANIFEST);
        ensure!(
            file.exists(),
            "{} is not a policy's folder: it has no {MANIFEST}\nhint: `mendgate policy new ROLE NAME` makes one",
            path.display()
        );
        let text = read_json(boundary, &file, MAX_MANIFEST_BYTES)?;
        let manifest =
            serde_json::from_str(&text).with_context(|| format!("cannot use {}", file.display()))?;
        Ok(Self { path: std::path::absolute(path)?, manifest, boundary: boundary.clone() })
    }

    /// Brings the SDK up to this release's. Files that are right keep their times, so cargo has nothing to redo.
    pub(super) fn write_bindings(&self) -> Result<()> {
        for (name, text) in self.manifest.lang.kit().bindings {
            let path = self.path.join(name);
            if !read(&self.boundary, &path, MAX_SOURCE_BYTES).is_ok_and(|found| found == text.as_bytes()) {
                write(&self.boundary, &path, text.as_bytes())?;
            }
        }
        Ok(())
    }

    /// The section to append to a component built from the sources as they are now.
    pub(super) fn stamp(&self) -> Result<Vec<u8>> {
        let mut digests = Vec::new();
        let extension = Path::new(self.manifest.lang.kit().source_path).extension().unwrap_or_default();
        for path in files(&self.boundary, &self.path, &NOT_SOURCES)? {
            if path.extension() == Some(extension) && path.is_file() {
                let mut code = read(&self.boundary, &path, MAX_SOURCE_BYTES)?;
                // Git may change line ends on checkout.
                code.retain(|&byte| byte != b'\r');
                digests.push(digest(&code));
            }
        }
        digests.sort();
        Ok([STAMP, digest(digests.concat().as_bytes()).as_bytes()].concat())
    }

    /// Refuses a component that `policy build` made of other sources, since its answers would mislead.
    pub(super) fn check_fresh(&self, built: &[u8]) -> Result<()> {
        let tail = &built[built.len().saturating_sub(STAMP.len() + DIGEST_BYTES)..];
        if tail.starts_with(STAMP) && tail != self.stamp()? {
            bail!(
                "the code in {} has changed since its {BUILT} was built\nhint: run `mendgate policy build`",
                self.path.display()
            );
        }
        Ok(())
    }
}

/// All beneath `folder` that is no folder, is not hidden and has none of the `skipped` names. Links to folders are
/// not followed.
pub(super) fn files(boundary: &Boundary, folder: &Path, skipped: &[&str]) -> Result<Vec<PathBuf>> {
    let (mut found, mut ahead) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(path) = ahead.pop() {
        let unlisted = || format!("cannot list {}", path.display());
        let folder = boundary.folder_given(&path).with_context(unlisted)?;
        for name in folder.names().with_context(unlisted)? {
            if !name.as_encoded_bytes().starts_with(b".") && !skipped.iter().any(|skipped| name == *skipped) {
                let list = if folder.folder(&name).is_ok() { &mut ahead } else { &mut found };
                list.push(path.join(name));
            }
        }
    }
    Ok(found)
}

/// A file's bytes, if it has at most `limit`.
pub(super) fn read(boundary: &Boundary, path: &Path, limit: usize) -> Result<Vec<u8>> {
    boundary.read_given(path, limit).with_context(|| format!("cannot read {}", path.display()))
}

/// The text of a JSON file of ours, in any encoding that editors save, unless its `schema` is a later one.
pub(super) fn read_json(boundary: &Boundary, path: &Path, limit: usize) -> Result<String> {
    #[derive(Deserialize)]
    struct Versioned {
        schema: u32,
    }

    let text = read_text(boundary, path, limit)?;
    ensure!(
        text.trim_start().starts_with('{'),
        "{} must hold one JSON object, with no comment or other text before it",
        path.display()
    );
    if let Ok(Versioned { schema }) = serde_json::from_str(&text) {
        ensure!(schema == SCHEMA, "{} has schema {schema}, and this mendgate reads {SCHEMA}", path.display());
    }
    Ok(text)
}

/// The text of a file, in any encoding that editors save.
pub(super) fn read_text(boundary: &Boundary, path: &Path, limit: usize) -> Result<String> {
    let bytes = read(boundary, path, limit)?;
    let text = mendgate_diff::decode_text(&bytes);
    // Text that is not valid is refused: replacing a byte would change what a case asks or expects.
    if let Err(error) = str::from_utf8(&bytes)
        && !bytes.contains(&0)
    {
        let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        bail!("{} is not UTF-8 at line {line}\nhint: save it as UTF-8", path.display());
    }
    Ok(text.into_owned())
}

/// Replaces a file whole or not at all, making its folder if need be.
pub(super) fn write(boundary: &Boundary, path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || -> io::Result<()> {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        boundary.make_folder_given(folder)?.replace(name, bytes)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
