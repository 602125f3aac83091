//! A fresh clone for each step, in a folder that a killed worker does not leave behind for good.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::git::git;
use crate::job::{Job, Mode};

const PREFIX: &str = "mendgate-fleet-";
const LOCK: &str = "lock";

/// One worker's own folder, which it keeps locked while it lives.
pub struct WorkFolder {
    dir: TempDir,
    _lock: File,
}

impl WorkFolder {
    pub fn new(holder: &Path) -> Result<Self> {
        let make = || {
            std::fs::create_dir_all(holder)?;
            for other in holder
                .read_dir()?
                .flatten()
                .filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
            {
                let lock = other.path().join(LOCK);
                if lock.is_file() && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok()) {
                    drop(std::fs::remove_dir_all(other.path()));
                }
            }
            let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            let dir = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(holder)?;
            // It is locked before it gets its name, or a worker that starts now would take this folder for a dead one's.
            let lock = tempfile::NamedTempFile::new_in(&dir)?;
            lock.as_file().lock()?;
            std::io::Result::Ok(Self { _lock: lock.persist(dir.path().join(LOCK))?, dir })
        };
        make().with_context(|| {
            format!("cannot work in {}; `--work-dir` names another folder", holder.display())
        })
    }

    pub async fn check_out(&self, job: &Job) -> Result<TempDir> {
        let clone = TempDir::new_in(&self.dir)?;
        let format = if job.commit.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        git(clone.path(), &["init", "--quiet", "--template=", format]).await?;
        let mut fetch = vec!["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"];
        // Only a search for where two commits parted needs their whole history.
        fetch.extend(job.base.is_none().then_some(if job.mode == Mode::Fix {
            "--depth=1"
        } else {
            "--depth=2"
        }));
        fetch.extend(["--", &job.repository, &job.commit].into_iter().chain(job.base.as_deref()));
        git(clone.path(), &fetch).await?;
        git(clone.path(), &["checkout", "--quiet", "--detach", &job.commit]).await?;
        Ok(clone)
    }
}
