//! A failed test in the report of a runner that has no reader of its own: a title, and the reason under it.

use std::sync::LazyLock;

use super::{Scan, python};
use crate::fault::{Fault, Kind, Witness};
use crate::frame::Frame;
use crate::meaning::{self, Check};
use crate::phrases::Phrases;
use crate::text::{ends_any, leading_number, starts_any, unquoted};
use crate::tone::{self, Tone};

/// How many lines may say why a test failed, and how many its stack traces may add.
const MAX_REASON_LINES: usize = 14;
const MAX_REPORT_LINES: usize = 400;

/// How runners head a failed test, and (`false`) the lines of build tools that look the same.
static TITLES: LazyLock<Phrases<bool>> = LazyLock::new(|| {
    Phrases::new(&[
        (
            false,
            "^> task|did not run successfully|^build failed|^tests run:|^failed: |^failed to |[build failed]|# problem|^executed #|: executed #",
        ),
        (
            true,
            "<<< failure|<<< error|^failed tests:|^tests in error:|^failure: *(|^error: test*(|^failed test '|^failed test at|^junit jupiter:|^junit vintage:|\
             ^failed *s]|^[fail|• [fail|• failure|^fail in (|^error in (|^fail!|^not ok |^── failure|\
             ^── error|^-- failure|^-- error|test failed at|error during test at|^test * failed: |: error: -[|\
             : error: *xctassert|: error: in \"|: error: check|: error: require|: fatal error: in \"|recorded an issue|\
             ^caused an error|^failure -> |^error -> ",
        ),
    ])
});

/// The words that a title shares its line with, which may be the reason.
fn title(text: &str) -> Option<&str> {
    const MARKS: &[&str] = &["FAIL ", "FAIL: ", "FAILED ", "✖ ", "✗ ", "✘ ", "✕ ", "× ", "⨯ "];
    const ENDS: &[&str] = &[" FAILED", "\tFAILED", " FAILED:", "FAILED ***", ": Failure", "[FAIL]", " [E]"];
    let is_numbered = leading_number(text).is_some_and(|(_, rest)| rest.starts_with(") "));
    let has_shape = is_numbered
        || matches!(text, "Failure:" | "Error:" | "FAILED" | "Failures:" | "Errors:")
        || starts_any(text, MARKS)
        || ends_any(text, ENDS)
        || text.contains("***");
    let has_shape = has_shape && (!text.contains("***") || text.contains("FAILED ***") || is_ctest(text));
    TITLES.find(text).unwrap_or(has_shape).then(|| {
        let ends = ["[FAILED] ", "***", " - ", "] : ", ": "];
        let reason = ends.iter().find_map(|end| text.split_once(end)).filter(|_| !text.contains(" <<< "));
        reason.map_or("", |(_, reason)| reason)
    })
}

fn is_ctest(text: &str) -> bool {
    text.contains("Test")
        && ["***Failed", "***Timeout", "***Exception", "***Not Run"].iter().any(|end| text.contains(end))
}

/// Takes only the title, since a reader that knows the format may follow.
pub fn report(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    if scan.report_room == 0 {
        return None;
    }
    let (_, heading) = tone::untagged(scan.line(at));
    let inline = title(heading)?;
    let mut reasons = vec![(at, inline)];
    let (mut frames, mut cause, mut end, mut said) = (Vec::new(), None, at + 1, 0);
    while end < scan.lines.len().min(at + MAX_REPORT_LINES) {
        let (_, text) = tone::untagged(scan.line(end));
        if Frame::is_in_stack(text) {
            frames.extend(Frame::in_stack(text));
        } else if text.starts_with("Caused by: ") {
            cause = Some((end, text));
        } else if !text.is_empty() {
            said += 1;
            if text.starts_with("[FAILED] ") && reasons.len() < 3 {
                // Ginkgo repeats its mark before the reason.
                return None;
            }
            if said > MAX_REASON_LINES || title(text).is_some() || ends_report(text) {
                break;
            }
            // RSpec and others quote the test's source first.
            if !starts_any(text, &["Failure/Error:", "code:", "test_", "Test "]) && !is_source(text) {
                reasons.push((end, text));
            }
        }
        end += 1;
    }
    let read: usize = reasons.iter().map(|(_, text)| text.len()).sum();
    scan.report_room = scan.report_room.saturating_sub(read + 16 * (end - at));
    let fault = match python::last_exception(scan, at, end) {
        Some(fault) => fault,
        None => {
            let (kind, (index, message)) = reason(&reasons, cause, heading, !frames.is_empty())?;
            let next = reasons.iter().map(|(line, _)| *line).filter(|line| *line > index).take(2);
            Fault::new(kind, Witness::Report, message, index).with_evidence(next).with_frames(frames)
        }
    };
    scan.faults.push(Fault { witness: Witness::Report, test: heading, ..fault }.with_evidence([at]));
    Some(at + 1)
}

fn ends_report(text: &str) -> bool {
    starts_any(
        text,
        &[
            "✓",
            "✔",
            "√",
            "ok ",
            "PASS",
            "Tests run:",
            "Finished in ",
            "[ RUN ",
            "[  FAILED ",
            "Start ",
            "> Task",
            "FAILURE: ",
        ],
    ) || ends_any(text, &[" PASSED", " SKIPPED", " STARTED", "... ok"])
        || text.contains(" Passed ")
}

/// A line of an excerpt, such as `> 12 | code`.
fn is_source(text: &str) -> bool {
    leading_number(text.trim_start_matches(['>', ' ']))
        .is_some_and(|(_, rest)| rest.trim_start().starts_with('|'))
}

type Line<'a> = (usize, &'a str);

/// What the first of `lines` to mean something means, unless that is only that an assertion broke.
pub fn telling_kind<'a>(lines: impl IntoIterator<Item = &'a str>) -> Option<Kind<'a>> {
    let lines: Vec<Line<'a>> = lines.into_iter().map(|text| (0, text)).collect();
    reason(&lines, None, "", false).map(|(kind, _)| kind).filter(|kind| *kind != Kind::Assertion)
}

/// The first line that means something. Where none does, a test that raised or has a stack broke an assertion.
pub fn reason<'a>(
    lines: &[Line<'a>],
    cause: Option<Line<'a>>,
    heading: &str,
    has_stack: bool,
) -> Option<(Kind<'a>, Line<'a>)> {
    let is_bare = || lines.iter().take(5).any(|(_, text)| meaning::check(text) == Some(Check::Bare));
    let mut raised = None;
    for (index, &line) in lines.iter().enumerate().filter(|(_, (_, text))| !text.is_empty()) {
        let text = line.1;
        // RSpec gives an exception's name a line of its own, and the message under it says more.
        let is_name = text.ends_with(':') && !text.contains(' ');
        if is_name && lines.get(index + 1).is_some_and(|(_, message)| meaning::of_sentence(message).is_some())
        {
            continue;
        }
        // What a check quotes is a value, even if it reads like an error.
        let error = meaning::of_error(text).filter(|_| meaning::of_error(&unquoted(text)).is_some());
        let kind = match (meaning::check(text), error) {
            (Some(Check::Likely) | None, Some(kind)) if !matches!(kind, Kind::Assertion | Kind::Lint) => kind,
            (Some(_), _) if is_bare() => Kind::Assertion,
            (Some(_), _) => Kind::Logic,
            _ if text.starts_with("Timeout") => Kind::Timeout,
            _ => {
                let is_raise =
                    error.is_some() || meaning::exception(text).is_some() || tone::of(text) == Tone::Error;
                raised = raised.or(is_raise.then_some(line));
                continue;
            }
        };
        return Some((kind.within_test(), line));
    }
    if let Some((kind, line)) = cause.and_then(|line| Some((meaning::of_error(line.1)?, line))) {
        return Some((kind.within_test(), line));
    }
    let is_surely_test = has_stack || TITLES.find(heading) == Some(true) || heading.ends_with(": Failure");
    let first = lines.iter().copied().find(|(_, text)| !text.is_empty() && !text.ends_with('!'));
    let raised = raised.filter(|(_, text)| is_surely_test || meaning::exception(text).is_some());
    Some((Kind::Assertion, cause.or(raised).or(first.filter(|_| is_surely_test))?))
}
