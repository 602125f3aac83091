//! cargo-nextest. Its tests are recorded by what `cargo.rs` injects.

use std::collections::{HashMap, HashSet};

use mendgate_tools::{Step, Tool};

use super::Runner;
use super::shared::panics::Panics;
use super::shared::rust;
use crate::inject::Injection;
use crate::rerun::{Checkout, command, each_once, identifiers};
use crate::run::Run;
use crate::suite::Options;
use crate::text::Reader;
use crate::text::scan::{leading_number, take, tally};
use crate::{Counts, Kind, Lookup, Outcome, TestResult};

/// The width to which nextest aligns the word that starts each of its lines.
const LABEL_WIDTH: usize = 12;

pub(super) struct Nextest;

impl Runner for Nextest {
    fn options(&self) -> Option<Options> {
        Some(rust::options())
    }

    fn select_all(&self, suite: &[String], _paths: &[&str], read: Lookup<'_>) -> Vec<String> {
        rust::select_all(suite, read)
    }

    fn gap(&self, suite: &[Step], gates: &[Step], _read: Lookup<'_>) -> Option<String> {
        let runs = |steps: &[Step], tool| steps.iter().any(|step| step.tool == Some(tool));
        (runs(suite, Tool::Nextest) && !runs(suite, Tool::Cargo) && !runs(gates, Tool::Cargo)).then(|| {
            "nextest runs no doctests, so a regression in one would not show; `--gate 'cargo test --doc'` runs them"
                .to_owned()
        })
    }

    fn narrow(&self, only: &[TestResult], injection: &mut Injection<'_>) {
        let paths = rust::test_paths(only).unwrap_or_default();
        // nextest fails when its filter leaves no test, as it would if the tests belong to another step.
        if injection.steps.len() == 1 && !paths.is_empty() {
            let filters: Vec<String> = paths.iter().map(|path| format!("test(={path})")).collect();
            injection.tell_scripts("nextest_filter", &filters.join("|"));
        }
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        let filter =
            |test: &&TestResult| Some(format!("test(={})", identifiers(test.id.split_once(' ')?.1, "::")?));
        let filters = each_once(failures.iter().map(filter).collect::<Option<Vec<_>>>()?);
        Some(command(
            &format!("{} -E", rust::in_workspace("cargo nextest run", checkout)),
            [filters.join("|")],
        ))
    }

    /// nextest lists the ignored tests even when it goes on to run them.
    fn finish_record(&self, run: &mut Run) {
        let ran: HashSet<String> = run
            .results
            .iter()
            .filter(|test| test.outcome != Outcome::Skipped)
            .map(|test| test.id.clone())
            .collect();
        run.results.retain(|test| test.outcome != Outcome::Skipped || !ran.contains(&test.id));
    }

    /// Only the text has nextest's end, its messages, and the errors that kept it from starting.
    fn supplement(&self, record: &mut Run, printed: Run) {
        record.cut_short |= printed.cut_short;
        record.ends += printed.ends;
        let (errors, tests): (Vec<_>, Vec<_>) =
            printed.results.into_iter().partition(|result| result.kind == Kind::Build);
        explain_failures(record, &tests);
        for error in errors {
            record.push(error);
        }
    }

    fn compiler(&self) -> Option<Tool> {
        Some(Tool::Rustc)
    }
}

/// Copies messages from the failures that nextest printed to those that were recorded.
fn explain_failures(record: &mut Run, printed: &[TestResult]) {
    let failures = printed.iter().filter(|test| test.failed() && !test.message.is_empty());
    let by_path: HashMap<&str, &TestResult> =
        failures.filter_map(|test| Some((test.id.rsplit_once(' ')?.1, test))).collect();
    for test in record.results.iter_mut().filter(|test| test.failed()) {
        if let Some(told) = test.id.split_once(".rs::").and_then(|(_, path)| by_path.get(path)) {
            test.message.clone_from(&told.message);
            test.line = told.line.filter(|_| told.file == test.file);
        }
    }
}

/// Reads cargo-nextest's status lines and summary.
struct TextReader {
    run: Run,
    panics: Panics,
    is_running: bool,
}

impl TextReader {
    fn new() -> Self {
        Self { run: Run::new(Tool::Nextest), panics: Panics::default(), is_running: false }
    }

    /// Reads `FAIL [   0.015s] (1/2) binary path::name`.
    fn status(&mut self, label: &str, rest: &str) -> Option<()> {
        let outcome = match label.rsplit(' ').next()? {
            "PASS" | "LEAK" => Outcome::Passed,
            "SKIP" => Outcome::Skipped,
            "FAIL" | "TIMEOUT" | "TMT" | "ABORT" | "XFAIL" | "LEAK-FAIL" | "FL+LK" => Outcome::Failed,
            word if word.starts_with("SIG") => Outcome::Failed,
            _ => return None,
        };
        let (_, test) = rest.strip_prefix('[')?.split_once("] ")?;
        let test =
            test.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(test, |(_, test)| test);
        let (binary, path) = test.trim_start().split_once(' ')?;
        let path = path.trim_start();
        self.run.names_passes |= outcome == Outcome::Passed;
        let test = TestResult::test(format!("{binary} {path}"), path.rsplit("::").next()?, outcome);
        self.run.push(test.saying(&format!("nextest reported {label}")));
        Some(())
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        let own = line
            .split_at_checked(LABEL_WIDTH)
            .and_then(|(label, rest)| Some((label.trim_start(), rest.strip_prefix(' ')?)));
        match own {
            Some(("Starting", rest)) if leading_number(rest).is_some() && rest.contains(" across ") => {
                self.is_running = true
            }
            Some(("Summary", rest)) => {
                let Some((ran, counts)) =
                    rest.split_once("] ").and_then(|(_, rest)| rest.split_once(" run: "))
                else {
                    return;
                };
                // `2/5 tests run` when it stopped early.
                self.run.cut_short |= ran.contains('/');
                self.run.end(tally(counts).unwrap_or_default());
                self.is_running = false;
            }
            Some((label, rest)) if self.is_running && self.status(label, rest).is_some() => {}
            _ if self.is_running => self.panics.line(line.strip_prefix("    ").unwrap_or(line)),
            _ => {}
        }
    }

    fn is_open(&self) -> bool {
        self.is_running
    }

    fn finish(&mut self) -> Vec<Run> {
        self.run.cut_short |= self.is_running;
        let named = Counts::of(&self.run.results);
        self.run.names_passes = self.run.counts.is_none_or(|counts| named.passed >= counts.passed);
        for test in self.run.results.iter_mut().filter(|test| test.failed()) {
            let path = test.id.rsplit(' ').next().unwrap_or_default().to_owned();
            self.panics.explain(&path, test);
        }
        vec![take(&mut self.run)]
    }
}
