//! Writing a read-only layer of an overlay: files with fresh stamps, and whiteouts for what is gone.

use std::collections::{BTreeSet, HashMap};
use std::time::SystemTime;

use mendgate_diff::{Entry, folders_of};

use crate::error::{Doing, Result};
use crate::folder::{Folder, join, split};
use crate::scan::Guide;
use crate::stamps::Stamps;
use crate::stat::Kind;
use crate::tree::FileTree;

/// Fills an empty `layer` so that, over `lower`, it shows `paths` as `tree` has them.
pub(super) fn fill(
    layer: &Folder,
    tree: &FileTree,
    lower: &FileTree,
    paths: &BTreeSet<&str>,
    stamps: &mut Stamps,
) -> Result<()> {
    let mut whiteouts = BTreeSet::new();
    let mut emptied = HashMap::new();
    for &path in paths.iter().filter(|path| !tree.owns(path)) {
        // A file or a folder in its place, or above it, hides it by itself.
        if tree.is_in_the_way(path) {
            continue;
        }
        if lower.owns(path) {
            let is_gone = |folder: &&str| {
                *emptied.entry(folder.to_string()).or_insert_with(|| is_emptied(tree, folder))
            };
            whiteouts.insert(folders_of(path).find(is_gone).unwrap_or(path));
        } else if let Some(folder) = folders_of(path).rev().find(|folder| tree.owns_below(folder)) {
            // Another tree had it, and only the folder's time can tell a build that it is gone.
            make_folder(layer, tree, folder)?;
        }
    }
    for path in whiteouts {
        let (parent, name) = split(path);
        whiteout(&make_folder(layer, tree, parent)?, name)?;
    }
    restamp(layer, tree, paths.iter().copied(), stamps)
}

/// Writes those of `paths` that `tree` has into `layer`, with a fresh stamp.
pub(super) fn restamp<'a>(
    layer: &Folder,
    tree: &FileTree,
    paths: impl Iterator<Item = &'a str>,
    stamps: &mut Stamps,
) -> Result<()> {
    let mut files = Vec::new();
    for path in paths.filter(|path| !tree.is_too_large(path)) {
        files.extend(tree.read(path)?.map(|entry| (path, entry)));
        if let Some(found) = tree.stat(path) {
            stamps.saw(path, found);
        }
    }
    let stamp = stamps.take(files.iter().map(|(path, entry)| (*path, entry)));
    files.iter().try_for_each(|(path, entry)| put(layer, tree, path, entry, stamp))
}

pub(super) fn put(
    layer: &Folder,
    tree: &FileTree,
    path: &str,
    entry: &Entry,
    stamp: SystemTime,
) -> Result<()> {
    let (parent, name) = split(path);
    let folder = make_folder(layer, tree, parent)?;
    folder.remove_file(name)?;
    folder.write(name, entry, tree.stat(path))?;
    folder.set_modified(name, stamp)
}

/// Makes a folder with the permissions of the project's, since a layer's replace them.
pub(super) fn make_folder(layer: &Folder, tree: &FileTree, path: &str) -> Result<Folder> {
    if let Some(folder) = layer.find(path)? {
        return Ok(folder);
    }
    let (parent, name) = split(path);
    let folder = make_folder(layer, tree, parent)?.make(name)?;
    match_permissions(&folder, tree, path)?;
    Ok(folder)
}

pub(super) fn match_permissions(folder: &Folder, tree: &FileTree, path: &str) -> Result<()> {
    match tree.project.folder().stat(path)?.filter(|stat| stat.kind() == Kind::Folder) {
        Some(real) => folder.set_permissions("", real.permissions() | 0o700),
        None => Ok(()),
    }
}

/// Whether `folder` goes with its last file, as it would in git. Left there, Python would import it.
fn is_emptied(tree: &FileTree, folder: &str) -> bool {
    !tree.needs_folder(folder) && holds_nothing_else(tree, folder)
}

/// Whether the project's `folder` has no ignored files other than bytecode.
fn holds_nothing_else(tree: &FileTree, folder: &str) -> bool {
    let entries =
        tree.project.folder().find(folder).and_then(|found| found.map(|found| found.list()).transpose());
    entries.is_ok_and(|entries| {
        entries.unwrap_or_default().iter().all(|(name, stat)| match stat.kind() {
            Kind::Folder => {
                name == "__pycache__" || (name != ".git" && holds_nothing_else(tree, &join(folder, name)))
            }
            _ => tree.stat(&join(folder, name)).is_some(),
        })
    })
}

#[cfg(target_os = "linux")]
pub(super) fn whiteout(folder: &Folder, name: &str) -> Result<()> {
    use rustix::fs::{FileType, Mode};
    rustix::fs::mknodat(folder, name, FileType::CharacterDevice, Mode::empty(), 0)
        .doing("write", folder.path_of(name))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn whiteout(folder: &Folder, name: &str) -> Result<()> {
    Err(std::io::ErrorKind::Unsupported).doing("write", folder.path_of(name))
}
