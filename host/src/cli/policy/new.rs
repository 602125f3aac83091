//! `policy new`.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use mendgate_policies::kit::{self, ByRole};
use mendgate_runtime::Role;
use serde::Serialize;

use super::folder::{self, CASES, Folder, Language, MANIFEST, Manifest, SCHEMA};
use super::{Context, Report};

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// classifier, budget, handoff or reader
    role: Role,
    /// The folder to make
    name: PathBuf,
    /// The language to write it in
    #[arg(long, value_enum, ignore_case = true, default_value = "rust")]
    lang: Language,
}

#[derive(Serialize)]
pub(super) struct Started {
    folder: PathBuf,
    role: Role,
    lang: Language,
    source: &'static str,
}

pub(super) fn run(arguments: &Arguments, context: &Context) -> Result<Started> {
    let &Arguments { role, ref name, lang } = arguments;
    let path = context.dir.join(name);
    let boundary = context.boundary();
    let names = || boundary.folder_given(&path)?.names();
    let is_free = path.symlink_metadata().is_err() || names().is_ok_and(|mut names| names.next().is_none());
    ensure!(is_free, "{} already exists\nhint: choose another name; nothing was written", name.display());

    let for_role = |texts: ByRole| match role {
        Role::Classifier => texts.classifier,
        Role::Budget => texts.budget,
        Role::Handoff => texts.handoff,
        Role::Reader => texts.reader,
    };
    let write = |name: &str, text: &str| folder::write(boundary, &path.join(name), text.as_bytes());
    let kit = lang.kit();
    let manifest = Manifest { schema: SCHEMA, role, lang };
    write(MANIFEST, &(serde_json::to_string_pretty(&manifest)? + "\n"))?;
    write(kit.source_path, for_role(kit.source))?;
    write(&format!("{CASES}/first.json"), for_role(kit::CASE))?;
    for (name, text) in kit.project {
        write(name, &text.replace("NAME", &package_name(&path)))?;
    }
    Folder { path, manifest, boundary: boundary.clone() }.write_bindings()?;
    Ok(Started { folder: name.clone(), role, lang, source: kit.source_path })
}

/// A name that cargo takes, and that none of the policy's dependencies has.
fn package_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    ["policy"].into_iter().chain(words).collect::<Vec<_>>().join("-")
}

impl Report for Started {}

impl fmt::Display for Started {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let folder = self.folder.to_string_lossy();
        writeln!(f, "Started a {} in {folder}. Edit {} and {CASES}/, then:\n", self.role, self.source)?;
        writeln!(f, "  cd {}", shlex::try_quote(&folder).unwrap_or_default())?;
        writeln!(f, "  mendgate policy build\n  mendgate policy test")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_folder_gives_a_package_name() {
        let names = ["a/Code Owners", "2fa", "serde", "règles"].map(|name| package_name(Path::new(name)));
        assert_eq!(names, ["policy-code-owners", "policy-2fa", "policy-serde", "policy-r-gles"]);
    }
}
