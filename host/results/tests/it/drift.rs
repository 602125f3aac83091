//! The other tests here, with the newest release of each tool.

use std::process::Command;

use crate::project::repository;

#[test]
#[ignore = "downloads every runner anew, and fails when one has changed"]
fn the_newest_releases_are_read_as_the_pinned_ones_are() {
    let tests = std::env::current_exe().unwrap();
    assert!(Command::new(repository().join("tests/drift")).arg(tests).status().unwrap().success());
}
