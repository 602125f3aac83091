//! `report.html` in a real browser, and the files for CI through real parsers.

mod ci;
mod html;

use std::process::Command;

use serde_json::Value;

use crate::support::{Project, repository, tool};

/// Markup that would fetch a file and run a script, a terminal's escapes, and a change of direction.
const HOSTILE: &str = "</pre></title><img src=probe.png onerror=alert(1)><script>alert(2)</script>]]> &amp; \"'\x1b[31m\x07\u{202e}\u{ffff}";
/// What a reader still sees of it.
const HOSTILE_SHOWN: &str = "<img src=probe.png onerror=alert(1)><script>alert(2)</script>]]> &amp; \"'";
const HOSTILE_FILE: &str = "<img src=probe.png> #é.txt";
/// Has no shape that gives it away, so only its grant makes it a secret.
const SECRET: &str = "made-up-for-this-test";
const NODE_TESTS: &str = "node --test";

/// A test that has [`HOSTILE`] in its name and its output, and fails until `answer.txt` says 42.
fn hostile_project() -> Project {
    let test = format!(
        "const {{ test }} = require('node:test');\nconst assert = require('node:assert');\n\
         const said = {};\n\
         test(said + 'w'.repeat(300), () => {{\n  console.log(said, process.env.REPORT_KEY);\n  \
         assert.ok(require('node:fs').readFileSync('answer.txt', 'utf8').startsWith('42'), said);\n}});\n\
         test('passes', () => {{}});\ntest.skip('is skipped', () => {{}});\n",
        Value::from(HOSTILE)
    );
    Project::new(&[("answer.test.js", &test), ("answer.txt", "41\n")])
}

/// What a script beside these tests printed.
fn ask(script: &str, command: impl FnOnce(&mut Command) -> &mut Command) -> Value {
    let mut python = Command::new("python3");
    python.arg(repository("tests/e2e/reports").join(script));
    serde_json::from_str(&tool(command(&mut python))).unwrap()
}

#[track_caller]
fn assert_inert(text: &str) {
    let drives = |c: char| (c.is_control() && !"\n\t".contains(c)) || c == '\u{202e}';
    assert!(!text.contains(drives) && !text.contains(SECRET), "{text:?}");
}
