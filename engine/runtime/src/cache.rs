//! Compiled code kept between processes: its key, its checksum, and the one place where it is trusted.

#![allow(unsafe_code, reason = "loading native code cannot be checked by the compiler")]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use wasmtime::component::Component;
use wasmtime::{Engine, Module};

/// A store of compiled code. It may forget or damage an entry, which is then compiled again.
///
/// # Safety
///
/// Entries are native code that this process will run. Nobody may be able to write one, other than through
/// [`put`](Self::put), who could not already run code as this user.
pub unsafe trait CodeCache: Send + Sync {
    /// The entry that was last put under `key`. Keys are ASCII letters, digits and hyphens.
    fn get(&self, key: &str) -> Option<Vec<u8>>;

    /// Keeps an entry if it can.
    fn put(&self, key: &str, entry: &[u8]);

    /// Whether there is an entry under `key`.
    fn contains(&self, key: &str) -> bool {
        self.get(key).is_some()
    }
}

/// A file, compiled.
#[derive(Clone)]
pub(crate) enum Code {
    Component(Component),
    Module(Module),
}

/// A [`CodeCache`] as one engine uses it.
pub(crate) struct EngineCache {
    cache: Arc<dyn CodeCache>,
    engine: Engine,
    configuration: u64,
}

impl EngineCache {
    pub(crate) fn new(cache: Arc<dyn CodeCache>, engine: &Engine) -> Self {
        // The hasher may change with Rust's version, which costs one compilation.
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), engine.precompile_compatibility_hash()).hash(&mut hasher);
        Self { cache, engine: engine.clone(), configuration: hasher.finish() }
    }

    pub(crate) fn contains(&self, digest: &str) -> bool {
        self.cache.contains(&self.key(digest))
    }

    pub(crate) fn load(&self, digest: &str, is_component: bool) -> Option<Code> {
        let key = self.key(digest);
        let entry = self.cache.get(&key)?;
        let (code, sum) = entry.split_last_chunk()?;
        if *sum != checksum(&key, code) {
            return None;
        }
        // SAFETY: by the contract of `CodeCache` only `store` writes entries, and the checksum shows that this
        // one is whole and was stored under this key. wasmtime refuses code of another version or configuration.
        unsafe {
            if is_component {
                Component::deserialize(&self.engine, code).map(Code::Component).ok()
            } else {
                Module::deserialize(&self.engine, code).map(Code::Module).ok()
            }
        }
    }

    pub(crate) fn store(&self, digest: &str, code: &Code) {
        let serialized = match code {
            Code::Component(component) => component.serialize(),
            Code::Module(module) => module.serialize(),
        };
        if let Ok(mut entry) = serialized {
            let key = self.key(digest);
            entry.extend(checksum(&key, &entry));
            self.cache.put(&key, &entry);
        }
    }

    fn key(&self, digest: &str) -> String {
        format!("{digest}-{:016x}", self.configuration)
    }
}

/// Catches accidents. It need not resist an attacker, who could write any digest beside the code.
fn checksum(key: &str, code: &[u8]) -> [u8; 4] {
    let mut sum = crc32fast::Hasher::new();
    sum.update(key.as_bytes());
    sum.update(code);
    sum.finalize().to_le_bytes()
}
