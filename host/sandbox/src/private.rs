//! A job's own HOME, TMPDIR and cargo home as folders on disk, for the levels that cannot mount.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::access::Access;
use crate::access::java::Part;
use crate::environment::{Folders, GIT_SETTINGS};
use crate::host::Host;
use crate::outcome::Failing;
use crate::scratch::{SYSTEM_TMP, Scratch};
use crate::{Job, Level, Network, SandboxError};

/// A socket's path holds 107 bytes, and test runners add about 60 to TMPDIR.
const LONGEST_TMP_PARENT: usize = 20;

pub(crate) struct PrivateFolders {
    pub folders: Folders,
    scratch: Scratch,
    short: Option<Scratch>,
}

impl PrivateFolders {
    pub fn create(job: &Job, level: Level, host: &Host, access: &Access) -> Result<Self, SandboxError> {
        let scratch = Scratch::new_in(&job.state)?;
        let system_tmp = Path::new(SYSTEM_TMP);
        let wants_short =
            job.state.as_os_str().len() > LONGEST_TMP_PARENT && !system_tmp.starts_with(job.view.root());
        let short = wants_short.then(|| Scratch::new_in(system_tmp).ok()).flatten();
        let make = |path: PathBuf| fs::create_dir(&path).failing_to("create", &path).map(|()| path);

        let tmp = short
            .as_ref()
            .map_or_else(|| make(scratch.path().join("tmp")), |short| Ok(short.path().into()))?;
        let git_settings = scratch.path().join("gitconfig");
        fs::write(&git_settings, GIT_SETTINGS).failing_to("write", &git_settings)?;
        let home = job.home.clone().map_or_else(|| make(scratch.path().join("home")), Ok)?;
        // The caller's HOME is left alone: an earlier job may have planted links in it.
        if job.home.is_none() {
            for (name, target) in access.home_links(host) {
                let link = home.join(name);
                let parent = link.parent().map_or(Ok(()), fs::create_dir_all);
                parent.and_then(|()| symlink(target, &link)).failing_to("create", &link)?;
            }
        }
        let cargo_home = cargo_home(job, level, access, &scratch)?;
        let java = scratch.path().join("java");
        for (name, part) in access.found.java.iter().flat_map(|java| java.parts(job, level, access)) {
            let path = java.join(name);
            let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| match part {
                Part::File(text) => fs::write(&path, text),
                Part::Link(target) => symlink(target, &path),
            });
            made.failing_to("create", &path)?;
        }
        let folders = Folders { home, tmp, cache: job.cache.clone(), cargo_home, java, git_settings };
        Ok(Self { folders, scratch, short })
    }

    /// The folders that end with the job.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.short.iter().chain([&self.scratch]).map(Scratch::path)
    }
}

/// Cargo rebuilds every dependency when its home moves, so the user's own is kept wherever it can serve.
fn cargo_home(
    job: &Job,
    level: Level,
    access: &Access,
    scratch: &Scratch,
) -> Result<Option<PathBuf>, SandboxError> {
    let Some(cargo) = &access.found.cargo else { return Ok(None) };
    if let Some(inside) =
        job.original.as_ref().and_then(|original| cargo.path.strip_prefix(&original.root).ok())
    {
        return Ok(Some(job.view.root().join(inside)));
    }
    let writable = level == Level::None || cargo.path.starts_with(job.view.root());
    let granted = access.write.iter().any(|path| cargo.path.starts_with(path));
    if writable || granted || job.grants.network != Network::Host && cargo.serves_read_only() {
        return Ok(Some(cargo.path.clone()));
    }
    let kept = job.cache.as_ref().map(|cache| cache.join("cargo"));
    if kept.as_ref().is_some_and(|kept| kept.exists()) {
        return Ok(kept);
    }
    // Filled here and then moved, because the host must not write through a folder that jobs can change.
    let mirror = scratch.path().join("cargo");
    cargo.mirror(&mirror).failing_to("mirror cargo's home in", &mirror)?;
    Ok(kept.filter(|kept| fs::rename(&mirror, kept).is_ok()).or(Some(mirror)))
}
