//! The reports of jest, vitest, mocha and `node --test`, TAP, and node's uncaught errors.

use super::javascript_error::{Thrown, split};
use super::{Scan, checker};
use crate::fault::{Fault, Kind, Witness};
use crate::frame::Frame;
use crate::meaning;
use crate::text::{after, has_any, indent, leading_number, starts_any};

const FLOOD: usize = 1000;

/// `● test name`, then the error.
pub fn jest(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let test = scan.line(at).strip_prefix("  ● ")?;
    let ends = ["  ● ", "Test Suites: ", "FAIL ", "PASS ", " FAIL ", " PASS ", "Summary of all failing"];
    let end = scan.until(at + 1, |line| starts_any(line, &ends));
    if test != "Console" {
        report(scan, test, at + 1, end);
    }
    Some(end)
}

/// ` FAIL  file > test`, or an unhandled error's banner, then the error.
pub fn vitest(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    let test = match line.strip_prefix(" FAIL  ") {
        // jest prints the same words above a list of tests.
        Some(test) if scan.line(at + 1).starts_with(|c: char| c != ' ') => test,
        None if line.starts_with('⎯')
            && has_any(line, &["Unhandled Rejection", "Uncaught Exception", "Startup Error"]) =>
        {
            ""
        }
        _ => return None,
    };
    let end = scan.until(at + 1, |line| starts_any(line, &["⎯", " FAIL  "]));
    report(scan, test, at + 1, end);
    Some(end)
}

/// `N failing`, then numbered titles that end with a colon, each followed by its error.
pub fn mocha(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let numbered = |line: &str, rest: &str| {
        line.strip_prefix("  ").and_then(leading_number).is_some_and(|(_, tail)| tail.starts_with(rest))
    };
    if !numbered(scan.line(at), " failing") {
        return None;
    }
    let mut start = scan.near(at + 1, 3, |line| numbered(line, ") "))?;
    while numbered(scan.line(start), ") ") {
        // Diffs may be flush left, so only a blank line after the stack ends the last report.
        let stack =
            scan.until(start + 1, |line| numbered(line, ") ") || line.trim_start().starts_with("at "));
        let end = scan.until(stack, |line| numbered(line, ") ") || line.starts_with(|c: char| c != ' '));
        if let Some(title) = (start..end).find(|&index| scan.line(index).ends_with(':')) {
            report(scan, scan.line(title).trim().trim_end_matches(':'), title + 1, end);
        }
        start = end;
    }
    Some(start)
}

/// `✖ test name (1ms)`, then the error, indented.
pub fn node_spec(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    let (test, _) = line.trim_start().strip_prefix("✖ ")?.strip_suffix("ms)")?.rsplit_once(" (")?;
    let end = scan.until(at + 1, |next| !next.is_empty() && indent(next) <= indent(line));
    report(scan, test, at + 1, end);
    Some(end)
}

/// `not ok 1 - test name`, then YAML or indented text.
pub fn tap(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    let (_, title) = leading_number(line.trim_start().strip_prefix("not ok ")?)?;
    if title.ends_with('{') {
        return Some(at + 1);
    }
    let test = title.trim_start_matches([' ', '-']).split(" # ").next()?;
    let is_result = |next: &str| starts_any(next.trim_start(), &["ok ", "not ok ", "# Subtest"]);
    let end =
        scan.until(at + 1, |next| !next.is_empty() && (indent(next) <= indent(line) || is_result(next)));
    if has_any(title, &["# TODO", "# SKIP"]) {
        return Some(end);
    }
    if scan.line(at + 1).trim() != "---" {
        // Other languages' reasons are in comments, which any runner's reader takes.
        if !(at + 1..end).any(|index| frame(scan.line(index).trim()).is_some()) {
            return None;
        }
        let named = (at + 1..end).find(|&index| split(scan.line(index).trim()).is_some());
        report(scan, test, named.unwrap_or(at + 1), end);
        return Some(end);
    }
    let field = |key: &str| {
        let value = |index| scan.line(index).trim_start().strip_prefix(key)?.strip_prefix(": ");
        let (index, text) = (at + 1..end).find_map(|index| Some((index, value(index)?)))?;
        let is_block = matches!(text, "|-" | "|" | ">-" | ">");
        Some(if is_block { (index + 1, scan.line(index + 1).trim()) } else { (index, without_quotes(text)) })
    };
    if let Some((head, message)) = field("error").or_else(|| field("message")) {
        let name = field("name").map_or("Error", |(_, name)| name);
        let fault = thrown(scan, name, message, head, end);
        scan.faults.extend(fault.map(|fault| fault.in_test(test).with_evidence([at])));
    } else if let Some((head, operator)) = field("operator") {
        // tape gives only the check and its values, and then a stack.
        let stack = field("stack").filter(|_| matches!(operator, "error" | "fail"));
        let compares = !matches!(operator, "ok" | "notOk" | "error" | "fail" | "doesNotThrow");
        let kind = match stack.and_then(|(_, headline)| meaning::of_error(headline)) {
            Some(kind) => kind.within_test(),
            None if compares => Kind::Logic,
            None => Kind::Assertion,
        };
        let place = field("at").and_then(|(_, place)| Frame::in_stack(place));
        let fault = Fault::new(kind, Witness::Runner, test, at).with_evidence((head..end).take(3));
        scan.faults.push(fault.with_frames(Vec::from_iter(place)).in_test(test));
    }
    Some(end)
}

/// An error with a stack, outside any report.
pub fn crash(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at).trim_start();
    // jest shows where `console.error` was called, which looks just like an error.
    if line.starts_with("console.") && !line.contains('(') {
        return Some(scan.until(at + 1, |line| !line.is_empty() && indent(line) <= indent(scan.line(at))));
    }
    let (name, message) = split(line.strip_prefix("Exception during run: ").unwrap_or(line))?;
    let stack = scan.near(at + 1, 30, |line| line.trim_start().starts_with("at ") || split(line).is_some());
    let stack = stack.filter(|&index| scan.line(index).starts_with(' '))?;
    let end = scan.until(stack, |line| !line.starts_with(' '));
    let mut fault = thrown(scan, name, message, at, end)?;
    // Node quotes the failing line above the error, under its place: a syntax error has no other frame.
    let above = scan.span(at.saturating_sub(5), at);
    let place = above.iter().find_map(|line| Frame::parse(line.rsplit(' ').next()?, ""));
    if let Some(place) = place.filter(|place| fault.kind == Kind::Syntax && place.path.starts_with('/')) {
        fault.frames.insert(0, place);
    }
    scan.faults.push(fault);
    Some(end)
}

/// A failed test's report, whose first line of text is the error.
fn report<'a>(scan: &mut Scan<'a>, test: &'a str, from: usize, to: usize) {
    let Some(head) = (from..to).find(|&index| !scan.line(index).is_empty()) else { return };
    let headline = without_quotes(scan.line(head).trim());
    let headline = headline.strip_prefix("Uncaught ").unwrap_or(headline);
    let (name, message) = split(headline).unwrap_or(("", headline));
    // ts-jest reports the compiler's diagnostics.
    let diagnostic = checker::on_one_line(headline, &[], head).filter(|_| headline.contains("error TS"));
    let fault = diagnostic.or_else(|| thrown(scan, name, message, head, to));
    scan.faults.extend(fault.map(|fault| fault.in_test(test)));
}

/// Nothing where the runner only says that a child failed: the cause is printed elsewhere.
fn thrown<'a>(
    scan: &Scan<'a>,
    name: &'a str,
    message: &'a str,
    head: usize,
    end: usize,
) -> Option<Fault<'a>> {
    if blames_a_child(message) {
        return None;
    }
    let details = scan.span(head + 1, end);
    let frames: Vec<Frame> = details.iter().filter_map(|line| frame(line.trim())).collect();
    let kind = Thrown { name, message, details, frames: &frames, in_flood: scan.faults.len() > FLOOD }.kind();
    let is_value = |index: &usize| {
        let line = scan.line(*index).trim_start();
        starts_any(line, &["Expected", "Received", "expected:", "actual:", "+ ", "- "])
            || line.contains(" !== ")
    };
    let values = (head + 1..end).filter(|_| kind == Kind::Logic).filter(is_value).take(4);
    let headline = scan.line(head).trim();
    let text = if split(headline).is_some() { headline } else { message };
    let mut fault = Fault::new(kind, Witness::Trace, text, head).with_frames(frames).with_evidence(values);
    if kind == Kind::Syntax {
        let place = [message].into_iter().chain(details.iter().copied()).find_map(parser_place);
        fault.frames.splice(..0, place);
    }
    Some(fault)
}

pub fn blames_a_child(message: &str) -> bool {
    message == "test failed"
        || has_any(message, &["subtest failed", "subtests failed", "did not finish before its parent"])
}

/// Where a transformer says that it stopped: `path: message (2:44)` (Babel) or `path:3:2: ERROR` (esbuild).
fn parser_place(line: &str) -> Option<Frame<'_>> {
    let line = line.trim().trim_start_matches("SyntaxError: ");
    let (path, rest) = line.split_once(": ").filter(|(path, _)| path.starts_with('/'))?;
    Frame::parse(path, "").or_else(|| {
        let (line, _) = leading_number(rest.rsplit_once(" (")?.1)?;
        Some(Frame { path, line, function: "" })
    })
}

/// `at f (place)`, `at place`, vitest's `❯ f place`, or TAP's forms without `at`.
fn frame(line: &str) -> Option<Frame<'_>> {
    let line = line.trim_end_matches(" {");
    if let Some(call) = line.strip_prefix("❯ ") {
        let (function, place) = call.rsplit_once(' ').unwrap_or(("", call));
        return Frame::parse(place, function);
    }
    let call = after(line, "at ").filter(|_| line.starts_with("at "));
    let text = call.unwrap_or(line).trim_start_matches("async ");
    let (function, place) =
        text.strip_suffix(')').and_then(|text| text.split_once(" (")).unwrap_or(("", text));
    let is_place =
        call.is_some() || (starts_any(place, &["/", "file://", "node:"]) && !function.contains('|'));
    Frame::parse(place, function).filter(|_| is_place)
}

fn without_quotes(text: &str) -> &str {
    ['\'', '"', '`'].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}
