//! Saved logs: `classify`, `fix --log` and `policy eval`.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::policy_kit::with_wasm_rust;
use crate::support::{ADD_TEST, Answer, BINARY, MEND, Project, cache, repository, text, tool};

/// A GitHub job whose one step runs `script` in the project now. Gives the log's path.
fn job(project: &Project, name: &str, script: &str) -> String {
    let step =
        Command::new("sh").arg("-ec").arg(format!("exec 2>&1\n{script}")).current_dir(&project.dir).output();
    let step = step.unwrap();
    let echoed: String = script.lines().map(|line| format!("\x1b[36;1m{line}\x1b[0m\n")).collect();
    let first = script.lines().next().unwrap();
    let mut log = format!(
        "##[group]Run {first}\n{echoed}shell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{}",
        text(&step.stdout)
    );
    if let Some(code @ 1..) = step.status.code() {
        log += &format!("##[error]Process completed with exit code {code}.\n");
    }
    let log = log.replace(project.dir.to_str().unwrap(), "/home/runner/work/calc/calc");
    let stamped: String =
        log.lines().map(|line| format!("2026-05-06T06:54:37.3735410Z {line}\r\n")).collect();
    project.write(project.outside.join(name), stamped);
    format!("../outside/{name}")
}

fn fix(project: &Project, log: &str, more: &[&str]) -> Answer {
    project.run(&[&["fix", "--yes", "--repeats", "1", "--repairer", MEND, "--log", log], more].concat())
}

/// Runs the binary on a terminal at which a person types `answer`, and gives what they see.
fn at_a_terminal(project: &Project, args: &[&str], answer: &str) -> String {
    let mut python = Command::new("python3");
    python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", BINARY]).args(args);
    python.current_dir(&project.dir).env("MENDGATE_CACHE_DIR", cache("policies")).env("NO_COLOR", "1");
    let mut child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "{answer}").unwrap();
    let _keyboard = child.stdin.take();
    text(&child.wait_with_output().unwrap().stdout)
}

#[test]
fn a_logs_tests_are_the_target_and_its_own_command_is_not_run() {
    let project = Project::calculator();
    project.replace("calc.py", "a * 2", "a * 3");
    let log = job(&project, "ci.log", "echo set-up\npython3 -m unittest");
    let found = project.run(&["classify", &log]).json;
    assert_eq!(found["classifier"], "default");
    assert_eq!(found["exit_code"], 1);
    assert_eq!(found["failures"][0]["command"], ADD_TEST);
    assert_eq!(found["failures"][1]["message"], "AssertionError: 12 != 8");
    let both = format!("{ADD_TEST} test_calc.Calc.test_double");
    assert_eq!(found["target"], json!({"command": both, "needs_confirmation": false}));

    // Only one of the two fails in this checkout.
    project.git(&["checkout", "calc.py"]);
    let mut from_input = project.command();
    from_input.args(["--json", "fix", "--yes", "--repeats", "1", "--repairer", MEND, "--log", "-"]);
    let run = Answer::of(from_input.stdin(File::open(project.dir.join(&log)).unwrap()));
    let run = run.is("verified").finds("not-as-logged", "shows `test_double` failing");
    let plan = run.file("plan.md");
    assert!(
        plan.contains(&both) && plan.contains("runs its 2 failures") && !plan.contains("set-up"),
        "{plan}"
    );
    assert_eq!(project.output(&["audit", "result"]).status.code(), Some(0));

    let run = fix(&project, &log, &["--failure", "2"]).is("not_reproduced");
    assert!(run.json["next"].as_str().unwrap().contains("Check out the commit"), "{run:?}");
    // A test that only the log's commit has is nothing for a repairer to write.
    project.replace("test_calc.py", "test_double", "test_twice");
    project.replace("calc.py", "a - b", "a + b");
    fix(&project, &log, &["--failure", "2"]).is("not_reproduced");
    fix(&project, &log, &["--failure", "3"]).is("invalid").finds("bad-flags", "has 2 distinct failures");
}

#[test]
fn only_a_person_at_a_terminal_approves_a_logs_own_command() {
    let project = Project::calculator();
    project.write("check.py", "import calc, sys\nsys.exit(calc.add(2, 3) != 5)\n");
    // The last line passes, so the target fails only if it stops at the first, as the job did.
    let log = job(&project, "ci.log", &format!("python3 {}/check.py\necho done", project.dir.display()));
    let waiting = fix(&project, &log, &[]).is("awaiting_approval");
    assert!(
        waiting.stderr.contains("python3 ./check.py") && !waiting.stderr.contains("/home/runner"),
        "{waiting:?}"
    );
    assert!(waiting.json["next"].as_str().unwrap().contains("`--yes` does not cover"));
    project.run(&["approve"]).is("invalid").finds("not-confirmed", "at a terminal");
    project.run(&["resume"]).is("awaiting_approval");
    assert!(at_a_terminal(&project, &["approve"], "n").contains("nobody confirmed it"));
    assert!(waiting.events().iter().all(|event| event["event"] != "gate_started"));

    let seen = at_a_terminal(&project, &["approve"], "y");
    assert!(seen.contains("python3 ./check.py") && seen.contains("verified"), "{seen}");
    assert!(waiting.events().iter().any(|event| event["event"] == "gate_started"));
    fix(&project, &log, &["--", "python3 check.py"]).is("verified");
}

#[test]
fn a_checker_waits_for_a_person_and_hundreds_of_tests_make_a_target_of_bounded_size() {
    let project = Project::calculator();
    project.write("lint.sh", "echo 'calc.py:2: error: Unsupported operand  [operator]'; exit 1");
    let log = job(&project, "lint.log", "sh lint.sh");
    for (flags, target) in
        [(&[][..], "target  `sh lint.sh`"), (&["--failure", "1"], "target  `mypy calc.py`")]
    {
        let waiting = fix(&project, &log, flags).is("awaiting_approval");
        assert!(waiting.stderr.contains(target), "{waiting:?}");
    }

    let tests: String = (0..300).map(|n| format!("    def test_{n}(self): self.fail()\n")).collect();
    project.write("test_calc.py", format!("import unittest\nclass Calc(unittest.TestCase):\n{tests}"));
    let waiting = project.run(&["fix", "--log", &job(&project, "ci.log", "python3 -m unittest")]);
    assert!(waiting.stderr.contains("the target runs 150 of its 300 failures"), "{waiting:?}");
}

#[test]
fn a_log_that_offers_no_target_says_why() {
    let project = Project::calculator();
    let refused =
        |log: &str, why: &str| drop(fix(&project, log, &[]).is("invalid").finds("no-target-in-log", why));
    refused(
        &job(&project, "green.log", "python3 -m unittest test_calc.Calc.test_double"),
        "no failed test or CI step",
    );
    refused(&job(&project, "long.log", &format!("{}false", "true\n".repeat(40))), "too long to show");
    refused(&job(&project, "hidden.log", "false # \u{202e}"), "would not show as they are");
    refused(&job(&project, "masked.log", "false --token '***'"), "masked secret");
    refused("-", "the log is empty");

    let log = job(&project, "ci.log", "python3 -m unittest");
    std::fs::create_dir(project.dir.join("service")).unwrap();
    project.git(&["mv", "calc.py", "test_calc.py", "service"]);
    refused(&log, "needs test_calc.py, which is not in this folder\nhint: it is in service");

    tool(Command::new("gzip").arg(project.dir.join(&log)));
    fix(&project, &format!("{log}.gz"), &[]).is("invalid").finds("bad-file", "unpack it");
}

#[test]
fn many_logs_are_classified_past_one_that_cannot_be_read() {
    let project = Project::calculator();
    let log = job(&project, "a.log", "python3 -m unittest");
    job(&project, "b.txt", "python3 -m unittest -v");
    let all = project.run(&["classify", "nowhere.log", "../outside"]);
    assert_eq!(all.code, 2);
    let logs = all.json["logs"].as_array().unwrap();
    assert!(logs[0]["error"].as_str().unwrap().contains("cannot read the log nowhere.log"));
    let mut alone = project.run(&["classify", &log]).json;
    alone["file"] = json!(log);
    assert_eq!(logs[1], alone);
    assert_eq!((&logs[2]["class"], logs.len()), (&json!("SEMANTIC_LOGIC_ERROR"), 3));
    let shown = text(&project.output(&["classify", "../outside"]).stdout);
    assert!(
        shown.contains("same as  ../outside/a.log") && shown.contains("2 logs  2 SEMANTIC_LOGIC_ERROR"),
        "{shown}"
    );
}

const LABELS: &str = r#"{"file": "key.log", "class": "MISSING_SETTING", "exit_code": 1, "cause_lines": [4], "by": "me"}
{"file": "index.log", "class": "TYPE_ERROR", "also": ["EDGE_CASE_BREACH"], "cause_lines": [1]}
{"file": "green.log", "class": null, "exit_code": 0, "schema": 1}
"#;

fn labelled() -> Project {
    let traceback = |error: &str| {
        format!("starting\nTraceback (most recent call last):\n  File \"a.py\", line 1, in f\n{error}\n")
    };
    let (key, index) = (traceback("KeyError: 'PORT'"), traceback("IndexError: list index out of range"));
    Project::plain(&[
        ("logs/index.jsonl", LABELS),
        ("logs/key.log", &key),
        ("logs/index.log", &index),
        ("logs/green.log", "ok\n"),
    ])
}

#[test]
fn the_default_is_scored_on_labelled_logs() {
    let project = labelled();
    let scored = project.run(&["policy", "eval", "default", "logs"]);
    assert_eq!(scored.code, 0);
    assert_eq!(
        [&scored.json["class"], &scored.json["cause"]],
        [&json!({"right": 2, "of": 3}), &json!({"right": 1, "of": 2})]
    );
    let cell = json!({"label": "MISSING_SETTING", "answer": "EDGE_CASE_BREACH", "logs": 1});
    assert!(scored.json["confusion"].as_array().unwrap().contains(&cell), "{scored:?}");
    let below = project.output(&["policy", "eval", "default", "logs", "--min-accuracy", "67"]);
    assert_eq!(below.status.code(), Some(1));
    let shown = text(&below.stdout);
    assert!(shown.contains("miss  key.log: EDGE_CASE_BREACH, labelled MISSING_SETTING [default]"), "{shown}");
    assert!(shown.contains("miss  index.log: the evidence has no line of 1"), "{shown}");

    project.write("logs/index.jsonl", format!("\u{feff}{}", LABELS.replace('\n', "\r\n\r\n")));
    assert_eq!(project.run(&["policy", "eval", "default", "logs/index.jsonl"]).json, scored.json);

    let starved = project.run(&["policy", "eval", "default", "logs", "--fuel", "20000"]);
    assert!(starved.code == 1 && starved.json["errors"].as_u64() > Some(0), "{starved:?}");

    let made = repository("tests/fixtures/logs");
    let scored = project.run(&["policy", "eval", "default", made.to_str().unwrap(), "--min-accuracy", "99"]);
    assert_eq!((scored.code, &scored.json["class"]["of"]), (0, &json!(100)));
}

#[test]
fn a_bad_label_is_refused_by_its_line() {
    let project = labelled();
    project.write("private.log", "");
    let table = [
        (r#"{"file": "key.log", "clas": "A"}"#, "there is no `class`"),
        (
            r#"{"file": "key.log", "class": "A", "exit_code": "1"}"#,
            "`exit_code` is \"1\", and must be a whole number",
        ),
        (r#"{"file": "key.log", "class": "A", "schema": 2}"#, "it has schema 2"),
        (
            r#"{"file": "key.log", "class": "A", "cause_lines": [0]}"#,
            "`cause_lines` has 0, and the lines of key.log are 1 to 4",
        ),
        (r#"{"file": "key.log", "class": "A", "exit_code": 1}"#, "key.log has a label on line 1 too"),
        (r#"{"file": "../private.log", "class": "A"}"#, "../private.log leads out of the index's folder"),
        (r#"{"file": "gone.log", "class": "A"}"#, "cannot read gone.log"),
        ("key.log,A", "this is not one JSON object"),
    ];
    for (line, why) in table {
        project.write("logs/index.jsonl", format!("{LABELS}{line}\n"));
        let refused = project.run(&["policy", "eval", "default", "logs"]);
        refused.is("invalid").finds("policy", &format!("logs/index.jsonl:4: {why}"));
    }
}

const REFINER: &str = r#"
use mendgate_policy::{Classifier, Diagnosis, Failure, context};

#[derive(serde::Deserialize)]
struct Settings {
    error: String,
}

struct Policy;
mendgate_policy::export!(classifier: Policy);

impl Classifier for Policy {
    type Settings = Settings;

    fn classify(settings: &Settings, _: &Failure) -> Option<Diagnosis> {
        let next = context::next_diagnosis().filter(|next| next.summary.contains(&settings.error))?;
        Some(Diagnosis { class: Some("MISSING_SETTING".into()), ..next })
    }
}
"#;

#[test]
fn a_refining_classifier_is_scored_apart_from_the_default_after_it() {
    let project = labelled();
    tool(project.command().args(["policy", "new", "classifier", "refine", "--lang", "rust"]));
    project.write("refine/src/lib.rs", REFINER);
    tool(with_wasm_rust(&mut project.command()).args(["policy", "build", "refine"]));
    let eval = |error: &str, more: &[&str]| {
        let settings = json!({"error": error}).to_string();
        project
            .run(&[&["policy", "eval", "refine", "logs", "--check", "--settings", &settings], more].concat())
    };
    let own = |scored: &Value| [&scored["answered_by"][0]["class"], &scored["abstained"]].map(Value::clone);

    let scored = eval("KeyError", &[]);
    assert_eq!((scored.code, &scored.json["class"]), (0, &json!({"right": 3, "of": 3})), "{scored:?}");
    assert_eq!(own(&scored.json), [json!({"right": 1, "of": 1}), json!(2)]);
    assert_eq!(scored.json["logs"][0]["answer"]["classifier"], "refine/policy.wasm");
    assert_eq!(scored.json["logs"][1]["answer"]["classifier"], "default");
    assert_eq!(scored.json["against"]["better"], json!(["key.log"]));

    let too_eager = eval("Error", &[]);
    assert_eq!((too_eager.code, &too_eager.json["against"]["worse"]), (1, &json!(["index.log"])));
    assert_eq!(own(&eval("KeyError", &["--alone"]).json), [json!({"right": 0, "of": 0}), json!(3)]);

    let listed =
        r#"policies: {classifier: [{use: refine/policy.wasm, settings: {error: KeyError}}, default]}"#;
    project.write("loop.yaml", listed);
    assert_eq!(project.run(&["classify", "logs/key.log"]).json["classifier"], "refine/policy.wasm");
}
