//! A bench for a repairer that works away from the run's thread. What it asks is done on that thread.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;

use crate::run::activity_line;
use crate::{Bench, Cancel, Change, Entry, Fault, GateRun, Redactor};

/// One question to the real bench. Dropping it tells the repairer that the attempt is over.
#[doc(hidden)]
pub struct BenchCall {
    /// Whether it runs a gate.
    pub is_trial: bool,
    pub make: Job,
}

pub(crate) type Job = Box<dyn FnOnce(&mut dyn Bench) + Send>;

/// A [`Bench`] that can be moved to any thread or task, and awaited. Each method does what the trait's does.
#[derive(Clone)]
pub struct AsyncBench {
    checkpoint: Arc<Change>,
    redactor: Redactor,
    cancel: Cancel,
    send: Arc<dyn Fn(BenchCall) + Send + Sync>,
}

impl AsyncBench {
    #[doc(hidden)]
    pub fn new(
        checkpoint: &Change,
        redactor: &Redactor,
        cancel: Cancel,
        send: impl Fn(BenchCall) + Send + Sync + 'static,
    ) -> Self {
        Self {
            checkpoint: Arc::new(checkpoint.clone()),
            redactor: redactor.clone(),
            cancel,
            send: Arc::new(send),
        }
    }

    /// The same bench for a thread that may block.
    pub fn blocking(self) -> impl Bench + Send {
        Blocking(self)
    }

    /// The best change so far, against the baseline.
    pub fn checkpoint(&self) -> &Change {
        &self.checkpoint
    }

    /// A file of the tree, by its path from the project's root.
    pub async fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        let path = path.to_owned();
        self.ask(false, move |bench| bench.read(&path)).await.ok_or_else(Fault::cancelled)?
    }

    /// Every file of the tree that is not ignored.
    pub async fn files(&self) -> Result<Vec<String>, Fault> {
        self.ask(false, |bench| bench.files()).await.ok_or_else(Fault::cancelled)?
    }

    /// Whether the scope lets `path` change.
    pub async fn may_change(&self, path: &str) -> bool {
        let path = path.to_owned();
        self.ask(false, move |bench| bench.may_change(&path)).await.unwrap_or(false)
    }

    /// Runs the failing tests on the tree plus `edit`. `None` means that no more trials are allowed.
    pub async fn try_target(
        &self,
        edit: &Change,
        timeout: Option<Duration>,
    ) -> Result<Option<GateRun>, Fault> {
        let edit = edit.clone();
        self.ask(true, move |bench| bench.try_target(&edit, timeout)).await.unwrap_or(Ok(None))
    }

    /// Whether `edit` breaks nothing that passed on the baseline.
    pub async fn breaks_nothing(&self, edit: &Change) -> Result<Option<bool>, Fault> {
        let edit = edit.clone();
        self.ask(true, move |bench| bench.breaks_nothing(&edit)).await.unwrap_or(Ok(None))
    }

    /// Masks secrets in text that is about to leave the machine.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Set once the run is cancelled, or the attempt's time is spent.
    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    /// Tells the run's listeners what the repairer is doing.
    pub fn show(&self, activity: &str) {
        // No answer is awaited: the run's thread may be busy with another candidate's trial.
        let activity = activity_line(&self.redactor, activity);
        (self.send)(BenchCall { is_trial: false, make: Box::new(move |bench| bench.show(&activity)) });
    }

    /// `None` if the run does not answer, since the attempt is over.
    async fn ask<T: Send + 'static>(
        &self,
        is_trial: bool,
        question: impl FnOnce(&mut dyn Bench) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        (self.send)(BenchCall { is_trial, make: Box::new(move |bench| drop(reply.send(question(bench)))) });
        answer.await.ok()
    }
}

impl std::fmt::Debug for AsyncBench {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("AsyncBench").finish_non_exhaustive()
    }
}

struct Blocking(AsyncBench);

impl Bench for Blocking {
    fn checkpoint(&self) -> &Change {
        self.0.checkpoint()
    }

    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        pollster::block_on(self.0.read(path))
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        pollster::block_on(self.0.files())
    }

    fn may_change(&self, path: &str) -> bool {
        pollster::block_on(self.0.may_change(path))
    }

    fn try_target(&mut self, edit: &Change, timeout: Option<Duration>) -> Result<Option<GateRun>, Fault> {
        pollster::block_on(self.0.try_target(edit, timeout))
    }

    fn breaks_nothing(&mut self, edit: &Change) -> Result<Option<bool>, Fault> {
        pollster::block_on(self.0.breaks_nothing(edit))
    }

    fn redactor(&self) -> &Redactor {
        self.0.redactor()
    }

    fn cancel(&self) -> Cancel {
        self.0.cancel.clone()
    }

    fn show(&self, activity: &str) {
        self.0.show(activity);
    }
}
