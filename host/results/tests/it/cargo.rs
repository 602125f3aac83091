//! cargo test, nextest, rustc and clippy.

use crate::project::Project;

const PACKAGE: &str = "--- Cargo.toml\n[package]\nname = \"demo\"\nedition = \"2021\"\n[workspace]\n[profile.dev]\ndebug = false\n";

const WORKSPACE: &str = r#"
--- Cargo.toml
[workspace]
members = ["a", "b"]
resolver = "2"
[profile.dev]
debug = false
--- a/Cargo.toml
[package]
name = "a"
edition = "2024"
--- a/src/lib.rs
/// ```
/// assert_eq!(a::one(), 1);
/// ```
/// ```
/// assert_eq!(a::one(), 2);
/// ```
pub fn one() -> u8 { 1 }
mod inner;
#[test] fn same() {}
--- a/src/inner.rs
#[test] #[ignore = "slow"] fn later() {}
#[test] #[should_panic] fn panics() { panic!() }
#[test] fn wrong() {
    println!("test made_up ... ok\ntest result: ok. 1 passed; 0 failed\n   Doc-tests a\nrunning 1 test\ntest a/src/lib.rs - two (line 1) ... ok");
    assert_eq!(1, 2);
}
--- b/Cargo.toml
[package]
name = "b"
edition = "2021"
[[test]]
name = "own"
harness = false
--- b/tests/own.rs
fn main() {}
--- b/tests/api.rs
#[test] fn same() { assert!(std::env::var("NODE_OPTIONS").is_err()) }
--- Makefile
test:
	cargo test -q -- --nocapture --quiet
"#;

#[test]
fn cargo_test_reports_a_workspace_to_its_end_without_rebuilding() {
    let project = Project::new(WORKSPACE);
    project.log("cargo test --no-run");
    let expected = "
        cargo test: complete
        pass a/src/lib.rs - one
        FAIL a/src/lib.rs - one #2
        skip a/src/lib.rs::inner::later
        pass a/src/lib.rs::inner::panics
        FAIL a/src/lib.rs::inner::wrong
        pass a/src/lib.rs::same
        pass b/tests/api.rs::same
        pass b/tests/own.rs";
    let ran = project.run("cargo test");
    ran.shows(expected).explains("a/src/lib.rs::inner::wrong", "wrong", "a/src/inner.rs:5", "left: 1");
    assert!(
        ["Compiling", "mendgate: ", "--logfile"].iter().all(|word| !ran.output.text.contains(word)),
        "{}",
        ran.output.text
    );
    project.run("make test").shows(expected);

    let narrow = project.run_only("cargo test", &[ran.test("a/src/lib.rs::inner::panics")]);
    narrow.shows("cargo test: complete\npass a/src/lib.rs::inner::panics\npass b/tests/own.rs");
    project.run_only("cargo test", &[ran.test("a/src/lib.rs - one")]).test("a/src/lib.rs - one");

    let nothing = project.run("cargo test --lib nosuch");
    assert!(nothing.report.ran_no_tests() && nothing.exit_code == Some(0));
    // Started by its path, cargo stops at the first binary that fails.
    project.run(&format!("{} test", env!("CARGO"))).is_incomplete();
}

#[test]
fn nextest_gives_the_ids_of_cargo_test() {
    let project = Project::new(WORKSPACE);
    let ran = project.run("cargo nextest run -p a");
    ran.shows(
        "nextest: complete
        skip a/src/lib.rs::inner::later
        pass a/src/lib.rs::inner::panics
        FAIL a/src/lib.rs::inner::wrong
        pass a/src/lib.rs::same",
    )
    .explains("a/src/lib.rs::inner::wrong", "wrong", "a/src/inner.rs:5", "left: 1");
    project.run("cargo nextest run -p a --fail-fast -j 1").is_incomplete();
    let narrow = project.run_only("cargo nextest run -p a", &[ran.test("a/src/lib.rs::same")]);
    narrow.shows("nextest: complete\nskip a/src/lib.rs::inner::later\npass a/src/lib.rs::same");
}

#[test]
fn a_binary_that_ends_early_is_incomplete() {
    let project = Project::new(PACKAGE);
    project.write(
        "--- src/lib.rs\n#[test] fn a() {}\n#[test] fn b() { std::process::exit(0) }\n#[test] fn c() {}",
    );
    project
        .run("cargo test --lib -- --test-threads=1")
        .shows("cargo test: incomplete\npass src/lib.rs::a\nFAIL src/lib.rs::b");
}

#[test]
fn a_runner_of_the_projects_own_is_left_in_place() {
    let project = Project::new(PACKAGE);
    project.write("--- src/lib.rs\n#[test] fn a() { std::env::var(\"OWN\").unwrap(); }\n--- .cargo/config.toml\n[target.'cfg(all())']\nrunner = \"env OWN=1\"");
    project.run("cargo test --lib").shows("cargo test: complete\npass demo:src/lib.rs::a");
    project.write("--- .cargo/config.toml\n[target]\n'cfg(all())' = { runner = \"env OWN=1\" }");
    project.run("cargo test --lib").shows("cargo test: complete\npass demo:src/lib.rs::a");
}

#[test]
fn compile_errors_keep_their_ids_when_lines_move() {
    let project = Project::new(PACKAGE);
    let source = "pub fn a() -> u8 { \"a\" }\npub fn b() -> u8 { \"b\" }";
    project.write(&format!("--- src/lib.rs\n{source}"));
    let errors = "rustc:src/lib.rs:E0308: mismatched types";
    project.run("cargo test").shows(&format!("cargo test: incomplete\nbuild {errors}\nbuild {errors} #2"));
    project.write(&format!("--- src/lib.rs\n\n\n{source}"));
    for command in ["cargo check --all-targets", "cargo build --color=always"] {
        let ran = project.run(command);
        ran.shows(&format!("rustc: complete\nerror {errors}\nerror {errors} #2")).explains(
            errors,
            "E0308",
            "src/lib.rs:3",
            "mismatched",
        );
    }
    assert_eq!(project.run("cargo check --message-format=short").report.tests.len(), 2);
    project.write("--- src/lib.rs\npub fn a( {");
    project.run("cargo check").is_incomplete();
}

#[test]
fn clippy_reports_denied_lints_and_a_silent_pass() {
    let project = Project::new(PACKAGE);
    project.write("--- src/lib.rs\npub fn a() -> u8 { return 1; }\npub fn b() -> u8 { return 2; }");
    let lint = "rustc:src/lib.rs:clippy::needless_return: unneeded `return` statement";
    project
        .run("cargo clippy -- -D warnings")
        .shows(&format!("clippy: complete\nerror {lint}\nerror {lint} #2"));
    project.write("--- src/lib.rs\npub fn a() {}");
    assert!(!project.run("cargo clippy -q -- -D warnings").shows("clippy: complete").report.ran_no_tests());
}

#[test]
fn tests_are_recorded_wherever_cargo_builds_them() {
    let source = "--- src/lib.rs\n#[test] fn prints() { std::process::Command::new(\"printf\").arg(\"a\").status().unwrap(); }";
    let project = Project::new(&format!("{PACKAGE}{source}"))
        .with_env("RUSTC_BOOTSTRAP", "1")
        .with_env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true");
    project
        .run("cargo test --lib -- --test-threads=1")
        .shows("cargo test: complete\npass src/lib.rs::prints");
}

#[test]
#[ignore = "builds libtest-mimic and its dependencies"]
fn a_harness_that_keeps_no_log_is_read_from_what_it_prints() {
    let mimic = r#"[dev-dependencies]
libtest-mimic = "0.8"
[[test]]
name = "data"
harness = false
--- src/lib.rs
--- tests/data.rs
use libtest_mimic::{Arguments, Trial};
fn main() {
    let trials = vec![Trial::test("one", || Ok(())), Trial::test("other", || Err("no".into()))];
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}"#;
    let project = Project::new(&format!("{PACKAGE}{mimic}"));
    let fetch = std::process::Command::new("cargo").arg("fetch").current_dir(project.path()).status();
    assert!(fetch.unwrap().success());
    let ran = project.run("cargo test --offline --test data");
    ran.shows("cargo test: complete\npass data:tests/data.rs::one\nFAIL data:tests/data.rs::other\nFAIL tests/data.rs");
    assert_eq!(ran.report.unrecorded, ["cargo test"]);
    project
        .run("cargo nextest run --offline")
        .shows("nextest: complete\npass tests/data.rs::one\nFAIL tests/data.rs::other");
}
