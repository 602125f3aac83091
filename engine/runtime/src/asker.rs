//! The side that puts a question: it supplies what a policy asks for, and can stop the call.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use crate::Fault;

/// How often a guest is paused, so that its asker can stop it.
pub(crate) const FUEL_BETWEEN_PAUSES: u64 = 100_000;
/// A WASI call costs the host far more than the fuel that it costs the guest, so calls are counted.
const MAX_WASI_CALLS: u32 = 100_000;
/// The name of each source that is asked for is recorded, so both are bounded. No path is this long.
const MAX_NAME_BYTES: usize = 5_000;
const MAX_MISSING_SOURCES: usize = 10_000;

/// What a policy can read, by name.
pub type Sources = BTreeMap<String, Arc<[u8]>>;

/// The sources that hold, as JSON, the answers of the WIT interface `context`.
pub mod context {
    /// A list of `test-result`.
    pub const FAILURES: &str = "failures";
    /// A `diagnosis`, or null.
    pub const NEXT_DIAGNOSIS: &str = "next-diagnosis";
    /// A `diagnosis`, or null.
    pub const LATEST_DIAGNOSIS: &str = "latest-diagnosis";
    /// A list of `repairer`.
    pub const REPAIRERS: &str = "repairers";
    /// A list of `past-run`.
    pub const HISTORY: &str = "history";
    /// Each of them.
    pub const ALL: [&str; 5] = [FAILURES, NEXT_DIAGNOSIS, LATEST_DIAGNOSIS, REPAIRERS, HISTORY];

    /// The bytes of such a source.
    pub fn encode(value: &impl serde::Serialize) -> std::sync::Arc<[u8]> {
        serde_json::to_vec(value).unwrap_or_default().into()
    }
}

/// Whoever puts a question to a policy. It is called on the thread that asked, while the policy is paused.
pub trait Asker {
    /// The source of this name, if the question has one. A fault ends the call.
    fn source(&mut self, name: &str) -> Result<Option<Arc<[u8]>>, Fault>;

    /// Called many times a millisecond. A fault ends the call.
    fn keep_going(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}

impl Asker for &Sources {
    fn source(&mut self, name: &str) -> Result<Option<Arc<[u8]>>, Fault> {
        Ok(self.get(name).cloned())
    }
}

impl<A: Asker + ?Sized> Asker for &mut A {
    fn source(&mut self, name: &str) -> Result<Option<Arc<[u8]>>, Fault> {
        A::source(self, name)
    }

    fn keep_going(&mut self) -> Result<(), Fault> {
        A::keep_going(self)
    }
}

/// What passes between a call and its asker. A store can hold nothing borrowed, so the call pauses and leaves
/// its wish here.
#[derive(Default)]
pub(crate) struct Exchange {
    pub(crate) wasi_calls: AtomicU32,
    sources: Mutex<Supplied>,
}

#[derive(Default)]
struct Supplied {
    wanted: Option<String>,
    by_name: BTreeMap<String, Option<Arc<[u8]>>>,
    missing: usize,
}

impl Exchange {
    /// Runs a call to its end without an executor. Nothing in it can wait, so it is pending only at a [`pause`], or
    /// when the guest has used another [`FUEL_BETWEEN_PAUSES`].
    pub(crate) fn drive<T>(
        &self,
        call: impl Future<Output = wasmtime::Result<T>>,
        asker: &mut dyn Asker,
    ) -> wasmtime::Result<T> {
        let mut call = pin!(call);
        loop {
            if let Poll::Ready(result) = call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return result;
            }
            if self.wasi_calls.load(Ordering::Relaxed) > MAX_WASI_CALLS {
                return Err(Fault::Forbidden("made more than 100,000 WASI calls").into());
            }
            asker.keep_going()?;
            self.supply(asker)?;
        }
    }

    fn supply(&self, asker: &mut dyn Asker) -> Result<(), Fault> {
        let Supplied { wanted, by_name, missing } = &mut *self.supplied();
        let is_new = |name: &String| name.len() <= MAX_NAME_BYTES && !by_name.contains_key(name);
        let Some(name) = wanted.take().filter(is_new) else { return Ok(()) };
        let source = asker.source(&name)?;
        *missing += usize::from(source.is_none());
        if *missing > MAX_MISSING_SOURCES {
            return Err(Fault::Forbidden("asked for more than 10,000 sources that are not there"));
        }
        by_name.insert(name, source);
        Ok(())
    }

    /// Called from within the call.
    pub(crate) async fn source(&self, name: &str) -> Option<Arc<[u8]>> {
        self.supplied().wanted = Some(name.to_owned());
        pause().await;
        self.supplied().by_name.get(name).cloned().flatten()
    }

    fn supplied(&self) -> MutexGuard<'_, Supplied> {
        self.sources.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Gives [`Exchange::drive`] a turn.
pub(crate) async fn pause() {
    let mut has_paused = false;
    poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}
