//! The shapes in which compilers, type checkers and linters print a diagnostic.

use super::Scan;
use super::checker_kind::{self, Diagnostic};
use crate::fault::{Fault, Witness};
use crate::frame::Frame;
use crate::text::{leading_number, starts_any};

pub fn diagnostic(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    if let Some(end) = with_arrow(scan, at).or_else(|| under_file_name(scan, at)) {
        return Some(end);
    }
    let fault = on_one_line(scan.line(at), at)?;
    scan.faults.push(fault);
    Some(at + 1)
}

fn fault<'a>(frame: Frame<'a>, message: &'a str, notes: &[&'a str], at: usize) -> Option<Fault<'a>> {
    let kind = checker_kind::kind(&Diagnostic { path: frame.path, message, notes })?;
    Some(Fault::new(kind, Witness::Checker, message, at).with_frames(vec![frame]))
}

/// rustc and ruff: a headline, then ` --> place`, then an excerpt.
fn with_arrow(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let frame = Frame::parse(scan.line(at + 1).trim_start().strip_prefix("--> ")?, "")?;
    let end = scan.until(at + 2, |line| line.is_empty() || starts_any(line, &["error", "warning"]));
    let found = fault(frame, scan.line(at).trim_start(), scan.span(at + 2, end.min(at + 30)), at);
    scan.faults.extend(found.map(|fault| fault.with_evidence([at + 1])));
    Some(end)
}

/// eslint, and ruff's grouped format: a file's name, then a row for each problem.
fn under_file_name(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    fn row(text: &str) -> Option<(u32, &str)> {
        let (line, rest) = leading_number(text.strip_prefix("  ")?.trim_start())?;
        let (_column, rest) = leading_number(rest.strip_prefix(':')?)?;
        Some((line, rest.strip_prefix(' ')?.trim_start()))
    }
    let path = scan.line(at).trim_end_matches(':');
    let mut end = at + 1;
    while let Some((line, message)) = row(scan.line(end)) {
        let found = fault(Frame { path, line, function: "" }, message, &[], end);
        scan.faults.extend(found.map(|fault| fault.with_evidence([at])));
        end += 1;
    }
    (end > at + 1).then_some(end)
}

/// `path:1:2: message`, `path:1:2 - message`, `path(1,2): message` or Maven's `path:[1,2] message`.
pub fn on_one_line(text: &str, at: usize) -> Option<Fault<'_>> {
    let text = text.strip_prefix("vet: ").or_else(|| text.strip_prefix("[ERROR] ")).unwrap_or(text);
    let (path, rest) =
        text.split_at(text.bytes().position(|byte| matches!(byte, b':' | b'(' | b' ' | b'\t'))?);
    let (line, rest) = leading_number(rest.strip_prefix([':', '('])?.trim_start_matches('['))?;
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ":,)]".contains(c));
    let message = rest.strip_prefix(" - ").or_else(|| rest.strip_prefix(' '))?;
    let path = path.strip_prefix("./").unwrap_or(path);
    path.contains('.').then(|| fault(Frame { path, line, function: "" }, message, &[], at))?
}
