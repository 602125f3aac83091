//! The shapes in which compilers, type checkers and linters print a diagnostic.

use super::Scan;
use super::checker_kind::{self, Diagnostic};
use crate::fault::{Fault, Witness};
use crate::frame::Frame;
use crate::text::{leading_number, starts_any};
use crate::tone;

pub fn diagnostic(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    if let Some(end) = with_arrow(scan, at).or_else(|| under_file_name(scan, at)) {
        return Some(end);
    }
    let fault = on_one_line(scan.line(at), scan.span(at + 1, at + 3), at)?;
    scan.faults.push(fault);
    Some(at + 1)
}

fn fault<'a>(frame: Frame<'a>, message: &'a str, notes: &[&'a str], at: usize) -> Option<Fault<'a>> {
    let kind = checker_kind::kind(&Diagnostic {
        path: frame.path,
        message,
        notes,
        is_error: false,
        has_column: true,
    })?;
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

/// `path:1:2: message`, `path:1:2 - message`, `path(1,2): message` or Maven's `path:[1,2] message`, after any tags.
/// `notes` are the lines under it.
pub fn on_one_line<'a>(line: &'a str, notes: &[&'a str], at: usize) -> Option<Fault<'a>> {
    let (tag, text) = tone::untagged(line);
    let label =
        ["vet: ", "e: ", "Error: ", "ERROR: ", "❌ "].into_iter().find(|label| text.starts_with(label));
    let text = text[label.map_or(0, str::len)..].trim_start().trim_start_matches("file://");
    let drive = if matches!(text.as_bytes(), [_, b':', b'\\' | b'/', ..]) { 2 } else { 0 };
    let length = text.bytes().skip(drive).position(|byte| matches!(byte, b':' | b'(' | b' ' | b'\t'))?;
    let (path, rest) = text.split_at(drive + length);
    let rest = rest.strip_prefix(": (").or_else(|| rest.strip_prefix([':', '(']))?;
    let (number, rest) = leading_number(rest.trim_start_matches('['))?;
    let has_column =
        !text[path.len()..].starts_with(":[") && leading_number(rest.get(1..)?.trim_start()).is_some();
    let rest = rest.strip_prefix(", ").unwrap_or(rest);
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ":,)]-".contains(c));
    let message =
        rest.strip_prefix(" - ").or_else(|| rest.strip_prefix(" : ")).or_else(|| rest.strip_prefix(' '))?;
    let is_error = label.is_some() || tag.eq_ignore_ascii_case("error");
    // What is indented or tagged is most often quoted or logged, unless it calls itself an error.
    let is_quoted = text.len() < line.len() && !is_error && !starts_any(message, &["error", "fatal error"]);
    if is_quoted || !path.contains('.') || starts_any(tag, &["WARN", "warn"]) {
        return None;
    }
    let path = path.strip_prefix("./").unwrap_or(path);
    let kind = checker_kind::kind(&Diagnostic { path, message, notes, is_error, has_column })?;
    let frame = Frame { path, line: number, function: "" };
    // Some compilers put the message under the place.
    let under = (message.ends_with([':', ']']) && message.len() < 30).then_some(at + 1);
    Some(Fault::new(kind, Witness::Checker, message, at).with_frames(vec![frame]).with_evidence(under))
}
