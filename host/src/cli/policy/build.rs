//! `policy build`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use mendgate_runtime::{Fault, Limits, MAX_WASM_BYTES, to_component};

use super::ask::{PolicyFile, explained};
use super::folder::{self, BUILT, Folder};
use super::inspect::Inspected;
use super::{Context, toolchain};

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The policy's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The Rust target [default: the first of these that is installed]
    #[arg(long, value_parser = toolchain::RUST_TARGETS)]
    target: Option<String>,
}

pub(super) fn run(arguments: &Arguments, context: &Context) -> Result<Inspected> {
    let folder = Folder::open(context.boundary(), &context.dir.join(&arguments.folder))?;
    folder.write_bindings()?;
    // The sources' digest is taken before the build, so that an edit made during it marks the result as
    // stale.
    let stamp = folder.stamp()?;
    let scratch = tempfile::tempdir()?;
    let compiled = toolchain::compile(&folder, arguments.target.as_deref(), scratch.path())?;
    let compiled = mendgate_files::read_trusted(&compiled, MAX_WASM_BYTES)
        .with_context(|| format!("cannot read {}", compiled.display()))?;
    let bytes = [&to_component(&compiled).map_err(explained)?, &stamp[..]].concat();
    let file = PolicyFile::new(folder.path.join(BUILT), &arguments.folder.join(BUILT), bytes)?;

    // Loading it now reports what a run would refuse later, and leaves the compiled code in the cache.
    match file.load(&context.runtime()?, folder.manifest.role, "{}", Limits::default()) {
        // It is loaded with no settings here, so a complaint about those is no fault of the build.
        Err(error) if !matches!(error.fault, Fault::Settings(_)) => return Err(explained(error)),
        _ => folder::write(context.boundary(), &file.path, &file.bytes)?,
    }
    Ok(file.into())
}
