//! `mendgate replay`: past commits are judged as they were, and the clone stays as it is.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Answer, CALC, CALC_TESTS, Project, text, tool};

const SOURCE: &str = "src/calc.py";
const ADD: &str = "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n\n";

/// A fix, a merge of notes, a break, and the break's undoing with the loss of a test. The code is installed as editable.
fn history() -> Project {
    let project = Project::new(&[
        (SOURCE, CALC),
        ("test_calc.py", &CALC_TESTS.replace(ADD, "")),
        ("loop.yaml", "suite: .venv/bin/python -m unittest\n"),
        (".gitignore", "__pycache__/\n*.log\n"),
    ]);
    let commit = |subject: &str| project.git(&["commit", "-qam", subject]);
    project.replace(SOURCE, "a - b", "a + b");
    project.write("test_calc.py", CALC_TESTS);
    commit("Add, and do not subtract");

    project.git(&["switch", "-qc", "notes"]);
    for name in ["notes.md", "ignored.log"] {
        project.write(name, "Notes.\n");
        project.git(&["add", "-f", name]);
        commit(name);
    }
    project.git(&["switch", "-q", "main"]);
    project.git(&["merge", "-q", "--no-ff", "-m", "Merge \u{1b}[2Jthe notes", "notes"]);

    project.replace(SOURCE, "a * 2", "a * 3");
    commit("Triple");
    project.replace(SOURCE, "a * 3", "a * 2");
    project.replace("test_calc.py", ADD, "");
    project.git(&["rm", "-q", "ignored.log"]);
    commit("Double again");

    tool(Command::new("python3").args(["-m", "venv", "--without-pip", ".venv"]).current_dir(&project.dir));
    let ask = ["-c", "import site; print(site.getsitepackages()[0])"];
    let packages = tool(Command::new(project.dir.join(".venv/bin/python")).args(ask));
    project.write(format!("{}/calc.pth", packages.trim()), format!("{}/src\n", project.dir.display()));
    project
}

fn each(answer: &Answer, field: &str) -> Value {
    answer.json["commits"].as_array().unwrap().iter().map(|commit| commit[field].clone()).collect()
}

#[test]
fn past_commits_are_judged_as_they_were_and_the_clone_is_left_alone() {
    let project = history();
    // Uncommitted work of each kind, any of which would change a verdict if it were seen.
    project.write("loop.yaml", "suite: 'false'\n");
    project.write("test_new.py", "raise SystemExit(1)\n");
    project.write("staged.py", "");
    project.git(&["add", "staged.py"]);
    std::fs::remove_file(project.dir.join("staged.py")).unwrap();
    let before = project.snapshot();

    let full = project.run(&["replay"]);
    assert_eq!(each(&full, "status"), json!(["handoff", "rejected", "passed", "verified"]), "{full:?}");
    assert_eq!((full.code, &full.json["totals"]["checks_passed"]), (0, &json!(2)));
    assert_eq!(full.json["totals"]["triggers"], json!({"test-weakened": 1}));
    assert!(each(&full, "whole_runs")[2].as_u64().unwrap() >= 2, "{full:?}");

    let reduced = text(&project.output(&["replay", "--last", "3", "--sandbox", "reduced"]).stdout);
    let status_of = |subject: &str| {
        reduced.lines().find(|line| line.ends_with(subject)).and_then(|line| line.split_whitespace().nth(1))
    };
    assert_eq!(
        [status_of("Triple"), status_of("the notes")],
        [Some("rejected"), Some("passed")],
        "{reduced}"
    );
    assert!(reduced.contains("1 of 3 (33%)") && !reduced.contains('\u{1b}'), "{reduced}");

    let runs = each(&full, "run_dir");
    let [waiting, verified] = [0, 3].map(|at| runs[at].as_str().unwrap());
    assert_eq!(project.run(&["show", verified]).json["status"], "verified");
    project.run(&["approve"]).is("invalid").finds("no-run", "no such run");
    project.run(&["approve", waiting]).is("invalid").finds("no-run", "only for reading");
    project.run(&["apply", verified]).is("invalid").finds("no-run", "only for reading");
    project.run(&["replay", "--in-place"]).is("invalid").finds("bad-flags", "never writes");
    assert_eq!(project.run(&["clean", "--keep", "1"]).json["kept"], 1);

    let mut command = project.command();
    command.args(["replay", "--json", "--", "sleep 600"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let stored = || std::fs::read_dir(project.dir.join(".mendgate/runs")).unwrap().count();
    let (known, mut child) = (stored(), command.spawn().unwrap());
    while stored() == known && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    tool(Command::new("kill").args(["-INT", &child.id().to_string()]));
    let cancelled = Answer::from(child.wait_with_output().unwrap()).finds("cancelled", "0 of 4");
    assert_eq!((cancelled.code, stored()), (5, known + 1));
    assert_eq!(project.snapshot(), before);

    let shallow = |depth: &str| {
        let (url, clone) = (format!("file://{}", project.dir.display()), project.outside.join(depth));
        let clone = clone.to_str().unwrap();
        project.git(&["clone", "-q", "--depth", depth, &url, clone]);
        project.run(&["-C", clone, "replay", "--", "PYTHONPATH=src python3 -m unittest"])
    };
    shallow("1").is("invalid").finds("no-base", "--deepen");
    assert_eq!(each(&shallow("2").finds("no-base", "--deepen"), "subject"), json!(["Double again"]));
}
