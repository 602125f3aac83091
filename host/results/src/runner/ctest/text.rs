//! Reads what ctest prints.

use std::collections::{BTreeMap, HashMap};

use mendgate_tools::Tool;

use super::build_errors::BuildErrors;
use super::log;
use crate::records::UNFINISHED;
use crate::run::Run;
use crate::runner::googletest::Reports;
use crate::text::scan::{number, take};
use crate::text::{Left, Reader};
use crate::{Counts, Kind, Outcome, TestResult};

const MAX_SESSIONS: usize = 1000;

pub(super) struct TextReader {
    run: Run,
    sessions: Vec<Session>,
    /// How many runs of ctest are open. Any but the first is a failed test's quotation.
    depth: usize,
    /// Whether tests with one name have been told apart. Their cases then take the numbers from them.
    is_numbered: bool,
    build_errors: BuildErrors,
    /// The run of the build errors, if they kept tests from running.
    unbuilt: Option<Run>,
}

/// One run of ctest.
#[derive(Default)]
pub(super) struct Session {
    /// The build folder's absolute path.
    pub folder: String,
    /// By its number, each test's place among the results.
    pub places: BTreeMap<u64, usize>,
    /// Whether two tests ever ran at once.
    pub is_parallel: bool,
    /// The tests that have started and not ended, each with the outcome of its earlier tries.
    running: HashMap<u64, Outcome>,
    planned: u64,
}

impl Default for TextReader {
    fn default() -> Self {
        let mut run = Run::new(Tool::Ctest);
        run.names_passes = true;
        let (sessions, depth, is_numbered, build_errors, unbuilt) = Default::default();
        Self { run, sessions, depth, is_numbered, build_errors, unbuilt }
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        if let Some(folder) = line.strip_prefix("Test project ") {
            self.depth += 1;
            self.run.cut_short |= self.sessions.len() == MAX_SESSIONS;
            if self.depth == 1 && self.sessions.len() < MAX_SESSIONS {
                self.sessions.push(Session { folder: folder.to_owned(), ..Session::default() });
            }
            return;
        }
        if self.depth == 0 {
            self.build_errors.line(line);
        }
        let Some(session) = self.sessions.last_mut() else { return };
        // `ctest -N` ends with this, and has run nothing.
        let has_listed = line.starts_with("Total Tests: ") && (self.depth > 1 || session.places.is_empty());
        if self.depth > 0 && (has_listed || is_summary(line)) {
            self.depth -= 1;
            if self.depth == 0 && !has_listed {
                self.run.ends += 1;
                self.run.cut_short |= session.places.len() as u64 != session.planned;
            }
        } else if self.depth <= 1 && session.line(line, &mut self.run) {
            // A failed test may print a summary. The results that follow it still count.
            self.run.cut_short |= self.depth == 0;
        }
    }

    fn is_open(&self) -> bool {
        self.depth > 0
    }

    fn read_left(&mut self, left: &Left<'_>) {
        self.unbuilt = self.build_errors.take(left.steps);
        if !self.run.was_seen() {
            return;
        }
        self.end_tests();
        let reports = Reports::read(left);
        let mut read = Vec::new();
        // A folder's log is that of its last run.
        for session in self.sessions.iter().rev() {
            if !read.contains(&&session.folder) {
                read.push(&session.folder);
                log::read(session, left, &reports, &mut self.run);
            }
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        self.end_tests();
        self.run.counts = self.run.was_seen().then(|| Counts::of(&self.run.results));
        [take(&mut self.run)].into_iter().chain(self.unbuilt.take()).collect()
    }
}

impl TextReader {
    fn end_tests(&mut self) {
        let is_running = self.sessions.iter().any(|session| !session.running.is_empty());
        self.run.cut_short |= self.depth > 0 || is_running;
        if !std::mem::replace(&mut self.is_numbered, true) {
            self.run.number_repeats();
        }
    }
}

impl Session {
    /// Reads the start or the end of a test, and says whether the line was one.
    fn line(&mut self, line: &str, run: &mut Run) -> bool {
        let line = line.trim_start();
        match line.strip_prefix("Start ") {
            Some(rest) => numbered(rest).and_then(|(number, name)| self.start(number, name, run)).is_some(),
            None => self.end(line, run).is_some(),
        }
    }

    fn start(&mut self, number: u64, name: &str, run: &mut Run) -> Option<()> {
        self.is_parallel |= !self.running.is_empty();
        let mut earlier = Outcome::Passed;
        match self.places.get(&number).map(|at| &mut run.results[*at]) {
            Some(test) => earlier = std::mem::replace(&mut test.outcome, Outcome::Failed),
            None => {
                run.push(TestResult::test(name, name, Outcome::Failed).saying(UNFINISHED))?;
                self.places.insert(number, run.results.len() - 1);
            }
        }
        self.running.insert(number, earlier);
        Some(())
    }

    /// Reads `2/9 Test  #4: name .....***Failed    0.01 sec`. A try of `--repeat` may lack the `2/9`.
    fn end(&mut self, line: &str, run: &mut Run) -> Option<()> {
        let (progress, rest) = line.split_once('#')?;
        let progress = ["Test", "MemCheck"].iter().find_map(|word| progress.trim_end().strip_suffix(word))?;
        let planned = match progress.trim_end() {
            "" => None,
            counts => Some(number(counts.split_once('/')?.1)?),
        };
        let (number, rest) = numbered(rest)?;
        let test = &mut run.results[*self.places.get(&number)?];
        let status = rest.strip_prefix(&test.name)?.trim_start_matches([' ', '.']);
        let earlier = self.running.remove(&number).unwrap_or(test.outcome);
        self.planned = self.planned.max(planned.unwrap_or_default());
        test.outcome = earlier.max(outcome_of(status));
        if earlier != Outcome::Failed {
            test.message.clear();
            test.say(&format!("{} ({})", test.name, reason(status)));
        }
        // CMake puts this test in the place of those that a binary would list, had it been built.
        if test.failed() && test.name.contains("_NOT_BUILT") {
            test.kind = Kind::Build;
        }
        Some(())
    }
}

/// Splits `4: rest`.
fn numbered(text: &str) -> Option<(u64, &str)> {
    let (digits, rest) = text.trim_start().split_once(": ")?;
    Some((number(digits)?, rest))
}

fn is_summary(line: &str) -> bool {
    line == "No tests were found!!!"
        || line.split_once("% tests passed").is_some_and(|(percent, _)| number(percent).is_some())
}

/// As for ctest itself, a test is a failure if it could not be started.
fn outcome_of(status: &str) -> Outcome {
    if status.starts_with("Passed") {
        Outcome::Passed
    } else if status.starts_with("***Skipped") || status.starts_with("***Not Run (Disabled)") {
        Outcome::Skipped
    } else {
        Outcome::Failed
    }
}

/// A status such as `***Exception: SegFault  0.01 sec`, without its stars and its time.
fn reason(status: &str) -> String {
    let untimed = status
        .strip_suffix(" sec")
        .map(|rest| rest.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
    let words = untimed.unwrap_or(status).split([' ', '*']).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").trim_end_matches(" Exception:").to_owned()
}
