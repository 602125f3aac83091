//! What the threads of a host share: locks, and how a wait notices that it was cancelled.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How often a run that waits checks whether it was cancelled.
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// Locks `mutex` even if it is poisoned, so that a panic in one run does not stop the host's other runs.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
