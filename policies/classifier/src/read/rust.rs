//! Rust panics, and the reports of `cargo test` and nextest around them.

use std::collections::BTreeSet;

use super::Scan;
use crate::fault::{Fault, Kind, Need, Witness};
use crate::frame::{self, Frame};
use crate::need::from_os_message;
use crate::text::{after, has_any, leading_number, starts_any};

/// What the runner has said so far. A panic counts only if its test failed, which may be said later.
#[derive(Default)]
pub struct Progress<'a> {
    failed: BTreeSet<&'a str>,
    passed: BTreeSet<&'a str>,
    /// Whether the running binary is outside `src/`, so that all of `src/` is the product.
    integration: bool,
    /// The failed test whose output is being shown.
    showing: &'a str,
}

impl<'a> Progress<'a> {
    /// Promotes the panics of failed tests, and drops those that a passing test expected.
    pub fn settle(&self, faults: &mut Vec<Fault<'a>>) {
        faults.retain_mut(|fault| {
            if fault.witness != Witness::Trace {
                return true;
            }
            if self.failed.contains(fault.test) {
                fault.witness = Witness::Runner;
                return true;
            }
            !self.passed.contains(fault.test)
        });
    }
}

/// The runners' own lines.
pub fn runner(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at).trim_start();
    let showing = scan.rust.showing;
    if let Some(binary) = line.strip_prefix("Running ") {
        scan.rust.integration = binary.starts_with("tests/");
    } else if line.starts_with("Doc-tests ") {
        scan.rust.integration = false;
    } else if let Some((test, result)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "))
    {
        let test = test.trim_end_matches(" - should panic");
        match result {
            "FAILED" => scan.rust.failed.insert(test),
            "ok" => scan.rust.passed.insert(test),
            _ => return None,
        };
    } else if let Some(test) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
        scan.rust.failed.insert(test);
        scan.rust.showing = test;
    } else if starts_any(line, &["test result: ", "successes:"]) {
        scan.rust.showing = "";
    } else if starts_any(line, &["FAIL [", "TIMEOUT [", "SIGABRT [", "SIGSEGV ["]) {
        let mut names = line.rsplit(' ');
        let test = names.next()?;
        scan.rust.integration = names.next()?.contains("::");
        scan.rust.failed.insert(test);
        if line.starts_with("TIMEOUT") {
            scan.faults
                .push(Fault::new(Kind::Timeout, Witness::Runner, "the test timed out", at).in_test(test));
        }
    } else if line.starts_with("test ") && line.contains(" has been running for over ") {
        scan.faults.push(Fault::new(Kind::Timeout, Witness::Shell, line, at));
    } else if starts_any(line, &["note: test did not panic", "note: panic did not contain"]) {
        while scan.faults.pop_if(|fault| fault.test == showing).is_some() {}
        scan.faults.push(Fault::new(Kind::Logic, Witness::Runner, line, at).in_test(showing));
    } else if let Some(error) = line.strip_prefix("Error: ").filter(|_| returned_error(scan, at)) {
        scan.faults.push(Fault { test: showing, ..Fault::new(error_kind(error), Witness::Recap, line, at) });
    } else {
        return None;
    }
    Some(at + 1)
}

/// Whether `Error: ...` is what a test or `main` returned.
fn returned_error(scan: &Scan<'_>, at: usize) -> bool {
    let last_in_report = !scan.rust.failed.is_empty() && scan.line(at + 1).trim().is_empty();
    last_in_report || scan.line(at).contains("Error: Os { code")
}

/// `thread 'name' panicked at place:`, or a stack overflow.
pub fn crash(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at).trim_start();
    let (thread, rest) = line.strip_prefix("thread '")?.split_once('\'')?;
    if rest.ends_with("has overflowed its stack") {
        scan.faults.push(Fault::new(Kind::Timeout, Witness::Runner, "stack overflow", at).in_test(thread));
        return Some(at + 1);
    }
    let place = after(rest, "panicked at ")?;
    // Before Rust 1.73: `panicked at 'message', place`.
    let (message, place, headline) = match place.strip_prefix('\'') {
        Some(old) => old.rsplit_once("', ").map_or((old, "", at), |(message, place)| (message, place, at)),
        None => (scan.line(at + 1).trim(), place.trim_end_matches(':'), at + 1),
    };
    let is_end = |line: &str| {
        line.is_empty() || starts_any(line, &["note: ", "stack backtrace:", "thread '", "test "])
    };
    let body_end = scan.until(headline + 1, |line| is_end(line.trim()));
    let (mut frames, end) = backtrace(scan, body_end);
    let in_product = match frame::own(&frames) {
        Some(frame) => {
            !frame.is_test() && !frame.function.contains("test") && !frame.function.contains(thread)
        }
        None => scan.rust.integration && Frame::parse(place, "").is_some_and(|frame| !frame.is_test()),
    };
    if frame::own(&frames).is_none() {
        frames.extend(Frame::parse(place, ""));
    }
    let is_doctest = scan.rust.showing.contains("(line ");
    let kind =
        panic_kind(message, scan.span(headline, body_end), (in_product || thread == "main") && !is_doctest);
    // A worker's panic is the cause of the test's own, which only says that joining it failed.
    if !message.ends_with("value: Any { .. }") {
        let test = if scan.rust.showing.is_empty() { thread } else { scan.rust.showing };
        let fault = Fault { test, ..Fault::new(kind, Witness::Trace, message, headline) };
        scan.faults
            .push(fault.with_frames(frames).with_evidence((headline + 1..body_end).take(2).chain([at])));
    }
    Some(end)
}

fn backtrace<'a>(scan: &Scan<'a>, at: usize) -> (Vec<Frame<'a>>, usize) {
    let mut frames = Vec::new();
    if scan.line(at).trim() != "stack backtrace:" {
        return (frames, at);
    }
    let (mut end, mut function) = (at + 1, "");
    loop {
        let line = scan.line(end).trim();
        if let Some(place) = line.strip_prefix("at ") {
            frames.extend(Frame::parse(place, function));
        } else if let Some(name) = leading_number(line).and_then(|(_, rest)| rest.strip_prefix(": ")) {
            function = after(name, " - ").unwrap_or(name);
        } else {
            return (frames, end);
        }
        end += 1;
    }
}

/// The standard library's own wording for a boundary.
const BOUNDARIES: &[&str] = &[
    "index out of bounds",
    "attempt to ",
    "called `Option::unwrap()`",
    "range start index",
    "range end index",
    "slice index starts",
    "byte index ",
    "start byte index ",
    "end byte index ",
    "begin <= end",
    "begin > end",
    "capacity overflow",
    "no entry found for key",
    "removal index",
    "insertion index",
    "swap_remove index",
    "chunk size must",
    "window size must",
    "mid > len",
    "Out of bounds access",
    "overflow when ",
    "assertion failed: step != 0",
    "argument of integer logarithm",
    "null pointer dereference",
];

fn panic_kind<'a>(message: &'a str, body: &[&str], in_product: bool) -> Kind<'a> {
    let shows_values =
        body.iter().take(12).any(|line| starts_any(line.trim(), &["left:", "Diff <", "left ="]));
    if shows_values
        || starts_any(message, &["assertion `left", "assertion failed: `(left", "snapshot assertion"])
    {
        if in_product { Kind::Assertion } else { Kind::Logic }
    } else if starts_any(message, BOUNDARIES) {
        Kind::EdgeCase
    } else if message.starts_with("assertion failed") {
        Kind::Assertion
    } else if !in_product && message.contains("expected ") && message.contains("got ") {
        Kind::Logic
    } else {
        error_kind(message)
    }
}

/// Reads the `Debug` form of an error that was unwrapped or returned.
fn error_kind(message: &str) -> Kind<'_> {
    if has_any(message, &["Os { code", "(os error ", "kind: NotFound", "failed to lookup address"]) {
        Kind::Missing(from_os_message(message).unwrap_or(Need::Either))
    } else if message.ends_with("NotPresent") {
        Kind::Missing(Need::Either)
    } else if message.ends_with(": Timeout") || message.ends_with("Elapsed(())") {
        Kind::Timeout
    } else if has_any(message, &["ParseIntError", "ParseFloatError", "TryFromIntError", "Utf8Error"]) {
        Kind::EdgeCase
    } else {
        Kind::Assertion
    }
}
