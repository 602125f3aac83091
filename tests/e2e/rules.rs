//! An operator's rules: the file, the least proof, ceilings by role, and staying with a stored run.

use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;

use mendgate::engine::{MemoryStore, Record};
use mendgate::{Host, Request, Rules, Source, Status};
use serde_json::{Value, json};

use crate::support::{Answer, BINARY, Project, cache, repository, text};

const TARGET: &str = "grep -q 2 app";
const MEND: &str = "echo 2 > app";
const KEY: &str = "dummy-value-123456";

/// A project whose target passes once `app` says 2.
fn broken(contract: &str) -> Project {
    Project::new(&[("app", "1\n"), ("other", "1\n"), ("loop.yaml", contract)])
}

/// The same, with the fix as its uncommitted change.
fn mended(contract: &str) -> Project {
    let project = broken(contract);
    project.write("app", "2\n");
    project
}

/// Writes a rules file outside the project, and gives the flag that names it.
fn rules(project: &Project, name: &str, text: &str) -> String {
    project.write(project.outside.join(name), text);
    format!("--rules=../outside/{name}")
}

fn verify(project: &Project, flags: &[&str]) -> Answer {
    project.run(&[&["verify", "--yes", "--repeats=1"], flags, &["--", TARGET]].concat())
}

fn fix(project: &Project, repairer: &str, flags: &[&str]) -> Answer {
    let mut command = project.command();
    command.args(["--json", "fix", "--yes", "--repeats=1", "--repairer", repairer]).args(flags);
    Answer::of(command.args(["--", TARGET]).env("MODEL_KEY", KEY))
}

#[test]
fn no_project_or_flag_gets_below_the_least_proof() {
    let project = mended("suite: \"true\"\nproof: {repeats: 1, keep_all: true}\n");
    project.write("other", "3\n");
    verify(&project, &[]).is("verified");
    let least = rules(&project, "r.yaml", "proof: {repeats: 3, keep_all: false, gates: grep -q 1 other}");
    verify(&project, &[&least, "--keep-all"]).is("rejected").finds("regression", "grep -q 1 other");

    project.write("other", "1\nnot needed\n");
    let answer = verify(&project, &[&least, "--keep-all"]).is("verified");
    assert!(answer.file("pr-summary.md").contains("3 times in a row"));
    assert!(!answer.file("fix.patch").contains("not needed"));
    assert!(answer.file("plan.md").contains("r.yaml: at least 3 repeats"), "{}", answer.file("plan.md"));
    verify(&project, &[&rules(&project, "s.yaml", "proof: {strict: true}"), "--keep-all"]).is("rejected");
}

#[test]
fn the_detected_suite_runs_beside_the_one_that_the_project_names() {
    let project = Project::calculator();
    project.write("loop.yaml", "suite: \"true\"\n");
    project.commit();
    project.write("calc.py", "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a\n");
    let least = rules(&project, "r.yaml", "proof: {detected_suite: true}");
    project
        .run(&["verify", &least, "--", crate::support::ADD_TEST])
        .is("rejected")
        .finds("regression", "double");
}

#[test]
fn a_projects_own_target_does_not_narrow_the_detected_suite() {
    let small = "import unittest\nfrom calc import add\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(add(2, 3), 5)\n";
    let project = Project::calculator();
    project.write("small/test_small.py", small);
    project.write("loop.yaml", "target: python3 -m unittest discover -s small\nsuite: \"true\"\n");
    project.commit();
    project.write("calc.py", "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a\n");
    let least = rules(&project, "r.yaml", "proof: {detected_suite: true}");
    project.run(&["verify", &least]).is("rejected").finds("regression", "double");
}

/// Nothing runs here, since each plan waits for approval or is refused.
#[test]
fn a_reviewer_prompt_or_command_of_the_projects_does_not_get_what_is_the_repairers() {
    let plan = |contract: &str, flags: &[&str]| {
        let project = broken(contract);
        rules(&project, "r.yaml", "repairer_grants: {env: MODEL_KEY, ports: 9}");
        project.write("../outside/token", KEY);
        let answer = project.run(&[&["fix"], flags, &["--", TARGET]].concat());
        let task = (answer.json["status"] == "awaiting_approval").then(|| answer.events()[0]["task"].clone());
        (answer, task.unwrap_or_default()["contract"]["reviewer"]["grants"].clone())
    };
    let asks_key = "reviewer: {run: 'true', grants: {env: [ANTHROPIC_API_KEY, OTHER]}}";
    assert_eq!(plan(asks_key, &["--model=claude-sonnet-4-5"]).1["env"], json!(["OTHER"]));
    for flag in ["--repairer-host=localhost:9", "--rules=../outside/r.yaml"] {
        assert_eq!(plan("reviewer: 'true'", &["--repairer=true", flag]).1["network"], false, "{flag}");
    }
    let own = "repairer: {command: 'true', grants: {env: MODEL_KEY}}";
    plan(own, &["--yes", "--rules=../outside/r.yaml"]).0.is("awaiting_approval");
    let reads = "repairer: {prompt: ../outside/token}";
    plan(reads, &["--repairer=true", "--repairer-read=../outside/token"]).0.is("invalid");
}

#[test]
fn a_named_trigger_is_neither_switched_off_nor_allowed_and_the_others_still_are() {
    let project = mended("triggers: {off: [dependency, migration]}\n");
    project.write("requirements.txt", "left-pad==1\n");
    project.write("migrations/1.sql", "ALTER TABLE a ADD b int;\n");
    let least = rules(&project, "r.yaml", "proof: {triggers: dependency}");
    let answer = verify(&project, &[&least, "--allow=dependency"]).is("handoff");
    assert_eq!(answer.json["triggers"], json!(["dependency"]));
    project.run(&["resume"]).is("handoff");
    project.run(&["approve"]).is("verified");
    assert_eq!(project.run(&["audit", "result"]).code, 0);
}

#[test]
fn a_trigger_of_the_engine_can_be_kept_from_being_allowed() {
    let project = Project::calculator();
    project.replace("calc.py", "a - b", "a + b");
    project.replace("test_calc.py", "self.assertEqual(double(4), 8)", "pass");
    let least = rules(&project, "r.yaml", "proof: {triggers: test-weakened}");
    let flags = ["verify", &least, "--repeats=1", "--allow=test-weakened", "--", crate::support::ADD_TEST];
    project.run(&flags).is("handoff").finds("test-weakened", "");
}

#[test]
fn every_file_holds_and_none_lifts_the_machines() {
    let project = mended("");
    rules(&project, "machine.yaml", "proof: {repeats: 4}\ngrants: none\ncontext: {tier: low}");
    rules(&project, "variable.yaml", "proof: {repeats: 2, gates: test -e app}\ncontext: {tier: high}");
    let first = rules(&project, "first.yaml", "proof: {gates: test -e other}");
    let last = rules(&project, "last.yaml", "grants: {network: true}\nproof: {repeats: 1}");
    // The machine's file exists only in a mount namespace of the command's own.
    let on_machine = |args: &[&str]| {
        let script = "mount -t overlay overlay -o lowerdir=\"$0\":/etc /etc && exec \"$@\"";
        let mut command = Command::new("unshare");
        command.args(["-rm", "sh", "-c", script]).arg(project.outside.join("etc")).args([BINARY, "--json"]);
        command.current_dir(&project.dir).env("MENDGATE_CACHE_DIR", cache("policies"));
        Answer::of(command.env("MENDGATE_RULES", project.outside.join("variable.yaml")).args(args))
    };
    project.write("../outside/etc/mendgate/rules.yaml", project.read("../outside/machine.yaml"));

    let verify = [&first, "verify", &last, "--no-sandbox", "--grant-ceiling={network: true}", "--repeats=1"];
    on_machine(&[&verify[..], &["--network=host", "--", TARGET]].concat())
        .is("invalid")
        .finds("grant-ceiling", "");
    let answer = on_machine(&[&verify[..], &["--", TARGET]].concat()).is("verified");
    let summary = answer.file("pr-summary.md");
    for said in ["4 times in a row", "test -e app", "test -e other"] {
        assert!(summary.contains(said), "{said}: {summary}");
    }
    assert_eq!(answer.events()[0]["task"]["context"]["tier"], "low");
    let doctor = on_machine(&["doctor"]).json;
    assert!(doctor["rules"][0].as_str().unwrap().starts_with("from /etc/mendgate/rules.yaml: at least 4"));
    assert!(doctor["rules"][1].as_str().unwrap().contains("variable.yaml"));
}

#[test]
fn a_file_that_cannot_be_used_stops_every_command() {
    let project = broken("");
    project.run(&["start", "--yes", "--", TARGET]).is("started");
    project.write("app", "2\n");
    let misspelt = rules(&project, "r.yaml", "least_sandbx: full");
    for command in
        ["verify", "attempt", "resume", "apply", "runs", "doctor", "mcp", "classify -", "gate -- true"]
    {
        for (flag, cause) in [(misspelt.as_str(), "did you mean"), ("--rules=missing.yaml", "cannot read")] {
            let words: Vec<&str> = [flag].into_iter().chain(command.split(' ')).collect();
            project.run(&words).is("invalid").finds("bad-rules", cause);
        }
    }
    let hook = project.output(&["hook", &misspelt]);
    assert!(hook.status.success() && text(&hook.stdout).contains("least_sandbx"), "{hook:?}");
    let no_policy = rules(&project, "p.yaml", "policies: {handoff: gone.wasm}");
    project.run(&["attempt", &no_policy]).is("invalid").finds("bad-rules", "outside/gone.wasm");

    let owned = rules(&project, "t.yaml", "triggers: {paths: {billing: app}}");
    let settings = project.run(&["init", "--hook", &owned]).json;
    let hook = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    let words = shlex::split(hook).unwrap();
    assert!(text(&project.output(&words[1..]).stdout).contains("handoff"), "{hook}");
}

#[test]
fn gate_is_under_the_ceilings_and_the_limits() {
    let project = broken("");
    let flag = rules(&project, "r.yaml", "repairer_grants: {env: MODEL_KEY}\nlimits: {output_mb: 1}");
    project
        .run(&["gate", &flag, "--env=MODEL_KEY", "--", "true"])
        .is("invalid")
        .finds("grant-ceiling", "MODEL_KEY");
    assert_eq!(
        project.run(&["gate", &flag, "--max-output=9", "--", "head -c 2000000 /dev/zero"]).json["limit"],
        "output"
    );
}

#[test]
fn a_rules_file_in_the_project_is_no_part_of_the_change_and_may_not_change() {
    let project = mended("");
    project.write("rules.yaml", "proof: {repeats: 2}\n");
    verify(&project, &["--rules=rules.yaml"]).is("verified");
    project.git(&["add", "rules.yaml"]);
    project.git(&["commit", "-qm", "rules"]);
    project.write("rules.yaml", "");
    verify(&project, &["--rules=rules.yaml"]).is("rejected").finds("out-of-scope", "rules.yaml");

    project.write("../outside/private.txt", KEY);
    std::os::unix::fs::symlink("../outside/private.txt", project.dir.join("link.yaml")).unwrap();
    let answer = verify(&project, &["--rules=link.yaml"]).is("invalid").finds("bad-rules", "is a link");
    assert!(!format!("{answer:?}").contains(KEY));
}

#[test]
fn a_run_keeps_its_rules_and_their_policies_when_the_files_are_gone() {
    let project = broken("");
    std::fs::copy(repository("policies/built/handoff.wasm"), project.outside.join("own.wasm")).unwrap();
    let written = "policies: {handoff: {use: own.wasm, settings: {paths: {billing: app}}}}\n\
                   grants: none\nlimits: {output_mb: 1}\nceiling: {iterations: 200}";
    let flag = rules(&project, "r.yaml", written);
    let loud_if_3 = format!("if grep -q 3 app; then head -c 2000000 /dev/zero; fi; {TARGET}");
    project.run(&["start", "--yes", "--repeats=1", "--allow=billing", &flag, "--", &loud_if_3]).is("started");
    ["r.yaml", "own.wasm"].iter().for_each(|name| std::fs::remove_file(project.outside.join(name)).unwrap());

    project.run(&["resume", "--network=host"]).is("invalid").finds("grant-ceiling", "network");
    project.write("app", "23\n");
    assert!(project.run(&["attempt"]).file("events.jsonl").contains(r#""limit":"output""#));
    project.write("app", "2\n");
    project.run(&["attempt"]).is("handoff").finds("billing", "");
    project.run(&["resume"]).is("handoff").finds("billing", "");
    project.run(&["approve"]).is("verified");
}

#[test]
fn an_embedders_trigger_is_not_waived_by_a_request_nor_by_the_command_line() {
    let project = mended("");
    rules(&project, "r.yaml", "triggers: {paths: {billing: app}}");
    let mut imposed = Rules::from_file(project.outside.join("r.yaml")).unwrap();
    imposed.cache_dir = Some(cache("policies"));
    let mut request = Request::verify(&project.dir, TARGET, Source::WorkingTree);
    request.allow.push("billing".to_owned());
    assert_eq!(Host::with_rules(imposed).unwrap().run_blocking(request).triggers, ["billing"]);
    project.run(&["resume"]).is("handoff").finds("billing", "");
}

/// Release 0.1.0 stored no rules, only the settings of the policies that it had loaded.
#[test]
fn a_record_without_rules_keeps_the_triggers_that_were_imposed_on_it() {
    let (project, store) = (mended(""), Arc::<MemoryStore>::default());
    let mut imposed = crate::library::rules();
    imposed.triggers = Some(json!({"paths": {"billing": "app"}}));
    let mut request = Request::verify(&project.dir, TARGET, Source::WorkingTree);
    request.parts.store = Some(store.clone());
    assert_eq!(Host::with_rules(imposed).unwrap().run_blocking(request).status, Status::Handoff);

    let mut records = serde_json::to_value(store.records()).unwrap();
    assert!(records[0]["task"]["host"].as_object_mut().unwrap().remove("rules").is_some());
    let mut request = Request::resume(&project.dir);
    request.parts.records = serde_json::from_value::<Vec<Record>>(records).unwrap();
    request.parts.store = Some(store);
    assert_eq!(
        Host::with_rules(crate::library::rules()).unwrap().run_blocking(request).triggers,
        ["billing"]
    );
}

#[test]
fn the_rules_of_whoever_goes_on_hold_too_and_then_stay() {
    let project = broken("setup: \"true || git push --force\"\ntriggers: {off: destructive-command}\n");
    let own = rules(&project, "own.yaml", "context: {tier: high}");
    project.run(&["start", "--yes", "--repeats=1", &own, "--", TARGET]).is("started");
    project.write("app", "2\n");
    let more_proof = rules(&project, "proof.yaml", "proof: {repeats: 2, gates: test -e app}");
    project
        .run(&["attempt", &more_proof])
        .is("invalid")
        .finds("least-proof", "2 repeats, the gate `test -e app`");

    let strict = rules(&project, "strict.yaml", "triggers: {paths: {billing: app}}\ncontext: {tier: low}");
    project.run(&["attempt", &strict]).is("handoff").finds("destructive-command", "");
    project.run(&["approve"]).is("handoff").finds("billing", "");
    let answer = project.run(&["approve"]).is("verified");
    let is_strict =
        |event: &Value| event["policy"]["settings"].as_str().is_some_and(|set| set.contains("billing"));
    let asked = answer.events().into_iter().find(is_strict).unwrap();
    assert_eq!(asked["input"]["run"]["context"][0]["value"], "low");

    project.run(&["resume", &strict]).is("verified");
    let unmet = rules(&project, "unmet.yaml", "triggers: {paths: {audit: app}}");
    project.run(&["resume", &unmet]).is("invalid").finds("least-proof", "proven without");
}

#[test]
fn what_a_caller_gives_the_repairer_reaches_no_other_command() {
    let lacks_key = "test -z $MODEL_KEY";
    let project = broken(&format!(
        "grants: {{env: MODEL_KEY}}\nquality_gates: {{run: {lacks_key}, grants: {{env: MODEL_KEY}}}}\n\
         setup: {{run: {lacks_key}, grants: {{env: MODEL_KEY}}}}\nreviewer: {{run: {lacks_key}, grants: {{env: MODEL_KEY}}}}\n"
    ));
    let repairer = format!("test -n \"$MODEL_KEY\" && {MEND}");
    let answer = fix(&project, &repairer, &["--repairer-env=MODEL_KEY", "--grant-ceiling={env: MODEL_KEY}"]);
    assert!(answer.is("verified").file("plan.md").contains("repairer's alone"));

    fix(&project, "echo 3 > app", &["--repairer-env=MODEL_KEY", "--max-iterations=1"]).is("exhausted");
    project.run(&["resume", "--env=MODEL_KEY"]).is("invalid").finds("bad-grant", "env MODEL_KEY");
    let project = broken("grants: {env: MODEL_KEY}");
    fix(&project, "echo 3 > app", &["--max-iterations=1"]).is("exhausted");
    project.run(&["resume", "--repairer-env=MODEL_KEY"]).is("invalid").finds("bad-grant", "env MODEL_KEY");
}

#[test]
fn a_port_of_the_repairers_is_reached_by_no_gate_directly_or_through_the_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let connect = format!("bash -c 'exec 3<>/dev/tcp/127.0.0.1/{port}'");
    for asked in [format!("ports: {port}"), "network: true".to_owned()] {
        let project = broken(&format!("grants: {{{asked}}}\nquality_gates: \"! {connect}\"\n"));
        let mut request = Request::fix(&project.dir, TARGET).approved();
        request.settings.proof.repeats = Some(1);
        request.settings.repairer.command = Some(format!("{connect} && {MEND}").into());
        request.settings.repairer.grants.ports.push(port);
        request.settings.repairer.grants.network = Some(false);
        let result = Host::with_rules(crate::library::rules()).unwrap().run_blocking(request);
        assert_eq!(result.status, Status::Verified, "{asked}: {:?}", result.findings);

        let flag = rules(&project, "r.yaml", &format!("repairer_grants: {{ports: {port}}}"));
        verify(&project, &[&flag]).is("invalid").finds("grant-ceiling", "for the repairer");
        let endpoint = format!("--endpoint=http://127.0.0.1:{port}");
        let plan = project.run(&["fix", "--model=local", &endpoint, "--", TARGET]).is("awaiting_approval");
        assert!(plan.file("plan.md").contains("repairer's alone"), "{}", plan.file("plan.md"));
    }
}

#[test]
fn the_repairers_ceiling_is_not_a_gates() {
    let by_role = "grants: none\nrepairer_grants: {env: MODEL_KEY, network: true}";
    let project = broken("repairer: {grants: {env: MODEL_KEY}}");
    let flag = rules(&project, "r.yaml", by_role);
    let plan =
        fix(&project, &format!("test -n \"$MODEL_KEY\" && {MEND}"), &[&flag]).is("verified").file("plan.md");
    assert!(plan.contains("with the host's network"), "{plan}");
    fix(&project, MEND, &[&flag, "--repairer-env=OTHER"]).is("invalid").finds("grant-ceiling", "env OTHER");

    for asks in [
        "grants: {env: MODEL_KEY}",
        "reviewer: {run: 'true', grants: {env: MODEL_KEY}}",
        "grants: {network: true}",
    ] {
        let project = mended(asks);
        verify(&project, &[&rules(&project, "r.yaml", by_role)]).is("invalid").finds("grant-ceiling", "");
    }
}

/// Nothing runs here, since each plan waits for approval.
#[test]
fn the_ceiling_covers_the_repairers_hosts() {
    let plan = |contract: &str, written: &str| {
        let project = broken(contract);
        project.run(&["fix", &rules(&project, "r.yaml", written), "--repairer", MEND, "--", TARGET])
    };
    let asks = "repairer: {grants: {hosts: 'model.example:443'}}";
    for allows in [
        "repairer_grants: {hosts: Model.example}",
        "repairer_grants: {network: true}",
        "grants: {network: true}",
    ] {
        plan(asks, allows).is("awaiting_approval");
    }
    for refuses in ["grants: none", "repairer_grants: {hosts: [other.example, 'model.example:80']}"] {
        plan(asks, refuses).is("invalid").finds("grant-ceiling", "host model.example:443");
    }
    plan("grants: {ports: 8123}", "repairer_grants: {hosts: 'localhost:8123'}")
        .is("invalid")
        .finds("grant-ceiling", "port 8123");
}
