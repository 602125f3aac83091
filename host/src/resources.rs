//! What all runs of one host share: the operator's rules, the policy runtime, the registries, and the limit on gates.

use std::path::PathBuf;
use std::sync::Arc;

use mendgate_engine::{Fault, Runtime, Store, codes};
use mendgate_runtime::DiskCache;

use crate::limiter::Limiter;
use crate::registry::Registries;
use crate::request::Request;
use crate::rules::{InForce, Kept, Rules};
use crate::variables::Variables;

#[derive(Clone, Debug)]
pub(crate) struct Resources {
    pub rules: InForce,
    pub runtime: Runtime,
    pub registries: Arc<Registries>,
    pub limiter: Arc<Limiter>,
    pub variables: Variables,
}

impl Resources {
    pub fn new(all: Vec<Rules>) -> Result<Self, Fault> {
        let runtime = runtime(&all)?;
        let fewest = all.iter().filter_map(|rules| rules.parallel_gates).min();
        let gates = fewest.or_else(|| std::thread::available_parallelism().ok().map(usize::from));
        let limiter = Arc::new(Limiter::new(gates.unwrap_or(1)));
        let registries = Arc::new(Registries::new(cache_dir(&all)));
        Ok(Self {
            rules: InForce::new(&runtime, &registries, all)?,
            runtime,
            registries,
            limiter,
            variables: Variables::default(),
        })
    }

    /// The same resources for one stored run, which is bound by its own rules as well as this host's.
    pub fn for_stored_run(&self, stored: Vec<Kept>, store: &dyn Store) -> Result<Self, Fault> {
        Ok(Self { rules: self.rules.after(&self.runtime, stored, store)?, ..self.clone() })
    }

    /// The same resources with the rules and the variables that `request` brings.
    pub fn for_request(&self, request: &Request) -> Result<Self, Fault> {
        let rules = self.rules.and(&self.runtime, &self.registries, request.rules.clone())?;
        Ok(Self { rules, variables: request.variables.clone(), ..self.clone() })
    }
}

pub(crate) fn runtime(all: &[Rules]) -> Result<Runtime, Fault> {
    let cache = cache_dir(all).map(|dir| Arc::new(DiskCache::open(dir)) as _);
    Runtime::new(cache).map_err(|error| Fault::new(codes::RUNTIME, error))
}

/// The cache is where the first of `all` to name a folder says.
pub(crate) fn cache_dir(all: &[Rules]) -> Option<PathBuf> {
    all.iter().find_map(|rules| rules.cache_dir.clone()).or_else(default_cache_dir)
}

fn default_cache_dir() -> Option<PathBuf> {
    let absolute = |name: &str| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = || absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    absolute("MENDGATE_CACHE_DIR").or_else(|| Some(caches()?.join("mendgate")))
}
