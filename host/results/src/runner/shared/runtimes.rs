//! What bun and deno share. Both are read from their text: their JUnit files leave out the files that do not load.

use mendgate_tools::{Step, Tool};

use super::javascript;
use crate::inject::{Injection, reporters};
use crate::paths::join;
use crate::run::Run;
use crate::suite::{Project, Suite};
use crate::{Counts, Kind, Outcome};

/// `own_files` are those by which a project shows that it uses `program`.
pub(crate) fn is_used(project: &Project<'_>, program: &str, own_files: &[&str]) -> bool {
    project.target_words().any(|word| word == program)
        || (project.list)("").iter().any(|name| own_files.contains(&name.as_str()))
}

pub(crate) fn suite(project: &Project<'_>, program: &str, arguments: &str) -> Suite {
    let is_named = project.target_words().any(|word| word == program);
    let fits_target =
        is_named || project.target_names(&["bunx", "tsc", "eslint"]) || project.concerns(javascript::ENDINGS);
    Suite { command: format!("{program} {arguments}"), fits_target }
}

pub(crate) fn has_test_script(project: &Project<'_>) -> bool {
    (project.read)("package.json").is_some_and(|text| javascript::has_test_script(&text))
}

/// Whether one of the usual folders holds a file with a test's name.
pub(crate) fn has_test_files(project: &Project<'_>) -> bool {
    let is_test = |name: String| {
        name.rsplit_once('.').is_some_and(|(stem, ending)| {
            javascript::ENDINGS.contains(&ending)
                && matches!(stem.rsplit(['.', '_']).next(), Some("test" | "spec"))
        })
    };
    ["", "test", "tests", "src", "lib", "__tests__", "src/__tests__"]
        .into_iter()
        .flat_map(project.list)
        .any(is_test)
}

/// Only a command that is known to run `tool` gets the stand-in, which would pass for an installed `program`.
pub(crate) fn inject(injection: &mut Injection<'_>, tool: Tool, program: &str) {
    if injection.steps.iter().any(|step| step.tool == Some(tool)) {
        injection.add_reporters(reporters!["unwatched.sh"]);
        injection.stand_in(program, format!("{}/unwatched.sh {program}", injection.scratch));
    }
}

/// A run that is taken to name the tests that pass, until its summary shows otherwise.
pub(crate) fn begin(tool: Tool) -> Run {
    let mut run = Run::new(tool);
    run.names_passes = true;
    run
}

/// Ends a run whose summary gave `counts`, and which named `passes` of its passing tests. If the two disagree,
/// then a test printed something like a result, or an option hid some.
pub(crate) fn end(run: &mut Run, passes: u64, counts: Counts) {
    run.names_passes = passes > 0 || counts.passed == 0;
    run.cut_short |= passes != counts.passed;
    let failures = run.results.iter().filter(|result| result.outcome == Outcome::Failed).count();
    run.cut_short |= (failures as u64) < counts.failed;
    run.end(counts);
}

/// Numbers the tests that share a title. A file's errors keep one id between them.
pub(crate) fn number_tests(run: &mut Run) {
    let builds: Vec<_> = run.results.extract_if(.., |result| result.kind == Kind::Build).collect();
    run.number_repeats();
    run.results.extend(builds);
}

/// Makes ids start at the working folder, where all the steps that run `tool` share one folder.
pub(crate) fn identify(runs: &mut [Run], steps: &[Step], tool: Tool) {
    let mut folders = steps.iter().filter(|step| step.tool == Some(tool)).map(|step| step.folder.as_str());
    let Some(folder) = folders.next().filter(|first| folders.all(|other| other == *first)) else { return };
    for result in runs.iter_mut().filter(|run| run.tool == tool).flat_map(|run| &mut run.results) {
        if let Some((file, rest)) =
            result.file.as_ref().and_then(|file| Some((file, result.id.strip_prefix(file)?)))
        {
            result.id = format!("{}{rest}", join(folder, file));
        }
        if result.kind == Kind::Build {
            result.name.clone_from(&result.id);
        }
    }
}
