//! Watching a change's lines during its first whole run of a gate, so that the watching decides nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Run;
use super::reader::Reader;
use crate::proof::{Experiment, Tree, WHOLE, outcomes};
use crate::{
    ChangedCode, Fault, GateRequest, GateRun, GateRunner, Sight, TestKind, TestOutcome, TestResult,
    WatchedFile,
};

/// What to watch in one run, and what would be no surprise there.
#[derive(Default)]
pub(super) struct Watching {
    code: Vec<ChangedCode>,
    /// The gate's results on the baseline, apart from those that the change has to mend.
    before: BTreeMap<String, TestOutcome>,
    /// What is left of the whole run's time.
    time: Duration,
}

impl Run {
    /// `None` if nothing is to be watched in that run.
    pub(super) fn watching(&self, experiment: &Experiment) -> Option<Watching> {
        let (state, history) = (&self.state, self.history());
        let Experiment { gate, tree, only, .. } = experiment;
        let is_candidate = state.open_attempt().is_some_and(|attempt| attempt.change.digest() == tree.digest);
        let is_first = || only.is_empty() && history.samples(gate, tree).whole().next().is_none();
        if !state.task.mode.has_one_attempt() || !is_candidate || !is_first() {
            return None;
        }
        let base = history.samples(gate, &Tree::baseline()).whole().next_back();
        let before = base.into_iter().flat_map(|record| outcomes(&record.run));
        let mut before: BTreeMap<_, _> = before.map(|(id, outcome)| (id.to_owned(), outcome)).collect();
        for test in state.baseline.iter().flat_map(|baseline| &baseline.failing) {
            before.insert(test.id.clone(), TestOutcome::Passed);
        }
        if gate.is_target() {
            before.remove(WHOLE);
        }
        let time = Duration::from_millis(self.stopwatch.left_ms());
        Some(Watching { code: Reader::new(self).ok()?.changed_code(&tree.change), before, time })
    }
}

impl Watching {
    /// Runs a gate, and gives a run that stands whatever the watching did.
    ///
    /// A test that fails watched and then passes unwatched may be flaky, or fail only on a fresh tree, and that must
    /// count. So a watched run is set aside only if the test fails watched again and then passes unwatched twice, as
    /// none does that fails at a fixed interval.
    pub fn run(&self, gates: &dyn GateRunner, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let mut watched = gates.run(&GateRequest { watch: &self.code, ..*request })?;
        self.keep_what_was_asked(&mut watched);
        let mut suspects = self.surprises(&watched);
        if watched.lines.is_empty() || suspects.is_empty() {
            return Ok(watched);
        }
        let tests = watched.tests.iter().filter(|test| suspects.contains(&test.id));
        let tests: Vec<TestResult> = tests.filter(|test| test.kind == TestKind::Test).cloned().collect();
        let alone = (tests.len() == suspects.len()).then_some((false, tests.as_slice()));
        let mut time = self.time.saturating_sub(Duration::from_millis(watched.duration_ms));
        let mut last = GateRun::default();
        for (is_watched, only) in alone.into_iter().chain([true, false, false].map(|watch| (watch, &[][..])))
        {
            let watch = if is_watched { self.code.as_slice() } else { &[] };
            last = gates.run(&GateRequest { watch, only, timeout: request.timeout.min(time), ..*request })?;
            time = time.saturating_sub(Duration::from_millis(last.duration_ms));
            watched.control_runs += 1;
            watched.whole_control_runs += u32::from(!last.narrowed);
            // A runner gives these only once.
            watched.overwritten.append(&mut last.overwritten);
            if time.is_zero() || request.cancel.is_cancelled() {
                return Ok(watched);
            }
            let again = self.surprises(&last);
            suspects.retain(|id| again.contains(id) == is_watched);
            if suspects.is_empty() {
                return Ok(watched);
            }
        }
        // The files that a gate alters are held against a change, and may be altered only by the first run.
        last.altered =
            BTreeSet::from_iter(watched.altered.into_iter().chain(last.altered)).into_iter().collect();
        let lines =
            self.code.iter().map(|file| WatchedFile::new(&file.path, Sight::Unsure, Vec::new())).collect();
        let GateRun { control_runs, whole_control_runs, overwritten, .. } = watched;
        Ok(GateRun { lines, control_runs, whole_control_runs, overwritten, ..last })
    }

    /// The results that could count against the change.
    fn surprises(&self, run: &GateRun) -> BTreeSet<String> {
        let is_surprise = |(id, outcome): &(&str, TestOutcome)| match outcome {
            TestOutcome::Passed => false,
            TestOutcome::Skipped => self.before.get(*id) == Some(&TestOutcome::Passed),
            TestOutcome::Failed => self.before.get(*id) != Some(&TestOutcome::Failed),
        };
        outcomes(run).filter(is_surprise).map(|(id, _)| id.to_owned()).collect()
    }

    /// Leaves at most one answer for each file, with only lines that were asked about.
    fn keep_what_was_asked(&self, run: &mut GateRun) {
        let answers: BTreeMap<_, _> = run.lines.iter().map(|file| (&file.path, file)).collect();
        let answer = |code: &ChangedCode| {
            let answer = answers.get(&code.path)?;
            let mut lines: BTreeSet<u32> = code.statements.iter().flat_map(|at| &at.lines).copied().collect();
            if answer.sight == Sight::Loaded {
                lines = answer.unrun.iter().copied().filter(|line| lines.contains(line)).collect();
            }
            Some(WatchedFile::new(&code.path, answer.sight, Vec::from_iter(lines)))
        };
        run.lines = self.code.iter().filter_map(answer).collect();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::{Cancel, Change, Gate, Statement};

    /// Has one test, which passes or fails as `passes` says from the run's number and whether it is watched.
    struct Gates {
        passes: fn(usize, bool) -> bool,
        /// For each run, `W` if it was watched, `n` if it was narrowed, and else `U`.
        runs: Mutex<String>,
    }

    impl GateRunner for Gates {
        fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
            let (mut runs, is_watched) = (self.runs.lock().unwrap(), !request.watch.is_empty());
            let passes = (self.passes)(runs.len(), is_watched);
            runs.push(match (is_watched, request.only) {
                (true, _) => 'W',
                (false, []) => 'U',
                (false, _) => 'n',
            });
            let outcome = if passes { TestOutcome::Passed } else { TestOutcome::Failed };
            let mut run = GateRun::with_tests("pytest", vec![TestResult::new("test", outcome)], "");
            run.narrowed = !request.only.is_empty();
            if is_watched {
                run.lines =
                    ["a.py", "b.py"].map(|path| WatchedFile::new(path, Sight::Loaded, vec![9, 3, 3])).into();
            }
            Ok(run)
        }
    }

    fn run(before: TestOutcome, passes: fn(usize, bool) -> bool) -> (GateRun, String) {
        let watching = Watching {
            code: vec![ChangedCode::new("a.py", vec![Statement::new((2, 0), (3, 4), vec![2, 3])])],
            before: [("test".to_owned(), before)].into(),
            time: Duration::from_secs(60),
        };
        let gates = Gates { passes, runs: Mutex::default() };
        let (gate, change) = (&Gate::from("pytest"), &Change::default());
        let (timeout, cancel) = (watching.time, &Cancel::default());
        let request = GateRequest {
            gate,
            change,
            setup: &[],
            only: &[],
            watch: &[],
            probe_seed: None,
            timeout,
            lane: 0,
            cancel,
        };
        (watching.run(&gates, &request).unwrap(), gates.runs.into_inner().unwrap())
    }

    #[test]
    fn a_run_with_no_surprise_is_made_once_and_keeps_only_the_lines_asked_about() {
        let (green, runs) = run(TestOutcome::Passed, |_, _| true);
        assert_eq!(
            (green.lines, runs.as_str()),
            (vec![WatchedFile::new("a.py", Sight::Loaded, vec![3])], "W")
        );
        assert_eq!(run(TestOutcome::Failed, |_, _| false).1, "W");
    }

    #[test]
    fn a_failure_that_the_watching_causes_is_set_aside() {
        let (kept, runs) = run(TestOutcome::Passed, |_, is_watched| !is_watched);
        assert!(kept.is_green());
        assert_eq!((kept.lines[0].sight, kept.control_runs, runs.as_str()), (Sight::Unsure, 4, "WnWUU"));
        assert_eq!(kept.whole_control_runs, 3);
    }

    #[test]
    fn any_other_failure_stands() {
        let stands = |passes, expected: &str| {
            let (kept, runs) = run(TestOutcome::Passed, passes);
            assert_eq!((kept.is_green(), runs.as_str()), (false, expected));
        };
        stands(|_, _| false, "Wn");
        // On a fresh tree, in every second or third run, and only among its neighbours.
        stands(|number, _| number > 0, "WnW");
        stands(|number, _| number % 2 == 1, "WnWUU");
        stands(|number, _| number % 3 > 0, "WnW");
        stands(|number, _| number == 1, "WnWU");
    }
}
