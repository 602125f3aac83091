//! `--jobs`, with real gates that wait at a pipe until the test lets them go.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::support::{ADD_TEST, Project, tool};

const PIPES: [&str; 2] = ["first", "second"];
/// Linux's number. With it, opening or writing a pipe that nobody reads fails.
const O_NONBLOCK: i32 = 0o4000;

/// A fix that brings a test, so that each gate also runs on the fix without it. Two gates wait there.
fn start(project: &Project) -> Child {
    let outside = project.outside.display();
    let gates = PIPES.map(|pipe| {
        format!("--gate=if grep -q 'a + b' calc.py && ! test -e test_more.py; then cat {outside}/{pipe}; fi")
    });
    let mut command = project.command();
    command.args(["--json", &format!("--rules={outside}/rules.yaml"), "verify", "--jobs=2", "--timeout=30"]);
    command.arg(format!("--read={outside}")).args(gates).args(["--", ADD_TEST]);
    command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

/// The pipes' other ends, once a gate has opened each.
fn meet(project: &Project, run: &mut Child) -> [File; 2] {
    let mut options = File::options();
    options.write(true).custom_flags(O_NONBLOCK);
    let mut pipes = PIPES.map(|pipe| {
        loop {
            if let Ok(pipe) = options.open(project.outside.join(pipe)) {
                break pipe;
            }
            assert!(run.try_wait().unwrap().is_none(), "no gate opened `{pipe}`");
            std::thread::sleep(Duration::from_millis(10));
        }
    });
    assert!(pipes.iter_mut().all(|pipe| pipe.write(b"\n").is_ok()), "one gate ended before the other began");
    pipes
}

fn status(run: Child) -> Value {
    serde_json::from_slice::<Value>(&run.wait_with_output().unwrap().stdout).unwrap()["status"].take()
}

#[test]
fn two_gates_run_at_once_and_a_signal_ends_both() {
    let project = Project::calculator();
    project.replace("calc.py", "a - b", "a + b");
    project.write("test_more.py", "import calc\n\n\ndef test_more():\n    assert calc.add(1, 1) == 2\n");
    project.write(project.outside.join("rules.yaml"), "parallel_gates: 2\n");
    tool(Command::new("mkfifo").args(PIPES).current_dir(&project.outside));

    let mut run = start(&project);
    drop(meet(&project, &mut run));
    assert_eq!(status(run), "verified");

    let mut run = start(&project);
    let mut pipes = meet(&project, &mut run);
    tool(Command::new("sh").args(["-c", &format!("kill -INT {}", run.id())]));
    assert_eq!(status(run), "error");
    assert!(pipes.iter_mut().all(|pipe| pipe.write(b"\n").is_err()), "a gate outlived the run");
}

#[test]
fn gates_that_would_share_something_take_turns_and_the_result_says_why() {
    let project = Project::new(&[("answer.txt", "wrong\n")]);
    project.write("answer.txt", "right\n");
    project.write(project.outside.join("rules.yaml"), "parallel_gates: 2\n");
    let outside = project.outside.display();
    let (rules, write) = (format!("--rules={outside}/rules.yaml"), format!("--write={outside}/out"));
    std::fs::create_dir(project.outside.join("out")).unwrap();
    for (flag, shared) in [("--sandbox=reduced", "port numbers"), (write.as_str(), "granted for writing")] {
        let answer = project.run(&[&rules, "verify", "--jobs=2", flag, "--", "grep -q right answer.txt"]);
        answer.finds("one-at-a-time", shared);
    }
    project.run(&["verify", "--jobs=0", "--", "true"]).is("invalid");
}
