//! What a newcomer meets first: the packages and their clients, the GitHub Action, and the guides. Each has tests in
//! its own language, which these start.

use std::process::Command;

use crate::support::{BINARY, cache, repository, tool};

fn passes(script: &str, arguments: &[&str]) {
    let mut command = Command::new(repository(script));
    tool(command.arg(BINARY).args(arguments).env("MENDGATE_CACHE_DIR", cache("policies")));
}

#[test]
fn the_packages_install_and_their_clients_work() {
    passes("tests/clients/run", &[]);
}

#[test]
fn the_action_and_the_workflows_work_against_a_mock_of_github() {
    passes("tests/action/run", &[]);
}

#[test]
fn each_guide_works_from_top_to_bottom() {
    passes("tests/guides/run", &[]);
}
