//! Whole repairs, limits and the doctor's advice on Debian 12's kernels. The checks are in `tests/kernels/guest.py`.

use std::process::Command;

use crate::support::{BINARY, repository, tool};

fn passes_on(linux: &str) {
    let output =
        tool(Command::new(repository("tests/kernels/boot")).args([linux, "python3 guest.py -v", BINARY]));
    assert!(output.trim_end().ends_with("\nOK"), "{output}");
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
