//! One pass over the output. At each line the readers are asked in turn; one that knows the format takes
//! the whole block, so that nothing inside it (captured output, quoted source) is read as a failure.
//! What none of them takes is read by its words alone.

mod any_runner;
mod checker;
mod checker_kind;
mod complaint;
mod diff;
mod go;
mod java;
mod javascript;
mod javascript_error;
mod native;
mod parsed;
mod pytest;
mod python;
mod python_error;
mod rust;

use mendgate_policy::TestResult;

use crate::fault::{Fault, Witness};
use crate::frame::Frame;
use crate::tone::{self, Tone};

/// Reads the block that starts at `at`, if it is of this reader's kind, and gives the line after it.
/// To stay linear, a reader that declines looks only a bounded way ahead.
type Reader = for<'a> fn(&mut Scan<'a>, usize) -> Option<usize>;

const READERS: &[Reader] = &[
    pytest::report,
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
    diff::changes,
    any_runner::report,
];

/// The lines, and what has been found in them so far.
pub struct Scan<'a> {
    lines: &'a [&'a str],
    faults: Vec<Fault<'a>>,
    rust: rust::Progress<'a>,
    /// How many more bytes of unknown runners' reports may be read.
    report_room: usize,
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

/// What the output holds.
pub struct Reading<'a> {
    /// In the order of the output, and then those that the host has parsed.
    pub faults: Vec<Fault<'a>>,
    /// The indexes of the lines that show the command at work, and not failing.
    pub ordinary: Vec<usize>,
    /// The index of the last line which says that some work ended well, or 0.
    pub last_success: usize,
}

/// Reading by words is dear. So only the end of the output is searched for complaints, since what is further back would
/// count for little, and only the first reports of unknown runners are read.
const MAX_WORDED_BYTES: usize = 256 << 10;
const MAX_REPORT_BYTES: usize = 128 << 10;
const MAX_CONTINUING_LINES: usize = 40;

pub fn read<'a>(lines: &'a [&'a str], failures: &'a [TestResult]) -> Reading<'a> {
    let mut scan =
        Scan { lines, faults: Vec::new(), rust: rust::Progress::default(), report_room: MAX_REPORT_BYTES };
    let (mut ordinary, mut last_success) = (Vec::new(), 0);
    // In a flood of lines, asking about the shortest would spend the fuel, and none of them opens a report.
    let shortest = (lines.len() / 16_000).clamp(1, 16);
    let mut bytes = 0;
    let worded = lines.iter().rposition(|line| {
        bytes += line.len() + 8;
        bytes > MAX_WORDED_BYTES
    });
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        if line.len() < shortest {
            at += 1;
            continue;
        }
        let found = scan.faults.len();
        let end = READERS.iter().find_map(|read| read(&mut scan, at));
        if scan.faults.len() == found && worded.is_none_or(|first| at > first) {
            let tone = tone::of(line);
            last_success = if tone == Tone::Success { at } else { last_success };
            let fault = end.is_none().then(|| complaint::complaint(&scan, at, tone)).flatten();
            // An indented line soon after a fault belongs to it.
            let continues = line.starts_with([' ', '\t'])
                && scan
                    .faults
                    .last()
                    .is_some_and(|last| at < last.line().saturating_add(MAX_CONTINUING_LINES));
            let is_plain = tone == Tone::Plain
                && fault.is_none()
                && !continues
                && !Frame::is_in_stack(line.trim_start());
            ordinary.extend((is_plain || tone == Tone::Routine).then_some(at));
            scan.faults.extend(fault);
        }
        at = end.unwrap_or(0).max(at + 1);
    }
    scan.rust.settle(&mut scan.faults);
    scan.faults.iter_mut().for_each(Fault::settle);
    if !scan.faults.iter().any(|fault| fault.witness == Witness::Runner) {
        scan.faults.extend(parsed::faults(failures, lines));
    }
    Reading { faults: scan.faults, ordinary, last_success }
}
