//! What `start` keeps outside the project, where a caller that edits the project does not reach: the
//! baseline, and the digest of the task.

use std::path::{Path, PathBuf};

use mendgate_engine::{Fault, Task, codes, digest};
use mendgate_files::Folder;
use mendgate_tree::BaselineSource;

use super::{MAX_FILE_BYTES, RunFolder, io_fault};
use crate::exec::{SandboxedProject, state_dir, tree_fault};

const FROZEN: &str = "frozen";
const BASELINE: &str = "baseline";
const TASK: &str = "task.json";
/// The project's root and the run's folder, so that a baseline can be freed once its run is gone.
const OWNER: &str = "owner.json";

pub(crate) struct Frozen;

impl Frozen {
    /// Freezes the project's baseline and `task`, and gives the name to find them by.
    pub fn create(
        sandboxed: &SandboxedProject,
        task: &Task,
        run: Option<&RunFolder>,
    ) -> Result<String, Fault> {
        let root = sandboxed.project().root().display();
        let name = digest(format!("{root} {} {}", jiff::Timestamp::now(), std::process::id()).as_bytes())
            [..24]
            .to_owned();
        let folder = sandboxed.state().join(FROZEN).join(&name);
        let write = || {
            let folder = Folder::open(sandboxed.state())?.make_folder(format!("{FROZEN}/{name}"))?;
            if let Some(Ok(owner)) =
                run.map(|run| serde_json::to_vec(&(sandboxed.project().root(), run.path())))
            {
                folder.write(OWNER, owner)?;
            }
            folder.write(TASK, serde_json::to_vec(task)?)
        };
        write().map_err(|error| io_fault("write", &folder, &error))?;
        sandboxed.project().freeze(&folder.join(BASELINE)).map_err(tree_fault)?;
        Ok(name)
    }

    /// The frozen baseline of the project that holds `dir`, if `task` is the one that was frozen with it.
    pub fn baseline(name: &str, dir: &Path, task: &Task) -> Result<BaselineSource, Fault> {
        let folder = Self::folder(name, dir)?;
        let gone = || {
            Fault::new(
                codes::BASELINE_GONE,
                format!(
                    "the baseline that `start` froze is no longer in {}; undo your edits and `start` again",
                    folder.display()
                ),
            )
        };
        let mut frozen: Task = mendgate_files::read_trusted(&folder.join(TASK), MAX_FILE_BYTES)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .ok_or_else(gone)?;
        frozen.host = task.host.clone();
        if frozen != *task {
            return Err(Fault::new(
                codes::DAMAGED_RUN,
                "the run's contract is not the one that `start` froze; start a new run",
            ));
        }
        Ok(BaselineSource::Frozen(folder.join(BASELINE)))
    }

    #[cfg(feature = "cli")]
    pub fn remove(name: &str, dir: &Path) {
        let folder = Self::folder(name, dir).ok();
        drop(
            folder
                .and_then(|folder| Folder::open(folder.parent()?).ok())
                .map(|frozen| frozen.remove_dir_all(name)),
        );
    }

    /// Removes the baselines of the project at `root` whose run folders are gone.
    #[cfg(feature = "cli")]
    pub fn remove_orphans(state: &Path, root: &Path) {
        let Ok(frozen) = Folder::open(&state.join(FROZEN)) else { return };
        for name in frozen.names().into_iter().flatten() {
            let owner = frozen.read(Path::new(&name).join(OWNER), MAX_FILE_BYTES).unwrap_or_default();
            if serde_json::from_slice::<(PathBuf, PathBuf)>(&owner)
                .is_ok_and(|(project, run)| project == root && matches!(run.try_exists(), Ok(false)))
            {
                drop(frozen.remove_dir_all(name));
            }
        }
    }

    fn folder(name: &str, dir: &Path) -> Result<PathBuf, Fault> {
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Fault::new(codes::DAMAGED_RUN, "the run names a baseline that cannot exist"));
        }
        Ok(state_dir(dir)?.join(FROZEN).join(name))
    }
}
