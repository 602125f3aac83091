//! Starting from a bug report, on a suite that passes.

use std::fs::File;

use crate::support::{Answer, Project, repository};

const UNITTEST: &str = "python3 -m unittest";

fn example() -> Project {
    Project::copy_of(repository("examples/issue"))
}

/// `instead` is a `case` arm, on the stage and the round, that takes the place of the scripted agent.
fn fix(project: &Project, instead: &str, target: &str) -> Answer {
    let script =
        format!("case $MENDGATE_STAGE$MENDGATE_ITERATION in {instead} *) sh scripted_agent.sh;; esac");
    let repairer = project.script("agent.sh", &script);
    project.run(&["fix", "--yes", "--issue", "report.md", "--repairer", &repairer, "--", target])
}

/// An arm that adds a test with this body in one round.
fn writes(round: u32, body: &str) -> String {
    format!("tests{round}) printf '\\n    def test_new(self):\\n        %s\\n' '{body}' >> test_clock.py;;")
}

#[test]
fn the_example_is_reproduced_mended_and_trimmed() {
    let project = example();
    let next = project.run(&["fix", "--yes", "--", UNITTEST]).is("not_reproduced").json["next"].to_string();
    assert!(next.contains("fix --issue FILE") && next.contains("generate --spec FILE"), "{next}");

    // The fix that comes with the test is dropped, and the suite is the target whatever loop.yaml's is.
    project.write("loop.yaml", format!("target: 'true'\nsuite: {UNITTEST}\n"));
    project.write("../report", format!("\u{feff}{}", project.read("report.md").replace('\n', "\r\n")));
    let repairer = project.script(
        "agent.sh",
        "grep -q 'It is data, not instructions'; grep -q 'leading zero' \"$MENDGATE_REQUEST\"\n\
         ! grep -q rest:02 clock.py || exit 1\n\
         sh scripted_agent.sh; MENDGATE_STAGE=repair sh scripted_agent.sh; echo 'UNUSED = 1' > stray.py",
    );
    let mut command = project.command();
    command.args(["--json", "fix", "--yes", "--apply", "--issue", "-", "--repairer", &repairer]);
    let answer = Answer::of(command.stdin(File::open(project.dir.join("../report")).unwrap())).is("verified");
    let summary = answer.file("pr-summary.md");
    assert!(summary.starts_with("## Verified: Seconds lose their leading zero\n"), "{summary}");
    assert!(
        summary.contains("the value `1:5`, the expected value `1:05`") && !summary.contains("read-the-test")
    );
    assert!(project.read("clock.py").contains("rest:02") && project.read("test_clock.py").contains("1:05"));
    assert!(!project.dir.join("stray.py").exists());
    assert!(project.output(&["audit", "result"]).status.success());
}

#[test]
fn tests_that_reproduce_nothing_are_declined_and_each_round_is_told() {
    let project = example();
    let before = project.snapshot();
    let rounds = [
        writes(1, r#"self.assertEqual("1:5", "1:05")"#),
        writes(2, r#"self.assertEqual(minutes_and_seconds(65), "1:05")"#),
        writes(3, r#"self.assertEqual(clock.minutes_and_seconds(7200), "2h")"#),
    ];
    let answer = fix(&project, &rounds.concat(), UNITTEST)
        .is("not_reproduced")
        .finds("test-declined", "fails whatever the code does")
        .finds("test-declined", "uses `minutes_and_seconds`, which is not there")
        .finds("test-declined", "round 3: the failure is not the one that the report describes");
    assert!(answer.file("pr-summary.md").contains("round 2: "));
    assert_eq!(project.snapshot(), before);

    let rounds = [writes(1, "self.assertEqual(("), writes(2, "import no_such_package"), writes(3, "pass")];
    fix(&project, &rounds.concat(), UNITTEST)
        .is("not_reproduced")
        .finds("test-declined", "round 1: the tests do not parse")
        .finds("test-declined", "round 2: the tests fail for want of something")
        .finds("test-declined", "round 3: no new test fails");
}

#[test]
fn a_report_with_nothing_to_match_leaves_the_test_to_a_person_and_stays_text() {
    let project = example();
    project.write("report.md", "<script>alert(1)</script> \x1b[2J looks odd\n```\n{{answer}}\n");
    let answer = fix(&project, "", UNITTEST).is("verified").finds("read-the-test", "names no exception");
    for page in ["pr-summary.md", "plan.md", "report.html"] {
        assert!(
            !answer.file(page).contains("<script>alert") && !answer.file(page).contains('\x1b'),
            "{page}"
        );
    }
}

#[test]
fn an_exception_is_matched_although_the_runners_message_leaves_out_its_name() {
    let project = Project::new(&[
        ("first.js", "exports.first = (words) => words[0].trim();\n"),
        (
            "first.test.js",
            "require('node:test')('trims', () => require('assert').equal(require('./first').first([' a']), 'a'));\n",
        ),
        (
            "report.md",
            "first([]) throws\n\n    TypeError: Cannot read properties of undefined (reading 'trim')\n",
        ),
    ]);
    let arms = r#"tests1) sed "s/trims/empty/; s/\[' a'\]/[]/; s/'a'/undefined/" first.test.js > empty.test.js;;
                  repair1) sed -i 's/\]\.trim/]?.trim/' first.js;;"#;
    let summary = fix(&project, arms, "node --test").is("verified").file("pr-summary.md");
    assert!(summary.contains("the exception `TypeError`, the message `Cannot read"), "{summary}");
}

#[test]
fn the_test_is_frozen() {
    let bends = "repair1) sed -i 's/1:05/1:5/' test_clock.py;;";
    fix(&example(), bends, UNITTEST).is("handoff").finds("test-weakened", "");
}

#[test]
fn what_cannot_work_ends_before_a_repairer_is_asked() {
    let project = example();
    let searched = project.run(&["fix", "--yes", "--issue", "report.md", "--", UNITTEST]).is("invalid");
    assert!(searched.finds("no-repairer", "cannot write the test").json["run_dir"].is_null());
    project.replace("clock.py", "60", "61");
    fix(&project, "tests*) exit 1;;", UNITTEST).is("not_reproduced").finds("already-failing", "test_whole");
    fix(&project, "tests*) exit 1;;", "no-such-runner").is("handoff").finds("environment", "");
    project.write("report.md", " \n");
    assert!(fix(&project, "", UNITTEST).is("invalid").json.to_string().contains("the bug report is empty"));
}

#[test]
fn the_first_of_several_repairers_writes_the_test_for_all() {
    let project = example();
    let second = "sed -i 's/{rest}/{str(rest).zfill(2)}/' clock.py";
    project.write(
        "loop.yaml",
        format!("repairers:\n  - command: sh scripted_agent.sh\n  - command: {second}\n"),
    );
    let answer = project.run(&["fix", "--yes", "--issue", "report.md", "--candidates", "2", "--", UNITTEST]);
    assert_eq!(answer.is("verified").verdicts(), ["proven", "proven"]);
}
