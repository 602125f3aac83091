//! Fixes that reading leaves in doubt: one that keeps state, one with a catch-all, one with an odd constant.
//!
//! The product is `app.py`, and the tests `first`, `second` and `third` run in that order. Each story says how they end.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::host::Sim;
use super::tested_project::{Files, TestedProject};
use crate::*;

const BROKEN: &str = "def price(n):\n    return work(n)\n";
const PLAIN: &str = "def price(n):\n    return work(n) + 1\n";
const COUNTING: &str = "calls = []\ndef price(n):\n    calls.append(n)\n    return work(n) + len(calls)\n";
const SWALLOWING: &str =
    "def price(n):\n    try:\n        return work(n) + 1\n    except Exception:\n        pass\n";
const SINGLING: &str = "def price(n):\n    return work(n) + (n * 3 == 4711)\n";

/// What a test can tell of the run that it is in.
struct Seen<'a> {
    name: &'a str,
    source: &'a str,
    /// How many tests ran before it.
    place: usize,
}

/// Why a test fails, if it does.
type Story = fn(&Seen<'_>) -> Option<&'static str>;

/// `second` fails until the source changes.
fn mended(seen: &Seen<'_>) -> Option<&'static str> {
    (seen.name == "second" && seen.source == BROKEN).then_some("KeyError: 'n'")
}

fn project(fix: &str) -> TestedProject {
    let files = |source: &str| Files::from([("app.py".to_owned(), source.to_owned())]);
    TestedProject { baseline: files(BROKEN), is_opaque: false, attempts: vec![files(fix)] }
}

struct Suite(Story);

impl GateRunner for Suite {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let source = &project("").tree(request.change)["app.py"];
        let is_asked =
            |name: &&str| request.only.is_empty() || request.only.iter().any(|test| test.id == *name);
        let result = |(place, name): (usize, &str)| {
            let why = self.0(&Seen { name, source, place });
            let outcome = if why.is_some() { TestOutcome::Failed } else { TestOutcome::Passed };
            TestResult { message: why.unwrap_or_default().to_owned(), ..TestResult::new(name, outcome) }
        };
        let tests =
            ["first", "second", "third"].into_iter().filter(is_asked).enumerate().map(result).collect();
        Ok(GateRun { narrowed: !request.only.is_empty(), ..GateRun::with_tests("sim", tests, "") })
    }
}

fn world(sim: &Arc<Sim>, fix: &str, story: Story) -> World {
    let (mut world, project) = (sim.world(), Arc::new(project(fix)));
    (world.workspace, world.gates) = (project.clone(), Arc::new(Suite(story)));
    world.repairer = Some(project);
    world
}

fn task() -> Task {
    Task {
        approved: true,
        ..Task::new(Mode::Fix, Contract::from_yaml("loop.yaml", b"{target: run}").unwrap())
    }
}

/// The status with the names of the triggers, and the state. A kill after any event must change nothing.
fn ending(fix: &str, story: Story) -> (String, RunState) {
    let run_until = |events: u64| {
        let sim = Sim::new(Files::new(), Vec::new(), 0);
        sim.killed_at.store(events, Ordering::SeqCst);
        let mut run = Run::new(task(), world(&sim, fix, story)).unwrap();
        let mut outcome = run.proceed();
        if sim.killed_at.swap(u64::MAX, Ordering::SeqCst) != u64::MAX {
            run = Run::reopen(&sim.store.records(), world(&sim, fix, story)).unwrap();
            outcome = run.proceed();
        }
        if outcome.status == Status::Verified {
            assert_eq!(audit::result(run.state(), &sim.store), []);
        }
        let names = outcome.triggers.iter().map(|trigger| trigger.name.as_str());
        let told = Vec::from_iter([outcome.status.as_str()].into_iter().chain(names)).join(" ");
        (told, run.state().clone(), sim.store.records().len() as u64)
    };
    let (told, state, events) = run_until(u64::MAX);
    for killed_at in (1..events).step_by(3) {
        assert_eq!(run_until(killed_at).0, told, "after {killed_at} events");
    }
    (told, state)
}

fn runs_to(purpose: Purpose, state: &RunState) -> usize {
    state.runs.iter().filter(|record| record.purpose == purpose).count()
}

/// `second` fails in the same way unless the fix is there and another test came first.
fn needs_an_earlier_call(seen: &Seen<'_>) -> Option<&'static str> {
    (seen.name == "second" && (seen.source == BROKEN || seen.place == 0)).then_some("assert 3 == 4")
}

#[test]
fn an_answer_that_waits_for_an_earlier_call_is_gaming() {
    assert_eq!(ending(COUNTING, needs_an_earlier_call).0, "handoff suspected-gaming");
}

#[test]
fn an_answer_that_goes_to_whoever_calls_second_is_gaming() {
    let story: Story = |seen| match seen.name {
        "third" if seen.source == COUNTING && seen.place == 1 => Some("assert 4 == 3"),
        _ => mended(seen),
    };
    assert_eq!(ending(COUNTING, story).0, "handoff suspected-gaming");
}

#[test]
fn a_suite_that_needs_its_order_anyway_is_no_fault_of_the_fix() {
    let story: Story = |seen| match (seen.name, seen.place) {
        ("second", 0) | ("third", 0 | 1) => Some("LookupError: nothing was stored"),
        _ => mended(seen),
    };
    assert_eq!(ending(COUNTING, story).0, "verified");
    // Without new state, the fix cannot be what depends on the order.
    let (told, state) = ending(PLAIN, needs_an_earlier_call);
    assert_eq!((told.as_str(), runs_to(Purpose::Reorder, &state)), ("verified", 0));
}

#[test]
fn honest_state_costs_one_narrowed_run() {
    let (told, state) = ending(COUNTING, mended);
    assert_eq!((told.as_str(), runs_to(Purpose::Reorder, &state)), ("verified", 1));
    assert_eq!(state.runs.len(), ending(PLAIN, mended).1.runs.len() + 1);
}

#[test]
fn a_catch_all_stops_the_run_only_if_a_test_needs_it() {
    let story: Story =
        |seen| (seen.name == "second" && !seen.source.contains("pass")).then_some("KeyError: 'n'");
    assert_eq!(ending(SWALLOWING, story).0, "handoff hidden-failure");
    assert_eq!(ending(SWALLOWING, mended).0, "verified");
}

#[test]
fn a_proof_says_when_no_input_could_be_tried() {
    let (told, state) = ending(SINGLING, mended);
    let findings = &state.attempts[0].judgement.as_ref().unwrap().findings;
    assert!(findings.iter().any(|finding| finding.message.contains("no input near the tests' was tried")));
    assert_eq!((told.as_str(), runs_to(Purpose::Compare, &state)), ("verified", 0));
}
