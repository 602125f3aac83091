//! What all runs of one program share: the policy runtime, the operator's rules, and the limit on gates.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use mendgate_engine::{Cancel, Ceiling, Contract, Fault, Grants, Limits, Policies, PolicyChoices, Runtime};
use mendgate_runtime::DiskCache;

use crate::site::Limiter;
use crate::{Request, RunResult, SandboxLevel, drive};

/// A policy call needs 1 MiB, and the rest is for parsing deeply nested source.
const STACK_BYTES: usize = 8 << 20;

/// What an operator imposes on every run. No project's `loop.yaml` and no [`Request`] can lift any of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rules {
    /// Policies that are asked as well as a project's own. Their paths are read once, when the host is made.
    pub policies: PolicyChoices,
    /// Settings of a default handoff policy that no project can switch off; `{}` imposes every trigger.
    pub triggers: Option<serde_json::Value>,
    /// The most iterations, time and money that a run may use.
    pub ceiling: Ceiling,
    /// The most that a command may be granted. With `None`, anything that a person approves.
    pub grants: Option<Grants>,
    /// The most memory, processes, disk, output and fuel that a command may use.
    pub limits: Limits,
    /// The weakest sandbox that is accepted.
    pub least_sandbox: Option<SandboxLevel>,
    /// Passed to every policy. It wins over a request's context.
    pub context: BTreeMap<String, String>,
    /// How many gates run at once over all runs; by default one for each processor.
    pub parallel_gates: Option<usize>,
    /// Where compiled policies are kept; by default `mendgate` in the user's cache folder.
    pub cache_dir: Option<PathBuf>,
}

/// Runs repairs. Clones are cheap, and share one policy runtime and one limit on gates.
#[derive(Clone, Debug)]
pub struct Host(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    pub rules: Rules,
    pub runtime: Runtime,
    pub imposed: Option<Policies>,
    pub limiter: Arc<Limiter>,
}

impl Host {
    /// A host that imposes nothing but the hard ceiling.
    pub fn new() -> Result<Self, Fault> {
        Self::with_rules(Rules::default())
    }

    /// A host that imposes `rules`. It blocks while any policies that they name are compiled.
    pub fn with_rules(rules: Rules) -> Result<Self, Fault> {
        let cache =
            rules.cache_dir.clone().or_else(default_cache_dir).map(|dir| Arc::new(DiskCache::open(dir)) as _);
        let runtime = Runtime::new(cache).map_err(|error| Fault::new("runtime", error))?;
        let mut contract = Contract::default();
        (contract.policies, contract.triggers) = (rules.policies.clone(), rules.triggers.clone());
        let mut read = |path: &str| {
            crate::plan::read_file(path.as_ref(), mendgate_runtime::MAX_WASM_BYTES)
                .map_err(|error| error.to_string())
        };
        let imposed = (contract != Contract::default())
            .then(|| Policies::load_imposed(&runtime, &contract, &mut read))
            .transpose()?;
        let gates =
            rules.parallel_gates.or_else(|| std::thread::available_parallelism().ok().map(usize::from));
        Ok(Self(Arc::new(Shared {
            limiter: Arc::new(Limiter::new(gates.unwrap_or(1))),
            rules,
            runtime,
            imposed,
        })))
    }

    /// Does what `request` asks on a thread of its own, so any executor can await it. Dropping the future
    /// cancels the run, which can then be resumed.
    pub fn run(&self, request: Request) -> impl Future<Output = RunResult> + Send + 'static + use<> {
        let host = self.clone();
        async move {
            let guard = CancelOnDrop(Some(request.parts.cancel.clone()));
            let (send, receive) = tokio::sync::oneshot::channel();
            let thread = std::thread::Builder::new().name("mendgate-run".to_owned()).stack_size(STACK_BYTES);
            let result = match thread.spawn(move || send.send(host.run_blocking(request)).is_ok()) {
                Ok(_) => receive
                    .await
                    .map_err(|_| Fault::new("panic", "the run's thread panicked; the run can be resumed")),
                Err(error) => {
                    Err(Fault::new("thread", format!("cannot start a thread for the run: {error}")))
                }
            };
            guard.defuse();
            result.unwrap_or_else(RunResult::from)
        }
    }

    /// Does what `request` asks on this thread.
    pub fn run_blocking(&self, request: Request) -> RunResult {
        drive::drive(&self.0, request).unwrap_or_else(RunResult::from)
    }

    /// The runtime that compiles and runs this host's policies.
    pub fn runtime(&self) -> &Runtime {
        &self.0.runtime
    }
}

struct CancelOnDrop(Option<Cancel>);

impl CancelOnDrop {
    fn defuse(mut self) {
        self.0 = None;
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(Cancel::cancel);
    }
}

fn default_cache_dir() -> Option<PathBuf> {
    let absolute = |name: &str| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = || absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    absolute("MENDGATE_CACHE_DIR").or_else(|| Some(caches()?.join("mendgate")))
}
