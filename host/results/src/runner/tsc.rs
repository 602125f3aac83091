//! The TypeScript compiler.

use mendgate_tools::Tool;

use super::Runner;
use super::shared::javascript;
use crate::TestResult;
use crate::inject::{Injection, reporters};
use crate::rerun::{Checkout, command};
use crate::run::Run;
use crate::text::Reader;
use crate::text::scan::{number, place, take};

pub(super) struct Tsc;

impl Runner for Tsc {
    fn inject(&self, injection: &mut Injection<'_>) {
        javascript::inject(injection, reporters!["checkers.cjs"]);
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, _failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        checkout.needs("tsconfig.json");
        Some(command(&format!("{} tsc --noEmit", javascript::INSTALLED), []))
    }
}

/// Reads the errors of the TypeScript compiler, plain or `--pretty`.
struct TextReader {
    run: Run,
}

impl TextReader {
    fn new() -> Self {
        Self { run: Run::new(Tool::Tsc) }
    }

    fn error(&mut self, line: &str) -> Option<()> {
        let (at, rest) = line.split_once("error TS")?;
        let (code, message) = rest.split_once(": ")?;
        let code = number(code)?;
        let (file, line) = if let Some(at) = at.strip_suffix("): ") {
            let (file, position) = at.rsplit_once('(')?;
            (file, position.split(',').next()?.parse().ok())
        } else if let Some(at) = at.strip_suffix(" - ") {
            place(at).map(|(file, line)| (file, Some(line)))?
        } else {
            at.is_empty().then_some(("", None))?
        };
        // After an error of syntax or configuration, no types are checked.
        self.run.cut_short |= line.is_none()
            || file.ends_with(".json")
            || matches!(code, 1002..=1199 | 1434..=1443 | 17002..=17015);
        self.run.ends = 1;
        self.run.push(TestResult::diagnostic(&format!("TS{code}"), file, line, message));
        Some(())
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        if !line.starts_with(' ') && line.contains("error TS") {
            self.error(line);
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        vec![take(&mut self.run)]
    }
}
