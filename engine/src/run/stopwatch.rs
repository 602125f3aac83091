//! How long a run has been at work, and how long its current step may take.

use std::sync::Arc;
use std::time::Duration;

use crate::Clock;

pub(super) struct Stopwatch {
    clock: Arc<dyn Clock>,
    /// The clock's time at the start of this call, and the run's time before it.
    started: Duration,
    before_ms: u64,
    /// The run's time at which the current step must end.
    deadline_ms: u64,
    furthest_deadline_ms: Option<u64>,
}

impl Stopwatch {
    pub fn new(clock: Arc<dyn Clock>, before_ms: u64) -> Self {
        Self { started: clock.now(), clock, before_ms, deadline_ms: u64::MAX, furthest_deadline_ms: None }
    }

    /// Leaves out the time spent waiting for a person or a caller.
    pub fn restart(&mut self, before_ms: u64) {
        self.started = self.clock.now();
        self.before_ms = before_ms;
    }

    pub fn elapsed_ms(&self) -> u64 {
        let of_this_call = self.clock.now().saturating_sub(self.started).as_millis();
        self.before_ms.saturating_add(u64::try_from(of_this_call).unwrap_or(u64::MAX))
    }

    pub fn set_deadline(&mut self, from_now_ms: u64) {
        self.deadline_ms = self.elapsed_ms().saturating_add(from_now_ms);
        self.furthest_deadline_ms = self.furthest_deadline_ms.max(Some(self.deadline_ms));
    }

    /// The latest time that any step was allowed to run to.
    pub fn furthest_deadline_ms(&self) -> Option<u64> {
        self.furthest_deadline_ms
    }

    pub fn left_ms(&self) -> u64 {
        self.deadline_ms.saturating_sub(self.elapsed_ms())
    }
}
