//! The files through which a command could make git run a program later: saved before the
//! command, and put back after it.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use mendgate_diff::Entry;
use serde::{Deserialize, Serialize};

use crate::TreeError;
use crate::error::Result;
use crate::folder::{Folder, decode, encode, join};
use crate::project_scan::Repositories;
use crate::rescue::Rescue;
use crate::stat::{Kind, Stat};

const IN_GIT_DIR: [&str; 7] = [
    "config",
    "config.worktree",
    "commondir",
    "hooks",
    "info/attributes",
    "info/exclude",
    "objects/info/alternates",
];

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct GitSettings(Vec<Watched>);

/// Some names in one folder.
#[derive(Debug, Serialize, Deserialize)]
struct Watched {
    /// Absolute.
    folder: String,
    inode: u64,
    names: Vec<String>,
    files: Files,
}

type Files = BTreeMap<String, (Stat, Vec<u8>)>;

impl GitSettings {
    /// `included` are the files that the settings include. Those outside the project and git's folders are left out.
    pub fn save(repositories: &Repositories, included: &BTreeSet<PathBuf>) -> Result<Self> {
        let mut watched = Vec::new();
        let mut git_dirs = BTreeSet::new();
        for repository in repositories.all() {
            let at = &repository.location;
            git_dirs.extend([&at.git_dir, &at.common_dir]);
            let hooks = repository.setting("core.hookspath").map(|path| at.top.join(path));
            let hooks = hooks.as_ref().and_then(|path| path.strip_prefix(&at.top).ok()?.to_str());
            let hooks = hooks
                .map(|path| path.trim_end_matches('/'))
                .filter(|path| mendgate_diff::check_path(path).is_ok());
            let pointer = (at.git_dir != at.top.join(".git")).then_some(".git");
            let included = names_in(&at.top, included);
            let names = pointer.into_iter().chain(hooks).chain(included.iter().map(String::as_str));
            watched.push(Watched::save(&at.top, names)?);
        }
        for dir in git_dirs {
            let included = names_in(dir, included);
            watched
                .push(Watched::save(dir, IN_GIT_DIR.into_iter().chain(included.iter().map(String::as_str)))?);
        }
        Ok(Self(watched))
    }

    /// Whether each folder is still the one that was saved from.
    pub fn check_folders(&self) -> Result<()> {
        self.0.iter().try_for_each(|watched| watched.open().map(drop))
    }

    /// Puts back what changed, keeping the other version, and gives the paths.
    pub fn restore(&self, root: &Path, rescue: &mut Rescue) -> Result<Vec<String>> {
        let mut changed = Vec::new();
        for watched in &self.0 {
            let folder = watched.open()?;
            let now = collect(&folder, &watched.names)?;
            let content =
                |files: &Files, path| files.get(path).map(|(stat, bytes)| (stat.mode, bytes.clone()));
            let paths: BTreeSet<_> = now.keys().chain(watched.files.keys()).collect();
            let paths: Vec<_> =
                paths.into_iter().filter(|p| content(&now, *p) != content(&watched.files, *p)).collect();
            for &path in &paths {
                let whole = folder.path_of(path);
                let shown =
                    encode(whole.strip_prefix(root).unwrap_or(&whole).as_os_str().as_bytes().to_vec());
                if let Some(entry) = now.get(path).and_then(entry) {
                    rescue.keep(shown.trim_start_matches('/'), &entry, false)?;
                    folder.remove_file(path)?;
                }
                changed.push(shown);
            }
            for path in paths {
                let Some((saved, entry)) =
                    watched.files.get(path).and_then(|saved| Some((saved, entry(saved)?)))
                else {
                    continue;
                };
                folder.remove_all(path)?;
                folder.make(crate::folder::split(path).0)?;
                folder.write(path, &entry, Some(&saved.0))?;
                folder.try_set_owner(path, &saved.0);
            }
        }
        Ok(changed)
    }
}

impl Watched {
    fn save<'a>(path: &Path, names: impl Iterator<Item = &'a str>) -> Result<Self> {
        let folder = Folder::open(path)?;
        let names: Vec<_> = names.map(str::to_owned).collect();
        Ok(Self {
            folder: encode(path.as_os_str().as_bytes().to_vec()),
            inode: folder.stat("")?.map_or(0, |stat| stat.inode),
            files: collect(&folder, &names)?,
            names,
        })
    }

    fn open(&self) -> Result<Folder> {
        let path = Path::new(&decode(&self.folder)).to_owned();
        let folder = Folder::open(&path).ok();
        folder
            .filter(|folder| matches!(folder.stat(""), Ok(Some(stat)) if stat.inode == self.inode))
            .ok_or_else(|| TreeError::Damaged {
                path,
                reason: "a command moved or replaced it; look at it before you run git".into(),
            })
    }
}

/// Those of `files` that lie in `folder`, as paths from it.
fn names_in(folder: &Path, files: &BTreeSet<PathBuf>) -> Vec<String> {
    let inside = files.iter().filter(|file| !file.is_dir()).filter_map(|file| file.strip_prefix(folder).ok());
    inside
        .filter(|path| path.components().all(|part| matches!(part, Component::Normal(_))))
        .map(|path| encode(path.as_os_str().as_bytes().to_vec()))
        .collect()
}

fn entry((stat, bytes): &(Stat, Vec<u8>)) -> Option<Entry> {
    Some(Entry { bytes: bytes[..].into(), mode: stat.git_mode()? })
}

fn collect(folder: &Folder, names: &[String]) -> Result<Files> {
    let (mut files, mut pending) = (Files::new(), names.to_vec());
    while let Some(path) = pending.pop() {
        // A link in the place of `info` would hide what is below it.
        let link = mendgate_diff::folders_of(&path)
            .find(|above| matches!(folder.stat(above), Ok(Some(stat)) if stat.kind() == Kind::Link));
        let path = link.unwrap_or(&path);
        if let Some(inner) = folder.find(path)? {
            let names = inner.list()?.into_iter().map(|(name, _)| name);
            pending.extend(names.filter(|name| !name.ends_with(".sample")).map(|name| join(path, &name)));
        } else if let Some((entry, stat)) = folder.read(path)? {
            files.insert(path.to_owned(), (stat, entry.bytes.to_vec()));
        }
    }
    Ok(files)
}
