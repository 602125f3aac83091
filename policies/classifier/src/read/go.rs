//! `go test` reports and Go's runtime crashes.

use std::collections::BTreeMap;

use super::{Scan, any_runner};
use crate::fault::{Fault, Kind, Need, Witness};
use crate::frame::Frame;
use crate::meaning;
use crate::need::from_os_message;
use crate::text::{after, has_any, indent, starts_any, unquoted, words};

/// One package's tests, up to its verdict or its crash.
pub fn tests(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    if !starts_any(scan.line(at), &["=== RUN ", "--- FAIL: "]) {
        return None;
    }
    let end = scan.until(at, |line| {
        starts_any(line, &["FAIL", "PASS", "ok ", "panic: ", "fatal error: ", "runtime: "])
    });
    let mut logged: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    let (mut failed, mut current) = (Vec::new(), "");
    for index in at..end {
        let line = scan.line(index).trim_start();
        if starts_any(line, &["=== ", "--- "]) {
            current = line.split_whitespace().nth(2).unwrap_or_default();
            failed.extend(line.starts_with("--- FAIL: ").then_some((current, index)));
        } else if message(line).is_some() {
            logged.entry(current).or_default().push(index);
        }
    }
    // Frameworks such as Ginkgo print reports of their own within a test.
    if failed.iter().all(|(test, _)| !logged.contains_key(test)) {
        for index in at..end {
            any_runner::report(scan, index);
        }
    }
    for (test, title) in failed {
        let faults =
            logged.remove(test).into_iter().flatten().filter_map(|index| complaint(scan, index, end));
        // `t.Log` and `t.Error` print alike: trust a comparison, else the last word.
        let fault = faults.max_by_key(|fault| fault.kind == Kind::Logic).or_else(|| example(scan, title));
        scan.faults.extend(fault.map(|fault| fault.in_test(test).with_evidence([title])));
    }
    Some(end)
}

fn example<'a>(scan: &Scan<'a>, title: usize) -> Option<Fault<'a>> {
    let fault = Fault::new(Kind::Logic, Witness::Runner, "an example's output differs", title + 1);
    (scan.line(title + 1) == "got:").then(|| fault.with_evidence([title + 2]))
}

/// `a_test.go:12: message`.
fn message(line: &str) -> Option<(Frame<'_>, &str)> {
    let (place, text) = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, "")))?;
    let frame =
        Frame::parse(place, "").filter(|frame| frame.path.ends_with(".go") && !frame.path.contains(' '))?;
    Some((frame, text))
}

fn complaint<'a>(scan: &Scan<'a>, at: usize, end: usize) -> Option<Fault<'a>> {
    let (frame, text) = message(scan.line(at).trim_start())?;
    // Old versions of testify redraw the line, so that their table is not indented.
    let continues = |index: &usize| {
        let line = scan.line(*index);
        indent(line) > indent(scan.line(at))
            || text.is_empty() && !line.contains("--- ") && message(line.trim_start()).is_none()
    };
    let more = (at + 1..end).take(40).take_while(continues).filter(|&index| !scan.line(index).is_empty());
    let is_place = |index: &usize| {
        Frame::parse(scan.line(*index).trim_start(), "").is_some_and(|frame| frame.path.ends_with(".go"))
    };
    let more: Vec<usize> = more.filter(|index| !is_place(index)).take(12).collect();
    // testify prints a table, with the reason in its `Error:` row.
    let reason = more.iter().find_map(|&index| scan.line(index).trim_start().strip_prefix("Error:"));
    let lines = || [text].into_iter().chain(more.iter().map(|&index| scan.line(index)));
    let is_label = |line: &&str| starts_any(line.trim_start(), &["Error Trace:", "Test:", "Messages:"]);
    let said: Vec<&str> = lines().filter(|line| !is_label(line)).collect();
    let bare = unquoted(&said.join(" ")).to_ascii_lowercase();
    let need =
        said.iter().find_map(|line| from_os_message(line)).filter(|_| from_os_message(&bare).is_some());
    let kind = match need {
        Some(need) if bare.contains(": ") => Kind::Missing(need),
        _ if bare.contains("race detected") => Kind::Assertion,
        _ if has_any(&bare, &["deadline exceeded", "i/o timeout"]) => Kind::Timeout,
        _ if compares(&bare) => Kind::Logic,
        _ if bare.contains("deadlock") => Kind::Timeout,
        _ => meaning::of_sentence(&bare).map_or(Kind::Assertion, |kind| match kind {
            Kind::Missing(_) => Kind::Missing(Need::Either),
            Kind::Timeout => Kind::Timeout,
            _ => Kind::Assertion,
        }),
    };
    let fault = Fault::new(kind, Witness::Runner, reason.unwrap_or(text), at);
    Some(fault.with_frames(vec![frame]).with_evidence(more.into_iter().take(4)))
}

/// Whether a test's message gives both what it wanted and what it got.
fn compares(message: &str) -> bool {
    let says = |wanted: &[&str]| words(message).any(|word| wanted.contains(&word));
    let wants = says(&["want", "wanted", "wants", "expected", "expect", "exp"]);
    let shows = says(&["got", "have", "actual", "was", "returned", "but", "found"])
        || has_any(message, &["=", ", want", "; want"]);
    (wants && shows)
        || has_any(message, &["not equal", " != ", "does not contain", "should have ", "mismatch"])
}

/// `panic:` or `fatal error:`, followed by goroutine stacks.
pub fn crash(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    let message = line.strip_prefix("panic: ").or_else(|| line.strip_prefix("fatal error: "))?;
    let first = scan.near(at + 1, 40, |line| starts_any(line, &["goroutine ", "runtime stack:"]))?;
    let end = scan.until(first, |line| starts_any(line, &["FAIL", "exit status ", "make: "]));
    let frames = (first..end).filter_map(|index| frame(scan.line(index - 1), scan.line(index))).collect();
    let message = message.split(" [recovered").next().unwrap_or(message);
    let kind = match after(message, "runtime error: ") {
        _ if starts_any(message, &["test timed out", "all goroutines are asleep", "stack overflow"]) => {
            Kind::Timeout
        }
        _ if starts_any(message, &["interface conversion", "reflect"]) && !message.contains("is nil") => {
            Kind::Type
        }
        Some(error) if has_any(error, &["unhashable", "uncomparable"]) => Kind::Type,
        Some(_) => Kind::EdgeCase,
        None if has_any(
            message,
            &["nil map", "is nil, not", "negative Repeat", "invalid argument to Int"],
        ) =>
        {
            Kind::EdgeCase
        }
        None => {
            from_os_message(message).filter(|_| message.contains(": ")).map_or(Kind::Assertion, Kind::Missing)
        }
    };
    scan.faults.push(Fault::new(kind, Witness::Runner, line, at).with_frames(frames));
    Some(end)
}

/// A call on one line and its place, after a tab, on the next.
fn frame<'a>(call: &'a str, place: &'a str) -> Option<Frame<'a>> {
    let function = call.rsplit_once('(').map_or(call, |(name, _)| name);
    let frame =
        Frame::parse(place.strip_prefix('\t')?.split(" +0x").next()?.split(" fp=").next()?, function)?;
    // Wherever Go is installed, a standard package's files are in `src/PACKAGE/`.
    let package = function.trim_start_matches("created by ").split('.').next()?;
    let folder = frame.path.rsplit_once('/').and_then(|(folder, _)| folder.strip_suffix(package));
    let is_standard =
        folder.is_some_and(|root| root.ends_with("/src/")) || frame.path.contains("/src/internal/");
    (!is_standard).then_some(frame)
}
