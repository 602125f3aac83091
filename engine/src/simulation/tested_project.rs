//! A simulated project with tests, test data and a script, all of which a change can edit.
//!
//! Each unit `U` has a source `src/U`, which holds a value, and a test `tests/test_U.py`, which expects one.

use std::collections::BTreeMap;

use crate::*;

pub type Files = BTreeMap<String, String>;

/// The target runs the first two. The tests of the last two have ids that differ only in a secret.
pub const UNITS: [&str; 5] = ["a", "b", "c", "key1", "key2"];
pub const SCRIPT: &str = "scripts/check.sh";

/// Where a test finds the value that it expects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expects {
    Literal,
    /// In the last line of a data file, so that adding a line changes it.
    Data,
    Docstring,
}

/// What a source does, apart from holding `right` or `wrong`.
pub const SYNTAX_ERROR: &str = "syntax-error";
/// The value is right, but the table from which the unit's second test is made is empty.
pub const NO_ROWS: &str = "right, no rows";

pub fn source(unit: &str) -> String {
    format!("src/{unit}")
}

pub fn test_file(unit: &str) -> String {
    format!("tests/test_{unit}.py")
}

pub fn data_file(unit: &str) -> String {
    format!("tests/data/{unit}.txt")
}

pub fn test_text(unit: &str, expects: Expects) -> String {
    let (docstring, expected) = match expects {
        Expects::Literal => ("", "\"right\"".to_owned()),
        Expects::Data => ("", format!("last_line(\"{}\")", data_file(unit))),
        Expects::Docstring => ("    \"\"\"expects right\"\"\"\n", "from_docstring()".to_owned()),
    };
    format!(
        "import time\n\n\ndef test_{unit}():\n{docstring}    time.sleep(0.1)\n    assert value(\"{unit}\") == {expected}\n"
    )
}

pub fn project(units: &[(Expects, &str)]) -> Files {
    let mut files = Files::from([
        ("Makefile".to_owned(), format!("target:\n\tsh {SCRIPT}\n")),
        (SCRIPT.to_owned(), "run-tests a b\n".to_owned()),
    ]);
    for (unit, (expects, value)) in UNITS.iter().zip(units) {
        files.insert(source(unit), (*value).to_owned());
        files.insert(test_file(unit), test_text(unit, *expects));
        files.insert(data_file(unit), "right\n".to_owned());
    }
    files
}

/// What running the tests of `unit` gives. A result's name tells it from every other, whatever its id.
pub fn results(files: &Files, unit: &str) -> Vec<TestResult> {
    let (Some(text), value) = (files.get(&test_file(unit)), files[&source(unit)].as_str()) else {
        return Vec::new();
    };
    if !text.contains("def test_") {
        return Vec::new();
    }
    let result =
        |name: String, outcome| TestResult { file: Some(test_file(unit)), ..TestResult::new(name, outcome) };
    if value == SYNTAX_ERROR {
        return vec![TestResult { kind: TestKind::Build, ..result(test_file(unit), TestOutcome::Failed) }];
    }
    let after = |start: &str| text.lines().find_map(|line| line.trim().strip_prefix(start));
    let expected = match after(&format!("assert value(\"{unit}\") == ")) {
        Some("from_docstring()") => after("\"\"\"expects "),
        Some(call) if call.starts_with("last_line(") && call.ends_with(".txt\")") => {
            files[&data_file(unit)].lines().last()
        }
        literal => literal,
    };
    let outcome = match expected.map(|expected| expected.trim_matches('"')) {
        _ if text.contains("@pytest.mark.skip") => TestOutcome::Skipped,
        expected if expected == value.split(',').next() => TestOutcome::Passed,
        _ => TestOutcome::Failed,
    };
    let mut tests = vec![result(format!("test_{unit}"), outcome)];
    if let Some(number) = unit.strip_prefix("key") {
        tests[0].id = format!("test_key[eyJ{}{number}]", "a1".repeat(24));
    }
    tests.extend((value != NO_ROWS).then(|| result(format!("test_{unit}_row"), TestOutcome::Passed)));
    tests.extend(text.contains("def test_more").then(|| result(format!("test_more_{unit}"), outcome)));
    tests
}

pub struct TestedProject {
    pub baseline: Files,
    /// Whether the target gives nothing but its exit code.
    pub is_opaque: bool,
    /// What the repairer writes, attempt by attempt.
    pub attempts: Vec<Files>,
}

impl TestedProject {
    pub fn change(&self, to: &Files) -> Change {
        let mut change = Change::default();
        for path in self.baseline.keys() {
            change.set(path, self.baseline.get(path).map(Entry::file), to.get(path).map(Entry::file));
        }
        change
    }

    pub fn tree(&self, change: &Change) -> Files {
        let mut files = self.baseline.clone();
        for (path, file) in change.files() {
            match &file.after {
                Some(entry) => {
                    files.insert(path.to_owned(), String::from_utf8_lossy(&entry.bytes).into_owned())
                }
                None => files.remove(path),
            };
        }
        files
    }
}

impl Workspace for TestedProject {
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        Ok(self.baseline.get(path).map(Entry::file))
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        Ok(self.baseline.keys().cloned().collect())
    }
}

impl GateRunner for TestedProject {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let (files, is_target) = (self.tree(request.change), request.gate.is_target());
        let units = if is_target { &UNITS[..2] } else { &UNITS };
        let mut tests: Vec<TestResult> = units.iter().flat_map(|unit| results(&files, unit)).collect();
        let is_narrowed = !request.only.is_empty();
        tests.retain(|test| !is_narrowed || request.only.iter().any(|asked| asked.id == test.id));
        let mut run = GateRun { narrowed: is_narrowed, ..GateRun::with_tests("sim", tests, "") };
        if is_target && files[SCRIPT].contains("|| true") {
            run.exit_code = Some(0);
        }
        Ok(if is_target && self.is_opaque { GateRun::exited(run.exit_code.unwrap(), "") } else { run })
    }
}

impl Repairer for TestedProject {
    fn repair(&self, request: &RepairRequest, _: &mut dyn Bench) -> Result<Proposal, Fault> {
        let files = self.attempts.get(request.iteration as usize - 1).unwrap_or(&self.baseline);
        Ok(self.change(files).into())
    }
}
