//! googletest binaries that a command starts itself. ctest's reader uses the same parts for those that it starts.
//!
//! A binary writes its report only at its end, so the text is needed to name a test that crashes. The report is
//! needed to tell the binary's own text from what a test printed.

mod reports;
mod transcript;

use mendgate_tools::shell_text;

pub(super) use self::reports::Reports;
pub(super) use self::transcript::Transcript;
use super::Runner;
use super::ctest::{built_program, may_run_native_tests};
use crate::TestResult;
use crate::inject::{Injection, fit_in_arguments};
use crate::run::Run;
use crate::text::{Left, Reader};

/// The ways to ask for a report of one's own, which takes the place of ours.
const OWN_REPORT: &[&str] = &["gtest_output", "GTEST_OUTPUT", "XML_OUTPUT_FILE"];

pub(super) struct Googletest;

impl Runner for Googletest {
    fn inject(&self, injection: &mut Injection<'_>) {
        let is_asked = |name: &&str| {
            (injection.request.env)(name).is_some()
                || injection.argv.iter().any(|word| word.contains(name))
                || injection.scripts_mention(name)
        };
        if may_run_native_tests(injection.steps) && !OWN_REPORT.iter().any(is_asked) {
            injection.set("GTEST_OUTPUT", &format!("xml:{}/{}/", injection.scratch, reports::FOLDER));
            injection.set("GTEST_SHARD_STATUS_FILE", &format!("{}/{}", injection.scratch, reports::STARTED));
        }
    }

    /// Only the binary that ends the command gets the filter. In a build, `gtest_discover_tests` would save the
    /// filtered list of tests, and later runs would go by it. A `--gtest_filter` of the user's wins.
    fn narrow(&self, only: &[TestResult], injection: &mut Injection<'_>) {
        let Some(last) = injection.steps.last().filter(|step| built_program(step, injection).is_some())
        else {
            return;
        };
        let is_case =
            |id: &&str| id.contains('.') && id.chars().all(|c| c.is_alphanumeric() || "_./".contains(c));
        let cases: Vec<&str> = only.iter().map(|test| test.id.as_str()).filter(is_case).collect();
        if cases.is_empty() || !fit_in_arguments(&cases) {
            return;
        }
        let filter = format!("GTEST_FILTER={}", cases.join(":"));
        let is_shell = shell_text(&injection.argv).is_some();
        if let Some(text) = injection.argv.last_mut().filter(|_| is_shell) {
            let starts_command =
                |at: &usize| text[..*at].trim_end().chars().last().is_none_or(|c| "&;".contains(c));
            if let Some(at) = text.rfind(&last.program).filter(starts_command) {
                text.insert_str(at, &format!("{filter} "));
            }
        } else if let Some(at) = injection.argv.iter().position(|word| *word == last.program) {
            injection.argv.splice(at..at, ["env".to_owned(), filter]);
        }
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::<TextReader>::default())
    }
}

#[derive(Default)]
struct TextReader {
    transcript: Transcript,
    reports: Reports,
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        self.transcript.line(line);
    }

    fn is_open(&self) -> bool {
        self.transcript.is_open()
    }

    fn read_left(&mut self, left: &Left<'_>) {
        if self.transcript.was_seen() {
            self.reports = Reports::read(left);
            self.transcript.add_unnamed(&self.reports);
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        vec![std::mem::take(&mut self.transcript).finish(&self.reports, true, false)]
    }
}
