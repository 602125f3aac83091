//! The suite that a project's files suggest, for a target that runs no tests.

use super::{Listing, is_cargo_workspace, quote, test_script};
use crate::Lookup;
use crate::paths::{file_name, join};

pub(super) fn from_files(commands: &[Vec<String>], read: Lookup<'_>, list: Listing<'_>) -> Option<String> {
    let has = |name: &str| read(name).is_some();
    let mentions = |name: &str, text: &str| read(name).is_some_and(|content| content.contains(text));
    let words = || commands.iter().flatten();
    let names_any = |programs: &[&str]| {
        words().any(|word| programs.iter().any(|program| file_name(word).starts_with(program)))
    };

    let rust = || {
        let mut suite = vec!["cargo".to_owned(), "test".to_owned()];
        suite.extend(is_cargo_workspace(read).then(|| "--workspace".to_owned()));
        suite.extend(
            commands
                .iter()
                .filter(|words| words.contains(&"cargo".to_owned()))
                .take(1)
                .flat_map(|words| features(words)),
        );
        has("Cargo.toml").then(|| quote(&suite, false))
    };
    let go = || has("go.mod").then(|| "go test ./...".to_owned());
    let node = || {
        let manifest = read("package.json")?;
        let manager = if has("pnpm-lock.yaml") || has("pnpm-workspace.yaml") {
            "pnpm"
        } else if has("yarn.lock") {
            "yarn"
        } else {
            "npm"
        };
        match (test_script(&manifest), manager) {
            (true, _) => Some(format!("{manager} test")),
            (false, "pnpm") if has("pnpm-workspace.yaml") => Some("pnpm -r --no-bail test".to_owned()),
            (false, "npm") if manifest.contains("\"workspaces\"") => {
                Some("npm test --workspaces --if-present".to_owned())
            }
            _ => None,
        }
    };
    let python = || {
        let named = words()
            .find(|word| file_name(word).starts_with("python"))
            .and_then(|word| shlex::try_quote(word).ok());
        let interpreter = named
            .unwrap_or_else(|| if has(".venv/pyvenv.cfg") { ".venv/bin/python" } else { "python3" }.into());
        let is_configured =
            ["pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"].into_iter().any(has)
                || ["pyproject.toml", "setup.cfg", "tox.ini"].iter().any(|name| mentions(name, "pytest"));
        if is_configured {
            Some(format!("{interpreter} -m pytest"))
        } else if has("manage.py") {
            Some(format!("{interpreter} manage.py test"))
        } else {
            let is_python = names_any(&["python", "mypy", "ruff"])
                || ["pyproject.toml", "setup.py", "requirements.txt", "tests/__init__.py"]
                    .into_iter()
                    .any(has);
            let runner = is_python.then(|| python_runner(read, list)).flatten()?;
            Some(format!("{interpreter} -m {runner}"))
        }
    };
    let make = || {
        let goal = ["test", "check"].into_iter().find(|goal| {
            read("Makefile")
                .is_some_and(|text| text.lines().any(|line| line.starts_with(&format!("{goal}:"))))
        });
        goal.map(|goal| format!("make {goal}"))
    };

    // In a project of several languages, the target's own comes first.
    let mut candidates: [(bool, &dyn Fn() -> Option<String>); 5] = [
        (names_any(&["cargo"]), &rust),
        (words().any(|word| word == "go"), &go),
        (names_any(&["npm", "npx", "pnpm", "yarn", "node", "tsc", "eslint"]), &node),
        (names_any(&["python", "mypy", "ruff"]), &python),
        (names_any(&["make"]), &make),
    ];
    candidates.sort_by_key(|(fits, _)| !fits);
    candidates.iter().find_map(|(_, suite)| suite())
}

/// The runner that a project's test files are written for, where no setting names one.
fn python_runner(read: Lookup<'_>, list: Listing<'_>) -> Option<String> {
    const SAMPLE: usize = 20;
    let by_content = ["tests", "test", ""].into_iter().find_map(|folder| {
        let names = list(folder).into_iter().filter(|name| name.starts_with("test") && name.ends_with(".py"));
        let texts: Vec<String> = names.take(SAMPLE).filter_map(|name| read(&join(folder, &name))).collect();
        let has_bare_test = |text: &String| text.lines().any(|line| line.starts_with("def test"));
        if texts.iter().any(|text| text.contains("import pytest") || has_bare_test(text)) {
            Some("pytest".to_owned())
        } else if !texts.iter().any(|text| text.contains("TestCase")) {
            None
        } else if folder.is_empty() || read(&join(folder, "__init__.py")).is_some() {
            Some("unittest".to_owned())
        } else {
            Some(format!("unittest discover -s {folder}"))
        }
    });
    by_content.or_else(|| read("tests/__init__.py").map(|_| "unittest".to_owned()))
}

/// The words by which a cargo command turns features on, and so adds code that there is to test.
fn features(words: &[String]) -> Vec<String> {
    let chooses = |(at, word): &(usize, &String)| {
        ["--features", "-F", "--all-features"].iter().any(|flag| word.starts_with(flag))
            || (*at > 0 && matches!(words[at - 1].as_str(), "--features" | "-F"))
    };
    let own = words.iter().take_while(|word| *word != "--");
    own.enumerate().filter(chooses).map(|(_, word)| word.clone()).collect()
}
