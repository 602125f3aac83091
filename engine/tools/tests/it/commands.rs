//! What the text of a command says.

use mendgate_tools::{
    Tool, find_tool, fix_command, is_lock_file, is_same_script, is_type_diagnostic, simple_commands,
};

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

#[test]
fn shell_text_is_split_as_the_shell_splits_it() {
    for (text, expected) in [
        ("a 'b && c' \"d; e\" f\\ g # h", "a|b && c|d; e|f g"),
        ("a && b || c; d | e & f\n(g)", "a / b / c / d / e / f / g"),
        ("A=1 B='x y' a >out 2>&1 b <in", "A=1|B=x y|a|b"),
        ("a \"$PWD/x $B\" $(b; c) ${D:-e} ''", "a|$PWD/x $B|$(b; c)|${D:-e}|"),
        ("if a; then b; else c; fi; while d; do e; done", "a / b / c / d / e"),
        ("cat <<END | a\nb; c\nEND\nd", "cat / a / d"),
        (
            "export A=1; [ -f x ] && a \\\n  --b=\"c\\\"d\" t.py::e[f]",
            "export|A=1 / [|-f|x|] / a|--b=c\"d|t.py::e[f]",
        ),
    ] {
        let found: Vec<String> = simple_commands(text).iter().map(|words| words.join("|")).collect();
        assert_eq!(found.join(" / "), expected, "{text}");
    }
}

#[test]
fn only_layout_and_comments_leave_a_script_the_same() {
    let script = "#!/bin/sh -e\necho start\npytest -q && mypy .\n";
    for (new, is_same) in [
        ("#!/bin/sh -e\n# All.\n\necho  start; pytest \\\n  -q &&\n  mypy . # Types.\n", true),
        ("#!/bin/sh\necho start\npytest -q && mypy .\n", false),
        ("#!/bin/sh -e\necho start pytest -q && mypy .\n", false),
        ("#!/bin/sh -e\necho start \\\npytest -q && mypy .\n", false),
        ("#!/bin/sh -e\necho start\npytest -q && mypy . &\n", false),
        ("#!/bin/sh -e\necho start\npytest -q || mypy .\n", false),
    ] {
        assert_eq!(is_same_script(script, new), is_same, "{new}");
    }
}

#[test]
fn a_tool_is_found_behind_launchers_with_the_start_of_its_arguments() {
    for (line, expected) in [
        ("A=1 .venv/bin/python3.12 -m pytest -q", Some((Tool::Pytest, 4))),
        ("cargo +nightly --color never nextest run a", Some((Tool::Nextest, 6))),
        ("node --import tsx --test", Some((Tool::Node, 1))),
        ("node node_modules/jest/bin/jest.js a", Some((Tool::Jest, 2))),
        ("hatch run mypy", Some((Tool::Mypy, 3))),
        ("npm install jest", None),
        ("echo pytest", None),
        ("npx tap", None),
    ] {
        assert_eq!(find_tool(&words(line)), expected, "{line}");
    }
}

#[test]
fn a_checker_is_told_to_mend_what_it_reports() {
    for (line, expected) in [
        ("uv run ruff check --no-fix src", Some("uv run ruff check --fix src")),
        ("ruff format --check", Some("ruff format")),
        ("cargo fmt --all -- --check", Some("cargo fmt --all --")),
        (
            "cargo clippy -- -D warnings",
            Some("cargo clippy --fix --allow-dirty --allow-no-vcs -- -D warnings"),
        ),
        ("npx eslint .", Some("npx eslint --fix .")),
        ("ruff version", None),
        ("mypy .", None),
    ] {
        assert_eq!(fix_command(&words(line)), expected.map(words), "{line}");
    }
}

#[test]
fn type_checkers_and_lock_files_are_known_by_name() {
    let ids = ["mypy:a.py:arg-type", "tsc:a.ts:TS2322", "ruff:a.py:F401", "rustc:a.rs:E0308", "mypy"];
    assert_eq!(ids.map(is_type_diagnostic), [true, true, false, false, false]);
    let paths = ["a/Cargo.lock", "go.sum", "Gemfile.lock", "pnpm-lock.yaml", "src/lock.rs"];
    assert_eq!(paths.map(is_lock_file), [true, true, true, true, false]);
}
