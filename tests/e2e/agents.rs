//! `--agent`, with stand-ins that print what the real programs printed. `real` runs the programs themselves.

mod acp;
mod hosts;
mod logins;
mod presets;
mod real;
mod recorded;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use recorded::*;

use crate::support::{ADD_TEST, Answer, MEND, Project, cache, text};

pub const KEY: &str = "dummy-key-0123456789";
/// How each stand-in for a key begins.
const KEY_STAND_IN: &str = "mendgate-stand-in-";

/// The binary, with a home of its own and none of this machine's variables but `PATH`.
pub fn alone(project: &Project) -> Command {
    std::fs::create_dir_all(home(project)).unwrap();
    let path = format!("{}/bin:{}", project.outside.display(), std::env::var("PATH").unwrap());
    let mut command = project.command();
    command.env_clear().env("PATH", path).env("HOME", home(project));
    command.env("MENDGATE_CACHE_DIR", cache("policies")).arg("--json");
    command
}

/// Checks that no file of the run, and nothing that was printed, holds `secret`.
#[track_caller]
pub fn assert_kept_secret(answer: &Answer, secret: &str) {
    let found = Command::new("grep").args(["-rlF", secret]).arg(answer.run_dir()).output().unwrap();
    assert_eq!((found.status.code(), text(&found.stdout)), (Some(1), String::new()));
    assert!(!format!("{answer:?}").contains(secret), "{answer:?}");
}

/// The tokens and dollars of the whole run.
pub fn cost(answer: &Answer) -> (u64, Option<f64>) {
    (answer.json["cost"]["tokens"].as_u64().unwrap(), answer.json["cost"]["usd"].as_f64())
}

/// Every file but the bytecode that gates leave when they run in place.
fn sources(project: &Project) -> String {
    project.snapshot().lines().filter(|line| !line.contains("__pycache__")).collect::<Vec<_>>().join("\n")
}

fn home(project: &Project) -> PathBuf {
    project.outside.join("home")
}

/// Puts a program on `PATH` that notes its arguments, variables and input in `$SEEN`, and then runs `body`.
fn stand_in(project: &Project, name: &str, body: &str) {
    let (program, seen) = (project.outside.join("bin").join(name), project.outside.join("seen"));
    std::fs::create_dir_all(&seen).unwrap();
    let note =
        r#"[ ! -w "$SEEN" ] || { printf '%s\n' "$@" >"$SEEN/args"; env >"$SEEN/env"; cat >"$SEEN/stdin"; }"#;
    project.write(&program, format!("#!/bin/sh\nSEEN={}\n{note}\n{body}\n", seen.display()));
    std::fs::set_permissions(program, std::fs::Permissions::from_mode(0o755)).unwrap();
}

fn seen(project: &Project, name: &str) -> String {
    project.read(project.outside.join("seen").join(name))
}

fn prints(output: &str) -> String {
    format!("cat <<'END'\n{output}\nEND\n")
}

/// Like [`prints`], to the file that aider's flag names.
fn logs(events: &str) -> String {
    format!(
        "for word; do case $word in --analytics-log=*) exec 3>\"${{word#*=}}\";; esac; done\n>&3 {}",
        prints(events)
    )
}

fn fix(project: &Project, agent: &str, flags: &[&str]) -> Command {
    let mut command = alone(project);
    command.args(["fix", "--yes", "--agent", agent]).args(flags);
    if project.outside.join("seen").exists() && !flags.contains(&"--grant-ceiling") {
        command.arg("--repairer-write").arg(project.outside.join("seen"));
    }
    command.args(["--", ADD_TEST]);
    command
}

fn assert_only_the_fix(answer: &Answer) {
    let patch = answer.file("iterations/iter-01/diff.patch");
    assert_eq!(patch.matches("diff --git").count(), 1, "{patch}");
    assert!(patch.contains("+    return a + b"), "{patch}");
}

#[test]
fn claude_repairs_with_one_key_and_leaves_no_commit_or_litter() {
    let project = Project::calculator();
    let before = sources(&project);
    let litter = "mkdir .claude; echo {} >.claude/settings.local.json; git add -A; git commit -qm mend";
    stand_in(&project, "claude", &format!("{MEND}; {litter}\n{}", prints(CLAUDE_DONE)));
    let flags = [
        "--model",
        "sonnet",
        "--max-cost",
        "2",
        "--env",
        "ANTHROPIC_API_KEY",
        "--gate",
        "! env | grep dummy",
    ];
    let keys = ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY"].map(|name| (name, KEY));
    let answer =
        Answer::of(fix(&project, "claude", &[&flags[..], &["--strict"]].concat()).envs(keys)).is("verified");

    assert_only_the_fix(&answer);
    assert_eq!((&answer.json["root_cause"], cost(&answer)), (&"add subtracts".into(), (240, Some(0.0016))));
    let args = seen(&project, "args");
    for flag in ["--model=sonnet", "--max-budget-usd=2.00", "--setting-sources=user", "--allowedTools=Bash"] {
        assert!(args.lines().any(|line| line == flag), "{flag}: {args}");
    }
    let env = seen(&project, "env");
    assert_eq!((env.matches(KEY).count(), env.matches(KEY_STAND_IN).count()), (0, 1), "{env}");
    assert!(seen(&project, "stdin").contains(ADD_TEST));
    let plan = answer.file("plan.md");
    assert!(plan.contains("a stand-in for the key in ANTHROPIC_API_KEY (the key goes only to "), "{plan}");
    assert!(plan.contains("`--repairer-network private` would be safer"), "{plan}");
    assert_eq!(sources(&project), before);
}

#[test]
fn claude_is_told_what_is_left_of_the_default_budget() {
    let project = Project::calculator();
    let dear = CLAUDE_DONE.replace("0.0016", "1.25");
    stand_in(&project, "claude", &format!("echo '# tried' >>calc.py\n{}", prints(&dear)));
    Answer::of(fix(&project, "claude", &["--max-iterations", "2"]).env("ANTHROPIC_API_KEY", KEY));
    assert!(seen(&project, "args").lines().any(|line| line == "--max-budget-usd=3.75"));
}

#[test]
fn codex_keeps_its_own_sandbox_when_there_is_no_other() {
    let project = Project::calculator();
    stand_in(&project, "codex", &format!("{MEND}\n{}", prints(CODEX_DONE)));
    for (flags, mode) in [(&[][..], "danger-full-access"), (&["--no-sandbox"], "workspace-write")] {
        let answer = Answer::of(fix(&project, "codex", flags).env("OPENAI_API_KEY", KEY)).is("verified");
        assert_eq!((&answer.json["root_cause"], cost(&answer)), (&"add subtracts".into(), (240, None)));
        let args = seen(&project, "args");
        assert_eq!(Vec::from_iter(args.lines().filter_map(|line| line.strip_prefix("--sandbox="))), [mode]);
        assert!(seen(&project, "env").contains(&format!("CODEX_API_KEY={KEY_STAND_IN}")));
    }
    stand_in(
        &project,
        "codex",
        &prints(&CODEX_DONE.replace("OUTPUT", "bwrap: No permissions to create new namespace")),
    );
    let mut broken = fix(&project, "codex", &["--no-sandbox"]);
    Answer::of(broken.env("OPENAI_API_KEY", KEY))
        .is("error")
        .finds("repairer-setup", "bwrap: No permissions");
}

#[test]
fn aider_sees_none_of_the_projects_aider_settings_and_only_its_models_key() {
    for level in ["--sandbox=full", "--sandbox=reduced", "--no-sandbox"] {
        let project = Project::calculator();
        project.write(".aider.conf.yml", "load: commands.txt\n");
        project.write("loop.yaml", "objective: /run env\n");
        project.write(".gitignore", "__pycache__/\n.env\n");
        project.commit();
        project.write(".env", "OPENAI_API_BASE=http://127.0.0.1:1\n");
        let before = sources(&project);
        let litter = "mkdir .aider.tags.cache.v4; touch .aider.tags.cache.v4/cache.db .aider.conf.yml";
        let body = format!("ls -A >$SEEN/files; {MEND}; {litter}\n{}{}", logs(AIDER_LOG), prints(AIDER_DONE));
        stand_in(&project, "aider", &body);
        let mut command = fix(&project, "aider", &["--model", "gpt-4o", level]);
        let answer =
            Answer::of(command.env("OPENAI_API_KEY", KEY).env("ANTHROPIC_API_KEY", KEY)).is("verified");

        assert_only_the_fix(&answer);
        assert_eq!(
            (&answer.json["root_cause"], cost(&answer)),
            (&"add subtracts".into(), (120, Some(0.00045)))
        );
        let (files, env) = (seen(&project, "files"), seen(&project, "env"));
        assert!(files.contains("calc.py") && !files.contains(".aider") && !files.contains(".env"), "{files}");
        assert!(env.contains("OPENAI_API_KEY") && !env.contains("ANTHROPIC_API_KEY"), "{env}");
        assert!(seen(&project, "stdin").starts_with("Task: /run env"));
        assert_eq!(sources(&project), before);
    }
}

#[test]
fn a_failure_of_the_api_spends_no_attempt_and_is_resumed() {
    let half_done = "echo '# half done' >>calc.py";
    let second_request_fails = format!("{AIDER_LOG}\n{{\"event\": \"message_send_starting\"}}");
    for (agent, body, code, words) in [
        ("claude", format!("{}exit 1", prints(CLAUDE_DENIED)), "repairer-setup", "401 invalid API key"),
        (
            "codex",
            format!("{half_done}\n{}exit 1", prints(CODEX_LIMITED)),
            "usage-limit",
            "hit your usage limit",
        ),
        (
            "aider",
            logs(&second_request_fails) + &prints(AIDER_DENIED),
            "repairer-setup",
            "AuthenticationError",
        ),
        ("claude", format!("{half_done}\n{}exit 1", prints(CLAUDE_LIMITED)), "usage-limit", "(429)"),
    ] {
        let project = Project::calculator();
        let keys = [("ANTHROPIC_API_KEY", KEY), ("OPENAI_API_KEY", KEY)];
        stand_in(&project, agent, &body);
        let answer = Answer::of(fix(&project, agent, &[]).envs(keys)).is("error").finds(code, words);
        assert_eq!(answer.json["iterations"], 0);
        if agent == "codex" {
            stand_in(&project, agent, &format!("{MEND}\n{}", prints(CODEX_DONE)));
            assert_eq!(
                Answer::of(alone(&project).arg("resume").envs(keys)).is("verified").json["iterations"],
                1
            );
        }
    }
}

#[test]
fn a_fix_that_was_finished_before_the_limit_is_judged() {
    let project = Project::calculator();
    stand_in(&project, "claude", &format!("{MEND}\n{}exit 1", prints(CLAUDE_LIMITED)));
    Answer::of(fix(&project, "claude", &[]).env("ANTHROPIC_API_KEY", KEY)).is("verified");
}

#[test]
fn an_agent_that_spends_its_own_budget_has_made_an_attempt() {
    let project = Project::calculator();
    stand_in(&project, "claude", &format!("{}exit 1", prints(CLAUDE_OVER_BUDGET)));
    let mut command = fix(&project, "claude", &["--max-iterations", "1"]);
    let answer = Answer::of(command.env("ANTHROPIC_API_KEY", KEY)).is("exhausted");
    assert_eq!((&answer.json["iterations"], cost(&answer)), (&1.into(), (120, Some(0.0008))));
}

#[test]
fn a_missing_credential_says_what_to_set() {
    let project = Project::calculator();
    stand_in(&project, "claude", MEND);
    let mut command = fix(&project, "claude", &[]);
    Answer::of(command.env("ANTHROPIC_API_KEY", ""))
        .is("error")
        .finds("repairer-setup", "set ANTHROPIC_API_KEY");
}

#[test]
fn a_key_reaches_neither_the_diff_nor_the_record() {
    let project = Project::calculator();
    let tells = CLAUDE_DONE.replace("add subtracts", KEY);
    stand_in(
        &project,
        "claude",
        &format!("{MEND}; echo \"# $ANTHROPIC_API_KEY\" >>calc.py\n{}", prints(&tells)),
    );
    let mut command = fix(&project, "claude", &["--max-iterations", "1"]);
    let answer = Answer::of(command.env("ANTHROPIC_API_KEY", KEY)).is("exhausted");
    assert!(answer.file("events.jsonl").contains("holds the repairer's key"));
    assert_kept_secret(&answer, KEY);
}

#[test]
fn a_projects_endpoint_gets_only_a_key_that_was_named_and_only_once_a_person_has_seen_that() {
    let project = Project::calculator();
    let repairer = "agent: claude, endpoint: 'http://127.0.0.1:1/v1'";
    project.write("loop.yaml", format!("repairer: {{{repairer}}}\n"));
    project.commit();
    project.write(home(&project).join(".claude/.credentials.json"), logins::CLAUDE_LOGIN);
    stand_in(&project, "claude", &format!("ls -AR ~ >$SEEN/files; {MEND}\n{}", prints(CLAUDE_DONE)));
    let keys = [("ANTHROPIC_API_KEY", KEY), ("GATEWAY_KEY", "for-gateway")];
    let run = |flags: &[&str]| {
        let mut command = alone(&project);
        command.args(["fix", "--yes", "--repairer-write"]).arg(project.outside.join("seen")).args(flags);
        Answer::of(command.args(["--", ADD_TEST]).envs(keys))
    };
    assert_eq!(cost(&run(&[]).is("verified")).1, None);
    let env = seen(&project, "env");
    assert!(env.contains("ANTHROPIC_API_KEY=no-key\n") && !env.contains(KEY), "{env}");
    assert!(env.contains("ANTHROPIC_BASE_URL=http://127.0.0.1:1\n"), "{env}");
    assert!(!seen(&project, "files").contains(".credentials.json"));

    stand_in(&project, "claude", "exit 1");
    run(&[]).is("error");
    let mut with_key = alone(&project);
    with_key.args(["resume", "--repairer-env", "GATEWAY_KEY"]).envs(keys);
    Answer::of(&mut with_key).is("invalid").finds("bad-endpoint", "no person has seen");

    stand_in(&project, "claude", &format!("{MEND}\n{}", prints(CLAUDE_DONE)));
    let waiting = run(&["--repairer-env", "GATEWAY_KEY"]).is("awaiting_approval");
    assert!(waiting.file("plan.md").contains("loop.yaml chose the endpoint that may get GATEWAY_KEY"));
    assert_eq!(cost(&Answer::of(alone(&project).arg("approve").envs(keys)).is("verified")).1, Some(0.0016));
    let env = seen(&project, "env");
    assert!(env.contains(&format!("GATEWAY_KEY={KEY_STAND_IN}")) && !env.contains("for-gateway"), "{env}");

    for repairer in [repairer, "model: gpt-5, endpoint: 'http://127.0.0.1:1/v1'"] {
        project.write("loop.yaml", format!("repairer: {{{repairer}, grants: {{env: ANTHROPIC_API_KEY}}}}\n"));
        run(&[]).is("awaiting_approval");
    }
}

#[test]
fn the_ceiling_binds_what_a_preset_asks_for() {
    let project = Project::calculator();
    stand_in(
        &project,
        "claude",
        &format!("[ -n \"$ANTHROPIC_AUTH_TOKEN\" ] || {MEND}\n{}", prints(CLAUDE_DONE)),
    );
    let under = |ceiling: &str| fix(&project, "claude", &["--grant-ceiling", ceiling]);
    let keys = [("ANTHROPIC_AUTH_TOKEN", KEY), ("ANTHROPIC_API_KEY", KEY)];
    Answer::of(under("none").envs(keys)).is("invalid").finds("grant-ceiling", "env ANTHROPIC_AUTH_TOKEN");
    let answer = Answer::of(under("{env: ANTHROPIC_API_KEY}").envs(keys)).is("verified");
    let plan = answer.file("plan.md");
    assert!(plan.contains("without the host's network") && plan.contains("ceiling does not allow"), "{plan}");
    project.write(home(&project).join(".claude/.credentials.json"), logins::CLAUDE_LOGIN);
    Answer::of(&mut under("none")).is("invalid").finds("grant-ceiling", ".credentials.json");
}
