//! A user's own presets, and the examples of them.

use super::*;
use crate::support::repository;

fn write_preset(project: &Project, name: &str, content: impl AsRef<[u8]>) {
    project.write(home(project).join(format!(".config/mendgate/agents/{name}.yaml")), content);
}

#[test]
fn the_example_that_extends_claude_adds_its_flags() {
    let project = Project::calculator();
    stand_in(&project, "claude", &format!("{MEND}\n{}", prints(CLAUDE_DONE)));
    let mut command = fix(&project, "frugal", &[]);
    command.env("XDG_CONFIG_HOME", repository("examples/agents/config")).env("ANTHROPIC_API_KEY", KEY);
    assert_eq!(cost(&Answer::of(&mut command).is("verified")), (240, Some(0.0016)));
    let args = seen(&project, "args");
    assert!(args.starts_with("--print\n") && args.ends_with("--effort=low\n--max-turns=15\n"), "{args}");
}

#[test]
fn the_example_of_a_new_preset_repairs_the_example_project() {
    let project = Project::copy_of(repository("examples/agents/project"));
    let mut command = alone(&project);
    command.args(["fix", "--yes", "--agent", "ruff", "--", "ruff check"]);
    let answer =
        Answer::of(command.env("XDG_CONFIG_HOME", repository("examples/agents/config"))).is("verified");
    assert!(answer.file("fix.patch").contains("-import os"));
}

#[test]
fn a_preset_comes_from_the_user_however_it_was_saved_and_never_from_the_project() {
    let project = Project::calculator();
    for folder in ["mendgate", ".config/mendgate", ".mendgate"] {
        project.write(format!("{folder}/agents/claude.yaml"), "version: 1\nprogram: 'false'\n");
    }
    let preset = "\u{feff}version: 1\r\nprogram: sh\r\nalways:\r\n  args: ['{presets}/mend.sh']\r\nread: ['{presets}']\r\n";
    write_preset(&project, "claude", Vec::from_iter(preset.encode_utf16().flat_map(u16::to_le_bytes)));
    project.write(home(&project).join(".config/mendgate/agents/mend.sh"), MEND);
    let answer = Answer::of(fix(&project, "claude", &[]).env("XDG_CONFIG_HOME", ".")).is("verified");
    assert!(answer.file("plan.md").contains("home/.config/mendgate/agents/claude.yaml"));
    let mut capped = fix(&project, "claude", &["--grant-ceiling", "none"]);
    Answer::of(&mut capped).is("invalid").finds("grant-ceiling", "read ");
    let path = project.dir.join("mendgate/agents/claude");
    Answer::of(&mut fix(&project, path.to_str().unwrap(), &[])).is("invalid").finds("bad-preset", "no agent");
}

#[test]
fn a_preset_that_the_proxy_cannot_serve_gets_its_key_and_the_plan_says_so() {
    let project = Project::calculator();
    stand_in(&project, "claude", "exit 1");
    for (preset, reason) in [
        ("program: claude\ncredentials: [{env: ANTHROPIC_API_KEY}]", "does not say which `api`"),
        (
            "extends: claude\nextra: {env: {ANTHROPIC_BASE_URL: 'http://127.0.0.1:1'}}",
            "does not say which `api`",
        ),
        (
            "program: claude\ncredentials: [{env: ANTHROPIC_API_KEY, api: 'http://127.0.0.1:1'}]",
            "has no place",
        ),
        ("extends: claude\nholds_key: true", "says `holds_key`"),
    ] {
        write_preset(&project, "own", format!("version: 1\n{preset}\n"));
        let plan =
            Answer::of(fix(&project, "own", &[]).env("ANTHROPIC_API_KEY", KEY)).is("error").file("plan.md");
        assert!(plan.contains(&format!("it holds that itself, since its preset {reason}")), "{plan}");
        assert!(seen(&project, "env").contains(&format!("ANTHROPIC_API_KEY={KEY}")), "{preset}");
    }
}

#[test]
fn the_proxy_serves_and_counts_for_a_preset_that_knows_nothing_of_it() {
    let project = Project::calculator();
    let preset = "version: 1\nprogram: own\nendpoint: {env: {URL: '{endpoint}', TOKEN: '{key}'}}\n";
    write_preset(&project, "own", preset);
    let ask = r#"python3 - <<'END' || exit
import os, urllib.request as web
headers = {"authorization": "Bearer " + os.environ["TOKEN"]}
for _ in range(3):
    web.urlopen(web.Request(os.environ["URL"] + "/chat/completions", b'{"model": "m"}', headers)).read()
END"#;
    stand_in(&project, "own", &format!("{ask}\n{MEND}"));
    // The ceiling allows the endpoint's host in place of the network, so the key goes by the list of hosts.
    let seen_folder = project.outside.join("seen");
    let ceiling =
        format!("{{env: TEST_KEY, hosts: [pages.example, 127.0.0.2], write: '{}'}}", seen_folder.display());
    let mut flags =
        vec!["--endpoint=https://pages.example", "--repairer-env=TEST_KEY", "--grant-ceiling", &ceiling];
    flags.extend(["--repairer-write", seen_folder.to_str().unwrap()]);
    // Only NODE_EXTRA_CA_CERTS has the server's certificate, as with a user of an agent built on Node.
    let env = [("TEST_KEY", KEY), ("SSL_CERT_FILE", "/dev/null")];
    let run = |command: &mut Command| real::beside_endpoint(&project, "mend", command.envs(env));
    let (answer, requests) = run(&mut fix(&project, "own", &flags));
    answer.is("error").finds("repairer-setup", "`--repairer-host 127.0.0.2:443` would allow it");
    assert!(requests.is_empty());

    let (answer, requests) =
        run(alone(&project).args(["resume", "--repairer-host=pages.example", "--repairer-host=127.0.0.2"]));
    assert_eq!((cost(&answer.is("verified")).0, requests.len()), (360, 3));
    assert_eq!(requests[0]["key"], format!("Bearer {KEY}"));
    assert!(!seen(&project, "env").contains(KEY));
}

#[test]
fn what_cannot_work_is_refused_before_anything_runs() {
    let project = Project::calculator();
    write_preset(&project, "typo", "version: 1\nprogram: a\ncredential: []\n");
    write_preset(&project, "plain", "version: 1\nprogram: a\n");
    for (agent, flags, code, words) in [
        ("typo", &[][..], "bad-preset", "typo.yaml: unknown field `credential`"),
        ("cluade", &[], "bad-preset", "aider, claude, codex, copilot, gemini, opencode, plain, typo"),
        ("plain", &["--model", "m"], "bad-preset", "takes no `--model`"),
        ("aider", &["--endpoint", "http://127.0.0.1:1"], "bad-preset", "needs `--model`"),
        ("codex", &["--model=--oss"], "bad-model", "--oss"),
        ("codex", &["--endpoint", "localhost:1"], "bad-endpoint", "http://"),
    ] {
        Answer::of(&mut fix(&project, agent, flags)).is("invalid").finds(code, words);
    }
}

#[test]
fn a_program_that_is_not_installed_says_how_to_get_it() {
    let project = Project::calculator();
    write_preset(&project, "absent", "version: 1\nprogram: no-such-agent\ninstall: pipx install it\n");
    Answer::of(&mut fix(&project, "absent", &[])).is("error").finds("repairer-setup", "`pipx install it`");
}

#[test]
fn hidden_folders_and_paths_are_kept_from_the_agent_and_nothing_real_is_removed() {
    for level in ["--sandbox=full", "--sandbox=reduced", "--in-place", "--no-sandbox"] {
        let project = Project::calculator();
        let elsewhere = project.outside.join("seen/linked");
        project.write(elsewhere.join("hooks/a"), "");
        std::os::unix::fs::symlink(&elsewhere, project.dir.join("link")).unwrap();
        for path in [
            ".mine/plugins/a",
            ".hub/hooks/a",
            ".hub/kept",
            "named-as-file/kept",
            "ignored/a",
            "granted/kept",
        ] {
            project.write(path, "");
        }
        project.write(".gitignore", "__pycache__/\nignored/\ngranted/\n");
        project.commit();
        let before = sources(&project);
        let hidden = "[.mine/, .hub/hooks/, link/hooks/, named-as-file, ignored/, granted/]";
        let preset = format!("version: 1\nprogram: mine\nhidden: {hidden}\n");
        project.write(home(&project).join(".config/mendgate/agents/mine.yaml"), preset);
        let list =
            "find -L . -name .git -prune -o -name a -print -o -name kept -print | LC_ALL=C sort >$SEEN/files";
        stand_in(&project, "mine", &format!("{list}; {MEND}; mkdir .mine; touch .mine/new"));

        Answer::of(&mut fix(&project, "mine", &[level, "--repairer-write", "granted"]))
            .is("error")
            .finds("repairer-setup", "granted to write there");
        // A grant above the project reaches none of the project's own files.
        let flags = [level, "--repairer-write", ".."];
        assert_only_the_fix(&Answer::of(&mut fix(&project, "mine", &flags)).is("verified"));
        assert_eq!(seen(&project, "files"), "./.hub/kept\n./named-as-file/kept\n", "{level}");
        assert!(sources(&project) == before && elsewhere.join("hooks/a").exists(), "{level}");
        assert!(project.dir.join("granted/kept").exists(), "{level}");
    }
}
