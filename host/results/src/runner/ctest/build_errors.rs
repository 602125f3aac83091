//! Reads the errors of gcc, clang and the linkers, where they keep tests from being built.

use std::collections::HashSet;

use mendgate_tools::{BuildRole, Step, Tool};

use crate::paths::file_name;
use crate::run::Run;
use crate::text::scan::place;
use crate::{Kind, TestResult};

const MAX_ERRORS: usize = 1000;
const ENDINGS: &[&str] =
    &["c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tpp"];
/// How GNU ld, gold, lld and mold begin to name a symbol that is missing or there twice.
const LINKER_FAULTS: &[&str] =
    &["undefined reference to ", "multiple definition of ", "undefined symbol: ", "duplicate symbol: "];

#[derive(Default)]
pub(super) struct BuildErrors {
    errors: Vec<TestResult>,
    /// A header's error comes once for each file that includes it.
    seen: HashSet<String>,
    /// How many of the errors came before make or ninja said that it had failed. A build that goes on after an
    /// error expected it, as a check of the compiler does.
    fatal: usize,
}

impl BuildErrors {
    pub fn line(&mut self, line: &str) {
        if !line.contains(": ") {
            return;
        }
        if line.starts_with("ninja: build stopped")
            || line.split_once(": *** ").is_some_and(|(who, _)| who.contains("make"))
        {
            self.fatal = self.errors.len();
        } else if self.errors.len() < MAX_ERRORS
            && let Some(error) = compiler_error(line).or_else(|| linker_error(line))
            && self.seen.insert(format!("{:?} {:?} {}", error.file, error.line, error.message))
        {
            self.errors.push(TestResult { kind: Kind::Build, ..error });
        }
    }

    /// The errors as a run of ctest's, if the command was to run ctest. Other builds are judged by their exit code.
    pub fn take(&mut self, steps: &[Step]) -> Option<Run> {
        let runs_tests = |step: &Step| matches!(step.build_role, Some(BuildRole::Tests(_)));
        let uses_cmake = steps.iter().any(|step| file_name(&step.program) == "cmake");
        let runs_ctest = |step: &Step| step.tool == Some(Tool::Ctest) || (uses_cmake && runs_tests(step));
        if self.fatal == 0 || !steps.iter().any(runs_ctest) {
            return None;
        }
        let mut run = Run::new(Tool::Ctest);
        (run.cut_short, run.names_passes) = (true, true);
        for error in self.errors.drain(..self.fatal) {
            run.push(error);
        }
        Some(run)
    }
}

/// Reads `a.c:5:10: error: message`.
fn compiler_error(line: &str) -> Option<TestResult> {
    let (at, message) = line.split_once(": error: ").or_else(|| line.split_once(": fatal error: "))?;
    let (file, line) = source(at)?;
    Some(TestResult::diagnostic("error", file, Some(line), message))
}

/// Reads ``a.c:(.text+0x1f): undefined reference to `f'``. It has a file's path only with debugging information.
fn linker_error(line: &str) -> Option<TestResult> {
    let start = LINKER_FAULTS.iter().find_map(|fault| line.find(fault))?;
    let message = line[start..].split("; ").next().filter(|_| !line[..start].contains("warning"))?;
    let at = line[..start].trim_end_matches([':', ' ']).rsplit(": ").next().and_then(source);
    Some(TestResult::diagnostic("link", at.map_or("", |(file, _)| file), at.map(|(_, line)| line), message))
}

fn source(at: &str) -> Option<(&str, u32)> {
    place(at).filter(|(file, _)| file.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending)))
}
