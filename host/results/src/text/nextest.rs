//! Reads cargo-nextest's status lines and summary.

use super::scan::{leading_number, take, tally};
use super::{Panics, Reader};
use crate::run::Run;
use crate::tool::Tool;
use crate::{Counts, Outcome, TestResult};

/// The width to which nextest aligns the word that starts each of its lines.
const LABEL_WIDTH: usize = 12;

pub(super) struct Nextest {
    run: Run,
    panics: Panics,
    is_running: bool,
}

impl Nextest {
    pub fn new() -> Self {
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

impl Reader for Nextest {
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
