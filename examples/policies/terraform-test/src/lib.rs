//! A reader for what `terraform test` and `tofu test` print. Each `run` block is a test.

use std::collections::HashMap;

use mendgate_policy::{GateOutput, NoSettings, Reader, Reading, TestResult, read_text};

struct TerraformTest;

mendgate_policy::export!(reader: TerraformTest);

impl Reader for TerraformTest {
    type Settings = NoSettings;

    fn parse(_: &NoSettings, gate: &GateOutput) -> Option<Reading> {
        // A gate that keeps the tool's output in a file names that under `reports`.
        let reports = gate.reports.iter().filter_map(|path| read_text(&format!("report:{path}")));
        let text = reports.chain(read_text("output")).collect::<Vec<_>>();
        let mut log = Log::default();
        text.iter().flat_map(|text| text.lines()).for_each(|line| log.read(line));

        let words: Vec<&str> = gate.command.split_whitespace().collect();
        let is_named = words.contains(&"test")
            && words.iter().any(|word| matches!(word.rsplit('/').next(), Some("terraform" | "tofu")));
        let complete = log.total == Some(log.runs.len());
        let mut tests = match (log.runs.is_empty(), is_named && !log.errors.is_empty()) {
            (false, _) => log.runs_with_errors(),
            (true, true) => log.errors.iter().map(Error::as_build_error).collect(),
            (true, false) => return None,
        };
        let folder = words.iter().find_map(|word| word.strip_prefix("-chdir="));
        let mut seen: HashMap<String, usize> = HashMap::new();
        for test in &mut tests {
            if let Some((folder, path)) = folder.zip(test.path.as_mut()) {
                *path = format!("{folder}/{path}");
            }
            // A command may test several modules, whose files have the same names.
            let times = seen.entry(test.id.clone()).or_default();
            *times += 1;
            if *times > 1 {
                test.id = format!("{} #{times}", test.id);
            }
        }
        Some(Reading { tool: "terraform test".into(), tests, complete, ..Reading::default() })
    }
}

#[derive(Default)]
struct Log {
    file: String,
    runs: Vec<TestResult>,
    errors: Vec<Error>,
    is_in_error: bool,
    /// How many runs the tool's own summaries count.
    total: Option<usize>,
}

#[derive(Default)]
struct Error {
    /// How many runs were reported before it.
    after: usize,
    summary: String,
    place: Option<(String, u32)>,
    detail: String,
}

impl Log {
    fn read(&mut self, line: &str) {
        // With colour, an error has a rule down its left side.
        let line = line.strip_prefix('│').map_or(line, |rest| rest.strip_prefix(' ').unwrap_or(rest));
        let was_in_error = std::mem::take(&mut self.is_in_error);
        let (subject, status) = line.rsplit_once("... ").unwrap_or_default();
        if let Some(name) = subject.strip_prefix("  run \"").and_then(|rest| rest.strip_suffix('"')) {
            self.add_run(name, status);
        } else if subject.contains(".tftest.") || subject.contains(".tofutest.") {
            self.file = subject.into();
        } else if let Some(counts) = line.strip_prefix("Success! ").or(line.strip_prefix("Failure! ")) {
            let numbers = counts.split(' ').filter_map(|word| word.parse::<usize>().ok());
            self.total = Some(numbers.fold(self.total.unwrap_or(0), usize::saturating_add));
        } else if let Some(summary) = line.strip_prefix("Error: ") {
            self.errors.push(Error { after: self.runs.len(), summary: summary.into(), ..Error::default() });
            self.is_in_error = true;
        } else if let Some(error) = self.errors.last_mut().filter(|_| was_in_error) {
            self.is_in_error = !line.starts_with('╵') && !line.starts_with("Warning: ");
            if self.is_in_error {
                error.read(line);
            }
        }
    }

    fn add_run(&mut self, name: &str, status: &str) {
        let outcome = match status {
            "pass" => "passed",
            "skip" => "skipped",
            "fail" | "error" => "failed",
            _ => return,
        };
        self.runs.push(TestResult {
            id: format!("{}::{name}", self.file),
            kind: "test".into(),
            outcome: outcome.into(),
            path: Some(self.file.clone()),
            ..TestResult::default()
        });
    }

    /// An error follows the run that it belongs to.
    fn runs_with_errors(mut self) -> Vec<TestResult> {
        for error in self.errors.iter().rev() {
            let run = error.after.checked_sub(1).map(|at| &mut self.runs[at]);
            if let Some(run) = run.filter(|run| run.outcome == "failed") {
                run.message = error.message();
                let own = error.place.as_ref().filter(|(path, _)| Some(path) == run.path.as_ref());
                run.line = own.map(|(_, line)| *line);
            }
        }
        self.runs
    }
}

impl Error {
    /// Takes `  on main.tf line 9, in output "x":` and the explanation, and passes over the quoted code.
    fn read(&mut self, line: &str) {
        if let Some((path, rest)) = line.strip_prefix("  on ").and_then(|rest| rest.split_once(" line ")) {
            let number = rest.split([',', ':']).next().and_then(|number| number.parse().ok());
            self.place = self.place.take().or(number.map(|number| (path.into(), number)));
        } else if !line.is_empty() && !line.starts_with(' ') {
            self.detail = format!("{} {line}", self.detail);
        }
    }

    fn message(&self) -> String {
        format!("{}:{}", self.summary, self.detail)
    }

    /// Its id has no line, which moves with every edit above it.
    fn as_build_error(&self) -> TestResult {
        let (path, line) = self.place.clone().unzip();
        TestResult {
            id: format!("{}: {}", path.as_deref().unwrap_or("configuration"), self.summary),
            kind: "build".into(),
            outcome: "failed".into(),
            path,
            line,
            message: self.message(),
            ..TestResult::default()
        }
    }
}
