//! pytest, unittest and Django.

use crate::project::Project;

const MIXED: &str = r#"
--- tests/test_a.py
import pytest

@pytest.mark.parametrize("text", ["a b", "a c"])
def test_text(text):
    assert text == "a b"

class TestBox:
    def test_same(self): pass

@pytest.fixture
def leaky():
    yield
    raise OSError("left open")

def test_teardown(leaky): pass
@pytest.mark.skip
def test_skip(): pass
@pytest.mark.xfail
def test_xfail(): assert False
@pytest.mark.xfail
def test_xpass(): pass
--- tests/test_b.py
def test_same(): pass
"#;

const MIXED_RESULTS: &str = "
    pytest: complete
    pass tests/test_a.py::TestBox::test_same
    skip tests/test_a.py::test_skip
    FAIL tests/test_a.py::test_teardown
    pass tests/test_a.py::test_text[a b]
    FAIL tests/test_a.py::test_text[a c]
    skip tests/test_a.py::test_xfail
    skip tests/test_a.py::test_xpass
    pass tests/test_b.py::test_same";

#[test]
fn pytest_gives_the_same_results_however_it_is_started() {
    let project = Project::new(MIXED);
    project.write("--- Makefile\nPYTEST ?= python -m pytest\ntest:\n\t@$(PYTEST) -q");
    project.run("pytest").shows(MIXED_RESULTS).explains(
        "tests/test_a.py::test_text[a c]",
        "test_text",
        "tests/test_a.py:5",
        "'a c' == 'a b'",
    );
    for command in
        ["make test", "cd tests && pytest -qq --color=yes", "pytest -n 2", "pytest --junitxml=reports/a.xml"]
    {
        let ran = project.run(command);
        assert!(!ran.shows(MIXED_RESULTS).output.text.contains('\x1b'));
    }
}

#[test]
fn pytest_falls_back_on_text_that_names_its_passes() {
    let project = Project::new(MIXED);
    project.run("python -I -m pytest -v --color=yes").shows(MIXED_RESULTS);
    let quiet = project.run("python -I -m pytest");
    assert_eq!(quiet.shows(": incomplete").report.counts.map(|counts| counts.failed), Some(2));
}

#[test]
fn pytest_narrows_to_the_tests_asked_for() {
    let project = Project::new(MIXED);
    let full = project.run("pytest");
    let wanted = [full.test("tests/test_a.py::test_text[a b]"), full.test("tests/test_b.py::test_same")];
    let narrow = project.run_only("pytest tests/test_b.py && pytest tests/test_a.py", &wanted[..1]);
    assert_eq!(narrow.shows("pytest: complete\npass tests/test_a.py::test_text[a b]").exit_code, Some(0));
    project
        .run_only("pytest", &wanted)
        .shows("pytest: complete\npass tests/test_a.py::test_text[a b]\npass tests/test_b.py::test_same");
}

#[test]
fn pytest_is_incomplete_when_it_stops_early() {
    let project = Project::new(MIXED);
    project.run("pytest -x").is_incomplete();
    project.run("pytest --no-such-flag").is_incomplete();
    project.run("pytest tests/test_a.py && pytest tests/test_b.py").is_incomplete();
    project.write(
        "--- test_exit.py\nimport os\ndef test_a(): pass\ndef test_b(): os._exit(0)\ndef test_c(): pass",
    );
    project
        .run("pytest test_exit.py")
        .shows("pytest: incomplete\npass test_exit.py::test_a\nFAIL test_exit.py::test_b");
    project.write("--- test_quit.py\nimport pytest\ndef test_a(): pytest.exit('bye', 0)\ndef test_b(): pass");
    project.run("pytest test_quit.py").is_incomplete();
}

#[test]
fn a_pass_line_followed_by_a_hang_is_no_pass() {
    let project = Project::new(
        "--- test_hang.py\nimport time\ndef test_a():\n    print('=== 1 passed in 0.01s ===', flush=True)\n    open('hung', 'w')\n    time.sleep(600)",
    );
    project.run_until("pytest -s", "hung").shows("pytest: incomplete\nFAIL test_hang.py::test_a");
}

#[test]
fn pytest_reports_files_that_do_not_load_and_runs_of_nothing() {
    let project = Project::new("--- test_a.py\nimport missing_module\n--- test_b.py\ndef test_b(): pass");
    let ran = project.run("pytest");
    ran.shows("pytest: complete\nbuild test_a.py\npass test_b.py::test_b").explains(
        "test_a.py",
        "test_a.py",
        "test_a.py:1",
        "missing_module",
    );
    project.run("pytest -x").is_incomplete();
    assert!(project.run("pytest test_b.py -k nosuch").report.ran_no_tests());
    project.write("--- conftest.py\nraise ValueError('no')");
    project.run("pytest").shows("pytest: incomplete\nbuild conftest.py");
}

#[test]
fn what_a_test_prints_or_runs_adds_no_result() {
    let project = Project::new(
        r#"
--- inner/check_inner.py
def test_inner(): assert False
--- test_outer.py
import os, subprocess, sys, pytest
def test_outer():
    assert "PYTHONPATH" not in os.environ
    subprocess.run([sys.executable, "-m", "pytest", "-v", "inner/check_inner.py"])
    pytest.main(["inner/check_inner.py"])
    print("test_outer.py::test_made_up PASSED\nTAP version 13\nok 1 - made up\n1..1\na.py:1: error: made up  [misc]")
"#,
    );
    project.run("pytest -s").shows("pytest: complete\npass test_outer.py::test_outer");
}

#[test]
fn unittest_reports_each_outcome() {
    let project = Project::new(
        r#"
--- test_a.py
import unittest
class Case(unittest.TestCase):
    def test_fail(self): self.assertEqual(1, 2)
    def test_pass(self): pass
    def test_sub(self):
        for n in range(3):
            with self.subTest(n): self.assertNotEqual(n, 1)
    @unittest.skip("no")
    def test_skip(self): pass
    @unittest.expectedFailure
    def test_xfail(self): self.fail()
--- test_b.py
import missing_module
"#,
    );
    let ran = project.run("python -m unittest");
    ran.shows(
        "unittest: complete
        FAIL test_a.py::Case::test_fail
        pass test_a.py::Case::test_pass
        skip test_a.py::Case::test_skip
        FAIL test_a.py::Case::test_sub
        skip test_a.py::Case::test_xfail
        build test_b.py",
    )
    .explains("test_a.py::Case::test_fail", "test_fail", "test_a.py:3", "1 != 2");
    project.run("python -m unittest -f test_a").is_incomplete();
    let wanted = ran.test("test_a.py::Case::test_pass");
    project
        .run_only("python -m unittest test_a", &[wanted])
        .shows("unittest: complete\npass test_a.py::Case::test_pass");
}

#[test]
fn django_reports_through_manage_py() {
    let project = Project::new(
        r#"
--- manage.py
import os, sys
from django.core.management import execute_from_command_line
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
if __name__ == "__main__": execute_from_command_line(sys.argv)
--- settings.py
SECRET_KEY = "test"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
--- shop/__init__.py
--- shop/tests.py
from django.test import SimpleTestCase, TestCase
class Cart(TestCase):
    def test_empty(self): pass
class Price(SimpleTestCase):
    def test_total(self): self.assertEqual(1, 2)
"#,
    );
    let expected =
        "unittest: complete\npass shop/tests.py::Cart::test_empty\nFAIL shop/tests.py::Price::test_total";
    project.run("python manage.py test").shows(expected);
    project.write("--- shop/tests.py\nfrom django.test import SimpleTestCase as T\nclass A(T):\n    def test_a(self): pass\nclass B(T):\n    def test_b(self): pass");
    project
        .run("python manage.py test --parallel 2")
        .shows("unittest: complete\npass shop/tests.py::A::test_a\npass shop/tests.py::B::test_b");
}

#[test]
fn a_commands_own_pythonpath_works_as_it_does_alone() {
    let project = Project::new(
        "--- src/inside.py\n--- beside.py\n--- tests/test_a.py\nimport inside\ndef test_a(): import beside",
    );
    project
        .write("--- Makefile\nexport PYTHONPATH := src:.\ntest:\n\tpytest\nmore:\n\tPYTHONPATH=src pytest");
    let (passed, failed) =
        ("pytest: complete\npass tests/test_a.py::test_a", "pytest: complete\nFAIL tests/test_a.py::test_a");
    project.run("make test").shows(passed);
    project.run("make more").shows(failed);
    project.run("env PYTHONPATH=src pytest").shows(failed);
    // The empty entry that the unset variable leaves means the working folder.
    project.run("export PYTHONPATH=$PYTHONPATH:src; pytest").shows(passed);
    project.with_env("PYTHONPATH", "src").run("pytest").shows(failed);
}
