//! The folders behind a job's view of the project: checked, locked and cleared for one overlay mount.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::machine::{can_hold_upper, tmpfs_can_hold_upper, unavailable};
use super::root::Entry;
use crate::outcome::Failing;
use crate::access::Access;
use crate::scratch::{Scratch, remove_tree};
use crate::{Job, Level, Network, SandboxError, View};

/// Their names must fit in the one page that holds a mount's options.
const MAX_LOWERS: usize = 128;
/// In a work folder: the kernel's own, and that of an earlier mount.
const MOUNTED: &str = "work";
const SPENT: &str = "spent";
/// Manifests of builds that put compiled output in the project.
#[rustfmt::skip]
const LARGE_BUILDS: &[&str] = &[
    "Cargo.toml", "CMakeLists.txt", "Makefile", "meson.build", "pom.xml", "build.gradle", "build.gradle.kts",
    "Package.swift",
];

pub(super) struct Layers {
    /// The upper and the work folder, if they are on disk.
    on_disk: Option<(PathBuf, PathBuf)>,
    /// The mode of the project's root, which an overlay takes from its upper layer.
    mode: u32,
    /// The kernel accepts two mounts on one upper layer, and then corrupts it.
    lock: Option<File>,
    _scratch: Option<Scratch>,
}

impl Layers {
    pub fn prepare(job: &Job, access: &Access) -> Result<Self, SandboxError> {
        let root = job.view.root();
        let mode = root.metadata().failing_to("open the project", root)?.mode() & 0o7777 | 0o700;
        let (upper, work, lock, scratch) = match &job.view {
            View::Overlay { lowers, upper, work, .. } => {
                check(root, lowers, upper, &access.write)?;
                let lock = File::open(upper).failing_to("open", upper)?;
                if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                    return Err(SandboxError::Busy(upper.clone()));
                }
                (upper.clone(), work.clone(), Some(lock), None)
            }
            View::Throwaway { .. } if !job.read_only && needs_disk(job) && can_hold_upper(&job.state) => {
                let scratch = Scratch::new_in(&job.state)?;
                let [upper, work] = ["upper", "work"].map(|name| scratch.path().join(name));
                [&upper, &work]
                    .into_iter()
                    .try_for_each(|path| fs::create_dir(path).failing_to("create", path))?;
                (upper, work, None, Some(scratch))
            }
            View::Throwaway { .. } | View::InPlace { .. } => {
                return Ok(Self { on_disk: None, mode, lock: None, _scratch: None });
            }
        };
        let layers = Self { on_disk: Some((upper.clone(), work.clone())), mode, lock, _scratch: scratch };
        fs::set_permissions(&upper, Permissions::from_mode(mode)).failing_to("set the mode of", &upper)?;
        set_aside(&work).failing_to("clear", &work)?;
        Ok(layers)
    }

    /// What appears at the project's path.
    pub fn entry(&self, job: &Job) -> Entry {
        let (upper, mode, writable) = (self.on_disk.clone(), self.mode, !job.read_only);
        match &job.view {
            View::Overlay { lowers, .. } => Entry::Layered { lowers: lowers.clone(), upper, mode, writable },
            View::Throwaway { .. } if writable => {
                Entry::Layered { lowers: Vec::new(), upper, mode, writable }
            }
            View::Throwaway { root, .. } | View::InPlace { root, .. } => {
                Entry::Bound { from: root.clone(), writable }
            }
        }
    }

    /// Removes what the last mount left. Freeing disk blocks can wait on the device, so this overlaps the launch.
    pub fn tidy(&self) {
        // The next job on this layer tries again, and reports it.
        let _ = self.on_disk.as_ref().map(|(_, work)| remove_tree(&work.join(SPENT)));
    }

    pub fn upper(&self) -> Option<&Path> {
        self.on_disk.as_ref().map(|(upper, _)| upper.as_path())
    }
}

impl Drop for Layers {
    fn drop(&mut self) {
        if let Some((_, work)) = &self.on_disk {
            // The kernel makes these with no permissions, which would defeat the caller's recursive delete.
            for folder in [MOUNTED, "work/incompat", "work/incompat/volatile"] {
                let _ = fs::set_permissions(work.join(folder), Permissions::from_mode(0o700));
            }
        }
        // Closing is not enough while another thread's child holds a copy of the descriptor.
        let _ = self.lock.as_ref().map(File::unlock);
    }
}

/// A volatile mount leaves a mark that would refuse the next one.
fn set_aside(work: &Path) -> io::Result<()> {
    remove_tree(&work.join(SPENT))?;
    match fs::rename(work.join(MOUNTED), work.join(SPENT)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        renamed => renamed,
    }
}

/// Writes that will be thrown away stay in memory, which is quicker, unless they may come to gigabytes.
fn needs_disk(job: &Job) -> bool {
    let builds = |folder: &Path| LARGE_BUILDS.iter().any(|manifest| folder.join(manifest).exists());
    let mut folders = job.cwd.ancestors().take_while(|folder| folder.starts_with(job.view.root()));
    job.grants.network == Network::Host || folders.any(builds) || !tmpfs_can_hold_upper()
}

fn check(root: &Path, lowers: &[PathBuf], upper: &Path, writable: &[PathBuf]) -> Result<(), SandboxError> {
    if lowers.len() > MAX_LOWERS {
        return Err(SandboxError::InvalidJob(format!("an overlay can have {MAX_LOWERS} layers at most")));
    }
    if !can_hold_upper(upper) {
        let reason = format!(
            "the filesystem of {} cannot hold an overlay's upper layer; set MENDGATE_STATE_DIR to a folder on a \
             local disk or a volume",
            upper.display()
        );
        return Err(unavailable(Level::Full, reason));
    }
    // A writable path shows the user's own files, so the wrong code would be tested there.
    for (path, within) in writable.iter().filter_map(|path| Some((path, path.strip_prefix(root).ok()?))) {
        if within == Path::new("") || lowers.iter().any(|lower| lower.join(within).symlink_metadata().is_ok())
        {
            return Err(SandboxError::InvalidJob(format!(
                "the writable path {} would hide the change under test; grant a folder that holds no source",
                path.display()
            )));
        }
    }
    Ok(())
}
