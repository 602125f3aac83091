//! WASI for policies: enough for a language's runtime to start and print, and nothing of the real world.

use std::sync::atomic::Ordering;
use std::time::Duration;

use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::{Deterministic, HostMonotonicClock, HostWallClock, WasiCtx, WasiCtxView, WasiView};

use crate::Fault;
use crate::guest::{Guest, Log};
use crate::sink::Sink;

const MAX_RANDOM_BYTES: u64 = 4096;

/// The version under which wasmtime-wasi defines its interfaces.
const WASI_VERSION: &str = "0.2.12";
const SLEEP: &str = "tried to sleep or wait";
const NETWORK: &str = "tried to use the network";
const FORBIDDEN: [(&str, &str, &str); 6] = [
    ("clocks/monotonic-clock", "subscribe-duration", SLEEP),
    ("clocks/monotonic-clock", "subscribe-instant", SLEEP),
    ("io/poll", "poll", SLEEP),
    ("sockets/tcp-create-socket", "create-tcp-socket", NETWORK),
    ("sockets/udp-create-socket", "create-udp-socket", NETWORK),
    ("sockets/ip-name-lookup", "resolve-addresses", NETWORK),
];

/// Defines all of WASI 0.2, with every function that could wait replaced by a fault.
pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    // The synchronous bindings block on tokio, which panics on a thread that tokio is driving.
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    linker.allow_shadowing(true);
    for (interface, function, deed) in FORBIDDEN {
        let mut interface = linker.instance(&format!("wasi:{interface}@{WASI_VERSION}"))?;
        interface.func_new(function, move |_, _, _, _| Err(Fault::Forbidden(deed).into()))?;
    }
    Ok(())
}

/// No folders, no variables, no arguments and no input.
pub(crate) struct EmptyWasi {
    context: WasiCtx,
    table: ResourceTable,
}

impl EmptyWasi {
    fn new(log: Log) -> Self {
        let output = Sink::new(move |bytes| log.print(&bytes));
        // Varied enough, and of prime length, so that a guest that rejects some draws still gets one.
        let draws =
            || Deterministic::new((0..251_u8).map(|n| n.wrapping_mul(167).wrapping_add(13)).collect());
        let context = WasiCtx::builder()
            .stdout(output.clone())
            .stderr(output)
            .wall_clock(Stopped)
            .monotonic_clock(Stopped)
            .secure_random(draws())
            .insecure_random(draws())
            .insecure_random_seed(0)
            .max_random_size(MAX_RANDOM_BYTES)
            .build();
        Self { context, table: ResourceTable::new() }
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.exchange.wasi_calls.fetch_add(1, Ordering::Relaxed);
        let wasi = self.wasi.get_or_insert_with(|| EmptyWasi::new(self.log.clone()));
        WasiCtxView { ctx: &mut wasi.context, table: &mut wasi.table }
    }
}

/// A clock that always reads zero.
struct Stopped;

impl HostWallClock for Stopped {
    fn resolution(&self) -> Duration {
        Duration::from_nanos(1)
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

impl HostMonotonicClock for Stopped {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        0
    }
}
