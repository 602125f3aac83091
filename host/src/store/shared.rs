//! One copy on disk of a file that many runs keep. Each run has a hard link to it, so each folder is whole by itself,
//! and deleting the last of them frees the space.

use std::fs::File;

use mendgate_files::Folder;

/// Makes `name` in `run` a link to the same file of a run beside it, if one has exactly these bytes.
pub(super) fn link_to_twin(run: &Folder, name: &str, bytes: &[u8]) {
    let Some(Ok(runs)) = run.path().parent().map(Folder::open) else { return };
    let Ok(own) = run.file(super::log::EVENTS) else { return };
    for other in runs.names().into_iter().flatten().filter_map(|other| runs.folder(other).ok()) {
        // Another user could change the file later.
        let may_share = other.file(name).is_ok_and(|file| has_same_owner(&file, &own));
        if may_share && run.hard_link(name, &other).is_ok() {
            if run.read(name, bytes.len()).is_ok_and(|found| found == bytes) {
                return;
            }
            drop(run.remove_file(name));
        }
    }
}

#[cfg(unix)]
fn has_same_owner(a: &File, b: &File) -> bool {
    use std::os::unix::fs::MetadataExt;
    a.metadata().is_ok_and(|a| b.metadata().is_ok_and(|b| a.uid() == b.uid()))
}

#[cfg(not(unix))]
fn has_same_owner(_: &File, _: &File) -> bool {
    false
}
