//! The library's entry point.

use std::sync::Arc;

use mendgate_engine::{Cancel, Fault, Runtime, codes};

use crate::drive;
use crate::request::Request;
use crate::resources::Resources;
use crate::result::RunResult;
use crate::rules::Rules;

/// A policy call needs 1 MiB, and the rest is for parsing deeply nested source.
const STACK_BYTES: usize = 8 << 20;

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
    /// cancels the run, which can then be resumed.
    pub fn run(&self, request: Request) -> impl Future<Output = RunResult> + Send + 'static + use<> {
        let host = self.clone();
        async move {
            let guard = CancelOnDrop(Some(request.parts.cancel.clone()));
            let (send, receive) = tokio::sync::oneshot::channel();
            let thread = std::thread::Builder::new().name("mendgate-run".to_owned()).stack_size(STACK_BYTES);
            let result = match thread.spawn(move || send.send(host.run_blocking(request)).is_ok()) {
                Ok(_) => receive.await.map_err(|_| {
                    Fault::new(codes::PANIC, "the run's thread panicked; the run can be resumed")
                }),
                Err(error) => {
                    Err(Fault::new(codes::THREAD, format!("cannot start a thread for the run: {error}")))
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
