//! Runs each language's compiler on a policy's folder.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context as _, Result, anyhow, bail};
use serde::Deserialize;

use super::folder::{BUILT, Folder, Language};
use super::progress;
use crate::cli::terminal::{self, To};

/// In order of preference: without WASI a policy is smaller and starts sooner.
pub(super) const RUST_TARGETS: [&str; 2] = ["wasm32-unknown-unknown", "wasm32-wasip2"];
const WIT: &str = "mendgate_policy/wit";

/// A compiler, and how to get it.
struct Tool {
    name: &'static str,
    /// Where `install` puts it within the policy's folder. A copy there comes before one on `PATH`.
    local: Option<&'static str>,
    install: &'static str,
}

const INSTALL_RUST: &str =
    "install Rust from https://rustup.rs, then run: rustup target add wasm32-unknown-unknown";
const RUSTC: Tool = Tool { name: "rustc", local: None, install: INSTALL_RUST };
const CARGO: Tool = Tool { name: "cargo", local: None, install: INSTALL_RUST };
const COMPONENTIZE_PY: Tool = Tool {
    name: "componentize-py",
    local: Some(".venv/bin"),
    install: "in the policy's folder, run: python3 -m venv .venv && .venv/bin/pip install componentize-py==0.25.1",
};
const JCO: Tool = Tool {
    name: "jco",
    local: Some("node_modules/.bin"),
    install: "in the policy's folder, run: npm install --save-dev @bytecodealliance/jco@1.42.0",
};

/// Compiles the policy, with the compiler's messages on standard error, and says where the result is.
/// That may be in `scratch`.
pub(super) fn compile(folder: &Folder, target: Option<&str>, scratch: &Path) -> Result<PathBuf> {
    let world = folder.manifest.role.name();
    let built = scratch.join(BUILT);
    let (tool, arguments): (_, &[&str]) = match (folder.manifest.lang, target) {
        (Language::Rust, _) => return compile_rust(folder, target),
        (_, Some(_)) => bail!("`--target` is for policies in Rust"),
        (Language::Python, _) => (
            COMPONENTIZE_PY,
            &["--quiet", "-d", WIT, "-w", world, "componentize", "mendgate_policy.component", "-p", "."],
        ),
        (Language::Js, _) => (
            JCO,
            &[
                "componentize",
                "mendgate_policy/component.js",
                "--bundle",
                "--bundle-config=mendgate_policy/bundle.js",
                "--wit",
                WIT,
                "--world-name",
                world,
                "--disable",
                "http",
                "fetch-event",
            ],
        ),
    };
    progress(format_args!("building with {}", tool.name));
    // Both put their errors on standard error, and only the scratch file's name on standard output.
    tool.run(folder, |command| command.args(arguments).arg("-o").arg(&built))?;
    Ok(built)
}

fn compile_rust(folder: &Folder, wanted: Option<&str>) -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Artifact {
        filenames: Vec<PathBuf>,
    }

    let sysroot = RUSTC.run(folder, |rustc| rustc.args(["--print", "sysroot"]))?.stdout;
    let installed = Path::new(String::from_utf8_lossy(&sysroot).trim()).join("lib/rustlib");
    let targets = wanted.as_ref().map_or(&RUST_TARGETS[..], std::slice::from_ref);
    let Some(target) = targets.iter().find(|target| installed.join(target).join("lib").is_dir()) else {
        bail!("Rust has no {} target\nhint: run: rustup target add {}", targets.join(" or "), targets[0]);
    };
    progress(format_args!("building with cargo for {target}"));
    let arguments =
        ["build", "--release", "--lib", "--message-format=json-render-diagnostics", "--target", target];
    let messages = CARGO.run(folder, |cargo| cargo.args(arguments))?.stdout;
    // Cargo's configuration may put the target folder anywhere. The policy is built last.
    let artifacts = messages
        .rsplit(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
    artifacts
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|extension| extension == "wasm"))
        .context(
            "cargo built no WebAssembly\nhint: Cargo.toml needs `crate-type = [\"cdylib\"]` under `[lib]`",
        )
}

impl Tool {
    fn run(&self, folder: &Folder, set_up: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output> {
        let local = self.local.map(|bin| folder.path.join(bin).join(self.name)).filter(|path| path.is_file());
        let mut command = Command::new(local.unwrap_or_else(|| self.name.into()));
        command.current_dir(&folder.path).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // componentize-py takes third-party packages from the environment that this names.
        if self.local == COMPONENTIZE_PY.local && folder.path.join(".venv").is_dir() {
            command.env("VIRTUAL_ENV", folder.path.join(".venv"));
        }
        let output = output_of(set_up(&mut command)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => anyhow!("`{}` is not installed\nhint: {}", self.name, self.install),
            _ => anyhow!("cannot run `{}`: {error}", self.name),
        })?;
        if !output.status.success() {
            bail!(
                "`{}` failed ({}); its messages are above, and {BUILT} is unchanged",
                self.name,
                output.status
            );
        }
        Ok(output)
    }
}

/// Runs `command`, and passes its messages on as they come. They quote the policy's source and its build scripts.
fn output_of(command: &mut Command) -> io::Result<Output> {
    let mut child = command.spawn()?;
    let messages = child.stderr.take();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let Some(mut messages) = messages else { return };
            let mut piece = [0; 8192];
            while let Ok(length @ 1..) = messages.read(&mut piece) {
                drop(terminal::relay(To::Stderr, &piece[..length]));
            }
        });
        child.wait_with_output()
    })
}
