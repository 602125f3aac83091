//! Gives a copy repositories of its own, with the project's refs, index and settings. They read the project's
//! objects, so `git log` and `git describe` work there, and nothing that is committed reaches the project.

use std::os::unix::ffi::OsStrExt;

use mendgate_diff::Entry;

use super::originals::{Original, Originals};
use crate::Project;
use crate::error::Result;
use crate::folder::{Folder, join};
use crate::stat::Kind;

/// What is copied from a git folder. A linked worktree's own versions win over the common ones.
const COPIED: [&str; 8] =
    ["HEAD", "index", "refs", "packed-refs", "reftable", "shallow", "info", "config.worktree"];
/// Undoes the settings that tie a repository to its place.
const SETTINGS: &[u8] = b"\n[core]\n\tworktree = ..\n\tbare = false\n\tfsmonitor = false\n";

pub(super) fn borrow(project: &Project) -> Result<Originals> {
    let mut all = Originals::default();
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
        let settings = common.read_entry("config")?.map(|file| file.bytes).unwrap_or_default();
        let file = |parts: [&[u8]; 2]| Original::Made(Entry::file(parts.concat()));
        all.plan.extend([
            (join(&git_dir, "config"), file([&settings, SETTINGS])),
            (join(&git_dir, "objects"), Original::Folder(0o755)),
            (join(&git_dir, "objects/info"), Original::Folder(0o755)),
            (join(&git_dir, "objects/info/alternates"), file([objects.as_os_str().as_bytes(), b"\n"])),
            (git_dir, Original::Folder(0o755)),
        ]);
        all.lent.push(objects);
    }
    Ok(all)
}

fn add(source: &Folder, name: &str, path: String, all: &mut Originals) -> Result<()> {
    let Some(stat) = source.stat(name)?.filter(|stat| !stat.is_too_large()) else { return Ok(()) };
    if stat.kind() != Kind::Folder {
        all.plan.extend(source.read_entry(name)?.map(|entry| (path, Original::Made(entry))));
    } else if let Some(folder) = source.find(name)? {
        for (inner, _) in folder.list()? {
            add(&folder, &inner, join(&path, &inner), all)?;
        }
        all.plan.insert(path, Original::Folder(0o755));
    }
    Ok(())
}
