//! Reading the files that steer a run. Those of the project come from the baseline, which no candidate has touched.

use std::io;
use std::path::Path;

use mendgate_diff::{decode_text, folders_of};
use mendgate_engine::{Contract, Fault, FileMode, PolicyInfo, Task, Workspace, codes, digest};
use mendgate_files::Boundary;

use crate::command_line::wasi_command;
use crate::exec::SandboxedProject;
use crate::grants::expand;
use crate::level::SandboxLevel;
use crate::paths::{from_root, with_advice};
use crate::request::Request;

pub(crate) const CONTRACT_NAMES: [&str; 2] = ["loop.yaml", "loop.yml"];
const TEXT_BYTES: usize = 1 << 20;
const LOCK_FILE_BYTES: usize = 64 << 20;
const MAX_LINKS: usize = 40;

/// `boundary`, opened to what a person's `settings` name and grant. The project's own grants do not count, since
/// these files are read before anyone has approved them.
pub(crate) fn opened_by(settings: &Contract, boundary: Boundary, dir: &Path) -> Boundary {
    let given = super::policy_flags::given_files(&settings.policies).into_iter().chain(prompts(settings));
    // What the repairer alone may read must not become a prompt that loop.yaml names, which the run stores.
    granted_by(&settings.with_only(Default::default()), boundary, dir).giving(given)
}

/// The templates that a contract or a caller's settings name.
pub(super) fn prompts(contract: &Contract) -> impl Iterator<Item = String> {
    contract.repairers.iter().chain([&contract.repairer]).filter_map(|repairer| repairer.prompt.clone())
}

fn granted_by(contract: &Contract, boundary: Boundary, dir: &Path) -> Boundary {
    let grants = contract.all_grants();
    boundary.granting(grants.read.iter().chain(&grants.write).map(|path| expand(path, dir)))
}

/// The files of a contract's WASI gates.
pub(super) fn modules(contract: &Contract) -> Vec<String> {
    let gates = contract.gates();
    gates
        .iter()
        .chain(&contract.setup)
        .filter_map(|gate| wasi_command(&gate.run)?.into_iter().next())
        .collect()
}

pub(crate) struct Files<'a> {
    dir: &'a Path,
    sandboxed: Option<&'a SandboxedProject>,
    workspace: &'a dyn Workspace,
    /// `None` if no folder is open, and so no file on disk counts.
    boundary: Option<Boundary>,
    /// The policies that a stored run began with.
    recorded: &'a [PolicyInfo],
}

impl<'a> Files<'a> {
    pub fn new(
        request: &'a Request,
        dir: &'a Path,
        sandboxed: Option<&'a SandboxedProject>,
    ) -> Result<Self, Fault> {
        let workspace = request.parts.workspace.as_deref().or(sandboxed.map(|sandboxed| sandboxed as _));
        let boundary = sandboxed.map(|sandboxed| Boundary::new(sandboxed.project().root(), dir));
        Ok(Self {
            boundary: boundary.map(|boundary| opened_by(&request.settings, boundary, dir)),
            recorded: &[],
            dir,
            sandboxed,
            workspace: workspace.ok_or_else(|| Fault::new(codes::NO_PROJECT, "no project is open"))?,
        })
    }

    /// The same, for going on with a run that began with `policies`.
    pub fn recorded(self, policies: &'a [PolicyInfo]) -> Self {
        Self { recorded: policies, ..self }
    }

    pub fn dir(&self) -> &Path {
        self.dir
    }

    pub fn root(&self) -> Option<&Path> {
        self.sandboxed.map(|sandboxed| sandboxed.project().root())
    }

    pub fn level(&self) -> Option<SandboxLevel> {
        self.sandboxed.map(SandboxedProject::level)
    }

    /// The working folder's path from the project's root.
    pub fn folder(&self) -> &str {
        self.sandboxed.map_or("", |sandboxed| sandboxed.project().prefix())
    }

    /// The project's `loop.yaml`, or an empty contract.
    pub fn contract(&self) -> Result<Contract, Fault> {
        Ok(self.contract_in("")?.map(|(_, contract)| contract).unwrap_or_default())
    }

    /// Each `loop.yaml` above the working folder, with what it protects as patterns from here. Changing
    /// folder must not lift a protection.
    pub fn protections_above(&self) -> Result<Vec<(String, Vec<String>)>, Fault> {
        let mut found = Vec::new();
        for depth in 1..=self.folder().split('/').filter(|part| !part.is_empty()).count() {
            let up = "../".repeat(depth);
            let from_here = |pattern: &String| {
                format!("{up}{}{}", if pattern.contains(['/', '\\']) { "" } else { "**/" }, pattern.trim())
            };
            found.extend(
                self.contract_in(&up)?
                    .map(|(name, above)| (name, above.protected_scope.iter().map(from_here).collect())),
            );
        }
        Ok(found)
    }

    /// A digest of all that the project says of how `task` is to run. While it stays, the task does not go stale.
    pub fn steering_digest(&self, task: &Task) -> Option<String> {
        let content = |path: &String| Some(digest(&self.workspace.read(path).ok()??.bytes));
        let named: Vec<_> = task.steering_files.iter().map(content).collect();
        let all = serde_json::to_vec(&(self.contract().ok()?, self.protections_above().ok()?, named)).ok()?;
        Some(digest(&all))
    }

    fn contract_in(&self, folder: &str) -> Result<Option<(String, Contract)>, Fault> {
        for name in CONTRACT_NAMES.map(|name| format!("{folder}{name}")) {
            match self.read(&name, TEXT_BYTES + 1, false) {
                Ok(bytes) => return Ok(Some((name.clone(), Contract::from_yaml(&name, &bytes)?))),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    return Err(Fault::invalid(codes::BAD_CONTRACT, format!("cannot read {name}: {error}")));
                }
            }
        }
        Ok(None)
    }

    /// A text file of the baseline or an ignored one, as in `.venv`, by its path from the working folder.
    pub fn text(&self, path: &str) -> Option<String> {
        self.in_project(path)?;
        Some(decode_text(&self.read(path, LOCK_FILE_BYTES, false).ok()?).to_string())
    }

    /// The names of the baseline's files in a folder, by its path from the working folder.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let folder = Path::new(self.folder()).join(folder);
        let name = |path: &String| Some(Path::new(path).strip_prefix(&folder).ok()?.to_str()?.to_owned());
        let paths = self.workspace.files().unwrap_or_default();
        paths.iter().filter_map(name).filter(|name| !name.contains('/')).collect()
    }

    /// A text file that a setting names. `what` is for the message if it cannot be read.
    pub fn setting_text(&self, path: &str, what: &str) -> Result<String, Fault> {
        let bytes = self.read(path, TEXT_BYTES, true);
        let bytes = bytes.map_err(|error| {
            Fault::invalid(
                codes::BAD_CONTRACT,
                format!("cannot read {what} `{path}`: {}", with_advice(&error, "; check the path")),
            )
        })?;
        Ok(decode_text(&bytes).replace("\r\n", "\n"))
    }

    pub fn policy(&self, path: &str) -> Result<Vec<u8>, String> {
        let most = mendgate_runtime::MAX_WASM_BYTES;
        let Some(boundary) = self.boundary.as_ref().filter(|_| self.is_recorded_outside(path)) else {
            return self.read(path, most, true).map_err(|error| error.to_string());
        };
        // A record from elsewhere cannot show that a person gave this path. But whoever wrote down the file's
        // digest knew its bytes, and so learns nothing. Every failure reads the same, for the same reason.
        let is_same = |bytes: &Vec<u8>| {
            let digest = mendgate_runtime::digest(bytes);
            self.recorded.iter().any(|policy| policy.name == path && policy.digest == digest)
        };
        let bytes = boundary.clone().granting([path]).read(path, most).ok().filter(is_same);
        bytes.ok_or_else(|| {
            "it is not the one that the run began with, and the run has no copy; restore it, or start a new run".to_owned()
        })
    }

    /// A policy that is outside the project, if `may_read` allows where the path leads. Nothing is told of a file
    /// that is no policy.
    pub fn policy_outside(&self, path: &str, may_read: impl Fn(&Path) -> bool) -> Option<Vec<u8>> {
        let boundary = self.boundary.clone()?;
        let real = boundary.resolve(path.as_ref()).ok()?;
        if real.starts_with(boundary.root()) || !may_read(&real) {
            return None;
        }
        let bytes = boundary.granting([&real]).read(&real, mendgate_runtime::MAX_WASM_BYTES).ok()?;
        mendgate_runtime::inspect(&bytes).is_ok().then_some(bytes)
    }

    /// Whether the baseline holds the file that a setting names.
    pub fn is_in_baseline(&self, path: &str) -> bool {
        let inside = self.in_project(path).and_then(|named| self.past_links(&named));
        inside.is_some_and(|inside| matches!(self.workspace.read(&inside), Ok(Some(_))))
    }

    fn is_recorded_outside(&self, path: &str) -> bool {
        self.in_project(path).is_none() && self.recorded.iter().any(|policy| policy.name == path)
    }

    /// Refuses a WASI gate whose module is outside the project, unless a person gave it or a grant covers it.
    /// The project's grants count here, since a module is read only once the plan is approved.
    pub fn check_modules(&self, contract: &Contract, request: &Request) -> Result<(), Fault> {
        let Some(boundary) = &self.boundary else { return Ok(()) };
        let boundary = granted_by(contract, boundary.clone(), self.dir);
        let mut given = request.settings.clone();
        // The MCP server's caller names the target, and is no person.
        given.target = given.target.filter(|_| !request.distrusts_grants);
        let given = modules(&given);
        for module in modules(contract) {
            if self.in_project(&module).is_none() && !given.contains(&module) {
                boundary.admit(Path::new(&module)).map_err(|error| {
                    Fault::invalid(codes::BAD_GATE, format!("cannot read the gate `{module}`: {error}"))
                })?;
            }
        }
        Ok(())
    }

    /// The baseline's version, or else one on disk that is ignored or that the boundary admits. A file that the
    /// change under judgement adds counts only with `or_new`.
    fn read(&self, path: &str, most: usize, or_new: bool) -> io::Result<Vec<u8>> {
        let on_disk = |path: &Path| match &self.boundary {
            Some(boundary) => boundary.read(path, most),
            None => Err(io::ErrorKind::NotFound.into()),
        };
        let Some(named) = self.in_project(path) else { return on_disk(Path::new(path)) };
        let leads_nowhere = || io::Error::other("it is a link that does not lead to a file of the project");
        let inside = self.past_links(&named).ok_or_else(leads_nowhere)?;
        let is_new = self
            .sandboxed
            .is_some_and(|sandboxed| sandboxed.project().working_change().get(&inside).is_some());
        let read = match self.workspace.read(&inside).map_err(io::Error::other)? {
            Some(entry) => mendgate_files::read_stream(&entry.bytes[..], most),
            None if is_new && !or_new => Err(io::ErrorKind::NotFound.into()),
            None => on_disk(&self.root().unwrap_or(self.dir).join(&inside)),
        };
        // A loop.yaml that is a broken link must not pass for none at all.
        read.map_err(|error| {
            if error.kind() == io::ErrorKind::NotFound && inside != named { leads_nowhere() } else { error }
        })
    }

    /// Where a path from the root leads by the baseline's links; `None` if that is out of the project. The links on
    /// disk are the candidate's.
    fn past_links(&self, path: &str) -> Option<String> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let link = folders_of(&path).chain([path.as_str()]).find_map(|part| {
                let entry = self.workspace.read(part).ok()??;
                (entry.mode == FileMode::Symlink).then_some((part.len(), entry))
            });
            let Some((end, entry)) = link else { return Some(path) };
            let folder = folders_of(&path[..end]).next_back().unwrap_or_default();
            let target = format!("{}{}", String::from_utf8_lossy(&entry.bytes), &path[end..]);
            path = from_root(self.root().unwrap_or(Path::new("/")), folder, &target)?;
        }
        None
    }

    fn in_project(&self, path: &str) -> Option<String> {
        from_root(self.root().unwrap_or(Path::new("/")), self.folder(), path)
    }
}
