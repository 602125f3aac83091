//! mypy.

use mendgate_tools::Tool;

use super::Runner;
use crate::TestResult;
use crate::rerun::{Checkout, command};
use crate::run::Run;
use crate::text::Reader;
use crate::text::scan::{leading_number, take};

const MAX_MESSAGE_BYTES: usize = 4000;

pub(super) struct Mypy;

impl Runner for Mypy {
    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        Some(command("mypy", checkout.files_of(failures)?))
    }
}

/// Reads mypy's errors and summary.
struct TextReader {
    run: Run,
    /// The place and text of an error that `--pretty` may go on with in the next line.
    open: Option<(String, String)>,
    /// The errors since the last summary.
    listed: u64,
}

impl TextReader {
    fn new() -> Self {
        Self { run: Run::new(Tool::Mypy), open: None, listed: 0 }
    }

    fn close_error(&mut self) {
        let Some((at, text)) = self.open.take() else { return };
        let mut place = at.split(':');
        let (file, line) =
            (place.next().unwrap_or_default(), place.next().and_then(|line| line.parse().ok()));
        let (message, code) = split_code(&text).unwrap_or((&text, "error"));
        self.listed += 1;
        self.run.push(TestResult::diagnostic(code, file, line, message));
    }
}

/// Splits `message  [code]`.
fn split_code(text: &str) -> Option<(&str, &str)> {
    let is_code = |code: &str| code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    text.strip_suffix(']')?.rsplit_once(" [").filter(|(_, code)| is_code(code))
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        let is_python = |(at, _): &(&str, &str)| {
            at.split(':').next().is_some_and(|file| file.ends_with(".py") || file.ends_with(".pyi"))
        };
        let error =
            line.contains(": error:").then(|| line.split_once(": error:")).flatten().filter(is_python);
        let found = line
            .strip_prefix("Found ")
            .and_then(leading_number)
            .filter(|(_, rest)| rest.contains(" file") && rest.ends_with(')'));
        if let Some((_, text)) = &mut self.open
            && error.is_none()
            && found.is_none()
            && !(line.is_empty() || line.starts_with(' ') || line.contains(": note:"))
            && split_code(text).is_none()
            && text.len() < MAX_MESSAGE_BYTES
        {
            return text.extend([" ", line]);
        }
        self.close_error();
        if let Some((at, text)) = error {
            self.open = Some((at.to_owned(), text.to_owned()));
        } else if let Some((count, rest)) = found {
            self.run.cut_short |=
                count != std::mem::take(&mut self.listed) || rest.contains("prevented further checking");
            self.run.ends += 1;
        } else if line.starts_with("Success: no issues found in ") {
            self.run.ends += 1;
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        self.close_error();
        self.run.cut_short |= self.listed > 0;
        vec![take(&mut self.run)]
    }
}
