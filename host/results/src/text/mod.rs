//! Reads results from what tools print, a line at a time and in bounded memory.
//!
//! The readers match by hand: compiling regular expressions would cost more than reading most logs.

mod eslint;
mod go;
mod jest;
mod libtest;
mod mocha;
mod mypy;
mod nextest;
mod node;
mod panics;
mod pytest;
mod ruff;
mod rustc;
mod scan;
mod tap;
mod tsc;
mod unittest;
mod vitest;

use crate::run::{Run, Runs};
use crate::tool::Tool;
pub(crate) use go::Package as GoPackage;
pub(crate) use panics::Panics;
pub(crate) use tsc::Tsc;

/// After this many equal lines in a row, the readers are spared the rest.
const MAX_REPEATS: u32 = 100_000;

/// Follows one tool's output.
pub(crate) trait Reader: Send {
    fn line(&mut self, line: &str);

    /// Whether its tool is midway through a run, so that another tool's output can only be a test's quotation.
    fn is_open(&self) -> bool {
        false
    }

    /// Takes its runs, whether or not the tool was seen.
    fn finish(&mut self) -> Vec<Run>;
}

/// What the text said.
pub(crate) struct Printed {
    /// At most one run a tool.
    pub runs: Vec<Run>,
    /// Whether rustc was building tests in order to run them.
    pub compiled_tests: bool,
    /// Whether a task runner stopped at a failure and may have had tasks left.
    pub gave_up: bool,
    /// The line that says that coverage is below its threshold.
    pub missed_coverage: Option<String>,
}

/// All the readers, on one stream.
pub(crate) struct Readers {
    readers: Vec<Box<dyn Reader>>,
    rustc: rustc::Rustc,
    open: Option<usize>,
    previous: String,
    repeats: u32,
    gave_up: bool,
    missed_coverage: Option<String>,
}

impl Readers {
    pub fn new() -> Self {
        let readers: Vec<Box<dyn Reader>> = vec![
            Box::new(pytest::Pytest::new()),
            Box::new(nextest::Nextest::new()),
            Box::new(libtest::Libtest::new()),
            Box::new(unittest::Unittest::new()),
            Box::new(go::Go::new()),
            Box::new(tap::Tap::new()),
            Box::new(node::Spec::new()),
            Box::new(jest::Jest::new()),
            Box::new(vitest::Vitest::new()),
            Box::new(mocha::Mocha::new()),
            Box::new(Tsc::new()),
            Box::new(mypy::Mypy::new()),
            Box::new(ruff::Ruff::new()),
            Box::new(eslint::Eslint::new()),
        ];
        Self {
            readers,
            rustc: rustc::Rustc::new(),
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
        let words = line.trim_start();
        self.gave_up |=
            ["ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL", "ERROR  run failed", "lerna ERR!", "Tasks not run because"]
                .iter()
                .any(|start| words.starts_with(start));
        self.rustc.line(line);
        self.open = self.readers.iter_mut().position(|reader| {
            reader.line(line);
            reader.is_open()
        });
    }

    /// Whether a tool is midway through a run.
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn finish(&mut self) -> Printed {
        let mut runs = Runs::default();
        for run in self.readers.iter_mut().flat_map(|reader| reader.finish()).filter(Run::was_seen) {
            runs.of(run.tool).absorb(run);
        }
        let mut runs = runs.into_vec();
        let built_tests = runs.iter().any(|run| matches!(run.tool, Tool::Cargo | Tool::Nextest));
        let compiler = self
            .rustc
            .finish()
            .into_iter()
            .filter(|run| run.was_seen() && (run.has_failures() || !built_tests));
        runs.extend(compiler);
        Printed {
            runs,
            compiled_tests: self.rustc.compiled_tests(),
            gave_up: self.gave_up,
            missed_coverage: self.missed_coverage.take(),
        }
    }
}

/// As pytest-cov, coverage.py, jest, and vitest, c8 or nyc say it.
fn says_coverage_is_missed(line: &str) -> bool {
    line.starts_with("FAIL Required test coverage of ")
        || line.starts_with("Coverage failure: total of ")
        || (line.starts_with("Jest: ") && line.contains("threshold"))
        || (line.starts_with("ERROR: Coverage for ") && line.contains("does not meet"))
}
