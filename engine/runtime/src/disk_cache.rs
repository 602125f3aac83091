//! Compiled code and downloads, in a folder that only this user can write.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use cap_std::fs::{Dir, File, OpenOptions};

use crate::{CodeCache, digest};

/// Past this total of one kind, the entries that were written longest ago are removed.
const MAX_TOTAL_BYTES: u64 = 1 << 30;

/// Compiled code on disk. A folder that cannot be made or written, or that another user could write, keeps
/// nothing: every process then compiles for itself.
#[derive(Debug)]
pub struct DiskCache(Entries);

impl DiskCache {
    /// Uses `dir`, creating it for this user alone if it is not there.
    pub fn open(dir: impl AsRef<Path>) -> Self {
        Self(Entries { dir: private::open_dir(dir.as_ref()), kind: "cwasm" })
    }

    /// Whether the folder exists and no other user can write it.
    pub fn is_trusted(&self) -> bool {
        self.0.dir.is_some()
    }
}

// SAFETY: the folder, and each entry as it is opened, must belong to this user and be writable by no other.
#[allow(unsafe_code, reason = "the trait's contract is about who can write entries")]
unsafe impl CodeCache for DiskCache {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        self.0.get(key)
    }

    fn put(&self, key: &str, entry: &[u8]) {
        self.0.put(key, entry);
    }

    fn contains(&self, key: &str) -> bool {
        self.0.file(key).is_some()
    }
}

/// Downloaded files by their SHA-256, trusted on the same terms as a [`DiskCache`]. The two can share a folder.
#[derive(Debug)]
pub struct DownloadCache(Entries);

impl DownloadCache {
    /// Uses `dir`, creating it for this user alone if it is not there.
    pub fn open(dir: impl AsRef<Path>) -> Self {
        Self(Entries { dir: private::open_dir(dir.as_ref()), kind: "download" })
    }

    /// The file with this digest, if it is there and whole.
    pub fn get(&self, sha256: &str) -> Option<Vec<u8>> {
        self.0.get(sha256).filter(|bytes| digest(bytes) == sha256)
    }

    /// Keeps a file if it can.
    pub fn put(&self, bytes: &[u8]) {
        self.0.put(&digest(bytes), bytes);
    }
}

/// The files of one kind in the folder.
#[derive(Debug)]
struct Entries {
    /// Held open, so that what was checked is what is used even if the path is later swapped.
    dir: Option<Dir>,
    /// The extension of their names.
    kind: &'static str,
}

impl Entries {
    fn file(&self, key: &str) -> Option<File> {
        let file = self.dir.as_ref()?.open(format!("{key}.{}", self.kind)).ok()?;
        let metadata = file.metadata().ok()?;
        (metadata.is_file() && private::is_ours(&metadata)).then_some(file)
    }

    fn get(&self, key: &str) -> Option<Vec<u8>> {
        let mut file = self.file(key)?;
        let size =
            file.metadata().ok().map(|metadata| metadata.len()).filter(|&size| size <= MAX_TOTAL_BYTES)?;
        let mut entry = Vec::with_capacity(usize::try_from(size).ok()?);
        file.read_to_end(&mut entry).ok()?;
        Some(entry)
    }

    fn put(&self, key: &str, entry: &[u8]) {
        if let Some(dir) = &self.dir {
            // Neither failure matters beyond the time that the next process spends making the entry again.
            let _ = make_room(dir, self.kind, entry.len() as u64);
            let _ = replace(dir, self.kind, key, entry);
        }
    }
}

/// Readers see the old entry or the new one. There is no sync: the checksum catches a torn write.
fn replace(dir: &Dir, kind: &str, key: &str, entry: &[u8]) -> io::Result<()> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let (partial, mut file) = loop {
        let name =
            format!("{key}-{}-{}.{kind}-partial", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        match dir.open_with(&name, private::file_mode(OpenOptions::new().write(true).create_new(true))) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => break (name, file?),
        }
    };
    let written = file.write_all(entry).and_then(|()| dir.rename(&partial, dir, format!("{key}.{kind}")));
    written.or_else(|_| dir.remove_file(&partial))
}

fn make_room(dir: &Dir, kind: &str, wanted: u64) -> io::Result<()> {
    let partial = format!("{kind}-partial");
    let mut entries = Vec::new();
    for entry in dir.entries()? {
        let entry = entry?;
        let name = entry.file_name();
        if Path::new(&name).extension().is_some_and(|extension| extension == kind || extension == &*partial) {
            let metadata = entry.metadata()?;
            entries.push((metadata.modified()?, metadata.len(), name));
        }
    }
    entries.sort();
    let mut total = wanted;
    for (_, size, name) in entries.into_iter().rev() {
        total = total.saturating_add(size);
        if total > MAX_TOTAL_BYTES {
            dir.remove_file(name)?;
        }
    }
    Ok(())
}

#[cfg(unix)]
mod private {
    use std::os::unix::fs::DirBuilderExt;
    use std::path::Path;

    use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};

    pub(super) fn open_dir(path: &Path) -> Option<Dir> {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path).ok()?;
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority()).ok()?;
        is_ours(&dir.dir_metadata().ok()?).then_some(dir)
    }

    pub(super) fn is_ours(metadata: &Metadata) -> bool {
        metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
    }

    pub(super) fn file_mode(options: &mut OpenOptions) -> &OpenOptions {
        options.mode(0o600)
    }
}

/// Without a check of ownership, no folder is trusted.
#[cfg(not(unix))]
mod private {
    use cap_std::fs::{Dir, Metadata, OpenOptions};

    pub(super) fn open_dir(_: &std::path::Path) -> Option<Dir> {
        None
    }

    pub(super) fn is_ours(_: &Metadata) -> bool {
        false
    }

    pub(super) fn file_mode(options: &mut OpenOptions) -> &OpenOptions {
        options
    }
}
