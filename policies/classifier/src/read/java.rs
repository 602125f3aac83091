//! Java exceptions, uncaught or reported by JUnit.

use super::Scan;
use crate::fault::{Fault, Kind, Need, Witness};
use crate::frame::{self, Frame};
use crate::need::from_os_message;
use crate::text::{after, ends_any, has_any, starts_any};

/// An exception, its frames and its causes. The last cause says what happened.
pub fn exception(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    let uncaught = line.strip_prefix("Exception in thread \"").and_then(|rest| after(rest, "\" "));
    if uncaught.is_none() && !(scan.line(at + 1).starts_with("\tat ") && split(line).is_some()) {
        return None;
    }
    let end = scan.until(at + 1, |line| !starts_any(line, &["\t", "Caused by: "]));
    let cause = (at..end).rfind(|&index| scan.line(index).starts_with("Caused by: "));
    let headline = cause.and_then(|index| after(scan.line(index), ": ")).or(uncaught).unwrap_or(line);
    let head = cause.unwrap_or(at);
    let frames: Vec<Frame> = scan.span(head + 1, end).iter().filter_map(|line| frame(line)).collect();
    let kind = split(headline).map_or(Kind::Unknown, |(name, message)| kind(name, message, &frames));
    // A trace that the program printed and survived lacks the thread's name.
    let witness = if uncaught.is_some() { Witness::Checker } else { Witness::Trace };
    scan.faults.push(Fault::new(kind, witness, headline, head).with_frames(frames));
    Some(end)
}

fn split(headline: &str) -> Option<(&str, &str)> {
    let (path, message) = headline.split_once(": ").unwrap_or((headline, ""));
    (!path.is_empty() && !path.contains(' '))
        .then(|| (path.rsplit(['.', '$']).next().unwrap_or(path), message))
}

/// `at module/a.B.c(B.java:4)`.
fn frame(line: &str) -> Option<Frame<'_>> {
    let (call, place) = line.strip_prefix("\tat ")?.strip_suffix(')')?.split_once('(')?;
    Frame::parse(place, call.rsplit('/').next()?)
}

fn kind<'a>(name: &str, message: &'a str, frames: &[Frame<'a>]) -> Kind<'a> {
    let in_library = frames.first().is_some_and(Frame::is_library);
    match name.trim_end_matches("Exception") {
        "StackOverflowError" | "Timeout" | "TestTimedOut" | "SocketTimeout" => Kind::Timeout,
        "AssertionError" | "AssertionFailedError" | "ComparisonFailure" => {
            let bare = has_any(message, &["<true> but", "<false> but"]) || frame::in_product(frames);
            let compares = message.contains("xpected") && has_any(message, &["but was", "got "]);
            if compares && !bare { Kind::Logic } else { Kind::Assertion }
        }
        "ClassCast"
        | "ArrayStore"
        | "NoSuchMethod"
        | "NoSuchMethodError"
        | "NoSuchField"
        | "NoSuchFieldError"
        | "IllegalFormatConversion" => Kind::Type,
        "NullPointer"
        | "Arithmetic"
        | "NoSuchElement"
        | "EmptyStack"
        | "NegativeArraySize"
        | "NumberFormat"
        | "ConcurrentModification"
        | "BufferOverflow"
        | "BufferUnderflow" => Kind::EdgeCase,
        "PatternSyntax" => Kind::Syntax,
        "Connect" | "UnknownHost" | "AccessDenied" | "UnsatisfiedLinkError" => Kind::Missing(Need::Machine),
        "FileNotFound"
        | "NoSuchFile"
        | "IO"
        | "UncheckedIO"
        | "Socket"
        | "Bind"
        | "ClassNotFound"
        | "NoClassDefFoundError" => Kind::Missing(from_os_message(message).unwrap_or(Need::Either)),
        "OutOfMemoryError" => Kind::Unknown,
        short if ends_any(short, &["OutOfBounds"]) => Kind::EdgeCase,
        "IllegalArgument" if in_library => Kind::EdgeCase,
        _ if in_library => Kind::Unknown,
        _ => Kind::Assertion,
    }
}
