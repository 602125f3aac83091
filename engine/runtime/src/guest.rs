//! The host's side of one policy call: its log, and the WIT interfaces `host` and `context`.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mendgate_policy::{self as sdk, MAX_READ_BYTES};
use serde::de::DeserializeOwned;
use wasmtime::component::{Linker, LinkerInstance, Lower};
use wasmtime::{StoreContextMut, Trap};

use crate::asker::{Exchange, pause};
use crate::error::one_line;
use crate::inspect::INTERFACES;
use crate::limits::MemoryCap;
use crate::wasi::EmptyWasi;
use crate::wire::{self, Convert};
use crate::{Fault, Limits, context};

/// A call to the host takes about as long as this many instructions.
const HOST_CALL_FUEL: u64 = 1_000;
const MAX_PRINTED_BYTES: usize = 1 << 20;
const MAX_LOG_LINES: usize = 100;
const MAX_LOG_LINE_CHARS: usize = 1_000;

/// The state of one call's store.
pub(crate) struct Guest {
    pub(crate) memory: MemoryCap,
    pub(crate) log: Log,
    /// Made when first used, so that a policy without WASI does not pay for it.
    pub(crate) wasi: Option<EmptyWasi>,
    pub(crate) exchange: Arc<Exchange>,
}

impl Guest {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { memory: MemoryCap::new(limits), log: Log::default(), wasi: None, exchange: Arc::default() }
    }
}

/// Defines what a policy may import of `mendgate:policy`. The work is charged as fuel, so that it cannot be used to
/// stall the host. Charging puts off the pause that fuel would bring, so each function pauses by itself.
pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    for (version, _) in INTERFACES {
        linker.instance(&format!("mendgate:policy/types@{version}"))?;
        link_host(&mut linker.instance(&format!("mendgate:policy/host@{version}"))?)?;
    }
    let known = &mut linker.instance("mendgate:policy/context@1.1.0")?;
    link_json::<Vec<sdk::TestResult>, Vec<wire::TestResult>>(known, context::FAILURES)?;
    link_json::<Option<sdk::Diagnosis>, Option<wire::Diagnosis>>(known, context::NEXT_DIAGNOSIS)?;
    link_json::<Option<sdk::Diagnosis>, Option<wire::Diagnosis>>(known, context::LATEST_DIAGNOSIS)?;
    link_json::<Vec<sdk::Repairer>, Vec<wire::Repairer>>(known, context::REPAIRERS)?;
    link_json::<Vec<sdk::PastRun>, Vec<wire::PastRun>>(known, context::HISTORY)
}

fn link_host(host: &mut LinkerInstance<'_, Guest>) -> wasmtime::Result<()> {
    host.func_wrap_async("log", |mut store, (message,): (String,)| {
        Box::new(async move {
            charge(&mut store, message.len())?;
            pause().await;
            Ok(store.data().log.line(&message)?)
        })
    })?;
    host.func_wrap_async("size", |mut store, (name,): (String,)| {
        Box::new(async move {
            charge(&mut store, name.len())?;
            let exchange = store.data().exchange.clone();
            Ok((exchange.source(&name).await.map(|bytes| bytes.len() as u64),))
        })
    })?;
    host.func_wrap_async("read", |mut store, (name, offset, length): (String, u64, u32)| {
        Box::new(async move {
            let exchange = store.data().exchange.clone();
            let source = exchange.source(&name).await.unwrap_or_default();
            let rest =
                usize::try_from(offset).ok().and_then(|offset| source.get(offset..)).unwrap_or_default();
            let part = rest.get(..length.min(MAX_READ_BYTES) as usize).unwrap_or(rest).to_vec();
            charge(&mut store, name.len() + part.len())?;
            Ok((part,))
        })
    })
}

/// Defines a function that answers with the source of its own name, or with nothing if there is none.
fn link_json<Parsed, Wire>(
    interface: &mut LinkerInstance<'_, Guest>,
    name: &'static str,
) -> wasmtime::Result<()>
where
    Parsed: DeserializeOwned + Default + Convert<Wire>,
    Wire: Lower + Send + Sync + 'static,
{
    interface.func_wrap_async(name, move |mut store, (): ()| {
        Box::new(async move {
            let exchange = store.data().exchange.clone();
            let json = exchange.source(name).await;
            charge(&mut store, json.as_ref().map_or(0, |json| json.len()))?;
            let parsed = json.map_or_else(|| Ok(Parsed::default()), |json| serde_json::from_slice(&json));
            let parsed =
                parsed.map_err(|error| Fault::Host(format!("its source `{name}` is wrong ({error})")))?;
            Ok((parsed.convert(),))
        })
    })
}

fn charge(store: &mut StoreContextMut<'_, Guest>, bytes: usize) -> wasmtime::Result<()> {
    let left = store.get_fuel()?.checked_sub(HOST_CALL_FUEL + bytes as u64);
    store.set_fuel(left.unwrap_or(0))?;
    left.map(drop).ok_or_else(|| Trap::OutOfFuel.into())
}

/// What a policy logged or printed.
#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<Vec<u8>>>);

impl Log {
    pub(crate) fn print(&self, bytes: &[u8]) -> Result<(), Fault> {
        let mut text = self.text();
        if text.len() + bytes.len() > MAX_PRINTED_BYTES {
            return Err(Fault::Forbidden("logged or printed more than 1 MiB"));
        }
        text.extend_from_slice(bytes);
        Ok(())
    }

    fn line(&self, message: &str) -> Result<(), Fault> {
        ["\n", message, "\n"].into_iter().try_for_each(|part| self.print(part.as_bytes()))
    }

    /// The lines that are not blank. Of many, the first and the last are kept: a crash explains itself last.
    pub(crate) fn lines(&self) -> Vec<String> {
        let text = self.text();
        let text = String::from_utf8_lossy(&text);
        let mut lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        let gap;
        if lines.len() > MAX_LOG_LINES {
            gap = format!("[{} lines left out]", lines.len() - MAX_LOG_LINES);
            lines.splice(MAX_LOG_LINES / 2..lines.len() - MAX_LOG_LINES / 2, [gap.as_str()]);
        }
        lines.into_iter().map(|line| one_line(line, MAX_LOG_LINE_CHARS)).collect()
    }

    fn text(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
