//! A repairer that is a future, and running its attempts on the executor that awaits the run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

use mendgate_engine::{AsyncBench, Fault, Proposal, RepairRequest};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::panics::panic_fault;

/// Proposes diffs without blocking. Its futures are polled by the future of [`Host::run`](crate::Host::run), so they
/// can use whatever that executor offers, such as its timers and sockets.
pub trait AsyncRepairer: Send + Sync + 'static {
    /// What the plan says about it, in a line.
    fn describe(&self) -> String {
        "the host's own repairer".to_owned()
    }

    /// Whether several attempts may be under way at once, each for another candidate.
    fn can_work_side_by_side(&self) -> bool {
        false
    }

    /// Makes one attempt. A `Fault` means that it could not try, and costs no attempt. The future is dropped if it has
    /// not ended soon after [`AsyncBench::cancel`] is set.
    fn repair(
        &self,
        request: RepairRequest,
        bench: AsyncBench,
    ) -> impl Future<Output = Result<Proposal, Fault>> + Send;
}

pub(crate) type Answer = Result<Proposal, Fault>;

/// The same trait in a form that can stand behind `dyn`.
pub(crate) trait BoxedRepairer: Send + Sync {
    fn describe(&self) -> String;
    fn can_work_side_by_side(&self) -> bool;
    fn repair(
        &self,
        request: RepairRequest,
        bench: AsyncBench,
    ) -> Pin<Box<dyn Future<Output = Answer> + Send + '_>>;
}

impl<R: AsyncRepairer> BoxedRepairer for R {
    fn describe(&self) -> String {
        AsyncRepairer::describe(self)
    }

    fn can_work_side_by_side(&self) -> bool {
        AsyncRepairer::can_work_side_by_side(self)
    }

    fn repair(
        &self,
        request: RepairRequest,
        bench: AsyncBench,
    ) -> Pin<Box<dyn Future<Output = Answer> + Send + '_>> {
        Box::pin(async move { AsyncRepairer::repair(self, request, bench).await })
    }
}

/// Polls an attempt, and turns its panic into its answer.
pub(crate) fn poll_attempt(
    attempt: Pin<&mut (dyn Future<Output = Answer> + Send)>,
    context: &mut Context<'_>,
) -> Poll<Answer> {
    catch_unwind(AssertUnwindSafe(|| attempt.poll(context)))
        .unwrap_or_else(|panic| Poll::Ready(Err(panic_fault("the repairer", &*panic))))
}

pub(crate) type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

/// The futures that a run's thread has handed to the caller's executor.
pub(crate) struct Tasks {
    arriving: UnboundedReceiver<Task>,
    under_way: Vec<Task>,
}

impl Tasks {
    pub fn new() -> (UnboundedSender<Task>, Self) {
        let (send, arriving) = unbounded_channel();
        (send, Self { arriving, under_way: Vec::new() })
    }

    pub fn poll(&mut self, context: &mut Context<'_>) {
        while let Poll::Ready(Some(task)) = self.arriving.poll_recv(context) {
            self.under_way.push(task);
        }
        self.under_way.retain_mut(|task| task.as_mut().poll(context).is_pending());
    }
}
