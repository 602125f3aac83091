//! What the baseline's runs tell about the tests, which makes reading a diff sharper.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use mendgate_syntax::{loaded_with_test, role_of};

use super::project::Project;
use crate::proof::History;
use crate::{Change, Fault, Store, TestKind, TestResult};

const TEST_FILES: usize = 50;
const TEST_FILE_BYTES: usize = 1 << 20;

/// The fields of a [`mendgate_syntax::Context`], owned. It is empty until the failure is reproduced.
#[derive(Default)]
pub(super) struct TestKnowledge {
    pub files: Vec<(String, Arc<[u8]>)>,
    pub failing: Vec<String>,
    pub output: String,
    pub paths: Vec<String>,
    pub diagnosed: Vec<String>,
    pub fails_a_checker: bool,
}

impl TestKnowledge {
    pub fn gather(history: &History<'_>, project: &Project, store: &dyn Store) -> Result<Self, Fault> {
        let Some(baseline) = &history.state.baseline else { return Ok(Self::default()) };
        let paths_of = |tests: &mut dyn Iterator<Item = &TestResult>, of_tests: bool| {
            let wanted = tests.filter(|test| (test.kind == TestKind::Test) == of_tests);
            Vec::from_iter(wanted.filter_map(|test| history.path_of(test)).collect::<BTreeSet<_>>())
        };
        let before_any_attempt = history.state.runs.iter().take_while(|record| record.iteration == 0);
        let mut results =
            before_any_attempt.filter(|record| !record.run.narrowed).flat_map(|record| &record.run.tests);
        let mut known = Self {
            files: Vec::new(),
            failing: Vec::from_iter(
                baseline.failing.iter().map(|test| test.name.clone()).collect::<BTreeSet<_>>(),
            ),
            output: history.state.output(baseline.failing_run, store)?,
            paths: paths_of(&mut results, true),
            diagnosed: paths_of(&mut baseline.failing.iter(), false),
            fails_a_checker: baseline.failing.iter().any(|test| test.kind == TestKind::Diagnostic),
        };
        let mut paths = paths_of(&mut baseline.failing.iter(), true);
        paths.extend(paths.iter().flat_map(|path| loaded_with_test(path)).collect::<BTreeSet<_>>());
        let mentions = format!("{}\n{}", known.output, history.target.run);
        known.read_files(paths, mentions, project, &baseline.added_tests.load(store)?)?;
        Ok(known)
    }

    /// Reads `paths` and the test files that `mentions` names, as they were when the target failed, and then
    /// those that these name in turn, such as a test's data.
    fn read_files(
        &mut self,
        mut paths: Vec<String>,
        mut mentions: String,
        project: &Project,
        added: &Change,
    ) -> Result<(), Fault> {
        let folder_of = |path: &str| path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
        for _ in 0..2 {
            let words: HashSet<&str> =
                mentions.split(|c: char| !(c.is_alphanumeric() || "._-".contains(c))).collect();
            let folders: HashSet<String> = self.files.iter().map(|(path, _)| folder_of(path)).collect();
            let is_named = |path: &&str| {
                let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
                // A test imports a helper beside it without the ending.
                let is_imported = name.split_once('.').is_some_and(|(stem, _)| words.contains(stem))
                    && folders.contains(folder);
                (words.contains(name) || is_imported) && role_of(path).is_test_side()
            };
            let all = project.files()?.iter().map(String::as_str).chain(added.files().map(|(path, _)| path));
            paths.extend(all.filter(is_named).map(str::to_owned));
            mentions.clear();
            for path in paths.drain(..) {
                if self.files.len() < TEST_FILES
                    && self.files.iter().all(|(have, _)| *have != path)
                    && let Some(entry) = project.read(added.get(&path), &path)?
                    && entry.bytes.len() <= TEST_FILE_BYTES
                {
                    mentions.push_str(&String::from_utf8_lossy(&entry.bytes));
                    self.files.push((path, entry.bytes));
                }
            }
            if mentions.is_empty() {
                break;
            }
        }
        Ok(())
    }
}
