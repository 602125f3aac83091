//! Gives a copy repositories of its own, with the project's refs, index and settings. They read the project's
//! objects, so `git log` and `git describe` work there, and nothing that is committed reaches the project.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use mendgate_diff::Entry;

use super::originals::{Original, Plan};
use crate::Project;
use crate::error::Result;
use crate::folder::{Folder, join};
use crate::stat::Kind;

/// What is copied from a git folder. A linked worktree's own versions win over the common ones.
const COPIED: [&str; 10] = [
    "HEAD",
    "index",
    "refs",
    "packed-refs",
    "reftable",
    "logs",
    "shallow",
    "info",
    "config",
    "config.worktree",
];
/// Undoes the settings that tie a repository to its place, and has git go by what a copied file keeps of its status.
const SETTINGS: &[u8] =
    b"\n[core]\nworktree = ..\nbare = false\nfsmonitor = false\ncheckStat = minimal\ntrustctime = false\n";

/// Gives their files, and the folders of objects that they read.
pub(super) fn borrow(project: &Project) -> Result<(Plan, Vec<PathBuf>)> {
    let (mut all, mut borrowed) = (Plan::new(), Vec::new());
    for repository in project.scanned().repositories.all() {
        let git_dir = join(&repository.folder, ".git");
        let common = Folder::open(&repository.location.common_dir)?;
        for source in [&common, &Folder::open(&repository.location.git_dir)?] {
            for (name, _) in source.list()? {
                if COPIED.contains(&name.as_str()) || name.starts_with("sharedindex.") {
                    add(source, &name, join(&git_dir, &name), &mut all)?;
                }
            }
        }
        let objects = common.path_of("objects");
        for name in ["config", "config.worktree"] {
            if let Some(Original::Made(settings)) = all.get_mut(&join(&git_dir, name)) {
                *settings = Entry::file([&settings.bytes, SETTINGS].concat());
            }
        }
        let alternates = Entry::file([objects.as_os_str().as_bytes(), b"\n"].concat());
        all.insert(join(&git_dir, "objects/info/alternates"), Original::Made(alternates));
        let folders = ["hooks", "objects", "objects/info"].map(|name| join(&git_dir, name));
        all.extend(folders.into_iter().chain([git_dir]).map(|path| (path, Original::Folder(0o755))));
        borrowed.push(objects);
    }
    Ok((all, borrowed))
}

fn add(source: &Folder, name: &str, path: String, all: &mut Plan) -> Result<()> {
    let Some(stat) = source.stat(name)?.filter(|stat| !stat.is_too_large()) else { return Ok(()) };
    if stat.kind() != Kind::Folder {
        all.extend(source.read_entry(name)?.map(|entry| (path, Original::Made(entry))));
    } else if let Some(folder) = source.find(name)? {
        for (inner, _) in folder.list()? {
            add(&folder, &inner, join(&path, &inner), all)?;
        }
        all.insert(path, Original::Folder(0o755));
    }
    Ok(())
}
