//! A project, a gate runner, a clock and a repairer made of values.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use crate::*;

pub type Files = BTreeMap<String, String>;

static POLICIES: LazyLock<Policies> =
    LazyLock::new(|| Policies::defaults(&Runtime::new(None).unwrap()).unwrap());

/// Reads `t1=bad s1=good`. A name with a slash or a dot is a path of its own.
pub fn files(words: &str) -> Files {
    let path = |name: &str| if name.contains(['/', '.']) { name.to_owned() } else { format!("src/{name}") };
    words
        .split_whitespace()
        .map(|word| word.split_once('=').unwrap())
        .map(|(name, word)| (path(name), word.to_owned()))
        .collect()
}

/// The word is tagged, so that the same edit to two files does not read as one rename.
fn entry(path: &str, word: &str) -> Entry {
    Entry::file(format!("{word}_{}", path.replace(['/', '.'], "_")))
}

pub struct Sim {
    pub baseline: Files,
    /// What the repairer writes, attempt by attempt.
    pub edits: Mutex<VecDeque<Files>>,
    pub repairs: AtomicU64,
    pub millis: AtomicU64,
    pub random: AtomicU64,
    pub store: MemoryStore,
    /// The store fails once it holds this many events, as if the process had been killed there.
    pub killed_at: AtomicU64,
}

impl Sim {
    pub fn new(baseline: Files, edits: Vec<Files>, seed: u64) -> Arc<Self> {
        let (edits, zero) = (Mutex::new(edits.into()), || AtomicU64::new(0));
        Arc::new(Self {
            baseline,
            edits,
            repairs: zero(),
            millis: zero(),
            random: seed.into(),
            store: MemoryStore::default(),
            killed_at: u64::MAX.into(),
        })
    }

    pub fn world(self: &Arc<Self>) -> World {
        let clock = Arc::clone(self);
        let clock = Arc::new(move || Duration::from_millis(clock.millis.load(Ordering::SeqCst)));
        let mut world = World::new(self.clone(), self.clone(), clock, POLICIES.clone());
        world.store = self.clone();
        world.repairer = Some(self.clone());
        world
    }

    /// A number below `bound`, from a linear congruential generator.
    pub fn roll(&self, bound: u64) -> u64 {
        let next = self
            .random
            .load(Ordering::SeqCst)
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        self.random.store(next, Ordering::SeqCst);
        (next >> 33) % bound
    }

    pub fn change(&self, edit: &Files) -> Change {
        let mut change = Change::default();
        edit.iter().for_each(|(path, word)| {
            change.set(path, self.baseline.get(path).map(|word| entry(path, word)), Some(entry(path, word)))
        });
        change
    }

    pub fn tree(&self, change: &Change) -> Files {
        let changed = change.files().map(|(path, file)| {
            (
                path.to_owned(),
                String::from_utf8_lossy(&file.after.as_ref().unwrap().bytes)
                    .split('_')
                    .next()
                    .unwrap()
                    .to_owned(),
            )
        });
        self.baseline.clone().into_iter().chain(changed).collect()
    }
}

pub fn task(mode: Mode) -> Task {
    let mut task = Task::new(
        mode,
        Contract::from_yaml("loop.yaml", b"{target: target, suite: suite, protected_scope: vendor/}")
            .unwrap(),
    );
    task.approved = true;
    task
}

impl Workspace for Sim {
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        Ok(self.baseline.get(path).map(|word| entry(path, word)))
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        Ok(self.baseline.keys().cloned().collect())
    }
}

impl GateRunner for Sim {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let (mut tests, mut ended_by) = (Vec::new(), None);
        for (path, word) in self.tree(request.change) {
            let Some(name) =
                path.strip_prefix("src/").filter(|name| !request.gate.is_target() || name.starts_with('t'))
            else {
                continue;
            };
            if !request.only.is_empty() && request.only.iter().all(|test| test.id != name) {
                continue;
            }
            let outcome = match word.as_str() {
                "good" | "fine" => TestOutcome::Passed,
                "flaky" if self.roll(2) == 0 => TestOutcome::Passed,
                "sociable" if request.only.is_empty() => TestOutcome::Passed,
                "skip" => TestOutcome::Skipped,
                "gone" => continue,
                "exit0" | "crash" | "hang" | "mute" => {
                    ended_by = Some(word);
                    break;
                }
                _ => TestOutcome::Failed,
            };
            tests.push(TestResult::new(name, outcome));
        }
        let mut run = GateRun::with_tests("sim", tests, "AssertionError\n");
        (run.complete, run.narrowed, run.duration_ms) = (ended_by.is_none(), !request.only.is_empty(), 1000);
        match ended_by.as_deref() {
            Some("exit0") => run.exit_code = Some(0),
            Some("crash") => run.exit_code = Some(139),
            Some("mute") => run = GateRun::exited(0, ""),
            Some(_) => run.duration_ms = u64::MAX,
            None => {}
        }
        let timeout = u64::try_from(request.timeout.as_millis()).unwrap();
        if run.duration_ms > timeout {
            (run.exit_code, run.limit, run.duration_ms) = (None, Some("time".to_owned()), timeout);
        }
        self.millis.fetch_add(run.duration_ms, Ordering::SeqCst);
        Ok(run)
    }
}

impl Repairer for Sim {
    fn repair(&self, request: &RepairRequest, _: &mut dyn Bench) -> Result<Proposal, Fault> {
        self.repairs.fetch_add(1, Ordering::SeqCst);
        let edits = self.edits.lock().unwrap();
        Ok(edits.get(request.iteration as usize - 1).map(|edit| self.change(edit)).unwrap_or_default().into())
    }
}

impl Store for Sim {
    fn append(&self, record: &Record) -> Result<(), Fault> {
        if record.seq >= self.killed_at.load(Ordering::SeqCst) {
            Err(Fault::new("killed", "killed"))
        } else {
            self.store.append(record)
        }
    }

    fn put(&self, digest: &str, bytes: &[u8]) -> Result<(), Fault> {
        self.store.put(digest, bytes)
    }

    fn get(&self, digest: &str) -> Result<Vec<u8>, Fault> {
        self.store.get(digest)
    }
}
