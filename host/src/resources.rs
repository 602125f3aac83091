//! What all runs of one host share: the operator's rules, the policy runtime, and the limit on gates.

use std::path::PathBuf;
use std::sync::Arc;

use mendgate_engine::{Contract, Fault, Policies, Runtime, codes};
use mendgate_files::read_trusted;
use mendgate_runtime::DiskCache;

use crate::limiter::Limiter;
use crate::rules::Rules;

#[derive(Debug)]
pub(crate) struct Resources {
    pub rules: Rules,
    pub runtime: Runtime,
    /// The policies that the rules name, compiled. Every run asks them as well as its own.
    pub imposed: Option<Policies>,
    pub limiter: Arc<Limiter>,
}

impl Resources {
    pub fn new(rules: Rules) -> Result<Self, Fault> {
        let cache =
            rules.cache_dir.clone().or_else(default_cache_dir).map(|dir| Arc::new(DiskCache::open(dir)) as _);
        let runtime = Runtime::new(cache).map_err(|error| Fault::new(codes::RUNTIME, error))?;
        let mut contract = Contract::default();
        contract.policies = rules.policies.clone();
        contract.triggers = rules.triggers.clone();
        let mut read = |path: &str| {
            read_trusted(path.as_ref(), mendgate_runtime::MAX_WASM_BYTES).map_err(|error| error.to_string())
        };
        let imposed = (contract != Contract::default())
            .then(|| Policies::load_imposed(&runtime, &contract, &mut read))
            .transpose()?;
        let gates =
            rules.parallel_gates.or_else(|| std::thread::available_parallelism().ok().map(usize::from));
        Ok(Self { limiter: Arc::new(Limiter::new(gates.unwrap_or(1))), rules, runtime, imposed })
    }
}

fn default_cache_dir() -> Option<PathBuf> {
    let absolute = |name: &str| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = || absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    absolute("MENDGATE_CACHE_DIR").or_else(|| Some(caches()?.join("mendgate")))
}
