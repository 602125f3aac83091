//! Reads what googletest binaries print.

use std::collections::{HashMap, HashSet};

use mendgate_tools::Tool;

use super::Reports;
use crate::records::UNFINISHED;
use crate::run::Run;
use crate::text::scan::{leading_number, place};
use crate::{Counts, Outcome, TestResult};

const RULE: &str = "[==========] ";
/// The length of that, and of each other mark.
const MARK_BYTES: usize = RULE.len();
const MAX_DETAIL_BYTES: usize = 1000;
const UNREPORTED: &str = "it was printed as passing, but its binary ended without reporting it";

pub(crate) struct Transcript {
    run: Run,
    /// Each case's place among the results.
    places: HashMap<String, usize>,
    /// The cases that have started and not ended. Another binary may have started since.
    unfinished: HashSet<usize>,
    /// The case that output belongs to.
    current: Option<usize>,
    /// The place and the text of the failure that is being printed.
    failure: Option<(String, String)>,
    /// How many cases the open binary has yet to start. `None` between binaries.
    due: Option<u64>,
    /// Whether a binary ended that had not been seen to start, as under `--gtest_brief`.
    is_brief: bool,
}

impl Default for Transcript {
    fn default() -> Self {
        let (places, unfinished, current, failure, due, is_brief) = Default::default();
        Self { run: Run::new(Tool::Googletest), places, unfinished, current, failure, due, is_brief }
    }
}

impl Transcript {
    pub fn is_open(&self) -> bool {
        self.due.is_some()
    }

    pub fn was_seen(&self) -> bool {
        self.is_open() || self.run.was_seen()
    }

    pub fn line(&mut self, line: &str) {
        // Output that lacks a line end runs into the next mark.
        let marks = memchr::memrchr_iter(b'[', line.as_bytes())
            .filter_map(|at| line[at..].split_at_checked(MARK_BYTES));
        for (mark, rest) in marks.filter(|(mark, _)| mark.ends_with("] ")) {
            if self.mark(mark, rest) {
                return;
            }
        }
        if let Some(at) = line.strip_suffix(": Failure").filter(|_| self.current.is_some()) {
            self.end_failure();
            self.failure = Some((at.to_owned(), String::new()));
        } else if let Some((_, text)) =
            self.failure.as_mut().filter(|(_, text)| text.len() < MAX_DETAIL_BYTES)
        {
            text.extend([line, "\n"]);
        }
    }

    /// Says whether `mark` is one of googletest's.
    fn mark(&mut self, mark: &str, rest: &str) -> bool {
        let id = rest.split([' ', ',']).next().unwrap_or_default();
        match mark {
            RULE => self.rule(rest),
            "[  FAILED  ] "
                if rest.ends_with(": SetUpTestSuite or TearDownTestSuite") && self.run.ends > 0 =>
            {
                let suite = id.trim_end_matches(':');
                self.run.push(TestResult::build(suite, "SetUpTestSuite or TearDownTestSuite failed"));
            }
            "[ RUN      ] " if self.is_open() && self.current.is_none() => {
                self.run.cut_short |= self.due == Some(0);
                self.due = self.due.map(|due| due.saturating_sub(1));
                self.current = self.place_of(id, Outcome::Passed);
                self.unfinished.extend(self.current);
            }
            "[ DISABLED ] " if self.is_open() && self.current.is_none() => {
                self.place_of(id, Outcome::Skipped);
            }
            "[       OK ] " => self.end_case(id, Outcome::Passed),
            "[  SKIPPED ] " => self.end_case(id, Outcome::Skipped),
            "[  FAILED  ] " => self.end_case(id, Outcome::Failed),
            _ => return false,
        }
        true
    }

    /// Reads `Running 3 tests from 1 test suite.` or `3 tests from 1 test suite ran. (0 ms total)`.
    fn rule(&mut self, text: &str) {
        let start = text.strip_prefix("Running ");
        let Some((count, rest)) = leading_number(start.unwrap_or(text)) else { return };
        // cmocka and others have the same marks, in other words.
        if !rest.starts_with("test from ") && !rest.starts_with("tests from ") {
            return;
        }
        if start.is_some() {
            self.end_failure();
            self.run.cut_short |= self.is_open();
            self.run.names_passes = true;
            (self.due, self.current) = (Some(count), None);
        } else if self.current.is_none() {
            self.run.cut_short |= self.due.is_some_and(|due| due > 0);
            self.is_brief |= self.due.take().is_none();
            self.run.ends += 1;
        }
    }

    fn place_of(&mut self, id: &str, outcome: Outcome) -> Option<usize> {
        if !self.places.contains_key(id) {
            self.run.push(case(id, outcome))?;
            self.places.insert(id.to_owned(), self.run.results.len() - 1);
        }
        self.places.get(id).copied()
    }

    /// A case keeps the worst that is said of it, so one that prints its own `OK` still fails.
    fn end_case(&mut self, id: &str, outcome: Outcome) {
        let Some(&at) = self.places.get(id) else { return };
        if self.current == Some(at) {
            self.end_failure();
            self.current = None;
            self.unfinished.remove(&at);
        }
        let test = &mut self.run.results[at];
        test.outcome = test.outcome.max(outcome);
    }

    /// Keeps the message for now. The case may yet pass, since a test can print such a line itself.
    fn end_failure(&mut self) {
        if let Some(((at, text), current)) = self.failure.take().zip(self.current)
            && self.run.reserve(text.len())
        {
            let test = &mut self.run.results[current];
            let outcome = std::mem::replace(&mut test.outcome, Outcome::Failed);
            explain(test, &at, &text);
            test.outcome = outcome;
        }
    }

    /// Takes the cases of a binary that does not name them all from the reports.
    pub(super) fn add_unnamed(&mut self, reports: &Reports) {
        if !self.is_brief {
            return;
        }
        for (id, test) in &reports.cases {
            self.run.names_passes = true;
            self.place_of(id, test.outcome);
        }
    }

    /// Whether any binary was seen to start, so that its cases are named.
    pub fn names_cases(&self) -> bool {
        self.run.names_passes
    }

    /// The cases, as far as `reports` bear them out. With `must_report`, a pass that no report holds is a failure.
    /// With `was_accepted`, whatever ran the binary took it as passing, so its failures were expected.
    pub fn finish(mut self, reports: &Reports, must_report: bool, was_accepted: bool) -> Run {
        self.end_failure();
        let has_ended = !self.is_open() && self.unfinished.is_empty();
        self.run.cut_short |= !has_ended;
        let mut lacks_report = false;
        for (at, test) in self.run.results.iter_mut().enumerate() {
            let reported = reports.cases.get(&test.id);
            reported.into_iter().for_each(|reported| correct(test, reported));
            if self.unfinished.contains(&at) {
                test.outcome = Outcome::Failed;
                let message = std::mem::take(&mut test.message);
                test.say(if message.is_empty() { UNFINISHED } else { &message });
            } else if test.failed() && was_accepted && has_ended {
                test.outcome = Outcome::Skipped;
            } else if test.outcome == Outcome::Passed
                && has_ended
                && must_report
                && reports.are_due
                && reported.is_none()
            {
                test.outcome = Outcome::Failed;
                test.say(UNREPORTED);
                lacks_report = true;
            }
            if !test.failed() {
                (test.line, test.message) = (None, String::new());
            }
        }
        self.run.cut_short |= lacks_report;
        self.run.counts = self.run.names_passes.then(|| Counts::of(&self.run.results));
        self.run
    }
}

/// Gives a case that was printed what its report says.
fn correct(test: &mut TestResult, reported: &TestResult) {
    test.outcome = test.outcome.max(reported.outcome);
    if reported.failed() {
        *test = reported.clone();
    } else if reported.file.is_some() && reported.file != test.file {
        (test.file, test.line) = (reported.file.clone(), None);
    }
}

/// The case of this id, such as `Sizes/Cart.Adds/0`, whose name is `Adds`.
pub(super) fn case(id: &str, outcome: Outcome) -> TestResult {
    let name = id.split_once('.').and_then(|(_, name)| name.split('/').next()).unwrap_or(id);
    TestResult::test(id, name, outcome)
}

/// Gives a failed case its first message. `at` counts only if it is in the case's own file, or that is not known.
pub(super) fn explain(test: &mut TestResult, at: &str, message: &str) {
    if !test.message.is_empty() {
        return;
    }
    test.say(message);
    let is_own = |(file, _): &(&str, u32)| test.file.as_ref().is_none_or(|own| own == file);
    if let Some((file, line)) = place(at.trim_start_matches("./")).filter(is_own) {
        (test.file, test.line) = (Some(file.to_owned()), Some(line));
    }
}
