//! One-line complaints from shells, linkers, package managers and build tools.

use super::Scan;
use crate::fault::{Fault, Kind, Need, Witness};
use crate::need::from_os_message;
use crate::text::{after, ends_any, has_any, quoted, starts_any};

pub fn complaint(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    // Indented lines are some tool's quotation, except for the linker's output under rustc.
    if line.starts_with([' ', '\t']) && !line.trim_start().starts_with("= note: ") {
        return None;
    }
    let kind = signal(line).or_else(|| comparison(line)).or_else(|| program_said(line, scan.line(at + 1)))?;
    scan.faults.push(Fault::new(kind, Witness::Shell, line, at));
    Some(at + 1)
}

fn signal(line: &str) -> Option<Kind<'_>> {
    let line = line.trim_end_matches(" (core dumped)");
    ends_any(line, &["Segmentation fault", "Floating point exception", "Bus error"]).then_some(Kind::EdgeCase)
}

/// A project's own harness: `FAIL name: expected 4, got 3`.
fn comparison(line: &str) -> Option<Kind<'_>> {
    let line = Some(line).filter(|line| starts_any(line, &["FAIL", "[FAIL"]))?.to_ascii_lowercase();
    (has_any(&line, &["expected", "want"]) && has_any(&line, &["got", "actual", "but was"]))
        .then_some(Kind::Logic)
}

/// `program: message`, the form that command-line tools give their errors.
fn program_said<'a>(line: &'a str, next: &str) -> Option<Kind<'a>> {
    let (program, message) = line.split_once(": ").filter(|(program, _)| program.len() < 200)?;
    let missing = |need| Some(Kind::Missing(need));
    if let Some(rest) =
        message.strip_suffix(": command not found").or_else(|| message.strip_suffix(": not found"))
    {
        return missing(Need::Command(rest.rsplit(": ").next()?));
    }
    if let Some(module) = message.strip_prefix("No module named ") {
        return missing(Need::Module(module.trim_matches('\'')));
    }
    if let Some(command) = message.strip_suffix(": No such file or directory")
        && (program == "env" || program.ends_with("/env") || next.ends_with("Error 127"))
    {
        return missing(Need::Command(quoted(command).unwrap_or(command)));
    }
    if program.starts_with("error") && message.starts_with("no such command") {
        return missing(Need::Command(quoted(message).unwrap_or_default()));
    }
    // dash, given a script for bash.
    if has_any(message, UNAVAILABLE) || message.contains(": set: Illegal option") {
        return missing(Need::Machine);
    }
    if has_any(
        message,
        &["No rule to make target", "Missing script", "ould not find or load main class", "file not found: "],
    ) || starts_any(
        message,
        &["file or directory not found", "could not find `Cargo.toml`", "go.mod file not found"],
    ) {
        return missing(Need::Either);
    }
    if has_any(message, &["undefined reference to", "undefined symbol: ", "multiple definition of"]) {
        return Some(Kind::Type);
    }
    if has_any(
        message,
        &[
            "*** missing separator",
            "*** unterminated",
            "yntax error near",
            "Syntax error: ",
            "syntax error: ",
        ],
    ) || (program == "error" && message.starts_with("failed to parse manifest"))
    {
        return Some(Kind::Syntax);
    }
    if after(message, "*** ")
        .is_some_and(|rest| rest.ends_with("Error 124") || rest.starts_with("Recursive variable"))
    {
        return Some(Kind::Timeout);
    }
    let is_log_line = starts_any(program, &["WARN", "warn", "INFO", "DEBUG", "note", "Warn"]);
    from_os_message(line).filter(|_| !is_log_line).map(Kind::Missing)
}

const UNAVAILABLE: &[&str] = &[
    "cannot find -l",
    "unable to find library",
    "no matching package named",
    "failed to download",
    "failed to get `",
    "linker `",
    "No matching distribution found",
    "module lookup disabled",
    "missing go.sum entry",
];
