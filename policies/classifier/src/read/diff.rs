//! A diff, which is how formatters and checks of generated files say what is wrong. Its lines are source, not errors.

use super::Scan;
use crate::fault::{Fault, Kind, Witness};
use crate::text::starts_any;

pub fn changes(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    let names_files = line.starts_with("--- ") && scan.line(at + 1).starts_with("+++ ");
    if !names_files && !starts_any(line, &["diff --git ", "Diff in "]) {
        return None;
    }
    let end = scan.until(at + 1, |line| {
        !line.is_empty()
            && !starts_any(line, &[" ", "+", "-", "@@", "\\ ", "index ", "new file", "deleted file"])
    });
    let is_change = |index: &usize| {
        let line = scan.line(*index);
        line.starts_with(['+', '-']) && !starts_any(line, &["+++", "---"])
    };
    // A test shows what it expected in the same way.
    let kind = if line.to_ascii_lowercase().starts_with("--- expected") { Kind::Logic } else { Kind::Lint };
    scan.faults
        .push(Fault::new(kind, Witness::Shell, line, at).with_evidence((at..end).filter(is_change).take(2)));
    Some(end)
}
