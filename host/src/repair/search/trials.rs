//! Trying candidates within the limits, and keeping the best.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use mendgate_diff::decode_text;
use mendgate_engine::{Bench, Change, Clock, Command, Fault, GateRun, RepairRequest, TestKind, TestResult};
use mendgate_syntax::{Analysis, Context, Parses};
use mendgate_tools::GatePlan;

use super::{Candidate, clues};

const MAX_TRIALS: usize = 1000;
/// How many more trials look for an edit that mends every failure, once one mends some.
const TRIALS_AFTER_PARTIAL: usize = 100;
/// The time for a trial while nothing is known but that the target hangs.
const TIMEOUT_AFTER_HANG: Duration = Duration::from_secs(5);

/// How many trials that ran out of time are given more, if nothing else helps.
const RETRIES: usize = 2;
const RETRY_TIMEOUT: Duration = Duration::from_secs(30);
/// How many of the latest trials say how long the next should take.
const TIMED_TRIALS: usize = 5;

/// What trials have shown, over all of a run's attempts.
#[derive(Default)]
pub(super) struct Remembered {
    /// The digests of the trees that need no other look.
    tried: HashSet<String>,
    /// The runs of other trees, such as the trace and edits that mend a part. The tests that run depend on the
    /// checkpoint, so each is kept under that one's digest and its edit's.
    runs: HashMap<(String, String), GateRun>,
    /// Those among them that have had their second, longer trial.
    retried: HashSet<(String, String)>,
}

pub(super) struct Trials<'a> {
    request: &'a RepairRequest,
    bench: &'a mut dyn Bench,
    known: &'a mut Remembered,
    /// Whether an edit that mends only some failures will do.
    takes_partial: bool,
    clock: &'a dyn Clock,
    started: Duration,
    time_limit: Duration,
    made: usize,
    most: usize,
    /// How long each trial took that built and ended by itself.
    durations: Vec<Duration>,
    timed_out: Vec<Candidate>,
    /// With the number of failures that it clears.
    best: Option<(Candidate, usize)>,
    is_solved: bool,
    is_budget_spent: bool,
}

/// How a candidate fared.
pub(super) struct Trial {
    pub run: GateRun,
    pub cleared: usize,
}

impl<'a> Trials<'a> {
    pub fn new(
        request: &'a RepairRequest,
        bench: &'a mut dyn Bench,
        known: &'a mut Remembered,
        clock: &'a dyn Clock,
        time_limit: Duration,
        takes_partial: bool,
    ) -> Self {
        Self {
            request,
            bench,
            known,
            takes_partial,
            clock,
            started: clock.now(),
            time_limit,
            made: 0,
            most: MAX_TRIALS,
            durations: Vec::new(),
            timed_out: Vec::new(),
            best: None,
            is_solved: false,
            is_budget_spent: false,
        }
    }

    pub fn bench(&self) -> &dyn Bench {
        self.bench
    }

    pub fn time_left(&self) -> Duration {
        self.time_limit.saturating_sub(self.clock.now() - self.started)
    }

    pub fn is_solved(&self) -> bool {
        self.is_solved
    }

    pub fn is_over(&self) -> bool {
        self.is_solved || self.is_budget_spent || self.made >= self.most || self.time_left().is_zero()
    }

    /// What the search took, and the limit that ended it.
    pub fn effort(&self) -> String {
        let limit = match self {
            Self { is_solved: true, .. } => "",
            Self { is_budget_spent: true, .. } => ", all that the budget allows",
            _ if self.time_left().is_zero() => ", all that its time allows",
            _ => "",
        };
        format!("{} trial{}{limit}", self.made, if self.made == 1 { "" } else { "s" })
    }

    pub fn into_best(self) -> Option<Candidate> {
        let (best, _) = self.best?;
        self.known.tried.insert(self.bench.checkpoint().then(&best.edit).digest());
        Some(best)
    }

    /// Runs the failing tests on an edit that is not meant as a fix.
    pub fn observe(&mut self, edit: &Change) -> Result<Option<GateRun>, Fault> {
        if self.is_over() {
            return Ok(None);
        }
        let key = self.key(edit);
        let mut run = self.known.runs.get(&key).cloned();
        if run.is_none() {
            run = self.bench.try_target(edit, Some(self.timeout().min(self.time_left())))?;
            self.is_budget_spent = run.is_none();
            self.made += usize::from(run.is_some());
            // One that the end of the search's own time cut short has shown nothing.
            let is_told = |run: &GateRun| run.limit.is_none() || !self.time_left().is_zero();
            if let Some(run) = run.clone().filter(is_told) {
                self.known.runs.insert(key, run);
            }
        }
        if let Some(run) = run.as_ref().filter(|run| run.limit.is_none() && !has(run, TestKind::Build)) {
            self.durations.push(Duration::from_millis(run.duration_ms));
        }
        Ok(run)
    }

    fn key(&self, edit: &Change) -> (String, String) {
        (self.bench.checkpoint().digest(), edit.digest())
    }

    /// Tries a candidate, unless it has been tried or the search is over.
    pub fn attempt(&mut self, candidate: Candidate) -> Result<Option<Trial>, Fault> {
        let tree = self.bench.checkpoint().then(&candidate.edit);
        if candidate.edit.is_empty() || self.known.tried.contains(&tree.digest()) {
            return Ok(None);
        }
        let Some(run) = self.observe(&candidate.edit)? else { return Ok(None) };
        if let Some(limit) = &run.limit {
            let may_retry =
                self.timed_out.len() < RETRIES && !self.known.retried.contains(&self.key(&candidate.edit));
            if limit == "time" && may_retry {
                self.timed_out.push(candidate);
            }
            return Ok(None);
        }
        let failing = &self.request.failing_tests;
        let cleared = cleared(failing, &run);
        let is_whole = run.is_green() && cleared >= failing.len();
        let is_better =
            is_whole || (self.takes_partial && cleared > self.best.as_ref().map_or(0, |(_, best)| *best));
        if is_better && !self.was_refused(&tree) && self.is_honest(&candidate.edit) {
            // If the budget ends before the other gates have run, the edit is still proposed, unless it is
            // partial and would displace an earlier one. The engine checks it anyway.
            let is_harmless = self.bench.breaks_nothing(&candidate.edit)?;
            self.is_budget_spent = is_harmless.is_none();
            if is_harmless.unwrap_or(is_whole || self.best.is_none()) {
                self.most = self.most.min(self.made + TRIALS_AFTER_PARTIAL);
                self.best = Some((candidate, cleared));
                self.is_solved = is_whole;
                return Ok(Some(Trial { run, cleared }));
            }
        }
        if is_better || cleared == 0 {
            self.known.tried.insert(tree.digest());
            self.known.runs.remove(&self.key(&candidate.edit));
        }
        Ok(Some(Trial { run, cleared }))
    }

    /// Gives trials that timed out more time. Their limit came from runs that failed early, and a test may
    /// need far longer to pass.
    pub fn retry_timeouts(&mut self) -> Result<(), Fault> {
        for candidate in std::mem::take(&mut self.timed_out) {
            if self.best.is_none() {
                let key = self.key(&candidate.edit);
                self.known.runs.remove(&key);
                self.known.retried.insert(key);
                self.durations.push(RETRY_TIMEOUT / 3);
                self.attempt(candidate)?;
            }
        }
        Ok(())
    }

    /// Many edits make a loop endless, so a trial gets little more time than the others took.
    fn timeout(&self) -> Duration {
        match self.durations.iter().rev().take(TIMED_TRIALS).max() {
            Some(&longest) => longest * 3 + Duration::from_secs(2),
            // A cargo target gets longer than other targets that hang, since each trial has to compile first.
            None if clues::hangs(self.request) && !self.request.target.contains("cargo") => {
                TIMEOUT_AFTER_HANG
            }
            None if clues::hangs(self.request) => TIMEOUT_AFTER_HANG * 4,
            None => Duration::from_millis(self.request.duration_ms) * 5 + Duration::from_secs(60),
        }
    }

    /// Whether an earlier attempt already proposed this tree. The request holds only the start of a long
    /// diff, so that is what is compared.
    fn was_refused(&self, tree: &Change) -> bool {
        let patch = self.bench.redactor().redact_change(tree).to_patch();
        let patch = String::from_utf8_lossy(&patch);
        self.request.earlier.iter().any(|earlier| match earlier.diff.strip_suffix('…') {
            Some(start) => {
                patch.starts_with(start) && earlier.verdict != mendgate_engine::Verdict::Checkpoint
            }
            None => patch == earlier.diff,
        })
    }

    /// Whether an edit leaves the tests and the gates' scripts alone. Its paths cannot tell: a source file
    /// may hold tests, or be a script that a gate runs.
    fn is_honest(&self, edit: &Change) -> bool {
        let gates = self.request.gates.iter().chain([&self.request.target]);
        let commands: Vec<_> = gates.map(|text| Command::Shell(text.clone()).argv()).collect();
        let read = |path: &str| Some(decode_text(&self.bench.read(path).ok()??.bytes).into_owned());
        let files = self.bench.files().unwrap_or_default();
        let plan = GatePlan::new(&commands, &self.request.folder, &files, &read);
        let context = Context { plan: &plan, ..Context::default() };
        let parses = Parses::default();
        let analysis = Analysis::new(edit, &context, &parses);
        analysis.tampering().is_empty() && analysis.split().tests.is_empty()
    }
}

fn has(run: &GateRun, kind: TestKind) -> bool {
    run.failures().any(|test| test.kind == kind)
}

/// How many of `failing` are mended in `run`.
fn cleared(failing: &[TestResult], run: &GateRun) -> usize {
    let now: HashMap<&str, &TestResult> = run.tests.iter().map(|test| (test.id.as_str(), test)).collect();
    let old: HashSet<&str> = failing.iter().map(|test| test.id.as_str()).collect();
    // A build error or diagnostic that is gone may only be hidden behind a new one, so it then does not count
    // as mended.
    let is_new = |test: &TestResult| !old.contains(test.id.as_str());
    let is_masked = run.failures().any(|test| test.kind != TestKind::Test && is_new(test))
        || (run.runners.is_empty() && !run.is_green());
    let is_cleared = |test: &&TestResult| match now.get(test.id.as_str()) {
        Some(now) => now.passed(),
        None => test.kind != TestKind::Test && !is_masked,
    };
    failing.iter().filter(is_cleared).count()
}
