//! How often the whole suite runs, and that what only more whole runs can show is still seen.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::host::Sim;
use super::tested_project::{Files, TestedProject};
use crate::*;

/// What a test can tell of the run that it is in.
struct Seen<'a> {
    name: &'a str,
    files: &'a Files,
    /// The tests that this run holds.
    beside: &'a [String],
    /// How many runs of this many tests came before on this tree.
    earlier: usize,
}

impl Seen<'_> {
    fn is_mended(&self) -> bool {
        self.files["src/a"] == "right"
    }

    fn has(&self, name: &str) -> bool {
        self.beside.iter().any(|other| other == name)
    }
}

/// Whether a test passes, where that is not just whether its source is right.
type Quirk = fn(&Seen<'_>) -> Option<bool>;

/// Each line `test("U", ...)` of a file is a test of `src/U`. A source that is `unparsable` fails its tests' file, and
/// a test of `clock` has another id in each run. A command's last word may name the folder to run.
struct Suite {
    project: TestedProject,
    runner: &'static str,
    quirk: Quirk,
    runs: Mutex<BTreeMap<(String, usize), usize>>,
    clock: AtomicU64,
}

impl GateRunner for Suite {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let (files, command) = (self.project.tree(request.change), request.gate.run.to_string());
        let folder = command.split_once(' ').map_or("", |(_, folder)| folder);
        let source = |name: &str| files.get(&format!("src/{name}")).map_or("right", String::as_str);
        let is_asked = |id: &str, path: &str| {
            request.only.is_empty() || request.only.iter().any(|test| test.id == id || test.id == path)
        };
        let mut tests = Vec::new();
        for (path, text) in files.iter().filter(|(path, _)| path.starts_with(folder)) {
            let names = || text.lines().filter_map(|line| line.strip_prefix("test(\"")?.split('"').next());
            let result = |id: String, name: &str| TestResult {
                name: name.to_owned(),
                file: Some(path.clone()),
                ..TestResult::new(id, TestOutcome::Failed)
            };
            if names().any(|name| source(name) == "unparsable") {
                let is_loaded =
                    is_asked("", path) || request.only.iter().any(|test| test.file.as_ref() == Some(path));
                tests.extend(
                    is_loaded.then(|| TestResult { kind: TestKind::Build, ..result(path.clone(), path) }),
                );
                continue;
            }
            for name in names() {
                let time = if name == "clock" { self.clock.fetch_add(1, Ordering::SeqCst) } else { 0 };
                let id = format!("{path}::{name}[{time}]");
                tests.extend(is_asked(&id, path).then(|| result(id, name)));
            }
        }
        let beside: Vec<String> = tests.iter().map(|test| test.name.clone()).collect();
        let mut runs = self.runs.lock().unwrap();
        let earlier = runs.entry((request.change.digest(), tests.len())).or_default();
        for test in tests.iter_mut().filter(|test| test.kind == TestKind::Test) {
            let seen = Seen { name: &test.name, files: &files, beside: &beside, earlier: *earlier };
            if (self.quirk)(&seen).unwrap_or(source(&test.name) == "right") {
                test.outcome = TestOutcome::Passed;
            }
        }
        *earlier += 1;
        Ok(GateRun { narrowed: !request.only.is_empty(), ..GateRun::with_tests(self.runner, tests, "") })
    }
}

/// A change to judge. Files are written as `PATH=WORDS`, where a test file's words are its tests.
#[derive(Clone, Copy)]
struct Story {
    baseline: &'static str,
    change: &'static str,
    mode: Mode,
    gates: &'static str,
    runner: &'static str,
    quirk: Quirk,
}

const FIX: Story = Story {
    baseline: "src/a=wrong tests/a.test.js=a,b tests/c.test.js=c,d",
    change: "src/a=right",
    mode: Mode::Verify,
    gates: "{target: run}",
    runner: "mocha",
    quirk: |_| None,
};
/// The baseline is green, and the change brings the test that fails there.
const BROUGHT: Story = Story {
    baseline: "src/a=wrong tests/a.test.js=b tests/c.test.js=c,d",
    change: "src/a=right tests/a.test.js=b,a",
    ..FIX
};

fn files(words: &str) -> Files {
    let file = |(path, words): (&str, &str)| {
        let test = |name| format!("test(\"{name}\", () => {{ check(\"{name}\"); }});\n");
        let text =
            if path.ends_with(".test.js") { words.split(',').map(test).collect() } else { words.to_owned() };
        (path.to_owned(), text)
    };
    words.split_whitespace().map(|word| file(word.split_once('=').unwrap())).collect()
}

impl Story {
    fn state(self) -> RunState {
        let (baseline, mut change) = (files(self.baseline), Change::default());
        for (path, text) in files(self.change) {
            change.set(&path, baseline.get(&path).map(Entry::file), Some(Entry::file(text)));
        }
        let project = || TestedProject { baseline: baseline.clone(), is_opaque: false, attempts: Vec::new() };
        let sim = Sim::new(Files::new(), Vec::new(), 0);
        let mut world = sim.world();
        world.workspace = Arc::new(project());
        let Self { runner, quirk, .. } = self;
        world.gates =
            Arc::new(Suite { project: project(), runner, quirk, runs: Mutex::default(), clock: 1.into() });
        let contract = Contract::from_yaml("loop.yaml", self.gates.as_bytes()).unwrap();
        let mut run = Run::new(Task { approved: true, ..Task::new(self.mode, contract) }, world).unwrap();
        if run.judge(change).status == Status::Verified {
            assert_eq!(audit::result(run.state(), &sim.store), []);
        }
        run.state().clone()
    }

    /// The status, and the number of whole runs.
    fn told(self) -> (&'static str, usize) {
        let state = self.state();
        (state.status().unwrap().as_str(), state.runs.iter().filter(|record| !record.run.narrowed).count())
    }

    fn status(self) -> &'static str {
        self.told().0
    }
}

#[test]
fn the_whole_suite_runs_once_on_each_side() {
    for mode in [Mode::Verify, Mode::Attempt, Mode::Check] {
        assert_eq!(Story { mode, ..FIX }.told(), ("verified", 2), "{mode:?}");
        let baseline = "src/a=unparsable tests/a.test.js=a,b tests/c.test.js=c,d";
        assert_eq!(Story { mode, baseline, ..FIX }.told(), ("verified", 2), "{mode:?}");
    }
}

#[test]
fn the_failure_is_still_seen_three_times_and_what_was_behind_an_error_passes_five() {
    let state = Story { baseline: "src/a=unparsable tests/a.test.js=a,b tests/c.test.js=c,d", ..FIX }.state();
    let results = || state.runs.iter().flat_map(|record| &record.run.tests);
    assert_eq!(results().filter(|test| test.kind == TestKind::Build).count(), 3);
    for name in ["a", "b"] {
        assert_eq!(results().filter(|test| test.name == name && test.passed()).count(), 5);
    }
}

#[test]
fn the_baselines_own_tests_run_whole_only_where_a_new_test_can_reach_them_all() {
    let with_a_test = Story { change: "src/a=right tests/a.test.js=a,b,e", ..FIX };
    for story in [with_a_test, BROUGHT, Story { mode: Mode::Check, ..BROUGHT }] {
        assert_eq!(story.told(), ("verified", 3));
        assert_eq!(Story { runner: "jest", ..story }.told(), ("verified", 2));
    }
    for baseline in [
        "src/a=wrong tests/a.test.js=b tests/c.test.js=c,d tests/shared.js=require('./a.test')",
        "src/a=wrong tests/a.test.js=b tests/c.test.js=c,d vitest.config.js=isolate:false",
    ] {
        assert_eq!(Story { runner: "vitest", baseline, ..BROUGHT }.told(), ("verified", 3), "{baseline}");
    }
    let change = "src/a=right tests/a.test.js=b,a tests/helper.js=1";
    let state = Story { runner: "jest", change, ..BROUGHT }.state();
    assert!(state.runs.iter().any(|record| record.purpose == Purpose::OriginalTests && !record.run.narrowed));
}

#[test]
fn a_new_test_cannot_hide_a_regression_in_its_process() {
    let in_another_file: Quirk = |seen| (seen.name == "c" && seen.is_mended()).then(|| seen.has("a"));
    assert_eq!(Story { quirk: in_another_file, ..BROUGHT }.status(), "handoff");
    let in_its_file: Quirk = |seen| (seen.name == "b" && seen.is_mended()).then(|| seen.has("a"));
    assert_eq!(Story { quirk: in_its_file, runner: "jest", ..BROUGHT }.status(), "handoff");
    assert_eq!(Story { quirk: in_another_file, runner: "go test", ..BROUGHT }.status(), "handoff");
}

#[test]
fn a_new_test_that_only_misses_its_neighbours_shows_no_failure() {
    let quirk: Quirk = |seen| (seen.name == "a").then(|| seen.has("c"));
    assert_eq!(Story { quirk, ..BROUGHT }.status(), "not_reproduced");
    let is_also_mended: Quirk = |seen| (seen.name == "a").then(|| seen.has("c") && seen.is_mended());
    assert_eq!(Story { quirk: is_also_mended, ..BROUGHT }.status(), "verified");
}

#[test]
fn a_test_that_always_fails_alone_and_flips_among_others_is_found_flaky() {
    let quirk: Quirk =
        |seen| (seen.name == "a").then(|| seen.has("c") && (seen.is_mended() || seen.earlier % 2 == 1));
    assert!(Story { quirk, ..FIX }.state().baseline.unwrap().is_flaky());
}

#[test]
fn a_bystander_that_flips_only_among_others_is_no_regression() {
    let quirk: Quirk =
        |seen| (seen.name == "c" && seen.has("d")).then(|| (seen.earlier % 2 == 1) == seen.is_mended());
    assert_eq!(Story { quirk, ..FIX }.status(), "verified");
}

#[test]
fn an_id_that_differs_in_each_run_is_not_lost() {
    let baseline = "src/a=wrong tests/a.test.js=a,b tests/c.test.js=c,clock";
    assert_eq!(Story { baseline, ..FIX }.told(), ("verified", 3));
    assert_eq!(Story { change: "src/a=right tests/a.test.js=b,a,clock", ..BROUGHT }.status(), "verified");
    let baseline = "src/a=unparsable tests/a.test.js=a,clock tests/c.test.js=c,d";
    assert_eq!(Story { baseline, ..FIX }.status(), "verified");
}

#[test]
fn a_suite_that_is_the_target_under_another_spelling_runs_for_both() {
    let gates = "{target: run tests, suite: run}";
    assert_eq!(Story { gates, ..FIX }.told(), ("verified", 3));
    assert_eq!(Story { gates, ..BROUGHT }.told(), ("verified", 4));
    let change = "src/a=right src/e=wrong more/e.test.js=e";
    assert_eq!(Story { gates, change, ..FIX }.status(), "rejected");
    let baseline = "src/a=wrong tests/a.test.js=a,b more/c.test.js=c";
    assert_eq!(Story { gates, baseline, ..FIX }.told(), ("verified", 4));
}

#[test]
fn a_hunk_that_only_a_bystander_needs_is_found_by_running_that_test() {
    let baseline = "src/a=wrong src/p=1 src/q=2 src/r=3 src/s=4 tests/a.test.js=a,b tests/c.test.js=c,d";
    let quirk: Quirk = |seen| (seen.name == "c" && seen.is_mended()).then(|| seen.files["src/s"] == "8");
    let state =
        Story { baseline, change: "src/a=right src/p=5 src/q=6 src/r=7 src/s=8", quirk, ..FIX }.state();
    assert_eq!(state.proof().unwrap().fix.paths().collect::<Vec<_>>(), ["src/a", "src/s"]);
    let whole = state.runs.iter().filter(|record| record.purpose == Purpose::Trim && !record.run.narrowed);
    assert_eq!(whole.filter(|record| !record.run.is_green()).count(), 1);
}
