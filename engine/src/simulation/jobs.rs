//! Several jobs change when gates run, and nothing that is recorded.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::host::{Sim, files, task};
use super::tested_project::{Expects, Files, TestedProject, project, source, test_file};
use crate::proof::{Experiment, Tree};
use crate::*;

const TIMEOUT: Duration = Duration::from_secs(10);

/// The commands that have started and ended so far.
#[derive(Clone, Default)]
struct Log {
    /// Each with its lane.
    started: Vec<(String, usize)>,
    ended: Vec<String>,
    has_traces: bool,
}

/// A runner for which a command such as `a waits-for-start-of b` says what it does.
struct Scripted {
    log: Mutex<Log>,
    overlap: Overlap,
    cancel: Cancel,
}

impl Scripted {
    fn log(&self) -> Log {
        self.log.lock().unwrap().clone()
    }

    fn wait_until(&self, is_due: impl Fn(&Log) -> bool) {
        let came = (0..60_000).any(|_| {
            std::thread::sleep(Duration::from_millis(1));
            is_due(&self.log())
        });
        assert!(came, "a gate waited in vain");
    }

    /// In the order of their names, since threads start in any order.
    fn lanes(&self) -> String {
        let mut started = self.log().started;
        started.sort_by(|a, b| a.0.cmp(&b.0));
        started.iter().map(|(name, lane)| format!("{name}{lane}")).collect::<Vec<_>>().join(" ")
    }
}

impl GateRunner for Scripted {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let command = request.gate.run.to_string();
        let mut words = command.split(' ');
        let name = words.next().unwrap().to_owned();
        self.log.lock().unwrap().started.push((name.clone(), request.lane));
        let mut run = Ok(GateRun::exited(0, name.clone()));
        while let Some(word) = words.next() {
            let mut other = || words.next().unwrap().to_owned();
            match word {
                "waits-for-start-of" => {
                    let other = other();
                    self.wait_until(|log| log.started.iter().any(|(name, _)| *name == other));
                }
                "waits-for-end-of" => {
                    let other = other();
                    self.wait_until(|log| log.ended.contains(&other));
                }
                "hangs" => self.wait_until(|_| request.cancel.is_cancelled()),
                "cancels" => self.cancel.cancel(),
                "faults" => run = Err(Fault::new("broken", "broken")),
                "panics" => panic!("as told"),
                "writes" => self.log.lock().unwrap().has_traces = true,
                "is-slow-in-company" => {
                    let took = if self.log().ended.is_empty() { TIMEOUT * 3 / 2 } else { TIMEOUT / 2 };
                    assert!(took < request.timeout);
                    run.as_mut().unwrap().duration_ms = took.as_millis().try_into().unwrap();
                }
                _ => unreachable!("{word}"),
            }
        }
        self.log.lock().unwrap().ended.push(name);
        run
    }

    fn overlap(&self, _: &Gate, _: &Change) -> Overlap {
        if self.log().has_traces { Overlap::OtherTrees } else { self.overlap }
    }
}

/// Runs `commands` as one batch on the baseline, with 3 jobs. Gives the gates that were recorded, and how it ended.
fn batch(task: Task, overlap: Overlap, commands: &[&str]) -> (String, Arc<Scripted>, Run) {
    let mut world = Sim::new(files("t1=bad"), Vec::new(), 7).world();
    let runner = Arc::new(Scripted { log: Mutex::default(), overlap, cancel: world.cancel.clone() });
    (world.gates, world.jobs) = (runner.clone(), NonZeroUsize::new(3).unwrap());
    let experiment = |command: &&str| Experiment {
        gate: Gate { name: Some(command[..1].to_owned()), ..Gate::from(*command) },
        tree: Tree::baseline(),
        only: Vec::new(),
        purpose: Purpose::Baseline,
        timeout: TIMEOUT,
    };
    let mut run = Run::new(task, world).unwrap();
    let stop = run.execute_batch(commands.iter().map(experiment).collect()).err();
    let recorded = run.state().runs.iter().map(|record| record.gate.clone());
    let told = recorded.chain(stop.map(|outcome| outcome.findings[0].code.clone())).collect::<Vec<_>>();
    let log = runner.log();
    assert_eq!(log.started.len(), log.ended.len(), "a gate still runs");
    (told.join(" "), runner, run)
}

fn independent(commands: &[&str]) -> (String, Arc<Scripted>, Run) {
    batch(task(Mode::Fix), Overlap::Always, commands)
}

#[test]
fn results_are_recorded_in_the_order_asked_whichever_ends_first() {
    let (told, runner, _) = independent(&["a waits-for-end-of b", "b waits-for-end-of d", "c", "d"]);
    assert_eq!((told, runner.log().ended.concat()), ("a b c d".to_owned(), "cdba".to_owned()));
    assert_eq!(runner.lanes(), "a0 b1 c2 d2");
}

#[test]
fn gates_take_turns_unless_the_runner_and_the_grants_allow_more() {
    for overlap in [Overlap::Never, Overlap::OtherTrees] {
        assert_eq!(batch(task(Mode::Fix), overlap, &["a", "b", "c"]).1.lanes(), "a0 b0 c0");
    }
    let mut granted = task(Mode::Fix);
    granted.contract.grants.ports.push(5432);
    assert_eq!(batch(granted, Overlap::Always, &["a", "b", "c"]).1.lanes(), "a0 b0 c0");
}

#[test]
fn a_fault_comes_in_its_turn_and_stops_the_gates_after_it() {
    let (told, ..) = independent(&["a waits-for-end-of b", "b waits-for-start-of c faults", "c hangs"]);
    assert_eq!(told, "a broken");
}

#[test]
fn cancelling_stops_every_gate_and_records_none() {
    let (told, runner, _) = independent(&["a hangs", "b hangs", "c cancels hangs", "d"]);
    assert_eq!((told, runner.lanes()), ("cancelled".to_owned(), "a0 b1 c2".to_owned()));
}

#[test]
#[should_panic(expected = "as told")]
fn a_panic_in_one_gate_reaches_the_run() {
    independent(&["a hangs", "b panics"]);
}

#[test]
fn no_gate_starts_beyond_the_budget() {
    let mut task = task(Mode::Fix);
    task.contract.budget.max_gate_runs = Some(2);
    let (told, runner, _) = batch(task, Overlap::Always, &["a waits-for-end-of b", "b", "c", "d"]);
    assert_eq!((told, runner.lanes()), ("a b budget".to_owned(), "a0 b1".to_owned()));
}

#[test]
fn a_gate_that_missed_what_an_earlier_one_wrote_runs_again_in_that_lane() {
    let (told, runner, _) = independent(&["a waits-for-end-of b writes", "b"]);
    assert_eq!((told, runner.lanes()), ("a b".to_owned(), "a0 b1 b0".to_owned()));
}

#[test]
fn a_gate_that_company_took_past_its_timeout_is_judged_by_a_run_alone() {
    let (told, _, run) = independent(&["a is-slow-in-company", "b waits-for-end-of a"]);
    assert_eq!((told, run.state().runs[0].run.duration_ms), ("a b".to_owned(), 5000));
}

/// A project that lets all of its gates overlap, and notes the lanes that they get.
struct Eager {
    project: Arc<TestedProject>,
    lanes: Mutex<BTreeSet<usize>>,
}

impl GateRunner for Eager {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        self.lanes.lock().unwrap().insert(request.lane);
        self.project.run(request)
    }

    fn overlap(&self, _: &Gate, _: &Change) -> Overlap {
        Overlap::Always
    }
}

/// The events and the lanes of a `verify` whose change mends one unit, adds a test, and gives `c` this value.
fn verify(jobs: usize, value_of_c: &str, max_gate_runs: Option<u32>) -> (Vec<Record>, usize) {
    let values = ["wrong", "right", "right", "right", "right"];
    let baseline = project(&values.map(|value| (Expects::Literal, value)));
    let mut changed = baseline.clone();
    changed.extend([(source("a"), "right".to_owned()), (source("c"), value_of_c.to_owned())]);
    changed.get_mut(&test_file("a")).unwrap().push_str("\n\ndef test_more():\n    assert value(\"a\")\n");
    let project = Arc::new(TestedProject { baseline, is_opaque: false, attempts: Vec::new() });
    let runner = Arc::new(Eager { project: project.clone(), lanes: Mutex::default() });
    // Its clock stands still, since none of its own gates run.
    let sim = Sim::new(Files::new(), Vec::new(), 7);
    let mut world = sim.world();
    (world.workspace, world.gates) = (project.clone(), runner.clone());
    world.jobs = NonZeroUsize::new(jobs).unwrap();
    let mut task = task(Mode::Verify);
    task.contract.budget.max_gate_runs = max_gate_runs;
    Run::new(task, world).unwrap().judge(project.change(&changed));
    let lanes = runner.lanes.lock().unwrap().len();
    (sim.store.records(), lanes)
}

#[test]
fn the_events_are_the_same_for_one_job_and_for_three() {
    let budgets = (2..18).step_by(3).map(|runs| ("right", Some(runs)));
    let (mut statuses, mut most_lanes) = (BTreeSet::new(), 0);
    for (value_of_c, budget) in budgets.chain([("right", None), ("right, too", None), ("wrong", None)]) {
        let ((one, _), (three, lanes)) = (verify(1, value_of_c, budget), verify(3, value_of_c, budget));
        assert_eq!(one, three, "{value_of_c}, {budget:?}");
        statuses.extend(RunState::fold(&one).unwrap().status().map(|status| status.as_str()));
        most_lanes = lanes.max(most_lanes);
    }
    assert_eq!((statuses, most_lanes), (BTreeSet::from(["exhausted", "rejected", "verified"]), 3));
}
