//! `ruff check` and `ruff format --check`.

use mendgate_tools::Tool;

use super::Runner;
use crate::TestResult;
use crate::rerun::{Checkout, command};
use crate::run::Run;
use crate::text::Reader;
use crate::text::scan::{leading_number, number, place, take};

pub(super) struct Ruff;

impl Runner for Ruff {
    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        let subcommand = match failures.iter().filter(|failure| failure.name == "unformatted").count() {
            0 => "ruff check",
            unformatted if unformatted == failures.len() => "ruff format --check",
            _ => return None,
        };
        Some(command(subcommand, checkout.files_of(failures)?))
    }
}

/// Reads ruff's findings, in the full and concise formats, and the files that `ruff format --check` lists.
struct TextReader {
    run: Run,
    /// Findings count once ruff's summary follows them: flake8 and others print the same lines.
    pending: Run,
    /// The line before, if it began a finding.
    header: Option<String>,
}

impl TextReader {
    fn new() -> Self {
        Self { run: Run::new(Tool::Ruff), pending: Run::new(Tool::Ruff), header: None }
    }

    fn finding(&mut self, header: &str, at: &str) {
        let is_ours = |file: &str| {
            [".py", ".pyi", ".pyw", ".toml"].iter().any(|end| file.ends_with(end)) || file.contains(".ipynb")
        };
        if let Some(((code, message), (file, line))) =
            split_header(header).zip(place(at).filter(|(file, _)| is_ours(file)))
        {
            self.pending.push(TestResult::diagnostic(code, file, Some(line), message));
        }
    }

    fn end(&mut self, count: u64) {
        // If there are more findings than ruff counts, the first ones came from a tool that ran before it.
        let listed = self.pending.results.len();
        self.pending.results.drain(..listed.saturating_sub(count as usize));
        let does_not_parse =
            |error: &TestResult| matches!(error.name.as_str(), "invalid-syntax" | "SyntaxError" | "E999");
        self.pending.cut_short |= count > listed as u64 || self.pending.results.iter().any(does_not_parse);
        self.pending.ends = 1;
        self.run.absorb(take(&mut self.pending));
    }
}

/// Splits `F401 [*] message` or `rule-name: message`.
fn split_header(text: &str) -> Option<(&str, &str)> {
    let (first, message) = text.split_once(' ')?;
    let digits = first.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let is_name = |name: &&str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && !matches!(*name, "error" | "note" | "warning" | "help")
    };
    let code = if digits.len() < first.len() && number(digits).is_some() {
        first
    } else {
        first.strip_suffix(':').filter(is_name)?
    };
    Some((code, message.trim_start_matches("[*] ")))
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        if let Some((header, at)) = self.header.take().zip(line.trim_start().strip_prefix("--> ")) {
            self.finding(&header, at);
        } else if line == "All checks passed!" {
            self.end(0);
        } else if let Some((count, rest)) = line.strip_prefix("Found ").and_then(leading_number) {
            let remaining =
                rest.strip_suffix(" remaining).").and_then(|rest| number(rest.rsplit(' ').next()?));
            if remaining.is_some()
                || (matches!(rest, "error." | "errors.") && !self.pending.results.is_empty())
            {
                self.end(remaining.unwrap_or(count));
            }
        } else if let Some(file) = line.strip_prefix("Would reformat: ") {
            self.pending.push(TestResult::diagnostic("unformatted", file, None, "File would be reformatted"));
        } else if let Some((count, rest)) = leading_number(line).filter(|(_, rest)| rest.starts_with("file"))
        {
            if rest.contains(" would be reformatted") && !self.pending.results.is_empty() {
                self.end(count);
            } else if rest.ends_with(" already formatted") {
                self.end(0);
            }
        } else if split_header(line).is_some() {
            self.header = Some(line.to_owned());
        } else if line.contains(".py")
            && let Some((at, header)) = line.split_once(": ")
        {
            self.finding(header, at);
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        vec![take(&mut self.run)]
    }
}
