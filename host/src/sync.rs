//! What the threads of a host share: locks, and how a wait notices that it was cancelled.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mendgate_engine::{Cancel, Fault, codes};

/// How often a run that waits checks whether it was cancelled.
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// Locks `mutex` even if it is poisoned, so that a panic in one run does not stop the host's other runs.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A policy call needs 1 MiB, and the rest is for parsing deeply nested source.
const STACK_BYTES: usize = 8 << 20;

/// Starts a thread that nobody joins, inside the current span. `what` is the part of a run that it is for.
pub(crate) fn spawn(what: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Fault> {
    let span = tracing::Span::current();
    let thread = std::thread::Builder::new().name(format!("mendgate-{what}")).stack_size(STACK_BYTES);
    let started = thread.spawn(move || span.in_scope(work));
    started
        .map(drop)
        .map_err(|error| Fault::new(codes::THREAD, format!("cannot start a thread for the {what}: {error}")))
}

pub(crate) struct CancelOnDrop(Cancel);

impl CancelOnDrop {
    pub fn new(cancel: Cancel) -> Self {
        Self(cancel)
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// `cancel` as the sandbox takes it.
pub(crate) fn for_the_sandbox(cancel: &Cancel) -> mendgate_sandbox::Cancel {
    let cancel = cancel.clone();
    mendgate_sandbox::Cancel::following(move || cancel.is_cancelled())
}
