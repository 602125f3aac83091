//! A scratch folder and scripts that are not what the reporters and their authors would have left.

use std::fs;
use std::path::Path;
use std::process::Command;

use mendgate_results::{Probe, Report, Request, detect_suite};

use crate::logs::{mutate, rounds};
use crate::project::{describe, words};

const EVENTS: &str = r#"{"event":"start","runner":"pytest"}
{"event":"running","id":"a.py::t","name":"t"}
{"event":"test","id":"a.py::t","name":"t","outcome":"passed","file":"a.py"}
{"event":"end","complete":true}
"#;

fn prepare(scratch: &Path, command: &[String], script: &str) -> std::io::Result<Probe> {
    Probe::prepare(&Request {
        argv: command,
        cwd: scratch,
        scratch,
        env: &|_| None,
        read: &|_| Some(script.to_owned()),
        only: &[],
    })
}

fn after(leave: impl FnOnce(&Path)) -> Report {
    let scratch = tempfile::tempdir().unwrap();
    let probe = prepare(scratch.path(), &words("pytest"), "").unwrap();
    leave(scratch.path());
    probe.finish(Some(0), &[]).0
}

#[test]
fn links_pipes_and_huge_files_are_not_read() {
    let elsewhere = tempfile::NamedTempFile::new().unwrap();
    fs::write(&elsewhere, EVENTS.replace("a.py", "elsewhere.py")).unwrap();
    type Leave<'a> = &'a dyn Fn(&Path);
    let strays: [(Leave<'_>, &str); 5] = [
        (&|_| {}, "complete"),
        (&|path| std::os::unix::fs::symlink(&elsewhere, path).unwrap(), "incomplete"),
        (&|path| assert!(Command::new("mkfifo").arg(path).status().unwrap().success()), "incomplete"),
        (&|path| fs::File::create(path).unwrap().set_len(1 << 36).unwrap(), "incomplete"),
        (&|path| fs::write(path, &EVENTS[..EVENTS.len() - 5]).unwrap(), "incomplete"),
    ];
    for (leave, state) in strays {
        let report = after(|scratch| {
            fs::write(scratch.join("events.first"), EVENTS).unwrap();
            leave(&scratch.join("events.second"));
        });
        assert_eq!(describe(&report), format!("pytest: {state}\npass a.py::t"));
    }
}

#[test]
fn a_second_record_cannot_turn_a_failure_into_a_pass() {
    let report = after(|scratch| {
        fs::write(scratch.join("events.first"), EVENTS.replace("passed", "failed")).unwrap();
        fs::write(scratch.join("events.second"), EVENTS).unwrap();
    });
    assert_eq!(describe(&report), "pytest: complete\nFAIL a.py::t");
}

#[test]
fn a_scratch_path_that_runners_would_split_is_refused() {
    let scratch = tempfile::Builder::new().prefix("two words").tempdir().unwrap();
    let error = prepare(scratch.path(), &words("pytest"), "").err().unwrap();
    assert!(error.to_string().contains("two words"));
}

#[test]
fn damaged_records_and_scripts_give_well_formed_reports() {
    let records = [
        ("events.first", EVENTS),
        (
            "cargo.first",
            "mode libtest\nworkspace /w\nsources src/lib.rs src/a\\ b.rs\na::b: test\nc: test\nexit 101\n",
        ),
        ("cargo.first.log", "failed: did not\npanic a::b\nignored: why c\n"),
        ("go.first", "folder /w/é\nflags -test.v\na_test.go:func TestA\nexit 1\n"),
        (
            "go.first.log",
            "\x16=== RUN   TestA/b\n    a_test.go:3: no\n\x16--- FAIL: TestA/b (0.00s)\npanic: x\n\x16FAIL\n",
        ),
    ];
    let scripts = [
        "A = $(A)$(A) $(MAKE)\nall: all b ; $(A)\nb:\n\t@$(MAKE) all && cd é; sh x.sh | cargo nextest\n",
        r#"{"scripts": {"test": "npm test; npm t && NODE_OPTIONS='a b' jest -t \"x\" 2>&1 $(a (b)) # c"}}"#,
        "make -C a; npm test -- a; PYTHONPATH=é python -m unittest a.b -k; go test -run",
    ];
    let scripts = scripts.map(|script| script.as_bytes().to_vec());
    for seed in 0..rounds(100) {
        let mut random = fastrand::Rng::with_seed(seed);
        let scratch = tempfile::tempdir().unwrap();
        let [text, script] = [&scripts[2..], &scripts[..]]
            .map(|seeds| String::from_utf8_lossy(&mutate(&mut random, seeds)).into_owned());
        let command = ["sh".to_owned(), "-c".to_owned(), text];
        assert_ne!(
            detect_suite(&command, &|_| Some(script.clone()), &|_| Vec::new()).as_deref(),
            Some(""),
            "seed {seed}"
        );
        let probe = prepare(scratch.path(), &command, &script).unwrap();
        for (name, text) in records {
            fs::write(scratch.path().join(name), mutate(&mut random, &[text.as_bytes().to_vec()])).unwrap();
        }
        let (report, _) = probe.finish(Some(1), &[]);
        assert!(report.tests.is_sorted_by(|a, b| a.id < b.id), "seed {seed}");
    }
}
