//! The test runners, compilers and linters whose results can be read. Each has one file.
//!
//! To add one, give it a row in the table of tools in `mendgate-tools`, a file here, and a line in [`RUNNERS`].

mod bun;
mod cargo;
mod ctest;
mod deno;
mod eslint;
mod go;
mod googletest;
mod gradle;
mod jest;
mod maven;
mod minitest;
mod mocha;
mod mypy;
mod nextest;
mod node;
mod phpunit;
mod pytest;
mod rspec;
mod ruff;
mod rustc;
pub(crate) mod shared;
mod tap;
mod tsc;
mod unittest;
mod vitest;

use std::path::PathBuf;

use mendgate_tools::{Step, Tool};

use crate::inject::Injection;
use crate::paths::Root;
use crate::records::Records;
use crate::rerun::Checkout;
use crate::run::Run;
use crate::suite::{Options, Project, Suite};
use crate::text::Reader;
use crate::{Lookup, TestResult};

/// Where a project's files suggest several suites that fit the target equally well, the first here is chosen.
const RUNNERS: &[(Tool, &dyn Runner)] = &[
    (Tool::Rustc, &rustc::Rustc),
    (Tool::Clippy, &rustc::Clippy),
    (Tool::Nextest, &nextest::Nextest),
    (Tool::Cargo, &cargo::Cargo),
    (Tool::Go, &go::Go),
    (Tool::Tap, &tap::Tap),
    (Tool::Bun, &bun::Bun),
    (Tool::Deno, &deno::Deno),
    (Tool::Node, &node::Node),
    (Tool::Jest, &jest::Jest),
    (Tool::Vitest, &vitest::Vitest),
    (Tool::Mocha, &mocha::Mocha),
    (Tool::Pytest, &pytest::Pytest),
    (Tool::Unittest, &unittest::Unittest),
    (Tool::Maven, &maven::Maven),
    (Tool::Gradle, &gradle::Gradle),
    (Tool::Ctest, &ctest::Ctest),
    (Tool::Googletest, &googletest::Googletest),
    (Tool::Rspec, &rspec::Rspec),
    (Tool::Minitest, &minitest::Minitest),
    (Tool::Phpunit, &phpunit::Phpunit),
    (Tool::Tsc, &tsc::Tsc),
    (Tool::Mypy, &mypy::Mypy),
    (Tool::Ruff, &ruff::Ruff),
    (Tool::Eslint, &eslint::Eslint),
];

pub(crate) fn all() -> impl Iterator<Item = &'static dyn Runner> {
    RUNNERS.iter().map(|(_, runner)| *runner)
}

pub(crate) fn of(tool: Tool) -> &'static dyn Runner {
    RUNNERS.iter().find(|(known, _)| *known == tool).map_or(&Unlisted, |(_, runner)| *runner)
}

/// A tool with nothing of its own. Its results come from the JUnit files that it writes, or from its exit code.
struct Unlisted;

impl Runner for Unlisted {}

/// All that is particular to one tool. Each default is what a tool gets that has no such thing.
pub(crate) trait Runner {
    // Finding the suite.

    /// The suite that the project's files suggest, for a target that runs no tests.
    fn detect(&self, _project: &Project<'_>) -> Option<Suite> {
        None
    }

    /// The options to drop from a target, to widen it to the suite. `None` if it cannot be widened.
    fn options(&self) -> Option<Options> {
        None
    }

    /// The words to add to a widened `suite` so that it finds every test. `paths` are those that the target named.
    fn select_all(&self, _suite: &[String], _paths: &[&str], _read: Lookup<'_>) -> Vec<String> {
        Vec::new()
    }

    /// What the steps of `suite` leave untested and those of the other `gates` do too, with the remedy.
    fn gap(&self, _suite: &[Step], _gates: &[Step], _read: Lookup<'_>) -> Option<String> {
        None
    }

    // Before a run. These are called for every command, since a program that is not known may start any tool.

    /// Adds what makes the tool record its results, and run all of its tests afresh.
    fn inject(&self, _injection: &mut Injection<'_>) {}

    /// Makes the tool run little more than `only`, which is not empty and may hold other tools' tests.
    /// Reporters that read `settings.json` need nothing here: it lists the ids.
    fn narrow(&self, _only: &[TestResult], _injection: &mut Injection<'_>) {}

    // Reading the results.

    /// A new reader of what the tool prints.
    fn reader(&self) -> Option<Box<dyn Reader>> {
        None
    }

    /// Reads the file `name` of the scratch folder, which is `KIND.RANDOM`, if the tool's recorder writes that kind.
    /// Reporters that write `events` files need nothing here.
    fn read_record(&self, _kind: &str, _name: &str, _records: &mut Records<'_>) {}

    /// Reads the reports that the tool leaves in the project, among the files that the command wrote.
    fn read_written(&self, _written: &[(String, PathBuf)], _root: &Root) -> Option<Run> {
        None
    }

    /// Corrects the tool's run once all of its records are read.
    fn finish_record(&self, _run: &mut Run) {}

    /// Gives what the tool printed to the tool that started it, if there is one. `runs` holds every printed run.
    fn assign_printed(&self, _runs: &mut Vec<Run>, _steps: &[Step]) {}

    /// Takes from the tool's text what its record cannot hold. The rest of the text is not believed.
    fn supplement(&self, _record: &mut Run, _printed: Run) {}

    /// The compiler that the tool drives. Its errors keep the compiler's ids, whichever tool showed them.
    fn compiler(&self) -> Option<Tool> {
        None
    }

    /// The path from the working folder to a `file` that the tool printed when it was started in `folder`.
    fn locate(&self, root: &Root, folder: &str, file: &str) -> String {
        match self.compiler() {
            Some(compiler) => of(compiler).locate(root, folder, file),
            None => root.relative(folder, file),
        }
    }

    /// Whether [`Self::inject`] has the tool's results recorded, so that reading its text is worth a note.
    fn has_recorder(&self) -> bool {
        false
    }

    /// Whether the recorder gets in behind any wrapper, so that text with no record can only be what a test printed.
    fn is_always_recorded(&self) -> bool {
        false
    }

    /// A common format, such as TAP, that the tool prints. Until the tool's summary comes, its text passes for that.
    fn prints_format(&self) -> Option<Tool> {
        None
    }

    // From a saved log.

    /// The words of a command that runs `failures` again, which its reader found and which are not empty. `None` if
    /// one of them is not safe to name, or one command cannot select them all.
    fn rerun(&self, _failures: &[&TestResult], _checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        None
    }
}
