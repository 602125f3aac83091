//! Reads the XML reports that googletest binaries write as they end.

use std::collections::BTreeMap;

use mendgate_files::Folder;
use quick_xml::events::{BytesStart, Event};

use super::transcript::{case, explain};
use crate::text::Left;
use crate::{Outcome, TestResult};

/// In the scratch folder: the folder of the reports, and a file that a binary makes before its first test.
pub(super) const FOLDER: &str = "googletest";
pub(super) const STARTED: &str = "googletest-started";
const MAX_BYTES: usize = 64 << 20;
const MAX_TOTAL_BYTES: usize = 1 << 30;
const MAX_CASES: usize = 200_000;

/// The cases of every binary that came to its end.
#[derive(Default)]
pub(crate) struct Reports {
    /// By id. Where binaries have a case in common, it has its best outcome, since the text tells them apart.
    pub(super) cases: BTreeMap<String, TestResult>,
    /// Whether a binary that ends properly is sure to be among them.
    pub(super) are_due: bool,
}

impl Reports {
    pub fn read(left: &Left<'_>) -> Self {
        let Ok(scratch) = Folder::open(left.scratch) else { return Self::default() };
        // A binary's `main`, or its settings in CMake, may have sent its report into the project.
        let may_be_elsewhere = left.written.iter().any(|(name, _)| name.ends_with(".xml"));
        let mut reports =
            Self { cases: BTreeMap::new(), are_due: scratch.exists(STARTED) && !may_be_elsewhere };
        let Ok(folder) = scratch.folder(FOLDER) else { return reports };
        let mut total_bytes = 0;
        for name in folder.names().into_iter().flatten() {
            let bytes = folder.read(&name, MAX_BYTES).ok();
            total_bytes += bytes.as_ref().map_or(MAX_BYTES, Vec::len);
            reports.are_due &=
                bytes.is_some_and(|bytes| reports.add(&String::from_utf8_lossy(&bytes)).is_some());
            if total_bytes > MAX_TOTAL_BYTES {
                reports.are_due = false;
                break;
            }
        }
        reports
    }

    /// `None` if the report cannot be read to its end.
    fn add(&mut self, text: &str) -> Option<()> {
        let mut reader = quick_xml::Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Option<TestResult> = None;
        loop {
            match (reader.read_event().ok()?, &mut open) {
                (Event::Start(tag), None) if tag.name().as_ref() == "testcase" => open = new_case(&tag),
                (Event::Start(tag), Some(test)) if tag.name().as_ref() == "failure" => {
                    test.outcome = Outcome::Failed;
                    let message = attribute(&tag, "message");
                    let (at, message) = message.split_once('\n').unwrap_or(("", &message));
                    explain(test, at, message);
                }
                (Event::End(tag), Some(_)) if tag.name().as_ref() == "testcase" => self.keep(open.take()?)?,
                (Event::Eof, _) => return Some(()),
                _ => {}
            }
        }
    }

    fn keep(&mut self, test: TestResult) -> Option<()> {
        if self.cases.get(&test.id).is_none_or(|known| test.outcome < known.outcome) {
            self.cases.insert(test.id.clone(), test);
        }
        (self.cases.len() < MAX_CASES).then_some(())
    }
}

/// `None` for a case that is only listed, and for a failure outside any test, which has no name.
fn new_case(tag: &BytesStart<'_>) -> Option<TestResult> {
    let get = |key| attribute(tag, key);
    let outcome = match (get("status").as_str(), get("result").as_str()) {
        ("", _) => return None,
        ("notrun", _) | (_, "skipped") => Outcome::Skipped,
        _ => Outcome::Passed,
    };
    let name = Some(get("name")).filter(|name| !name.is_empty())?;
    Some(case(&format!("{}.{name}", get("classname")), outcome).in_file(&get("file")))
}

fn attribute(tag: &BytesStart<'_>, key: &str) -> String {
    let value =
        tag.try_get_attribute(key).ok().flatten().map(|attribute| attribute.value).unwrap_or_default();
    quick_xml::escape::unescape(&value).map(Into::into).unwrap_or_default()
}
