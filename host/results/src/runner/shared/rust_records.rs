//! Reads what `cargo-runner.sh` records of each test binary, and the text that it marks as that binary's.

use std::collections::{BTreeMap, HashMap, HashSet};

use mendgate_tools::Tool;

use super::panics::Panics;
use crate::paths::{Root, file_name};
use crate::records::{Folder, Records, UNFINISHED};
use crate::{Outcome, TestResult};

const MAX_PLANNED_BYTES: usize = 32 << 20;
/// How many binaries' failures get a message.
const MAX_SECTIONS: usize = 64;

/// Follows the marks that the runner prints around each recorded binary.
#[derive(Default)]
pub(crate) struct Sections {
    /// The record's name, the mark that will end it, and what its tests have said.
    open: Option<(String, String, Panics)>,
    closed: HashMap<String, Panics>,
}

impl Sections {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Returns what the command itself printed of this line.
    pub fn line<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        let Some((_, end, panics)) = &mut self.open else {
            let Some(name) = line.strip_prefix("mendgate: begin ") else { return Some(line) };
            self.open = Some((name.to_owned(), format!("mendgate: end {name}"), Panics::default()));
            return None;
        };
        // A binary that dies may leave its last line open.
        let last = line.strip_suffix(end.as_str());
        let own = last.unwrap_or(line);
        panics.line(own);
        if last.is_some()
            && let Some((name, _, panics)) = self.open.take()
            && !panics.is_empty()
            && self.closed.len() < MAX_SECTIONS
        {
            self.closed.insert(name, panics);
        }
        (last != Some("") && own != "warning: `--logfile` is deprecated").then_some(own)
    }

    fn take(&mut self, record: &str) -> Panics {
        let open =
            self.open.as_mut().filter(|(name, ..)| name == record).map(|(.., panics)| std::mem::take(panics));
        open.or_else(|| self.closed.remove(record)).unwrap_or_default()
    }
}

/// One run of one binary.
#[derive(Default)]
struct Record {
    /// `libtest`, `custom` for another harness, `nextest` or `nextest-custom` for one test of either, or `ignored` for
    /// nextest's list of those.
    mode: String,
    crate_root: String,
    sources: HashSet<String>,
    tests: BTreeMap<String, Option<Outcome>>,
    exit_code: Option<i32>,
}

pub(crate) fn read(name: &str, records: &mut Records<'_>) {
    let Records { folder, root, sections, runs, .. } = records;
    let mut record = Record::read(folder, name, root);
    let messages = record.read_log(folder, name);
    let is_nextest = matches!(record.mode.as_str(), "nextest" | "nextest-custom" | "ignored");
    let run = runs.of(if is_nextest { Tool::Nextest } else { Tool::Cargo });
    // nextest's end is in its own summary.
    run.ends = usize::from(!is_nextest);
    let panics = sections.take(name);
    let passed = record.exit_code == Some(0);

    if record.mode == "custom" {
        let outcome = if passed { Outcome::Passed } else { Outcome::Failed };
        let test = TestResult::test(&record.crate_root, file_name(&record.crate_root), outcome);
        run.push(test.in_file(&record.crate_root).saying("the test binary failed"));
        return;
    }
    if record.mode == "ignored" {
        for path in record.tests.keys() {
            run.push(record.result(path, Outcome::Skipped));
        }
        return;
    }
    if record.mode == "nextest-custom" {
        record.tests.values_mut().for_each(|outcome| *outcome = Some(Outcome::Passed));
    }
    let unfinished = || record.tests.iter().filter(|(_, outcome)| outcome.is_none()).map(|(path, _)| path);
    // Tests start in the order of their names, so the first without a result had started.
    let blamed = unfinished().find(|path| panics.last_words_of(path)).or_else(|| unfinished().next());
    run.cut_short |= !is_nextest && (blamed.is_some() || record.exit_code.is_none());
    let mut any_failed = false;
    for (path, outcome) in &record.tests {
        let Some(mut outcome) = outcome.or((Some(path) == blamed).then_some(Outcome::Failed)) else {
            continue;
        };
        if is_nextest && !passed {
            outcome = Outcome::Failed;
        }
        let mut test = record.result(path, outcome);
        if test.failed() {
            any_failed = true;
            test.say(if Some(path) == blamed {
                UNFINISHED
            } else {
                messages.get(path).map_or("", String::as_str)
            });
            panics.explain(path, &mut test);
        }
        run.push(test);
    }
    if !is_nextest && !passed && !any_failed {
        run.cut_short = true;
        run.push(
            TestResult::build(&record.crate_root, "the test binary failed outside any test")
                .in_file(&record.crate_root),
        );
    }
}

impl Record {
    fn read(folder: &mut Folder<'_>, name: &str, root: &Root) -> Self {
        let (mut record, mut workspace, mut bytes) = (Self::default(), String::new(), 0);
        folder.lines(name, |line| match line.split_once(' ') {
            Some((path, "test" | "benchmark")) if path.ends_with(':') => {
                bytes += path.len() + 64;
                if bytes < MAX_PLANNED_BYTES {
                    record.tests.insert(path[..path.len() - 1].to_owned(), None);
                }
            }
            Some(("mode", mode)) => mode.clone_into(&mut record.mode),
            Some(("workspace", path)) => path.clone_into(&mut workspace),
            Some(("sources", list)) => {
                let list = list.replace("\\ ", "\0");
                let sources: Vec<_> =
                    list.split(' ').map(|file| root.relative(&workspace, &file.replace('\0', " "))).collect();
                record.crate_root = sources.first().cloned().unwrap_or_default();
                record.sources = sources.into_iter().collect();
            }
            Some(("exit", code)) => record.exit_code = code.parse().ok(),
            _ => {}
        });
        folder.is_damaged |= bytes >= MAX_PLANNED_BYTES || record.crate_root.is_empty();
        record
    }

    /// libtest logs `OUTCOME[: MESSAGE] NAME`, where the message may have several lines.
    fn read_log(&mut self, folder: &mut Folder<'_>, name: &str) -> HashMap<String, String> {
        let mut messages = HashMap::new();
        let mut open: Option<(Outcome, String)> = None;
        folder.lines(&format!("{name}.log"), |line| {
            let (text, path) = line.rsplit_once(' ').unwrap_or(("", line));
            let (outcome, _) = open.get_or_insert_with(|| {
                let (word, message) = text.split_once(": ").unwrap_or((text, ""));
                let outcome = match word {
                    "ok" => Outcome::Passed,
                    "ignored" => Outcome::Skipped,
                    _ => Outcome::Failed,
                };
                (outcome, message[..message.floor_char_boundary(200)].to_owned())
            });
            if let Some(known) = self.tests.get_mut(path) {
                *known = (*known).max(Some(*outcome));
                messages.extend(
                    open.take().filter(|(_, text)| !text.is_empty()).map(|(_, text)| (path.to_owned(), text)),
                );
            }
        });
        messages
    }

    fn result(&self, path: &str, outcome: Outcome) -> TestResult {
        let (modules, name) = path.rsplit_once("::").unwrap_or(("", path));
        let mut folder =
            self.crate_root.strip_suffix(file_name(&self.crate_root)).unwrap_or_default().to_owned();
        let mut file = &self.crate_root;
        for module in modules.split("::").take(32) {
            folder += module.trim_start_matches("r#");
            let found = [".rs", "/mod.rs"].iter().find_map(|end| self.sources.get(&format!("{folder}{end}")));
            file = found.unwrap_or(file);
            folder.push('/');
        }
        TestResult::test(format!("{}::{path}", self.crate_root), name.trim_start_matches("r#"), outcome)
            .in_file(file)
    }
}
