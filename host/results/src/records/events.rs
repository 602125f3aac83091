//! Reads the JSON lines that the Python and JavaScript reporters write, one file a run.

use std::collections::BTreeMap;

use mendgate_tools::Tool;
use serde::Deserialize;

use super::{Records, UNFINISHED};
use crate::output::Lines;
use crate::run::Run;
use crate::text::Reader;
use crate::{Kind, Outcome, TestResult, runner};

const MAX_RUNNING: usize = 1000;

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Start {
        runner: String,
        /// Whether this is one file's share of a run.
        #[serde(default)]
        part: bool,
    },
    Running(Entry),
    Test(Entry),
    Build(Entry),
    Diagnostic(Entry),
    /// What the tool printed, and where it ran.
    Text {
        text: String,
        folder: String,
    },
    End {
        complete: bool,
    },
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    id: String,
    name: String,
    outcome: Option<Outcome>,
    file: Option<String>,
    line: Option<u32>,
    #[serde(default)]
    message: String,
    /// The subtest that this is the result of.
    part: Option<String>,
    #[serde(default)]
    skipped_parts: Vec<String>,
}

impl Entry {
    fn into_result(self, kind: Kind) -> TestResult {
        let outcome = self.outcome.filter(|_| kind == Kind::Test).unwrap_or(Outcome::Failed);
        let result = TestResult {
            kind,
            file: self.file,
            line: self.line,
            failed_parts: Vec::from_iter(self.part),
            skipped_parts: self.skipped_parts,
            ..TestResult::test(self.id, self.name, outcome)
        };
        result.saying(&self.message)
    }
}

#[derive(Default)]
struct Record {
    run: Option<Run>,
    is_part: bool,
    running: BTreeMap<String, TestResult>,
    printed: Option<(Lines, Box<dyn Reader>, String)>,
    ended: bool,
}

pub(super) fn read(name: &str, records: &mut Records<'_>) {
    let Records { folder, root, runs, .. } = records;
    let (mut record, mut is_damaged) = (Record::default(), false);
    folder.lines(name, |line| {
        is_damaged |= serde_json::from_str(line).ok().and_then(|event| record.apply(event)).is_none()
    });
    let Some(mut run) = record.run else {
        folder.is_damaged = true;
        return;
    };
    if let Some((mut lines, mut reader, place)) = record.printed {
        lines.flush(&mut |line| reader.line(line));
        for mut printed in reader.finish() {
            printed.move_files(|file| root.relative(&place, file));
            printed.ends = 0;
            run.absorb(printed);
        }
    }
    if !record.ended {
        for test in record.running.into_values() {
            run.push(test.saying(UNFINISHED));
        }
    }
    run.cut_short |= is_damaged || !record.ended;
    let total = runs.of(run.tool);
    total.absorb(run);
    total.ends = (total.ends + usize::from(!record.is_part)).max(1);
}

impl Record {
    /// `None` for an event that no reporter would have sent at this point.
    fn apply(&mut self, event: Event) -> Option<()> {
        let Some(run) = self.run.as_mut().filter(|_| !self.ended) else {
            let (Event::Start { runner, part }, false) = (event, self.ended) else { return None };
            self.run = Some(Run::new(Tool::named(&runner)?));
            self.is_part = part;
            return Some(());
        };
        match event {
            Event::Start { .. } => return None,
            Event::Running(entry)
                if self.running.len() < MAX_RUNNING && entry.id.len() + entry.name.len() < 16 << 10 =>
            {
                self.running.insert(entry.id.clone(), entry.into_result(Kind::Test));
            }
            Event::Running(_) => {}
            Event::Test(entry) => {
                self.running.remove(&entry.id);
                run.push(entry.into_result(Kind::Test));
            }
            Event::Build(entry) => drop(run.push(entry.into_result(Kind::Build))),
            Event::Diagnostic(entry) => drop(run.push(entry.into_result(Kind::Diagnostic))),
            Event::Text { text, folder } => {
                if self.printed.is_none() {
                    self.printed = Some((Lines::default(), runner::of(run.tool).reader()?, folder));
                }
                let (lines, reader, _) = self.printed.as_mut()?;
                lines.feed(text.as_bytes(), &mut |line| reader.line(line));
            }
            Event::End { complete } => {
                self.ended = true;
                run.cut_short |= !complete;
            }
        }
        Some(())
    }
}
