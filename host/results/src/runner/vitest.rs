//! vitest.

use mendgate_tools::Tool;

use super::Runner;
use super::shared::javascript;
use crate::inject::{Injection, reporters};
use crate::rerun::Checkout;
use crate::run::Run;
use crate::suite::Options;
use crate::text::Reader;
use crate::text::scan::{explain_last, heading, number, take, tally};
use crate::{Outcome, TestResult};

pub(super) struct Vitest;

impl Runner for Vitest {
    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "-t --testNamePattern --bail --shard -p --project --tagsFilter",
            narrowing: "--changed",
            valued: "-c --config -r --root --dir --environment --pool --reporter --testTimeout --outputFile --mode \
                     --execArgv --vmMemoryLimit --maxWorkers --minWorkers --hookTimeout --retry --diff --exclude \
                     --slowTestThreshold --teardownTimeout --maxConcurrency --attachmentsDir --configLoader \
                     --browser --workspace --sequence --experimental --repeats --fsModuleCachePath .perFile .mode \
                     .provider .include .exclude .reportsDirectory .reporter .autoUpdate .lines .functions \
                     .branches .statements .ignoreClassMethods .processingConcurrency .customProviderModule \
                     .changed .htmlDir .name .detailsPanelPosition .connectTimeout .trace .locators .seed .hooks \
                     .setupFiles .count .delay .condition .aAnnotation .aIndicator .bAnnotation .bIndicator \
                     .commonIndicator .contextLines .emptyFirstOrLastLinePlaceholder .maxDepth .truncateThreshold \
                     .truncateAnnotation .checker .tsconfig .spawnTimeout .interval .timeout .print .limit .warn \
                     .danger .vcsProvider .port .host .json .junit",
            subcommands: "run",
            ..Options::default()
        })
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        javascript::inject(injection, reporters!["vitest.cjs"]);
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        javascript::rerun_files(Tool::Vitest, "vitest run", "", failures, checkout)
    }
}

/// Reads the failures and totals of vitest's default and verbose reporters.
struct TextReader {
    run: Run,
    in_failures: bool,
    after_files: bool,
}

impl TextReader {
    fn new() -> Self {
        Self { run: Run::new(Tool::Vitest), in_failures: false, after_files: false }
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        let after_files = std::mem::take(&mut self.after_files);
        if line.starts_with(" Test Files  ") {
            self.after_files = true;
            self.in_failures = false;
        } else if let Some(summary) = line.strip_prefix("      Tests  ").filter(|_| after_files) {
            let counts = tally(summary).unwrap_or_default();
            let planned = summary.strip_suffix(')').and_then(|rest| number(rest.rsplit_once('(')?.1));
            self.run.cut_short |= planned.is_some_and(|planned| planned != counts.total());
            self.run.end(counts);
        } else if heading(line, '⎯').is_some_and(|title| title.starts_with("Failed ")) {
            self.in_failures = true;
        } else if !self.in_failures {
        } else if let Some(title) = line.strip_prefix(" FAIL  ") {
            let result = match title.split_once(" > ") {
                Some((file, path)) => {
                    let name = path.rsplit(" > ").next().unwrap_or(path);
                    TestResult::test(format!("{file}::{path}"), name, Outcome::Failed).in_file(file)
                }
                None => {
                    let file = title.split_once(" [ ").map_or(title, |(file, _)| file);
                    TestResult::build(file, "").in_file(file)
                }
            };
            self.run.push(result);
        } else {
            explain_last(&mut self.run, line);
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        vec![take(&mut self.run)]
    }
}
