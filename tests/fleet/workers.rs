//! Workers that die, freeze or are stopped in the middle of a proof.

use serde_json::{Value, json};

use crate::support::{CALC_TESTS, Fleet, MEND, Process, TESTS, tool, until};

/// A repair whose attempt is paid for and stored, and whose proof waits until `flags/hold` is gone.
fn held_in_its_proof(fleet: &Fleet) -> (String, Value, Process) {
    let hold = fleet.write("flags/hold", "");
    let waits = format!(
        "{CALC_TESTS}        while __import__('os').path.exists('{hold}'):\n            __import__('time').sleep(0.05)\n"
    );
    fleet.calculator("cart", &format!("grants: {{read: {}}}", fleet.path("flags").display()));
    let repository = fleet.commit("cart", &[("test_calc.py", &waits)]);
    let mut config = json!({"tenants": {"default": fleet.tenant(MEND)}});
    config["tenants"]["default"]["runs_at_once"] = json!(1);
    let worker = fleet.launch(&mut fleet.worker(&config, 1));
    let submitted = fleet.json(0, &["submit", "--takeover-after", "5", &repository, "--", TESTS]);
    let id = submitted["repairs"][0]["id"].as_str().unwrap().to_owned();
    until("the attempt to be stored", || batches(fleet, &id).pop());
    (id, config, worker)
}

fn batches(fleet: &Fleet, id: &str) -> Vec<Value> {
    let read = |number| {
        serde_json::from_str(&fleet.read(&format!("store/default/{id}/events/{number:06}.json"))).ok()
    };
    (1..).map_while(read).collect()
}

fn release(fleet: &Fleet) {
    std::fs::remove_file(fleet.path("flags/hold")).unwrap();
}

#[test]
fn a_dead_workers_run_goes_on_elsewhere_after_the_server_has_died_too() {
    let mut fleet = Fleet::start();
    let (id, config, worker) = held_in_its_proof(&fleet);
    drop((worker, fleet.server.take()));
    release(&fleet);
    fleet.start_server();
    let _next = fleet.launch(&mut fleet.worker(&config, 1));
    assert_eq!((&fleet.when(&id, "verified")["result"]["iterations"], fleet.paid()), (&json!(1), 1));
    assert_eq!(fleet.path("work").read_dir().unwrap().count(), 1, "the dead worker's clones are left");
}

#[test]
fn a_worker_that_was_only_frozen_writes_nothing_when_it_wakes() {
    let fleet = Fleet::start();
    let (id, config, mut frozen) = held_in_its_proof(&fleet);
    frozen.signal("STOP");
    release(&fleet);
    let _next = fleet.launch(&mut fleet.worker(&config, 1));
    let (verified, stored) = (fleet.when(&id, "verified"), batches(&fleet, &id));
    frozen.signal("CONT");
    frozen.signal("TERM");
    frozen.0.wait().unwrap();
    assert_eq!((fleet.json(0, &["show", &id]), batches(&fleet, &id), fleet.paid()), (verified, stored, 1));
}

#[test]
fn a_repair_outlasts_its_workers_stop_and_a_cancellation() {
    let fleet = Fleet::start();
    let (id, config, mut stopped) = held_in_its_proof(&fleet);
    stopped.signal("TERM");
    assert!(stopped.0.wait().unwrap().success());
    let _next = fleet.launch(&mut fleet.worker(&config, 1));
    assert_eq!(fleet.json(0, &["show", &id])["status"], "running");
    fleet.json(0, &["cancel", &id]);
    fleet.when(&id, "cancelled");
    assert!(fleet.refusal(&["cancel", &id]).contains("ended already"));

    release(&fleet);
    let again = until("the workflow to close", || {
        let submitted =
            fleet.json(0, &["submit", fleet.path("repositories/cart").to_str().unwrap(), "--", TESTS]);
        (submitted["repairs"][0]["duplicate"] == false).then_some(submitted)
    });
    assert_eq!(again["repairs"][0]["id"], id);
    fleet.when(&id, "verified");
    assert_eq!(fleet.paid(), 1);
}

#[test]
fn a_terminated_repair_does_not_keep_its_tenants_only_place() {
    let fleet = Fleet::start();
    let (id, _, _worker) = held_in_its_proof(&fleet);
    tool(&mut fleet.temporal(&["workflow", "terminate", "-w", &id]));
    assert_eq!(fleet.json(0, &["show", &id])["status"], "cancelled");
    let next = fleet.json(0, &["submit", &fleet.calculator("next", ""), "--", TESTS]);
    fleet.when(next["repairs"][0]["id"].as_str().unwrap(), "verified");
}
