//! Finding the whole suite.

use mendgate_results::{detect_suite, suite_gaps};

use crate::project::{Project, words};

/// Each line is `TARGET => SUITE`.
#[track_caller]
pub fn check(files: &str, cases: &str) {
    let project = Project::new(files);
    let list = |folder: &str| {
        let paths = files.lines().filter_map(|line| line.strip_prefix("--- "));
        let inside =
            paths.filter_map(|path| Some(path.strip_prefix(folder)?.trim_start_matches('/').to_owned()));
        inside.filter(|name| !name.contains('/')).collect()
    };
    for (target, expected) in cases.trim().lines().map(|line| line.trim().split_once(" => ").unwrap()) {
        assert_eq!(
            detect_suite(&words(target), &|name| project.read(name), &list).as_deref().unwrap_or("none"),
            expected,
            "{target}"
        );
    }
}

#[test]
fn a_target_loses_its_selection_and_keeps_its_runner() {
    check(
        "--- test_a.py",
        "
        .venv/bin/python -m pytest -xq tests/test_a.py::test_b -k 'a or b' -p no:cacheprovider => .venv/bin/python -m pytest -q -p no:cacheprovider
        uv run --with pytest pytest --maxfail=1 -c ci.ini tests => uv run --with pytest pytest -c ci.ini
        cd api && PYTHONPATH=$PWD/src pytest -x a.py 2>&1 | tail => cd api && PYTHONPATH=\"$PWD/src\" pytest
        python3 -m unittest test_a.Case.test_b -v => python3 -m unittest -v
        python3 -m unittest tests.test_a => python3 -m unittest discover -s tests
        python3 -m unittest discover -s checks -k slow => python3 -m unittest discover -s checks
        python manage.py test shop.tests --settings ci --failfast => python manage.py test --settings ci
        cargo +nightly test --offline -p a --test api -F x one -- --exact => cargo +nightly test --offline -F x
        cargo nextest run -E 'test(a)' => cargo nextest run
        go test -race -run TestA ./pkg => go test -race ./...
        node --import tsx --test --test-name-pattern=a test/a.ts => node --import tsx --test
        npx jest src/a.test.js -t adds --config j.js => npx jest --config j.js
        pnpm exec vitest run a.test.ts --bail 1 => pnpm exec vitest run
        npx mocha test/unit/a.js -g adds => npx mocha --recursive
        pytest -vk add => pytest -v
        pytest -qxkadd -rA -pno:randomly => pytest -q -rA -pno:randomly
        pytest -x => pytest
        python3 -m unittest -fvk add => python3 -m unittest -v
        python3 -m unittest discover -s tests -p test_a.py => python3 -m unittest discover -s tests
        python3 -m unittest discover -p '*_check.py' => python3 -m unittest discover -p '*_check.py'
        cargo --color never test -pa one => cargo --color never test
        go -C svc test -run TestA => go -C svc test ./...
        npm --prefix web test -- -g add => npm --prefix web test
        npm test --prefix=web -- a.js => npm --prefix=web test
        pnpm -C web run test a.js => pnpm -C web test
        mocha -bg adds spec/a.spec.js spec/b.spec.js => mocha spec/*.spec.js test
        mocha check.js => mocha check.js test
        pytest --log-level INFO --reruns 2 --verbose checks/new_test.py => pytest --log-level INFO --reruns 2 --verbose
        pytest --strict-markers test_a.py => pytest --strict-markers
        npx jest --testEnvironment jsdom --verbose cart => npx jest --testEnvironment jsdom --verbose
        npx vitest run --coverage.provider v8 cart => npx vitest run --coverage.provider v8
        cargo test one -- --exact --test-threads 1 => cargo test -- --test-threads 1
        tox -e lint,py312 -- -k add => tox -e lint,py312
        uvx nox --session=tests -- -k add => uvx nox --session=tests
        tox -e pylint => none
        nox -t lint => none
        ./check => none",
    );
}

#[test]
fn a_cargo_workspace_is_known_by_its_table_and_not_by_its_text() {
    check("--- Cargo.toml\n\u{feff}workspace.members = ['a']", "cargo test -p a => cargo test --workspace");
    check("--- Cargo.toml\n[package]\n# [workspace]\n# members = ['a']", "cargo test a => cargo test");
}

#[test]
fn scripts_and_workspaces_are_run_whole() {
    check(
        "--- package.json\n{\"scripts\": {\"test\": \"jest\", \"unit\": \"jest unit\", \"lint\": \"eslint\"}}\n--- Cargo.toml\n[workspace]\nmembers = [\"a\"]",
        "
        npm test -- a.test.js => npm test
        npm run unit => npm run test
        npm run lint => npm test
        cargo test -p a => cargo test --workspace
        cargo clippy => cargo test --workspace",
    );
}

#[test]
fn otherwise_the_projects_files_decide() {
    check(
        "--- pyproject.toml\n[tool.pytest.ini_options]",
        "mypy . => python3 -m pytest\nvenv/bin/python repro.py => venv/bin/python -m pytest",
    );
    check("--- manage.py", "ruff check => python3 manage.py test");
    check("--- go.mod\n--- Makefile\ntest: build", "go vet ./... => go test ./...\nmake lint => make test");
    check("--- package.json\n{}\n--- pnpm-workspace.yaml", "tsc => pnpm -r --no-bail test");
    check(
        "--- package.json\n{\"scripts\": {\"test\": \"echo \\\"Error: no test specified\\\"\"}}",
        "tsc => none",
    );
}

#[test]
fn mocha_and_node_are_told_what_the_test_script_tells_them() {
    let package = |script| format!("--- package.json\n{{\"scripts\": {{\"test\": \"{script}\"}}}}");
    check(&package("mocha --recursive"), "TZ=UTC mocha test/a.js => TZ=UTC npm test");
    check(&package("node --test spec/"), "node --test spec/a.js => npm test\nmocha test/a.js => mocha");
}

#[test]
fn pytest_is_led_to_the_targets_own_folder() {
    check("--- be/pytest.ini", "pytest -q be/tests/test_a.py::test_b => pytest -q be");
    check("--- pytest.ini\n--- be/pytest.ini", "pytest be/test_a.py => pytest");
    for settings in [
        "--- pytest.ini\n[pytest]\ntestpaths = tests docs\naddopts = -q",
        "--- setup.cfg\n[tool:pytest]\ntestpaths =\n  tests\n  docs",
        "--- pyproject.toml\n[tool.pytest.ini_options]\ntestpaths = [\n  'tests', # unit\n  \"./docs\",\n]",
    ] {
        check(
            settings,
            "
            pytest ./tests/unit/test_a.py => pytest
            pytest slow/test_a.py::test_b => pytest tests docs slow
            pytest test_a.py => pytest tests docs test_a.py
            pytest . -k a => pytest",
        );
    }
}

#[test]
fn without_settings_the_test_files_show_their_runner() {
    check("--- tests/test_a.py\ndef test_a(): pass", "mypy . => python3 -m pytest\nsh check.sh => none");
    let case = "class A(unittest.TestCase): pass";
    check(&format!("--- test/test_a.py\n{case}"), "mypy . => python3 -m unittest discover -s test");
    check(&format!("--- setup.py\n--- test_a.py\n{case}"), "sh check.sh => python3 -m unittest");
    check("--- testing_tools.py\ndef make(): pass", "mypy . => none");
}

#[test]
fn a_part_of_a_project_is_tested_with_the_rest() {
    check("--- go.mod", "cd calc/sum && go test => cd calc/sum && go test ../../...");
    check(
        "--- Cargo.toml\n[workspace]\nmembers = ['a']\n--- a/Cargo.toml\n--- own/Cargo.toml\n[workspace]",
        "
        cd a && cargo test => cd a && cargo test --workspace
        cd own && cargo test => cd own && cargo test
        cargo build --features x -p a => cargo test --workspace --features x
        cargo check --no-default-features => cargo test --workspace
        cargo clippy --all-features -- -F warnings => cargo test --workspace --all-features",
    );
    check(
        "--- package.json\n{}\n--- pnpm-workspace.yaml\n--- a/package.json\n{\"scripts\": {\"test\": \"jest\"}}",
        "
        cd a && pnpm test => pnpm -r --no-bail test
        jest --selectProjects unit => jest
        vitest run --project unit => vitest run",
    );
    check(
        "--- pytest.ini\ntestpaths = tests",
        "cd tests/unit && pytest a.py => cd tests/unit && pytest ../../tests",
    );
    check("--- pytest.ini", "cd tests && pytest => cd tests && pytest ..");
}

#[test]
fn what_a_suite_leaves_out_is_named() {
    let project = Project::new(
        "--- pnpm-workspace.yaml\n--- package.json\n{}\n--- libs/a/package.json\n{\"scripts\": {\"test\": \"ava\"}}",
    );
    let gaps = |folder: &str, suite: &str, gate: &str| {
        let read = |name: &str| project.read(&format!("{folder}/{name}"));
        suite_gaps(&words(suite), &[words(gate)], &read).concat()
    };
    assert!(gaps(".", "cargo nextest run", "cargo clippy").contains("no doctests"));
    assert_eq!(gaps(".", "cargo nextest run", "cargo test --doc"), "");
    assert_eq!(gaps(".", "cargo test", "true"), "");

    assert!(gaps("libs/a", "npx jest", "eslint .").contains("workspace in `../..`"));
    assert!(gaps("libs/a", "pnpm test", "true").contains("workspace in `../..`"));
    assert_eq!(gaps("libs/a", "pnpm test", "cd ../.. && pnpm -r test"), "");
    assert_eq!(gaps("libs/a", "pytest", "true"), "");
    assert_eq!(gaps(".", "npx jest", "true"), "");
}

#[test]
fn a_change_gets_the_suite_of_each_language_that_it_touches() {
    let project =
        Project::new("--- Cargo.toml\n--- pytest.ini\n--- package.json\n{\"scripts\": {\"test\": \"jest\"}}");
    let suites = |changed: &[&str]| {
        mendgate_results::detect_suites(changed, &|name| project.read(name), &|_| Vec::new()).join(", ")
    };
    assert_eq!(suites(&["src/lib.rs", "README.md"]), "cargo test");
    assert_eq!(suites(&["web/a.ts", "web/b.js", "a.py"]), "npm test, python3 -m pytest");
    assert_eq!(suites(&["README.md"]), suites(&[]));
    assert!(!suites(&[]).is_empty());
}
