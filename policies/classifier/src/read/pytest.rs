//! pytest's reports, in each `--tb` style that has a traceback.

use super::Scan;
use super::python::{self, DIRECT_CAUSE};
use super::python_error::Exception;
use crate::fault::{Fault, Kind, Witness};
use crate::frame::Frame;
use crate::text::{banner, ends_any, leading_number, starts_any};

/// A section between `===` banners, or a failure that ends the session.
pub fn report(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    if line.starts_with("ImportError while loading conftest") {
        let end = scan.until(at, str::is_empty);
        let fault = failure(scan, at, end);
        scan.faults.extend(fault.map(|fault| fault.in_test("conftest")));
        return Some(end);
    }
    if line.ends_with('+') && line.contains("+ Timeout +") {
        scan.faults.push(Fault::new(Kind::Timeout, Witness::Runner, "Timeout from pytest-timeout", at));
        return Some(
            scan.until(at + 1, |line| line.contains("+ Timeout +") || banner(line, '=').is_some()) + 1,
        );
    }
    let title = banner(line, '=')?;
    if !matches!(title, "FAILURES" | "ERRORS" | "PASSES" | "XFAILURES" | "warnings summary") {
        return None;
    }
    let end = scan.until(at + 1, |line| banner(line, '=').is_some());
    if matches!(title, "FAILURES" | "ERRORS") {
        failures(scan, at + 1, end);
    }
    Some(end)
}

fn failures(scan: &mut Scan<'_>, from: usize, to: usize) {
    let titles: Vec<usize> = (from..to).filter(|&at| banner(scan.line(at), '_').is_some()).collect();
    for (&start, &next) in titles.iter().zip(titles.iter().skip(1).chain([&to])) {
        let is_captured =
            |at: &usize| banner(scan.line(*at), '-').is_some_and(|title| title.starts_with("Captured"));
        let end = (start..next).find(is_captured).unwrap_or(next);
        let test = banner(scan.line(start), '_').unwrap_or_default();
        let fault = failure(scan, start + 1, end)
            .or_else(|| python::doctest_failure(scan, start, end))
            .or_else(|| python::last_exception(scan, start, end))
            .unwrap_or_else(|| Fault::new(Kind::Unknown, Witness::Runner, test, start));
        scan.faults.push(fault.in_test(test));
    }
}

/// `path.py:7: rest`.
fn place(line: &str) -> Option<(Frame<'_>, &str)> {
    let (path, rest) = line.split_once(':')?;
    let (number, rest) = leading_number(rest)?;
    let rest = rest.strip_prefix(':')?.trim();
    let function = rest.strip_prefix("in ").unwrap_or_default();
    let is_path = !path.starts_with([' ', '>']) && !path.starts_with("E ") && ends_any(path, &[".py", ">"]);
    is_path.then_some((Frame { path, line: number, function }, rest))
}

/// The last exception in one test's report.
fn failure<'a>(scan: &Scan<'a>, from: usize, to: usize) -> Option<Fault<'a>> {
    let (mut found, mut start, mut caused) = (None, from, false);
    for at in from..=to {
        let line = scan.line(at);
        if at == to || starts_any(line, &[DIRECT_CAUSE, "During handling of the above"]) {
            if let Some(fault) = exception(scan, start, at) {
                found = Some(python::outcome(found.filter(|_| caused), fault));
            }
            (start, caused) = (at, line.starts_with(DIRECT_CAUSE));
        }
    }
    found
}

/// One traceback, whose exception is on the lines marked `E`.
fn exception<'a>(scan: &Scan<'a>, from: usize, to: usize) -> Option<Fault<'a>> {
    let (mut frames, mut marked, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    let (mut source, mut source_line, mut function) = ("", None, "");
    for at in from..to {
        let line = scan.line(at);
        if let Some(text) = line.strip_prefix("E ").map(str::trim) {
            match python::frame(text) {
                // A syntax error quotes its place and source line before the exception.
                Some(frame) if marked.is_empty() => frames.push(frame),
                _ if text.is_empty() => {}
                _ => {
                    marked.push(at);
                    texts.push(text);
                }
            }
        } else if let Some(text) = line.strip_prefix('>').filter(|_| marked.is_empty()) {
            (source, source_line) = (text.trim(), Some(at));
        } else if let Some((mut frame, _)) = place(line) {
            if frame.function.is_empty() {
                frame.function = std::mem::take(&mut function);
            } else {
                (source, source_line) = (scan.line(at + 1).trim(), Some(at + 1));
            }
            frames.push(frame);
        } else if let Some(rest) =
            line.strip_prefix("    def ").or_else(|| line.strip_prefix("    async def "))
        {
            function = rest.split('(').next().unwrap_or_default();
        }
    }
    frames.reverse();
    let is_syntax = |text: &&str| starts_any(text, &["SyntaxError", "IndentationError", "TabError"]);
    let quotes_source = texts.iter().take(3).any(|text| text.starts_with('^'));
    let head = texts.iter().take(4).position(is_syntax).filter(|_| quotes_source).unwrap_or(0);
    let (&headline, details) = texts.get(head..)?.split_first()?;
    let kind = Exception { headline, details, source, frames: &frames }.kind();
    let shown = marked.iter().copied().skip(head + 1).take(3);
    let fault = Fault::new(kind, Witness::Runner, headline, *marked.get(head)?);
    Some(fault.with_frames(frames).with_evidence(shown.chain(source_line)))
}
