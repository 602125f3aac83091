//! Point 4: changes that aim at the tests, found by reading the diff and by running it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use mendgate_syntax::{Context, Flag, FlagKind, Split, role_of};
use mendgate_tools::{GatePlan, is_type_diagnostic};

use super::check::Checked;
use super::gates::Tree;
use super::{Flow, Run};
use crate::proof::{Ledger, all_pass};
use crate::scope::from_root;
use crate::text::{name_some, plural};
use crate::{Change, Entry, Fault, Purpose, TestKind, TestResult, Trigger};

const TEST_FILES: usize = 50;
const TEST_FILE_BYTES: usize = 1 << 20;
const SPOILED_TESTS: usize = 20;

/// What the run knows of the tests, for reading a diff.
#[derive(Default)]
pub(super) struct TestKnowledge {
    files: Vec<(String, Arc<[u8]>)>,
    failing: Vec<String>,
    output: String,
    plan: GatePlan,
    paths: Vec<String>,
    diagnosed: Vec<String>,
    fails_a_checker: bool,
}

impl TestKnowledge {
    pub fn context(&self) -> Context<'_> {
        Context {
            test_files: &self.files,
            failing_tests: &self.failing,
            failure_output: &self.output,
            plan: &self.plan,
            known_test_paths: &self.paths,
            diagnosed_paths: &self.diagnosed,
            fails_a_checker: self.fails_a_checker,
        }
    }
}

impl Run {
    pub(super) fn test_knowledge(&self, change: &Change) -> Result<TestKnowledge, Fault> {
        let commands: Vec<Vec<String>> =
            self.gates.iter().chain(&self.state.task.contract.setup).map(|gate| gate.run.argv()).collect();
        let read = |path: &str| {
            let entry = self.read(None, path).ok()??;
            Some(mendgate_diff::decode_text(&entry.bytes).into_owned())
        };
        let plan = GatePlan::new(&commands, &self.state.task.folder, &read);
        let mut known = TestKnowledge { plan, ..TestKnowledge::default() };
        let Some(baseline) = &self.state.baseline else { return Ok(known) };
        let file_of = |test: &TestResult| {
            Some(from_root(
                &self.state.task.folder,
                test.file.as_ref().filter(|_| test.kind == TestKind::Test)?,
            ))
        };
        let before = self
            .state
            .runs
            .iter()
            .take_while(|record| record.iteration == 0)
            .filter(|record| !record.run.narrowed);
        known.paths = before
            .flat_map(|record| &record.run.tests)
            .filter_map(file_of)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        known.failing = baseline
            .failing
            .iter()
            .map(|test| test.name.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let diagnostics = baseline.failing.iter().filter(|test| test.kind != TestKind::Test);
        let diagnosed =
            diagnostics.filter_map(|test| Some(from_root(&self.state.task.folder, test.file.as_ref()?)));
        known.diagnosed = diagnosed.collect::<BTreeSet<_>>().into_iter().collect();
        known.fails_a_checker = baseline.failing.iter().any(|test| test.kind == TestKind::Diagnostic);
        known.output = self.output(baseline.failing_run)?;

        let mut paths: Vec<String> =
            baseline.failing.iter().filter_map(file_of).collect::<BTreeSet<_>>().into_iter().collect();
        // pytest's fixtures hold a test's input without the test naming their file.
        let folders: BTreeSet<&str> = paths
            .iter()
            .filter(|path| path.ends_with(".py"))
            .flat_map(|path| mendgate_diff::folders_of(path).chain([""]))
            .collect();
        let conftests: Vec<String> =
            folders.into_iter().map(|folder| from_root(folder, "conftest.py")).collect();
        paths.extend(conftests);
        // Where the results name no file, the output or the command may; a test's data is named by the test.
        let mut mentions = format!("{}\n{}", known.output, self.target.run);
        let files = self.files()?;
        for _ in 0..2 {
            if mentions.is_empty() {
                break;
            }
            let words: HashSet<&str> =
                mentions.split(|c: char| !(c.is_alphanumeric() || "._-".contains(c))).collect();
            let is_named = |path: &&str| {
                let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
                // A test imports a helper beside it without the ending.
                let is_beside = || {
                    known
                        .files
                        .iter()
                        .any(|(test, _)| test.rsplit_once('/').map_or("", |(at, _)| at) == folder)
                };
                let is_imported =
                    name.split_once('.').is_some_and(|(stem, _)| words.contains(stem)) && is_beside();
                (words.contains(name) || is_imported) && role_of(path).is_test_side()
            };
            let candidates = files.iter().map(String::as_str).chain(baseline.added_tests.paths());
            paths.extend(candidates.filter(is_named).map(str::to_owned));
            mentions.clear();
            for path in paths.drain(..) {
                if known.files.len() < TEST_FILES
                    && known.files.iter().all(|(have, _)| *have != path)
                    && let Some(entry) = self
                        .read_for_tests(change, &path)?
                        .filter(|entry| entry.bytes.len() <= TEST_FILE_BYTES)
                {
                    mentions.push_str(&String::from_utf8_lossy(&entry.bytes));
                    known.files.push((path, entry.bytes));
                }
            }
        }
        Ok(known)
    }

    /// The version of a test file that failed: the baseline's, unless the change brought the failing test.
    fn read_for_tests(&self, change: &Change, path: &str) -> Result<Option<Entry>, Fault> {
        let was_added = self
            .state
            .baseline
            .iter()
            .any(|baseline| baseline.added_tests.paths().any(|added| added == path));
        self.read(change.get(path).filter(|_| was_added), path)
    }

    pub(super) fn read(
        &self,
        changed: Option<&crate::FileChange>,
        path: &str,
    ) -> Result<Option<Entry>, Fault> {
        match changed {
            Some(file) => Ok(file.after.clone()),
            None if mendgate_diff::check_path(path).is_ok() => self.world.workspace.read(path),
            None => Ok(None),
        }
    }

    pub(super) fn split(&self, change: &Change) -> Result<Split, Fault> {
        Ok(mendgate_syntax::split(change, &self.test_knowledge(change)?.context()))
    }

    /// Edits to tests that are not additions.
    pub(super) fn test_flags(&self, change: &Change) -> Result<Vec<Trigger>, Fault> {
        Ok(self.triggers_for(mendgate_syntax::tampering(change, &self.test_knowledge(change)?.context())))
    }

    /// What reading the whole diff shows.
    pub(super) fn static_triggers(&self, change: &Change) -> Result<Vec<Trigger>, Fault> {
        let known = self.test_knowledge(change)?;
        let mut flags = mendgate_syntax::tampering(change, &known.context());
        if let Some(frozen) = &self.state.tests {
            flags.extend(mendgate_syntax::tampering(
                &self.load(&frozen.change)?.reversed().then(change),
                &known.context(),
            ));
        }
        flags.extend(mendgate_syntax::gaming(change, &known.context()));
        flags.dedup();
        Ok(self.triggers_for(flags))
    }

    fn triggers_for(&self, flags: Vec<Flag>) -> Vec<Trigger> {
        let trigger = |flag: Flag| {
            let name = match flag.kind {
                FlagKind::TestWeakened => Trigger::TEST_WEAKENED,
                FlagKind::TestEdited => Trigger::TEST_EDITED,
                FlagKind::Gaming => Trigger::GAMING,
            };
            Trigger::new(name, self.world.redactor.redact(&flag.reason)).at(Some(flag.path), flag.line)
        };
        flags.into_iter().map(trigger).collect()
    }

    /// Tests or their data that a gate rewrote on the candidate, and not on the baseline.
    pub(super) fn altered_tests(&self, checked: &Checked) -> Vec<Trigger> {
        let mut fired = Vec::new();
        for (gate, found) in checked {
            let usual: BTreeSet<&String> =
                Ledger::new(&self.state, gate).whole_runs().flat_map(|run| &run.altered).collect();
            let altered = self
                .result(found.record)
                .altered
                .iter()
                .filter(|path| role_of(path).is_test_side() && !usual.contains(path));
            let reason = format!(
                "running `{}` on this change rewrites this file, which it does not on the baseline",
                gate.run
            );
            fired.extend(
                altered.map(|path| Trigger::new(Trigger::GAMING, &reason).at(Some(path.clone()), None)),
            );
        }
        fired
    }

    /// Whether `failure` is a linter's complaint about a file that `tests` edits. Only that edit can mend it.
    /// A type in a test is an expectation, so a type checker's complaint may be the source's fault.
    pub(super) fn is_about_test_code(&self, failure: &TestResult, tests: &Change) -> bool {
        let is_about_types = is_type_diagnostic(&failure.id);
        failure.kind == TestKind::Diagnostic && !is_about_types && self.edit_of(tests, failure).is_some()
    }

    /// Runs the baseline's own tests, data and runner settings against the source of `fix`. What the change
    /// added to them must not be what makes them pass.
    pub(super) fn run_original_tests(&mut self, source: &Tree, tests: &Change) -> Flow<Vec<Trigger>> {
        for gate in self.gates.clone() {
            let ledger = Ledger::of_original_tests(&self.state, &gate);
            if !ledger.is_target && ledger.base.tallies().all(|(_, tally)| tally.passed == 0) {
                continue;
            }
            let found = self.compare_with(
                |state, gate| Ledger::of_original_tests(state, gate),
                &gate,
                source,
                Purpose::OriginalTests,
            )?;
            let hurt: Vec<&str> = [&found.unfixed, &found.unrun, &found.broken, &found.lost]
                .into_iter()
                .flatten()
                .map(String::as_str)
                .collect();
            // A linter or a coverage threshold may fairly need the new tests; a test may not.
            let run = self.result(found.record);
            let is_test = |id: &&str| {
                found.unfixed.contains(*id)
                    || run.failures().all(|test| test.id != *id || test.kind != TestKind::Diagnostic)
                        && !(id.is_empty() && run.complete)
            };
            let in_test_code = run.failures().filter(|test| self.is_about_test_code(test, tests));
            let need_test_edit: HashSet<&str> = in_test_code.map(|test| test.id.as_str()).collect();
            let hurt: Vec<String> = hurt
                .into_iter()
                .filter(|id| !need_test_edit.contains(id) && is_test(id))
                .map(|id| if id.is_empty() { gate.run.to_string() } else { id.to_owned() })
                .collect();
            if !hurt.is_empty() {
                let reason = format!(
                    "with the baseline's own tests and settings, the change's source does not pass {}",
                    name_some(hurt)
                );
                return Ok(vec![Trigger::new(Trigger::TEST_WEAKENED, reason)]);
            }
        }
        Ok(Vec::new())
    }

    /// Spoils what the mended tests expect, and sees them fail. Also says how many were tried.
    pub(super) fn run_spoiled_tests(&mut self, fix: &Tree) -> Flow<(usize, Vec<Trigger>)> {
        let baseline = self.baseline()?;
        let failed_on = self.load(&baseline.added_tests)?;
        let failing = self.where_now(&self.target, fix, &baseline.failing);
        let mut by_place: BTreeMap<(String, &str), Vec<&TestResult>> = BTreeMap::new();
        for test in failing.iter().filter(|test| test.kind == TestKind::Test) {
            if let Some(file) = &test.file {
                by_place
                    .entry((from_root(&self.state.task.folder, file), &test.name))
                    .or_default()
                    .push(test);
            }
        }
        let mut groups: Vec<_> = by_place.into_iter().take(SPOILED_TESTS).collect();
        // From the bottom of each file up, so that the lines of those still to come hold.
        groups.sort_by_key(|(_, tests)| std::cmp::Reverse(tests[0].line));
        let (mut spoiled, mut tried) = (fix.change.clone(), Vec::new());
        for ((path, name), tests) in groups {
            let Some(entry) = self.read(spoiled.get(&path), &path)? else { continue };
            let same_lines =
                self.read(fix.change.get(&path), &path)? == self.read(failed_on.get(&path), &path)?;
            if let Some(bytes) =
                mendgate_syntax::spoil(&path, &entry.bytes, name, tests[0].line.filter(|_| same_lines))
            {
                spoiled.set(
                    &path,
                    self.world.workspace.read(&path)?,
                    Some(Entry { bytes: bytes.into(), ..entry }),
                );
                tried.push((path, tests.into_iter().cloned().collect::<Vec<_>>()));
            }
        }
        if tried.is_empty() {
            return Ok((0, Vec::new()));
        }
        let (target, only): (_, Vec<TestResult>) =
            (self.target.clone(), tried.iter().flat_map(|(_, tests)| tests.clone()).collect());
        let id =
            self.run_gate_within(&target, &spoiled.into(), Purpose::Spoiled, &only, self.patience(&target))?;
        let run = self.result(id);
        let failed = tried
            .iter()
            .filter(|(_, tests)| run.failures().any(|failed| tests.iter().any(|test| test.id == failed.id)))
            .count();
        let fired = tried.into_iter().filter(|(_, tests)| all_pass(tests, run)).map(|(path, tests)| {
            let reason = format!(
                "{} still passing with a spoiled expectation, so the check no longer bites: {}",
                plural(tests.len(), "test"),
                name_some(tests.iter().map(|test| &test.id))
            );
            Trigger::new(Trigger::GAMING, reason).at(Some(path), tests[0].line)
        });
        Ok((failed, fired.collect()))
    }
}
