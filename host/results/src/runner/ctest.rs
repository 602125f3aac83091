//! ctest, and the builds that come before it.
//!
//! CMake's `test` target starts ctest by its full path, so no option can be added there. Outcomes come from what
//! ctest prints, where a test that passes has no voice, and the cases inside a test from ctest's log.

mod build_errors;
mod log;
mod suite;
mod text;

use mendgate_tools::{BuildRole, Step, Tool, shell_text};

use super::Runner;
use crate::TestResult;
use crate::inject::{Injection, reporters};
use crate::paths::{file_name, join};
use crate::suite::{Project, Suite, above, quote};
use crate::text::Reader;

/// Stands between a test's name and that of a googletest case inside it.
const CASE_SEPARATOR: &str = "::";
/// ctest refuses a pattern that compiles to more than 32 kB.
const MAX_PATTERN_BYTES: usize = 10_000;

pub(super) struct Ctest;

impl Runner for Ctest {
    /// Also widens a target, since a suite needs the target's steps that configure and build.
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        suite::detect(project)
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        if !may_run_native_tests(injection.steps) {
            return;
        }
        injection.add_reporters(reporters!["cmake-build.sh", "ctest.sh"]);
        if (injection.request.env)("CTEST_OUTPUT_ON_FAILURE").is_none() {
            injection.set("CTEST_OUTPUT_ON_FAILURE", "1");
        }
        if injection.steps.iter().any(|step| step.tool == Some(Tool::Ctest)) {
            injection.stand_in("ctest", format!("{}/ctest.sh", injection.scratch));
        }
        injection.tell_scripts("working_folder", &injection.request.cwd.to_string_lossy());
        let first = [missing_builds(injection), ageing(injection)].concat();
        run_first(&first, &mut injection.argv);
    }

    fn narrow(&self, only: &[TestResult], injection: &mut Injection<'_>) {
        // A test's own name may hold the separator or end like a repeat's number, so every reading is asked for.
        let tests = only.iter().flat_map(|test| [test.id.as_str(), before_last(&test.id, CASE_SEPARATOR)]);
        let mut names: Vec<String> = tests.flat_map(|id| [id, before_last(id, " #")]).map(literal).collect();
        names.sort();
        names.dedup();
        let pattern = format!("^({})$", names.join("|"));
        if pattern.len() <= MAX_PATTERN_BYTES {
            injection.tell_scripts("ctest_tests", &pattern);
        }
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::<text::TextReader>::default())
    }
}

/// Whether a step is ctest, or a program that is not known.
pub(super) fn may_run_native_tests(steps: &[Step]) -> bool {
    steps.iter().any(|step| matches!(step.tool, None | Some(Tool::Ctest)))
}

/// The commands that have tests run on the tree's own code, where the command does not configure and build it all.
fn missing_builds(injection: &mut Injection<'_>) -> Vec<String> {
    let builds = |step: &Step| matches!(step.build_role, Some(BuildRole::Builds | BuildRole::BuildsAndTests));
    let configures = |step: &Step| step.build_role == Some(BuildRole::Configures);
    let uses_cmake =
        above().any(|folder| (injection.request.read)(&join(&folder, "CMakeLists.txt")).is_some());
    let (steps, mut commands) = (injection.steps, Vec::new());
    for (at, step) in steps.iter().enumerate() {
        let need = match (steps[..at].iter().any(builds), steps[..at].iter().any(configures)) {
            (true, true) => break,
            (true, false) => "configure",
            (false, _) => "build",
        };
        let folder = match &step.build_role {
            // Only the stand-in can tell which folder a preset or a variable names. The first ctest needs the most.
            _ if step.tool == Some(Tool::Ctest) && file_name(&step.program) == step.program => {
                if !steps[..at].iter().any(|earlier| earlier.tool == step.tool) {
                    injection.tell_scripts("ctest_needs", need);
                }
                continue;
            }
            Some(BuildRole::Tests(folder)) => argument(folder),
            Some(BuildRole::Runs(folder)) if built_program(step, injection).is_some() => argument(folder),
            // The binary that a build leads to may lie outside the project.
            Some(BuildRole::Runs(folder)) if need == "configure" && at + 1 == steps.len() => argument(folder),
            // A wrapper or a script may start any binary of any build.
            None | Some(BuildRole::Runs(_))
                if matches!(step.tool, None | Some(Tool::Ctest)) && !steps[at..].iter().any(builds) =>
            {
                String::new()
            }
            _ => continue,
        };
        commands.push(format!("sh {}/cmake-build.sh {need} {folder}", injection.scratch));
    }
    commands.sort();
    commands.dedup();
    if uses_cmake { commands } else { Vec::new() }
}

/// A rule that builds a program and ends with `./$@` is up to date after one run, even one that failed, and then
/// passes with nothing run. These commands make such programs look old.
fn ageing(injection: &Injection<'_>) -> Vec<String> {
    if !injection.scripts_mention("./$@") {
        return Vec::new();
    }
    let programs = injection.steps.iter().filter_map(|step| built_program(step, injection));
    programs.map(|path| format!("touch -c -t 200001010000 {}", argument(&path))).collect()
}

fn argument(path: &str) -> String {
    // A relative path must not pass for an option.
    quote(&[if path.starts_with('/') { path.to_owned() } else { format!("./{path}") }], false)
}

/// Has `commands` run before the user's, which does not start if one of them fails.
fn run_first(commands: &[String], argv: &mut Vec<String>) {
    let first: String = commands.iter().flat_map(|command| [command, " || exit; "]).collect();
    let is_shell = shell_text(argv).is_some();
    match argv.last_mut() {
        _ if first.is_empty() => {}
        Some(text) if is_shell => text.insert_str(0, &first),
        _ => drop(argv.splice(..0, ["sh", "-c", &format!("{first}exec \"$@\""), "sh"].map(Into::into))),
    }
}

/// The path of a step's program, if it lies in the project and is none of its own files, as what a build makes does.
pub(super) fn built_program(step: &Step, injection: &Injection<'_>) -> Option<String> {
    let Some(BuildRole::Runs(folder)) = step.build_role.as_ref().filter(|_| step.tool.is_none()) else {
        return None;
    };
    let is_made = |path: &String| (injection.request.read)(path).is_none_or(|text| text.contains('\0'));
    Some(join(folder, file_name(&step.program))).filter(|path| !path.starts_with('/')).filter(is_made)
}

fn before_last<'a>(text: &'a str, separator: &str) -> &'a str {
    text.rsplit_once(separator).map_or(text, |(before, _)| before)
}

/// A pattern of ctest's that matches `name` alone.
fn literal(name: &str) -> String {
    name.chars().flat_map(|c| "^$.[]()|?+*\\".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
