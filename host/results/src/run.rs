//! What one tool reported during a command, and how that becomes a [`Report`].

use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;

use mendgate_tools::Tool;

use crate::output::plain;
use crate::{Counts, Kind, Outcome, Report, TestResult, runner};

const MAX_MESSAGE_BYTES: usize = 500;
/// Room for about 200,000 tests. Past it a run is incomplete.
const MAX_RESULT_BYTES: usize = 64 << 20;
/// What a result takes beside its text: itself, and the allocator's share.
const OVERHEAD_BYTES: usize = 230;

/// One tool's results, over all the times that the command started it.
#[derive(Debug)]
pub(crate) struct Run {
    pub tool: Tool,
    pub results: Vec<TestResult>,
    pub counts: Option<Counts>,
    /// How often the tool was seen to reach an end.
    pub ends: usize,
    /// Whether it ever left something unrun or unread.
    pub cut_short: bool,
    /// Whether its output is of a form that names the tests that pass.
    pub names_passes: bool,
    /// Whether it is a compiler that was building tests in order to run them.
    pub was_building_tests: bool,
    /// Whether some of its results were read from its text, where a recorder should have heard them.
    pub is_from_text: bool,
    bytes: usize,
}

impl Run {
    pub fn new(tool: Tool) -> Self {
        let names_passes = tool.is_checker();
        Self {
            tool,
            results: Vec::new(),
            counts: None,
            ends: 0,
            cut_short: false,
            names_passes,
            was_building_tests: false,
            is_from_text: false,
            bytes: 0,
        }
    }

    /// A run that ended and had nothing to report.
    pub fn clean(tool: Tool) -> Self {
        Self { ends: 1, ..Self::new(tool) }
    }

    /// Adds the build errors of `printed`, which a record of the tests does not hold.
    pub fn add_build_errors(&mut self, printed: Run) {
        for error in printed.results.into_iter().filter(|result| result.kind == Kind::Build) {
            self.push(error);
        }
    }

    /// Adds a result, and returns it unless there was no room.
    pub fn push(&mut self, result: TestResult) -> Option<&mut TestResult> {
        // A failure may be given its message later.
        let message = if result.failed() { MAX_MESSAGE_BYTES } else { 0 };
        let text = result.id.len() + result.name.len() + result.file.as_ref().map_or(0, String::len);
        let parts: usize = result.failed_parts.iter().chain(&result.skipped_parts).map(String::len).sum();
        if !self.reserve(OVERHEAD_BYTES + text + message + parts) {
            return None;
        }
        self.results.push(result);
        self.results.last_mut()
    }

    /// Takes room for results, and says whether there was any.
    pub fn reserve(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        self.cut_short |= self.is_full();
        !self.is_full()
    }

    pub fn is_full(&self) -> bool {
        self.bytes > MAX_RESULT_BYTES
    }

    /// Notes an end of the tool, with the totals that it printed.
    pub fn end(&mut self, counts: Counts) {
        self.ends += 1;
        *self.counts.get_or_insert_default() += counts;
    }

    pub fn absorb(&mut self, other: Run) {
        self.ends += other.ends;
        self.cut_short |= other.cut_short;
        self.names_passes |= other.names_passes;
        self.was_building_tests |= other.was_building_tests;
        if let Some(counts) = other.counts {
            *self.counts.get_or_insert_default() += counts;
        }
        if self.results.is_empty() {
            self.results = other.results;
            self.bytes = other.bytes;
        } else {
            for result in other.results {
                self.push(result);
            }
        }
    }

    pub fn was_seen(&self) -> bool {
        self.ends > 0 || self.cut_short || !self.results.is_empty()
    }

    pub fn is_complete(&self) -> bool {
        self.ends > 0 && !self.cut_short
    }

    pub fn has_failures(&self) -> bool {
        self.results.iter().any(TestResult::failed) || self.counts.is_some_and(|counts| counts.failed > 0)
    }

    /// Tells apart results that share an id by numbering them in order.
    pub fn number_repeats(&mut self) {
        number_repeats(self.results.iter_mut().collect());
    }

    /// Rewrites each result's file.
    pub fn move_files(&mut self, mut relocate: impl FnMut(&str) -> String) {
        for file in self.results.iter_mut().filter_map(|result| result.file.as_mut()) {
            *file = relocate(file);
        }
    }

    /// Gives diagnostics their ids. It comes last because the id holds the file's final path.
    fn identify_diagnostics(&mut self) {
        let tool = runner::of(self.tool).compiler().unwrap_or(self.tool);
        let mut diagnostics: Vec<_> = self.results.iter_mut().filter(|result| result.id.is_empty()).collect();
        for result in &mut diagnostics {
            let file = result.file.as_deref().unwrap_or_default();
            let summary = without_numbers(result.message.lines().next().unwrap_or_default());
            result.id = format!("{}:{file}:{}: {summary}", tool.name(), result.name);
        }
        number_repeats(diagnostics);
    }
}

fn number_repeats(mut results: Vec<&mut TestResult>) {
    results.sort_by(|a, b| a.id.cmp(&b.id));
    for same in results.chunk_by_mut(|a, b| a.id == b.id) {
        for (index, result) in same.iter_mut().enumerate().skip(1) {
            result.id = format!("{} #{}", result.id, index + 1);
        }
    }
}

/// Messages quote line numbers and lengths, which change when nothing about the fault does.
fn without_numbers(message: &str) -> String {
    let words = message.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    let mut text = String::new();
    for word in words {
        let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_number =
            rest.len() < word.len() && !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        text.extend(if is_number { ["N", rest] } else { ["", word] });
    }
    text
}

/// Merges runs. An id that was reported twice keeps its worse outcome.
pub(crate) fn report(runs: Vec<Run>) -> Report {
    let complete = !runs.is_empty() && runs.iter().all(Run::is_complete);
    let runners: BTreeSet<&str> = runs.iter().map(|run| run.tool.name()).collect();
    let unrecorded =
        runs.iter().filter(|run| run.is_from_text).map(|run| run.tool.name().to_owned()).collect();
    let mut counts: Option<Counts> = None;
    let mut tests = Vec::new();
    for mut run in runs {
        run.identify_diagnostics();
        run.results.iter_mut().for_each(|result| result.tool = Some(run.tool));
        if let Some(more) = run.counts {
            *counts.get_or_insert_default() += more;
        }
        if tests.is_empty() {
            tests = run.results;
        } else {
            tests.append(&mut run.results);
        }
    }
    tests.sort_by(|a, b| a.id.cmp(&b.id).then(b.outcome.cmp(&a.outcome)));
    tests.dedup_by(|later, kept| {
        let is_repeat = later.id == kept.id;
        if is_repeat && later.outcome == kept.outcome && kept.message.is_empty() {
            kept.message = std::mem::take(&mut later.message);
            kept.line = kept.line.or(later.line);
        }
        if is_repeat {
            kept.failed_parts.append(&mut later.failed_parts);
            kept.skipped_parts.append(&mut later.skipped_parts);
        }
        is_repeat
    });
    Report { tests, runners: runners.into_iter().map(str::to_owned).collect(), unrecorded, complete, counts }
}

/// The run of each tool, made on first use.
#[derive(Default)]
pub(crate) struct Runs(BTreeMap<Tool, Run>);

impl Runs {
    pub fn of(&mut self, tool: Tool) -> &mut Run {
        self.0.entry(tool).or_insert_with(|| Run::new(tool))
    }

    pub fn into_vec(self) -> Vec<Run> {
        self.0.into_values().collect()
    }
}

impl TestResult {
    pub(crate) fn test(id: impl Into<String>, name: impl Into<String>, outcome: Outcome) -> Self {
        let (id, name) = (id.into(), name.into());
        Self {
            id,
            name,
            kind: Kind::Test,
            outcome,
            file: None,
            line: None,
            message: String::new(),
            failed_parts: Vec::new(),
            skipped_parts: Vec::new(),
            tool: None,
        }
    }

    pub(crate) fn build(id: &str, message: &str) -> Self {
        Self { kind: Kind::Build, ..Self::test(id, id, Outcome::Failed) }.saying(message)
    }

    /// A diagnostic named by its code. It has no id until its run is reported.
    pub(crate) fn diagnostic(code: &str, file: &str, line: Option<u32>, message: &str) -> Self {
        let result = Self { kind: Kind::Diagnostic, line, ..Self::test("", code, Outcome::Failed) };
        result.in_file(file).saying(message)
    }

    pub(crate) fn in_file(self, file: &str) -> Self {
        let file = file.strip_prefix("./").unwrap_or(file);
        Self { file: (!file.is_empty()).then(|| file.to_owned()), ..self }
    }

    pub(crate) fn saying(mut self, message: &str) -> Self {
        self.say(message);
        self
    }

    /// Sets the message of a failure.
    pub(crate) fn say(&mut self, message: &str) {
        if self.failed() {
            let message = message.trim();
            let message = &message[..message.floor_char_boundary(2 * MAX_MESSAGE_BYTES)];
            let lines: Vec<_> = message.lines().map(|line| plain(line.as_bytes())).collect();
            self.message = lines.join("\n");
            self.message.truncate(self.message.floor_char_boundary(MAX_MESSAGE_BYTES));
        }
    }

    pub(crate) fn failed(&self) -> bool {
        self.outcome == Outcome::Failed
    }
}

impl Counts {
    pub(crate) fn of<'a>(results: impl IntoIterator<Item = &'a TestResult>) -> Self {
        let mut counts = Self::default();
        for result in results.into_iter().filter(|result| result.kind != Kind::Diagnostic) {
            counts.add(result.outcome, 1);
        }
        counts
    }

    pub(crate) fn add(&mut self, outcome: Outcome, number: u64) {
        let count = match outcome {
            Outcome::Passed => &mut self.passed,
            Outcome::Skipped => &mut self.skipped,
            Outcome::Failed => &mut self.failed,
        };
        *count = count.saturating_add(number);
    }

    pub(crate) fn total(self) -> u64 {
        self.passed.saturating_add(self.failed).saturating_add(self.skipped)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.add(Outcome::Passed, other.passed);
        self.add(Outcome::Failed, other.failed);
        self.add(Outcome::Skipped, other.skipped);
    }
}
