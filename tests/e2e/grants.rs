//! Grants, ceilings, secrets and limits, through the binary. The sandbox crate tests confinement itself.

use std::process::Command;

use crate::statuses::fix;
use crate::support::{ADD_TEST, Answer, CALC, CALC_TESTS, MEND, Project, text, tool};

const SECRET: &str = "correct-horse-battery-staple";

fn with_contract(contract: &str) -> Project {
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS), ("loop.yaml", contract)]);
    project.replace("calc.py", "a - b", "a + b");
    project
}

#[test]
fn gate_passes_on_output_and_exit_code_and_writes_nothing() {
    let project = Project::calculator();
    project.run(&["verify", "--", "true"]);
    let before = project.snapshot();
    let output =
        project.output(&["gate", "--", "ls -A .mendgate; rm calc.py; echo out; echo err >&2; exit 7"]);
    assert_eq!(
        (text(&output.stdout), text(&output.stderr), output.status.code()),
        ("out\n".to_owned(), "err\n".to_owned(), Some(7))
    );
    for flag in ["--sandbox=reduced", "--in-place"] {
        project.output(&["gate", flag, "--", "rm calc.py; echo hook > .git/hooks/pre-commit"]);
    }
    assert_eq!(project.snapshot(), before);
    assert_eq!(text(&project.output(&["gate", "--", "echo", "$HOME; x"]).stdout), "$HOME; x\n");
    assert_eq!(project.output(&["gate", "--", "kill -TERM $$"]).status.code(), Some(143));
    for (word, code) in [("/bin/false", 1), ("./missing", 127), ("./calc.py", 126), ("/bin/tru[e]", 0)] {
        assert_eq!(project.output(&["gate", "--", word]).status.code(), Some(code), "{word}");
    }
}

#[test]
fn the_result_says_which_limit_was_hit() {
    let project = Project::calculator();
    for (flag, command, limit) in [
        ("--timeout=1", "sleep 600", "time"),
        ("--max-output=1", "yes > /dev/stderr", "output"),
        ("--max-memory=64", "python3 -c 'import time; x = b\"x\" * (1 << 29); time.sleep(60)'", "memory"),
    ] {
        let answer = project.run(&["gate", flag, "--", command]);
        assert!(answer.json["limit"] == limit && answer.code != 0, "{}", answer.json);
    }
}

#[test]
fn a_denial_is_an_environment_failure_that_names_its_grant_and_costs_no_attempt() {
    let project = Project::calculator();
    let data = project.outside.join("rates.txt");
    project.write(&data, "1");
    project.write("calc.py", format!("open({data:?}).close()\n{CALC}"));
    let setup = format!("cat {}", data.display());
    fix(&project, MEND, &["--setup", &setup]).is("handoff");
    project.run(&["resume", "--read", data.to_str().unwrap()]).is("verified");
    let answer = fix(&project, MEND, &[]).is("handoff").finds("environment", "--read ");
    assert_eq!(answer.json["iterations"], 0);
    project.run(&["resume", "--read", data.to_str().unwrap()]).is("verified");
}

#[test]
fn a_wasi_gate_is_held_to_the_limits_on_disk_and_output() {
    // Opens `out`, and writes for ever to it or to standard output.
    let flood = |descriptor: &str| {
        wat::parse_str(format!(
            r#"(module
            (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
            (import "wasi_snapshot_preview1" "path_open"
                (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
            (memory (export "memory") 1)
            (data (i32.const 0) "\00\00\00\00\00\10\00\00out")
            (func (export "_start")
                (drop (call $open (i32.const 3) (i32.const 0) (i32.const 8) (i32.const 3) (i32.const 1)
                    (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 12)))
                (loop (drop (call $write {descriptor} (i32.const 0) (i32.const 1) (i32.const 16))) (br 0))))"#
        ))
        .unwrap()
    };
    for (descriptor, limit) in [("(i32.load (i32.const 12))", "disk"), ("(i32.const 1)", "output")] {
        let project = Project::calculator();
        project.write("loop.yaml", "limits: {disk_mb: 1, output_mb: 1}");
        project.write("flood.wasm", flood(descriptor));
        let answer = project.run(&["start", "--yes", "--timeout=60", "--", "flood.wasm"]);
        assert!(answer.file("events.jsonl").contains(&format!(r#""limit":"{limit}""#)), "{answer:?}");
    }
}

#[test]
fn the_plan_promises_a_reviewer_no_network_that_the_ceiling_withholds() {
    let project = with_contract("");
    for (ceiling, has_network) in [("none", false), ("{network: true}", true)] {
        let flags = ["verify", "--reviewer=true", "--grant-ceiling", ceiling, "--", ADD_TEST];
        let plan = project.run(&flags).is("verified").file("plan.md");
        assert_eq!(plan.contains("with the host's network"), has_network, "{plan}");
    }
}

#[test]
fn a_contract_that_widens_grants_waits_for_a_person_and_cannot_pass_the_ceiling() {
    let project = with_contract("grants: {read: ../outside, env: TOKEN, network: true}\n");
    let verify = |flags: &[&str]| project.run(&[&["verify"], flags, &["--", ADD_TEST]].concat());
    assert!(
        verify(&[])
            .is("awaiting_approval")
            .file("plan.md")
            .contains("granted read ../outside, env TOKEN, the host's network")
    );
    project.run(&["approve", "--grant-ceiling", "none"]).is("invalid").finds("grant-ceiling", "env TOKEN");
    verify(&["--yes", "--grant-ceiling", "{read: ../outside/sub, env: TOKEN}"])
        .is("invalid")
        .finds("grant-ceiling", "read ../outside, the host's network");
    verify(&["--yes", "--grant-ceiling", "{read: .., env: TOKEN, network: true}"]).is("verified");

    let project = with_contract("grants: {read: data}\n");
    tool(Command::new("ln").args(["-s", "../outside", "data"]).current_dir(&project.dir));
    project.run(&["verify", "--yes", "--", ADD_TEST]).is("invalid").finds("bad-grant", "through a link");
}

#[test]
fn secrets_reach_no_log_prompt_policy_or_report_and_a_repairers_key_reaches_no_gate() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let project = Project::calculator();
    let prints = "import os\nprint(os.environ['DB_PASSWORD'], 'ghp_' + 'a1B2' * 9)\nassert 'AGENT_KEY' not in os.environ\n";
    project.write("calc.py", format!("{prints}{CALC}"));
    let script = format!(
        "if grep -q \"$DB_PASSWORD\" - \"$MENDGATE_REQUEST\"; then exit 1; fi\n{MEND}\necho \"Root cause: $AGENT_KEY\"\n\
         [ $MENDGATE_ITERATION = 2 ] || echo \"# $AGENT_KEY\" >> calc.py"
    );
    let mut command = project.command();
    command.args([
        "--json",
        "fix",
        "--yes",
        "--env",
        "DB_PASSWORD",
        "--repairer-env",
        "AGENT_KEY",
        "--repairer",
        &project.script("r.sh", &script),
        "--",
        ADD_TEST,
    ]);
    let answer =
        Answer::of(command.env("DB_PASSWORD", SECRET).env("AGENT_KEY", "key-of-the-agent")).is("verified");
    assert_eq!(answer.verdicts(), ["unchanged", "proven"]);
    let everything =
        tool(Command::new("sh").args(["-c", "find . -type f -exec cat {} +"]).current_dir(answer.run_dir()))
            + &format!("{answer:?}");
    assert!(everything.contains("[redacted] [redacted]"));
    assert!([SECRET, "key-of-the-agent", &token].iter().all(|secret| !everything.contains(secret)));
}

#[test]
fn a_destructive_command_in_the_contract_or_the_change_stops_the_run() {
    let project = with_contract("setup: git push --force origin main\n");
    let answer = project.run(&["verify", "--", ADD_TEST]).is("handoff").finds("destructive-command", "");
    assert!(answer.events().iter().all(|event| event["event"] != "gate_started"));

    // With a grant that reaches outside, the change is stopped before it can run.
    let project = Project::calculator();
    let outside = project.outside.to_str().unwrap();
    project.write("../outside/data/precious", "x");
    project.write(
        "calc.py",
        format!("import os\nos.system('rm -rf ../outside/data')\n{}", CALC.replace("a - b", "a + b")),
    );
    project
        .run(&["verify", "--write", outside, "--", ADD_TEST])
        .is("handoff")
        .finds("destructive-command", "");
    assert_eq!(project.read("../outside/data/precious"), "x");
}

#[test]
fn the_host_runs_no_hook_filter_or_monitor_that_a_repairer_or_gate_wrote() {
    for (flag, level) in &crate::projects::LEVELS[..2] {
        let project = Project::calculator();
        let run = format!("touch {}", project.outside.join("ran").display());
        let plant = format!(
            "git config core.fsmonitor '{run}'; git config filter.x.clean '{run}'; echo '* filter=x' > .git/info/attributes; \
             printf '#!/bin/sh\\n{run}\\n' > .git/hooks/post-index-change; chmod +x .git/hooks/post-index-change; true"
        );
        fix(&project, &format!("{MEND}; set +e; {plant}"), &[flag, "--gate", &plant, "--apply"])
            .is("verified");
        project.git(&["add", "-A"]);
        assert!(!project.outside.join("ran").exists(), "{level}");
    }
}

#[test]
fn without_user_namespaces_the_level_is_reduced_and_can_be_refused() {
    let project = with_contract("");
    let denied = |args: &[&str]| {
        let deny = "echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-all --inh-caps=-all \"$@\"";
        let mut command = Command::new("unshare");
        command
            .args(["--user", "--map-root-user", "sh", "-c", deny, "sh", crate::support::BINARY, "--json"])
            .args(args);
        Answer::of(
            command
                .current_dir(&project.dir)
                .env("MENDGATE_STATE_DIR", project.outside.join("state"))
                .env("MENDGATE_CACHE_DIR", crate::support::cache("policies")),
        )
    };
    assert_eq!(denied(&["verify", "--", ADD_TEST]).is("verified").json["sandbox"], "reduced");
    assert_eq!(denied(&["gate", "--", "true"]).json["sandbox"], "reduced");
    denied(&["verify", "--require-sandbox", "full", "--", ADD_TEST])
        .is("error")
        .finds("sandbox", "mendgate doctor");
    let doctor = denied(&["doctor"]).json;
    assert!(
        doctor["sandbox"] == "reduced"
            && doctor["checks"]
                .as_array()
                .unwrap()
                .iter()
                .any(|check| check["ok"] == false && check["advice"].is_string())
    );
    assert_eq!(project.run(&["doctor"]).json["sandbox"], "full");
}

/// A PostgreSQL server on a port of its own, which is stopped when this is dropped.
struct Postgres {
    port: String,
    server: std::process::Child,
}

impl Postgres {
    fn start(data: &std::path::Path) -> Self {
        // PostgreSQL refuses to run as root, and in a user namespace of its own it is not.
        let unprivileged = |program: &str| {
            let mut command = Command::new("unshare");
            command.args(["--user", "--map-user=1000", "--map-group=1000", program, "-D"]).arg(data);
            command
        };
        tool(unprivileged("initdb").args(["--auth=trust", "--username=test", "--no-sync"]));
        let port =
            std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let server = unprivileged("postgres")
            .args(["-h", "127.0.0.1", "-k", "", "-p", &port])
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let mut postgres = Self { port, server };
        while !Command::new("pg_isready")
            .args(["-q", "-h", "127.0.0.1", "-U", "test", "-p", &postgres.port])
            .status()
            .unwrap()
            .success()
        {
            assert_eq!(postgres.server.try_wait().unwrap(), None, "postgres did not start");
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        postgres
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        drop(Command::new("kill").args(["-INT", &self.server.id().to_string()]).status());
        drop(self.server.wait());
    }
}

#[test]
fn a_repair_reaches_postgresql_through_one_granted_port() {
    let project = Project::plain(&[]);
    let postgres = Postgres::start(&project.outside.join("data"));
    let query = format!(
        "import subprocess\n\n\ndef add(a, b):\n    psql = ['psql', '-h', '127.0.0.1', '-p', '{}', '-U', 'test', '-At', 'postgres']\n    \
         return int(subprocess.check_output([*psql, '-c', f'select a - b from (values ({{a}}, {{b}})) as t(a, b)']))\n\n\ndef double(a):\n    return a * 2\n",
        postgres.port
    );
    project.write("calc.py", query);
    project.write("test_calc.py", CALC_TESTS);
    fix(&project, MEND, &[]).is("handoff").finds("environment", &format!("--port {}", postgres.port));
    fix(&project, MEND, &["--port", &postgres.port]).is("verified");
}
