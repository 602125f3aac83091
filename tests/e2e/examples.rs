//! The examples that no other module runs, and the generated schemas.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{ADD_TEST, BINARY, CALC, CALC_TESTS, MEND, Project, cache, repository, text, tool};

/// `cargo test --workspace` builds the examples beside the binary.
fn built_example(name: &str) -> Command {
    let mut command = Command::new(Path::new(BINARY).with_file_name("examples").join(name));
    command.env("MENDGATE_CACHE_DIR", cache("policies"));
    command
}

#[test]
fn the_shortest_host_and_the_engine_alone() {
    let project = Project::calculator();
    assert!(
        tool(built_example("shortest_host").arg(&project.dir).arg(ADD_TEST)).contains("+    return a + b")
    );
    assert!(tool(&mut built_example("in_memory")).ends_with("-80\n+20\n"));
}

#[test]
fn undoing_the_last_commit_keeps_only_what_broke() {
    let project = Project::new(&[("calc.py", &CALC.replace("a - b", "a + b")), ("test_calc.py", CALC_TESTS)]);
    project.write("calc.py", CALC.replace("a * 2", "2 * a"));
    project.commit();
    let repairer = repository("examples/repairer/undo_last_commit.sh");
    let answer = project
        .run(&["fix", "--yes", "--apply", "--repairer", repairer.to_str().unwrap(), "--", ADD_TEST])
        .is("verified");
    assert!(answer.json["root_cause"].as_str().unwrap().starts_with("a change in commit "));
    assert_eq!(project.read("calc.py"), CALC.replace("a - b", "a + b").replace("a * 2", "2 * a"));
}

fn schema(format: &str) -> PathBuf {
    repository(&format!("docs/schemas/{format}.json"))
}

#[test]
fn the_schemas_are_current_and_describe_what_is_printed() {
    let project = Project::calculator();
    for format in ["event", "result", "contract", "request", "rules"] {
        let is_current = project.output(&["schema", format]).stdout == std::fs::read(schema(format)).unwrap();
        assert!(is_current, "run: cargo run -- schema {format} > docs/schemas/{format}.json");
    }
    let lines =
        text(&project.output(&["fix", "--yes", "--events", "--repairer", MEND, "--", ADD_TEST]).stdout);
    let (events, result) = lines.trim_end().rsplit_once('\n').unwrap();
    let contract = r#"{"target": ["a", "b"], "quality_gates": {"run": "c", "tier": "static"}, "policies": {"budget": "default"}}"#;
    let validate = "import json, sys, jsonschema\nschema = jsonschema.Draft202012Validator(json.load(open(sys.argv[1])))\n\
                    for line in open(sys.argv[2]):\n    schema.validate(json.loads(line))\nassert not schema.is_valid({'event': 3})";
    for (format, lines) in [("event", events), ("result", result), ("contract", contract)] {
        project.write("../lines", lines);
        tool(
            Command::new("python3")
                .args(["-c", validate])
                .arg(schema(format))
                .arg(project.dir.join("../lines")),
        );
    }
}
