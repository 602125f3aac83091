//! `policy inspect`.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use mendgate_runtime::Inspection;
use serde::Serialize;

use super::ask::PolicyFile;
use super::{Context, Report};

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// A policy's folder, file or oci:// reference
    #[arg(default_value = ".")]
    policy: PathBuf,
}

#[derive(Serialize)]
pub(super) struct Inspected {
    file: String,
    #[serde(flatten)]
    inspection: Inspection,
}

pub(super) fn run(arguments: &Arguments, context: &Context) -> Result<Inspected> {
    Ok(PolicyFile::read(&arguments.policy, context)?.into())
}

impl From<PolicyFile> for Inspected {
    fn from(file: PolicyFile) -> Self {
        Self { file: file.name, inspection: file.inspection }
    }
}

impl Report for Inspected {}

impl fmt::Display for Inspected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Inspection { role, interface_version, imports, digest, size, core_module } = &self.inspection;
        writeln!(f, "file       {} ({})", self.file, if *core_module { "core module" } else { "component" })?;
        writeln!(f, "role       {role}")?;
        match interface_version {
            Some(version) => writeln!(f, "interface  mendgate:policy@{version}")?,
            None => writeln!(f, "interface  not stated")?,
        }
        writeln!(f, "sha256     {digest}\nsize       {size} bytes")?;
        for (index, package) in by_package(imports).iter().enumerate() {
            writeln!(f, "{:11}{package}", if index == 0 { "imports" } else { "" })?;
        }
        Ok(())
    }
}

/// One line a package, since a Python policy imports dozens of interfaces.
fn by_package(imports: &[String]) -> Vec<String> {
    let mut imports: Vec<_> = imports.iter().map(|import| split(import)).collect();
    imports.sort_unstable();
    let packages = imports.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let interfaces: Vec<_> = group.iter().map(|import| import.1).collect();
        format!("{} {}", group[0].0, interfaces.join(", "))
    });
    packages.collect()
}

/// `wasi:io/poll@0.2.0` as `wasi:io@0.2.0` and `poll`.
fn split(import: &str) -> (String, &str) {
    let (package, rest) = import.split_once('/').unwrap_or((import, ""));
    let (interface, version) = rest.split_at(rest.find('@').unwrap_or(rest.len()));
    (format!("{package}{version}"), interface)
}
