//! Reads the errors of the TypeScript compiler, plain or `--pretty`.

use super::Reader;
use super::scan::{number, place, take};
use crate::TestResult;
use crate::run::Run;
use crate::tool::Tool;

pub(crate) struct Tsc {
    run: Run,
}

impl Tsc {
    pub fn new() -> Self {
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

impl Reader for Tsc {
    fn line(&mut self, line: &str) {
        if !line.starts_with(' ') && line.contains("error TS") {
            self.error(line);
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        vec![take(&mut self.run)]
    }
}
