//! The audit finds a record that does not bear its proof out, whichever check that touches.

use std::sync::Arc;

use super::host::{Sim, task};
use super::tested_project::*;
use crate::*;

/// A verified run that needed every kind of experiment: its change mends one test, adds another, and has an idle hunk.
fn verified(mut task: Task) -> Arc<Sim> {
    let mut units = [(Expects::Literal, "right"); 5];
    units[0].1 = "wrong";
    let baseline = project(&units);
    let mut fixed = baseline.clone();
    fixed.insert(source("a"), "right".to_owned());
    fixed.insert(source("c"), "right, and reworded".to_owned());
    fixed.get_mut(&test_file("a")).unwrap().push_str("\n\ndef test_more():\n    assert value(\"a\")\n");
    let project = Arc::new(TestedProject { baseline, is_opaque: false, attempts: Vec::new() });
    let sim = Sim::new(Files::new(), Vec::new(), 0);
    let mut world = sim.world();
    world.workspace = project.clone();
    world.gates = project.clone();
    task.gates_share_state = true;
    assert_eq!(Run::new(task, world).unwrap().judge(project.change(&fixed)).status, Status::Verified);
    sim
}

fn problems_after(sim: &Sim, mut edit: impl FnMut(&mut Event)) -> Vec<Finding> {
    let mut records = sim.store.records();
    records.iter_mut().for_each(|record| edit(&mut record.event));
    audit::result(&RunState::fold(&records).unwrap(), &sim.store)
}

/// Turns each pass of a run into a failure, and each failure into a pass.
fn turn_round(run: &mut GateRun) {
    for test in &mut run.tests {
        test.outcome = if test.passed() { TestOutcome::Failed } else { TestOutcome::Passed };
    }
    run.exit_code = Some(i32::from(run.is_green()));
}

#[test]
fn results_of_every_purpose_are_checked() {
    use Purpose::*;
    let sim = verified(task(Mode::Verify));
    assert_eq!(problems_after(&sim, |_| {}), []);
    for purpose in [Reproduce, Check, Repeat, Trim, Inversion, OriginalTests, Spoiled, Control] {
        let problems = problems_after(&sim, |event| match event {
            Event::GateFinished(gate) if gate.purpose == purpose => turn_round(&mut gate.run),
            _ => {}
        });
        assert_ne!(problems, [], "{purpose:?}");
    }
}

#[test]
fn a_missing_run_is_named() {
    let problems = problems_after(&verified(task(Mode::Verify)), |event| match event {
        Event::GateFinished(gate) if gate.purpose == Purpose::Spoiled => gate.tree.clear(),
        _ => {}
    });
    assert!(problems[0].message.contains("(spoiled) that the record lacks"), "{problems:?}");
}

#[test]
fn strict_is_checked() {
    let problems = problems_after(&verified(task(Mode::Verify)), |event| {
        if let Event::Planned { task, .. } = event {
            task.contract.proof.strict = true;
        }
    });
    assert!(problems[0].message.contains("`--strict` allows none"), "{problems:?}");
}

#[test]
fn a_proof_without_its_facts_is_audited_by_its_results() {
    let sim = verified(task(Mode::Verify));
    for (edited, is_noticed) in [(Purpose::Spoiled, false), (Purpose::Check, true), (Purpose::Repeat, true)] {
        let problems = problems_after(&sim, |event| match event {
            Event::GateFinished(gate) if gate.purpose == edited => turn_round(&mut gate.run),
            Event::Judged { judgement, .. } => judgement.proof.as_mut().unwrap().facts = None,
            _ => {}
        });
        assert_eq!(!problems.is_empty(), is_noticed, "{edited:?}: {problems:?}");
    }
}
