//! Reads what a WebAssembly file is without compiling it, and wraps a core module as a component.

use std::borrow::Cow;

use serde::Serialize;
use sha2::{Digest, Sha256};
use wasmparser::{Chunk, ComponentTypeRef, Parser, Payload};
use wit_component::{ComponentEncoder, StringEncoding};

use crate::error::{describe, one_line};
use crate::{Fault, MAX_WASM_BYTES, PolicyError, Role};

/// Each released version of the interface, the newest last.
pub(crate) const INTERFACES: [(&str, &str); 2] =
    [("1.0.0", include_str!("../wit/1.0.0/policy.wit")), ("1.1.0", include_str!("../wit/1.1.0/policy.wit"))];

/// What a policy file says about itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Inspection {
    /// The role that its exports fill.
    pub role: Role,
    /// The version of `mendgate:policy` that it imports, if it imports any of it.
    pub interface_version: Option<String>,
    /// The interfaces that it imports.
    pub imports: Vec<String>,
    /// The file's SHA-256, in hexadecimal.
    pub digest: String,
    /// The file's size in bytes.
    pub size: usize,
    /// Whether the file is a core module, which is wrapped when it is loaded.
    pub core_module: bool,
}

/// The SHA-256 of a file in lower-case hexadecimal, as `sha256sum` prints it.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Describes a policy without compiling or running it.
pub fn inspect(bytes: &[u8]) -> Result<Inspection, PolicyError> {
    let (_, outline, role) = read_policy(bytes).map_err(|fault| fault.by("the file"))?;
    Ok(Inspection {
        role,
        interface_version: outline.interface_version().map(str::to_owned),
        imports: outline.imports,
        digest: digest(bytes),
        size: bytes.len(),
        core_module: Parser::is_core_wasm(bytes),
    })
}

/// A policy as a component: a core module is wrapped, and a component is left as it is.
pub fn to_component(bytes: &[u8]) -> Result<Cow<'_, [u8]>, PolicyError> {
    read_policy(bytes).map(|(component, ..)| component).map_err(|fault| fault.by("the file"))
}

/// A policy's component, its outline and its role.
pub(crate) fn read_policy(bytes: &[u8]) -> Result<(Cow<'_, [u8]>, Outline, Role), Fault> {
    check_size(bytes)?;
    let mut outline = Outline::read(bytes).map_err(Fault::NotAPolicy)?;
    let role = outline.role()?;
    let mut component = Cow::Borrowed(bytes);
    if Parser::is_core_wasm(bytes) {
        component = Cow::Owned(wrap(bytes, &outline, role).map_err(Fault::NotAPolicy)?);
        outline = Outline::read(&component).map_err(Fault::NotAPolicy)?;
    }
    Ok((component, outline, role))
}

pub(crate) fn check_size(bytes: &[u8]) -> Result<(), Fault> {
    if bytes.len() > MAX_WASM_BYTES { Err(Fault::TooLarge(bytes.len())) } else { Ok(()) }
}

fn wrap(module: &[u8], outline: &Outline, role: Role) -> Result<Vec<u8>, String> {
    if outline.imports.iter().any(|import| import == "wasi_snapshot_preview1") {
        return Err("it uses WASI preview 1 (build for wasm32-wasip2 or wasm32-unknown-unknown)".into());
    }
    let mut module = module.to_vec();
    // wit-bindgen leaves the world in a custom section. Other toolchains, and `strip`, do not.
    if !outline.carries_wit {
        let mut resolve = wit_parser::Resolve::default();
        let [older @ .., newest] = INTERFACES;
        let named = older.into_iter().find(|(version, _)| outline.interface_version() == Some(version));
        let package = resolve.push_str("policy.wit", named.unwrap_or(newest).1).map_err(describe)?;
        let world = resolve.select_world(&[package], Some(role.name())).map_err(describe)?;
        wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)
            .map_err(describe)?;
    }
    ComponentEncoder::default().module(&module).and_then(|mut encoder| encoder.encode()).map_err(describe)
}

/// The outermost imports and exports of a module or component.
#[derive(Default)]
pub(crate) struct Outline {
    pub(crate) imports: Vec<String>,
    exports: Vec<String>,
    carries_wit: bool,
}

impl Outline {
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, String> {
        if !bytes.starts_with(b"\0asm") {
            return Err(match bytes {
                [] => "it is empty",
                _ if bytes.starts_with(b"version https://git-lfs") => {
                    "it is a Git LFS pointer (run `git lfs pull`)"
                }
                _ => "it is not a WebAssembly binary",
            }
            .into());
        }
        Self::parse(bytes).map_err(|error| format!("it is damaged ({})", describe(error)))
    }

    fn parse(mut rest: &[u8]) -> wasmparser::Result<Self> {
        let mut outline = Self::default();
        let mut parser = Parser::new(0);
        while let Chunk::Parsed { consumed, payload } = parser.parse(rest, true)? {
            let mut nested = 0;
            match payload {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        outline.imports.push(import?.module.to_owned());
                    }
                }
                Payload::ExportSection(section) => {
                    for export in section {
                        outline.exports.push(export?.name.to_owned());
                    }
                }
                Payload::ComponentImportSection(section) => {
                    for import in section {
                        let import = import?;
                        if !matches!(import.ty, ComponentTypeRef::Type(_)) {
                            outline.imports.push(one_line(import.name.name, 200));
                        }
                    }
                }
                Payload::ComponentExportSection(section) => {
                    for export in section {
                        outline.exports.push(export?.name.name.to_owned());
                    }
                }
                Payload::CustomSection(section) => {
                    outline.carries_wit |= section.name().starts_with("component-type")
                }
                Payload::ModuleSection { unchecked_range, .. }
                | Payload::ComponentSection { unchecked_range, .. } => {
                    nested = unchecked_range.len();
                }
                Payload::End(_) => break,
                _ => {}
            }
            // A cut inside a nested module leaves half a section header, so that the parser reports it.
            rest = rest.get(consumed.saturating_add(nested)..).unwrap_or(&[0]);
        }
        Ok(outline)
    }

    fn role(&self) -> Result<Role, Fault> {
        let exports = |name: &str| self.exports.iter().any(|export| export == name);
        let mut roles: Vec<Role> = Role::ALL.into_iter().filter(|role| exports(role.function())).collect();
        // Under 1.0.0 a policy may export a `parse` of its own.
        if roles.len() > 1 {
            roles.retain(|&role| role != Role::Reader);
        }
        let problem = match roles[..] {
            [role] if exports("validate") => return Ok(role),
            [] => "it exports none of `classify`, `decide`, `review` and `parse`",
            [_] => "it does not export `validate`",
            _ => "it exports the functions of more than one role",
        };
        Err(Fault::NotAPolicy(problem.into()))
    }

    pub(crate) fn interface_version(&self) -> Option<&str> {
        let ours = self.imports.iter().find(|import| import.starts_with("mendgate:policy/"))?;
        ours.rsplit_once('@').map(|(_, version)| version)
    }
}
