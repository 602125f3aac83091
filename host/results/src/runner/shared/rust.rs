//! What `cargo test` and nextest share: cargo's options and workspaces, and the names of tests.

use crate::inject::{fit_in_arguments, is_plain_name};
use crate::paths::join;
use crate::rerun::Checkout;
use crate::suite::{Options, above, has_word};
use crate::{Lookup, TestResult};

pub(crate) fn options() -> Options {
    Options {
        selecting: "-p --package --test --bin --example --bench -E --filterset --max-fail --partition",
        narrowing: "--lib --bins --tests --doc --examples --benches --fail-fast",
        valued: "-F --features --target --target-dir --manifest-path --profile -P --cargo-profile -j --jobs -Z \
                 --config --color --exclude --message-format --message-format-version --cargo-message-format \
                 --archive-file --archive-format --binaries-metadata --build-dir-remap --build-jobs \
                 --cargo-metadata --config-file --debugger --extract-to --failure-output --final-status-level \
                 --flaky-result --max-progress-running --no-tests --platform-filter --retries --run-ignored -R \
                 --rerun --show-progress --status-level --stress-count --stress-duration --success-output \
                 --target-dir-remap --test-threads --tool-config-file --tracer --user-config-file \
                 --workspace-remap",
        passed_on: "--test-threads",
        switches: "vqr",
        ..Options::default()
    }
}

pub(crate) fn select_all(suite: &[String], read: Lookup<'_>) -> Vec<String> {
    let is_needed = has_workspace_members(read) && !has_word(suite, &["--workspace", "--all"]);
    Vec::from_iter(is_needed.then(|| "--workspace".to_owned()))
}

/// A cargo `command`, for all the packages of the project. A log does not say which one a test is in.
pub(crate) fn in_workspace(command: &str, checkout: &mut Checkout<'_>) -> String {
    checkout.needs("Cargo.toml");
    format!("{command} {}", select_all(&[], checkout.project.read).join(" "))
}

/// Whether the nearest workspace lists members. A package that opts out of one above it has an empty one.
fn has_workspace_members(read: Lookup<'_>) -> bool {
    let workspace_in =
        |folder: String| read(&join(&folder, "Cargo.toml"))?.parse::<toml::Table>().ok()?.remove("workspace");
    above()
        .find_map(workspace_in)
        .is_some_and(|workspace| workspace.get("members").or(workspace.get("default-members")).is_some())
}

/// The paths, such as `cart::tests::adds`, of the Rust tests in `only`. `None` if they cannot be passed as arguments.
pub(crate) fn test_paths(only: &[TestResult]) -> Option<Vec<&str>> {
    let paths: Vec<&str> = only.iter().filter_map(|test| Some(test.id.split_once(".rs::")?.1)).collect();
    (fit_in_arguments(&paths) && paths.iter().all(|path| is_plain_name(path))).then_some(paths)
}
