//! Reads `LastTest.log`, which has what each test printed, whether it passed or not.
//!
//! Tests write to it unescaped, so it can add cases and make an outcome worse, and never makes one better.

use std::io::Read;

use super::text::Session;
use super::{CASE_SEPARATOR, before_last};
use crate::output::Lines;
use crate::paths::{Root, file_name, join};
use crate::run::Run;
use crate::runner::googletest::{Reports, Transcript};
use crate::text::Left;
use crate::text::scan::number;
use crate::{Outcome, TestResult};

const MAX_BYTES: u64 = 4 << 30;
const SOURCE_ENDINGS: [&str; 4] = ["c", "cc", "cpp", "cxx"];

/// The part of the log that is about one test.
struct Section {
    /// The test's place among the results.
    at: usize,
    command: String,
    is_in_output: bool,
    /// The first line that speaks of a failure, and the last of all.
    complaint: String,
    last_line: String,
    /// The first place in a test's source that it printed, as `assert` and most macros for checks do.
    place: Option<(String, u32)>,
    cases: Transcript,
}

pub(super) fn read(session: &Session, left: &Left<'_>, reports: &Reports, run: &mut Run) {
    // A dashboard's log has a tag in its name, and that of a run that was killed still has a temporary ending.
    let start = join(&left.root.relative("", &session.folder), "Testing/Temporary/LastTest");
    let is_log = |name: &str| name.strip_prefix(&start).is_some_and(|rest| rest.starts_with(['.', '_']));
    let log = left.written.iter().filter(|(name, _)| is_log(name)).max();
    let Some(Ok(file)) = log.map(|(_, path)| mendgate_files::open_regular(path)) else { return };

    let mut section: Option<Section> = None;
    let mut take = |line: &str, run: &mut Run| match (heading(line, session, run), &mut section) {
        (Some(at), open) => {
            open.replace(Section::new(at)).into_iter().for_each(|it| it.end(session, left.root, reports, run))
        }
        (None, Some(open)) => open.line(line),
        (None, None) => {}
    };
    let (mut file, mut lines, mut buffer) = (file.take(MAX_BYTES), Lines::default(), vec![0; 64 << 10]);
    while let Ok(count @ 1..) = file.read(&mut buffer) {
        lines.feed(&buffer[..count], &mut |line| take(line, run));
    }
    run.cut_short |= file.limit() == 0;
    section.into_iter().for_each(|last| last.end(session, left.root, reports, run));
}

/// The place of the test that a line such as `4/9 Testing: name` is about.
fn heading(line: &str, session: &Session, run: &Run) -> Option<usize> {
    let (digits, rest) = line.split_once('/')?;
    let at = *session.places.get(&number(digits)?)?;
    let (name, id) = (rest.split_once(" Testing: ")?.1, &run.results[at].id);
    (name == id || name == before_last(id, " #")).then_some(at)
}

impl Section {
    fn new(at: usize) -> Self {
        let (command, complaint, last_line, place, cases) = Default::default();
        Self { at, command, is_in_output: false, complaint, last_line, place, cases }
    }

    fn line(&mut self, line: &str) {
        if self.command.is_empty() && line.starts_with("Command: ") {
            line.clone_into(&mut self.command);
        }
        self.cases.line(line.trim_end());
        let printed = line.strip_suffix("<end of output>");
        let text = printed.unwrap_or(line).trim();
        if self.is_in_output && text.contains(char::is_alphanumeric) {
            text.clone_into(&mut self.last_line);
            self.place = self.place.take().or_else(|| place_in_a_test(text));
            if self.complaint.is_empty() && complains(text) {
                text.clone_into(&mut self.complaint);
            }
        }
        self.is_in_output = (self.is_in_output || line == "Output:") && printed.is_none();
    }

    fn end(self, session: &Session, root: &Root, reports: &Reports, run: &mut Run) {
        let test = &mut run.results[self.at];
        if !self.cases.names_cases() {
            if test.failed() {
                let printed = self.place.and_then(|(file, line)| {
                    let file = root.relative(&session.folder, &file);
                    Some((
                        root.find(&file).filter(|_| file.contains("test") && !file.starts_with("../"))?,
                        line,
                    ))
                });
                let guessed = || source_of(&self.command, &test.name, &session.folder, root);
                test.line = printed.as_ref().map(|(_, line)| *line);
                test.file = printed.map(|(file, _)| file).or_else(guessed);
            }
            let said = if self.complaint.is_empty() { self.last_line } else { self.complaint };
            if !said.is_empty() && !test.message.ends_with(&said) {
                test.say(&format!("{}: {said}", test.message));
            }
            return;
        }
        // Two runs of one binary at once may choose the same name for their reports.
        let must_report = !session.is_parallel && !self.command.contains("gtest_output");
        let mut cases = self.cases.finish(reports, must_report, test.outcome == Outcome::Passed);
        cases.move_files(|file| join(&session.folder, file));
        let is_whole_test =
            |case: &TestResult| self.command.contains(&format!("\"--gtest_filter={}\"", case.id));
        match cases.results.as_slice() {
            [] if test.outcome == Outcome::Passed => test.outcome = Outcome::Skipped,
            [case] if is_whole_test(case) => merge(test, case),
            _ => {
                let first_failure = cases.results.iter().find(|case| case.failed());
                if let Some(case) = first_failure {
                    let status = if test.failed() { &test.message } else { &test.name };
                    let message = format!("{status} in {}: {}", case.id, case.message);
                    test.outcome = Outcome::Failed;
                    test.say(&message);
                }
                let prefix = format!("{}{CASE_SEPARATOR}", test.id);
                run.cut_short |= cases.cut_short;
                for case in cases.results {
                    run.push(TestResult { id: format!("{prefix}{}", case.id), ..case });
                }
            }
        }
    }
}

/// Finds `tests/a.c:12` in a line.
fn place_in_a_test(line: &str) -> Option<(String, u32)> {
    line.split([' ', '(', '[']).find_map(|word| {
        let (file, rest) = word.split_once(':')?;
        let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        let is_source = SOURCE_ENDINGS.contains(&file.rsplit_once('.')?.1);
        let is_a_test = file.rsplit('/').take(2).any(|part| part.contains("test"));
        Some((file.to_owned(), digits.parse().ok()?)).filter(|_| is_source && is_a_test)
    })
}

/// The test file that is named like a test's program, or like the test. It is looked for in the folder whose
/// place in the project is the program's in the `build` folder, and then where tests are usually kept.
///
/// This is a guess, and a program may have more files. It is made only for a failure, so that the checks on a fix
/// can read what the test expects.
fn source_of(command: &str, name: &str, build: &str, root: &Root) -> Option<String> {
    let program = command.split('"').nth(1)?;
    let beside =
        program.strip_prefix(build).and_then(|path| path.rsplit_once('/')).map_or("", |(folder, _)| folder);
    let stems = [beside.trim_start_matches('/'), "tests", "test", ""]
        .into_iter()
        .flat_map(|folder| [file_name(program), name].map(|stem| join(folder, stem)))
        .filter(|stem| stem.contains("test") && !stem.starts_with(['.', '/']));
    let mut files = stems.flat_map(|stem| SOURCE_ENDINGS.map(|ending| format!("{stem}.{ending}")));
    files.find_map(|file| root.find(&file))
}

/// Tells a test what its one case shows, as for those of `gtest_discover_tests` and `gtest_add_tests`.
fn merge(test: &mut TestResult, case: &TestResult) {
    test.outcome = test.outcome.max(case.outcome);
    if case.failed() {
        let has_status = !test.message.is_empty() && !test.message.ends_with(" (Failed)");
        test.say(&if has_status {
            format!("{}: {}", test.message, case.message)
        } else {
            case.message.clone()
        });
    }
    test.name.clone_from(&case.name);
    test.file.clone_from(&case.file);
    test.line = case.line;
}

fn complains(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    ["fail", "error", "assert"].iter().any(|word| line.contains(word))
}
