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
fn what_cannot_work_is_refused_before_anything_runs() {
    let project = Project::calculator();
    write_preset(&project, "typo", "version: 1\nprogram: a\ncredential: []\n");
    write_preset(&project, "plain", "version: 1\nprogram: a\n");
    for (agent, flags, code, words) in [
        ("typo", &[][..], "bad-preset", "typo.yaml: unknown field `credential`"),
        ("cluade", &[], "bad-preset", "aider, claude, codex, plain, typo"),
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
