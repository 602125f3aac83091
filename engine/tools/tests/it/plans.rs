//! What plans say of the projects in `tables/`.
//!
//! `=== ` starts a project, whose files follow `@ `. Each `$ ` line is a command, and the lines under it are all
//! that its plan says: the project's files by their use, and `gaps` if it has any. A `steps` line, and a `new`
//! line with the files whose creation would matter, are checked where they are given.

use mendgate_tools::{Ecosystem, FileUse, steps};

use crate::support::{Files, argv, files, plan};

const TABLES: [&str; 3] =
    [include_str!("tables/shell.txt"), include_str!("tables/make.txt"), include_str!("tables/packages.txt")];

fn describe(command: &str, expected: &str, project: &Files) -> String {
    let plan = plan(command, "", project);
    let mut lines = Vec::new();
    for (label, used) in
        [("settings", FileUse::Settings), ("run", FileUse::Run), ("tested", FileUse::UnderTest)]
    {
        let paths: Vec<&str> =
            project.keys().map(String::as_str).filter(|path| plan.use_of(path) == Some(used)).collect();
        lines.extend((!paths.is_empty()).then(|| format!("{label} {}", paths.join(" "))));
    }
    if let Some(paths) = expected.lines().find_map(|line| line.strip_prefix("new ")) {
        let matters =
            |path: &&str| plan.depends_on_presence_of(path) || plan.use_of(path) > Some(FileUse::UnderTest);
        let is_right = |path: &&str| path.strip_prefix('!').map_or(matters(path), |path| !matters(&path));
        lines.push(format!("new {}", paths.split(' ').filter(is_right).collect::<Vec<_>>().join(" ")));
    }
    if expected.lines().any(|line| line.starts_with("steps")) {
        let steps = steps(&argv(command), &|path| project.get(path).cloned()).into_iter().map(|step| {
            let name = step.tool.map_or("?", |tool| tool.name());
            if step.folder.is_empty() { name.to_owned() } else { format!("{name} in {}", step.folder) }
        });
        lines.push(format!("steps {}", steps.collect::<Vec<_>>().join(", ")));
    }
    lines.extend(plan.is_partial().then(|| "gaps".to_owned()));
    lines.join("\n")
}

fn misses(save: fn(&str) -> String) -> String {
    let mut report = String::new();
    for project in TABLES.iter().flat_map(|table| table.split("=== ").skip(1)) {
        let mut parts = project.split("\n$ ");
        let project: Files =
            files(parts.next().unwrap_or("")).into_iter().map(|(path, text)| (path, save(&text))).collect();
        for case in parts {
            let (command, expected) = case.split_once('\n').unwrap_or((case, ""));
            let found = describe(command, expected, &project);
            if found != expected.trim() {
                let gaps = plan(command, "", &project).gaps().collect::<Vec<_>>().join("; ");
                report.push_str(&format!(
                    "\n$ {command}\n{found}\n({gaps})\n-- expected\n{}\n",
                    expected.trim()
                ));
            }
        }
    }
    report
}

#[test]
fn each_command_has_its_plan() {
    let report = misses(str::to_owned);
    assert!(report.is_empty(), "{report}");
}

#[test]
fn a_byte_order_mark_and_crlf_change_no_plan() {
    let report = misses(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert!(report.is_empty(), "{report}");
}

#[test]
fn paths_are_from_the_root_wherever_the_gates_start() {
    let project = files("@ api/Makefile\ncheck:\n\tsh ../ci/all.sh\n@ ci/all.sh\npytest -c strict.ini");
    let plan = plan("make check", "api", &project);
    assert_eq!(plan.use_of("ci/all.sh"), Some(FileUse::Settings));
    assert_eq!(plan.use_of("api/strict.ini"), Some(FileUse::Settings));
    assert!(plan.depends_on_presence_of("api/GNUmakefile"));
    assert!(!plan.depends_on_presence_of("GNUmakefile"));
}

#[test]
fn a_checker_is_known_behind_recipes_and_assumed_behind_what_is_not_known() {
    let project = files("@ Makefile\ntest:\n\tpytest\n\tmypy .\ncheck:\n\tpytest\nall:\n\t./tools/style");
    let checks = |line: &str| {
        [Ecosystem::Python, Ecosystem::Go]
            .map(|ecosystem| plan(line, "", &project).may_check(Some(ecosystem)))
    };
    assert_eq!(checks("make test"), [true, false]);
    assert_eq!(checks("make check"), [false, false]);
    assert_eq!(checks("make all"), [true, true]);
    assert_eq!(checks("tox"), [true, true]);
    assert_eq!(checks("go vet ./..."), [false, true]);
}

/// The names of the tasks that the gate uses and that replacing `old` with `new` in the file changes.
fn changed(line: &str, project: &Files, path: &str, old: &str, new: &str) -> String {
    assert!(project[path].contains(old), "{path} does not hold {old}");
    let after = project[path].replacen(old, new, 1);
    let tasks = plan(line, "", project).changed_tasks(path, &project[path], &after);
    tasks.into_iter().map(|task| task.name).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_makefile_is_compared_by_what_the_goal_uses() {
    let project = files(
        "@ Makefile\nA = 1\nFLAGS := -q $(A)\nOUT = site\n.PHONY: check\ncheck: unit app.c\nunit:\nifdef CI\n\tpytest -x\nendif\n\
         \tpytest $(FLAGS) $(EXTRA)\ndocs:\n\tsphinx-build docs $(OUT)\n%.pdf: %.md\n\tpandoc $<",
    );
    for (old, new, expected) in [
        ("OUT = site", "OUT = html # built", ""),
        ("sphinx-build", "sphinx-build -W", ""),
        ("pandoc", "pandoc -s", ""),
        (".PHONY: check", ".PHONY: check unit docs", ""),
        ("unit:\n", "# The fast ones.\nunit:\n\t# Quietly.\n", ""),
        ("pytest $(FLAGS)", "pytest \\\n\t  $(FLAGS)", ""),
        ("A = 1", "A = --co", "A"),
        ("OUT = site", "EXTRA = --co", "EXTRA"),
        ("A = 1\nFLAGS := -q $(A)", "FLAGS := -q $(A)\nA = 1", "FLAGS"),
        (".PHONY: check\n", "", "check"),
        ("ifdef CI", "ifdef NEVER", "unit"),
        ("endif\n\tpytest $(FLAGS) $(EXTRA)\n", "\tpytest $(FLAGS) $(EXTRA)\nendif\n", "unit"),
        ("unit:\n", "unit:\n\t# a \\\n\trm tests/a.py\n", "unit"),
        ("docs:", "app.c: docs\ndocs:", "app.c"),
        ("docs:", "%.c: docs\n\trm tests/a.py\ndocs:", "%.c"),
        ("docs:", "unit: FLAGS = --co\ndocs:", "unit"),
        ("docs:", "$(firstword unit): docs\ndocs:", "$(firstword unit)"),
        ("docs:", "Makefile: docs\ndocs:", "Makefile"),
        ("OUT = site", "export PYTEST_PLUGINS = skip", "PYTEST_PLUGINS"),
        ("OUT = site", "OUT := $(shell rm tests/a.py)", "OUT"),
        ("OUT = site", "$(shell rm tests/a.py)", "a directive"),
        ("OUT = site", "SHELL = true", "SHELL"),
        ("OUT = site", "-include more.mk", "include"),
    ] {
        assert_eq!(changed("make check", &project, "Makefile", old, new), expected, "{new}");
    }
    assert_eq!(changed("make check", &project, "Makefile", "check: unit", "all:\ncheck: unit"), "");
    assert_eq!(changed("make", &project, "Makefile", "check: unit", "all:\ncheck: unit"), ".DEFAULT_GOAL");
}

#[test]
fn a_manifest_is_compared_by_the_scripts_that_run() {
    let project = files(
        r#"@ package.json
{"scripts": {"test": "run-s test:*", "test:a": "jest", "docs": "typedoc"}}
@ packages/a/package.json
{"name": "a", "scripts": {"test": "jest", "start": "node ."}}"#,
    );
    let member = "packages/a/package.json";
    for (line, path, old, new, expected) in [
        ("npm test", "package.json", "typedoc", "true", ""),
        ("npm test", "package.json", "jest", "true", "test:a"),
        ("npm test", "package.json", "docs", "pretest:a", "pretest:a"),
        ("npm ci", "package.json", "docs", "postinstall", "postinstall"),
        ("npm test", member, "jest", "true", ""),
        ("pnpm -r test", member, "jest", "true", "test"),
        ("pnpm -r test", member, "node .", "true", ""),
        ("pnpm --filter a test", member, "\"a\"", "\"b\"", "the package's name"),
        ("yarn workspace a test", member, "start", "posttest", "posttest"),
        ("turbo run test", member, "jest", "true", "test"),
        ("pytest", member, "jest", "true", ""),
        ("tox", member, "jest", "true", "test"),
    ] {
        assert_eq!(changed(line, &project, path, old, new), expected, "{line}: {new}");
    }
}

#[test]
fn a_justfile_is_compared_by_the_recipes_that_run() {
    let project = files(
        "@ justfile\nflags := \"-q\"\nall: (unit \"a\")\nunit name=\"x\":\n  pytest {{flags}}\ndocs:\n  mkdocs build",
    );
    for (old, new, expected) in [
        ("mkdocs build", "mkdocs serve", ""),
        ("-q", "--co", "flags"),
        ("name=\"x\"", "name=\"y\"", "unit"),
        ("docs:", "set shell := [\"true\"]\ndocs:", "a directive"),
    ] {
        assert_eq!(changed("just all", &project, "justfile", old, new), expected, "{new}");
    }
}
