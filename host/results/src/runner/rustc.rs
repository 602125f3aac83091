//! rustc and clippy.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use mendgate_tools::{Step, Tool};

use super::Runner;
use super::shared::rust;
use crate::paths::Root;
use crate::rerun::{Checkout, command};
use crate::run::Run;
use crate::text::Reader;
use crate::text::scan::{place, take};
use crate::{Kind, TestResult};

/// The name of an error that has no code.
const UNCODED: &str = "error";

pub(super) struct Rustc;

impl Runner for Rustc {
    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        let has_lints = failures.iter().any(|failure| failure.name.starts_with("clippy::"));
        let (tool, options) =
            if has_lints { ("cargo clippy", "-- -D warnings") } else { ("cargo check", "") };
        Some(command(&format!("{} --all-targets {options}", rust::in_workspace(tool, checkout)), []))
    }

    /// rustc's errors belong to the step that ran it: clippy, or a test runner whose tests they keep from running.
    fn assign_printed(&self, runs: &mut Vec<Run>, steps: &[Step]) {
        let Some(at) = runs.iter().position(|run| run.tool == Tool::Rustc) else { return };
        let mut run = runs.remove(at);
        let testers = [Tool::Cargo, Tool::Nextest];
        if !run.has_failures() && runs.iter().any(|run| testers.contains(&run.tool)) {
            return;
        }
        let find =
            |tools: &[Tool]| steps.iter().filter_map(|step| step.tool).find(|tool| tools.contains(tool));
        let tester = find(&testers).or(run.was_building_tests.then_some(Tool::Cargo));
        run.tool = find(&[Tool::Clippy, Tool::Rustc]).or(tester).unwrap_or(Tool::Rustc);
        if !run.tool.is_checker() {
            run.cut_short |= run.has_failures();
            run.results.iter_mut().for_each(|error| error.kind = Kind::Build);
        }
        // It goes last, since it supplements the test runner's own run.
        runs.push(run);
    }

    fn locate(&self, root: &Root, folder: &str, file: &str) -> String {
        root.relative_in_workspace(folder, file, "Cargo.toml")
    }
}

pub(super) struct Clippy;

impl Runner for Clippy {
    fn compiler(&self) -> Option<Tool> {
        Some(Tool::Rustc)
    }
}

/// Reads the errors of rustc and clippy, in the human and short formats.
struct TextReader {
    run: Run,
    /// The line before, if it began an error.
    header: Option<String>,
    /// Whether the latest result's notes are being printed.
    in_error: bool,
    /// A crate is compiled once for itself and once for its tests, and both may print the same error.
    seen: HashSet<u64>,
    hasher: RandomState,
    ran_lints: bool,
    is_checking: bool,
}

impl TextReader {
    fn new() -> Self {
        Self {
            run: Run::new(Tool::Rustc),
            header: None,
            in_error: false,
            seen: HashSet::new(),
            hasher: RandomState::new(),
            ran_lints: false,
            is_checking: false,
        }
    }

    /// `header` is what follows `error`: `[E0308]: message` or `: message`.
    fn error(&mut self, header: &str, at: &str) {
        let Some(((code, message), (file, line))) = header.split_once(": ").zip(place(at)) else { return };
        let hash = self.hasher.hash_one((header, at));
        if file.ends_with(".rs") && !self.seen.contains(&hash) {
            let code = if code.is_empty() { UNCODED } else { code.trim_matches(['[', ']']) };
            self.in_error = self.run.push(TestResult::diagnostic(code, file, Some(line), message)).is_some();
            self.seen.extend(self.in_error.then_some(hash));
        }
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        let text = line.trim_start();
        if let Some((header, at)) = self.header.take().zip(text.strip_prefix("--> ")) {
            self.error(&header, at);
        } else if let Some(rest) = line.strip_prefix("error: could not compile ") {
            self.run.was_building_tests |=
                !self.is_checking && (rest.contains(" test)") || rest.contains("(test "));
            self.run.ends = self.run.ends.max(1);
            self.run.cut_short |= self.run.results.is_empty();
        } else if line.starts_with("error: aborting due to ") {
            self.run.ends = self.run.ends.max(1);
        } else if let Some(header) = line.strip_prefix("error").filter(|rest| rest.starts_with([':', '['])) {
            self.header = Some(header.to_owned());
            self.in_error = false;
        } else if line.is_empty() || line.starts_with("warning") {
            self.in_error = false;
        } else if let Some(profile) = line.strip_prefix("    Finished ") {
            let is_for_tests = profile.starts_with("`test`") || profile.starts_with("test ");
            self.run.ends += usize::from(!is_for_tests && profile.contains(" target(s) in "));
            self.is_checking = false;
        } else if line.starts_with("    Checking ") {
            self.is_checking = true;
        } else if let Some(error) =
            self.run.results.last_mut().filter(|_| self.in_error && text.starts_with("= "))
        {
            // Only clippy's link names the lint every time. The other notes come with its first finding alone.
            if let Some((_, lint)) = text.split_once("/index.html#").filter(|_| text.len() < 300) {
                error.name = format!("clippy::{lint}");
            }
            self.ran_lints |= text.contains("`-D ") || text.contains("#[deny(");
        } else if let Some((at, header)) =
            line.split_once(' ').and_then(|(at, rest)| at.strip_suffix(':').zip(rest.strip_prefix("error")))
        {
            self.error(header, at);
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        // An error without a code is a lint's or the parser's, and after the parser's nothing is checked.
        self.run.cut_short |= !self.ran_lints && self.run.results.iter().any(|error| error.name == UNCODED);
        vec![take(&mut self.run)]
    }
}
