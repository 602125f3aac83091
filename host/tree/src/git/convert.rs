//! Comparing files with blobs when git changes content on its way out: line ends, `ident`,
//! encodings and filters. A filter's program is never run.

use std::collections::HashMap;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;

use mendgate_diff::{Change, Entry, Mode};
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::{Blob, Repository};
use crate::TreeError;
use crate::error::{Doing, Result};
use crate::folder::{Folder, decode};
use crate::scan::Stats;

const ATTRIBUTES: [&str; 5] = ["text", "eol", "filter", "ident", "working-tree-encoding"];

/// The attributes that are given for one path.
type Attributes = HashMap<String, String>;

/// The files on disk, and how to read one.
struct Disk<'a> {
    root: &'a Folder,
    stats: &'a Stats,
    read: &'a dyn Fn(&str) -> Result<Option<Entry>>,
}

/// A blob's content as a checkout would write it; `None` if the file on disk is just that.
pub(crate) type Original = Result<Option<Vec<u8>>>;

/// The name that git gives `size` bytes of content, by the hash whose names have `digits` digits.
pub(crate) fn blob_id(content: impl Read, size: u64, digits: usize) -> io::Result<String> {
    object_id("blob", content, size, digits)
}

/// The same for an object of any `kind`.
pub(crate) fn object_id(kind: &str, content: impl Read, size: u64, digits: usize) -> io::Result<String> {
    let header = format!("{kind} {size}\0");
    let mut object = header.as_bytes().chain(content);
    if digits == 64 {
        return sha256(object);
    }
    let mut hash = Sha1::new();
    io::copy(&mut object, &mut hash)?;
    Ok(format!("{:x}", hash.finalize()))
}

fn sha256(mut content: impl Read) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(&mut content, &mut hash)?;
    Ok(format!("{:x}", hash.finalize()))
}

fn is_blob(bytes: &[u8], blob: &Blob) -> bool {
    blob_id(bytes, bytes.len() as u64, blob.id.len()).is_ok_and(|id| id == blob.id)
}

impl Repository {
    /// The original of each of `blobs` that is not on disk as it is stored. The others are left out.
    pub fn originals<'a>(
        &self,
        blobs: &[(&'a str, &'a Blob)],
        (root, stats): (&Folder, &Stats),
        read: &dyn Fn(&str) -> Result<Option<Entry>>,
    ) -> Result<Vec<(&'a str, Original)>> {
        let disk = Disk { root, stats, read };
        let mut differing = Vec::new();
        for &(path, blob) in blobs {
            if !disk.holds(path, blob)? {
                differing.push((path, blob));
            }
        }
        if differing.is_empty() {
            return Ok(Vec::new());
        }
        let attributes = self.attributes(differing.iter().map(|(path, _)| *path))?;
        let none = Attributes::new();
        let attributes_of = |path: &str| attributes.get(self.inner_path(path)).unwrap_or(&none);
        // Settled without the blob, since in a fresh copy of a checkout with CRLF this is every file.
        differing.retain(|&(path, blob)| {
            let file = || disk.small(path).ok().flatten();
            !(self.converts_line_ends(attributes_of(path))
                && file().is_some_and(|f| is_blob(&to_lf(&f.bytes), blob)))
        });
        let contents = self.contents(&differing)?;
        let original = |(&(path, blob), stored): (&(&'a str, &Blob), Option<Vec<u8>>)| {
            let stored = stored.ok_or_else(|| TreeError::too_large(path));
            (path, stored.and_then(|stored| self.original(path, blob, stored, attributes_of(path), &disk)))
        };
        Ok(differing.iter().zip(contents).map(original).collect())
    }

    /// The id that a commit would give each file that `change` leaves. Of git's conversions only that of line ends
    /// is made, so a file with a filter gets an id that no commit has.
    pub fn ids_when_committed<'a>(
        &self,
        change: &'a Change,
        digits: usize,
    ) -> Result<HashMap<&'a str, String>> {
        let files = || change.files().filter_map(|(path, file)| Some((path, file.after.as_ref()?)));
        let (attributes, none) = (self.attributes(files().map(|(path, _)| path))?, Attributes::new());
        let id = |(path, entry): (&'a str, &Entry)| {
            let own = attributes.get(self.inner_path(path)).unwrap_or(&none);
            let is_text = entry.mode != Mode::Symlink && !entry.is_binary() && self.converts_line_ends(own);
            let stored = if is_text { to_lf(&entry.bytes) } else { entry.bytes.to_vec() };
            Ok((path, blob_id(&stored[..], stored.len() as u64, digits).doing("read", path)?))
        };
        files().map(id).collect()
    }

    fn inner_path<'a>(&self, path: &'a str) -> &'a str {
        path[self.folder.len()..].trim_start_matches('/')
    }

    fn attributes<'a>(&self, of: impl Iterator<Item = &'a str>) -> Result<HashMap<String, Attributes>> {
        let mut paths = Vec::new();
        for path in of {
            paths.extend(decode(self.inner_path(path)).as_bytes().iter().chain(&[0]));
        }
        let output = self.git.feed(&[&["check-attr", "-z", "--stdin"], &ATTRIBUTES[..]].concat(), &paths)?;
        let output = String::from_utf8_lossy(&output);
        let mut fields = output.split('\0');
        let mut found: HashMap<String, Attributes> = HashMap::new();
        while let (Some(path), Some(name), Some(value)) = (fields.next(), fields.next(), fields.next()) {
            if value != "unspecified" && (value != "unset" || name == "text") {
                found.entry(path.to_owned()).or_default().insert(name.to_owned(), value.to_owned());
            }
        }
        Ok(found)
    }

    fn converts_line_ends(&self, attributes: &Attributes) -> bool {
        match attributes.get("text") {
            Some(text) => text != "unset",
            None => attributes.contains_key("eol") || self.flag("core.autocrlf", false),
        }
    }

    fn original(
        &self,
        path: &str,
        blob: &Blob,
        stored: Vec<u8>,
        attributes: &Attributes,
        disk: &Disk,
    ) -> Original {
        if blob.mode == Some(Mode::Symlink) {
            return Ok(Some(stored));
        }
        if let Some(filter) = attributes.get("filter") {
            if let Some(digest) = lfs_digest(&stored) {
                return self.lfs_original(path, digest, &stored, disk);
            }
            if disk
                .stats
                .get(path)
                .and_then(|stat| self.last_saw(path, stat))
                .is_some_and(|seen| seen.id == blob.id)
            {
                return Ok(None);
            }
            let rewrites =
                |step| self.setting(&format!("filter.{filter}.{step}")).is_some_and(|run| run != "cat");
            if rewrites("smudge") || rewrites("process") {
                let reason = format!(
                    "its committed version needs git's `{filter}` filter, which mendgate does not run; \
                     run `git status` if you did not change it, or else give the change as a patch"
                );
                return Err(TreeError::unsupported(path, reason));
            }
        }

        let file = disk.small(path)?.map(|entry| entry.bytes);
        let recoded = attributes.contains_key("ident") || attributes.contains_key("working-tree-encoding");
        let original = if recoded && !attributes.contains_key("filter") {
            self.git.run(&[
                "cat-file",
                "--filters",
                &format!("--path={}", self.inner_path(path)),
                &blob.id,
            ])?
        } else if self.converts_line_ends(attributes) && !stored.contains(&0) && !stored.contains(&b'\r') {
            let by_default = || match attributes.get("eol") {
                Some(eol) => eol == "crlf",
                None if self.flag("core.autocrlf", false) => self.setting("core.autocrlf") != Some("input"),
                None => self.setting("core.eol") == Some("crlf"),
            };
            // Git takes either for the same file, so the one on disk makes the smallest change.
            let crlf =
                file.as_deref().map_or_else(by_default, |bytes| bytes.windows(2).any(|end| end == b"\r\n"));
            if crlf {
                stored.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
            } else {
                stored
            }
        } else {
            stored
        };
        Ok((file.as_deref() != Some(&original)).then_some(original))
    }

    fn lfs_original(&self, path: &str, digest: &str, pointer: &[u8], disk: &Disk) -> Original {
        if disk.digest(path, |content, _| sha256(content))?.is_some_and(|found| found == digest) {
            return Ok(None);
        }
        let object = format!("lfs/objects/{}/{}/{digest}", &digest[..2], &digest[2..4]);
        match Folder::open(&self.location.common_dir)?.read_entry(&object) {
            Ok(Some(entry)) => Ok(Some(entry.bytes.to_vec())),
            Err(TreeError::Unsupported { .. }) => Err(TreeError::too_large(path)),
            Err(error) => Err(error),
            // A checkout without LFS holds the pointers themselves.
            Ok(None) if disk.small(path)?.is_none_or(|file| lfs_digest(&file.bytes).is_some()) => {
                Ok(Some(pointer.to_vec()))
            }
            Ok(None) => Err(TreeError::NoBaseline(format!(
                "this clone lacks the baseline's `{path}`; get it with `git lfs fetch`"
            ))),
        }
    }
}

impl Disk<'_> {
    /// The file, unless it is absent or too large to hold.
    fn small(&self, path: &str) -> Result<Option<Entry>> {
        if self.stats.get(path).is_some_and(|stat| !stat.is_too_large()) {
            (self.read)(path)
        } else {
            Ok(None)
        }
    }

    fn digest(
        &self,
        path: &str,
        hash: impl FnOnce(&mut dyn Read, u64) -> io::Result<String>,
    ) -> Result<Option<String>> {
        let digest = match (self.small(path)?, self.stats.get(path)) {
            (Some(entry), _) => Some(hash(&mut &*entry.bytes, entry.bytes.len() as u64)),
            (None, Some(stat)) => self.root.open_file(path)?.map(|mut file| hash(&mut file, stat.size)),
            (None, None) => None,
        };
        digest.transpose().doing("read", self.root.path_of(path))
    }

    fn holds(&self, path: &str, blob: &Blob) -> Result<bool> {
        Ok(self
            .digest(path, |content, size| blob_id(content, size, blob.id.len()))?
            .is_some_and(|id| id == blob.id))
    }
}

/// The SHA-256 that a Git LFS pointer names.
fn lfs_digest(pointer: &[u8]) -> Option<&str> {
    let text = str::from_utf8(pointer)
        .ok()
        .filter(|text| text.len() < 1024 && text.starts_with("version https://"))?;
    let digest = text.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    (digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(digest)
}

fn to_lf(bytes: &[u8]) -> Vec<u8> {
    let is_kept = |&(at, &byte): &(usize, &u8)| byte != b'\r' || bytes.get(at + 1) != Some(&b'\n');
    bytes.iter().enumerate().filter(is_kept).map(|(_, &byte)| byte).collect()
}
