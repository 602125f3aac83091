//! The count of this process's open journals, so that a program can put off its end until they are closed.

use std::sync::{Condvar, Mutex, PoisonError};

static OPEN: Mutex<usize> = Mutex::new(0);
static CLOSED: Condvar = Condvar::new();

/// Held for as long as a project may be half written.
#[derive(Debug)]
pub(crate) struct Writing(());

impl Writing {
    pub fn begin() -> Self {
        *OPEN.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        Self(())
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        *OPEN.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        CLOSED.notify_all();
    }
}

/// For a process that is about to end: waits until every `apply` is whole and every stage in place is closed.
/// A thread that would begin another, or that calls this again, then waits for ever.
pub fn finish_writing() {
    let open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    std::mem::forget(CLOSED.wait_while(open, |open| *open > 0));
}
