//! Reading the files that steer a run. Those of the project come from the baseline, which no candidate has touched.

use std::io;
use std::path::Path;

use mendgate_diff::decode_text;
use mendgate_engine::{Contract, Fault, FileMode, Workspace, codes};

use crate::exec::SandboxedProject;
use crate::level::SandboxLevel;
use crate::paths::{from_root, read_file};
use crate::request::Request;

pub(crate) const CONTRACT_NAMES: [&str; 2] = ["loop.yaml", "loop.yml"];
const TEXT_BYTES: usize = 1 << 20;

pub(crate) struct Files<'a> {
    dir: &'a Path,
    sandboxed: Option<&'a SandboxedProject>,
    workspace: &'a dyn Workspace,
}

impl<'a> Files<'a> {
    pub fn new(
        request: &'a Request,
        dir: &'a Path,
        sandboxed: Option<&'a SandboxedProject>,
    ) -> Result<Self, Fault> {
        let workspace = request.parts.workspace.as_deref().or(sandboxed.map(|sandboxed| sandboxed as _));
        Ok(Self {
            dir,
            sandboxed,
            workspace: workspace.ok_or_else(|| Fault::new(codes::NO_PROJECT, "no project is open"))?,
        })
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

    /// A text file of the baseline, by its path from the working folder.
    pub fn text(&self, path: &str) -> Option<String> {
        let entry = self.workspace.read(&self.in_project(path)?).ok()??;
        Some(decode_text(&entry.bytes).to_string())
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
                format!("cannot read {what} `{path}`: {error}; check the path"),
            )
        })?;
        Ok(decode_text(&bytes).replace("\r\n", "\n"))
    }

    pub fn policy(&self, path: &str) -> Result<Vec<u8>, String> {
        self.read(path, mendgate_runtime::MAX_WASM_BYTES, true).map_err(|error| error.to_string())
    }

    /// The baseline's version, or else one on disk that is ignored or outside the project. A file that the
    /// change under judgement adds counts only with `or_new`.
    fn read(&self, path: &str, most: usize, or_new: bool) -> io::Result<Vec<u8>> {
        if let Some(inside) = self.in_project(path) {
            let is_changed = self
                .sandboxed
                .is_some_and(|sandboxed| sandboxed.project().working_change().get(&inside).is_some());
            match self.workspace.read(&inside).map_err(io::Error::other)? {
                Some(entry) if entry.mode != FileMode::Symlink => return Ok(entry.bytes.to_vec()),
                Some(entry) => {
                    let target = Path::new(path).with_file_name(&*String::from_utf8_lossy(&entry.bytes));
                    let linked = self
                        .in_project(&target.to_string_lossy())
                        .and_then(|inside| self.workspace.read(&inside).ok()?);
                    let linked = linked
                        .filter(|entry| entry.mode != FileMode::Symlink)
                        .map(|entry| entry.bytes.to_vec());
                    return linked.ok_or_else(|| {
                        io::Error::other("it is a link that does not lead to a file of the project")
                    });
                }
                None if is_changed && !or_new => return Err(io::ErrorKind::NotFound.into()),
                None => {}
            }
        }
        match self.sandboxed {
            Some(_) => read_file(&self.dir.join(path), most),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn in_project(&self, path: &str) -> Option<String> {
        from_root(self.root().unwrap_or(Path::new("/")), self.folder(), path)
    }
}
