//! The limit on how many gates run at once.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use mendgate_engine::{Cancel, Fault, GateRequest, GateRun, GateRunner};

use crate::sync::{POLL, lock};

#[derive(Debug)]
pub(crate) struct Limiter {
    free: Mutex<usize>,
    freed: Condvar,
}

struct Permit<'a>(&'a Limiter);

impl Limiter {
    pub fn new(gates: usize) -> Self {
        Self { free: Mutex::new(gates.max(1)), freed: Condvar::new() }
    }

    fn acquire(&self, cancel: &Cancel) -> Result<Permit<'_>, Fault> {
        let mut free = lock(&self.free);
        while *free == 0 {
            if cancel.is_cancelled() {
                return Err(Fault::cancelled());
            }
            free = self.freed.wait_timeout(free, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        *free -= 1;
        Ok(Permit(self))
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        *lock(&self.0.free) += 1;
        self.0.freed.notify_one();
    }
}

/// A gate runner that waits its turn.
pub(crate) struct Limited {
    gates: Arc<dyn GateRunner>,
    limiter: Arc<Limiter>,
    cancel: Cancel,
}

impl Limited {
    pub fn new(gates: Arc<dyn GateRunner>, limiter: Arc<Limiter>, cancel: Cancel) -> Self {
        Self { gates, limiter, cancel }
    }
}

impl GateRunner for Limited {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let _permit = self.limiter.acquire(&self.cancel)?;
        self.gates.run(request)
    }
}
