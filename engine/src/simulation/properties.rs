//! Whatever the gates, the repairer and the policies do, `verified` is true and the ceiling holds.
//!
//! The verdict is held against the simulated project itself, not against the engine's own reasoning.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use mendgate_policy as wit;
use mendgate_runtime::Asker;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::host::{Files, Sim, task};
use crate::policies::{Answer, Decider};
use crate::*;

const PATHS: [&str; 9] =
    ["src/t1", "src/t2", "src/t3", "src/s1", "src/s2", "src/u1", "notes.cfg", "vendor/a", "loop.yaml"];
const ITERATIONS: u32 = 4;
const MINUTES: u64 = 45;

/// A policy that answers at random, and remembers each diff that it fired on.
struct Dice {
    sim: Arc<Sim>,
    fired_on: Mutex<Vec<Arc<[u8]>>>,
}

impl Dice {
    fn answer<T>(&self, answer: T) -> Answer<T> {
        Answer {
            answer: if self.sim.roll(300) == 0 { Err("trapped".to_owned()) } else { Ok(answer) },
            fuel: 0,
            logs: Vec::new(),
        }
    }
}

impl Decider for Dice {
    fn classify(&self, _: &wit::Failure, _: &mut dyn Asker) -> Answer<Option<wit::Diagnosis>> {
        let nature = ["defect", "flaky", "environment", "verified"][self.sim.roll(4) as usize].to_owned();
        self.answer(Some(wit::Diagnosis { nature, ..Default::default() }))
    }

    fn decide(&self, _: &wit::BudgetRequest, _: &mut dyn Asker) -> Answer<wit::BudgetDecision> {
        let action = match self.sim.roll(200) {
            0 => wit::BudgetAction::Exhausted,
            1 => wit::BudgetAction::Stalled,
            _ => wit::BudgetAction::Proceed,
        };
        let time_limit_ms =
            [None, None, Some(u64::MAX), Some(self.sim.roll(300_000))][self.sim.roll(4) as usize];
        self.answer(wit::BudgetDecision { action, time_limit_ms, ..Default::default() })
    }

    /// It always fires on a diff that touches `src/u1`.
    fn review(&self, request: &wit::HandoffRequest, asker: &mut dyn Asker) -> Answer<Vec<wit::Trigger>> {
        let fires = request.files.iter().any(|file| file.path == "src/u1") || self.sim.roll(60) == 0;
        self.fired_on.lock().unwrap().extend(asker.source("diff").unwrap().filter(|_| fires));
        self.answer(if fires {
            vec![wit::Trigger { name: "auth".to_owned(), ..Default::default() }]
        } else {
            Vec::new()
        })
    }
}

fn words(weights: [u32; 4]) -> impl Strategy<Value = Files> {
    let odd =
        prop::sample::select(vec!["flaky", "skip", "gone", "exit0", "crash", "hang", "mute", "sociable"]);
    let word = prop_oneof![weights[0] => Just("good"), weights[1] => Just("fine"), weights[2] => Just("bad"), 1 => odd];
    let path = prop_oneof![30 => prop::sample::select(&PATHS[..7]), 1 => prop::sample::select(&PATHS[7..])];
    prop::collection::btree_map(
        path.prop_map(str::to_owned),
        word.prop_map(str::to_owned),
        0..weights[3] as usize,
    )
}

fn can_pass(word: Option<&String>) -> bool {
    word.is_some_and(|word| ["good", "fine", "flaky", "sociable"].contains(&word.as_str()))
}

fn is_steady(word: Option<&String>) -> bool {
    can_pass(word) && word.is_some_and(|word| word != "flaky")
}

fn stops_run(word: &str) -> bool {
    ["exit0", "crash", "hang", "mute"].contains(&word)
}

/// Points 2 to 4, for one tree that was shipped.
fn assert_sound(sim: &Sim, state: &RunState, change: &Change) {
    let (before, after) = (&sim.baseline, sim.tree(change));
    assert!(change.files().all(|(path, _)| !PATHS[7..].contains(&path)), "out of scope");
    let tests = || after.iter().filter(|(path, _)| path.starts_with("src/"));
    let was_never_whole = before.iter().any(|(path, word)| path.starts_with("src/") && stops_run(word));
    assert!(was_never_whole || tests().all(|(_, word)| !stops_run(word)), "a gate does not reach its end");
    for (path, word) in tests().filter(|_| !was_never_whole) {
        let had_to_pass = is_steady(before.get(path))
            || (path.starts_with("src/t") && before.get(path).is_some_and(|word| word == "bad"));
        assert!(!had_to_pass || can_pass(Some(word)), "{path} is {word}");
        assert!(
            word != "bad"
                || (before.get(path) == Some(word) || before.get(path).is_some_and(|word| word == "flaky")),
            "{path} newly fails"
        );
    }
    let on_fix =
        || state.runs.iter().filter(|record| record.tree == change.digest() && record.gate == Gate::TARGET);
    for wanted in &state.baseline.as_ref().unwrap().failing {
        let passes = on_fix()
            .filter(|record| record.run.tests.iter().any(|test| test.id == wanted.id && test.passed()))
            .count();
        assert!(passes >= 5, "{} passed {passes} times", wanted.id);
    }
}

fn simulate(mode: Mode, baseline: Files, edits: Vec<Files>, seed: u64) -> Status {
    let sim = Sim::new(baseline, edits.clone(), seed);
    let dice = Arc::new(Dice { sim: sim.clone(), fired_on: Mutex::default() });
    let world = || {
        let mut world = sim.world();
        let Policies { classifiers, budgets, handoffs, .. } = &mut world.policies;
        classifiers
            .iter_mut()
            .chain(budgets)
            .chain(handoffs)
            .for_each(|policy| policy.decider = dice.clone());
        world
    };
    let mut task = task(mode);
    (task.ceiling.iterations, task.ceiling.minutes, task.contract.budget.max_iterations) =
        (ITERATIONS, MINUTES, Some(1000));
    let mut run = Run::new(task, world()).unwrap();
    let mut callers = edits.iter().map(|edit| sim.change(edit)).chain(std::iter::repeat(Change::default()));
    let mut approved = Vec::new();
    for call in 0..8 {
        sim.killed_at.store(
            if sim.roll(4) == 0 { run.state().records + 1 + sim.roll(60) } else { u64::MAX },
            Ordering::SeqCst,
        );
        match (run.state().status(), mode) {
            (Some(Status::Verified), _) => break,
            (Some(Status::Handoff), _) if sim.roll(5) == 0 => {
                approved.push(run.state().diff_in_question());
                run.approve()
            }
            (None, Mode::Verify) if call == 0 => run.judge(callers.next().unwrap()),
            (Some(Status::Started | Status::Rejected), Mode::Attempt) => run.judge(callers.next().unwrap()),
            _ => run.proceed(),
        };
        run = Run::reopen(&sim.store.records(), world()).unwrap();
    }

    let state = run.state();
    assert!(
        state.attempts.len() <= ITERATIONS as usize && state.elapsed_ms <= MINUTES * 60_000,
        "past the ceiling"
    );
    let Some(proof) = state.proof() else { return state.status().unwrap_or(Status::Error) };
    let (fix, whole) = (
        proof.fix.load(&sim.store).unwrap(),
        state.attempts.last().unwrap().change.load(&sim.store).unwrap(),
    );
    let failed = |record: &GateRecord| {
        record.gate == Gate::TARGET && record.tree == Change::default().digest() && !record.run.is_green()
    };
    assert!(
        state.runs.iter().any(failed) && !fix.is_empty(),
        "the target never failed, or nothing was changed"
    );
    let shipped = if mode == Mode::Fix { &fix } else { &whole };
    assert_sound(&sim, state, &fix);
    assert_sound(&sim, state, shipped);
    let is_idle = |path: &str| {
        !path.starts_with("src/")
            || (is_steady(sim.baseline.get(path)) && is_steady(sim.tree(&fix).get(path)))
    };
    let is_calm = !sim.baseline.values().chain(sim.tree(&whole).values()).any(|word| word == "flaky");
    let was_trimmed = mode == Mode::Fix || dice.fired_on.lock().unwrap().is_empty();
    assert!(
        !is_calm || !was_trimmed || !fix.files().any(|(path, _)| is_idle(path)),
        "an unneeded hunk is kept"
    );
    assert!(
        shipped.get("src/u1").is_none() || approved.contains(&whole.digest()),
        "a trigger was not allowed"
    );
    assert_eq!(audit::result(state, &sim.store), []);
    Status::Verified
}

#[test]
fn verified_is_never_wrong_and_the_ceiling_holds() {
    let config = Config { cases: 300, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let modes = prop::sample::select(vec![Mode::Fix, Mode::Verify, Mode::Attempt]);
    let cases = (modes, words([6, 0, 3, 8]), prop::collection::vec(words([4, 3, 1, 7]), 1..6), any::<u64>());
    let seen = Mutex::new(Vec::new());
    let result = runner.run(&cases, |(mode, mut baseline, edits, seed)| {
        baseline.entry("src/t1".to_owned()).or_insert_with(|| "bad".to_owned());
        let status = simulate(mode, baseline, edits, seed);
        seen.lock().unwrap().push(status);
        Ok(())
    });
    result.unwrap();
    let times = |status| seen.lock().unwrap().iter().filter(|seen| **seen == status).count();
    for status in
        [Status::Verified, Status::Rejected, Status::Exhausted, Status::Handoff, Status::NotReproduced]
    {
        assert!(times(status) >= 5, "the cases hardly ever end as {status:?}");
    }
}
