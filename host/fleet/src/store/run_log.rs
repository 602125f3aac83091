//! One run's events and blobs, and which worker may add to them.
//!
//! Batches are numbered, and the store makes each only once. So whoever writes the next number has the run, and a worker
//! that takes a run over does that first, with an empty batch. The one before it then finds its next number taken.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use mendgate::Fault;
use mendgate::engine::{Event, Record, Step, Store, codes};
use object_store::path::Path;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use super::{Bucket, folder_of};
use crate::job::Job;

const FORMAT: u32 = 1;
const TAKEN_OVER: &str = "another worker has taken this run over";

/// A worker's right to a run. A later one is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Claim {
    /// When the workflow began, by the server's clock. A repair that failed can be submitted again.
    submitted_ms: u64,
    pub step: u32,
    pub attempt: u32,
}

impl Claim {
    pub fn first(submitted: SystemTime) -> Self {
        let since = submitted.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self { submitted_ms: since.as_millis().try_into().unwrap_or(u64::MAX), step: 0, attempt: 0 }
    }
}

impl std::fmt::Display for Claim {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}-{}-{}", self.submitted_ms, self.step, self.attempt)
    }
}

#[derive(Serialize, Deserialize)]
struct Batch {
    format: u32,
    claim: Claim,
    events: Vec<Record>,
}

pub struct RunLog {
    bucket: Bucket,
    folder: String,
    claim: Claim,
    runtime: Handle,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    records: Vec<Record>,
    /// How many of those are in the store, and in how many batches.
    stored: usize,
    batches: u32,
    last_writer: Option<Claim>,
    blobs: HashMap<String, Vec<u8>>,
    unstored_blobs: Vec<String>,
}

impl RunLog {
    /// Reads the run of `job`, which may have no events yet, and shuts out any worker that may still be at work on it.
    pub async fn claim(bucket: &Bucket, job: &Job, claim: Claim) -> Result<Self> {
        let (bucket, folder, runtime) = (bucket.clone(), folder_of(job), Handle::current());
        let log = Self { bucket, folder, claim, runtime, kept: Mutex::default() };
        loop {
            log.read_on().await?;
            // A workflow that was cancelled or terminated may have left a worker behind, even on a run that had stopped.
            let last_writer = log.kept().last_writer;
            let is_at_rest =
                last_writer.is_none_or(|last| last.submitted_ms == claim.submitted_ms && log.has_ended());
            // Without a rival there is nobody to shut out, and a write that is made only once is slow.
            if (claim.attempt == 1 && is_at_rest) || log.write_batch().await? {
                return Ok(log);
            }
        }
    }

    /// The events that are in the store.
    pub fn records(&self) -> Vec<Record> {
        let kept = self.kept();
        kept.records[..kept.stored].to_vec()
    }

    /// Whether the last that the run did was to end, or to wait.
    pub fn has_ended(&self) -> bool {
        let kept = self.kept();
        kept.records[..kept.stored]
            .last()
            .is_some_and(|last| matches!(last.event, Event::Finished(_) | Event::Noted { .. }))
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_batch(&self) -> Path {
        format!("{}/events/{:06}.json", self.folder, self.kept().batches + 1).into()
    }

    fn blob(&self, digest: &str) -> Path {
        Path::from(format!("{}/blobs", self.folder)).join(digest)
    }

    async fn read_on(&self) -> Result<()> {
        while let Some(bytes) = self.bucket.get(&self.next_batch()).await? {
            let batch: Batch = serde_json::from_slice(&bytes)
                .with_context(|| format!("{} is damaged", self.next_batch()))?;
            ensure!(
                batch.format == FORMAT,
                "a later release wrote {}; upgrade this worker",
                self.next_batch()
            );
            ensure!(batch.claim < self.claim, TAKEN_OVER);
            let mut kept = self.kept();
            kept.records.extend(batch.events);
            kept.last_writer = Some(batch.claim);
            (kept.stored, kept.batches) = (kept.records.len(), kept.batches + 1);
        }
        Ok(())
    }

    /// Stores what is not stored yet: the blobs, and then the events that name them. Gives `false` if another worker
    /// wrote that batch first.
    async fn write_batch(&self) -> Result<bool> {
        let (blobs, events) = {
            let kept = self.kept();
            let blobs =
                kept.unstored_blobs.iter().map(|digest| (self.blob(digest), kept.blobs[digest].clone()));
            (blobs.collect(), kept.records[kept.stored..].to_vec())
        };
        self.bucket.put_all(blobs).await?;
        let (path, bytes) =
            (self.next_batch(), serde_json::to_vec(&Batch { format: FORMAT, claim: self.claim, events })?);
        // If the store's answer was lost, the client asks again and is told that our own batch is in the way.
        let is_ours =
            self.bucket.create(&path, bytes.clone()).await? || self.bucket.get(&path).await? == Some(bytes);
        if is_ours {
            let mut kept = self.kept();
            (kept.stored, kept.batches) = (kept.records.len(), kept.batches + 1);
            kept.unstored_blobs.clear();
        }
        Ok(is_ours)
    }

    async fn keep(&self, event: &Event) -> Result<()> {
        match event {
            // These stand for money or a verdict. Losing any other means running a gate again, or, for a person's
            // decision, taking it again from the workflow.
            Event::Proposed { .. } | Event::Finished(_) | Event::Noted { .. } => {
                ensure!(self.write_batch().await?, TAKEN_OVER)
            }
            // A repairer is about to be paid, which is wasted if the run is no longer ours.
            Event::StepStarted { step: Step::Repair | Step::Draft | Step::Tests | Step::Review, .. } => {
                ensure!(self.bucket.get(&self.next_batch()).await?.is_none(), TAKEN_OVER);
            }
            _ => {}
        }
        Ok(())
    }
}

fn fault(error: anyhow::Error) -> Fault {
    Fault::new(codes::STORE, format!("{error:#}"))
}

/// The run's thread calls these, and waits for the worker's runtime.
impl Store for RunLog {
    fn append(&self, record: &Record) -> Result<(), Fault> {
        self.kept().records.push(record.clone());
        self.runtime
            .block_on(self.keep(&record.event))
            .map_err(fault)
            .inspect_err(|_| drop(self.kept().records.pop()))
    }

    fn put(&self, digest: &str, bytes: &[u8]) -> Result<(), Fault> {
        let mut kept = self.kept();
        if !kept.blobs.contains_key(digest) {
            kept.blobs.insert(digest.to_owned(), bytes.to_vec());
            kept.unstored_blobs.push(digest.to_owned());
        }
        Ok(())
    }

    fn get(&self, digest: &str) -> Result<Vec<u8>, Fault> {
        if let Some(bytes) = self.kept().blobs.get(digest) {
            return Ok(bytes.clone());
        }
        let found = self.runtime.block_on(self.bucket.get(&self.blob(digest)));
        let bytes = found
            .and_then(|found| found.with_context(|| format!("the store lacks {}", self.blob(digest))))
            .map_err(fault)?;
        self.kept().blobs.insert(digest.to_owned(), bytes.clone());
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn event(seq: u64, mut fields: serde_json::Value) -> Record {
        fields
            .as_object_mut()
            .unwrap()
            .extend(json!({"schema": 1, "seq": seq, "elapsed_ms": 0}).as_object().unwrap().clone());
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_worker_that_was_thought_dead_can_neither_write_nor_pay() {
        let (dir, runtime) = (tempfile::tempdir().unwrap(), tokio::runtime::Runtime::new().unwrap());
        let (bucket, job) = (
            Bucket::open(dir.path().to_str().unwrap()).unwrap(),
            Job { tenant: "t".into(), ..Job::default() },
        );
        let claim = |attempt| {
            runtime.block_on(RunLog::claim(&bucket, &job, Claim { submitted_ms: 1, step: 1, attempt }))
        };
        let end = |seq| event(seq, json!({"event": "finished", "status": "error"}));
        let step =
            |seq, step: &str| event(seq, json!({"event": "step_started", "step": step, "iteration": 1}));

        let first = claim(1).unwrap();
        first.put("kept", b"paid for").unwrap();
        first.append(&end(0)).unwrap();
        first.append(&step(1, "check")).unwrap();
        let second = claim(2).unwrap();
        assert_eq!((second.records(), second.get("kept").unwrap()), (vec![end(0)], b"paid for".to_vec()));

        assert_eq!(first.append(&step(2, "repair")).unwrap_err().message, TAKEN_OVER);
        assert_eq!(first.append(&end(2)).unwrap_err().message, TAKEN_OVER);
        assert_eq!(claim(1).err().unwrap().to_string(), TAKEN_OVER);
        second.append(&end(1)).unwrap();
        assert_eq!(claim(3).unwrap().records(), [end(0), end(1)]);

        let taking_a_decision = runtime
            .block_on(RunLog::claim(&bucket, &job, Claim { submitted_ms: 1, step: 2, attempt: 1 }))
            .unwrap();
        runtime
            .block_on(RunLog::claim(&bucket, &job, Claim { submitted_ms: 2, step: 1, attempt: 1 }))
            .unwrap();
        assert_eq!(taking_a_decision.append(&end(2)).unwrap_err().message, TAKEN_OVER);
    }
}
