//! The limit on how many gates run at once, and a clock that does not charge a run for waiting under it.

use std::num::NonZeroUsize;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use mendgate_engine::{Cancel, Change, Clock, Fault, Gate, GateRequest, GateRun, GateRunner, Overlap};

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

/// One run's time. It stands still while a gate of the run waits its turn and none runs.
pub(crate) struct WorkClock(Mutex<Gates>);

struct Gates {
    waiting: usize,
    running: usize,
    /// The run's time at the moment when the counts last changed.
    worked: Duration,
    changed: Instant,
}

impl Gates {
    fn now(&self) -> Duration {
        let is_queueing = self.waiting > 0 && self.running == 0;
        if is_queueing { self.worked } else { self.worked + self.changed.elapsed() }
    }
}

type Counter = fn(&mut Gates) -> &mut usize;

/// One gate among those that wait, or that run.
struct Counted<'a>(&'a WorkClock, Counter);

impl WorkClock {
    fn count(&self, counter: Counter) -> Counted<'_> {
        self.change(|gates| *counter(gates) += 1);
        Counted(self, counter)
    }

    fn change(&self, change: impl FnOnce(&mut Gates)) {
        let mut gates = lock(&self.0);
        (gates.worked, gates.changed) = (gates.now(), Instant::now());
        change(&mut gates);
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.change(|gates| *self.1(gates) -= 1);
    }
}

impl Default for WorkClock {
    fn default() -> Self {
        Self(Mutex::new(Gates { waiting: 0, running: 0, worked: Duration::ZERO, changed: Instant::now() }))
    }
}

impl Clock for WorkClock {
    fn now(&self) -> Duration {
        lock(&self.0).now()
    }

    fn timestamp(&self) -> Option<String> {
        Some(format!("{:.3}", jiff::Timestamp::now()))
    }
}

/// A gate runner that waits its turn.
pub(crate) struct Limited {
    gates: Arc<dyn GateRunner>,
    limiter: Arc<Limiter>,
    clock: Arc<WorkClock>,
}

impl Limited {
    pub fn new(gates: Arc<dyn GateRunner>, limiter: Arc<Limiter>, clock: Arc<WorkClock>) -> Self {
        Self { gates, limiter, clock }
    }
}

impl GateRunner for Limited {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let waiting = self.clock.count(|gates| &mut gates.waiting);
        let _permit = self.limiter.acquire(request.cancel)?;
        let _running = self.clock.count(|gates| &mut gates.running);
        drop(waiting);
        self.gates.run(request)
    }

    fn overlap(&self, gate: &Gate, change: &Change) -> Overlap {
        self.gates.overlap(gate, change)
    }

    fn why_no_probes(&self) -> Option<String> {
        self.gates.why_no_probes()
    }
}
