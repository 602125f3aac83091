//! Nothing that a project or a repairer wrote is a command to the CI service that reads mendgate's output.

use std::io::{BufRead, BufReader, Write};
use std::process::{Output, Stdio};

use serde_json::{Value, json};

use crate::support::{Answer, Project, text};

const COMMANDS: &str = "::error::one\n \u{a0}::add-mask::two\nx\r::warning::three\n\
                        a ##[error]four ##vso[task.complete]five ##teamcity[buildStatus]six\n";

/// The lines that a service would obey, found as their runners find them.
fn obeyed(printed: &[u8]) -> Vec<String> {
    let is_command = |line: &&str| {
        line.trim_start().starts_with("::")
            || ["##[", "##vso[", "##teamcity["].iter().any(|mark| line.contains(mark))
    };
    text(printed).split(['\n', '\r']).filter(is_command).map(str::to_owned).collect()
}

/// Checks that the output shows the planted text, and that none of it is a command.
#[track_caller]
fn is_harmless(output: Output) -> Output {
    assert!((text(&output.stdout) + &text(&output.stderr)).contains("task.complete"), "{output:?}");
    assert_eq!([obeyed(&output.stdout), obeyed(&output.stderr)].concat(), [""; 0]);
    output
}

fn project() -> Project {
    let check = "echo 1..1; cat commands.txt\n\
                 grep -q good value.txt && echo 'ok 1 - ##vso[task.complete]' && exit\n\
                 echo 'not ok 1 - ##vso[task.complete]'; exit 1\n";
    Project::new(&[("check.sh", check), ("commands.txt", COMMANDS), ("value.txt", "bad\n")])
}

#[test]
fn output_names_diffs_and_replies_stay_text() {
    let project = project();
    project.write("value.txt", "other\n");
    is_harmless(project.output(&["verify", "--root-cause", COMMANDS, "--", "sh check.sh"]));
    is_harmless(
        project.command().arg("show").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").output().unwrap(),
    );
    is_harmless(project.output(&[
        "show",
        "--summary=/dev/stdout",
        "--junit=/dev/stdout",
        "--sarif=/dev/stderr",
    ]));
    is_harmless(project.output(&["show", COMMANDS]));
    is_harmless(project.output(&[COMMANDS]));
    let answer = Answer::from(is_harmless(project.output(&["--json", "show"])));
    assert!(answer.json["output"].as_str().unwrap().contains("a ##[error]four ##vso[task.complete]five"));
    assert_eq!(answer.json, serde_json::from_str::<Value>(&answer.file("result.json")).unwrap());

    let repairer = project.script(
        "repair.sh",
        "echo good >value.txt; cat commands.txt >>value.txt; touch '##vso[task.complete]'\n\
         echo '{\"root_cause\": \"::error::cause\", \"fix_summary\": \"a\\n::error::summary\"}'",
    );
    let fix = ["fix", "--yes", "--keep-all", "--repeats=1", "--repairer", &repairer];
    assert!(is_harmless(project.output(&[&fix[..], &["--", "sh check.sh"]].concat())).status.success());
    project.write("value.txt", "good\n");
    is_harmless(project.output(&["verify", "--repeats=1", "--root-cause", COMMANDS, "--", "sh check.sh"]));
    is_harmless(project.output(&["runs"]));
    project.write("value.txt", "bad\n");
    let events = is_harmless(project.output(&[&fix[..], &["--events", "--", "sh check.sh"]].concat()));
    assert!(text(&events.stdout).lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
}

#[test]
fn gate_breaks_commands_unless_it_is_asked_for_exact_bytes() {
    let project = project();
    let output = is_harmless(project.output(&["gate", "--", "cat commands.txt; cat commands.txt >&2"]));
    assert_eq!(text(&output.stdout).replace('\\', ""), COMMANDS);
    assert_eq!(text(&project.output(&["gate", "--verbatim", "--", "cat commands.txt"]).stdout), COMMANDS);
}

#[test]
fn an_mcp_answer_keeps_its_values_and_holds_no_command_or_secret() {
    let project = project();
    let mut server = project.command();
    server.args(["mcp", "--yes", "--env=API_TOKEN"]).env("API_TOKEN", "open-sesame");
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let start = json!({"name": "start", "arguments": {"target": "echo $API_TOKEN; sh check.sh"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": start}),
    ] {
        writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
    let line = BufReader::new(server.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    server.wait().unwrap();
    assert_eq!(obeyed(line.as_bytes()), [""; 0]);
    let answer: Value = serde_json::from_str(&line).unwrap();
    let output = answer["result"]["structuredContent"]["output"].as_str().unwrap_or_else(|| panic!("{line}"));
    assert!(output.starts_with("[redacted]\n") && output.contains("##vso[task.complete]five"), "{output}");
}
