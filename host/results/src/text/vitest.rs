//! Reads the failures and totals of vitest's default and verbose reporters.

use super::Reader;
use super::scan::{explain_last, heading, number, take, tally};
use crate::run::Run;
use crate::tool::Tool;
use crate::{Outcome, TestResult};

pub(super) struct Vitest {
    run: Run,
    in_failures: bool,
    after_files: bool,
}

impl Vitest {
    pub fn new() -> Self {
        Self { run: Run::new(Tool::Vitest), in_failures: false, after_files: false }
    }
}

impl Reader for Vitest {
    fn line(&mut self, line: &str) {
        let after_files = std::mem::take(&mut self.after_files);
        if line.starts_with(" Test Files  ") {
            (self.after_files, self.in_failures) = (true, false);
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
