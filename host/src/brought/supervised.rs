//! An embedder's code cannot be killed, so it works away from the run's thread, and the run stops waiting for it.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::task::Poll;
use std::time::{Duration, Instant};

use mendgate_engine::{
    AsyncBench, Bench, BenchCall, Cancel, Change, Clock, Fault, Proposal, RepairRequest, Repairer, Review,
    ReviewRequest, Reviewer, codes,
};
use tokio::sync::mpsc::UnboundedSender;

use crate::async_repairer::{Answer, BoxedRepairer, Task, poll_attempt};
use crate::panics::catching;
use crate::sync::{CancelOnDrop, POLL, spawn};

/// How long a repairer that was told to stop has to hand in its work: a tenth of its time, within these bounds.
const GRACE: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));

pub(crate) enum Worker {
    OnAThread(Arc<dyn Repairer>),
    /// With the way to the executor that awaits the run.
    Async(Arc<dyn BoxedRepairer>, UnboundedSender<Task>),
}

pub(crate) struct Supervised {
    pub worker: Worker,
    /// The run's, which stands still while a trial waits its turn.
    pub clock: Arc<dyn Clock>,
}

enum Message {
    Call(BenchCall),
    Answer(Box<Answer>),
}

impl Supervised {
    /// Starts an attempt, which is told to stop by `stop`, and given up by `abandon`.
    fn start(
        &self,
        request: RepairRequest,
        bench: &dyn Bench,
        stop: Cancel,
        abandon: Cancel,
    ) -> Result<Receiver<Message>, Fault> {
        let (calls, messages) = channel();
        let answers = calls.clone();
        let reply = move |answer| drop(answers.send(Message::Answer(Box::new(answer))));
        let send = move |call| drop(calls.send(Message::Call(call)));
        let bench = AsyncBench::new(bench.checkpoint(), bench.redactor(), stop, send);
        match &self.worker {
            Worker::OnAThread(repairer) => {
                let repairer = repairer.clone();
                spawn("repairer", move || {
                    reply(
                        catching("the repairer", || repairer.repair(&request, &mut bench.blocking()))
                            .flatten(),
                    );
                })?;
            }
            Worker::Async(repairer, executor) => {
                let repairer = repairer.clone();
                let task = async move {
                    let (mut attempt, mut abandoned) =
                        (repairer.repair(request, bench), pin!(abandon.cancelled()));
                    let first = poll_fn(|context| match abandoned.as_mut().poll(context) {
                        Poll::Ready(()) => Poll::Ready(Err(Fault::cancelled())),
                        Poll::Pending => poll_attempt(attempt.as_mut(), context),
                    });
                    reply(first.await);
                };
                executor.send(Box::pin(task)).map_err(|_| Fault::cancelled())?;
            }
        }
        Ok(messages)
    }
}

impl Repairer for Supervised {
    fn describe(&self) -> String {
        match &self.worker {
            Worker::OnAThread(repairer) => repairer.describe(),
            Worker::Async(repairer, _) => repairer.describe(),
        }
    }

    fn can_work_side_by_side(&self) -> bool {
        match &self.worker {
            Worker::OnAThread(repairer) => repairer.can_work_side_by_side(),
            Worker::Async(repairer, _) => repairer.can_work_side_by_side(),
        }
    }

    fn follows_the_contract(&self) -> bool {
        matches!(&self.worker, Worker::OnAThread(repairer) if repairer.follows_the_contract())
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Answer {
        let (began, limit) = (self.clock.now(), Duration::from_millis(request.time_limit_ms));
        let (of_run, abandon) = (bench.cancel(), Cancel::default());
        let stop = of_run.child();
        let _at_the_end = [CancelOnDrop::new(stop.clone()), CancelOnDrop::new(abandon.clone())];
        let messages = self.start(request.clone(), bench, stop.clone(), abandon)?;
        let mut stopped_at = None;
        loop {
            match messages.recv_timeout(POLL) {
                Ok(Message::Call(call)) if call.is_trial && stop.is_cancelled() => {}
                Ok(Message::Call(call)) => (call.make)(bench),
                Ok(Message::Answer(answer)) => match *answer {
                    Err(fault) if fault.code == codes::CANCELLED && stop.is_cancelled() => break,
                    answer => return answer,
                },
                Err(std::sync::mpsc::RecvTimeoutError::Disconnected) => return Err(Fault::cancelled()),
                Err(std::sync::mpsc::RecvTimeoutError::Timeout) => {}
            }
            if self.clock.now().saturating_sub(began) >= limit {
                stop.cancel();
            }
            let grace = if of_run.is_cancelled() { GRACE.0 } else { (limit / 10).clamp(GRACE.0, GRACE.1) };
            if stop.is_cancelled() && stopped_at.get_or_insert_with(Instant::now).elapsed() >= grace {
                break;
            }
        }
        if of_run.is_cancelled() {
            return Err(Fault::cancelled());
        }
        let mut nothing = Proposal::default();
        nothing.reply.remarks = Some(format!("It gave no answer within its time limit of {limit:?}."));
        Ok(nothing)
    }
}

pub(crate) struct TimedReviewer {
    pub reviewer: Arc<dyn Reviewer>,
    pub cancel: Cancel,
}

impl Reviewer for TimedReviewer {
    fn review(&self, request: &ReviewRequest, change: &Change) -> Result<Review, Fault> {
        let (began, limit) = (Instant::now(), Duration::from_millis(request.time_limit_ms));
        let (reviewer, request, change) = (self.reviewer.clone(), request.clone(), change.clone());
        let (reply, answer) = channel();
        spawn("reviewer", move || {
            drop(reply.send(catching("the reviewer", || reviewer.review(&request, &change)).flatten()));
        })?;
        loop {
            if let Ok(review) = answer.recv_timeout(POLL) {
                return review;
            }
            if self.cancel.is_cancelled() {
                return Err(Fault::cancelled());
            }
            if began.elapsed() >= limit {
                let message = format!("the reviewer gave no answer within {limit:?}; resume with more time");
                return Err(Fault::new(codes::REPAIRER_SETUP, message));
            }
        }
    }
}
