//! `clean` frees all that a run left, and commands keep to their own project's runs.

use std::process::Command;

use crate::in_place::{CHECK, MEND, kill_in_place, mended, mendgate, run, state, verify};
use crate::support::{Answer, Project, repository, tool};

/// The files in the project's state folder.
fn left(project: &Project) -> String {
    tool(Command::new("find").arg(state(project)).args(["-type", "f"]))
}

#[test]
fn rescued_copies_and_frozen_baselines_go_with_their_run() {
    let project = mended();
    verify(&project, &format!("echo x > first.dat; {CHECK}")).is("verified");
    verify(&project, &format!("echo x > second.dat; {CHECK}")).is("verified");
    assert!(left(&project).contains("first.dat"));
    run(&project, &["clean", "--keep=1"]);
    assert!(!left(&project).contains("first.dat") && left(&project).contains("second.dat"));

    let started = run(&project, &["start", "--yes", "--", "false"]).is("started");
    run(&project, &["clean"]);
    assert!(left(&project).contains("frozen"));
    std::fs::remove_dir_all(started.run_dir()).unwrap();
    project.write(".mendgate/runs/killed-at-once/.gitignore", "*\n");
    project.write(".mendgate/runs/killed-at-once/events.jsonl", "");
    run(&project, &["clean", "--all"]);
    assert_eq!(left(&project), "");
    assert!(!project.dir.join(".mendgate/runs/killed-at-once").exists());
}

#[test]
fn the_scratch_of_a_killed_run_goes_and_the_users_displaced_file_stays() {
    let project = mended();
    kill_in_place(&project, "true");
    let has_scratch = || tool(Command::new("ls").arg(state(&project))).contains("mendgate.");
    assert!(has_scratch());
    assert_eq!(run(&project, &["clean", "--all"]).json["kept"], 1);
    assert!(!has_scratch());

    project.write("value.rs", "edited after the kill\n");
    run(&project, &["resume"]).finds("rescued-file", "value.rs");
    assert_eq!(run(&project, &["clean", "--all"]).finds("rescued-file", "originals").json["kept"], 0);
    assert_eq!(project.read(left(&project).trim()), "good\n");
}

#[test]
fn projects_that_share_a_runs_folder_leave_each_others_runs_alone() {
    let [ours, theirs] = [(); 2].map(|()| Project::new(&[("value.rs", "bad\n"), ("sub/file", "")]));
    let shared = ours.outside.join("runs");
    let run = |project: &Project, args: &[&str]| {
        Answer::of(mendgate(project).env("MENDGATE_RUNS_DIR", &shared).args(args))
    };
    let count = |project: &Project| run(project, &["runs"]).json["runs"].as_array().unwrap().len();
    let fixed =
        run(&theirs, &["fix", "--yes", "--repeats=1", "--repairer", MEND, "--", CHECK]).is("verified");
    assert_eq!((count(&ours), count(&theirs)), (0, 1));
    for command in ["show", "apply", "resume"] {
        run(&ours, &[command]).is("invalid").finds("no-run", "this project");
    }
    run(&ours, &["show", fixed.run_dir().to_str().unwrap()]).is("verified");
    assert_eq!(run(&theirs, &["-C", "sub", "show"]).run_dir(), fixed.run_dir());

    let started = run(&theirs, &["start", "--yes", "--repeats=1", "--", CHECK]).is("started");
    run(&ours, &["start", "--yes", "--", CHECK]).is("started");
    tool(Command::new("cp").arg("-R").arg(repository("tests/fixtures/runs/0.1.0/verified")).arg(&shared));
    assert_eq!(run(&ours, &["clean", "--all"]).json["deleted"].as_array().unwrap().len(), 1);
    theirs.write("value.rs", "good\n");
    assert_eq!(run(&theirs, &["attempt"]).is("verified").run_dir(), started.run_dir());

    // The released run's project is on no path here, so any project lists it, and deletes it by name.
    assert_eq!((count(&ours), count(&theirs)), (1, 3));
    assert_eq!(run(&ours, &["clean", "verified"]).json["deleted"][0], "verified");
}
