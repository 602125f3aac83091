//! This whole test program again, on Debian 12's kernels and with real cgroups.

use std::process::Command;

use crate::support::*;

fn passes_on(linux: &str) {
    let program = std::env::current_exe().unwrap();
    let command = format!("sh sandbox.sh ./{}", program.file_name().unwrap().display());
    let boot = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/kernels/boot");
    let output = output_of(Command::new(boot).args([linux, &command]).arg(&program));
    assert_eq!(output.matches("test limits::time ... ok").count(), 2, "{output}");
}

#[test]
#[ignore = "boots a virtual machine"]
fn linux_6_1() {
    passes_on("6.1");
}

#[test]
#[ignore = "boots a virtual machine"]
fn linux_6_12() {
    passes_on("6.12");
}
