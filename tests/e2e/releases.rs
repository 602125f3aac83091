//! Repairs of real code: one release's source under the next release's tests.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Answer, Project, cache, repository, tool};

/// The unpacked source of a release, downloaded once.
pub fn release(registry: &str, name: &str, version: &str) -> PathBuf {
    let fetch = repository("tests/measure/registry.py");
    tool(Command::new("python3").arg(fetch).args([registry, name, version]).arg(cache("releases")))
        .trim()
        .into()
}

/// The first attempt runs `breakage` on top of the new `source` folder; the second brings in that folder alone.
fn upgrade(project: &Project, new: &std::path::Path, source: &str, breakage: &str, flags: &[&str]) -> Answer {
    let before = project.snapshot();
    let script = format!("cp -R {}/{source} .\n[ $MENDGATE_ITERATION != 1 ] || {breakage}", new.display());
    let repairer = project.script("upgrade.sh", &script);
    let answer = project
        .run(
            &[&["fix", "--yes", "--repairer", &repairer, "--repairer-read", new.to_str().unwrap()], flags]
                .concat(),
        )
        .is("verified");
    assert_eq!(answer.verdicts(), ["regressed", "proven"]);
    assert_eq!(project.snapshot(), before);
    answer
}

fn with_newer_tests(old: &std::path::Path, new: &std::path::Path) -> Project {
    let project = Project::copy_of(old);
    tool(Command::new("cp").arg("-R").arg(new.join("tests")).arg(&project.dir));
    project
}

#[test]
fn sqlparse_0_5_0_under_the_tests_of_0_5_1() {
    let (old, new) = (release("pypi", "sqlparse", "0.5.0"), release("pypi", "sqlparse", "0.5.1"));
    let project = with_newer_tests(&old, &new);
    let breakage = "sed -i 's/return tuple(parsestream/return tuple(list(parsestream/; s/parsestream(sql, encoding))/parsestream(sql, encoding))[:1])/' sqlparse/__init__.py";
    let answer = upgrade(
        &project,
        &new,
        "sqlparse",
        breakage,
        &["--allow", "api-contract", "--", "python3 -m pytest -q"],
    );
    assert!(answer.file("state.md").contains(" and 11 failing"));
    // No test gives the command line its new option, which still belongs with the formatter's.
    assert!(answer.file("fix.patch").contains("'--compact'"));
    project.run(&["apply"]).is("verified");
    tool(Command::new("python3").args(["-m", "pytest", "-q"]).current_dir(&project.dir));
}

#[test]
fn semver_under_its_next_releases_tests_with_a_cold_and_a_warm_target() {
    let (old, new) = (release("crates", "semver", "1.0.16"), release("crates", "semver", "1.0.17"));
    let project = with_newer_tests(&old, &new);
    project.write(".gitignore", "target/\nCargo.lock\n");
    let cargo = |args: &[&str]| {
        tool(Command::new("cargo").args(args).current_dir(&project.dir).env_remove("CARGO_TARGET_DIR"))
    };
    cargo(&["fetch"]);
    for is_warm in [false, true] {
        if is_warm {
            cargo(&["test", "--no-run"]);
        }
        let breakage = "sed -i 's/Op::Caret => \"^\"/Op::Caret => \"~\"/' src/display.rs";
        upgrade(
            &project,
            &new,
            "src",
            breakage,
            &[
                "--suite",
                "cargo test --test test_version --test test_version_req",
                "--",
                "cargo test --test test_version",
            ],
        );
        assert_eq!(project.dir.join("target").exists(), is_warm);
    }
}
