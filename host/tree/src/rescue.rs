//! Keeping the version of a file that is about to lose its place.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use mendgate_diff::Entry;

use crate::Rescued;
use crate::error::{Doing, Result};
use crate::folder::{Folder, join, split};
use crate::snapshot::digest;
use crate::stat::Kind;
use crate::state::State;

/// In the state folder, for what was written while a command ran. It has a folder for each run.
pub(crate) const RESCUED: &str = "rescued";
/// In the state folder, for the user's own versions that could not go back.
pub(crate) const ORIGINALS: &str = "originals";
/// Holds the path of the run that a folder of copies belongs to.
const OWNER: &str = "run";

/// Copies go to `N/PATH` in one folder, with the lowest `N` that is free.
#[derive(Debug)]
pub(crate) struct Rescue {
    folder: PathBuf,
    /// Takes the place of `folder` for a conflict.
    originals: PathBuf,
    run: Option<PathBuf>,
    /// The copy made of each path and content, so that a file written alike by every command is kept once.
    copies: HashMap<(String, String), PathBuf>,
    listed_ignored: HashSet<String>,
    pub rescued: Vec<Rescued>,
}

impl Rescue {
    /// Copies go to the `chosen` folder, or else to the state folder, where they last as long as `run` does.
    pub fn new(state: &State, chosen: Option<PathBuf>, run: Option<PathBuf>) -> Self {
        let run = run.filter(|_| chosen.is_none());
        let in_state = |kind| state.folder.path_of(&state.name(kind));
        let mut folder = chosen.clone().unwrap_or_else(|| in_state(RESCUED));
        folder.extend(run.iter().map(|run| format!("run-{}", &digest(run.as_os_str().as_bytes())[..12])));
        Self {
            folder,
            originals: chosen.unwrap_or_else(|| in_state(ORIGINALS)),
            run,
            copies: HashMap::new(),
            listed_ignored: HashSet::new(),
            rescued: Vec::new(),
        }
    }

    /// Whether one of the user's own versions could not go back.
    pub fn has_conflict(&self) -> bool {
        self.rescued.iter().any(|file| file.conflict)
    }

    /// Keeps `entry` as a version of `path`, and gives the copy.
    pub fn keep(&mut self, path: &str, entry: &Entry, conflict: bool) -> Result<PathBuf> {
        let key = (path.to_owned(), format!("{} {conflict}", digest(&entry.bytes)));
        if let Some(copy) = self.copies.get(&key) {
            return Ok(copy.clone());
        }
        let (folder, name) = self.place_for(path, conflict)?;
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
        let (folder, name) = self.place_for(path, false)?;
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
        let (folder, name) = self.place_for(&aside, false)?;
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

    fn place_for<'a>(&self, path: &'a str, conflict: bool) -> Result<(Folder, &'a str)> {
        let top = if conflict { &self.originals } else { &self.folder };
        DirBuilder::new().recursive(true).mode(0o700).create(top).doing("make", top)?;
        let top = Folder::open(top)?;
        if let Some(run) = self.run.as_ref().filter(|_| !conflict)
            && top.stat(OWNER)?.is_none()
        {
            top.write(OWNER, &Entry::file(run.as_os_str().as_bytes()), None)?;
        }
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

/// The run that the folder `name` in [`RESCUED`] belongs to.
pub(crate) fn run_of(rescued: &Folder, name: &str) -> Option<PathBuf> {
    let owner = rescued.read_entry(&join(name, OWNER)).ok().flatten().filter(|_| name.starts_with("run-"))?;
    Some(Path::new(OsStr::from_bytes(&owner.bytes)).to_owned()).filter(|run| run.is_absolute())
}
