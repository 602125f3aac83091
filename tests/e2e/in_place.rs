//! Working in place loses no work, however the run ends and whatever a gate writes.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::json;

use crate::support::{Answer, BINARY, Project, cache, text, tool};

/// The flags with which a run works in the project itself.
pub const IN_PLACE: &[&str] = &["--in-place"];
/// The file is named as Rust, for which no write waits for the next second.
pub const CHECK: &str = "grep -q good value.rs";
pub const MEND: &str = "echo good > value.rs";

/// A project whose uncommitted work mends it, and has a new file.
pub fn mended() -> Project {
    let project = Project::new(&[("value.rs", "bad\n")]);
    project.write("value.rs", "good\n");
    project.write("mine.rs", "my work\n");
    project
}

pub fn state(project: &Project) -> PathBuf {
    project.dir.with_file_name("state")
}

/// The binary with a state folder of its own, and with no signal ignored but as `signals` tells `env`.
fn with_signals(project: &Project, signals: &[&str]) -> Command {
    let mut command = Command::new("env");
    command.arg("--default-signal").args(signals).arg(BINARY).arg("--json").current_dir(&project.dir);
    command.env("MENDGATE_STATE_DIR", state(project)).env("MENDGATE_CACHE_DIR", cache("policies"));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn mendgate(project: &Project) -> Command {
    with_signals(project, &[])
}

pub fn run(project: &Project, args: &[&str]) -> Answer {
    Answer::of(mendgate(project).args(args))
}

pub fn verify(project: &Project, gate: &str) -> Answer {
    Answer::of(mendgate(project).args(["verify", "--repeats=1"]).args(IN_PLACE).args(["--", gate]))
}

/// A gate that runs `first` and then waits, until the test lets it go.
fn held_gate(project: &Project, first: &str) -> String {
    let outside = project.outside.display();
    format!(
        "[ -e {outside}/go ] || {{ {first}; touch {outside}/held; until [ -e {outside}/go ]; do sleep 0.02; done; }}; {CHECK}"
    )
}

fn wait_until(child: &mut Child, is_time: impl Fn() -> bool) {
    while !is_time() {
        assert_eq!(child.try_wait().unwrap(), None, "it ended early");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Starts `verify`, and waits until the baseline stands in the place of the user's work.
fn hold(project: &Project, mut command: Command, first: &str) -> Child {
    command.args(["verify", "--repeats=1", "--write"]).arg(&project.outside).args(IN_PLACE);
    let mut child = command.args(["--", &held_gate(project, first)]).spawn().unwrap();
    wait_until(&mut child, || project.outside.join("held").exists());
    assert_eq!(project.read("value.rs"), "bad\n");
    child
}

fn let_go(project: &Project) {
    project.write("../outside/go", "");
}

pub fn kill_in_place(project: &Project, first: &str) {
    let mut child = hold(project, mendgate(project), first);
    child.kill().unwrap();
    child.wait().unwrap();
    let_go(project);
}

fn send(child: &Child, signals: &[&str]) {
    let each: Vec<_> = signals.iter().map(|signal| format!("kill -s {signal} {}", child.id())).collect();
    // A later one may find the process gone.
    tool(Command::new("bash").args(["-c", &format!("{}; true", each.join("; "))]));
}

fn answer(child: Child) -> Answer {
    child.wait_with_output().unwrap().into()
}

fn has(answer: &Answer, code: &str) -> bool {
    answer.json["findings"].as_array().unwrap().iter().any(|finding| finding["code"] == code)
}

#[test]
fn every_signal_that_would_end_the_run_restores_the_tree() {
    let signals = "HUP INT QUIT TERM USR1 USR2 ALRM VTALRM PROF XCPU XFSZ ABRT IO PWR RTMIN RTMAX";
    for signal in signals.split(' ') {
        let project = mended();
        let (before, child) = (project.snapshot(), hold(&project, mendgate(&project), "true"));
        send(&child, &[signal]);
        let answer = answer(child).is("error").finds("cancelled", "");
        assert_eq!(project.snapshot(), before, "{signal}");
        assert!(
            !has(&answer, "not-restored") && !answer.run_dir().join("restore.patch").exists(),
            "{signal}"
        );
    }
}

#[test]
fn one_ctrl_c_after_other_signals_still_gives_a_result() {
    let project = mended();
    let child = hold(&project, mendgate(&project), "trap '' TERM");
    send(&child, &["HUP", "VTALRM", "INT", "HUP"]);
    answer(child).is("error").finds("cancelled", "");
}

#[test]
fn a_second_insistent_signal_does_not_wait_for_the_result() {
    let project = mended();
    let mut child = hold(&project, mendgate(&project), "trap '' TERM");
    // Stopped, it cannot finish between the two.
    send(&child, &["STOP", "INT", "TERM", "CONT"]);
    assert_eq!(child.wait().unwrap().code(), None);
}

#[test]
fn more_signals_do_not_cut_the_restoring_short() {
    let project = mended();
    let (before, mut child) = (project.snapshot(), hold(&project, mendgate(&project), "trap '' TERM"));
    send(&child, &["HUP", "INT", "TERM", "HUP", "INT"]);
    child.wait().unwrap();
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_signal_that_was_ignored_at_the_start_and_a_closed_pipe_do_not_stop_the_run() {
    let project = mended();
    let mut child = hold(&project, with_signals(&project, &["--ignore-signal=HUP,QUIT"]), "true");
    drop(child.stderr.take());
    send(&child, &["HUP", "QUIT", "PIPE"]);
    let_go(&project);
    answer(child).is("verified");
}

#[test]
fn the_mcp_server_restores_the_tree_on_a_signal_and_when_its_client_goes() {
    for by_signal in [true, false] {
        let project = mended();
        let before = project.snapshot();
        let mut command = mendgate(&project);
        command.args(["mcp", "--yes", "--write"]).arg(&project.outside).args(IN_PLACE);
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let call = json!({"name": "verify", "arguments": {"target": held_gate(&project, "true")}});
        let mut input = child.stdin.take();
        for message in [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
        ] {
            writeln!(input.as_mut().unwrap(), "{message}").unwrap();
        }
        wait_until(&mut child, || project.outside.join("held").exists());
        if by_signal {
            send(&child, &["TERM"])
        } else {
            drop(input.take())
        }
        child.wait().unwrap();
        assert_eq!(project.snapshot(), before, "by signal: {by_signal}");
    }
}

#[test]
fn after_a_kill_every_command_says_so_until_the_tree_is_restored() {
    let project = mended();
    let before = project.snapshot();
    kill_in_place(&project, "true");
    for args in [&["show"][..], &["runs"], &["audit", "result"], &["clean", "--all"]] {
        run(&project, args).finds("not-restored", "mendgate resume");
    }
    let shown = run(&project, &["show"]);
    assert!(shown.file("report.html").contains("not restored"));
    run(&project, &["approve"]).is("invalid");
    assert_eq!(project.snapshot(), before);
    let shown = run(&project, &["show"]);
    assert!(!has(&shown, "not-restored") && !shown.file("report.html").contains("not restored"), "{shown:?}");
    assert!(!shown.run_dir().join("uncommitted.patch").exists());
}

#[test]
fn without_the_state_folder_the_advice_restores_the_tree_and_nothing_deletes_the_patch() {
    let mut project = mended();
    project.write("data.bin", [0, 159, 146, 150, b'\r', b'\n']);
    project.write("notes/with space.txt", "one\r\ntwo");
    let before = project.snapshot();
    kill_in_place(&project, "true");
    std::fs::remove_dir_all(state(&project)).unwrap();
    // Outside the container, the project has another path.
    let moved = project.dir.with_file_name("on the host");
    std::fs::rename(std::mem::replace(&mut project.dir, moved.clone()), moved).unwrap();

    let shown = run(&project, &["show"]);
    let folder = shown.run_dir();
    let named = folder.to_str().unwrap();
    for args in [&["resume"][..], &["approve"], &["apply"], &["clean", named]] {
        run(&project, args).is("error").finds("not-restored", "restore.patch");
    }
    for args in [&["runs"][..], &["audit", "plan"], &["clean", "--all"], &["verify", "--", "true"]] {
        run(&project, args).finds("not-restored", "restore.patch");
    }
    assert!(shown.file("uncommitted.patch").contains("+my work"));
    tool(Command::new("cp").arg("-R").arg(&folder).arg(project.outside.join("downloaded")));
    assert!(!has(
        &run(&mended(), &["show", project.outside.join("downloaded").to_str().unwrap()]),
        "not-restored"
    ));

    let findings = shown.json["findings"].as_array().unwrap();
    let warning = findings.iter().find(|finding| finding["code"] == "not-restored").unwrap();
    let advice = warning["message"].as_str().unwrap().split('`').nth(1).unwrap();
    tool(Command::new("sh").args(["-c", advice]));
    assert_eq!(project.snapshot(), before);
    assert!(!has(&run(&project, &["runs"]), "not-restored"));
    assert_eq!(run(&project, &["clean", "--all"]).json["kept"], 0);
}

#[test]
fn a_candidate_left_in_a_folder_that_is_no_repository_has_a_way_back() {
    let project = Project::plain(&[("value.rs", "bad\n")]);
    let gate = format!("if {CHECK}; then {}; else false; fi", held_gate(&project, "true"));
    let mut command = mendgate(&project);
    command.args(["fix", "--yes", "--repairer", MEND, "--write"]).arg(&project.outside).args(IN_PLACE);
    let mut child = command.args(["--", &gate]).spawn().unwrap();
    wait_until(&mut child, || project.outside.join("held").exists());
    run(&project, &["show"]).finds("not-restored", "at work in place");
    child.kill().unwrap();
    child.wait().unwrap();
    std::fs::remove_dir_all(state(&project)).unwrap();

    let shown = run(&project, &["show"]).finds("not-restored", "restore.patch");
    let advice = shown.json["findings"][1]["message"].as_str().unwrap().split('`').nth(1).unwrap();
    tool(Command::new("sh").args(["-c", advice]));
    assert_eq!(project.read("value.rs"), "bad\n");
    let_go(&project);
    Answer::of(mendgate(&project).arg("resume").args(IN_PLACE)).is("verified");
}

#[test]
fn a_gate_that_removes_or_rewrites_the_runs_own_files_stops_the_run() {
    for (harm, file) in [
        ("rm .mendgate/runs/*/*.patch", "restore.patch"),
        ("sed -i s/work/play/ .mendgate/runs/*/uncommitted.patch", "uncommitted.patch"),
        ("sed -i s/zzz/z/ .mendgate/runs/*/events.jsonl", "events.jsonl"),
        ("git clean -qfxd", "events.jsonl"),
    ] {
        let project = mended();
        let before = project.snapshot();
        let mut command = mendgate(&project);
        command.args(["verify", "--allow=destructive-command"]).args(IN_PLACE);
        Answer::of(command.args(["--", &format!("{harm}; {CHECK}")])).is("error").finds("project", file);
        assert_eq!(project.snapshot(), before, "{harm}");
    }
    // Tidy-minded scripts do this to a whole project.
    verify(&mended(), &format!("chmod -R u+w .mendgate; touch .mendgate/runs/*/*; {CHECK}")).is("verified");
}

/// A project with an old run whose fix writes `other.rs`, and a copy of that run outside.
fn with_old_run() -> (Project, String) {
    let project = Project::new(&[("value.rs", "bad\n"), ("other.rs", "safe\n"), ("sub/file", "")]);
    let repairer = format!("{MEND}; echo planted > other.rs");
    let old =
        run(&project, &["fix", "--yes", "--keep-all", "--repeats=1", "--repairer", &repairer, "--", CHECK]);
    let old = old.is("verified").run_dir();
    let copy = project.outside.join("old");
    tool(Command::new("cp").arg("-R").arg(&old).arg(&copy));
    let plant = format!(
        "for at in . sub; do mkdir -p $at/.mendgate/runs/x; cp -R {}/. $at/.mendgate/runs/x; done; \
         touch -d tomorrow .mendgate/runs/x/events.jsonl {}/events.jsonl",
        copy.display(),
        old.display()
    );
    (project, plant)
}

#[test]
fn a_gate_cannot_choose_the_run_that_apply_takes() {
    let (project, plant) = with_old_run();
    let mut command = mendgate(&project);
    command.args(["fix", "--yes", "--repeats=1", "--repairer", MEND, "--read"]).arg(&project.outside);
    Answer::of(command.args(IN_PLACE).args(["--", &format!("{plant}; {CHECK}")]))
        .is("verified")
        .finds("rescued-file", "sub/.mendgate/runs/x/events.jsonl");
    run(&project, &["-C", "sub", "apply"]).is("invalid");
    run(&project, &["apply"]).is("verified");
    assert_eq!([project.read("value.rs"), project.read("other.rs")], ["good\n", "safe\n"]);
}

#[test]
fn nor_can_a_gate_that_was_killed_with_the_run() {
    let (project, plant) = with_old_run();
    project.write("value.rs", "good\n");
    kill_in_place(&project, &plant);
    run(&project, &["apply"]).is("invalid").finds("not-verified", "");
    assert_eq!([project.read("value.rs"), project.read("other.rs")], ["good\n", "safe\n"]);
}

#[test]
fn a_commit_during_the_run_is_told() {
    let project = mended();
    assert!(!has(&verify(&project, CHECK).is("verified"), "head-moved"));
    let (head, child) = (project.git(&["rev-parse", "HEAD"]), hold(&project, mendgate(&project), "true"));
    project.commit();
    let_go(&project);
    assert!(answer(child).finds("head-moved", head.trim()).file("report.html").contains("HEAD moved"));
}

#[test]
fn a_run_that_waits_for_the_project_starts_no_program_meanwhile() {
    let project = mended();
    let first = hold(&project, mendgate(&project), "true");
    let (trace, told) = (project.outside.join("trace"), project.outside.join("told"));
    let git = tool(Command::new("sh").args(["-c", "command -v git"]));
    project.write(
        "../outside/bin/git",
        format!("#!/bin/sh\necho >> {}\nexec {} \"$@\"\n", trace.display(), git.trim()),
    );
    tool(Command::new("chmod").arg("+x").arg(project.outside.join("bin/git")));
    let mut command = mendgate(&project);
    command.env("PATH", format!("{}/bin:{}", project.outside.display(), std::env::var("PATH").unwrap()));
    command.args(["verify", "--repeats=1"]).args(IN_PLACE).args(["--", CHECK]);
    let mut second = command.stderr(std::fs::File::create(&told).unwrap()).spawn().unwrap();
    wait_until(&mut second, || project.read(&told).contains("another run"));
    let calls = project.read(&trace);
    std::thread::sleep(Duration::from_millis(400));
    assert_eq!(project.read(&trace), calls);
    let_go(&project);
    answer(first).is("verified");
    answer(second).is("verified");
}

#[test]
fn apply_is_all_or_nothing_under_signals_and_a_limit_on_file_size() {
    const FILES: usize = 200;
    let project = Project::plain(&[("value.rs", "bad\n")]);
    (0..FILES).for_each(|number| project.write(format!("lib/{number}.txt"), "old\n"));
    let project = project.committed();
    let repairer = format!("{MEND}; sed -i s/old/new/ lib/*; seq 30000 > long.txt");
    let flags = ["--keep-all", "--repeats=1", "--allow=oversized-change", "--repairer", &repairer];
    run(&project, &[&["fix", "--yes"], &flags[..], &["--", CHECK]].concat()).is("verified");

    let mut limited = Command::new("prlimit");
    limited.args(["--fsize=100000", "--core=0", BINARY, "apply"]).current_dir(&project.dir);
    let output = limited.env("MENDGATE_STATE_DIR", state(&project)).output().unwrap();
    assert!(!output.status.success(), "{}", text(&output.stderr));
    assert_eq!(project.git(&["status", "--short"]), "");

    let mut child = mendgate(&project).arg("apply").spawn().unwrap();
    let mut killer = Command::new("sh");
    killer.args(["-c", &format!("read go; for s in HUP TERM INT; do kill -s $s {}; done", child.id())]);
    let mut killer = killer.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let has_begun =
        || project.dir.join("lib/.mendgate-tmp-0").exists() || project.read("lib/0.txt") == "new\n";
    wait_until(&mut child, has_begun);
    drop(killer.stdin.take());
    killer.wait().unwrap();
    child.wait().unwrap();
    let status = project.git(&["status", "--short"]);
    assert!(status.lines().count() == FILES + 2 && !status.contains("mendgate-tmp"), "{status}");
}
