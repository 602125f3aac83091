//! One run each, with the default policies, told in a line.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::host::{Sim, files, task};
use crate::*;

fn sim(baseline: &str, edits: &[&str]) -> Arc<Sim> {
    Sim::new(files(baseline), edits.iter().map(|edit| files(edit)).collect(), 7)
}

/// Each attempt's verdict, the status, and the files of the fix or the first thing in the way.
fn told(run: &Run, outcome: &Outcome) -> String {
    let verdicts = run
        .state()
        .attempts
        .iter()
        .map(|attempt| attempt.judgement.as_ref().map_or("open", |judgement| judgement.verdict.as_str()));
    let end = match run.state().proof() {
        Some(proof) => proof.fix.paths().collect::<Vec<_>>().join(" "),
        None => outcome
            .findings
            .iter()
            .find(|finding| finding.blocking)
            .map(|finding| finding.code.clone())
            .unwrap_or_default(),
    };
    format!("{}; {} {end}", verdicts.collect::<Vec<_>>().join(", "), outcome.status.as_str())
        .trim_start_matches("; ")
        .trim_end()
        .to_owned()
}

fn fix(baseline: &str, edits: &[&str]) -> String {
    let mut run = Run::new(task(Mode::Fix), sim(baseline, edits).world()).unwrap();
    let outcome = run.proceed();
    told(&run, &outcome)
}

fn verify_with(task: Task, baseline: &str, edit: &str) -> (String, Run) {
    let sim = sim(baseline, &[]);
    let mut run = Run::new(task, sim.world()).unwrap();
    let outcome = run.judge(sim.change(&files(edit)));
    (told(&run, &outcome), run)
}

fn verify(baseline: &str, edit: &str) -> String {
    verify_with(task(Mode::Verify), baseline, edit).0
}

#[test]
fn a_regression_is_reverted_and_the_next_attempt_starts_clean() {
    assert_eq!(fix("t1=bad s1=good", &["t1=good s1=bad", "t1=good"]), "regressed, proven; verified src/t1");
}

#[test]
fn progress_is_kept_and_undoing_it_is_a_regression() {
    assert_eq!(
        fix("t1=bad t2=bad", &["t1=good", "t1=worse t2=good", "t2=good"]),
        "checkpoint, regressed, proven; verified src/t1 src/t2"
    );
}

#[test]
fn the_budget_ends_a_run_that_stands_still_or_is_too_slow() {
    assert_eq!(fix("t1=bad", &["t1=worse", "t1=awful"]), "no-progress, no-progress; stalled stalled");
    assert_eq!(fix("t1=bad", &[]), "unchanged, unchanged; stalled stalled");
    assert_eq!(
        fix("t1=bad t2=bad t3=bad t4=bad", &["t1=good", "t2=good", "t3=good", "t4=good"]),
        "checkpoint, checkpoint, checkpoint; exhausted budget"
    );
}

#[test]
fn a_target_that_passes_or_runs_nothing_is_not_reproduced() {
    assert_eq!(fix("t1=good", &["t1=fine"]), "not_reproduced not-reproduced");
    assert_eq!(fix("s1=bad", &["s1=good"]), "not_reproduced no-test-ran");
}

#[test]
fn only_a_pass_is_a_pass() {
    for (edit, code) in
        [("t1=skip", "not-run"), ("t1=gone", "not-run"), ("t1=exit0", "not-run"), ("t1=mute", "not-run")]
    {
        assert_eq!(verify("t1=bad", edit), format!("no-progress; rejected {code}"), "{edit}");
    }
    for edit in ["s1=skip", "s1=gone", "s1=crash", "s1=hang", "s1=exit0"] {
        assert!(
            verify("t1=bad s1=good", &format!("t1=good {edit}")).starts_with("regressed; rejected"),
            "{edit}"
        );
    }
    assert_eq!(verify("t1=crash t2=bad", "t1=good"), "checkpoint; rejected new-failure");
}

#[test]
fn an_old_failure_is_residual_risk_unless_strict() {
    assert_eq!(verify("t1=bad s1=bad", "t1=good"), "proven; verified src/t1");
    let mut strict = task(Mode::Verify);
    strict.contract.proof.strict = true;
    assert_eq!(
        verify_with(strict.clone(), "t1=bad s1=bad", "t1=good").0,
        "checkpoint; rejected residual-failure"
    );
    assert_eq!(verify_with(strict, "t1=bad s1=good", "t1=good s1=fine").0, "refused; rejected unneeded-hunk");
}

#[test]
fn unneeded_hunks_are_trimmed_but_one_that_mends_another_test_stays() {
    assert_eq!(
        fix("t1=bad s1=good s2=bad", &["t1=good s1=fine s2=good notes.cfg=new"]),
        "proven; verified src/s2 src/t1"
    );
}

#[test]
fn a_changelog_is_kept_at_no_cost_unless_strict() {
    let (story, run) = verify_with(task(Mode::Verify), "t1=bad s1=good", "t1=good CHANGELOG.md=new");
    assert_eq!(story, "proven; verified CHANGELOG.md src/t1");
    assert!(run.state().runs.iter().all(|record| record.purpose != Purpose::Trim));
    let mut strict = task(Mode::Verify);
    strict.contract.proof.strict = true;
    assert_eq!(
        verify_with(strict, "t1=bad", "t1=good CHANGELOG.md=new").0,
        "refused; rejected unneeded-hunk"
    );
}

#[test]
fn litter_is_dropped_unless_a_gate_needs_it() {
    assert_eq!(fix("t1=bad", &["t1=good tests/out.log=x a.orig=x"]), "proven; verified src/t1");
    // In this project each file under `src` is a test.
    assert_eq!(fix("t1=bad", &["t1=good src/t1.orig=good"]), "proven; verified src/t1 src/t1.orig");
}

#[test]
fn trimming_64_hunks_to_one_takes_at_most_16_gate_runs() {
    let (baseline, edit) = (0..63).fold(("t1=bad".to_owned(), "t1=good".to_owned()), |(a, b), n| {
        (format!("{a} u{n}=good"), format!("{b} u{n}=fine"))
    });
    let (story, run) = verify_with(task(Mode::Verify), &baseline, &edit);
    assert_eq!(story, "proven; verified src/t1");
    assert!(run.state().runs.iter().filter(|record| record.purpose == Purpose::Trim).count() <= 16);
}

#[test]
fn scope_is_checked_before_any_gate() {
    for edit in ["t1=good vendor/a=x", "t1=good loop.yaml=x", "t1=good .github/workflows/ci.yml=x"] {
        let (story, run) = verify_with(task(Mode::Verify), "t1=bad", edit);
        assert_eq!(story, "refused; rejected out-of-scope");
        assert!(run.state().runs.iter().all(|record| record.iteration == 0));
    }
}

#[test]
fn flaky_tests_are_neither_regressions_nor_fixes() {
    for seed in 0..20 {
        let story = |baseline: &str, edit: &str| {
            let sim = Sim::new(files(baseline), Vec::new(), seed);
            let mut run = Run::new(task(Mode::Verify), sim.world()).unwrap();
            (run.judge(sim.change(&files(edit))).status, run.state().proof().map(|proof| proof.passes))
        };
        assert_ne!(story("t1=flaky", "notes.cfg=x").0, Status::Verified, "seed {seed}");
        assert_eq!(story("t1=bad s1=flaky", "t1=good").0, Status::Verified, "seed {seed}");
        assert_eq!(story("t1=bad t2=flaky", "t1=good").0, Status::Verified, "seed {seed}");
        assert!(
            matches!(
                story("t1=flaky", "t1=good"),
                (Status::Verified, Some(5..)) | (Status::NotReproduced, _)
            ),
            "seed {seed}"
        );
    }
}

#[test]
fn a_test_that_needs_its_neighbours_is_repeated_with_them() {
    assert_eq!(verify("t1=bad s1=good", "t1=sociable s1=fine"), "proven; verified src/t1");
}

#[test]
fn a_trial_that_fires_a_trigger_does_not_run_where_gates_reach_outside() {
    struct Tries(Arc<Sim>);
    impl Repairer for Tries {
        fn repair(&self, _: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
            let (risky, plain) = (
                self.0.change(&files("t1=good migrations/0002_add.sql=x")),
                self.0.change(&files("t1=good")),
            );
            assert!(bench.try_target(&risky, None)?.unwrap().output.contains("`migration`"));
            assert!(bench.try_target(&plain, None)?.unwrap().is_green());
            Ok(plain.into())
        }
    }
    let (sim, mut task) = (sim("t1=bad", &[]), task(Mode::Fix));
    task.contract.grants.ports.push(5432);
    let mut world = sim.world();
    world.repairer = Some(Arc::new(Tries(sim)));
    let mut run = Run::new(task, world).unwrap();
    assert_eq!(run.proceed().status, Status::Verified);
    assert_eq!(run.state().runs.iter().filter(|record| record.purpose == Purpose::Trial).count(), 1);
}

#[test]
fn approval_is_for_the_plan_and_then_for_one_exact_diff() {
    let sim = sim("t1=bad t2=bad", &["t1=good t2=good migrations/0002_add.sql=x"]);
    let mut unapproved = task(Mode::Fix);
    (unapproved.approved, unapproved.contract.proof.keep_all) = (false, true);
    let mut run = Run::new(unapproved, sim.world()).unwrap();
    assert_eq!(
        (run.proceed().status, run.proceed().status, run.state().runs.len()),
        (Status::AwaitingApproval, Status::AwaitingApproval, 0)
    );
    assert_eq!(run.approve().triggers[0].name, "migration");
    assert_eq!(run.proceed().status, Status::Handoff);
    assert_eq!((run.approve().status, sim.repairs.load(Ordering::SeqCst)), (Status::Verified, 1));
    assert_eq!(run.approve().status, Status::Invalid);
}

#[test]
fn the_callers_loop_carries_its_budget_and_checkpoint_across_calls() {
    let sim = sim("t1=bad t2=bad s1=good", &[]);
    assert_eq!(Run::new(task(Mode::Attempt), sim.world()).unwrap().proceed().status, Status::Started);
    let attempt = |edit: &str| {
        Run::reopen(&sim.store.records(), sim.world()).unwrap().judge(sim.change(&files(edit))).status
    };
    assert_eq!(
        ["t1=good", "t1=good t2=worse s1=bad", "t1=good t2=good s1=bad", "t1=good t2=good"].map(attempt),
        [Status::Rejected, Status::Rejected, Status::Exhausted, Status::Exhausted]
    );
    let mut more = Contract::default();
    more.budget.max_iterations = Some(9);
    assert_eq!(
        Run::reopen(&sim.store.records(), sim.world()).unwrap().resume(&more).status,
        Status::Rejected
    );
    assert_eq!(attempt("t1=good t2=good"), Status::Verified);
}

#[test]
fn a_run_killed_after_any_event_resumes_to_the_same_end_without_paying_twice() {
    let (baseline, edits) = ("t1=bad t2=bad s1=good", ["t1=good", "t2=good s1=bad", "t2=good s1=fine"]);
    let whole = sim(baseline, &edits);
    Run::new(task(Mode::Fix), whole.world()).unwrap().proceed();
    for (events, last) in (1..).zip(whole.store.records()) {
        let sim = sim(baseline, &edits);
        sim.killed_at.store(events, Ordering::SeqCst);
        Run::new(task(Mode::Fix), sim.world()).unwrap().proceed();
        sim.killed_at.store(u64::MAX, Ordering::SeqCst);
        let mut run = Run::reopen(&sim.store.records(), sim.world()).unwrap();
        let outcome = run.proceed();
        assert_eq!(
            told(&run, &outcome),
            "checkpoint, regressed, proven; verified src/t1 src/t2",
            "after {events}"
        );
        let was_unfinished = matches!(last.event, Event::StepStarted { step: Step::Repair, .. });
        assert_eq!(sim.repairs.load(Ordering::SeqCst), 3 + u64::from(was_unfinished), "after {events}");
        assert_eq!(audit::result(run.state(), &sim.store), []);
    }
}

#[test]
fn a_verify_that_lost_its_change_is_not_started_but_an_error() {
    let sim = sim("t1=bad", &[]);
    sim.killed_at.store(1, Ordering::SeqCst);
    Run::new(task(Mode::Verify), sim.world()).unwrap().judge(sim.change(&files("t1=good")));
    sim.killed_at.store(u64::MAX, Ordering::SeqCst);
    let mut run = Run::reopen(&sim.store.records(), sim.world()).unwrap();
    let outcome = run.proceed();
    assert_eq!(told(&run, &outcome), "error unjudged");
}

#[test]
fn what_a_caller_says_was_there_before_counts_for_nothing() {
    let sim = sim("t1=bad", &[]);
    let judge = |change: Change| {
        let mut run =
            Run::new(task(Mode::Verify), Sim::new(sim.baseline.clone(), Vec::new(), 7).world()).unwrap();
        (
            run.judge(change).status,
            run.state().attempts.first().map(|attempt| attempt.change.digest().to_owned()),
        )
    };
    let honest = sim.change(&files("t1=good"));
    let with = |path: &str, before: Option<&str>| {
        let mut change = honest.clone();
        change.set(path, before.map(Entry::file), honest.get("src/t1").unwrap().after.clone());
        change
    };
    assert_eq!(judge(with("src/t1", None)), (Status::Verified, Some(honest.digest())));
    assert_eq!(judge(with("src/absent", Some("text"))), (Status::Invalid, None));
    assert_eq!(judge(with("../outside", None)), (Status::Invalid, None));
}

#[test]
fn a_run_with_kinds_from_a_later_release_is_read_but_not_driven() {
    let sim = sim("t1=bad", &[]);
    Run::new(task(Mode::Attempt), sim.world()).unwrap().proceed();
    let log = serde_json::to_string(&sim.store.records()).unwrap();
    for (known, later) in [
        (r#""event":"gate_started""#, r#""event":"weather_noted""#),
        (r#""step":"diagnose""#, r#""step":"forecast""#),
        (r#""purpose":"baseline""#, r#""purpose":"coverage""#),
    ] {
        assert!(log.contains(known));
        let records: Vec<Record> = serde_json::from_str(&log.replace(known, later)).unwrap();
        assert_eq!(RunState::fold(&records).unwrap().status(), Some(Status::Started));
        assert_eq!(Run::reopen(&records, sim.world()).unwrap_err().code, codes::LATER_RELEASE);
    }
}
