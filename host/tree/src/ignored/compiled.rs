//! The list of compiler output that trees may share.
//!
//! A tool belongs here only if it checks by itself whether its output is stale, and never uses output
//! whose source is gone. `make` and `tsc` do not. Go's cache does, and lies outside the project.

use std::ops::RangeInclusive;

use crate::folder::{Folder, join, split};
use crate::stat::{Kind, Stat};

/// The folders in a cargo profile that only cargo, rustc and build scripts write.
const CARGO_FOLDERS: [&str; 3] = [".fingerprint", "build", "incremental"];
/// The endings of what rustc writes, other than executables.
const RUSTC_ENDINGS: [&str; 11] =
    [".d", ".rlib", ".rmeta", ".so", ".dylib", ".a", ".o", ".dwo", ".dwp", ".wasm", ".dSYM"];

/// What a folder is to the tools that write in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Ordinary,
    Bytecode,
    /// Cargo's `target`, under any name.
    CargoTarget,
    /// Such as `target/debug`.
    CargoProfile,
    /// `deps` or `examples` in a profile.
    CargoArtifacts,
    /// `target/tmp` and all below it, which cargo gives to tests for their data.
    CargoTemporary,
}

impl Place {
    /// What `folder` is, given its `path` and the place that it lies in.
    pub fn of(path: &str, folder: &Folder, above: Self) -> Self {
        let name = split(path).1;
        let has = |name| matches!(folder.stat(name), Ok(Some(_)));
        match (above, name) {
            (Self::CargoTemporary, _) | (Self::CargoTarget, "tmp") => Self::CargoTemporary,
            (Self::CargoProfile, "deps" | "examples") => Self::CargoArtifacts,
            (_, "__pycache__") => Self::Bytecode,
            _ if has(".cargo-lock") || has(".fingerprint") => Self::CargoProfile,
            _ if name == "target" || has(".rustc_info.json") => Self::CargoTarget,
            _ => Self::Ordinary,
        }
    }

    /// If `name` in `parent` is the folder of cargo's build scripts, the span of time in which each last ran.
    /// Cargo writes `invoked.timestamp` before it starts a script, and `root-output` once that has succeeded.
    pub fn build_script_runs(self, parent: &Folder, name: &str) -> Vec<RangeInclusive<i64>> {
        let is_build = self == Self::CargoProfile && name == "build";
        let Some(build) = is_build.then(|| parent.find(name).ok()?).flatten() else { return Vec::new() };
        let written = |script: &str, file| Some(build.stat(&join(script, file)).ok()??.modified);
        let span =
            |script: &str| Some(written(script, "invoked.timestamp")?..=written(script, "root-output")?);
        build.list().unwrap_or_default().iter().filter_map(|(script, _)| span(script)).collect()
    }

    /// Whether the entry `name` in this place is compiler output, with all that is below it.
    pub fn holds_compiled(self, name: &str, stat: &Stat) -> bool {
        let is_artifact = || {
            let is_executable = stat.kind() == Kind::File && stat.permissions() & 0o100 != 0;
            is_executable || RUSTC_ENDINGS.iter().any(|ending| name.ends_with(ending))
        };
        match self {
            Self::Ordinary => name == ".mypy_cache",
            Self::Bytecode => name.ends_with(".pyc"),
            Self::CargoTarget => matches!(name, ".rustc_info.json" | "CACHEDIR.TAG"),
            Self::CargoProfile => {
                CARGO_FOLDERS.contains(&name) || name.starts_with(".cargo-") || is_artifact()
            }
            Self::CargoArtifacts => is_artifact(),
            Self::CargoTemporary => false,
        }
    }
}
