//! Python's own tracebacks, alone or in a report from unittest or doctest.

use super::Scan;
use super::python_error::{Exception, split};
use crate::fault::{Fault, Kind, Witness};
use crate::frame::Frame;
use crate::text::{after, indent, leading_number, starts_any};

const TRACEBACK: &str = "Traceback (most recent call last):";
pub const DIRECT_CAUSE: &str = "The above exception was the direct cause";

/// `FAIL: name` or `ERROR: name` between unittest's rules.
pub fn unittest(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let is_rule = |line: &str| line.starts_with("==========") && line.bytes().all(|byte| byte == b'=');
    if !is_rule(scan.line(at)) {
        return None;
    }
    let title = scan.line(at + 1);
    let test = title.strip_prefix("FAIL: ").or_else(|| title.strip_prefix("ERROR: "))?;
    let end = scan.until(at + 2, |line| is_rule(line) || line.starts_with("Ran "));
    let captured = (at..end).find(|&line| matches!(scan.line(line), "Stdout:" | "Stderr:"));
    let fault =
        doctest_failure(scan, at, end).or_else(|| last_exception(scan, at + 2, captured.unwrap_or(end)));
    scan.faults.extend(fault.map(|fault| fault.in_test(test).with_evidence([at + 1])));
    Some(end)
}

/// A failed example from `python -m doctest`.
pub fn doctest(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    if scan.line(at) != "Failed example:" {
        return None;
    }
    let end = scan.until(at, |line| line.starts_with("**********"));
    let fault = doctest_failure(scan, at, end).or_else(|| last_exception(scan, at, end));
    let example = scan.line(at + 1).trim();
    scan.faults.extend(fault.map(|fault| fault.in_test(example)));
    Some(end)
}

/// A doctest whose output differs.
pub fn doctest_failure<'a>(scan: &Scan<'a>, from: usize, to: usize) -> Option<Fault<'a>> {
    let find = |titles: [&str; 2]| (from..to).find(|&at| titles.contains(&scan.line(at)));
    let (expected, got) = (find(["Expected:", "Expected nothing"])?, find(["Got:", "Got nothing"])?);
    let fault = Fault::new(Kind::Logic, Witness::Runner, "a doctest's output differs", expected);
    Some(fault.with_evidence([expected + 1, got, got + 1]))
}

/// A traceback outside any report, with those chained to it.
pub fn crash(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    if line.starts_with("Timeout (") && line.ends_with(")!") {
        scan.faults.push(Fault::new(Kind::Timeout, Witness::Runner, line, at));
        return Some(scan.until(at, str::is_empty));
    }
    // A script that does not parse has a frame and no header.
    if !line.ends_with(TRACEBACK) && !line.starts_with("  File \"") {
        return None;
    }
    // pip indents what a build printed.
    let margin = if line.trim_start() == TRACEBACK { indent(line) } else { 0 };
    let mut end = at;
    loop {
        end = scan.until(end + 1, |line| indent(line) <= margin) + 1;
        match scan.near(end, 4, |line| {
            starts_any(line.trim_start(), &[DIRECT_CAUSE, "During handling of the above"])
        }) {
            Some(link) => end = link + 2,
            None => break,
        }
    }
    let fault = last_exception(scan, at, end);
    scan.faults.extend(fault);
    Some(end)
}

/// The exception that ended a chain of tracebacks.
pub fn last_exception<'a>(scan: &Scan<'a>, from: usize, to: usize) -> Option<Fault<'a>> {
    let mut found: Option<Fault<'a>> = None;
    let (mut frames, mut source, mut margin, mut caused) = (Vec::new(), "", 0, false);
    for at in from..to {
        // An exception group draws a bar before each line.
        let line = scan.line(at).trim_start().strip_prefix("| ").unwrap_or(scan.line(at));
        let text = line.trim_start();
        if let Some(frame) = frame(text) {
            frames.push(frame);
            margin = indent(line);
            let next = scan.line(at + 1).trim_start_matches([' ', '|']);
            source = if next.starts_with("File \"") || split(next).is_some() { "" } else { next };
        } else if text.starts_with(DIRECT_CAUSE) {
            caused = true;
        } else if !frames.is_empty() && indent(line) < margin && split(text).is_some() {
            frames.reverse();
            let details = scan.span(at + 1, to.min(at + 9));
            let kind = Exception { headline: text, details, source, frames: &frames }.kind();
            let fault = Fault::new(kind, Witness::Trace, text, at).with_frames(std::mem::take(&mut frames));
            found = Some(outcome(found.filter(|_| std::mem::take(&mut caused)), fault));
        }
    }
    found
}

/// `raise Wrapper from error` hides nothing that matters, except that the cause was outside the code.
pub fn outcome<'a>(cause: Option<Fault<'a>>, last: Fault<'a>) -> Fault<'a> {
    match (cause, last.kind) {
        (Some(cause), Kind::Unknown) => cause,
        (Some(cause @ Fault { kind: Kind::Missing(_), .. }), Kind::Assertion) => cause,
        _ => last,
    }
}

/// `File "a.py", line 3, in f`.
pub fn frame(text: &str) -> Option<Frame<'_>> {
    let (path, rest) = text.strip_prefix("File \"")?.split_once("\", line ")?;
    let (line, rest) = leading_number(rest)?;
    Some(Frame { path, line, function: after(rest, ", in ").unwrap_or_default() })
}
