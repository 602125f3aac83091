//! `check`: one change of any kind, on a baseline that need not fail.

use std::sync::Arc;

use super::host::{Sim, files, task};
use super::tested_project::{self, Expects, TestedProject, source, test_file, test_text};
use crate::*;

/// Judges `edit` by the tests whose names begin with `t`. A run that holds has to pass its audit.
fn check(baseline: &str, edit: &str, seed: u64) -> (Run, Outcome) {
    let sim = Sim::new(files(baseline), Vec::new(), seed);
    let mut task = task(Mode::Check);
    task.contract.suite = task.contract.target.clone();
    let mut run = Run::new(task, sim.world()).unwrap();
    let outcome = run.judge(sim.change(&files(edit)));
    assert_eq!(
        audit::result(run.state(), &sim.store).is_empty(),
        outcome.status.checks_passed(),
        "{outcome:?}"
    );
    (run, outcome)
}

/// The status, and the code of each finding.
fn told(baseline: &str, edit: &str) -> String {
    let (_, outcome) = check(baseline, edit, 7);
    let codes = outcome.findings.iter().map(|finding| finding.code.as_str());
    // The simulated sources are in no language.
    let codes = codes.filter(|code| *code != codes::PATH_RULES_ONLY);
    [outcome.status.as_str()].into_iter().chain(codes).collect::<Vec<_>>().join(" ")
}

fn whole_runs(run: &Run) -> usize {
    run.state().runs.iter().filter(|record| !record.run.narrowed).count()
}

#[test]
fn a_change_that_no_test_shows_passes_for_two_runs() {
    for edit in ["t1=fine", "README.md=better", ""] {
        let (run, outcome) = check("t1=good t2=good", edit, 7);
        assert_eq!(told("t1=good t2=good", edit), "passed", "{outcome:?}");
        assert!(run.state().runs.len() <= 2, "{edit}");
    }
}

#[test]
fn a_mended_test_is_verified_beside_one_that_stays_red_and_nothing_is_trimmed() {
    let (run, outcome) = check("t1=bad t2=bad t3=good", "t1=good t3=fine", 7);
    assert_eq!((outcome.status, whole_runs(&run)), (Status::Verified, 2));
    assert!(outcome.findings.iter().any(|finding| finding.code == codes::RESIDUAL_FAILURE));
    assert_eq!(run.state().proof().unwrap().fix.paths().count(), 2);
    assert_eq!(told("t1=bad t2=good", "t2=fine"), "passed residual-failure");
}

#[test]
fn a_change_that_breaks_or_hides_a_test_is_stopped() {
    for word in ["bad", "skip", "gone", "exit0", "crash", "hang", "mute"] {
        for baseline in ["t1=good t2=good", "t1=good t2=good t0=bad"] {
            let said = told(baseline, &format!("t2={word}"));
            let stop = if ["skip", "gone"].contains(&word) { "handoff test-weakened" } else { "rejected" };
            assert!(said.starts_with(stop), "{baseline}, {word}: {said}");
        }
    }
    assert_eq!(told("t1=good", "t2=bad"), "rejected new-failure");
}

#[test]
fn ci_is_for_a_person_once_the_tests_pass_and_a_protected_file_is_refused() {
    assert_eq!(told("t1=good", "loop.yaml=x"), "handoff ci-config");
    assert_eq!(told("t1=good", "loop.yaml=x t1=bad"), "rejected regression ci-config");
    assert_eq!(told("t1=good", "vendor/a=x"), "rejected out-of-scope");
    let (mut run, _) = check("t1=good", ".github/workflows/ci.yml=x", 7);
    let outcome = run.approve();
    assert_eq!((outcome.status, outcome.allowed), (Status::Passed, vec![Trigger::CI_CONFIG.to_owned()]));
}

#[test]
fn a_suite_that_works_on_neither_side_judges_nothing() {
    for baseline in ["t1=bad", "t1=skip", "s1=good", "t1=good t2=crash t3=good"] {
        assert!(told(baseline, "README.md=x").starts_with("error suite-unusable"), "{baseline}");
    }
}

#[test]
fn a_flaky_test_seldom_makes_an_idle_change_verified() {
    let ends: Vec<Status> =
        (0..100).map(|seed| check("t1=flaky t2=good", "README.md=x", seed).1.status).collect();
    assert!(!ends.contains(&Status::Verified), "{ends:?}");
    assert!(ends.iter().filter(|status| **status == Status::Passed).count() >= 95, "{ends:?}");
}

#[test]
fn a_new_test_verifies_a_change_only_if_it_fails_without_it() {
    for (was, status) in [("wrong", Status::Verified), ("right", Status::Passed)] {
        let mut baseline = tested_project::project(&[(Expects::Literal, "right"); 5]);
        baseline.insert(source("a"), was.to_owned());
        baseline.insert(test_file("a"), "import time\n".to_owned());
        let mut changed = baseline.clone();
        changed.insert(source("a"), "right, again".to_owned());
        changed.insert(test_file("a"), test_text("a", Expects::Literal));
        let project = Arc::new(TestedProject { baseline, is_opaque: false, attempts: Vec::new() });
        let mut world = Sim::new(files(""), Vec::new(), 7).world();
        (world.workspace, world.gates) = (project.clone(), project.clone());
        let mut run = Run::new(Task::new(Mode::Check, Contract::new("run-tests")), world).unwrap();
        let outcome = run.judge(project.change(&changed));
        assert_eq!(outcome.status, status, "{outcome:?}");
        assert!(whole_runs(&run) <= 3);
    }
}
