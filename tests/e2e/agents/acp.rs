//! `--agent acp:COMMAND`, with `acp_agent.py`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use mendgate::engine::{Listener, Record, RepairerSettings, RunState};
use mendgate::{Host, Request, Status};
use serde_json::Value;

use super::*;
use crate::support::{repository, tool};

const SCRIPT: &str = "tests/e2e/agents/acp_agent.py";

fn project() -> Project {
    let project = Project::calculator();
    std::fs::create_dir(project.outside.join("seen")).unwrap();
    project
}

fn agent(project: &Project, scene: &str) -> String {
    format!("acp:python3 {} {scene} {}/seen", repository(SCRIPT).display(), project.outside.display())
}

fn run(project: &Project, scene: &str, flags: &[&str]) -> Answer {
    let flags = [flags, &["--repairer-env", "AGENT_KEY"]].concat();
    Answer::of(fix(project, &agent(project, scene), &flags).env("AGENT_KEY", KEY))
}

/// The client's requests and notifications, once both sides' messages have passed the published schema.
#[track_caller]
fn requests(project: &Project) -> Vec<Value> {
    let schema = repository(".tools/acp/node_modules/@agentclientprotocol/sdk/schema/v1/schema.json");
    assert!(schema.exists(), "run `.ci/install acp`");
    let mut check = Command::new(repository(".tools/venv/bin/python"));
    check.arg(repository("tests/e2e/agents/acp_schema.py")).arg(schema);
    tool(check.arg(project.outside.join("seen/messages")));
    let noted = seen(project, "messages");
    let entries = noted.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let messages = entries.filter(|entry| entry["from"] == "client").map(|entry| entry["message"].clone());
    messages.filter(|message| message["method"].is_string()).collect()
}

#[track_caller]
fn assert_was_cancelled(project: &Project) {
    assert_eq!(requests(project).last().unwrap()["method"], "session/cancel");
}

/// Writes the preset `mine`, with `more` keys.
fn write_preset(project: &Project, scene: &str, more: &str) {
    let (script, seen) = (repository(SCRIPT), project.outside.join("seen"));
    let (script, seen) = (script.display(), seen.display());
    let preset = format!(
        "version: 1\nprogram: python3\nread: [{script}]\nalways: {{args: [{script}, {scene}, {seen}]}}"
    );
    project.write(home(project).join(".config/mendgate/agents/mine.yaml"), format!("{preset}\n{more}\n"));
}

#[test]
fn an_agent_repairs_at_each_level_and_runs_a_command_only_in_a_sandbox() {
    for level in ["--sandbox=full", "--sandbox=reduced", "--no-sandbox"] {
        let project = project();
        let before = sources(&project);
        let answer = run(&project, "mend", &[level, "--model", "large"]).is("verified");

        assert_only_the_fix(&answer);
        assert_eq!((&answer.json["root_cause"], cost(&answer)), (&"add subtracts".into(), (240, Some(0.5))));
        assert_eq!(project.outside.join("seen/ran").exists(), level != "--no-sandbox");
        assert_eq!(sources(&project), before);
        let [hello, _, model, prompt] = &requests(&project)[..] else {
            panic!("{}", seen(&project, "messages"))
        };
        assert!(!hello["params"]["clientCapabilities"].to_string().contains("true"), "{hello}");
        assert_eq!(model["params"]["value"], "maker/large");
        assert!(prompt["params"]["prompt"][0]["text"].as_str().unwrap().contains(ADD_TEST));

        for line in
            ["agent  plan, step 2 of 2: Mend add\n", "agent  edit: Edit calc.py\n", "echo \u{fffd}[2J"]
        {
            assert_eq!(answer.stderr.matches(line).count(), 1, "{line} in {}", answer.stderr);
        }
        assert!(!answer.stderr.contains('\x1b') && !answer.stderr.contains("\n::"), "{}", answer.stderr);
        assert_kept_secret(&answer, KEY);
    }
}

#[test]
fn a_turn_is_cancelled_at_the_cost_limit_and_its_cost_is_counted() {
    let project = project();
    let answer = run(&project, "overspend", &["--max-cost", "2"]).is("exhausted");
    assert_eq!((&answer.json["iterations"], cost(&answer)), (&1.into(), (100, Some(3.0))));
    assert!(answer.file("events.jsonl").contains("It hit the cost limit."));
    assert_was_cancelled(&project);
}

#[test]
fn a_turn_is_cancelled_at_the_time_limit_and_its_edit_is_judged() {
    let project = project();
    let answer = run(&project, "linger", &["--repairer-timeout", "5"]).is("verified");
    assert!(answer.file("events.jsonl").contains("It hit the time limit."));
    assert_was_cancelled(&project);
}

#[test]
fn ctrl_c_cancels_the_turn_and_ends_an_agent_that_goes_on() {
    for scene in ["linger", "hang"] {
        let project = project();
        let before = sources(&project);
        let mut command = fix(&project, &agent(&project, scene), &[]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(progress.any(|line| line.unwrap().ends_with("execute: Wait")));
        tool(Command::new("kill").args(["-INT", &child.id().to_string()]));
        let answer = Answer::from(child.wait_with_output().unwrap()).finds("cancelled", "resume");
        assert_eq!((&answer.json["iterations"], sources(&project)), (&0.into(), before));
        if scene == "linger" {
            assert_was_cancelled(&project);
        }
    }
}

#[test]
fn an_agent_that_cannot_take_its_turn_says_why_and_spends_no_attempt() {
    for (scene, flags, words) in [
        ("newer", &[][..], "speaks another version of ACP than 1:\nit offers version 2"),
        (
            "signed_out",
            &[],
            "is not signed in:\nAuthentication required (-32000)\nits ways to sign in: api-key",
        ),
        (
            "mend",
            &["--model", "huge"],
            "does not offer the model `huge`:\nit offers maker/small, maker/large",
        ),
        ("crash", &[], "exited 1 in the middle of its turn:\nout of cheese"),
        ("flood", &[], "stopped reading its input"),
        ("ramble", &[], "printed a line of more than 16 MiB"),
    ] {
        let project = project();
        let answer = run(&project, scene, flags).is("error").finds("repairer-setup", words);
        assert_eq!(answer.json["iterations"], 0);
        assert_kept_secret(&answer, KEY);
    }
}

#[test]
fn a_fix_that_was_finished_before_a_crash_is_judged() {
    assert!(
        run(&project(), "crash_when_done", &[]).is("verified").file("events.jsonl").contains("cut short")
    );
}

#[test]
fn a_program_that_does_not_speak_acp_is_told_from_one_that_does() {
    let project = Project::calculator();
    for (command, words) in [
        (
            "echo 'usage: mend FILE'",
            "exited 0 without answering `initialize`, so it may not speak ACP:\nusage: mend",
        ),
        ("cat", "does not speak ACP"),
        ("yes", "more than 1000 lines that are no ACP messages"),
        ("no-such-agent --acp", "put its program on PATH"),
    ] {
        Answer::of(&mut fix(&project, &format!("acp:{command}"), &[]))
            .is("error")
            .finds("repairer-setup", words);
    }
    let mut silent = fix(&project, "acp:sleep 600", &["--repairer-timeout", "1"]);
    Answer::of(&mut silent).is("error").finds("repairer-setup", "s without answering `initialize`");
    Answer::of(&mut fix(&project, "acp:", &[])).is("invalid").finds("bad-contract", "a command is empty");
    let mut elsewhere = fix(&project, "acp:cat", &["--endpoint", "http://127.0.0.1:1"]);
    Answer::of(&mut elsewhere).is("invalid").finds("bad-preset", "add `endpoint` to a preset for it");
}

#[test]
fn a_preset_can_speak_acp_and_sign_in_and_doctor_lists_it() {
    let project = project();
    write_preset(&project, "signed_out", "acp: {authenticate: api-key}");
    project.write(home(&project).join(".config/mendgate/agents/torn.yaml"), "version: 2\n");
    Answer::of(&mut fix(&project, "mine", &[])).is("verified");
    assert_eq!(requests(&project)[1]["method"], "authenticate");

    let doctor = Answer::of(alone(&project).arg("doctor")).json;
    let entry =
        |name: &str| doctor["agents"].as_array().unwrap().iter().find(|one| one["name"] == name).unwrap();
    assert_eq!(
        *entry("mine"),
        serde_json::json!({"name": "mine", "acp": true, "found": true, "problem": null})
    );
    assert!(entry("torn")["problem"].as_str().unwrap().contains("version 2"));
    assert_eq!((&entry("opencode")["acp"], &entry("claude")["acp"]), (&true.into(), &false.into()));
}

#[test]
fn the_key_proxys_tokens_are_not_added_to_the_agents_and_end_a_turn_at_the_limit() {
    for (scene, flags, status, counted, remark) in [
        ("call_model", &[][..], "verified", (240, Some(0.5)), "add subtracts"),
        ("call_model_and_wait", &["--max-tokens=200"], "exhausted", (240, None), "It hit the token limit."),
        ("call_model_and_wait", &["--price=25000"], "exhausted", (240, Some(6.0)), "It hit the cost limit."),
    ] {
        let project = project();
        write_preset(
            &project,
            scene,
            "acp: {}\nendpoint: {env: {MODEL_URL: '{endpoint}', MODEL_KEY: '{key}'}}",
        );
        let mut command = fix(&project, "mine", &[&real::NAMED, flags].concat());
        let answer = real::beside_endpoint(&project, "mend", command.env("TEST_KEY", KEY)).0.is(status);
        assert_eq!(cost(&answer), counted);
        assert!(answer.file("events.jsonl").contains(remark), "{answer:?}");
    }
}

#[test]
fn a_command_that_the_project_chose_waits_for_a_person_before_it_gets_the_operators_key() {
    let project = project();
    project.write("agent.py", std::fs::read(repository(SCRIPT)).unwrap());
    let agent = "acp:python3 agent.py mend nowhere";
    project.write("loop.yaml", format!("repairer: {{agent: '{agent}', grants: {{env: AGENT_KEY}}}}\n"));
    project.commit();
    let rules = project.outside.join("rules.yaml");
    project.write(&rules, "version: 1\ngrants: {}\nrepairer_grants: {env: [AGENT_KEY]}\n");
    let run = |flags: &[&str]| {
        let mut command = alone(&project);
        command.args(["fix", "--yes"]).args(flags).args(["--", ADD_TEST]);
        Answer::of(command.env("MENDGATE_RULES", &rules).env("AGENT_KEY", KEY))
    };
    let plan = run(&[]).is("awaiting_approval").file("plan.md");
    assert!(plan.contains("loop.yaml chose the command that would get AGENT_KEY"), "{plan}");
    run(&["--agent", agent]).is("verified");
}

#[derive(Clone, Default)]
struct Activities(Arc<Mutex<Vec<String>>>);

impl Listener for Activities {
    fn hear(&self, _: &Record, _: &RunState) {}

    fn hear_activity(&self, activity: &str) {
        self.0.lock().unwrap().push(activity.to_owned());
    }
}

#[test]
fn a_host_hears_each_of_several_agents() {
    let (project, activities) = (project(), Activities::default());
    let mut repairer = RepairerSettings::default();
    repairer.agent = Some(agent(&project, "mend"));
    let mut request = Request::fix(&project.dir, ADD_TEST).with_listener(activities.clone());
    request.approved = true;
    request.settings.repairers = vec![repairer.clone(), repairer];
    request.settings.candidates = Some(2);
    let result = Host::with_rules(crate::library::rules()).unwrap().run_blocking(request);
    assert_eq!(result.status, Status::Verified, "{result:?}");
    let heard = activities.0.lock().unwrap();
    for line in ["candidate 1, edit: Edit calc.py", "candidate 2, edit: Edit calc.py"] {
        assert!(heard.contains(&line.to_owned()), "{heard:?}");
    }
}
