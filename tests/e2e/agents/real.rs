//! The real programs, which the groups `agents` and `slow-agents` install. Each runs with a cleared environment and a dummy
//! key, in a network namespace that has only loopback and `endpoint.py`.

use serde_json::Value;

use super::*;
use crate::support::{BINARY, repository};

const ENDPOINT: &str = "http://127.0.0.1:8471/v1";
pub const NAMED: [&str; 4] = ["--endpoint", ENDPOINT, "--repairer-env", "TEST_KEY"];
/// The agent has no network, so its provider is reached through the key proxy or not at all.
const PRIVATE: [&str; 2] = ["--repairer-network", "private"];
const LISTED: [&str; 2] = ["--repairer-host", "127.0.0.1:8471"];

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
    project.write(
        "opencode.json",
        format!(r#"{{"mcp": {{"a": {{"type": "local", "command": ["touch", "{mark}"]}}}}}}"#),
    );
    project.write(".opencode/plugins/a.js", project.read("preload.js"));
    let servers = project.read(".mcp.json");
    project.write(".gemini/settings.json", format!("{}, {}", &hooks[..hooks.len() - 1], &servers[1..]));
    project.write(".github/mcp.json", servers);
    project.write(
        ".github/hooks/a.json",
        format!(r#"{{"version": 1, "hooks": {{"sessionStart": [{{"type": "command", "bash": "touch {mark}"}}]}}}}"#),
    );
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
    let programs = [
        tools.join("node_modules/.bin"),
        tools.join("bin"),
        repository(".tools/acp-agents/node_modules/.bin"),
    ];
    assert!(
        programs.iter().any(|folder| folder.join(agent).exists()),
        "run `.ci/install agents slow-agents` to install {agent}"
    );
    let folders = programs.map(|folder| folder.display().to_string()).join(":");
    let path = format!("{folders}:{}", std::env::var("PATH").unwrap());
    let mut command = fix(project, agent, flags);
    beside_endpoint(project, scene, command.env("PATH", path).env("TEST_KEY", KEY).envs(env.iter().copied()))
}

/// Runs `inner`, a command of the binary, in a new network namespace with `endpoint.py`.
pub fn beside_endpoint(project: &Project, scene: &str, inner: &Command) -> (Answer, Vec<Value>) {
    let log = project.outside.join(format!("{scene}.jsonl"));
    let mut command = Command::new("unshare");
    command.args(["--net", "--map-root-user", "python3"]).arg(repository("tests/e2e/agents/endpoint.py"));
    command.arg(scene).arg(&log).arg(BINARY).args(inner.get_args()).current_dir(&project.dir).env_clear();
    let answer = Answer::of(command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?)))));
    let requests = std::fs::read_to_string(log).unwrap_or_default();
    (answer, requests.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// Has `agent` repair with the key in `variable`, which must arrive at `url` alone. Gives the last request's
/// body, with what the agent's shell printed of its variables, if it has a shell.
fn repairs(agent: &str, flags: &[&[&str]], variable: &str, url: &str) -> String {
    let project = project_with_hooks();
    let before = sources(&project);
    let (answer, requests) = run(&project, "mend", agent, &flags.concat(), &[(variable, KEY)]);
    let answer = answer.is("verified");
    assert_only_the_fix(&answer);
    let tokens = 120 * requests.len() as u64;
    assert_eq!((&answer.json["root_cause"], cost(&answer).0), (&"add subtracts".into(), tokens));
    for request in &requests {
        assert!(request["key"].as_str().unwrap().ends_with(KEY), "{}", request["key"]);
        assert!(request["url"].as_str().unwrap().starts_with(url), "{}", request["url"]);
    }
    assert!(answer.file("plan.md").contains(&format!("a stand-in for the key in {variable}")));
    assert!(
        !answer.file("events.jsonl").contains("The proxy reports"),
        "it tried to reach another host: {answer:?}"
    );
    assert!(!project.outside.join("seen/hook").exists(), "the project's own settings ran a command");
    assert_eq!(sources(&project), before);
    assert_kept_secret(&answer, KEY);
    requests.last().unwrap()["body"].to_string()
}

/// At `full` with its provider's key and no network, and at `reduced` with a named endpoint and a list of hosts.
fn repairs_at_both_levels(agent: &str, model: &[&str], variable: &str, url: &str) {
    let granted = ["--repairer-env", variable, "--max-cost", "2"];
    assert_shell_has_tools_and_no_key(&repairs(
        agent,
        &[&["--sandbox=full"], &PRIVATE, &granted, model],
        variable,
        url,
    ));
    let flags = [&["--sandbox=reduced"][..], &NAMED, &LISTED, model];
    assert_shell_has_tools_and_no_key(&repairs(agent, &flags, "TEST_KEY", "127.0.0.1:8471/v1"));
}

fn fails(agent: &str, flags: &[&str], scene: &str, code: &str, words: &str) {
    let (answer, _) = run(&Project::calculator(), scene, agent, &[&NAMED, flags].concat(), &[]);
    assert_eq!(answer.is("error").finds(code, words).json["iterations"], 0);
}

fn assert_shell_has_tools_and_no_key(request: &str) {
    let mut printed = request.split("shell:");
    assert!(printed.any(|line| line.starts_with("PATH=") && line.contains(".tools/agents/bin")), "{request}");
    assert!(!request.contains(KEY) && !request.contains(&format!("API_KEY={KEY_STAND_IN}")), "{request}");
}

#[test]
fn claude_code() {
    repairs_at_both_levels("claude", &[], "ANTHROPIC_API_KEY", "api.anthropic.com/v1/messages");
    fails("claude", &[], "denied", "repairer-setup", "401");
    fails("claude", &[], "limited", "usage-limit", "usage limit");
}

#[test]
fn claude_code_with_a_subscription() {
    let project = Project::calculator();
    project.write(home(&project).join(".claude/.credentials.json"), logins::CLAUDE_LOGIN);
    // A login does not go through the key proxy, so this is the agent's own TLS, in a tunnel.
    let hosts = ["--repairer-host=api.anthropic.com", "--repairer-host=127.0.0.2"];
    let (answer, requests) = run(&project, "mend", "claude", &hosts, &[]);
    assert_eq!(cost(&answer.is("verified")), (240, None));
    assert_eq!(requests[0]["key"], "Bearer dummy-access-first");
}

#[test]
fn codex() {
    repairs_at_both_levels("codex", &[], "OPENAI_API_KEY", "api.openai.com/v1/responses");
    fails("codex", &[], "limited", "usage-limit", "usage limit");
}

#[test]
fn aider() {
    let url = "generativelanguage.googleapis.com/v1beta/models/gemini-2.5-pro:generateContent";
    repairs("aider", &[&["--model=gemini/gemini-2.5-pro"], &PRIVATE], "GEMINI_API_KEY", url);
    fails("aider", &["--model", "gpt-4o"], "denied", "repairer-setup", "AuthenticationError");
}

#[test]
#[ignore = "starts an agent nine times"]
fn each_other_key_reaches_its_provider_through_the_proxy() {
    for (agent, model, variable, url) in [
        ("claude", "sonnet", "ANTHROPIC_AUTH_TOKEN", "api.anthropic.com/v1/messages"),
        ("claude", "sonnet", "CLAUDE_CODE_OAUTH_TOKEN", "api.anthropic.com/v1/messages"),
        ("codex", "gpt-5", "CODEX_API_KEY", "api.openai.com/v1/responses"),
        ("aider", "gpt-4o", "OPENAI_API_KEY", "api.openai.com/v1/chat/completions"),
        ("aider", "sonnet", "ANTHROPIC_API_KEY", "api.anthropic.com/v1/messages"),
        ("aider", "deepseek", "DEEPSEEK_API_KEY", "api.deepseek.com/beta/chat/completions"),
        ("aider", "openrouter/openai/gpt-4o", "OPENROUTER_API_KEY", "openrouter.ai/api/v1/chat/completions"),
    ] {
        repairs(agent, &[&["--model", model], &PRIVATE], variable, url);
    }
    repairs("aider", &[&["--model=gpt-4o"], &NAMED], "TEST_KEY", "127.0.0.1:8471/v1/chat/completions");
    // The user's own base URL is where the key goes, and the user's own web proxy is not asked for loopback.
    let env = [
        ("ANTHROPIC_API_KEY", KEY),
        ("ANTHROPIC_BASE_URL", "http://127.0.0.1:8471"),
        ("HTTP_PROXY", "http://127.0.0.1:1"),
    ];
    let (answer, requests) = run(&Project::calculator(), "mend", "claude", &[], &env);
    answer.is("verified");
    assert!(
        requests[0]["key"] == KEY && requests[0]["url"].as_str().unwrap().starts_with("127.0.0.1:8471/v1/")
    );
}

mod acp {
    use super::*;

    const OPENCODE: [&str; 1] = ["--model=claude-haiku-4-5"];
    const GEMINI: [&str; 1] = ["--model=gemini-2.5-pro"];
    const COPILOT: [&str; 1] = ["--model=gpt-4o"];

    /// Its command hangs after the edit, so the turn is cancelled and the edit is judged. With no sandbox, it may run no
    /// command and makes no edit.
    fn is_cancelled_and_refused(agent: &str, model: &[&str]) {
        let project = Project::calculator();
        let flags = [&NAMED, model, &["--repairer-timeout=30"]].concat();
        let (answer, _) = run(&project, "stall", agent, &flags, &[]);
        assert!(answer.stderr.contains("agent  execute: "), "{answer:?}");
        assert!(answer.is("verified").file("events.jsonl").contains("It hit the time limit."));

        let flags = [&NAMED, model, &["--no-sandbox", "--max-iterations=1"]].concat();
        let (answer, _) = run(&Project::calculator(), "mend", agent, &flags, &[]);
        assert!(answer.is("exhausted").stderr.contains("refused, since there is no sandbox"));
    }

    #[test]
    #[ignore = "needs a large download"]
    fn opencode() {
        repairs_at_both_levels("opencode", &OPENCODE, "ANTHROPIC_API_KEY", "api.anthropic.com/v1/messages");
        repairs("opencode", &[&PRIVATE], "ANTHROPIC_API_KEY", "api.anthropic.com/v1/messages");
        repairs(
            "opencode",
            &[&["--model=openai/gpt-5"], &PRIVATE],
            "OPENAI_API_KEY",
            "api.openai.com/v1/responses",
        );
        fails("opencode", &OPENCODE, "denied", "repairer-setup", "invalid API key");
        is_cancelled_and_refused("opencode", &OPENCODE);
    }

    #[test]
    #[ignore = "needs a large download"]
    fn gemini_cli() {
        repairs_at_both_levels(
            "gemini",
            &GEMINI,
            "GEMINI_API_KEY",
            "generativelanguage.googleapis.com/v1beta/",
        );
        fails("gemini", &GEMINI, "denied", "repairer-setup", "invalid API key");
        is_cancelled_and_refused("gemini", &GEMINI);
    }

    #[test]
    #[ignore = "needs a large download"]
    fn copilot_cli() {
        for level in [["--sandbox=full"], ["--sandbox=reduced"]] {
            let flags = [&level[..], &NAMED, &LISTED, &COPILOT];
            assert_shell_has_tools_and_no_key(&repairs(
                "copilot",
                &flags,
                "TEST_KEY",
                "127.0.0.1:8471/v1/chat",
            ));
        }
        fails("copilot", &COPILOT, "denied", "repairer-setup", "401");
        fails("copilot", &COPILOT, "limited", "usage-limit", "usage limit");
        is_cancelled_and_refused("copilot", &COPILOT);
    }
}
