//! Rejections and renewals, with a kill after every event.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::host::{Sim, files, task};
use crate::*;

/// A run that waits for a person on its first attempt. Every attempt touches a guarded file.
fn waiting(edits: &[&str]) -> Arc<Sim> {
    let sim = Sim::new(files("t1=bad s1=good"), edits.iter().map(|edit| files(edit)).collect(), 7);
    assert_eq!(Run::new(guarded_task(), world(&sim)).unwrap().proceed().status, Status::Handoff);
    sim
}

fn guarded_task() -> Task {
    let mut task = task(Mode::Fix);
    task.contract.triggers = Some(serde_json::json!({"paths": {"billing": "src/t1"}}));
    task
}

fn world(sim: &Arc<Sim>) -> World {
    static POLICIES: std::sync::LazyLock<Policies> = std::sync::LazyLock::new(|| {
        Policies::load(&Runtime::new(None).unwrap(), &guarded_task().contract, &mut |_| Err(String::new()))
            .unwrap()
    });
    World { policies: POLICIES.clone(), ..sim.world() }
}

fn reopened(sim: &Arc<Sim>) -> Run {
    Run::reopen(&sim.store.records(), world(sim)).unwrap()
}

fn rejection() -> Decision {
    Decision { reason: Some("not like that".to_owned()), ..Decision::by("ada") }
}

#[test]
fn a_rejected_diff_is_never_verified_wherever_the_run_is_killed() {
    for events in 1.. {
        let sim = waiting(&["t1=good", "t1=fine"]);
        sim.killed_at.store(sim.store.records().len() as u64 + events, Ordering::SeqCst);
        let mut run = reopened(&sim);
        run.note_decision(rejection());
        let was_killed = run.reject(&Contract::default()).status == Status::Error;
        sim.killed_at.store(u64::MAX, Ordering::SeqCst);
        if was_killed {
            assert_eq!(reopened(&sim).approve().status, Status::Invalid, "after {events}");
            assert_eq!(reopened(&sim).proceed().status, Status::Handoff, "after {events}");
        }
        let mut run = reopened(&sim);
        assert_eq!(run.approve().status, Status::Verified, "after {events}");
        let fix = run.state().proof().unwrap().fix.load(&*sim).unwrap();
        assert_eq!((sim.tree(&fix), run.state().attempts_made()), (files("t1=fine s1=good"), 2));
        if !was_killed {
            break;
        }
    }
}

fn renewal(change: Change, void: Vec<u64>) -> Renewal {
    Renewal { terms: Terms::default(), change: Some(change), tests: None, void, seals: Vec::new() }
}

#[test]
fn no_result_from_before_a_renewal_counts_after_it() {
    for (moved_to, ends) in [
        ("t1=bad s1=good s2=good", Status::Verified),
        // Here the fix is not enough, since another test of the target fails.
        ("t1=bad t2=bad s1=good", Status::Rejected),
        ("t1=good s1=good", Status::NotReproduced),
    ] {
        let before = waiting(&["t1=good"]);
        assert_eq!(reopened(&before).approve().status, Status::Verified);
        let moved = Sim::new(files(moved_to), Vec::new(), 7);
        let mut run =
            Run::reopen(&before.store.records(), World { store: before.clone(), ..world(&moved) }).unwrap();
        run.renew(renewal(before.change(&files("t1=good")), Vec::new()));
        let status = run.proceed().status;
        assert_eq!((status, moved.repairs.load(Ordering::SeqCst)), (ends, 0), "{moved_to}");
        let refolded = RunState::fold(&before.store.records()).unwrap();
        assert_eq!(audit::result(&refolded, &*before).is_empty(), ends == Status::Verified);
        assert_eq!(refolded.runs.len() as u64 * 1000, moved.millis.load(Ordering::SeqCst));
    }
}

#[test]
fn an_approval_that_a_renewal_voids_is_asked_for_again() {
    let sim = waiting(&["t1=good"]);
    let mut run = reopened(&sim);
    assert_eq!(run.approve().status, Status::Verified);
    run.renew(renewal(sim.change(&files("t1=good")), vec![run.state().decisions[0].seq]));
    assert_eq!((run.proceed().trigger_names(), run.state().decisions.len()), (vec!["billing".to_owned()], 0));
    assert_eq!((run.approve().status, sim.repairs.load(Ordering::SeqCst)), (Status::Verified, 1));
}
