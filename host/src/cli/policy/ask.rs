//! Loads a policy's file and asks it questions in JSON, the form that cases and stored runs share.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use mendgate_engine::PolicySpec;
use mendgate_runtime::{
    Asker, Call, Inspection, Limits, MAX_WASM_BYTES, Policy, PolicyError, Role, Runtime, inspect,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder::{self, BUILT, Folder, MANIFEST};
use super::{Context, progress};
use crate::registry::Reference;

/// Past this size, compiling takes long enough to be announced. A smaller policy takes about a second.
const SLOW_TO_COMPILE_BYTES: usize = 1 << 20;

#[derive(Debug, clap::Args)]
pub(super) struct LimitFlags {
    /// Fuel for one call
    #[arg(long, value_name = "N", default_value_t = Limits::default().fuel)]
    fuel: u64,
    /// Memory for one call, in MiB
    #[arg(long, value_name = "N", default_value_t = Limits::default().memory_bytes >> 20)]
    memory_mb: u64,
}

impl LimitFlags {
    pub(super) fn limits(&self) -> Limits {
        Limits { fuel: self.fuel, memory_bytes: self.memory_mb.saturating_mul(1 << 20) }
    }
}

pub(super) struct PolicyFile {
    pub path: PathBuf,
    /// The path as the user would type it.
    pub name: String,
    pub bytes: Vec<u8>,
    pub inspection: Inspection,
}

impl PolicyFile {
    pub(super) fn new(path: PathBuf, typed: &Path, bytes: Vec<u8>) -> Result<Self> {
        let name = shown(typed);
        let inspection = inspect(&bytes)
            .map_err(|error| explained(PolicyError { subject: format!("`{name}`"), ..error }))?;
        Ok(Self { path, name, bytes, inspection })
    }

    /// Reads a file, what was built in a folder, or what a registry holds.
    pub(super) fn read(typed: &Path, context: &Context) -> Result<Self> {
        if let Some(written) = typed.to_str().filter(|written| PolicySpec::new(*written).is_in_registry()) {
            let reference = Reference::parse(written).map_err(|fault| anyhow!(fault.message))?;
            let bytes = context.fetch(&reference).map_err(|fault| anyhow!(fault.message))?;
            // As if it were in the working folder, which is then where its cases are.
            let file = Self::new(context.dir.join(&reference.digest), Path::new(&reference.name), bytes)?;
            return Ok(Self { name: reference.to_string(), ..file });
        }
        let mut typed = typed.to_owned();
        if context.dir.join(&typed).is_dir() {
            typed.push(BUILT);
            let is_built = context.dir.join(&typed).exists();
            ensure!(
                is_built,
                "there is no {}\nhint: run `mendgate policy build` in a policy's folder",
                shown(&typed)
            );
        }
        let path = context.dir.join(&typed);
        let bytes = folder::read(context.boundary(), &path, MAX_WASM_BYTES)?;
        Self::new(path, &typed, bytes)
    }

    /// Like [`read`](Self::read), but refuses a component that is older than its folder's sources.
    pub(super) fn read_fresh(typed: &Path, context: &Context) -> Result<Self> {
        let file = Self::read(typed, context)?;
        let path = context.dir.join(typed);
        if path.join(MANIFEST).exists() {
            Folder::open(context.boundary(), &path)?.check_fresh(&file.bytes)?;
        }
        Ok(file)
    }

    pub(super) fn load(
        &self,
        runtime: &Runtime,
        role: Role,
        settings: &str,
        limits: Limits,
    ) -> Result<Policy, PolicyError> {
        self.announce_compiling(runtime);
        runtime.load(&self.name, &self.bytes, role, settings, limits)
    }

    pub(super) fn announce_compiling(&self, runtime: &Runtime) {
        if self.bytes.len() > SLOW_TO_COMPILE_BYTES && !runtime.is_compiled(&self.bytes) {
            progress(format_args!(
                "compiling {} ({} MiB); this is done once",
                self.name,
                self.bytes.len() >> 20
            ));
        }
    }
}

/// A path without the `./` that a default argument gives it.
pub(super) fn shown(path: &Path) -> String {
    path.components().filter(|part| *part != Component::CurDir).collect::<PathBuf>().display().to_string()
}

/// The error with its next step.
pub(super) fn explained(error: PolicyError) -> anyhow::Error {
    match error.hint() {
        Some(hint) => anyhow!("{error}\nhint: {hint}"),
        None => error.into(),
    }
}

/// Fails if `input` is not a question for this policy's role.
pub(super) fn ask(policy: &Policy, input: &Value, sources: impl Asker) -> serde_json::Result<Call<Value>> {
    match policy.role() {
        Role::Classifier => in_json(policy.classify(&Deserialize::deserialize(input)?, sources)),
        Role::Budget => in_json(policy.decide(&Deserialize::deserialize(input)?, sources)),
        Role::Handoff => in_json(policy.review(&Deserialize::deserialize(input)?, sources)),
        Role::Reader => in_json(policy.parse(&Deserialize::deserialize(input)?, sources)),
    }
}

fn in_json(call: Call<impl Serialize>) -> serde_json::Result<Call<Value>> {
    let answer = match call.answer {
        Ok(answer) => Ok(serde_json::to_value(answer)?),
        Err(error) => Err(error),
    };
    Ok(Call { answer, fuel: call.fuel, logs: call.logs })
}
