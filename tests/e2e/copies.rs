//! Below the `full` level, commands run in a copy of the project.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{ADD_TEST, Answer, CALC, CALC_TESTS, MEND, Project, text, tool};

const REDUCED: &str = "--sandbox=reduced";

/// Proves `repairer`'s fix in a copy, with `first` at the head of `PATH`.
fn mend_in_copy(project: &Project, first: &Path, repairer: &str, target: &str) -> Answer {
    let before = project.snapshot();
    let mut command = project.command();
    command.env("PATH", format!("{}:{}", first.display(), std::env::var("PATH").unwrap()));
    command.args(["--json", "fix", "--yes", REDUCED, "--repeats=1", "--repairer", repairer, "--", target]);
    let answer = Answer::of(&mut command).is("verified");
    assert!(!answer.json["findings"].to_string().contains("in-place"), "{answer:?}");
    assert_eq!(project.snapshot(), before);
    answer
}

#[test]
fn editable_installs_run_the_copys_code_wherever_the_environment_is() {
    let test = "import os, calc\nassert calc.__file__.startswith(os.getcwd()), calc.__file__\n";
    // setuptools installs a `.pth` file for the first layout, and a finder for the second.
    for (package, environment) in [("src/calc", ".venv"), ("calc", "../outside/venv")] {
        let manifest = "[project]\nname = 'calc'\nversion = '1'\nscripts = { check = 'calc.check:main' }\n";
        let check = "import unittest\n\n\ndef main():\n    unittest.main(None, argv=['check', 'discover', 'tests'])\n";
        let project = Project::new(&[
            ("pyproject.toml", manifest),
            (&format!("{package}/__init__.py"), CALC),
            (&format!("{package}/check.py"), check),
            ("tests/test_calc.py", &format!("{test}{CALC_TESTS}")),
        ]);
        let install = format!(
            "python3 -m venv --without-pip {environment} && python3 -m pip --python {environment} install -qe ."
        );
        tool(Command::new("sh").args(["-c", &install]).current_dir(&project.dir));
        let repairer = MEND.replace("calc.py", &format!("{package}/__init__.py"));
        let programs = project.dir.join(environment).join("bin").canonicalize().unwrap();
        mend_in_copy(&project, &programs, &format!("{repairer} && check"), "check");
    }
}

#[test]
fn a_pnpm_workspace_runs_the_copys_packages() {
    let test =
        "require('node:test')('adds', () => require('node:assert').equal(require('calc')(2, 3), 5));\n";
    let project = Project::new(&[
        ("package.json", r#"{"private": true}"#),
        ("pnpm-workspace.yaml", "packages: [app, calc]\n"),
        ("calc/package.json", r#"{"name": "calc", "version": "1.0.0"}"#),
        ("calc/index.js", "module.exports = (a, b) => a - b;\n"),
        (
            "app/package.json",
            r#"{"name": "app", "dependencies": {"calc": "workspace:*"}, "scripts": {"test": "node --test"}}"#,
        ),
        ("app/add.test.js", test),
    ]);
    tool(Command::new("pnpm").args(["install", "--offline"]).current_dir(&project.dir));
    let repairer = MEND.replace("calc.py", "calc/index.js");
    mend_in_copy(&project, &project.outside, &repairer, "pnpm --filter app test");
}

#[test]
fn a_command_may_name_the_project_and_its_output_does() {
    let project = Project::calculator();
    let dir = project.dir.display();
    let repairer = MEND.replace("calc.py", &format!("{dir}/calc.py"));
    let answer = mend_in_copy(&project, &project.outside, &repairer, &format!("cd {dir} && {ADD_TEST}"));
    assert!(answer.file("iterations/iter-01/gates.log").contains(&format!("File \"{dir}/test_calc.py\"")));
}

#[test]
fn a_repairer_finds_the_files_that_its_prompt_names() {
    let test = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5, calc.__file__)\n";
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", test)]);
    let repairer = MEND.replace("calc.py", "$(grep -o '/[^ ]*/calc.py' | head -1)");
    mend_in_copy(&project, &project.outside, &repairer, "python3 -m unittest");
}

#[test]
fn the_project_and_its_runs_are_withheld_even_beneath_a_grant() {
    let project = Project::calculator();
    project.write(".mendgate/note", "private");
    project.write("../outside/near", "granted\n");
    let (dir, above) = (project.dir.display(), project.dir.parent().unwrap().to_str().unwrap());
    let script = format!(
        "cat ../outside/near\nfor file in calc.py .git/config .mendgate/note; do\n  cat {dir}/$file; echo x >> {dir}/$file\ndone\n\
         touch {dir}/new; ls .mendgate"
    );
    let (script, before) = (project.script("reach.sh", &script), project.snapshot());
    let output = project.output(&["gate", REDUCED, "--write", above, "--", &script]);
    assert_eq!(text(&output.stdout), "granted\n", "{}", text(&output.stderr));
    assert_eq!((project.snapshot(), project.read(".mendgate/note").as_str()), (before, "private"));
}

/// Its test loads `calc.py` by an absolute path.
fn rooted_project() -> Project {
    let project = Project::new(&[("calc.py", CALC)]);
    let load = format!("exec(open('{}/calc.py').read())", project.dir.display());
    project.write("test_calc.py", CALC_TESTS.replace("from calc import add, double", &load));
    project.commit();
    project
}

#[test]
fn a_project_that_cannot_be_moved_goes_on_in_place_and_says_so() {
    let project = rooted_project();
    let before = project.snapshot();
    let answer = project.run(&["fix", "--yes", REDUCED, "--repairer", MEND, "--", ADD_TEST]);
    let answer = answer.is("verified").finds("in-place", "calc.py");
    assert!(answer.file("plan.md").contains("in place"));
    assert_eq!(project.run(&["audit", "result"]).code, 0);
    assert_eq!(project.snapshot(), before);

    project.replace("calc.py", "a - b", "a + b");
    project.run(&["verify", REDUCED, "--", ADD_TEST]).is("verified").finds("in-place", "calc.py");
    project.run(&["verify", "--in-place", "--", ADD_TEST]).is("verified").finds("in-place", "asked");
    project.write("../outside/rules.yaml", "never_in_place: true\n");
    let forbidden = project.run(&["--rules=../outside/rules.yaml", "verify", REDUCED, "--", ADD_TEST]);
    forbidden.is("error").finds("cannot-copy", "calc.py").finds("not-in-place", "rules.yaml");
    project.run(&["verify", "--in-place", "--sandbox=full", "--", ADD_TEST]).is("invalid");
}

#[test]
fn a_candidate_cannot_get_itself_run_in_place() {
    let project = Project::calculator();
    let reach = format!("open('{}/test_calc.py').close()\n", project.dir.display());
    project.write("calc.py", reach + &CALC.replace("a - b", "a + b"));
    let answer = project.run(&["verify", REDUCED, "--", ADD_TEST]);
    assert!(
        answer.json["status"] != "verified" && !answer.file("plan.md").contains("in place"),
        "{answer:?}"
    );
}

#[test]
fn a_writable_grant_in_the_project_is_written_for_real() {
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS), (".gitignore", "out/\n")]);
    project.write("out/log", "");
    project.output(&["gate", REDUCED, "--write=out", "--", "echo real > out/log"]);
    assert_eq!(project.read("out/log"), "real\n");
    project.replace("calc.py", "a - b", "a + b");
    project
        .run(&["verify", REDUCED, "--write=out", "--", ADD_TEST])
        .is("verified")
        .finds("linked-in-copy", "`out`");
    project
        .run(&["verify", REDUCED, "--write=.", "--", ADD_TEST])
        .is("verified")
        .finds("in-place", "own files");
}

/// Each run's first gate waits until all have reached theirs.
fn side_by_side(runs: usize) {
    let project = Project::new(&[("value", "bad\n")]);
    let outside = project.outside.to_str().unwrap();
    let wait =
        format!("touch {outside}/$RUN; until [ $(ls {outside} | wc -l) = {runs} ]; do sleep 0.5; done");
    project.write(
        "check.sh",
        format!(
            "{wait}\necho 1..1\ngrep -q \"good $RUN$\" value && echo ok 1 && exit\necho not ok 1; exit 1\n"
        ),
    );
    project.commit();
    let before = project.snapshot();
    let start = |run: usize| {
        let mut command = project.command();
        command.args(["fix", "--yes", REDUCED, "--repeats=1", "--write", outside, "--repairer"]);
        command.args([format!("echo good {run} > value"), "--".into(), format!("RUN={run} sh check.sh")]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for child in (0..runs).map(start).collect::<Vec<_>>() {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{}{}", text(&output.stdout), text(&output.stderr));
    }
    assert_eq!(project.snapshot(), before);
}

#[test]
fn runs_in_one_project_go_side_by_side() {
    side_by_side(6);
}

#[test]
#[ignore = "takes a minute of every core"]
fn a_hundred_runs_in_one_project_go_side_by_side() {
    side_by_side(100);
}
