//! Reads results from what tools print, a line at a time and in bounded memory.
//!
//! The readers match by hand: compiling regular expressions would cost more than reading most logs.

pub(crate) mod scan;

use std::path::{Path, PathBuf};

use mendgate_tools::Step;

use crate::paths::Root;
use crate::run::{Run, Runs};
use crate::runner;

/// After this many equal lines in a row, the readers are spared the rest.
const MAX_REPEATS: u32 = 100_000;

/// Follows one tool's output.
pub(crate) trait Reader: Send {
    fn line(&mut self, line: &str);

    /// Whether its tool is midway through a run, so that another tool's output can only be a test's quotation.
    fn is_open(&self) -> bool {
        false
    }

    /// Checks what was printed against the files that the run left, and adds what only they show. A saved log has none.
    fn read_left(&mut self, _left: &Left<'_>) {}

    /// Takes its runs, whether or not the tool was seen.
    fn finish(&mut self) -> Vec<Run>;
}

/// What a command left behind.
pub(crate) struct Left<'a> {
    pub steps: &'a [Step],
    pub root: &'a Root,
    pub scratch: &'a Path,
    /// The files that it wrote, each by its path from the working folder and the place where it can be read now.
    pub written: &'a [(String, PathBuf)],
}

/// What the text said.
pub(crate) struct Printed {
    /// One run a tool, and a second where a compiler's errors were assigned to it.
    pub runs: Vec<Run>,
    /// Whether a task runner stopped at a failure and may have had tasks left.
    pub gave_up: bool,
    /// The line that says that coverage is below its threshold.
    pub missed_coverage: Option<String>,
}

/// All the readers, on one stream.
pub(crate) struct Readers {
    readers: Vec<Box<dyn Reader>>,
    /// The reader whose tool is midway through a run. It alone gets the lines.
    open: Option<usize>,
    previous: String,
    repeats: u32,
    gave_up: bool,
    missed_coverage: Option<String>,
}

impl Readers {
    pub fn new() -> Self {
        Self {
            readers: runner::all().filter_map(|runner| runner.reader()).collect(),
            open: None,
            previous: String::new(),
            repeats: 0,
            gave_up: false,
            missed_coverage: None,
        }
    }

    pub fn line(&mut self, line: &str) {
        if line != self.previous {
            line.clone_into(&mut self.previous);
            self.repeats = 0;
        } else if self.repeats == MAX_REPEATS {
            return;
        }
        self.repeats += 1;
        let line = line.trim_end();
        if self.missed_coverage.is_none() && says_coverage_is_missed(line) {
            self.missed_coverage = Some(line.to_owned());
        }
        if let Some(open) = self.open {
            self.readers[open].line(line);
            self.open = self.open.filter(|_| self.readers[open].is_open());
            return;
        }
        let words = line.trim_start().trim_start_matches("Error: ");
        self.gave_up |=
            ["ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL", "ERROR  run failed", "lerna ERR!", "Tasks not run because"]
                .iter()
                .any(|start| words.starts_with(start));
        self.open = self.readers.iter_mut().position(|reader| {
            reader.line(line);
            reader.is_open()
        });
    }

    /// Whether a tool is midway through a run.
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn read_left(&mut self, left: &Left<'_>) {
        self.readers.iter_mut().for_each(|reader| reader.read_left(left));
    }

    pub fn finish(&mut self, steps: &[Step]) -> Printed {
        let mut runs = Runs::default();
        for run in self.readers.iter_mut().flat_map(|reader| reader.finish()).filter(Run::was_seen) {
            runs.of(run.tool).absorb(run);
        }
        let mut runs = runs.into_vec();
        for runner in runner::all() {
            runner.assign_printed(&mut runs, steps);
        }
        Printed { runs, gave_up: self.gave_up, missed_coverage: self.missed_coverage.take() }
    }
}

/// As pytest-cov, coverage.py, jest, and vitest, c8 or nyc say it.
fn says_coverage_is_missed(line: &str) -> bool {
    line.starts_with("FAIL Required test coverage of ")
        || line.starts_with("Coverage failure: total of ")
        || (line.starts_with("Jest: ") && line.contains("threshold"))
        || (line.starts_with("ERROR: Coverage for ") && line.contains("does not meet"))
}
