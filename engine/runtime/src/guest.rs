//! The host's side of one policy call: its log, its sources, and the WIT interface `host`.

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mendgate_policy::MAX_READ_BYTES;
use wasmtime::component::Linker;
use wasmtime::{StoreContextMut, Trap};

use crate::error::one_line;
use crate::limits::MemoryCap;
use crate::wasi::EmptyWasi;
use crate::{Fault, Limits, Sources};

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
    pub(crate) wasi_calls: Arc<AtomicU32>,
    sources: Sources,
}

impl Guest {
    pub(crate) fn new(limits: Limits, sources: Sources) -> Self {
        Self {
            memory: MemoryCap::new(limits),
            log: Log::default(),
            wasi: None,
            wasi_calls: Arc::default(),
            sources,
        }
    }
}

/// Defines `mendgate:policy/host`. Its work is charged as fuel, so that it cannot be used to stall the host.
pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    linker.instance("mendgate:policy/types@1.0.0")?;
    let mut host = linker.instance("mendgate:policy/host@1.0.0")?;
    host.func_wrap("log", |mut store, (message,): (String,)| {
        charge(&mut store, message.len())?;
        Ok(store.data().log.line(&message)?)
    })?;
    host.func_wrap("size", |mut store, (source,): (String,)| {
        charge(&mut store, source.len())?;
        Ok((store.data().sources.get(&source).map(|bytes| bytes.len() as u64),))
    })?;
    host.func_wrap("read", |mut store, (source, offset, length): (String, u64, u32)| {
        let rest =
            store.data().sources.get(&source).and_then(|bytes| bytes.get(usize::try_from(offset).ok()?..));
        let rest = rest.unwrap_or_default();
        let part = rest.get(..length.min(MAX_READ_BYTES) as usize).unwrap_or(rest).to_vec();
        charge(&mut store, source.len() + part.len())?;
        Ok((part,))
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
