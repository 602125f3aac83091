//! Runs a gate that is a WASI command, with only the folders that it was granted.

use std::future::poll_fn;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::task::Poll;
use std::time::{Duration, Instant};

use bytes::Bytes;
use wasmtime::component::Component;
use wasmtime::{Engine, Module, Store};
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p2::bindings::CommandPre;
use wasmtime_wasi::{FsPerms, I32Exit, WasiCtx, WasiCtxView, WasiView};

use crate::cache::Code;
use crate::error::describe;
use crate::inspect::{Outline, check_size};
use crate::limits::MemoryCap;
use crate::sink::Sink;
use crate::{Fault, Limits, PolicyError, Runtime, digest};

/// How often the time limit and cancellation are looked at.
const TIME_BETWEEN_CHECKS: Duration = Duration::from_millis(20);
/// How long a stopped command's last file operation is waited for.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(1);
/// Writes that may wait for the caller, after which the guest waits too.
const QUEUED_WRITES: usize = 16;

/// How to run a WASI command. It has real clocks and randomness, no input and no network.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// What messages call it, and its first argument.
    pub name: String,
    /// The arguments after that.
    pub args: Vec<String>,
    /// Its whole environment.
    pub env: Vec<(String, String)>,
    /// All that it can see of the file system.
    pub folders: Vec<Folder>,
    /// Its fuel and memory.
    pub limits: Limits,
    /// How long it may run once it is compiled.
    pub timeout: Option<Duration>,
}

/// A folder granted to a command. Neither `..` nor a link leads out of it.
#[derive(Clone, Debug)]
pub struct Folder {
    /// Where it is.
    pub host: PathBuf,
    /// Where the command finds it. `.` is also the command's `/`, and if it comes first, relative paths work.
    pub guest: String,
    /// Whether the command may change it.
    pub writable: bool,
}

/// Which stream a command wrote to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// How a command ended. A failing command is an answer, so it is not an `Err`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommandEnd {
    /// It exited with this code.
    Exited(i32),
    /// It trapped for this reason, as a native program would abort.
    Trapped(String),
    /// It used all of its fuel.
    OutOfFuel,
    /// It asked for more memory than it may have.
    OutOfMemory,
    /// It ran past its timeout.
    TimedOut,
    /// The caller stopped it.
    Cancelled,
}

impl Runtime {
    /// Runs a WASI preview 1 module or preview 2 component to its end. Blocks, inside an async runtime or not.
    ///
    /// Both functions are called on this thread: `output` with each write, in order, and `cancelled` after
    /// each write and about every 20 ms.
    pub fn run_command(
        &self,
        bytes: &[u8],
        command: &Command,
        mut output: impl FnMut(Stream, &[u8]),
        cancelled: impl Fn() -> bool,
    ) -> Result<CommandEnd, PolicyError> {
        let mut run = || {
            check_size(bytes)?;
            Outline::read(bytes).map_err(Fault::NotACommand)?;
            let compiler = self.commands()?;
            let code = compiler.compile(&digest(bytes), bytes).map_err(Fault::NotACommand)?;
            let (writes, written) = mpsc::sync_channel(QUEUED_WRITES);
            let store = store(compiler.engine(), command, writes)?;
            let stop = &AtomicBool::new(false);
            std::thread::scope(|scope| {
                // Its own thread, since WASI needs tokio and the caller's thread may already be driving one.
                let guest =
                    std::thread::Builder::new().spawn_scoped(scope, || supervise(code, store, command, stop));
                let guest = guest.map_err(|error| Fault::Host(error.to_string()))?;
                // Owned here so that, if `output` panics, the guest's next write fails instead of waiting.
                let written = written;
                loop {
                    match written.recv_timeout(TIME_BETWEEN_CHECKS) {
                        Ok((stream, bytes)) => output(stream, &bytes),
                        Err(RecvTimeoutError::Timeout) => {}
                        Err(RecvTimeoutError::Disconnected) => break,
                    }
                    stop.fetch_or(cancelled(), Ordering::Relaxed);
                    // Pauses a guest that is computing, so that `supervise` gets to look.
                    compiler.engine().increment_epoch();
                }
                guest.join().unwrap_or_else(|_| Err(Fault::Host("its thread panicked".into())))
            })
        };
        run().map_err(|fault| fault.by(format!("gate `{}`", command.name)))
    }
}

fn store(
    engine: &Engine,
    command: &Command,
    writes: SyncSender<(Stream, Bytes)>,
) -> Result<Store<Gate>, Fault> {
    let sink = |stream| {
        let writes = writes.clone();
        Sink::new(move |bytes| writes.send((stream, bytes)).map_err(|error| Fault::Host(error.to_string())))
    };
    let mut wasi = WasiCtx::builder();
    wasi.arg(&command.name).args(&command.args).envs(&command.env);
    wasi.stdout(sink(Stream::Stdout)).stderr(sink(Stream::Stderr));
    wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
    for Folder { host, guest, writable } in &command.folders {
        // Go starts in the first folder, and finds nothing in one named `.`. Other languages look for `.`.
        let names = if guest == "." { &["/", "."][..] } else { &[guest.as_str()] };
        for name in names {
            wasi.preopened_dir(host, name, if *writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly })
                .map_err(|error| {
                    Fault::Host(format!("cannot open the folder {}: {error}", host.display()))
                })?;
        }
    }
    let mut store =
        Store::new(engine, Gate { wasi: wasi.build_p1(), memory: MemoryCap::new(command.limits) });
    store.limiter(|gate| &mut gate.memory);
    store.set_epoch_deadline(1);
    store.epoch_deadline_async_yield_and_update(1);
    store.set_fuel(command.limits.fuel).map_err(|error| Fault::Host(describe(error)))?;
    Ok(store)
}

struct Gate {
    /// Serves both previews.
    wasi: WasiP1Ctx,
    memory: MemoryCap,
}

impl WasiView for Gate {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi.ctx()
    }
}

/// Polls the guest until it ends, runs out of time or is stopped.
fn supervise(
    code: Code,
    mut store: Store<Gate>,
    command: &Command,
    stop: &AtomicBool,
) -> Result<CommandEnd, Fault> {
    let executor = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let executor = executor.map_err(|error| Fault::Host(error.to_string()))?;
    let started = Instant::now();
    let result = executor.block_on(async {
        let mut guest = pin!(async {
            let exit = match &code {
                Code::Module(module) => run_preview_1(module, &mut store).await,
                Code::Component(component) => run_preview_2(component, &mut store).await,
            };
            exit.map(CommandEnd::Exited).or_else(|error| explain(&error, command.limits))
        });
        let mut ticks = tokio::time::interval(TIME_BETWEEN_CHECKS);
        poll_fn(|context| {
            while ticks.poll_tick(context).is_ready() {}
            if stop.load(Ordering::Relaxed) {
                Poll::Ready(Ok(CommandEnd::Cancelled))
            } else if command.timeout.is_some_and(|timeout| started.elapsed() >= timeout) {
                Poll::Ready(Ok(CommandEnd::TimedOut))
            } else {
                guest.as_mut().poll(context)
            }
        })
        .await
    });
    drop(store);
    executor.shutdown_timeout(SHUTDOWN_GRACE);
    result
}

async fn run_preview_1(module: &Module, store: &mut Store<Gate>) -> wasmtime::Result<i32> {
    let mut linker = wasmtime::Linker::new(module.engine());
    wasmtime_wasi::p1::add_to_linker_async(&mut linker, |gate: &mut Gate| &mut gate.wasi)?;
    let instance =
        linker.instantiate_pre(module).map_err(not_a_command)?.instantiate_async(&mut *store).await?;
    let start = instance.get_typed_func::<(), ()>(&mut *store, "_start").map_err(not_a_command)?;
    start.call_async(store, ()).await.map(|()| 0)
}

async fn run_preview_2(component: &Component, store: &mut Store<Gate>) -> wasmtime::Result<i32> {
    let mut linker = wasmtime::component::Linker::new(component.engine());
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    let command = linker.instantiate_pre(component).and_then(CommandPre::new).map_err(not_a_command)?;
    let command = command.instantiate_async(&mut *store).await?;
    Ok(command.wasi_cli_run().call_run(store).await?.is_err().into())
}

fn not_a_command(error: wasmtime::Error) -> Fault {
    Fault::NotACommand(describe(error))
}

fn explain(error: &wasmtime::Error, limits: Limits) -> Result<CommandEnd, Fault> {
    if let Some(exit) = error.downcast_ref::<I32Exit>() {
        return Ok(CommandEnd::Exited(exit.0));
    }
    match limits.explain(error) {
        Fault::OutOfFuel(_) => Ok(CommandEnd::OutOfFuel),
        Fault::OutOfMemory(_) => Ok(CommandEnd::OutOfMemory),
        Fault::StackOverflow => Ok(CommandEnd::Trapped("stack overflow".into())),
        Fault::Trapped(trap) => Ok(CommandEnd::Trapped(trap)),
        fault => Err(fault),
    }
}
