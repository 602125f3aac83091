//! Gradle. An init script makes its test tasks run, and records their results.

use mendgate_tools::Tool;

use super::Runner;
use super::shared::java::{self, BuildTool};
use crate::inject::{Injection, reporters};
use crate::paths::join;
use crate::rerun::each_once;
use crate::run::Run;
use crate::suite::{Options, Project, Suite, above, has_word};
use crate::text::Reader;
use crate::text::scan::{leading_number, take, tally};
use crate::{Counts, Lookup, TestResult};

const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
const GRADLE: BuildTool = BuildTool {
    tool: Tool::Gradle,
    program: "gradle",
    files: &["build.gradle", "build.gradle.kts", SETTINGS[0], SETTINGS[1]],
};

pub(super) struct Gradle;

impl Runner for Gradle {
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        GRADLE.detect(project)
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            respell: Some(respell),
            selecting: "--tests",
            narrowing: "--fail-fast --rerun",
            valued: "-p -b --build-file -c --settings-file -I --init-script -g --gradle-user-home \
                     -x --exclude-task --console --warning-mode --max-workers \
                     --include-build --project-cache-dir --priority -F --dependency-verification",
            ..Options::default()
        })
    }

    /// `tasks` are the target's. Without its project's path, a task runs in every project below the folder.
    fn select_all(&self, suite: &[String], tasks: &[&str], read: Lookup<'_>) -> Vec<String> {
        let top = above().find(|folder| SETTINGS.iter().any(|file| read(&join(folder, file)).is_some()));
        let top = top.filter(|folder| !folder.is_empty() && !has_word(suite, &["-p"]));
        let mut tasks: Vec<&str> = tasks.iter().filter_map(|task| task.rsplit(':').next()).collect();
        if !tasks.iter().any(|task| matches!(*task, "test" | "check" | "build")) {
            tasks.push("test");
        }
        let top = top.into_iter().flat_map(|folder| ["-p".to_owned(), folder]);
        top.chain(each_once(tasks.into_iter().map(str::to_owned))).collect()
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        if GRADLE.start_through("gradle.sh", injection) {
            injection.add_reporters(reporters!["gradle.sh", "init.gradle"]);
            // For a wrapper that a script starts by its path, and so without the init script.
            let off =
                ["daemon", "caching", "configuration-cache"].map(|name| format!("-Dorg.gradle.{name}=false"));
            injection.prepend_even_if_assigned("GRADLE_OPTS", off.join(" "));
        }
    }

    fn narrow(&self, only: &[TestResult], injection: &mut Injection<'_>) {
        injection.settings.insert("java_classes".to_owned(), java::classes(only).into());
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader { run: Run::new(Tool::Gradle), compiler_failed: false }))
    }

    fn supplement(&self, record: &mut Run, printed: Run) {
        java::supplement(record, printed);
    }
}

/// Drops the properties that select tests, and leads `-p` to the top of the build.
fn respell(words: &[String], read: Lookup<'_>) -> Vec<String> {
    let options = [("-D", "--system-prop"), ("-P", "--project-prop"), ("-p", "--project-dir")];
    java::rewrite_options(words, &options, |option, value| {
        if option != "-p" {
            return java::unless_selecting(option, value);
        }
        let is_top = |folder: &&str| SETTINGS.iter().any(|file| read(&join(folder, file)).is_some());
        let top = java::upwards(value).find(is_top).unwrap_or(value);
        vec![option.to_owned(), if top.is_empty() { "." } else { top }.to_owned()]
    })
}

/// Reads what Gradle prints: compile errors, and the totals of a task whose tests failed.
struct TextReader {
    run: Run,
    /// Without this, javac's errors are some other tool's.
    compiler_failed: bool,
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        java::read_compile_error(line, &mut self.run);
        if let Some(task) = line.strip_prefix("Execution failed for task ':") {
            self.compiler_failed |= task.contains("compile");
        } else if let Some((all, rest)) = leading_number(line)
            && let Some(rest) =
                rest.strip_prefix("tests completed, ").or(rest.strip_prefix("test completed, "))
            && let Some(counts) = tally(rest)
        {
            self.run.end(Counts { passed: all.saturating_sub(counts.total()), ..counts });
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        let mut run = take(&mut self.run);
        run.results.retain(|_| self.compiler_failed);
        run.cut_short |= !run.results.is_empty();
        vec![run]
    }
}
