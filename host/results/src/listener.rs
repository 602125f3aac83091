//! Sends each line of a command's output to where it is kept, and to where it is read.

use mendgate_tools::Step;

use crate::output::{Lines, OutputBuffer, Tasks};
use crate::runner::shared::rust_records::Sections;
use crate::text::{Left, Printed, Readers};
use crate::{Output, Report, run};

/// Reads all that a command printed, as a [`Probe`](crate::Probe) would that had nothing but the text.
pub fn read_printed(bytes: &[u8]) -> (Report, Output) {
    let (mut lines, mut listener) = (Lines::default(), Listener::new(false));
    lines.feed(bytes, &mut |line| listener.line(line));
    lines.flush(&mut |line| listener.line(line));
    (run::report(listener.finish(&[]).runs), listener.output.finish(bytes.len() as u64))
}

pub(crate) struct Listener {
    pub output: OutputBuffer,
    pub sections: Sections,
    /// Whether there will be records to read. A saved log has none, so all of its text counts.
    has_records: bool,
    tasks: Tasks,
    readers: Readers,
    /// Whether the line that was read last came from a task, and not from the command itself.
    last_read_a_task: bool,
}

impl Listener {
    pub fn new(has_records: bool) -> Self {
        Self {
            output: OutputBuffer::new(),
            sections: Sections::default(),
            has_records,
            tasks: Tasks::default(),
            readers: Readers::new(),
            last_read_a_task: false,
        }
    }

    /// Takes a line of a running command.
    pub fn line(&mut self, line: &str) {
        if let Some(line) = self.read(line) {
            self.output.line(line);
        }
    }

    /// Reads a line, now or with the rest of its task. Returns the part of it that is worth keeping.
    pub fn read<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        // In the middle of a run of tests, a task runner's output can only be what a test printed.
        let is_quoted = !self.last_read_a_task && (self.readers.is_open() || self.sections.is_open());
        if !is_quoted {
            self.tasks.learn(line);
        }
        if !self.tasks.hold(line) {
            self.last_read_a_task &= self.readers.is_open() || self.sections.is_open();
            return self.read_now(line);
        }
        if self.tasks.is_full() {
            self.read_tasks();
        }
        Some(line)
    }

    /// Shows the readers the files of a command that has ended.
    pub fn read_left(&mut self, left: &Left<'_>) {
        self.read_tasks();
        self.readers.read_left(left);
    }

    /// Reads what is still held, and gives all that the text said.
    pub fn finish(&mut self, steps: &[Step]) -> Printed {
        self.read_tasks();
        self.readers.finish(steps)
    }

    fn read_tasks(&mut self) {
        self.last_read_a_task = true;
        for text in self.tasks.release() {
            for line in text.lines() {
                self.read_now(line);
            }
        }
    }

    /// What a recorded binary prints is left to its record, and the marks around it are dropped.
    fn read_now<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        let is_recorded = self.sections.is_open();
        let line = if self.has_records { self.sections.line(line)? } else { line };
        if !is_recorded {
            self.readers.line(line);
        }
        Some(line)
    }
}
