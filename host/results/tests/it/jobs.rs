//! The logs of whole CI jobs, written here in each service's format.

use mendgate_results::read_log;

/// The failed step's command, exit code and output.
fn step(log: &str) -> (Option<String>, Option<i32>, String) {
    let (_, output) = read_log(log.as_bytes()).unwrap();
    assert_eq!(output.total_bytes, log.len() as u64);
    let step = output.step.expect("a step that failed");
    (step.command, step.exit_code, output.text)
}

fn found(command: &str, exit_code: i32, output: &str) -> (Option<String>, Option<i32>, String) {
    (Some(command.into()), Some(exit_code), output.into())
}

fn stamped(prefix: &str, log: &str) -> String {
    log.lines().map(|line| format!("{prefix}2026-03-01T10:20:30.1234567Z {line}\r\n")).collect()
}

fn run(script: &str, output: &str, exit_code: i32) -> String {
    let title = script.lines().next().unwrap();
    let echo: String = script.lines().map(|line| format!("\x1b[36;1m{line}\x1b[0m\n")).collect();
    let end = format!("##[error]Process completed with exit code {exit_code}.\n");
    let end = if exit_code == 0 { "" } else { &end };
    format!(
        "##[group]Run {title}\n{echo}shell: /usr/bin/bash -e {{0}}\nenv:\n  ERROR: 1\n##[endgroup]\n{output}{end}"
    )
}

fn action(name: &str, output: &str) -> String {
    format!("##[group]Run {name}\nwith:\n  path: out\n##[endgroup]\n{output}")
}

const FAILURE: &str = "collected 3\nthe cause\none failed\n";

#[test]
fn github_gives_the_step_that_failed_and_not_those_around_it() {
    let log = [
        "Current runner version: '2.300.0'\n",
        &action("actions/checkout@v4", "fatal: not a git repository\n"),
        &run("make lint", "##[error]a.c:1:1: error: only annotated\n", 0),
        &run("cd app\nmake check", "##[group]Run the tests\nfirst\n##[endgroup]\n##[error]the cause\n", 2),
        &run("cat server.log", "a\nb\nc\ncat: server.log: No such file or directory\n", 1),
        &action("actions/upload-artifact@v4", "a\nb\nc\n##[error]No files were found\n"),
        "Post job cleanup.\n##[error]Cache upload failed\n",
    ]
    .concat();
    let output = "##[group]Run the tests\nfirst\nthe cause\nProcess completed with exit code 2.\n";
    for prefix in ["", "test (3.12)\tUNKNOWN STEP\t"] {
        assert_eq!(step(&stamped(prefix, &log)), found("cd app\nmake check", 2, output));
    }
}

#[test]
fn a_step_that_was_allowed_to_fail_gives_way_to_a_later_one() {
    let optional = run("docker pull cache", "denied\n", 1);
    let tests = run("make check", FAILURE, 2);
    let command = |steps: &[&str]| step(&steps.concat()).0.unwrap();
    assert_eq!(command(&[&optional, &run("make", "", 0), &tests]), "make check");
    assert_eq!(command(&[&action("a/cache@v1", "##[error]timed out\n"), &tests]), "make check");
    // These only follow from the first failure.
    assert_eq!(command(&[&tests, &run("make docs", FAILURE, 1)]), "make check");
    assert_eq!(command(&[&tests, &run("make docs", "", 0), &run("false", "", 1)]), "make check");
    // Of two tries, the last one counts.
    assert_eq!(step(&[run("make check", "reset by peer\n", 1), tests].concat()).1, Some(2));
}

#[test]
fn a_job_that_was_cancelled_gives_way_to_the_one_that_failed() {
    let job = "Current runner version: '2.300.0'\n";
    let cancelled = run("make slow", "waiting\n##[error]The operation was canceled.\n", 0);
    let expected = (Some("make slow".into()), None, "waiting\nThe operation was canceled.\n".into());
    assert_eq!(step(&cancelled), expected);
    assert_eq!(step(&[job, &cancelled, job, &run("make check", FAILURE, 2)].concat()).1, Some(2));
}

#[test]
fn an_action_has_no_command_and_a_silent_script_is_its_own_output() {
    assert_eq!(step(&action("a/b@v1", "##[error]No label\n")), (None, None, "No label\n".into()));
    let output = "test -f out\nProcess completed with exit code 1.\n";
    assert_eq!(step(&run("test -f out", "", 1)), found("test -f out", 1, output));
}

#[test]
fn only_the_failed_steps_tests_are_counted() {
    let session = |totals| format!("=== test session starts ===\n=== {totals} in 0.1s ===\n");
    let log =
        run("pytest unit", &session("9 passed"), 0) + &run("pytest slow", &session("1 failed, 2 passed"), 1);
    let counts = read_log(log.as_bytes()).unwrap().0.counts.unwrap();
    assert_eq!((counts.passed, counts.failed), (2, 1));
}

#[test]
fn the_step_is_found_anywhere_in_a_very_long_log() {
    let noise = run("make", &".\n".repeat(1_200_000), 0);
    let tests = run("make check", FAILURE, 2);
    assert_eq!(step(&[&noise, &tests, &noise].map(String::as_str).concat()), step(&tests));
}

#[test]
fn travis_gives_the_first_command_that_failed_and_its_last_try() {
    let timed = |command: &str, output: &str| {
        format!("travis_time:start:0a\r\x1b[0K$ {command}\r\n{output}travis_time:end:0a:start=1\r\x1b[0K")
    };
    let log = timed("npm ci", "npm WARN old\r\n")
        + &timed("yarn test", "$ mocha\r\nthe cause\r\n")
        + "\x1b[31;1mThe command \"yarn test\" exited with 3.\x1b[0m\r\n"
        + &timed("nyc report", "no data\r\n")
        + "The command \"nyc report\" exited with 1.\r\n\r\nDone. Your build exited with 1.\r\n";
    assert_eq!(
        step(&log),
        found("yarn test", 3, "$ mocha\nthe cause\nThe command \"yarn test\" exited with 3.\n")
    );

    assert_eq!(step(&log.replace('\r', "")), step(&log));

    let end = "the cause\nThe command \"eval npm ci \" failed and exited with 1 during .\n";
    let log = format!("$ npm ci\nreset\nThe command \"eval npm ci \" failed. Retrying, 2 of 3.\n{end}");
    assert_eq!(step(&log), found("npm ci", 1, end));

    let end = "waiting\nNo output has been received in the last 10m0s, this potentially indicates a stalled build\n";
    assert_eq!(step(&format!("$ make\n$ make check\n{end}")), (Some("make check".into()), None, end.into()));
}

#[test]
fn each_other_service_gives_its_command_its_code_and_its_output() {
    let cases = [
        (
            "section_start:1:step_script\r\x1b[0K$ make\nnoise\n$ make check\n",
            "section_end:2:step_script\r\x1b[0KRunning after_script\n$ cat log\nnoise\n",
            "ERROR: Job failed: exit code 2\n",
            "",
        ),
        (
            "$ make\nnoise\n~~~ Running commands\n$ make check\n",
            "",
            "🚨 Error: The command exited with status 2\n",
            "noise\n",
        ),
        (
            "##[section]Starting: Build\nnoise\n##[section]Starting: Test\nTask : Bash\nScript contents:\nmake check\n\
             ===== Starting Command Output =====\n",
            "##[error]",
            "Bash exited with code '2'.\n",
            "##[section]Finishing: Test\n##[section]Starting: Publish results\na\nb\nc\n##[error]none found\n",
        ),
        (
            "Step 1/3 : RUN make\nnoise\nStep 2/3 : RUN make check\n",
            "",
            "The command '/bin/sh -c make check' returned a non-zero code: 2\n",
            "",
        ),
    ];
    for (before, between, verdict, after) in cases {
        let log = format!("{before}the cause\n{between}{verdict}{after}");
        assert_eq!(step(&log), found("make check", 2, &format!("the cause\n{verdict}")), "{log}");
    }

    let output = "make check\nthe cause\nExited with code exit status 2\n";
    let log = format!("#!/bin/bash -eo pipefail\nmake\nnoise\n#!/bin/bash -eo pipefail\n{output}noise\n");
    assert_eq!(step(&log), found("make check", 2, output));
}

#[test]
fn jenkins_gives_the_last_script_that_did_work() {
    let log = "[Pipeline] sh\n+ make\nnoise\nPost stage\n[Pipeline] sh\n+ du\n[Pipeline] // stage\n[Pipeline] sh\n+ make check\n\
               the cause\n[Pipeline] sh\n+ docker compose down\n[Pipeline] { (Declarative: Post Actions)\n[Pipeline] sh\n+ df\n\
               [Pipeline] End of Pipeline\nERROR: script returned exit code 2\nFinished: FAILURE\n";
    assert_eq!(
        step(log),
        found("make check", 2, "+ make check\nthe cause\nERROR: script returned exit code 2\n")
    );

    let output = "+ make check\nthe cause\nBuild step 'Execute shell' marked build as failure\n";
    let log = format!("noise\n[app] $ /bin/sh -xe /tmp/jenkins1.sh\n{output}Finished: FAILURE\n");
    assert_eq!(step(&log), (Some("make check".into()), None, output.into()));
}

#[test]
fn an_images_step_is_picked_out_of_those_beside_it() {
    let error = "ERROR: process \"/bin/sh -c make\" did not complete successfully: exit code: 2";
    let log = format!(
        "#7 [app 2/3] RUN make\n#7 0.412 first\n#8 [docs 2/2] RUN apt-get update\n#8 0.5 noise\n#7 1.020   the cause\n\
         #7 {error}\n#8 CANCELED\n------\nERROR: failed to solve: exit code: 2\n"
    );
    let output = format!("first\n  the cause\n{error}\n");
    assert_eq!(step(&log), found("make", 2, &output));
    assert_eq!(step(&run("docker build .", &log, 1)), found("docker build .", 1, &output));
}

#[test]
fn a_log_that_marks_no_failure_is_read_whole() {
    let log = "$ make\nfirst\n$ make check\nsecond\n";
    let (_, output) = read_log(log.as_bytes()).unwrap();
    assert_eq!((output.step, output.text.as_str()), (None, log));
    assert_eq!(read_log(run("make", "fine\n", 0).as_bytes()).unwrap().1.step, None);
}

#[test]
fn the_marks_in_any_order_break_nothing() {
    let marks: Vec<&str> =
        include_str!("jobs.rs").split(['"', '\n']).flat_map(|text| text.split("\\n")).collect();
    for seed in 0..crate::logs::rounds(3000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let log: String =
            (0..random.usize(..40)).flat_map(|_| [marks[random.usize(..marks.len())], "\n"]).collect();
        let log = log.replace('\\', "\"");
        let (_, output) = read_log(log.as_bytes()).unwrap();
        assert!(output.text.lines().all(|line| log.contains(line)), "seed {seed}");
    }
}
