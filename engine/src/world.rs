//! The few interfaces through which the engine reaches the world.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::{
    Cancel, Change, Entry, Gate, GateRun, Policies, Record, Redactor, Repairer, Reviewer, RunState,
    TestResult, codes,
};

/// The host could not do what the engine asked. The run ends with status `error`, and can be resumed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Fault {
    /// A stable name for the kind of fault, such as `repairer-setup`.
    pub code: String,
    /// The cause and, where there is one, the next step.
    pub message: String,
    /// Whether the fault is in what was asked for, which makes the status `invalid`.
    pub bad_input: bool,
}

impl Fault {
    /// A fault with this code and message.
    pub fn new(code: impl Into<String>, message: impl ToString) -> Self {
        Self { code: code.into(), message: message.to_string(), bad_input: false }
    }

    /// A fault in what was asked for.
    pub fn invalid(code: impl Into<String>, message: impl ToString) -> Self {
        Self { bad_input: true, ..Self::new(code, message) }
    }

    /// The run was cancelled.
    pub fn cancelled() -> Self {
        Self::new(codes::CANCELLED, "the run was cancelled; `resume` goes on from here")
    }
}

impl From<crate::ContractError> for Fault {
    fn from(error: crate::ContractError) -> Self {
        Self::invalid(codes::BAD_CONTRACT, error)
    }
}

/// The baseline's files. Paths are relative to the project's root, with `/` between their parts.
pub trait Workspace: Send + Sync {
    /// A file, or `None` if the baseline has none there.
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault>;

    /// Every file that is not ignored.
    fn files(&self) -> Result<Vec<String>, Fault>;

    /// Whether gates see a file at `path` that is no part of the baseline.
    fn is_ignored_file(&self, _path: &str) -> bool {
        false
    }

    /// Files that someone else changed while the run was at work. Any makes its evidence void.
    fn moved(&self) -> Result<Vec<String>, Fault> {
        Ok(Vec::new())
    }
}

/// One gate to run on one tree.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GateRequest<'a> {
    /// The gate.
    pub gate: &'a Gate,
    /// The tree is the baseline with this change.
    pub change: &'a Change,
    /// Commands to run on a tree before its first gate. If one fails, that is the gate's result.
    pub setup: &'a [Gate],
    /// If not empty, only these tests matter; a build error stands for all of its file. Running more is always right.
    pub only: &'a [TestResult],
    /// Code of which the run should say, in [`GateRun::lines`], what did not run. Saying nothing is always right.
    pub watch: &'a [crate::ChangedCode],
    /// Given if the tree's tests have probes in them, whose [notes](GateRun::notes) are wanted. It stands in for what
    /// a process would draw at random as it starts, such as Python's hash seed. Runs whose answers are compared with
    /// each other have the same one, and another when they are asked again.
    pub probe_seed: Option<u32>,
    /// When to end the command.
    pub timeout: Duration,
    /// Below [`World::jobs`]. Gates that run at once have different lanes, and a gate has the lane of the one before
    /// it if it must see what that wrote. So a runner needs one working tree for each lane.
    pub lane: usize,
    /// Set once the result is no longer wanted. The run waits for the gate, so end it then.
    pub cancel: &'a Cancel,
}

/// Which other gates of its run a gate may run at the same time as. Of two gates, the narrower answer counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Overlap {
    /// None.
    Never,
    /// Those on other trees. The gates of one tree run in order, in one lane.
    OtherTrees,
    /// Those on its own tree too, since no gate leaves anything there for a later one.
    Always,
}

/// Runs gates. What one tree's commands write must not be seen by another's, and no stale build may run.
pub trait GateRunner: Send + Sync {
    /// Runs a gate to its end or its timeout.
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault>;

    /// Whether `gate` may run on the tree of `change` while other threads call [`run`](Self::run). It is asked only if
    /// [`World::jobs`] is above 1, and again as gates end. If the answer narrows, gates that started under the wider
    /// one are run again, one at a time.
    fn overlap(&self, _gate: &Gate, _change: &Change) -> Overlap {
        Overlap::Never
    }

    /// Why tests with [probes](GateRequest::probe_seed) are not to be run; `None` if they can be. Probes call the
    /// project's code on inputs that nobody has seen, so they need a sandbox.
    fn why_no_probes(&self) -> Option<String> {
        Some("this host's gate runner takes no probes".to_owned())
    }
}

/// Keeps one run's events, and the blobs that they name.
pub trait Store: Send + Sync {
    /// Keeps a record. The engine acts on it only after this returns.
    fn append(&self, record: &Record) -> Result<(), Fault>;

    /// Keeps `bytes` under their [`digest`](crate::digest).
    fn put(&self, digest: &str, bytes: &[u8]) -> Result<(), Fault>;

    /// The bytes kept under `digest`.
    fn get(&self, digest: &str) -> Result<Vec<u8>, Fault>;
}

/// Hears each event once it is stored.
pub trait Listener: Send + Sync {
    /// `state` already includes `record`.
    fn hear(&self, record: &Record, state: &RunState);

    /// Called before any event. Events hold commands and the names of the project's files as they are, so a listener
    /// that shows them masks them with `redactor`.
    fn mask_with(&self, _redactor: &Redactor) {}

    /// What a repairer says that it is doing, such as an agent's tool call: one short line, with secrets masked. The
    /// words are untrusted, and no part of the record.
    fn hear_activity(&self, _activity: &str) {}
}

impl<F: Fn(&Record, &RunState) + Send + Sync> Listener for F {
    fn hear(&self, record: &Record, state: &RunState) {
        self(record, state);
    }
}

/// Measures time.
pub trait Clock: Send + Sync {
    /// The time since any fixed moment.
    fn now(&self) -> Duration;

    /// The date and time in RFC 3339, for [`Record::time`]. Nothing is decided by it.
    fn timestamp(&self) -> Option<String> {
        None
    }
}

impl<F: Fn() -> Duration + Send + Sync> Clock for F {
    fn now(&self) -> Duration {
        self()
    }
}

/// All that a run can reach.
#[derive(Clone)]
#[non_exhaustive]
pub struct World {
    /// The baseline.
    pub workspace: Arc<dyn Workspace>,
    /// Runs the gates.
    pub gates: Arc<dyn GateRunner>,
    /// Measures the run's time.
    pub clock: Arc<dyn Clock>,
    /// The classifier, budget and handoff policies.
    pub policies: Policies,
    /// Keeps the events; in memory unless replaced.
    pub store: Arc<dyn Store>,
    /// Needed by `fix` and `generate`.
    pub repairer: Option<Arc<dyn Repairer>>,
    /// May reject a proven fix.
    pub reviewer: Option<Arc<dyn Reviewer>>,
    /// The project's earlier runs, for policies to read; none unless replaced.
    pub past: Option<Arc<dyn crate::Past>>,
    /// Hear the events, in order.
    pub listeners: Vec<Arc<dyn Listener>>,
    /// Applied to all that gates and repairers say.
    pub redactor: Redactor,
    /// Stops the run.
    pub cancel: Cancel,
    /// The most gates to run at once, where the runner [allows](GateRunner::overlap); 1 unless replaced.
    pub jobs: NonZeroUsize,
    /// What a new run is known by; none unless replaced.
    pub run_id: Option<String>,
}

impl World {
    /// A world with no repairer, reviewer or listener, that keeps its events in memory.
    pub fn new(
        workspace: Arc<dyn Workspace>,
        gates: Arc<dyn GateRunner>,
        clock: Arc<dyn Clock>,
        policies: Policies,
    ) -> Self {
        Self {
            workspace,
            gates,
            clock,
            policies,
            store: Arc::new(MemoryStore::default()),
            repairer: None,
            reviewer: None,
            past: None,
            listeners: Vec::new(),
            redactor: Redactor::default(),
            cancel: Cancel::default(),
            jobs: NonZeroUsize::MIN,
            run_id: None,
        }
    }
}

/// A store that lasts as long as the process.
#[derive(Debug, Default)]
pub struct MemoryStore {
    records: Mutex<Vec<Record>>,
    blobs: Mutex<HashMap<String, Vec<u8>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl MemoryStore {
    /// The records so far.
    pub fn records(&self) -> Vec<Record> {
        lock(&self.records).clone()
    }
}

impl Store for MemoryStore {
    fn append(&self, record: &Record) -> Result<(), Fault> {
        lock(&self.records).push(record.clone());
        Ok(())
    }

    fn put(&self, digest: &str, bytes: &[u8]) -> Result<(), Fault> {
        lock(&self.blobs).entry(digest.to_owned()).or_insert_with(|| bytes.to_vec());
        Ok(())
    }

    fn get(&self, digest: &str) -> Result<Vec<u8>, Fault> {
        lock(&self.blobs)
            .get(digest)
            .cloned()
            .ok_or_else(|| Fault::new(codes::STORE, format!("no blob {digest}")))
    }
}
