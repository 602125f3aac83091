//! Keeping the version of a file that is about to lose its place.

use std::collections::{HashMap, HashSet};
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use mendgate_diff::Entry;

use crate::Rescued;
use crate::error::{Doing, Result};
use crate::folder::{Folder, join, split};
use crate::snapshot::digest;
use crate::stat::Kind;

/// Copies go to `N/PATH` in one folder, with the lowest `N` that is free.
#[derive(Debug)]
pub(crate) struct Rescue {
    folder: PathBuf,
    /// The copy made of each path and content, so that a file written alike by every command is kept once.
    copies: HashMap<(String, String), PathBuf>,
    listed_ignored: HashSet<String>,
    pub rescued: Vec<Rescued>,
}

impl Rescue {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, copies: HashMap::new(), listed_ignored: HashSet::new(), rescued: Vec::new() }
    }

    /// Keeps `entry` as a version of `path`, and gives the copy.
    pub fn keep(&mut self, path: &str, entry: &Entry, conflict: bool) -> Result<PathBuf> {
        let key = (path.to_owned(), format!("{} {conflict}", digest(&entry.bytes)));
        if let Some(copy) = self.copies.get(&key) {
            return Ok(copy.clone());
        }
        let (folder, name) = self.place_for(path)?;
        folder.write(name, entry, None)?;
        self.copies.insert(key, folder.path_of(name));
        Ok(self.note(path, folder.path_of(name), conflict))
    }

    /// Keeps the file or link that `root` now has at `path`, if it has one, and gives the copy.
    pub fn keep_from(&mut self, root: &Folder, path: &str) -> Result<Option<PathBuf>> {
        let Some(stat) = root.stat(path)? else { return Ok(None) };
        if stat.kind() == Kind::File && stat.permissions() & 0o400 == 0 {
            root.set_permissions(path, stat.permissions() | 0o400)?;
        }
        if !stat.is_too_large() {
            return root.read_entry(path)?.map(|entry| self.keep(path, &entry, false)).transpose();
        }
        let Some(mut source) = root.open_file(path)? else { return Ok(None) };
        let (folder, name) = self.place_for(path)?;
        io::copy(&mut source, &mut folder.create(name, 0o600)?).doing("write", folder.path_of(name))?;
        Ok(Some(self.note(path, folder.path_of(name), false)))
    }

    /// As [`Self::keep_from`], for an ignored file in or at `outermost`. A build can write thousands, so
    /// a folder is listed once, with the place that holds all copies.
    pub fn keep_ignored(&mut self, root: &Folder, path: &str, outermost: &str) -> Result<()> {
        let listed = self.rescued.len();
        let Some(copy) = self.keep_from(root, path)? else { return Ok(()) };
        self.rescued.truncate(listed);
        if self.listed_ignored.insert(outermost.to_owned()) {
            self.note(outermost, if path == outermost { copy } else { self.folder.clone() }, false);
        }
        Ok(())
    }

    /// Moves a `.git` that a command made to where git will not find it.
    pub fn disarm(&mut self, root: &Folder, path: &str) -> Result<()> {
        let aside = format!("{path}.rescued");
        let (folder, name) = self.place_for(&aside)?;
        let copy = match root.rename(path, &folder, name) {
            Ok(()) => folder.path_of(name),
            // Another file system. In the project, `.mendgate` is out of every change's reach.
            Err(_) => {
                let inode = root.stat(path)?.map_or(0, |stat| stat.inode);
                let near = root.make(&format!(".mendgate/rescued/{inode}"))?;
                root.rename(path, &near, name)?;
                near.path_of(name)
            }
        };
        self.note(path, copy, false);
        Ok(())
    }

    fn note(&mut self, path: &str, copy: PathBuf, conflict: bool) -> PathBuf {
        self.rescued.push(Rescued { path: path.replace('\0', "\\x"), copy: copy.clone(), conflict });
        copy
    }

    fn place_for<'a>(&self, path: &'a str) -> Result<(Folder, &'a str)> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder).doing("make", &self.folder)?;
        let top = Folder::open(&self.folder)?;
        let (parent, name) = split(path);
        // Under the name `.git`, git would take a copy for a repository and obey its settings.
        let parent: Vec<_> =
            parent.split('/').map(|name| if matches!(name, ".git" | "..") { "_git" } else { name }).collect();
        let name = if name == ".git" { "_git" } else { name };
        let mut number = 1;
        loop {
            let place = join(&number.to_string(), &parent.join("/"));
            let place = place.trim_end_matches('/');
            let is_file =
                |path| top.stat(path).is_ok_and(|stat| stat.is_some_and(|stat| stat.kind() != Kind::Folder));
            let copy = join(place, name);
            if !mendgate_diff::folders_of(&copy).any(is_file) && top.stat(&copy)?.is_none() {
                return Ok((top.make(place)?, name));
            }
            number += 1;
        }
    }
}
