//! Running the tools that tests need. The fleet's tests use this file too.

use std::process::Command;

/// Runs a tool that a test needs, and gives what it printed. Fails if it is missing or fails.
#[track_caller]
pub fn tool(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}; `tests/run` installs the tools"));
    assert!(output.status.success(), "{command:?} failed:\n{}{}", text(&output.stdout), text(&output.stderr));
    text(&output.stdout)
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
