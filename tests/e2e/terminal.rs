//! What a person sees: the first page of help, and progress on a terminal.

use std::process::Command;

use crate::support::{ADD_TEST, BINARY, MEND, Project, cache, text, tool};

#[test]
fn help_lists_each_command_once_under_its_job() {
    let project = Project::plain(&[]);
    let help = text(&project.output(&["--help"]).stdout);
    assert!(help.contains("Judge a change:\n  check  ") && help.contains("Set up:\n  init  "), "{help}");
    let completions = text(&project.output(&["completions", "fish"]).stdout);
    let commands = completions.lines().filter(|line| line.contains("needs_command")).filter_map(|line| {
        line.split_once(" -f -a \"")?.1.split('"').next().filter(|command| *command != "help")
    });
    let listed: Vec<_> = commands.map(|command| help.matches(&format!("\n  {command}  ")).count()).collect();
    assert!(listed.len() > 20 && listed.iter().all(|times| *times == 1), "{listed:?} {help}");
}

#[test]
fn a_terminal_shows_the_running_gate_with_its_command_and_its_seconds() {
    let project = Project::calculator();
    let output = tool(
        Command::new("python3")
            .args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", BINARY])
            .args(["fix", "--yes", "--repairer", MEND, "--gate", "sleep 0", "--", ADD_TEST])
            .current_dir(&project.dir)
            .env("MENDGATE_CACHE_DIR", cache("policies"))
            .envs([("TERM", "xterm"), ("NO_COLOR", "1")]),
    );
    for shown in [
        " 0 s  reproduce, run 1: target `python3 -m",
        " 0 s  repair 1",
        " 0 s  baseline, run 3: gate-1 `sleep 0`",
    ] {
        assert!(output.contains(shown), "no `{shown}` in {output}");
    }
}
