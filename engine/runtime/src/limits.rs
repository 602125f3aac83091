//! How much a guest may use, and the enforcement of its memory.

use wasmtime::{ResourceLimiter, Trap};

use crate::Fault;
use crate::error::describe;

/// The largest file that is compiled. A Python policy is about 18 MiB.
pub const MAX_WASM_BYTES: usize = 64 << 20;

/// The most instances, and so memories and tables, that one component may create.
const MAX_INSTANCES: usize = 256;

/// What one call may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// About one unit for each instruction, and for each byte copied.
    pub fuel: u64,
    /// All memories and tables together.
    pub memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { fuel: 5_000_000_000, memory_bytes: 512 << 20 }
    }
}

impl Limits {
    /// Says why a guest that ran under these limits stopped.
    pub(crate) fn explain(self, error: &wasmtime::Error) -> Fault {
        if let Some(fault) = error.downcast_ref::<Fault>() {
            return fault.clone();
        }
        match error.downcast_ref::<Trap>() {
            Some(Trap::OutOfFuel) => Fault::OutOfFuel(self.fuel),
            Some(Trap::StackOverflow) => Fault::StackOverflow,
            _ => Fault::Trapped(describe(error.root_cause())),
        }
    }
}

/// Stops a guest that asks for too much. A refused `memory.grow` would end in some abort of the guest's own
/// that does not name the cause.
pub(crate) struct MemoryCap {
    limit: u64,
    used: u64,
}

impl MemoryCap {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limit: limits.memory_bytes, used: 0 }
    }

    fn grow(
        &mut self,
        from: usize,
        to: usize,
        maximum: Option<usize>,
        unit: usize,
    ) -> wasmtime::Result<bool> {
        if maximum.is_some_and(|maximum| to > maximum) && (to as u64) < self.limit / unit as u64 {
            // The guest's own maximum refuses this, and the guest may expect it to.
            return Ok(false);
        }
        self.used = self.used.saturating_add(to.saturating_sub(from).saturating_mul(unit) as u64);
        if self.used > self.limit {
            return Err(Fault::OutOfMemory(self.limit).into());
        }
        Ok(true)
    }
}

impl ResourceLimiter for MemoryCap {
    fn memory_growing(&mut self, from: usize, to: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(from, to, maximum, 1)
    }

    fn table_growing(&mut self, from: usize, to: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(from, to, maximum, size_of::<usize>())
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES
    }

    fn tables(&self) -> usize {
        MAX_INSTANCES
    }

    fn memories(&self) -> usize {
        MAX_INSTANCES
    }
}
