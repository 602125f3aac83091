//! A killed run loses nothing.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::statuses::fix;
use crate::support::{ADD_TEST, Answer, MEND, Project, tool};

/// A shell script that prints TAP, so that each of a run's many gates takes milliseconds.
const SUITE: &str = "n=0\nfor file in tests/*.sh; do\n  n=$((n + 1))\n  if sh $file; then echo \"ok $n - $file\"; else echo \"not ok $n - $file\"; bad=1; fi\ndone\necho 1..$n\nexit ${bad:-0}\n";

fn shell_project() -> Project {
    let project = Project::new(&[
        ("lib.sh", "add() { echo $(($1 - $2)); }\n"),
        ("run.sh", SUITE),
        ("tests/add.sh", ". ./lib.sh; [ $(add 2 3) = 5 ]\n"),
        ("tests/zero.sh", ". ./lib.sh; [ $(add 2 0) = 2 ]\n"),
    ]);
    project.write("lib.sh", "stashed");
    project.git(&["stash", "-q"]);
    project.write("untracked.txt", "mine");
    project
}

/// Starts a run of two attempts, the second with a new file and a new test, that streams its events.
fn start(project: &Project, level: &str) -> Child {
    let script = "echo $MENDGATE_ITERATION >> \"$1/calls\"\nif [ $MENDGATE_ITERATION = 1 ]; then echo 'add() { echo 2; }' > lib.sh; exit; fi\n\
                  echo 'sum() { echo $(($1 + $2)); }' > sum.sh; echo '. ./sum.sh; add() { sum $1 $2; }' > lib.sh\n\
                  echo '. ./lib.sh; [ $(add 1 1) = 2 ]' > tests/one.sh";
    let outside = project.outside.to_str().unwrap();
    let repairer = format!("{} {outside}", project.script("r.sh", script));
    let mut command = project.command();
    command.args([
        "fix",
        "--yes",
        "--events",
        level,
        "--repeats",
        "2",
        "--repairer-write",
        outside,
        "--repairer",
        &repairer,
        "--",
        "sh run.sh",
    ]);
    command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

fn kill_after_each_event(level: &str) {
    /// Much of a run's time is waiting for a fresh second to stamp files with.
    const AT_ONCE: usize = 6;
    let whole = start(&shell_project(), level).wait_with_output().unwrap();
    let events = crate::support::text(&whole.stdout);
    assert!(whole.status.success() && events.contains(r#""purpose":"inversion""#), "{events}");
    let counts = 1..events.lines().count();
    std::thread::scope(|scope| {
        for share in 0..AT_ONCE {
            let counts = counts.clone().skip(share).step_by(AT_ONCE);
            scope.spawn(move || counts.for_each(|count| kill_and_resume(level, count)));
        }
    });
}

fn kill_and_resume(level: &str, count: usize) {
    let project = shell_project();
    let (before, mut child) = (project.snapshot(), start(&project, level));
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.by_ref().take(count).count(), count);
    child.kill().unwrap();
    child.wait().unwrap();
    if level != "--in-place" {
        assert_eq!(project.snapshot(), before, "killed after event {count}");
    }
    let log =
        tool(Command::new("sh").args(["-c", "cat .mendgate/runs/*/events.jsonl"]).current_dir(&project.dir));
    let finished = log.matches(r#""event":"proposed""#).count();
    project.write("../outside/calls", "");

    let answer = project.run(&["resume", level]).is("verified");
    assert_eq!(answer.verdicts(), ["no-progress", "proven"], "after event {count}");
    assert!(answer.file("fix.patch").contains("sum.sh"));
    let calls = project.read("../outside/calls");
    assert!(
        calls.lines().all(|iteration| iteration.parse::<usize>().unwrap() > finished),
        "after event {count}"
    );
    assert_eq!(project.snapshot(), before, "after event {count}");
}

#[test]
fn a_run_killed_after_any_event_resumes_to_the_same_verdict_at_the_full_level() {
    kill_after_each_event("--sandbox=full");
}

#[test]
fn a_run_killed_after_any_event_resumes_to_the_same_verdict_at_the_reduced_level() {
    kill_after_each_event("--sandbox=reduced");
}

#[test]
#[ignore = "takes a minute, and the tree's own tests kill a stage in place"]
fn a_run_killed_after_any_event_resumes_to_the_same_verdict_in_place() {
    kill_after_each_event("--in-place");
}

/// Waits while the candidate is in place, until the test lets it go.
fn start_held(project: &Project) -> (Child, impl Iterator<Item = String> + use<>) {
    let (outside, mut command) = (project.outside.to_str().unwrap(), project.command());
    let hold = format!(
        "grep -q 'a - b' calc.py || {{ touch {outside}/held; until [ -e {outside}/go ]; do sleep 0.05; done; }}"
    );
    command.args([
        "fix",
        "--yes",
        "--events",
        "--in-place",
        "--write",
        outside,
        "--gate",
        &hold,
        "--repairer",
        MEND,
        "--",
        ADD_TEST,
    ]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let reader = std::thread::spawn(move || lines.collect::<Vec<_>>());
    while !project.outside.join("held").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    (child, std::iter::once(reader).flat_map(|reader| reader.join().unwrap()))
}

#[test]
fn ctrl_c_puts_the_tree_back_and_two_processes_cannot_drive_one_run() {
    let project = Project::calculator();
    let (mut child, lines) = start_held(&project);
    project.run(&["resume"]).is("error").finds("run-busy", "another process");
    assert_eq!(project.run(&["clean", "--all"]).json["kept"], 1);
    tool(Command::new("kill").args(["-INT", &child.id().to_string()]));
    assert_eq!(child.wait().unwrap().code(), Some(5));
    assert!(lines.last().unwrap().contains("cancelled") && project.read("calc.py").contains("a - b"));
    project.write("../outside/go", "");
    assert_eq!(project.run(&["resume"]).is("verified").json["sandbox"], "reduced");
}

#[test]
fn after_a_kill_in_place_both_versions_of_a_file_that_was_then_edited_are_kept() {
    let project = Project::calculator();
    let (mut child, _) = start_held(&project);
    child.kill().unwrap();
    child.wait().unwrap();
    project.write("calc.py", "# my own edit\n");
    let answer = project.run(&["verify", "--", "true"]).finds("rescued-file", "calc.py");
    let note =
        answer.json["findings"].as_array().unwrap().last().unwrap()["message"].as_str().unwrap().to_owned();
    assert_eq!(
        (project.read("calc.py").as_str(), project.read(note.rsplit(' ').next().unwrap()).as_str()),
        ("# my own edit\n", crate::support::CALC)
    );
}

#[test]
fn a_torn_last_event_is_survived_and_other_damage_is_reported() {
    let project = Project::calculator();
    let answer = fix(&project, MEND, &[]).is("verified");
    let (path, log) = (answer.run_dir().join("events.jsonl"), answer.file("events.jsonl"));
    project.write(&path, &log[..log.len() - 20]);
    assert_eq!(project.run(&["show"]).json["findings"][0]["code"], "interrupted");
    project.run(&["resume"]).is("verified");

    let (log, audit) = (answer.file("events.jsonl"), || project.run(&["audit", "result"]));
    project.write(&path, log.replace('\n', "\r\n"));
    assert_eq!(audit().code, 0);
    project.write(&path, log.replacen("\"failed\"", "\"passed\"", 1));
    audit().finds("audit", "was changed");
    project.run(&["resume"]).is("error").finds("damaged-run", "events.jsonl");
    project.write(&path, &log);
    project.write(answer.run_dir().join("fix.patch"), "edited");
    assert_eq!(audit().finds("audit", "fix.patch").code, 1);
    project.run(&["apply"]).is("error");
}

#[test]
fn a_full_disk_ends_the_run_cleanly_and_it_resumes() {
    let project = Project::calculator();
    let script = format!(
        "mount -t tmpfs -o size=24k tmpfs ../outside && \"$0\" --json --runs-dir ../outside fix --yes --repairer \"{MEND}\" -- '{ADD_TEST}' > ../first.json\n\
         mount -o remount,size=16m ../outside && \"$0\" --json --runs-dir ../outside resume"
    );
    let mut command = Command::new("unshare");
    command
        .args(["--user", "--map-root-user", "--mount", "sh", "-c", &script, crate::support::BINARY])
        .current_dir(&project.dir);
    Answer::of(
        command
            .env("MENDGATE_STATE_DIR", project.dir.with_file_name("state"))
            .env("MENDGATE_CACHE_DIR", crate::support::cache("policies")),
    )
    .is("verified");
    assert!(project.read("../first.json").contains("free some space"), "{}", project.read("../first.json"));
}

#[test]
fn a_handoff_is_approved_from_a_run_folder_downloaded_from_ci() {
    let ci = Project::calculator();
    ci.git(&["checkout", "-qb", "fix"]);
    ci.replace("calc.py", "a - b", "a + b");
    ci.write("migrations/0002_drop.sql", "ALTER TABLE sums DROP COLUMN sign;\n");
    ci.commit();
    let answer = ci.run(&["verify", "--base", "main", "--", ADD_TEST]).is("handoff").finds("migration", "");

    let laptop = Project::plain(&[]);
    laptop.git(&["clone", "-q", ci.dir.to_str().unwrap(), "."]);
    tool(Command::new("cp").arg("-R").arg(answer.run_dir()).arg(laptop.outside.join("artifact")));
    drop(ci);
    laptop.run(&["approve", "../outside/artifact"]).is("verified").finds("allowed-trigger", "migration");
    Project::new(&[("other", "")])
        .run(&["apply", laptop.outside.join("artifact").to_str().unwrap()])
        .is("error")
        .finds("project-moved", "calc.py");
}
