//! A policy that may not be fetched until the plan is approved.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::host::{Sim, files, task};
use crate::*;

const NAME: &str = "oci://registry.example/owners@sha256:...";

struct Setting {
    task: Task,
    before: Policies,
    after: Policies,
}

fn setting() -> Setting {
    let mut task = task(Mode::Fix);
    task.approved = false;
    let mut spec = PolicySpec::new(NAME);
    spec.settings = Some(serde_json::json!({"paths": {"owned": "src/t1"}}));
    task.contract.policies.handoff.push(spec);
    let runtime = Runtime::new(None).unwrap();
    let before = Policies::load_all_but(&runtime, &task.contract, &PolicySpec::is_in_registry, &mut |_| {
        Err("it was read before the approval".to_owned())
    });
    let after = Policies::load(&runtime, &task.contract, &mut |_| Ok(mendgate_policies::HANDOFF.to_vec()));
    Setting { task, before: before.unwrap(), after: after.unwrap() }
}

fn world(sim: &Arc<Sim>, policies: &Policies) -> World {
    World { policies: policies.clone(), ..sim.world() }
}

#[test]
fn it_joins_with_the_approval_wherever_the_run_is_killed_and_no_gate_runs_without_it() {
    let Setting { task, before, after } = setting();
    let waiting = || {
        let sim = Sim::new(files("t1=bad"), vec![files("t1=good"); 2], 1);
        let mut run = Run::new(task.clone(), world(&sim, &before)).unwrap();
        assert_eq!(run.proceed().status, Status::AwaitingApproval);
        (sim, run)
    };
    let (_, mut run) = waiting();
    let handoffs = run.state().policies.iter().filter(|policy| policy.role == "handoff");
    assert_eq!(Vec::from_iter(handoffs.map(|policy| (&*policy.name, policy.is_pending()))), [(NAME, true)]);
    assert_eq!((run.approve().status, run.state().runs.len()), (Status::Invalid, 0));
    let (sim, mut run) = waiting();
    assert_eq!(run.approve_with(sim.world().policies).status, Status::Invalid);

    for more_events in 0..8 {
        let (sim, mut run) = waiting();
        sim.killed_at.store(run.state().records + more_events, Ordering::SeqCst);
        assert_eq!(run.approve_with(after.clone()).status, Status::Error);
        sim.killed_at.store(u64::MAX, Ordering::SeqCst);
        let reopen = |policies| Run::reopen(&sim.store.records(), world(&sim, policies));
        let is_approved = more_events > 0;
        assert_eq!(reopen(&before).is_err(), is_approved);
        let mut run = reopen(&after).unwrap();
        let outcome = if is_approved { run.proceed() } else { run.approve() };
        assert_eq!(outcome.trigger_names(), ["owned"]);
        assert_eq!(run.approve().status, Status::Verified);
        assert_eq!((audit::result(run.state(), &*sim), &run.state().policies), (vec![], &after.info()));
    }
}
