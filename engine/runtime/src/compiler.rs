//! One configuration of wasmtime, which compiles each file once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wasmtime::component::Component;
use wasmtime::{Config, Engine, Module, OperatorCost, WasmBacktraceDetails};

use crate::cache::{Code, EngineCache};
use crate::error::describe;
use crate::{CodeCache, Fault};

/// Code, or why the file does not compile.
type Compiled = Arc<OnceLock<Result<Code, String>>>;

pub(crate) struct Compiler {
    engine: Engine,
    cache: Option<EngineCache>,
    by_digest: Mutex<HashMap<String, Compiled>>,
}

impl Compiler {
    /// Code that gives the same answer on every processor.
    pub(crate) fn for_policies(cache: Option<Arc<dyn CodeCache>>) -> Result<Self, Fault> {
        Self::new(Config::new().cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true), cache)
    }

    /// Code that can be paused by the clock. Fuel would not do: a slow call to the host uses none.
    pub(crate) fn for_commands(cache: Option<Arc<dyn CodeCache>>) -> Result<Self, Fault> {
        Self::new(Config::new().epoch_interruption(true), cache)
    }

    fn new(config: &mut Config, cache: Option<Arc<dyn CodeCache>>) -> Result<Self, Fault> {
        config
            .consume_fuel(true)
            // These call into the host, so a loop of them would take far longer than its fuel says.
            .operator_cost(OperatorCost { MemoryGrow: u8::MAX, TableGrow: u8::MAX, ..OperatorCost::new() })
            // No backtrace is shown, and without its tables code is smaller and loads sooner.
            .wasm_backtrace_details(WasmBacktraceDetails::Disable)
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false)
            .native_unwind_info(cfg!(windows));
        let engine = Engine::new(config).map_err(|error| Fault::Host(describe(error)))?;
        let cache = cache.map(|cache| EngineCache::new(cache, &engine));
        Ok(Self { engine, cache, by_digest: Mutex::default() })
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Whether the file with this digest is compiled, here or in the cache.
    pub(crate) fn has(&self, digest: &str) -> bool {
        let slot = self.by_digest.lock().unwrap_or_else(PoisonError::into_inner).get(digest).cloned();
        slot.is_some_and(|code| code.get().is_some())
            || self.cache.as_ref().is_some_and(|cache| cache.contains(digest))
    }

    /// The code for `wasm`, which `digest` must identify. Threads that want the same code wait for the first.
    pub(crate) fn compile(&self, digest: &str, wasm: &[u8]) -> Result<Code, String> {
        let Self { engine, cache, by_digest } = self;
        let slot = by_digest
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(digest.to_owned())
            .or_default()
            .clone();
        let is_component = wasmparser::Parser::is_component(wasm);
        let load_or_compile = || {
            if let Some(code) = cache.as_ref().and_then(|cache| cache.load(digest, is_component)) {
                return Ok(code);
            }
            let code = if is_component {
                Component::from_binary(engine, wasm).map(Code::Component)
            } else {
                Module::from_binary(engine, wasm).map(Code::Module)
            };
            let code = code.map_err(|error| format!("it does not compile ({})", describe(error)))?;
            if let Some(cache) = cache {
                cache.store(digest, &code);
            }
            Ok(code)
        };
        slot.get_or_init(load_or_compile).clone()
    }
}
