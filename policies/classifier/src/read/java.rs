//! Java exceptions, uncaught or reported by JUnit.

use super::{Scan, any_runner};
use crate::fault::{Fault, Kind, Witness};
use crate::frame::{self, Frame};
use crate::meaning;
use crate::text::{after, starts_any};

/// An exception, its frames and its causes. The last cause says what happened.
pub fn exception(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    let uncaught = line.strip_prefix("Exception in thread \"").and_then(|rest| after(rest, "\" "));
    let is_named = || line.split(": ").next().is_some_and(|name| name.contains('.') && !name.contains(' '));
    if uncaught.is_none() && !(scan.line(at + 1).starts_with("\tat ") && is_named()) {
        return None;
    }
    let end = scan.until(at + 1, |line| !starts_any(line, &["\t", "Caused by: "]));
    let cause = (at..end).rfind(|&index| scan.line(index).starts_with("Caused by: "));
    let headline = cause.and_then(|index| after(scan.line(index), ": ")).or(uncaught).unwrap_or(line);
    let head = cause.unwrap_or(at);
    let frames: Vec<Frame> = scan
        .span(head + 1, end)
        .iter()
        .filter_map(|line| Frame::in_stack(line.strip_prefix("\tat ")?))
        .collect();
    // A trace that the program printed and survived lacks the thread's name, and it may outlive any thread but one.
    let witness =
        if line.starts_with("Exception in thread \"main\"") { Witness::Checker } else { Witness::Trace };
    scan.faults.push(Fault::new(kind(headline, &frames), witness, headline, head).with_frames(frames));
    Some(end)
}

fn kind<'a>(headline: &'a str, frames: &[Frame<'a>]) -> Kind<'a> {
    let in_library = frames.first().is_some_and(Frame::is_library);
    match meaning::exception(headline).unwrap_or_default() {
        "Assertion" | "AssertionFailed" | "Comparison" if frame::in_product(frames) => Kind::Assertion,
        "Assertion" | "AssertionFailed" | "Comparison" => {
            any_runner::reason(&[(0, headline)], None, "", true).map_or(Kind::Assertion, |(kind, _)| kind)
        }
        "IllegalArgument" if in_library => Kind::EdgeCase,
        "IllegalArgument" | "IllegalState" if !in_library => Kind::Assertion,
        _ => meaning::of_error(headline).unwrap_or(if in_library { Kind::Unknown } else { Kind::Assertion }),
    }
}
