//! Gates that are WASI commands. They run in this process, on a copy of the tree, and see nothing else but their grants.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use mendgate_engine::{Change, Entry, Fault, FileMode, GateRun, Limits, Runtime, codes};
use mendgate_files::Boundary;
use mendgate_results::Probe;
use mendgate_runtime::{CommandEnd, Folder, MAX_WASM_BYTES, Stream};
use mendgate_sandbox::{Cancel, Grants};
use mendgate_tree::View;

use super::gates::Call;
use super::wasi_meter::Meter;
use super::{Session, to_gate_run, tree_fault};
use crate::paths::{from_root, with_advice};
use crate::variables::Variables;

/// Enough for minutes of computing; the timeout is the usual limit.
const DEFAULT_FUEL: u64 = 1 << 42;
const DEFAULT_MEMORY_MB: u64 = 1024;
/// What a shell reports of a program that aborted.
const ABORTED: i32 = 134;

/// One run of a WASI command.
pub(crate) struct WasiGate<'a> {
    pub words: &'a [String],
    /// What the command finds at `.`.
    pub folder: Folder,
    pub grants: &'a Grants,
    pub variables: &'a Variables,
    pub limits: &'a Limits,
    pub timeout: Option<Duration>,
}

impl WasiGate<'_> {
    /// Gives how it ended, with no results.
    pub fn run(
        self,
        runtime: &Runtime,
        module: &[u8],
        cancel: &Cancel,
        mut output: impl FnMut(Stream, &[u8]),
    ) -> Result<GateRun, Fault> {
        let granted = |paths: &[std::path::PathBuf], writable| {
            let folders = paths.iter().filter(|path| path.is_dir());
            folders
                .map(|path| Folder { host: path.clone(), guest: path.display().to_string(), writable })
                .collect::<Vec<_>>()
        };
        let meter = Meter::new(super::session::limits(self.limits, None), &self.folder);
        let command = mendgate_runtime::Command {
            name: self.words[0].clone(),
            args: self.words[1..].to_vec(),
            env: self
                .grants
                .env
                .iter()
                .filter_map(|name| Some((name.clone(), self.variables.get(name)?)))
                .collect(),
            folders: [
                vec![self.folder],
                granted(&self.grants.read, false),
                granted(&self.grants.write, true),
            ]
            .concat(),
            limits: mendgate_runtime::Limits {
                fuel: self.limits.fuel.unwrap_or(DEFAULT_FUEL),
                memory_bytes: self.limits.memory_mb.unwrap_or(DEFAULT_MEMORY_MB).saturating_mul(1 << 20),
            },
            timeout: self.timeout,
        };
        let started = Instant::now();
        let counted = |stream, bytes: &[u8]| {
            meter.count_output(bytes.len());
            output(stream, bytes)
        };
        let end = runtime.run_command(module, &command, counted, || cancel.is_cancelled() || meter.is_over());
        let mut run = GateRun::default();
        run.limit = meter.limit_at_end().map(|limit| limit.to_string());
        match end.map_err(|error| Fault::invalid(codes::BAD_GATE, error))? {
            CommandEnd::Exited(code) => run.exit_code = Some(code),
            CommandEnd::Trapped(why) => {
                output(Stream::Stderr, format!("\n{} trapped: {why}\n", command.name).as_bytes());
                run.exit_code = Some(ABORTED);
            }
            CommandEnd::OutOfFuel => run.limit = Some("fuel".to_owned()),
            CommandEnd::OutOfMemory => run.limit = Some("memory".to_owned()),
            CommandEnd::TimedOut => run.limit = Some("time".to_owned()),
            CommandEnd::Cancelled if run.limit.is_some() && !cancel.is_cancelled() => {}
            CommandEnd::Cancelled => return Err(Fault::cancelled()),
        }
        run.duration_ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        Ok(run)
    }
}

pub(super) fn run_on_tree(
    session: &Session,
    runtime: &Runtime,
    view: &View,
    words: &[String],
    Call { gate, change, timeout, cancel, .. }: Call<'_>,
) -> Result<GateRun, Fault> {
    let copy = session.temp_dir()?;
    let scratch = session.temp_dir()?;
    copy_tree(session, change, copy.path())?;
    let module = find_module(session, view, &words[0]).map_err(|error| {
        Fault::invalid(
            codes::BAD_GATE,
            format!(
                "cannot read the gate `{}`: {}",
                words[0],
                with_advice(&error, "; build it, or check the path")
            ),
        )
    })?;
    let request = mendgate_results::Request {
        argv: words,
        cwd: Path::new("."),
        scratch: scratch.path(),
        env: &|_| None,
        read: &|_| None,
        only: &[],
    };
    let mut probe = Probe::prepare(&request).map_err(|error| session.scratch_fault(&error))?;
    let folder = Folder { host: copy.path().to_owned(), guest: ".".to_owned(), writable: true };
    let call = WasiGate {
        words,
        folder,
        grants: &session.granted_paths.resolve(&gate.grants, false),
        variables: &session.sandboxed.variables,
        limits: &session.limits,
        timeout: Some(timeout),
    };
    let ended = call.run(runtime, &module, cancel, |_, bytes| probe.feed(bytes))?;
    let mut run = to_gate_run(probe.finish(ended.exit_code, &[]));
    run.exit_code = ended.exit_code;
    run.limit = ended.limit;
    run.duration_ms = ended.duration_ms;
    Ok(run)
}

/// The baseline's module, or else one that is ignored or outside the project, such as one that `setup` built.
fn find_module(session: &Session, view: &View, path: &str) -> io::Result<Vec<u8>> {
    let project = session.sandboxed.project();
    let Some(inside) = from_root(project.root(), project.prefix(), path) else {
        // The plan admitted this path. A run from elsewhere could name any file, and the compiler would quote it.
        let boundary = Boundary::new(project.root(), &project.root().join(project.prefix()));
        let bytes = boundary.granting([path]).read(path, MAX_WASM_BYTES)?;
        return if bytes.starts_with(b"\0asm") {
            Ok(bytes)
        } else {
            Err(io::Error::other("it is not WebAssembly"))
        };
    };
    if let Some(entry) = project.read(&inside).map_err(io::Error::other)? {
        return Ok(entry.bytes.to_vec());
    }
    let layers = view.layers.iter().flat_map(|layers| [&layers.upper].into_iter().chain(&layers.lowers));
    let read = |layer: &std::path::PathBuf| Boundary::new(layer, layer).read(&inside, MAX_WASM_BYTES);
    layers.map(read).find(Result::is_ok).unwrap_or_else(|| read(&view.root))
}

/// Writes the working folder's files, as `change` leaves them, into `to`. Links are left out.
fn copy_tree(session: &Session, change: &Change, to: &Path) -> Result<(), Fault> {
    let project = session.sandboxed.project();
    let to = mendgate_files::Folder::open(to).map_err(|error| session.scratch_fault(&error))?;
    let write = |path: &str, entry: Option<Entry>| {
        let (Ok(path), Some(entry)) = (
            Path::new(path).strip_prefix(project.prefix()),
            entry.filter(|entry| entry.mode != FileMode::Symlink),
        ) else {
            return Ok(());
        };
        to.write(path, &entry.bytes).map_err(|error| session.scratch_fault(&error))
    };
    for path in project
        .files()
        .into_iter()
        .filter(|path| change.get(path).is_none() && path.starts_with(project.prefix()))
    {
        write(path, project.read(path).map_err(tree_fault)?)?;
    }
    change.files().try_for_each(|(path, file)| write(path, file.after.clone()))
}
