//! Building from a specification, tests first.

use crate::support::{Answer, Project, repository};

fn example() -> Project {
    Project::copy_of(repository("examples/generate"))
}

/// `instead` is a `case` arm that takes the place of the scripted agent at one stage.
fn generate(project: &Project, instead: &str, flags: &[&str]) -> Answer {
    let repairer = project
        .script("agent.sh", &format!("case $MENDGATE_STAGE in {instead} *) sh scripted_agent.sh;; esac"));
    project.run(
        &[&["generate", "--spec", "spec.md", "--repairer", &repairer], flags, &["--", "python3 -m unittest"]]
            .concat(),
    )
}

#[test]
fn the_example_is_planned_approved_tested_drafted_and_repaired() {
    let project = example();
    generate(&project, "", &[]).is("awaiting_approval");
    let planned = project.run(&["approve"]).is("awaiting_approval");
    assert!(
        planned.file("implementation_plan.md").contains("## Invariants\n\n- The shares add up to the bill")
    );
    assert!(planned.events().iter().all(|event| event["stage"] != "tests"));

    let answer = project.run(&["approve", "--apply"]).is("verified");
    assert_eq!(answer.verdicts(), ["checkpoint", "proven"]);
    let walkthrough = answer.file("walkthrough.md");
    for line in [
        "| The shares add up to the bill | `test_shares_add_up` |",
        "| boundary | `test_nobody` |",
        "| concurrency | no test |",
        "## Cost",
    ] {
        assert!(walkthrough.contains(line), "{walkthrough}");
    }
    assert!(
        project.read("bill.py").contains("nobody pays")
            && project.read("test_split.py").contains("test_nobody")
    );
}

#[test]
fn a_specification_that_allows_several_designs_is_a_handoff_with_the_question() {
    let asks = r#"plan) echo '{"escalation": {"kind": "multiple-designs", "message": "Who gets the spare cent?"}}';;"#;
    generate(&example(), asks, &["--yes"])
        .is("handoff")
        .finds("multiple-designs", "Who gets the spare cent?");
}

#[test]
fn tests_that_already_pass_specify_nothing_even_if_the_feature_comes_with_them() {
    let passing = "tests) sed s/Tip/Split/ test_bill.py > test_split.py;;";
    generate(&example(), passing, &["--yes"]).is("stalled").finds("stalled", "specify nothing");
    let with_feature = "tests) sh scripted_agent.sh; MENDGATE_STAGE=draft sh scripted_agent.sh;; draft) ! grep -q split bill.py; sh scripted_agent.sh;;";
    assert!(
        generate(&example(), with_feature, &["--yes"]).is("verified").file("state.md").contains("3 failing")
    );
}

#[test]
fn the_tests_are_frozen() {
    let drops_one = "repair) sed -i '/def test_nobody/,$d' test_split.py;;";
    generate(&example(), drops_one, &["--yes"]).is("handoff").finds("test-weakened", "");
}
