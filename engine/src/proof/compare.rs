//! Points 2 and 3: one gate's results on a candidate, held against the baseline's.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use mendgate_diff::from_root;

use super::{Ledger, Samples, WHOLE, outcomes};
use crate::text::{clip, name_some, plural};
use crate::{Finding, Gate, GateRecord, GateRun, TestKind, TestOutcome, TestResult, codes};

type Ids = BTreeSet<String>;

/// How a gate's results on a candidate differ from those on the baseline.
#[derive(Clone, Debug, Default)]
pub(crate) struct Comparison {
    /// The id of the latest run that was not narrowed.
    pub record: usize,
    /// They had to be mended, and fail.
    pub unfixed: Ids,
    /// They had to be mended, and are gone or skipped.
    pub unrun: Ids,
    /// They passed, and fail.
    pub broken: Ids,
    /// They passed, and are gone or skipped.
    pub lost: Ids,
    /// They passed, and the run stopped before them.
    pub unreached: Ids,
    /// They fail, and are new or were never reached.
    pub new_failures: Ids,
    /// They fail as they did.
    pub old_failures: Ids,
    /// They failed, but flip by themselves on the baseline and also pass here.
    pub flaky: Ids,
    /// Files of the project that `setup` rewrites here, and not on the baseline.
    pub out_of_date: Ids,
    /// Why the results cannot be relied on.
    pub unsound: Option<&'static str>,
}

impl Comparison {
    /// `None` if the gate has not run whole on the candidate.
    pub fn new(before: &Ledger<'_>, now: &Samples<'_>) -> Option<Self> {
        let latest = now.whole().next_back()?;
        let mut found =
            Self { record: latest.id, unsound: unsoundness(before, &latest.run), ..Self::default() };
        found.sort_absences(before, &latest.run);
        found.sort_failures(before, now);
        let is_usual = |path: &String| before.runs().any(|run| run.regenerated.contains(path));
        found.out_of_date = latest.run.regenerated.iter().filter(|path| !is_usual(path)).cloned().collect();
        Some(found)
    }

    fn sort_absences(&mut self, before: &Ledger<'_>, run: &GateRun) {
        let skipping = pass_by_skipping(before, run).map(|id| (id, TestOutcome::Skipped));
        let now: HashMap<&str, TestOutcome> = outcomes(run).chain(skipping).collect();
        let ended = run.complete || run.is_green();
        for id in before.base.passing().chain(before.with_tests.passing()) {
            match now.get(id) {
                None if !ended => self.unreached.insert(id.to_owned()),
                None | Some(TestOutcome::Skipped) => self.lost.insert(id.to_owned()),
                Some(_) => false,
            };
        }
        let build_errors = BuildErrors::new(before, run);
        for wanted in before.wanted.iter().filter(|wanted| before.is_target || before.knows(&wanted.id)) {
            let ran = match (wanted.kind, now.get(wanted.id.as_str())) {
                (_, Some(outcome)) => *outcome != TestOutcome::Skipped,
                (TestKind::Test, None) => !ended && !before.is_target,
                (TestKind::Build, None) => !before.is_target || build_errors.is_cleared(wanted),
                (TestKind::Diagnostic, None) => true,
            };
            if !ran {
                self.lost.remove(&wanted.id);
                self.unrun.insert(wanted.id.clone());
            }
        }
        // A failing test whose id differs in each run is known by its name alone.
        let passed: BTreeSet<&String> =
            run.tests.iter().filter(|test| test.passed()).map(|test| &test.name).collect();
        let failing_tree = before.failing_tree();
        let last = failing_tree.whole().next_back().filter(|_| before.is_target && run.is_green());
        let unsteady = last.into_iter().flat_map(|record| record.run.failures()).filter(|test| {
            test.kind == TestKind::Test && failing_tree.is_seen_once(&test.id) && !passed.contains(&test.name)
        });
        self.unrun.extend(unsteady.map(|test| test.id.clone()));
    }

    /// A failure in any whole run counts: a later pass does not take it back.
    fn sort_failures(&mut self, before: &Ledger<'_>, now: &Samples<'_>) {
        let wanted = before.wanted_ids();
        let was_green = before.base.tally(WHOLE).passed > 0;
        let mut failures: BTreeMap<&str, TestKind> = BTreeMap::new();
        for run in now.whole().map(|record| &record.run) {
            failures.extend(run.failures().map(|test| (test.id.as_str(), test.kind)));
            failures.extend(
                outcomes(run)
                    .filter(|own| *own == (WHOLE, TestOutcome::Failed))
                    .map(|_| (WHOLE, TestKind::Build)),
            );
        }
        let fail_in_new_parts = fail_in_new_parts(before, now);
        for (id, kind) in failures {
            let failed_before = before.both().iter().any(|samples| samples.tally(id).failed > 0);
            let had_to_be_mended = wanted.contains(id) || (id == WHOLE && before.is_target && failed_before);
            let is_flaky = before.flips(id) && now.tally(id).passed_whole > 0;
            // A build error or diagnostic has no id until it appears, so it was never seen to pass. It still breaks
            // something if the gate was green, or if it keeps tests that passed from running.
            let is_new_error = kind != TestKind::Test && !failed_before;
            let breaks_the_gate = is_new_error && (was_green || !self.unreached.is_empty());
            // The target must end green, and a gate with only an exit code may now fail for another reason.
            let may_stay_red = failed_before && !before.is_target && id != WHOLE;
            let list = if had_to_be_mended {
                &mut self.unfixed
            } else if is_flaky {
                &mut self.flaky
            } else if before.passed(id) || fail_in_new_parts.contains(id) || breaks_the_gate {
                &mut self.broken
            } else if may_stay_red {
                &mut self.old_failures
            } else {
                &mut self.new_failures
            };
            list.insert(id.to_owned());
        }
        // A later step of the command can turn it red while its tests fail just as they did.
        let is_red = now.whole().all(|record| !record.run.is_green());
        if was_green && is_red && self.holds() && self.flaky.is_empty() {
            self.broken.insert(WHOLE.to_owned());
        }
    }

    /// Whether the gate stands in no way, `lost` aside: whether those may go is a person's decision.
    pub fn holds(&self) -> bool {
        let blockers = [&self.unfixed, &self.unrun, &self.broken, &self.unreached, &self.new_failures];
        self.unsound.is_none() && self.out_of_date.is_empty() && blockers.iter().all(|ids| ids.is_empty())
    }

    /// What fails or did not run, flaky tests aside.
    pub fn failing(&self) -> impl Iterator<Item = &String> {
        [&self.unfixed, &self.unrun, &self.broken, &self.new_failures, &self.old_failures]
            .into_iter()
            .flatten()
    }

    /// What a person should know, `lost` aside.
    pub fn findings(&self, gate: &Gate, record: &GateRecord, folder: &str, strict: bool) -> Vec<Finding> {
        let command = clip(&gate.run.to_string(), 200);
        let say = |ids: &Ids, blocking: bool, point: u8, code: &str, of_tests: &str, of_command: &str| {
            let tests: Vec<&String> = ids.iter().filter(|id| *id != WHOLE).collect();
            let first = record.run.tests.iter().find(|test| Some(&&test.id) == tests.first());
            let message = match tests.len() {
                _ if ids.is_empty() => return None,
                0 => format!("`{command}` {of_command} ({})", record.run.summary()),
                n => format!("{} {of_tests} in `{command}`: {}", plural(n, noun(first)), name_some(&tests)),
            };
            let place = first.and_then(|test| test.file.as_ref()).map(|file| from_root(folder, file));
            Some(
                Finding { blocking, ..Finding::note(code, message) }
                    .on(point)
                    .at(place, first.and_then(|test| test.line)),
            )
        };
        let opaque = "fails, and gives no results by test that would show its failures to be the baseline's";
        let mut findings: Vec<Finding> = [
            say(
                &self.broken,
                true,
                3,
                codes::REGRESSION,
                "newly failing",
                "passed on the baseline and now fails",
            ),
            say(&self.unfixed, true, 2, codes::STILL_FAILING, "still failing", "still fails"),
            say(
                &self.new_failures,
                true,
                3,
                codes::NEW_FAILURE,
                "failing that the baseline did not run",
                opaque,
            ),
            say(&self.old_failures, strict, 3, codes::RESIDUAL_FAILURE, "failing as on the baseline", ""),
            say(
                &self.flaky,
                false,
                3,
                codes::FLAKY_TEST,
                "found flaky on the baseline too",
                "is flaky on the baseline too",
            ),
        ]
        .into_iter()
        .flatten()
        .collect();
        let out_of_date = "`setup` rewrites this file, so the change leaves it out of date: change what it is made from, and include the result";
        findings.extend(self.out_of_date.iter().filter(|_| gate.is_target()).map(|path| {
            Finding::blocker(codes::OUT_OF_DATE, out_of_date).on(3).at(Some(path.clone()), None)
        }));
        // With a failure to explain them, tests that did not run are noise.
        if self.broken.is_empty() && self.unfixed.is_empty() && self.new_failures.is_empty() {
            findings.extend(say(
                &self.unrun,
                true,
                2,
                codes::NOT_RUN,
                "that had to pass gone or skipped",
                "",
            ));
            findings.extend(say(&self.unreached, true, 3, codes::NOT_RUN, "that had passed not reached", ""));
            findings.extend(
                self.unsound
                    .map(|why| Finding::blocker(codes::INCOMPLETE_RUN, format!("`{command}` {why}")).on(3)),
            );
        }
        findings
    }
}

/// The tests that pass in `run`, and skip more subtests than on the baseline, or one that failed there.
fn pass_by_skipping<'a>(before: &Ledger<'_>, run: &'a GateRun) -> impl Iterator<Item = &'a str> {
    let is_worse = |test: &&TestResult| {
        let earlier = || before.runs().flat_map(|run| &run.tests).filter(|earlier| earlier.id == test.id);
        earlier().all(|earlier| earlier.skipped_parts.len() < test.skipped_parts.len())
            || earlier()
                .flat_map(|earlier| &earlier.failed_parts)
                .any(|part| test.skipped_parts.contains(part))
    };
    let skip_some = run.tests.iter().filter(|test| test.passed() && !test.skipped_parts.is_empty());
    skip_some.filter(is_worse).map(|test| test.id.as_str())
}

/// The tests in which a subtest fails that did not on the baseline. Where their names vary, subtests are counted.
fn fail_in_new_parts<'a>(before: &Ledger<'a>, now: &Samples<'a>) -> BTreeSet<&'a str> {
    let mut earlier: HashMap<&str, Vec<BTreeSet<&String>>> = HashMap::new();
    for test in before.whole_runs().flat_map(GateRun::failures) {
        earlier.entry(&test.id).or_default().push(test.failed_parts.iter().collect());
    }
    let is_worse = |test: &&TestResult| {
        let (runs, parts) = (earlier.get(test.id.as_str()), BTreeSet::from_iter(&test.failed_parts));
        runs.is_some_and(|runs| match runs.iter().all(|run| *run == runs[0]) {
            true => !parts.is_subset(&runs[0]),
            false => runs.iter().all(|run| run.len() < parts.len()),
        })
    };
    now.whole()
        .flat_map(|record| record.run.failures())
        .filter(is_worse)
        .map(|test| test.id.as_str())
        .collect()
}

fn noun(test: Option<&TestResult>) -> &'static str {
    match test.map(|test| test.kind) {
        Some(TestKind::Build) => "build error",
        Some(TestKind::Diagnostic) => "diagnostic",
        _ => "test",
    }
}

fn unsoundness(before: &Ledger<'_>, run: &GateRun) -> Option<&'static str> {
    let gave_results = before.whole_runs().any(|run| run.runs_tests);
    // A green run that we could not follow to its end is the reader's limit, not the candidate's doing.
    let never_complete = before.whole_runs().any(|run| run.is_green() && !run.complete);
    let must_end = run.runs_tests || (!run.is_green() && !run.runners.is_empty());
    if gave_results && !run.runs_tests {
        Some("gave results by test on the baseline, and gives none now")
    } else if must_end && !run.complete && !(never_complete && run.is_green()) {
        Some(
            "stopped before its end; if it stops at the first failure, make it go on (for cargo, `--no-fail-fast`)",
        )
    } else if before.is_target && run.runs_tests && !run.tests.iter().any(TestResult::passed) {
        Some("ran no test")
    } else {
        None
    }
}

/// A build error is cleared when the tests that it kept from running run, not when it merely goes away.
struct BuildErrors<'a> {
    /// Whether the gate is one that runs tests. For a compiler, the error's absence is all there is.
    runs_tests: bool,
    /// Each file that has results, and whether a test in it ran.
    files: HashMap<&'a str, bool>,
    results_name_files: bool,
    ran_a_new_test: bool,
}

impl<'a> BuildErrors<'a> {
    fn new(before: &Ledger<'_>, run: &'a GateRun) -> Self {
        let ran = |test: &&TestResult| test.kind == TestKind::Test && test.outcome != TestOutcome::Skipped;
        let mut files = HashMap::new();
        for test in &run.tests {
            if let Some(file) = &test.file {
                *files.entry(file.as_str()).or_default() |= ran(&test);
            }
        }
        Self {
            runs_tests: run.runs_tests || before.whole_runs().any(|run| run.runs_tests),
            files,
            results_name_files: run.tests.iter().filter(ran).all(|test| test.file.is_some()),
            ran_a_new_test: run
                .tests
                .iter()
                .filter(ran)
                .any(|test| before.failing_tree().tally(&test.id).passed == 0),
        }
    }

    fn is_cleared(&self, error: &TestResult) -> bool {
        let file = error.file.as_deref().unwrap_or_default();
        match self.files.get(file) {
            _ if !self.runs_tests => true,
            Some(&a_test_ran) => a_test_ran,
            None if self.results_name_files && mendgate_syntax::name_shows_tests(file) => false,
            None => self.ran_a_new_test,
        }
    }
}
