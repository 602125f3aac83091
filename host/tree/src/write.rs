//! Writing files into a live folder. All the bytes go to temporary names first, so a full disk
//! stops the work before anything has changed, and no file is ever seen half written.

use std::collections::{BTreeMap, BTreeSet};

use mendgate_diff::{Entry, folders_of};

use crate::TreeError;
use crate::error::Result;
use crate::folder::{Folder, join, split};
use crate::stamps::Stamps;
use crate::stat::{Kind, Stat};

/// How the names of our temporary files start.
pub(crate) const TEMPORARY: &str = ".mendgate-tmp-";

/// What each path is to hold.
pub(crate) type Wanted = BTreeMap<String, Option<Entry>>;

/// Writes `wanted`. A file takes its owner and permissions from what `like` gives for its path.
pub(crate) fn write_all(
    root: &Folder,
    wanted: &Wanted,
    like: impl Fn(&str) -> Option<Stat>,
    stamps: &mut Stamps,
) -> Result<()> {
    let files = || wanted.iter().filter_map(|(path, entry)| Some((path.as_str(), entry.as_ref()?)));
    let mut drafts = Vec::new();
    let mut write = || {
        for (number, (path, entry)) in files().enumerate() {
            let (holder, owner) = nearest_folder(root, path)?;
            let draft = join(holder, &format!("{TEMPORARY}{number}"));
            root.remove_file(&draft)?;
            drafts.push((draft.clone(), owner));
            let like = like(path);
            root.write(&draft, entry, like.as_ref())?;
            if let Some(owner) =
                like.as_ref().or(owner.as_ref().filter(|_| rustix::process::geteuid().is_root()))
            {
                root.try_set_owner(&draft, owner);
            }
        }
        let stamp = stamps.take(files());
        drafts.iter().try_for_each(|(draft, _)| root.set_modified(draft, stamp))?;

        for (path, _) in wanted.iter().filter(|(_, entry)| entry.is_none()) {
            if root.stat(path)?.is_some_and(|stat| stat.kind() != Kind::Folder) {
                root.remove_file(path)?;
            }
        }
        for ((path, _), (draft, owner)) in files().zip(&drafts) {
            if root.stat(path)?.is_some_and(|stat| stat.kind() == Kind::Folder) {
                check_folder_can_go(root, path, &Wanted::new())?;
                root.remove_all(path)?;
            }
            let (parent, name) = split(path);
            let target = root.make(parent)?;
            if let Some(owner) = owner.filter(|_| rustix::process::geteuid().is_root()) {
                let made = folders_of(path).filter(|folder| folder.len() > split(draft).0.len());
                made.for_each(|folder| root.try_set_owner(folder, &owner));
            }
            root.rename(draft, &target, name)?;
        }
        Ok(())
    };
    write().inspect_err(|_| drafts.iter().for_each(|(draft, _)| drop(root.remove_file(draft))))
}

/// Refuses to write where that would destroy something that `wanted` does not name.
pub(crate) fn check_room(root: &Folder, wanted: &Wanted) -> Result<()> {
    wanted
        .iter()
        .filter(|(_, entry)| entry.is_some())
        .try_for_each(|(path, _)| check_room_for(root, path, wanted))
}

/// [`check_room`] for one file.
pub(crate) fn check_room_for(root: &Folder, path: &str, wanted: &Wanted) -> Result<()> {
    for folder in folders_of(path).filter(|folder| !matches!(wanted.get(*folder), Some(None))) {
        if root.stat(folder)?.is_some_and(|stat| stat.kind() != Kind::Folder) {
            return Err(TreeError::unsupported(
                path,
                format!("`{folder}` is a file or a link, not a folder"),
            ));
        }
    }
    match root.stat(path)?.map(|stat| stat.kind()) {
        Some(Kind::Folder) => check_folder_can_go(root, path, wanted),
        Some(Kind::Special) => Err(TreeError::unsupported(path, "a pipe or a socket has that name")),
        _ => Ok(()),
    }
}

/// A folder can give way to a file if it holds only folders, bytecode, and files that `wanted` removes.
fn check_folder_can_go(root: &Folder, path: &str, wanted: &Wanted) -> Result<()> {
    for (name, stat) in root.find(path)?.map(|folder| folder.list()).transpose()?.unwrap_or_default() {
        let inner = join(path, &name);
        match stat.kind() {
            Kind::Folder if name == "__pycache__" => {}
            Kind::Folder => check_folder_can_go(root, &inner, wanted)?,
            _ if wanted.contains_key(&inner) => {}
            _ => {
                return Err(TreeError::unsupported(
                    path,
                    format!("that is a folder that holds `{inner}`; move it"),
                ));
            }
        }
    }
    Ok(())
}

/// The innermost of `path`'s folders that exists.
fn nearest_folder<'a>(root: &Folder, path: &'a str) -> Result<(&'a str, Option<Stat>)> {
    for folder in folders_of(path).rev() {
        if let Some(stat) = root.stat(folder)?.filter(|stat| stat.kind() == Kind::Folder) {
            return Ok((folder, Some(stat)));
        }
    }
    Ok(("", root.stat("")?))
}

/// The folders that hold any of `paths`, each before its parent.
pub(crate) fn folders_inside_out<'a>(
    paths: impl Iterator<Item = &'a String>,
) -> impl Iterator<Item = &'a str> {
    paths.flat_map(|path| folders_of(path)).collect::<BTreeSet<_>>().into_iter().rev()
}

/// Removes a folder that holds nothing but bytecode. Left there, Python would import it as a package.
pub(crate) fn remove_if_spent(root: &Folder, path: &str) -> Result<()> {
    let entries = root.find(path)?.map(|folder| folder.list()).transpose()?.unwrap_or_default();
    if matches!(&entries[..], [(name, _)] if name == "__pycache__") {
        root.remove_all(&join(path, "__pycache__"))?;
    }
    root.remove_if_empty(path);
    Ok(())
}

/// Removes what a killed [`write_all`] of `paths` may have left.
pub(crate) fn remove_drafts<'a>(root: &Folder, paths: impl Iterator<Item = &'a String>) -> Result<()> {
    for path in folders_inside_out(paths).chain([""]) {
        let Some(folder) = root.find(path)? else { continue };
        for (name, _) in folder.list()?.iter().filter(|(name, _)| name.starts_with(TEMPORARY)) {
            folder.remove_file(name)?;
        }
    }
    Ok(())
}
