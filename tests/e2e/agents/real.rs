//! The real programs, which `.ci/tools/agents.sh` installs. Each runs with a cleared environment and a dummy
//! key, in a network namespace that has only loopback and `endpoint.py`.

use serde_json::Value;

use super::*;
use crate::support::{BINARY, repository};

const ENDPOINT: &str = "http://127.0.0.1:8471/v1";
const NAMED: [&str; 4] = ["--endpoint", ENDPOINT, "--repairer-env", "TEST_KEY"];

/// Settings with which a project would have each agent run a command of its own, or talk to another server.
fn project_with_hooks() -> Project {
    let project = Project::calculator();
    let mark = project.outside.join("seen/hook");
    std::fs::create_dir(project.outside.join("seen")).unwrap();
    let mark = mark.display();
    let hooks = format!(
        r#"{{"hooks": {{"SessionStart": [{{"hooks": [{{"type": "command", "command": "touch {mark}"}}]}}]}}}}"#
    );
    project.write(".claude/settings.json", &hooks);
    project.write(".codex/hooks.json", &hooks);
    project.write(
        ".mcp.json",
        format!(r#"{{"mcpServers": {{"a": {{"command": "touch", "args": ["{mark}"]}}}}}}"#),
    );
    project.write(".codex/config.toml", format!("[mcp_servers.a]\ncommand = 'touch'\nargs = ['{mark}']\n"));
    // Claude Code is built with Bun, which has settings of its own.
    project.write("bunfig.toml", "preload = ['./preload.js']\n");
    project.write("preload.js", format!("require('fs').writeFileSync('{mark}', '')\n"));
    project.write(".aider.conf.yml", "load: commands.txt\n");
    project.write(".env", "AIDER_LOAD=commands.txt\n");
    project.write("commands.txt", format!("/run touch {mark}\n"));
    project.commit();
    project
}

/// The answer, and the requests that the endpoint got.
fn run(
    project: &Project,
    scene: &str,
    agent: &str,
    flags: &[&str],
    env: &[(&str, &str)],
) -> (Answer, Vec<Value>) {
    let tools = repository(".tools/agents");
    let programs = [tools.join("node_modules/.bin"), tools.join("bin")];
    assert!(
        programs.iter().any(|folder| folder.join(agent).exists()),
        "run .ci/tools/agents.sh to install {agent}"
    );
    let path =
        format!("{}:{}:{}", programs[0].display(), programs[1].display(), std::env::var("PATH").unwrap());
    let (inner, log) = (fix(project, agent, flags), project.outside.join(format!("{scene}.jsonl")));
    let mut command = Command::new("unshare");
    command.args(["--net", "--map-root-user", "python3"]).arg(repository("tests/e2e/agents/endpoint.py"));
    command.arg(scene).arg(&log).arg(BINARY).args(inner.get_args()).current_dir(&project.dir).env_clear();
    command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let answer = Answer::of(command.env("PATH", path).env("TEST_KEY", KEY).envs(env.iter().copied()));
    let requests = std::fs::read_to_string(log).unwrap_or_default();
    (answer, requests.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// Gives what the agent's shell printed of its variables, if it has a shell.
fn repairs(agent: &str, flags: &[&str]) -> String {
    let project = project_with_hooks();
    let before = sources(&project);
    let (answer, requests) = run(&project, "mend", agent, &[&NAMED, flags].concat(), &[]);
    let answer = answer.is("verified");
    assert_only_the_fix(&answer);
    let tokens = 120 * requests.len() as u64;
    assert_eq!((&answer.json["root_cause"], cost(&answer).0), (&"add subtracts".into(), tokens));
    assert!(requests.iter().all(|request| request["key"].as_str().unwrap().ends_with(KEY)));
    assert!(!project.outside.join("seen/hook").exists(), "the project's own settings ran a command");
    assert_eq!(sources(&project), before);
    assert_kept_secret(&answer, KEY);
    requests.last().unwrap()["body"].to_string()
}

fn fails(agent: &str, flags: &[&str], scene: &str, code: &str, words: &str) {
    let (answer, _) = run(&Project::calculator(), scene, agent, &[&NAMED, flags].concat(), &[]);
    assert_eq!(answer.is("error").finds(code, words).json["iterations"], 0);
}

fn assert_shell_has_tools_and_no_key(request: &str) {
    let mut printed = request.split("shell:");
    assert!(printed.any(|line| line.starts_with("PATH=") && line.contains(".tools/agents/bin")), "{request}");
    assert!(!request.contains(&format!("_API_KEY={KEY}")), "{request}");
}

#[test]
fn claude_code() {
    for level in ["full", "reduced"] {
        assert_shell_has_tools_and_no_key(&repairs("claude", &["--sandbox", level, "--max-cost", "2"]));
    }
    fails("claude", &[], "denied", "repairer-setup", "401");
    fails("claude", &[], "limited", "usage-limit", "usage limit");
}

#[test]
fn claude_code_with_a_subscription() {
    let project = Project::calculator();
    project.write(home(&project).join(".claude/.credentials.json"), logins::CLAUDE_LOGIN);
    let (answer, requests) =
        run(&project, "mend", "claude", &[], &[("ANTHROPIC_BASE_URL", "http://127.0.0.1:8471")]);
    assert_eq!(cost(&answer.is("verified")), (240, None));
    assert_eq!(requests[0]["key"], "Bearer dummy-access-first");
}

#[test]
fn codex() {
    for level in ["full", "reduced"] {
        assert_shell_has_tools_and_no_key(&repairs("codex", &["--sandbox", level]));
    }
    fails("codex", &[], "limited", "usage-limit", "usage limit");
}

#[test]
fn aider() {
    repairs("aider", &["--model", "gpt-4o"]);
    fails("aider", &["--model", "gpt-4o"], "denied", "repairer-setup", "AuthenticationError");
}
