//! The library's entry point.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;

use mendgate_engine::{Fault, Runtime, codes};

use crate::async_repairer::Tasks;
#[cfg(feature = "sign")]
use crate::attestation::{Attestation, MergeGate};
use crate::drive;
use crate::request::Request;
use crate::resources::Resources;
use crate::result::RunResult;
use crate::rules::Rules;
use crate::sandbox_runner::SandboxRunner;
use crate::sync::{CancelOnDrop, spawn};

/// Runs repairs. Clones are cheap, and share one policy runtime and one limit on gates.
#[derive(Clone, Debug)]
pub struct Host(pub(crate) Arc<Resources>);

impl Host {
    /// A host that imposes nothing but the hard ceiling.
    pub fn new() -> Result<Self, Fault> {
        Self::with_rules(Rules::default())
    }

    /// A host that imposes `rules`. It blocks while any policies that they name are fetched and compiled.
    pub fn with_rules(rules: Rules) -> Result<Self, Fault> {
        Self::with_all_rules([rules])
    }

    /// A host under which each of `all` holds, such as [`Rules::of_this_machine`] and then its own. Where only one
    /// can have its way, as with `cache_dir` or a key of `context`, the earliest does.
    pub fn with_all_rules(all: impl IntoIterator<Item = Rules>) -> Result<Self, Fault> {
        Ok(Self(Arc::new(Resources::new(all.into_iter().collect())?)))
    }

    /// Does what `request` asks on a thread of its own, so any executor can await it. Dropping the future
    /// cancels this run, which can then be resumed, and no other that was made from a clone of the request.
    pub fn run(&self, mut request: Request) -> impl Future<Output = RunResult> + Send + 'static + use<> {
        let host = self.clone();
        async move {
            request.parts.cancel = request.parts.cancel.child();
            let _if_dropped = CancelOnDrop::new(request.parts.cancel.clone());
            let (executor, mut tasks) = Tasks::new();
            request.parts.executor = Some(executor);
            let (send, mut receive) = tokio::sync::oneshot::channel();
            if let Err(fault) = spawn("run", move || drop(send.send(drive::drive(&host.0, request)))) {
                return fault.into();
            }
            let ended = poll_fn(|context| {
                tasks.poll(context);
                Pin::new(&mut receive).poll(context)
            });
            let panicked = |_| Fault::new(codes::PANIC, "the run's thread panicked").into();
            ended.await.unwrap_or_else(panicked)
        }
    }

    /// Does what `request` asks on this thread. An [`AsyncRepairer`](crate::AsyncRepairer) is polled on this thread,
    /// and the run then has another.
    pub fn run_blocking(&self, request: Request) -> RunResult {
        match request.parts.async_repairer {
            Some(_) => pollster::block_on(self.run(request)),
            None => drive::drive(&self.0, request),
        }
    }

    /// Opens the project of `request` for running gates that are asked for elsewhere, under this host's limit on gates.
    /// Its rules, variables, sandbox level and `settings.limits` count, and no gate gets more than `settings` grant.
    pub fn open_sandbox(&self, request: &Request) -> Result<SandboxRunner, Fault> {
        SandboxRunner::open(&self.0.for_request(request)?, request)
    }

    /// Whether the signed verdict in `envelope` admits the commit that `gate` names, under this host's rules. A `Fault`
    /// means that the repository could not answer.
    #[cfg(feature = "sign")]
    pub fn audit_attestation(&self, gate: &MergeGate, envelope: &[u8]) -> Result<Attestation, Fault> {
        gate.check(&self.0.rules, envelope)
    }

    /// The runtime that compiles and runs this host's policies.
    pub fn runtime(&self) -> &Runtime {
        &self.0.runtime
    }
}
