//! Finding the files that some program has open for writing, such as a database or the log of `tee`.

use std::collections::HashSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::folder::encode;

/// Their paths from `root`, as far as `/proc` shows them to this user.
pub(super) fn open_for_writing(root: &Path) -> HashSet<String> {
    let entries =
        |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let descriptors = entries("/proc".as_ref()).flat_map(|process| entries(&process.join("fd")));
    let written_in_root = |descriptor: &Path| {
        let target = fs::read_link(descriptor).ok()?;
        let path = target.strip_prefix(root).ok()?;
        // The link's own permissions tell how the file was opened.
        let is_writable = descriptor.symlink_metadata().ok()?.mode() & 0o200 != 0;
        is_writable.then(|| encode(path.as_os_str().as_bytes().to_vec()))
    };
    descriptors.filter_map(|descriptor| written_in_root(&descriptor)).collect()
}
