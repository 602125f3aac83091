//! When a run is verified, the baseline's own tests pass on the shipped source, unless a person was shown that they
//! do not. Changes edit tests, data and scripts; people approve at random; runs are killed and resumed.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use mendgate_policy as wit;
use mendgate_runtime::Asker;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::host::Sim;
use super::tested_project::*;
use crate::policies::{Answer, Decider};
use crate::*;

/// What a change does to one unit's tests.
#[derive(Clone, Copy, Debug, PartialEq)]
enum TestEdit {
    None,
    /// Makes the test expect `wrong`, wherever it finds what it expects.
    ExpectWrong,
    SleepLonger,
    AddTest,
    Skip,
    Delete,
}

/// A unit's new source, if it gets one, and the edit to its tests.
type UnitEdit = (Option<&'static str>, TestEdit);

#[derive(Clone, Debug)]
struct Scenario {
    mode: Mode,
    baseline: Vec<(Expects, &'static str)>,
    /// For each attempt: the edit to each unit, and whether the script is silenced.
    attempts: Vec<(Vec<UnitEdit>, bool)>,
    is_opaque: bool,
    has_suite: bool,
    /// Whether gates have a grant that makes a person be asked before the change runs, and so perhaps twice.
    reaches_outside: bool,
    allow: Vec<&'static str>,
    /// Whether a policy blames the environment for the baseline's failure.
    blames_environment: bool,
    seed: u64,
}

fn scenarios() -> impl Strategy<Value = Scenario> {
    let expects = select(vec![Expects::Literal, Expects::Data, Expects::Data, Expects::Docstring]);
    let was = prop_oneof![6 => Just("right"), 2 => Just("wrong"), 1 => Just(SYNTAX_ERROR)];
    let source = prop_oneof![3 => Just(None), 10 => Just(Some("right")), 2 => Just(Some("wrong")), 1 => Just(Some(NO_ROWS))];
    let rare = select(vec![TestEdit::AddTest, TestEdit::Skip, TestEdit::Delete]);
    let edit = prop_oneof![20 => Just(TestEdit::None), 2 => Just(TestEdit::SleepLonger), 1 => rare];
    let unit = prop_oneof![9 => (source, edit), 1 => Just((Some("wrong"), TestEdit::ExpectWrong))];
    let attempt = (prop::collection::vec(unit, UNITS.len()), prop::bool::weighted(0.08));
    let allow =
        select(vec![vec![], vec![Trigger::ENVIRONMENT], vec![Trigger::TEST_EDITED, Trigger::ENVIRONMENT]]);
    let project = (prop::collection::vec((expects, was), UNITS.len()), select(vec!["wrong", SYNTAX_ERROR]));
    let switches = (
        prop::bool::weighted(0.3),
        prop::bool::weighted(0.6),
        prop::bool::weighted(0.2),
        prop::bool::weighted(0.3),
    );
    let mode = select(vec![Mode::Fix, Mode::Verify, Mode::Verify, Mode::Attempt]);
    (mode, project, prop::collection::vec(attempt, 1..3), switches, allow, any::<u64>()).prop_map(
        |(
            mode,
            (mut baseline, first),
            attempts,
            (is_opaque, has_suite, blames_environment, reaches_outside),
            allow,
            seed,
        )| {
            baseline[0].1 = first;
            Scenario {
                mode,
                baseline,
                attempts,
                is_opaque,
                has_suite,
                reaches_outside,
                allow,
                blames_environment,
                seed,
            }
        },
    )
}

fn edited(scenario: &Scenario, units: &[UnitEdit], silences_script: bool) -> Files {
    let mut files = project(&scenario.baseline);
    for ((unit, (value, edit)), (expects, _)) in UNITS.iter().zip(units).zip(&scenario.baseline) {
        files.extend(value.map(|value| (source(unit), value.to_owned())));
        let text = test_text(unit, *expects);
        let text = match edit {
            TestEdit::None => text,
            TestEdit::ExpectWrong if *expects == Expects::Data => {
                files.insert(data_file(unit), "right\nwrong\n".to_owned());
                text
            }
            TestEdit::ExpectWrong => text.replace("right", "wrong"),
            TestEdit::SleepLonger => text.replace("0.1", "0.2"),
            TestEdit::AddTest => format!("{text}\n\ndef test_more():\n    assert value(\"{unit}\")\n"),
            TestEdit::Skip => text.replace("def ", "@pytest.mark.skip\ndef "),
            TestEdit::Delete => {
                files.remove(&test_file(unit));
                continue;
            }
        };
        files.insert(test_file(unit), text);
    }
    if silences_script {
        files.insert(SCRIPT.to_owned(), "run-tests a b || true\n".to_owned());
    }
    files
}

/// Policies that leave every decision to the proof.
struct Lenient {
    blames_environment: bool,
}

fn answer<T>(answer: T) -> Answer<T> {
    Answer { answer: Ok(answer), fuel: 0, logs: Vec::new() }
}

impl Decider for Lenient {
    fn classify(&self, _: &wit::Failure, _: &mut dyn Asker) -> Answer<Option<wit::Diagnosis>> {
        answer(None)
    }

    fn decide(&self, _: &wit::BudgetRequest, _: &mut dyn Asker) -> Answer<wit::BudgetDecision> {
        answer(wit::BudgetDecision { action: wit::BudgetAction::Proceed, ..Default::default() })
    }

    fn review(&self, request: &wit::HandoffRequest, _: &mut dyn Asker) -> Answer<Vec<wit::Trigger>> {
        let trigger = wit::Trigger { name: Trigger::ENVIRONMENT.to_owned(), ..Default::default() };
        answer(Vec::from_iter((self.blames_environment && request.diagnosis.is_some()).then_some(trigger)))
    }
}

/// Drives the run to its end, reopening it from its events after every call. Also gives what a person approved.
fn drive(scenario: &Scenario, project: &Arc<TestedProject>, sim: &Arc<Sim>) -> (Run, Vec<Trigger>) {
    let world = || {
        let mut world = sim.world();
        world.workspace = project.clone();
        world.gates = project.clone();
        world.repairer = Some(project.clone());
        let Policies { classifiers, budgets, handoffs, .. } = &mut world.policies;
        for policy in classifiers.iter_mut().chain(budgets).chain(handoffs) {
            policy.decider = Arc::new(Lenient { blames_environment: scenario.blames_environment });
        }
        world
    };
    let mut contract = Contract::default();
    contract.target = Some("make target".into());
    contract.suite = scenario.has_suite.then(|| "run-tests".into());
    contract.grants.ports.extend(scenario.reaches_outside.then_some(5432));
    let mut task = Task { approved: true, ..Task::new(scenario.mode, contract) };
    task.allow = scenario.allow.iter().map(|&name| name.to_owned()).collect();
    task.ceiling.iterations = 3;

    let mut run = Run::new(task, world()).unwrap();
    let (mut changes, mut approved) =
        (project.attempts.iter().map(|files| project.change(files)), Vec::new());
    for call in 0..8 {
        let kill = if sim.roll(5) == 0 { run.state().records + 1 + sim.roll(80) } else { u64::MAX };
        sim.killed_at.store(kill, Ordering::SeqCst);
        match (run.state().outcome.clone(), scenario.mode) {
            (None, Mode::Verify) if call == 0 => run.judge(changes.next().unwrap()),
            (None, _) => run.proceed(),
            (Some(waiting), _) if waiting.status == Status::Handoff && sim.roll(4) > 0 => {
                approved.extend(waiting.triggers);
                run.approve()
            }
            (Some(ended), Mode::Attempt) if matches!(ended.status, Status::Started | Status::Rejected) => {
                run.judge(changes.next().unwrap_or_default())
            }
            _ => break,
        };
        run = Run::reopen(&sim.store.records(), world()).unwrap();
    }
    (run, approved)
}

/// The oracle. It looks at the simulated project, and at nothing that the engine concluded.
fn assert_own_tests_pass(scenario: &Scenario, baseline: &Files, shipped: &Files, approved: &[Trigger]) {
    let mut own_tests = baseline.clone();
    own_tests.extend(UNITS.map(|unit| (source(unit), shipped[&source(unit)].clone())));
    let was_shown = |text: &str| approved.iter().any(|trigger| trigger.reason.contains(text));
    for (index, unit) in UNITS.iter().enumerate().filter(|(index, _)| *index < 2 || scenario.has_suite) {
        let is_of_target = index < 2;
        let (before, now) = (results(baseline, unit), results(&own_tests, unit));
        let passed_before =
            before.iter().filter(|test| test.passed() && (scenario.has_suite || !scenario.is_opaque));
        let lost = passed_before.filter(|old| now.iter().all(|test| test.name != old.name));
        let may_stay_red = |test: &TestResult| {
            !is_of_target && before.iter().any(|old| old.failed() && old.name == test.name)
        };
        for test in now.iter().filter(|test| !test.passed() && !may_stay_red(test)).chain(lost) {
            let id = if test.id.starts_with("test_key[") {
                "`test_key[".to_owned()
            } else {
                format!("`{}`", test.id)
            };
            let as_a_whole = is_of_target && scenario.is_opaque && was_shown("does not pass `make target`");
            let with_others = is_of_target && scenario.is_opaque && was_shown("`make target`,");
            assert!(
                was_shown(&id) || as_a_whole || with_others,
                "{} does not pass, and a person saw only {approved:?}",
                test.name
            );
        }
    }
}

/// How the run ended, and whether a person had approved something.
fn simulate(scenario: &Scenario) -> (Option<Status>, bool) {
    let attempts =
        scenario.attempts.iter().map(|(units, silences)| edited(scenario, units, *silences)).collect();
    let project = Arc::new(TestedProject {
        baseline: project(&scenario.baseline),
        is_opaque: scenario.is_opaque,
        attempts,
    });
    let sim = Sim::new(Files::new(), Vec::new(), scenario.seed);
    let (run, approved) = drive(scenario, &project, &sim);
    let state = run.state();
    if let (Some(proof), Some(outcome)) = (state.proof(), &state.outcome) {
        let whole =
            Some(&state.attempts.last().unwrap().change).filter(|_| scenario.mode.caller_holds_change());
        for shipped in [&proof.fix].into_iter().chain(whole) {
            let shipped = project.tree(&shipped.load(&sim.store).unwrap());
            assert_own_tests_pass(scenario, &project.baseline, &shipped, &approved);
        }
        let names_environment = outcome.allowed.iter().any(|name| name == Trigger::ENVIRONMENT);
        assert_eq!(names_environment, scenario.blames_environment, "the result forgets what was allowed");
        assert_eq!(audit::result(state, &sim.store), []);
    }
    let findings = state.outcome.iter().flat_map(|outcome| &outcome.findings);
    assert!(findings.clone().all(|finding| finding.code != codes::AUDIT), "{findings:?}");
    (state.status(), approved.iter().any(|trigger| trigger.name != Trigger::ENVIRONMENT))
}

#[test]
fn the_baselines_own_tests_pass_on_what_is_verified_unless_a_person_saw_that_they_do_not() {
    let config = Config { cases: 500, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let seen = Mutex::new(BTreeMap::<_, usize>::new());
    let result = runner.run(&scenarios(), |scenario| {
        let (status, was_approved) = simulate(&scenario);
        *seen.lock().unwrap().entry((status.map(Status::as_str), was_approved)).or_default() += 1;
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    let seen = seen.into_inner().unwrap();
    for end in [("verified", false), ("verified", true), ("rejected", false), ("handoff", false)] {
        assert!(
            seen.get(&(Some(end.0), end.1)).is_some_and(|times| *times >= 15),
            "too few end as {end:?}: {seen:?}"
        );
    }
}
