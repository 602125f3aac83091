//! The output of tasks that pnpm or turbo ran side by side.

use std::fs;

use mendgate_results::{Probe, Request, read_log};

use crate::project::{Project, describe, unindent, words};

/// How a task runner announces a task, and what it puts before each of the task's lines.
type Style = [(&'static str, &'static str); 2];

const STYLES: [Style; 3] = [
    [("packages/a test$ run", "packages/a test: "), ("packages/b test$ run", "packages/b test: ")],
    // One task's name starts with the other's.
    [
        ("web:test: cache miss, executing 5c04", "web:test: "),
        ("web:test:unit: cache bypass, force executing 2846", "web:test:unit: "),
    ],
    // A task of turbo runs pnpm.
    [
        ("x:test: cache miss, executing 5c04\nx:test: a test$ run", "x:test: a test: "),
        ("x:test: cache miss, executing 5c04\nx:test: b test$ run", "x:test: b test: "),
    ],
];

/// Many of the ways in which two tasks' lines can be merged.
fn interleavings(outputs: [&str; 2]) -> impl Iterator<Item = String> {
    (0..60).map(move |seed| {
        let style = STYLES[seed % STYLES.len()];
        let mut tasks = [0, 1].map(|task| {
            let (announcement, prefix) = style[task];
            let lines = outputs[task].lines().map(move |line| format!("{prefix}{line}\n"));
            std::iter::once(format!("{announcement}\n")).chain(lines)
        });
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let next = || {
            let task = random.usize(..2);
            tasks[task].next().or_else(|| tasks[1 - task].next())
        };
        std::iter::from_fn(next).collect()
    })
}

#[track_caller]
fn check(outputs: [&str; 2], expected: &str) {
    for log in interleavings(outputs) {
        let (report, output) = read_log(log.as_bytes()).unwrap();
        assert_eq!(describe(&report), unindent(expected), "{log}");
        assert_eq!(output.text, log);
    }
}

#[test]
fn a_recorded_run_is_complete_however_its_tasks_interleave() {
    let project = Project::new(
        "--- a.js\nrequire('node:test')('same', () => { throw 1 });\n--- b.js\nrequire('node:test')('same', () => {});",
    );
    let [a, b] = ["a.js", "b.js"].map(|file| {
        String::from_utf8(project.log(&format!("node --test --test-reporter=tap {file}"))).unwrap()
    });
    let record = r#"{"event":"start","runner":"node --test"}
{"event":"test","id":"a.js::same","name":"same","outcome":"failed"}
{"event":"test","id":"b.js::same","name":"same","outcome":"passed"}
{"event":"end","complete":true}
"#;
    for log in interleavings([&a, &b]) {
        let scratch = tempfile::tempdir().unwrap();
        let request = Request {
            argv: &words("pnpm -r --no-bail test"),
            cwd: project.path(),
            scratch: scratch.path(),
            env: &|_| None,
            read: &|_| None,
            only: &[],
        };
        let mut probe = Probe::prepare(&request).unwrap();
        fs::write(scratch.path().join("events.first"), record).unwrap();
        probe.feed(log.as_bytes());
        let (report, _) = probe.finish(Some(1), &[]);
        assert_eq!(describe(&report), "node --test: complete\nFAIL a.js::same\npass b.js::same", "{log}");
    }
}

#[test]
fn tests_with_one_title_keep_their_numbers_whichever_task_is_first() {
    check(
        ["TAP version 14\nnot ok 1 - same\nok 2 - a\n1..2", "TAP version 14\nok 1 - same\n1..1"],
        "tap: complete\npass a\nFAIL same\npass same #2",
    );
}

#[test]
fn a_task_that_broke_off_is_not_finished_by_another() {
    check(["1..2\nok 1 - a", "1..1\nok 1 - b"], "tap: incomplete\npass a\npass b");
}

#[test]
fn one_tools_run_does_not_hide_anothers() {
    let pytest = "=== test session starts ===\na.py::test_a PASSED [100%]\n=== 1 passed in 0.1s ===";
    check([pytest, "1..1\nnot ok 1 - b"], "pytest, tap: complete\npass a.py::test_a\nFAIL b");
}

#[test]
fn tasks_that_a_test_quotes_are_not_read() {
    let log = "=== test session starts ===\na.py::test_a PASSED\na test$ run\na test: 1..1\na test: not ok 1 - b\n\
               === 1 passed in 0.1s ===\n";
    assert_eq!(describe(&read_log(log.as_bytes()).unwrap().0), "pytest: complete\npass a.py::test_a");
}
