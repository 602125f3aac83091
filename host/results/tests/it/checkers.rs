//! tsc, mypy, ruff and eslint.

use mendgate_results::read_log;

use crate::project::{Project, repository};

fn names_in_log(project: &Project, command: &str) -> Vec<String> {
    let (report, _) = read_log(project.log(command).as_slice()).unwrap();
    assert!(report.complete, "{command}");
    report.tests.into_iter().map(|error| error.name).collect()
}

#[test]
fn tsc_paths_start_at_the_working_folder_in_any_package() {
    let project = Project::new(
        r#"
--- package.json
{"workspaces": ["packages/*"]}
--- packages/a/package.json
{"name": "a", "scripts": {"check": "tsc --pretty"}}
--- packages/a/tsconfig.json
{"compilerOptions": {"noEmit": true, "types": [], "lib": ["es5"], "skipLibCheck": true}}
--- packages/a/x.ts
const a: number = "a";
const b: number = "b";
"#,
    );
    let error = "tsc:packages/a/x.ts:TS2322: Type 'string' is not assignable to type 'number'.";
    let expected = format!("tsc: complete\nerror {error}\nerror {error} #2");
    project.run("npm run check --workspaces").shows(&expected).explains(
        error,
        "TS2322",
        "packages/a/x.ts:1",
        "Type",
    );
    project.run("tsc -p packages/a").shows(&expected);
    project.write("--- packages/a/x.ts\nconst a: number = (1;");
    project.run("tsc -p packages/a").is_incomplete();
    project.write("--- packages/a/x.ts\nconst a = 1;");
    project.run("npm run check --workspaces").shows("tsc: complete");
}

#[test]
fn typescript_7_is_read_through_its_script_and_from_what_it_prints() {
    let project = Project::new(
        "--- a/package.json\n{}\n--- a/tsconfig.json\n{\"compilerOptions\": {\"noEmit\": true, \"types\": []}}\n--- a/x.ts\nconst a: number = '';",
    );
    let modules = repository().join(".tools/typescript-7/node_modules").display().to_string();
    let expected =
        "tsc: complete\nerror tsc:a/x.ts:TS2322: Type 'string' is not assignable to type 'number'.";
    let script = format!("{modules}/.bin/tsc");
    project.run(&format!("env -C a {script}")).shows(expected);
    let native = std::fs::read_dir(format!("{modules}/@typescript")).unwrap().next().unwrap().unwrap().path();
    let ran = project.run(&format!("{}/lib/tsc -p a", native.display()));
    ran.shows(expected);
    assert_eq!(ran.report.unrecorded, ["tsc"]);
    project.write("--- a/x.ts\nconst a = 1;");
    project.run(&format!("{script} -p a")).shows("tsc: complete");
}

#[test]
fn what_eslint_is_told_to_suppress_is_no_result() {
    let project = Project::new(
        "--- eslint.config.js\nmodule.exports = [{ files: ['?.js'], rules: { 'no-undef': 'error' } }];\n--- a.js\nold;",
    );
    project.run("eslint --suppress-all").shows("eslint: complete");
    project.write("--- b.js\nfresh;");
    project.run("eslint").shows("eslint: complete\nerror eslint:b.js:no-undef: 'fresh' is not defined.");
}

#[test]
fn eslint_reports_under_any_formatter() {
    let project = Project::new(
        "--- eslint.config.js\nmodule.exports = [{ files: ['a.js'], rules: { 'no-undef': 'error', 'no-var': 'warn' } }];\n--- a.js\nvar a = b + b;",
    );
    let error = "eslint:a.js:no-undef: 'b' is not defined.";
    project.run("eslint -f json").shows(&format!("eslint: complete\nerror {error}\nerror {error} #2"));
    assert_eq!(names_in_log(&project, "eslint"), ["no-undef", "no-undef"]);
    project.write("--- a.js\nvar a = 1;");
    project.run("eslint").shows("eslint: complete");
    project
        .run("eslint --max-warnings 0")
        .shows("eslint: complete\nerror eslint:a.js:no-var: Unexpected var, use let or const instead.");
}

#[test]
fn mypy_ids_hold_no_line_numbers() {
    let source = "def f() -> None: ...\ndef f() -> None: ...\nsome_rather_long_name: dict[str, list[int]] = ('a', 'tuple', 'of', 'strings')";
    let project = Project::new(&format!("--- app/a.py\n{source}"));
    let expected = r#"
        mypy: complete
        error mypy:app/a.py:assignment: Incompatible types in assignment (expression has type "tuple[str, str, str, str]", variable has type "dict[str, list[int]]")
        error mypy:app/a.py:no-redef: Name "f" already defined on line N"#;
    project.run("mypy app").shows(expected);
    project.write(&format!("--- app/a.py\n\n\n{source}"));
    project
        .run("cd app && mypy --cache-dir ../.mypy_cache --pretty --show-column-numbers a.py")
        .shows(expected);
    project.write("--- app/a.py\ndef f(:");
    project.run("mypy app").is_incomplete();
    project.write("--- app/a.py\n");
    project.run("mypy app").shows("mypy: complete");
}

#[test]
fn ruff_reports_in_a_chain_with_tests() {
    let project = Project::new("--- test_a.py\nimport os\ndef test_a(): pass");
    let error = "error ruff:test_a.py:F401: `os` imported but unused";
    for format in ["full", "concise"] {
        project
            .run(&format!("ruff check --select F --output-format {format}"))
            .shows(&format!("ruff: complete\n{error}"));
    }
    project.run("ruff check --select F && pytest").shows(&format!("ruff: incomplete\n{error}"));
    project
        .run("pytest && ruff check --select F")
        .shows(&format!("pytest, ruff: complete\n{error}\npass test_a.py::test_a"));
    project
        .run("ruff format --check")
        .shows("ruff: complete\nerror ruff:test_a.py:unformatted: File would be reformatted");
    project.write("--- test_a.py\ndef test_a(): pass");
    project.run("echo 'a.py:1: UserWarning: old' && ruff check --select F").shows("ruff: complete");
    project.run("ruff check -q --select F && pytest").shows("pytest, ruff: complete\npass test_a.py::test_a");
}

#[test]
fn an_unknown_command_has_only_its_exit_code() {
    Project::new("").run("echo ok; echo 3 passed; exit 1").shows(": incomplete");
}

#[test]
fn a_narrowed_run_leaves_the_linter_out() {
    let project = Project::new(
        "--- eslint.config.js\nmodule.exports = [{ files: ['a.js'], rules: { 'no-undef': 'error' } }];\n--- a.js\n1;\n\
         --- a.test.js\nrequire('node:test')('adds', () => {});",
    );
    let command = "eslint && node --test";
    let whole = project.run(command);
    project.write("--- a.js\nunknown;");
    project.run(command).test("eslint:a.js:no-undef: 'unknown' is not defined.");
    project.run_only(command, &[whole.test("a.test.js::adds")]).test("a.test.js::adds");
}
