//! Python projects whose tests run in an environment that uv, tox, nox or pip has made.

use std::process::Command;

use crate::support::{Answer, Project, tool};

const SOURCE: &str = "src/calc/__init__.py";
const MANIFEST: &str = "[project]\nname = \"calc\"\nversion = \"1\"\ndescription = \"Sums\"\nrequires-python = \">=3.9\"\n\
    [build-system]\nrequires = [\"flit_core\"]\nbuild-backend = \"flit_core.buildapi\"\n";
const TESTS: &str = "import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n    \
    def test_add(self):\n        self.assertEqual(calc.add(2, 1), 3)\n\n    \
    def test_double(self):\n        self.assertEqual(calc.double(2), 4)\n";

/// The tests can import the package only if it is installed. `set_up` has the network.
fn installed_by(set_up: &str, file: (&str, &str)) -> Project {
    let project = Project::plain(&[
        ("pyproject.toml", MANIFEST),
        (".gitignore", ".venv\n"),
        (SOURCE, "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return 2 * a\n"),
        ("test_calc.py", TESTS),
        file,
    ]);
    tool(Command::new("sh").args(["-c", set_up]).current_dir(&project.dir));
    let project = project.committed();
    project.replace(SOURCE, "a - b", "a + b");
    project
}

fn verify(project: &Project, level: &str, target: &str) -> Answer {
    project.run(&["verify", "--repeats=1", "--sandbox", level, "--", target])
}

/// The target runs one test, so only the suite that is found from it can show the regression.
fn proves_a_fix(project: &Project, levels: &[&str], target: &str) {
    for level in levels {
        assert_eq!(verify(project, level, target).is("verified").json["findings"], serde_json::json!([]));
    }
    project.replace(SOURCE, "2 * a", "3 * a");
    verify(project, "full", target).is("rejected").finds("regression", "test_double");
}

#[test]
fn uv_run_needs_no_network_once_the_project_is_synced() {
    let project = installed_by("uv sync -q", ("README", ""));
    proves_a_fix(&project, &["full", "reduced"], "uv run python -m unittest -k add");
}

#[test]
fn uv_never_tests_an_installed_copy_of_old_code() {
    let project = installed_by("uv sync -q --no-editable", ("README", ""));
    verify(&project, "full", "uv run python -m unittest").is("verified");
}

const TOX: (&str, &str) = ("tox.ini", "[testenv]\ncommands = python -m unittest {posargs}\n");

#[test]
fn tox_needs_no_network_once_it_has_run() {
    let project = installed_by("tox -e py --notest", TOX);
    verify(&project, "full", "tox -e py --skip-pkg-install").is("verified");
}

#[test]
#[ignore = "each run of tox builds and installs the package"]
fn tox_works_in_a_copy_and_its_suite_is_found() {
    proves_a_fix(&installed_by("tox -e py --notest", TOX), &["reduced"], "tox -e py -- -k add");
}

#[test]
#[ignore = "each run of nox starts pip"]
fn nox_tests_the_candidates_code_however_it_installs_the_package() {
    for install in ["'.'", "'-e', '.'"] {
        let sessions = format!(
            "import nox\n\n\n@nox.session\ndef tests(session):\n    session.install({install})\n    \
             session.run('python', '-m', 'unittest', *session.posargs)\n"
        );
        let project = installed_by("nox --install-only", ("noxfile.py", &sessions));
        proves_a_fix(&project, &["full", "reduced"], "nox -- -k add");
        verify(&project, "full", "nox -R -s tests -- -k add")
            .finds("partial-suite", "only `tests`")
            .finds("regression", "double");
    }
}

#[test]
fn an_environment_that_was_never_made_is_handed_off_with_the_remedy() {
    let project = installed_by("true", TOX);
    for target in ["tox -e py", "uv run --no-cache python -m unittest"] {
        verify(&project, "full", target).is("handoff").finds("environment", "`--network host`");
    }
}

#[test]
fn an_editable_install_of_another_checkout_is_named() {
    let project = installed_by("python3 -m venv --without-pip .venv", ("README", ""));
    let (environment, branch) = (project.dir.join(".venv"), project.outside.join("branch"));
    let install = "echo $PWD/src >$(echo .venv/lib/*/site-packages)/calc.pth";
    tool(Command::new("sh").args(["-c", install]).current_dir(&project.dir));
    project.git(&["worktree", "add", "-q", branch.to_str().unwrap()]);
    // The other checkout is mended, so its tests would pass whatever this one holds.
    project.write(branch.join(SOURCE), "def add(a, b):\n    return 0\n");
    let target = format!("{}/bin/python -m unittest", environment.display());
    for level in ["full", "reduced"] {
        let run =
            |mode| project.run(&["-C", branch.to_str().unwrap(), mode, "--sandbox", level, "--", &target]);
        run("verify").is("handoff").finds("environment", "another checkout");
        run("check").is("error").finds("suite-unusable", "pip install -e .");
    }
}
