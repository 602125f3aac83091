//! What pytest and unittest share: the interpreter, and the way into it.

use mendgate_tools::Tool;

use crate::inject::{Injection, Reporter, reporters};
use crate::paths::{file_name, join};
use crate::suite::{Project, Suite};

const PROGRAMS: [&str; 3] = ["python", "mypy", "ruff"];
/// How many test files of a folder are read to tell their runner.
const SAMPLE: usize = 20;

/// A suite that gives `arguments` to the target's interpreter, or else to the project's.
pub(crate) fn suite(project: &Project<'_>, arguments: &str) -> Suite {
    let named = project.target_words().find(|word| file_name(word).starts_with("python"));
    let usual = if project.has(".venv/pyvenv.cfg") { ".venv/bin/python" } else { "python3" };
    let interpreter = named.and_then(|word| shlex::try_quote(word).ok()).unwrap_or(usual.into());
    Suite { command: format!("{interpreter} {arguments}"), fits_target: is_wanted(project) }
}

fn is_wanted(project: &Project<'_>) -> bool {
    project.target_names(&PROGRAMS) || project.concerns(&["py", "pyi"])
}

/// Where a project's tests are, and what they are written for.
pub(crate) struct TestFiles {
    pub folder: &'static str,
    pub need_pytest: bool,
}

/// What the test files themselves show, for a project whose settings name no runner.
pub(crate) fn test_files(project: &Project<'_>) -> Option<TestFiles> {
    let marks = ["pyproject.toml", "setup.py", "requirements.txt", "tests/__init__.py"];
    if !is_wanted(project) && !marks.iter().any(|name| project.has(name)) {
        return None;
    }
    let by_content = ["tests", "test", ""].into_iter().find_map(|folder| {
        let names = (project.list)(folder).into_iter();
        let names = names.filter(|name| name.starts_with("test") && name.ends_with(".py")).take(SAMPLE);
        let texts: Vec<String> = names.filter_map(|name| (project.read)(&join(folder, &name))).collect();
        let has_bare_test = |text: &String| text.lines().any(|line| line.starts_with("def test"));
        let need_pytest = texts.iter().any(|text| text.contains("import pytest") || has_bare_test(text));
        let has_tests = need_pytest || texts.iter().any(|text| text.contains("TestCase"));
        has_tests.then_some(TestFiles { folder, need_pytest })
    });
    by_content
        .or(project.has("tests/__init__.py").then_some(TestFiles { folder: "tests", need_pytest: false }))
}

/// Has every Python process load `sitecustomize.py`, which attaches the `own` reporters when `tool` starts.
pub(crate) fn inject(injection: &mut Injection<'_>, tool: Tool, own: &[Reporter]) {
    injection.add_reporters(own);
    injection.add_reporters(reporters![
        "sitecustomize.py",
        "mendgate_channel.py",
        "mendgate_offline.py",
        "mendgate_wrappers.py",
        "python.sh"
    ]);
    let scratch = injection.scratch;
    injection.prepend_even_if_assigned("PYTHONPATH", scratch.to_owned());
    let had_path = (injection.request.env)("PYTHONPATH").is_some_and(|value| !value.is_empty());
    injection.settings.insert("had_pythonpath".to_owned(), had_path.into());
    super::uv::keep_offline(injection);

    // A script that sets the variable drops our folder from it, so a stand-in for the program puts it back.
    let steps = injection.steps.iter().filter(|step| step.tool == Some(tool));
    let is_name = |program: &&str| {
        program.starts_with(char::is_alphabetic)
            && program.chars().all(|c| c.is_alphanumeric() || ".-".contains(c))
    };
    let programs: Vec<&str> = steps.map(|step| step.program.as_str()).filter(is_name).collect();
    if !programs.is_empty() && injection.scripts_mention("PYTHONPATH") {
        for program in programs {
            injection.stand_in(program, format!("{scratch}/python.sh {program}"));
        }
    }
}
