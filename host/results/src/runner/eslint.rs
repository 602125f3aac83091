//! eslint.

use mendgate_tools::Tool;

use super::Runner;
use super::shared::javascript;
use crate::TestResult;
use crate::inject::{Injection, reporters};
use crate::rerun::{Checkout, command};
use crate::run::Run;
use crate::text::Reader;
use crate::text::scan::{leading_number, take};

pub(super) struct Eslint;

impl Runner for Eslint {
    fn inject(&self, injection: &mut Injection<'_>) {
        javascript::inject(injection, reporters!["checkers.cjs"]);
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        Some(command(&format!("{} eslint", javascript::INSTALLED), checkout.files_of(failures)?))
    }
}

/// Reads the errors in eslint's default format.
struct TextReader {
    run: Run,
    /// The latest line that could be a file's name.
    file: String,
    /// The errors since the last summary.
    listed: u64,
}

impl TextReader {
    fn new() -> Self {
        Self { run: Run::new(Tool::Eslint), file: String::new(), listed: 0 }
    }

    /// Reads `2:14  error  message  rule`.
    fn error(&mut self, text: &str) -> Option<()> {
        let (position, rest) = text.split_once(' ')?;
        let line = position.split_once(':')?.0.parse().ok()?;
        let rest = rest.trim_start().strip_prefix("error  ")?.trim_start();
        let (message, rule) =
            rest.rsplit_once("  ").filter(|(_, rule)| !rule.contains(' ')).unwrap_or((rest, "error"));
        self.listed += 1;
        self.run.push(TestResult::diagnostic(rule, &self.file, Some(line), message));
        Some(())
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        if let Some((_, rest)) =
            line.strip_prefix("✖ ").and_then(leading_number).filter(|(_, rest)| rest.starts_with("problem"))
        {
            let errors =
                rest.split_once('(').and_then(|(_, rest)| leading_number(rest)).map(|(errors, _)| errors);
            self.run.cut_short |= errors != Some(std::mem::take(&mut self.listed));
            self.run.ends += 1;
        } else if line.starts_with('/') || line.get(1..3) == Some(":\\") {
            line.clone_into(&mut self.file);
        } else if line.starts_with("  ") && !self.file.is_empty() {
            self.error(line.trim_start());
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        self.run.cut_short |= self.listed > 0;
        vec![take(&mut self.run)]
    }
}
