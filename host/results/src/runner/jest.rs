//! jest.

use mendgate_tools::Tool;

use super::Runner;
use super::shared::javascript;
use crate::inject::{Injection, reporters};
use crate::rerun::Checkout;
use crate::run::Run;
use crate::suite::Options;
use crate::text::Reader;
use crate::text::scan::{explain_last, take, tally, without_duration};
use crate::{Outcome, TestResult};

pub(super) struct Jest;

impl Runner for Jest {
    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "-t --testNamePattern --testPathPattern --testPathPatterns --shard --changedSince \
                        --selectProjects",
            narrowing: "-b --bail -o --onlyChanged -f --onlyFailures --runTestsByPath --findRelatedTests",
            valued: "-c --config --rootDir --env -w --maxWorkers --testTimeout --projects --cacheDirectory \
                     --collectCoverageFrom --coverageDirectory --coveragePathIgnorePatterns --coverageProvider \
                     --coverageReporters --coverageThreshold --filter --globalSetup --globalTeardown --globals \
                     --haste --ignoreProjects --maxConcurrency --moduleDirectories --moduleFileExtensions \
                     --moduleNameMapper --modulePathIgnorePatterns --modulePaths --notifyMode \
                     --openHandlesTimeout --outputFile --preset --prettierPath --reporters --resolver --roots \
                     --runner --seed --setupFiles --setupFilesAfterEnv --snapshotSerializers --testEnvironment \
                     --testEnvironmentOptions --testFailureExitCode --testMatch --testPathIgnorePatterns \
                     --testRegex --testResultsProcessor --testRunner --testSequencer --transform \
                     --transformIgnorePatterns --unmockedModulePathPatterns --watchPathIgnorePatterns \
                     --workerGracefulExitTimeout --workerIdleMemoryLimit",
            ..Options::default()
        })
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        javascript::inject(injection, reporters!["jest.cjs"]);
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        javascript::rerun_files(Tool::Jest, "jest", "--runTestsByPath", failures, checkout)
    }
}

/// Reads the failures and totals of jest's default reporter.
struct TextReader {
    run: Run,
    /// The file whose failures are being shown.
    file: Option<String>,
    after_suites: bool,
}

impl TextReader {
    fn new() -> Self {
        Self { run: Run::new(Tool::Jest), file: None, after_suites: false }
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        let after_suites = std::mem::take(&mut self.after_suites);
        if let Some(suites) = line.strip_prefix("Test Suites: ") {
            // `1 of 3 total` when it bailed.
            self.run.cut_short |= suites.contains(" of ") && !suites.contains("skipped");
            self.after_suites = true;
            self.file = None;
        } else if let Some(counts) = line.strip_prefix("Tests: ").filter(|_| after_suites).and_then(tally) {
            self.run.end(counts);
        } else if let Some(rest) = line.strip_prefix("FAIL ").or_else(|| line.strip_prefix(" FAIL  ")) {
            self.file = without_duration(rest)
                .rsplit(' ')
                .next()
                .map(|file| file.trim_start_matches("./").to_owned());
        } else if line.starts_with("PASS ") || line.starts_with(" PASS  ") {
            self.file = None;
        } else if let Some(file) = &self.file {
            match line.strip_prefix("  ● ") {
                Some("Console") => {}
                Some("Test suite failed to run") => {
                    self.run.push(TestResult::build(file, "").in_file(file));
                }
                Some(title) => {
                    let (id, name) =
                        (format!("{file}::{}", title.replace(" › ", " > ")), title.rsplit(" › ").next());
                    self.run.push(TestResult::test(id, name.unwrap_or(title), Outcome::Failed).in_file(file));
                }
                None if line.starts_with("    ") => explain_last(&mut self.run, line),
                None => {}
            }
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        vec![take(&mut self.run)]
    }
}
