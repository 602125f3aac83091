//! A line that complains, from any shell, package manager, build tool or script.

use super::Scan;
use crate::fault::{Fault, Kind, Need, Witness};
use crate::frame::{self, Frame};
use crate::meaning::{self, Check};
use crate::text::{after, has_any, indent, quoted};
use crate::tone::{self, Tone};

pub fn complaint<'a>(scan: &Scan<'a>, at: usize, tone: Tone) -> Option<Fault<'a>> {
    let line = scan.line(at);
    let (_, text) = tone::untagged(line);
    let (kind, witness) = match tone {
        Tone::Stopped => (Kind::Timeout, Witness::Service),
        Tone::Success => return None,
        // A checker may fail on what it calls warnings.
        Tone::Routine if is_placed_warning(line) => (Kind::Unknown, Witness::Mention),
        // rustc passes on the linker's errors as notes.
        Tone::Routine if !text.starts_with("= note: ") => return None,
        _ if Frame::is_in_stack(text) => return None,
        _ if let Some(fault) = uncaught(scan, at, text) => return Some(fault),
        _ => {
            let is_error =
                tone == Tone::Error || meaning::exception(text).is_some() || is_under_heading(scan, at);
            let compared = || (meaning::check(text) == Some(Check::Values)).then_some(Kind::Logic);
            let kind =
                named_need(text, scan.line(at + 1)).or_else(|| meaning::of_error(text)).or_else(compared);
            let lacks = || meaning::is_lack(text).then_some(Kind::Missing(Need::Either));
            match kind {
                Some(kind) if is_error || indent(line) == 0 && text.contains(": ") => (kind, Witness::Shell),
                Some(kind) => (kind, Witness::Mention),
                None if tone == Tone::Aftermath => return None,
                None if let Some(kind) = lacks()
                    && (is_error || indent(line) == 0) =>
                {
                    (kind, Witness::Mention)
                }
                None if is_error => (Kind::Unknown, Witness::Shell),
                None if tone == Tone::Troubled => (Kind::Unknown, Witness::Mention),
                None => return None,
            }
        }
    };
    // A heading's explanation is under it.
    let is_heading = text.ends_with(':');
    let under = (at + 1..at + 4).take_while(|&next| is_heading || indent(scan.line(next)) > indent(line));
    let under = under.filter(|&next| !Frame::is_in_stack(scan.line(next).trim_start())).take(2);
    Some(Fault::new(kind, witness, text, at).with_evidence(under))
}

/// An exception with a stack in the project's own code, as Ruby, PHP, .NET and Elixir print one.
fn uncaught<'a>(scan: &Scan<'a>, at: usize, text: &'a str) -> Option<Fault<'a>> {
    meaning::exception(text)?;
    let own_place =
        text.split_once("': ").filter(|(place, _)| place.contains(":in ")).map(|(place, _)| place);
    let rows = scan.span(at + 1, at + 20).iter().map(|line| line.trim_start());
    let rows = own_place.into_iter().chain(rows.take_while(|row| Frame::is_in_stack(row)));
    let frames: Vec<Frame> = rows.filter_map(Frame::in_stack).collect();
    frame::own(&frames)?;
    let is_raised = !frames.first()?.is_library();
    let kind = meaning::of_error(text).or(is_raised.then_some(Kind::Assertion))?;
    Some(Fault::new(kind, Witness::Trace, text, at).with_frames(frames))
}

fn is_placed_warning(line: &str) -> bool {
    let is_place = |word: &str| {
        word.split_once(':').is_some_and(|(path, rest)| {
            path.contains('.') && rest.trim_start_matches('[').starts_with(|c: char| c.is_ascii_digit())
        })
    };
    has_any(line, &["warning", "WARN"]) && line.split(' ').take(4).any(is_place)
}

/// Whether the last words above this line announce an error.
fn is_under_heading(scan: &Scan<'_>, at: usize) -> bool {
    const HEADINGS: &[&str] =
        &["error", "errors", "what went wrong", "caused by", "build failed", "rake aborted"];
    let above = scan
        .span(at.saturating_sub(2), at)
        .iter()
        .map(|line| line.trim_matches(|c: char| !c.is_alphabetic()));
    scan.line(at).contains(char::is_alphabetic)
        && above
            .rev()
            .find(|words| !words.is_empty())
            .is_some_and(|words| HEADINGS.iter().any(|heading| words.eq_ignore_ascii_case(heading)))
}

/// A gate has no network, so no edit brings these. The last is dash, given a script for bash.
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
    ": set: Illegal option",
];

/// The complaints that say which command or module is missing, or that only their form explains.
fn named_need<'a>(line: &'a str, next: &str) -> Option<Kind<'a>> {
    let (program, message) = line.split_once(": ").filter(|(program, _)| program.len() < 200)?;
    let need = if let Some(rest) =
        message.strip_suffix(": command not found").or_else(|| message.strip_suffix(": not found"))
    {
        Need::Command(rest.rsplit(": ").next()?)
    } else if let Some(module) = message.strip_prefix("No module named ") {
        Need::Module(module.trim_matches('\''))
    } else if let Some(command) = message.strip_suffix(": No such file or directory")
        && (program == "env" || program.ends_with("/env") || next.ends_with("Error 127"))
    {
        Need::Command(quoted(command).unwrap_or(command))
    } else if program.starts_with("error") && message.starts_with("no such command") {
        Need::Command(quoted(message).unwrap_or_default())
    } else if has_any(message, UNAVAILABLE) {
        Need::Machine
    } else {
        let from_make = after(message, "*** ")?;
        return (from_make.ends_with("Error 124") || from_make.starts_with("Recursive variable"))
            .then_some(Kind::Timeout);
    };
    Some(Kind::Missing(need))
}
