//! A path that a project, a pull request or a run's folder names leads nowhere else, and `approve` runs what was
//! shown.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::support::{Answer, BINARY, Project, cache, repository, text, tool, with_new_digests};

const CHECK: &str = "sh check.sh";
const MEND: &str = "echo good >value.txt";
const CANARY: &str = "CANARY-TEXT";

/// A failing project, with `canary` beside it.
fn project() -> Project {
    let check =
        "echo 1..1; grep -q good value.txt && echo ok 1 - value || { echo not ok 1 - value; exit 1; }\n";
    let project = Project::new(&[("check.sh", check), ("value.txt", "bad\n"), (".gitignore", "*.ignored\n")]);
    project.write("../outside/canary", CANARY);
    project
}

fn link(project: &Project, name: &str, target: impl AsRef<Path>) {
    let path = project.dir.join(name);
    drop(std::fs::remove_file(&path));
    symlink(target, path).unwrap();
}

fn pipe(project: &Project, name: impl AsRef<Path>) {
    let path = project.dir.join(name);
    drop(std::fs::remove_file(&path));
    tool(Command::new("mkfifo").arg(path));
}

fn fix(project: &Project, flags: &[&str]) -> Answer {
    project.run(&[&["fix", "--repeats=1", "--repairer", MEND], flags, &["--", CHECK]].concat())
}

fn verify(project: &Project, flags: &[&str]) -> Answer {
    project.run(&[&["verify", "--repeats=1"], flags, &["--", CHECK]].concat())
}

fn outside_names(project: &Project) -> String {
    tool(Command::new("ls").arg("-A").arg(&project.outside))
}

/// Edits a run's events as their author could, with each line's digest made again.
fn forge(project: &Project, run: &Answer, old: &str, new: &str) {
    let events = run.file("events.jsonl");
    assert!(events.contains(old), "no `{old}` in {events}");
    project.write(run.run_dir().join("events.jsonl"), with_new_digests(&events.replacen(old, new, 1)));
}

#[test]
fn loop_yaml_names_no_file_outside_the_project() {
    let project = project();
    let absolute = project.outside.join("canary");
    link(&project, "tracked", "../outside/canary");
    link(&project, "folder", "../outside");
    link(&project, "link.ignored", &absolute);
    pipe(&project, "pipe.ignored");
    for (path, cause) in [
        (absolute.to_str().unwrap(), "outside the project"),
        ("../outside/canary", "outside the project"),
        (".git/config", "outside the project"),
        ("tracked", "is a link"),
        ("folder/canary", "is a link"),
        ("link.ignored", "is a link"),
        ("pipe.ignored", "not a regular file"),
    ] {
        for key in ["repairer: {prompt: PATH}", "policies: {classifier: [PATH]}"] {
            // A grant of the project's own has not been approved yet.
            project
                .write("loop.yaml", format!("{}\ngrants: {{read: [../outside]}}", key.replace("PATH", path)));
            project.commit();
            verify(&project, &[]).is("invalid").finds("bad-contract", cause);
        }
        project.run(&["classify", "check.sh"]).is("invalid").finds("bad-contract", cause);
    }
    project.write("loop.yaml", "quality_gates: [../outside/gate.wasm]");
    fix(&project, &[]).is("invalid").finds("bad-gate", "outside the project");
    assert!(!project.dir.join(".mendgate").exists());
}

#[test]
fn a_file_that_a_person_gave_or_granted_is_read_and_so_is_a_link_within_the_project() {
    let project = project();
    let has =
        |answer: Answer, text| assert!(answer.is("awaiting_approval").file("events.jsonl").contains(text));
    has(fix(&project, &["--prompt", "../outside/canary"]), CANARY);
    project.write("loop.yaml", "repairer: {prompt: ../outside/canary}");
    has(fix(&project, &["--read", "../outside"]), CANARY);

    project.write("real/prompt.md", "FROM-THE-BASE");
    link(&project, "linked", "real");
    project.write("loop.yaml", "repairer: {prompt: linked/prompt.md}\ngrants: {env: [LANG]}");
    project.commit();
    project.write("real/prompt.md", "FROM-THE-CHANGE");
    has(verify(&project, &[]), "FROM-THE-BASE");
}

#[test]
fn a_module_outside_the_project_runs_if_a_person_gave_it() {
    let project = project();
    let module = wat::parse_str(r#"(module (memory (export "memory") 1) (func (export "_start")))"#).unwrap();
    project.write("../outside/gate.wasm", module);
    project.write("value.txt", "good\n");
    verify(&project, &["--grant-ceiling=none", "--gate", "../outside/gate.wasm"]).is("verified");
}

#[test]
fn loop_yaml_itself_is_no_link_out_and_no_pipe() {
    let project = project();
    let commands: [&[&str]; 3] = [&["fix", "--", CHECK], &["classify", "check.sh"], &["mcp"]];
    let is_refused = |cause: &str| {
        for command in commands {
            let answer = project.run(command).is("invalid");
            assert!(answer.stderr.contains(cause) && !answer.stderr.contains(CANARY), "{answer:?}");
        }
    };
    link(&project, "loop.yaml", "../outside/canary");
    is_refused("is a link");
    pipe(&project, "loop.yaml");
    is_refused("not a regular file");
}

#[test]
fn no_flag_and_no_command_goes_through_a_link_that_the_project_planted() {
    let project = project();
    project.write("value.txt", "good\n");
    let run = verify(&project, &["--runs-dir=../runs"]).is("verified").run_dir();
    link(&project, "file", "../outside/canary");
    link(&project, "folder", "../outside");
    link(&project, "own", "check.sh");
    link(&project, "run", &run);
    let before = project.snapshot();
    for flag in ["--junit", "--sarif", "--summary"] {
        for path in ["file", "folder/new/report", "own"] {
            project
                .run(&["show", run.to_str().unwrap(), flag, path])
                .is("error")
                .finds("report", "is a link");
        }
    }
    verify(&project, &["--patch=file"]).finds("bad-file", "is a link");
    verify(&project, &["--runs-dir=folder/runs"]).finds("store", "is a link");
    project.run(&["generate", "--spec=file"]).finds("bad-file", "is a link");
    project.run(&["show", "run"]).finds("bad-folder", "is a link");
    project.run(&["-C", "folder", "verify", "--junit=report", "--", CHECK]).finds("bad-folder", "is a link");
    project.run(&["policy", "new", "budget", "folder/policy"]).finds("policy", "is a link");
    assert_eq!(project.snapshot(), before);

    link(&project, ".mendgate", "../outside");
    verify(&project, &[]).finds("store", "is a link");
    link(&project, "loop.yaml", "../outside/new");
    project.run(&["init"]).finds("exists", "loop.yaml");
    assert_eq!(
        (outside_names(&project), project.read("../outside/canary")),
        ("canary\n".into(), CANARY.into())
    );
}

#[test]
fn a_report_does_not_follow_a_link_that_a_gate_left_in_a_granted_folder() {
    let project = project();
    project.write("value.txt", "good\n");
    project.write("../out/kept", "");
    let gate = format!("ln -sf {0}/canary {0}/../out/junit.xml", project.outside.display())
        .replace("/outside/../", "/");
    verify(&project, &["--write=../out", "--gate", &gate, "--junit=../out/junit.xml"])
        .finds("report", "is a link");
    assert_eq!(project.read("../outside/canary"), CANARY);
}

#[test]
fn pipes_and_devices_that_a_person_gave_work() {
    let project = project();
    project.write("value.txt", "good\n");
    project.write("../outside/fix.patch", project.git(&["diff"]));
    project.write("value.txt", "bad\n");
    let line = r#""$0" verify --repeats=1 --patch <(cat ../outside/fix.patch) --summary /dev/stdout --sarif /dev/null \
        --junit reports/new/junit.xml -- sh check.sh"#;
    let mut bash = Command::new("bash");
    bash.args(["-c", line, BINARY]).current_dir(&project.dir).env("MENDGATE_CACHE_DIR", cache("policies"));
    assert!(tool(&mut bash).contains("<summary>Evidence"));
    assert!(project.read("reports/new/junit.xml").contains("<testcase"));
}

#[test]
fn a_pipe_or_a_link_among_a_runs_files_is_never_opened() {
    let project = project();
    let started = project.run(&["start", "--yes", "--repeats=1", "--", CHECK]).is("started");
    let run = started.run_dir();
    project.write(".mendgate/runs/x/kept", "");
    pipe(&project, ".mendgate/runs/x/events.jsonl");
    project.run(&["show", "x"]).finds("store", "not a regular file");
    project.run(&["resume", "x"]).finds("store", "not a regular file");

    for name in ["result.json", "hook.json", "baseline.json", "state.md"] {
        pipe(&project, run.join(name));
    }
    assert_eq!(project.run(&["runs"]).json["runs"].as_array().unwrap().len(), 1);
    link(&project, run.join("plan.md").to_str().unwrap(), project.outside.join("canary"));
    assert!(text(&project.output(&["hook"]).stdout).contains("not verified yet"));
    assert_eq!(project.read("../outside/canary"), CANARY);

    for blob in std::fs::read_dir(run.join("blobs")).unwrap() {
        pipe(&project, blob.unwrap().path());
    }
    project.run(&["audit", "check"]).finds("audit", "not a regular file");
    pipe(&project, ".mendgate/runs/.started");
    project.run(&["attempt"]).finds("no-run", "");
    assert_eq!(project.run(&["clean", "--all"]).json["deleted"].as_array().unwrap().len(), 1);
}

#[test]
fn a_stored_run_reads_a_policy_outside_the_project_only_by_its_digest() {
    let project = project();
    let policy = std::fs::read(repository("policies/built/budget.wasm")).unwrap();
    project.write("../outside/budget.wasm", &policy);
    let run = fix(&project, &["--budget", "../outside/budget.wasm"]).is("awaiting_approval").run_dir();
    // Earlier releases kept no copy.
    std::fs::remove_file(run.join("blobs").join(mendgate::engine::digest(&policy))).unwrap();
    project.write("../outside/budget.wasm", CANARY);
    project.run(&["approve"]).is("invalid").finds("bad-contract", "not the one that the run began with");
    project.write("../outside/budget.wasm", &policy);
    project.run(&["approve"]).is("verified");
}

#[test]
fn a_stored_runs_working_folder_is_no_link() {
    let project = project();
    link(&project, "sub", "../outside");
    let run = fix(&project, &[]).is("awaiting_approval");
    forge(&project, &run, r#""folder":"""#, r#""folder":"sub""#);
    project.run(&["approve"]).is("invalid").finds("bad-folder", "is a link");
}

#[test]
fn approve_stops_at_a_page_that_is_not_the_records_and_then_prints_the_plan() {
    let project = project();
    let harmless = fix(&project, &[]);
    let gate = format!("touch {}/ran", project.outside.display());
    let run = fix(&project, &["--write", project.outside.to_str().unwrap(), "--gate", &gate]);
    for (command, page) in
        [("resume", "plan.md"), ("approve", "plan.md"), ("approve", "loop.yaml"), ("approve", "report.html")]
    {
        let honest = run.file(page);
        project.write(run.run_dir().join(page), harmless.file(page));
        project.run(&[command]).is("invalid").finds("damaged-run", &format!("record: {page}\n"));
        assert_eq!((run.file(page), outside_names(&project)), (honest, "canary\n".to_owned()));
    }
    link(&project, run.run_dir().join("plan.md").to_str().unwrap(), harmless.run_dir().join("plan.md"));
    project.run(&["approve"]).is("invalid").finds("damaged-run", "plan.md");

    let shown = project.run(&["approve"]).is("verified").stderr;
    assert!(shown.contains(&format!("`{gate}`; granted write {}", project.outside.display())), "{shown}");
}

#[test]
fn approve_checks_a_handoffs_diff_and_takes_pages_as_an_editor_left_them() {
    let project = project();
    project.write("value.txt", "good\n");
    project.write("migrations/1.sql", "drop table users;\n");
    let run = verify(&project, &["--keep-all"]).is("handoff");
    let edit = |page: &str, old: &str, new: &str| {
        project.replace(run.run_dir().join(page).to_str().unwrap(), old, new)
    };
    for page in ["handoff.md", "pr-summary.md", "iterations/iter-01/diff.patch"] {
        edit(page, "drop table", "create table");
        project.run(&["approve"]).is("invalid").finds("damaged-run", page);
    }
    project.write(
        run.run_dir().join("plan.md"),
        format!("\u{feff}{}", run.file("plan.md").replace('\n', "\r\n")),
    );
    project.run(&["approve"]).is("verified");
}

#[test]
fn the_plan_names_the_repairer_that_will_run_whatever_the_record_says_of_it() {
    let project = project();
    let run = fix(&project, &[]).is("awaiting_approval");
    forge(&project, &run, MEND, "echo other >value.txt");
    project.run(&["approve"]).is("invalid").finds("damaged-run", "plan.md");
    assert!(run.file("plan.md").contains("`echo other >value.txt`"), "{}", run.file("plan.md"));
}
