//! Point 1: seeing the target fail, and learning every gate's results before any fix.

use std::collections::{BTreeMap, BTreeSet};

use super::check::fingerprint_of;
use super::gates::Tree;
use super::{Flow, Run};
use crate::proof::{Ledger, Samples, WHOLE, odds, outcomes};
use crate::scope::from_root;
use crate::text::{count, name_some, plural};
use crate::{
    Baseline, Change, Event, Finding, GateRun, Judgement, Mode, Outcome, Purpose, Status, Step, StoredChange,
    TestKind, TestOutcome, TestResult, Trigger, Verdict,
};

const RUNS: usize = 3;
const REPEATS: u32 = 5;
/// Failures in a row after which a test is no longer suspected of being flaky.
const STEADY_FAILURES: u32 = 7;
/// Runs that measure how often a flaky target fails, and the most that are made to see it fail a second time.
const SAMPLES: (usize, usize) = (20, 60);

/// What has to be mended, and how it behaved.
struct Failure {
    wanted: Vec<TestResult>,
    runs: u32,
    failed_runs: u32,
    fails_alone: bool,
}

impl Run {
    pub(super) fn reproduce(&mut self) -> Flow {
        if self.state.baseline.is_some() {
            return Ok(());
        }
        self.step(Step::Reproduce, 0)?;
        self.allow(Step::Reproduce)?;
        let target = self.target.clone();
        let (tree, failing_run) = self.failing_tree()?;
        for gate in self.gates.clone().iter().filter(|gate| !gate.is_target()) {
            let id = self.whole_run(gate, &Tree::baseline(), Purpose::Baseline)?;
            // In the other modes, the change may be what brings the command.
            if matches!(self.state.task.mode, Mode::Fix | Mode::Attempt) && self.result(id).found_no_command()
            {
                let diagnosis = self.diagnose(id)?;
                self.review_diagnosis(&diagnosis)?;
            }
        }
        // Last, and at least once: if the other gates' runs made the target pass, that shows here.
        self.run_gate(&target, &tree, Purpose::Reproduce, &[])?;
        while self.samples(&target, &tree).whole().count() < RUNS {
            self.run_gate(&target, &tree, Purpose::Reproduce, &[])?;
        }
        let failure = self.measure(&tree)?;
        let baseline = self.describe_baseline(&tree, failing_run, failure)?;
        Ok(self.emit(Event::Reproduced(Box::new(baseline)))?)
    }

    /// A test that looked steady may only have been unlucky. Where a candidate mends the others but not it, or
    /// mends it only at times, it is run more on the baseline. True if it flipped, and the baseline was redrawn.
    pub(super) fn measure_again(&mut self, judgement: &Judgement) -> Flow<bool> {
        let (baseline, target) = (self.baseline()?.clone(), self.target.clone());
        let Some(id) = judgement.failing_run.filter(|_| !baseline.is_flaky()) else {
            return Ok(false);
        };
        let failing: BTreeSet<&String> = self.result(id).failures().map(|test| &test.id).collect();
        let wanted = Ledger::narrowable(&baseline.failing);
        let suspects: Vec<TestResult> =
            wanted.iter().filter(|test| failing.contains(&test.id)).cloned().collect();
        let tree = Tree::from(self.load(&baseline.added_tests)?);
        let on_either = self
            .state
            .runs
            .iter()
            .filter(|record| [&tree.digest, &self.state.runs[id].tree].contains(&&record.tree));
        let has_passed = on_either
            .flat_map(|record| &record.run.tests)
            .any(|test| test.passed() && failing.contains(&test.id));
        let stands_out = suspects.len() < wanted.len() && judgement.verdict != Verdict::Regressed;
        if !has_passed && !stands_out {
            return Ok(false);
        }
        for _ in 0..STEADY_FAILURES {
            let samples = self.samples(&target, &tree);
            if suspects.iter().any(|test| samples.tally(&test.id).flips()) {
                let failure = self.measure(&tree)?;
                let redrawn = self.describe_baseline(&tree, baseline.failing_run, failure)?;
                self.emit(Event::Reproduced(Box::new(redrawn)))?;
                return Ok(true);
            }
            if suspects.iter().all(|test| samples.tally(&test.id).failed_whole >= STEADY_FAILURES) {
                break;
            }
            self.run_gate(&target, &tree, Purpose::Flakiness, &[])?;
        }
        Ok(false)
    }

    /// The tree on which the target fails, and the run that shows it: the baseline, or that plus the change's tests.
    fn failing_tree(&mut self) -> Flow<(Tree, usize)> {
        let (target, baseline) = (self.target.clone(), Tree::baseline());
        let first = self.whole_run(&target, &baseline, Purpose::Reproduce)?;
        let mut tree = baseline.clone();
        if let Some(tests) = self.state.tests.as_ref() {
            tree = self.load(&tests.change)?.into();
        } else if let Some(attempt) =
            self.state.attempts.first().filter(|_| self.state.task.mode == Mode::Verify)
        {
            let (change, run) = (self.load(&attempt.change)?, self.result(first));
            let tests = self.split(&change)?.tests;
            if run.is_green() || self.only_lacks(&tests, run, &self.test_flags(&change)?) {
                tree = tests.into();
            }
        }
        if let Some(id) = self.see_it_fail(&tree)? {
            return Ok((tree, id));
        }
        // The target may be flaky, or the fault may lie in test code, and the change's edit to a test be the cure.
        if (self.result(first).is_green() || !self.asked_for_missing_test(&tree.change, self.result(first)))
            && self.state.task.mode == Mode::Verify
            && let Some(id) = self.see_it_fail(&baseline)?
        {
            return Ok((baseline, id));
        }
        let on =
            if tree.change.is_empty() { "the baseline" } else { "the baseline with the change's own tests" };
        let message = match self.result(first).failures().filter(|_| self.result(first).is_green()).count() {
            0 => format!("`{}` passed {RUNS} times on {on}, so there is no failure to mend", target.run),
            failed => format!(
                "`{}` exits 0 on {on} with {} failing; take out what hides the runner's exit code, such as a pipe",
                target.run,
                plural(failed, "test")
            ),
        };
        Err(Outcome::because(Status::NotReproduced, "not-reproduced", message))
    }

    /// Whether `run` of the target may have failed just for want of `tests`. Where the change edits the script or
    /// the test file that failed, that failure stands, and the edit is judged as one.
    fn only_lacks(&self, tests: &Change, run: &GateRun, edits: &[Trigger]) -> bool {
        let is_edited = |file: &String| {
            edits.iter().any(|edit| edit.path == Some(from_root(&self.state.task.folder, file)))
        };
        let stands =
            |test: &TestResult| test.kind != TestKind::Build || test.file.as_ref().is_some_and(is_edited);
        let is_opaque = !run.runs_tests || run.limit.is_some();
        !run.failures().any(stands) && (edits.is_empty() || !is_opaque || self.adds_named_file(tests))
    }

    /// Whether the red `run` of the target shows only that what it names is not there without `tests`.
    fn asked_for_missing_test(&self, tests: &Change, run: &GateRun) -> bool {
        self.adds_named_file(tests) || (run.runs_tests && run.failures().all(|test| test.file.is_none()))
    }

    fn adds_named_file(&self, tests: &Change) -> bool {
        let command = self.target.run.to_string();
        let is_named = |path: &str| path.rsplit('/').next().is_some_and(|name| command.contains(name));
        tests.files().any(|(path, file)| file.before.is_none() && is_named(path))
    }

    fn see_it_fail(&mut self, tree: &Tree) -> Flow<Option<usize>> {
        let target = self.target.clone();
        loop {
            let samples = self.samples(&target, tree);
            let runs: Vec<_> = samples.whole().collect();
            if let Some(failed) = runs.iter().find(|record| !record.run.is_green()) {
                return if ran_nothing(&failed.run) { Err(self.no_test_ran()) } else { Ok(Some(failed.id)) };
            }
            if runs.len() >= RUNS {
                let is_verdict = self.state.task.mode != Mode::Generate;
                return if is_verdict && runs.iter().all(|record| ran_nothing(&record.run)) {
                    Err(self.no_test_ran())
                } else {
                    Ok(None)
                };
            }
            self.run_gate(&target, tree, Purpose::Reproduce, &[])?;
        }
    }

    fn no_test_ran(&self) -> Outcome {
        let message = format!(
            "no test ran in `{}`, which is neither a pass nor a failure; check its path or filter",
            self.target.run
        );
        Outcome::because(Status::NotReproduced, "no-test-ran", message)
    }

    /// Failures that are steady are what must be mended. Failing that, those that come and go are.
    fn measure(&mut self, tree: &Tree) -> Flow<Failure> {
        let target = self.target.clone();
        let samples = self.samples(&target, tree);
        let failed = failed_tests(&samples);
        let passes_elsewhere =
            |id: &str| self.gates.iter().any(|gate| self.samples(gate, tree).tally(id).passed_whole > 0);
        let steady: Vec<TestResult> =
            failed.iter().filter(|test| !passes_elsewhere(&test.id)).cloned().collect();
        let runs = count(samples.whole().count());
        let always_red = samples.whole().all(|record| !record.run.is_green());
        let has_own_fault = samples.tally(WHOLE).failed > 0;
        if always_red && (!steady.is_empty() || (failed.is_empty() && has_own_fault)) {
            let is_steady = |id: &str| !samples.tally(id).flips() && !samples.is_seen_once(id);
            let wanted: Vec<TestResult> = failed.into_iter().filter(|test| is_steady(&test.id)).collect();
            return Ok(Failure {
                fails_alone: self.fail_alone(tree, &wanted)?,
                wanted,
                runs,
                failed_runs: runs,
            });
        }

        let only = Ledger::narrowable(&failed).to_vec();
        let ids: Vec<&str> =
            if only.is_empty() { vec![WHOLE] } else { only.iter().map(|test| test.id.as_str()).collect() };
        let failures = |samples: &Samples<'_>, id: &str| match id {
            WHOLE => count(samples.whole().filter(|record| !record.run.is_green()).count()),
            id => samples.tally(id).failed_whole,
        };
        loop {
            let samples = self.samples(&target, tree);
            let twice: Vec<&str> = ids.iter().copied().filter(|id| failures(&samples, id) >= 2).collect();
            let made = samples.whole().count();
            if let Some(rarest) =
                twice.iter().map(|id| failures(&samples, id)).min().filter(|_| made >= SAMPLES.0)
            {
                let wanted = only.iter().filter(|test| twice.contains(&test.id.as_str())).cloned().collect();
                return Ok(Failure { wanted, runs: count(made), failed_runs: rarest, fails_alone: false });
            }
            if made >= SAMPLES.1 {
                let reason = format!(
                    "`{}` failed once in {made} runs: too seldom for passes to prove a fix",
                    target.run
                );
                self.allowed(vec![Trigger::new(Trigger::ENVIRONMENT, reason)])?;
                return Ok(Failure { wanted: only, runs: count(made), failed_runs: 1, fails_alone: false });
            }
            // Whole, since its neighbours may be what makes a test flip.
            self.run_gate(&target, tree, Purpose::Flakiness, &[])?;
        }
    }

    /// Whether each of `wanted` fails with no other test run. If not, passing alone would prove nothing.
    fn fail_alone(&mut self, tree: &Tree, wanted: &[TestResult]) -> Flow<bool> {
        let (target, only) = (self.target.clone(), Ledger::narrowable(wanted));
        if only.is_empty()
            || self.samples(&target, tree).whole().all(|record| record.run.tests.len() <= only.len())
        {
            return Ok(false);
        }
        let id = self.run_gate(&target, tree, Purpose::Flakiness, only)?;
        let failed: BTreeSet<&String> = self.result(id).failures().map(|test| &test.id).collect();
        Ok(self.result(id).narrowed && only.iter().all(|test| failed.contains(&test.id)))
    }

    fn describe_baseline(&self, tree: &Tree, failing_run: usize, failure: Failure) -> Flow<Baseline> {
        let Failure { wanted, runs, failed_runs, fails_alone } = failure;
        let (mut passing, mut failing) = (BTreeSet::new(), BTreeSet::new());
        let mut findings = Vec::new();
        for gate in &self.gates {
            let samples = self.samples(gate, &if gate.is_target() { tree.clone() } else { Tree::baseline() });
            let Some(record) = samples.whole().next_back() else { continue };
            let record = if gate.is_target() { &self.state.runs[failing_run] } else { record };
            for (id, outcome) in outcomes(&record.run) {
                match outcome {
                    TestOutcome::Passed if id != WHOLE => passing.insert(id),
                    TestOutcome::Failed => failing.insert(if id == WHOLE { gate.name() } else { id }),
                    _ => false,
                };
            }
            if let Some(denial) = record.run.denial.as_ref().filter(|_| !gate.is_target()) {
                findings.push(Finding::note("sandbox-denial", format!("in `{}`: {denial}", gate.run)));
            }
            let flippers: Vec<&str> = samples
                .tallies()
                .filter(|(id, tally)| *id != WHOLE && tally.flips())
                .map(|(id, _)| id)
                .collect();
            if !flippers.is_empty() {
                let message = format!(
                    "{} flipped on the baseline: {}",
                    plural(flippers.len(), "test"),
                    name_some(flippers)
                );
                findings.push(Finding::note("flaky-test", message).on(1));
            }
        }
        if wanted.is_empty() {
            let why = match self.result(failing_run).failures().next() {
                Some(_) => "the target's failing tests have other ids in each run",
                None => "the target named no failing test",
            };
            let message = format!(
                "{why}, so it is judged by its exit code: that the same checks ran before and after is not established"
            );
            findings.push(Finding::note("exit-code-only", message).on(2));
        }
        let usual = "`setup` rewrites this file on the baseline too; gates see it as the tree has it, and not as `setup` leaves it";
        let regenerated = self.result(failing_run).regenerated.iter();
        findings
            .extend(regenerated.map(|path| Finding::note("out-of-date", usual).at(Some(path.clone()), None)));
        findings.extend(self.gap_in_suite(&wanted));
        let gaps = self.state.task.suite_gaps.iter();
        findings.extend(gaps.map(|gap| Finding::note("partial-suite", gap.clone()).on(3)));
        let for_flakiness = if failed_runs < runs { odds::passes_needed(failed_runs, runs) } else { 0 };
        Ok(Baseline {
            added_tests: StoredChange::save(&tree.change, &*self.world.store)?,
            failing: wanted,
            fails_alone,
            runs,
            failed_runs,
            required_passes: self.state.task.contract.proof.repeats.unwrap_or(REPEATS).max(for_flakiness),
            failing_run,
            passing_count: count(passing.difference(&failing).count()),
            failing_count: count(failing.len()),
            fingerprint: fingerprint_of(failing),
            findings,
        })
    }
}

fn ran_nothing(run: &GateRun) -> bool {
    run.runs_tests
        && run.complete
        && run.limit.is_none()
        && run.tests.iter().all(|test| test.outcome == TestOutcome::Skipped)
}

fn failed_tests(samples: &Samples<'_>) -> Vec<TestResult> {
    let failures = samples.runs.iter().rev().flat_map(|record| record.run.failures());
    failures.map(|test| (&test.id, test)).collect::<BTreeMap<_, _>>().into_values().cloned().collect()
}
