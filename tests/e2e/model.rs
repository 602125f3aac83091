//! `--model`, against a scripted server.

mod dollars;
mod providers;
mod server;
mod trouble;

use std::process::Command;

use serde_json::{Value, json};
use server::{Server, Step, TOKENS};

use crate::agents::{KEY, alone, assert_kept_secret, cost};
use crate::support::{ADD_TEST, Answer, BINARY, CALC, MEND, Project, repository};

fn call(name: &'static str, arguments: Value) -> Step {
    Step::Call(vec![(name, arguments)])
}

fn say(answer: Value) -> Step {
    Step::Say(answer.to_string())
}

fn status(code: u16, headers: &str, message: &str) -> Step {
    Step::Raw(code, headers.to_owned(), json!({"error": {"message": message}}).to_string())
}

fn mend() -> Step {
    call("edit_file", json!({"path": "calc.py", "old": "a - b", "new": "a + b"}))
}

fn done() -> Step {
    say(json!({"root_cause": "add subtracts"}))
}

fn fix(project: &Project, server: &Server, model: &str, flags: &[&str]) -> Command {
    let mut command = alone(project);
    command
        .args(["fix", "--yes", "--model", model, "--endpoint", &server.url()])
        .args(flags)
        .args(["--", ADD_TEST]);
    command
}

#[test]
fn a_model_reads_searches_edits_and_tries_over_either_protocol() {
    for (model, route, header) in [
        ("local", "/v1/chat/completions", "authorization: bearer"),
        ("claude-x", "/v1/messages", "x-api-key:"),
    ] {
        let looks = vec![
            ("list_files", json!({})),
            ("search", json!({"pattern": "add(a"})),
            ("read_file", json!({"path": "./calc.py", "start_line": 2, "end_line": "2"})),
            ("run_target", json!({})),
        ];
        let server = Server::new([Step::Call(looks), mend(), call("run_target", json!({})), done()]);
        let project = Project::calculator();
        let answer =
            Answer::of(fix(&project, &server, model, &["--repairer-env", "MY_KEY"]).env("MY_KEY", KEY));
        let answer = answer.is("verified");

        assert_eq!(
            (&answer.json["root_cause"], cost(&answer)),
            (&"add subtracts".into(), (4 * TOKENS, None))
        );
        let transcript = server.transcript();
        for told in [
            r"calc.py\ntest_calc.py",
            "calc.py:1: def add",
            r#""2\t    return a - b\n""#,
            "fails: ",
            "passes: ",
        ] {
            assert!(transcript.contains(told), "{told}: {transcript}");
        }
        let first = &server.heard()[0];
        assert!(
            first.head.starts_with(&format!("post {route} "))
                && first.head.contains(&format!("{header} {KEY}"))
        );
        assert_eq!(first.body["model"], model);
        assert!(answer.file("plan.md").contains("it gets the key in MY_KEY"));
        assert_kept_secret(&answer, KEY);
        assert_eq!(project.read("calc.py"), CALC);
    }
}

#[test]
fn a_projects_endpoint_gets_no_key_that_was_not_named_for_it() {
    for model in ["gpt-5", "claude-x"] {
        let (project, server) = (Project::calculator(), Server::new([mend(), done()]));
        project.write("loop.yaml", format!("repairer: {{model: {model}, endpoint: '{}'}}\n", server.url()));
        project.commit();
        let keys = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "TESTS_KEY"].map(|name| (name, KEY));
        Answer::of(alone(&project).args(["fix", "--yes", "--env", "TESTS_KEY", "--", ADD_TEST]).envs(keys))
            .is("verified");
        let heard = server.heard();
        assert!(
            heard
                .iter()
                .all(|request| !request.head.contains("authorization") && !request.head.contains("api-key"))
        );
    }
}

#[test]
fn the_ceiling_binds_the_endpoint_and_the_key() {
    let (project, server) = (Project::calculator(), Server::new([mend(), done()]));
    let port = format!("{{ports: [{}]}}", server.port);
    let run = |flags: &[&str]| Answer::of(fix(&project, &server, "local", flags).env("MY_KEY", KEY));
    run(&["--grant-ceiling", "none"]).is("invalid").finds("grant-ceiling", &server.url());
    run(&["--grant-ceiling", &port, "--repairer-env", "MY_KEY"])
        .is("invalid")
        .finds("grant-ceiling", "MY_KEY");
    run(&["--repairer-network", "private"]).is("invalid").finds("bad-endpoint", "--port");
    assert!(server.heard().is_empty());
    run(&["--grant-ceiling", &port]).is("verified");
}

#[test]
fn the_ceiling_that_a_run_began_under_binds_its_repairer_after_approval() {
    let (project, server) = (Project::calculator(), Server::new([mend(), done()]));
    let port = format!("{{ports: [{}]}}", server.port);
    let begin = |repairer: &[&str]| {
        let words = [&["fix", "--grant-ceiling", &port], repairer, &["--", ADD_TEST]].concat();
        Answer::of(alone(&project).args(words)).is("awaiting_approval");
        Answer::of(alone(&project).arg("approve"))
    };
    let connect = format!("import socket; socket.create_connection(('127.0.0.1', {}))", server.port);
    begin(&["--repairer", &format!("! python3 -c \"{connect}\" && {MEND}")]).is("verified");
    begin(&["--model", "local", "--endpoint", &server.url()]).is("verified");
}

#[test]
fn what_a_model_reads_is_redacted_and_bounded_and_what_it_writes_is_in_scope() {
    let project = Project::calculator();
    let token = format!("ghp_{}", "a1".repeat(18));
    project.write("calc.py", CALC.replace('\n', "\r\n"));
    project.write("settings.txt", format!("token = {token}\n"));
    project.write("big.txt", "a line of filler\n".repeat(100_000));
    project.write("loop.yaml", "protected_scope: [big.txt]\n");
    project.write(".gitignore", ".env\n");
    project.write(project.outside.join("private.txt"), "hidden-outside");
    std::os::unix::fs::symlink("../outside/private.txt", project.dir.join("link")).unwrap();
    project.commit();
    project.write(".env", "hidden-ignored");
    let read = |path: &str| ("read_file", json!({"path": path}));
    let write = |path: &str, content: &str| ("write_file", json!({"path": path, "content": content}));
    let search = |pattern: &str| ("search", json!({"pattern": pattern}));
    let server = Server::new([
        Step::Call(
            ["settings.txt", "big.txt", ".env", "link", "../outside/private.txt", ".git/config"]
                .map(read)
                .into(),
        ),
        Step::Call(["hidden-[io]", "token = gh", "filler"].map(search).into()),
        Step::Call(
            ["big.txt", "../a", ".git/hooks/a", "link", "calc.py/a", "settings.txt"]
                .map(|path| write(path, "x"))
                .into(),
        ),
        Step::Call(vec![
            write("note.txt", KEY),
            ("edit_file", json!({"path": "calc.py", "old": "return", "new": ""})),
        ]),
        call(
            "edit_file",
            json!({"path": "calc.py", "old": "b):\n    return a - b", "new": "b):\n    return a + b"}),
        ),
        done(),
    ]);
    let answer =
        Answer::of(fix(&project, &server, "local", &["--repairer-env", "MY_KEY"]).env("MY_KEY", KEY))
            .is("verified");

    let transcript = server.transcript();
    assert!(transcript.len() < 50_000 && transcript.contains("token = [redacted]"));
    for hidden in [&*token, "hidden-outside", "hidden-ignored", "[core]", "settings.txt:1"] {
        assert!(!transcript.contains(hidden), "{hidden}");
    }
    assert_eq!(transcript.matches("\"error: ").count(), 12, "{}", transcript.replace("a line of filler", ""));
    let patch = answer.file("iterations/iter-01/diff.patch");
    assert!(patch.matches("diff --git").count() == 1 && patch.contains("+    return a + b\r\n"), "{patch}");
}

#[test]
fn a_model_may_escalate() {
    let server =
        Server::new([say(json!({"escalation": {"kind": "ambiguous-spec", "message": "Add or subtract?"}}))]);
    let answer = Answer::of(&mut fix(&Project::calculator(), &server, "local", &[]));
    answer.is("handoff").finds("ambiguous-spec", "Add or subtract?");
}

#[test]
fn a_model_plans_writes_tests_and_drafts() {
    let project =
        Project::new(&[("calc.py", "def double(a):\n    return a * 2\n"), ("spec.md", "Add `triple(a)`.\n")]);
    let test = "import unittest\n\nimport calc\n\n\nclass Triple(unittest.TestCase):\n    def test_triple(self):\n        self.assertEqual(calc.triple(2), 6)\n";
    let feature =
        json!({"path": "calc.py", "old": "a * 2\n", "new": "a * 2\n\n\ndef triple(a):\n    return a * 3\n"});
    let server = Server::new([
        call("edit_file", feature.clone()),
        say(json!({"plan": {"requirements": ["triple multiplies by three"]}})),
        call("write_file", json!({"path": "test_triple.py", "content": test})),
        say(json!({"coverage": [{"test": "test_triple", "tier": "core"}]})),
        call("edit_file", feature),
        done(),
    ]);
    let mut command = alone(&project);
    command.args(["generate", "--yes", "--spec", "spec.md", "--model", "local", "--endpoint", &server.url()]);
    let answer = Answer::of(command.args(["--", "python3 -m unittest"])).is("verified");
    assert!(answer.file("implementation_plan.md").contains("triple multiplies by three"));
    let heard = server.heard();
    assert_eq!([0, 2, 4].map(|index| heard[index].body["tools"].as_array().unwrap().len()), [3, 6, 7]);
    assert!(heard[1].body["messages"].to_string().contains("no such tool now"));
}

#[test]
fn the_example_runs() {
    let project = Project::copy_of(repository("examples/agents/project"));
    let server = Server::new([
        call("edit_file", json!({"path": "cart.py", "old": "+ discount", "new": "- discount"})),
        done(),
    ]);
    let folder = std::path::Path::new(BINARY).parent().unwrap();
    let mut command = Command::new(repository("examples/agents/model.sh"));
    command.args(["my-model", &server.url()]).current_dir(&project.dir).env_clear();
    command.envs(alone(&project).get_envs().filter_map(|(name, value)| Some((name, value?))));
    Answer::of(command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())))
        .is("verified");
}

#[test]
fn each_of_several_models_gets_its_own_key_and_no_other() {
    let (servers, keys) = ([(); 2].map(|()| Server::new([mend(), done()])), [KEY, "dummy-second-9876543210"]);
    let entry = |at: usize| {
        format!("  - {{model: m, endpoint: '{}', grants: {{env: KEY_{at}}}}}\n", servers[at].url())
    };
    let project = Project::calculator();
    project.write("loop.yaml", format!("candidates: 2\nrepairers:\n{}{}", entry(0), entry(1)));
    let run =
        |args: &[&str]| Answer::of(alone(&project).args(args).env("KEY_0", keys[0]).env("KEY_1", keys[1]));
    run(&["fix", "--yes", "--endpoint", &servers[0].url(), "--", ADD_TEST]).is("awaiting_approval");
    let answer = run(&["approve"]).is("verified");
    assert_eq!(answer.verdicts(), ["proven", "proven"]);
    for (at, server) in servers.iter().enumerate() {
        let heard = server.heard();
        let all = heard.iter().map(|request| format!("{}{}", request.head, request.body)).collect::<String>();
        assert!(heard.len() == 2 && all.contains(keys[at]) && !all.contains(keys[1 - at]));
        assert_kept_secret(&answer, keys[at]);
    }
}
