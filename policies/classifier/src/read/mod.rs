//! One pass over the output. At each line the readers are asked in turn; one that knows the format takes
//! the whole block, so that nothing inside it (captured output, quoted source) is read as a failure.

mod checker;
mod checker_kind;
mod go;
mod java;
mod javascript;
mod javascript_error;
mod native;
mod pytest;
mod python;
mod python_error;
mod rust;
mod shell;

use crate::fault::Fault;

/// Reads the block that starts at `at`, if it is of this reader's kind, and gives the line after it.
/// To stay linear, a reader that declines looks only a bounded way ahead.
type Reader = for<'a> fn(&mut Scan<'a>, usize) -> Option<usize>;

const READERS: &[Reader] = &[
    pytest::report,
    pytest::recap,
    python::unittest,
    python::doctest,
    python::crash,
    rust::runner,
    rust::crash,
    go::tests,
    go::crash,
    javascript::jest,
    javascript::vitest,
    javascript::mocha,
    javascript::node_spec,
    javascript::tap,
    java::exception,
    javascript::crash,
    native::crash,
    checker::diagnostic,
    shell::complaint,
];

/// The lines, and what has been found in them so far.
pub struct Scan<'a> {
    lines: &'a [&'a str],
    faults: Vec<Fault<'a>>,
    rust: rust::Progress<'a>,
}

impl<'a> Scan<'a> {
    /// The line at `at`; empty past the end.
    fn line(&self, at: usize) -> &'a str {
        self.lines.get(at).copied().unwrap_or_default()
    }

    /// The first line from `from` on that `stop` accepts, or the end.
    fn until(&self, from: usize, stop: impl Fn(&'a str) -> bool) -> usize {
        (from..self.lines.len()).find(|&at| stop(self.line(at))).unwrap_or(self.lines.len().max(from))
    }

    /// Like `until`, within the next `reach` lines.
    fn near(&self, from: usize, reach: usize, wanted: impl Fn(&'a str) -> bool) -> Option<usize> {
        (from..self.lines.len().min(from + reach)).find(|&at| wanted(self.line(at)))
    }

    fn span(&self, from: usize, to: usize) -> &'a [&'a str] {
        self.lines.get(from..to.min(self.lines.len())).unwrap_or_default()
    }
}

/// Every fault in the output, in its order.
pub fn faults<'a>(lines: &'a [&'a str]) -> Vec<Fault<'a>> {
    let mut scan = Scan { lines, faults: Vec::new(), rust: rust::Progress::default() };
    // In a flood of lines, asking about the shortest would spend the fuel, and none of them opens a report.
    let shortest = (lines.len() / 16_000).clamp(1, 16);
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        let end =
            if line.len() < shortest { None } else { READERS.iter().find_map(|read| read(&mut scan, at)) };
        at = end.unwrap_or(0).max(at + 1);
    }
    scan.rust.settle(&mut scan.faults);
    scan.faults
}
