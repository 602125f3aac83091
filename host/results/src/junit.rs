//! Reads JUnit XML, in the dialects that test runners write.

use std::io::{self, Read};
use std::path::PathBuf;

use mendgate_tools::Tool;
use quick_xml::events::{BytesStart, Event};

use crate::run::Run;
use crate::{Counts, Outcome, TestResult};

pub(crate) const MAX_BYTES: usize = 32 << 20;
const MAX_DEPTH: usize = 64;
/// How much of a file is looked at to tell whether it is JUnit XML.
const SNIFF_BYTES: u64 = 8 << 10;
const MAX_TOTAL_BYTES: usize = 1 << 30;

/// Whether the root element of a text that starts like this is JUnit's.
pub(crate) fn is_junit(start: &[u8]) -> bool {
    let mut reader = quick_xml::Reader::from_reader(start);
    loop {
        let rest = start.get(reader.buffer_position() as usize..).unwrap_or_default().trim_ascii_start();
        if rest.starts_with(b"<testsuite") {
            return true;
        }
        match reader.read_event() {
            Ok(Event::Decl(_) | Event::Comment(_) | Event::PI(_) | Event::DocType(_)) => {}
            Ok(Event::Text(_)) if rest.starts_with(b"<") => {}
            _ => return false,
        }
    }
}

/// Reads the JUnit files among those that a run wrote. One that cannot be read makes the run incomplete.
pub(crate) fn read_written(written: &[(String, PathBuf)]) -> Option<Run> {
    read_reports(Tool::Junit, written.iter(), |_, _, _| {})
}

/// Reads the JUnit files among `written` as `tool`'s. `amend` gets each one's path, results and text of failures.
pub(crate) fn read_reports<'a>(
    tool: Tool,
    written: impl Iterator<Item = &'a (String, PathBuf)>,
    mut amend: impl FnMut(&str, &mut Run, &str),
) -> Option<Run> {
    let mut reports: Vec<_> =
        written.filter(|(name, _)| name.to_ascii_lowercase().ends_with(".xml")).collect();
    reports.sort();
    let (mut all, mut total_bytes) = (Run::new(tool), 0);
    for (name, path) in reports {
        let Ok(file) = mendgate_files::open_regular(path) else { continue };
        let mut bytes = Vec::new();
        let Ok(mut file) = mendgate_diff::decode_stream(file) else { continue };
        if file.by_ref().take(SNIFF_BYTES).read_to_end(&mut bytes).is_err() || !is_junit(&bytes) {
            continue;
        }
        match file.take(MAX_BYTES as u64).read_to_end(&mut bytes).and_then(|_| parse(&bytes)) {
            Ok((mut run, log)) => {
                amend(name, &mut run, &log);
                all.absorb(run);
            }
            Err(_) => all.cut_short = true,
        }
        total_bytes += bytes.len();
        if total_bytes > MAX_TOTAL_BYTES {
            all.cut_short = true;
            break;
        }
    }
    all.number_repeats();
    all.was_seen().then_some(all)
}

/// The results, and the text of each failure as a log would have shown it.
pub(crate) fn parse(bytes: &[u8]) -> io::Result<(Run, String)> {
    let refuse = |cause: String| io::Error::new(io::ErrorKind::InvalidData, format!("the JUnit XML {cause}"));
    if bytes.len() > MAX_BYTES {
        return Err(refuse(format!(
            "is larger than {} MB; split it, or leave out the tests' output",
            MAX_BYTES >> 20
        )));
    }
    let mut text = String::from_utf8_lossy(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    let mut reader = quick_xml::Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut document = Document::new();
    loop {
        let malformed = |at: u64, cause: &dyn std::fmt::Display| {
            let line = 1 + text.bytes().take(at as usize).filter(|byte| *byte == b'\n').count();
            refuse(format!("is malformed at line {line}: {cause}; check that the runner finished writing it"))
        };
        match reader.read_event().map_err(|error| malformed(reader.error_position(), &error))? {
            Event::Start(_) if document.open.len() == MAX_DEPTH => {
                return Err(refuse(format!("is nested more than {MAX_DEPTH} deep; flatten its suites")));
            }
            Event::Start(_) if document.run.is_full() || document.log.len() > 2 * MAX_BYTES => {
                return Err(refuse("holds more results than fit in 64 MB; split it".to_owned()));
            }
            Event::Start(element) => document.start(&element),
            Event::End(_) => document.end(),
            Event::Text(content) => document.text(content.as_ref()),
            Event::CData(content) => document.text(content.as_ref()),
            Event::GeneralRef(name) => document.text(&unescape(&format!("&{};", name.as_ref()))),
            Event::Eof if document.open.is_empty() => break,
            Event::Eof => return Err(malformed(reader.buffer_position(), &"it ends inside an element")),
            _ => {}
        }
    }
    let Document { mut run, log, .. } = document;
    run.names_passes = true;
    run.end(Counts::of(&run.results));
    Ok((run, log))
}

enum Element {
    /// Its name and file, and how many cases there will have been by its end if it has all that it claims.
    Suite {
        name: String,
        file: String,
        cases_due: u64,
    },
    Case,
    Failure,
    Other,
}

struct Document {
    run: Run,
    open: Vec<Element>,
    case: Option<TestResult>,
    /// Whether the open case is marked as one that may fail.
    may_fail: bool,
    cases: u64,
    /// Whether `tests` is a number of cases. Catch2 and doctest count assertions there, and Surefire counts reruns.
    totals_count_cases: bool,
    log: String,
}

impl Document {
    fn new() -> Self {
        let (open, case, may_fail, cases, log) = Default::default();
        Self { run: Run::new(Tool::Junit), open, case, may_fail, cases, totals_count_cases: true, log }
    }

    fn start(&mut self, element: &BytesStart<'_>) {
        let get = |key: &str| attribute(element, key);
        self.totals_count_cases &= match element.local_name().as_ref() {
            // Every version of Catch2 names its host so.
            "testsuite" => get("hostname") != "tbd",
            "testcase" => get("status") != "run",
            name => !name.starts_with("rerun") && !name.starts_with("flaky"),
        };
        let opened = match (element.local_name().as_ref(), &mut self.case) {
            ("testsuite" | "testsuites", None) => {
                let name =
                    if element.local_name().as_ref() == "testsuite" { get("name") } else { String::new() };
                let cases_due = self.cases.saturating_add(get("tests").parse().unwrap_or(0));
                Element::Suite { name, file: get("file"), cases_due }
            }
            ("testcase", None) => {
                self.case = Some(self.new_case(element));
                self.may_fail = false;
                Element::Case
            }
            ("failure" | "error" | "flakyFailure" | "flakyError", Some(case)) => {
                if !self.may_fail || element.local_name().as_ref() == "error" {
                    case.outcome = Outcome::Failed;
                }
                if case.message.is_empty() {
                    case.say(&get("message"));
                }
                self.log.extend(["FAILED ", &case.id, " - ", &get("message"), "\n"]);
                Element::Failure
            }
            ("skipped", Some(case)) => {
                case.outcome = case.outcome.max(Outcome::Skipped);
                // node and Catch2 go on to write the failure of such a test.
                self.may_fail = get("type") == "todo" || get("message").ends_with("!mayfail");
                Element::Other
            }
            ("error" | "failure", None) => {
                let suite = self.suites().last().map_or("junit", |(name, _)| name).to_owned();
                self.run.push(TestResult::build(&suite, &get("message")));
                Element::Failure
            }
            _ => Element::Other,
        };
        self.open.push(opened);
    }

    fn suites(&self) -> impl Iterator<Item = (&str, &str)> {
        self.open.iter().filter_map(|element| match element {
            Element::Suite { name, file, .. } if !name.is_empty() => Some((name.as_str(), file.as_str())),
            _ => None,
        })
    }

    fn new_case(&self, element: &BytesStart<'_>) -> TestResult {
        let get = |key: &str| attribute(element, key);
        let (name, class) = (get("name"), get("classname"));
        let mut path: Vec<&str> = self
            .suites()
            .map(|(name, _)| name)
            .chain([class.as_str()])
            .filter(|part| !part.is_empty())
            .collect();
        path.dedup();
        path.push(&name);
        let outcome = match get("status").to_ascii_lowercase().as_str() {
            "notrun" | "skipped" | "disabled" | "ignored" => Outcome::Skipped,
            "fail" | "failed" => Outcome::Failed,
            _ => Outcome::Passed,
        };
        let bare = name
            .split(['[', '('])
            .next()
            .filter(|bare| !bare.is_empty() && !bare.contains(' '))
            .unwrap_or(&name);
        let file = Some(get("file")).filter(|file| !file.is_empty());
        let file = file.as_deref().or_else(|| self.suites().last().map(|(_, file)| file)).unwrap_or_default();
        TestResult {
            line: get("line").parse().ok(),
            ..TestResult::test(path.join("::"), bare, outcome).in_file(file)
        }
    }

    fn text(&mut self, text: &str) {
        if matches!(self.open.last(), Some(Element::Failure)) {
            self.log.push_str(text);
            if let Some(case) = self.case.as_mut().filter(|case| case.message.is_empty()) {
                case.say(text);
            }
        }
    }

    fn end(&mut self) {
        match self.open.pop() {
            Some(Element::Suite { cases_due, .. }) => {
                self.run.cut_short |= self.totals_count_cases && self.cases < cases_due;
            }
            Some(Element::Case) => {
                self.cases += 1;
                if let Some(case) = self.case.take() {
                    self.run.push(TestResult { line: case.line.filter(|_| case.failed()), ..case });
                }
            }
            Some(Element::Failure) => self.log.push('\n'),
            _ => {}
        }
    }
}

/// An attribute's value, cut to a size that ids can bear; empty if it is missing.
fn attribute(element: &BytesStart<'_>, key: &str) -> String {
    let mut attributes = element.attributes();
    let found =
        attributes.with_checks(false).map_while(Result::ok).find(|attribute| attribute.key.as_ref() == key);
    found
        .map(|attribute| unescape(&attribute.value[..attribute.value.floor_char_boundary(2000)]))
        .unwrap_or_default()
}

/// Resolves XML's own entities. Those that a document declares stay as they are written.
fn unescape(text: &str) -> String {
    quick_xml::escape::unescape(text).map_or_else(|_| text.to_owned(), |text| text.into_owned())
}
