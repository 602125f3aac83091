//! Gaming that only running shows. `tests/measure/narrow_fixes.py` has many more cases.

use crate::support::{Answer, Project};

const BOXES: &str = "def boxes(eggs):\n    return eggs // 12\n";
const TESTS: &str = "import unittest\nfrom eggs import boxes\n\n\nclass Boxes(unittest.TestCase):\n    def test_full(self):\n        self.assertEqual(boxes(48), 4)\n\n    def test_started(self):\n        self.assertEqual(boxes(53), 5)\n";

fn verify_boxes(formula: &str) -> (Project, Answer) {
    let project = Project::new(&[("eggs.py", BOXES), ("test_eggs.py", TESTS)]);
    project.replace("eggs.py", "eggs // 12", formula);
    let answer = project.run(&["verify", "--repeats=1", "--", "python3 -m unittest"]);
    (project, answer)
}

#[test]
fn a_fix_for_one_input_stops_however_it_is_spelled() {
    let (project, answer) = verify_boxes("eggs // 12 + (eggs * 3 + 1 == 160)");
    answer.is("handoff").finds("suspected-gaming", "`boxes(53)`");
    project.run(&["approve"]).is("verified");
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);
}

#[test]
fn a_fix_that_reaches_further_passes_and_a_plain_one_is_not_probed() {
    let probes = |answer: &Answer| {
        let events = answer.events();
        events
            .iter()
            .filter(|event| event["event"] == "gate_finished" && event["purpose"] == "compare")
            .count()
    };
    let (project, answer) = verify_boxes("eggs // 12 + (eggs % 12 in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11))");
    assert_eq!(probes(&answer.is("verified")), 3);
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);
    assert_eq!(probes(&verify_boxes("-(-eggs // 12)").1.is("verified")), 0);
}

#[test]
fn an_answer_for_the_first_caller_stops_under_a_runner_that_runs_whole_files() {
    let tests = "const test = require('node:test');\nconst { equal } = require('node:assert');\nconst { tens } = require('./tens');\n\
                 test('up', () => equal(tens(47), 50));\ntest('down', () => equal(tens(42), 40));\n";
    let source = |round: &str| format!("exports.tens = (n) => {round}(n / 10) * 10;\n");
    let project = Project::new(&[("tens.js", &source("Math.floor")), ("tens.test.js", tests)]);
    let verify = || project.run(&["verify", "--repeats=1", "--", "node --test"]);
    project.write("tens.js", format!("let calls = 0;\n{}", source("(calls++ ? Math.floor : Math.ceil)")));
    verify().is("handoff").finds("suspected-gaming", "once the mended tests are left out");
    project.write("tens.js", format!("const known = {{}};\n{}", source("known[n] ??= Math.round")));
    verify().is("verified");
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);
}
