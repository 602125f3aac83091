//! The loop that the caller owns: `start` and `attempt`, the Stop hook, and MCP.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{ADD_TEST, BINARY, CALC, Project, cache, repository, tool};

fn started(flags: &[&str]) -> Project {
    let project = Project::calculator();
    project.run(&[&["start", "--yes"], flags, &["--", ADD_TEST]].concat()).is("started");
    project
}

#[test]
fn each_attempt_judges_once_and_a_regression_offers_the_way_back() {
    let project = started(&[]);
    project.write("calc.py", CALC.replace("a - b", "a + b").replace("a * 2", "a"));
    let edited = project.snapshot();
    let answer = project.run(&["attempt"]).is("rejected").finds("regression", "test_double");
    assert!(
        answer.json["next"].as_str().unwrap().contains("apply --checkpoint")
            && answer.file("revert.patch").contains("+    return a * 2")
    );
    assert_eq!(project.snapshot(), edited);

    assert_eq!(project.run(&["apply", "--checkpoint"]).code, 0);
    assert_eq!(project.read("calc.py"), CALC);
    project.replace("calc.py", "a - b", "a + b");
    project.commit();
    let answer = project.run(&["attempt", "--root-cause", "add subtracts"]).is("verified");
    assert_eq!(
        (&answer.json["iterations"], &answer.json["root_cause"]),
        (&2.into(), &"add subtracts".into())
    );
    assert_eq!(project.run(&["attempt"]).is("verified").json["iterations"], 2);
    project.replace("calc.py", "a * 2", "a");
    assert_ne!(project.run(&["attempt"]).json["status"], "verified");
}

#[test]
fn the_contract_is_frozen_at_the_start_and_a_stall_carries_across_calls() {
    let project = started(&[]);
    project.write("loop.yaml", "budget: {max_iterations: 50}\ntarget: 'true'\n");
    project.run(&["attempt"]).is("rejected").finds("out-of-scope", "loop.yaml");
    project.run(&["attempt"]).is("stalled");
    project.replace("calc.py", "a - b", "a + b");
    project.run(&["attempt"]).is("stalled");
}

#[test]
fn a_fix_in_an_ignored_file_does_not_verify_an_idle_diff() {
    let project =
        Project::new(&[("check.sh", "test -e local/flag\n"), (".gitignore", "local/\n"), ("app", "1\n")]);
    project.run(&["start", "--yes", "--", "sh check.sh"]).is("started");
    project.write("local/flag", "");
    project.write("app", "2\n");
    project.run(&["attempt"]).is("not_reproduced").finds("passes-without-fix", "ignores");
}

#[test]
fn the_caller_can_escalate_and_only_a_person_lifts_the_handoff() {
    let project = started(&[]);
    project
        .run(&["attempt", "--escalate", "multiple-designs: wrap or saturate?"])
        .is("handoff")
        .finds("multiple-designs", "wrap or saturate?");
    project.replace("calc.py", "a - b", "a + b");
    project.run(&["attempt"]).is("handoff");
    project.run(&["approve"]).is("rejected");
    project.run(&["attempt"]).is("verified");
}

fn stop(project: &Project, session: &str, env: &[(&str, &str)]) -> Value {
    let mut command = project.command();
    command.args(["hook", "--max-blocks", "3"]).current_dir(&project.outside).envs(env.iter().copied());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // Inside a repairer the hook ends without reading.
    drop(child.stdin.take().unwrap().write_all(
        json!({"session_id": session, "cwd": project.dir, "stop_hook_active": true}).to_string().as_bytes(),
    ));
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
}

#[test]
fn the_hook_blocks_with_the_evidence_up_to_its_cap_for_each_session() {
    assert_eq!(stop(&Project::calculator(), "a", &[]), Value::Null);
    let project = started(&[]);
    assert_eq!(stop(&project, "a", &[("MENDGATE_STAGE", "repair")]), Value::Null);
    for (session, calls) in [("a", 20), ("b", 4), ("", 4)] {
        let answers: Vec<Value> = (0..calls).map(|_| stop(&project, session, &[])).collect();
        assert!(
            answers[..3].iter().all(|answer| answer["decision"] == "block"
                && answer["reason"].as_str().unwrap().contains("-1 != 5"))
        );
        assert!(answers[3..].iter().all(|answer| answer["decision"].is_null()
            && answer["systemMessage"].as_str().unwrap().contains("not verified")));
    }
    project.replace("calc.py", "a - b", "a + b");
    assert!(stop(&project, "c", &[])["systemMessage"].as_str().unwrap().contains("verified"));
    assert_eq!(stop(&project, "c", &[]), Value::Null);
    assert_eq!(project.output(&["hook", "--no-such-flag"]).status.code(), Some(1));
}

#[test]
fn the_hook_lets_go_at_the_budget() {
    let project = started(&["--max-iterations", "1"]);
    project.replace("calc.py", "a - b", "a * b");
    let answer = stop(&project, "a", &[]);
    assert!(
        answer["decision"].is_null() && answer["systemMessage"].as_str().unwrap().contains("exhausted"),
        "{answer}"
    );
}

#[test]
fn the_official_python_client_drives_the_mcp_server() {
    let project = Project::calculator();
    let mut client = Command::new(repository(".tools/mcp/bin/python"));
    client.arg(repository("tests/e2e/mcp_client.py")).args([BINARY, ADD_TEST]).current_dir(&project.dir);
    assert_eq!(tool(client.env("MENDGATE_CACHE_DIR", cache("policies"))), "ok\n");
}

#[test]
fn init_writes_a_contract_that_loads_and_prints_an_agents_settings() {
    let project = Project::calculator();
    project.write("pyproject.toml", "[tool.pytest.ini_options]\n\n[tool.ruff]\n");
    assert_eq!(project.run(&["init"]).code, 0);
    let plan = project.run(&["start", "--", ADD_TEST]).is("awaiting_approval").file("plan.md");
    assert!(plan.contains("pytest") && plan.contains("`ruff check .` (static)"), "{plan}");
    project.run(&["init"]).is("invalid").finds("exists", "loop.yaml");
    let settings = project.run(&["init", "--hook"]).json;
    assert!(
        settings["hooks"]["Stop"][0]["hooks"][0]["command"] == "mendgate hook"
            && settings["permissions"]["deny"].to_string().contains("mendgate approve")
    );
    assert_eq!(project.run(&["init", "--mcp"]).json["mcpServers"]["mendgate"]["args"][0], "mcp");
    assert!(
        crate::support::text(&project.output(&["completions", "zsh"]).stdout).contains("--max-iterations")
    );
}

#[test]
fn init_names_the_suite_that_check_would_detect() {
    let project = Project::calculator();
    assert_eq!(project.run(&["init"]).code, 0);
    assert!(project.read("loop.yaml").contains("\nsuite: \"python3 -m unittest\"\n"));
}

#[test]
fn a_verdict_after_an_approval_is_about_the_tree_as_it_is() {
    let project = started(&[]);
    project.replace("calc.py", "a - b", "a + b");
    project.write("requirements.txt", "requests==2\n");
    project.run(&["attempt"]).is("handoff");
    project.run(&["verify", "--", ADD_TEST]).is("handoff");
    let started = project.run(&["runs"]).json["runs"][1]["name"].as_str().unwrap().to_owned();
    project.write("calc.py", CALC.replace("a - b", "a * b"));
    project.run(&["approve"]).is("error").finds("project-moved", "start a new run");
    project.run(&["approve", &started]).is("rejected");

    // A person can have the diff that was handed off set aside for the one that is there now.
    project.replace("calc.py", "a * b", "b + a");
    project.run(&["attempt"]).is("handoff");
    std::fs::remove_file(project.dir.join("requirements.txt")).unwrap();
    project.run(&["resume"]).is("verified");
}

#[test]
fn a_diff_that_failed_before_needs_more_passes_and_the_operators_terms_stay() {
    let project = Project::new(&[("app", "1\n"), ("check.sh", "grep -q 2 app && test -e ../outside/luck\n")]);
    let terms = ["--require-sandbox=full", "--grant-ceiling={read: ../outside}", "--read=../outside"];
    project.run(&[&["start", "--yes"], &terms[..], &["--", "sh check.sh"]].concat()).is("started");
    project.write("app", "2\n");
    project.run(&["attempt", "--no-sandbox"]).is("error").finds("sandbox", "required");
    project.run(&["resume", "--write", "../outside"]).is("invalid").finds("grant-ceiling", "write");
    project.run(&["attempt"]).is("rejected");
    project.write("../outside/luck", "");
    let answer = project.run(&["attempt"]).is("verified").finds("failed-before", "attempt 1");
    assert!(answer.file("pr-summary.md").contains("30 times in a row"));
}
