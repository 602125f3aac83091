//! The limit on how many gates run at once.

use std::num::NonZeroUsize;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use mendgate_engine::{Cancel, Change, Fault, Gate, GateRequest, GateRun, GateRunner, Overlap};

use crate::sync::{POLL, lock};

/// The most gates that one run has at once, whatever it asks for.
const MAX_JOBS: usize = 64;

#[derive(Debug)]
pub(crate) struct Limiter {
    most: usize,
    free: Mutex<usize>,
    freed: Condvar,
}

struct Permit<'a>(&'a Limiter);

impl Limiter {
    pub fn new(gates: usize) -> Self {
        let most = gates.max(1);
        Self { most, free: Mutex::new(most), freed: Condvar::new() }
    }

    /// How many of the jobs that a run asks for it gets. More would only wait for each other.
    pub fn jobs(&self, asked: NonZeroUsize) -> NonZeroUsize {
        NonZeroUsize::new(self.most.min(MAX_JOBS)).map_or(asked, |most| asked.min(most))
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
}

impl Limited {
    pub fn new(gates: Arc<dyn GateRunner>, limiter: Arc<Limiter>) -> Self {
        Self { gates, limiter }
    }
}

impl GateRunner for Limited {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let _permit = self.limiter.acquire(request.cancel)?;
        self.gates.run(request)
    }

    fn overlap(&self, gate: &Gate, change: &Change) -> Overlap {
        self.gates.overlap(gate, change)
    }

    fn why_no_probes(&self) -> Option<String> {
        self.gates.why_no_probes()
    }
}
